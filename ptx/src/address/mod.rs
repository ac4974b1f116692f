//! Addresses as a parameter, plus a constant, plus multiples of the lane, warp and block indices.

mod compute;
mod display;
mod indices;
mod sum;

use crate::flow::Value;
use crate::{Base, BlockId, Def, DefUse, Effects, FuncId, InstId, Instruction, IntOp, Module, Op};
use crate::{Operand, Parameter, RegId, Space, Spaces, Symbol, Type, VarId};
use compute::compute;
use indices::Indices;
use rustc_hash::FxHashMap;
use sum::{Factor, Sum, signed};

/// Works out the addresses of one function, and remembers what they share.
///
/// It takes index arithmetic not to overflow. A value that is no such sum, as a clamped coordinate is not, stays
/// in the address under its register's name.
pub struct Addresses<'a> {
    module: &'a Module,
    flow: &'a DefUse<'a>,
    indices: Indices,
    /// Of each kernel parameter, in the parameter block.
    offsets: FxHashMap<VarId, u64>,
    /// What instructions write; `None` for what is no sum, and while it is being worked out.
    written: FxHashMap<(InstId, RegId), Option<Sum>>,
    /// The writes that the last attempt needed and did not find in `written`.
    missing: Vec<(InstId, RegId)>,
    /// The answers of [`Self::two_writers`].
    pairs: FxHashMap<(RegId, Value), Option<[InstId; 2]>>,
}

/// Where an instruction reads or writes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Address {
    /// Such as `param[40] + 512 + 16*lane`, where `param[40]` is the value at byte 40 of the parameters.
    pub text: String,
    /// The text without the constant, which neighbouring accesses share.
    pub base: String,
    pub constant: i64,
    /// That of the access, or for a generic one that of the variable in it.
    pub space: Space,
}

impl<'a> Addresses<'a> {
    /// With the block's shape, given or required by the kernel, `%tid` is told as lane and warp.
    pub fn new(module: &'a Module, function: FuncId, flow: &'a DefUse<'a>, block: Option<[u32; 3]>) -> Self {
        let placed = module[function].parameters.iter().zip(module.parameter_layout(function).0);
        let offsets = placed.filter_map(|(parameter, offset)| match *parameter {
            Parameter::Memory(id) => Some((id, offset)),
            Parameter::Register(..) => None,
        });
        let indices = Indices::new(block.or(module[function].tuning.required_threads));
        let (written, missing, pairs) = Default::default();
        Self { module, flow, indices, offsets: offsets.collect(), written, missing, pairs }
    }

    /// The first address of an instruction, if it has one.
    pub fn of(&mut self, access: InstId) -> Option<Address> {
        let instruction = &self.flow.body()[access];
        let Effects { loads, stores, .. } = instruction.effects();
        let (base, offset) = instruction.address()?;
        self.describe(access, &Operand::Address(base, offset), if stores.is_empty() { loads } else { stores })
    }

    /// The address that a `cp.async` reads.
    pub(crate) fn source_of(&mut self, copy: InstId) -> Option<Address> {
        let instruction = Some(&self.flow.body()[copy]).filter(|it| it.op() == Op::CpAsync)?;
        self.describe(copy, &instruction.sources()[1], instruction.effects().loads)
    }

    fn describe(&mut self, at: InstId, address: &Operand, touched: Spaces) -> Option<Address> {
        let sum = loop {
            let sum = self.operand(at, address, Type::U64);
            if self.missing.is_empty() {
                break sum?;
            }
            self.work_out_missing();
        };
        let variable = sum.terms.keys().find_map(|term| match term.factors[..] {
            [Factor::Variable(id)] => Some(self.module[id].space),
            _ => None,
        });
        let space = touched.only().or(variable).unwrap_or(Space::Generic);
        let base = self.show(&Sum { constant: 0, ..sum.clone() });
        Some(Address { text: self.show(&sum), base, constant: sum.constant, space })
    }

    /// Keeps its own stack, as a chain of additions may be as long as the kernel.
    fn work_out_missing(&mut self) {
        let mut stack = std::mem::take(&mut self.missing);
        while let Some(&(id, register)) = stack.last() {
            self.written.entry((id, register)).or_insert(None);
            let sum = self.result(id, register);
            if self.missing.is_empty() {
                self.written.insert((id, register), sum);
                stack.pop();
            }
            stack.append(&mut self.missing);
        }
    }

    fn written_by(&mut self, id: InstId, register: RegId) -> Option<Sum> {
        if !self.written.contains_key(&(id, register)) {
            self.missing.push((id, register));
        }
        self.written.get(&(id, register)).cloned().flatten()
    }

