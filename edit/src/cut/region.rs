//! Finds the instructions that a cut names, and those among them that must go.

use super::edges::{Side, kernel_end, position};
use super::effects::{duty, noun};
use crate::kernel::Kernel;
use crate::recipe::{Cut, Duty, Edge, Matrix, Phases, Placed};
use splice_ptx::{InstId, InstRange, Op, Phase};
use splice_support::{Error, Result};
use std::ops::Range;

/// Consecutive instructions, never none.
#[derive(Clone, Debug)]
pub(crate) struct Region<'a> {
    pub cut: &'a Cut,
    pub instructions: InstRange,
    /// The phases that lie in it.
    pub phases: &'a [Phase],
    /// The instructions that go whatever reads them, in order.
    pub replaced: Vec<InstId>,
    /// It runs from the kernel's start to its end.
    pub whole: bool,
}

/// One region, or one for each phase under `each`.
pub(super) fn regions<'a>(cut: &'a Cut, kernel: &'a Kernel<'_>) -> Result<Vec<Region<'a>>> {
    let named = cut.phases.as_ref().map(|phases| named_phases(phases, kernel)).transpose()?.unwrap_or_default();
    if cut.each {
        return named.iter().map(|phase| Region::new(cut, phase.instructions.indices(), kernel)).collect();
    }
    let core = named.first().zip(named.last()).map(|(first, last)| first.first().index()..last.last().index() + 1);
    let edge = |edge: &Option<Placed<Edge>>, side| {
        edge.as_ref()
            .map(|edge| position(&edge.value, side, kernel).map_err(|it| it.at(edge.place.clone())))
            .transpose()
    };
    let start = edge(&cut.from, Side::From)?.or(core.as_ref().map(|core| core.start)).unwrap_or(0);
    let end = edge(&cut.to, Side::To)?.or(core.as_ref().map(|core| core.end)).unwrap_or(0);
    let region = Region::new(cut, start..end, kernel)?;
    if let Some(phases) = cut.phases.as_ref().filter(|_| region.phases != named) {
        let message = format!("`from` and `to` enclose {}, but `phases` names others", describe(region.phases));
        return Err(phases.error(message).help("make them agree, or remove `phases`"));
    }
    Ok(vec![region])
}

fn named_phases<'a>(phases: &Placed<Phases>, kernel: &'a Kernel<'_>) -> Result<&'a [Phase]> {
    let (first, last) = match &phases.value {
        Phases::All => (1, kernel.phases.len() as u32),
        Phases::Range(range) => (*range.start(), *range.end()),
    };
    let number = |number| kernel.phase(number).map(|phase| phase.number).map_err(|it| it.at(phases.place.clone()));
    Ok(&kernel.phases[number(first)? - 1..number(last)?])
}

/// `phase 8`, `phases 1-8` or `no phase`.
pub(crate) fn describe(phases: &[Phase]) -> String {
    match phases {
        [] => "no phase".to_owned(),
        [only] => format!("phase {}", only.number),
        [first, .., last] => format!("phases {}-{}", first.number, last.number),
    }
}

