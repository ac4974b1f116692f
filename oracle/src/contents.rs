//! A buffer or an image at one moment, in memory that grows with what was written and not with its size.

use splice_device::ByteSet;
use splice_support::Result;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// Kept on both sides of each run of bytes. It completes partly written elements, and joins small runs into few pieces.
const MARGIN: u64 = 4096;

/// `base`, then zeros up to `size`, with pieces laid over them.
#[derive(Default)]
pub(crate) struct Contents {
    pub size: u64,
    base: Arc<Vec<u8>>,
    /// Each with its offset. They ascend, and do not overlap.
    pieces: Vec<(usize, Vec<u8>)>,
}

impl Contents {
    pub fn new(base: &Arc<Vec<u8>>, size: u64) -> Self {
        Self { size, base: base.clone(), pieces: Vec::new() }
    }

    /// The same base, with what `read` gives for the bytes in and around `set`.
    pub fn updated(&self, set: &ByteSet, read: impl Fn(Range<u64>) -> Result<Vec<u8>>) -> Result<Self> {
        let widened = |run: &Range<u64>| run.start.saturating_sub(MARGIN)..self.size.min(run.end + MARGIN);
        let near: ByteSet = set.ranges().iter().map(widened).collect();
        let pieces = near.ranges().iter().map(|run| Ok((run.start as usize, read(run.clone())?)));
        Ok(Self { pieces: pieces.collect::<Result<_>>()?, ..Self::new(&self.base, self.size) })
    }

    /// The same base, with the pieces that make it equal to `bytes`.
    pub fn holding(&self, bytes: &[u8]) -> Result<Self> {
        self.updated(&ByteSet::changed(&self.base, bytes), |run| Ok(bytes[run.start as usize..run.end as usize].into()))
    }

    pub fn get(&self, range: Range<usize>) -> Cow<'_, [u8]> {
        if let Some(bytes) = self.base.get(range.clone()).filter(|_| self.pieces.is_empty()) {
            return bytes.into();
        }
        let first = self.pieces.partition_point(|(start, piece)| start + piece.len() <= range.start);
        let pieces = self.pieces[first..].iter().take_while(|(start, _)| *start < range.end);
        let mut bytes = vec![0; range.len()];
        for (start, layer) in [(0, &*self.base)].into_iter().chain(pieces.map(|(start, piece)| (*start, piece))) {
            let (from, to) = (start.max(range.start), (start + layer.len()).min(range.end));
            if from < to {
                bytes[from - range.start..to - range.start].copy_from_slice(&layer[from - start..to - start]);
            }
        }
        bytes.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_changes_take_little_room_and_every_range_reads_back() {
        let base = Arc::new(vec![1; 30_000]);
        let mut bytes = [&base[..], &[0; 70_000]].concat();
        [3, 20_000, 29_999, 30_000, 99_999].into_iter().for_each(|at| bytes[at] = 7);
        let contents = Contents::new(&base, 100_000).holding(&bytes).unwrap();
        assert!(contents.pieces.iter().map(|(_, piece)| piece.len()).sum::<usize>() < 25_000);
        let ends = [0, 4, 4100, 15_904, 25_000, 30_001, 50_000, 100_000];
        for (start, end) in ends.into_iter().flat_map(|start| ends.map(|end| (start, end.max(start)))) {
            assert!(*contents.get(start..end) == bytes[start..end], "{start}..{end}");
        }
    }
}
