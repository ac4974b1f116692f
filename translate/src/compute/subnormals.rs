//! `.ftz`. A kernel whose f32 arithmetic all flushes runs in the hardware's flushing mode; any other keeps
//! subnormals, and flushes them by hand where it is asked to.

use super::Arithmetic;
use splice_llvm::Value;
use splice_ptx::{AtomOp, Cvt, FloatOp, Op, Rounding, Space, Type};

/// Marks each `select` that flushes, and among them those that follow an operation with `.ftz`, for `spare_flushes`.
pub(crate) const FLUSHED_VALUE: &str = "splice.flushed";
pub(crate) const FLUSHED_RESULT: &str = "splice.flushed.result";

/// What an operation needs of the hardware's f32 mode; of several needs, the greatest wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subnormals {
    #[default]
    Indifferent,
    /// It is cheaper if they are flushed.
    Flushed,
    /// It is wrong unless they are kept.
    Kept,
}

impl Subnormals {
    pub fn of(op: Op) -> Self {
        let by_type = |ty: Type, ftz| match ty.element() {
            Type::F32 if ftz => Self::Flushed,
            // bf16 is computed in f32.
            Type::F32 | Type::Bf16 | Type::Tf32 => Self::Kept,
            _ => Self::Indifferent,
        };
        match op {
            Op::Float { op: FloatOp::Copysign | FloatOp::Sin | FloatOp::Cos | FloatOp::Tanh, .. } => Self::Indifferent,
            Op::Float { op: FloatOp::Abs | FloatOp::Neg, mode, .. } if !mode.ftz => Self::Indifferent,
            // Directed quotients and roots look at a tiny remainder.
            Op::Float { op: FloatOp::Div | FloatOp::Rcp | FloatOp::Sqrt, ty, mode } if mode.round != Rounding::Rn => {
                by_type(ty, false)
            }
            Op::Float { ty, mode, .. } => by_type(ty, mode.ftz),
            Op::Set { comparison, .. } | Op::Setp(comparison) => by_type(comparison.ty, comparison.ftz),
            Op::Slct { by, ftz, .. } => by_type(by, ftz),
            Op::Cvt(cvt) if sees_subnormals(cvt) => {
                let ftz = cvt.ftz && (cvt.integral || !matches!(cvt.round, Some(Rounding::Rm | Rounding::Rp)));
                by_type(cvt.from, ftz).max(by_type(cvt.to, ftz))
            }
            Op::Atom(AtomOp::Add, access) | Op::Red(AtomOp::Add, access) => {
                by_type(access.ty, access.space == Space::Global)
            }
            Op::Mma(mma) | Op::Wmma(mma) if mma.a == Type::Tf32 => Self::Kept,
            _ => Self::Indifferent,
        }
    }
}

/// Whether a conversion's result can depend on the f32 mode.
fn sees_subnormals(cvt: Cvt) -> bool {
    let away_from_zero = matches!(cvt.round, Some(Rounding::Rm | Rounding::Rp));
    match (cvt.from.element(), cvt.to.element()) {
        (from, _) if !from.is_float() => false,
        (Type::F16, _) => false,
        // These only move bits.
        (Type::Bf16, Type::F32) | (Type::F32, Type::Bf16 | Type::Tf32) => cvt.ftz || cvt.sat,
        (_, Type::F32 | Type::F64 | Type::Bf16) => true,
        _ => away_from_zero,
    }
}

/// Turns a subnormal into a zero of its sign, in any mode.
pub(crate) fn flush(value: Value<'_>) -> Value<'_> {
    zero_if(value, value.abs().below(least_normal(value)))
}

fn least_normal(value: Value<'_>) -> f64 {
    match value.ty().bits() {
        16 => half::f16::MIN_POSITIVE.to_f64(),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

fn zero_if<'u>(value: Value<'u>, condition: Value<'u>) -> Value<'u> {
    value.unless(condition, value.like(0.0).with_sign_of(value)).note(FLUSHED_VALUE, &[])
}

/// Flushes a result that was rounded with subnormals kept, given twice the exact value rounded alike.
///
/// Hardware that flushes rounds to full precision first. So it flushes a value just below the least normal one, which
/// the coarser steps of the subnormals would have carried up to that.
pub(super) fn flush_rounded<'u>(result: Value<'u>, doubled: Value<'u>) -> Value<'u> {
    zero_if(result, doubled.abs().below(2.0 * least_normal(result)))
}

impl<'u> Arithmetic<'u> {
    fn mode_flushes(self, value: Value<'u>) -> bool {
        self.flushing && value.ty().bits() == 32
    }

    /// An exact operation with `.ftz`.
    pub(super) fn exact_flushing(self, op: FloatOp, round: Rounding, operands: &[Value<'u>]) -> Value<'u> {
        let operands: Vec<_> = operands.iter().map(|&value| self.flush_source(value, true)).collect();
        let result = self.exact(op, round, &operands);
        // Where an operand overflows by doubling, the result is not near the subnormals.
        let (op, doubled) = match (op, &operands[..]) {
            _ if self.mode_flushes(result) => return self.flush_result(result, true),
            (FloatOp::Mul | FloatOp::Div, &[a, b]) => (op, vec![a + a, b]),
            (FloatOp::Fma, &[a, b, c]) => (op, vec![a + a, b, c + c]),
            (FloatOp::Rcp, &[a]) => (FloatOp::Div, vec![a.like(2.0), a]),
            _ => return flush(result).note(FLUSHED_RESULT, &[]),
        };
        flush_rounded(result, self.exact(op, round, &doubled)).note(FLUSHED_RESULT, &[])
    }

    /// Applies `.ftz` to a value that goes straight into a float instruction.
    pub(super) fn flush_source(self, value: Value<'u>, ftz: bool) -> Value<'u> {
        if ftz && !self.mode_flushes(value) { flush(value) } else { value }
    }

    /// Applies `.ftz` to any value.
    pub(super) fn flush_result(self, value: Value<'u>, ftz: bool) -> Value<'u> {
        match (ftz, self.mode_flushes(value)) {
            (false, _) => value,
            // Free after an instruction that flushes, and it survives where LLVM drops a product with 1.
            (true, true) => value.apply("llvm.canonicalize", &[]),
            (true, false) => flush(value),
        }
    }
}
