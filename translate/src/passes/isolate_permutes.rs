//! Keeps a DPP permute out of the instructions that have no DPP form: those with a 64-bit operand or result, which
//! include the integer multiply-add. LLVM 22 folds it into them on RDNA, and emits bytes that are no instruction.

use super::DPP;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Ty, Unit, Value};

pub(crate) fn isolate_permutes(unit: &Unit) {
    for permute in unit.calls_of(&[DPP, "llvm.amdgcn.mov.dpp"]) {
        if let Some(next) = permute.next().filter(|_| reaches_wide(permute, 0)) {
            permute.hide(next);
        }
    }
}

fn reaches_wide(value: Value<'_>, depth: u32) -> bool {
    const DEEPEST: u32 = 24;
    value.users().into_iter().any(|user| {
        matches!(user.ty(), Ty::Int(64.., _) | Ty::Float(64, _) | Ty::Pointer(_))
            || matches!(user.opcode(), Some(LLVMMul | LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem))
            || may_vanish(user) && (depth == DEEPEST || reaches_wide(user, depth + 1))
    })
}

/// Whether the back end may merge an instruction into its users, as it makes `(x + 1) * y` a multiply-add.
fn may_vanish(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(LLVMBitCast | LLVMTrunc | LLVMZExt | LLVMSExt | LLVMInsertElement | LLVMExtractElement) => true,
        Some(LLVMFreeze | LLVMFNeg) => true,
        Some(LLVMAdd | LLVMSub | LLVMShl | LLVMAnd | LLVMOr | LLVMXor) => {
            instruction.operands().iter().any(|operand| operand.constant().is_some())
        }
        _ => instruction.calls_any(&["llvm.fabs", "llvm.canonicalize", "llvm.annotation"]),
    }
}
