//! Loads, stores and atomic updates at any offset, in memory that one host thread has or that all of them share.

use super::pages::{PAGE, Pages};
use bytemuck::Pod;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// An offset out of bounds is a panic: the caller checks a kernel's addresses first.
pub(crate) trait Bytes {
    fn get<T: Pod>(&self, offset: usize) -> T;
    fn set<T: Pod>(&mut self, offset: usize, value: T);
    /// Replaces an aligned integer of 4 or 8 bytes in one step, and gives the old one.
    fn update(&mut self, offset: usize, size: u32, new: impl Fn(u64) -> u64) -> u64;
}

impl Bytes for &mut [u8] {
    #[inline(always)]
    fn get<T: Pod>(&self, offset: usize) -> T {
        bytemuck::pod_read_unaligned(&self[offset..][..size_of::<T>()])
    }

    #[inline(always)]
    fn set<T: Pod>(&mut self, offset: usize, value: T) {
        self[offset..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    }

    #[inline(always)]
    fn update(&mut self, offset: usize, size: u32, new: impl Fn(u64) -> u64) -> u64 {
        let old = if size == 8 { Bytes::get(self, offset) } else { Bytes::get::<u32>(self, offset).into() };
        if size == 8 {
            self.set(offset, new(old))
        } else {
            self.set(offset, new(old) as u32)
        }
        old
    }
}

/// Defines two methods that copy out of and into pages in pieces of one size, to which the offset must be aligned.
macro_rules! copies {
    ($($load:ident, $store:ident: $integer:ty, $atomic:ty;)*) => {
        impl Pages {$(
            #[inline(always)]
            fn $load(&self, offset: usize, into: &mut [u8]) {
                let into = into.as_chunks_mut().0;
                let pieces = &self.view::<$atomic>()[offset / size_of::<$integer>()..][..into.len()];
                into.iter_mut().zip(pieces).for_each(|(bytes, piece)| *bytes = piece.load(Relaxed).to_ne_bytes());
            }

            #[inline(always)]
            fn $store(&self, offset: usize, from: &[u8]) {
                let from = from.as_chunks().0;
                let pieces = &self.view::<$atomic>()[offset / size_of::<$integer>()..][..from.len()];
                from.iter().zip(pieces).for_each(|(bytes, piece)| piece.store(<$integer>::from_ne_bytes(*bytes), Relaxed));
            }
        )*}
    };
}

copies! {
    load8, store8: u8, AtomicU8;
    load16, store16: u16, AtomicU16;
    load32, store32: u32, AtomicU32;
    load64, store64: u64, AtomicU64;
}

/// Whether a `T` at this offset is made of aligned pieces of this many bytes.
#[inline(always)]
fn in_pieces<T>(offset: usize, piece: usize) -> bool {
    size_of::<T>().is_multiple_of(piece) && offset.is_multiple_of(piece)
}

/// As on a card, no thread sees a part of another's aligned access of up to 8 bytes.
impl Bytes for &Pages {
    #[inline(always)]
    fn get<T: Pod>(&self, offset: usize) -> T {
        let mut value = T::zeroed();
        match bytemuck::bytes_of_mut(&mut value) {
            into if in_pieces::<T>(offset, 8) => self.load64(offset, into),
            into if in_pieces::<T>(offset, 4) => self.load32(offset, into),
            into if size_of::<T>() == 2 && in_pieces::<T>(offset, 2) => self.load16(offset, into),
            into if size_of::<T>() == 1 => self.load8(offset, into),
            _ => return self.get_unaligned(offset),
        }
        value
    }

    #[inline(always)]
    fn set<T: Pod>(&mut self, offset: usize, value: T) {
        match bytemuck::bytes_of(&value) {
            from if in_pieces::<T>(offset, 8) => self.store64(offset, from),
            from if in_pieces::<T>(offset, 4) => self.store32(offset, from),
            from if size_of::<T>() == 2 && in_pieces::<T>(offset, 2) => self.store16(offset, from),
            from if size_of::<T>() == 1 => self.store8(offset, from),
            _ => self.set_unaligned(offset, value),
        }
    }

