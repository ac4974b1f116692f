//! `[[call]]`: every instruction of one form becomes a call.

use super::Editor;
use super::names::Names;
use crate::cut::Plan;
use crate::glue;
use crate::recipe::Form;
use crate::signature::{Argument, Input, Kind, Signature, Style, passable};
use rustc_hash::FxHashMap;
use splice_ptx::{Base, InstId, Op, Operand, Slot, Space, Symbol, Type};
use splice_support::{Error, Result};
use std::collections::BTreeSet;

/// Whether a name fits a pattern in which `*` stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inside.and_then(|inside| middle.split('*').try_fold(inside, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

impl Editor<'_> {
    /// The text that stands for each instruction that fits a form and that no cut removes.
    pub(super) fn form_calls(&mut self, plan: &Plan<'_>, names: &Names<'_>) -> Result<FxHashMap<InstId, String>> {
        let (kernel, mut calls) = (self.kernel, FxHashMap::default());
        let kept = || kernel.body.iter().filter(|(id, _)| !plan.removed[id.index()]);
        for form in &self.recipe.forms {
            let (pattern, before) = (form.instruction.value.trim(), calls.len());
            for (id, _) in kept().filter(|(_, instruction)| fits(pattern, instruction.name())) {
                let blame = |error: Error| {
                    error.at(form.instruction.place.clone()).related("in this instruction", kernel.place(id))
                };
                if calls.insert(id, self.form_call(form, id, names).map_err(blame)?).is_some() {
                    return Err(blame(Error::new("this form overlaps an earlier one").help("narrow one of them")));
                }
            }
            if calls.len() == before {
                let opcode = pattern.split(['.', '*']).next().unwrap_or(pattern);
                let mut known: BTreeSet<_> = kept().map(|(_, instruction)| instruction.name()).collect();
                if known.iter().any(|name| name.starts_with(opcode)) {
                    known.retain(|name| name.starts_with(opcode));
                }
                let message = format!("no instruction that stays in `{}` is `{pattern}`", kernel.function().name);
                return Err(form.instruction.error(message).suggest(pattern, known));
            }
        }
        Ok(calls)
    }

    fn form_call(&mut self, form: &Form, id: InstId, names: &Names<'_>) -> Result<String> {
        let (instruction, prefix) = (&self.kernel.body[id], &self.kernel.prefix);
        let unfit = |why: &str| Err(Error::new(format!("`{}` cannot become a call: {why}", instruction.name())));
        match instruction.op() {
            op if op.matrix().is_some() => {
                return unfit("it makes a phase").map_err(|it: Error| it.help("use `[[replace]]` with `each = true`"));
            }
            Op::Carry { .. } => return unfit("it uses the carry flag"),
            Op::Call | Op::Unsupported(_) => return unfit("its operands have no fixed types"),
            Op::Ld(access) | Op::St(access) if access.space == Space::Param => {
                return unfit("a parameter has no address to pass");
            }
            op if op.effects().branches => return unfit("it branches"),
            _ => {}
        }
        let mut staging = Staging { editor: self, names, text: String::new(), count: 0 };
        let (mut takes, mut gives, mut inputs, mut outputs) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (slot, operand) in flattened(&instruction.form.sources, instruction.sources()) {
            let (register, ty) = staging.source(slot, operand)?;
            takes.push(argument("source", takes.len(), slot, ty));
            inputs.push(vec![Input::Register(register, ty)]);
        }
        for (slot, operand) in flattened(&instruction.form.results, instruction.results()) {
            let (register, ty) = staging.result(slot, operand)?;
            gives.push(argument("result", gives.len(), slot, ty));
            outputs.push(vec![(register, ty)]);
        }
        let staged = staging.text;
        let glue = self.declare(&Signature::new(&form.function, takes, gives, Style::Plain));
        let mut text = glue::ptx::call(&glue, prefix, &inputs, &outputs);
        if !staged.is_empty() {
            text = format!("\t{{\n{staged}{text}\t}}\n");
        }
        Ok(match instruction.guard {
            Some(guard) => {
                let (not, label) = (if guard.negated { "" } else { "!" }, format!("{prefix}skip{}", id.index()));
                format!("\t@{not}{} bra {label};\n{text}{label}:\n", names.name(guard.predicate))
            }
            None => text,
        })
    }
}

