//! Values of every kind: what they are, what they read, who uses them, and the notes that they carry.

use crate::strings::borrowed;
use crate::{Ty, Unit};
use llvm_sys::prelude::*;
use llvm_sys::{LLVMOpcode, LLVMValueKind, LLVMValueKind::*};
use std::hash::{Hash, Hasher};

/// A constant, an instruction, a parameter, a variable or a function. `==` asks whether two are the same one.
#[derive(Clone, Copy)]
pub struct Value<'u> {
    pub(crate) raw: LLVMValueRef,
    /// The unit that holds it, and in which its operators build.
    pub unit: &'u Unit,
}

impl PartialEq for Value<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Value<'_> {}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

/// Walks one of LLVM's linked lists.
pub(crate) fn list<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(next(item)))
}

impl Unit {
    pub(crate) fn wrap(&self, raw: LLVMValueRef) -> Value<'_> {
        Value { raw, unit: self }
    }

    pub(crate) fn wrap_present(&self, raw: LLVMValueRef) -> Option<Value<'_>> {
        (!raw.is_null()).then(|| self.wrap(raw))
    }

    /// The handle of a value that must be this unit's.
    #[track_caller]
    pub(crate) fn own(&self, value: Value<'_>) -> LLVMValueRef {
        assert!(std::ptr::eq(self, value.unit), "a value of another unit");
        value.raw
    }

    pub(crate) fn own_all(&self, values: &[Value<'_>]) -> Vec<LLVMValueRef> {
        values.iter().map(|&value| self.own(value)).collect()
    }

    /// A string for [`Value::note`].
    pub fn word_of_note(&self, text: &str) -> Value<'_> {
        let string = llvm!(LLVMMDStringInContext2(self.context, text.as_ptr().cast(), text.len()));
        self.wrap(llvm!(LLVMMetadataAsValue(self.context, string)))
    }

    fn note_kind(&self, name: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(self.context, name.as_ptr().cast(), name.len() as u32))
    }
}

impl<'u> Value<'u> {
    pub(crate) fn kind(self) -> LLVMValueKind {
        llvm!(LLVMGetValueKind(self.raw))
    }

    /// The handle, for a call that takes only values of which `holds` is true.
    #[track_caller]
    pub(crate) fn raw_if(self, holds: bool) -> LLVMValueRef {
        assert!(holds, "the wrong kind of value");
        self.raw
    }

    /// Its type; for a function or a variable, that of its address.
    pub fn ty(self) -> Ty {
        self.unit.wrap_type(llvm!(LLVMTypeOf(self.raw)))
    }

    /// Looks at the name without copying it. `look` must not change the module.
    pub(crate) fn with_name<T>(self, look: impl FnOnce(&[u8]) -> T) -> T {
        let mut length = 0;
        let start = llvm!(LLVMGetValueName2(self.raw, &mut length));
        // SAFETY: the name stays until the value is renamed or freed.
        look(unsafe { borrowed(start, length) })
    }

    /// Its name, which may be empty.
    pub fn name(self) -> String {
        self.with_name(|name| String::from_utf8_lossy(name).into_owned())
    }

    /// Whether its name starts so.
    pub fn has_prefix(self, prefix: &str) -> bool {
        self.with_name(|name| name.starts_with(prefix.as_bytes()))
    }

