//! Writes out a plan: removals, calls, and the instructions that moved below them.

use super::Editor;
use super::names::Names;
use crate::Call;
use crate::cut::{Action, Binding, Plan, Step};
use crate::glue::{self, Glue};
use rustc_hash::FxHashSet;
use splice_ptx::{LabelKind, RegId};
use splice_support::Result;

impl<'a> Editor<'a> {
    pub(super) fn write_cuts(&mut self, plan: &Plan<'a>) -> Result<Vec<Call>> {
        let kernel = self.kernel;
        let names = Names::new(kernel, &plan.schedule);
        names.declarations().for_each(|line| self.patch.insert(kernel.entry_offset(), line));
        let glue: Vec<_> = plan.bindings.iter().map(|binding| self.declare(&binding.signature)).collect();
        let mut forms = self.form_calls(plan, &names)?;
        for step in &plan.schedule.steps {
            let lines = match step.action {
                Action::Capture(_) | Action::Deliver(_) => {
                    glue::ptx::copy(&names.name(step.writes[0]), &names.name(step.reads[0]), names.ty(step.writes[0]))
                }
                Action::Call(index) => self.call_text(step, &plan.bindings[index], &glue[index], &names),
                Action::Original => {
                    let Some(call) = forms.remove(&step.home) else {
                        self.keep(step, &names);
                        continue;
                    };
                    self.patch.remove(kernel.body[step.home].span.range());
                    call
                }
            };
            self.patch.insert(step.start(kernel), lines);
        }
        self.remove_unused(plan);
        Ok(self.calls(plan, &glue))
    }

    fn call_text(&self, step: &Step, binding: &Binding<'_>, glue: &Glue, names: &Names<'_>) -> String {
        let (mut reads, mut writes) = (step.reads.iter(), step.writes.iter());
        let mut read = || reads.next().map(|&id| names.name(id)).unwrap_or_default();
        let inputs: Vec<_> =
            binding.inputs.iter().map(|all| all.iter().map(|input| input.map(|_| read())).collect()).collect();
        let typed = |&id: &RegId| (names.name(id), names.ty(id));
        let outputs: Vec<_> =
            binding.outputs.iter().map(|all| writes.by_ref().take(all.len()).map(typed).collect()).collect();
        glue::ptx::call(glue, &self.kernel.prefix, &inputs, &outputs)
    }

    /// Moves an instruction that stays, or renames its registers, if the plan needs that.
    fn keep(&mut self, step: &Step, names: &Names<'_>) {
        let instruction = &self.kernel.body[step.home];
        let (range, own) = (instruction.span.range(), self.kernel.module.text(instruction.span));
        match (step.offset, names.reworded(instruction)) {
            (Some(offset), text) => self.patch.relocate(range, offset, text.as_deref().unwrap_or(own)),
            (None, Some(text)) => self.patch.reword(range, text),
            (None, None) => {}
        }
    }

    /// Removes the instructions that go, the labels that only they named, and the scopes that are left empty.
    fn remove_unused(&mut self, plan: &Plan<'_>) {
        let body = self.kernel.body;
        let (mut lost, mut named) = (FxHashSet::default(), FxHashSet::default());
        for (id, instruction) in body.iter() {
            if plan.removed[id.index()] {
                self.patch.remove(instruction.span.range());
                lost.extend(body.targets(instruction));
            } else {
                named.extend(body.targets(instruction));
            }
        }
        for label in &body.labels {
            if let LabelKind::Targets(table) = &label.kind {
                named.extend(table);
            }
        }
        lost.difference(&named).for_each(|&&label| self.patch.remove(body[label].span.range()));

        let steps = plan.schedule.steps.iter().map(|step| step.start(self.kernel));
        let mut occupied: Vec<_> = steps.chain(named.into_iter().map(|&label| body[label].span.start())).collect();
        occupied.sort_unstable();
        for scope in body.scopes.iter().skip(1).filter(|scope| scope.instructions.last().is_some()) {
            let next = occupied.get(occupied.partition_point(|&offset| offset <= scope.span.start()));
            if next.is_none_or(|&offset| offset >= scope.span.end()) {
                self.patch.remove(scope.span.range());
            }
        }
    }

    fn calls(&self, plan: &Plan<'_>, glue: &[Glue]) -> Vec<Call> {
        let calls = plan.bindings.iter().zip(glue).map(|(binding, glue)| {
            let region = &binding.region;
            Call {
                function: binding.signature.name.value.clone(),
                phases: region.phases.first().zip(region.phases.last()).map(|(first, last)| first.number..=last.number),
                lines: self.kernel.line(region.first())..=self.kernel.line(region.last()),
                symbol: glue.symbol.clone(),
                place: region.cut.place.clone(),
            }
        });
        calls.collect()
    }
}
