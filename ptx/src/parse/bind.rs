//! Pairs the operands that were written with the slots of their instruction, some of which are optional.

use super::fit::Site;
use super::operand::{Item, Value};
use super::{Parsed, Parser, fault, video};
use crate::isa::{Rule, Syntax};
use crate::{Base, Form, Op, Operand, Slot};

impl Parser<'_> {
    /// The operands, and how many of them are results.
    #[inline]
    pub(super) fn bind(&self, form: &Form, at: usize) -> Parsed<(Vec<Operand>, usize)> {
        if let Op::Unsupported(_) = form.op {
            return Ok(self.untyped());
        }
        let mut items = self.operands.items.as_slice();
        let slots = form.results.len() + form.sources.len();
        let mut operands = Vec::with_capacity(slots);
        for index in 0..slots {
            let slot = form.results.get(index).unwrap_or_else(|| &form.sources[index - form.results.len()]);
            if slot.optional && !is_given(slot, items, form.slots().skip(index + 1)) {
                operands.push(Operand::Absent);
                continue;
            }
            let Some((item, rest)) = items.split_first() else { return self.wrong_count(form, at) };
            let site = Site { op: &form.op, is_result: index < form.results.len(), in_vector: false };
            if let Some(id) =
                self.surely_fitting(&item.value, slot).filter(|_| slot.count == 1 && item.syntax == slot.syntax)
            {
                operands.push(Operand::Reg(id));
                items = rest;
                continue;
            }
            match self.fit(item, slot, site) {
                Ok(operand) => operands.push(operand),
                Err(_) if !counts(form).contains(&self.operands.items.len()) => return self.wrong_count(form, at),
                Err(cause) => {
                    let number = self.operands.items.len() - rest.len();
                    return fault(item.at, format!("operand {number} of `{}` {cause}", form.name));
                }
            }
            items = rest;
        }
        if !items.is_empty() {
            return self.wrong_count(form, at);
        }
        if let Op::Video(modifiers) = form.op {
            video::check(modifiers, &operands).or_else(|cause| fault(at, format!("`{}` {cause}", form.name)))?;
        }
        Ok((operands, form.results.len()))
    }

    #[cold]
    fn wrong_count<T>(&self, form: &Form, at: usize) -> Parsed<T> {
        let (least, given) = (*counts(form).start(), self.operands.items.len());
        let most = form
            .slots()
            .filter(|slot| !slot.optional || slot.syntax != Syntax::AfterBar && slot.rule != Rule::Never)
            .count();
        let takes = if least == most { least.to_string() } else { format!("{least} to {most}") };
        let plural = if most == 1 { "" } else { "s" };
        fault(at, format!("`{}` takes {takes} operand{plural}, and has {given}", form.name))
    }

    /// The operands of an unsupported instruction. The first is a result if it could be one.
    fn untyped(&self) -> (Vec<Operand>, usize) {
        let items = &self.operands.items;
        let operands: Vec<_> = items.iter().map(|item| self.as_written(&item.value)).collect();
        let writable = |it: &Operand| it.elements().iter().all(|it| matches!(it, Operand::Reg(_) | Operand::Sink));
        let is_result = |&(index, operand): &(usize, _)| {
            writable(operand) && (index == 0 || items[index].syntax == Syntax::AfterBar)
        };
        let results = operands.iter().enumerate().take_while(is_result).count();
        (operands, results)
    }

    fn as_written(&self, value: &Value) -> Operand {
        match value {
            Value::Operand(operand) => operand.clone(),
            Value::Literal(literal) => Operand::Imm(literal.raw_bits()),
            Value::Vector(range) => {
                Operand::Vector(self.operands.elements[range.clone()].iter().map(|it| self.as_written(it)).collect())
            }
            &Value::Element(variable, offset) => Operand::Address(Base::Variable(variable), offset),
        }
    }
}

/// How many operands a form may be written with.
fn counts(form: &Form) -> std::ops::RangeInclusive<usize> {
    form.slots().filter(|slot| !slot.optional).count()..=form.slots().count()
}

/// Whether the next item is meant for an optional slot.
fn is_given<'s>(slot: &Slot, items: &[Item], later: impl Iterator<Item = &'s Slot>) -> bool {
    let Some(next) = items.first().filter(|_| slot.rule != Rule::Never) else { return false };
    match slot.syntax {
        Syntax::AfterBar => next.syntax == Syntax::AfterBar,
        Syntax::Bracketed => items.get(1).is_some_and(|item| item.syntax == Syntax::Bracketed),
        Syntax::Braced => matches!(next.value, Value::Vector(_)),
        Syntax::Plain => items.len() > later.filter(|slot| !slot.optional).count(),
    }
}
