//! Joins two divergent exits of a loop that have only a little arithmetic between them, as in `while (a && b)`.
//! Keeping track of the lanes that left by each exit costs more in every trip than that arithmetic does.

use crate::analysis::{Knowledge, is_free};
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Block, Unit, Value};

const MOST_SPECULATED: usize = 12;
/// Each value that leaves the loop needs a choice.
const MOST_RESULTS: usize = 4;

/// A conditional branch, seen as a way out and a way on.
struct Exit<'u> {
    from: Block<'u>,
    branch: Value<'u>,
    /// The value of the condition that leads out.
    taken_if: bool,
    out: Block<'u>,
    on: Block<'u>,
}

impl<'u> Exit<'u> {
    fn both(block: Block<'u>) -> Vec<Self> {
        let branch = block.terminator();
        match block.successors()[..] {
            [yes, no] if branch.is(LLVMBr) && yes != no => [(true, yes, no), (false, no, yes)]
                .map(|(taken_if, out, on)| Self { from: block, branch, taken_if, out, on })
                .into(),
            _ => Vec::new(),
        }
    }

    fn is_taken(&self) -> Value<'u> {
        let condition = self.branch.operand(0);
        if self.taken_if { condition } else { !condition }
    }
}

/// Whether anything changed. The first exit is left for LLVM to remove.
pub(crate) fn merge_exits(unit: &Unit, work_items: [u32; 3]) -> bool {
    let mut changed = false;
    for function in unit.definitions() {
        let firsts = function.blocks().into_iter().flat_map(Exit::both);
        let pairs: Vec<_> = firsts.filter_map(|first| Some((second_exit(&first)?, first))).collect();
        if pairs.is_empty() {
            continue;
        }
        let knowledge = Knowledge::new(function, work_items);
        for (second, first) in pairs.iter().filter(|(_, first)| knowledge.varies(first.branch.operand(0))) {
            merge(first, second);
            changed = true;
        }
    }
    changed
}

/// The exit that closes a loop of two blocks, if all before it may run in lanes that took the first.
fn second_exit<'u>(first: &Exit<'u>) -> Option<Exit<'u>> {
    let closes = |second: &Exit<'u>| second.out == first.out && second.on == first.from;
    let second = Exit::both(first.on).into_iter().find(closes)?;
    let mut between = first.on.instructions();
    between.retain(|&it| it != second.branch && !is_free(it));
    let is_small = between.len() <= MOST_SPECULATED && first.out.phis().len() <= MOST_RESULTS;
    (is_small && between.into_iter().all(is_cheap) && first.on.entrances() == [first.branch]).then_some(second)
}

fn is_cheap(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(LLVMAdd | LLVMSub | LLVMMul | LLVMAnd | LLVMOr | LLVMXor | LLVMShl | LLVMLShr | LLVMAShr | LLVMSExt) => {
            true
        }
        Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFNeg | LLVMICmp | LLVMFCmp | LLVMSelect | LLVMGetElementPtr) => true,
        _ => instruction.calls_any(&["llvm.fma.", "llvm.fabs."]),
    }
}

fn merge<'u>(first: &Exit<'u>, second: &Exit<'u>) {
    let unit = first.branch.unit;
    unit.enter_before(second.branch);
    let early = first.is_taken();
    for phi in first.out.phis() {
        let [a, b] = [first, second].map(|exit| phi.edge_from(exit.from));
        phi.set_operand(b, early.select(phi.operand(a), phi.operand(b)));
    }
    second.branch.redirect(early.select(unit.bool(true), second.is_taken()), second.out, second.on);
    first.branch.redirect(unit.bool(false), first.out, first.on);
}
