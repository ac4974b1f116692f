//! All that `apply` or the oracle found and built, and the writing of it into a folder.

use crate::{Report, Side, stages, window};
use splice_edit::{Built, Spliced};
use splice_ptx::Module;
use splice_support::{Error, Outputs, Result};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// Files, by their paths in the output folder.
pub(crate) type Files = Vec<(PathBuf, Vec<u8>)>;

/// What came of a recipe or of two modules. Nothing is on disk until [`Evidence::write`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evidence {
    pub report: Report,
    pub origin: Origin,
    /// `None` for two modules.
    pub built: Option<Built>,
    /// The control and the candidate, with no tap. `None` with no launch.
    pub sides: Option<[Side; 2]>,
    /// Every file that was read.
    pub inputs: Vec<PathBuf>,
    /// Tapped builds and saved taps.
    pub(crate) files: Files,
    /// Whether the taps were to be saved, even if there are none.
    pub(crate) saves_taps: bool,
}

/// The PTX that the two sides were built from.
#[derive(Clone, Debug)]
pub enum Origin {
    Recipe(Box<Spliced>),
    /// The control and the candidate.
    Modules(Box<[Module; 2]>),
}

impl Evidence {
    /// Writes what was built and saved into a folder: all of it, or nothing. Says whether there was any.
    pub fn write(&self, folder: &Path) -> Result<bool> {
        let mut outputs = Outputs::protecting(&self.inputs);
        self.built.iter().try_for_each(|built| built.stage(&mut outputs, folder))?;
        self.files.iter().try_for_each(|(name, bytes)| outputs.add(&folder.join(name), bytes))?;
        outputs.commit()?;
        self.remove_stale(folder)?;
        Ok(self.built.is_some() || !self.files.is_empty())
    }

    /// Removes an earlier run's tapped builds and saved taps that this one did not replace: they would pass for new.
    fn remove_stale(&self, folder: &Path) -> Result<()> {
        let builds = self.built.iter().flat_map(|_| window::FILES).map(|name| folder.join(name));
        let taps = if self.saves_taps { stages::saved_in(folder) } else { Vec::new() };
        let kept = self.files.iter().map(|(name, _)| folder.join(name)).chain(self.inputs.iter().cloned());
        let kept: HashSet<_> = kept.filter_map(|path| path.canonicalize().ok()).collect();
        for path in builds.chain(taps).filter(|path| path.canonicalize().is_ok_and(|path| !kept.contains(&path))) {
            std::fs::remove_file(&path)
                .map_err(|cause| Error::in_file(&path, format_args!("cannot remove: {cause}")))?;
        }
        Ok(())
    }

    pub(crate) fn of_recipe(mut report: Report, spliced: Spliced, built: Built, sides: Option<[Side; 2]>) -> Self {
        report.warnings.splice(0..0, built.native.warnings.iter().map(ToString::to_string));
        let launched = sides.iter().flat_map(|[control, _]| control.launch.files()).map(Path::to_owned);
        let inputs = built.inputs.iter().cloned().chain(launched).collect();
        Self {
            report,
            origin: Origin::Recipe(spliced.into()),
            built: Some(built),
            sides,
            inputs,
            files: Vec::new(),
            saves_taps: false,
        }
    }
}
