//! Makes `.ftz` cheap in a kernel that otherwise keeps subnormals, as every Triton kernel with a `log` or a `sin` is.
//!
//! A flush goes where its value is provably never subnormal: a step of a polynomial adds a constant that is too large
//! for that, even if the product all but cancels it. An operation whose result does need one runs in the hardware's
//! flushing mode, which takes two scalar instructions in place of some ten.

use crate::compute::{Arithmetic, FLUSHED_RESULT, FLUSHED_VALUE};
use rustc_hash::FxHashMap;
use splice_arch::Facts;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{F16, F32, I32, Unit, Value};
use splice_ptx::FloatOp;

const LEAST_NORMAL: i32 = f32::MIN_EXP - 1;
const LEAST_SUBNORMAL: i32 = LEAST_NORMAL - 23;
/// A product has 48 bits, so a sum with it is either zero or at most this many places below its greater term.
const MOST_CANCELLED: i32 = 49;

/// How small an f32 can be.
#[derive(Clone, Copy)]
struct Floor {
    /// Unless it is zero, its magnitude is at least two to this power.
    power: i32,
    may_be_zero: bool,
}

impl Floor {
    const UNKNOWN: Self = Self::zero_or(LEAST_SUBNORMAL);
    const ZERO: Self = Self::zero_or(1 << 20);

    const fn zero_or(power: i32) -> Self {
        Self { power, may_be_zero: true }
    }

    fn of_bits(bits: u32) -> Self {
        match (bits << 1, (bits >> 23 & 0xff) as i32) {
            (0, _) => Self::ZERO,
            (_, 0) => Self::UNKNOWN,
            (_, exponent) => Self { power: exponent - 127, may_be_zero: false },
        }
    }

    fn either(self, other: Self) -> Self {
        Self { power: self.power.min(other.power), may_be_zero: self.may_be_zero || other.may_be_zero }
    }

    fn times(self, other: Self) -> Self {
        let power = (self.power + other.power).min(Self::ZERO.power);
        Self { power, may_be_zero: self.may_be_zero || other.may_be_zero }
    }

    fn plus(self, other: Self) -> Self {
        let alone = [(self, other), (other, self)].into_iter().filter(|(_, rest)| rest.may_be_zero);
        Self::zero_or(
            alone.fold(self.power.max(other.power) - MOST_CANCELLED, |least, (term, _)| least.min(term.power)),
        )
    }

    /// Of the f32 that an exact value rounds to.
    fn rounded(self) -> Self {
        if self.power < LEAST_NORMAL { Self::UNKNOWN } else { self }
    }
}

/// `has_matrices` keeps all operations visible, for layouts to be carried through them.
pub(crate) fn spare_flushes(unit: &Unit, facts: &'static Facts, has_matrices: bool) {
    let arithmetic = Arithmetic { unit, facts, flushing: false, near_matrices: has_matrices };
    let mut flushes = unit.instructions();
    flushes.retain(|&it| is_flush(it));
    let mut floors = Floors::default();
    let (needless, needed): (Vec<_>, Vec<_>) =
        flushes.into_iter().partition(|&flush| floors.of(unflushed(flush)).power >= LEAST_NORMAL);
    needless.into_iter().for_each(|flush| flush.replace_uses(unflushed(flush)));
    for flush in needed.into_iter().filter(|it| !has_matrices && it.has_note(FLUSHED_RESULT)) {
        let Some((op, operands)) = operation(unflushed(flush)) else { continue };
        let is_source = |&it: &Value<'_>| is_flush(it) && !it.has_note(FLUSHED_RESULT);
        let operands: Vec<_> = operands.into_iter().map(|it| if is_source(&it) { unflushed(it) } else { it }).collect();
        unit.enter_before(flush);
        flush.replace_uses(arithmetic.in_flushing_mode(op, &operands));
    }
}

fn is_flush(value: Value<'_>) -> bool {
    value.is(LLVMSelect) && value.ty() == F32 && value.has_note(FLUSHED_VALUE)
}

