//! `cvt` between integers and the floats of 16 bits and more.

use super::float::{read, rectify};
use super::rounding::{redirect, rounds_outward};
use super::subnormals::flush_rounded;
use super::{Arithmetic, Sources, minifloat};
use splice_llvm::{F32, F64, I16, Ty, Value};
use splice_ptx::{Cvt, Rounding, Type};

/// Brings an integer into the range of another type, at its own width.
pub(super) fn saturate(value: Value<'_>, from_signed: bool, bits: u32, signed: bool) -> Value<'_> {
    let range = |bits: u32, signed| {
        if signed { (-1i128 << (bits - 1), (1i128 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) }
    };
    // No value here needs more than 100 bits.
    let (own, wanted) = (range(value.ty().bits().min(100), from_signed), range(bits, signed));
    let value = if wanted.0 > own.0 { value.greatest(wanted.0, true) } else { value };
    if wanted.1 < own.1 { value.least(wanted.1, from_signed) } else { value }
}

/// `cvt.pack.sat`: `b` lowest, then `a`, then the low bits of `c`.
pub(super) fn pack<'u>(to: Type, sources: &Sources<'u>) -> Value<'u> {
    let bits = to.bits();
    let field = |slot: usize| saturate(sources[slot], true, bits, to.is_signed()) & ((1u32 << bits) - 1);
    let pair = (field(0) << bits) | field(1);
    sources.optional(2).filter(|_| bits < 16).map_or(pair, |c| pair | (c << (2 * bits)))
}

