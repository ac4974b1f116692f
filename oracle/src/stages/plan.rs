//! Which stages to tap, and where each lies on either side.

use super::record::{Cells, Format};
use crate::taps::{Kernel, RegisterAt, Site, Stage};
use splice_device::{Element, LaunchFile};
use splice_ptx::Module;
use splice_support::{Error, Result};
use std::ops::RangeInclusive;
use std::str::FromStr;

/// What to tap. The default is every phase.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Empty means all.
    pub phases: Vec<RangeInclusive<usize>>,
    pub registers: Vec<Probe>,
    pub blocks: Blocks,
    /// Whether [`Evidence::write`](crate::Evidence::write) writes the taps, as `.npy` files.
    pub save: bool,
    /// Whether the stages are only shown, and the verdict is left to the outputs as in [`apply`](crate::apply).
    pub advisory: bool,
}

/// The blocks of a grid to tap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Blocks {
    /// All of a small grid, and an even spread of a large one; more if they do not explain why the outputs differ.
    #[default]
    Spread,
    All,
    Only(Vec<[u32; 3]>),
}

/// A register to tap, written `REGISTER@LINE[=REGISTER@LINE][:TYPE]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    pub control: RegisterAt,
    /// By default the same instruction in a recipe's candidate, or the same line of another module.
    pub candidate: Option<RegisterAt>,
    /// By default the register's own type.
    pub element: Option<Element>,
}

impl FromStr for Probe {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (places, element) = text.split_once(':').map_or((text, None), |(places, name)| (places, Some(name)));
        let (control, candidate) = places.split_once('=').map_or((places, None), |(ours, theirs)| (ours, Some(theirs)));
        Ok(Self {
            control: control.parse()?,
            candidate: candidate.map(str::parse).transpose()?,
            element: element.map(str::parse).transpose()?,
        })
    }
}

impl Selection {
    /// Refuses a block that no launch of the kernel has.
    pub(super) fn check(&self, launch: &LaunchFile, kernel: &str) -> Result<()> {
        let Blocks::Only(blocks) = &self.blocks else { return Ok(()) };
        let grids: Vec<_> = launch.launches.iter().filter(|it| it.kernel == kernel).map(|it| it.grid).collect();
        match blocks.iter().find(|&&block| !grids.iter().any(|&grid| lies_in(block, grid))) {
            Some(block) => {
                Err(launch.error(&None, format!("no block {block:?} in the grids of `{kernel}`: {grids:?}")))
            }
            None => Ok(()),
        }
    }

    fn phase_numbers(&self, kernel: &Kernel) -> Result<Vec<usize>> {
        self.phases
            .iter()
            .flat_map(|range| [range.start(), range.end()])
            .try_for_each(|&end| kernel.phase(end).map(drop))?;
        let chosen = |number: &usize| self.phases.is_empty() || self.phases.iter().any(|range| range.contains(number));
        Ok((1..=kernel.phases.len()).filter(chosen).collect())
    }
}

pub(super) fn lies_in(block: [u32; 3], grid: [u32; 3]) -> bool {
    block.iter().zip(grid).all(|(&index, size)| index < size)
}

/// The stages, and how each side taps them.
pub(super) struct Plan {
    /// In the order in which the control's text completes them.
    pub stages: Vec<Stage>,
    pub sites: [Vec<Option<Site>>; 2],
    pub formats: [Format; 2],
    /// Every phase that the candidate's PTX no longer computes, whether chosen or not.
    pub native: Vec<Stage>,
}

type Row = (Stage, Site, Option<Site>);

impl Plan {
    /// For a candidate that is an edit of the control. `moved` takes an offset of the one's text to the other's.
    pub fn of_edit(
        control: &Kernel,
        candidate: &Kernel,
        selection: &Selection,
        moved: impl Fn(usize) -> Option<usize>,
    ) -> Result<Self> {
        let (chosen, mut rows, mut native) = (selection.phase_numbers(control)?, Vec::new(), Vec::new());
        for number in 1..=control.phases.len() {
            let (stage, site) = control.phase(number)?;
            let kept = candidate.follow(control, &site, &moved);
            if kept.is_none() {
                native.push((stage.clone(), control.repeats(&site)));
            }
            if chosen.contains(&number) {
                rows.push((stage, site, kept));
            }
        }
        for probe in &selection.registers {
            let (stage, site) = control.register(&probe.control, probe.element)?;
            let kept = match &probe.candidate {
                Some(at) => Some(twin_register(&stage, candidate, at)?),
                None => candidate.follow(control, &site, &moved),
            };
            rows.push((stage, site, kept));
        }
        let cells = Cells::covering(&native);
        Ok(Self::new([control, candidate], rows, cells, native.into_iter().map(|(stage, _)| stage).collect()))
    }

    /// For two modules with the same phases.
    pub fn of_twins(control: &Kernel, candidate: &Kernel, selection: &Selection) -> Result<Self> {
        let (ours, theirs) = (control.phases.len(), candidate.phases.len());
        if ours != theirs {
            let message = format!("`{}` has {theirs} phases here, but {ours} in the control", candidate.name());
            return Err(candidate.module.error(candidate.module[candidate.id].span, message).help(SAME_PHASES));
        }
        let mut rows = Vec::new();
        for number in selection.phase_numbers(control)? {
            let ((stage, site), (twin, twin_site)) = (control.phase(number)?, candidate.phase(number)?);
            if !stage.is_like(&twin) {
                let place =
                    |kernel: &Kernel, site: &Site| kernel.module.place(kernel.body[site.points[0].instruction].span);
                let (ours, theirs) = (stage.items.len(), twin.items.len());
                return Err(Error::new(format!(
                    "the {theirs} mma of phase {number} do not have the control's results"
                ))
                .at(place(candidate, &twin_site))
                .related(format!("the control's {ours}"), place(control, &site))
                .help(SAME_PHASES));
            }
            rows.push((stage, site, Some(twin_site)));
        }
        for probe in &selection.registers {
            let (stage, site) = control.register(&probe.control, probe.element)?;
            let twin = twin_register(&stage, candidate, probe.candidate.as_ref().unwrap_or(&probe.control))?;
            rows.push((stage, site, Some(twin)));
        }
        Ok(Self::new([control, candidate], rows, None, Vec::new()))
    }

    fn new(kernels: [&Kernel; 2], mut rows: Vec<Row>, cells: Option<Cells>, native: Vec<Stage>) -> Self {
        rows.sort_by_key(|(stage, ..)| stage.items.last().map(|item| item.offset));
        let (stages, ours, theirs): (Vec<_>, Vec<_>, Vec<_>) =
            rows.into_iter().map(|(stage, ours, theirs)| (stage, Some(ours), theirs)).collect();
        let formats = [Format::new(kernels[0], &stages, &ours, None), Format::new(kernels[1], &stages, &theirs, cells)];
        Self { stages, sites: [ours, theirs], formats, native }
    }

    pub fn instrument(&self, side: usize, kernel: &Kernel) -> Result<Module> {
        self.formats[side].instrument(kernel, &self.sites[side])
    }
}

const SAME_PHASES: &str = "the two modules must have the same phases; `splice phases` shows each one's";

fn twin_register(stage: &Stage, candidate: &Kernel, at: &RegisterAt) -> Result<Site> {
    let (twin, site) = candidate.register(at, stage.items.first().map(|item| item.element))?;
    if stage.is_like(&twin) {
        return Ok(site);
    }
    let span = candidate.body[site.points[0].instruction].span;
    Err(candidate.module.error(span, format!("`{}` is not as wide as the control's {}", at.name, stage.subject)))
}
