//! Floating-point sums, products, scaling and rounding to integers.

use super::extremes::Float;
use crate::float::{Format, Half, Mode, power_of_two};

/// The output modifier `clamp`.
#[inline(always)]
fn unit_interval(mode: Mode, value: f64) -> f64 {
    let nan = if mode.has(Mode::DX10_CLAMP) { 0.0 } else { value };
    if value > 0.0 {
        value.min(1.0)
    } else if value.is_nan() {
        nan
    } else {
        0.0
    }
}

/// What the output modifiers that scale leave of a product, in any mode: a subnormal or -0 becomes +0.
fn scaled<T: Float>(product: T) -> T {
    if product.raw() & T::FORMAT.infinity() == 0 { T::from_raw(0) } else { product }
}

/// Before gfx12 those modifiers do nothing in IEEE mode, or where results may be subnormal.
fn scaled_if_allowed<T: Float>(mode: Mode, value: T, product: T) -> T {
    if mode.has(Mode::IEEE) || !mode.flushes_results(T::FORMAT) { value } else { scaled(product) }
}

/// The part above the floor, which stays below one by at least `last_place`.
fn fraction(value: f64, last_place: i32) -> f64 {
    let part = value - value.floor();
    if part.is_nan() { part } else { part.min(1.0 - power_of_two(last_place)) }
}

fn mantissa(value: f64) -> f64 {
    if value.is_finite() { libm::frexp(value).0 } else { value }
}

fn exponent(value: f64) -> i32 {
    if value.is_finite() { libm::frexp(value).1 } else { 0 }
}

/// A product, then a sum, each rounded, with subnormals flushed in every mode.
fn unfused(mode: Mode, a: Half, b: Half, c: Half) -> Half {
    let flush = |value: Half| Half(Format::F16.flush(value.0.into()) as u16);
    flush(mode.add16(flush(mode.half(flush(a).get() * flush(b).get())), flush(c)))
}

/// The face, the two coordinates on it and twice the major axis, for a direction into a cube map.
fn cube(x: f32, y: f32, z: f32) -> [f32; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, 2.0 * z] } else { [4.0, x, -y, 2.0 * z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, 2.0 * y] } else { [2.0, x, z, 2.0 * y] }
    } else if x < 0.0 {
        [1.0, z, -y, 2.0 * x]
    } else {
        [0.0, -z, -y, 2.0 * x]
    }
}

