//! Rounding towards zero, down and up.
//!
//! LLVM moves float instructions across a write of the mode register. So a sum or product changes the mode, computes
//! and changes it back inside one piece of assembly. Anything else is rounded to nearest and then moved one step.

use super::Arithmetic;
use splice_llvm::{I32, Value};
use splice_ptx::{FloatOp, Rounding};

/// Four bits of the mode register: the instruction that sets them, where they lie, and what they otherwise hold.
struct Field {
    instruction: &'static str,
    offset: u32,
    usual: u32,
}

const ROUNDING: Field = Field { instruction: "s_round_mode", offset: 0, usual: 0 };
const SUBNORMALS: Field = Field { instruction: "s_denorm_mode", offset: 4, usual: 0b1111 };

impl<'u> Arithmetic<'u> {
    /// `add`, `sub`, `mul` or `fma` of f32 or f64 in a directed mode.
    pub(super) fn in_mode(self, op: FloatOp, round: Rounding, operands: &[Value<'u>]) -> Value<'u> {
        // Two bits for f32, and the same two for f64.
        let mode = 0b0101
            * match round {
                Rounding::Rp => 1,
                Rounding::Rm => 2,
                _ => 3,
            };
        self.switched(ROUNDING, mode, op, operands)
    }

    /// The same operations on f32 with `.ftz`, in a kernel that keeps subnormals.
    pub(crate) fn in_flushing_mode(self, op: FloatOp, operands: &[Value<'u>]) -> Value<'u> {
        self.switched(SUBNORMALS, 0b1100, op, operands)
    }

    fn switched(self, field: Field, mode: u32, op: FloatOp, operands: &[Value<'u>]) -> Value<'u> {
        let (ty, Field { instruction, offset, usual }) = (operands[0].ty(), field);
        let (name, arguments) = match op {
            FloatOp::Add => ("add", "$1, $2"),
            FloatOp::Sub => ("add", "$1, -$2"),
            FloatOp::Mul => ("mul", "$1, $2"),
            _ => ("fma", "$1, $2, $3"),
        };
        let operation = format!("v_{name}_f{} $0, {arguments}", ty.bits());
        // LLVM does not guard assembly against hazards, so it waits for its own operands.
        let text = if self.facts.round_mode_instruction {
            let wait = if self.facts.transcendental_hazard { "s_waitcnt_depctr 0xfff\n" } else { "" };
            format!("{wait}{instruction} {mode}\n{operation}\n{instruction} {usual}")
        } else {
            let wait = if self.near_matrices { "s_nop 15\ns_nop 3" } else { "s_nop 1" };
            let set = format!("s_setreg_imm32_b32 hwreg(HW_REG_MODE, {offset}, 4)");
            format!("{wait}\n{set}, {mode}\n{operation}\ns_nop 0\n{set}, {usual}\ns_nop 1")
        };
        let lane = |index| {
            let operands: Vec<_> = operands.iter().map(|operand| operand.element(index)).collect();
            self.unit.assemble(&text, ty.times(1), &operands)
        };
        self.unit.vector(&(0..ty.lanes()).map(lane).collect::<Vec<_>>())
    }
}

/// Whether an inexact value of this sign is rounded away from zero.
pub(super) fn rounds_outward(round: Rounding, negative: Value<'_>) -> Value<'_> {
    match round {
        Rounding::Rm => negative,
        Rounding::Rp => !negative,
        _ => negative.unit.bool(false),
    }
}

/// Corrects a result that was rounded to nearest. `excess` has the sign of its magnitude less the exact one's.
pub(super) fn redirect<'u>(nearest: Value<'u>, excess: Value<'u>, round: Rounding) -> Value<'u> {
    let (outward, bits) = (rounds_outward(round, nearest.is_negative()), nearest.ty().bits());
    let (grow, shrink) = (outward & excess.below(0.0), !outward & excess.above(0.0));
    (nearest.to_bits() + grow.to_width(bits) - shrink.to_width(bits)).view(nearest.ty())
}

/// A magnitude as a fraction in [0.5, 1) and a power of two.
fn take_apart(value: Value<'_>) -> (Value<'_>, Value<'_>) {
    let pair = value.unit.intrinsic("llvm.frexp", &[value.ty(), I32], &[value.abs()]);
    (pair.field(0), pair.field(1).freeze())
}

fn scale<'u>(value: Value<'u>, power: Value<'u>) -> Value<'u> {
    value.unit.intrinsic("llvm.ldexp", &[value.ty(), I32], &[value, power])
}

/// Remainders are taken near 1, where they cannot underflow. A zero, infinity or NaN makes them zero or NaN.
pub(super) fn quotient<'u>(a: Value<'u>, b: Value<'u>, round: Rounding) -> Value<'u> {
    let nearest = a / b;
    if round == Rounding::Rn {
        return nearest;
    }
    let ((a, a_power), (b, b_power)) = (take_apart(a), take_apart(b));
    redirect(nearest, scale(nearest.abs(), b_power - a_power).fma(b, -a), round)
}

pub(super) fn root(a: Value<'_>, round: Rounding) -> Value<'_> {
    let nearest = a.apply("llvm.sqrt", &[]);
    if round == Rounding::Rn {
        return nearest;
    }
    let power = -take_apart(a).1.shift_right(1, true);
    let scaled = scale(nearest, power);
    redirect(nearest, scaled.fma(scaled, -scale(a, power + power)), round)
}
