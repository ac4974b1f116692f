//! A workgroup under way: its waves, its LDS and its barrier.

use super::Dispatch;
use super::standstill::{Cycle, Prospect, Standstill};
use crate::access::{Lds, Reach, Scratch};
use crate::profile::Writers;
use crate::program::Barrier;
use crate::sanitize::Watch;
use crate::wave::{Wave, row, sgpr};
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum State {
    Ready,
    /// It gave way with `s_sleep` or by polling, and can run again.
    Polling,
    AtBarrier,
    Ended,
}

/// A wave and its place in the program.
pub(crate) struct Strand {
    pub wave: Wave,
    pub scratch: Scratch,
    /// The index of its next instruction.
    pub next: usize,
    pub state: State,
    /// It has signalled the barrier, and the barrier has not opened since.
    arrived: bool,
    /// The barrier has opened, and it has not yet waited for that.
    released: bool,
}

pub(crate) struct Group {
    /// Its place in the order of dispatch.
    pub ticket: u64,
    pub id: [u32; 3],
    pub strands: Vec<Strand>,
    pub lds: Lds,
    /// Empty unless a profile is taken.
    pub writers: Writers,
    pub watch: Option<Box<Watch>>,
    cycle: Cycle,
}

impl Group {
    pub fn new(dispatch: &Dispatch) -> Self {
        let Dispatch { start, program, .. } = dispatch;
        let strand = |_| Strand {
            wave: Wave::new(start.lanes(), program.rows, &program.constants),
            scratch: Scratch::new(start.lanes(), start.scratch, 0),
            next: 0,
            state: State::Ended,
            arrived: false,
            released: false,
        };
        let strands: Vec<_> = (0..start.threads().div_ceil(start.lanes())).map(strand).collect();
        let watch = dispatch.sanitizer.clone().map(|shared| Box::new(Watch::new(shared, dispatch, strands.len())));
        Self {
            ticket: 0,
            id: [0; 3],
            strands,
            lds: Lds::new(dispatch.lds),
            writers: Writers::default(),
            watch,
            cycle: Cycle::default(),
        }
    }

    pub fn begin(&mut self, dispatch: &Dispatch, ticket: u64) {
        (self.ticket, self.id, self.cycle) = (ticket, dispatch.order.workgroup(ticket), Cycle::default());
        self.lds.words.fill(0);
        for (index, strand) in self.strands.iter_mut().enumerate() {
            dispatch.start.begin(&mut strand.wave, self.id, index);
            strand.scratch.clear();
            (strand.next, strand.state, strand.arrived, strand.released) = (dispatch.entry, State::Ready, false, false);
        }
        self.writers.clear();
        self.watch.iter_mut().for_each(|watch| watch.begin(dispatch, ticket, self.id));
    }

    /// Does what the wave `index` asks of the barrier.
    pub fn reach_barrier(&mut self, index: usize, Barrier { signal, wait, first_into_scc }: Barrier) {
        let (first, alone) = (!self.strands.iter().any(|strand| strand.arrived), self.strands.len() == 1);
        let strand = &mut self.strands[index];
        strand.arrived |= signal;
        if first_into_scc {
            strand.wave.set_sgpr(sgpr::SCC, first.into());
        }
        if wait && !std::mem::take(&mut strand.released) && !alone {
            strand.state = State::AtBarrier;
        }
        self.settle();
    }

    /// Opens the barrier if every wave has arrived or ended.
    pub fn settle(&mut self) {
        if !self.strands.iter().all(|strand| strand.arrived || strand.state == State::Ended) {
            return;
        }
        for strand in self.strands.iter_mut().filter(|strand| strand.arrived) {
            (strand.arrived, strand.released) = (false, strand.state != State::AtBarrier);
            if strand.state == State::AtBarrier {
                strand.state = State::Ready;
            }
        }
        self.watch.iter_mut().for_each(|watch| watch.barrier_opened());
    }

    /// Called after each long turn, which began in `epoch` and did `reach` to global memory. `midway` is its state at
    /// some time in that turn, if that was noted.
    pub fn prospect(&mut self, standstill: &Standstill, epoch: u64, reach: Reach, midway: Option<u64>) -> Prospect {
        if reach == Reach::Changed {
            standstill.advance(0);
            self.cycle = Cycle::default();
            return Prospect::MayEnd;
        }
        let state = self.state();
        match self.cycle.observe(standstill, (reach == Reach::Read).then_some(epoch), state) {
            // While others start, every turn is in a new epoch, and only this shows a wait.
            Prospect::MayEnd if midway == Some(state) => Prospect::Waits { all: false },
            prospect => prospect,
        }
    }

    /// A hash of all that decides what it does next, but for global memory.
    pub fn state(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.lds.hash(&mut hasher);
        for Strand { wave, scratch, next, state, arrived, released } in &self.strands {
            (&wave.sgprs[..=sgpr::SCC.into()], wave.mode, scratch, next, state, arrived, released).hash(&mut hasher);
            (0..wave.halves).for_each(|half| {
                (row::VGPRS..wave.row_count() as u16).for_each(|row| wave.row(half, row).hash(&mut hasher))
            });
        }
        hasher.finish()
    }
}