    fn register(&mut self, at: InstId, register: RegId) -> Sum {
        let value = self.flow.value(at, register);
        let known = match value {
            Value::Only(Def::At(only)) => self.written_by(only, register),
            _ => self.two_writers(register, value).and_then(|[start, step]| self.induction(register, start, step)),
        };
        known.unwrap_or_else(|| Factor::Register(register, value).into())
    }

    /// The writes that a value comes from, in order, if there are just two.
    fn two_writers(&mut self, register: RegId, value: Value) -> Option<[InstId; 2]> {
        *self.pairs.entry((register, value)).or_insert_with(|| {
            match self.flow.defs(register, value).take(3).collect::<Vec<_>>()[..] {
                [Def::At(a), Def::At(b)] => Some([a.min(b), a.max(b)]),
                _ => None,
            }
        })
    }

    /// The value of a register that is set once and then advanced by the same amount on each trip of a loop.
    fn induction(&mut self, register: RegId, start: InstId, step: InstId) -> Option<Sum> {
        let (body, cfg) = (self.flow.body(), self.flow.cfg());
        // A compiler may add into another register, and copy that back at the end of the trip.
        let add = match (body[step].op(), body[step].sources()) {
            (Op::Mov { .. }, &[Operand::Reg(sum)]) => self.flow.unique(step, sum)?,
            _ => step,
        };
        let advance = &body[add];
        let (Op::Int { op: IntOp::Add { sat: false }, ty }, [Operand::Reg(from), by]) =
            (advance.op(), advance.sources())
        else {
            return None;
        };
        let is_each_trip = add <= step && cfg.block_of(add) == cfg.block_of(step);
        let continues =
            *from == register && self.two_writers(register, self.flow.value(add, register)) == Some([start, step]);
        if !is_each_trip || !continues || !by.registers().all(|it| self.is_invariant(it, start, add)) {
            return None;
        }
        let (first, by) = (self.written_by(start, register), self.operand(add, by, ty));
        first?.plus(&by?.times(&Factor::Trips(step).into())?)
    }

    /// Whether `register` is the same on every trip that runs `add`, in the loop that is entered after `start`.
    fn is_invariant(&self, register: RegId, start: InstId, add: InstId) -> bool {
        let (cfg, value) = (self.flow.cfg(), self.flow.value(add, register));
        let made_in = match value {
            Value::Only(Def::Entry) => BlockId::ENTRY,
            Value::Only(Def::At(writer)) | Value::Guarded(writer) => cfg.block_of(writer),
            Value::Merged(block) => block,
        };
        !cfg.in_loop(made_in) || value == self.flow.value(start, register)
    }

    fn operand(&mut self, at: InstId, operand: &Operand, ty: Type) -> Option<Sum> {
        match *operand {
            Operand::Reg(register) => Some(self.register(at, register)),
            Operand::Not(register) => Sum::from(1).minus(&self.register(at, register)),
            Operand::RegPlus(register, offset) | Operand::Address(Base::Reg(register), offset) => {
                self.register(at, register).plus(&offset.into())
            }
            Operand::Symbol(Symbol::Variable(id), offset) | Operand::Address(Base::Variable(id), offset) => {
                Sum::from(Factor::Variable(id)).plus(&offset.into())
            }
            Operand::Address(Base::Absolute, offset) => Some(offset.into()),
            Operand::Imm(bits) => Some(signed(bits, ty.bits().clamp(2, 64)).into()),
            Operand::Special(special) if !special.is_volatile() => Some(self.indices.value(special)),
            _ => None,
        }
    }

    fn result(&mut self, id: InstId, register: RegId) -> Option<Sum> {
        let instruction = &self.flow.body()[id];
        let is_load = matches!(instruction.op(), Op::Ld(access) if access.space == Space::Param);
        let is_first = instruction.results().first() == Some(&Operand::Reg(register));
        if instruction.guard.is_some() || !(is_load || is_first && instruction.effects() == Default::default()) {
            return None;
        }
        let sources = instruction.sources().iter().zip(&instruction.form.sources);
        let sources: Vec<_> = sources.map(|(source, slot)| self.operand(id, source, slot.ty)).collect();
        let sources: Vec<_> = sources.into_iter().collect::<Option<_>>()?;
        if is_load { self.parameter(instruction, &sources[0], register) } else { compute(instruction.op(), &sources) }
    }

    fn parameter(&self, load: &Instruction, address: &Sum, register: RegId) -> Option<Sum> {
        let (term, 1) = address.terms.first_key_value().filter(|_| address.terms.len() == 1)? else { return None };
        let ([Factor::Variable(id)], 0) = (&term.factors[..], term.parity) else { return None };
        let element = load.results()[0].elements().iter().position(|it| *it == Operand::Reg(register))?;
        let offset = self.offsets.get(id)? + element as u64 * u64::from(load.form.results[0].ty.bytes());
        Some(Factor::Parameter(offset.checked_add_signed(address.constant)?).into())
    }
}
