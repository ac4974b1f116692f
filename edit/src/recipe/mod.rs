//! A recipe, read and checked as far as that can be done without its module.

mod read;
mod role;
mod syntax;

pub(crate) use role::{Matrix, Role};
pub(crate) use syntax::Duty;
pub use syntax::schema;

use regex_lite::Regex;
use rustc_hash::FxHashSet;
use splice_arch::Arch;
use splice_native::Define;
use splice_support::{Error, Place, Result, Source, nearest, parse_number};
use splice_translate::Numerics;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// What a command line puts in place of a recipe's own settings.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// The PTX file.
    pub module: Option<PathBuf>,
    /// A launch file or a replay folder.
    pub launch: Option<PathBuf>,
    /// The target.
    pub arch: Option<Arch>,
    /// The name of one of the recipe's `[[variant]]` tables.
    pub variant: Option<String>,
}

/// Which parts of a kernel native code replaces, and how to build and run the result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recipe {
    /// The recipe's own file.
    pub path: PathBuf,
    /// The PTX file: the one that it names, or else its launch file's.
    pub module: PathBuf,
    /// A launch file or a replay folder. With none, both sides can only be built.
    pub launch: Option<PathBuf>,
    /// The target of both sides.
    pub arch: Arch,
    /// How both sides round.
    pub numerics: Numerics,
    /// Its `[[tap]]` tables, which change neither side until the oracle applies them.
    pub taps: Vec<Tap>,
    pub(crate) kernel: Option<Placed<String>>,
    pub(crate) include: Vec<PathBuf>,
    pub(crate) defines: Vec<Define>,
    pub(crate) cuts: Vec<Cut>,
    pub(crate) forms: Vec<Form>,
    pub(crate) guards: Vec<Function>,
    pub(crate) shared: Vec<SharedArray>,
    pub(crate) prep: Option<Prep>,
    pub(crate) shape: Option<Shape>,
    pub(crate) pin: Pin,
}

/// Values to write to a window of a pointer argument.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tap {
    /// With no `registers`, the phase whose accumulators are written; else the phase after which they are.
    pub phase: Option<u32>,
    /// By their names in the original module.
    pub registers: Vec<String>,
    /// The line of the original module after which `registers` are written. Either it or `phase` is set.
    pub line: Option<usize>,
    /// The pointer's offset in the parameter block.
    pub arg: u32,
    /// The window's offset from the pointer.
    pub base: Option<u64>,
    /// Where the recipe asks for it.
    pub place: Place,
}

/// A value, and the place in the recipe that is blamed for it.
#[derive(Clone, Debug)]
pub(crate) struct Placed<T> {
    pub value: T,
    pub place: Place,
}

impl<T> Placed<T> {
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.place.clone())
    }

    /// Another value, blamed on the same place.
    pub fn with<U>(&self, value: U) -> Placed<U> {
        Placed { value, place: self.place.clone() }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub source: Placed<PathBuf>,
    pub name: Placed<String>,
    /// `None` asks for the default.
    pub takes: Option<Vec<Placed<Role>>>,
    pub gives: Option<Vec<Placed<Role>>>,
}

/// A `[[replace]]`, or with no function a `[[drop]]`.
#[derive(Clone, Debug)]
pub(crate) struct Cut {
    pub phases: Option<Placed<Phases>>,
    pub from: Option<Placed<Edge>>,
    pub to: Option<Placed<Edge>>,
    pub each: bool,
    /// The default `takes` holds loaded operands too, as a scaffold needs.
    pub keeps_loads: bool,
    pub owns: Vec<Duty>,
    pub function: Option<Function>,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Phases {
    All,
    Range(RangeInclusive<u32>),
}

impl FromStr for Phases {
    type Err = Error;

    /// Reads `8`, `1-8` or `all`.
    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
        let malformed = || Error::new(format!("`{text}` is not a range of phases"));
        match (number(first), number(last)) {
            (Some(first), Some(last)) if first <= last => Ok(Self::Range(first..=last)),
            (Some(first), Some(last)) => {
                Err(Error::new(format!("the phases `{text}` run backwards")).help(format!("write `{last}-{first}`")))
            }
            _ if nearest(text, ["all"]).is_some() => Err(malformed().suggest(text, ["all"])),
            _ => Err(malformed()
                .help("write one number, a range such as `1-8`, or `all`; use a cut of its own for each range")),
        }
    }
}

