//! Checks one operand against its slot: its kind, type, width and state space.

use super::Parser;
use super::lex::Literal;
use super::operand::{Item, Value};
use crate::isa::{Rule, Syntax};
use crate::{Base, BitOp, Class, MbarrierOp, Op, Operand, Parameter, RegId, Slot, SlotKind, Space};
use crate::{Special, Symbol, Type};

/// An operand, or the end of a sentence that says what it should have been.
pub type Fitted = Result<Operand, String>;

/// Where an operand stands.
#[derive(Clone, Copy)]
pub struct Site<'f> {
    pub op: &'f Op,
    pub is_result: bool,
    pub in_vector: bool,
}

impl Parser<'_> {
    /// A short cut for most operands: a register of the slot's own type, or untyped and of its width.
    #[inline(always)]
    pub(super) fn surely_fitting(&self, value: &Value, slot: &Slot) -> Option<RegId> {
        let &Value::Operand(Operand::Reg(id)) = value else { return None };
        let ty = self.body[id].ty;
        let fits = ty == slot.ty || slot.rule == Rule::None && Type::of_bits(slot.ty.bits()) == Some(ty);
        (fits && slot.kind == SlotKind::Value).then_some(id)
    }

    /// A scalar source outside any list of slots.
    pub(super) fn source(&self, value: &Value, slot: Slot) -> Fitted {
        self.fit_scalar(value, &slot, Site { op: &Op::Call, is_result: false, in_vector: false })
    }

    #[inline]
    pub(super) fn fit(&self, item: &Item, slot: &Slot, site: Site<'_>) -> Fitted {
        match (slot.kind, &item.value) {
            (SlotKind::Address, &Value::Operand(Operand::Address(base, offset))) => {
                self.address(base, offset, slot, site)
            }
            (SlotKind::Address, &Value::Element(id, offset)) => self.address(Base::Variable(id), offset, slot, site),
            (SlotKind::Address, _) => Err("must be an address in brackets".into()),
            _ if item.syntax != slot.syntax && (item.syntax, slot.syntax) != (Syntax::Plain, Syntax::Braced) => {
                Err(match (slot.syntax, item.syntax) {
                    (Syntax::AfterBar, _) => "must follow a `|`",
                    (Syntax::Bracketed, _) => "must stand in the brackets",
                    (_, Syntax::AfterBar) => "cannot follow a `|`",
                    _ => "cannot stand in brackets",
                }
                .into())
            }
            (SlotKind::Handle, value) => self.handle(value),
            (_, Value::Vector(range)) => self.fit_vector(&self.operands.elements[range.clone()], slot, site),
            _ if slot.count > 1 => Err(format!("must be a vector of {}", slot.count)),
            (_, value) => self.fit_scalar(value, slot, site),
        }
    }

    fn address(&self, base: Base, offset: i64, slot: &Slot, site: Site<'_>) -> Fitted {
        match (base, slot.rule) {
            (Base::Reg(id), _)
                if matches!(self.body[id].ty.class(), Class::Float | Class::Predicate)
                    || self.body[id].ty.bits() > 64 =>
            {
                Err(format!("must be an address, but `{}` is `.{}`", self.body[id].name, self.body[id].ty))
            }
            (Base::Variable(id), Rule::In(space)) if space != Space::Generic && space != self.module[id].space => {
                Err(format!("must be in `.{space}`, but `{}` is in `.{}`", self.module[id].name, self.module[id].space))
            }
            (Base::Variable(id), _)
                if matches!(site.op, Op::St(_))
                    && self.module[id].space == Space::Param
                    && self.module[id].span.start() < self.body.span().start()
                    && self.module[self.function].parameters.contains(&Parameter::Memory(id)) =>
            {
                Err(format!("writes to `{}`, which is an input of the function", self.module[id].name))
            }
            _ => Ok(Operand::Address(base, offset)),
        }
    }

    fn handle(&self, value: &Value) -> Fitted {
        match *value {
            Value::Operand(Operand::Address(Base::Reg(id), 0) | Operand::Reg(id)) if self.body[id].ty.bits() == 64 => {
                Ok(Operand::Reg(id))
            }
            Value::Operand(Operand::Address(Base::Variable(id), 0) | Operand::Symbol(Symbol::Variable(id), 0))
                if self.module[id].opaque.is_some() =>
            {
                Ok(Operand::Symbol(Symbol::Variable(id), 0))
            }
            _ => Err("must be a 64-bit register, or a texture, sampler or surface reference".into()),
        }
    }

    fn fit_vector(&self, elements: &[Value], slot: &Slot, site: Site<'_>) -> Fitted {
        let (mut count, mut element, mut integers) = (usize::from(slot.count), *slot, 0);
        match (*site.op, slot.rule) {
            (Op::Mov { ty, count: 1 }, _) if elements.len() > 1 => {
                let part = Type::of_bits(ty.bits() / elements.len() as u32).filter(|_| matches!(elements.len(), 2 | 4));
                let is_only_vector = self.operands.elements.len() == elements.len();
                element.ty =
                    part.filter(|_| ty.class() == Class::Bits && is_only_vector).ok_or("cannot be such a vector")?;
                count = elements.len();
            }
            (_, Rule::Coordinates { integers: leading }) if (count.min(3)..=4).contains(&elements.len()) => {
                integers = leading.into()
            }
            _ if elements.len() != count => {
                return Err(format!("must have {count} elements, and has {}", elements.len()));
            }
            _ => {}
        }
        let site = Site { in_vector: true, ..site };
        let padding = Value::Literal(Literal::signed(0));
        let mut fitted = Vec::with_capacity(count);
        for index in 0..count {
            let slot = if index < integers { &Slot::U32 } else { &element };
            let value = elements.get(index).unwrap_or(&padding);
            match self.surely_fitting(value, slot) {
                Some(id) => fitted.push(Operand::Reg(id)),
                None => fitted.push(self.fit_scalar(value, slot, site)?),
            }
        }
        Ok(if count == 1 { fitted.swap_remove(0) } else { Operand::Vector(fitted.into()) })
    }

    #[inline]
    fn fit_scalar(&self, value: &Value, slot: &Slot, site: Site<'_>) -> Fitted {
        match *value {
            Value::Operand(Operand::Reg(id)) if slot.kind == SlotKind::Value => {
                self.register(id, slot, site).map(|()| Operand::Reg(id))
            }
            Value::Literal(literal) if !site.is_result => immediate(literal, slot, site),
            _ if slot.kind == SlotKind::Constant => Err("must be a constant".into()),
            Value::Element(id, offset) => self.unusual(Operand::Symbol(Symbol::Variable(id), offset), slot, site),
            Value::Operand(ref operand) => self.unusual(operand.clone(), slot, site),
            _ => Err("must be a scalar register".into()),
        }
    }

    /// Whatever is neither a plain register nor a constant.
    fn unusual(&self, operand: Operand, slot: &Slot, site: Site<'_>) -> Fitted {
        let is_integer = !matches!(slot.ty.class(), Class::Float | Class::Predicate);
        let moves = matches!(site.op, Op::Mov { .. } | Op::Cvta { .. } | Op::Isspacep(_));
        match operand {
            Operand::Part { register, .. } if matches!(site.op, Op::Video(_)) => self.register(register, slot, site)?,
            Operand::Part { .. } => return Err("takes no sign or selector".into()),
            Operand::Sink
                if site.is_result && (site.in_vector || slot.syntax == Syntax::AfterBar || may_discard(site.op)) => {}
            _ if site.is_result => return Err("must be a register".into()),
            Operand::Not(register) if slot.ty == Type::Pred || slot.rule == Rule::SizeOrPredicate => {
                self.register(register, &Slot::PREDICATE, site)?;
            }
            Operand::RegPlus(register, _) if is_integer => self.register(register, slot, site)?,
            Operand::Special(special) if site.in_vector || matches!(site.op, Op::Mov { .. } | Op::Cvt(_)) => {
                use Special::*;
                let has_short_form = matches!(special, Tid(_) | Ntid(_) | Ctaid(_) | Nctaid(_) | GridId);
                if !holds(special.ty(), &Slot { may_be_wider: slot.may_be_wider || has_short_form, ..*slot }) {
                    return Err(format!("must be `.{}`, but `{special}` is `.{}`", slot.ty, special.ty()));
                }
            }
            Operand::Special(special) => return Err(format!("cannot be `{special}`; read it with `mov` first")),
            Operand::Symbol(symbol, offset)
                if is_integer && (16..=64).contains(&slot.ty.bits()) && (moves || offset != 0) =>
            {
                if let (&Op::Cvta { space, .. }, Symbol::Variable(id)) = (site.op, symbol) {
                    self.address(Base::Variable(id), offset, &Slot::address(space), site)?;
                }
            }
            _ => return Err(format!("must be a `.{}` register or constant", slot.ty)),
        }
        Ok(operand)
    }

    #[inline]
    fn register(&self, id: RegId, slot: &Slot, site: Site<'_>) -> Result<(), String> {
        let ty = self.body[id].ty;
        let fits = ty == slot.ty
            || match slot.rule {
                Rule::SizeOrPredicate if ty == Type::Pred => true,
                Rule::Pointer => holds(ty, &Slot::U32) || holds(ty, &Slot::of(Type::U64)),
                // The elements of a vector may differ in kind, so only their widths count.
                _ if site.in_vector => holds(Type::of_bits(ty.bits()).unwrap_or(ty), slot),
                _ => holds(ty, slot),
            };
        if fits { Ok(()) } else { Err(format!("must be `.{}`, but `{}` is `.{ty}`", slot.ty, self.body[id].name)) }
    }
}

