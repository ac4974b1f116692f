//! Counts what each instruction asks of the memory system.

mod banks;

pub use banks::lds_passes;

use crate::access::{Kind, Port, Request, Space};
use crate::fault::Stop;
use crate::program::{Action, Barrier, Program};
use crate::wave::lanes_of;
use crate::{InstructionProfile, Site};
use banks::passes;
use smallvec::SmallVec;
use std::cmp::Reverse;

/// One instruction's counts so far; [`InstructionProfile`] says what each is.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    active_lanes: u64,
    width: u32,
    global_bytes: u64,
    cache_lines: u64,
    scratch_bytes: u64,
    lds_bytes: u64,
    lds_cycles: u64,
    lds_conflict_cycles: u64,
    lds_own_bytes: u64,
    sample: Sample,
}

/// One request. The greatest is kept, so that the choice does not depend on the order of waves.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Sample {
    /// Its conflict cycles, and its active lanes.
    weight: (u64, u32),
    addresses: Reverse<Vec<Option<u64>>>,
}

/// For each word of a workgroup's LDS, the wave that wrote it last.
#[derive(Default)]
pub(crate) struct Writers(Vec<Option<u8>>);

impl Writers {
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.active_lanes += other.active_lanes;
        self.width = self.width.max(other.width);
        self.global_bytes += other.global_bytes;
        self.cache_lines += other.cache_lines;
        self.scratch_bytes += other.scratch_bytes;
        self.lds_bytes += other.lds_bytes;
        self.lds_cycles += other.lds_cycles;
        self.lds_conflict_cycles += other.lds_conflict_cycles;
        self.lds_own_bytes += other.lds_own_bytes;
        if other.sample > self.sample {
            self.sample = other.sample.clone();
        }
    }

    pub fn report(&self, program: &Program, index: usize, issued: u64, site: Site) -> InstructionProfile {
        let class = program.descriptions[index].class;
        let barriers = if matches!(program.instructions[index].action, Action::Barrier(Barrier { wait: true, .. })) {
            issued
        } else {
            0
        };
        InstructionProfile {
            site,
            class,
            issued,
            active_lanes: self.active_lanes,
            width: self.width,
            global_bytes: self.global_bytes,
            cache_lines: self.cache_lines,
            scratch_bytes: self.scratch_bytes,
            lds_bytes: self.lds_bytes,
            lds_cycles: self.lds_cycles,
            lds_conflict_cycles: self.lds_conflict_cycles,
            lds_own_bytes: self.lds_own_bytes,
            barriers,
            sample: self.sample.addresses.0.clone(),
        }
    }
}

/// A port that counts, for one issue of one instruction.
pub(crate) struct Profiled<'a> {
    tally: &'a mut Tally,
    line_shift: u32,
    /// The cache lines touched so far. A sample makes several requests.
    lines: SmallVec<[u64; 64]>,
    /// The wave's number in its workgroup.
    wave: u8,
    writers: &'a mut Writers,
    inner: &'a mut dyn Port,
}

impl<'a> Profiled<'a> {
    pub fn issue(
        tally: &'a mut Tally,
        exec: u64,
        cache_line: u32,
        wave: usize,
        writers: &'a mut Writers,
        inner: &'a mut dyn Port,
    ) -> Self {
        tally.active_lanes += u64::from(exec.count_ones());
        Self { tally, line_shift: cache_line.ilog2(), lines: SmallVec::new(), wave: wave as u8, writers, inner }
    }

    fn count_lines(&mut self, request: &Request) {
        for address in lanes_of(request.lanes).map(|lane| request.addresses[lane]) {
            for line in
                address >> self.line_shift..=address.saturating_add(u64::from(request.size) - 1) >> self.line_shift
            {
                if !self.lines.iter().rev().any(|&known| known == line) {
                    self.lines.push(line);
                    self.tally.cache_lines += 1;
                }
            }
        }
    }

    fn follow_writers(&mut self, request: &Request) {
        /// No LDS is larger; an access past it touches nothing.
        const WORDS: usize = 1 << 16;
        let writers = &mut self.writers.0;
        for word in lanes_of(request.lanes).map(|lane| request.addresses[lane] as u32 as usize / 4) {
            if matches!(request.kind, Kind::Load) {
                self.tally.lds_own_bytes +=
                    u64::from(request.size) * u64::from(writers.get(word) == Some(&Some(self.wave)));
            } else if word < WORDS {
                writers.resize(writers.len().max(word + request.words()), None);
                writers[word..][..request.words()].fill(Some(self.wave));
            }
        }
    }

    fn sample(&mut self, request: &Request, conflicts: u64) {
        let (kept, weight) = (&mut self.tally.sample, (conflicts, request.lanes.count_ones()));
        let lanes = 0..64 - request.lanes.leading_zeros() as usize;
        let addresses = lanes.map(|lane| (request.lanes >> lane & 1 == 1).then_some(request.addresses[lane]));
        if weight > kept.weight || weight == kept.weight && addresses.clone().lt(kept.addresses.0.iter().copied()) {
            *kept = Sample { weight, addresses: Reverse(addresses.collect()) };
        }
    }
}

impl Port for Profiled<'_> {
    fn transfer(&mut self, request: &mut Request) -> Result<(), Stop> {
        let bytes = request.lanes.count_ones() * request.size;
        self.tally.width = self.tally.width.max(if request.scalar { bytes } else { request.size });
        match request.space {
            Space::Global => {
                self.tally.global_bytes += u64::from(bytes);
                self.count_lines(request);
                self.sample(request, 0);
            }
            Space::Lds => {
                self.tally.lds_bytes += u64::from(bytes);
                let atomic = matches!(request.kind, Kind::Atomic(_));
                let (all, conflicts) = passes(request.lanes, |lane| request.addresses[lane], request.words(), atomic);
                self.tally.lds_cycles += all;
                self.tally.lds_conflict_cycles += conflicts;
                self.follow_writers(request);
                self.sample(request, conflicts);
            }
            Space::Scratch => self.tally.scratch_bytes += u64::from(bytes),
        }
        self.inner.transfer(request)
    }
}
