//! Runs LLVM's passes and its back end, on a thread where a fatal error costs that thread and not the process.

use crate::Unit;
use crate::strings::{c_string, copy_terminated, take_buffer, take_message};
use llvm_sys::prelude::LLVMModuleRef;
use llvm_sys::target_machine::{LLVMCodeGenFileType, LLVMTargetMachineRef};
use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;
use std::sync::mpsc;

/// LLVM recurses along chains of instructions, and a kernel's can be tens of thousands long.
const STACK_BYTES: usize = 512 << 20;
/// LLVM's command line, which holds for the whole process. `-structurizecfg-skip-uniform-regions` would save some
/// branches, but miscompiles uniform ones inside divergent code: see `tests/corpus/apps/tangles`.
const SETTINGS: [&CStr; 4] = [
    c"splice",
    // These two schedule a long kernel twice more, in a quarter of all the time that it takes, and do it no good.
    c"-amdgpu-disable-unclustered-high-rp-reschedule",
    c"-amdgpu-disable-clustered-low-occupancy-reschedule",
    // Straight-line strength reduction compares every address with every other, and saves no instructions in all.
    c"-opt-disable=slsr",
];

pub(crate) fn configure() {
    llvm!(LLVMInstallFatalErrorHandler(Some(stop_thread)));
    let arguments = SETTINGS.map(CStr::as_ptr);
    llvm!(LLVMParseCommandLineOptions(arguments.len() as i32, arguments.as_ptr(), c"".as_ptr()));
}

type Report = Box<dyn FnOnce(String)>;

thread_local! {
    /// Where this thread reports a fatal error: see [`Unit::guarded`].
    static LAST_WORDS: RefCell<Option<Report>> = const { RefCell::new(None) };
}

/// LLVM exits the process if this returns, so a guarded thread stays here for good.
extern "C" fn stop_thread(reason: *const c_char) {
    if let Some(report) = LAST_WORDS.take() {
        report(copy_terminated(reason));
        loop {
            std::thread::park();
        }
    }
}

/// A unit's handles, lent to another thread.
struct Lent(LLVMModuleRef, LLVMTargetMachineRef);

// SAFETY: the unit's own thread waits until the other has finished with them, or has stopped for good.
unsafe impl Send for Lent {}

impl Unit {
    /// Runs a pipeline, written as for `opt -passes`.
    pub fn run(&self, passes: &str) -> Result<(), String> {
        self.run_for(self.machine, passes)
    }

    /// The same with the costs of no target in particular.
    pub fn run_untuned(&self, passes: &str) -> Result<(), String> {
        self.run_for(null_mut(), passes)
    }

    fn run_for(&self, machine: LLVMTargetMachineRef, passes: &str) -> Result<(), String> {
        let passes = c_string(passes);
        self.guarded(machine, move |Lent(module, machine)| {
            let options = llvm!(LLVMCreatePassBuilderOptions());
            let error = llvm!(LLVMRunPasses(module, passes.as_ptr(), machine, options));
            llvm!(LLVMDisposePassBuilderOptions(options));
            if error.is_null() {
                return Ok(());
            }
            let text = llvm!(LLVMGetErrorMessage(error));
            let copy = copy_terminated(text);
            llvm!(LLVMDisposeErrorMessage(text));
            Err(copy)
        })
    }

    /// An object file. The back end changes the module, so this is the last thing to do with it.
    pub fn object(&self) -> Result<Vec<u8>, String> {
        self.guarded(self.machine, |lent| emit(lent, LLVMCodeGenFileType::LLVMObjectFile))
    }

    /// The assembly of a copy of the module.
    pub fn assembly(&self) -> Result<String, String> {
        let text = self.guarded(self.machine, |Lent(module, machine)| {
            let copy = llvm!(LLVMCloneModule(module));
            llvm!(LLVMSetTargetMachineAsmVerbosity(machine, 1));
            let text = emit(Lent(copy, machine), LLVMCodeGenFileType::LLVMAssemblyFile);
            llvm!(LLVMDisposeModule(copy));
            text
        });
        Ok(String::from_utf8_lossy(&text?).into_owned())
    }

    fn guarded<T: Send + 'static>(
        &self,
        machine: LLVMTargetMachineRef,
        work: impl FnOnce(Lent) -> Result<T, String> + Send + 'static,
    ) -> Result<T, String> {
        let (sender, receiver) = mpsc::channel();
        let lent = Lent(self.module, machine);
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let fatal = sender.clone();
            LAST_WORDS.set(Some(Box::new(move |reason| drop(fatal.send(Err(reason))))));
            drop(sender.send(Ok(work(lent))));
        });
        let thread = thread.map_err(|cause| format!("cannot start a thread: {cause}"))?;
        let outcome = receiver.recv().unwrap_or_else(|_| Err("LLVM's thread ended early".into()));
        let result = outcome.inspect_err(|_| self.wrecked.set(true))?;
        // So that its stack is gone before the next one is asked for.
        drop(thread.join());
        self.reported().and(result)
    }
}

fn emit(Lent(module, machine): Lent, kind: LLVMCodeGenFileType) -> Result<Vec<u8>, String> {
    let (mut error, mut buffer) = (null_mut(), null_mut());
    match llvm!(LLVMTargetMachineEmitToMemoryBuffer(machine, module, kind, &mut error, &mut buffer)) {
        0 => Ok(take_buffer(buffer)),
        _ => Err(take_message(error)),
    }
}

#[cfg(test)]
mod tests {
    use crate::{I32, I64, Linkage, Unit};
    use splice_arch::Arch;

    #[test]
    fn a_fatal_error_in_the_back_end_is_returned() {
        let unit = Unit::new(Arch::Gfx942).unwrap();
        let function = unit.add_function("f", I32, &[I32]);
        function.set_linkage(Linkage::Exported);
        unit.enter(unit.add_block(function));
        unit.ret(Some(unit.intrinsic("llvm.amdgcn.prng.b32", &[], &[function.parameter(0)])));
        assert!(unit.object().unwrap_err().contains("prng"));
        assert_eq!(Unit::new(Arch::Gfx942).unwrap().size_of(I64), 8);
    }
}
