//! Keeps the use of a register or a local variable that was never written, which LLVM would fold away together with
//! the stores that depend on it. It becomes a load of stack that was never written, where the sanitizers see it.
//!
//! Compilers leave harmless undefined values in merges, selections and unused parts of words. Those stay as they are.

use splice_llvm::{I32, I64, LLVMOpcode::*, Memory, Ty, Unit, Value};

pub(crate) fn keep_unwritten(unit: &Unit) {
    for instruction in unit.instructions().into_iter().filter(|&it| computes_or_publishes(it)) {
        for (index, operand) in instruction.operands().into_iter().enumerate() {
            if let (true, ty @ Ty::Int(..=64, 1)) = (operand.is_undefined(), operand.ty()) {
                unit.enter_before(instruction);
                let hidden = unit.assemble("v_mov_b32 $0, $1", I32, &[unit.slot(I64).to_word()]);
                instruction.set_operand(index, hidden.to_pointer(Memory::PRIVATE).load(ty));
            }
        }
    }
}

fn computes_or_publishes(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(LLVMStore) => instruction.operand(1).ty() == Ty::Pointer(Memory::GLOBAL),
        Some(LLVMAdd | LLVMSub | LLVMMul | LLVMXor | LLVMICmp | LLVMSExt | LLVMBitCast | LLVMIntToPtr | LLVMBr) => true,
        _ => false,
    }
}
