//! Which writes reach a read, and which reads a write reaches.
//!
//! No value flows into or out of a block that control cannot reach.

use super::frontiers::Frontiers;
use super::lists::Lists;
use crate::{BlockId, Body, Cfg, Dominators, InstId, RegId};
use rustc_hash::FxHashSet;
use std::sync::OnceLock;

/// Where a register's value may come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Def {
    /// It was never written: a parameter, or undefined.
    Entry,
    At(InstId),
}

/// What a register holds, as static single assignment would name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Value {
    Only(Def),
    /// What this guarded instruction writes, or what the register held before it.
    Guarded(InstId),
    /// What the register holds at the end of any of this block's predecessors.
    Merged(BlockId),
}

/// A register's value at the start of each block: from each place in the preorder of the dominator tree to the next.
type Arrivals = Box<[(usize, Value)]>;

/// An index of every read and write of a function's registers.
#[derive(Clone, Debug)]
pub struct DefUse<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    dominators: Dominators,
    frontiers: Frontiers,
    writers: Lists<InstId>,
    readers: Lists<InstId>,
    /// Worked out on demand: most registers are written once, before every read, and need none.
    arrivals: Vec<OnceLock<Arrivals>>,
}

impl<'a> DefUse<'a> {
    pub fn new(body: &'a Body, cfg: &'a Cfg) -> Self {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        let mut last_read = vec![None; body.registers.len()];
        let mut last_write = last_read.clone();
        for (id, instruction) in body.iter() {
            let read = instruction.reads().filter(|it| last_read[it.index()].replace(id) != Some(id));
            reads.extend(read.map(|register| (register.index(), id)));
            let written = instruction.writes().filter(|it| last_write[it.index()].replace(id) != Some(id));
            writes.extend(written.map(|register| (register.index(), id)));
        }
        let [readers, writers] = [reads, writes].map(|pairs| Lists::new(body.registers.len(), pairs.iter().copied()));
        let dominators = Dominators::new(cfg);
        let (frontiers, arrivals) = (Frontiers::new(cfg, &dominators), vec![OnceLock::new(); body.registers.len()]);
        Self { body, cfg, dominators, frontiers, writers, readers, arrivals }
    }

