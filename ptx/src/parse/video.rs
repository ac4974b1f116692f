//! The signs and selectors that the operands of a video instruction may have.

use crate::{Operand, Selector, Video, VideoOp};

/// The operands are `d, a, b, c`.
pub fn check(video: Video, operands: &[Operand]) -> Result<(), &'static str> {
    let (is_mad, negates) = match video.op {
        VideoOp::Mad { plus_one, .. } => (true, !plus_one),
        _ => (false, false),
    };
    for (index, operand) in operands.iter().enumerate() {
        let &Operand::Part { selector, negated, .. } = operand else { continue };
        if negated && (!negates || index == 0) {
            return Err("cannot negate that operand");
        }
        let (parts, digits) = match &selector {
            Selector::Whole => continue,
            Selector::Bytes { digits, count } => (4, &digits[..usize::from(*count)]),
            Selector::Halves { digits, count } => (2, &digits[..usize::from(*count)]),
        };
        let fits = match (video.lanes, index) {
            (_, 3) => false,
            (1, 0) if is_mad || video.secondary.is_some() => false,
            (1, _) => matches!(digits, &[digit] if digit < parts),
            (lanes, 0) => lanes == parts && digits[0] < parts && digits.is_sorted_by(|a, b| a > b),
            (lanes, _) => {
                lanes == parts && digits.len() == parts.into() && digits.iter().all(|&digit| digit < 2 * parts)
            }
        };
        if !fits {
            return Err("cannot take that selector");
        }
    }
    let is_negated = |index: usize| matches!(operands[index], Operand::Part { negated: true, .. });
    if is_negated(1) != is_negated(2) && is_negated(3) {
        return Err("may negate the product or the addend, but not both");
    }
    if matches!(operands, [Operand::Part { .. }, .., Operand::Absent]) {
        return Err("needs a fourth operand, to merge a part of its result into");
    }
    Ok(())
}
