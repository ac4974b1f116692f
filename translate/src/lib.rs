//! Translates checked PTX to AMDGPU code objects, on stock LLVM.
//!
//! ```
//! use splice_arch::Arch;
//! use splice_ptx::Module;
//! use splice_support::Source;
//! use splice_translate::{Options, translate};
//!
//! let text = ".version 8.0 .target sm_80 .address_size 64
//!     .entry mark(.param .u64 out) { .reg .b64 %p; ld.param.u64 %p, [out]; st.global.u32 [%p], 7; ret; }";
//! let translation = translate(&Module::parse(Source::new("mark.ptx", text))?, &Options::new(Arch::Gfx1201))?;
//! assert_eq!(translation.kernels[0].name, "mark");
//! assert!(translation.code_object.starts_with(b"\x7fELF"));
//! # Ok::<(), splice_support::Error>(())
//! ```

#![allow(clippy::mutable_key_type, reason = "a value is hashed by its address in LLVM")]

mod analysis;
mod cached;
mod code_object;
mod compute;
mod lower;
mod native;
mod obstacles;
mod optimiser;
mod options;
mod passes;
mod pipeline;
mod standalone;
mod survey;

pub use obstacles::Obstacle;
pub use options::{Bitcode, Options};
pub use splice_warp::Numerics;
pub use survey::Program;

use splice_arch::LaneMap;
use splice_ptx::Module;
use splice_support::{Error, Result};

/// A code object, and what was chosen for each kernel in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Translation {
    /// The bytes of a `.hsaco`.
    pub code_object: Vec<u8>,
    /// The kernels in it: those of the PTX in their order, then the native ones.
    pub kernels: Vec<Kernel>,
    /// The kernels that were left out under [`Options::keep_going`], each with its reasons.
    pub refused: Vec<(String, Error)>,
    /// What [`Options::dump`] asked for.
    pub steps: Vec<Step>,
}

/// A kernel of a code object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Kernel {
    /// Its name in the source, and in the code object.
    pub name: String,
    /// Which lane of the hardware holds each lane of the PTX.
    pub lanes: LaneMap,
    /// A launch multiplies its block's x by this. Unless it is 1, the code object exports it as `NAME.block_x_factor`.
    pub block_x_factor: u32,
}

/// A kernel as one step of the pipeline left it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// A file name, such as `saxpy.2-linked.ll`.
    pub name: String,
    /// LLVM IR, or for the last step assembly.
    pub text: String,
}

/// Translates a module's kernels, in parallel, into one code object.
pub fn translate(module: &Module, options: &Options) -> Result<Translation> {
    cached::build(module, options)
}

/// Everything that keeps the chosen kernels from being translated, by kind. It compiles nothing.
/// An `.extern .func` is no obstacle, since native code may supply it: see [`Program::undefined`].
pub fn obstacles(module: &Module, options: &Options) -> Vec<Obstacle> {
    let is_chosen = options.chooser();
    let kernels: Vec<_> = module.kernels().filter(|&id| is_chosen(&module[id].name)).collect();
    obstacles::list(&Program::new(module), &kernels, options.arch)
}

/// Links [`Options::native`] into one bitcode file with no `ptx.*` or `splice.*` call left, under the identity lane
/// map, in the form that ZLUDA links. Only the functions named in `exports` stay visible.
pub fn standalone_bitcode(exports: &[&str], options: &Options) -> Result<Vec<u8>> {
    standalone::bitcode(exports, options)
}
