//! What the suite found out about a device.

use crate::Provenance;
use crate::timing::Interval;
use serde::{Deserialize, Serialize};
use splice_support::{Error, Result, Source};
use std::path::Path;

/// Saved as JSON by `splice probe --suite --out FILE`, for estimates to use.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeviceProfile {
    pub rates: Vec<Rate>,
    pub findings: Vec<Finding>,
    /// The probes that the device has no instruction for.
    pub skipped: Vec<String>,
    pub provenance: Provenance,
}

/// How fast the whole device does one thing.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rate {
    /// `matrix.INPUT.ACCUMULATOR` (as `matrix.e4m3.f32`), `fma.f32`, `fma.f16x2`, `mad.u32`,
    /// `read.BYTES`, `read.4.stride.N`, `lds.stride.N`, `shuffle.fixed`, `shuffle.indexed`, `launch.alone` or
    /// `launch.queued`.
    pub name: String,
    pub unit: Unit,
    /// `None` on the emulator, which measures nothing, and after a failure.
    pub value: Option<Interval>,
    /// Why the probe's result is not the right one.
    pub failure: Option<String>,
    /// The time of each run.
    pub seconds: Vec<f64>,
}

/// What a [`Rate`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unit {
    /// A multiply-add is two, for each lane and each packed value.
    OperationsPerSecond,
    /// The bytes that lanes asked for, not those of the cache lines.
    BytesPerSecond,
    /// One for each lane.
    ShufflesPerSecond,
    SecondsPerLaunch,
}

/// What the matrix unit or a conversion does, beside what the emulator assumes of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    pub name: String,
    pub observed: String,
    /// Whether the emulator's default model gives the same results.
    pub as_assumed: bool,
    /// Whether its `--matrix hardware` does. `None` under CUDA, and for what that model has no part in.
    pub as_hardware_model: Option<bool>,
    /// Why the results are wrong under any model.
    pub failure: Option<String>,
}

impl DeviceProfile {
    /// Reads a saved profile.
    pub fn read(path: &Path) -> Result<Self> {
        let source = Source::read(path)?;
        serde_json::from_str(source.text()).map_err(|cause| {
            let error = Error::in_file(path, format_args!("is not a device profile: {cause}"));
            error.help("`splice probe --suite --device hip --out FILE` writes one")
        })
    }

    /// The median of a rate, if it was measured; see [`Rate::name`].
    pub(crate) fn rate(&self, name: &str) -> Option<f64> {
        let median = self.rates.iter().find(|rate| rate.name == name)?.value?.median;
        Some(median).filter(|median| median.is_finite() && *median > 0.0)
    }

    /// Whether every probe gave a right result.
    pub fn holds(&self) -> bool {
        self.rates.iter().all(|rate| rate.failure.is_none())
            && self.findings.iter().all(|finding| finding.failure.is_none())
    }
}
