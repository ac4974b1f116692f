//! Turns guarded loads and stores into buffer instructions, with no branch.
//!
//! A buffer instruction adds each lane's 32-bit offset to a uniform base. Where the offset is out of bounds it
//! touches no memory and loads zero, so the guard only has to choose the offset.

use crate::analysis::{Address, Guard, Knowledge, is_free};
use rustc_hash::FxHashMap;
use splice_arch::Facts;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{I16, I32, I64, Memory, Ty, Unit, Value};

const BUFFER_BYTES: u32 = 0x7fff_fffe;
const OUT_OF_BOUNDS: u32 = 0x8000_0000;
/// A constant in this range is added to the offset, where the instruction has a field for it.
const NEAR: std::ops::Range<i64> = 0..1 << 22;
/// More arithmetic than this is worth a branch that a whole wave may take.
const MOST_SPECULATED: usize = 4;

pub(crate) fn mask_accesses(unit: &Unit, facts: &Facts, work_items: [u32; 3]) {
    for function in unit.definitions() {
        let guards = Guard::all_in(function).into_iter();
        let guarded: Vec<_> = guards.filter_map(|guard| Some((only_access(&guard)?, guard))).collect();
        if guarded.is_empty() {
            continue;
        }
        // All addresses are judged first, since the knowledge does not follow changes.
        let knowledge = Knowledge::new(function, work_items);
        let judged = guarded.into_iter().filter_map(|(access, guard)| {
            let address = Address::of(access.address()?, &knowledge, true);
            (knowledge.varies(guard.condition()) && address.has_short_offset(&knowledge))
                .then_some((access, guard, address))
        });
        let mut judged: Vec<_> = judged.collect();
        let mut sharing = FxHashMap::<_, usize>::default();
        judged
            .iter()
            .for_each(|(.., address)| *sharing.entry((address.base, address.uniform.clone())).or_default() += 1);
        // For one access, a descriptor costs about as much as the branch. A load also saves clearing its result.
        judged.retain(|(access, _, address)| {
            let saves_more = access.is(LLVMLoad) && (address.uniform.is_empty() || access.ty().total_bits() > 32);
            saves_more || sharing[&(address.base, address.uniform.clone())] > 1
        });
        judged.into_iter().for_each(|(access, guard, address)| mask(facts, access, &guard, address));
    }
}

/// What a buffer instruction moves in place of a type.
fn in_words(ty: Ty) -> Option<Ty> {
    match ty.total_bits() {
        bits @ (8 | 16 | 32) => Some(Ty::int(bits)),
        bits @ (64 | 128) => Some(I32.times(bits / 32)),
        _ => None,
    }
}

/// The body's access to global memory, if all else in it is cheap and safe in any lane.
fn only_access<'u>(guard: &Guard<'u>) -> Option<Value<'u>> {
    let is_arithmetic = |it: &Value<'u>| {
        matches!(it.opcode(), Some(LLVMAdd | LLVMMul | LLVMShl | LLVMOr | LLVMSExt | LLVMGetElementPtr))
    };
    let (arithmetic, rest): (Vec<_>, Vec<_>) =
        guard.instructions().into_iter().filter(|&it| !is_free(it)).partition(is_arithmetic);
    let [access] = rest[..] else { return None };
    let is_global = access.address()?.ty() == Ty::Pointer(Memory::GLOBAL);
    let fits = access.is_plain_access() && in_words(access.moved().ty()).is_some();
    (is_global && fits && arithmetic.len() <= MOST_SPECULATED).then_some(access)
}

/// Leaves the body empty, for LLVM to remove.
fn mask<'u>(facts: &Facts, access: Value<'u>, guard: &Guard<'u>, address: Address<'u>) {
    let unit = access.unit;
    unit.enter_before(guard.branch);
    guard.instructions().into_iter().for_each(Value::move_here);

    unit.enter_before(access);
    let active = if guard.entered_if { guard.condition() } else { !guard.condition() };
    let near = if NEAR.contains(&address.constant) { address.constant } else { 0 };
    let base = address.build_base().offset(address.constant - near);
    let layout = [unit.zero(I16), unit.int(I64, BUFFER_BYTES), unit.int(I32, facts.buffer_controls)];
    let overloads = [Ty::Pointer(Memory::BUFFER), base.ty()];
    let buffer = unit.intrinsic("llvm.amdgcn.make.buffer.rsrc", &overloads, &[&[base], &layout[..]].concat());
    let offset = active.select(address.build_offset(), unit.int(I32, OUT_OF_BOUNDS)) + near;
    let place = [buffer, offset, unit.zero(I32), unit.zero(I32)];
    let words = in_words(access.moved().ty()).expect("only such accesses are chosen");
    let loaded = if access.is(LLVMLoad) {
        Some(unit.intrinsic("llvm.amdgcn.raw.ptr.buffer.load", &[words], &place).view(access.ty()))
    } else {
        let arguments = [&[access.moved().view(words)], &place[..]].concat();
        unit.intrinsic("llvm.amdgcn.raw.ptr.buffer.store", &[words], &arguments);
        None
    };

    unit.enter_before(guard.branch);
    for phi in guard.join.phis() {
        let edges = [guard.body, unit.current_block()].map(|from| phi.edge_from(from));
        let [inside, outside] = edges.map(|edge| phi.operand(edge));
        let is_settled = outside.is_undefined() || outside == unit.zero(phi.ty()) && is_part_of(inside, access);
        let value = if is_settled { inside } else { active.select(inside, outside) };
        edges.into_iter().for_each(|edge| phi.set_operand(edge, value));
    }
    loaded.into_iter().for_each(|loaded| access.replace_uses(loaded));
    access.erase();
}

/// Whether a value is zero wherever the load is.
fn is_part_of<'u>(value: Value<'u>, load: Value<'u>) -> bool {
    value == load
        || matches!(value.opcode(), Some(LLVMExtractElement | LLVMBitCast | LLVMZExt | LLVMSExt | LLVMTrunc))
            && is_part_of(value.operand(0), load)
}
