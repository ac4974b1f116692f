//! The choices of `apply` and the oracle that a recipe does not make.

use crate::Tolerance;
use splice_device::{Element, LaunchFile, RunOptions};
use splice_edit::{Builder, Spliced};
use splice_support::Cache;
use std::path::PathBuf;

/// How to build, run and compare. Start from the default and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub run: RunOptions,
    /// Whether the emulator runs the candidate under its sanitizers.
    pub sanitize: bool,
    pub tolerance: Tolerance,
    /// The type of the outputs to which the launch file gives none. Without one they are compared bit for bit.
    pub element: Option<Element>,
    /// The dumps that supply a replay's images.
    pub dumps: Option<PathBuf>,
    /// False lowers each warp and matrix operation of a recipe's sides on its own, in the plainest way.
    pub rewrites: bool,
    pub cache: Cache,
}

impl Default for Options {
    fn default() -> Self {
        let (run, tolerance, cache) = (RunOptions::default(), Tolerance::default(), Cache::from_environment());
        Self { run, sanitize: true, tolerance, element: None, dumps: None, rewrites: true, cache }
    }
}

impl Options {
    pub(crate) fn builder<'a>(&'a self, spliced: &'a Spliced, launch: Option<&'a LaunchFile>) -> Builder<'a> {
        let mut builder = Builder::new(spliced, launch, &self.cache);
        builder.rewrites = self.rewrites;
        builder
    }
}
