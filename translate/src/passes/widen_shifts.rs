//! Shifts a word as 64 bits where the distance may be 32 or more. PTX then gives zero, and the hardware takes the
//! distance modulo the width, so at 32 bits each shift needs a comparison and a choice.

use crate::analysis::Knowledge;
use splice_llvm::LLVMIntPredicate::LLVMIntUGE;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{I32, Unit, Value};

pub(crate) fn widen_shifts(unit: &Unit, work_items: [u32; 3]) {
    for function in unit.definitions() {
        let found: Vec<_> =
            function.instructions().into_iter().filter_map(|it| Some((it, guarded_shift(it)?))).collect();
        if found.is_empty() {
            continue;
        }
        let knowledge = Knowledge::new(function, work_items);
        for (choice, shift) in found.into_iter().filter(|(_, shift)| knowledge.bits(shift.operand(1)) >= 32) {
            unit.enter_before(choice);
            let (value, distance) = (shift.operand(0).to_width(64), shift.operand(1).least(32, false).to_width(64));
            choice.replace_uses(if shift.is(LLVMShl) { value << distance } else { value >> distance }.to_width(32));
        }
    }
}

/// The shift in `distance >= 32 ? 0 : shift`.
fn guarded_shift(choice: Value<'_>) -> Option<Value<'_>> {
    let [test, beyond, shift] = (choice.is(LLVMSelect) && choice.ty() == I32).then(|| choice.operands())?[..] else {
        return None;
    };
    let is_shift = shift.is(LLVMShl) || shift.is(LLVMLShr);
    let tests_distance =
        || test.predicate() == Some(LLVMIntUGE) && test.operands() == [shift.operand(1), shift.like(32)];
    (is_shift && beyond.constant() == Some(0) && tests_distance()).then_some(shift)
}
