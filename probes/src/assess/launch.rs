//! The cost of one launch file.

use super::{Assessment, Basis, Options};
use crate::html::Picture;
use crate::timing::{self, Subject, Timed};
use crate::{Estimate, Provenance, Sources};
use splice_device::{Device, Expected, LaunchFile, Resources, Verdict};
use splice_oracle::prepare::{self, Target};
use splice_support::{Progress, Result};

/// A launch file's verdict, and its cost.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probed {
    pub verdict: Verdict,
    /// Why it is not a match.
    pub reason: Option<String>,
    pub kernels: Vec<Resources>,
    pub assessment: Assessment,
}

impl Assessment {
    /// Runs a launch file, checks its expectations, and estimates or times it.
    pub fn of_launch(
        file: &LaunchFile,
        target: &Target,
        device: &dyn Device,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Probed> {
        let expected = Expected::read(file)?;
        progress.step(&format!("preparing the code of {}", file.path.display()));
        let (code, module) = prepare::with_module(file, target)?;
        let mut provenance = Provenance::new(device.info(), options.flags.iter().cloned());
        provenance.add("launch", &code, file);
        let mut assessment = Self::new(provenance);

        progress.step(&format!("running {}", file.path.display()));
        let (outcome, checked) = expected.run(device, &code, file, &Estimate::run_options(&code, &options.run))?;
        let differing = checked.checks.iter().find(|check| check.differing > 0).map(|check| {
            format!("{} of {} elements of `{}` are not as expected", check.differing, check.elements, check.name)
        });
        let (mut verdict, mut reason) = (checked.verdict, outcome.fault().map(ToString::to_string).or(differing));
        if let Verdict::Void(why) = &verdict {
            reason = Some(why.clone());
        }
        if options.pictures {
            assessment.pictures = Picture::against_expected(file, &outcome);
        }
        match assessment.basis {
            Basis::Estimated if !outcome.failed() => {
                let sources = module.as_ref().map(Sources::of_module).unwrap_or_default();
                assessment.estimate(&code, file, &outcome, &sources, options)?;
            }
            Basis::Measured if reason.is_none() => {
                match timing::time(device, &[Subject::new("launch", &code, file)], options.timing, progress)? {
                    Timed::Measured(measurement) => assessment.timing = Some(measurement),
                    Timed::Withheld { verdict: found, reason: why } => (verdict, reason) = (found, Some(why)),
                }
            }
            _ => {}
        }
        Ok(Probed { verdict, reason, kernels: outcome.kernels, assessment })
    }
}
