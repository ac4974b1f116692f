//! One LLVM module with its own context, target and builder: making it, linking into it, and writing it out.

use crate::strings::{UNNAMED, c_string, take_buffer, take_message};
use crate::{I32, library};
use llvm_sys::analysis::LLVMVerifierFailureAction;
use llvm_sys::prelude::*;
use llvm_sys::target_machine::{LLVMCodeGenOptLevel, LLVMCodeModel, LLVMRelocMode, LLVMTargetMachineRef};
use llvm_sys::{LLVMDiagnosticSeverity, LLVMModuleFlagBehavior};
use splice_arch::Arch;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};

pub(crate) const TRIPLE: &CStr = c"amdgcn-amd-amdhsa";

type Errors = RefCell<Vec<String>>;

/// A module for one target, and the place in it where instructions are being built. LLVM's errors come back as
/// strings; it never prints or exits.
pub struct Unit {
    /// No other unit of the process has it.
    pub(crate) number: u32,
    pub(crate) context: LLVMContextRef,
    pub(crate) module: LLVMModuleRef,
    pub(crate) builder: LLVMBuilderRef,
    pub(crate) machine: LLVMTargetMachineRef,
    /// On the heap, since the diagnostic handler holds its address.
    errors: Rc<Errors>,
    /// LLVM stopped halfway through changing the module, which is therefore never freed.
    pub(crate) wrecked: Cell<bool>,
}

extern "C" fn note_diagnostic(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDiagnosticSeverity::LLVMDSError {
        // SAFETY: the unit keeps the list for as long as the context, and only one thread at a time works on a unit.
        let errors = unsafe { &*errors.cast::<Errors>() };
        errors.borrow_mut().push(take_message(llvm!(LLVMGetDiagInfoDescription(diagnostic))));
    }
}

impl Unit {
    /// An empty module. This fails if LLVM cannot be loaded.
    pub fn new(arch: Arch) -> splice_support::Result<Self> {
        static UNITS_MADE: AtomicU32 = AtomicU32::new(0);
        library::start()?;
        let (context, errors) = (llvm!(LLVMContextCreate()), Rc::<Errors>::default());
        llvm!(LLVMContextSetDiagnosticHandler(context, Some(note_diagnostic), Rc::as_ptr(&errors).cast_mut().cast()));
        let processor = c_string(arch.name());
        let machine = llvm!(LLVMCreateTargetMachine(
            llvm!(LLVMGetTargetFromName(c"amdgcn".as_ptr())),
            TRIPLE.as_ptr(),
            processor.as_ptr(),
            c"".as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelDefault,
        ));
        let module = llvm!(LLVMModuleCreateWithNameInContext(c"splice".as_ptr(), context));
        llvm!(LLVMSetTarget(module, TRIPLE.as_ptr()));
        let layout = llvm!(LLVMCreateTargetDataLayout(machine));
        llvm!(LLVMSetModuleDataLayout(module, layout));
        llvm!(LLVMDisposeTargetData(layout));
        let (number, builder) =
            (UNITS_MADE.fetch_add(1, Ordering::Relaxed), llvm!(LLVMCreateBuilderInContext(context)));
        Ok(Self { number, context, module, builder, machine, errors, wrecked: Cell::new(false) })
    }

    /// Sets a module flag, unless linked code has set it.
    pub fn default_flag(&self, key: &str, value: u32) {
        if llvm!(LLVMGetModuleFlag(self.module, key.as_ptr().cast(), key.len())).is_null() {
            let value = llvm!(LLVMValueAsMetadata(self.int(I32, value).raw));
            let behaviour = LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorWarning;
            llvm!(LLVMAddModuleFlag(self.module, behaviour, key.as_ptr().cast(), key.len(), value));
        }
    }

    /// The errors that LLVM has reported since this was last asked.
    pub(crate) fn reported(&self) -> Result<(), String> {
        let errors = self.errors.take();
        if errors.is_empty() { Ok(()) } else { Err(errors.join("; ")) }
    }

    /// Adds everything in a bitcode file.
    pub fn link(&self, bitcode: &[u8]) -> Result<(), String> {
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRange(bitcode.as_ptr().cast(), bitcode.len(), UNNAMED, 0));
        let mut other = null_mut();
        let failed = llvm!(LLVMParseBitcodeInContext2(self.context, buffer, &mut other));
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        if failed == 0 {
            llvm!(LLVMLinkModules2(self.module, other));
        }
        self.reported()
    }

    /// Replaces the module by an edit of its text.
    pub fn rewrite(&mut self, edit: impl FnOnce(String) -> String) -> Result<(), String> {
        let text = edit(self.text());
        let (mut module, mut error) = (null_mut(), null_mut());
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), UNNAMED));
        let failed = llvm!(LLVMParseIRInContext2(self.context, buffer, &mut module, &mut error));
        llvm!(LLVMDisposeMemoryBuffer(buffer));
        if failed != 0 {
            return Err(take_message(error));
        }
        llvm!(LLVMClearInsertionPosition(self.builder));
        llvm!(LLVMDisposeModule(std::mem::replace(&mut self.module, module)));
        Ok(())
    }

    /// Checks that the module is well formed, and else gives the start of LLVM's complaint.
    pub fn verify(&self) -> Result<(), String> {
        const LINES_SHOWN: usize = 6;
        let mut text = null_mut();
        let failed = llvm!(LLVMVerifyModule(self.module, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut text));
        let text = take_message(text);
        if failed == 0 { Ok(()) } else { Err(text.lines().take(LINES_SHOWN).collect::<Vec<_>>().join("\n")) }
    }

    /// The module as a `.bc` file.
    pub fn bitcode(&self) -> Vec<u8> {
        take_buffer(llvm!(LLVMWriteBitcodeToMemoryBuffer(self.module)))
    }

    /// The module as a `.ll` file.
    pub fn text(&self) -> String {
        take_message(llvm!(LLVMPrintModuleToString(self.module)))
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        if !self.wrecked.get() {
            llvm!(LLVMDisposeBuilder(self.builder));
            llvm!(LLVMDisposeModule(self.module));
            llvm!(LLVMDisposeTargetMachine(self.machine));
            llvm!(LLVMContextDispose(self.context));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_bitcode_is_an_error() {
        assert!(Unit::new(Arch::Gfx1201).unwrap().link(b"BC\xc0\xde and no more").is_err());
    }
}
