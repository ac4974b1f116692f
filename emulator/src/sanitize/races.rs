//! Finds accesses to the same bytes by two waves, at least one of them a write, with nothing to order them.
//!
//! Each word of memory remembers its last write and its reads since. A clock ticks at each barrier and each
//! acquiring access, and a wave knows the times before which its workgroup's accesses, and everyone's, are ordered
//! before its own. Where the record is too small to be sure, there is no report.

use super::shadow::{Cell, Chunk, Shadow};
use crate::access::{Kind, Request, Space};
use crate::fault::Stop;
use crate::wave::lanes_of;
use crate::{FaultKind, Memory};
use std::sync::atomic::Ordering::Relaxed;

/// Stand for several waves, and for several workgroups.
const ANY_WAVE: u64 = (1 << 6) - 1;
const ANY_GROUP: u64 = (1 << 21) - 1;

/// One access to a word, or several reads: time, workgroup, wave, whether atomic, and a mask of bytes. Zero is none.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Record(u64);

impl Record {
    const BYTES: u64 = 15;
    const ATOMIC: u64 = 1 << 4;
    /// But for the time, reads of a whole word by several workgroups.
    const EVERYONE: u32 = Self::new(0, ANY_GROUP, ANY_WAVE).0 as u32 | Self::BYTES as u32;

    const fn new(time: u32, group: u64, wave: u64) -> Self {
        Self((time as u64) << 32 | group << 11 | wave << 5)
    }

    fn time(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn group(self) -> u64 {
        self.0 >> 11 & ANY_GROUP
    }

    fn wave(self) -> u64 {
        self.0 >> 5 & ANY_WAVE
    }

    /// Stands for both of two reads that are not ordered, in the bytes that both read.
    fn merged(self, later: Self) -> Self {
        let group = if self.group() == later.group() { self.group() } else { ANY_GROUP };
        Self(Self::new(self.time(), group, ANY_WAVE).0 | self.0 & later.0 & Self::BYTES)
    }
}

/// What is ordered before a wave's next access.
#[derive(Clone, Copy, Default)]
pub(super) struct Horizon {
    /// Its own workgroup's accesses before this time.
    pub group: u32,
    /// Every access before this time.
    pub all: u32,
}

/// One wave's request, about to be carried out.
pub(super) struct Accessor<'a> {
    pub shadow: &'a Shadow,
    pub memory: &'a Memory,
    pub ticket: u64,
    pub wave: usize,
    pub horizon: Horizon,
    pub instruction: usize,
    /// Whether the instruction synchronises others: an atomic that returns a value, or an atomic or volatile store.
    pub synchronizes: bool,
}

struct Conflict {
    earlier: Record,
    wrote: bool,
    instruction: usize,
}

impl<'a> Accessor<'a> {
    fn record(&self, request: &Request) -> Record {
        let record = Record::new(self.shadow.now(), self.ticket % ANY_GROUP, self.wave as u64);
        Record(record.0 | if matches!(request.kind, Kind::Atomic(_)) { Record::ATOMIC } else { 0 })
    }

    #[inline(always)]
    fn conflicts(&self, earlier: Record, now: Record) -> bool {
        let before = |horizon: u32| earlier.time() < horizon || horizon == u32::MAX;
        let ordered = || {
            earlier.group() == now.group() && (earlier.wave() == now.wave() || before(self.horizon.group))
                || before(self.horizon.all)
        };
        earlier.0 & now.0 & Record::BYTES != 0 && earlier.0 & now.0 & Record::ATOMIC == 0 && !ordered()
    }

    /// Checks and records an access to one word.
    #[inline(always)]
    fn visit(&self, [write, reads, instructions]: &Cell, now: Record, writes: bool) -> Option<Conflict> {
        let (written, read) = (Record(write.load(Relaxed)), Record(reads.load(Relaxed)));
        // Weights that everyone reads soon reach a record that stays as it is.
        if !writes && written.0 == 0 && read.0 as u32 == Record::EVERYONE && self.horizon.all == 0 {
            return None;
        }
        let known = instructions.load(Relaxed);
        let conflict = if self.conflicts(written, now) {
            Some(Conflict { earlier: written, wrote: true, instruction: known as u32 as usize })
        } else {
            (writes && self.conflicts(read, now)).then_some(Conflict {
                earlier: read,
                wrote: false,
                instruction: (known >> 32) as usize,
            })
        };
        // One wave's accesses to several bytes of a word add up.
        let joined =
            |earlier: Record| Record(now.0 | if (earlier.0 ^ now.0) & !Record::BYTES == 0 { earlier.0 } else { 0 });
        if writes {
            write.store(joined(written).0, Relaxed);
            instructions.store(known >> 32 << 32 | self.instruction as u64, Relaxed);
        } else if self.conflicts(read, now) {
            if read.merged(now) != read {
                reads.store(read.merged(now).0, Relaxed);
            }
        } else {
            reads.store(joined(read).0, Relaxed);
            instructions.store(known & 0xffff_ffff | (self.instruction as u64) << 32, Relaxed);
        }
        conflict
    }