/// A number inside a string, spelt in any way that TOML allows outside one.
fn number<T: TryFrom<u64>>(text: &str) -> Option<T> {
    parse_number(text).ok()?.try_into().ok()
}

#[derive(Clone, Debug)]
pub(crate) enum Edge {
    /// The kernel's start or its end.
    Limit,
    Phase(u32),
    Label(String),
    Pattern {
        pattern: Regex,
        nth: Option<i32>,
    },
}

impl Edge {
    pub fn pattern(text: &str, nth: Option<i32>) -> Result<Self> {
        match Regex::new(text) {
            _ if nth == Some(0) => Err(Error::new("there is no match number 0").help("matches are counted from 1")),
            Ok(pattern) => Ok(Self::Pattern { pattern, nth }),
            Err(cause) => Err(Error::new(format!("`{text}` is not a regular expression: {cause}"))
                .help("put a backslash before a bracket that is meant as itself")),
        }
    }
}

/// A `[[call]]`.
#[derive(Clone, Debug)]
pub(crate) struct Form {
    pub instruction: Placed<String>,
    pub function: Function,
}

#[derive(Clone, Debug)]
pub(crate) struct SharedArray {
    pub name: Placed<String>,
    pub bytes: u64,
    pub align: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Prep {
    pub function: Function,
    pub blocks: u32,
    pub bytes: u64,
    pub key: Option<Placed<u64>>,
}

impl Prep {
    /// The block that d4r launches every prep kernel with.
    pub const BLOCK: [u32; 3] = [128, 1, 1];
}

#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub block: Option<[u32; 3]>,
    pub grid: Option<[Extent; 3]>,
    pub place: Place,
}

/// One dimension of a new grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Fixed(u32),
    /// The old size on `axis`, times and then divided, rounding up.
    Scaled {
        axis: usize,
        times: u32,
        over: u32,
    },
}

impl Extent {
    pub const AXES: [&str; 3] = ["x", "y", "z"];
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Pin {
    pub module: Option<Placed<String>>,
    pub phases: Option<Placed<Vec<PinnedRun>>>,
}

/// Consecutive phases that are alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PinnedRun {
    pub phases: usize,
    pub mma: usize,
    pub form: String,
}

impl Recipe {
    /// Reads a recipe's file.
    pub fn load(path: &Path, overrides: &Overrides) -> Result<Self> {
        Self::parse(&Source::read(path)?, overrides)
    }

    /// One that changes nothing.
    pub(crate) fn empty(module: &Path) -> Self {
        Self {
            path: PathBuf::new(),
            module: module.to_owned(),
            launch: None,
            arch: Arch::default(),
            numerics: Numerics::default(),
            taps: Vec::new(),
            kernel: None,
            include: Vec::new(),
            defines: Vec::new(),
            cuts: Vec::new(),
            forms: Vec::new(),
            guards: Vec::new(),
            shared: Vec::new(),
            prep: None,
            shape: None,
            pin: Pin::default(),
        }
    }

    /// Reads a recipe's text. The files that it names must exist, beside the source's path.
    pub fn parse(source: &Source, overrides: &Overrides) -> Result<Self> {
        read::recipe(source, overrides)
    }

    /// The files that it names, and itself. What they include or load is known only to a build and a launch file.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let own = [&self.path, &self.module].into_iter().chain(&self.launch);
        let (sources, mut seen) = (self.functions().map(|function| &function.source.value), FxHashSet::default());
        own.chain(sources).filter(|&path| seen.insert(path)).cloned().collect()
    }

    fn functions(&self) -> impl Iterator<Item = &Function> {
        let cuts = self.cuts.iter().filter_map(|cut| cut.function.as_ref());
        let forms = self.forms.iter().map(|form| &form.function);
        cuts.chain(forms).chain(&self.guards).chain(self.prep.iter().map(|prep| &prep.function))
    }
}
