//! Carries requests out: in global memory, a workgroup's LDS, or a wave's scratch.

use super::window::within;
use super::{Kind, Port, Request, Space};
use crate::FaultKind;
use crate::fault::Stop;
use crate::memory::{Allocation, Memory, PADDING};
use crate::wave::lanes_of;

/// The hardware hands out LDS in units of this many bytes, or of more.
const LDS_GRANULE: u32 = 512;

/// A workgroup's LDS.
#[derive(Clone, Hash)]
pub(crate) struct Lds {
    pub words: Vec<u64>,
    /// What the kernel asked for. The hardware rounds it up.
    pub size: u32,
}

impl Lds {
    pub fn new(size: u32) -> Self {
        Self { words: vec![0; size.next_multiple_of(LDS_GRANULE) as usize / 8], size }
    }

    /// As on hardware, a load outside the allocation gives zero, and a store there is dropped.
    pub fn transfer(&mut self, request: &mut Request) -> Result<(), Stop> {
        let size = size_of_val(&*self.words) as u64;
        let outside = within(bytemuck::cast_slice_mut::<_, u8>(&mut self.words), 0, 0..size, request, request.lanes)?;
        lanes_of(outside).for_each(|lane| request.data.iter_mut().for_each(|word| word[lane] = 0));
        Ok(())
    }
}

/// The frames of a wave's lanes, one after another. They grow as they are used, so a deep stack costs nothing.
#[derive(Clone, Hash)]
pub(crate) struct Scratch {
    words: Vec<u64>,
    lanes: usize,
    /// The words that each lane has so far.
    stride: usize,
    /// The size of a frame, in bytes.
    limit: u32,
    /// What memory holds before it is written.
    filler: u64,
}

impl Scratch {
    pub fn new(lanes: usize, limit: u32, filler: u64) -> Self {
        Self { words: Vec::new(), lanes, stride: 0, limit, filler }
    }

    pub fn clear(&mut self) {
        self.words.fill(self.filler);
    }

    fn grow(&mut self, bytes: u64) {
        let stride = (bytes as usize).div_ceil(8).next_power_of_two();
        let mut words = vec![self.filler; self.lanes * stride];
        for lane in 0..self.lanes {
            words[lane * stride..][..self.stride].copy_from_slice(&self.words[lane * self.stride..][..self.stride]);
        }
        (self.words, self.stride) = (words, stride);
    }

    pub fn transfer(&mut self, request: &mut Request) -> Result<(), Stop> {
        let Some(lane) = lanes_of(request.lanes).max_by_key(|&lane| request.addresses[lane]) else { return Ok(()) };
        let end = request.addresses[lane] + u64::from(request.size);
        if end > self.limit.into() {
            let (what, offset, limit) = (request.describe(), request.addresses[lane] as i32, self.limit);
            let message = format!("{what} at offset {offset} lies outside the scratch frame of {limit} bytes");
            return Err(Stop::fault(FaultKind::OutsideScratch, message).in_lane(lane));
        } else if end > 8 * self.stride as u64 {
            self.grow(end);
        }
        let (addresses, stride) = (request.addresses, 8 * self.stride as u64);
        (0..).zip(&mut request.addresses).for_each(|(lane, address)| *address = address.wrapping_add(lane * stride));
        let all = 0..size_of_val(&*self.words) as u64;
        let done = within(bytemuck::cast_slice_mut::<_, u8>(&mut self.words), 0, all, request, request.lanes);
        request.addresses = addresses;
        done.map(drop)
    }
}

/// The memory that a wave can reach.
pub(crate) struct Spaces<'a> {
    pub global: &'a Memory,
    pub lds: &'a mut Lds,
    pub scratch: &'a mut Scratch,
    pub reach: Reach,
}

/// The most that has been done to global memory, through which workgroups can wait for each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    None,
    Read,
    Changed,
}

impl Port for Spaces<'_> {
    fn transfer(&mut self, request: &mut Request) -> Result<(), Stop> {
        match request.space {
            Space::Lds => self.lds.transfer(request),
            Space::Scratch => self.scratch.transfer(request),
            Space::Global => {
                request.changed = request.kind == Kind::Store;
                let done = global(self.global, request);
                self.reach = self.reach.max(if request.changed { Reach::Changed } else { Reach::Read });
                done
            }
        }
    }
}

fn global(memory: &Memory, request: &mut Request) -> Result<(), Stop> {
    let mut lanes = request.lanes;
    while let Some(lane) = lanes_of(lanes).next() {
        let address = request.addresses[lane];
        let Some(index) = memory.find(address, 1) else { return Err(bad_address(memory, request, lane)) };
        let Allocation { base, size, writable, pages, marks, .. } = &memory.allocations()[index];
        let allowed = match request.kind {
            Kind::Load if request.scalar => 0..size.next_multiple_of(PADDING),
            Kind::Load => 0..*size,
            _ => writable.clone(),
        };
        let left = within(pages, *base, allowed, request, lanes)?;
        if let Some([read, written]) = marks {
            for (marks, applies) in [(read, request.kind != Kind::Store), (written, request.kind != Kind::Load)] {
                if applies {
                    let offsets = lanes_of(lanes & !left).map(|lane| (request.addresses[lane] - base) as usize);
                    marks.mark_each(offsets, request.size as usize);
                }
            }
        }
        if left >> lane & 1 == 1 {
            return Err(bad_address(memory, request, lane));
        }
        lanes = left;
    }
    Ok(())
}

#[cold]
fn bad_address(memory: &Memory, request: &Request, lane: usize) -> Stop {
    let address = request.addresses[lane];
    let cause = match memory.find(address, request.size.into()) {
        Some(_) => "is to read-only memory",
        None => "lies outside every allocation",
    };
    let stop =
        Stop::fault(FaultKind::BadAddress, format!("{} {cause}: {}", request.describe(), memory.describe(address)));
    let stop = stop.near(memory, address);
    if request.scalar { stop } else { stop.in_lane(lane) }
}
