//! Chooses, for each pair of values, PTX's layout or the row layout, so that the fewest exchanges are executed.
//!
//! A pair costs one exchange unless it is made and used in one layout only. That is a minimum cut, and its answer
//! puts exchanges outside loops, and where the data is narrowest.

use super::cut::Partition;
use super::pairs::{self, Kind, Node, Pair};
use crate::analysis::{Convergence, Flow, Order, sort};
use crate::pipeline::Lowering;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::Value;

const ROWS: usize = Partition::FIRST;
const PTX: usize = Partition::SECOND;

/// A node's item in the partition, after the two sides.
fn item(node: usize) -> usize {
    node + 2
}

pub(crate) fn choose_layouts<'u>(lowering: &mut Lowering<'u>, function: Value<'u>) {
    let (flow, convergence) = lowering.analyse(function);
    let order = Order::new(function);
    let nodes = pairs::find(lowering, function, &convergence, &order);
    let in_rows = partition(&nodes, &flow).solve();
    let moving =
        nodes.iter().enumerate().filter(|(number, node)| node.kind == Kind::Computed && in_rows[item(*number)]);
    let mut moving: Vec<_> = moving.map(|(_, node)| node.pair).collect();
    moving.sort_by_key(|pair| order.position(order.last(pair)));
    for &pair in &moving {
        compute_in_rows(lowering, &convergence, &order, pair);
    }
    moving.into_iter().flatten().for_each(Value::erase);
    sort(function);
}

fn partition<'u>(nodes: &[Node<'u>], flow: &Flow<'u>) -> Partition {
    let side = |number: usize| match nodes[number].kind {
        Kind::Exchanged => ROWS,
        Kind::Fixed => PTX,
        _ => item(number),
    };
    let mut readers = vec![Vec::new(); nodes.len()];
    for (number, node) in nodes.iter().enumerate() {
        node.operands.iter().for_each(|&operand| readers[operand].push(number));
    }
    let mut partition = Partition::new(item(nodes.len()));
    for (number, node) in nodes.iter().enumerate().filter(|(_, node)| node.kind != Kind::Free) {
        let mut members: Vec<_> = readers[number].iter().chain([&number]).map(|&member| side(member)).collect();
        if !node.exchanges.is_empty() {
            members.push(ROWS);
        }
        let known =
            |user| node.exchanges.contains(&user) || readers[number].iter().any(|&r| nodes[r].pair.contains(&user));
        if node.kind != Kind::Fixed && !node.pair.iter().flat_map(|value| value.users()).all(known) {
            members.push(PTX);
        }
        partition.keep_together(&members, exchange_cost(node.pair, flow));
    }
    partition
}

fn exchange_cost<'u>(pair: Pair<'u>, flow: &Flow<'u>) -> u64 {
    const TRIPS_OF_A_LOOP: u64 = 8;
    const DEEPEST_LOOP: u32 = 6;
    let depth = pair.iter().filter_map(|value| value.block()).map(|block| flow.depth_of(block)).max().unwrap_or(0);
    let instructions = match pair[0].ty().plain_bits().unwrap_or(32) {
        // A condition goes through a register and back.
        1 => 3,
        bits => bits.div_ceil(32),
    };
    u64::from(instructions) * TRIPS_OF_A_LOOP.pow(depth.min(DEEPEST_LOOP))
}

/// Replaces a pair by the same instructions between two exchanges; neighbouring exchanges then cancel.
fn compute_in_rows<'u>(lowering: &mut Lowering<'u>, convergence: &Convergence<'u>, order: &Order<'u>, pair: Pair<'u>) {
    let Lowering { ir, wave, gathers, .. } = lowering;
    let last = order.last(&pair);
    let mut exchanged = |operands: Pair<'u>| {
        let everywhere = operands[0] == operands[1] && convergence.is_uniform(operands[0]);
        if everywhere { operands } else { gathers.exchange(wave, operands) }
    };
    ir.enter_before(last);
    let rows = if last.is(LLVMPHI) {
        let phis = pair.map(|phi| ir.phi(phi.ty()));
        for (index, operands) in pairs::operand_pairs(pair).into_iter().enumerate() {
            let from = pair[0].incoming_block(index);
            ir.enter_before(from.terminator());
            phis.iter().zip(exchanged(operands)).for_each(|(phi, value)| phi.add_incoming(value, from));
        }
        ir.enter_after(last);
        phis
    } else {
        let operands: Vec<_> = pairs::operand_pairs(pair).into_iter().map(exchanged).collect();
        [0, 1].map(|index| {
            ir.on_line_of(pair[index]);
            pair[index].copy_with(&operands.iter().map(|both| both[index]).collect::<Vec<_>>())
        })
    };
    pair.iter().zip(gathers.exchange(wave, rows)).for_each(|(old, new)| old.replace_uses(new));
}
