//! Keeps loads before the fences that follow them. LLVM 22's back end sinks a load to the block of its first use
//! unless a store lies between, and counts neither a fence nor a barrier as one; so each fence gets an empty
//! statement that counts.

use splice_llvm::{LLVMOpcode, Unit};

pub(crate) fn pin_loads(unit: &Unit) {
    for fence in unit.instructions().into_iter().filter(|it| it.is(LLVMOpcode::LLVMFence) && it.releases()) {
        unit.enter_before(fence);
        unit.pretend_to_store();
    }
}