pub(super) fn upper_half(value: Value<'_>) -> Value<'_> {
    (value.to_bits() >> 16).to_width(16)
}

/// An f32's bits with the lowest `dropped` ones rounded away; those are left with any value.
fn round_off(value: Value<'_>, dropped: u32, round: Rounding) -> Value<'_> {
    let (bits, half) = (value.to_bits(), 1u32 << (dropped - 1));
    let rounded = match round {
        Rounding::Rn => bits + ((bits >> dropped) & 1) + (half - 1),
        Rounding::Rna => bits + half,
        _ => bits.unless(rounds_outward(round, bits.is_negative()), bits + (2 * half - 1)),
    };
    rounded.unless(value.is_nan(), i32::MAX)
}

pub(crate) fn to_bf16(value: Value<'_>, round: Rounding) -> Value<'_> {
    upper_half(round_off(value, 16, round))
}

/// A float at a lower precision.
fn narrow(value: Value<'_>, bits: u32, round: Rounding) -> Value<'_> {
    if (bits, round) == (16, Rounding::Rz) {
        return value.unit.intrinsic("llvm.amdgcn.cvt.pkrtz", &[], &[value, value]).element(0);
    }
    let nearest = value.to_precision(bits);
    if round == Rounding::Rn {
        return nearest;
    }
    redirect(nearest, nearest.to_precision(value.ty().bits()).abs() - value.abs(), round)
}

/// An f32 that rounds to any narrower type as `value` does: cut short, and made odd if that lost anything.
fn sticky_f32(value: Value<'_>) -> Value<'_> {
    if value.ty() != F64 {
        return value.to_precision(32);
    }
    let cut = narrow(value, 32, Rounding::Rz);
    (cut.to_bits() | cut.to_precision(64).differs(value).to_width(32)).view(F32)
}

/// An integer as f32 or f64 in a directed mode, or with none as a [sticky](sticky_f32) value.
fn integer_to_float(value: Value<'_>, signed: bool, ty: Ty, round: Option<Rounding>) -> Value<'_> {
    let (bits, precision) = (value.ty().bits(), if ty == F64 { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS });
    if bits <= precision || round == Some(Rounding::Rn) {
        return value.to_float(ty, signed);
    }
    let (negative, magnitude) =
        if signed { (value.is_negative(), value.abs()) } else { (value.unit.bool(false), value) };
    let excess = value.like(bits - precision).apply("llvm.usub.sat", &[magnitude.leading_zeros()]);
    let kept = magnitude >> excess << excess;
    let (cut, inexact) = (kept.to_float(ty, false).to_bits(), kept.differs(magnitude));
    let rounded = match round {
        Some(round) => cut + (inexact & rounds_outward(round, negative)).to_width(ty.bits()),
        None => cut | inexact.to_width(ty.bits()),
    };
    rounded.view(ty).unless(negative, -rounded.view(ty))
}

fn float_to_integer(value: Value<'_>, to: Type) -> Value<'_> {
    let (unit, bits, signed) = (value.unit, to.bits(), to.is_signed());
    let value = value.to_precision(value.ty().bits().max(32));
    let intrinsic = if signed { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
    let whole = unit.intrinsic(intrinsic, &[Ty::int(bits.max(32)), value.ty()], &[value]);
    let result = saturate(whole, signed, bits, signed).to_width(bits);
    if bits == 64 || value.ty() == F64 { result.unless(value.is_nan(), 1u64 << (bits - 1)) } else { result }
}

fn to_whole(value: Value<'_>, round: Rounding) -> Value<'_> {
    let intrinsic = match round {
        Rounding::Rz => "llvm.trunc",
        Rounding::Rm => "llvm.floor",
        Rounding::Rp => "llvm.ceil",
        Rounding::Rn | Rounding::Rna => "llvm.roundeven",
    };
    value.apply(intrinsic, &[])
}

impl<'u> Arithmetic<'u> {
    pub(super) fn convert(self, cvt: Cvt, sources: &Sources<'u>) -> Value<'u> {
        if let Some(result) = minifloat::convert(self.facts, cvt, sources) {
            return result;
        }
        match sources.optional(1) {
            Some(low) => self.unit.vector(&[low, sources[0]].map(|bits| self.convert_one(cvt, bits))),
            None => self.convert_one(cvt, sources[0]),
        }
    }

    fn convert_one(self, cvt: Cvt, bits: Value<'u>) -> Value<'u> {
        let (from, to, round) = (cvt.from, cvt.to.element(), cvt.round.unwrap_or_default());
        if !from.is_float() {
            let signed = from.is_signed();
            let value = match to {
                Type::F32 | Type::F64 => integer_to_float(bits, signed, Ty::Float(to.bits(), 1), Some(round)),
                Type::F16 if from.bits() <= 16 && round == Rounding::Rn && !cvt.sat => {
                    return bits.resize(16, signed).to_float(Ty::Float(16, 1), signed);
                }
                // An integer that f32 has to round is far beyond the greatest f16.
                Type::F16 => bits.to_float(F32, signed),
                Type::Bf16 => integer_to_float(bits, signed, F32, None),
                _ if cvt.sat => return saturate(bits, signed, to.bits(), to.is_signed()).resize(to.bits(), signed),
                _ => return bits.resize(to.bits(), signed),
            };
            return to_float(cvt, value);
        }
        let mut value = read(from, bits);
        if !to.is_float() {
            let value =
                self.flush_source(value, cvt.ftz && from == Type::F32 && matches!(round, Rounding::Rm | Rounding::Rp));
            return float_to_integer(if round == Rounding::Rz { value } else { to_whole(value, round) }, to);
        }
        if cvt.ftz && from == Type::F64 {
            return flush_rounded(to_float(cvt, value), to_float(cvt, value + value));
        }
        // On its way to f16 NVIDIA's hardware flushes nothing, which shows when it rounds away from zero.
        value = self.flush_result(value, cvt.ftz && from == Type::F32 && to != Type::F16);
        if cvt.integral {
            value = to_whole(value, round);
        }
        self.flush_result(to_float(cvt, value), cvt.ftz && from == Type::Bf16)
    }
}

/// Applies a conversion's limits to a float, and rounds it to the conversion's type.
fn to_float(cvt: Cvt, mut value: Value<'_>) -> Value<'_> {
    let to = cvt.to.element();
    let round = cvt.round.filter(|_| !cvt.integral).unwrap_or_default();
    if cvt.sat {
        value = value.clamp(0.0, 1.0);
    }
    if cvt.relu {
        value = rectify(value);
    }
    if cvt.satfinite {
        let greatest = match to {
            Type::F16 => half::f16::MAX.to_f64(),
            Type::Bf16 => half::bf16::MAX.to_f64(),
            _ => f32::from_bits(0x7f7f_e000).into(),
        };
        value = value.unless(value.abs().above(greatest), value.like(greatest).with_sign_of(value));
    }
    match to {
        Type::Tf32 => round_off(value, 13, round) & !0x1fff,
        Type::Bf16 => to_bf16(sticky_f32(value), round).view(I16),
        _ if to.bits() >= value.ty().bits() => value.to_precision(to.bits()),
        Type::F16 => narrow(sticky_f32(value), 16, round),
        _ => narrow(value, 32, round),
    }
}
