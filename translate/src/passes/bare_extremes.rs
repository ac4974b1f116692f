//! Makes `min` and `max` one instruction each. LLVM first quiets every operand that might be a signalling NaN, which
//! PTX treats like any other NaN.

use splice_arch::Facts;
use splice_llvm::{Unit, Value};

const EXTREMES: [&str; 2] = ["llvm.maximumnum.", "llvm.minimumnum."];

pub(crate) fn bare_extremes(unit: &Unit, facts: &Facts) {
    // A target with a mode for this runs with that turned off, and LLVM then quiets nothing.
    if !facts.ieee_mode {
        unit.calls_of(&EXTREMES).into_iter().filter(|&it| is_extreme(it)).for_each(bare);
    }
}

/// With a constant, LLVM may fold two into a clamp or a median, which treat NaN otherwise.
fn is_extreme(value: Value<'_>) -> bool {
    value.calls_any(&EXTREMES)
        && value.ty().total_bits() >= 32
        && value.operands().iter().all(|it| it.is_instruction() || it.parameter_of().is_some())
}

/// The instruction is right for any NaN, and LLVM selects it alone once told that there is none. It must not
/// believe that of the result, so that is hidden unless only other extremes read it.
fn bare(extreme: Value<'_>) {
    extreme.disregard_nan();
    if let Some(next) = extreme.next().filter(|_| !extreme.users().into_iter().all(is_extreme)) {
        extreme.hide(next);
    }
}
