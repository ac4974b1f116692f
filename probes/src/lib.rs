//! What a kernel costs: estimates from the emulator's counts, timing on hardware, and a page that shows them.
//!
//! Time is measured on a GPU or not at all. Without one, an [`Assessment`] gives cycles, says that they are
//! estimated, and lists what it assumes.
//!
//! ```
//! use splice_device::{DeviceId, LaunchFile};
//! use splice_oracle::prepare::Target;
//! use splice_probes::{Assessment, Basis, Options};
//! use splice_support::Silent;
//!
//! let file = LaunchFile::read("../tests/corpus/apps/saxpy/native.gfx1201.toml".as_ref())?;
//! let device = DeviceId::default().open()?;
//! let target = Target::new(device.info(), None)?;
//! let assessment = Assessment::of_launch(&file, &target, &*device, &Options::default(), &Silent)?.assessment;
//! assert_eq!(assessment.basis, Basis::Estimated);
//! assert!(assessment.estimates[0].kernels[0].roofline.waits_for_memory);
//! # Ok::<(), splice_support::Error>(())
//! ```

mod assess;
mod estimate;
mod html;
mod provenance;
mod speed;
pub mod suite;
mod tables;
pub mod timing;

pub use assess::{Assessment, Basis, Options, Probed, provenance};
pub use estimate::{
    Bound, Cause, Estimate, KernelCost, LineCost, Location, Machine, PhaseCost, Remedy, Roofline, Sources, Unit, Work,
};
pub use html::Page;
pub use provenance::Provenance;
pub use speed::{Pace, Speed};
pub use tables::{Column, Table};