    #[inline(always)]
    fn update(&mut self, offset: usize, size: u32, new: impl Fn(u64) -> u64) -> u64 {
        match size {
            8 => self.view::<AtomicU64>()[offset / 8].update(SeqCst, SeqCst, new),
            _ => self.view::<AtomicU32>()[offset / 4].update(SeqCst, SeqCst, |old| new(old.into()) as u32).into(),
        }
    }
}

/// How many of `length` bytes at `offset` come before their aligned pieces of 8, and where those pieces end.
fn aligned_part(offset: usize, length: usize) -> (usize, usize) {
    let start = (offset.next_multiple_of(8) - offset).min(length);
    (start, start + (length - start) / 8 * 8)
}

impl Pages {
    #[cold]
    fn get_unaligned<T: Pod>(&self, offset: usize) -> T {
        let mut value = T::zeroed();
        self.load8(offset, bytemuck::bytes_of_mut(&mut value));
        value
    }

    #[cold]
    fn set_unaligned<T: Pod>(&self, offset: usize, value: T) {
        self.store8(offset, bytemuck::bytes_of(&value));
    }

    /// Zeros are not written over zeros, so a copy of memory that nothing has touched takes no pages either.
    pub fn read(&self, offset: usize, into: &mut [u8]) {
        const ZEROS: &[u8] = &[0; PAGE];
        let mut buffer = [0; PAGE];
        for (offset, into) in (offset..).step_by(PAGE).zip(into.chunks_mut(PAGE)) {
            let (from, zeros) = (&mut buffer[..into.len()], &ZEROS[..into.len()]);
            self.read_all(offset, from);
            if from != zeros || into != zeros {
                into.copy_from_slice(from);
            }
        }
    }

    fn read_all(&self, offset: usize, into: &mut [u8]) {
        let (start, end) = aligned_part(offset, into.len());
        self.load8(offset, &mut into[..start]);
        self.load64(offset + start, &mut into[start..end]);
        self.load8(offset + end, &mut into[end..]);
    }

    pub fn write(&self, offset: usize, from: &[u8]) {
        let (start, end) = aligned_part(offset, from.len());
        self.store8(offset, &from[..start]);
        self.store64(offset + start, &from[start..end]);
        self.store8(offset + end, &from[end..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moves_one<T: Pod>(value: T) {
        for offset in 0..9 {
            let (pages, mut plain, mut seen) = (Pages::new(32).unwrap(), [0; 32], [0xff; 32]);
            (&pages).set(offset, value);
            plain.as_mut_slice().set(offset, value);
            pages.read(0, &mut seen);
            assert_eq!(seen, plain);
            assert_eq!(bytemuck::bytes_of(&(&pages).get::<T>(offset)), bytemuck::bytes_of(&value));
        }
    }

    #[test]
    fn every_size_moves_at_every_alignment() {
        moves_one(0x11u8);
        moves_one(0x2211u16);
        moves_one([0x4433_2211u32]);
        moves_one([0x4433_2211u32, 5]);
        moves_one([0x4433_2211u32, 5, 6]);
        moves_one([0x4433_2211u32, 5, 6, 7]);
    }

    #[test]
    fn pages_of_zeros_replace_what_was_there() {
        let (pages, mut seen) = (Pages::new(3 * PAGE).unwrap(), vec![0xff; 3 * PAGE - 1]);
        pages.write(PAGE + 2, &[7]);
        pages.read(1, &mut seen);
        assert_eq!(Vec::from_iter(seen.into_iter().enumerate().filter(|&(_, byte)| byte != 0)), [(PAGE + 1, 7)]);
    }

    #[test]
    fn copies_of_any_length_touch_only_their_bytes() {
        for (offset, length) in (0..9).flat_map(|offset| (0..20).map(move |length| (offset, length))) {
            let (pages, from) = (Pages::new(32).unwrap(), Vec::from_iter(1..=length as u8));
            pages.write(offset, &from);
            let (mut all, mut part) = ([0xff; 32], vec![0; length]);
            pages.read(0, &mut all);
            pages.read(offset, &mut part);
            assert_eq!(all[..], [&vec![0; offset][..], &from, &vec![0; 32 - offset - length]].concat());
            assert_eq!(part, from);
        }
    }
}
