//! Vector memory instructions: from registers to requests, and from their answers back to registers.

use super::{Buffer, Kind, Port, Request, Space, sign_extended};
use crate::decode::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::fault::Stop;
use crate::wave::{Row, Wave, lanes_of};

#[derive(Clone, Copy)]
pub(crate) enum Addressing {
    /// A pair of rows.
    Pointer(u16),
    /// A pair of scalar registers plus a row.
    Based {
        base: u16,
        offsets: u16,
    },
    /// A scalar register plus a row, in 32 bits.
    Local {
        base: u16,
        offsets: u16,
    },
    Buffer(Buffer),
}

/// The part of a register that a narrow load fills. The numbers are masks of halves.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Part {
    Low = 1,
    High = 2,
    #[default]
    Whole = 3,
}

/// Where loaded data goes.
#[derive(Clone, Copy)]
pub(crate) enum Data {
    Nothing,
    /// `keeps` says whether the rest of a register outside `part` is kept, or cleared.
    Registers {
        first: u16,
        part: Part,
        signed: bool,
        keeps: bool,
    },
    /// Each group of eight lanes exchanges its eight elements of this many bytes, as a square is transposed.
    Transposed {
        first: u16,
        element: u32,
    },
    /// The word of the first active lane, for all of them.
    FromFirstLane {
        row: u16,
    },
    /// A word for each lane, from the address in the scalar register `base`.
    Lds {
        base: u16,
        signed: bool,
    },
}

/// A vector memory instruction, or half of one that has two addresses.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub kind: Kind,
    pub size: u32,
    /// None where each lane's address chooses.
    pub space: Option<Space>,
    pub addressing: Addressing,
    pub offset: i64,
    /// The rows of [`Request::data`].
    pub sent: [u16; 4],
    pub received: Data,
    /// Whether the wave may be waiting for what this reads, and so should give way after it.
    pub polls: bool,
}

#[inline(always)]
fn half_of<T>(all: &mut [T; 64], half: usize) -> &mut [T; 32] {
    &mut all.as_chunks_mut().0[half % 2]
}

