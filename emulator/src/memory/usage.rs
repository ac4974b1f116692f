//! Which bytes of an allocation kernels have read and written.

use super::{PADDING, Pages};
use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Byte offsets from the start of an allocation, in ascending ranges that do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// By loads and atomic updates.
    pub read: Vec<Range<u64>>,
    /// Also where the value stored was the one already there.
    pub written: Vec<Range<u64>>,
}

/// One bit for each byte.
pub(crate) struct Marks(Pages);

impl Marks {
    pub fn new(size: u64) -> io::Result<Self> {
        // A widened scalar load may reach into the padding.
        Pages::new((size + PADDING).div_ceil(64) as usize * size_of::<u64>()).map(Self)
    }

    /// Marks `size` bytes at each offset. Neighbouring lanes mostly share a word of marks, which is then set once.
    #[inline]
    pub fn mark_each(&self, offsets: impl Iterator<Item = usize>, size: usize) {
        let (ones, mut word, mut bits) = (u64::MAX >> (64 - size), 0, 0);
        for offset in offsets {
            if offset / 64 != word {
                self.set(word, bits);
                (word, bits) = (offset / 64, 0);
            }
            bits |= ones << (offset % 64);
            if offset % 64 + size > 64 {
                self.set(word + 1, ones >> (64 - offset % 64));
            }
        }
        self.set(word, bits);
    }

    #[inline]
    fn set(&self, word: usize, bits: u64) {
        let word = &self.0.view::<AtomicU64>()[word];
        if word.load(Relaxed) & bits != bits {
            word.fetch_or(bits, Relaxed);
        }
    }

    pub fn ranges(&self, size: u64) -> Vec<Range<u64>> {
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for (index, word) in self.0.view::<AtomicU64>().iter().enumerate() {
            let mut bits = word.load(Relaxed);
            while bits != 0 {
                let first = bits.trailing_zeros();
                let past = first + (bits >> first).trailing_ones();
                bits &= u64::MAX.checked_shl(past).unwrap_or(0);
                let [start, end] = [first, past].map(|bit| (index as u64 * 64 + u64::from(bit)).min(size));
                match ranges.last_mut() {
                    Some(last) if last.end == start => last.end = end,
                    _ if start < end => ranges.push(start..end),
                    _ => {}
                }
            }
        }
        ranges
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_join_across_words_and_stop_at_the_end() {
        let marks = Marks::new(130).unwrap();
        [(3, 1), (60, 8), (68, 16), (128, 4)]
            .into_iter()
            .for_each(|(offset, size)| marks.mark_each([offset].into_iter(), size));
        assert_eq!(marks.ranges(130), [3..4, 60..84, 128..130]);
    }
}