fn unflushed(flush: Value<'_>) -> Value<'_> {
    flush.operand(2)
}

fn operation(value: Value<'_>) -> Option<(FloatOp, Vec<Value<'_>>)> {
    match value.opcode()? {
        LLVMFAdd => Some((FloatOp::Add, value.operands())),
        LLVMFSub => Some((FloatOp::Sub, value.operands())),
        LLVMFMul => Some((FloatOp::Mul, value.operands())),
        _ => value.calls("llvm.fma.").then(|| (FloatOp::Fma, value.operands())),
    }
}

#[derive(Default)]
struct Floors<'u>(FxHashMap<Value<'u>, Floor>);

impl<'u> Floors<'u> {
    /// Of an f32, or of a word that holds one. Round a loop, nothing is known.
    fn of(&mut self, value: Value<'u>) -> Floor {
        if let Some(&known) = self.0.get(&value) {
            return known;
        }
        self.0.insert(value, Floor::UNKNOWN);
        let floor = if [F32, I32].contains(&value.ty()) { self.derive(value) } else { Floor::UNKNOWN };
        self.0.insert(value, floor);
        floor
    }

    fn derive(&mut self, value: Value<'u>) -> Floor {
        if let Some((op, operands)) = operation(value) {
            let floors: Vec<_> = operands.into_iter().map(|operand| self.of(operand)).collect();
            return match op {
                FloatOp::Mul => floors[0].times(floors[1]),
                FloatOp::Fma => floors[0].times(floors[1]).plus(floors[2]),
                _ => floors[0].plus(floors[1]),
            }
            .rounded();
        }
        let operands = value.operands();
        let mut any_of = |values: &[Value<'u>]| values.iter().map(|&it| self.of(it)).reduce(Floor::either);
        let calls = |names: &[&str]| names.iter().any(|name| value.calls(&format!("llvm.{name}.")));
        let known = match value.opcode() {
            None if value.parameter_of().is_none() => {
                value.to_bits().constant().map(|bits| Floor::of_bits(bits as u32))
            }
            Some(LLVMSelect) if is_flush(value) => {
                any_of(&operands[2..]).map(|it| if it.power < LEAST_NORMAL { Floor::zero_or(LEAST_NORMAL) } else { it })
            }
            Some(LLVMSelect) => any_of(&operands[1..]),
            Some(LLVMBitCast | LLVMFNeg | LLVMPHI) => any_of(&operands),
            Some(LLVMSIToFP | LLVMUIToFP) => Some(Floor::zero_or(0)),
            Some(LLVMFPExt) if operands[0].ty() == F16 => Some(Floor::zero_or(-24)),
            Some(LLVMCall) if calls(&["fabs", "copysign"]) => any_of(&operands[..1]),
            Some(LLVMCall) if calls(&["minimumnum", "maximumnum"]) => any_of(&operands[..2]),
            Some(LLVMCall) if calls(&["roundeven", "trunc", "floor", "ceil"]) => Some(Floor::zero_or(0)),
            Some(LLVMCall) if calls(&["amdgcn.exp2", "amdgcn.log", "amdgcn.rcp", "amdgcn.rsq", "amdgcn.sqrt"]) => {
                Some(Floor::zero_or(LEAST_NORMAL))
            }
            _ => None,
        };
        known.unwrap_or(Floor::UNKNOWN)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_fused_sum_is_below_its_floor() {
        let mut seed = 1u64;
        let mut next = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            f32::from_bits((seed >> 32) as u32)
        };
        for _ in 0..100_000 {
            let (a, b) = (next(), next());
            for c in [next(), -(a * b), 0.0].into_iter().filter(|c| (a * b * c).is_finite()) {
                let [x, y, z] = [a, b, c].map(|it| Floor::of_bits(it.to_bits()));
                let (floor, sum) = (x.times(y).plus(z).rounded(), f64::from(a.mul_add(b, c).abs()));
                assert!(sum == 0.0 || sum >= 2f64.powi(floor.power), "{a} * {b} + {c}");
            }
        }
    }
}