    /// The same for `size` bytes from `offset` on, in the memory that `cells` stand for.
    #[inline(always)]
    fn visit_bytes(&self, cells: &[Cell], offset: usize, size: u32, kind: Kind, now: Record) -> Option<Conflict> {
        let (mut bytes, mut found) = (((1u32 << size) - 1) << (offset % 4), None);
        for cell in cells.iter().skip(offset / 4).take((offset % 4 + size as usize).div_ceil(4)) {
            if self.synchronizes {
                cell.iter().for_each(|record| record.store(0, Relaxed));
            } else {
                found =
                    self.visit(cell, Record(now.0 | u64::from(bytes) & Record::BYTES), kind != Kind::Load).or(found);
            }
            bytes >>= 4;
        }
        found
    }

    /// The same for an access that does not lie in `chunk`. It leaves there the chunk in which the access ends.
    #[inline(never)]
    fn visit_elsewhere(
        &self,
        chunk: &mut Chunk<'a>,
        address: u64,
        &Request { size, kind, .. }: &Request,
        now: Record,
    ) -> Result<Option<Conflict>, Stop> {
        let same = self.memory.allocations()[chunk.allocation].holds(address, size.into());
        let Some(allocation) = same.then_some(chunk.allocation).or_else(|| self.memory.find(address, size.into()))
        else {
            // The access itself will fault.
            return Ok(None);
        };
        *chunk = self.shadow.chunk(self.memory, allocation, address)?;
        let offset = address - chunk.address;
        let inside = (chunk.size - offset).min(size.into()) as u32;
        let conflict = self.visit_bytes(chunk.cells, offset as usize, inside, kind, now);
        if inside == size {
            return Ok(conflict);
        }
        *chunk = self.shadow.chunk(self.memory, allocation, address + u64::from(inside))?;
        Ok(self.visit_bytes(chunk.cells, 0, size - inside, kind, now).or(conflict))
    }

    /// `lds` is what LDS holds now.
    pub fn check_lds(&self, cells: &[Cell], lds: &[u8], request: &Request) -> Result<(), Stop> {
        let (now, mut previous) = (self.record(request), None);
        for lane in lanes_of(request.distinct_lanes()) {
            let offset = request.addresses[lane] as usize;
            if previous.replace(offset) != Some(offset)
                && let Some(conflict) = self.visit_bytes(cells, offset, request.size, request.kind, now)
                && !stores_the_same(request, lane, &lds[offset..])
            {
                return Err(report(FaultKind::LdsRace, request, lane, &format!("LDS offset {offset}"), now, conflict));
            }
        }
        Ok(())
    }

    pub fn check_global(&self, request: &Request) -> Result<(), Stop> {
        let (now, size, mut chunk, mut previous) = (self.record(request), request.size, Chunk::default(), None);
        for lane in lanes_of(request.lanes) {
            let address = request.addresses[lane];
            if previous.replace(address) == Some(address) {
                continue;
            }
            let conflict = match chunk.offset_of(address, size) {
                Some(offset) => self.visit_bytes(chunk.cells, offset, size, request.kind, now),
                None => self.visit_elsewhere(&mut chunk, address, request, now)?,
            };
            if let Some(conflict) = conflict {
                let present = &mut [0; 16][..size as usize];
                if self.memory.read(address, present).is_err() || !stores_the_same(request, lane, present) {
                    let stop =
                        report(FaultKind::GlobalRace, request, lane, &self.memory.describe(address), now, conflict);
                    return Err(stop.near(self.memory, address));
                }
            }
        }
        if request.kind == Kind::Store && !self.synchronizes { self.check_lanes(request) } else { Ok(()) }
    }

    /// Two lanes of one store must not send different values to one address.
    fn check_lanes(&self, request: &Request) -> Result<(), Stop> {
        let mut highest = None;
        for lane in lanes_of(request.lanes) {
            let address = request.addresses[lane];
            if highest < Some(address) {
                highest = Some(address);
            } else if let Some(other) = lanes_of(request.lanes).find(|&other| request.addresses[other] == address)
                && request.bytes(other) != request.bytes(lane)
            {
                let place = self.memory.describe(address);
                let message =
                    format!("a race on global memory: lanes {other} and {lane} store different values at {place}");
                return Err(Stop::fault(FaultKind::GlobalRace, message).in_lane(lane).near(self.memory, address));
            }
        }
        Ok(())
    }
}

/// A store of what is already there changes nothing, whenever it happens.
fn stores_the_same(request: &Request, lane: usize, present: &[u8]) -> bool {
    request.kind == Kind::Store && present.starts_with(&request.bytes(lane).to_le_bytes()[..request.size as usize])
}

#[cold]
fn report(kind: FaultKind, request: &Request, lane: usize, place: &str, now: Record, conflict: Conflict) -> Stop {
    let Conflict { earlier, wrote, instruction } = conflict;
    let (other, missing) = match earlier.wave() {
        _ if earlier.group() != now.group() => ("another workgroup".into(), "nothing to order them"),
        ANY_WAVE => ("another wave".into(), "no barrier between"),
        wave => (format!("wave {wave}"), "no barrier between"),
    };
    let (space, verb) =
        (if request.space == Space::Lds { "LDS" } else { "global memory" }, if wrote { "wrote" } else { "read" });
    let message = format!("a race on {space}: {} at {place}, which {other} {verb}, with {missing}", request.describe());
    let stop = Stop::fault(kind, message).related(format!("{other} {verb} it with"), instruction);
    if request.scalar { stop } else { stop.in_lane(lane) }
}
