//! Dominators and post-dominators, by the semi-NCA algorithm.

use super::lists::Lists;
use crate::{BlockId, Cfg};
use std::ops::Range;

const NONE: usize = usize::MAX;

/// The tree of dominators, or of post-dominators.
#[derive(Clone, Debug)]
pub struct Dominators {
    parent: Vec<Option<BlockId>>,
    /// Where each block's subtree lies in a preorder walk of the tree; empty for a block outside it.
    subtree: Vec<Range<usize>>,
}

impl Dominators {
    /// `a` dominates `b` if every path from the entry to `b` passes through `a`.
    pub fn new(cfg: &Cfg) -> Self {
        let root = cfg.blocks().len();
        Self::of_graph(root, edges(cfg).chain([(root, BlockId::ENTRY.index())]).collect())
    }

    /// `a` post-dominates `b` if every path from `b` that returns passes through `a`. A trap is no return.
    pub fn post(cfg: &Cfg) -> Self {
        let root = cfg.blocks().len();
        let returns = cfg.ids().filter(|&id| cfg[id].returns).map(|id| (root, id.index()));
        Self::of_graph(root, edges(cfg).map(|(from, to)| (to, from)).chain(returns).collect())
    }

    /// `root` is one node past the blocks.
    fn of_graph(root: usize, edges: Vec<(usize, usize)>) -> Self {
        let successors = Lists::new(root + 1, edges.iter().copied());
        let predecessors = Lists::new(root + 1, edges.iter().map(|&(from, to)| (to, from)));

        // From here on, nodes go by their numbers in a depth-first walk.
        let (mut number, mut nodes, mut parent) = (vec![NONE; root + 1], Vec::new(), Vec::new());
        let mut stack = vec![(root, 0)];
        while let Some((node, from)) = stack.pop() {
            if number[node] == NONE {
                number[node] = nodes.len();
                stack.extend(successors.get(node).iter().map(|&next| (next, nodes.len())));
                nodes.push(node);
                parent.push(from);
            }
        }
        let semi = semidominators(&parent, |at| predecessors.get(nodes[at]).iter().map(|&node| number[node]));
        for at in 1..nodes.len() {
            while parent[at] > semi[at] {
                parent[at] = parent[parent[at]];
            }
        }

        let mut size = vec![1; nodes.len()];
        for at in (1..nodes.len()).rev() {
            size[parent[at]] += size[at];
        }
        let mut tree = Self { parent: vec![None; root], subtree: vec![0..0; root] };
        let mut free = vec![1; nodes.len()];
        for at in 1..nodes.len() {
            let start = free[parent[at]];
            free[parent[at]] += size[at];
            free[at] = start + 1;
            tree.subtree[nodes[at]] = start..start + size[at];
            tree.parent[nodes[at]] = (parent[at] != 0).then(|| BlockId::new(nodes[parent[at]]));
        }
        tree
    }

    /// The nearest block that strictly dominates this one.
    pub fn immediate(&self, block: BlockId) -> Option<BlockId> {
        self.parent[block.index()]
    }

    /// The places of the blocks that this one dominates in a preorder walk of the tree; its own is the first.
    pub(super) fn subtree(&self, block: BlockId) -> Range<usize> {
        self.subtree[block.index()].clone()
    }

    /// A block dominates itself; one that no path reaches dominates, and is dominated by, no other.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        a == b || self.subtree[a.index()].contains(&self.subtree[b.index()].start)
    }
}

fn edges(cfg: &Cfg) -> impl Iterator<Item = (usize, usize)> {
    cfg.ids().flat_map(|from| cfg[from].successors.iter().map(move |to| (from.index(), to.index())))
}

fn semidominators<I: Iterator<Item = usize>>(parent: &[usize], predecessors: impl Fn(usize) -> I) -> Vec<usize> {
    let mut semi: Vec<_> = (0..parent.len()).collect();
    // The least semidominator on the path from each finished node up to, but not including, its `ancestor`.
    let mut least = semi.clone();
    let mut ancestor = parent.to_vec();
    let mut path = Vec::new();
    for at in (1..parent.len()).rev() {
        for from in predecessors(at).filter(|&from| from != NONE) {
            let mut node = from;
            while node > at && ancestor[node] > at {
                path.push(node);
                node = ancestor[node];
            }
            while let Some(node) = path.pop() {
                least[node] = least[node].min(least[ancestor[node]]);
                ancestor[node] = ancestor[ancestor[node]];
            }
            semi[at] = semi[at].min(least[from]);
        }
        least[at] = semi[at];
    }
    semi
}
