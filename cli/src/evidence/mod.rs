//! What `apply`, `oracle` and `compare` share: their options, and their reports as text.

mod conclusion;
mod costing;
mod stages;
mod summary;
mod tolerances;
mod trial;

pub use conclusion::Detail;
pub use costing::Costing;
pub use tolerances::Tolerances;
pub use trial::Trial;

use crate::console::Status;
use crate::render::{self, grouped};
use splice_oracle::{Tally, Verdict};

pub fn status(verdict: Verdict) -> Status {
    match verdict {
        Verdict::Built | Verdict::Match => Status::Holds,
        Verdict::Void => Status::Void,
        Verdict::Differ | Verdict::Fault => Status::Differs,
    }
}

/// A verdict in its colour, padded to `width`.
pub fn word(verdict: Verdict, width: usize) -> String {
    render::verdict(&format!("{verdict:width$}"), status(verdict)).to_string()
}

/// `; 12 tolerated; largest error 0.5, most ULPs 2; PSNR 61.3 dB`, or nothing if all elements are the same.
pub fn errors(tally: &Tally) -> String {
    let Tally { tolerated, max_error, max_ulps, .. } = *tally;
    let parts = [
        (tolerated > 0).then(|| format!("{} tolerated", grouped(tolerated))),
        (max_error > 0.0).then(|| format!("largest error {:?}, most ULPs {}", max_error as f32, grouped(max_ulps))),
        tally.psnr.map(|psnr| format!("PSNR {psnr:.1} dB")),
    ];
    parts.into_iter().flatten().map(|part| format!("; {part}")).collect()
}
