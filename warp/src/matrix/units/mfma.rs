//! CDNA3's MFMA. Its FP8 is FNUZ, which has no -0 and other NaNs, so PTX's FP8 is widened to f16: here, in the
//! unit's layout, so that the narrow words are the ones that cross lanes or come straight from a load.

use super::halves;
use crate::matrix::form::Element::{self, *};
use crate::matrix::widen::widen;
use splice_llvm::{I64, Ty, Value};

pub(super) fn k(a: Element, b: Element) -> Option<usize> {
    match (a, b) {
        (F16 | Bf16, _) => Some(16),
        (S8, S8) | (E4m3 | E5m2, _) => Some(32),
        (Tf32, _) => Some(8),
        (F64, _) => Some(4),
        _ => None,
    }
}

pub(super) fn emit<'u>(operands: [(Element, &[Value<'u>]); 2], sums: Value<'u>) -> Value<'u> {
    let ir = sums.unit;
    let (name, [first, second]) = match operands[0].0 {
        E4m3 | E5m2 => {
            return (0..operands[0].1.len()).fold(sums, |sums, index| {
                let [first, second] = operands.map(|(element, words)| widen(words[index], element));
                emit([(F16, &first), (F16, &second)], sums)
            });
        }
        F16 => ("f32.16x16x16f16", operands.map(|operand| halves(operand))),
        Bf16 => ("f32.16x16x16bf16.1k", operands.map(|operand| halves(operand))),
        S8 => ("i32.16x16x32.i8", operands.map(|operand| ir.join(operand.1, I64))),
        Tf32 => ("f32.16x16x8.xf32", operands.map(|operand| cut_to_tf32(operand.1))),
        _ => ("f64.16x16x4f64", operands.map(|operand| operand.1[0])),
    };
    let no_broadcast = ir.word(0);
    ir.intrinsic(
        &format!("llvm.amdgcn.mfma.{name}"),
        &[],
        &[first, second, sums, no_broadcast, no_broadcast, no_broadcast],
    )
}

/// PTX ignores the low bits. AMD's guide does not say whether the unit cuts them or rounds.
fn cut_to_tf32<'u>(words: &[Value<'u>]) -> Value<'u> {
    let cut: Vec<_> = words.iter().flat_map(|&word| widen(word, Tf32)).collect();
    cut[0].unit.join(&cut, Ty::Float(32, cut.len() as u32))
}
