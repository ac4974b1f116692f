//! Keeps LLVM 22 from folding a DPP permute into its readers, in the two cases where it does that wrongly.
//!
//! - On RDNA it folds one into instructions that have no DPP form, and emits bytes that are no instruction. Those have
//!   a 64-bit operand or result, and include the integer multiply-add.
//! - Having folded one into some reader, it deletes the permute although a tuple of registers still needs the value.

use super::fuse_permutes::uncast;
use super::{DPP, PRODUCTS};
use rustc_hash::{FxHashMap, FxHashSet};
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Effects, Ty, Unit, Value};

pub(crate) fn isolate_permutes(unit: &Unit) {
    let permutes = unit.calls_of(&[DPP, "llvm.amdgcn.mov.dpp"]);
    // The back end makes one of the equal permutes in a block, which then has the readers of all.
    let mut equals = FxHashMap::<_, Vec<_>>::default();
    for &permute in &permutes {
        let operands: Vec<_> = permute.operands().into_iter().map(uncast).collect();
        equals.entry((permute.block(), operands)).or_default().push(permute);
    }
    let at_risk: FxHashSet<_> = equals.into_values().filter(|equal| may_leave_tuple(equal)).flatten().collect();
    for permute in permutes {
        if let Some(next) = permute.next().filter(|_| at_risk.contains(&permute) || reaches_wide(permute, 0)) {
            permute.hide(next);
        }
    }
}

/// Whether one reader may take the value in a tuple, while another takes the permute itself.
fn may_leave_tuple(permutes: &[Value<'_>]) -> bool {
    let (mut pending, mut seen) = (permutes.to_vec(), FxHashSet::default());
    let (mut readers, mut in_tuple, mut may_fold) = (0, false, false);
    while let Some(value) = pending.pop() {
        for user in value.users() {
            if only_renames(user) {
                pending.extend(seen.insert(user).then_some(user));
                continue;
            }
            // The back end joins neighbouring stores, and the operands of an atomic or of an image's address.
            let is_access = user.effects() != Effects::NONE || user.calls("llvm.amdgcn.image.");
            readers += 1;
            in_tuple |= is_access || value.ty().plain_bits() > Some(32);
            may_fold |= !is_access && !user.calls_any(&PRODUCTS);
        }
    }
    readers > 1 && in_tuple && may_fold
}

fn only_renames(instruction: Value<'_>) -> bool {
    matches!(
        instruction.opcode(),
        Some(LLVMBitCast | LLVMTrunc | LLVMFreeze | LLVMInsertElement | LLVMExtractElement | LLVMShuffleVector)
    )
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
