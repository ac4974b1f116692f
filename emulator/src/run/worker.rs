//! One host thread: it takes workgroups in turn, and runs their waves until each gives way.

use super::execute::{Executor, Flow};
use super::group::{Group, State, Strand};
use super::standstill::Prospect;
use super::{Dispatch, Failure};
use crate::access::{Port, Reach, Spaces};
use crate::fault::Stop;
use crate::profile::{Profiled, Tally, Writers};
use crate::sanitize::Watch;
use crate::wave::Wave;
use std::sync::atomic::Ordering::Relaxed;

/// The instructions after which a wave gives way at its next branch, and those after which a workgroup does.
const WAVE_TURN: u64 = 1 << 14;
const GROUP_TURN: u64 = 1 << 18;
/// A workgroup that polls global memory this often in one turn may be waiting for one that has not started.
const PATIENCE: u32 = 256;
/// The most waves that all workers together hold at once: about what a large card does.
const RESIDENT_WAVES: usize = 2048;
/// How long an earlier workgroup may go on after a later one has faulted, in case it has a fault of its own.
const GRACE: u64 = 1 << 24;
/// How far a sleep moves the clock.
const SLEEP: u64 = 64;

/// How a workgroup's turn ended.
enum Turn {
    Ended,
    Working,
    /// It has polled so often that it may be waiting.
    Polling,
    /// It repeats itself, perhaps until one that has not started does something.
    Waiting,
}

pub(crate) struct Worker<'a> {
    dispatch: &'a Dispatch<'a>,
    executor: Executor<'a>,
    /// For each instruction, how many more times it issued than the one before it.
    pub count_changes: Vec<u64>,
    /// For each instruction, if a profile was asked for.
    pub tallies: Vec<Tally>,
    /// The instructions since a workgroup last ended.
    stalled: u64,
    /// In the current workgroup's turn.
    polls: u32,
    reach: Reach,
}

impl<'a> Worker<'a> {
    pub fn new(dispatch: &'a Dispatch<'a>) -> Self {
        let Dispatch { program, options, host, .. } = *dispatch;
        let instructions = program.instructions.len();
        Self {
            dispatch,
            executor: Executor::new(program, host, options.matrix),
            count_changes: vec![0; instructions + 1],
            tallies: vec![Tally::default(); if options.profile { instructions } else { 0 }],
            stalled: 0,
            polls: 0,
            reach: Reach::None,
        }
    }

    /// Runs workgroups until there are no more. `workers` is how many do so.
    pub fn work(&mut self, workers: usize) -> Result<(), Failure> {
        let dispatch = self.dispatch;
        let (mut resident, mut spare) = (Vec::<Group>::new(), Vec::new());
        let mut wanted = 0;
        loop {
            for _ in 0..if resident.is_empty() { 1 } else { wanted } {
                if self.may_start(&resident, workers) && dispatch.first_failed.load(Relaxed) == u64::MAX {
                    resident.extend(self.start(&mut spare));
                }
            }
            let may_start = self.may_start(&resident, workers);
            let failed = dispatch.first_failed.load(Relaxed);
            resident.retain(|group| failed == u64::MAX || group.ticket < failed && self.stalled < GRACE);
            if resident.is_empty() {
                return Ok(());
            }
            wanted = self.round(&mut resident, &mut spare, may_start)?;
        }
    }

    /// Gives each resident workgroup a turn, and says how many more should start, in case they are waited for.
    fn round(&mut self, resident: &mut Vec<Group>, spare: &mut Vec<Group>, may_start: bool) -> Result<usize, Failure> {
        let dispatch = self.dispatch;
        let (mut waiting, mut polling, mut working) = (0, false, false);
        for index in (0..resident.len()).rev() {
            let turn = self.turn(&mut resident[index], may_start);
            match turn.inspect_err(|failure| _ = dispatch.first_failed.fetch_min(failure.ticket, Relaxed))? {
                Turn::Ended => {
                    dispatch.standstill.advance(-1);
                    spare.push(resident.remove(index));
                    (self.stalled, working) = (0, true);
                }
                Turn::Working => working = true,
                Turn::Polling => polling = true,
                Turn::Waiting => waiting += 1,
            }
        }
        // While none works, each that waits brings another, so that a barrier across the grid fills in few rounds.
        let wanted = waiting + usize::from(polling);
        Ok(if working { wanted.min(1) } else { wanted })
    }

    /// Whether a workgroup is left to start, and this worker has room for it.
    fn may_start(&self, resident: &[Group], workers: usize) -> bool {
        let waves = resident.first().map_or(0, |group| group.strands.len() * resident.len());
        waves < RESIDENT_WAVES / workers && self.dispatch.next_ticket.load(Relaxed) < self.dispatch.order.workgroups()
    }

    /// Starts the next workgroup, unless another worker has taken the last. It uses one that has ended if it can.
    fn start(&self, spare: &mut Vec<Group>) -> Option<Group> {
        let dispatch = self.dispatch;
        // It counts as under way before its ticket is gone, or the others could think that they are alone.
        dispatch.standstill.advance(1);
        let ticket = dispatch.next_ticket.fetch_add(1, Relaxed);
        if ticket >= dispatch.order.workgroups() {
            dispatch.standstill.advance(-1);
            return None;
        }
        let mut group = spare.pop().unwrap_or_else(|| Group::new(dispatch));
        group.begin(dispatch, ticket);
        Some(group)
    }

