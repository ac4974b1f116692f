//! LLVM's disassembler.

use crate::library;
use crate::strings::c_string;
use crate::unit::TRIPLE;
use llvm_sys::disassembler::LLVMDisasmContextRef;
use splice_arch::Arch;
use splice_support::{Error, Result};
use std::ffi::CStr;

/// Reads one target's machine code.
pub struct Disassembler {
    context: LLVMDisasmContextRef,
    text: [u8; 512],
}

impl Disassembler {
    /// `features` are written as for `-mattr`. This fails if LLVM cannot be loaded.
    pub fn new(arch: Arch, features: &str) -> Result<Self> {
        library::start()?;
        let (processor, features) = (c_string(arch.name()), c_string(features));
        let (triple, processor, features) = (TRIPLE.as_ptr(), processor.as_ptr(), features.as_ptr());
        let context =
            llvm!(LLVMCreateDisasmCPUFeatures(triple, processor, features, std::ptr::null_mut(), 0, None, None));
        if context.is_null() {
            return Err(Error::new(format!("LLVM has no disassembler for {arch}")));
        }
        Ok(Self { context, text: [0; 512] })
    }

    /// The size and the text of the instruction that `code` begins with. LLVM 22 ends the process on a few encodings,
    /// which the caller must keep from it.
    pub fn instruction(&mut self, code: &[u8]) -> Option<(usize, &str)> {
        // It also crashes if it runs out of bytes where it expects a literal.
        let mut padded = [0; 32];
        padded.iter_mut().zip(code).for_each(|(into, &byte)| *into = byte);
        let (text, capacity) = (self.text.as_mut_ptr().cast(), self.text.len());
        let size =
            llvm!(LLVMDisasmInstruction(self.context, padded.as_mut_ptr(), padded.len() as u64, 0, text, capacity));
        let text = CStr::from_bytes_until_nul(&self.text).ok()?.to_str().ok()?;
        (1..=code.len()).contains(&size).then(|| (size, text.trim()))
    }
}

impl Drop for Disassembler {
    fn drop(&mut self) {
        llvm!(LLVMDisasmDispose(self.context));
    }
}
