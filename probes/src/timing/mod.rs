//! Time on a GPU, between device events. No time is given for outputs that have not been verified.

mod statistics;

pub use statistics::{Change, Comparison, Interval};

use serde::{Deserialize, Serialize};
use splice_device::{Code, Device, Expected, LaunchFile, Outcome, RunOptions, Session, Verdict};
use splice_support::{Error, Progress, Result};

/// How often to run. Start from the default and set fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    /// Untimed runs of each subject at the start of each trial, since an idle card drops its clocks.
    pub warm_ups: u32,
    /// Of each subject in each trial.
    pub samples: u32,
    /// Each loads the code and allocates the memory anew.
    pub trials: u32,
}

impl Default for Plan {
    fn default() -> Self {
        Self { warm_ups: 40, samples: 100, trials: 3 }
    }
}

/// Something to time: all the launches of a launch file, back to back.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Subject<'a> {
    pub name: &'a str,
    pub code: &'a Code,
    pub file: &'a LaunchFile,
    /// How many of the first launches run once and are not timed, such as one that repacks weights.
    pub setup: usize,
    /// Whether the caller has verified its outputs, under a tolerance that the checks here do not know.
    pub verified: bool,
}

/// Times, or the reason why none are given.
#[derive(Clone, Debug)]
pub enum Timed {
    Measured(Measurement),
    /// The verdict is `Differ`, `Fault` or `Void`.
    Withheld {
        verdict: Verdict,
        reason: String,
    },
}

/// The times of all subjects, taken in turns.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Measurement {
    pub plan: Plan,
    /// In the order of the subjects.
    pub subjects: Vec<Times>,
}

/// The times of one subject.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Times {
    pub name: String,
    pub seconds: Interval,
    /// Against the first subject, which has none.
    pub comparison: Option<Comparison>,
    /// Every sample of each trial, in the order taken, in seconds.
    pub samples: Vec<Vec<f64>>,
}

impl<'a> Subject<'a> {
    /// One that is verified here, and has no launch of set-up.
    pub fn new(name: &'a str, code: &'a Code, file: &'a LaunchFile) -> Self {
        Self { name, code, file, setup: 0, verified: false }
    }

    /// Ready to repeat its timed launches from the same memory each time.
    fn start(&self, device: &dyn Device) -> Result<Session> {
        let mut session = device.start(self.code, self.file, &RunOptions::default())?;
        for _ in 0..self.setup {
            session.step()?;
        }
        session.checkpoint()?;
        Ok(session)
    }

    fn withheld(&self, verdict: Verdict, cause: impl std::fmt::Display) -> Timed {
        Timed::Withheld { verdict, reason: format!("no time is given for `{}`: {cause}", self.name) }
    }
}

/// Verifies the subjects, and then times them in turns, restoring memory before every run. The first is the control.
///
/// A subject is verified by its launch file's expectations. If it has none, it must leave the control's buffers and images
/// as the control does; so a single subject needs expectations.
pub fn time(device: &dyn Device, subjects: &[Subject<'_>], plan: Plan, progress: &dyn Progress) -> Result<Timed> {
    if !device.info().kind.is_hardware() {
        return Err(Error::new("time is measured only on a GPU").help("give `--device hip` or `--device cuda`"));
    }
    progress.step("verifying the outputs");
    let expected = subjects.iter().map(|subject| Expected::read(subject.file)).collect::<Result<Vec<_>>>()?;
    if let Some(withheld) = verify(device, subjects, &expected)? {
        return Ok(withheld);
    }
    let mut samples = vec![Vec::new(); subjects.len()];
    for trial in 1..=plan.trials {
        progress.step(&format!("timing, trial {trial} of {}", plan.trials));
        let mut sessions = subjects.iter().map(|subject| subject.start(device)).collect::<Result<Vec<_>>>()?;
        let mut taken = vec![Vec::new(); subjects.len()];
        for round in 0..u64::from(plan.warm_ups) + u64::from(plan.samples) {
            // A B, B A, A B: neither always runs in the wake of the other, and drift falls on both alike.
            for turn in 0..subjects.len() {
                let index = if round % 2 == 0 { turn } else { subjects.len() - 1 - turn };
                let step = sessions[index].repeat()?;
                if let Some(fault) = step.fault {
                    return Ok(subjects[index].withheld(Verdict::Fault, fault));
                }
                taken[index].extend((round >= plan.warm_ups.into()).then_some(step.seconds));
            }
        }
        for ((subject, expected), session) in subjects.iter().zip(&expected).zip(sessions) {
            if expected.check(&session.finish()?).verdict == Verdict::Differ && !subject.verified {
                return Ok(subject.withheld(Verdict::Differ, "its outputs were right once, but not when it was timed"));
            }
        }
        samples.iter_mut().zip(taken).for_each(|(trials, taken)| trials.push(taken));
    }
    summarise(subjects, plan, &samples).map(Timed::Measured)
}

fn summarise(subjects: &[Subject<'_>], plan: Plan, samples: &[Vec<Vec<f64>>]) -> Result<Measurement> {
    let times = subjects.iter().zip(samples).enumerate().map(|(index, (subject, own))| {
        Ok(Times {
            name: subject.name.to_owned(),
            seconds: Interval::of(own.concat()).ok_or_else(|| Error::new("timing needs a trial and a sample"))?,
            comparison: Comparison::of(&samples[0], own).filter(|_| index > 0),
            samples: own.clone(),
        })
    });
    Ok(Measurement { plan, subjects: times.collect::<Result<_>>()? })
}

/// `None` if every subject is verified.
fn verify(device: &dyn Device, subjects: &[Subject<'_>], expected: &[Expected]) -> Result<Option<Timed>> {
    let mut options = RunOptions::default();
    options.track = true;
    let mut control = None;
    for (subject, expected) in subjects.iter().zip(expected).filter(|(subject, _)| !subject.verified) {
        let (outcome, checked) = expected.run(device, subject.code, subject.file, &options)?;
        let verdict = match (checked.verdict, &control) {
            (Verdict::Ran, Some(control)) => against(control, &outcome),
            (Verdict::Ran, None) if subjects.len() == 1 => Verdict::Void(
                "nothing verifies its outputs; add an `[[expect]]`, which `splice run --record` can fill".into(),
            ),
            (verdict, _) => verdict,
        };
        let cause = match (&verdict, outcome.fault()) {
            (_, Some(fault)) => fault.to_string(),
            (Verdict::Void(reason), _) => reason.clone(),
            (Verdict::Differ, _) if checked.checks.is_empty() => "its outputs differ from the control's".into(),
            (Verdict::Differ, _) => "its outputs differ from those expected; `splice run` shows where".into(),
            _ => {
                control.get_or_insert(outcome);
                continue;
            }
        };
        return Ok(Some(subject.withheld(verdict, cause)));
    }
    Ok(None)
}

fn against(control: &Outcome, candidate: &Outcome) -> Verdict {
    let differs =
        |memory: &splice_device::Memory| candidate.memory(&memory.name).is_none_or(|own| own.bytes != memory.bytes);
    if control.memories.iter().any(differs) {
        Verdict::Differ
    } else if control.memories.iter().all(|memory| memory.written.is_empty()) {
        Verdict::Void("the control changes no byte, so there is nothing to verify it by".into())
    } else {
        Verdict::Match
    }
}
