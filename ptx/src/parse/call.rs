//! Calls, and whether their arguments and results fit the callee.

use super::names::Meaning;
use super::operand::Value;
use super::{Parsed, Parser, fault};
use crate::{Operand, Prototype, Slot, Space, Storage, Symbol};

impl Parser<'_> {
    /// `call [(results),] callee[, (arguments)][, prototype]`: the operands, and how many are results.
    pub(super) fn call(&mut self) -> Parsed<(Vec<Operand>, usize)> {
        let mut results = Vec::new();
        if self.cursor.peek() == b'(' {
            results = self.actuals()?;
            self.cursor.expect(b',')?;
        }
        let (at, callee) = (self.cursor.offset(), self.scalar()?);
        let mut more = self.cursor.eat(b',');
        let mut arguments = Vec::new();
        if more && self.cursor.peek() == b'(' {
            arguments = self.actuals()?;
            more = self.cursor.eat(b',');
        }
        let callee = match callee {
            Value::Operand(callee @ Operand::Symbol(Symbol::Function(id), 0)) if !self.module[id].is_kernel => callee,
            Value::Operand(callee @ Operand::Reg(id)) if matches!(self.body[id].ty.bits(), 32 | 64) => callee,
            _ => return fault(at, "a call names a `.func`, or a register that holds the address of one"),
        };
        let table = if more { self.call_table()? } else { Operand::Absent };
        let Some(prototype) = self.module.prototype_for(&self.body, &callee, &table) else {
            return fault(at, "a call through a register, and no other, ends with a prototype or a table of functions");
        };
        check_counts(&prototype, results.len(), arguments.len(), at)?;
        let mut operands = Vec::with_capacity(results.len() + 2 + arguments.len());
        for (&(at, ref result), &storage) in results.iter().zip(&prototype.results) {
            match self.actual(result, storage, at)? {
                result @ (Operand::Reg(_) | Operand::Symbol(..) | Operand::Sink) => operands.push(result),
                _ => return fault(at, "a result goes to a register or a `.param` variable"),
            }
        }
        operands.extend([callee, table]);
        for (&(at, ref argument), &storage) in arguments.iter().zip(&prototype.parameters) {
            match self.actual(argument, storage, at)? {
                Operand::Sink => return fault(at, "`_` is no argument"),
                argument => operands.push(argument),
            }
        }
        Ok((operands, results.len()))
    }

    fn actuals(&mut self) -> Parsed<Vec<(usize, Value)>> {
        self.cursor.expect(b'(')?;
        if self.cursor.eat(b')') {
            return Ok(Vec::new());
        }
        let actuals = self.several(|parser| Ok((parser.cursor.offset(), parser.scalar()?)))?;
        self.cursor.expect(b')').map(|()| actuals)
    }

    fn actual(&self, value: &Value, formal: Storage, at: usize) -> Parsed<Operand> {
        let fitted = match *value {
            Value::Operand(Operand::Sink) => Ok(Operand::Sink),
            Value::Operand(Operand::Symbol(symbol @ Symbol::Variable(id), 0))
                if self.module[id].space == Space::Param =>
            {
                let fits = formal.count == 0 || self.module[id].storage.size() == formal.size();
                fits.then_some(Operand::Symbol(symbol, 0)).ok_or(format!("must have {} bytes", formal.size()))
            }
            Value::Operand(Operand::Reg(_)) | Value::Literal(_) if !formal.is_array => {
                self.source(value, Slot::of(formal.ty))
            }
            _ => Err(format!("must be a `.param` variable of {} bytes", formal.size())),
        };
        fitted.or_else(|cause| fault(at, format!("to fit the callee, this {cause}")))
    }

    /// The last operand of an indirect call.
    fn call_table(&mut self) -> Parsed<Operand> {
        let (at, name) = (self.cursor.offset(), self.cursor.name()?);
        match self.names.meaning(name) {
            Some(Meaning::Table(label)) => Ok(Operand::Label(label)),
            Some(Meaning::Symbol(table)) => Ok(Operand::Symbol(table, 0)),
            _ => fault(at, format!("`{name}` is not an earlier prototype or table of functions")),
        }
    }
}

fn check_counts(callee: &Prototype, results: usize, arguments: usize, at: usize) -> Parsed {
    let (gives, takes) = (callee.results.len(), callee.parameters.len());
    // A last parameter of unknown size may be left out.
    let is_variadic = callee.parameters.last().is_some_and(|last| last.count == 0);
    if results == gives && (arguments == takes || is_variadic && arguments + 1 == takes) {
        return Ok(());
    }
    fault(at, format!("the callee has {gives} results and {takes} parameters; this call has {results} and {arguments}"))
}
