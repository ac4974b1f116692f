//! Where the writes of some blocks meet other values: their iterated dominance frontier.
//!
//! The frontier of a block X is the targets of the edges that leave X's subtree of the dominator tree, or lead back to
//! X. Listing every frontier takes quadratic room in a `switch` whose cases fall through. So the edges lie in the
//! preorder of their sources, where a subtree is a range, under a tree of minima that finds the ones that leave it.

use crate::{BlockId, Cfg, Dominators};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The key of no edge, or of one that a search has found already.
const NONE: usize = usize::MAX;

#[derive(Clone, Debug)]
pub(super) struct Frontiers {
    /// Each edge's source, as its place in the preorder, and its target. Ascending.
    edges: Vec<(usize, BlockId)>,
    /// A binary heap whose leaves are the edges' keys, and whose other nodes hold the least key below them. An edge
    /// is a subtree's first to leave for its target if the subtree holds its source and starts after its key.
    least: Vec<usize>,
}

impl Frontiers {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let place = |block| dominators.subtree(block).start;
        let sources = cfg.ids().filter(|&block| cfg[block].reachable);
        let mut edges: Vec<_> =
            sources.flat_map(|from| cfg[from].successors.iter().map(move |&to| (place(from), to))).collect();
        edges.sort_unstable();

        let leaves = edges.len().next_power_of_two();
        let mut least = vec![NONE; 2 * leaves];
        // The key is the source of the last edge to the same target, or at first that target's dominator.
        let mut keys: Vec<_> = cfg.ids().map(|block| dominators.immediate(block).map_or(NONE, place)).collect();
        for (leaf, &(from, to)) in least[leaves..].iter_mut().zip(&edges) {
            *leaf = std::mem::replace(&mut keys[to.index()], from);
        }
        for node in (1..leaves).rev() {
            least[node] = least[2 * node].min(least[2 * node + 1]);
        }
        Self { edges, least }
    }

    /// The blocks where paths from `blocks` or from the entry meet for the first time.
    pub fn merges(&self, dominators: &Dominators, mut blocks: Vec<BlockId>) -> FxHashSet<BlockId> {
        let mut search = Search { frontiers: self, raised: FxHashMap::default(), found: Vec::new() };
        let mut merges = FxHashSet::default();
        while let Some(block) = blocks.pop() {
            search.take(1, 0..self.least.len() / 2, &dominators.subtree(block));
            blocks.extend(search.found.drain(..).filter(|&target| merges.insert(target)));
        }
        merges
    }
}

/// Finds each edge at most once, however many subtrees it leaves.
struct Search<'a> {
    frontiers: &'a Frontiers,
    /// The nodes of the heap that differ once the edges found are gone.
    raised: FxHashMap<usize, usize>,
    found: Vec<BlockId>,
}

impl Search<'_> {
    /// Finds those of `edges`, the leaves under `node`, that leave `subtree`. Gives the least key of the rest.
    fn take(&mut self, node: usize, edges: Range<usize>, subtree: &Range<usize>) -> usize {
        let Frontiers { edges: all, least } = self.frontiers;
        let before = self.raised.get(&node).copied().unwrap_or(least[node]);
        let source = |edge: usize| all.get(edge).map_or(NONE, |edge| edge.0);
        if before >= subtree.start || source(edges.start) >= subtree.end || source(edges.end - 1) < subtree.start {
            return before;
        }
        let after = if edges.len() == 1 {
            self.found.push(all[edges.start].1);
            NONE
        } else {
            let middle = edges.start.midpoint(edges.end);
            self.take(2 * node, edges.start..middle, subtree).min(self.take(2 * node + 1, middle..edges.end, subtree))
        };
        if after != before {
            self.raised.insert(node, after);
        }
        after
    }
}
