//! Operands as they are written, with their names resolved, before they meet their slots.

use super::lex::{self, Literal};
use super::names::Meaning;
use super::registers::ELEMENTS;
use super::{Parsed, Parser, fault};
use crate::isa::{Keyword, Syntax};
use crate::{Axis, Base, Operand, RegId, Selector, Special, Symbol, VarId};
use std::ops::Range;

#[derive(Clone, Debug)]
pub enum Value {
    Operand(Operand),
    Literal(Literal),
    /// Indices into [`Items::elements`].
    Vector(Range<usize>),
    /// `array[3]`, in bytes: an address or a value, as the slot needs.
    Element(VarId, i64),
}

#[derive(Debug)]
pub struct Item {
    pub value: Value,
    pub at: usize,
    /// `AfterBar`, `Bracketed` or `Plain`.
    pub syntax: Syntax,
}

/// Kept from one instruction to the next, so that reading operands allocates nothing.
#[derive(Default)]
pub struct Items {
    pub items: Vec<Item>,
    pub elements: Vec<Value>,
}

impl Parser<'_> {
    #[inline]
    pub(super) fn read_operands(&mut self) -> Parsed {
        self.operands.items.clear();
        self.operands.elements.clear();
        let mut syntax = Syntax::Plain;
        if self.cursor.peek() == b';' {
            return Ok(());
        }
        loop {
            if self.cursor.peek() == b'[' {
                self.brackets()?;
            } else {
                self.item(syntax)?;
            }
            syntax = match self.cursor.peek() {
                b',' => Syntax::Plain,
                b'|' => Syntax::AfterBar,
                _ => return Ok(()),
            };
            self.cursor.advance(1);
        }
    }

    #[inline(always)]
    fn item(&mut self, syntax: Syntax) -> Parsed {
        let at = self.cursor.offset();
        if let Some(register) = self.plain_register() {
            self.operands.items.push(Item { value: Value::Operand(Operand::Reg(register)), at, syntax });
            return Ok(());
        }
        let value = if self.cursor.eat(b'{') { self.vector()? } else { self.scalar()? };
        self.operands.items.push(Item { value, at, syntax });
        Ok(())
    }

    /// `[address]`, or `[handle, coordinates]`.
    fn brackets(&mut self) -> Parsed {
        let at = self.cursor.offset();
        self.cursor.advance(1);
        let (base, offset) = match self.scalar()? {
            Value::Operand(Operand::Reg(register)) => (Base::Reg(register), 0),
            Value::Operand(Operand::RegPlus(register, offset)) => (Base::Reg(register), offset),
            Value::Operand(Operand::Symbol(Symbol::Variable(variable), offset)) | Value::Element(variable, offset) => {
                (Base::Variable(variable), offset)
            }
            Value::Literal(Literal::Integer { bits, .. }) => (Base::Absolute, bits as i64),
            _ => return fault(at, "an address is a register or a variable, plus a constant"),
        };
        let value = Value::Operand(Operand::Address(base, offset));
        self.operands.items.push(Item { value, at, syntax: Syntax::Bracketed });
        while self.cursor.eat(b',') {
            self.item(Syntax::Bracketed)?;
        }
        self.cursor.expect(b']')?;
        if self.cursor.peek() == b'.' {
            self.cursor.eat_directive("unified");
        }
        Ok(())
    }

    fn vector(&mut self) -> Parsed<Value> {
        let first = self.operands.elements.len();
        loop {
            let at = self.cursor.offset();
            match self.plain_register() {
                Some(register) => self.operands.elements.push(Value::Operand(Operand::Reg(register))),
                None => match self.scalar()? {
                    Value::Vector(_) => return fault(at, "a vector holds scalars"),
                    element => self.operands.elements.push(element),
                },
            }
            if !self.cursor.eat(b',') {
                return self.cursor.expect(b'}').map(|()| Value::Vector(first..self.operands.elements.len()));
            }
        }
    }

    /// Anything without braces or brackets around it; a vector register gives its elements.
    #[inline]
    pub(super) fn scalar(&mut self) -> Parsed<Value> {
        match self.cursor.rest() {
            text if lex::at_name(text) => self.named(),
            [sign @ (b'!' | b'-'), rest @ ..] if lex::at_name(lex::skip_trivia(rest)) => self.negated(*sign),
            _ => self.cursor.constant().map(Value::Literal),
        }
    }

    /// `!p`, or the `-a` of a video instruction.
    fn negated(&mut self, sign: u8) -> Parsed<Value> {
        let at = self.cursor.offset();
        self.cursor.advance(1);
        Ok(Value::Operand(match (sign, self.named()?) {
            (b'!', Value::Operand(Operand::Reg(register))) => Operand::Not(register),
            (b'-', Value::Operand(Operand::Reg(register))) => {
                Operand::Part { register, selector: Selector::Whole, negated: true }
            }
            (b'-', Value::Operand(Operand::Part { register, selector, .. })) => {
                Operand::Part { register, selector, negated: true }
            }
            _ => return fault(at, format!("`{}` stands before a register or a constant", char::from(sign))),
        }))
    }

    pub(super) fn scalar_register(&mut self) -> Parsed<RegId> {
        let (at, name) = (self.cursor.offset(), self.cursor.name()?);
        match self.names.meaning(name) {
            Some(Meaning::Parameter(register)) => Ok(register),
            Some(Meaning::Register { declaration, index })
                if self.body.declarations[declaration as usize].elements == 1 =>
            {
                self.register_id(name, declaration, index, 0)
            }
            Some(_) => fault(at, format!("`{name}` is not a scalar register")),
            None => self.names.unknown(name, at),
        }
    }

    /// The `+ constant` that may follow a name.
    #[inline]
    pub(super) fn displacement(&mut self) -> Parsed<i64> {
        if matches!(self.cursor.peek(), b'+' | b'-') { self.cursor.integer() } else { Ok(0) }
    }

    #[inline]
    fn named(&mut self) -> Parsed<Value> {
        let (at, name) = (self.cursor.offset(), self.cursor.name()?);
        let has_suffix = self.cursor.peek() == b'.' && self.cursor.offset() == self.cursor.token_end();
        let suffix = if has_suffix { self.cursor.directive(Some) } else { None };
        let register = match self.names.meaning(name) {
            Some(Meaning::Register { declaration, index }) => {
                let count = self.body.declarations[declaration as usize].elements;
                if count > 1 {
                    return self.element_or_all(count, suffix, at, |parser, element| {
                        parser.register_id(name, declaration, index, element).map(|it| Value::Operand(Operand::Reg(it)))
                    });
                }
                self.register_id(name, declaration, index, 0)?
            }
            Some(Meaning::Parameter(register)) => register,
            Some(Meaning::Symbol(symbol)) if suffix.is_none() => return self.symbol(symbol),
            Some(_) => return fault(at, format!("`{name}` cannot stand here")),
            None => return self.predefined(name, suffix, at),
        };
        Ok(Value::Operand(match (suffix, self.displacement()?) {
            (None, 0) => Operand::Reg(register),
            (None, offset) => Operand::RegPlus(register, offset),
            (Some(suffix), 0) if let Some(selector) = selector(suffix) => {
                Operand::Part { register, selector, negated: false }
            }
            (Some(suffix), _) => return fault(at, format!("`{name}` has no part `.{suffix}`")),
        }))
    }

    fn element_or_all(
        &mut self,
        count: u8,
        suffix: Option<&str>,
        at: usize,
        element: impl Fn(&mut Self, u8) -> Parsed<Value>,
    ) -> Parsed<Value> {
        let Some(suffix) = suffix else {
            let first = self.operands.elements.len();
            for index in 0..count {
                let value = element(self, index)?;
                self.operands.elements.push(value);
            }
            return Ok(Value::Vector(first..self.operands.elements.len()));
        };
        let names = |index: &u8| [ELEMENTS, ["r", "g", "b", "a"]].iter().any(|it| it[usize::from(*index)] == suffix);
        match (0..count).find(names) {
            Some(index) => element(self, index),
            None => fault(at, format!("this vector has no element `.{suffix}`")),
        }
    }

    fn symbol(&mut self, symbol: Symbol) -> Parsed<Value> {
        if let Symbol::Variable(variable) = symbol
            && self.cursor.eat(b'[')
        {
            if lex::at_name(self.cursor.rest()) {
                return fault(self.cursor.offset(), "an index in a register is not supported; compute the address");
            }
            let offset = self.cursor.integer()?.wrapping_mul(self.module[variable].storage.ty.bytes().into());
            return self.cursor.expect(b']').map(|()| Value::Element(variable, offset));
        }
        Ok(Value::Operand(Operand::Symbol(symbol, self.displacement()?)))
    }

    fn predefined(&mut self, name: &str, suffix: Option<&str>, at: usize) -> Parsed<Value> {
        if let Some(special) = Special::vector(name) {
            return self.element_or_all(4, suffix, at, |_, index| {
                let axis = Axis::ALL.get(usize::from(index));
                Ok(axis.map_or(Value::Literal(Literal::signed(0)), |&it| Value::Operand(Operand::Special(special(it)))))
            });
        }
        match (name, suffix) {
            ("_", None) => Ok(Value::Operand(Operand::Sink)),
            (_, None) if let Some(special) = Special::scalar(name) => Ok(Value::Operand(Operand::Special(special))),
            _ => self.names.unknown(name, at),
        }
    }
}

fn selector(suffix: &str) -> Option<Selector> {
    let (&unit, written) = suffix.as_bytes().split_first()?;
    let mut digits = [0; 4];
    for (digit, byte) in digits.get_mut(..written.len())?.iter_mut().zip(written) {
        *digit = byte.checked_sub(b'0').filter(|&digit| digit < 8)?;
    }
    match (unit, written.len() as u8) {
        (b'b', count @ 1..) => Some(Selector::Bytes { digits, count }),
        (b'h', count @ 1..) => Some(Selector::Halves { digits, count }),
        _ => None,
    }
}
