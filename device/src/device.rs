//! The one interface of the emulator, HIP and CUDA.

use crate::emulated::Emulated;
use crate::{Code, LaunchFile, Outcome, Session};
use serde::{Deserialize, Serialize};
use splice_arch::Arch;
use splice_support::{Error, Result};
use std::fmt;
use std::str::FromStr;

/// Something that runs finished code. It never translates.
pub trait Device: Send + Sync {
    /// What it is.
    fn info(&self) -> &DeviceInfo;

    /// Loads the code and sets up the launch file's memory, ready for its first launch.
    fn start(&self, code: &Code, file: &LaunchFile, options: &RunOptions) -> Result<Session>;

    /// Runs every launch, or up to the first that faults. What a kernel does wrong is part of the outcome;
    /// an error is bad input, or a failure of the device.
    fn run(&self, code: &Code, file: &LaunchFile, options: &RunOptions) -> Result<Outcome> {
        self.start(code, file, options)?.run()
    }
}

/// The emulator, or the runtime that drives a card.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceKind {
    #[default]
    #[serde(rename = "emu")]
    Emulator,
    Hip,
    Cuda,
}

/// A device as the command line names it: `emu`, `hip`, `cuda`, or with a card's number, `hip:1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DeviceId {
    pub kind: DeviceKind,
    pub index: u32,
}

/// A device, as reports describe it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeviceInfo {
    pub kind: DeviceKind,
    pub index: u32,
    pub name: String,
    /// As the driver spells it, such as `sm_90` or `gfx942:sramecc+:xnack-`. The emulator has every target.
    pub target: Option<String>,
    /// The library that drives it, and its version.
    pub driver: String,
    pub memory_bytes: Option<u64>,
    /// SMs, or HIP's multiprocessors: CUs on CDNA and pairs of CUs on RDNA.
    pub multiprocessors: Option<u32>,
    /// The peak.
    pub clock_khz: Option<u32>,
}

/// How to run a launch file. Start from the default and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Sanitizers, matrix model, order of waves, profile, threads and step budget. A GPU has none of these.
    pub emulator: splice_emulator::Options,
    /// Whether to find out which bytes kernels write and read. The emulator sees every access.
    /// A GPU shows only the bytes that changed.
    pub track: bool,
}

impl DeviceKind {
    /// In the order in which they are listed.
    pub const ALL: [Self; 3] = [Self::Emulator, Self::Hip, Self::Cuda];

    /// As `--device` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Emulator => "emu",
            Self::Hip => "hip",
            Self::Cuda => "cuda",
        }
    }

    /// Whether its times are measurements of a GPU.
    pub fn is_hardware(self) -> bool {
        self != Self::Emulator
    }

    /// Whether it takes PTX rather than a code object.
    pub fn runs_ptx(self) -> bool {
        self == Self::Cuda
    }

    /// The devices of this kind. The error says what is missing, and what to install.
    pub fn list(self) -> Result<Vec<DeviceInfo>> {
        match self {
            Self::Emulator => Ok(vec![Emulated::new().info().clone()]),
            Self::Hip | Self::Cuda => crate::gpu::list(self),
        }
    }
}

impl DeviceId {
    /// Loads its runtime, if it has one.
    pub fn open(self) -> Result<Box<dyn Device>> {
        Ok(match self.kind {
            DeviceKind::Emulator => Box::new(Emulated::new()),
            DeviceKind::Hip | DeviceKind::Cuda => Box::new(crate::gpu::Gpu::open(self)?),
        })
    }
}

impl From<DeviceKind> for DeviceId {
    fn from(kind: DeviceKind) -> Self {
        Self { kind, index: 0 }
    }
}

impl FromStr for DeviceId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_lowercase();
        let (name, index) = lower.split_once(':').unwrap_or((&lower, "0"));
        let unknown = || Error::new(format!("unknown device `{text}`"));
        let kind = DeviceKind::ALL.into_iter().find(|kind| kind.name() == name);
        let kind = kind.ok_or_else(|| unknown().suggest(name, DeviceKind::ALL.map(DeviceKind::name)))?;
        let index = index.parse().ok().filter(|&index| index == 0 || kind.is_hardware());
        Ok(Self { kind, index: index.ok_or_else(|| unknown().help("`splice devices` lists them"))? })
    }
}

impl fmt::Display for DeviceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            0 => f.pad(self.kind.name()),
            index => f.pad(&format!("{}:{index}", self.kind.name())),
        }
    }
}

impl DeviceInfo {
    /// What opens it.
    pub fn id(&self) -> DeviceId {
        DeviceId { kind: self.kind, index: self.index }
    }

    /// The one target that an AMD card runs. An error if it is none of ours.
    pub fn arch(&self) -> Result<Option<Arch>> {
        let Some(target) = self.target.as_ref().filter(|_| self.kind == DeviceKind::Hip) else { return Ok(None) };
        let foreign = |_| {
            let error = Error::new(format!("{} is {target}, which is not a target of splice", self.name));
            error.help(format!("the targets are {}", Arch::ALL.map(Arch::name).join(", ")))
        };
        target.parse().map(Some).map_err(foreign)
    }
}
