//! Memory straight from the system: it starts as zeros, and its pages cost nothing until they are touched.

#![allow(unsafe_code)]

use memmap2::{MmapOptions, MmapRaw};
use std::alloc::{Layout, handle_alloc_error};
use std::io;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// No host has smaller pages, so every mapping is aligned to this.
pub(super) const PAGE: usize = 4096;

fn map(size: usize) -> io::Result<MmapRaw> {
    Ok(MmapOptions::new().len(size.max(1)).no_reserve_swap().map_anon()?.into())
}

/// Memory that several host threads use at once, as the waves of a GPU do. It is only ever seen as atomic integers.
///
/// A kernel with a race therefore gets a stale value, and the emulator has no race of its own. One case is left to the
/// host's processor, since Rust's memory model does not cover it: a kernel's racing accesses of different sizes.
pub(crate) struct Pages(MmapRaw);

/// The views of [`Pages`]. No other module can add to them.
mod view {
    pub trait Atomic {}
}

impl view::Atomic for AtomicU8 {}
impl view::Atomic for AtomicU16 {}
impl view::Atomic for AtomicU32 {}
impl view::Atomic for AtomicU64 {}

impl Pages {
    pub fn new(size: usize) -> io::Result<Self> {
        map(size).map(Self)
    }

    /// As many atomic integers as fit.
    #[inline(always)]
    pub fn view<A: view::Atomic>(&self) -> &[A] {
        // SAFETY: the mapping is aligned and initialised, lives as long as `self`, and is reached only through atomics.
        unsafe { std::slice::from_raw_parts(self.0.as_mut_ptr().cast(), self.0.len() / size_of::<A>()) }
    }
}

/// A large value with one owner. A `Box` would have to clear all of it, where a program uses a small part.
pub(crate) struct Mapped<T>(MmapRaw, PhantomData<T>);

impl<T: bytemuck::Pod> Mapped<T> {
    pub fn zeroed() -> Self {
        const { assert!(align_of::<T>() <= PAGE) };
        Self(map(size_of::<T>()).unwrap_or_else(|_| handle_alloc_error(Layout::new::<T>())), PhantomData)
    }
}

impl<T: bytemuck::Pod> Deref for Mapped<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the mapping is this value's alone, has the size and alignment of a `T`, and any bytes are a `T`.
        unsafe { &*self.0.as_ptr().cast() }
    }
}

impl<T: bytemuck::Pod> DerefMut for Mapped<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as in `deref`.
        unsafe { &mut *self.0.as_mut_ptr().cast() }
    }
}
