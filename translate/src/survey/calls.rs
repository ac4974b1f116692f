//! The functions that a kernel calls, and which of the calls stay calls. A real call costs a stack and many
//! registers, so only code that would grow out of proportion has any.

use super::program::{Node, PointerId, Program};
use rustc_hash::{FxHashMap, FxHashSet};
use splice_ptx::{FuncId, Op};

/// Kernels up to this many instructions have every call inlined.
const MOST_INLINED: u64 = 200_000;
/// Inlining a chain of calls takes time that grows with the cube of its length, so it is cut into pieces this long.
const LONGEST_CHAIN: usize = 64;
/// Past so many pairs of a call and a function that it may lead to, the calls through a pointer share one switch.
const MOST_CASES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Inlining {
    Always,
    /// As LLVM sees fit.
    Free,
    Never,
}

#[derive(Default)]
pub(crate) struct Calls {
    /// The roots, then what they call.
    pub functions: Vec<FuncId>,
    /// The pointers whose calls share one switch.
    pub dispatched: Vec<PointerId>,
    /// The fewest calls that lead from a root to each node.
    depths: FxHashMap<Node, usize>,
    /// What may end its thread.
    exiting: FxHashSet<Node>,
    inlines_all: bool,
}

/// For each node, who calls it: once for each place.
type Callers = FxHashMap<Node, Vec<Node>>;

impl Calls {
    pub fn new(program: &Program<'_>, roots: &[FuncId]) -> Self {
        let mut nodes: Vec<_> = roots.iter().map(|&id| Node::Function(id)).collect();
        let mut depths: FxHashMap<_, _> = nodes.iter().map(|&root| (root, 0)).collect();
        let (mut callers, mut next) = (Callers::default(), 0);
        while let Some(&caller) = nodes.get(next) {
            next += 1;
            let depth = depths[&caller] + usize::from(caller.function().is_some());
            for callee in program.calls(caller) {
                callers.entry(callee).or_default().push(caller);
                depths.entry(callee).or_insert_with(|| {
                    nodes.push(callee);
                    depth
                });
            }
        }
        let dispatched = |node: &Node| match *node {
            Node::Pointer(pointer) => {
                let (places, targets) = (callers[node].len(), program.targets(pointer).len());
                (places > 1 && targets > 1 && places * targets > MOST_CASES).then_some(pointer)
            }
            _ => None,
        };
        Self {
            functions: nodes.iter().filter_map(|node| node.function()).collect(),
            dispatched: nodes.iter().filter_map(dispatched).collect(),
            depths,
            exiting: exiting(program, &nodes, &callers),
            inlines_all: inlined_size(program, &nodes, &callers).is_some_and(|size| size <= MOST_INLINED),
        }
    }

    /// Whether the function, or one that it calls, may end its thread.
    pub fn may_exit(&self, id: FuncId) -> bool {
        self.exiting.contains(&Node::Function(id))
    }

    pub fn inlining(&self, id: FuncId) -> Inlining {
        match self.depths[&Node::Function(id)] {
            depth @ 1.. if depth.is_multiple_of(LONGEST_CHAIN) => Inlining::Never,
            _ if self.inlines_all => Inlining::Always,
            _ => Inlining::Free,
        }
    }
}

fn exiting(program: &Program<'_>, nodes: &[Node], callers: &Callers) -> FxHashSet<Node> {
    let exits = |id| program.instructions(id).iter().any(|it| it.op() == Op::Exit);
    let mut pending: Vec<_> = nodes.iter().copied().filter(|node| node.function().is_some_and(exits)).collect();
    let mut found: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(node) = pending.pop() {
        pending.extend(callers.get(&node).into_iter().flatten().filter(|&&caller| found.insert(caller)));
    }
    found
}

/// The instructions that the first node would have with every call inlined; `None` if calls recurse.
fn inlined_size(program: &Program<'_>, nodes: &[Node], callers: &Callers) -> Option<u64> {
    let own_size = |node: Node| node.function().map_or(0, |id| program.instructions(id).len() as u64);
    let mut sizes: FxHashMap<_, _> = nodes.iter().map(|&node| (node, own_size(node))).collect();
    let mut calls_left = FxHashMap::<Node, usize>::default();
    callers.values().flatten().for_each(|&caller| *calls_left.entry(caller).or_default() += 1);
    let mut ready: Vec<_> = nodes.iter().copied().filter(|node| !calls_left.contains_key(node)).collect();
    while let Some(node) = ready.pop() {
        if node == nodes[0] {
            return Some(sizes[&node]);
        }
        for &caller in callers.get(&node).into_iter().flatten() {
            sizes.insert(caller, sizes[&caller].saturating_add(sizes[&node]));
            let left = calls_left.get_mut(&caller)?;
            *left -= 1;
            ready.extend((*left == 0).then_some(caller));
        }
    }
    None
}
