//! Probes of a device itself: its rates, and what its matrix unit really does. Each probe checks its own result.
//!
//! Most are PTX, which CUDA runs as it is and which is translated for AMD. AMD's matrix and FP8 probes are HIP on the
//! bare instructions, so that they show the hardware and not the translator.

mod arithmetic;
mod bench;
mod fp8;
mod launches;
mod matrix;
mod memory;
mod profile;

pub use profile::{DeviceProfile, Finding, Rate, Unit};

use crate::Provenance;
use bench::Bench;
use splice_device::{Device, DeviceKind, RunOptions};
use splice_oracle::prepare::Target;
use splice_support::{Progress, Result};

/// How large each probe is, and how often it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effort {
    /// Whether each fills the device. Small ones give right results, but rates that mean nothing.
    pub full_size: bool,
    /// Runs that are not timed.
    pub warm_ups: usize,
    /// Timed runs. With none there are no rates.
    pub samples: usize,
}

impl Effort {
    /// Enough to measure a GPU; on the emulator, one small run for its results.
    pub fn of(kind: DeviceKind) -> Self {
        match kind.is_hardware() {
            true => Self { full_size: true, warm_ups: 10, samples: 30 },
            false => Self { full_size: false, warm_ups: 1, samples: 0 },
        }
    }
}

/// Runs every probe. `flags` are the command's arguments, for the provenance.
pub fn run(
    device: &dyn Device,
    target: &Target,
    options: &RunOptions,
    effort: Effort,
    flags: Vec<String>,
    progress: &dyn Progress,
) -> Result<DeviceProfile> {
    let provenance = Provenance::new(device.info(), flags);
    let profile = DeviceProfile { rates: Vec::new(), findings: Vec::new(), skipped: Vec::new(), provenance };
    let mut bench = Bench { device, target, options, effort, progress, profile };
    matrix::probe(&mut bench)?;
    fp8::probe(&mut bench)?;
    arithmetic::probe(&mut bench)?;
    memory::probe(&mut bench)?;
    launches::probe(&mut bench)?;
    Ok(bench.profile)
}
