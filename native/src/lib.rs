//! The HIP header library, and compiling HIP to bitcode with clang.
//!
//! ```
//! use splice_arch::{Arch, LaneMap};
//! use splice_native::{Define, Options, compile};
//! use splice_support::{Cache, Source};
//!
//! let text = "#include <splice/splice.h>\nextern \"C\" __device__ int scaled(int x) { return SCALE * x; }\n";
//! let mut options = Options::new(Arch::Gfx1201, LaneMap::MATRIX);
//! options.defines.push(Define::new("SCALE", "3")?);
//! let compiled = compile(&[Source::new("scaled.hip", text)], &options, &Cache::new(None))?;
//! assert!(compiled.bitcode.starts_with(b"BC") && compiled.warnings.is_empty());
//! # Ok::<(), splice_support::Error>(())
//! ```

#![warn(missing_docs)]

mod clang;
mod diagnostics;
mod headers;
mod options;
mod target;

pub use clang::{Compiled, compile};
pub use options::{Define, Options, is_identifier};
