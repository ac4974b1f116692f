//! A recipe applied to its module, before anything is compiled.

use crate::glue::Glue;
use crate::kernel::{self, Kernel};
use crate::patch::Origins;
use crate::rewrite::{Rewritten, rewrite};
use crate::{Recipe, cut, diff, launch, pin};
use splice_device::LaunchFile;
use splice_ptx::{Cfg, FuncId, Module};
use splice_support::{Error, Place, Result, Source};
use std::ops::RangeInclusive;

/// The name that the candidate's text has in messages, in line tables and on disk.
pub(crate) const CANDIDATE_FILE: &str = "spliced.ptx";

/// A module, and what a recipe makes of it.
#[derive(Clone, Debug)]
pub struct Spliced {
    recipe: Recipe,
    original: Module,
    candidate: Module,
    kernel: FuncId,
    calls: Vec<Call>,
    origins: Origins,
    pub(crate) glue: Vec<Glue>,
}

/// The native call that stands for one region.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// As the recipe names it.
    pub function: String,
    /// The original's phases that it replaces.
    pub phases: Option<RangeInclusive<usize>>,
    /// The region, in the original's lines.
    pub lines: RangeInclusive<usize>,
    /// The `.extern .func` that the candidate calls.
    pub symbol: String,
    /// Where the recipe asks for it.
    pub place: Place,
}

impl Spliced {
    /// Reads the recipe's module, and applies the recipe to it.
    pub fn new(recipe: &Recipe) -> Result<Self> {
        Self::of(recipe, Module::read(&recipe.module)?)
    }

    /// Applies the recipe to a module in memory, in place of its own.
    pub fn of(recipe: &Recipe, original: Module) -> Result<Self> {
        let name = recipe.kernel.as_ref();
        let id = kernel::choose(&original, name.map(|name| &*name.value)).map_err(|error| match name {
            Some(name) => error.at(name.place.clone()),
            None => error,
        })?;
        let body = kernel::body(&original, id);
        let cfg = Cfg::new(body);
        let kernel = Kernel::new(&original, id, &cfg);
        pin::check(&recipe.pin, &kernel)?;
        let cuts = cut::plan(recipe, &kernel)?;
        let Rewritten { text, origins, glue, calls } = rewrite(recipe, &kernel, &cuts)?;
        let candidate = Module::parse(Source::new(CANDIDATE_FILE, text)).map_err(|error| {
            let context = Error::in_file(&recipe.path, "these edits do not leave valid PTX");
            Error::collect([context.clone(), error]).err().unwrap_or(context)
        })?;
        Ok(Self { recipe: recipe.clone(), original, candidate, kernel: id, calls, origins, glue })
    }

    /// The recipe that was applied.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The module before the edits.
    pub fn original(&self) -> &Module {
        &self.original
    }

    /// The spliced PTX. Text that no edit touches is as it was.
    pub fn candidate(&self) -> &Module {
        &self.candidate
    }

    /// The name of the edited kernel, the same in both modules.
    pub fn kernel(&self) -> &str {
        &self.original[self.kernel].name
    }

    pub(crate) fn kernel_id(&self) -> FuncId {
        self.kernel
    }

    /// The kernel that the candidate runs first, if the recipe has `[prep]`.
    pub(crate) fn prep_kernel(&self) -> Option<String> {
        self.recipe.prep.as_ref().map(|_| kernel::prep_name(self.kernel()))
    }

    /// One for each replaced region, in the order in which they run.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// Where a byte of the candidate's text was in the original's; `None` for glue.
    pub fn original_offset(&self, candidate: usize) -> Option<usize> {
        self.origins.original(candidate)
    }

    /// Where a byte of the original's text is in the candidate's; `None` if it was cut.
    pub fn candidate_offset(&self, original: usize) -> Option<usize> {
        self.origins.edited(original)
    }

    /// The original's line for a line of the candidate; `None` for glue.
    pub fn original_line(&self, candidate: usize) -> Option<usize> {
        let offset = self.original_offset(self.candidate.source.line_range(candidate)?.start)?;
        Some(self.original.source.line(offset))
    }

    /// A unified diff from the original to the candidate.
    pub fn diff(&self) -> String {
        diff::unified(&self.original.source, &self.candidate.source, &self.origins)
    }

    /// The control's launches as the candidate needs them: with its prep kernel, and in its shape.
    pub fn adapt(&self, launches: &LaunchFile) -> Result<LaunchFile> {
        launch::adapt(self, launches)
    }
}
