//! The lanes in which a value matters. A reduction whose result only lane 0 stores needs half of the lanes of its
//! first shuffle, a quarter of the next, and so on.

use super::{Flow, LaneValues, is_elementwise};
use crate::dialect::{self, Operation};
use rustc_hash::FxHashMap;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::Value;

/// A bit for each PTX lane, set if the statement holds in any warp.
pub(crate) type Lanes = u32;

/// Conditions are joined only a few deep.
const DEEPEST: u32 = 4;

pub(crate) struct Demand<'a, 'u> {
    flow: &'a Flow<'u>,
    values: &'a mut LaneValues<'u>,
    /// The lanes that may come to each block.
    active: Vec<Lanes>,
    demanded: FxHashMap<Value<'u>, Lanes>,
}

impl<'a, 'u> Demand<'a, 'u> {
    /// The lanes in which each of these values matters.
    pub(crate) fn of(flow: &'a Flow<'u>, values: &'a mut LaneValues<'u>, roots: &[Value<'u>]) -> Vec<Lanes> {
        let mut this = Self { flow, values, active: vec![0; flow.blocks.len()], demanded: FxHashMap::default() };
        this.find_active();
        let mut pending = Vec::new();
        let mut unseen = roots.to_vec();
        while let Some(value) = unseen.pop() {
            if this.demanded.insert(value, 0).is_none() {
                pending.push(value);
                unseen.extend(value.users().into_iter().filter(|&user| passes_on(user)));
            }
        }
        while let Some(value) = pending.pop() {
            let lanes = value.users().into_iter().fold(0, |all, user| all | this.wanted_by(user, value));
            if this.demanded.insert(value, lanes) != Some(lanes) {
                pending.extend(value.operands().into_iter().filter(|operand| this.demanded.contains_key(operand)));
            }
        }
        roots.iter().map(|root| this.demanded[root]).collect()
    }

    fn find_active(&mut self) {
        let mut pending = vec![(0, Lanes::MAX)];
        while let Some((number, lanes)) = pending.pop() {
            if lanes & !self.active[number] == 0 {
                continue;
            }
            self.active[number] |= lanes;
            let block = self.flow.blocks[number];
            let condition = block.condition().filter(|_| block.terminator().is(LLVMBr));
            for (index, next) in block.successors().into_iter().enumerate() {
                let going = condition.map_or(Lanes::MAX, |condition| self.may_be(condition, index == 0, 0));
                pending.extend(self.flow.number(next).map(|next| (next, lanes & going)));
            }
        }
    }

    /// The lanes in which a condition may have this value.
    fn may_be(&mut self, condition: Value<'u>, truth: bool, depth: u32) -> Lanes {
        if let Some(table) = self.values.by_thread(condition) {
            let holding = table.iter().enumerate().filter(|&(_, &value)| (value != 0) == truth);
            return holding.fold(0, |all, (thread, _)| all | 1 << (thread % 32));
        }
        let mut part = |index, truth| self.may_be(condition.operand(index), truth, depth + 1);
        match (condition.opcode().filter(|_| depth < DEEPEST), truth) {
            (Some(LLVMAnd), true) | (Some(LLVMOr), false) => part(0, truth) & part(1, truth),
            (Some(LLVMAnd | LLVMOr), _) => part(0, truth) | part(1, truth),
            (Some(LLVMXor), _) => part(0, true) & part(1, !truth) | part(0, false) & part(1, truth),
            (Some(LLVMSelect), _) => part(0, true) & part(1, truth) | part(0, false) & part(2, truth),
            _ => Lanes::MAX,
        }
    }

    fn wanted_by(&mut self, user: Value<'u>, value: Value<'u>) -> Lanes {
        let active = |this: &Self, block| this.flow.number(block).map_or(0, |number| this.active[number]);
        let here = user.block().map_or(Lanes::MAX, |block| active(self, block));
        if !passes_on(user) {
            return here;
        }
        let lanes = here & self.demanded[&user];
        let places = user.operands().into_iter().enumerate().filter(|&(_, operand)| operand == value);
        places.fold(0, |all, (index, _)| {
            all | match (user.opcode(), index) {
                (Some(LLVMPHI), _) => lanes & active(self, user.incoming_block(index)),
                (Some(LLVMSelect), 1 | 2) => lanes & self.may_be(user.operand(0), index == 1, 0),
                (_, 0) if is_shuffle(user) => self.values.get(user.operand(1)).map_or(Lanes::MAX, |from| {
                    (0..32).filter(|lane| lanes >> lane & 1 == 1).fold(0, |all, lane| all | 1 << (from[lane] % 32))
                }),
                _ => lanes,
            }
        })
    }
}

fn is_shuffle(value: Value<'_>) -> bool {
    dialect::operation(value) == Some(Operation::Shuffle)
}

/// Whether an instruction's operands matter only as far as its result does.
fn passes_on(instruction: Value<'_>) -> bool {
    instruction.is(LLVMPHI) || is_elementwise(instruction) || is_shuffle(instruction)
}
