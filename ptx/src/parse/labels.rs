//! Labels and branches.

use super::names::Meaning;
use super::{Parsed, Parser, fault};
use crate::{Label, LabelId, LabelKind, Operand, Prototype, ScopeId, Slot};
use rustc_hash::FxHashMap;

/// Code labels may be used before they are defined, so they are resolved at the end of the function.
#[derive(Default)]
pub struct Labels<'a> {
    defined: FxHashMap<(ScopeId, &'a str), LabelId>,
    /// Until then, a label's id in a branch or a table is an index into this.
    uses: Vec<(ScopeId, &'a str, usize)>,
    /// The instructions that hold such an index.
    branches: Vec<usize>,
}

impl<'a> Parser<'a> {
    /// Reads from the colon on.
    pub(super) fn label(&mut self, name: &'a str, start: usize, scope: ScopeId) -> Parsed {
        self.cursor.eat(b':');
        let id = LabelId::new(self.body.labels.len());
        let table =
            self.cursor.directive(|it| matches!(it, "branchtargets" | "calltargets" | "callprototype").then_some(it));
        let kind = match table {
            None => LabelKind::Code,
            Some("branchtargets") => LabelKind::Targets(self.several(|parser| parser.label_use(scope))?),
            Some("calltargets") => LabelKind::Callees(self.several(Self::function_name)?),
            Some(_) => {
                let (results, _, parameters) = (self.formals()?, self.cursor.name()?, self.formals()?);
                self.tuning()?;
                LabelKind::Prototype(Prototype::of(&results, &parameters))
            }
        };
        if table.is_some() {
            self.cursor.expect(b';')?;
            self.names.declare(name, start, Meaning::Table(id))?;
        } else if self.labels.defined.insert((scope, name), id).is_some() {
            self.complain(start, format!("the label `{name}` is defined twice"))?;
        }
        let (position, span) = (self.position(), self.cursor.span_from(start));
        self.body.labels.push(Label { name: name.into(), kind, position, scope, span });
        Ok(())
    }

    fn label_use(&mut self, scope: ScopeId) -> Parsed<LabelId> {
        let (at, name) = (self.cursor.offset(), self.cursor.name()?);
        self.labels.uses.push((scope, name, at));
        Ok(LabelId::new(self.labels.uses.len() - 1))
    }

    pub(super) fn branch(&mut self, scope: ScopeId) -> Parsed<Vec<Operand>> {
        let label = self.label_use(scope)?;
        if self.cursor.peek() == b';' {
            self.labels.branches.push(self.body.instructions.len());
        }
        Ok(vec![Operand::Label(label)])
    }

    pub(super) fn indexed_branch(&mut self) -> Parsed<Vec<Operand>> {
        let (at, index) = (self.cursor.offset(), self.scalar()?);
        let index = self.source(&index, Slot::U32).or_else(|cause| fault(at, format!("the index {cause}")))?;
        self.cursor.expect(b',')?;
        let (at, name) = (self.cursor.offset(), self.cursor.name()?);
        match self.names.meaning(name) {
            Some(Meaning::Table(table)) if matches!(self.body[table].kind, LabelKind::Targets(_)) => {
                Ok(vec![index, Operand::Label(table)])
            }
            _ => fault(at, format!("`{name}` is not an earlier `.branchtargets`")),
        }
    }

    pub(super) fn resolve_labels(&mut self) -> Parsed {
        let Labels { defined, uses, branches } = std::mem::take(&mut self.labels);
        let mut resolved = Vec::with_capacity(uses.len());
        for (scope, name, at) in uses {
            let found = self.body.enclosing(scope).find_map(|scope| defined.get(&(scope, name)).copied());
            resolved.push(found.unwrap_or(LabelId::new(self.body.labels.len())));
            if found.is_none() {
                self.complain(at, format!("no label `{name}` is in scope"))?;
                // It stands at the end, so that the rest of the function is still well formed.
                let (position, span) = (self.position(), self.cursor.span_from(self.cursor.token_end()));
                self.body.labels.push(Label { name: name.into(), kind: LabelKind::Code, position, scope, span });
            }
        }
        for branch in branches {
            if let [Operand::Label(label)] = &mut *self.body.instructions[branch].operands {
                *label = resolved[label.index()];
            }
        }
        for label in &mut self.body.labels {
            if let LabelKind::Targets(targets) = &mut label.kind {
                targets.iter_mut().for_each(|target| *target = resolved[target.index()]);
            }
        }
        Ok(())
    }
}
