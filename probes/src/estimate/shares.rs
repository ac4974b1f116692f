//! Splits a run's work by phase and by source line.

use super::remedy::{Cause, Remedy, Symptom};
use super::sources::{Section, Sources, Spot};
use super::{Priced, Work};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::RangeInclusive;

/// A phase's work takes in the code between it and the phase before, which loads and converts its operands.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PhaseCost {
    pub kernel: String,
    /// Several where one native function replaces them. `None` for the rest of the kernel: what follows its last
    /// phase, and the functions that it calls.
    pub phases: Option<RangeInclusive<usize>>,
    pub native: Option<String>,
    #[serde(flatten)]
    pub work: Work,
}

/// A source line, or one instruction of code that names none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub enum Location {
    Line { file: String, line: usize },
    Instruction { address: u64 },
}

/// The work of one source line, over all launches.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LineCost {
    #[serde(flatten)]
    pub location: Location,
    /// Empty if the file is not among the inputs.
    pub text: String,
    /// What is wrong with it; [`Estimate::remedies`](super::Estimate) says what to do.
    pub causes: BTreeSet<Cause>,
    #[serde(flatten)]
    pub work: Work,
}

/// Gathers the launches of a run, one after another.
pub(super) struct Shares<'a> {
    sources: &'a Sources<'a>,
    /// For each kernel, its sections, and their work followed by that of the rest.
    kernels: Vec<(&'a str, Vec<Section>, Vec<Work>)>,
    lines: BTreeMap<Spot<'a>, (Work, BTreeSet<Cause>)>,
    /// For each piece of advice, the cycles at stake on each line.
    advice: BTreeMap<(Cause, String), BTreeMap<Spot<'a>, u64>>,
}

impl<'a> Shares<'a> {
    pub fn new(sources: &'a Sources<'a>, kernels: &[&'a str]) -> Self {
        let kernels = kernels.iter().map(|&kernel| {
            let sections = sources.sections(kernel);
            let work = vec![Work::default(); sections.len() + 1];
            (kernel, sections, work)
        });
        Self { sources, kernels: kernels.collect(), lines: BTreeMap::new(), advice: BTreeMap::new() }
    }

    /// `symptoms` name their instructions by index.
    pub fn add(&mut self, kernel: &str, instructions: &[Priced<'a>], symptoms: Vec<(usize, Symptom)>) {
        let Some((_, sections, phases)) = self.kernels.iter_mut().find(|known| known.0 == kernel) else { return };
        let mut section = 0;
        for Priced { profile, work } in instructions {
            // An instruction that has lost its line stays with the one before it.
            if let Some(line) = self.sources.ptx_line(&profile.site) {
                let next = sections.partition_point(|section| *section.lines.end() < line);
                let inside = sections.get(next).is_some_and(|section| section.lines.contains(&line));
                section = if inside { next } else { sections.len() };
            }
            phases[section] += work;
            self.lines.entry(self.sources.spot(&profile.site)).or_default().0 += work;
        }
        for (index, Symptom { cause, advice, cycles }) in symptoms {
            let spot = self.sources.spot(&instructions[index].profile.site);
            self.lines.entry(spot.clone()).or_default().1.insert(cause);
            *self.advice.entry((cause, advice)).or_default().entry(spot).or_default() += cycles;
        }
    }

    pub fn phases(&self) -> Vec<PhaseCost> {
        let all = self.kernels.iter().flat_map(|(kernel, sections, phases)| {
            phases.iter().enumerate().map(|(index, work)| PhaseCost {
                kernel: (*kernel).to_owned(),
                phases: sections.get(index).map(|section| section.phases.clone()),
                native: sections.get(index).and_then(|section| section.native.clone()),
                work: work.clone(),
            })
        });
        all.collect()
    }

    /// The costliest first.
    pub fn lines(&self) -> Vec<LineCost> {
        let lines = self.lines.iter().filter(|(_, (work, _))| work.issue_cycles > 0).map(|(spot, (work, causes))| {
            let text = match *spot {
                Spot::Line(path, line) => self.sources.text(path, line).unwrap_or_default(),
                Spot::Instruction(_, text) => text.to_owned(),
            };
            LineCost { location: spot.into(), text, causes: causes.clone(), work: work.clone() }
        });
        let mut lines: Vec<_> = lines.collect();
        lines.sort_by_key(|line| Reverse(line.work.issue_cycles));
        lines
    }

    /// Those with at least `least` cycles at stake, the greatest first.
    pub fn remedies(&self, least: u64) -> Vec<Remedy> {
        let remedies = self.advice.iter().map(|((cause, advice), spots)| {
            let mut spots: Vec<_> = spots.iter().collect();
            spots.sort_by_key(|(_, cycles)| Reverse(**cycles));
            let cycles = spots.iter().map(|(_, cycles)| **cycles).sum();
            let lines = spots.into_iter().map(|(spot, _)| spot.into()).collect();
            Remedy { cause: *cause, cycles, advice: advice.clone(), lines }
        });
        let mut remedies: Vec<_> = remedies.filter(|remedy| remedy.cycles >= least).collect();
        remedies.sort_by_key(|remedy| Reverse(remedy.cycles));
        remedies
    }
}

impl From<&Spot<'_>> for Location {
    fn from(spot: &Spot) -> Self {
        match *spot {
            Spot::Line(path, line) => {
                Self::Line { file: path.strip_prefix(".").unwrap_or(path).display().to_string(), line }
            }
            Spot::Instruction(address, _) => Self::Instruction { address },
        }
    }
}

/// The file's name without its folder, which tables have no room for.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line { file, line } => write!(f, "{}:{line}", file.rsplit('/').next().unwrap_or(file)),
            Self::Instruction { address } => write!(f, "{address:#x}"),
        }
    }
}

impl PhaseCost {
    /// `8`, `1-8` or `rest`.
    pub(crate) fn label(&self) -> String {
        match &self.phases {
            Some(phases) if phases.start() == phases.end() => phases.start().to_string(),
            Some(phases) => format!("{}-{}", phases.start(), phases.end()),
            None => "rest".into(),
        }
    }

    /// Whether it takes in all of `other`, a phase of the other side.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.kernel == other.kernel
            && match (&self.phases, &other.phases) {
                (Some(own), Some(other)) => own.contains(other.start()),
                (own, other) => own == other,
            }
    }
}
