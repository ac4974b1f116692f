//! Works out what a recipe's cuts remove, and where their calls go.
//!
//! A cut is data flow: [`region`] finds what must go, [`roles`] what crosses the call, [`needs`] what else has no
//! reader left, and [`schedule`] a place for the call. Each refuses what it cannot prove safe.

mod binding;
mod control;
mod defaults;
mod edges;
mod effects;
mod flow;
mod needs;
mod region;
mod roles;
mod schedule;
pub(crate) mod tiles;

pub(crate) use binding::{Binding, Value};
pub(crate) use region::{Region, describe};
pub(crate) use schedule::{Action, Schedule, Step};

use crate::every;
use crate::kernel::Kernel;
use crate::recipe::Recipe;
use control::Control;
use rustc_hash::FxHashSet;
use splice_ptx::InstId;
use splice_support::{Error, Result};

pub(crate) struct Plan<'a> {
    /// The regions that become calls, in the order of the text.
    pub bindings: Vec<Binding<'a>>,
    /// For each instruction, whether it goes.
    pub removed: Vec<bool>,
    pub schedule: Schedule,
}

/// What every step of planning reads.
struct Context<'a> {
    recipe: &'a Recipe,
    kernel: &'a Kernel<'a>,
    /// Without the branches that native code takes over.
    control: Control,
    /// The instructions that the original needs.
    live: FxHashSet<InstId>,
}

pub(crate) fn plan<'a>(recipe: &'a Recipe, kernel: &'a Kernel<'a>) -> Result<Plan<'a>> {
    let mut regions: Vec<_> = every(recipe.cuts.iter().map(|cut| region::regions(cut, kernel)))?.concat();
    regions.sort_by_key(Region::first);
    refuse_overlaps(&regions, kernel)?;
    let mut replaced = vec![false; kernel.body.instructions.len()];
    regions.iter().flat_map(|region| &region.replaced).for_each(|id| replaced[id.index()] = true);
    let control = Control::new(kernel, |id| !replaced[id.index()]);
    let context = Context { recipe, kernel, control, live: flow::live(kernel) };

    let calls = regions.iter().filter_map(|region| Some((region, region.cut.function.as_ref()?)));
    let bindings = every(calls.map(|(region, function)| binding::bind(region, function, &context)))?;
    let (removed, unsupplied) = needs::removed(&regions, &bindings, &context);
    let schedule = schedule::schedule(&bindings, &removed, &context);
    Error::collect(unsupplied.into_iter().chain(schedule.as_ref().err().cloned()))?;
    Ok(Plan { bindings, removed, schedule: schedule? })
}

fn refuse_overlaps(regions: &[Region<'_>], kernel: &Kernel<'_>) -> Result<()> {
    let Some([earlier, later]) = regions.array_windows().find(|[earlier, later]| earlier.contains(later.first()))
    else {
        return Ok(());
    };
    let shared = later.phases.iter().take_while(|phase| earlier.contains(phase.first())).count();
    let what = if shared == 0 { String::new() } else { format!(": both hold {}", describe(&later.phases[..shared])) };
    Err(later
        .error(format!("two cuts overlap{what}"))
        .related("this is the other", earlier.cut.place.clone())
        .related("both hold this instruction", kernel.place(later.first()))
        .help("narrow one of them, or make them one cut"))
}
