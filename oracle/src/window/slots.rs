//! Where d4r's slot layout puts each warp's and each lane's registers.

use serde::Serialize;
use std::ops::Range;

/// In bytes.
const LEAST_SLOT: u64 = 8192;

/// Taps behind a pointer argument: lane `l` of warp `i` writes its registers, in order, at
/// `*(parameters + arg) + base + i * slot + l * registers * 4`. Warps are counted through the grid's x and y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Window {
    /// The pointer's offset in the parameter bytes.
    pub arg: u64,
    /// Bytes from the pointer to the first slot.
    pub base: u64,
    /// The 32-bit registers of each lane.
    pub registers: u32,
}

impl Window {
    /// Later warps write nothing.
    pub(crate) const MOST_SLOTS: u32 = 64;
    /// Far more than a lane has; it bounds a slot at 8 MiB.
    pub(crate) const MOST_REGISTERS: u32 = 1 << 16;

    /// The bytes that a warp writes.
    pub(crate) fn payload(&self) -> u64 {
        128 * u64::from(self.registers)
    }

    /// The bytes from one warp's registers to the next's.
    pub fn slot(&self) -> u64 {
        self.payload().max(LEAST_SLOT).next_power_of_two()
    }

    /// The slots that a launch fills.
    pub(crate) fn slots(grid: [u32; 3], block: [u32; 3]) -> u32 {
        let product = |sizes: &[u32]| sizes.iter().fold(1u32, |product, &size| product.saturating_mul(size));
        product(&grid[..2]).saturating_mul(product(&block).div_ceil(32)).min(Self::MOST_SLOTS)
    }

    /// The bytes from the first slot to the end of the last, in an allocation that the pointer is `delta` bytes into.
    pub(crate) fn extent(&self, delta: u64, slots: u32) -> Range<u64> {
        let start = delta.saturating_add(self.base);
        start..start.saturating_add(u64::from(slots.saturating_sub(1)) * self.slot() + self.payload())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_follow_d4r() {
        let slot = |registers| Window { arg: 48, base: 0, registers }.slot();
        assert_eq!([slot(1), slot(64), slot(65), slot(128), slot(129)], [8192, 8192, 16384, 16384, 32768]);
        assert_eq!([Window::slots([3, 2, 1], [32, 1, 4]), Window::slots([21, 13, 1], [32, 1, 4])], [24, 64]);
        assert_eq!(Window { arg: 48, base: 100, registers: 48 }.extent(7, 3), 107..107 + 2 * 8192 + 6144);
    }
}
