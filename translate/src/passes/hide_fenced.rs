//! Turns an `llvm.arithmetic.fence` into empty assembly, which keeps the back end from folding across it as well.
//! LLVM 22 puts a fence on a uniform value in a scalar register, and then fails to copy a vector unit's result there.
//! Assembly costs registers, so a fence stays where it cannot be on such a result.

use super::{DPP, PRODUCTS};
use crate::analysis::varying_with;
use splice_llvm::{I32, Unit};

pub(crate) fn hide_fenced(unit: &Unit) {
    let varying = varying_with([unit.calls_of(&PRODUCTS), unit.calls_of(&[DPP])].concat());
    for fence in unit.calls_of(&["llvm.arithmetic.fence"]) {
        let value = fence.operand(0);
        if varying.contains(&value) || !value.is_instruction() {
            continue;
        }
        unit.enter_before(fence);
        let is_word = value.ty().total_bits() == 32;
        fence.becomes(match value.ty().lanes() {
            2 if is_word => value.view(I32).hidden('v').view(value.ty()),
            _ => value.map(|element| element.hidden('v')),
        });
    }
}
