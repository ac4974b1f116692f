//! The control-flow graph: order, dominators and loop depths. Blocks are numbered in reverse postorder.

use rustc_hash::{FxHashMap, FxHashSet};
use splice_llvm::{Block, Value};

pub(crate) struct Flow<'u> {
    pub(crate) blocks: Vec<Block<'u>>,
    numbers: FxHashMap<Block<'u>, usize>,
    pub(crate) predecessors: Vec<Vec<usize>>,
    successors: Vec<Vec<usize>>,
    /// Whether a block leads out of the function through later blocks alone.
    leads_out: Vec<bool>,
    /// The immediate dominator; the entry's is itself.
    pub(crate) dominator: Vec<usize>,
    pub(crate) loop_depth: Vec<u32>,
    /// Whether every cycle is entered through one block.
    pub(crate) reducible: bool,
}

impl<'u> Flow<'u> {
    pub(crate) fn new(function: Value<'u>) -> Self {
        let blocks = reverse_postorder(function.entry());
        let numbers: FxHashMap<_, _> = blocks.iter().enumerate().map(|(number, &block)| (block, number)).collect();
        let successors: Vec<Vec<_>> =
            blocks.iter().map(|block| block.successors().into_iter().map(|next| numbers[&next]).collect()).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (from, all) in successors.iter().enumerate() {
            all.iter().for_each(|&to| predecessors[to].push(from));
        }
        let mut leads_out = vec![false; blocks.len()];
        for (block, all) in successors.iter().enumerate().rev() {
            leads_out[block] = all.is_empty() || all.iter().any(|&next| next > block && leads_out[next]);
        }
        let (dominator, loop_depth) = (vec![0; blocks.len()], vec![0; blocks.len()]);
        let mut flow =
            Self { blocks, numbers, predecessors, successors, leads_out, dominator, loop_depth, reducible: true };
        flow.find_dominators();
        flow.find_loops();
        flow
    }

    /// `None` for a block that nothing reaches.
    pub(crate) fn number(&self, block: Block<'u>) -> Option<usize> {
        self.numbers.get(&block).copied()
    }

    pub(crate) fn depth_of(&self, block: Block<'u>) -> u32 {
        self.number(block).map_or(0, |number| self.loop_depth[number])
    }

    pub(crate) fn common_dominator(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            if a > b { a = self.dominator[a] } else { b = self.dominator[b] }
        }
        a
    }

    /// Whether every way out of the function from `from` passes through `through`.
    pub(crate) fn always_reaches(&self, from: usize, through: usize) -> bool {
        let mut seen = FxHashSet::from_iter([from, through]);
        let mut pending = vec![from];
        while let Some(block) = pending.pop() {
            if self.successors[block].is_empty() || block > through && self.leads_out[block] {
                return false;
            }
            pending.extend(self.successors[block].iter().filter(|&&next| seen.insert(next)));
        }
        true
    }

    fn find_dominators(&mut self) {
        let mut first_round = true;
        loop {
            let mut changed = false;
            for block in 1..self.blocks.len() {
                let known = self.predecessors[block].iter().copied().filter(|&from| !first_round || from < block);
                let dominator = known.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(0);
                changed |= std::mem::replace(&mut self.dominator[block], dominator) != dominator;
            }
            if !std::mem::take(&mut first_round) && !changed {
                return;
            }
        }
    }

    fn find_loops(&mut self) {
        for header in 0..self.blocks.len() {
            let mut pending: Vec<_> =
                self.predecessors[header].iter().copied().filter(|&from| from >= header).collect();
            if pending.iter().any(|&latch| self.common_dominator(latch, header) != header) {
                self.reducible = false;
            } else if !pending.is_empty() {
                let mut body = FxHashSet::from_iter([header]);
                while let Some(block) = pending.pop() {
                    if body.insert(block) {
                        pending.extend(&self.predecessors[block]);
                    }
                }
                body.into_iter().for_each(|block| self.loop_depth[block] += 1);
            }
        }
    }
}

fn reverse_postorder(entry: Block<'_>) -> Vec<Block<'_>> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::from_iter([entry]);
    let mut path = vec![(entry, entry.successors().into_iter())];
    while let Some((block, rest)) = path.last_mut() {
        match rest.next() {
            Some(next) if seen.insert(next) => path.push((next, next.successors().into_iter())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
