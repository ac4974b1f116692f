//! Recipes, checked cuts and glue: builds a control and a candidate.
//!
//! A [`Recipe`] becomes [`Spliced`] PTX with no compiler involved; a [`Builder`] then compiles its HIP and translates
//! both sides.
//!
//! ```
//! use splice_edit::{Overrides, Recipe, Spliced};
//! # let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../recipes/mlp/phase.toml");
//!
//! let recipe = Recipe::load(&path, &Overrides::default())?;
//! let spliced = Spliced::new(&recipe)?;
//! assert_eq!(spliced.calls()[0].phases, Some(2..=2));
//! assert!(spliced.diff().contains("\n-\tmma.sync"));
//! # Ok::<(), splice_support::Error>(())
//! ```

#![warn(missing_docs)]

mod ambient;
mod build;
mod cpp;
mod cut;
mod diff;
mod export;
mod glue;
mod kernel;
mod launch;
mod patch;
mod pin;
mod recipe;
mod rewrite;
mod scaffold;
mod signature;
mod spliced;

pub use build::{Builder, Built, Native};
pub use export::Export;
pub use recipe::{Overrides, Recipe, Tap, schema};
pub use scaffold::{Scaffold, Wanted};
pub use spliced::{Call, Spliced};

use splice_support::{Error, Result};

/// All of the values, or all of the faults. One that repeats, as under `each`, is given once.
fn every<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut errors = Vec::new();
    let values = results.into_iter().filter_map(|result| result.map_err(|error| errors.push(error)).ok()).collect();
    errors.dedup();
    Error::collect(errors).map(|()| values)
}
