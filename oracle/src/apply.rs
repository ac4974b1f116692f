//! The whole of `splice apply`: cut, build, run and judge.

use crate::judge::Judge;
use crate::prepare::{self, Target};
use crate::run::{CONTROL, Devices, Side};
use crate::{Evidence, Options, Report, window};
use splice_device::{Code, LaunchFile};
use splice_edit::{Built, Recipe, Spliced};
use splice_support::{Error, Progress, Result};

/// Cuts and builds a recipe. With a launch, runs control and candidate and judges their outputs.
pub fn apply(recipe: &Recipe, devices: Devices, options: &Options, progress: &dyn Progress) -> Result<Evidence> {
    let (spliced, launch) = cut(recipe, devices, options, progress)?;
    let builder = options.builder(&spliced, launch.as_ref());
    let built = builder.build(progress)?;
    let sides = launch.as_ref().map(|launch| sides(&spliced, &built, launch)).transpose()?;
    let judged = sides.as_ref().map(|sides| on(devices, &spliced, sides));
    let mut report = match (&launch, &judged) {
        (Some(launch), Some(sides)) => {
            Judge { devices, options, kernel: spliced.kernel(), launch, progress }.judge(sides)?.0
        }
        _ => Report::built(spliced.kernel(), codes(&built)?.each_ref()),
    };
    let files = window::tap(&spliced, &builder, sides.as_ref(), options, progress, &mut report)?;
    Ok(Evidence { files, ..Evidence::of_recipe(report, spliced, built, judged) })
}

/// Does all that may refuse a recipe before anything is compiled.
pub(crate) fn cut(
    recipe: &Recipe,
    devices: Devices,
    options: &Options,
    progress: &dyn Progress,
) -> Result<(Spliced, Option<LaunchFile>)> {
    if devices.candidate.info().kind.runs_ptx() {
        return Err(Error::in_file(&recipe.path, "a recipe's native code is for AMD, and CUDA cannot run it")
            .help("`splice oracle` can run the control there, and the candidate on the emulator"));
    }
    for device in [devices.control, devices.candidate] {
        Target::new(device.info(), Some(recipe.arch))?;
    }
    progress.step(&format!("cutting {}", recipe.module.display()));
    let spliced = Spliced::new(recipe)?;
    let open = |path| {
        let launch = LaunchFile::open(path, Some(&recipe.module), options.dumps.as_deref())?;
        launch.fit(&recipe.module, &prepare::signatures(spliced.original()))?;
        Ok::<_, Error>(launch)
    };
    let launch = recipe.launch.as_deref().map(open).transpose()?;
    Ok((spliced, launch))
}

fn codes(built: &Built) -> Result<[Code; 2]> {
    Ok([
        Code::object("control.hsaco", built.control.code_object.clone())?,
        Code::object("candidate.hsaco", built.candidate.code_object.clone())?,
    ])
}

pub(crate) fn sides(spliced: &Spliced, built: &Built, launch: &LaunchFile) -> Result<[Side; 2]> {
    let [control, candidate] = codes(built)?;
    Ok([Side { code: control, launch: launch.clone() }, Side { code: candidate, launch: spliced.adapt(launch)? }])
}

/// The sides as their devices take them: CUDA is given the original PTX.
pub(crate) fn on(devices: Devices, spliced: &Spliced, sides: &[Side; 2]) -> [Side; 2] {
    let mut sides = sides.clone();
    if devices.control.info().kind.runs_ptx() {
        sides[CONTROL].code = prepare::untranslated(spliced.original());
    }
    sides
}
