//! Traps in a kernel that LLVM found always to go wrong, as by a store to an address that was never written. It would
//! have no code at all, and a launch would run whatever lies next.

use splice_llvm::{LLVMOpcode, Unit};

pub(crate) fn trap_doomed(unit: &Unit) {
    for end in unit.definitions().into_iter().map(|function| function.entry().terminator()) {
        if end.is(LLVMOpcode::LLVMUnreachable) {
            unit.enter_before(end);
            unit.intrinsic("llvm.trap", &[], &[]);
        }
    }
}