    pub fn body(&self) -> &'a Body {
        self.body
    }

    pub fn cfg(&self) -> &'a Cfg {
        self.cfg
    }

    /// Every instruction that writes a register, in order.
    pub fn writers(&self, register: RegId) -> &[InstId] {
        self.writers.get(register.index())
    }

    /// Every instruction that reads a register, in order.
    pub fn readers(&self, register: RegId) -> &[InstId] {
        self.readers.get(register.index())
    }

    /// Whether every path to `b` has run past `a` first.
    pub fn precedes(&self, a: InstId, b: InstId) -> bool {
        let (from, to) = (self.cfg.block_of(a), self.cfg.block_of(b));
        if from == to { a < b } else { self.dominators.dominates(from, to) }
    }

    /// The writes whose value `register` may hold just before `at`, in order; `at` need not read it.
    pub fn reaching(&self, at: InstId, register: RegId) -> Vec<Def> {
        let mut found: Vec<_> = match self.value(at, register) {
            Value::Only(def) => vec![def],
            mixed => self.defs(register, mixed).collect(),
        };
        found.sort_unstable();
        found
    }

    /// The one instruction that gives `register` its value just before `at`, if there is no other source.
    pub fn unique(&self, at: InstId, register: RegId) -> Option<InstId> {
        match self.value(at, register) {
            Value::Only(Def::At(writer)) => Some(writer),
            _ => None,
        }
    }

    /// The instructions that may read what `writer` writes to `register`, in order.
    pub fn uses(&self, writer: InstId, register: RegId) -> Vec<InstId> {
        let (writers, readers) = (self.writers(register), self.readers(register));
        if writers == [writer] && readers.iter().all(|&reader| self.precedes(writer, reader)) {
            return readers.to_vec();
        }
        // The walk ends after the last reader's stage, or it would cover the function.
        let stages = || readers.iter().map(|&reader| self.cfg[self.cfg.block_of(reader)].stage);
        let last_stage = std::cell::LazyCell::new(|| stages().max().unwrap_or(0));
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        let mut work = vec![(self.cfg.block_of(writer), InstId::new(writer.index() + 1))];
        while let Some((block, start)) = work.pop() {
            let block = &self.cfg[block];
            let end = block.instructions.end;
            let next = within(writers, start, end).iter().find(|&&next| self.body[next].guard.is_none());
            found.extend(within(readers, start, next.map_or(end, |next| InstId::new(next.index() + 1))));
            if next.is_none() && block.reachable && block.stage <= *last_stage {
                let later = block.successors.iter().filter(|&&it| seen.insert(it));
                work.extend(later.map(|&block| (block, self.cfg[block].instructions.start)));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// What `register` holds just before `at`.
    pub(crate) fn value(&self, at: InstId, register: RegId) -> Value {
        match *self.writers(register) {
            [] => Value::Only(Def::Entry),
            [only] if self.body[only].guard.is_none() && self.precedes(only, at) => Value::Only(Def::At(only)),
            _ => self.value_in(self.cfg.block_of(at), at, register),
        }
    }

    /// The values that a guarded or merged value of `register` may be.
    pub(crate) fn alternatives(&self, register: RegId, value: Value) -> impl Iterator<Item = Value> {
        let (guarded, predecessors) = match value {
            Value::Only(_) => (None, &[][..]),
            Value::Guarded(writer) => (Some([Value::Only(Def::At(writer)), self.value(writer, register)]), &[][..]),
            Value::Merged(block) => (None, &self.cfg[block].predecessors[..]),
        };
        let reachable = predecessors.iter().filter(|&&block| self.cfg[block].reachable);
        let merged = reachable.map(move |&block| self.value_in(block, self.cfg[block].instructions.end, register));
        guarded.into_iter().flatten().chain(merged)
    }

    /// The writes that a value of `register` may come from, each once, the nearest first.
    pub(crate) fn defs(&self, register: RegId, value: Value) -> impl Iterator<Item = Def> {
        let mut work = std::collections::VecDeque::from([value]);
        let mut seen = FxHashSet::from_iter([value]);
        std::iter::from_fn(move || {
            loop {
                match work.pop_front()? {
                    Value::Only(def) => return Some(def),
                    mixed => work.extend(self.alternatives(register, mixed).filter(|&it| seen.insert(it))),
                }
            }
        })
    }

    /// `end` is one of the block's instructions, or its end.
    fn value_in(&self, block: BlockId, end: InstId, register: RegId) -> Value {
        if let Some(&writer) = within(self.writers(register), self.cfg[block].instructions.start, end).last() {
            return self.value_after(writer);
        }
        if !self.cfg[block].reachable {
            return Value::Only(Def::Entry);
        }
        let arrivals = self.arrivals[register.index()].get_or_init(|| self.find_arrivals(register));
        let place = self.dominators.subtree(block).start;
        arrivals[arrivals.partition_point(|&(from, _)| from <= place) - 1].1
    }

    fn value_after(&self, writer: InstId) -> Value {
        if self.body[writer].guard.is_some() { Value::Guarded(writer) } else { Value::Only(Def::At(writer)) }
    }

    /// A merge holds in its block's subtree, and a block's last write in the subtrees below it, until another does.
    fn find_arrivals(&self, register: RegId) -> Arrivals {
        let by_block = self.writers(register).chunk_by(|&a, &b| self.cfg.block_of(a) == self.cfg.block_of(b));
        let writes = by_block.filter_map(<[_]>::last).map(|&writer| (self.cfg.block_of(writer), writer));
        let writes: Vec<_> = writes.filter(|&(block, _)| self.cfg[block].reachable).collect();
        let merges = self.frontiers.merges(&self.dominators, writes.iter().map(|&(block, _)| block).collect());
        let mut sites: Vec<_> = merges.into_iter().map(|block| (block, Value::Merged(block))).collect();
        sites.extend(writes.into_iter().map(|(block, writer)| (block, self.value_after(writer))));
        sites.sort_by_key(|&(block, _)| self.dominators.subtree(block).start);

        let mut arrivals = vec![(0, Value::Only(Def::Entry))];
        // For each subtree that is open: its end, and the value around it.
        let mut open: Vec<(usize, Value)> = Vec::new();
        for (block, value) in sites {
            let subtree = self.dominators.subtree(block);
            arrivals.extend(std::iter::from_fn(|| open.pop_if(|(end, _)| *end <= subtree.start)));
            open.push((subtree.end, arrivals[arrivals.len() - 1].1));
            arrivals.push((subtree.start + usize::from(value != Value::Merged(block)), value));
        }
        arrivals.extend(open.into_iter().rev());
        arrivals.into()
    }
}

fn within(sorted: &[InstId], start: InstId, end: InstId) -> &[InstId] {
    &sorted[sorted.partition_point(|&id| id < start)..sorted.partition_point(|&id| id < end)]
}
