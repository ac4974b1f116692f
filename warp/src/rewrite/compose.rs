//! Joins a gather with the gathers that feed it, where the one costs no more than the last alone.

use super::{loads, sweep};
use crate::analysis::Convergence;
use crate::lanes::cost;
use crate::pipeline::Lowering;
use crate::route::{Gather, Route};
use crate::wave::Wave;
use rustc_hash::FxHashMap;
use splice_llvm::Value;

/// An exchange, a shuffle and the exchange back.
const LONGEST_CHAIN: usize = 3;

pub(crate) fn compose<'u>(lowering: &mut Lowering<'u>, function: Value<'u>) {
    let (flow, convergence) = lowering.analyse(function);
    let mut costs = FxHashMap::<Route, u32>::default();
    for call in flow.blocks.iter().flat_map(|block| block.instructions()) {
        let Some(gather) = lowering.gathers.get(&lowering.wave, call) else { continue };
        let wave = lowering.wave;
        let mut price = |gather: &Gather| *costs.entry(gather.route.clone()).or_insert_with(|| cost(&wave, gather));
        let mut best = skip_uniform(&wave, &convergence, &gather);
        let mut longer = best.clone();
        for _ in 0..LONGEST_CHAIN {
            if best.trivial().is_some() {
                break;
            }
            let Some(next) = look_through(lowering, &convergence, call, &longer) else { break };
            longer = skip_uniform(&wave, &convergence, &next);
            if price(&longer) <= price(&best) || loads::reads_whole_loads(&longer) {
                best = longer.clone();
            }
        }
        if best != gather || best.trivial().is_some() {
            lowering.ir.enter_before(call);
            call.replace_uses(lowering.gathers.build(&best));
        }
    }
    sweep(function);
}

/// A value that every lane has need not move.
fn skip_uniform<'u>(wave: &Wave, convergence: &Convergence<'u>, gather: &Gather<'u>) -> Gather<'u> {
    if !gather.sources.iter().any(|&source| convergence.is_uniform(source)) {
        return gather.clone();
    }
    Gather::new(wave, |reader| {
        let (source, lane) = gather.read(reader);
        (source, if convergence.is_uniform(source) { reader } else { lane })
    })
}

/// The same gather, at `call`, straight from its sources' sources; `None` if none of them is a gather.
fn look_through<'u>(
    lowering: &Lowering<'u>,
    convergence: &Convergence<'u>,
    call: Value<'u>,
    outer: &Gather<'u>,
) -> Option<Gather<'u>> {
    // The lanes that the inner gather read must be active here too.
    let same_lanes = |inner: Value| {
        inner.block() == call.block() || [inner, call].iter().all(|x| x.block().is_some_and(|b| convergence.is_full(b)))
    };
    let inner = |&source: &Value<'u>| lowering.gathers.get(&lowering.wave, source).filter(|_| same_lanes(source));
    let inners: Vec<_> = outer.sources.iter().map(inner).collect();
    inners.iter().any(Option::is_some).then(|| {
        Gather::new(&lowering.wave, |reader| {
            let cell = outer.route[reader];
            inners[usize::from(cell.source)].as_ref().map_or(outer.read(reader), |inner| inner.read(cell.lane.into()))
        })
    })
}
