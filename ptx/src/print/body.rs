//! A function's body as PTX: its instructions, and what stands between them, in the order of the text.

use super::declaration::prototype;
use super::joined;
use crate::{Body, InstId, Label, LabelKind, Module, RegisterDeclaration, ScopeId, Variable};
use std::fmt::{self, Formatter};

/// What stands in a body between instructions.
enum Mark<'a> {
    Open,
    Close,
    Registers(&'a RegisterDeclaration),
    Variable(&'a Variable),
    Label(&'a Label),
}

impl Module {
    pub(super) fn write_body(&self, f: &mut Formatter<'_>, body: &Body, variables: &[&Variable]) -> fmt::Result {
        let declared = variables.iter().filter(|variable| variable.span.start() > body[ScopeId::BODY].span.start());
        let mut marks: Vec<_> = declared.map(|variable| (variable.span.start(), Mark::Variable(variable))).collect();
        marks.extend(
            body.scopes.iter().flat_map(|it| [(it.span.start(), Mark::Open), (it.span.end() - 1, Mark::Close)]),
        );
        marks.extend(body.declarations.iter().map(|it| (it.span.start(), Mark::Registers(it))));
        marks.extend(body.labels.iter().map(|label| (label.span.start(), Mark::Label(label))));
        marks.sort_by_key(|mark| mark.0);
        let (mut instructions, mut pragmas) = (body.iter().peekable(), body.pragmas.iter().peekable());
        let mut write_pragmas = |f: &mut Formatter<'_>, before: InstId| {
            let mut due = std::iter::from_fn(|| pragmas.next_if(|pragma| pragma.position <= before));
            due.try_for_each(|pragma| writeln!(f, "\t.pragma \"{}\";", pragma.text))
        };
        for (offset, mark) in marks {
            while let Some((id, instruction)) = instructions.next_if(|(_, it)| it.span.start() < offset) {
                write_pragmas(f, id)?;
                writeln!(f, "\t{}", self.display(body, instruction))?;
            }
            match mark {
                Mark::Open => writeln!(f, "{{")?,
                Mark::Close if offset + 1 < body.span().end() => writeln!(f, "}}")?,
                Mark::Close => write_pragmas(f, body.range().end).and_then(|()| writeln!(f, "}}"))?,
                Mark::Variable(variable) => writeln!(f, "\t{};", self.definition(variable))?,
                Mark::Registers(RegisterDeclaration { name, range, ty, elements, .. }) => {
                    let vector = if *elements > 1 { format!(".v{elements} ") } else { String::new() };
                    let range = range.map(|count| format!("<{count}>")).unwrap_or_default();
                    writeln!(f, "\t.reg {vector}.{ty} {name}{range};")?;
                }
                Mark::Label(Label { name, kind, .. }) => match kind {
                    LabelKind::Code => writeln!(f, "{name}:")?,
                    LabelKind::Prototype(it) => writeln!(f, "{name}: .callprototype {};", prototype(it))?,
                    LabelKind::Targets(labels) => {
                        writeln!(f, "{name}: .branchtargets {};", joined(labels.iter().map(|&id| &body[id].name)))?;
                    }
                    LabelKind::Callees(callees) => {
                        writeln!(f, "{name}: .calltargets {};", joined(callees.iter().map(|&id| &self[id].name)))?;
                    }
                },
            }
        }
        Ok(())
    }
}