fn flattened<'a>(slots: &'a [Slot], operands: &'a [Operand]) -> impl Iterator<Item = (Slot, &'a Operand)> {
    slots.iter().zip(operands).flat_map(|(&slot, operand)| operand.elements().iter().map(move |it| (slot, it)))
}

/// An argument has its register's size, and where that agrees the instruction's own type.
fn argument(what: &str, index: usize, slot: Slot, ty: Type) -> Argument {
    let kind = Kind::Scalar(if slot.ty.bits() == ty.bits() { slot.ty } else { ty });
    Argument { role: format!("{what} {}", index + 1), name: format!("{what}{}", index + 1), kind }
}

/// Brings operands that are not plain registers into registers.
struct Staging<'s, 'a> {
    editor: &'s Editor<'a>,
    names: &'s Names<'s>,
    text: String,
    count: usize,
}

impl Staging<'_, '_> {
    /// A new register, after the statements that `fill` makes of its name.
    fn register(&mut self, ty: Type, fill: impl FnOnce(&str) -> String) -> (String, Type) {
        self.count += 1;
        let name = format!("%{}operand{}", self.editor.kernel.prefix, self.count);
        self.text += &format!("\t.reg .{ty} {name};{}\n", fill(&name));
        (name, ty)
    }

    fn result(&mut self, slot: Slot, operand: &Operand) -> Result<(String, Type)> {
        match operand {
            Operand::Sink => Ok(self.register(holder(slot.ty), |_| String::new())),
            Operand::Reg(_) => self.source(slot, operand),
            _ => Err(Error::new("a result with a selector cannot cross a call")),
        }
    }

    fn source(&mut self, slot: Slot, operand: &Operand) -> Result<(String, Type)> {
        let (module, names, ty) = (self.editor.kernel.module, self.names, holder(slot.ty));
        let set = |value: String, ty: Type| move |name: &str| format!(" mov.{ty} {name}, {value};");
        Ok(match *operand {
            Operand::Reg(id) => (names.name(id), passable(names.ty(id), "an operand")?),
            Operand::Imm(bits) => self.register(passable(ty, "an operand")?, set(bits.to_string(), ty)),
            Operand::Special(special) => self.register(ty, set(special.to_string(), ty)),
            Operand::Not(id) => self.register(ty, |name| format!(" not.pred {name}, {};", names.name(id))),
            Operand::Symbol(symbol, offset) => self.register(ty, set(format!("{}+{offset}", module.name(symbol)), ty)),
            Operand::RegPlus(id, offset) => {
                self.register(ty, |name| format!(" add.s{} {name}, {}, {offset};", ty.bits(), names.name(id)))
            }
            // An address is 64 bits, in the instruction's own space.
            Operand::Address(base, offset) => self.register(Type::B64, |name| match base {
                Base::Reg(id) if names.ty(id).bits() == 64 => format!(" add.s64 {name}, {}, {offset};", names.name(id)),
                Base::Reg(id) => {
                    let (bits, base) = (names.ty(id).bits(), names.name(id));
                    format!(" cvt.u64.u{bits} {name}, {base}; add.s64 {name}, {name}, {offset};")
                }
                Base::Variable(id) => {
                    format!(" mov.u64 {name}, {}; add.s64 {name}, {name}, {offset};", module.name(Symbol::Variable(id)))
                }
                Base::Absolute => format!(" mov.u64 {name}, {offset};"),
            }),
            _ => return Err(Error::new("an operand with a selector cannot cross a call")),
        })
    }
}

/// The type of the smallest register that holds a slot's value.
fn holder(ty: Type) -> Type {
    if ty == Type::Pred { ty } else { Type::of_bits(ty.bits().max(16)).unwrap_or(ty) }
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn a_star_stands_for_any_text() {
        let name = "sust.b.2d.v4.b16.zero";
        assert!(["sust.*", "*.zero", "sust.*.v4.*.zero", "*", name].iter().all(|pattern| fits(pattern, name)));
        assert!(!["sust", "sust.p.*", "*.v2.*", "sust.b*b.2d.v4.b16.zero"].iter().any(|pattern| fits(pattern, name)));
    }
}
