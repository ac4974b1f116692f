//! Global memory: named allocations, far apart, so that a stray address hits none of them.

mod bytes;
mod pages;
mod usage;

pub(crate) use bytes::Bytes;
pub(crate) use pages::{Mapped, Pages};
pub use usage::Usage;

use splice_support::{Error, Result};
use std::ops::Range;
use usage::Marks;

/// The least distance between allocations: more than a 32-bit offset can cross.
const GAP: u64 = 1 << 33;
/// Descriptors hold addresses of 48 bits, and the upper half of those is the system's.
const ADDRESS_SPACE: u64 = 1 << 47;
/// Far from a null pointer, whatever is added to one.
const FIRST_ADDRESS: u64 = 16 * GAP;
const MAX_ALLOCATION: u64 = 1 << 38;
/// Compilers widen an aligned scalar load, up to this many bytes, even at the end of an object.
pub(crate) const PADDING: u64 = 64;

pub(crate) struct Allocation {
    pub name: String,
    pub base: u64,
    pub size: u64,
    /// The offsets that kernels may store to.
    pub writable: Range<u64>,
    pub pages: Pages,
    /// What was read, and what was written.
    pub marks: Option<[Marks; 2]>,
}

impl Allocation {
    #[inline]
    pub fn holds(&self, address: u64, size: u64) -> bool {
        size <= self.size && address.wrapping_sub(self.base) <= self.size - size
    }
}

/// A device's global memory.
#[derive(Default)]
pub struct Memory {
    /// In order of address.
    allocations: Vec<Allocation>,
}

impl Memory {
    /// Gives the address of `size` zero bytes, which cost nothing until they are touched. Faults cite `name`.
    pub fn allocate(&mut self, name: &str, size: u64) -> Result<u64> {
        let refuse = |cause: String| Error::new(format!("cannot allocate {size} bytes for `{name}`: {cause}"));
        if size > MAX_ALLOCATION {
            return Err(refuse(format!("the limit is {MAX_ALLOCATION}")));
        }
        let after = |index: usize| match index.checked_sub(1).map(|before| &self.allocations[before]) {
            Some(before) => (before.base + before.size).next_multiple_of(GAP / 2) + GAP,
            None => FIRST_ADDRESS,
        };
        let before = |index: usize| self.allocations.get(index).map_or(ADDRESS_SPACE, |next| next.base);
        let index = (0..=self.allocations.len()).rev().find(|&index| after(index) + size + GAP <= before(index));
        let index = index.ok_or_else(|| refuse("there are too many allocations".into()))?;
        let base = after(index);
        let pages = Pages::new((size + PADDING) as usize).map_err(|cause| refuse(cause.to_string()))?;
        let allocation = Allocation { name: name.into(), base, size, writable: 0..size, pages, marks: None };
        self.allocations.insert(index, allocation);
        Ok(base)
    }

    /// Frees the allocation that starts at `address`.
    pub fn free(&mut self, address: u64) -> Result<()> {
        let index = self.starting_at(address)?;
        self.allocations.remove(index);
        Ok(())
    }

    /// Copies from the host. The bytes must lie in one allocation.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        let allocation = self.holding(address, bytes.len())?;
        allocation.pages.write((address - allocation.base) as usize, bytes);
        Ok(())
    }

    /// Copies to the host. The bytes must lie in one allocation.
    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<()> {
        let allocation = self.holding(address, into.len())?;
        allocation.pages.read((address - allocation.base) as usize, into);
        Ok(())
    }

    /// From now on, records what kernels read and write of the allocation that starts at `address`.
    /// Calling it again forgets what was recorded. Copies by the host are not recorded.
    pub fn track(&mut self, address: u64) -> Result<()> {
        let index = self.starting_at(address)?;
        let Allocation { name, size, marks, .. } = &mut self.allocations[index];
        let fresh = || Marks::new(*size).map_err(|cause| Error::new(format!("cannot track `{name}`: {cause}")));
        *marks = Some([fresh()?, fresh()?]);
        Ok(())
    }

    /// What was recorded since [`Self::track`], if that was called.
    pub fn usage(&self, address: u64) -> Option<Usage> {
        let allocation = &self.allocations[self.starting_at(address).ok()?];
        let [read, written] = allocation.marks.as_ref()?.each_ref().map(|marks| marks.ranges(allocation.size));
        Some(Usage { read, written })
    }

    /// Lets kernels store only to these offsets of the allocation that starts at `address`.
    pub(crate) fn protect(&mut self, address: u64, writable: Range<u64>) -> Result<()> {
        let index = self.starting_at(address)?;
        self.allocations[index].writable = writable;
        Ok(())
    }

    pub(crate) fn allocations(&self) -> &[Allocation] {
        &self.allocations
    }

    /// The index of the allocation that holds all of these bytes.
    #[inline]
    pub(crate) fn find(&self, address: u64, size: u64) -> Option<usize> {
        let index = self.allocations.partition_point(|allocation| allocation.base <= address).checked_sub(1)?;
        self.allocations[index].holds(address, size).then_some(index)
    }

    pub(crate) fn nearest(&self, address: u64) -> Option<&Allocation> {
        self.allocations.iter().min_by_key(|near| address.abs_diff(address.clamp(near.base, near.base + near.size)))
    }

    /// An address in words, by the allocation nearest to it.
    pub(crate) fn describe(&self, address: u64) -> String {
        let Some(Allocation { name, base, size, .. }) = self.nearest(address) else { return format!("{address:#x}") };
        match address.checked_sub(*base) {
            Some(offset) if offset < *size + GAP / 2 => format!("offset {offset} of `{name}` ({size} bytes)"),
            None if base - address < GAP / 2 => format!("{} bytes before `{name}` ({size} bytes)", base - address),
            _ => format!("address {address:#x}, far from any buffer (the nearest is `{name}`, at {base:#x})"),
        }
    }

    fn starting_at(&self, address: u64) -> Result<usize> {
        let index = self.allocations.binary_search_by_key(&address, |allocation| allocation.base);
        index.map_err(|_| Error::new(format!("no allocation starts at {}", self.describe(address))))
    }

    fn holding(&self, address: u64, size: usize) -> Result<&Allocation> {
        let missed = || Error::new(format!("a copy of {size} bytes does not fit at {}", self.describe(address)));
        self.find(address, size as u64).map(|index| &self.allocations[index]).ok_or_else(missed)
    }
}
