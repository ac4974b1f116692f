//! Moves the loads of a long block down, to a fixed lead before their use. A front end may put a hundred registers'
//! worth at the top and leave the rest to NVIDIA's assembler, and LLVM's scheduler sees only one region at a time.

use super::DPP;
use super::bound_regions::REGION_LENGTH;
use rustc_hash::{FxHashMap, FxHashSet};
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Memory, Ty, Unit, Value};

/// In instructions of the IR, which are about a third of an instruction of the target each.
const LEAD: usize = 600;
const SHARED_LEAD: usize = 150;

pub(crate) fn delay_loads(unit: &Unit) {
    for block in unit.definitions().into_iter().flat_map(Value::blocks) {
        let mut instructions = block.instructions();
        if instructions.len() > REGION_LENGTH {
            let places = places(&instructions);
            instructions.retain(|it| !it.is(LLVMPHI));
            instructions.sort_by_key(|it| places[it]);
            instructions.pop();
            unit.enter_before(block.terminator());
            instructions.into_iter().for_each(Value::move_here);
        }
    }
}

/// For each instruction, the index of the one that it should stand before.
fn places<'u>(instructions: &[Value<'u>]) -> FxHashMap<Value<'u>, usize> {
    let loaded = loaded(instructions);
    let (mut places, end) = (FxHashMap::default(), instructions.len() - 1);
    let mut next_write = end;
    for (index, &instruction) in instructions.iter().enumerate().rev() {
        let needed = || instruction.users().iter().map(|user| places.get(user).map_or(end, |&at| at)).min();
        let place = match loaded.contains(&instruction).then(needed).flatten() {
            None => index,
            Some(needed) if instruction.is(LLVMLoad) => {
                let shared = instruction.operand(0).ty() == Ty::Pointer(Memory::LDS);
                needed.saturating_sub(if shared { SHARED_LEAD } else { LEAD }).clamp(index, next_write)
            }
            Some(needed) => needed,
        };
        places.insert(instruction, place);
        if may_write(instruction) {
            next_write = index;
        }
    }
    places
}

/// The loads, and what only unpacks their words or moves them between lanes.
fn loaded<'u>(instructions: &[Value<'u>]) -> FxHashSet<Value<'u>> {
    let mut loaded = FxHashSet::default();
    for &instruction in instructions {
        let moves = matches!(
            instruction.opcode(),
            Some(LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector | LLVMBitCast)
        ) || instruction.calls_any(&[DPP, "llvm.amdgcn.perm"]);
        let data = || instruction.operands().into_iter().take(2).filter(|it| it.is_instruction());
        if instruction.is_plain_load() || moves && data().all(|it| loaded.contains(&it)) {
            loaded.insert(instruction);
        }
    }
    loaded
}

/// Loads also stay before a call that is there only for a hidden effect, such as a barrier.
fn may_write(instruction: Value<'_>) -> bool {
    instruction.is(LLVMCall) && instruction.ty() == Ty::Void || instruction.effects().visible().writes()
}
