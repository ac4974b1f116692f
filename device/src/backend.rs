//! The few operations that differ between devices. Everything else is in [`Session`](crate::Session).

use crate::{Image, Resources, Step};
use splice_emulator::Usage;
use splice_support::Result;
use std::ops::Range;

/// A device with one module loaded. Dropping it frees all that it made.
pub(crate) trait Backend: Send {
    /// The address of `size` zero bytes.
    fn allocate(&mut self, name: &str, size: u64) -> Result<u64>;

    fn create_image(&mut self, image: &Image) -> Result<Storage>;

    /// The handle that a kernel is given for an image.
    fn create_view(&mut self, image: &Image, storage: Storage, view: View) -> Result<u64>;

    /// An array is only ever written whole.
    fn write(&mut self, to: Storage, bytes: &[u8]) -> Result<()>;

    /// An array is only ever read whole.
    fn read(&self, from: Storage, into: &mut [u8]) -> Result<()>;

    /// Copies between addresses without leaving the device.
    fn copy(&mut self, to: u64, from: u64, size: u64) -> Result<()>;

    /// The addresses of a module variable, if there is one of that name.
    fn variable(&self, name: &str) -> Result<Option<Range<u64>>>;

    fn resources(&self, kernel: &str) -> Result<Resources>;

    /// Runs kernels back to back, and waits for the last.
    fn launch(&mut self, dispatches: &[Dispatch]) -> Result<Step>;

    /// Frees everything, as dropping does, but tells of a failure.
    fn release(self: Box<Self>) -> Result<()> {
        Ok(())
    }

    /// Starts to record accesses anew, if the device can.
    fn track(&mut self, _storage: Storage) -> Result<()> {
        Ok(())
    }

    /// The accesses since [`Backend::track`].
    fn usage(&self, _storage: Storage) -> Option<Usage> {
        None
    }
}

/// Where a buffer or an image lies.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Storage {
    Linear(u64),
    /// In a layout that only the driver knows, under a number that the backend gave it.
    Array(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum View {
    Texture,
    Surface,
}

/// A launch with its addresses filled in.
#[derive(Clone, Debug)]
pub(crate) struct Dispatch {
    pub kernel: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared: u32,
    pub arguments: Vec<u8>,
}
