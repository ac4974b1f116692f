//! Addresses that go through a buffer descriptor, which also bounds them.

use crate::fault::Stop;
use crate::wave::{Wave, lanes_of};

#[derive(Clone, Copy)]
pub(crate) struct Buffer {
    /// Four scalar registers.
    pub descriptor: u16,
    /// A scalar register, which plays no part in the range check.
    pub scalar_offset: u16,
    pub indices: Option<u16>,
    pub offsets: Option<u16>,
    pub generation: u8,
}

/// The four words that describe a buffer.
struct Descriptor {
    base: u64,
    stride: u64,
    records: u64,
    /// The two bits above the stride.
    swizzle: u32,
    adds_lane: bool,
    /// From gfx10 on.
    check: Check,
}

/// What must hold for an access to be in range.
#[derive(Clone, Copy)]
enum Check {
    IndexAndOffset,
    Index,
    NotEmpty,
    Offset,
}

impl Descriptor {
    fn at(wave: &Wave, first: u16) -> Self {
        let [layout, records, controls] = [1, 2, 3].map(|word| wave.sgpr(first + word));
        Self {
            base: wave.pair(first) & ((1 << 48) - 1),
            stride: (layout >> 16 & 0x3fff).into(),
            records: records.into(),
            swizzle: layout >> 30,
            adds_lane: controls >> 23 & 1 == 1,
            check: [Check::IndexAndOffset, Check::Index, Check::NotEmpty, Check::Offset][controls as usize >> 28 & 3],
        }
    }
}

impl Buffer {
    /// The address and the size in bytes of the buffer that these registers describe, as a scalar load sees it.
    pub fn extent(wave: &Wave, descriptor: u16) -> (u64, u64) {
        let Descriptor { base, stride, records, .. } = Descriptor::at(wave, descriptor);
        (base, stride.max(1) * records)
    }

    /// Fills in the addresses of the active lanes, and gives those whose `size` bytes are in range.
    pub fn locate(&self, wave: &Wave, offset: i64, size: u32, addresses: &mut [u64; 64]) -> Result<u64, Stop> {
        let Descriptor { base, stride, records, swizzle, adds_lane, check } = Descriptor::at(wave, self.descriptor);
        // On gfx9 the lower bit only spreads the buffer over the cache, which changes no address.
        if swizzle >> u8::from(self.generation == 9) != 0 || adds_lane {
            return Err(Stop::unsupported("swizzled buffers"));
        }
        let check = match self.generation {
            9 if stride != 0 && self.indices.is_some() => Check::Index,
            9 => Check::Offset,
            _ => check,
        };
        let mut in_range = 0;
        for lane in lanes_of(wave.exec()) {
            let value = |row: Option<u16>| row.map_or(0, |row| wave.lane(row, lane));
            let (index, offset) =
                (u64::from(value(self.indices)), u64::from(value(self.offsets).wrapping_add(offset as u32)));
            addresses[lane] = base + u64::from(wave.sgpr(self.scalar_offset)) + index * stride + offset;
            let fits = match check {
                Check::IndexAndOffset => index < records && offset + u64::from(size) <= stride,
                Check::Index => index < records,
                Check::NotEmpty => records != 0,
                Check::Offset => offset + u64::from(size) <= records,
            };
            in_range |= u64::from(fits) << lane;
        }
        Ok(in_range)
    }
}