/// Whether a register of this type may stand in a slot.
#[inline]
fn holds(register: Type, slot: &Slot) -> bool {
    let (have, want) = (register.class(), slot.ty.class());
    let wider = slot.may_be_wider && register.bits() > slot.ty.bits() && (want != Class::Float || have == Class::Bits);
    (register.bits() == slot.ty.bits() || wider)
        && match (have, want) {
            (Class::Predicate, _) | (_, Class::Predicate) => have == want,
            (Class::Bits, _) | (_, Class::Bits) => true,
            (Class::Float, Class::Float) => register.is_packed() == slot.ty.is_packed(),
            _ => have != Class::Float && want != Class::Float,
        }
}

#[inline]
fn immediate(literal: Literal, slot: &Slot, site: Site<'_>) -> Fitted {
    // The elements of a vector may differ in kind, so a constant there need only have a type of the right width.
    let float = (slot.ty.bits() == 32).then_some(Type::F32);
    let kinds = Type::of_bits(slot.ty.bits()).into_iter().chain(float).filter(|_| site.in_vector);
    let Some(bits) = [slot.ty].into_iter().chain(kinds).find_map(|ty| literal.as_type(ty)) else {
        return Err(format!("must be `.{}`, which this constant is not", slot.ty));
    };
    match slot.rule {
        Rule::OneOf(allowed) if !allowed.contains(&bits) => Err(format!("must be one of {allowed:?}")),
        Rule::MultipleOf(step) if bits % step != 0 => Err(format!("must be a multiple of {step}")),
        Rule::AtMost(most) if bits > most => Err(format!("must be at most {most}")),
        _ => Ok(Operand::Imm(bits)),
    }
}

/// Whether a scalar result may be `_`.
fn may_discard(op: &Op) -> bool {
    matches!(
        op,
        Op::Setp(_)
            | Op::Atom(..)
            | Op::Match { all: true, .. }
            | Op::Elect
            | Op::Bits { op: BitOp::Lop3(Some(_)), .. }
            | Op::Mbarrier { op: MbarrierOp::Arrive { .. }, .. }
    )
}
