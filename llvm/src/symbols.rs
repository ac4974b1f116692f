//! Functions and variables: making them, finding them, and their linkage.

use crate::strings::c_string;
use crate::value::list;
use crate::{Memory, Ty, Unit, Value};
use llvm_sys::LLVMValueKind::{LLVMFunctionValueKind, LLVMGlobalVariableValueKind};
use llvm_sys::prelude::*;
use llvm_sys::{LLVMCallConv, LLVMLinkage, LLVMVisibility};
use std::ptr::null_mut;

/// Who can see a function or a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Only this module.
    Internal,
    /// Also the other objects of the code object, and the runtime.
    Exported,
}

const KERNEL: u32 = LLVMCallConv::LLVMAMDGPUKERNELCallConv as u32;

impl Unit {
    pub(crate) fn function_type(&self, result: Ty, parameters: &[Ty]) -> LLVMTypeRef {
        let mut parameters = self.raw_types(parameters);
        llvm!(LLVMFunctionType(self.raw_type(result), parameters.as_mut_ptr(), parameters.len() as u32, 0))
    }

    /// Declares a function, whose name LLVM makes unique; [`Self::add_block`] defines it.
    pub fn add_function(&self, name: &str, result: Ty, parameters: &[Ty]) -> Value<'_> {
        let name = c_string(name);
        self.wrap(llvm!(LLVMAddFunction(self.module, name.as_ptr(), self.function_type(result, parameters))))
    }

    /// The function of this name.
    pub fn function(&self, name: &str) -> Option<Value<'_>> {
        self.wrap_present(llvm!(LLVMGetNamedFunctionWithLength(self.module, name.as_ptr().cast(), name.len())))
    }

    /// All functions, declared or defined.
    pub fn functions(&self) -> Vec<Value<'_>> {
        let all = list(llvm!(LLVMGetFirstFunction(self.module)), |it| llvm!(LLVMGetNextFunction(it)));
        all.map(|raw| self.wrap(raw)).collect()
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> Vec<Value<'_>> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    /// The instructions of all functions.
    pub fn instructions(&self) -> Vec<Value<'_>> {
        self.functions().into_iter().flat_map(Value::instructions).collect()
    }

    /// Every call of a function whose name starts in one of these ways, in no useful order.
    pub fn calls_of(&self, prefixes: &[&str]) -> Vec<Value<'_>> {
        let named = self.functions().into_iter().filter(|it| prefixes.iter().any(|prefix| it.has_prefix(prefix)));
        named
            .flat_map(|function| function.users().into_iter().filter(move |it| it.callee() == Some(function)))
            .collect()
    }

    /// Declares a variable; [`Value::initialise`] defines it.
    pub fn add_variable(&self, name: &str, ty: Ty, memory: Memory) -> Value<'_> {
        let name = c_string(name);
        self.wrap(llvm!(LLVMAddGlobalInAddressSpace(self.module, self.raw_type(ty), name.as_ptr(), memory.number())))
    }

    /// The variable of this name.
    pub fn variable(&self, name: &str) -> Option<Value<'_>> {
        self.wrap_present(llvm!(LLVMGetNamedGlobalWithLength(self.module, name.as_ptr().cast(), name.len())))
    }

    /// All variables, declared or defined.
    pub fn variables(&self) -> Vec<Value<'_>> {
        let all = list(llvm!(LLVMGetFirstGlobal(self.module)), |it| llvm!(LLVMGetNextGlobal(it)));
        all.map(|raw| self.wrap(raw)).collect()
    }
}

impl Value<'_> {
    pub(crate) fn is_function(self) -> bool {
        self.kind() == LLVMFunctionValueKind
    }

    /// Whether it is a function or a variable.
    pub(crate) fn is_symbol(self) -> bool {
        matches!(self.kind(), LLVMFunctionValueKind | LLVMGlobalVariableValueKind)
    }

    #[track_caller]
    pub(crate) fn raw_function(self) -> LLVMValueRef {
        self.raw_if(self.is_function())
    }

    #[track_caller]
    fn raw_variable(self) -> LLVMValueRef {
        self.raw_if(self.kind() == LLVMGlobalVariableValueKind)
    }

    #[track_caller]
    fn raw_symbol(self) -> LLVMValueRef {
        self.raw_if(self.is_symbol())
    }

    /// Whether a function lacks a body, or a variable its contents.
    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.raw_symbol())) != 0
    }

    /// Says who can see a function or a variable.
    pub fn set_linkage(self, linkage: Linkage) {
        let (linkage, visibility) = match linkage {
            Linkage::Internal => (LLVMLinkage::LLVMInternalLinkage, LLVMVisibility::LLVMDefaultVisibility),
            Linkage::Exported => (LLVMLinkage::LLVMExternalLinkage, LLVMVisibility::LLVMProtectedVisibility),
        };
        llvm!(LLVMSetComdat(self.raw_symbol(), null_mut()));
        llvm!(LLVMSetLinkage(self.raw, linkage));
        llvm!(LLVMSetVisibility(self.raw, visibility));
    }

    /// Drops a declaration's metadata, whose debug record would not do for a definition.
    pub fn clear_notes(self) {
        llvm!(LLVMGlobalClearMetadata(self.raw_symbol()));
    }

    /// Gives a variable its contents; `None` turns a definition into a declaration.
    pub fn initialise(self, value: Option<Self>) {
        let contents = value.map_or(null_mut(), |value| self.unit.own_constant(value));
        llvm!(LLVMSetInitializer(self.raw_variable(), contents));
    }

    /// Defines a variable with no contents, in such a way that loads from it are kept even if nothing stores to it.
    pub fn leave_unwritten(self, ty: Ty) {
        self.initialise(Some(self.unit.undefined(ty)));
        llvm!(LLVMSetExternallyInitialized(self.raw_variable(), 1));
    }

    /// Whether a variable is never written.
    pub fn is_read_only(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.raw_variable())) != 0
    }

    /// The size of a variable.
    pub fn variable_bytes(self) -> u64 {
        self.unit.size_of(self.unit.wrap_type(llvm!(LLVMGlobalGetValueType(self.raw_variable()))))
    }

    /// Frees a variable that nothing uses.
    pub fn delete_variable(self) {
        llvm!(LLVMDeleteGlobal(self.raw_variable()));
    }

    /// Whether a function is launched, and not called.
    pub fn is_kernel(self) -> bool {
        llvm!(LLVMGetFunctionCallConv(self.raw_function())) == KERNEL
    }

    /// Makes a function a [kernel](Self::is_kernel).
    pub fn make_kernel(self) {
        llvm!(LLVMSetFunctionCallConv(self.raw_function(), KERNEL));
    }

    /// The parameters of a function.
    pub fn parameters(self) -> Vec<Self> {
        let all = list(llvm!(LLVMGetFirstParam(self.raw_function())), |it| llvm!(LLVMGetNextParam(it)));
        all.map(|raw| self.unit.wrap(raw)).collect()
    }

    /// One of the parameters of a function.
    pub fn parameter(self, index: usize) -> Self {
        assert!(index < llvm!(LLVMCountParams(self.raw_function())) as usize);
        self.unit.wrap(llvm!(LLVMGetParam(self.raw, index as u32)))
    }

    /// What a function returns.
    pub fn result_type(self) -> Ty {
        self.unit.wrap_type(llvm!(LLVMGetReturnType(llvm!(LLVMGlobalGetValueType(self.raw_function())))))
    }
}
