//! Writes each divergent branch round a block as the hardware runs it: the lanes that enter as its condition, and the
//! block in line. Round a single instruction, no jump is left for the waves in which no lane enters.

use crate::analysis::{Guard, Knowledge, is_free};
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{I32, Unit, Value};

/// The odds for entering. The back end keeps its jump unless they outweigh the latency of the block.
const USUALLY: [u32; 2] = [3, 2];
const ALWAYS: [u32; 2] = [2000, 1];

pub(crate) fn shape_guards(unit: &Unit, work_items: [u32; 3]) {
    for function in unit.definitions() {
        let guards = Guard::all_in(function);
        if guards.is_empty() {
            continue;
        }
        let knowledge = Knowledge::new(function, work_items);
        for guard in guards.iter().filter(|guard| knowledge.varies(guard.condition())) {
            if !guard.entered_if {
                unit.enter_before(guard.branch);
                guard.branch.redirect(negation(guard.condition(), 0), guard.body, guard.join);
            }
            let is_short = guard.instructions().into_iter().filter(|&it| !is_free(it)).count() <= 1;
            let [yes, no] = if is_short { ALWAYS } else { USUALLY }.map(|weight| unit.int(I32, weight));
            guard.branch.note("prof", &[unit.word_of_note("branch_weights"), yes, no]);
        }
    }
}

/// Negates a condition in its comparisons, where that costs nothing.
fn negation(condition: Value<'_>, depth: u32) -> Value<'_> {
    const DEEPEST: u32 = 3;
    let operands = condition.operands();
    let negated = |index: usize| negation(operands[index], depth + 1);
    let is_constant = |index: usize, value: bool| operands[index].constant() == Some(value.into());
    match condition.opcode() {
        Some(LLVMXor) if is_constant(1, true) => operands[0],
        _ if depth == DEEPEST || !condition.is_instruction() || condition.users().len() > 1 => !condition,
        Some(LLVMXor) => negated(0) ^ operands[1],
        Some(LLVMAnd) => negated(0) | negated(1),
        Some(LLVMOr) => negated(0) & negated(1),
        Some(LLVMSelect) if is_constant(1, true) => negated(0).select(negated(2), condition.unit.bool(false)),
        Some(LLVMSelect) if is_constant(2, false) => negated(0).select(condition.unit.bool(true), negated(1)),
        _ => condition.opposite().unwrap_or_else(|| !condition),
    }
}
