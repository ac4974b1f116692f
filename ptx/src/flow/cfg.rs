//! Basic blocks and the edges between them.

use crate::{BlockId, Body, InstId, InstRange, Op};
use std::ops::Index;

/// Blocks end after a branch, `ret`, `exit` or `trap`, guarded or not, and before a label that is branched to.
///
/// The entry block has no predecessor, so it is empty if the first instruction is a branch target. The last block
/// is empty if control can reach the closing brace only by a branch, or past a guarded one.
#[derive(Clone, Debug)]
pub struct Cfg {
    blocks: Vec<Block>,
    /// For each instruction, and for the end of the body.
    block_of: Vec<BlockId>,
}

/// Instructions that run one after another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Block {
    pub instructions: InstRange,
    /// Each once, in ascending order.
    pub successors: Vec<BlockId>,
    /// Each once, in ascending order, unreachable ones included.
    pub predecessors: Vec<BlockId>,
    /// The function may end here, by `ret`, `exit` or its closing brace.
    pub returns: bool,
    pub reachable: bool,
    in_loop: bool,
    /// No edge leads to a lower stage. The blocks of a loop share one, and those that are not reachable have 0.
    pub(super) stage: u32,
}

impl Cfg {
    pub fn new(body: &Body) -> Self {
        let count = body.instructions.len();
        let mut leads = vec![false; count + 1];
        for (id, instruction) in body.iter().filter(|(_, it)| it.op().effects().branches) {
            leads[id.index() + 1] |= id.index() + 1 < count || instruction.guard.is_some();
            for &label in body.targets(instruction) {
                leads[body[label].position.index()] = true;
            }
        }
        let starts: Vec<_> = [0].into_iter().chain((0..=count).filter(|&index| leads[index])).collect();
        let mut cfg = Self { blocks: Vec::with_capacity(starts.len()), block_of: Vec::new() };
        for (index, &start) in starts.iter().enumerate() {
            let end = starts.get(index + 1).copied();
            cfg.block_of.resize(end.unwrap_or(count + 1), BlockId::new(index));
            cfg.blocks.push(Block {
                instructions: InstRange::new(start..end.unwrap_or(count)),
                successors: Vec::new(),
                predecessors: Vec::new(),
                returns: false,
                reachable: false,
                in_loop: false,
                stage: 0,
            });
        }
        cfg.connect(body);
        let mut order = cfg.postorder();
        order.reverse();
        for block in &order {
            cfg.blocks[block.index()].reachable = true;
        }
        cfg.find_loops(&order);
        cfg
    }

    /// The blocks that the entry reaches, each after its successors. Later successors are visited first, so that the
    /// reverse order follows the text where it can.
    fn postorder(&self) -> Vec<BlockId> {
        let mut seen = vec![false; self.blocks.len()];
        let mut stack = vec![(BlockId::ENTRY, self[BlockId::ENTRY].successors.iter())];
        let mut order = Vec::with_capacity(self.blocks.len());
        while let Some((block, rest)) = stack.last_mut() {
            match rest.rfind(|next| !seen[next.index()]) {
                Some(&next) => {
                    seen[next.index()] = true;
                    stack.push((next, self[next].successors.iter()));
                }
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order
    }

    /// Finds the strongly connected components: in reverse postorder, each is what reaches its first block.
    fn find_loops(&mut self, reverse_postorder: &[BlockId]) {
        let mut placed: Vec<_> = self.blocks.iter().map(|block| !block.reachable).collect();
        for (stage, &first) in (1..).zip(reverse_postorder) {
            if std::mem::replace(&mut placed[first.index()], true) {
                continue;
            }
            let (mut component, mut next) = (vec![first], 0);
            while let Some(&block) = component.get(next) {
                let earlier = self.blocks[block.index()].predecessors.iter();
                component.extend(earlier.filter(|it| !std::mem::replace(&mut placed[it.index()], true)));
                next += 1;
            }
            let cycles = component.len() > 1 || self.blocks[first.index()].successors.contains(&first);
            for block in component {
                let block = &mut self.blocks[block.index()];
                (block.in_loop, block.stage) = (cycles, stage);
            }
        }
    }

    fn connect(&mut self, body: &Body) {
        for index in 0..self.blocks.len() {
            let last = self.blocks[index].instructions.last().map(|id| &body[id]);
            let branch = last.filter(|instruction| instruction.op().effects().branches);
            let falls = branch.is_none_or(|branch| branch.guard.is_some());
            let has_next = index + 1 < self.blocks.len();
            let targets = branch.map_or(&[][..], |branch| body.targets(branch));
            let mut successors: Vec<_> = targets.iter().map(|&label| self.block_of(body[label].position)).collect();
            successors.extend((falls && has_next).then(|| BlockId::new(index + 1)));
            successors.sort_unstable();
            successors.dedup();
            for successor in &successors {
                self.blocks[successor.index()].predecessors.push(BlockId::new(index));
            }
            let block = &mut self.blocks[index];
            block.successors = successors;
            block.returns = falls && !has_next || branch.is_some_and(|it| matches!(it.op(), Op::Ret | Op::Exit));
        }
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + use<> {
        (0..self.blocks.len()).map(BlockId::new)
    }

    pub fn block_of(&self, instruction: InstId) -> BlockId {
        self.block_of[instruction.index()]
    }

    /// Whether a thread may run a block more than once in one call.
    pub fn in_loop(&self, block: BlockId) -> bool {
        self[block].in_loop
    }
}

impl Index<BlockId> for Cfg {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }
}
