//! Keeps the instruction that reads a DPP permute beside it, where the two become one. LLVM would sink the last step
//! of a reduction into the branch in which one lane stores the result, and the permute cannot follow.

use super::DPP;
use crate::analysis::Guard;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Unit, Value};

pub(crate) fn fuse_permutes(unit: &Unit) {
    for guard in unit.definitions().into_iter().flat_map(Guard::all_in) {
        let is_outside = |value: Value<'_>| uncast(value).block() != Some(guard.body);
        let is_permute = |value: Value<'_>| {
            let source = uncast(value);
            source.calls(DPP) && source.block() == guard.branch.block()
        };
        for step in guard.instructions().into_iter().filter(|&it| is_step(it)) {
            let operands = &step.operands()[..2];
            if operands.iter().all(|&it| is_outside(it)) && operands.iter().any(|&it| is_permute(it)) {
                unit.enter_before(guard.branch);
                operands.iter().filter(|it| it.block() == Some(guard.body)).for_each(|cast| cast.move_here());
                step.move_here();
                step.hide(guard.branch).make_convergent();
            }
        }
    }
}

pub(super) fn uncast(value: Value<'_>) -> Value<'_> {
    if value.is(LLVMBitCast) { value.operand(0) } else { value }
}

fn is_step(instruction: Value<'_>) -> bool {
    const EXTREMES: [&str; 6] =
        ["llvm.maximumnum.", "llvm.minimumnum.", "llvm.smax.", "llvm.smin.", "llvm.umax.", "llvm.umin."];
    let is_operator = matches!(instruction.opcode(), Some(LLVMAdd | LLVMFAdd | LLVMFMul | LLVMAnd | LLVMOr | LLVMXor));
    (is_operator || instruction.calls_any(&EXTREMES)) && instruction.ty().bits() == 32 && instruction.ty().lanes() == 1
}
