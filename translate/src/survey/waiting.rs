//! Finds code in which one warp waits for another outside a barrier that both reach together. Two such warps cannot
//! share a wave, where they would take turns only between branches.

use rustc_hash::FxHashSet;
use splice_ptx::{
    AtomOp, BlockId, Body, Cfg, Dominators, Hint, InstId, Instruction, Op, Operand, Order, Space, Special,
};

fn is_barrier(instruction: &Instruction) -> bool {
    matches!(instruction.op(), Op::Barrier { .. })
}

/// Whether a short loop takes a lock, or watches a flag that may be in shared memory. A loop that retries an update
/// waits for no one, and a flag in global memory is for another block.
pub(super) fn polls(body: &Body) -> bool {
    const SHORT: usize = 40;
    let watches = |instruction: &Instruction| match instruction.op() {
        Op::Ld(access) => access.order != Order::Weak && access.space != Space::Global,
        Op::Atom(op, _) => match instruction.sources()[1] {
            Operand::Imm(value) => value == 0 || matches!(op, AtomOp::Cas | AtomOp::Exch),
            _ => op == AtomOp::Exch,
        },
        Op::Hint(hint) => hint == Hint::Nanosleep,
        _ => false,
    };
    body.iter().any(|(id, instruction)| {
        body.targets(instruction).iter().any(|&label| {
            let inside = body.instructions.get(body[label].position.index()..id.index()).unwrap_or_default();
            inside.len() <= SHORT && inside.iter().any(watches) && !inside.iter().any(is_barrier)
        })
    })
}

/// Whether a branch on the thread's index leads to a barrier on each side, as when warps have different jobs.
pub(super) fn splits_at_barriers(body: &Body) -> bool {
    if body.instructions.iter().filter(|it| is_barrier(it)).count() < 2 {
        return false;
    }
    let (cfg, varying) = (Cfg::new(body), varying_registers(body));
    let (joins, before_barrier) = (Dominators::post(&cfg), blocks_before_barriers(body, &cfg));
    let barriers_from = |start: BlockId, branch: BlockId| {
        let mut seen: FxHashSet<_> = joins.immediate(branch).into_iter().chain([branch]).collect();
        let (mut pending, mut found) = (vec![start], FxHashSet::<InstId>::default());
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                found.extend(cfg[block].instructions.iter().filter(|&id| is_barrier(&body[id])));
                pending.extend(&cfg[block].successors);
            }
        }
        found
    };
    cfg.ids().any(|block| {
        let varies = |last: InstId| body[last].reads().any(|register| varying[register.index()]);
        if cfg[block].successors.len() < 2 || !cfg[block].instructions.last().is_some_and(varies) {
            return false;
        }
        // Most branches skip code or leave, and are told apart here with no walk.
        let may_wait = |&start: &BlockId| Some(start) != joins.immediate(block) && before_barrier[start.index()];
        let starts: Vec<_> = cfg[block].successors.iter().copied().filter(may_wait).collect();
        if starts.len() < 2 {
            return false;
        }
        let mut sides: Vec<_> = starts.into_iter().map(|start| barriers_from(start, block)).collect();
        sides.sort_by_key(|barriers| barriers.len());
        sides.windows(2).any(|pair| !pair[0].is_subset(&pair[1]))
    })
}

/// For each block, whether some path from its start comes to a barrier.
fn blocks_before_barriers(body: &Body, cfg: &Cfg) -> Vec<bool> {
    let has_barrier = |&block: &BlockId| cfg[block].instructions.iter().any(|id| is_barrier(&body[id]));
    let (mut pending, mut found) = (Vec::from_iter(cfg.ids().filter(has_barrier)), vec![false; cfg.blocks().len()]);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut found[block.index()], true) {
            pending.extend(&cfg[block].predecessors);
        }
    }
    found
}

/// The registers that are computed from the thread's or the warp's index.
fn varying_registers(body: &Body) -> Vec<bool> {
    let mut readers = vec![Vec::new(); body.registers.len()];
    for instruction in &body.instructions {
        instruction.reads().for_each(|register| readers[register.index()].push(instruction));
    }
    let is_index = |operand: &Operand| matches!(operand, Operand::Special(Special::Tid(_) | Special::WarpId));
    let mut pending: Vec<_> = body.instructions.iter().filter(|it| it.sources().iter().any(is_index)).collect();
    let mut varying = vec![false; body.registers.len()];
    while let Some(instruction) = pending.pop() {
        for register in instruction.writes().filter(|_| !is_barrier(instruction)) {
            varying[register.index()] = true;
            pending.append(&mut readers[register.index()]);
        }
    }
    varying
}
