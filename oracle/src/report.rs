//! What `apply` and the oracle conclude, as plain data.

use crate::{Difference, Finding, Output, PlacedWindow, StageReport, Tolerance, Verdict};
use serde::Serialize;
use splice_arch::Arch;
use splice_device::{Code, DeviceInfo, Fault, Issued, Resources};

/// The verdict on a control and its candidate, and how it was reached.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    #[serde(flatten)]
    pub finding: Finding,
    pub kernel: String,
    /// The candidate's; `None` where its device runs PTX.
    pub arch: Option<Arch>,
    /// `None` if nothing ran.
    pub device: Option<DeviceInfo>,
    /// Where the control ran, if not on `device`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub control_device: Option<DeviceInfo>,
    /// How the emulator's matrix instructions summed: `ideal` or `hardware`.
    pub matrix: Option<&'static str>,
    /// Whether the candidate ran under the sanitizers.
    pub sanitized: bool,
    #[serde(skip_serializing_if = "Tolerance::is_exact")]
    pub tolerance: Tolerance,
    pub control: Cost,
    pub candidate: Cost,
    /// From the builds with no tap.
    pub outputs: Vec<Output>,
    /// What stopped a side, or what a sanitizer found in a candidate that also differs.
    #[serde(skip)]
    pub fault: Option<Fault>,
    #[serde(flatten)]
    pub stages: Option<Stages>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub windows: Vec<PlacedWindow>,
    pub warnings: Vec<String>,
}

/// What one side costs with no tap.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// Over all launches. `None` if it did not run to its end on the emulator.
    pub issued: Option<Issued>,
    pub kernels: Vec<Resources>,
}

/// What the oracle's taps showed.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Stages {
    /// In the order of the control's text.
    pub stages: Vec<StageReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<Difference>,
    /// Over the launches of the kernel.
    pub tapped_blocks: u64,
    pub blocks: u64,
}

impl Report {
    /// False if a fault kept either side from its end. A candidate that only a sanitizer stopped has run on without it.
    pub fn finished(&self) -> bool {
        self.fault.is_none() || self.candidate.issued.is_some()
    }

    /// Of a control and a candidate that have not run.
    pub(crate) fn built(kernel: &str, codes: [&Code; 2]) -> Self {
        let [control, candidate] = codes.map(|code| {
            let kernels = code.code_object().into_iter().flat_map(|object| object.kernels());
            Cost { issued: None, kernels: kernels.map(Resources::from).collect() }
        });
        Self {
            finding: Finding { verdict: Verdict::Built, reason: None },
            kernel: kernel.into(),
            arch: codes[1].arch(),
            device: None,
            control_device: None,
            matrix: None,
            sanitized: false,
            tolerance: Tolerance::default(),
            control,
            candidate,
            outputs: Vec::new(),
            fault: None,
            stages: None,
            windows: Vec::new(),
            warnings: Vec::new(),
        }
    }
}
