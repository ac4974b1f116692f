//! Chooses a gather for each shuffle whose lanes are known.
//!
//! `shfl.up` and `shfl.down` leave the lanes at one end as they are, which no permute does. But those lanes seldom
//! matter, and in the others the shuffle agrees with a rotation or an exchange.

use super::permute::shuffle_cost;
use super::position::Position;
use crate::analysis::{Demand, Flow, LaneValues, Lanes};
use crate::dialect::{self, Operation};
use crate::pipeline::Lowering;
use crate::route::Gather;
use crate::wave::Wave;
use splice_llvm::Value;

/// The PTX lane that each PTX lane reads.
type Sources = [usize; 32];

/// A mask and a choice, to give lanes their own values back.
const RESTORING: u32 = 2;

pub(super) fn gather_known<'u>(lowering: &mut Lowering<'u>, function: Value<'u>) {
    let Lowering { ir, wave, gathers, .. } = lowering;
    let mut values = LaneValues::new(wave.rows_are_warps);
    let shuffles = dialect::calls_in(function).into_iter().filter(|&(_, operation)| operation == Operation::Shuffle);
    let known = shuffles.filter_map(|(call, _)| {
        let table = values.get(call.operand(1))?;
        Some((call, std::array::from_fn(|lane| table[lane] as usize % 32)))
    });
    let (calls, sources): (Vec<_>, Vec<Sources>) = known.unzip();
    let is_cheap = |(call, from): (&Value, &Sources)| matches!(cost(wave, call.operand(0), from), Some(0 | 1));
    let demanded = match calls.iter().zip(&sources).all(is_cheap) {
        true => vec![Lanes::MAX; calls.len()],
        false => Demand::of(&Flow::new(function), &mut values, &calls),
    };
    for ((call, from), lanes) in calls.into_iter().zip(sources).zip(demanded) {
        let value = call.operand(0);
        let Some((instead, restores)) = cheapest(wave, value, &from, lanes) else { continue };
        ir.enter_before(call);
        let mut moved = gathers.build(&Gather::in_warp(wave, |lane| (value, instead[lane])));
        if restores {
            let stays = Position::new(ir, wave).mask(|lane| from[wave.ptx(lane)] == wave.ptx(lane));
            moved = stays.select(value, moved);
        }
        call.becomes(moved);
    }
}

fn cost(wave: &Wave, value: Value<'_>, from: &Sources) -> Option<u32> {
    shuffle_cost(wave, &Gather::in_warp(wave, |lane| (value, from[lane])))
}

/// What to read instead, and whether the lanes that read themselves must then be restored. `None` if the program's
/// own arithmetic for the lane is best.
fn cheapest(wave: &Wave, value: Value<'_>, from: &Sources, demanded: Lanes) -> Option<(Sources, bool)> {
    let matter = || (0..32).filter(|lane| demanded >> lane & 1 == 1);
    let moving = || matter().filter(|&lane| from[lane] != lane);
    let (reader, source) = moving().next().map_or((0, 0), |lane| (lane, from[lane]));
    let distance = source + 32 - reader;
    let patterns: [&dyn Fn(usize) -> usize; 5] = [
        &|lane| from[lane],
        &|lane| lane & 16 | ((lane + distance) % 16),
        &|lane| lane ^ reader ^ source,
        &|_| source,
        &|lane| (lane + distance) % 32,
    ];
    let priced =
        patterns.into_iter().filter(|pattern| moving().all(|lane| pattern(lane) == from[lane])).filter_map(|pattern| {
            let (instead, restores) = (std::array::from_fn(pattern), matter().any(|lane| pattern(lane) != from[lane]));
            Some((cost(wave, value, &instead)? + RESTORING * u32::from(restores), instead, restores))
        });
    priced.min_by_key(|&(cost, ..)| cost).map(|(_, instead, restores)| (instead, restores))
}

/// Where the whole warp is active, its mask is a constant.
pub(super) fn fold_active_masks<'u>(lowering: &mut Lowering<'u>, function: Value<'u>) {
    let mut masks = dialect::calls_in(function);
    masks.retain(|&(call, operation)| operation == Operation::Ballot && call.operand(0).constant() == Some(1));
    if !masks.is_empty() {
        let (_, convergence) = lowering.analyse(function);
        masks.retain(|(call, _)| call.block().is_some_and(|block| convergence.is_full(block)));
        masks.into_iter().for_each(|(call, _)| call.becomes(lowering.ir.word(!0)));
    }
}
