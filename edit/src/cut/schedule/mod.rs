//! Places each call by data flow.
//!
//! Every value crosses through a register of its own: it is *captured* where the original read it, and *delivered*
//! where the original wrote it. The call must follow its captures and precede its deliveries, and keep the order of the
//! accesses that it stands for with every store and barrier that stays. If a delivery comes too early for that, it
//! sinks below the call, with whatever depends on it. Copies that turn out not to be needed are then taken out again.

mod accesses;
mod coalesce;
mod order;
mod place;

use super::binding::Point;
use super::effects::Traffic;
use super::{Binding, Context};
use crate::kernel::Kernel;
use order::Order;
use place::Placer;
use splice_ptx::{InstId, RegId, Type};
use splice_support::Result;
use std::collections::BTreeMap;

/// The edited kernel's instructions, in order.
pub(crate) struct Schedule {
    pub steps: Vec<Step>,
    /// The types of the registers that it adds, whose ids follow the kernel's own.
    pub temporaries: Vec<Type>,
}

#[derive(Clone)]
pub(crate) struct Step {
    pub action: Action,
    /// The instruction that it is, or stands beside.
    pub home: InstId,
    /// Where in the original text it goes; `None` for an instruction that stays where it is.
    pub offset: Option<usize>,
    /// For a call, in the order of [`Binding::taken`] and [`Binding::given`].
    pub reads: Vec<RegId>,
    pub writes: Vec<RegId>,
    traffic: Traffic,
}

/// The numbers are indices of bindings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Original,
    Capture(usize),
    Deliver(usize),
    Call(usize),
}

/// The order of the steps that stand beside one instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    CaptureBefore,
    Original,
    Call,
    Deliver,
    CaptureAfter,
}

impl Step {
    /// Where in the original text it starts.
    pub fn start(&self, kernel: &Kernel<'_>) -> usize {
        self.offset.unwrap_or(kernel.body[self.home].span.start())
    }
}

pub(super) fn schedule(bindings: &[Binding<'_>], removed: &[bool], context: &Context<'_>) -> Result<Schedule> {
    let Schedule { steps, temporaries } = unplaced(bindings, removed, context.kernel);
    let mut order = Order::new(steps);
    // Each call's accesses, for the calls after it to keep their order with.
    let mut earlier = BTreeMap::new();
    for (index, binding) in bindings.iter().enumerate() {
        let placer = Placer::new(index, binding, context);
        placer.check_branches()?;
        placer.check_loops(&order)?;
        placer.check_earlier_calls(&earlier)?;
        placer.place(&mut order)?;
        earlier.extend(placer.accesses.all());
    }
    Ok(Schedule { steps: coalesce::coalesced(order.into_steps(), bindings.len(), context), temporaries })
}

/// The schedule with each call at its anchor.
fn unplaced(bindings: &[Binding<'_>], removed: &[bool], kernel: &Kernel<'_>) -> Schedule {
    let (mut ranked, mut temporaries, body) = (Vec::new(), Vec::new(), kernel.body);
    for (home, instruction) in body.iter().filter(|(id, _)| !removed[id.index()]) {
        let (reads, writes) = (instruction.reads().collect(), instruction.writes().collect());
        let traffic = Traffic::of(kernel, home);
        ranked.push((Rank::Original, Step { action: Action::Original, home, offset: None, reads, writes, traffic }));
    }
    let mut temporary = |like: RegId| {
        temporaries.push(body[like].ty);
        RegId::new(body.registers.len() + temporaries.len() - 1)
    };
    let step = |action, at: Point, reads, writes| Step {
        action,
        home: at.id,
        offset: Some(at.offset(kernel)),
        reads,
        writes,
        traffic: Traffic::default(),
    };
    for (index, binding) in bindings.iter().enumerate() {
        let mut call = step(Action::Call(index), binding.anchor(), Vec::new(), Vec::new());
        for (_, value) in binding.taken() {
            let held = temporary(value.register);
            call.reads.push(held);
            let rank = if value.at.after { Rank::CaptureAfter } else { Rank::CaptureBefore };
            ranked.push((rank, step(Action::Capture(index), value.at, vec![value.register], vec![held])));
        }
        for (_, value) in binding.given() {
            let held = temporary(value.register);
            call.writes.push(held);
            ranked.push((Rank::Deliver, step(Action::Deliver(index), value.at, vec![held], vec![value.register])));
        }
        ranked.push((Rank::Call, call));
    }
    ranked.sort_by_key(|(rank, step)| (step.home, *rank));
    Schedule { steps: ranked.into_iter().map(|(_, step)| step).collect(), temporaries }
}
