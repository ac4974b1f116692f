//! Integers that depend on nothing but the lane, or on nothing but `%tid.x`, found by computing them for each.

use super::is_elementwise;
use crate::dialect::{self, Operation};
use rustc_hash::FxHashMap;
use splice_llvm::LLVMIntPredicate::*;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Ty, Value};
use std::rc::Rc;

/// A zero-extended value for each PTX lane, or for each `%tid.x`.
pub(crate) type Table = Rc<[u64]>;

pub(crate) const MOST_THREADS: usize = splice_arch::MOST_THREADS as usize;

/// Index arithmetic is shallow; the bound keeps long chains off the stack.
const DEEPEST: u32 = 48;

#[derive(Default)]
pub(crate) struct LaneValues<'u> {
    known: FxHashMap<Value<'u>, Option<Table>>,
    /// Whether the low five bits of `%tid.x` are the lane.
    rows_are_warps: bool,
}

impl<'u> LaneValues<'u> {
    pub(crate) fn new(rows_are_warps: bool) -> Self {
        Self { rows_are_warps, ..Self::default() }
    }

    /// By PTX lane.
    pub(crate) fn get(&mut self, value: Value<'u>) -> Option<Table> {
        self.by_thread(value).filter(|table| table.len() == 32)
    }

    /// By `%tid.x`, modulo the table's length.
    pub(crate) fn by_thread(&mut self, value: Value<'u>) -> Option<Table> {
        self.at_depth(value, 0)
    }

    fn at_depth(&mut self, value: Value<'u>, depth: u32) -> Option<Table> {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let found = if depth < DEEPEST { self.compute(value, depth) } else { None };
        self.known.insert(value, found.clone());
        found
    }

    fn compute(&mut self, value: Value<'u>, depth: u32) -> Option<Table> {
        let Ty::Int(bits @ ..=64, 1) = value.ty() else { return None };
        if let Some(constant) = value.constant() {
            return Some([constant; 32].into());
        }
        match dialect::operation(value) {
            Some(Operation::Lane) => return Some((0..32).collect()),
            Some(Operation::Thread(0)) if self.rows_are_warps => return Some((0..MOST_THREADS as u64).collect()),
            _ => {}
        }
        if !is_elementwise(value) || value.operand_count() == 0 {
            return None;
        }
        let operands: Vec<_> =
            value.operands().into_iter().map(|operand| self.at_depth(operand, depth + 1)).collect::<Option<_>>()?;
        let (name, from) = (value.callee().map(|callee| callee.name()), value.operand(0).ty().bits());
        let mut results = vec![0; operands.iter().map(|values| values.len()).max()?];
        for (lane, result) in results.iter_mut().enumerate() {
            let operand = |index: usize| operands.get(index).map_or(0, |values| values[lane % values.len()]);
            *result = evaluate(value, name.as_deref(), from, [0, 1, 2].map(operand))? & u64::MAX >> (64 - bits);
        }
        let repeats = results.chunks(32).all(|warp| *warp == results[..32]);
        Some(if repeats { results[..32].into() } else { results.into() })
    }
}

/// One instruction on operands of `bits` bits.
fn evaluate(instruction: Value<'_>, callee: Option<&str>, bits: u32, [a, b, c]: [u64; 3]) -> Option<u64> {
    let [sa, sb] = [a, b].map(|value| (value << (64 - bits)) as i64 >> (64 - bits));
    let distance = || (b < u64::from(bits)).then_some(b as u32);
    Some(match instruction.opcode()? {
        LLVMAdd => a.wrapping_add(b),
        LLVMSub => a.wrapping_sub(b),
        LLVMMul => a.wrapping_mul(b),
        LLVMAnd => a & b,
        LLVMOr => a | b,
        LLVMXor => a ^ b,
        LLVMShl => a << distance()?,
        LLVMLShr => a >> distance()?,
        LLVMAShr => (sa >> distance()?) as u64,
        LLVMUDiv => a.checked_div(b)?,
        LLVMURem => a.checked_rem(b)?,
        LLVMSDiv => sa.checked_div(sb)? as u64,
        LLVMSRem => sa.checked_rem(sb)? as u64,
        LLVMZExt | LLVMTrunc | LLVMFreeze => a,
        LLVMSExt => sa as u64,
        LLVMSelect => [c, b][a as usize],
        LLVMICmp => u64::from(match instruction.predicate()? {
            LLVMIntEQ => a == b,
            LLVMIntNE => a != b,
            LLVMIntUGT => a > b,
            LLVMIntUGE => a >= b,
            LLVMIntULT => a < b,
            LLVMIntULE => a <= b,
            LLVMIntSGT => sa > sb,
            LLVMIntSGE => sa >= sb,
            LLVMIntSLT => sa < sb,
            LLVMIntSLE => sa <= sb,
        }),
        LLVMCall => match callee?.split('.').nth(1)? {
            "umin" => a.min(b),
            "umax" => a.max(b),
            "smin" => sa.min(sb) as u64,
            "smax" => sa.max(sb) as u64,
            _ => return None,
        },
        _ => return None,
    })
}
