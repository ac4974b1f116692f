//! Where the race detector keeps its records of global memory. They are made in chunks, as a kernel touches memory.

use crate::Memory;
use crate::fault::Stop;
use crate::memory::{Allocation, Pages};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Mutex, OnceLock};

/// The bytes of memory whose cells are made together.
const CHUNK: u64 = 1 << 16;

/// What is known of one word: its last write, the reads since, and the instruction of each in a half of the last.
pub(super) type Cell = [AtomicU64; 3];

/// What all the workgroups of a launch share.
pub(super) struct Shadow {
    /// For each allocation. One that kernels cannot write has no races, and so no chunks.
    chunks: Vec<Box<[OnceLock<Pages>]>>,
    clock: AtomicU32,
    /// Held from the check of a global store until it is done, so that a record never precedes its value.
    pub storing: Mutex<()>,
}

/// A part of an allocation, and its cells if it needs any.
#[derive(Clone, Copy, Default)]
pub(super) struct Chunk<'a> {
    pub allocation: usize,
    pub address: u64,
    pub size: u64,
    pub cells: &'a [Cell],
}

impl Chunk<'_> {
    /// The offset of an access, if all of it lies here.
    #[inline(always)]
    pub fn offset_of(&self, address: u64, size: u32) -> Option<usize> {
        let offset = address.wrapping_sub(self.address);
        (offset < self.size && offset + u64::from(size) <= self.size).then_some(offset as usize)
    }
}

impl Shadow {
    pub fn new(memory: &Memory) -> Self {
        let chunks = memory.allocations().iter().map(|Allocation { size, writable, .. }| {
            let count = if writable.is_empty() { 0 } else { size.div_ceil(CHUNK) };
            (0..count).map(|_| OnceLock::new()).collect()
        });
        Self { chunks: chunks.collect(), clock: 1.into(), storing: Mutex::new(()) }
    }

    pub fn now(&self) -> u32 {
        self.clock.load(Relaxed)
    }

    /// A time after every access so far. Once the clock has run out, everything counts as ordered.
    pub fn tick(&self) -> u32 {
        self.clock.update(SeqCst, SeqCst, |time| time.saturating_add(1)).saturating_add(1)
    }

    /// The chunk that holds an address of the allocation with this index.
    #[inline]
    pub fn chunk(&self, memory: &Memory, allocation: usize, address: u64) -> Result<Chunk<'_>, Stop> {
        let Allocation { name, base, size, .. } = &memory.allocations()[allocation];
        let index = (address - base) / CHUNK;
        let Some(slot) = self.chunks[allocation].get(index as usize) else {
            return Ok(Chunk { allocation, address: *base, size: *size, cells: &[] });
        };
        let size = (size - index * CHUNK).min(CHUNK);
        let pages = slot.get().map_or_else(|| make(slot, size, name), Ok)?;
        Ok(Chunk { allocation, address: base + index * CHUNK, size, cells: pages.view().as_chunks().0 })
    }
}

#[cold]
fn make<'a>(slot: &'a OnceLock<Pages>, size: u64, name: &str) -> Result<&'a Pages, Stop> {
    let pages = Pages::new(size.div_ceil(4) as usize * size_of::<Cell>()).map_err(|cause| {
        let factor = size_of::<Cell>() / 4;
        Stop::unsupported(&format!(
            "room to sanitize `{name}`, which takes {factor} bytes for each one touched: {cause}"
        ))
    })?;
    Ok(slot.get_or_init(|| pages))
}
