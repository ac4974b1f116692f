//! The video instructions: arithmetic on chosen bytes and halves, with room to spare, then saturation and merging.
//!
//! NVIDIA's GPUs compute the scalar forms in sequences of 32-bit steps, and in places not as the manual does. Each
//! comment that names a difference follows the GPU, since that is what programs have been tested on.

use super::Sources;
use super::bits::blend;
use super::compare::compare_integers;
use super::convert::saturate;
use splice_llvm::Value;
use splice_ptx::{Operand, ReduxOp, Selector, Video, VideoOp};

/// An operand's suffix: the width of a part, and the parts that it names, lowest lane first.
fn parts(operand: Option<&Operand>) -> Option<(u32, Vec<u32>)> {
    let (bits, digits, count) = match *operand? {
        Operand::Part { selector: Selector::Bytes { digits, count }, .. } => (8, digits, count),
        Operand::Part { selector: Selector::Halves { digits, count }, .. } => (16, digits, count),
        _ => return None,
    };
    Some((bits, digits[..count.into()].iter().rev().map(|&digit| digit.into()).collect()))
}

/// The start and width of the one part that a scalar operand names.
fn field(operand: Option<&Operand>) -> (u32, u32) {
    parts(operand).map_or((0, 32), |(bits, parts)| (bits * parts[0], bits))
}

pub(super) fn operate<'u>(video: Video, sources: &Sources<'u>, operands: &[Operand]) -> Value<'u> {
    if video.lanes > 1 {
        return in_lanes(video, sources, operands);
    }
    let [a, b] = [(0, video.a), (1, video.b)].map(|(slot, ty)| {
        let (start, bits) = field(operands.get(slot + 1));
        // `vmad` takes a whole word as signed, whatever its type.
        let signed = ty.is_signed() || bits == 32 && matches!(video.op, VideoOp::Mad { .. });
        (sources[slot] >> start).to_width(bits).resize(64, signed)
    });
    if let VideoOp::Mad { plus_one, shift } = video.op {
        return multiply_add(video, [a, b, sources[2]], operands, plus_one, shift.into());
    }
    let (signed, (start, bits)) = (video.d.is_signed(), field(operands.first()));
    let exact = apply(video.op, a, b);
    let is_sum = matches!(video.op, VideoOp::Add | VideoOp::Sub);
    let result = match video.sat {
        // A sum or distance that is too great for an unsigned word wraps around.
        true if (is_sum || video.op == VideoOp::AbsDiff) && !signed && bits == 32 => exact.greatest(0, true) & u32::MAX,
        true => saturate(exact, true, bits, signed),
        false => exact,
    };
    let Some(c) = sources.optional(2) else { return result.to_width(32) };
    // A sum is compared by its low word, extended by the sign; `vset` compares as the type of `a` says.
    let compared = if is_sum { result.to_width(32).resize(64, true) } else { result };
    let signed = if matches!(video.op, VideoOp::Set(_)) { video.a.is_signed() } else { signed };
    match video.secondary {
        Some(ReduxOp::Min) => compared.least(c.resize(64, signed), signed).to_width(32),
        Some(ReduxOp::Max) => compared.greatest(c.resize(64, signed), signed).to_width(32),
        Some(_) => result.to_width(32) + c,
        None => blend(c.like(u32::MAX >> (32 - bits) << start), result.to_width(32) << start, c),
    }
}

/// The operation itself, on signed values that are wide enough for its result.
fn apply<'u>(op: VideoOp, a: Value<'u>, b: Value<'u>) -> Value<'u> {
    let amount = |clamp| if clamp { b.least(32, false) } else { b & 31 };
    match op {
        VideoOp::Add => a + b,
        VideoOp::Sub => a - b,
        VideoOp::AbsDiff => (a - b).abs(),
        VideoOp::Min => a.least(b, true),
        VideoOp::Max => a.greatest(b, true),
        VideoOp::Average => {
            let sum = a + b;
            (sum + 1).unless(sum.is_negative(), sum).shift_right(1, true)
        }
        // The manual's intermediate value has 34 bits.
        VideoOp::Shl { clamp } => (a << amount(clamp)).to_width(34).resize(64, true),
        VideoOp::Shr { clamp } => a.shift_right(amount(clamp), true),
        VideoOp::Mad { .. } => a * b,
        VideoOp::Set(compare) => compare_integers(compare, a, b, true).to_width(a.ty().bits()),
    }
}

fn multiply_add<'u>(
    video: Video,
    [a, b, c]: [Value<'u>; 3],
    operands: &[Operand],
    plus_one: bool,
    shift: u32,
) -> Value<'u> {
    let negated = |index| matches!(operands.get(index), Some(Operand::Part { negated: true, .. }));
    let (negative_product, negative_c) = (negated(1) != negated(2), negated(3));
    let signed = video.a.is_signed() || video.b.is_signed() || negative_product || negative_c;
    let negate = |value: Value<'u>, negative| if negative { -value } else { value };
    let sum = negate(a * b, negative_product) + negate(c.resize(64, true), negative_c) + u32::from(plus_one);
    let sum = sum.shift_right(shift, signed);
    if video.sat { saturate(sum, true, 32, signed) } else { sum }.to_width(32)
}

/// The SIMD forms. A selector counts parts through `a` and then `b`.
fn in_lanes<'u>(video: Video, sources: &Sources<'u>, operands: &[Operand]) -> Value<'u> {
    let lanes = u32::from(video.lanes);
    let bits = 32 / lanes;
    let chosen = |index, first| parts(operands.get(index)).map_or_else(|| (first..first + lanes).collect(), |it| it.1);
    let (written, a_parts, b_parts) = (chosen(0, 0), chosen(1, 0), chosen(2, lanes));
    let part = |index: u32, signed| {
        (sources[(index / lanes) as usize] >> (index % lanes * bits)).to_width(bits).resize(32, signed)
    };
    written.into_iter().fold(sources[2], |d, lane| {
        let (a, b) = (a_parts[lane as usize], b_parts[lane as usize]);
        let exact = apply(video.op, part(a, video.a.is_signed()), part(b, video.b.is_signed()));
        let result = if video.sat { saturate(exact, true, bits, video.d.is_signed()) } else { exact };
        let place = lane * bits;
        if video.secondary.is_some() {
            d + result
        } else {
            blend(d.like(((1u32 << bits) - 1) << place), result << place, d)
        }
    })
}