impl<'a> Region<'a> {
    fn new(cut: &'a Cut, range: Range<usize>, kernel: &'a Kernel<'_>) -> Result<Self> {
        let fault = |message: String| Error::new(message).at(cut.place.clone());
        if range.is_empty() {
            return Err(fault("this region holds no instruction".into()).help("`from` must come before `to`"));
        }
        let instructions = InstRange::new(range.clone());
        let first = kernel.phases.partition_point(|phase| phase.last() < instructions.start);
        let phases = &kernel.phases[first..kernel.phases.partition_point(|phase| phase.first() < instructions.end)];
        let split = |phase: &&Phase| !instructions.contains(phase.first()) || !instructions.contains(phase.last());
        if let Some(phase) = phases.iter().find(split) {
            return Err(fault(format!("this region holds only a part of phase {}", phase.number))
                .related("the phase starts here", kernel.place(phase.first()))
                .help("move `from` or `to` out of it"));
        }
        let whole = range.start == 0 && range.end >= kernel_end(kernel);
        let mut region = Self { cut, instructions, phases, replaced: Vec::new(), whole };
        region.replaced = region.find_replaced(kernel)?;
        Ok(region)
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.cut.place.clone())
    }

    /// Whether it is the whole kernel with all its duties, as `body = true` says.
    pub fn is_body(&self) -> bool {
        self.whole && self.cut.phases.is_none() && Duty::ALL.iter().all(|duty| self.cut.owns.contains(duty))
    }

    /// What the cut owns, less that of which the region holds none.
    pub fn duties(&self, kernel: &Kernel<'_>) -> impl Iterator<Item = Duty> {
        let holds = move |owned: &Duty| self.replaced.iter().any(|&id| duty(kernel, id) == Some(*owned));
        self.cut.owns.iter().copied().filter(holds)
    }

    /// The phase that a role with no number means.
    pub fn own_phase(&self, matrix: Matrix) -> Option<&'a Phase> {
        if matrix == Matrix::D { self.phases.last() } else { self.phases.first() }
    }

    pub fn first(&self) -> InstId {
        self.instructions.start
    }

    pub fn last(&self) -> InstId {
        InstId::new(self.instructions.end.index() - 1)
    }

    pub fn contains(&self, id: InstId) -> bool {
        self.instructions.contains(id)
    }

    pub fn replaces(&self, id: InstId) -> bool {
        self.replaced.binary_search(&id).is_ok()
    }

    fn find_replaced(&self, kernel: &Kernel<'_>) -> Result<Vec<InstId>> {
        let conditional = self.under_owned_branches(kernel)?;
        let mut replaced = Vec::new();
        for (id, branch) in self.instructions.iter().zip(conditional) {
            let duty = duty(kernel, id);
            if let Some((duty, branch)) = duty.filter(|duty| !self.cut.owns.contains(duty)).zip(branch) {
                let noun = noun(kernel, id);
                return Err(self
                    .error(format!("a {noun} would be lost with the branches that the native code takes over"))
                    .related(format!("this {noun} stays"), kernel.place(id))
                    .related("but this branch decides whether it runs", kernel.place(branch))
                    .help(format!(
                        "add \"{}\" to `owns` and do it in the native code, or end the region before it",
                        duty.key()
                    )));
            }
            // A drop has no function to stand in for an `mma`, so one that later code needs stays.
            let multiplies = self.cut.function.is_some() && kernel.body[id].op().matrix().is_some();
            if multiplies && kernel.body[id].guard.is_some() && !self.cut.owns.contains(&Duty::Branches) {
                return Err(self
                    .error("an `mma` of this region runs only under a predicate")
                    .related("this one", kernel.place(id))
                    .help("add \"branches\" to `owns`, and test the condition in the native code"));
            }
            if multiplies || branch.is_some() || duty.is_some_and(|duty| self.cut.owns.contains(&duty)) {
                replaced.push(id);
            }
        }
        Ok(replaced)
    }

    /// For each instruction, an owned branch that decides whether or how often it runs.
    fn under_owned_branches(&self, kernel: &Kernel<'_>) -> Result<Vec<Option<InstId>>> {
        let Range { start, end } = self.instructions.indices();
        let mut under = vec![None; end - start];
        if !self.cut.owns.contains(&Duty::Branches) {
            return Ok(under);
        }
        let mut spans = Vec::new();
        for (id, branch) in kernel.body.iter().filter(|(_, it)| it.effects().branches) {
            let exit = match branch.op() {
                Op::Ret | Op::Exit if end >= kernel_end(kernel) => Some(end),
                Op::Ret | Op::Exit => Some(usize::MAX),
                _ => None,
            };
            let targets = kernel.body.targets(branch).iter().map(|&label| kernel.body[label].position.index());
            for target in targets.chain(exit) {
                let stray = match self.contains(id) {
                    true if (start..=end).contains(&target) => {
                        spans.push((target.min(id.index() + 1), target.max(id.index()), id));
                        continue;
                    }
                    true => "leaves",
                    false if start < target && target < end => "enters",
                    false => continue,
                };
                return Err(self
                    .error("a region whose branches go must have one entry and one exit")
                    .related(format!("this branch {stray} it midway"), kernel.place(id))
                    .help("move `from` or `to` so that the region holds both the branch and its target"));
            }
        }
        spans.sort_unstable();
        let mut done = start;
        for (from, to, branch) in spans {
            (from.max(done)..to).for_each(|index| under[index - start] = Some(branch));
            done = done.max(to);
        }
        Ok(under)
    }
}
