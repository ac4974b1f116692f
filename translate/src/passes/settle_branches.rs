//! Gives a value to a register that some path leaves unwritten, if a branch depends on it. In PTX that branch goes one
//! way or the other. LLVM may take it to be unreachable, and drop all that comes before and after.

use rustc_hash::FxHashSet;
use splice_llvm::{LLVMOpcode::*, Unit, Value};

pub(crate) fn settle_branches(unit: &Unit) {
    let mut pending = unit.instructions();
    pending.retain(|it| matches!(it.opcode(), Some(LLVMBr | LLVMSwitch)));
    let mut seen = FxHashSet::<Value<'_>>::default();
    while let Some(instruction) = pending.pop() {
        for (index, operand) in instruction.operands().into_iter().enumerate() {
            // An intrinsic may have an operand that is undefined because it is unused.
            if operand.is_undefined() && !instruction.is(LLVMCall) {
                instruction.set_operand(index, unit.zero(operand.ty()));
            } else if operand.is_instruction() && !operand.is(LLVMLoad) && seen.insert(operand) {
                pending.push(operand);
            }
        }
    }
}
