//! Which places in a kernel's text run equally often.
//!
//! Two places do if every branch has both of its ends between them, or neither. So each branch gets a random-looking
//! tag, and a place's *level* is the xor of the tags of all the ends before it.

use crate::kernel::Kernel;
use splice_ptx::InstId;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

pub(super) struct Control {
    /// In the order of the text.
    ends: Vec<End>,
    /// The stretches that backward branches repeat, in order. Loops that nest or overlap are one.
    loops: Vec<Range<usize>>,
}

/// A branch, or a label that it leads to.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct End {
    offset: usize,
    /// Of the places just after it.
    level: u64,
    branch: InstId,
}

impl Control {
    /// The control flow of the branches that `stays`.
    pub fn new(kernel: &Kernel<'_>, stays: impl Fn(InstId) -> bool) -> Self {
        let (mut ends, mut loops) = (Vec::new(), Vec::new());
        for (branch, instruction) in kernel.body.iter().filter(|(id, it)| it.effects().branches && stays(*id)) {
            let (targets, own) = (kernel.body.targets(instruction), instruction.span);
            let labels = targets.iter().map(|&label| Some(kernel.body[label].span.start()));
            // A branch out of the kernel has only one end.
            for (index, label) in labels.chain(targets.is_empty().then_some(None)).enumerate() {
                let mut tag = DefaultHasher::new();
                (branch, index).hash(&mut tag);
                let offsets = [own.start()].into_iter().chain(label);
                ends.extend(offsets.map(|offset| End { offset, level: tag.finish(), branch }));
                loops.extend(label.filter(|&label| label < own.start()).map(|label| label..own.end()));
            }
        }
        ends.sort_unstable();
        for index in 1..ends.len() {
            ends[index].level ^= ends[index - 1].level;
        }
        loops.sort_unstable_by_key(|stretch| stretch.start);
        loops.dedup_by(|next, last| {
            let overlaps = next.start < last.end;
            if overlaps {
                last.end = last.end.max(next.end);
            }
            overlaps
        });
        Self { ends, loops }
    }

    fn before(&self, offset: usize) -> usize {
        self.ends.partition_point(|end| end.offset < offset)
    }

    fn level(&self, offset: usize) -> u64 {
        self.ends[..self.before(offset)].last().map_or(0, |end| end.level)
    }

    pub fn together(&self, a: usize, b: usize) -> bool {
        self.level(a) == self.level(b)
    }

    /// The branch to blame, if two places do not run equally often.
    pub fn separating(&self, a: usize, b: usize) -> Option<InstId> {
        if self.together(a, b) {
            return None;
        }
        let (from, to) = (a.min(b), a.max(b));
        let (level, between) = (self.level(from), &self.ends[self.before(from)..self.before(to)]);
        let settled = between.iter().rposition(|end| end.level == level).map_or(0, |index| index + 1);
        between.get(settled).map(|end| end.branch)
    }

    /// A stretch of text, widened over the loops around its ends.
    pub fn with_loops(&self, range: Range<usize>) -> Range<usize> {
        let around = [range.start, range.end].into_iter().filter_map(|offset| self.loop_around(offset));
        around.fold(range.clone(), |all, it| all.start.min(it.start)..all.end.max(it.end))
    }

    pub fn in_loop(&self, offset: usize) -> bool {
        self.loop_around(offset).is_some()
    }

    fn loop_around(&self, offset: usize) -> Option<&Range<usize>> {
        self.loops.get(self.loops.partition_point(|it| it.end <= offset)).filter(|it| it.contains(&offset))
    }
}
