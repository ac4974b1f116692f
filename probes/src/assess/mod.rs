//! The cost of a launch file, or of a control and its candidate: estimated on the emulator, measured on a GPU.

mod launch;
mod sides;

pub use launch::Probed;
pub use sides::provenance;

use crate::Provenance;
use crate::estimate::{Estimate, Machine, Sources};
use crate::html::Picture;
use crate::speed::Speed;
use crate::suite::DeviceProfile;
use crate::timing::{Measurement, Plan};
use serde::Serialize;
use splice_arch::Arch;
use splice_device::{Code, LaunchFile, Outcome, RunOptions};
use splice_support::Result;

/// How to estimate or to time. Start from the default and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    pub run: RunOptions,
    pub timing: Plan,
    /// Measured rates for the roofline, in place of a data sheet's.
    pub profile: Option<DeviceProfile>,
    /// Whether to keep pictures of the outputs, for a [`Page`](crate::Page).
    pub pictures: bool,
    /// The arguments of the command, for the provenance.
    pub flags: Vec<String>,
}

/// Whether figures are cycles of a model, or times of a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Estimated,
    Measured,
}

/// All that is known of a cost, and what it rests on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Assessment {
    pub basis: Basis,
    /// `None` for a launch file, which has nothing to be compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speed: Option<Speed>,
    /// The launch file's, or the control's and the candidate's. Empty on a GPU, and after a fault.
    #[serde(skip)]
    pub estimates: Vec<Estimate>,
    /// Only on a GPU, and only of verified outputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timing: Option<Measurement>,
    /// The card of the roofline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<Machine>,
    pub assumptions: Vec<String>,
    pub provenance: Provenance,
    #[serde(skip)]
    pub(crate) pictures: Vec<Picture>,
}

pub(crate) const SIDES: [&str; 2] = ["control", "candidate"];

impl Options {
    fn machine(&self, arch: Arch) -> Result<Machine> {
        self.profile.as_ref().map_or(Ok(Machine::of(arch)), |profile| Machine::measured(arch, profile))
    }
}

impl Assessment {
    fn new(provenance: Provenance) -> Self {
        let basis = if provenance.device.kind.is_hardware() { Basis::Measured } else { Basis::Estimated };
        let (estimates, assumptions, pictures) = Default::default();
        Self { basis, speed: None, estimates, timing: None, machine: None, assumptions, provenance, pictures }
    }

    fn estimate(
        &mut self,
        code: &Code,
        file: &LaunchFile,
        outcome: &Outcome,
        sources: &Sources,
        options: &Options,
    ) -> Result<()> {
        let arch = code.arch().unwrap_or_default();
        let machine = self.machine.insert(options.machine(arch)?);
        self.assumptions = Estimate::assumptions(arch, machine);
        self.estimates.push(Estimate::new(code, file, outcome, sources, machine)?);
        Ok(())
    }
}
