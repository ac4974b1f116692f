//! The sanitizers. They look at each instruction as it runs, and change nothing that it does.

mod port;
mod races;
mod registers;
mod shadow;
mod stretch;
mod twins;
mod waits;

use crate::access::{Kind, Port, Space};
use crate::fault::Stop;
use crate::program::{Action, Program, Role};
use crate::run::{Dispatch, Executor, Flow};
use crate::wave::Wave;
use crate::{Class, Memory, step};
use port::Checked;
use races::{Accessor, Horizon};
use registers::{Watched, resolve};
use shadow::{Cell, Shadow};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use stretch::Stretch;
use twins::{Logged, Origin, TwinLds};

/// What the sanitizers keep for a whole launch.
pub(crate) struct Sanitizer {
    shadow: Shadow,
    /// For each instruction that a wave has come to after one that is not plain.
    stretches: Vec<OnceLock<Box<Stretch>>>,
}

impl Sanitizer {
    pub fn new(memory: &Memory, program: &Program) -> Self {
        Self { shadow: Shadow::new(memory), stretches: program.instructions.iter().map(|_| OnceLock::new()).collect() }
    }
}

/// What is known of one workgroup.
pub(crate) struct Watch {
    sanitizer: Arc<Sanitizer>,
    ticket: u64,
    waves: Vec<Watched>,
    twin_lds: TwinLds,
    lds_cells: Vec<Cell>,
    log: Vec<Logged>,
}

impl Watch {
    pub fn new(sanitizer: Arc<Sanitizer>, dispatch: &Dispatch, waves: usize) -> Self {
        Self {
            sanitizer,
            ticket: 0,
            waves: (0..waves).map(|_| Watched::new(dispatch)).collect(),
            twin_lds: TwinLds::new(dispatch.lds),
            lds_cells: (0..dispatch.lds.div_ceil(4)).map(|_| Cell::default()).collect(),
            log: Vec::new(),
        }
    }

    pub fn begin(&mut self, dispatch: &Dispatch, ticket: u64, group: [u32; 3]) {
        self.ticket = ticket;
        self.lds_cells.iter().flatten().for_each(|record| record.store(0, Relaxed));
        self.twin_lds.begin();
        self.waves.iter_mut().enumerate().for_each(|(number, watched)| watched.begin(dispatch, group, number));
    }

    /// The latest time before which any of the waves has everyone's accesses ordered.
    fn acquired(&self) -> u32 {
        self.waves.iter().map(|watched| watched.horizon.all).max().unwrap_or(0)
    }

    pub fn barrier_opened(&mut self) {
        let horizon = Horizon { group: self.sanitizer.shadow.tick(), all: self.acquired() };
        self.waves.iter_mut().for_each(|watched| watched.horizon = horizon);
    }

    /// Runs the plain instructions from `next` on, if they can go as a whole. Gives the instruction after them.
    #[inline]
    pub fn run_stretch(
        &mut self,
        program: &Program,
        number: usize,
        next: &mut usize,
        wave: &mut Wave,
    ) -> Result<usize, Stop> {
        if !matches!(program.instructions[*next].action, Action::Nothing) {
            return Ok(*next);
        }
        let stretch = self.sanitizer.stretches[*next].get_or_init(|| Box::new(Stretch::starting_at(program, *next)));
        stretch.run(program, &mut self.waves[number], next, wave).map(|()| stretch.end)
    }

    /// Executes the instruction `index` on the wave `number`.
    #[inline]
    pub fn execute(
        &mut self,
        dispatch: &Dispatch,
        executor: &mut Executor,
        number: usize,
        index: usize,
        wave: &mut Wave,
        port: &mut dyn Port,
    ) -> Result<Flow, Stop> {
        let (program, watched) = (dispatch.program, &mut self.waves[number]);
        let (described, uses, exec) = (&program.descriptions[index], program.uses(index), wave.exec());
        let traits = &described.traits;
        if described.class == Class::Wait {
            watched.counters.wait(traits);
            return Ok(Flow::Next);
        }
        // A scalar register in doubt has every lane set, and matters even with no lane active.
        let doubt = watched.read(uses, wave)?;
        let in_doubt = doubt == u64::MAX || doubt & if traits.ignores_exec { wave.all_lanes() } else { exec } != 0;
        if traits.counted_by != 0 {
            let arrival = watched.counters.issue(traits.counted_by, index);
            watched.start_loading(uses, arrival);
        }
        let reads_doubt = traits.local_memory && !agrees(&self.twin_lds, program, index, wave);
        if in_doubt || reads_doubt || traits.shuffles && exec != wave.all_lanes() {
            return self.execute_with_twins(dispatch, executor, (number, index), wave, port);
        }
        let idle = if described.class == Class::Matrix && exec != 0 { 0 } else { !exec & wave.all_lanes() };
        for used in uses.iter().filter(|used| used.role == Role::Write) {
            watched.define(resolve(used, wave), idle);
        }
        match described.class {
            Class::Memory | Class::Lds => {
                self.execute_checked(dispatch, executor, (number, index), wave, port, false).map(|(flow, _)| flow)
            }
            _ => executor.execute(index, wave, port),
        }
    }

