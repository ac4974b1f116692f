//! Facts about each AMD target, stated once: sizes, rates, fragment layouts and lane maps.
//!
//! ```
//! use splice_arch::Arch;
//!
//! let arch: Arch = "GFX942:xnack-".parse()?;
//! assert_eq!(arch.facts().wave_size, 64);
//! # Ok::<(), splice_support::Error>(())
//! ```

mod lanes;
mod layout;
mod occupancy;
mod rates;
mod target;

pub use lanes::{HardwareLane, LaneMap, PtxLane};
pub use layout::Layout;
pub use occupancy::{Capacity, Demand, Limit, Occupancy};
pub use rates::{Card, MatrixInput, Rates};
pub use target::{Arch, Facts, MatrixUnit};

/// The most threads in a block, in PTX and on every target.
pub const MOST_THREADS: u32 = 1024;

/// The most bytes of a kernel's parameters, as in CUDA.
pub const MOST_PARAMETER_BYTES: u64 = 32764;