operations! { m;
    [add_halves] "v_add_f16 v_pk_add_f16 s_add_f16" (a: Half, b: Half) -> Half = m.add16(a, b);
    [subtract_halves] "v_sub_f16 s_sub_f16" (a: Half, b: Half) -> Half = m.add16(a, b.negated());
    [multiply_halves] "v_mul_f16 v_pk_mul_f16 s_mul_f16" (a: Half, b: Half) -> Half = m.half(a.get() * b.get());
    [fma_halves] "v_fma_f16 v_fma_legacy_f16 v_fmac_f16 v_fmaak_f16 v_fmamk_f16 v_pk_fma_f16 v_pk_fmac_f16 s_fmac_f16"
        (a: Half, b: Half, c: Half) -> Half = m.fma16(a, b, c);
    slow "v_mad_f16 v_mad_legacy_f16 v_mac_f16 v_madak_f16 v_madmk_f16" (a: Half, b: Half, c: Half) -> Half =
        unfused(m, a, b, c);

    fast "v_add_f32 s_add_f32" (a: f32, b: f32) -> f32 = m.add32(a, b);
    fast "v_sub_f32 s_sub_f32" (a: f32, b: f32) -> f32 = m.add32(a, -b);
    fast "v_mul_f32 s_mul_f32" (a: f32, b: f32) -> f32 = m.mul32(a, b);
    fast "v_fma_f32 v_fmac_f32 v_fmaak_f32 v_fmamk_f32 s_fmac_f32 s_fmaak_f32 s_fmamk_f32"
        (a: f32, b: f32, c: f32) -> f32 = m.fma32(a, b, c);
    slow "v_mul_dx9_zero_f32 v_mul_legacy_f32" (a: f32, b: f32) -> f32 =
        if a == 0.0 || b == 0.0 { 0.0 } else { m.mul32(a, b) };
    slow "v_mullit_f32" (a: f32, b: f32, c: f32) -> f32 = match (b > f32::MIN && c > 0.0, a == 0.0 || b == 0.0) {
        (false, _) => f32::MIN,
        (true, true) => 0.0,
        (true, false) => m.mul32(a, b),
    };
    slow "v_fma_dx9_zero_f32 v_fmac_dx9_zero_f32" (a: f32, b: f32, c: f32) -> f32 =
        if a == 0.0 || b == 0.0 { m.add32(0.0, c) } else { m.fma32(a, b, c) };

    fast "v_add_f64" (a: f64, b: f64) -> f64 = m.add64(a, b);
    fast "v_mul_f64" (a: f64, b: f64) -> f64 = m.mul64(a, b);
    fast "v_fma_f64 v_fmac_f64" (a: f64, b: f64, c: f64) -> f64 = m.fma64(a, b, c);

    slow "scale_f16" (a: Half, b: Half) -> Half = scaled(m.half(a.get() * b.get()));
    slow "scale_f32" (a: f32, b: f32) -> f32 = scaled(m.mul32(a, b));
    slow "scale_f64" (a: f64, b: f64) -> f64 = scaled(m.mul64(a, b));
    slow "scale_f16:if_allowed" (a: Half, b: Half) -> Half = scaled_if_allowed(m, a, m.half(a.get() * b.get()));
    slow "scale_f32:if_allowed" (a: f32, b: f32) -> f32 = scaled_if_allowed(m, a, m.mul32(a, b));
    slow "scale_f64:if_allowed" (a: f64, b: f64) -> f64 = scaled_if_allowed(m, a, m.mul64(a, b));
    slow "clamp_f16" (a: Half) -> Half = Half::nearest(unit_interval(m, a.get().into()) as f32);
    fast "clamp_f32" (a: f32) -> f32 = unit_interval(m, a.into()) as f32;
    slow "clamp_f64" (a: f64) -> f64 = unit_interval(m, a);

    slow "v_ldexp_f16" (a: Half, b: i16) -> Half = m.half(a.get() * power_of_two(b.clamp(-60, 60).into()) as f32);
    fast "v_ldexp_f32" (a: f32, b: i32) -> f32 = m.single(f64::from(a) * power_of_two(b.clamp(-400, 400)), Format::F32);
    slow "v_ldexp_f64" (a: f64, b: i32) -> f64 = f64::from_bits(Format::F64.scaled(a, b, m.rounding(Format::F64)));
    slow "v_frexp_mant_f16" (a: Half) -> Half = Half::nearest(mantissa(a.get().into()) as f32);
    slow "v_frexp_mant_f32" (a: f32) -> f32 = mantissa(a.into()) as f32;
    slow "v_frexp_mant_f64" (a: f64) -> f64 = mantissa(a);
    slow "v_frexp_exp_i16_f16" (a: Half) -> i16 = exponent(a.get().into()) as i16;
    slow "v_frexp_exp_i32_f32" (a: f32) -> i32 = exponent(a.into());
    slow "v_frexp_exp_i32_f64" (a: f64) -> i32 = exponent(a);

    slow "v_floor_f16 s_floor_f16" (a: Half) -> Half = Half::nearest(a.get().floor());
    slow "v_ceil_f16 s_ceil_f16" (a: Half) -> Half = Half::nearest(a.get().ceil());
    slow "v_trunc_f16 s_trunc_f16" (a: Half) -> Half = Half::nearest(a.get().trunc());
    slow "v_rndne_f16 s_rndne_f16" (a: Half) -> Half = Half::nearest(a.get().round_ties_even());
    slow "v_fract_f16" (a: Half) -> Half = m.half(fraction(a.get().into(), -11) as f32);
    fast "v_floor_f32 s_floor_f32" (a: f32) -> f32 = a.floor();
    slow "v_ceil_f32 s_ceil_f32" (a: f32) -> f32 = a.ceil();
    fast "v_trunc_f32 s_trunc_f32" (a: f32) -> f32 = a.trunc();
    fast "v_rndne_f32 s_rndne_f32" (a: f32) -> f32 = a.round_ties_even();
    slow "v_fract_f32" (a: f32) -> f32 = m.single(fraction(a.into(), -24), Format::F32);
    slow "v_floor_f64" (a: f64) -> f64 = a.floor();
    slow "v_ceil_f64" (a: f64) -> f64 = a.ceil();
    slow "v_trunc_f64" (a: f64) -> f64 = a.trunc();
    slow "v_rndne_f64" (a: f64) -> f64 = a.round_ties_even();
    slow "v_fract_f64" (a: f64) -> f64 = fraction(a, -53);

    slow "v_cubeid_f32" (a: f32, b: f32, c: f32) -> f32 = cube(a, b, c)[0];
    slow "v_cubesc_f32" (a: f32, b: f32, c: f32) -> f32 = cube(a, b, c)[1];
    slow "v_cubetc_f32" (a: f32, b: f32, c: f32) -> f32 = cube(a, b, c)[2];
    slow "v_cubema_f32" (a: f32, b: f32, c: f32) -> f32 = cube(a, b, c)[3];
}
