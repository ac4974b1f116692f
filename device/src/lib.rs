//! Launch files, replays, and the devices that run them: the emulator, HIP and CUDA.
//!
//! A [`Device`] takes finished [`Code`] and a [`LaunchFile`], and gives an [`Outcome`], which [`Expected`] judges.
//! Nothing here parses or translates PTX.
//!
//! ```
//! use splice_device::{Code, DeviceId, Expected, LaunchFile, RunOptions, Verdict};
//!
//! let file = LaunchFile::read("../tests/corpus/apps/saxpy/native.gfx1201.toml".as_ref())?;
//! let module = file.module.as_ref().unwrap();
//! let code = Code::object(module, Code::read_bytes(module)?)?;
//! let mut options = RunOptions::default();
//! options.track = true;
//! let outcome = DeviceId::default().open()?.run(&code, &file, &options)?;
//! assert_eq!(Expected::read(&file)?.check(&outcome).verdict, Verdict::Match);
//! # Ok::<(), splice_support::Error>(())
//! ```

mod backend;
mod bindings;
mod code;
mod device;
mod element;
mod emulated;
mod expect;
mod files;
mod gpu;
mod launch;
mod outcome;
mod poison;
mod printf;
mod ranges;
mod replay;
mod session;
mod signature;

pub use code::Code;
pub use device::{Device, DeviceId, DeviceInfo, DeviceKind, RunOptions};
pub use element::{Element, Tolerance};
pub use expect::{Check, Checked, Expectation, Expected, Mismatch, Region, Verdict};
/// For the stand-in HIP runtime of the tests.
#[doc(hidden)]
pub use gpu::abi;
pub use launch::{
    Address, Argument, Block, Buffer, Field, Filter, Format, Image, Launch, LaunchFile, Scalar, Value, Variable,
    limits, schema,
};
pub use outcome::{Accesses, Fault, Memory, Outcome, Resources, Step};
pub use ranges::ByteSet;
pub use replay::{Allocation, DumpKind, DumpName, DumpShape, Manifest, Pointer, Replay};
pub use session::Session;
pub use signature::{Parameter, ParameterKind, Signature};
/// The types in counts, profiles, faults and options are the emulator's own.
pub use splice_emulator as emulator;
pub use splice_emulator::{Issued, MatrixModel};
