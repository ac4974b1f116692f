//! Turns PTX's integer addresses back into pointers with offsets.
//!
//! LLVM learns nothing from `inttoptr(base + offset)`. From `base` moved by `offset` it infers the address space,
//! tells accesses apart, joins neighbours, and keeps local variables in registers.

use rustc_hash::{FxHashMap, FxHashSet};
use splice_llvm::LLVMOpcode::{self, *};
use splice_llvm::{Block, I64, Memory, Ty, Unit, Value};

pub(crate) fn trace_pointers(unit: &Unit) {
    for function in unit.definitions() {
        let instructions = function.instructions();
        let casts: Vec<_> = instructions.iter().copied().filter(|it| it.is(LLVMIntToPtr)).collect();
        let bases = find_bases(function, &instructions, &casts);
        let mut tracer =
            Tracer { start: instructions[0], bases, origins: FxHashMap::default(), pointers: FxHashMap::default() };
        tracer.classify(instructions.clone());
        casts.into_iter().for_each(|cast| tracer.rebuild(cast));
        tracer.retire_integer_loops(&instructions);
    }
}

/// The operands that an address can come through.
fn carriers(value: Value<'_>) -> Vec<Value<'_>> {
    match value.opcode() {
        Some(LLVMAdd | LLVMPHI) => value.operands(),
        Some(LLVMSub) => value.operands()[..1].to_vec(),
        Some(LLVMSelect) => value.operands()[1..].to_vec(),
        _ => Vec::new(),
    }
}

/// The 64-bit values that no arithmetic shows to be mere numbers, and those that an address could flow to from them.
fn possible_addresses<'u>(function: Value<'u>, instructions: &[Value<'u>]) -> FxHashSet<Value<'u>> {
    const OPAQUE: [LLVMOpcode; 8] =
        [LLVMLoad, LLVMExtractElement, LLVMCall, LLVMPtrToInt, LLVMBitCast, LLVMAnd, LLVMXor, LLVMExtractValue];
    let is_opaque = |it: &Value<'u>| it.ty() == I64 && it.opcode().is_none_or(|opcode| OPAQUE.contains(&opcode));
    let mut pending: Vec<_> = function.parameters().iter().chain(instructions).copied().filter(is_opaque).collect();
    let mut found: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        pending.extend(value.users().into_iter().filter(|&user| carriers(user).contains(&value) && found.insert(user)));
    }
    found
}

/// Whether a value is a kernel's parameter, or is loaded from one.
fn comes_from_host(value: Value<'_>) -> bool {
    let load = if value.is(LLVMExtractElement) { value.operand(0) } else { value };
    let mut source = if load.is(LLVMLoad) { load.operand(0) } else { value };
    while source.is(LLVMGetElementPtr) {
        source = source.operand(0);
    }
    source.parameter_of().is_some_and(Value::is_kernel)
}

/// Parameters and loaded values that are global pointers, though nothing declares them so: an access to global
/// memory adds only offsets to them. A generic access shows the same of a kernel's parameter, as the host has no others.
fn find_bases<'u>(function: Value<'u>, instructions: &[Value<'u>], casts: &[Value<'u>]) -> FxHashSet<Value<'u>> {
    let possible = possible_addresses(function, instructions);
    let may_be_address = |it: &Value<'u>| possible.contains(it) || !it.is_instruction() && it.opcode().is_some();
    let mut bases = FxHashSet::default();
    for memory in [Memory::GLOBAL, Memory::FLAT] {
        let mut pending: Vec<_> =
            casts.iter().filter(|it| it.ty() == Ty::Pointer(memory)).map(|it| it.operand(0)).collect();
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let mut sources = carriers(value);
            sources.retain(may_be_address);
            if !seen.insert(value) || value.is(LLVMAdd) && sources.len() > 1 {
                continue;
            }
            let is_base = may_be_address(&value)
                && matches!(value.opcode(), None | Some(LLVMLoad | LLVMExtractElement | LLVMBitCast));
            if is_base && (memory == Memory::GLOBAL || comes_from_host(value)) {
                bases.insert(value);
            }
            pending.extend(sources);
        }
    }
    bases
}

/// What an integer is made of.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Unknown,
    Number,
    /// One pointer, plus numbers.
    Address(Memory),
    /// Pointers in any other way, such as their difference. Added to one, it may lead into another object.
    Mixed,
}

struct Tracer<'u> {
    start: Value<'u>,
    bases: FxHashSet<Value<'u>>,
    origins: FxHashMap<Value<'u>, Origin>,
    /// The pointer that has been built for an address.
    pointers: FxHashMap<Value<'u>, Value<'u>>,
}

