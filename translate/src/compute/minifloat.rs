//! `cvt` to and from pairs of floats of 8 bits and fewer.

use super::Sources;
use super::float::read;
use splice_arch::Facts;
use splice_llvm::{F16, F32, I32, Ty, Value};
use splice_ptx::{Cvt, Rounding, Type};

/// A sign, an exponent and a fraction, with subnormals.
#[derive(Clone, Copy)]
struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    greatest: f64,
}

impl Format {
    fn of(ty: Type) -> Option<Self> {
        let (exponent_bits, fraction_bits, greatest) = match ty {
            Type::E4m3x2 => (4, 3, 448.0),
            Type::E5m2x2 => (5, 2, 57344.0),
            Type::E2m3x2 => (2, 3, 7.5),
            Type::E3m2x2 => (3, 2, 28.0),
            Type::E2m1x2 => (2, 1, 6.0),
            _ => return None,
        };
        Some(Self { exponent_bits, fraction_bits, greatest })
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn sign_bit(self) -> u32 {
        self.exponent_bits + self.fraction_bits
    }

    /// What a NaN becomes: FP8's NaN, or the greatest value of a format that has none.
    fn all_ones(self) -> u32 {
        (1 << self.sign_bit()) - 1
    }
}

/// `None` unless the conversion is one of this file's.
pub(super) fn convert<'u>(facts: &Facts, cvt: Cvt, sources: &Sources<'u>) -> Option<Value<'u>> {
    let pair = || match sources.optional(1) {
        Some(low) => low.unit.vector(&[low.view(F32), sources[0].view(F32)]),
        None => read(cvt.from, sources[0]),
    };
    Some(match (cvt.from, cvt.to) {
        (Type::Ue8m0x2, _) => from_power(sources[0]),
        (_, Type::Ue8m0x2) => to_power(cvt, pair()),
        (_, Type::E4m3x2) if facts.ocp_fp8 => encode_e4m3_in_hardware(pair(), cvt.relu),
        (from, to) => match Format::of(to) {
            Some(format) => {
                let codes = encode(format, pair(), cvt.relu);
                (codes.element(0) | (codes.element(1) << (to.bits() / 2))).to_width(to.bits())
            }
            None => {
                let halves = decode(facts, from, Format::of(from)?, sources[0]);
                let halves = if cvt.relu { super::float::rectify(halves) } else { halves };
                if to == Type::Bf16x2 { halves.to_precision(32).map(super::convert::upper_half) } else { halves }
            }
        },
    })
}

/// The hardware does not saturate, and gives 0xff for a NaN where PTX has 0x7f. It does give 0x7f for a value that
/// is too great, so a NaN is turned into one of those.
fn encode_e4m3_in_hardware(pair: Value<'_>, relu: bool) -> Value<'_> {
    let unit = pair.unit;
    let clamped = pair.apply("llvm.maximum", &[pair.like(if relu { 0.0 } else { -448.0 })]);
    let clamped = clamped.apply("llvm.minimum", &[pair.like(448.0)]).apply("llvm.minnum", &[pair.like(512.0)]);
    let [low, high] = [0, 1].map(|index| clamped.element(index).to_precision(32));
    unit.intrinsic("llvm.amdgcn.cvt.pk.fp8.f32", &[], &[low, high, unit.undefined(I32), unit.bool(false)]).to_width(16)
}

/// The code of each float, rounded to nearest and saturated.
fn encode(format: Format, pair: Value<'_>, relu: bool) -> Value<'_> {
    let width = pair.ty().bits();
    let fraction_bits = if width == 16 { half::f16::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS } - 1;
    let dropped = fraction_bits - format.fraction_bits;
    let bits_of = |value: f64| pair.like(value).to_bits();
    let bits = if relu { pair.to_bits().greatest(0, true) } else { pair.to_bits() };
    let magnitude = bits.view(pair.ty()).abs().to_bits().least(bits_of(format.greatest), false);
    let code = if (width, format.exponent_bits) == (16, 5) {
        (magnitude + ((magnitude >> dropped) & 1) + ((1u32 << (dropped - 1)) - 1)) >> dropped
    } else {
        // Adding a power of two whose last place is the format's makes the adder round, subnormals included.
        let least_normal = bits_of(2f64.powi(1 - format.bias()));
        let power = (magnitude & bits_of(f64::INFINITY)).greatest(least_normal, false);
        let ballast = power + (dropped << fraction_bits);
        let steps = (magnitude.view(pair.ty()) + ballast.view(pair.ty())).to_bits() - ballast;
        steps + ((power - least_normal) >> dropped)
    };
    let sign = (bits >> (width - 1 - format.sign_bit())) & (1u32 << format.sign_bit());
    (code | sign).unless(pair.is_nan(), format.all_ones())
}

/// Two codes as two f16, which is exact.
fn decode<'u>(facts: &Facts, ty: Type, format: Format, packed: Value<'u>) -> Value<'u> {
    let unit = packed.unit;
    if ty == Type::E4m3x2 && facts.ocp_fp8 {
        let wide = unit.intrinsic("llvm.amdgcn.cvt.pk.f32.fp8", &[], &[packed.to_width(32), unit.bool(false)]);
        return unit.intrinsic("llvm.amdgcn.cvt.pkrtz", &[], &wide.elements());
    }
    let (word, width) = (packed.to_width(32), ty.bits() / 2);
    let codes = ((word | (word << (16 - width))) & (0x0001_0001_u32 * ((1 << width) - 1))).view(Ty::Int(16, 2));
    if ty == Type::E5m2x2 {
        return (codes << 8).view(F16.times(2));
    }
    let magnitude = codes & format.all_ones();
    let unscaled = (magnitude << (10 - format.fraction_bits)) | (codes >> format.sign_bit() << 15);
    let value = unscaled.view(F16.times(2)) * 2f64.powi(15 - format.bias());
    if ty == Type::E4m3x2 { value.unless(magnitude.equals(format.all_ones()), f64::NAN) } else { value }
}

/// `ue8m0` is an f32's exponent alone; its 0 stands for 2^-127.
fn to_power(cvt: Cvt, pair: Value<'_>) -> Value<'_> {
    let magnitude = pair.abs().to_bits();
    let code = match cvt.round {
        Some(Rounding::Rp) => ((magnitude + 0x7f_ffff) >> 23).unless(magnitude.at_most(0x40_0000, false), 0),
        _ => magnitude >> 23,
    };
    code.least(if cvt.satfinite { 0xfe } else { 0xff }, false).unless(pair.is_nan(), 0xff).to_width(8)
}

fn from_power(packed: Value<'_>) -> Value<'_> {
    let codes = packed.view(Ty::Int(8, 2)).to_width(16);
    (codes << 7).unless(codes.equals(0), 0x0040).unless(codes.equals(0xff), 0x7fff)
}