    /// LLVM adds a number to a name that is taken.
    pub fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self.raw, name.as_ptr().cast(), name.len()));
    }

    /// The value of an integer constant of at most 64 bits, zero-extended.
    pub fn constant(self) -> Option<u64> {
        (self.is_integer_constant() && self.ty().bits() <= 64).then(|| llvm!(LLVMConstIntGetZExtValue(self.raw)))
    }

    /// Whether it is a constant of any type; the address of a variable or a function is one.
    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.raw)) != 0
    }

    /// Whether it is an integer constant of any width.
    pub fn is_integer_constant(self) -> bool {
        self.kind() == LLVMConstantIntValueKind
    }

    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self.raw)) != 0
    }

    /// False for a constant expression, although that has an opcode.
    pub fn is_instruction(self) -> bool {
        !llvm!(LLVMIsAInstruction(self.raw)).is_null()
    }

    /// The function that this is a parameter of.
    pub fn parameter_of(self) -> Option<Self> {
        (self.kind() == LLVMArgumentValueKind).then(|| self.unit.wrap(llvm!(LLVMGetParamParent(self.raw))))
    }

    /// The operation of an instruction or of a constant expression.
    pub fn opcode(self) -> Option<LLVMOpcode> {
        match self.kind() {
            LLVMInstructionValueKind => Some(llvm!(LLVMGetInstructionOpcode(self.raw))),
            LLVMConstantExprValueKind => Some(llvm!(LLVMGetConstOpcode(self.raw))),
            _ => None,
        }
    }

    /// Whether it has this [opcode](Self::opcode).
    pub fn is(self, opcode: LLVMOpcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// How many [operands](Self::operands) it has.
    pub fn operand_count(self) -> usize {
        match self.opcode() {
            None => 0,
            Some(LLVMOpcode::LLVMCall) => llvm!(LLVMGetNumArgOperands(self.raw)) as usize,
            Some(_) => llvm!(LLVMGetNumOperands(self.raw)) as usize,
        }
    }

    /// What an instruction or a constant expression reads, without a call's callee; nothing for any other value.
    pub fn operands(self) -> Vec<Self> {
        (0..self.operand_count() as u32).map(|index| self.unit.wrap(llvm!(LLVMGetOperand(self.raw, index)))).collect()
    }

    /// One of the [operands](Self::operands).
    #[track_caller]
    pub fn operand(self, index: usize) -> Self {
        let raw = self.raw_if(index < self.operand_count());
        self.unit.wrap(llvm!(LLVMGetOperand(raw, index as u32)))
    }

    /// Makes an instruction read another value.
    pub fn set_operand(self, index: usize, value: Self) {
        let raw = self.raw_if(self.is_instruction() && index < self.operand_count());
        llvm!(LLVMSetOperand(raw, index as u32, self.unit.own(value)));
    }

    /// Each user, once for each use. LLVM keeps none for a number.
    pub fn users(self) -> Vec<Self> {
        let uses = list(llvm!(LLVMGetFirstUse(self.raw)), |each| llvm!(LLVMGetNextUse(each)));
        uses.map(|each| self.unit.wrap(llvm!(LLVMGetUser(each)))).collect()
    }

    /// Makes every user read another value of the same type.
    #[track_caller]
    pub fn replace_uses(self, with: Self) {
        assert_eq!(self.ty(), with.ty());
        llvm!(LLVMReplaceAllUsesWith(self.raw, self.unit.own(with)));
    }

    /// Attaches metadata to an instruction, a function or a variable. What was folded to a constant takes none.
    pub fn note(self, kind: &str, values: &[Self]) -> Self {
        let (context, kind) = (self.unit.context, self.unit.note_kind(kind));
        let mut values: Vec<_> =
            self.unit.own_all(values).into_iter().map(|it| llvm!(LLVMValueAsMetadata(it))).collect();
        let node = llvm!(LLVMMDNodeInContext2(context, values.as_mut_ptr(), values.len()));
        if self.is_instruction() {
            llvm!(LLVMSetMetadata(self.raw, kind, llvm!(LLVMMetadataAsValue(context, node))));
        } else if self.is_symbol() {
            llvm!(LLVMGlobalSetMetadata(self.raw, kind, node));
        }
        self
    }

    /// Whether this is an instruction with such a [note](Self::note).
    pub fn has_note(self, kind: &str) -> bool {
        self.is_instruction() && !llvm!(LLVMGetMetadata(self.raw, self.unit.note_kind(kind))).is_null()
    }

    /// Takes a [note](Self::note) from an instruction.
    pub fn clear_note(self, kind: &str) {
        llvm!(LLVMSetMetadata(self.raw_instruction(), self.unit.note_kind(kind), std::ptr::null_mut()));
    }
}

#[cfg(test)]
mod tests {
    use crate::{I32, Unit};
    use splice_arch::Arch;

    #[test]
    #[should_panic = "the wrong kind of value"]
    fn a_constant_is_refused_where_a_function_is_needed() {
        Unit::new(Arch::default()).unwrap().zero(I32).blocks();
    }

    #[test]
    #[should_panic = "another unit"]
    fn values_of_two_units_do_not_mix() {
        let [first, second] = [(); 2].map(|()| Unit::new(Arch::default()).unwrap());
        let _ = first.zero(I32) + second.zero(I32);
    }
}
