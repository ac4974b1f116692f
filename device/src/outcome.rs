//! What a run left behind, and what it cost.

use crate::ByteSet;
use serde::{Deserialize, Serialize};
use splice_emulator::{InstructionProfile, Issued};
use std::fmt;
use std::sync::Arc;

/// The result of [`Device::run`](crate::Device::run).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// The buffers and then the images, as the last launch left them. Empty after a fault on a GPU.
    pub memories: Vec<Memory>,
    /// One for each launch that ran. Only the last can have a fault.
    pub steps: Vec<Step>,
    /// Each kernel that the launch file launches, once.
    pub kernels: Vec<Resources>,
}

/// A buffer or an image after a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Memory {
    pub name: String,
    /// All of it. Zeros that no kernel touched take no memory.
    pub bytes: Arc<Vec<u8>>,
    /// The bytes that are proven written; see [`RunOptions::track`](crate::RunOptions), without which it is empty.
    pub written: ByteSet,
    /// `None` on a GPU, or without tracking.
    pub read: Option<ByteSet>,
}

/// What one launch did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Step {
    pub kernel: String,
    /// `None` on a GPU.
    pub issued: Option<Issued>,
    pub fault: Option<Fault>,
    /// What it printed with `printf`.
    pub printed: String,
    /// Empty unless the emulator was asked for one.
    pub profile: Vec<InstructionProfile>,
    /// One for each buffer and image that it touched. `None` on a GPU, or without tracking.
    pub accesses: Option<Vec<Accesses>>,
    /// On a GPU, between device events. On the emulator, the host's time, which says nothing of any card.
    pub seconds: f64,
}

/// What one launch did to one buffer or image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Accesses {
    pub memory: String,
    pub read: ByteSet,
    pub written: ByteSet,
}

/// What a kernel occupies.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Resources {
    pub name: String,
    /// Under CUDA, the registers of a thread.
    pub vgprs: u32,
    /// 0 under CUDA.
    pub sgprs: u32,
    /// Static shared memory of a block, in bytes.
    pub lds: u32,
    /// Scratch, or CUDA's local memory, of a thread, in bytes.
    pub scratch: u32,
}

/// How a kernel went wrong. What the sanitizers find is a fault too.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The whole story, on several lines.
    pub message: String,
    /// The emulator's findings, part by part. A GPU tells only an error code.
    pub detail: Option<Box<splice_emulator::Fault>>,
}

impl Outcome {
    /// The buffer or image of that name.
    pub fn memory(&self, name: &str) -> Option<&Memory> {
        self.memories.iter().find(|memory| memory.name == name)
    }

    /// What ended the run early.
    pub fn fault(&self) -> Option<&Fault> {
        self.steps.last()?.fault.as_ref()
    }

    /// Whether a launch faulted.
    pub fn failed(&self) -> bool {
        self.fault().is_some()
    }

    /// Over all launches. `None` on a GPU.
    pub fn issued(&self) -> Option<Issued> {
        self.steps.iter().try_fold(Issued::default(), |mut sum, step| {
            sum += step.issued?;
            Some(sum)
        })
    }

    /// What all launches printed, in order.
    pub fn printed(&self) -> String {
        self.steps.iter().map(|step| step.printed.as_str()).collect()
    }

    /// The sum of [`Step::seconds`].
    pub fn seconds(&self) -> f64 {
        self.steps.iter().map(|step| step.seconds).sum()
    }
}

impl From<&splice_emulator::Kernel> for Resources {
    fn from(kernel: &splice_emulator::Kernel) -> Self {
        let splice_emulator::Kernel { vgprs, sgprs, lds, scratch, .. } = *kernel;
        Self { name: kernel.name.clone(), vgprs, sgprs, lds, scratch }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
