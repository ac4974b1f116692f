//! Takes the signed high byte of a 16-bit value by a 32-bit instruction. LLVM 22 would count on the 16-bit shift to
//! clear the high half of its register, and then fold the shift into an SDWA operand, which fills that half with the sign.

use splice_arch::Facts;
use splice_llvm::{I16, I32, LLVMOpcode, Unit};

pub(crate) fn extract_bytes(unit: &Unit, facts: &Facts) {
    if !facts.sub_word_operands {
        return;
    }
    let shifts = unit.instructions().into_iter().filter(|it| it.is(LLVMOpcode::LLVMAShr) && it.ty() == I16);
    for shift in shifts.filter(|it| it.operand(1).constant() == Some(8)) {
        unit.enter_before(shift);
        let field = [shift.operand(0).to_width(32), unit.word(8), unit.word(8)];
        shift.becomes(unit.intrinsic("llvm.amdgcn.sbfe", &[I32], &field).to_width(16));
    }
}
