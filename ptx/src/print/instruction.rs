//! One instruction as PTX.

use super::{constant, joined, plus};
use crate::isa::Syntax;
use crate::{Base, Body, Instruction, Module, Op, Operand, Selector, SlotKind, Type};
use std::fmt::{self, Display, Formatter, from_fn};

impl Module {
    /// One instruction of `body` as PTX, with its guard and its semicolon.
    pub fn display(&self, body: &Body, instruction: &Instruction) -> impl Display {
        from_fn(move |f| {
            if let Op::Unsupported(_) = instruction.op() {
                // The tree keeps too little of it.
                return f.write_str(self.text(instruction.span));
            }
            if let Some(guard) = instruction.guard {
                write!(f, "@{}{} ", if guard.negated { "!" } else { "" }, body[guard.predicate].name)?;
            }
            f.write_str(instruction.name())?;
            match instruction.op() {
                Op::Call => self.write_call(f, body, instruction)?,
                _ => self.write_operands(f, body, instruction)?,
            }
            f.write_str(";")
        })
    }

    fn write_operands(&self, f: &mut Formatter<'_>, body: &Body, instruction: &Instruction) -> fmt::Result {
        let given = instruction.form.slots().zip(instruction.operands()).filter(|(_, it)| **it != Operand::Absent);
        let mut in_brackets = false;
        for (index, (slot, operand)) in given.enumerate() {
            let bracketed = slot.syntax == Syntax::Bracketed;
            f.write_str(match (in_brackets, slot.syntax, index) {
                (true, ..) if !bracketed => "], ",
                (_, Syntax::AfterBar, _) => "|",
                (_, _, 0) => " ",
                _ => ", ",
            })?;
            if bracketed && !in_brackets {
                f.write_str("[")?;
            }
            in_brackets = bracketed;
            let braced = slot.syntax == Syntax::Braced || bracketed && slot.kind == SlotKind::Value;
            match operand {
                Operand::Vector(_) => write!(f, "{{{}}}", self.operand(body, operand, slot.ty))?,
                _ if braced => write!(f, "{{{}}}", self.operand(body, operand, slot.ty))?,
                _ => write!(f, "{}", self.operand(body, operand, slot.ty))?,
            }
        }
        f.write_str(if in_brackets { "]" } else { "" })
    }

    fn write_call(&self, f: &mut Formatter<'_>, body: &Body, instruction: &Instruction) -> fmt::Result {
        let Some(call) = instruction.call() else { return Ok(()) };
        let untyped = |operand| self.operand(body, operand, Type::B64);
        if !call.results.is_empty() {
            write!(f, " ({}),", joined(call.results.iter().map(untyped)))?;
        }
        let formals = self.prototype_for(body, call.callee, call.prototype).unwrap_or_default().parameters;
        let arguments = call.arguments.iter().zip(&formals).map(|(it, formal)| self.operand(body, it, formal.ty));
        write!(f, " {}, ({})", untyped(call.callee), joined(arguments))?;
        if *call.prototype == Operand::Absent { Ok(()) } else { write!(f, ", {}", untyped(call.prototype)) }
    }

    /// A vector comes without its braces.
    fn operand(&self, body: &Body, operand: &Operand, ty: Type) -> String {
        match *operand {
            Operand::Reg(id) => body[id].name.to_string(),
            Operand::Not(id) => format!("!{}", body[id].name),
            Operand::RegPlus(id, offset) => format!("{}{}", body[id].name, plus(offset)),
            Operand::Part { register, selector, negated } => {
                let (unit, digits) = match &selector {
                    Selector::Whole => ("", &[][..]),
                    Selector::Bytes { digits, count } => (".b", &digits[..usize::from(*count)]),
                    Selector::Halves { digits, count } => (".h", &digits[..usize::from(*count)]),
                };
                let digits: String = digits.iter().map(|digit| char::from(b'0' + digit)).collect();
                format!("{}{}{unit}{digits}", if negated { "-" } else { "" }, body[register].name)
            }
            Operand::Imm(bits) => constant(bits, ty).to_string(),
            Operand::Special(special) => special.to_string(),
            Operand::Symbol(symbol, offset) => format!("{}{}", self.name(symbol), plus(offset)),
            Operand::Label(id) => body[id].name.to_string(),
            Operand::Address(Base::Reg(id), offset) => format!("[{}{}]", body[id].name, plus(offset)),
            Operand::Address(Base::Variable(id), offset) => format!("[{}{}]", self[id].name, plus(offset)),
            Operand::Address(Base::Absolute, offset) => format!("[{offset}]"),
            Operand::Vector(ref elements) => joined(elements.iter().map(|it| self.operand(body, it, ty))).to_string(),
            Operand::Sink => "_".to_owned(),
            Operand::Absent => String::new(),
        }
    }
}