    /// Executes an instruction with its requests checked. Also gives how many it has logged, if `logs`.
    fn execute_checked(
        &mut self,
        dispatch: &Dispatch,
        executor: &mut Executor,
        (number, index): (usize, usize),
        wave: &mut Wave,
        inner: &mut dyn Port,
        logs: bool,
    ) -> Result<(Flow, usize), Stop> {
        let shadow = &self.sanitizer.shadow;
        let (acquires, synchronizes) = synchronization(dispatch.program, index);
        let (memory, ticket, horizon) = (dispatch.memory, self.ticket, self.waves[number].horizon);
        let mut checked = Checked {
            accessor: Accessor { shadow, memory, ticket, wave: number, horizon, instruction: index, synchronizes },
            acquires,
            group_acquired: if acquires { self.acquired() } else { 0 },
            lds_cells: &self.lds_cells,
            lds: &mut self.twin_lds,
            log: logs.then_some((&mut self.log, 0)),
            inner,
        };
        let flow = executor.execute(index, wave, &mut checked)?;
        self.waves[number].horizon = checked.accessor.horizon;
        Ok((flow, checked.log.map_or(0, |(_, kept)| kept)))
    }

    /// Executes an instruction on the wave and on its twins, which must do the same to all that is outside the wave.
    #[inline(never)]
    fn execute_with_twins(
        &mut self,
        dispatch: &Dispatch,
        executor: &mut Executor,
        (number, index): (usize, usize),
        wave: &mut Wave,
        port: &mut dyn Port,
    ) -> Result<Flow, Stop> {
        let (uses, traits) = (dispatch.program.uses(index), dispatch.program.descriptions[index].traits);
        let (watched, partial) = (&mut self.waves[number], wave.exec() != wave.all_lanes());
        let inherited =
            watched.origin(uses, wave, if traits.ignores_exec { u64::MAX } else { wave.exec().max(1) }, index);
        let written = watched.ready_twins(uses, wave);

        let (flow, logged) = self.execute_checked(dispatch, executor, (number, index), wave, port, true)?;
        let (watched, log) = (&mut self.waves[number], &self.log[..logged]);
        for (twin, lds) in watched.twins.iter_mut().zip(&mut self.twin_lds.copies) {
            if let Some(reached) = twin.repeat(executor, index, lds, log, (wave, flow)) {
                return Err(reached.stop(inherited.unwrap_or_default()));
            }
        }

        let mut requests = log.iter().map(|logged| &logged.request);
        let local = requests.find(|request| request.space != Space::Global && request.lanes != 0);
        let own = local.map(|request| Origin::Memory(request.space, index as u32));
        let origin = own.or(inherited).or((traits.shuffles && partial).then_some(Origin::InactiveLane(index as u32)));
        written.into_iter().for_each(|register| watched.compare_twins(register, wave, origin));
        Ok(flow)
    }
}

/// Whether an instruction touches only LDS, and finds there what the twins would.
#[inline(never)]
fn agrees(lds: &TwinLds, program: &Program, index: usize, wave: &mut Wave) -> bool {
    let Action::Transfers(transfers) = &program.instructions[index].action else { return false };
    // The steps of a memory instruction only fill temporaries, such as a copy of its addresses.
    step::run(program.steps(index..index + 1), wave);
    transfers.iter().all(|transfer| lds.agrees(transfer, wave))
}

/// Whether an instruction acquires what others did before it, and whether its address is a variable for
/// synchronising, to which plain accesses are allowed too: the first load of a compare-and-swap loop is one.
fn synchronization(program: &Program, index: usize) -> (bool, bool) {
    let marked = program.descriptions[index].traits.synchronizes;
    match &program.instructions[index].action {
        Action::Transfers(transfers) => {
            (transfers[0].polls, transfers[0].polls || marked && transfers[0].kind == Kind::Store)
        }
        _ => (false, marked),
    }
}
