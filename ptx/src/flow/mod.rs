//! Control flow and data flow of one function.

mod cfg;
mod def_use;
mod dominators;
mod frontiers;
mod lists;
mod liveness;

pub use cfg::{Block, Cfg};
pub(crate) use def_use::Value;
pub use def_use::{Def, DefUse};
pub use dominators::Dominators;
pub(crate) use lists::Lists;
pub use liveness::Liveness;