impl Transfer {
    #[inline(always)]
    pub fn execute(&self, wave: &mut Wave, request: &mut Request, port: &mut dyn Port) -> Result<(), Stop> {
        if wave.exec() == 0 {
            return Ok(());
        }
        (request.kind, request.size, request.lanes) = (self.kind, self.size, wave.exec());
        (request.space, request.scalar, request.mode) = (self.space.unwrap_or(Space::Global), false, wave.mode);
        let sent = match self.kind {
            Kind::Load => 0,
            Kind::Store => request.words(),
            Kind::Atomic(_) => 4,
        };
        for half in 0..wave.halves {
            self.address(wave, half, half_of(&mut request.addresses, half));
            (0..sent.min(4))
                .for_each(|word| *half_of(&mut request.data[word], half) = *wave.row(half, self.sent[word]));
        }
        match (&self.addressing, self.space) {
            (Addressing::Buffer(buffer), _) => self.through_buffer(buffer, wave, request, port)?,
            (_, None) => by_aperture(request, port)?,
            _ => port.transfer(request)?,
        }
        match self.received {
            Data::Nothing => {}
            Data::Registers { first, part: Part::Whole, signed: false, .. } => receive(wave, first, request),
            _ => self.receive_rearranged(wave, request, port)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn address(&self, wave: &Wave, half: usize, addresses: &mut [u64; 32]) {
        let offset = self.offset as u64;
        match self.addressing {
            Addressing::Pointer(first) => {
                let (low, high) = (wave.row(half, first), wave.row(half, first + 1));
                for lane in 0..32 {
                    addresses[lane] = (u64::from(low[lane]) | u64::from(high[lane]) << 32).wrapping_add(offset);
                }
            }
            Addressing::Based { base, offsets } => {
                let (base, offsets) = (wave.pair(base).wrapping_add(offset), wave.row(half, offsets));
                (0..32).for_each(|lane| addresses[lane] = base.wrapping_add(offsets[lane].into()));
            }
            Addressing::Local { .. } => {
                let local = self.local_addresses(wave, half);
                (0..32).for_each(|lane| addresses[lane] = local[lane].into());
            }
            Addressing::Buffer(_) => {}
        }
    }

    /// The addresses of 32 lanes in LDS or scratch.
    #[inline(always)]
    pub fn local_addresses(&self, wave: &Wave, half: usize) -> Row {
        let Addressing::Local { base, offsets } = self.addressing else { return [0; 32] };
        let (base, mut addresses) = (wave.sgpr(base).wrapping_add(self.offset as u32), *wave.row(half, offsets));
        addresses.iter_mut().for_each(|address| *address = address.wrapping_add(base));
        addresses
    }

    /// Out of range, a load gives zero and a store is dropped, word by word.
    #[inline(never)]
    fn through_buffer(
        &self,
        buffer: &Buffer,
        wave: &Wave,
        request: &mut Request,
        port: &mut dyn Port,
    ) -> Result<(), Stop> {
        let mut done = 0;
        let smallest = if matches!(self.kind, Kind::Atomic(_)) { self.size } else { self.size.min(4) };
        for size in (smallest..=self.size).rev().step_by(4) {
            request.lanes = buffer.locate(wave, self.offset, size, &mut request.addresses)? & !done;
            request.size = size;
            port.transfer(request)?;
            let words = request.words();
            lanes_of(request.lanes).for_each(|lane| (words..4).for_each(|word| request.data[word][lane] = 0));
            done |= request.lanes;
            if done == wave.exec() {
                break;
            }
        }
        lanes_of(wave.exec() & !done).for_each(|lane| request.data.iter_mut().for_each(|word| word[lane] = 0));
        request.size = self.size;
        Ok(())
    }

    #[inline(never)]
    fn receive_rearranged(&self, wave: &mut Wave, request: &mut Request, port: &mut dyn Port) -> Result<(), Stop> {
        match self.received {
            Data::Registers { first, part, signed, keeps } => {
                let size = if signed { self.size } else { 4 };
                let (shift, filled) = match part {
                    Part::Low => (0, 0xffff),
                    Part::High => (16, 0xffff_0000),
                    Part::Whole => (0, u32::MAX),
                };
                let kept = if keeps { !filled } else { 0 };
                for half in 0..wave.halves {
                    let (old, loaded) = (wave.row(half, first), half_of(&mut request.data[0], half));
                    let extended = |lane: usize| sign_extended(loaded[lane], size);
                    let values: Row = std::array::from_fn(|lane| extended(lane) << shift & filled | old[lane] & kept);
                    wave.write(half, first, &values);
                }
            }
            Data::Transposed { first, element } => {
                let (loaded, bits) = (std::mem::replace(&mut request.data, [[0; 64]; 4]), 8 * element as usize);
                for (lane, index) in (0..32).flat_map(|lane| (0..8).map(move |index| (lane, index))) {
                    let (from, to) = (lane % 8 * bits, index * bits);
                    let value = loaded[from / 32][lane & !7 | index] >> (from % 32) & ((1 << bits) - 1);
                    request.data[to / 32][lane] |= value << (to % 32);
                }
                receive(wave, first, request);
            }
            Data::FromFirstLane { row } => {
                request.data[0] = [request.data[0][wave.exec().trailing_zeros() as usize % 64]; 64];
                receive(wave, row, request);
            }
            Data::Lds { base, signed } => {
                if signed {
                    request.data[0] = request.data[0].map(|loaded| sign_extended(loaded, self.size));
                }
                let start = wave.sgpr(base).wrapping_add(self.offset as u32);
                (0..64).for_each(|lane| request.addresses[lane] = start.wrapping_add(4 * lane as u32).into());
                (request.kind, request.space, request.size, request.lanes) = (Kind::Store, Space::Lds, 4, wave.exec());
                port.transfer(request)?;
            }
            Data::Nothing => {}
        }
        Ok(())
    }
}

#[inline(always)]
fn receive(wave: &mut Wave, first: u16, request: &mut Request) {
    for half in 0..wave.halves {
        for word in 0..request.words().min(4) {
            wave.write(half, first + word as u16, half_of(&mut request.data[word], half));
        }
    }
}

/// Sends each lane of a flat access to the space that its address lies in.
#[inline(never)]
fn by_aperture(request: &mut Request, port: &mut dyn Port) -> Result<(), Stop> {
    let mut global = request.lanes;
    for (space, aperture) in [(Space::Lds, SHARED_APERTURE), (Space::Scratch, PRIVATE_APERTURE)] {
        request.lanes = 0;
        for lane in lanes_of(global) {
            if request.addresses[lane] >> 32 == aperture >> 32 {
                request.addresses[lane] -= aperture;
                request.lanes |= 1 << lane;
            }
        }
        if request.lanes != 0 {
            (request.space, global) = (space, global & !request.lanes);
            port.transfer(request)?;
        }
    }
    (request.space, request.lanes) = (Space::Global, global);
    port.transfer(request)
}
