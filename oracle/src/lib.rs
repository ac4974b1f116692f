//! Evidence that a candidate equals its control: outputs, stages, and dumps from other programs.
//!
//! A verdict is a match only if both sides are proven to have written what was compared.
//!
//! ```
//! use splice_device::DeviceId;
//! use splice_edit::{Overrides, Recipe};
//! use splice_oracle::{Devices, Options, Selection, Verdict, oracle};
//! use splice_support::{Cache, Silent};
//!
//! let recipe = Recipe::load("../tests/oracle/chain.toml".as_ref(), &Overrides::default())?;
//! let mut options = Options::default();
//! options.cache = Cache::new(None);
//! let device = DeviceId::default().open()?;
//! let report = oracle(&recipe, &Selection::default(), Devices::both(&*device), &options, &Silent)?.report;
//! assert_eq!(report.finding.verdict, Verdict::Match);
//! assert!(report.stages.unwrap().stages.iter().all(|stage| stage.finding.is_match()));
//! # Ok::<(), splice_support::Error>(())
//! ```

mod apply;
mod compare;
mod contents;
mod evidence;
mod judge;
mod npy;
mod options;
mod outputs;
pub mod prepare;
mod report;
mod run;
mod stages;
mod tally;
mod taps;
mod verdict;
mod window;

pub use apply::apply;
pub use compare::{CompareOptions, Comparison, Pair, compare, compare_window};
pub use evidence::{Evidence, Origin};
pub use options::Options;
pub use outputs::Output;
pub use report::{Cost, Report, Stages};
pub use run::{Devices, Side};
pub use stages::{
    Blocks, Difference, Modules, Onset, Pattern, Probe, Selection, StageReport, Warp, oracle, oracle_of_modules,
};
pub use tally::{Tally, Tolerance};
pub use taps::{RegisterAt, Subject};
pub use verdict::{Finding, Verdict};
pub use window::{PlacedWindow, Window};
