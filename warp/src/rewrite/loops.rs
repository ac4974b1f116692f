//! Keeps gathers out of loops.

use super::{compose, sweep};
use crate::analysis::{Convergence, Flow, sort};
use crate::pipeline::Lowering;
use crate::route::Gather;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::Value;

/// A gather of phis becomes a phi of gathers. On gfx942 that keeps accumulators in the unit's own layout around a
/// loop; and fragments that were loaded an iteration ahead meet their loads.
pub(crate) fn carry_through_phis<'u>(lowering: &mut Lowering<'u>, function: Value<'u>) {
    const DEEPEST_NEST: usize = 4;
    for _ in 0..DEEPEST_NEST {
        let (_, convergence) = lowering.analyse(function);
        let mut changed = false;
        for call in function.instructions() {
            let gather = lowering.gathers.get(&lowering.wave, call);
            if let Some(gather) = gather.filter(|gather| only_gathered_phis(lowering, &convergence, gather)) {
                call.replace_uses(phi_of_gathers(lowering, &gather));
                changed = true;
            }
        }
        if !changed {
            return;
        }
        compose(lowering, function);
    }
}

fn only_gathered_phis<'u>(lowering: &Lowering<'u>, convergence: &Convergence<'u>, gather: &Gather<'u>) -> bool {
    let first = gather.sources[0];
    let fits = |phi: &Value| {
        let feeds_only = |user: Value| {
            lowering.gathers.is_gather(user)
                && user.operand_count() > 1
                && user.operands().into_iter().all(|source| source.is(LLVMPHI) && source.block() == first.block())
        };
        phi.is(LLVMPHI) && phi.users().into_iter().all(feeds_only)
    };
    // Constants and other gathers take the route for nothing, and loads can.
    let absorbs = |value: Value| value.is_constant() || lowering.gathers.is_gather(value);
    gather.sources.iter().all(fits)
        && gather.sources.iter().all(|phi| {
            phi.operands().into_iter().any(|value| !value.is_constant() && (absorbs(value) || value.is_plain_load()))
        })
        && first.block().is_some_and(|block| convergence.is_full(block))
        && (0..first.operand_count()).all(|index| convergence.is_full(first.incoming_block(index)))
}

fn phi_of_gathers<'u>(lowering: &mut Lowering<'u>, gather: &Gather<'u>) -> Value<'u> {
    let Lowering { ir, wave, gathers, .. } = lowering;
    let first = gather.sources[0];
    ir.enter_before(first);
    let phi = ir.phi(first.ty());
    for from in (0..first.operand_count()).map(|index| first.incoming_block(index)) {
        ir.enter_before(from.terminator());
        let sources: Vec<_> = gather.sources.iter().map(|source| source.operand(source.edge_from(from))).collect();
        phi.add_incoming(gathers.build(&gather.over(wave, &sources)), from);
    }
    phi
}

/// Moves each gather before a loop that does not change its sources, or after one that does not read its result.
/// LLVM will not, since the instructions that it becomes are convergent.
pub(crate) fn leave_loops<'u>(lowering: &mut Lowering<'u>, function: Value<'u>) {
    sweep(function);
    let (flow, convergence) = lowering.analyse(function);
    let mut calls: Vec<_> = flow.blocks.iter().flat_map(|block| block.instructions()).collect();
    calls.retain(|&call| lowering.gathers.is_gather(call));
    let number = |value: Value| flow.number(value.block()?);
    let ir = lowering.ir;
    for &call in &calls {
        let Some(here) = number(call) else { continue };
        let earliest = call.operands().into_iter().filter_map(number).max().unwrap_or(0);
        if let Some(better) = shallowest(&flow, &convergence, here, earliest, here) {
            ir.enter_before(flow.blocks[better].terminator());
            call.move_here();
        }
    }
    for &call in calls.iter().rev() {
        let Some(here) = number(call).filter(|&here| convergence.is_full(flow.blocks[here])) else { continue };
        let needs = call.users().into_iter().flat_map(|user| {
            let uses = user.operands().into_iter().enumerate().filter(move |&(_, operand)| operand == call);
            uses.map(move |(index, _)| if user.is(LLVMPHI) { Some(user.incoming_block(index)) } else { user.block() })
        });
        let latest = needs.filter_map(|block| flow.number(block?)).reduce(|a, b| flow.common_dominator(a, b));
        if let Some(better) = latest.and_then(|latest| shallowest(&flow, &convergence, latest, here, here)) {
            ir.enter_before(flow.blocks[better].start());
            call.move_here();
        }
    }
    sort(function);
}

/// On the dominator chain from `latest` up to `earliest`, the last full block in the fewest loops, if that is fewer
/// than `here` is in.
fn shallowest<'u>(
    flow: &Flow<'u>,
    convergence: &Convergence<'u>,
    latest: usize,
    earliest: usize,
    here: usize,
) -> Option<usize> {
    let chain = std::iter::successors(Some(latest), |&block| (block > earliest).then(|| flow.dominator[block]));
    let best =
        chain.filter(|&block| convergence.is_full(flow.blocks[block])).min_by_key(|&block| flow.loop_depth[block]);
    best.filter(|&block| flow.loop_depth[block] < flow.loop_depth[here])
}
