//! Reading files and making memory of sizes that the input chooses, without running out of either.

use splice_support::{Error, Result, regular_length};
use std::path::Path;

/// Reads a whole file within a limit. A pipe is refused, since one that a launch file names may never be written to.
pub(crate) fn read_within(path: &Path, limit: u64) -> Result<Vec<u8>> {
    regular_length(path).and_then(|_| splice_support::read_within(path, limit))
}

/// Zeros that take no memory until they are touched.
pub(crate) fn zeroed(size: u64) -> Result<Vec<u8>> {
    let bytes = usize::try_from(size).ok().and_then(|size| bytemuck::try_zeroed_vec(size).ok());
    bytes.ok_or_else(|| Error::new(format!("not enough memory for {size} bytes")))
}

/// `content`, then zeros up to `size`.
pub(crate) fn padded(content: &[u8], size: u64) -> Result<Vec<u8>> {
    let mut bytes = zeroed(size)?;
    bytes[..content.len()].copy_from_slice(content);
    Ok(bytes)
}
