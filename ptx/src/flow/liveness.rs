//! Which registers may still be read.

use super::lists::Lists;
use crate::{BlockId, Body, Cfg, InstId, RegId};
use std::collections::BTreeSet;

/// A guarded write may not happen, so it ends no register's life.
#[derive(Clone, Debug)]
pub struct Liveness {
    live_in: Lists<RegId>,
}

impl Liveness {
    pub fn new(body: &Body, cfg: &Cfg) -> Self {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        // The last block in which each register was read or written, so that only a block's first mention counts.
        let mut read_in = vec![None; body.registers.len()];
        let mut written_in = read_in.clone();
        for block in cfg.ids() {
            let mut read = |register: RegId, written_in: &[Option<BlockId>]| {
                let index = register.index();
                if written_in[index] != Some(block) && read_in[index].replace(block) != Some(block) {
                    reads.push((index, block));
                }
            };
            for instruction in &body.instructions[cfg[block].instructions.indices()] {
                instruction.reads().for_each(|register| read(register, &written_in));
                for register in instruction.writes().filter(|_| instruction.guard.is_none()) {
                    if written_in[register.index()].replace(block) != Some(block) {
                        writes.push((register.index(), block));
                    }
                }
            }
            if cfg[block].returns {
                body.returned.iter().for_each(|&register| read(register, &written_in));
            }
        }
        let [reads, writes] = [reads, writes].map(|pairs| Lists::new(body.registers.len(), pairs.iter().copied()));

        // Walk back from each read until a write; a block is closed to a register once it is marked with it.
        let mut closed = vec![None; cfg.blocks().len()];
        let (mut live, mut work) = (Vec::new(), Vec::new());
        for register in (0..body.registers.len()).map(RegId::new) {
            work.extend_from_slice(reads.get(register.index()));
            for block in writes.get(register.index()).iter().chain(&work) {
                closed[block.index()] = Some(register);
            }
            while let Some(block) = work.pop() {
                live.push((block.index(), register));
                let earlier = cfg[block].predecessors.iter();
                work.extend(earlier.filter(|it| closed[it.index()].replace(register) != Some(register)));
            }
        }
        Self { live_in: Lists::new(cfg.blocks().len(), live.iter().copied()) }
    }

    /// The registers that may be read from a block's start on before they are written, in ascending order.
    pub fn live_in(&self, block: BlockId) -> &[RegId] {
        self.live_in.get(block.index())
    }

    /// The registers that may be read after a block ends.
    pub fn live_out(&self, body: &Body, cfg: &Cfg, block: BlockId) -> BTreeSet<RegId> {
        let returned = body.returned.iter().filter(|_| cfg[block].returns);
        cfg[block].successors.iter().flat_map(|&next| self.live_in(next)).chain(returned).copied().collect()
    }

    /// Walks back from the end of the instruction's block, so call it at a few places and not at each.
    pub fn live_before(&self, body: &Body, cfg: &Cfg, at: InstId) -> BTreeSet<RegId> {
        let block = cfg.block_of(at);
        let mut live = self.live_out(body, cfg, block);
        for instruction in body.instructions[at.index()..cfg[block].instructions.end.index()].iter().rev() {
            for register in instruction.writes().filter(|_| instruction.guard.is_none()) {
                live.remove(&register);
            }
            live.extend(instruction.reads());
        }
        live
    }
}