impl<'u> Tracer<'u> {
    fn origin(&self, value: Value<'u>) -> Origin {
        match self.origins.get(&value) {
            Some(&origin) => origin,
            None if value.is_instruction() || value.is_undefined() => Origin::Unknown,
            None => self.derive(value),
        }
    }

    fn derive(&self, value: Value<'u>) -> Origin {
        use Origin::*;
        if self.bases.contains(&value) {
            return Address(Memory::GLOBAL);
        }
        let operand = |index: usize| self.origin(value.operand(index));
        match value.opcode() {
            Some(LLVMPtrToInt) => match value.operand(0).ty() {
                Ty::Pointer(memory) if memory.address().bits() <= value.ty().bits() => Address(memory),
                _ => Mixed,
            },
            Some(LLVMZExt | LLVMTrunc) => match operand(0) {
                Address(memory) if memory.address().bits() != 32 || value.ty().bits() < 32 => Mixed,
                other => other,
            },
            Some(opcode @ (LLVMAdd | LLVMSub | LLVMAnd | LLVMOr | LLVMXor)) => match (opcode, operand(0), operand(1)) {
                (_, Mixed, _) | (_, _, Mixed) => Mixed,
                (_, Unknown, _) | (_, _, Unknown) => Unknown,
                (_, Number, Number) => Number,
                (LLVMAdd | LLVMSub, address, Number) | (LLVMAdd, Number, address) => address,
                _ => Mixed,
            },
            Some(LLVMPHI | LLVMSelect) => {
                carriers(value).into_iter().fold(Unknown, |all, it| match (all, self.origin(it)) {
                    (Unknown, one) | (one, Unknown) => one,
                    (a, b) if a == b => a,
                    _ => Mixed,
                })
            }
            _ => Number,
        }
    }

    fn classify(&mut self, mut pending: Vec<Value<'u>>) {
        pending.reverse();
        while let Some(value) = pending.pop() {
            let origin = self.derive(value);
            if self.origins.insert(value, origin).unwrap_or(Origin::Unknown) != origin {
                // A user that has not had its first turn is still in the list.
                pending.extend(value.users().into_iter().filter(|user| self.origins.contains_key(user)));
            }
        }
    }

    fn rebuild(&mut self, cast: Value<'u>) {
        let address = cast.operand(0);
        let (Origin::Address(from), Ty::Pointer(to)) = (self.origin(address), cast.ty()) else { return };
        if from == to || from.address() == I64 && to.address() == I64 {
            let pointer = self.pointer(address, from);
            cast.unit.enter_before(cast);
            cast.replace_uses(pointer.view(cast.ty()));
        }
    }

    fn pointer(&mut self, address: Value<'u>, memory: Memory) -> Value<'u> {
        let (unit, ty, operands) = (address.unit, Ty::Pointer(memory), address.operands());
        if let Some(&known) = self.pointers.get(&address) {
            return known;
        }
        let pointer = match address.opcode() {
            _ if self.origin(address) == Origin::Unknown => unit.undefined(ty),
            _ if self.bases.contains(&address) => {
                unit.enter_before(address.is_instruction().then(|| address.next()).flatten().unwrap_or(self.start));
                address.to_pointer(memory)
            }
            Some(LLVMPtrToInt) => operands[0],
            Some(LLVMZExt | LLVMTrunc) => self.pointer(operands[0], memory),
            Some(LLVMPHI) => {
                self.enter_at(address);
                let phi = unit.phi(ty);
                self.pointers.insert(address, phi);
                address
                    .incoming()
                    .into_iter()
                    .for_each(|(value, block)| phi.add_incoming(self.pointer(value, memory), block));
                phi
            }
            Some(LLVMSelect) => {
                let [yes, no] = [1, 2].map(|index| self.pointer(operands[index], memory));
                self.enter_at(address);
                operands[0].select(yes, no)
            }
            opcode => {
                let first = usize::from(self.origin(operands[0]) == Origin::Number);
                let (base, offset) = (self.pointer(operands[first], memory), operands[1 - first]);
                self.enter_at(address);
                base.offset(if opcode == Some(LLVMSub) { -offset } else { offset })
            }
        };
        // In a loop, the way round may have built it already.
        *self.pointers.entry(address).or_insert(pointer)
    }

    fn enter_at(&self, value: Value<'u>) {
        value.unit.enter_before(if value.is_instruction() { value } else { self.start });
    }

    /// A loop that also compares its address would otherwise step both the pointer and the integer.
    fn retire_integer_loops(&self, instructions: &[Value<'u>]) {
        for &phi in instructions.iter().filter(|it| it.is(LLVMPHI)) {
            let Some(&pointer) = self.pointers.get(&phi).filter(|it| it.ty().bits() == phi.ty().bits()) else {
                continue;
            };
            phi.unit.enter_before(phi.block().map_or(phi, Block::start));
            phi.replace_uses(pointer.to_word());
        }
    }
}
