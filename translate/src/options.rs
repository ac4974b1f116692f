//! What a caller chooses.

use rustc_hash::FxHashSet;
use splice_arch::{Arch, LaneMap};
use splice_support::Cache;
use splice_warp::Numerics;

/// How to translate. Start from [`Options::new`] and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The target.
    pub arch: Arch,
    /// The kernels to translate; empty means all. They may include kernels that native code defines.
    pub kernels: Vec<String>,
    /// Leaves out a kernel that cannot be translated, instead of failing, as long as another can.
    pub keep_going: bool,
    /// When an `mma` with f16 accumulators is rounded.
    pub numerics: Numerics,
    /// False lowers each warp and matrix operation on its own, in the plainest way.
    pub rewrites: bool,
    /// Leaves every indexed local array in scratch, where the sanitizers see its bounds and what was written to it.
    pub keep_arrays: bool,
    /// Spends about half the time on code that is slower and has no line table: for a build that runs once.
    pub hasty: bool,
    /// `None` chooses for each kernel. A kernel that [`Options::blocks`] shows to have a partial warp gets the identity.
    /// With native code, it binds only the kernels that call it.
    pub lanes: Option<LaneMap>,
    /// Linked into every kernel that needs it. It supplies `.extern .func`s, and may call the module's `.func`s.
    pub native: Vec<Bitcode>,
    /// The kernel and block shape of every launch to come, where they are known. Other shapes may then not be used
    /// with those kernels.
    pub blocks: Vec<(String, [u32; 3])>,
    /// Keeps each translation in which no kernel was refused.
    pub cache: Cache,
    /// Keeps the IR after each step, and the assembly, in [`Translation::steps`](crate::Translation::steps).
    pub dump: bool,
}

impl Options {
    /// All kernels, exact numerics, every rewrite, and no cache.
    pub fn new(arch: Arch) -> Self {
        Self {
            arch,
            kernels: Vec::new(),
            keep_going: false,
            numerics: Numerics::Exact,
            rewrites: true,
            keep_arrays: false,
            hasty: false,
            lanes: None,
            native: Vec::new(),
            blocks: Vec::new(),
            cache: Cache::new(None),
            dump: false,
        }
    }

    /// Tells whether a kernel of some name is to be translated.
    pub(crate) fn chooser(&self) -> impl Fn(&str) -> bool {
        let named: FxHashSet<_> = self.kernels.iter().map(String::as_str).collect();
        move |name| named.is_empty() || named.contains(name)
    }
}

/// Native code, as LLVM 22 bitcode for the same target.
#[derive(Clone, Debug)]
pub struct Bitcode {
    /// What errors call it: the path of its source.
    pub name: String,
    /// The contents of a `.bc` file.
    pub bytes: Vec<u8>,
}
