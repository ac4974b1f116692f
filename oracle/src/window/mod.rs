//! Taps into a window of an application's own memory, for kernels that run inside another program.

mod code;
mod place;
mod slots;

pub use slots::Window;

use crate::evidence::Files;
use crate::judge::Judge;
use crate::run::{CANDIDATE, CONTROL, Devices, Side};
use crate::taps::Kernel;
use crate::{Options, Report};
use code::Tapping;
use place::Arena;
use serde::Serialize;
use splice_device::{Code, DeviceId};
use splice_edit::{Builder, Spliced, Tap};
use splice_support::{Error, Progress, Result};

/// Each side with its taps, as PTX and then as a code object.
pub(crate) const FILES: [&str; 4] =
    ["control.tapped.ptx", "spliced.tapped.ptx", "control.tapped.hsaco", "candidate.tapped.hsaco"];

/// Where one of a recipe's `[[tap]]` tables writes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlacedWindow {
    #[serde(flatten)]
    pub window: Window,
    /// What the registers are, in words.
    pub holds: String,
    /// Whether a run showed that it lies inside its allocation, and that no launch touches it.
    pub checked: bool,
}

/// Places a recipe's taps, and builds both sides with them. Gives the files to write.
pub(crate) fn tap(
    spliced: &Spliced,
    builder: &Builder,
    sides: Option<&[Side; 2]>,
    options: &Options,
    progress: &dyn Progress,
    report: &mut Report,
) -> Result<Files> {
    let (taps, kernel) = (&spliced.recipe().taps, spliced.kernel());
    if taps.is_empty() || !report.finished() {
        return Ok(Vec::new());
    }
    let kernels = [Kernel::new(spliced.original(), kernel)?, Kernel::new(spliced.candidate(), kernel)?];
    let tapping = |tap| Tapping::new(tap, &kernels, |offset| spliced.candidate_offset(offset));
    let mut tappings = taps.iter().map(tapping).collect::<Result<Vec<_>>>()?;

    // Only the emulator sees what a launch reads.
    let emulator = DeviceId::default().open()?;
    let devices = Devices::both(&*emulator);
    let judge = sides.map(|[control, _]| Judge { devices, options, kernel, launch: &control.launch, progress });
    progress.step("looking for bytes that no launch touches");
    let arena =
        judge.as_ref().zip(sides).map(|(judge, sides)| Arena::survey(judge, &kernels[CONTROL], sides)).transpose()?;
    set_bases(taps, &mut tappings, arena)?;

    progress.step("translating both sides with the recipe's taps");
    let modules = [
        code::instrument(&kernels[CONTROL], &tappings, CONTROL)?,
        code::instrument(&kernels[CANDIDATE], &tappings, CANDIDATE)?,
    ];
    let launch = |side: usize| sides.map(|sides| &sides[side].launch);
    let (control, candidate) = rayon::join(
        || builder.control(&modules[CONTROL], launch(CONTROL)),
        || builder.candidate(&modules[CANDIDATE], &builder.native(true)?, launch(CANDIDATE)),
    );
    let objects = [control?.code_object, candidate?.code_object];
    match judge.zip(sides) {
        Some((judge, sides)) => report.warnings.extend(rehearse(&judge, sides, &objects, report.finding.is_match())?),
        None => report.warnings.push("with no launch, nothing shows that the taps' windows are free".into()),
    }
    let placed = |it: Tapping| PlacedWindow { window: it.window, holds: it.holds, checked: sides.is_some() };
    report.windows = tappings.into_iter().map(placed).collect();
    let texts = modules.map(|module| module.source.text().into());
    Ok(FILES.map(Into::into).into_iter().zip(texts.into_iter().chain(objects)).collect())
}

/// With no launch there is no `arena`, and a base is taken on trust.
fn set_bases(taps: &[Tap], tappings: &mut [Tapping], mut arena: Option<Arena>) -> Result<()> {
    // Given bases come first, so that a found one keeps clear of them.
    let mut order: Vec<_> = taps.iter().zip(tappings).collect();
    order.sort_by_key(|(tap, _)| tap.base.is_none());
    for (tap, Tapping { window, .. }) in order {
        let base = match &mut arena {
            Some(arena) => arena.place(*window, tap.base),
            None => tap
                .base
                .ok_or_else(|| Error::new("this tap has no `base`").help("give one, or a launch to find one in")),
        };
        window.base = base.map_err(|error| error.at(tap.place.clone()))?;
    }
    Ok(())
}

/// Runs the tapped builds here, where a missing tap costs seconds to find and not a run of the application.
fn rehearse(judge: &Judge, sides: &[Side; 2], objects: &[Vec<u8>; 2], matched: bool) -> Result<Option<String>> {
    let run = |side: usize| {
        let code = Code::object(FILES[2 + side], objects[side].clone())?;
        judge.runner(side).run(&Side { code, launch: sides[side].launch.clone() })
    };
    let runs = [run(CONTROL)?, run(CANDIDATE)?];
    let fault = runs.iter().find_map(|run| run.outcome.fault()).map(ToString::to_string);
    let reason = fault.or_else(|| judge.compare(&runs[0], &runs[1]).0.reason.filter(|_| matched));
    Ok(reason.map(|reason| format!("the tapped builds do not match; does the native code `tap` every tile? {reason}")))
}
