//! Attributes of functions, of their parameters and of calls. A *flag* is one of LLVM's own, such as `alwaysinline`;
//! the others are pairs of strings.

use crate::strings::{c_string, copy};
use crate::{Effects, I32, Ty, Unit, Value};
use llvm_sys::LLVMOpcode::LLVMCall;
use llvm_sys::prelude::{LLVMAttributeRef, LLVMValueRef};
use llvm_sys::{LLVMAttributeFunctionIndex as WHOLE, LLVMAttributeReturnIndex as RESULT};

/// LLVM's number for a flag; 0 if it has none of this name.
fn find_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

fn kind(name: &str) -> u32 {
    let kind = find_kind(name);
    assert_ne!(kind, 0, "LLVM has no attribute {name}");
    kind
}

fn present(attribute: LLVMAttributeRef) -> Option<LLVMAttributeRef> {
    (!attribute.is_null()).then_some(attribute)
}

impl Unit {
    fn flag(&self, name: &str, value: u64) -> LLVMAttributeRef {
        llvm!(LLVMCreateEnumAttribute(self.context, kind(name), value))
    }
}

impl Value<'_> {
    /// Gives a function a flag with the value zero, which for `memory` means that it touches none.
    pub fn set_flag(self, name: &str) {
        llvm!(LLVMAddAttributeAtIndex(self.raw_function(), WHOLE, self.unit.flag(name, 0)));
    }

    /// Gives a function [each](Self::set_flag) of these.
    pub fn set_flags(self, names: &[&str]) {
        names.iter().for_each(|name| self.set_flag(name));
    }

    /// Whether a function has a flag; or a call has it, or its callee.
    pub fn has_flag(self, name: &str) -> bool {
        if self.is_function() { self.find_flag(WHOLE, name).is_some() } else { self.call_flags(name).next().is_some() }
    }

    fn find_flag(self, place: u32, name: &str) -> Option<LLVMAttributeRef> {
        present(llvm!(LLVMGetEnumAttributeAtIndex(self.raw_function(), place, kind(name))))
    }

    /// The values that a call and its callee give a flag.
    pub(crate) fn call_flags(self, name: &str) -> impl Iterator<Item = u64> {
        let own = present(llvm!(LLVMGetCallSiteEnumAttribute(self.raw_call(), WHOLE, kind(name))));
        let inherited = self.callee().and_then(|callee| callee.find_flag(WHOLE, name));
        own.into_iter().chain(inherited).map(|flag| llvm!(LLVMGetEnumAttributeValue(flag)))
    }

    /// Gives a function a pair of strings.
    pub fn set_attribute(self, key: &str, value: &str) {
        let (key, value) = (c_string(key), c_string(value));
        llvm!(LLVMAddTargetDependentFunctionAttr(self.raw_function(), key.as_ptr(), value.as_ptr()));
    }

    /// The value that a function has for a key.
    pub fn attribute(self, key: &str) -> Option<String> {
        let found =
            llvm!(LLVMGetStringAttributeAtIndex(self.raw_function(), WHOLE, key.as_ptr().cast(), key.len() as u32));
        let mut length = 0;
        let start = llvm!(LLVMGetStringAttributeValue(present(found)?, &mut length));
        Some(copy(start, length as usize))
    }

    /// Takes a flag or a pair from a function.
    pub fn clear_attribute(self, name: &str) {
        let function = self.raw_function();
        match find_kind(name) {
            0 => llvm!(LLVMRemoveStringAttributeAtIndex(function, WHOLE, name.as_ptr().cast(), name.len() as u32)),
            kind => llvm!(LLVMRemoveEnumAttributeAtIndex(function, WHOLE, kind)),
        }
    }

    fn add_to_parameter(self, parameter: usize, attribute: LLVMAttributeRef) {
        llvm!(LLVMAddAttributeAtIndex(self.raw_function(), parameter as u32 + 1, attribute));
    }

    /// Gives a function's parameter a flag.
    pub fn set_parameter_flag(self, parameter: usize, name: &str) {
        self.add_to_parameter(parameter, self.unit.flag(name, 0));
    }

    /// Says that a kernel's parameter points at a value that lies in the parameter block itself.
    pub fn pass_in_place(self, parameter: usize, ty: Ty, alignment: u32) {
        let unit = self.unit;
        self.add_to_parameter(
            parameter,
            llvm!(LLVMCreateTypeAttribute(unit.context, kind("byref"), unit.raw_type(ty))),
        );
        self.add_to_parameter(parameter, unit.flag("align", alignment.into()));
    }

    /// The type that a parameter's flag names, such as `sret` or `byref`.
    pub fn parameter_attribute(self, parameter: usize, name: &str) -> Option<Ty> {
        let flag = self.find_flag(parameter as u32 + 1, name).filter(|&it| llvm!(LLVMIsTypeAttribute(it)) != 0)?;
        Some(self.unit.wrap_type(llvm!(LLVMGetTypeAttributeValue(flag))))
    }

    fn raw_call(self) -> LLVMValueRef {
        self.raw_of(&[LLVMCall])
    }

    /// Promises that a call's i32 result is below `end`.
    pub fn promise_below(self, end: u64) -> Self {
        assert_eq!(self.ty(), I32);
        let range = llvm!(LLVMCreateConstantRangeAttribute(self.unit.context, kind("range"), 32, &0, &end));
        llvm!(LLVMAddCallSiteAttribute(self.raw_call(), RESULT, range));
        self
    }

    /// Keeps a call from moving to where other lanes are active.
    pub fn make_convergent(self) {
        llvm!(LLVMAddCallSiteAttribute(self.raw_call(), WHOLE, self.unit.flag("convergent", 0)));
    }

    /// Promises that a call returns, and has no other effects than these.
    pub(crate) fn limit_effects(self, effects: Effects) -> Self {
        for (name, value) in [("memory", effects.0), ("nounwind", 0), ("willreturn", 0)] {
            llvm!(LLVMAddCallSiteAttribute(self.raw_call(), WHOLE, self.unit.flag(name, value)));
        }
        self
    }
}
