//! What passes ask of single instructions, and change in them.

use crate::{Atomicity, Ty, Value};
use llvm_sys::LLVMOpcode::{self, *};
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::{LLVMAtomicOrdering, LLVMIntPredicate, LLVMRealPredicate};

const ACCESSES: [LLVMOpcode; 4] = [LLVMLoad, LLVMStore, LLVMAtomicRMW, LLVMAtomicCmpXchg];

impl Value<'_> {
    #[track_caller]
    pub(crate) fn raw_instruction(self) -> LLVMValueRef {
        self.raw_if(self.is_instruction())
    }

    /// The handle of an instruction that must have one of these opcodes.
    #[track_caller]
    pub(crate) fn raw_of(self, opcodes: &[LLVMOpcode]) -> LLVMValueRef {
        self.raw_if(opcodes.contains(&llvm!(LLVMGetInstructionOpcode(self.raw_instruction()))))
    }

    /// The instruction after this one in its block.
    pub fn next(self) -> Option<Self> {
        self.unit.wrap_present(llvm!(LLVMGetNextInstruction(self.raw_instruction())))
    }

    /// Frees an instruction that nothing uses.
    pub fn erase(self) {
        assert!(self.users().is_empty());
        llvm!(LLVMInstructionEraseFromParent(self.raw_instruction()));
    }

    /// Puts `new` in an instruction's place, and frees the instruction.
    pub fn becomes(self, new: Self) {
        self.replace_uses(new);
        self.erase();
    }

    /// Makes every other user read `wrapper`, whose first operand this is. Gives `wrapper`.
    pub fn interpose(self, wrapper: Self) -> Self {
        self.replace_uses(wrapper);
        wrapper.set_operand(0, self);
        wrapper
    }

    /// What a call calls: a function, a pointer or inline assembly.
    pub(crate) fn called(self) -> Option<Self> {
        let call = self.unit.wrap_present(llvm!(LLVMIsACallInst(self.raw)))?;
        Some(self.unit.wrap(llvm!(LLVMGetCalledValue(call.raw))))
    }

    /// The function that a call names.
    pub fn callee(self) -> Option<Self> {
        self.called().filter(|it| it.is_function())
    }

    /// Whether this calls a function whose name starts so.
    pub fn calls(self, prefix: &str) -> bool {
        self.callee().is_some_and(|callee| callee.has_prefix(prefix))
    }

    /// Whether this calls a function whose name starts in one of these ways.
    pub fn calls_any(self, prefixes: &[&str]) -> bool {
        self.callee().is_some_and(|callee| prefixes.iter().any(|prefix| callee.has_prefix(prefix)))
    }

    /// The operand that is the address, if this is a load, a store or an atomic.
    pub fn address_operand(self) -> Option<usize> {
        self.opcode().filter(|opcode| ACCESSES.contains(opcode)).map(|opcode| usize::from(opcode == LLVMStore))
    }

    /// The address, if this is a load, a store or an atomic.
    pub fn address(self) -> Option<Self> {
        Some(self.operand(self.address_operand()?))
    }

    /// What a load gives or a store takes.
    pub fn moved(self) -> Self {
        if self.is(LLVMStore) { self.operand(0) } else { self }
    }

    fn raw_aligned(self) -> LLVMValueRef {
        if self.is_symbol() || self.is(LLVMAlloca) { self.raw } else { self.raw_of(&ACCESSES) }
    }

    /// The alignment of an access, a stack slot or a variable, in bytes.
    pub fn alignment(self) -> u32 {
        llvm!(LLVMGetAlignment(self.raw_aligned()))
    }

    /// States the [alignment](Self::alignment).
    pub fn aligned(self, bytes: u32) -> Self {
        llvm!(LLVMSetAlignment(self.raw_aligned(), bytes));
        self
    }

    /// Makes an access volatile.
    pub fn volatile(self) -> Self {
        llvm!(LLVMSetVolatile(self.raw_of(&ACCESSES), 1));
        self
    }

    /// Makes a load or a store atomic.
    pub fn atomic(self, Atomicity(ordering, scope): Atomicity) -> Self {
        llvm!(LLVMSetOrdering(self.raw_of(&[LLVMLoad, LLVMStore]), ordering));
        llvm!(LLVMSetAtomicSyncScopeID(self.raw, self.unit.scope(scope)));
        self
    }

    /// Whether this is a load or a store that is neither volatile nor atomic.
    pub fn is_plain_access(self) -> bool {
        matches!(self.opcode(), Some(LLVMLoad | LLVMStore))
            && llvm!(LLVMGetVolatile(self.raw)) == 0
            && llvm!(LLVMGetOrdering(self.raw)) == LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
    }

    /// Whether this is such a load.
    pub fn is_plain_load(self) -> bool {
        self.is(LLVMLoad) && self.is_plain_access()
    }

    /// Whether a fence holds earlier accesses back.
    pub fn releases(self) -> bool {
        llvm!(LLVMGetOrdering(self.raw_of(&[LLVMFence]))) != LLVMAtomicOrdering::LLVMAtomicOrderingAcquire
    }

    /// Whether a fence holds among the threads of this name.
    pub fn has_scope(self, name: &str) -> bool {
        llvm!(LLVMGetAtomicSyncScopeID(self.raw_of(&[LLVMFence]))) == self.unit.scope(name)
    }

    /// The size of a stack slot, if this reserves one.
    pub fn reserved_bytes(self) -> Option<u64> {
        let count = self.is(LLVMAlloca).then(|| self.operand(0).constant())??;
        count.checked_mul(self.unit.size_of(self.unit.wrap_type(llvm!(LLVMGetAllocatedType(self.raw)))))
    }

    /// What a `getelementptr` with one index counts.
    fn indexed_type(self) -> Option<Ty> {
        (self.is(LLVMGetElementPtr) && self.operand_count() == 2)
            .then(|| self.unit.wrap_type(llvm!(LLVMGetGEPSourceElementType(self.raw))))
    }

    /// The bytes that it counts in.
    pub fn stride(self) -> Option<u64> {
        Some(self.unit.size_of(self.indexed_type()?))
    }

    /// Whether this is an `or` of values with no common bit, and so a sum.
    pub fn is_disjoint(self) -> bool {
        self.is_instruction() && self.is(LLVMOr) && llvm!(LLVMGetIsDisjoint(self.raw)) != 0
    }

    /// The relation that this tests, if it compares integers.
    pub fn predicate(self) -> Option<LLVMIntPredicate> {
        self.is(LLVMICmp).then(|| llvm!(LLVMGetICmpPredicate(self.raw)))
    }

    /// Builds the comparison that holds exactly where this one does not.
    pub fn opposite(self) -> Option<Self> {
        use {LLVMIntPredicate::*, LLVMRealPredicate::*};
        const INTEGERS: [[LLVMIntPredicate; 2]; 5] = [
            [LLVMIntEQ, LLVMIntNE],
            [LLVMIntULT, LLVMIntUGE],
            [LLVMIntUGT, LLVMIntULE],
            [LLVMIntSLT, LLVMIntSGE],
            [LLVMIntSGT, LLVMIntSLE],
        ];
        const FLOATS: [[LLVMRealPredicate; 2]; 7] = [
            [LLVMRealOEQ, LLVMRealUNE],
            [LLVMRealONE, LLVMRealUEQ],
            [LLVMRealOLT, LLVMRealUGE],
            [LLVMRealOLE, LLVMRealUGT],
            [LLVMRealOGT, LLVMRealULE],
            [LLVMRealOGE, LLVMRealULT],
            [LLVMRealORD, LLVMRealUNO],
        ];
        fn partner<T: Copy + PartialEq>(pairs: &[[T; 2]], one: T) -> Option<T> {
            pairs.iter().find(|pair| pair.contains(&one)).map(|pair| pair[usize::from(pair[0] == one)])
        }
        let [a, b] = self.operands()[..] else { return None };
        match self.opcode()? {
            LLVMICmp => Some(a.compare_ints(partner(&INTEGERS, self.predicate()?)?, b)),
            LLVMFCmp => Some(a.compare_floats(partner(&FLOATS, llvm!(LLVMGetFCmpPredicate(self.raw)))?, b)),
            _ => None,
        }
    }

    /// Lets a float instruction be compiled as if it saw no NaN.
    pub fn disregard_nan(self) {
        let raw = self.raw_if(llvm!(LLVMCanValueUseFastMathFlags(self.raw_instruction())) != 0);
        llvm!(LLVMSetFastMathFlags(raw, llvm!(LLVMGetFastMathFlags(raw)) | llvm_sys::LLVMFastMathNoNaNs));
    }
}
