//! Finds the pairs of values that could be computed in the row layout.
//!
//! The exchange swaps values between two lanes and two registers. If both registers come from like element-wise
//! instructions, exchanging the results is the same as exchanging the operands. So pairs spread from each exchange:
//! backwards through operands, and forwards through users that are alike.

use super::loads;
use crate::analysis::{Convergence, LaneValues, Order, is_elementwise, unmergeable};
use crate::pipeline::Lowering;
use crate::route::Gather;
use rustc_hash::FxHashMap;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::Value;

pub(super) type Pair<'u> = [Value<'u>; 2];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Constants, uniform values and functions of the lane: at hand in either layout.
    Free,
    /// Made in PTX's layout, by something that cannot move.
    Fixed,
    /// The results of an exchange, and so at hand in the row layout.
    Exchanged,
    /// Loads, which can fetch either layout.
    Loaded,
    /// One shuffle on both values; the exchanges around it compose into a shuffle again.
    Shuffled,
    /// Like element-wise instructions or phis, which run in either layout.
    Computed,
}

pub(super) struct Node<'u> {
    pub(super) pair: Pair<'u>,
    pub(super) kind: Kind,
    /// The pairs that a `Shuffled` or `Computed` one reads.
    pub(super) operands: Vec<usize>,
    /// The exchanges that read it.
    pub(super) exchanges: Vec<Value<'u>>,
}

struct Search<'a, 'u> {
    lowering: &'a Lowering<'u>,
    convergence: &'a Convergence<'u>,
    order: &'a Order<'u>,
    lane_values: LaneValues<'u>,
    nodes: Vec<Node<'u>>,
    numbers: FxHashMap<Pair<'u>, usize>,
    /// The node in which a value is computed: at most one.
    owners: FxHashMap<Value<'u>, usize>,
    explored: usize,
}

pub(super) fn find<'u>(
    lowering: &Lowering<'u>,
    function: Value<'u>,
    convergence: &Convergence<'u>,
    order: &Order<'u>,
) -> Vec<Node<'u>> {
    let lane_values = LaneValues::new(lowering.wave.rows_are_warps);
    let (nodes, numbers, owners) = Default::default();
    let mut search = Search { lowering, convergence, order, lane_values, nodes, numbers, owners, explored: 0 };
    let instructions = function.instructions();
    search.start_at_exchanges(&instructions);
    for &instruction in &instructions {
        search.explore_operands();
        if let Some(partner) = search.partner_by_operands(instruction) {
            search.node([instruction, partner]);
        }
    }
    search.explore_operands();

    let Search { mut nodes, owners, .. } = search;
    let partner = |value: Value| {
        let node: &Node = &nodes[*owners.get(&value)?];
        (node.kind == Kind::Computed).then(|| node.pair[usize::from(node.pair[0] == value)])
    };
    for value in unmergeable(function, partner) {
        let node = &mut nodes[owners[&value]];
        node.kind = Kind::Fixed;
        node.operands.clear();
    }
    nodes
}

