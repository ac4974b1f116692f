//! Lanes and threads: their numbers, and the instructions that move values between them.

mod collective;
mod launch;
mod permute;
mod position;
mod shuffles;
mod threads;

pub(crate) use collective::define_reduction;
pub(crate) use launch::fit_to_launch;
pub(crate) use permute::cost;
pub(crate) use position::{Position, by_work_item};
pub(crate) use threads::adopt_thread_ids;

use crate::analysis::LaneValues;
use crate::dialect::{self, Operation};
use crate::pipeline::Lowering;
use crate::route::Gather;
use crate::wave::Wave;
use rustc_hash::FxHashMap;
use splice_llvm::Value;

/// Turns exchanges, and shuffles whose lanes are known, into gathers.
pub(crate) fn gather_shuffles<'u>(lowering: &mut Lowering<'u>, function: Value<'u>) {
    if lowering.options.rewrites {
        shuffles::fold_active_masks(lowering, function);
        shuffles::gather_known(lowering, function);
    }
    let Lowering { ir, wave, gathers, .. } = lowering;
    for (call, operation) in dialect::calls_in(function) {
        let Operation::Exchange(bit) = operation else { continue };
        let pair = [call.operand(0), call.operand(1)];
        ir.enter_before(call);
        let both = [0, 1].map(|index| gathers.build(&Gather::exchange(wave, pair, bit, index)));
        call.becomes(ir.vector(&both));
    }
}

/// Turns every gather into instructions.
pub(crate) fn lower_gathers<'u>(lowering: &mut Lowering<'u>, function: Value<'u>) {
    let Lowering { ir, wave, gathers, options, .. } = lowering;
    let mut lane_values = LaneValues::new(wave.rows_are_warps);
    let mut replaced = Vec::new();
    for block in function.blocks() {
        let mut position = Position::new(ir, wave);
        let mut made = FxHashMap::default();
        for call in block.instructions() {
            let Some(gather) = gathers.get(wave, call) else { continue };
            ir.enter_before(call);
            let new = *made.entry(gather).or_insert_with_key(|gather| {
                let known = options.rewrites.then(|| table_of(gather, wave, &mut lane_values)).flatten();
                match known {
                    Some(table) => position.table(&table).to_width(call.ty().plain_bits().unwrap_or(32)),
                    None => permute::gather(&mut position, gather, options.rewrites),
                }
            });
            call.replace_uses(new);
            replaced.push(call);
        }
    }
    replaced.into_iter().for_each(Value::erase);
}

/// What each hardware lane gets from a gather of integers that depend only on the lane.
fn table_of<'u>(gather: &Gather<'u>, wave: &Wave, lane_values: &mut LaneValues<'u>) -> Option<Vec<u32>> {
    let entries = (0..wave.size()).map(|reader| {
        let (source, lane) = gather.read(reader);
        lane_values
            .get(source)
            .filter(|_| source.ty().plain_bits() <= Some(32))
            .map(|values| values[wave.ptx(lane)] as u32)
    });
    entries.collect()
}

/// Lowers the operations that are left: numbers of lanes and threads, ballots, and shuffles with computed lanes.
pub(crate) fn lower_operations<'u>(lowering: &mut Lowering<'u>, function: Value<'u>) {
    let Lowering { ir, wave, .. } = lowering;
    for (call, operation) in dialect::calls_in(function) {
        ir.enter_before(call);
        let mut position = Position::new(ir, wave);
        call.becomes(match operation {
            Operation::Lane => position.ptx_lane(),
            Operation::Thread(axis) => threads::thread(&mut position, axis),
            Operation::BlockSize(axis) => threads::block_size(ir, wave, axis),
            Operation::Ballot => collective::ballot(&mut position, call.operand(0)),
            Operation::Shuffle => collective::shuffle(&mut position, call.operand(0), call.operand(1)),
            _ => unreachable!("earlier steps lower {operation:?}"),
        });
    }
}
