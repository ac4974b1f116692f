//! Which instructions may be computed in any lane.

use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Effects, Ty, Value};

/// Whether the result is a function of the operands alone, the same in whichever lane it is computed.
pub(crate) fn is_elementwise(value: Value<'_>) -> bool {
    let is_pure = || value.effects() == Effects::NONE;
    match value.opcode().filter(|_| value.is_instruction()) {
        None | Some(LLVMPHI | LLVMLoad | LLVMAlloca | LLVMExtractValue | LLVMInsertValue) => false,
        Some(LLVMCall) => {
            let tells_lane = value.calls_any(&["llvm.amdgcn.mbcnt.", "llvm.amdgcn.workitem."]);
            value.calls("llvm.") && !tells_lane && is_pure() && !value.has_flag("convergent")
        }
        Some(_) => is_pure() && value.ty() != Ty::Void,
    }
}
