//! Packs FP8 conversions as they are made. The instruction writes either half of a word and keeps the other, so
//! joining two results costs nothing.

use splice_llvm::LLVMOpcode::*;
use splice_llvm::{I16, I32, Unit, Value};

const CONVERSION: &str = "llvm.amdgcn.cvt.pk.fp8.f32";

pub(crate) fn pack_fp8(unit: &Unit) {
    let Some(conversion) = unit.function(CONVERSION) else { return };
    for call in conversion.users().into_iter().filter(|call| call.operand(3).constant() == Some(0)) {
        let halves = call.users().into_iter().filter(|it| it.is(LLVMTrunc) && it.ty() == I16);
        for (pair, low) in halves.flat_map(as_upper_half) {
            unit.enter_before(pair);
            let sources = call.operands();
            let low = if low.is(LLVMTrunc) { low.operand(0) } else { low }.to_width(32);
            pair.replace_uses(conversion.call(&[sources[0], sources[1], low, unit.bool(true)]).view(pair.ty()));
        }
    }
}

/// The words that have `half` on top, each with its lower half.
fn as_upper_half(half: Value<'_>) -> Vec<(Value<'_>, Value<'_>)> {
    let is = |value: Value<'_>, opcode, last| {
        value.is(opcode) && value.operands().last().and_then(|it| it.constant()) == Some(last)
    };
    let mut found = Vec::new();
    for user in half.users() {
        if user.ty() == I16.times(2) && is(user, LLVMInsertElement, 1) && is(user.operand(0), LLVMInsertElement, 0) {
            found.push((user, user.operand(0).operand(1)));
        }
        // `low | high << 16`, as C writes it.
        let widened = if user.is(LLVMZExt) && user.ty() == I32 { user.users() } else { Vec::new() };
        for shifted in widened.into_iter().filter(|&it| is(it, LLVMShl, 16)) {
            for word in shifted.users().into_iter().filter(|it| it.is(LLVMOr)) {
                let low = word.operands().into_iter().find(|it| it.is(LLVMZExt) && it.operand(0).ty() == I16);
                found.extend(low.map(|low| (word, low.operand(0))));
            }
        }
    }
    found
}
