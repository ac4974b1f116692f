//! Float arithmetic whose result PTX defines exactly.

use super::{Arithmetic, Sources, convert};
use splice_llvm::{F32, Ty, Value};
use splice_ptx::{FloatMode, FloatOp, Precision, Rounding, Type};

/// A register's bits as the float, or pair of floats, that they stand for. bf16 is widened to f32.
pub(super) fn read(ty: Type, bits: Value<'_>) -> Value<'_> {
    let lanes = if ty.is_packed() { 2 } else { 1 };
    match ty {
        Type::Bf16 => (bits.to_width(32) << 16).view(F32),
        Type::Bf16x2 => bits.unit.vector(&[bits << 16, bits & 0xffff_0000_u32].map(|half| half.view(F32))),
        _ => bits.view(Ty::Float(ty.element().bits(), lanes)),
    }
}

/// Negative values become +0, and a NaN stays.
pub(super) fn rectify(value: Value<'_>) -> Value<'_> {
    value.apply("llvm.maximum", &[value.like(0.0)])
}

impl<'u> Arithmetic<'u> {
    pub(super) fn float(self, op: FloatOp, ty: Type, mode: FloatMode, sources: &Sources<'u>) -> Value<'u> {
        let is_bf16 = ty.element() == Type::Bf16;
        if is_bf16 && matches!(op, FloatOp::Abs | FloatOp::Neg) {
            let signs = sources[0].like(0x8000_8000_u32);
            return if op == FloatOp::Abs { sources[0] & !signs } else { sources[0] ^ signs };
        }
        let present: Vec<_> = sources.0.iter().flatten().collect();
        let operand = |(index, &&bits): (usize, &&Value<'u>)| match mode.narrow {
            Some(narrow) if index + 1 < present.len() => read(narrow, bits).to_precision(32),
            _ => read(ty, bits),
        };
        let operands: Vec<_> = present.iter().enumerate().map(operand).collect();
        let mut result = match mode.precision {
            Precision::Exact if is_bf16 && op == FloatOp::Fma => self.fma_for_bf16(&operands),
            // `rcp.rn.f64` may be written with `.ftz`, and keeps subnormals all the same.
            Precision::Exact if mode.ftz && ty != Type::F64 => self.exact_flushing(op, mode.round, &operands),
            Precision::Exact => self.exact(op, mode.round, &operands),
            _ => self.approximate(op, mode, &operands),
        };
        if mode.sat {
            result = result.clamp(0.0, 1.0);
        }
        if mode.relu {
            result = rectify(result);
        }
        if !is_bf16 {
            return result;
        }
        // A sum or product of bf16 that is first rounded to f32 still rounds to the right bf16.
        let unrounded = matches!(op, FloatOp::Min { .. } | FloatOp::Max { .. });
        result.map(|value| if unrounded { convert::upper_half(value) } else { convert::to_bf16(value, mode.round) })
    }

    pub(crate) fn exact(self, op: FloatOp, round: Rounding, operands: &[Value<'u>]) -> Value<'u> {
        let a = operands[0];
        match op {
            FloatOp::Add | FloatOp::Sub | FloatOp::Mul | FloatOp::Fma if round != Rounding::Rn => {
                self.in_mode(op, round, operands)
            }
            FloatOp::Add => a + operands[1],
            FloatOp::Sub => a - operands[1],
            FloatOp::Mul => a * operands[1],
            FloatOp::Fma => a.fma(operands[1], operands[2]),
            FloatOp::Div => super::rounding::quotient(a, operands[1], round),
            FloatOp::Rcp => super::rounding::quotient(a.like(1.0), a, round),
            FloatOp::Sqrt => super::rounding::root(a, round),
            FloatOp::Abs => a.abs(),
            FloatOp::Neg => -a,
            FloatOp::Copysign => operands[1].with_sign_of(a),
            FloatOp::Min { nan, xorsign, abs } => {
                extreme(if nan { "llvm.minimum" } else { "llvm.minimumnum" }, abs, xorsign, operands)
            }
            FloatOp::Max { nan, xorsign, abs } => {
                extreme(if nan { "llvm.maximum" } else { "llvm.maximumnum" }, abs, xorsign, operands)
            }
            _ => self.approximate(op, FloatMode::default(), operands),
        }
    }

    /// An f32 that rounds to the same bf16 as the exact `a * b + c`.
    fn fma_for_bf16(self, operands: &[Value<'u>]) -> Value<'u> {
        // Before sm_90 this is how compilers write a sum and a product.
        let [a, b, c] = [operands[0], operands[1], operands[2]];
        if b == b.like(1.0) {
            return a + c;
        }
        if c == c.like(-0.0) {
            return a * b;
        }
        // Of the two neighbours of an inexact result, the odd one cannot lie on a tie of bf16.
        let [down, up] = [Rounding::Rm, Rounding::Rp].map(|round| self.in_mode(FloatOp::Fma, round, operands));
        down.to_bits().has(1).select(down, up)
    }
}

fn extreme<'u>(intrinsic: &str, abs: bool, xorsign: bool, operands: &[Value<'u>]) -> Value<'u> {
    let size = |value: Value<'u>| if abs { value.abs() } else { value };
    let result = operands[1..].iter().fold(size(operands[0]), |best, &next| best.apply(intrinsic, &[size(next)]));
    if xorsign {
        result.with_sign_of((operands[0].to_bits() ^ operands[1].to_bits()).view(result.ty()))
    } else {
        result
    }
}
