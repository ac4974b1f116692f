//! The generated code between PTX and a user's function.
//!
//! [`ptx`] calls an `.extern .func` in d4r's convention. C++ cannot return a large array in registers as that asks, so
//! a [`thunk`] in LLVM IR defines the symbol and passes pointers on. [`hip`] makes typed arguments of them, and calls
//! the user's function. All three are inlined, and the values never leave their registers.

mod hip;
pub(crate) mod ptx;
mod thunk;
mod unit;

pub(crate) use thunk::thunks;
pub(crate) use unit::{FILE, units};

use crate::signature::Signature;

/// One `.extern .func`.
#[derive(Clone, Debug)]
pub(crate) struct Glue {
    pub symbol: String,
    pub signature: Signature,
}

impl Glue {
    /// The function that the thunk calls.
    fn inner_symbol(&self) -> String {
        format!("{}_body", self.symbol)
    }
}
