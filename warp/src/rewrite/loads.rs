//! A gather of loaded values becomes a load from gathered addresses, whose work is mostly outside any loop.

use super::address;
use crate::analysis::{Convergence, LaneValues, Order, sort};
use crate::matrix::ROW_OFFSET;
use crate::pipeline::Lowering;
use crate::route::Gather;
use rustc_hash::FxHashMap;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Memory, Ty, Value};

/// Whether one load with an address chosen by the lane can stand for these. Private memory, and so a generic
/// address, is another in each lane.
pub(super) fn can_merge(loads: &[Value<'_>]) -> bool {
    let shared_by_lanes =
        |load: Value| matches!(load.operand(0).ty(), Ty::Pointer(Memory::GLOBAL | Memory::LDS | Memory::CONSTANT));
    loads.iter().all(|&load| load.is_plain_load() && shared_by_lanes(load) && load.is_like(loads[0]))
}

/// Instructions that only put loaded bits in place.
fn is_packaging(value: Value<'_>) -> bool {
    matches!(value.opcode(), Some(LLVMBitCast | LLVMExtractElement | LLVMInsertElement))
}

fn operand_of_each<'u>(values: &[Value<'u>], index: usize) -> Vec<Value<'u>> {
    values.iter().map(|value| value.operand(index)).collect()
}

/// Whether these are loads in the same packaging, and `accept` takes each set of corresponding loads.
fn are_loads<'u>(values: &[Value<'u>], accept: &dyn Fn(&[Value<'u>]) -> bool) -> bool {
    let first = values[0];
    if first.is_constant() {
        return values.iter().all(|&value| value == first);
    }
    if can_merge(values) {
        return accept(values);
    }
    is_packaging(first)
        && values.iter().all(|&value| value.is_like(first))
        && (0..first.operand_count()).all(|index| are_loads(&operand_of_each(values, index), accept))
}

/// Whether a gather takes the same part of each of several loads. Parts of one load would make it narrower.
pub(super) fn reads_whole_loads(gather: &Gather<'_>) -> bool {
    gather.sources.len() > 1 && are_loads(&gather.sources, &|_| true)
}

struct Folding<'a, 'u> {
    lowering: &'a mut Lowering<'u>,
    convergence: Convergence<'u>,
    order: Order<'u>,
    lane_values: LaneValues<'u>,
    made: FxHashMap<Gather<'u>, Value<'u>>,
}

pub(crate) fn fold_into_loads<'u>(lowering: &mut Lowering<'u>, function: Value<'u>) {
    let (_, convergence) = lowering.analyse(function);
    let lane_values = LaneValues::new(lowering.wave.rows_are_warps);
    let mut folding =
        Folding { lowering, convergence, order: Order::new(function), lane_values, made: FxHashMap::default() };
    let gathers = function.instructions().into_iter().filter_map(|call| {
        let gather = folding.lowering.gathers.get(&folding.lowering.wave, call)?;
        folding.pays(&gather).then_some(call)
    });
    for call in gathers.collect::<Vec<_>>() {
        if let Some(gather) = folding.lowering.gathers.get(&folding.lowering.wave, call) {
            call.replace_uses(folding.fold(&gather, call));
        }
    }
    function.instructions().into_iter().filter(|item| item.is(LLVMLoad)).for_each(|load| load.clear_note(ROW_OFFSET));
    super::sweep(function);
    sort(function);
}

impl<'u> Folding<'_, 'u> {
    /// The old loads must go away, and be replaced by as many; or by twice as many, where gfx11 wants two copies.
    fn pays(&self, gather: &Gather<'u>) -> bool {
        let replaceable = |loads: &[Value<'u>]| {
            loads[0].block().is_some_and(|block| self.convergence.is_full(block))
                && loads.iter().all(|&load| self.order.same_segment(load, loads[0]) && self.only_gathered(load))
        };
        reads_whole_loads(gather) && are_loads(&gather.sources, &replaceable)
    }

    fn only_gathered(&self, value: Value<'u>) -> bool {
        let Lowering { gathers, wave, .. } = &*self.lowering;
        let readers = value.users().into_iter().filter(|&user| gathers.is_gather(user)).count();
        value.users().into_iter().all(|user| match gathers.get(wave, user) {
            Some(gather) => readers <= 2 * gather.sources.len() && reads_whole_loads(&gather),
            None => is_packaging(user) && self.only_gathered(user),
        })
    }

    fn fold(&mut self, gather: &Gather<'u>, call: Value<'u>) -> Value<'u> {
        let first = gather.sources[0];
        if first.is_constant() {
            return first;
        }
        if first.is(LLVMLoad) {
            return self.made.get(gather).copied().unwrap_or_else(|| self.load(gather));
        }
        let operands = (0..first.operand_count())
            .map(|index| self.fold(&gather.over(&self.lowering.wave, &operand_of_each(&gather.sources, index)), call));
        let operands: Vec<_> = operands.collect();
        self.lowering.ir.enter_before(call);
        first.copy_with(&operands)
    }

    fn load(&mut self, gather: &Gather<'u>) -> Value<'u> {
        let loads = &gather.sources;
        self.lowering.ir.enter_before(self.order.last(loads));
        let addresses = gather.over(&self.lowering.wave, &operand_of_each(loads, 0));
        let address = address::gather(self.lowering, &self.convergence, &mut self.lane_values, &addresses);
        // The copy keeps its original's promises, so take the one that makes the fewest.
        let plainest = loads.iter().find(|load| load.effects().reads()).unwrap_or(&loads[0]);
        let load = (*plainest).copy_with(&[address]);
        let least = loads.iter().map(|load| load.alignment()).min();
        load.aligned(self.row_alignment(gather).or(least).unwrap_or(1));
        self.made.insert(gather.clone(), load);
        load
    }

    /// A row of `ldmatrix` is aligned to 16 bytes, and knowing it lets neighbouring words become one load.
    fn row_alignment(&mut self, gather: &Gather<'u>) -> Option<u32> {
        let mut offsets = 16;
        for reader in 0..self.lowering.wave.size() {
            let (load, lane) = gather.read(reader);
            let address =
                Some(load.operand(0)).filter(|address| load.has_note(ROW_OFFSET) && address.stride() == Some(1))?;
            offsets |= self.lane_values.get(address.operand(1))?[self.lowering.wave.ptx(lane)];
        }
        Some(1 << offsets.trailing_zeros())
    }
}
