//! What each register is called in the edited text.

use crate::cut::Schedule;
use crate::kernel::Kernel;
use rustc_hash::FxHashMap;
use splice_ptx::{Instruction, RegId, Type};
use std::collections::BTreeSet;

pub(super) struct Names<'a> {
    kernel: &'a Kernel<'a>,
    schedule: &'a Schedule,
    /// Registers of inner scopes that moved code takes along. They are declared again for the whole kernel.
    renamed: BTreeSet<RegId>,
}

impl<'a> Names<'a> {
    pub fn new(kernel: &'a Kernel<'a>, schedule: &'a Schedule) -> Self {
        let body = kernel.body;
        let is_own = |id: RegId| id != RegId::CARRY && id.index() < body.registers.len();
        let hidden = mentions(schedule).filter(|&(id, offset)| is_own(id) && !body.is_visible(id, offset));
        Self { kernel, schedule, renamed: hidden.map(|(id, _)| id).collect() }
    }

    /// The statements that declare each added register that is used.
    pub fn declarations(&self) -> impl Iterator<Item = String> {
        let added: BTreeSet<_> = mentions(self.schedule).map(|(id, _)| id).filter(|&id| self.is_added(id)).collect();
        added.into_iter().map(|id| format!("\t.reg .{} {};\n", self.ty(id), self.name(id)))
    }

    fn is_added(&self, id: RegId) -> bool {
        id.index() >= self.kernel.body.registers.len() || self.renamed.contains(&id)
    }

    pub fn name(&self, id: RegId) -> String {
        match self.is_added(id) {
            true => format!("%{}r{}", self.kernel.prefix, id.index()),
            false => self.kernel.body[id].name.to_string(),
        }
    }

    pub fn ty(&self, id: RegId) -> Type {
        let own = &self.kernel.body.registers;
        own.get(id.index()).map_or_else(|| self.schedule.temporaries[id.index() - own.len()], |register| register.ty)
    }

    /// An instruction's text, if it names a renamed register.
    pub fn reworded(&self, instruction: &Instruction) -> Option<String> {
        let ids = instruction.reads().chain(instruction.writes()).filter(|id| self.renamed.contains(id));
        let new: FxHashMap<_, _> = ids.map(|id| (&*self.kernel.body[id].name, self.name(id))).collect();
        let separates = |letter: char| !letter.is_ascii_alphanumeric() && !"_$%.".contains(letter);
        let words = self.kernel.module.text(instruction.span).split_inclusive(separates).map(|word| {
            // A name may be followed by a selector, as in `t.b0`.
            let whole = word.trim_end_matches(separates);
            let name = if new.contains_key(whole) { whole } else { whole.split('.').next().unwrap_or(whole) };
            new.get(name).map_or_else(|| word.to_owned(), |new| format!("{new}{}", &word[name.len()..]))
        });
        (!new.is_empty()).then(|| words.collect())
    }
}

/// Each register that a new or moved step names, with the offset where it does.
fn mentions(schedule: &Schedule) -> impl Iterator<Item = (RegId, usize)> {
    let placed = schedule.steps.iter().filter_map(|step| Some((step, step.offset?)));
    placed.flat_map(|(step, offset)| step.reads.iter().chain(&step.writes).map(move |&id| (id, offset)))
}
