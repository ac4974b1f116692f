//! Keeps a barrier from invalidating the cache of global memory, where no thread could read a stale value.
//!
//! That takes a write before some barrier, and a read after this one. Of several barriers before a read, the last
//! one is enough.

use rustc_hash::FxHashSet;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Block, Memory, Ty, Unit, Value};

/// They have side effects, but none on memory.
const HARMLESS: [&str; 4] = ["llvm.amdgcn.wave.barrier", "llvm.amdgcn.sched.", "llvm.amdgcn.s.sleep", "llvm.lifetime"];

#[derive(Clone, Copy, PartialEq)]
enum Event {
    Barrier,
    Read,
    /// Also whatever may learn of another thread's writes, for the barrier to pass on.
    Write,
}

pub(crate) fn narrow_fences(unit: &Unit) {
    // A call could hide any of the events.
    let [kernel] = unit.definitions()[..] else { return };
    let instructions = kernel.instructions();
    let having = |event| instructions.iter().copied().filter(move |&it| events(it).contains(&event));
    let barriers: Vec<_> = having(Event::Barrier).collect();
    let publishes = !barriers.is_empty() && reaches(having(Event::Write).collect(), Event::Barrier);
    for barrier in barriers {
        let mut following = std::iter::successors(barrier.next(), |it| it.next());
        let Some(fence) = following.find(|it| !events(*it).is_empty() || it.is(LLVMFence)) else { continue };
        if is_block_fence(fence) && !fence.releases() && !(publishes && reaches(vec![fence], Event::Read)) {
            fence.note("mmra", &["amdgpu-synchronize-as", "local"].map(|word| unit.word_of_note(word)));
        }
    }
}

fn is_block_fence(instruction: Value<'_>) -> bool {
    instruction.is(LLVMFence) && ["workgroup", "wavefront"].iter().any(|scope| instruction.has_scope(scope))
}

fn events(instruction: Value<'_>) -> &'static [Event] {
    use Event::*;
    let pointer = instruction.address().map(Value::ty);
    match instruction.opcode() {
        _ if pointer == Some(Ty::Pointer(Memory::LDS)) => {
            if instruction.is_plain_access() || instruction.users().is_empty() { &[] } else { &[Write] }
        }
        _ if matches!(pointer, Some(Ty::Pointer(Memory::PRIVATE | Memory::CONSTANT))) => &[],
        Some(LLVMFence) if is_block_fence(instruction) => &[],
        Some(LLVMAtomicRMW) if instruction.users().is_empty() => &[Write],
        Some(LLVMCall) if instruction.callee().is_some_and(|it| it.name() == "llvm.amdgcn.s.barrier") => &[Barrier],
        Some(LLVMCall) if instruction.calls_any(&HARMLESS) => &[],
        _ => {
            let effects = instruction.effects().visible();
            match (effects.reads(), effects.writes()) {
                (false, false) => &[],
                (true, false) => &[Read],
                (false, true) => &[Write],
                (true, true) => &[Read, Write],
            }
        }
    }
}

/// Whether some path from one of these instructions comes to an event, with no other barrier on the way.
fn reaches(mut pending: Vec<Value<'_>>, wanted: Event) -> bool {
    let mut seen = FxHashSet::default();
    while let Some(instruction) = pending.pop() {
        let events = if seen.insert(instruction) { events(instruction) } else { continue };
        if events.contains(&wanted) {
            return true;
        }
        match instruction.next() {
            _ if events.contains(&Event::Barrier) => {}
            Some(next) => pending.push(next),
            None => pending.extend(instruction.block().into_iter().flat_map(Block::successors).map(Block::start)),
        }
    }
    false
}
