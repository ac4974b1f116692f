//! Rewrites that remove gathers or make them cheaper. Each keeps every lane's results bit for bit.

mod address;
mod compose;
mod cut;
mod layouts;
mod loads;
mod loops;
mod pairs;

pub(crate) use compose::compose;
pub(crate) use layouts::choose_layouts;
pub(crate) use loads::fold_into_loads;
pub(crate) use loops::{carry_through_phis, leave_loops};

use rustc_hash::FxHashSet;
use splice_llvm::Value;

/// Deletes what no effect or branch needs, cycles of phis too, and leaves the control flow alone.
pub(crate) fn sweep(function: Value<'_>) {
    let all = function.instructions();
    let mut pending: Vec<_> = function.blocks().into_iter().map(|block| block.terminator()).collect();
    pending.extend(all.iter().filter(|instruction| instruction.effects().writes()));
    let mut needed: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(instruction) = pending.pop() {
        pending.extend(instruction.operands().into_iter().filter(|&operand| needed.insert(operand)));
    }
    let dead: Vec<_> = all.into_iter().filter(|instruction| !needed.contains(instruction)).collect();
    dead.iter().for_each(|instruction| instruction.replace_uses(function.unit.poison(instruction.ty())));
    dead.into_iter().for_each(Value::erase);
}
