//! `splice probe`.

use crate::console::{Console, Status};
use crate::evidence::{Costing, Detail, Trial};
use crate::render::{self, cost};
use serde_json::json;
use splice_device::{LaunchFile, Verdict};
use splice_probes::{Assessment, Page, Probed};
use splice_support::{Error, Result, parse_number};
use std::path::{Path, PathBuf};

/// Say what a recipe or a launch costs, or measure a device
#[derive(clap::Args)]
#[command(
    mut_arg("out", |out| out.value_name("PATH").help(OUT)),
    after_help = "Examples:\n  splice probe recipes/swin/stem.toml --html stem.html\n  \
        splice probe recipes/swin/frame.toml --device cuda\n  splice probe --suite --device hip --out card.json"
)]
pub struct Arguments {
    /// Recipes, launch files or d4r replay folders
    #[arg(required_unless_present = "suite", value_name = "RECIPE|LAUNCH")]
    inputs: Vec<PathBuf>,
    /// Measure the device itself: its rates, and what its matrix unit does
    #[arg(long, conflicts_with_all = ["inputs", "lines", "module", "dumps", "sanitize"])]
    suite: bool,
    /// How many of each side's costliest source lines to give, or `all`
    #[arg(long, value_name = "N", default_value = "8", value_parser = lines)]
    lines: usize,
    #[command(flatten)]
    trial: Trial,
}

const OUT: &str = "A folder for what a recipe builds; with --suite, a file for the device profile [default: none]";

fn lines(text: &str) -> Result<usize> {
    let number = if text.eq_ignore_ascii_case("all") { Ok(u64::MAX) } else { parse_number(text) };
    number.map(|number| number as usize).map_err(|_| Error::new("give a number, or `all`"))
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Status> {
    let Arguments { inputs, trial, .. } = &arguments;
    if arguments.suite {
        let costing = (trial.costing != Costing::default()).then_some("the options under \"Cost\"");
        if let Some(option) = trial.recipe_option().or(costing) {
            return Err(Error::new(format!("`--suite` has no use for {option}")));
        }
        return super::suite::run(&trial.execution, trial.out.as_deref(), console);
    }
    trial.costing.check(&trial.execution, inputs.len())?;
    Ok(console.each(inputs.iter().enumerate(), |(index, path)| {
        if LaunchFile::is_at(path)? { arguments.launch(path, console) } else { arguments.recipe(index, console) }
    }))
}

impl Arguments {
    fn recipe(&self, index: usize, console: &Console) -> Result<Status> {
        let Self { inputs, trial, .. } = self;
        let rig = trial.open()?;
        let recipe = trial.recipe(&inputs[index], &*rig.device)?;
        if recipe.launch.is_none() {
            return Err(Error::in_file(&recipe.path, "names no launch to run").help("give one with `--launch`"));
        }
        let evidence = trial.apply(&recipe, &rig, console)?;
        let folder = trial.out.is_some().then(|| trial.folder(inputs, index));
        trial.conclude(&evidence, &*rig.device, folder.as_deref(), Detail::Costs { lines: self.lines }, console)
    }

    fn launch(&self, path: &Path, console: &Console) -> Result<Status> {
        let trial @ Trial { costing, execution, .. } = &self.trial;
        if let Some(option) = trial.recipe_option().or(trial.out.as_ref().map(|_| "`--out`")) {
            return Err(Error::in_file(path, format_args!("is a launch, and only a recipe has a use for {option}")));
        }
        let device = trial.open()?.device;
        let file = LaunchFile::open(path, trial.module.as_deref(), trial.dumps.as_deref())?;
        let mut options = costing.options(execution)?;
        options.run.emulator.sanitize = trial.sanitize;
        let probed = Assessment::of_launch(&file, &execution.target(&*device)?, &*device, &options, console)?;
        let Probed { verdict, reason, kernels, assessment, .. } = &probed;
        let agreed = if *verdict == Verdict::Ran { "nothing is expected of it" } else { "the outputs are as expected" };
        let (title, words) = (&path.display().to_string(), reason.as_deref().unwrap_or(agreed));
        let page = Page { title, verdict: verdict.name(), reason: words, evidence: None, assessment };
        costing.stage(page, file.files())?.commit()?;

        let mut json = json!({ "verdict": verdict.name(), "launch": title, "issued": null, "kernels": kernels });
        reason.iter().for_each(|reason| json["reason"] = json!(reason));
        render::merge(&mut json, json!(assessment));
        assessment.estimates.iter().for_each(|it| render::merge(&mut json, cost::estimate_json(it, self.lines)));
        let status = render::status(verdict);
        console.report(json, || {
            let estimated =
                assessment.estimates.iter().map(|it| format!("estimated: {} cycles", render::grouped(it.cycles)));
            let times = assessment.timing.iter().flat_map(|timing| &timing.subjects);
            let measured = times.map(|it| format!("measured: {:.2} us", it.seconds.median * 1e6));
            format!(
                "{}{} {title}: {}\n{}",
                cost::text(assessment, self.lines),
                render::verdict(verdict.name(), status),
                render::indented(words).trim(),
                estimated.chain(measured).collect::<String>()
            )
        });
        Ok(status)
    }
}
