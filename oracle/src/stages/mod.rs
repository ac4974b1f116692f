//! Stage diffing: taps every phase on both sides in one build and one run, and finds the first wrong value.

mod capture;
mod diff;
mod difference;
mod examine;
mod pattern;
mod plan;
mod record;
mod save;
mod trace;

pub use diff::{Onset, StageReport};
pub use difference::Difference;
pub use pattern::Pattern;
pub use plan::{Blocks, Probe, Selection};
pub(crate) use save::saved_in;
pub use trace::Warp;

use crate::judge::Judge;
use crate::prepare::{self, Target};
use crate::run::{CANDIDATE, CONTROL, Devices, Side};
use crate::taps::Kernel;
use crate::{Evidence, Options, Origin, apply, window};
use examine::examine;
use plan::Plan;
use splice_device::{Code, LaunchFile};
use splice_edit::Recipe;
use splice_ptx::Module;
use splice_support::{Error, Progress, Result};
use std::path::Path;

/// Does what [`apply`](crate::apply) does, and compares the recipe's two sides stage by stage.
pub fn oracle(
    recipe: &Recipe,
    selection: &Selection,
    devices: Devices,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Evidence> {
    let (spliced, launch) = apply::cut(recipe, devices, options, progress)?;
    let unlaunched = || Error::in_file(&recipe.path, "names no launch to run").help("give one with `--launch`");
    let launch = &launch.ok_or_else(unlaunched)?;
    let adapted = spliced.adapt(launch)?;
    let control = Kernel::new(spliced.original(), spliced.kernel())?;
    let candidate = Kernel::new(spliced.candidate(), spliced.kernel())?;
    let plan = Plan::of_edit(&control, &candidate, selection, |offset| spliced.candidate_offset(offset))?;
    selection.check(launch, spliced.kernel())?;

    let builder = options.builder(&spliced, Some(launch));
    let mut hasty = builder.clone();
    hasty.hasty = true;
    let tapped_control = || {
        let module = plan.instrument(CONTROL, &control)?;
        match devices.control.info().kind.runs_ptx() {
            true => Ok(prepare::untranslated(&module)),
            false => Code::object("control.tapped.hsaco", hasty.control(&module, Some(launch))?.code_object),
        }
    };
    let tapped_candidate = || {
        let (module, native) = (plan.instrument(CANDIDATE, &candidate)?, builder.native(true)?);
        Code::object("candidate.tapped.hsaco", hasty.candidate(&module, &native, Some(&adapted))?.code_object)
    };
    let (built, (ours, theirs)) =
        rayon::join(|| builder.build(progress), || rayon::join(tapped_control, tapped_candidate));
    let (built, tapped) = (built?, [ours?, theirs?]);
    let sides = apply::sides(&spliced, &built, launch)?;
    let judged = apply::on(devices, &spliced, &sides);
    let judge = Judge { devices, options, kernel: spliced.kernel(), launch, progress };
    let (mut report, mut files) = examine(&judge, &plan, selection, &judged, tapped)?;
    files.extend(window::tap(&spliced, &builder, Some(&sides), options, progress, &mut report)?);
    Ok(Evidence { files, saves_taps: selection.save, ..Evidence::of_recipe(report, spliced, built, Some(judged)) })
}

/// Two modules whose kernel has the same phases, and the launches to run both with.
#[derive(Clone, Copy, Debug)]
pub struct Modules<'a> {
    pub control: &'a Module,
    pub candidate: &'a Module,
    pub launch: &'a LaunchFile,
    /// By default the only kernel that is launched, or the only one of those with `mma`.
    pub kernel: Option<&'a str>,
    /// For the candidate's device.
    pub target: &'a Target,
}

/// Compares two modules stage by stage.
pub fn oracle_of_modules(
    modules: Modules,
    selection: &Selection,
    devices: Devices,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Evidence> {
    let Modules { launch, target, .. } = modules;
    let name = modules.kernel.map_or_else(|| only_kernel(modules.control, launch), Ok)?;
    let kernels = [Kernel::new(modules.control, name)?, Kernel::new(modules.candidate, name)?];
    let plan = Plan::of_twins(&kernels[CONTROL], &kernels[CANDIDATE], selection)?;
    selection.check(launch, name)?;

    progress.step("translating control and candidate, with taps and without");
    let targets = [&target.on(devices.control.info())?, target];
    let build = |side: usize| {
        let hasty = Target { hasty: true, ..targets[side].clone() };
        rayon::join(
            || prepare::module(kernels[side].module, launch, targets[side]),
            || prepare::module(&plan.instrument(side, &kernels[side])?, launch, &hasty),
        )
    };
    let (control, candidate) = rayon::join(|| build(CONTROL), || build(CANDIDATE));
    let sides = [control.0?, candidate.0?].map(|code| Side { code, launch: launch.clone() });
    let judge = Judge { devices, options, kernel: name, launch, progress };
    let (mut report, files) = examine(&judge, &plan, selection, &sides, [control.1?, candidate.1?])?;
    if let Some(first) = report.stages.as_mut().and_then(|stages| stages.first.as_mut()) {
        first.candidate_line =
            plan.sites[CANDIDATE][first.stage].as_ref().map(|site| kernels[CANDIDATE].line(&site.points[first.mma]));
    }
    let inputs = launch.files().chain(kernels.iter().map(|kernel| kernel.module.source.path()));
    let origin = Origin::Modules([modules.control.clone(), modules.candidate.clone()].into());
    Ok(Evidence {
        report,
        origin,
        built: None,
        sides: Some(sides),
        inputs: inputs.map(Path::to_owned).collect(),
        files,
        saves_taps: selection.save,
    })
}

fn only_kernel<'a>(module: &Module, launch: &'a LaunchFile) -> Result<&'a str> {
    launch.fit(module.source.path(), &prepare::signatures(module))?;
    let launched = launch.kernels();
    let multiplies = |name: &&str| Kernel::new(module, name).is_ok_and(|kernel| !kernel.phases.is_empty());
    match (&launched[..], &launched.iter().copied().filter(multiplies).collect::<Vec<_>>()[..]) {
        (&[only], _) | (_, &[only]) => Ok(only),
        _ => Err(Error::in_file(&launch.path, "does not show which kernel to compare; name it with `--kernel`")
            .suggest("", launched)),
    }
}
