//! Medians with confidence intervals, and the rule for when two sets of times differ.

use serde::{Deserialize, Serialize};

/// A median, and an interval that holds the true median with 95% confidence, whatever the distribution.
/// With fewer than six samples no such interval exists, and it is their whole range.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub median: f64,
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// `None` if there are no samples.
    pub(crate) fn of(samples: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut sorted: Vec<f64> = samples.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let (last, outside) = (sorted.len().checked_sub(1)?, outside(sorted.len()));
        let median = sorted[last / 2].midpoint(sorted[last.div_ceil(2)]);
        Some(Self { median, low: sorted[outside], high: sorted[last - outside] })
    }
}

/// How many of `count` samples may be left out at each end. Each lies below the true median with probability 1/2,
/// so this is the greatest k for which k or fewer do so with probability at most 2.5%.
fn outside(count: usize) -> usize {
    let (mut log_term, mut tail) = (-(count as f64) * 2f64.ln(), 0.0);
    let small_tails = (0..count / 2).take_while(|&below| {
        tail += log_term.exp();
        log_term += ((count - below) as f64 / (below + 1) as f64).ln();
        tail <= 0.025
    });
    small_tails.last().unwrap_or(0)
}

/// What the samples prove of a candidate's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Faster,
    Slower,
    NoMeasurableDifference,
}

/// A candidate's time against its control's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The candidate's time over the control's, from samples taken side by side.
    pub ratio: Interval,
    pub change: Change,
}

/// Smaller changes come and go with where the code and the buffers happen to lie.
const LEAST_RATIO: f64 = 0.01;
/// The resolution that both vendors give for their events.
const LEAST_SECONDS: f64 = 0.5e-6;
/// Fewer have no interval of 95%.
const LEAST_SAMPLES: usize = 6;

impl Comparison {
    /// Each side is its trials' samples, in seconds. Samples of one trial share its clocks and its addresses, so
    /// an interval alone promises too much: every trial must also show the change by itself.
    pub(crate) fn of(control: &[Vec<f64>], candidate: &[Vec<f64>]) -> Option<Self> {
        let trials: Vec<Vec<(f64, f64)>> = std::iter::zip(control, candidate)
            .map(|(old, new)| old.iter().copied().zip(new.iter().copied()).filter(|pair| pair.0 > 0.0).collect())
            .collect();
        let ratio_of = |pairs: &[(f64, f64)]| Interval::of(pairs.iter().map(|(old, new)| new / old));
        let all = trials.concat();
        let ratio = ratio_of(&all)?;
        let gap = Interval::of(all.iter().map(|(old, new)| new - old))?.median;
        let medians: Vec<f64> = trials.iter().map(|pairs| Some(ratio_of(pairs)?.median)).collect::<Option<_>>()?;
        let change = if gap.abs() < LEAST_SECONDS || all.len() < LEAST_SAMPLES {
            Change::NoMeasurableDifference
        } else if ratio.high < 1.0 && medians.iter().all(|&median| median < 1.0 - LEAST_RATIO) {
            Change::Faster
        } else if ratio.low > 1.0 && medians.iter().all(|&median| median > 1.0 + LEAST_RATIO) {
            Change::Slower
        } else {
            Change::NoMeasurableDifference
        };
        Some(Self { ratio, change })
    }
}

/// `2.31 times as fast (2.29 to 2.33)`, `... as slow`, or `no measurable difference (...)`.
impl std::fmt::Display for Comparison {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Interval { median, low, high } = self.ratio;
        match self.change {
            Change::Faster => write!(f, "{:.2} times as fast ({:.2} to {:.2})", 1.0 / median, 1.0 / high, 1.0 / low),
            Change::Slower => write!(f, "{median:.2} times as slow ({low:.2} to {high:.2})"),
            Change::NoMeasurableDifference => {
                write!(f, "no measurable difference ({low:.3} to {high:.3} times the time)")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_those_of_the_sign_test() {
        let of = |count: u32| Interval::of((1..=count).rev().map(f64::from)).unwrap();
        assert_eq!(of(100), Interval { median: 50.5, low: 40.0, high: 61.0 });
        assert_eq!(of(9), Interval { median: 5.0, low: 2.0, high: 8.0 });
        assert_eq!(of(1), Interval { median: 1.0, low: 1.0, high: 1.0 });
        assert_eq!(of(10_000).low, 4902.0);
        assert_eq!(Interval::of([]), None);
    }

    /// Three trials with 3% noise, and an outlier in every twenty samples.
    fn noisy(random: &mut fastrand::Rng, seconds: [f64; 3]) -> Vec<Vec<f64>> {
        let mut noise = || if random.u8(..20) == 0 { 5.0 } else { 0.97 + 0.06 * random.f64() };
        seconds.iter().map(|seconds| (0..100).map(|_| seconds * noise()).collect()).collect()
    }

    fn change(seed: u64, control: f64, candidate: [f64; 3]) -> Change {
        let random = &mut fastrand::Rng::with_seed(seed);
        Comparison::of(&noisy(random, [control; 3]), &noisy(random, candidate)).unwrap().change
    }

    #[test]
    fn noise_is_no_difference_and_five_percent_is_one() {
        for seed in 0..100 {
            assert_eq!(change(seed, 1e-3, [1e-3; 3]), Change::NoMeasurableDifference);
            assert_eq!(change(seed, 1e-3, [0.95e-3; 3]), Change::Faster);
            assert_eq!(change(seed, 1e-3, [1.05e-3; 3]), Change::Slower);
        }
    }

    #[test]
    fn trials_must_agree_and_the_timer_must_resolve_the_gap() {
        assert_eq!(change(0, 1e-3, [0.8e-3, 0.8e-3, 1.1e-3]), Change::NoMeasurableDifference);
        assert_eq!(change(0, 2e-6, [1.8e-6; 3]), Change::NoMeasurableDifference);
    }
}
