//! An instruction and its operands, and the one statement of what it reads and writes.

use crate::{Effects, Form, FuncId, LabelId, Op, RegId, ScopeId, Span, Special, VarId};
use std::sync::Arc;

/// A guard, an operation and operands.
///
/// [`results`](Self::results) and [`sources`](Self::sources) line up, one to one, with the slots of the
/// [`Form`], and brackets and bars are gone: `d|p` is two results, `[tex, {x, y}]` is separate sources, and an
/// optional operand that was left out is [`Operand::Absent`]. Only [`Op::Call`] and [`Op::Unsupported`] have no slots.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub form: Arc<Form>,
    pub guard: Option<Guard>,
    pub(crate) operands: Box<[Operand]>,
    pub(crate) result_count: u32,
    pub scope: ScopeId,
    /// From the guard to the semicolon, both included.
    pub span: Span,
}

/// `@p` or `@!p`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guard {
    pub predicate: RegId,
    pub negated: bool,
}

/// A result or a source, with its names resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// As wide as its slot's type, except where [`Slot::may_be_wider`](crate::Slot::may_be_wider).
    Reg(RegId),
    /// `!p`.
    Not(RegId),
    /// `%r+4`, as a source.
    RegPlus(RegId, i64),
    /// A video instruction's operand, with its selector or mask, and `-` for `vmad`.
    Part {
        register: RegId,
        selector: Selector,
        negated: bool,
    },
    /// The bits of a constant, already converted to its slot's type (for a call, the parameter's) and cut to
    /// its width; a predicate is 0 or 1.
    Imm(u64),
    Special(Special),
    /// The address of a variable in its own space, or of a function, plus bytes.
    /// As an argument or result of a call, a `.param` variable stands for its contents.
    Symbol(Symbol, i64),
    Label(LabelId),
    /// `[base + offset]`.
    Address(Base, i64),
    /// `{a, b}`, of scalars. A slot of one element never holds one, except to pack or unpack in `mov`.
    Vector(Box<[Operand]>),
    /// `_`: a result that is thrown away.
    Sink,
    /// An optional operand that was left out.
    Absent,
}

/// What the offset of an address counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// An integer register of any width, to be zero-extended.
    Reg(RegId),
    /// Under [`Space::Generic`](crate::Space::Generic), the variable's generic address.
    Variable(VarId),
    /// The offset is the address.
    Absolute,
}

/// Something that has an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Variable(VarId),
    Function(FuncId),
}

/// The suffix of a video operand. An operand with no suffix and no `-` is an [`Operand::Reg`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    /// No suffix, on a negated operand.
    Whole,
    /// The first `count` of `digits` are those written, from the left: `.b3210` is `[3, 2, 1, 0]`.
    Bytes { digits: [u8; 4], count: u8 },
    /// Likewise for `.h10`.
    Halves { digits: [u8; 4], count: u8 },
}

/// The operands of a `call`, by role.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// A function's [`Operand::Symbol`], or a register.
    pub callee: &'a Operand,
    /// For a register: the label of a prototype or a list of callees, or a table variable. Else absent.
    pub prototype: &'a Operand,
    /// `.param` variables, registers and constants.
    pub arguments: &'a [Operand],
    /// `.param` variables and registers.
    pub results: &'a [Operand],
}

impl Operand {
    /// The elements of a vector, nothing for an absent operand, or else the operand itself.
    #[inline]
    pub fn elements(&self) -> &[Operand] {
        match self {
            Self::Vector(elements) => elements,
            Self::Absent => &[],
            scalar => std::slice::from_ref(scalar),
        }
    }

    /// The register that a scalar operand names in any way, also as the base of an address.
    #[inline]
    pub fn register(&self) -> Option<RegId> {
        match *self {
            Self::Reg(register)
            | Self::Not(register)
            | Self::RegPlus(register, _)
            | Self::Part { register, .. }
            | Self::Address(Base::Reg(register), _) => Some(register),
            _ => None,
        }
    }

    pub fn registers(&self) -> impl Iterator<Item = RegId> {
        self.elements().iter().filter_map(Self::register)
    }

    pub fn symbol(&self) -> Option<Symbol> {
        match *self {
            Self::Symbol(symbol, _) => Some(symbol),
            Self::Address(Base::Variable(variable), _) => Some(Symbol::Variable(variable)),
            _ => None,
        }
    }
}

impl Instruction {
    #[inline]
    pub fn op(&self) -> Op {
        self.form.op
    }

    /// The dotted name, as written.
    pub fn name(&self) -> &str {
        &self.form.name
    }

    /// The name up to its first dot.
    pub(crate) fn opcode(&self) -> &str {
        self.name().split_once('.').map_or(self.name(), |(opcode, _)| opcode)
    }

    /// The results, then the sources.
    #[inline]
    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    #[inline]
    pub fn results(&self) -> &[Operand] {
        &self.operands[..self.result_count as usize]
    }

    /// With the address of a store.
    #[inline]
    pub fn sources(&self) -> &[Operand] {
        &self.operands[self.result_count as usize..]
    }

    /// The registers read, with the guard and the carry flag; one that is read twice comes twice.
    pub fn reads(&self) -> impl Iterator<Item = RegId> {
        let carry = matches!(self.op(), Op::Carry { carry_in: true, .. }).then_some(RegId::CARRY);
        // What an unsupported instruction does with its first operand is unknown, so it counts as read too.
        let read = if matches!(self.op(), Op::Unsupported(_)) { self.operands() } else { self.sources() };
        let guard = self.guard.map(|guard| guard.predicate);
        guard.into_iter().chain(read.iter().flat_map(Operand::registers)).chain(carry)
    }

    /// The registers written, with the carry flag. Under a guard they may keep their old values.
    pub fn writes(&self) -> impl Iterator<Item = RegId> {
        let carry = matches!(self.op(), Op::Carry { carry_out: true, .. }).then_some(RegId::CARRY);
        self.results().iter().flat_map(Operand::registers).chain(carry)
    }

    /// What it does besides reading and writing registers.
    pub fn effects(&self) -> Effects {
        let mut effects = self.op().effects();
        let mut sources = self.sources().iter().flat_map(Operand::elements);
        effects.volatile |= sources.any(|source| matches!(source, Operand::Special(special) if special.is_volatile()));
        effects
    }

    /// The functions and variables that it names.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.operands.iter().flat_map(Operand::elements).filter_map(Operand::symbol)
    }

    /// The first address among the sources.
    pub fn address(&self) -> Option<(Base, i64)> {
        self.sources().iter().find_map(|source| match *source {
            Operand::Address(base, offset) => Some((base, offset)),
            _ => None,
        })
    }

    pub fn call(&self) -> Option<Call<'_>> {
        match (self.op(), self.sources()) {
            (Op::Call, [callee, prototype, arguments @ ..]) => {
                Some(Call { callee, prototype, arguments, results: self.results() })
            }
            _ => None,
        }
    }
}
