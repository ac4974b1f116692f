//! RDNA's WMMA. The intrinsics of gfx11 and gfx12 differ only in the lengths of their vectors.

use super::halves;
use crate::matrix::form::Element::{self, *};
use splice_llvm::Value;

pub(super) fn k(element: Element, has_fp8: bool) -> Option<usize> {
    (matches!(element, F16 | Bf16 | S8 | U8) || has_fp8 && matches!(element, E4m3 | E5m2)).then_some(16)
}

pub(super) fn emit<'u>(operands: [(Element, &[Value<'u>]); 2], sums: Value<'u>) -> Value<'u> {
    let (ir, types) = (sums.unit, operands.map(|operand| operand.0));
    let [first, second] =
        operands.map(|operand| if operand.0.bits() == 16 { halves(operand) } else { ir.vector(operand.1) });
    let call = |name: &str, arguments: &[Value<'u>]| ir.intrinsic(name, &[sums.ty(), first.ty()], arguments);
    if let [S8 | U8, _] = types {
        let [first_signed, second_signed] = types.map(|element| ir.bool(element == S8));
        return call(
            "llvm.amdgcn.wmma.i32.16x16x16.iu8",
            &[first_signed, first, second_signed, second, sums, ir.bool(false)],
        );
    }
    let suffix = match types {
        [F16, _] => "f16".to_owned(),
        [Bf16, _] => "bf16".to_owned(),
        _ => types.map(|element| if element == E4m3 { "fp8" } else { "bf8" }).join("."),
    };
    call(&format!("llvm.amdgcn.wmma.f32.16x16x16.{suffix}"), &[first, second, sums])
}
