//! A dotted name, decoded: its operation and the operands that it takes.

use crate::{Op, Space, Type};

/// All the instructions of a module that are spelled alike share one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Form {
    pub name: Box<str>,
    pub op: Op,
    pub results: Vec<Slot>,
    pub sources: Vec<Slot>,
}

/// What one operand must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slot {
    pub kind: SlotKind,
    /// Of each element; `U64` for an address, a handle or a label.
    pub ty: Type,
    /// Above 1, the operand is a vector of so many.
    pub count: u8,
    pub optional: bool,
    /// In `ld`, `st`, `cvt` and a few more, a register may be wider than `ty`: a source is cut, and a result is
    /// extended by the sign of `ty`. A pointer or handle may also be narrower.
    pub may_be_wider: bool,
    pub(crate) syntax: Syntax,
    pub(crate) rule: Rule,
}

/// How an operand is set off from its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Plain,
    /// The `p` of `d|p`.
    AfterBar,
    /// Inside `[texture, coordinates]`.
    Bracketed,
    /// In braces even if it has one element.
    Braced,
}

/// What a slot allows or demands beyond its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    None,
    /// A constant here must be one of these.
    OneOf(&'static [u64]),
    AtMost(u64),
    MultipleOf(u64),
    /// Always absent: the slot is there so that the forms of one operation have the same slots.
    Never,
    /// 32 or 64 bits, or the address of a variable.
    Pointer,
    /// An address in this space.
    In(Space),
    /// A `.u32` or a predicate.
    SizeOrPredicate,
    /// Takes up to four elements, and ignores the extra ones. The first `integers` are `.u32` whatever the type.
    Coordinates {
        integers: u8,
    },
}

/// What sort of operand a slot takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Value,
    /// Always an [`Operand::Imm`](crate::Operand::Imm).
    Constant,
    /// Always an [`Operand::Address`](crate::Operand::Address).
    Address,
    /// A texture, sampler or surface: a 64-bit register, or the symbol of an opaque variable.
    Handle,
    Label,
}

impl Form {
    /// Decodes a name such as `cvt.rn.satfinite.e4m3x2.f16x2`, or says what is wrong with it.
    pub fn parse(name: &str) -> Result<Self, String> {
        super::decode::decode(name)
    }

    /// Every name that an instruction can start with, by family.
    pub fn opcodes() -> impl Iterator<Item = &'static str> {
        super::decode::opcodes()
    }

    /// The slots of the results, then of the sources.
    pub fn slots(&self) -> impl Iterator<Item = &Slot> + Clone {
        self.results.iter().chain(&self.sources)
    }
}

impl Slot {
    pub(crate) const PREDICATE: Self = Self::of(Type::Pred);
    pub(crate) const WORD: Self = Self::of(Type::B32);
    pub(crate) const U32: Self = Self::of(Type::U32);
    pub(crate) const LABEL: Self = Self { kind: SlotKind::Label, ..Self::of(Type::U64) };
    pub(crate) const HANDLE: Self = Self { kind: SlotKind::Handle, syntax: Syntax::Bracketed, ..Self::of(Type::U64) };
    pub(crate) const CONSTANT: Self = Self { kind: SlotKind::Constant, ..Self::U32 };
    /// The `|p` that may follow a result.
    pub(crate) const SECOND: Self = Self::PREDICATE.optional().written(Syntax::AfterBar);

    pub(crate) const fn of(ty: Type) -> Self {
        let (kind, syntax, rule) = (SlotKind::Value, Syntax::Plain, Rule::None);
        Self { kind, ty, count: 1, optional: false, may_be_wider: false, syntax, rule }
    }

    pub(crate) const fn address(space: Space) -> Self {
        Self { kind: SlotKind::Address, rule: Rule::In(space), ..Self::of(Type::U64) }
    }

    pub(crate) const fn times(self, count: u8) -> Self {
        Self { count, ..self }
    }

    pub(crate) const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    pub(crate) const fn wider(self) -> Self {
        Self { may_be_wider: true, ..self }
    }

    pub(crate) const fn written(self, syntax: Syntax) -> Self {
        Self { syntax, ..self }
    }

    pub(crate) const fn under(self, rule: Rule) -> Self {
        Self { rule, ..self }
    }
}
