//! Hides the 16-bit values that LLVM 22 would pack wrongly with another.
//!
//! - Where each half of a register has a name, it packs two values by naming them as the halves. A uniform one starts in
//!   a whole scalar register. If the back end then finds that a vector unit makes it, it names a whole vector register
//!   as that half, and the value is lost.
//! - It packs a constant -0 as +0.

use super::{DPP, PRODUCTS};
use crate::analysis::varying_with;
use splice_arch::Facts;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Ty, Unit, Value};
use std::cell::LazyCell;

const LANE_NUMBERS: [&str; 2] = ["llvm.amdgcn.workitem.id", "llvm.amdgcn.mbcnt"];
const NEGATIVE_ZERO: u64 = 0x8000;

pub(crate) fn hide_halves(unit: &Unit, facts: &Facts) {
    let sources = [&LANE_NUMBERS[..], &PRODUCTS, &[DPP]];
    let varying = LazyCell::new(|| varying_with(sources.iter().flat_map(|names| unit.calls_of(names)).collect()));
    for packer in unit.instructions() {
        for &index in packed_operands(packer) {
            let part = packer.operand(index);
            unit.enter_before(packer);
            if part.is_constant() {
                packer.set_operand(index, hide_where(part, |half| half.constant() == Some(NEGATIVE_ZERO)));
            } else if facts.half_registers && !is_made_of_parts(part) && !varying.contains(&part) {
                packer.set_operand(index, hide_where(part, |_| true));
            }
        }
    }
}

/// The operands whose 16-bit elements an instruction may put beside others. Neighbouring stores are joined later.
fn packed_operands(instruction: Value<'_>) -> &'static [usize] {
    let indices: &[usize] = match instruction.opcode() {
        Some(LLVMInsertElement) if !only_fills(instruction) => &[0, 1],
        Some(LLVMShuffleVector) if !instruction.operand(1).is_undefined() => &[0, 1],
        Some(LLVMStore) => &[0],
        _ => return &[],
    };
    if halves(instruction.operand(0)).is_some() { indices } else { &[] }
}

/// How many elements a value has, if they are of 16 bits. The only numbers of another type are `bfloat`.
fn halves(value: Value<'_>) -> Option<u32> {
    let ty = value.ty();
    matches!(ty, Ty::Int(16, _) | Ty::Float(16, _) | Ty::Other(_)).then_some(ty.plain_bits()? / 16)
}

/// Whether it is the first step of copying one value into every element.
fn only_fills(insertion: Value<'_>) -> bool {
    let copies = |user: &Value<'_>| user.is(LLVMShuffleVector) && user.operand(1).is_undefined();
    insertion.operand(0).is_undefined() && insertion.users().iter().all(copies)
}

/// Whether it is a vector that is being put together, of which each part is looked at where it goes in.
fn is_made_of_parts(vector: Value<'_>) -> bool {
    vector.is(LLVMInsertElement) && !packed_operands(vector).is_empty()
}

/// Each chosen element goes by way of a vector register of its own, which the back end copies rightly.
fn hide_where<'u>(value: Value<'u>, chosen: impl Fn(Value<'u>) -> bool) -> Value<'u> {
    let elements = value.view(Ty::Int(16, halves(value).unwrap_or(1))).elements();
    if !elements.iter().any(|&half| chosen(half)) {
        return value;
    }
    let hidden = |half: Value<'u>| if chosen(half) { half.to_width(32).hidden('v').to_width(16) } else { half };
    value.unit.vector(&elements.into_iter().map(hidden).collect::<Vec<_>>()).view(value.ty())
}
