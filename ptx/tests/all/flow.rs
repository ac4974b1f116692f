//! The analyses, against their definitions, on random control flow.

use crate::{body, kernel, parse};
use splice_ptx::{BlockId, Body, Cfg, Def, DefUse, Dominators, InstId, Liveness, Module, RegId};
use std::collections::BTreeSet;

fn random_kernel(seed: u64) -> Module {
    let mut random = fastrand::Rng::with_seed(seed);
    let count = random.usize(1..24);
    let mut text = String::from(".reg .pred p; .reg .b32 %r<4>;\n");
    for index in 0..count {
        let guard = if random.u8(..3) == 0 { "@p" } else { "" };
        let [a, b, c] = [(); 3].map(|()| random.u8(..4));
        let statement = match random.u8(..12) {
            0..3 => format!("@p bra L{}", random.usize(..=count)),
            3 => format!("bra L{}", random.usize(..=count)),
            4 => format!("{guard} {}", random.choice(["ret", "trap"]).unwrap()),
            5..8 => format!("{guard} mov.b32 %r{a}, 0"),
            _ => format!("{guard} add.u32 %r{a}, %r{b}, %r{c}"),
        };
        text += &format!("L{index}: {statement};\n");
    }
    parse(&kernel(&format!("{text}L{count}:")))
}

/// The instructions that control gets to from `starts`, going no further than one for which `stops` holds.
fn walk(body: &Body, starts: Vec<InstId>, stops: impl Fn(InstId) -> bool) -> BTreeSet<InstId> {
    let (mut work, mut seen) = (starts, BTreeSet::new());
    while let Some(id) = work.pop() {
        if body.range().contains(id) && seen.insert(id) && !stops(id) {
            work.extend(successors(body, id));
        }
    }
    seen
}

fn successors(body: &Body, id: InstId) -> Vec<InstId> {
    let falls = body[id].guard.is_some() || !body[id].effects().branches;
    let targets = body.targets(&body[id]).iter().map(|&label| body[label].position);
    targets.chain(falls.then(|| InstId::new(id.index() + 1))).collect()
}

#[test]
fn data_flow_follows_every_path_and_no_other() {
    for seed in 0..1000 {
        let module = random_kernel(seed);
        let body = body(&module);
        let cfg = Cfg::new(body);
        let (flow, liveness) = (DefUse::new(body, &cfg), Liveness::new(body, &cfg));
        for register in (1..body.registers.len()).map(RegId::new) {
            let reads = |id: &InstId| body[*id].reads().any(|it| it == register);
            let survives =
                |starts| walk(body, starts, |id| body[id].guard.is_none() && flow.writers(register).contains(&id));
            let mut reaching = vec![Vec::new(); body.instructions.len()];
            survives(vec![InstId::new(0)]).iter().for_each(|id| reaching[id.index()].push(Def::Entry));
            for &writer in flow.writers(register) {
                let mut reached = survives(successors(body, writer));
                let block = &cfg[cfg.block_of(writer)];
                reached.retain(|&id| block.reachable || writer < id && block.instructions.contains(id));
                reached.iter().for_each(|id| reaching[id.index()].push(Def::At(writer)));
                assert_eq!(
                    flow.uses(writer, register),
                    reached.into_iter().filter(reads).collect::<Vec<_>>(),
                    "{seed}"
                );
            }
            for id in body.range().iter().filter(|&id| cfg[cfg.block_of(id)].reachable) {
                assert_eq!(flow.reaching(id, register), reaching[id.index()], "{seed}");
                let only = if let [Def::At(only)] = reaching[id.index()][..] { Some(only) } else { None };
                assert_eq!(flow.unique(id, register), only, "{seed}");
                let is_live = survives(vec![id]).iter().any(reads);
                assert_eq!(liveness.live_before(body, &cfg, id).contains(&register), is_live, "{seed}");
            }
        }
    }
}

/// The blocks that a path from `start` reaches without entering `avoided`.
fn blocks_from(cfg: &Cfg, starts: &[BlockId], avoided: Option<BlockId>) -> BTreeSet<BlockId> {
    let (mut work, mut seen) = (starts.to_vec(), BTreeSet::new());
    while let Some(block) = work.pop() {
        if Some(block) != avoided && seen.insert(block) {
            work.extend(&cfg[block].successors);
        }
    }
    seen
}

#[test]
fn a_dominator_lies_on_every_path() {
    for seed in 0..1000 {
        let cfg = Cfg::new(body(&random_kernel(seed)));
        let (forward, backward) = (Dominators::new(&cfg), Dominators::post(&cfg));
        let returns = |from, avoided| blocks_from(&cfg, &[from], avoided).iter().any(|&block| cfg[block].returns);
        assert!(cfg[BlockId::ENTRY].predecessors.is_empty());
        for b in cfg.ids().filter(|&block| cfg[block].reachable) {
            assert_eq!(cfg.in_loop(b), blocks_from(&cfg, &cfg[b].successors, None).contains(&b), "{seed}");
            for a in cfg.ids().filter(|&a| a != b) {
                assert_eq!(
                    forward.dominates(a, b),
                    !blocks_from(&cfg, &[BlockId::ENTRY], Some(a)).contains(&b),
                    "{seed}"
                );
                assert_eq!(backward.dominates(a, b), returns(b, None) && !returns(b, Some(a)), "{seed}");
                assert_eq!(forward.dominates(a, b), forward.immediate(b).is_some_and(|it| forward.dominates(a, it)));
            }
        }
    }
}