/// The operands that two like instructions have in the same role.
pub(super) fn operand_pairs([a, b]: Pair<'_>) -> Vec<Pair<'_>> {
    if a.is(LLVMPHI) {
        a.operands()
            .into_iter()
            .enumerate()
            .map(|(index, own)| [own, b.operand(b.edge_from(a.incoming_block(index)))])
            .collect()
    } else {
        a.operands().into_iter().zip(b.operands()).map(Pair::from).collect()
    }
}

impl<'u> Search<'_, 'u> {
    fn start_at_exchanges(&mut self, instructions: &[Value<'u>]) {
        let Lowering { wave, gathers, .. } = self.lowering;
        let mut found = Vec::new();
        let mut routes = None;
        for &call in instructions {
            let Some(gather) = gathers.get(wave, call) else { continue };
            let [a, b] = gather.sources[..] else { continue };
            if a.is_constant() || b.is_constant() {
                continue;
            }
            let routes =
                routes.get_or_insert_with(|| [0, 1].map(|index| Gather::exchange(wave, [a, b], 0, index).route));
            found.extend(routes.iter().position(|route| *route == gather.route).map(|index| ([a, b], index, call)));
        }
        let mut halves = FxHashMap::default();
        for &(sources, index, call) in &found {
            match halves.remove(&(sources, 1 - index, call.block())) {
                Some(other) => drop(self.add(if index == 1 { [other, call] } else { [call, other] }, Kind::Exchanged)),
                None => drop(halves.insert((sources, index, call.block()), call)),
            }
        }
        for (sources, _, call) in found {
            let node = self.node(sources);
            self.nodes[node].exchanges.push(call);
        }
    }

    fn add(&mut self, pair: Pair<'u>, kind: Kind) -> usize {
        let number = self.nodes.len();
        self.nodes.push(Node { pair, kind, operands: Vec::new(), exchanges: Vec::new() });
        self.numbers.insert(pair, number);
        if !matches!(kind, Kind::Free | Kind::Fixed) {
            self.owners.extend(pair.map(|value| (value, number)));
        }
        number
    }

    fn node(&mut self, pair: Pair<'u>) -> usize {
        self.numbers.get(&pair).copied().unwrap_or_else(|| {
            let kind = self.classify(pair);
            self.add(pair, kind)
        })
    }

    fn explore_operands(&mut self) {
        while let Some(node) = self.nodes.get(self.explored) {
            if matches!(node.kind, Kind::Computed | Kind::Shuffled) {
                self.nodes[self.explored].operands =
                    operand_pairs(node.pair).into_iter().map(|p| self.node(p)).collect();
            }
            self.explored += 1;
        }
    }

    fn is_free(&mut self, value: Value<'u>) -> bool {
        self.convergence.is_uniform(value)
            || value.ty().plain_bits() <= Some(32) && self.lane_values.get(value).is_some()
    }

    fn classify(&mut self, [a, b]: Pair<'u>) -> Kind {
        if self.is_free(a) && self.is_free(b) {
            return Kind::Free;
        }
        let full = |block| self.convergence.is_full(block);
        let unowned = !self.owners.contains_key(&a) && !self.owners.contains_key(&b);
        if a == b || !unowned || !self.order.same_segment(a, b) || !a.block().is_some_and(full) {
            return Kind::Fixed;
        }
        let crosses_lanes = a.operands().into_iter().chain([a]).all(|value| value.ty().plain_bits().is_some());
        if loads::can_merge(&[a, b]) {
            Kind::Loaded
        } else if self.lowering.gathers.is_gather(a) && a.callee() == b.callee() && a.operand_count() == 1 {
            Kind::Shuffled
        } else if !crosses_lanes || !a.is_like(b) {
            Kind::Fixed
        } else if is_elementwise(a) || a.is(LLVMPHI) && (0..a.operand_count()).all(|i| full(a.incoming_block(i))) {
            Kind::Computed
        } else {
            Kind::Fixed
        }
    }

    /// If an instruction reads the first value of a pair, the one that does the same with the second.
    fn partner_by_operands(&mut self, instruction: Value<'u>) -> Option<Value<'u>> {
        if self.owners.contains_key(&instruction) {
            return None;
        }
        let through = instruction.operands().into_iter().find_map(|operand| {
            let pair = self.nodes[*self.owners.get(&operand)?].pair;
            (pair[0] == operand).then_some(pair)
        })?;
        let candidates = through[1]
            .users()
            .into_iter()
            .filter(|&other| self.order.same_segment(instruction, other) && instruction.is_like(other));
        let fits = candidates.filter_map(|other| {
            let operands = operand_pairs([instruction, other]);
            let known = |pair: &Pair| {
                self.numbers.contains_key(pair) || pair[0] == pair[1] && !self.owners.contains_key(&pair[0])
            };
            let possible = |pair: &Pair| known(pair) || !pair.iter().any(|value| self.owners.contains_key(value));
            let unknown = operands.iter().filter(|pair| !known(pair)).count();
            (operands.contains(&through) && operands.iter().all(possible))
                .then(|| (unknown, self.order.position(other), other))
        });
        let mut fits: Vec<_> = fits.collect();
        fits.sort_by_key(|&(unknown, position, _)| (unknown, position));
        let mut others = fits.into_iter().map(|fit| fit.2);
        others.find(|&other| matches!(self.classify([instruction, other]), Kind::Computed | Kind::Shuffled))
    }
}
