//! The lengths of files, and the faults of those that have the wrong one.

use crate::{Error, Result, unreadable};
use std::path::Path;

/// The length of a file. Anything else, such as a pipe, is refused.
pub fn regular_length(path: &Path) -> Result<u64> {
    let metadata = path.metadata().map_err(|cause| unreadable(path, cause))?;
    if metadata.is_file() { Ok(metadata.len()) } else { Err(unreadable(path, "it is not a regular file")) }
}

/// Refuses a file of `found` bytes for which `witness`, such as "its name", states another length.
pub fn require_length(path: &Path, found: u64, stated: u64, witness: &str) -> Result<()> {
    if found == stated {
        return Ok(());
    }
    let state = if found < stated { "is truncated" } else { "is too long" };
    Err(Error::in_file(path, format_args!("{state}: it has {found} bytes, but {witness} says {stated}")))
}