    /// Runs a workgroup's waves for a while. `may_start` says whether this worker could take on another workgroup.
    fn turn(&mut self, group: &mut Group, may_start: bool) -> Result<Turn, Failure> {
        let epoch = self.dispatch.standstill.epoch();
        let (waves, until) = (self.dispatch.order.waves(group.ticket, group.strands.len()), self.stalled + GROUP_TURN);
        (self.polls, self.reach) = (0, Reach::None);
        let mut midway = None;
        while self.stalled < until && self.polls < PATIENCE {
            if midway.is_none() && self.polls >= PATIENCE / 2 && self.reach == Reach::Read {
                midway = Some(group.state());
            }
            let mut ran = false;
            for &index in &waves {
                if matches!(group.strands[index].state, State::Ready | State::Polling) {
                    ran = true;
                    self.run_wave(group, index)
                        .map_err(|stop| group.failure(index, group.strands[index].next, stop))?;
                }
            }
            let budget = self.dispatch.options.step_budget;
            if self.stalled > budget {
                return Err(group.stuck(&format!("it ran past the step budget of {budget} instructions")));
            } else if group.strands.iter().all(|strand| strand.state == State::Ended) {
                return Ok(Turn::Ended);
            } else if !ran {
                return Err(group.stuck("no other wave can open it"));
            }
        }
        match group.prospect(&self.dispatch.standstill, epoch, self.reach, midway) {
            Prospect::Endless => {
                Err(group.stuck("the workgroup has come back to an earlier state, so no step budget would be enough"))
            }
            Prospect::Waits { all: true } if !may_start => {
                let rest =
                    match self.dispatch.order.workgroups().saturating_sub(self.dispatch.next_ticket.load(Relaxed)) {
                        0 => "so no step budget would be enough".into(),
                        left => {
                            format!("while {left} more cannot start: there is room for {RESIDENT_WAVES} waves at once")
                        }
                    };
                Err(group.stuck(&format!("every workgroup under way repeats itself, {rest}")))
            }
            Prospect::MayEnd if self.polls < PATIENCE => Ok(Turn::Working),
            Prospect::MayEnd => Ok(Turn::Polling),
            Prospect::Waits { .. } => Ok(Turn::Waiting),
        }
    }

    /// [`Executor::run_straight`] for the wave `number`, an instruction at a time, under the profile or the sanitizers.
    #[inline(never)]
    fn run_observed(
        &mut self,
        number: usize,
        next: &mut usize,
        wave: &mut Wave,
        spaces: &mut Spaces,
        (mut watch, writers): (Option<&mut Watch>, &mut Writers),
    ) -> Result<Flow, Stop> {
        // A stretch that cannot go as a whole is not tried again from each of its instructions.
        let mut tried_up_to = if self.tallies.is_empty() { 0 } else { usize::MAX };
        loop {
            if let Some(watch) = watch.as_mut().filter(|_| *next >= tried_up_to) {
                tried_up_to = watch.run_stretch(self.dispatch.program, number, next, wave)?;
            }
            let mut profiled;
            let port: &mut dyn Port = match self.tallies.get_mut(*next) {
                Some(tally) => {
                    let line = self.dispatch.options.cache_line;
                    profiled = Profiled::issue(tally, wave.exec(), line, number, writers, spaces);
                    &mut profiled
                }
                None => spaces,
            };
            let flow = match &mut watch {
                Some(watch) => watch.execute(self.dispatch, &mut self.executor, number, *next, wave, port)?,
                None => self.executor.execute(*next, wave, port)?,
            };
            if !matches!(flow, Flow::Next) {
                return Ok(flow);
            }
            *next += 1;
        }
    }

    /// Runs a wave until it gives way. On an error, the strand's `next` is the instruction at fault.
    fn run_wave(&mut self, group: &mut Group, index: usize) -> Result<(), Stop> {
        let until = self.stalled + WAVE_TURN;
        let observed = group.watch.is_some() || !self.tallies.is_empty();
        group.strands[index].state = State::Ready;
        loop {
            let Strand { wave, scratch, next, state, .. } = &mut group.strands[index];
            let first = *next;
            let mut spaces = Spaces { global: self.dispatch.memory, lds: &mut group.lds, scratch, reach: Reach::None };
            let flow = if observed {
                let observers = (group.watch.as_deref_mut(), &mut group.writers);
                self.run_observed(index, next, wave, &mut spaces, observers)
            } else {
                self.executor.run_straight(next, wave, &mut spaces)
            };
            let (past, reach) = (*next + 1, spaces.reach);
            self.count_changes[first] = self.count_changes[first].wrapping_add(1);
            self.count_changes[past] = self.count_changes[past].wrapping_sub(1);
            self.stalled += (past - first) as u64;
            self.reach = self.reach.max(reach);
            wave.advance_clock((past - first) as u64);

            let flow = flow?;
            *next = past;
            match flow {
                Flow::Next => {}
                Flow::Poll => {
                    self.polls += u32::from(reach != Reach::None);
                    *state = State::Polling;
                    return Ok(());
                }
                Flow::To(target) => {
                    *next = target;
                    if self.stalled >= until {
                        return Ok(());
                    }
                }
                Flow::Sleep => {
                    wave.advance_clock(SLEEP);
                    *state = State::Polling;
                    return Ok(());
                }
                Flow::End => {
                    *state = State::Ended;
                    group.settle();
                    return Ok(());
                }
                Flow::Barrier(barrier) => {
                    group.reach_barrier(index, barrier);
                    // Giving way even when the barrier is open keeps the waves in their order after it.
                    if barrier.wait {
                        return Ok(());
                    }
                }
            }
        }
    }
}
