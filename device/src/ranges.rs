//! Sets of bytes, kept as ranges so that a few writes to a large buffer stay small.

use std::ops::Range;

/// Offsets in one buffer or image. The ranges are sorted, and none is empty or touches the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ByteSet(Vec<Range<u64>>);

impl ByteSet {
    /// In ascending order.
    pub fn ranges(&self) -> &[Range<u64>] {
        &self.0
    }

    /// Whether it has no byte.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The number of bytes.
    pub fn len(&self) -> u64 {
        self.count_in(0..u64::MAX)
    }

    /// The parts of the set that lie in `range`.
    pub fn within(&self, range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let first = self.0.partition_point(|own| own.end <= range.start);
        let parts = self.0[first..].iter().map(move |own| own.start.max(range.start)..own.end.min(range.end));
        parts.take_while(|part| !part.is_empty())
    }

    pub(crate) fn count_in(&self, range: Range<u64>) -> u64 {
        self.within(range).map(|part| part.end - part.start).sum()
    }

    /// The bytes that are in either.
    pub fn union(&self, other: &Self) -> Self {
        self.0.iter().chain(&other.0).cloned().collect()
    }

    /// The bytes that are in both.
    pub fn intersection(&self, other: &Self) -> Self {
        other.0.iter().flat_map(|range| self.within(range.clone())).collect()
    }

    /// The bytes of `0..size` that are not in the set.
    pub fn complement(&self, size: u64) -> Self {
        let starts = [0].into_iter().chain(self.0.iter().map(|own| own.end));
        let ends = self.0.iter().map(|own| own.start).chain([size]);
        starts.zip(ends).map(|(start, end)| start..end.min(size)).collect()
    }

    /// Where `after` differs from `before`, which zeros continue if it is shorter.
    pub fn changed(before: &[u8], after: &[u8]) -> Self {
        const CHUNK: usize = 4096;
        let mut set = Self::default();
        for (index, new) in after.chunks(CHUNK).enumerate() {
            let start = index * CHUNK;
            let old = before.get(start..).unwrap_or_default();
            let (old, (over, past)) = (&old[..old.len().min(new.len())], new.split_at(old.len().min(new.len())));
            if old != over || past != &[0; CHUNK][..past.len()] {
                let differing = (0..new.len()).filter(|&i| new[i] != old.get(i).copied().unwrap_or(0));
                differing.for_each(|i| set.push((start + i) as u64..(start + i + 1) as u64));
            }
        }
        set
    }

    /// The offsets must ascend.
    pub(crate) fn of_offsets(offsets: impl Iterator<Item = u64>) -> Self {
        let mut set = Self::default();
        offsets.for_each(|at| set.push(at..at + 1));
        set
    }

    /// Adds a range that starts at or after the start of the last.
    fn push(&mut self, range: Range<u64>) {
        match self.0.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => self.0.push(range),
        }
    }
}

impl FromIterator<Range<u64>> for ByteSet {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().collect();
        ranges.sort_by_key(|range| range.start);
        let mut set = Self::default();
        ranges.into_iter().for_each(|range| set.push(range));
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_merge_and_are_counted() {
        let set: ByteSet = [8..12, 0..2, 2..4, 9..10, 6..6].into_iter().collect();
        assert_eq!(set.ranges(), [0..4, 8..12]);
        assert_eq!([set.len(), set.count_in(3..9), set.count_in(4..8)], [8, 2, 0]);
        assert_eq!(set.intersection(&[1..2, 3..9].into_iter().collect()).ranges(), [1..2, 3..4, 8..9]);
        assert_eq!(set.complement(20).ranges(), [4..8, 12..20]);
    }

    #[test]
    fn changes_are_found_past_the_first_bytes() {
        let mut after = vec![0; 10_000];
        after[..3].copy_from_slice(&[1, 0, 3]);
        after[4095..4098].fill(9);
        assert_eq!(ByteSet::changed(&[1, 2, 3], &after).ranges(), [1..2, 4095..4098]);
    }
}
