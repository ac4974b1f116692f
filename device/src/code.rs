//! Finished code for a device, and what its kernels take.

use crate::files::read_within;
use crate::{Signature, limits};
use splice_arch::Arch;
use splice_emulator::CodeObject;
use splice_support::{Error, Result};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// An AMD code object, for the emulator and HIP, or PTX, for CUDA. A clone is cheap.
#[derive(Clone, Debug)]
pub struct Code {
    path: PathBuf,
    bytes: Arc<Vec<u8>>,
    object: Option<CodeObject>,
    kernels: Vec<Signature>,
    variables: Vec<String>,
}

impl Code {
    /// `path` is only the name that errors give.
    pub fn object(path: impl Into<PathBuf>, bytes: Vec<u8>) -> Result<Self> {
        let path = path.into();
        let object = CodeObject::parse(&path, &bytes)?;
        let kernels = object.kernels().iter().map(|kernel| Signature::of(kernel, &object)).collect();
        let variables = object.variables().iter().map(|variable| variable.name.clone()).collect();
        Ok(Self { path, bytes: Arc::new(bytes), object: Some(object), kernels, variables })
    }

    /// This crate does not parse PTX, so the caller gives its kernels and the names of its `.global` variables.
    pub fn ptx(path: impl Into<PathBuf>, text: &str, kernels: Vec<Signature>, variables: Vec<String>) -> Self {
        Self { path: path.into(), bytes: Arc::new(text.into()), object: None, kernels, variables }
    }

    /// Reads a module of either kind, within the limit of a module's size.
    pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
        read_within(path, limits::MODULE_BYTES)
    }

    /// The name that errors give it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The code object, or the text of the PTX.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// `None` for PTX.
    pub fn code_object(&self) -> Option<&CodeObject> {
        self.object.as_ref()
    }

    /// `None` for PTX.
    pub fn arch(&self) -> Option<Arch> {
        self.object.as_ref().map(CodeObject::arch)
    }

    /// What each kernel takes.
    pub fn kernels(&self) -> &[Signature] {
        &self.kernels
    }

    pub(crate) fn variables(&self) -> &[String] {
        &self.variables
    }

    pub(crate) fn require_object(&self, device: &str) -> Result<&CodeObject> {
        let untranslated =
            || Error::in_file(&self.path, format_args!("is PTX, which {device} cannot run untranslated"));
        self.object.as_ref().ok_or_else(untranslated)
    }
}
