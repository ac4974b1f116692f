//! Integer arithmetic, carry chains and dot products.

use super::Sources;
use splice_arch::Facts;
use splice_llvm::{I32, Ty, Value};
use splice_ptx::{CarryOp, Half, IntOp, Type};

pub(super) fn arithmetic<'u>(op: IntOp, ty: Type, sources: &Sources<'u>) -> Value<'u> {
    let signed = ty.is_signed();
    let operand = |slot: usize| if ty.is_packed() { sources[slot].view(Ty::Int(16, 2)) } else { sources[slot] };
    let a = operand(0);
    let add = |a: Value<'u>, b, sat| if sat { a.apply("llvm.sadd.sat", &[b]) } else { a + b };
    let rectify = |value: Value<'u>, relu| if relu { value.greatest(0, true) } else { value };
    match op {
        IntOp::Add { sat } => add(a, operand(1), sat),
        IntOp::Sub { sat: true } => a.apply("llvm.ssub.sat", &[operand(1)]),
        IntOp::Sub { sat: false } => a - operand(1),
        IntOp::Mul(half) => product(half, a, sources[1], signed),
        IntOp::Mad { half, sat } => add(product(half, a, sources[1], signed), sources[2], sat),
        IntOp::Mul24(half) => product_of_24_bits(half, a, sources[1], signed),
        IntOp::Mad24 { half, sat } => add(product_of_24_bits(half, a, sources[1], signed), sources[2], sat),
        IntOp::Sad => a.greatest(sources[1], signed) - a.least(sources[1], signed) + sources[2],
        // The least signed number over -1 is poison to LLVM, which would spoil what is computed from it.
        IntOp::Div => a.quotient(divisor(sources[1]), signed).freeze(),
        IntOp::Rem => a.remainder(divisor(sources[1]), signed).freeze(),
        IntOp::Abs => a.abs(),
        IntOp::Neg => -a,
        IntOp::Min { relu } => rectify(a.least(operand(1), signed), relu),
        IntOp::Max { relu } => rectify(a.greatest(operand(1), signed), relu),
    }
}

/// PTX leaves only the result of a division by zero unspecified. LLVM would take the whole path that leads to it as
/// impossible, and drop the guard of a load that gives the divisor in the other lanes.
fn divisor(value: Value<'_>) -> Value<'_> {
    match value.constant() {
        Some(1..) => value,
        _ => value.greatest(1, false),
    }
}

fn product<'u>(half: Half, a: Value<'u>, b: Value<'u>, signed: bool) -> Value<'u> {
    let bits = a.ty().bits();
    let wide = || a.resize(2 * bits, signed) * b.resize(2 * bits, signed);
    match half {
        Half::Lo => a * b,
        Half::Hi => (wide() >> bits).to_width(bits),
        Half::Wide => wide(),
    }
}

fn product_of_24_bits<'u>(half: Half, a: Value<'u>, b: Value<'u>, signed: bool) -> Value<'u> {
    let [a, b] = [a, b].map(|factor| (factor << 8).shift_right(8, signed));
    if half == Half::Lo { a * b } else { (product(Half::Wide, a, b, signed) >> 16).to_width(32) }
}

/// The result and the new carry flag. The old flag is the last source.
///
/// The flag is the adder's own, as on NVIDIA's hardware: a subtraction adds the complement, so there it is set when
/// nothing was borrowed. Only a chain that mixes additions and subtractions can tell.
pub(super) fn with_carry<'u>(op: CarryOp, ty: Type, carry_in: bool, sources: &Sources<'u>) -> [Value<'u>; 2] {
    let (a, b) = match op {
        CarryOp::Add | CarryOp::Sub => (sources[0], sources[1]),
        CarryOp::Mad(half) => (product(half, sources[0], sources[1], ty.is_signed()), sources[2]),
    };
    let subtracts = op == CarryOp::Sub;
    let step = |a: Value<'u>, b| {
        let pair = a.apply(if subtracts { "llvm.usub.with.overflow" } else { "llvm.uadd.with.overflow" }, &[b]);
        (pair.field(0), pair.field(1))
    };
    let as_flag = |overflow: Value<'u>| if subtracts { !overflow } else { overflow };
    let (partial, first) = step(a, b);
    if !carry_in {
        return [partial, as_flag(first)];
    }
    let (result, second) = step(partial, as_flag(sources[sources.0.len() - 1]).to_width(ty.bits()));
    [result, as_flag(first | second)]
}

/// `dp4a`, or with a half `dp2a`.
pub(super) fn dot<'u>(facts: &Facts, half: Option<Half>, types: [Type; 2], sources: &Sources<'u>) -> Value<'u> {
    let (a, b, c, unit) = (sources[0], sources[1], sources[2], sources[0].unit);
    let [a_signed, b_signed] = types.map(Type::is_signed);
    let no_clamp = unit.bool(false);
    match (half, a_signed, b_signed) {
        (None, false, false) => unit.intrinsic("llvm.amdgcn.udot4", &[], &[a, b, c, no_clamp]),
        (None, ..) if facts.mixed_sign_dot => {
            unit.intrinsic("llvm.amdgcn.sudot4", &[], &[unit.bool(a_signed), a, unit.bool(b_signed), b, c, no_clamp])
        }
        (None, true, true) => unit.intrinsic("llvm.amdgcn.sdot4", &[], &[a, b, c, no_clamp]),
        _ => {
            let count = if half.is_some() { 2 } else { 4 };
            let first_byte = if half == Some(Half::Hi) { 2 } else { 0 };
            let (a, b) = (a.view(Ty::Int(32 / count, count)), b.view(Ty::Int(8, 4)));
            let factor = |vector: Value<'u>, index, signed| vector.element(index).resize(I32.bits(), signed);
            (0..count).fold(c, |sum, i| sum + factor(a, i, a_signed) * factor(b, first_byte + i, b_signed))
        }
    }
}
