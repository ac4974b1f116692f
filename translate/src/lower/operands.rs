//! Reading sources and writing results.

use super::body::Frame;
use super::variables;
use crate::compute::Sources;
use splice_llvm::{I8, Memory, Ty, Unit, Value};
use splice_ptx::{Base, Instruction, Op, Operand, RegId, SlotKind, Space, Storage, Symbol, VarId, Variable};

impl<'u> Frame<'_, 'u> {
    fn register_type(&self, register: RegId) -> Ty {
        Ty::int(self.body[register].ty.bits())
    }

    fn slot(&mut self, register: RegId) -> Value<'u> {
        let (unit, ty) = (self.lowering.unit, self.register_type(register));
        *self.slots[register.index()].get_or_insert_with(|| unit.slot(ty))
    }

    pub(super) fn read(&mut self, register: RegId) -> Value<'u> {
        match self.written[register.index()] {
            Some((stretch, value)) if stretch == self.stretch => value,
            _ => self.slot(register).load(self.register_type(register)),
        }
    }

    /// `value` is an integer of any width.
    pub(super) fn write(&mut self, register: RegId, value: Value<'u>, signed: bool, guard: Option<Value<'u>>) {
        let value = value.resize(self.register_type(register).bits(), signed);
        let value = guard.map_or(value, |guard| guard.select(value, self.read(register)));
        self.slot(register).store(value);
        self.written[register.index()] = Some((self.stretch, value));
    }

    /// After code that wrote an instruction's results on only some paths, they have to be read from their slots.
    pub(super) fn forget_results(&mut self, instruction: &Instruction) {
        instruction.writes().for_each(|register| self.written[register.index()] = None);
    }

    /// Where the addresses of a space point, seen from this function.
    pub(super) fn memory(&self, space: Space) -> Memory {
        match space {
            Space::Param if !self.lowering.module[self.id].is_kernel => Memory::PRIVATE,
            _ => variables::memory(space),
        }
    }

    pub(super) fn variable(&mut self, id: VarId) -> Value<'u> {
        let (unit, Variable { space, storage, .. }) = (self.lowering.unit, &self.lowering.module[id]);
        if !matches!(space, Space::Param | Space::Local) {
            return variables::declare(unit, self.lowering.program, id);
        }
        *self.variables.entry(id).or_insert_with(|| stack_room(unit, *storage))
    }

    /// The address of a `.param` variable on the stack. A kernel's parameter has to be copied there.
    pub(super) fn private_variable(&mut self, id: VarId) -> Value<'u> {
        let (unit, storage, place) = (self.lowering.unit, self.lowering.module[id].storage, self.variable(id));
        if place.ty() == Ty::Pointer(Memory::PRIVATE) {
            return place;
        }
        let copy = stack_room(unit, storage);
        copy.store(place.load(unit.array_type(I8, storage.size())));
        copy
    }

    /// A scalar source, as an integer of so many bits.
    pub(super) fn scalar(&mut self, operand: &Operand, bits: u32) -> Value<'u> {
        let unit = self.lowering.unit;
        match *operand {
            Operand::Reg(register) | Operand::Part { register, .. } => self.read(register),
            Operand::Not(register) => !self.read(register),
            Operand::RegPlus(register, offset) => self.read(register) + offset,
            Operand::Imm(value) => unit.int(Ty::int(bits), value),
            Operand::Special(special) => self.lowering.special(special),
            Operand::Symbol(Symbol::Function(id), offset) => {
                unit.int(Ty::int(bits), variables::function_address(id)) + offset
            }
            Operand::Symbol(Symbol::Variable(id), offset) => {
                self.kernel_parameter_address(id).unwrap_or_else(|| self.variable(id)).offset(offset).to_word()
            }
            _ => unit.undefined(Ty::int(bits)),
        }
        .to_width(bits)
    }

    fn pointer(&mut self, base: Base, offset: i64, space: Space) -> Value<'u> {
        let is_global = space == Space::Generic && self.lowering.generic_is_global;
        let memory = if is_global { Memory::GLOBAL } else { self.memory(space) };
        match base {
            Base::Variable(id) => self.variable(id).offset(offset),
            Base::Reg(register) => self.read(register).to_pointer(memory).offset(offset),
            Base::Absolute => self.lowering.unit.int(memory.address(), offset).to_pointer(memory),
        }
    }

    pub(super) fn sources(&mut self, instruction: &Instruction) -> Sources<'u> {
        let op = instruction.op();
        let mut lists = Vec::with_capacity(instruction.sources().len() + 1);
        for (index, (operand, slot)) in instruction.sources().iter().zip(&instruction.form.sources).enumerate() {
            lists.push(match (operand, slot.kind) {
                (&Operand::Address(base, offset), SlotKind::Address) => {
                    vec![self.pointer(base, offset, space_of(op, index))]
                }
                // The one operand that is either a number or a predicate.
                (&(Operand::Reg(it) | Operand::Not(it)), _) if op == Op::CpAsync && self.body[it].ty.bits() == 1 => {
                    vec![self.scalar(operand, 1)]
                }
                _ => operand.elements().iter().map(|element| self.scalar(element, slot.ty.bits())).collect(),
            });
        }
        if let Op::Carry { carry_in: true, .. } = op {
            lists.push(vec![self.read(RegId::CARRY)]);
        }
        Sources(lists)
    }

    pub(super) fn write_results(&mut self, instruction: &Instruction, values: &[Value<'u>], guard: Option<Value<'u>>) {
        let mut values = values.iter();
        for (operand, slot) in instruction.results().iter().zip(&instruction.form.results) {
            let elements = if *operand == Operand::Absent { std::slice::from_ref(operand) } else { operand.elements() };
            for (element, value) in elements.iter().zip(&mut values) {
                if let Some(register) = element.register() {
                    self.write(register, value.to_word(), slot.ty.is_signed(), guard);
                }
            }
        }
        if let (Op::Carry { carry_out: true, .. }, Some(&carry)) = (instruction.op(), values.next()) {
            self.write(RegId::CARRY, carry, false, guard);
        }
    }
}

/// Room for a parameter or a local variable, in whole words.
fn stack_room(unit: &Unit, storage: Storage) -> Value<'_> {
    unit.slot(unit.array_type(I8, storage.size().next_multiple_of(4))).aligned(storage.align.max(4))
}

/// The space of the address among an operation's sources.
pub(super) fn space_of(op: Op, source: usize) -> Space {
    match op {
        Op::Ld(access) | Op::St(access) | Op::Atom(_, access) | Op::Red(_, access) => access.space,
        Op::CpAsync if source == 0 => Space::Shared,
        Op::CpAsync => Space::Global,
        Op::WmmaLoad(fragment) | Op::WmmaStore(fragment) => fragment.space,
        Op::CpAsyncArrive { space, .. }
        | Op::Mbarrier { space, .. }
        | Op::Ldmatrix { space, .. }
        | Op::Stmatrix { space, .. } => space,
        _ => Space::Generic,
    }
}
