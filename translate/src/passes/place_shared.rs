//! Puts dynamic shared memory at address 0 if a kernel has no other. The back end learns that too late to fold it.

use splice_llvm::{LLVMOpcode, Memory, Ty, Unit};

pub(crate) fn place_shared(unit: &Unit) {
    let mut shared = unit.variables();
    shared.retain(|it| it.ty() == Ty::Pointer(Memory::LDS) && !it.users().is_empty());
    let [only] = shared[..] else { return };
    // The back end may move a local variable to the shared memory that it takes to be free.
    if only.is_declaration() && !unit.instructions().iter().any(|it| it.is(LLVMOpcode::LLVMAlloca)) {
        only.replace_uses(unit.zero(only.ty()));
    }
}
