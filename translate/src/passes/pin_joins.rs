//! Keeps what a side of a branch gives to a join on that side. LLVM 22's structurizer hoists such a value if it costs
//! nothing, and then hands it to the wrong lanes unless the branch is a plain if-else.

use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Block, Ty, Unit, Value};

pub(crate) fn pin_joins(unit: &Unit) {
    let phis = unit.definitions().into_iter().flat_map(Value::blocks).flat_map(Block::phis);
    for phi in phis.filter(|it| !matches!(it.ty(), Ty::Other(_))) {
        let incoming = phi.incoming();
        for (index, &(value, block)) in incoming.iter().enumerate() {
            let is_tangled = || incoming.len() > 2 || has_several_ways_in(block);
            if block.condition().is_none() && may_be_hoisted(value, block) && is_tangled() {
                unit.enter_before(block.terminator());
                let first = value.element(0);
                let pinned = first.to_word().pinned().view(first.ty());
                phi.set_operand(index, if first == value { pinned } else { value.with_element(0, pinned) });
            }
        }
    }
}

/// A switch becomes a tree of branches, of which several may lead to one case.
fn has_several_ways_in(block: Block<'_>) -> bool {
    let entrances = block.entrances();
    entrances.len() > 1 || entrances.iter().any(|it| it.is(LLVMSwitch))
}

/// The back end first sinks a cast to the block that uses it.
fn may_be_hoisted(value: Value<'_>, block: Block<'_>) -> bool {
    let is_local = || value.block() == Some(block);
    match value.opcode().filter(|_| value.is_instruction()) {
        Some(LLVMTrunc | LLVMZExt | LLVMBitCast | LLVMPtrToInt | LLVMIntToPtr | LLVMAddrSpaceCast) => true,
        Some(LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector | LLVMExtractValue) => is_local(),
        Some(LLVMFreeze | LLVMFNeg | LLVMGetElementPtr) => is_local(),
        _ => value.calls("llvm.fabs") && is_local(),
    }
}
