//! The registers of one wave.
//!
//! A vector register is a row of 32 lanes, or two rows in a wave of 64. Temporaries and constants are rows too, so
//! that an operation takes every operand in the same way.

use crate::float::Mode;
use crate::memory::Mapped;

pub(crate) type Row = [u32; 32];

/// Where each kind of row begins.
pub(crate) mod row {
    /// Four rows: three flushed operands, and their result.
    pub const FLUSHED: u16 = 0;
    /// Two rows that hold a result of which only some lanes are wanted.
    pub const SPARE: u16 = 4;
    pub const TEMPORARIES: u16 = 6;
    pub const CONSTANTS: u16 = 48;
    pub const VGPRS: u16 = 208;
    pub const AGPRS: u16 = VGPRS + 256;
}

/// Scalar registers beyond `s0` to `s105`. Those after [`SCC`](sgpr::SCC) are the emulator's own.
pub(crate) mod sgpr {
    pub const VCC: u16 = 106;
    pub const TTMP: u16 = 108;
    pub const M0: u16 = 124;
    pub const EXEC: u16 = 126;
    pub const FLAT_SCRATCH: u16 = 128;
    pub const SCC: u16 = 130;
    /// What `null` reads.
    pub const ZERO: u16 = 132;
    /// Where writes to `null` go.
    pub const SINK: u16 = 134;
    /// The constant of the current step.
    pub const LITERAL: u16 = 136;
    /// EXEC, while one instruction runs on fewer lanes.
    pub const SAVED_EXEC: u16 = 138;
    /// The address that the code object was loaded at.
    pub const CODE_BASE: u16 = 140;
    /// The instructions that this wave has issued, which stand in for every clock.
    pub const CLOCK: u16 = 142;
    pub const TEMPORARIES: u16 = 144;
}

/// The word at which a row begins, for lanes 0 to 31 or for lanes 32 to 63.
#[inline(always)]
pub(crate) const fn place(half: usize, row: u16) -> u16 {
    /// The halves lie no whole number of pages apart, so that a row's two do not compete in the host's cache.
    const ROWS_IN_A_HALF: usize = 1008;
    ((half * ROWS_IN_A_HALF + row as usize) * 32) as u16
}

pub(crate) struct Wave {
    /// There is a row at every [`place`], so no access needs a check.
    words: Mapped<[u32; (1 << 16) + 32]>,
    /// The rows in each half that the program uses.
    rows: usize,
    /// 1 in a wave of 32, 2 in a wave of 64.
    pub halves: usize,
    pub sgprs: [u32; 256],
    pub mode: Mode,
    /// What a lane gets from one that is switched off. It is zero on hardware; the sanitizer's copies use garbage.
    pub poison: u32,
}

/// The indices of the set bits, ascending.
#[inline(always)]
pub(crate) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % 64);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Copies the lanes of `mask`.
#[inline(always)]
pub(crate) fn blend(into: &mut Row, from: &Row, mask: u32) {
    for lane in 0..32 {
        let chosen = if mask & 1 << lane != 0 { u32::MAX } else { 0 };
        into[lane] = from[lane] & chosen | into[lane] & !chosen;
    }
}

impl Wave {
    pub fn new(lanes: usize, rows: usize, constants: &[u32]) -> Self {
        let mut wave =
            Self { words: Mapped::zeroed(), rows, halves: lanes / 32, sgprs: [0; 256], mode: Mode(0), poison: 0 };
        (row::CONSTANTS..).zip(constants).for_each(|(row, &value)| wave.fill(row, value));
        wave
    }

    pub fn row_count(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub fn lanes(&self) -> usize {
        self.halves * 32
    }

    #[inline(always)]
    pub fn all_lanes(&self) -> u64 {
        u64::MAX >> (64 - self.lanes())
    }

    #[inline(always)]
    pub fn exec(&self) -> u64 {
        self.mask(sgpr::EXEC)
    }

    #[inline(always)]
    pub fn half_exec(&self, half: usize) -> u32 {
        self.sgpr(sgpr::EXEC + half as u16)
    }

    #[inline(always)]
    pub fn sgpr(&self, index: u16) -> u32 {
        self.sgprs[usize::from(index as u8)]
    }

    #[inline(always)]
    pub fn set_sgpr(&mut self, index: u16, value: u32) {
        self.sgprs[usize::from(index as u8)] = value;
    }

    #[inline(always)]
    pub fn pair(&self, index: u16) -> u64 {
        u64::from(self.sgpr(index)) | u64::from(self.sgpr(index + 1)) << 32
    }

    #[inline(always)]
    pub fn set_pair(&mut self, index: u16, value: u64) {
        self.set_sgpr(index, value as u32);
        self.set_sgpr(index + 1, (value >> 32) as u32);
    }

    #[inline(always)]
    pub fn advance_clock(&mut self, ticks: u64) {
        self.set_pair(sgpr::CLOCK, self.pair(sgpr::CLOCK) + ticks);
    }

    /// A lane mask: one register in a wave of 32, two in a wave of 64.
    #[inline(always)]
    pub fn mask(&self, index: u16) -> u64 {
        if self.halves == 1 { self.sgpr(index).into() } else { self.pair(index) }
    }

    #[inline(always)]
    pub fn set_mask(&mut self, index: u16, mask: u64) {
        if self.halves == 1 { self.set_sgpr(index, mask as u32) } else { self.set_pair(index, mask) }
    }

    #[inline(always)]
    pub fn at(&self, place: u16) -> &Row {
        &self.words[place.into()..].as_chunks().0[0]
    }

    #[inline(always)]
    pub fn at_mut(&mut self, place: u16) -> &mut Row {
        &mut self.words[place.into()..].as_chunks_mut().0[0]
    }

    #[inline(always)]
    pub fn row(&self, half: usize, row: u16) -> &Row {
        self.at(place(half, row))
    }

    #[inline(always)]
    pub fn row_mut(&mut self, half: usize, row: u16) -> &mut Row {
        self.at_mut(place(half, row))
    }

    #[inline(always)]
    pub fn lane(&self, row: u16, lane: usize) -> u32 {
        self.row(lane / 32, row)[lane % 32]
    }

    #[inline(always)]
    pub fn set_lane(&mut self, row: u16, lane: usize, value: u32) {
        self.row_mut(lane / 32, row)[lane % 32] = value;
    }

    /// Sets every lane, active or not.
    #[inline(always)]
    pub fn fill(&mut self, row: u16, value: u32) {
        (0..self.halves).for_each(|half| *self.row_mut(half, row) = [value; 32]);
    }

    /// Sets the active lanes.
    #[inline(always)]
    pub fn write(&mut self, half: usize, row: u16, values: &Row) {
        match self.half_exec(half) {
            u32::MAX => *self.row_mut(half, row) = *values,
            mask => blend(self.row_mut(half, row), values, mask),
        }
    }
}
