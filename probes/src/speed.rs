//! The second gate: is the candidate faster than its control?

use crate::Estimate;
use crate::timing::{Change, Measurement};
use serde::Serialize;
use splice_oracle::Side;
use splice_support::grouped;

/// The model cannot tell a smaller change from none.
const LEAST_CHANGE: f64 = 0.01;

/// The candidate's speed beside its control's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Pace {
    Faster,
    /// No measurable difference, or none that the model can tell.
    Level,
    Slower,
    /// There was nothing sound to estimate or to time.
    Unjudged,
}

/// The second gate's verdict.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Speed {
    pub verdict: Pace,
    /// The candidate's cycles, or its time, over the control's.
    pub ratio: Option<f64>,
    /// The figures behind the verdict, and whether they are estimated or measured.
    pub reason: String,
}

impl Pace {
    /// As JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Faster => "faster",
            Self::Level => "level",
            Self::Slower => "slower",
            Self::Unjudged => "unjudged",
        }
    }

    pub(crate) fn of_estimate(ratio: f64) -> Self {
        match ratio {
            _ if ratio < 1.0 - LEAST_CHANGE => Self::Faster,
            _ if ratio > 1.0 + LEAST_CHANGE => Self::Slower,
            _ => Self::Level,
        }
    }
}

/// How many launches the candidate starts with that the control lacks. They repack weights once, and so neither an
/// estimate nor a measurement counts them against every run.
pub(crate) fn setup([control, candidate]: &[Side; 2]) -> usize {
    let known = control.launch.kernels();
    candidate.launch.launches.iter().take_while(|launch| !known.contains(&&*launch.kernel)).count()
}

impl Speed {
    pub(crate) fn unjudged(reason: impl Into<String>) -> Self {
        Self { verdict: Pace::Unjudged, ratio: None, reason: reason.into() }
    }

    /// Kernels that both sides launch, other than the one under test, would only water the ratio down.
    pub(crate) fn estimated(kernel: &str, sides: &[Side; 2], estimates: [&Estimate; 2]) -> Self {
        let (known, setup) = (sides[0].launch.kernels(), setup(sides));
        let [before, after] = [(0, 0), (1, setup)].map(|(side, skipped)| {
            let launches = sides[side].launch.launches.iter().zip(&estimates[side].launches).skip(skipped);
            let counted = launches.filter(|(launch, _)| launch.kernel == kernel || !known.contains(&&*launch.kernel));
            counted.map(|(_, cycles)| cycles).sum::<u64>()
        });
        if before == 0 || after == 0 {
            return Self::unjudged(format!("`{kernel}` did not run"));
        }
        let ratio = after as f64 / before as f64;
        let verdict = Pace::of_estimate(ratio);
        let mut reason = match verdict {
            Pace::Faster => format!("{:.2} times faster", 1.0 / ratio),
            Pace::Slower => format!("{ratio:.2} times slower"),
            _ => format!("within {}% of the control", 100.0 * LEAST_CHANGE),
        };
        reason += &format!(" (estimated: {} cycles against {}", grouped(after), grouped(before));
        if setup > 0 {
            reason += &format!(", after {} of set-up", grouped(estimates[1].launches[..setup].iter().sum()));
        }
        if estimates.iter().all(|side| side.kernel(kernel).is_some_and(|it| it.roofline.waits_for_memory)) {
            reason += "; at this size both would wait for memory";
        }
        Self { verdict, ratio: Some(ratio), reason: reason + ")" }
    }

    pub(crate) fn measured(measurement: &Measurement, device: &str) -> Self {
        let compared = match &measurement.subjects[..] {
            [control, candidate] => candidate.comparison.map(|comparison| (control, candidate, comparison)),
            _ => None,
        };
        let Some((control, candidate, comparison)) = compared else {
            return Self::unjudged("the runs are too short for the device's timer");
        };
        let verdict = match comparison.change {
            Change::Faster => Pace::Faster,
            Change::Slower => Pace::Slower,
            Change::NoMeasurableDifference => Pace::Level,
        };
        let [before, after] = [control, candidate].map(|side| side.seconds.median * 1e6);
        let reason = format!("{comparison}, measured on {device}: {after:.1} us against {before:.1}");
        Self { verdict, ratio: Some(comparison.ratio.median), reason }
    }
}
