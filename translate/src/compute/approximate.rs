//! `.approx` and `.full`, on the hardware's own approximations. Those flush f32 subnormals in every mode, so
//! `.ftz` is one instruction, and the forms without it scale tiny values first.

use super::{Arithmetic, flush};
use splice_llvm::{F32, Value};
use splice_ptx::{FloatMode, FloatOp, Precision};
use std::f64::consts::{LOG2_E, TAU};

/// Lifts every f32 subnormal into the normal range, and has an exact root.
const LIFT: f64 = (1 << 24) as f64;

fn is_tiny(value: Value<'_>) -> Value<'_> {
    value.abs().below(f64::from(f32::MIN_POSITIVE))
}

/// `value * factor` where the condition holds.
fn scaled<'u>(value: Value<'u>, condition: Value<'u>, factor: f64) -> Value<'u> {
    value * value.like(1.0).unless(condition, factor)
}

/// 1 where a value is below a bound, and else 0. The next f32 below is `spacing` away, so none lies on the slope.
/// That is one instruction, and to scale by it takes only products, which issue in pairs.
fn step_below(value: Value<'_>, bound: f64, spacing: f64) -> Value<'_> {
    value.fma(-spacing.recip(), bound / spacing).clamp(0.0, 1.0)
}

/// `factor` where a step is 1, and else 1.
fn factor_at(step: Value<'_>, factor: f64) -> Value<'_> {
    step.fma(factor - 1.0, 1.0)
}

/// Lets LLVM choose a division that is off by at most so many steps.
fn within(steps: f64, quotient: Value<'_>) -> Value<'_> {
    if quotient.is_instruction() { quotient.note("fpmath", &[quotient.unit.float(F32, steps)]) } else { quotient }
}

impl<'u> Arithmetic<'u> {
    pub(super) fn approximate(self, op: FloatOp, mode: FloatMode, operands: &[Value<'u>]) -> Value<'u> {
        let a = operands[0];
        match (op, a.ty().bits()) {
            (FloatOp::Div, _) => self.divide(mode, a, operands[1]),
            (_, 64) => of_f64(op, mode.ftz, a),
            // What f32 flushes is far below the range of f16.
            (_, 16) => a.map(|a| of_f32(op, true, a.to_precision(32)).to_precision(16)),
            _ => a.map(|a| of_f32(op, mode.ftz, a)),
        }
    }

    fn divide(self, mode: FloatMode, a: Value<'u>, b: Value<'u>) -> Value<'u> {
        let a = self.flush_source(a, mode.ftz);
        let quotient = match (mode.precision, mode.ftz) {
            (Precision::Full, _) => {
                // The divisor alone decides the scale, so quotients that share it cost two products each.
                let b = self.flush_source(b, mode.ftz);
                let scale = b.like(1.0).unless(b.abs().above(2f64.powi(126)), 0.25);
                let scale = if mode.ftz { scale } else { scale.unless(is_tiny(b), LIFT) };
                a * scale * (b * scale).apply("llvm.amdgcn.rcp", &[])
            }
            (_, true) => a * b.apply("llvm.amdgcn.rcp", &[]),
            (_, false) => scaled(a, is_tiny(b), LIFT) * scaled(b, is_tiny(b), LIFT).apply("llvm.amdgcn.rcp", &[]),
        };
        self.flush_result(quotient, mode.ftz)
    }
}

fn of_f32(op: FloatOp, ftz: bool, a: Value<'_>) -> Value<'_> {
    let root = |intrinsic, undo| match ftz {
        true => a.apply(intrinsic, &[]),
        false => {
            let small = step_below(a.abs(), 2f64.powi(-64), 2f64.powi(-88));
            (a * factor_at(small, LIFT)).apply(intrinsic, &[]) * factor_at(small, undo)
        }
    };
    match op {
        FloatOp::Rcp if ftz => a.apply("llvm.amdgcn.rcp", &[]),
        FloatOp::Rcp => within(1.0, a.like(1.0) / a),
        FloatOp::Sqrt => root("llvm.amdgcn.sqrt", LIFT.sqrt().recip()),
        FloatOp::Rsqrt => root("llvm.amdgcn.rsq", LIFT.sqrt()),
        // The hardware counts angles in turns.
        FloatOp::Sin => (a * TAU.recip()).apply("llvm.amdgcn.sin", &[]),
        FloatOp::Cos => (a * TAU.recip()).apply("llvm.amdgcn.cos", &[]),
        FloatOp::Lg2 => a.apply(if ftz { "llvm.amdgcn.log" } else { "llvm.log2" }, &[]),
        FloatOp::Ex2 if ftz => a.apply("llvm.amdgcn.exp2", &[]),
        FloatOp::Ex2 => {
            let small = step_below(a, -126.0, 2f64.powi(-17));
            small.fma(LIFT.log2(), a).apply("llvm.amdgcn.exp2", &[]) * factor_at(small, LIFT.recip())
        }
        _ => {
            let exponential = (a * (2.0 * LOG2_E)).apply("llvm.amdgcn.exp2", &[]);
            let tanh = (exponential + 1.0).apply("llvm.amdgcn.rcp", &[]).fma(-2.0, 1.0);
            // Near zero that difference cancels, and tanh(a) is a to 15 bits.
            tanh.unless(a.abs().below(1.0 / 128.0), a)
        }
    }
}

fn of_f64(op: FloatOp, ftz: bool, a: Value<'_>) -> Value<'_> {
    let intrinsic = if op == FloatOp::Rcp { "llvm.amdgcn.rcp" } else { "llvm.amdgcn.rsq" };
    if ftz {
        // These forms read and write only the upper word.
        let upper = |value| (Value::to_bits(flush(value)) & (u64::MAX << 32)).view(a.ty());
        return upper(upper(a).apply(intrinsic, &[]));
    }
    // One step of third order takes the hardware's estimate of 1/sqrt(a) to full precision.
    let estimate = a.apply(intrinsic, &[]);
    let error = (-estimate * a).fma(estimate, 1.0);
    (estimate * error).fma(error.fma(0.375, 0.5), estimate).unless(error.is_nan(), estimate)
}
