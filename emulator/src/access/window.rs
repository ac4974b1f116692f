//! Moves the data of a request's lanes to and from one stretch of memory.

use super::{Atomic, Kind, Request, Space};
use crate::FaultKind;
use crate::fault::Stop;
use crate::float::Mode;
use crate::memory::Bytes;
use crate::wave::lanes_of;
use std::ops::Range;

/// Serves those of `lanes` whose bytes lie at `allowed` offsets from `base`, and gives the others.
pub(super) fn within(
    mut bytes: impl Bytes,
    base: u64,
    allowed: Range<u64>,
    request: &mut Request,
    lanes: u64,
) -> Result<u64, Stop> {
    let Some(room) = (allowed.end - allowed.start).checked_sub(request.size.into()) else { return Ok(lanes) };
    let window = Window { first: base + allowed.start, room, offset: allowed.start };
    let (addresses, data) = (&request.addresses, &mut request.data);
    Ok(match (request.kind, request.size) {
        (Kind::Load, 1) => window.each(addresses, lanes, |lane, at| data[0][lane] = bytes.get::<u8>(at).into()),
        (Kind::Load, 2) => window.each(addresses, lanes, |lane, at| data[0][lane] = bytes.get::<u16>(at).into()),
        (Kind::Load, 4) => load::<1>(bytes, window, request, lanes),
        (Kind::Load, 8) => load::<2>(bytes, window, request, lanes),
        (Kind::Load, 12) => load::<3>(bytes, window, request, lanes),
        (Kind::Load, _) => load::<4>(bytes, window, request, lanes),
        (Kind::Store, 1) => window.each(addresses, lanes, |lane, at| bytes.set(at, data[0][lane] as u8)),
        (Kind::Store, 2) => window.each(addresses, lanes, |lane, at| bytes.set(at, data[0][lane] as u16)),
        (Kind::Store, 4) => store::<1>(bytes, window, request, lanes),
        (Kind::Store, 8) => store::<2>(bytes, window, request, lanes),
        (Kind::Store, 12) => store::<3>(bytes, window, request, lanes),
        (Kind::Store, _) => store::<4>(bytes, window, request, lanes),
        (Kind::Atomic(atomic), _) => update(bytes, window, atomic, request, lanes)?,
    })
}

/// The addresses at which an access may start: `first` and the `room` after it.
#[derive(Clone, Copy)]
struct Window {
    first: u64,
    room: u64,
    /// Of `first`, in the bytes behind it.
    offset: u64,
}

impl Window {
    /// Calls `access` with each lane that lies inside and its offset, and gives the other lanes.
    #[inline(always)]
    fn each(self, addresses: &[u64; 64], lanes: u64, mut access: impl FnMut(usize, usize)) -> u64 {
        let mut outside = 0;
        for lane in lanes_of(lanes) {
            let distance = addresses[lane].wrapping_sub(self.first);
            if distance <= self.room { access(lane, (distance + self.offset) as usize) } else { outside |= 1 << lane }
        }
        outside
    }
}

fn load<const WORDS: usize>(bytes: impl Bytes, window: Window, request: &mut Request, lanes: u64) -> u64
where
    [u32; WORDS]: bytemuck::Pod,
{
    // Whole waves often read one address.
    let uniform = lanes != 1 && request.distinct_lanes() == 1;
    let (addresses, data) = (&request.addresses, &mut request.data);
    if uniform && addresses[0].wrapping_sub(window.first) <= window.room {
        let words: [u32; WORDS] = bytes.get((addresses[0] - window.first + window.offset) as usize);
        (0..WORDS).for_each(|word| data[word][..lanes.trailing_ones() as usize].fill(words[word]));
        return 0;
    }
    window.each(addresses, lanes, |lane, at| {
        let words: [u32; WORDS] = bytes.get(at);
        (0..WORDS).for_each(|word| data[word][lane] = words[word]);
    })
}

fn store<const WORDS: usize>(mut bytes: impl Bytes, window: Window, request: &Request, lanes: u64) -> u64
where
    [u32; WORDS]: bytemuck::Pod,
{
    window.each(&request.addresses, lanes, |lane, at| {
        bytes.set::<[u32; WORDS]>(at, std::array::from_fn(|word| request.data[word][lane]))
    })
}

fn update(
    mut bytes: impl Bytes,
    window: Window,
    atomic: Atomic,
    request: &mut Request,
    lanes: u64,
) -> Result<u64, Stop> {
    let (addresses, data, size) = (&request.addresses, &mut request.data, request.size);
    if let Some(lane) = lanes_of(lanes).find(|&lane| !addresses[lane].is_multiple_of(size.into())) {
        let message = format!("an atomic update of {size} bytes at {:#x} is not aligned", addresses[lane]);
        return Err(Stop::fault(FaultKind::Misaligned, message).in_lane(lane));
    }
    // Only LDS obeys the wave's mode.
    let mode = if request.space == Space::Lds { request.mode } else { Mode(Mode::SUBNORMALS) };
    let kept = u64::MAX >> (64 - 8 * size);
    Ok(window.each(addresses, lanes, |lane, at| {
        let operand = |low: usize| (u64::from(data[low][lane]) | u64::from(data[low + 1][lane]) << 32) & kept;
        let operands = [operand(0), operand(2)];
        let old = bytes.update(at, size, |old| atomic.apply(mode, old, operands));
        request.changed = request.changed || atomic.apply(mode, old, operands) & kept != old;
        (data[0][lane], data[1][lane]) = (old as u32, (old >> 32) as u32);
    }))
}
