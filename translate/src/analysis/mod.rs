//! What our passes know of LLVM IR.

mod address;
mod guards;
mod values;
mod varying;

pub(crate) use address::{Address, Term};
pub(crate) use guards::{Guard, is_free};
pub(crate) use values::Knowledge;
pub(crate) use varying::varying_with;
