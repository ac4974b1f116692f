//! Makes a saturating conversion to 32 bits one instruction. The hardware saturates as PTX does, but LLVM 22 compares
//! and selects as well. It calls a plain conversion that overflows poison, and the optimiser sees through a fence, so
//! the plain one is written only now, and shown neither the value nor the result.

use splice_llvm::{I32, Unit};

pub(crate) fn bare_conversions(unit: &Unit) {
    for (name, signed) in [("llvm.fptosi.sat.", true), ("llvm.fptoui.sat.", false)] {
        for call in unit.calls_of(&[name]).into_iter().filter(|call| call.ty().bits() == 32) {
            let value = call.operand(0);
            if value.ty().is_float() && value.ty().bits() >= 32 {
                unit.enter_before(call);
                call.becomes(value.map(|it| it.apply("llvm.arithmetic.fence", &[]).to_integer(I32, signed).freeze()));
            }
        }
    }
}
