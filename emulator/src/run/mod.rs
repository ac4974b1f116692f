//! Runs a launch: shares its workgroups among host threads, and gathers what they counted.

pub(crate) mod abi;
mod execute;
mod failure;
mod group;
mod order;
mod standstill;
mod worker;

pub(crate) use execute::{Executor, Flow};
pub(crate) use failure::Failure;
pub(crate) use order::Order;
pub(crate) use standstill::Standstill;

use crate::access::{Data, Kind, Space};
use crate::host::Host;
use crate::image::Verb;
use crate::profile::Tally;
use crate::program::{Action, Program};
use crate::sanitize::Sanitizer;
use crate::{FaultKind, Memory, Options};
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, LazyLock};
use worker::Worker;

const MAX_WORKERS: usize = 1024;

/// Asking takes as long as a small launch.
static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, Into::into));

/// What all the workers of a launch share.
pub(crate) struct Dispatch<'a> {
    pub memory: &'a Memory,
    pub program: &'a Program,
    pub options: &'a Options,
    pub host: Host,
    pub start: abi::Start<'a>,
    /// The index of the first instruction.
    pub entry: usize,
    /// The instructions of the kernel's own function.
    pub body: Range<usize>,
    /// In bytes, static and dynamic.
    pub lds: u32,
    pub order: Order,
    pub sanitizer: Option<Arc<Sanitizer>>,
    pub standstill: Standstill,
    pub next_ticket: AtomicU64,
    /// The lowest ticket that has failed, or `u64::MAX`.
    pub first_failed: AtomicU64,
}

#[derive(Default)]
pub(crate) struct Totals {
    /// For each instruction, the times that it issued.
    pub counts: Vec<u64>,
    pub tallies: Vec<Tally>,
    pub failure: Option<Failure>,
}

impl Dispatch<'_> {
    pub fn run(self) -> Totals {
        let workers = self.workers();
        let work = || {
            let mut worker = Worker::new(&self);
            let failure = worker.work(workers).err();
            Totals { counts: worker.count_changes, tallies: worker.tallies, failure }
        };
        let mut totals = std::thread::scope(|scope| {
            // A thread that cannot start leaves its share to the others.
            let others: Vec<_> =
                (1..workers).filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
            let mut totals = work();
            others
                .into_iter()
                .for_each(|other| totals.add(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))));
            totals
        });
        // The workers keep only how each instruction's count differs from the one before it.
        for index in 1..totals.counts.len() {
            totals.counts[index] = totals.counts[index].wrapping_add(totals.counts[index - 1]);
        }
        totals
    }

    fn workers(&self) -> usize {
        let asked = match self.options.threads {
            _ if self.depends_on_order() => 1,
            0 => *CORES,
            threads => threads.min(MAX_WORKERS),
        };
        self.order.workgroups().min(asked as u64) as usize
    }

    /// Whether it has atomics on global memory whose order shows, such as a float sum or a counter that hands out
    /// slots. Such a kernel runs on one thread, so that it gives the same bytes every time.
    fn depends_on_order(&self) -> bool {
        let body = &self.program.instructions[self.body.clone()];
        let calls = body.iter().any(|instruction| matches!(instruction.action, Action::Jump(_)));
        (if calls { &self.program.instructions } else { body }).iter().any(|instruction| match &instruction.action {
            Action::Transfers(transfers) => transfers.iter().any(|transfer| match transfer.kind {
                Kind::Atomic(atomic) if transfer.space != Some(Space::Lds) => {
                    !(atomic.commutes() && matches!(transfer.received, Data::Nothing))
                }
                _ => false,
            }),
            Action::Image(access) => {
                matches!(access.verb, Verb::Atomic { atomic, returns } if returns || !atomic.commutes())
            }
            _ => false,
        })
    }
}

impl Totals {
    fn add(&mut self, other: Self) {
        self.counts.iter_mut().zip(other.counts).for_each(|(count, more)| *count = count.wrapping_add(more));
        self.tallies.iter_mut().zip(&other.tallies).for_each(|(tally, more)| tally.add(more));
        // A workgroup that hangs may only be waiting for the one that faulted.
        let rank = |failure: &Failure| {
            (matches!(failure.stop.0.kind, Some(FaultKind::StepBudget | FaultKind::Deadlock)), failure.ticket)
        };
        self.failure = self.failure.take().into_iter().chain(other.failure).min_by_key(rank);
    }
}
