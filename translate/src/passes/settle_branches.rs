//! Gives a value to what was never written, if a branch depends on it. In PTX that branch goes one way or the other.
//! LLVM may take it to be unreachable, and drop all that comes before and after.

use rustc_hash::FxHashSet;
use splice_llvm::{LLVMOpcode::*, Memory, Ty, Unit, Value};

/// The memories that start unwritten, and the one that may be either.
const UNWRITTEN: [Memory; 3] = [Memory::PRIVATE, Memory::LDS, Memory::FLAT];

pub(crate) fn settle_branches(unit: &Unit) {
    let mut pending = unit.instructions();
    pending.retain(|it| matches!(it.opcode(), Some(LLVMBr | LLVMSwitch)));
    let mut seen = FxHashSet::default();
    while let Some(instruction) = pending.pop() {
        if instruction.is(LLVMLoad) {
            settle_load(instruction);
            continue;
        }
        for (index, operand) in instruction.operands().into_iter().enumerate() {
            if operand.is_undefined() {
                instruction.set_operand(index, unit.zero(operand.ty()));
            } else if operand.is_instruction() && seen.insert(operand) {
                pending.push(operand);
            }
        }
    }
}

fn settle_load(load: Value<'_>) {
    if UNWRITTEN.map(Ty::Pointer).contains(&load.operand(0).ty()) {
        load.unit.enter_after(load);
        load.interpose(load.freeze());
    }
}
