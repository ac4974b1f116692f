//! The order of instructions within a block.
//!
//! A block is cut into *segments* in which every read of memory comes before every write. Two instructions of one
//! segment can be merged into one, at the later one's place, whatever lies between: [`sort`] then delays their users,
//! and no read has to pass a write.

use rustc_hash::FxHashMap;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Block, Ty, Value};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Each instruction's segment and position, as the function stood when this was made.
pub(crate) struct Order<'u> {
    places: FxHashMap<Value<'u>, (usize, usize)>,
}

impl<'u> Order<'u> {
    pub(crate) fn new(function: Value<'u>) -> Self {
        let all = function.blocks().into_iter().flat_map(|block| [block.phis()].into_iter().chain(segments(block)));
        let placed = all.enumerate().flat_map(|(segment, items)| items.into_iter().map(move |item| (item, segment)));
        Self { places: placed.enumerate().map(|(position, (item, segment))| (item, (segment, position))).collect() }
    }

    /// The phis of a block are a segment of their own.
    pub(crate) fn segment(&self, instruction: Value<'u>) -> Option<usize> {
        self.places.get(&instruction).map(|place| place.0)
    }

    pub(crate) fn same_segment(&self, a: Value<'u>, b: Value<'u>) -> bool {
        self.segment(a).is_some() && self.segment(a) == self.segment(b)
    }

    pub(crate) fn position(&self, instruction: Value<'u>) -> Option<usize> {
        self.places.get(&instruction).map(|place| place.1)
    }

    pub(crate) fn last(&self, instructions: &[Value<'u>]) -> Value<'u> {
        *instructions.iter().max_by_key(|&&item| self.position(item)).expect("at least one instruction")
    }
}

/// A block's instructions but for its phis and its terminator. A write that also has a result stands alone.
fn segments(block: Block<'_>) -> Vec<Vec<Value<'_>>> {
    let mut body = block.instructions();
    body.pop();
    let mut segments = vec![Vec::new()];
    let (mut written, mut closed) = (false, false);
    for instruction in body.into_iter().filter(|item| !item.is(LLVMPHI)) {
        let effects = instruction.effects();
        let alone = effects.writes() && instruction.ty() != Ty::Void;
        if closed || alone || written && effects.reads() && !effects.writes() {
            segments.push(Vec::new());
            written = false;
        }
        closed = alone;
        written |= effects.writes();
        segments.last_mut().expect("there is always one").push(instruction);
    }
    segments
}

/// What each instruction of a segment must wait for.
struct Dependences {
    waiting: Vec<u32>,
    followers: Vec<Vec<usize>>,
}

impl Dependences {
    fn new<'u>(segment: &[Value<'u>], index: &FxHashMap<Value<'u>, usize>) -> Self {
        let mut this = Self { waiting: vec![0; segment.len()], followers: vec![Vec::new(); segment.len()] };
        let mut accesses = Vec::new();
        for (to, instruction) in segment.iter().enumerate() {
            let mut needs: Vec<_> =
                instruction.operands().into_iter().filter_map(|operand| index.get(&operand).copied()).collect();
            match instruction.effects() {
                effects if effects.writes() => needs.extend(std::mem::replace(&mut accesses, vec![to])),
                effects if effects.reads() => accesses.push(to),
                _ => {}
            }
            this.waiting[to] = needs.len() as u32;
            needs.into_iter().for_each(|from| this.followers[from].push(to));
        }
        this
    }

    fn ready(&self) -> impl Iterator<Item = usize> {
        (0..self.waiting.len()).filter(|&item| self.waiting[item] == 0)
    }

    fn finish(&mut self, item: usize, mut now_ready: impl FnMut(usize)) {
        for follower in std::mem::take(&mut self.followers[item]) {
            self.waiting[follower] -= 1;
            if self.waiting[follower] == 0 {
                now_ready(follower);
            }
        }
    }
}

fn index_of<'u>(segment: &[Value<'u>]) -> FxHashMap<Value<'u>, usize> {
    segment.iter().enumerate().map(|(index, &item)| (item, index)).collect()
}

/// Delays each instruction that stands before one of its operands, and moves nothing else.
pub(crate) fn sort(function: Value<'_>) {
    for block in function.blocks() {
        let mut sorted = Vec::new();
        for segment in segments(block) {
            let mut dependences = Dependences::new(&segment, &index_of(&segment));
            let mut ready: BinaryHeap<_> = dependences.ready().map(Reverse).collect();
            let end = sorted.len() + segment.len();
            while let Some(Reverse(next)) = ready.pop() {
                sorted.push(segment[next]);
                dependences.finish(next, |follower| ready.push(Reverse(follower)));
            }
            assert_eq!(sorted.len(), end, "a rewrite made an instruction depend on itself");
        }
        function.unit.enter_before(block.terminator());
        sorted.into_iter().for_each(Value::move_here);
    }
}

/// Of instructions that are each to be merged with a partner in their segment, those that must stay apart so that
/// none comes to depend on itself. Gives one instruction of each such pair.
pub(crate) fn unmergeable<'u>(function: Value<'u>, partner: impl Fn(Value<'u>) -> Option<Value<'u>>) -> Vec<Value<'u>> {
    let mut apart = Vec::new();
    for segment in function.blocks().into_iter().flat_map(segments) {
        let index = index_of(&segment);
        let mut partners: Vec<_> = segment.iter().map(|&item| index.get(&partner(item)?).copied()).collect();
        let mut dependences = Dependences::new(&segment, &index);
        let mut ready: Vec<_> = dependences.ready().collect();
        let mut waiting = std::collections::BTreeSet::new();
        loop {
            while let Some(next) = ready.pop() {
                match partners[next] {
                    Some(other) if !waiting.remove(&other) => drop(waiting.insert(next)),
                    other => {
                        other.into_iter().chain([next]).for_each(|item| dependences.finish(item, |n| ready.push(n)))
                    }
                }
            }
            // Nothing can run: the earliest that waits for its partner goes alone.
            let Some(stuck) = waiting.pop_first() else { break };
            if let Some(other) = partners[stuck].take() {
                partners[other] = None;
            }
            apart.push(segment[stuck]);
            ready.push(stuck);
        }
    }
    apart
}
