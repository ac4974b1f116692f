//! Finds the place of one call, or says why it has none.

use super::accesses::Accesses;
use super::order::Order;
use super::{Action, Binding, Context, Point, Step};
use crate::cut::effects::{Traffic, duty, noun};
use rustc_hash::FxHashSet;
use splice_ptx::{InstId, ScopeId, Symbol};
use splice_support::{Error, Result};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// Why a step must stay on one side of a call.
#[derive(Clone, Copy)]
enum Reason {
    Value,
    /// The access that the call makes in place of this instruction.
    Access(InstId),
}

impl Reason {
    fn access(self) -> Option<InstId> {
        if let Self::Access(id) = self { Some(id) } else { None }
    }
}

/// Where a step ends up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Above,
    Call,
    /// It was above the call's place, and moves to just below it.
    Sunk,
    Below,
}

pub(super) struct Placer<'p, 'a> {
    /// Of the binding.
    index: usize,
    binding: &'p Binding<'a>,
    context: &'p Context<'p>,
    /// The offset of [`Binding::anchor`].
    anchor: usize,
    pub accesses: Accesses,
}

impl<'p, 'a> Placer<'p, 'a> {
    pub fn new(index: usize, binding: &'p Binding<'a>, context: &'p Context<'p>) -> Self {
        let accesses = Accesses::among(&binding.slice.instructions, context.kernel);
        Self { index, binding, context, anchor: binding.anchor().offset(context.kernel), accesses }
    }

    fn start(&self, id: InstId) -> usize {
        self.context.kernel.body[id].span.start()
    }

    fn name(&self) -> &str {
        &self.binding.signature.name.value
    }

    /// One call can stand only for code that runs as often as it does.
    pub fn check_branches(&self) -> Result<()> {
        let (kernel, control, region) = (self.context.kernel, &self.context.control, &self.binding.region);
        let dominates = |id| id < region.first() && kernel.flow.precedes(id, region.first());
        let taken = self.binding.taken().map(|(_, value)| value.at).filter(|at| !dominates(at.id));
        let given = self.binding.given().map(|(_, value)| value.at);
        for at in region.replaced.iter().map(|&id| Point { id, after: false }).chain(taken).chain(given) {
            if let Some(branch) = control.separating(at.offset(kernel), self.anchor) {
                return Err(region
                    .error(format!("one call of `{}` cannot stand for code on both sides of a branch", self.name()))
                    .related("this runs a different number of times from the region's end", kernel.place(at.id))
                    .related("because of this branch", kernel.place(branch))
                    .help(
                        "split the cut there; or enclose the branch and its target with `from` and `to`, \
                         and add \"branches\" to `owns`",
                    ));
            }
        }
        Ok(())
    }

    /// An access outside the call's loop would be repeated after everything in that loop.
    pub fn check_loops(&self, order: &Order) -> Result<()> {
        let (kernel, control) = (self.context.kernel, &self.context.control);
        for (access, traffic) in self.accesses.all() {
            let offset = self.start(access);
            if control.together(offset, self.anchor) || !(control.in_loop(offset) || control.in_loop(self.anchor)) {
                continue;
            }
            let span = control.with_loops(offset.min(self.anchor)..offset.max(self.anchor));
            let homes = kernel.instructions_in(span.clone());
            let steps = &order.steps()[order.around(homes.start..=homes.end)];
            if let Some(kept) =
                steps.iter().find(|it| it.traffic.conflicts(traffic) && span.contains(&self.start(it.home)))
            {
                return Err(self.overtaken(kept.home, [access]));
            }
        }
        Ok(())
    }

    /// Calls run in order, so none may stand for an access that came before a conflicting one of an earlier call.
    pub fn check_earlier_calls(&self, earlier: &BTreeMap<InstId, Traffic>) -> Result<()> {
        let Some((first, _)) = self.accesses.all().next() else { return Ok(()) };
        let inverted =
            earlier.range(first..).find_map(|(&id, &traffic)| Some((id, self.accesses.before(id, traffic)?)));
        inverted.map_or(Ok(()), |(id, access)| Err(self.overtaken(id, [access])))
    }

    fn must_precede(&self, step: &Step) -> Option<Reason> {
        match step.action {
            Action::Original => self.accesses.after(step.home, step.traffic).map(Reason::Access),
            Action::Capture(index) if index == self.index => Some(Reason::Value),
            Action::Call(index) if index < self.index => Some(Reason::Value),
            _ => None,
        }
    }

    fn must_follow(&self, step: &Step) -> Option<Reason> {
        match step.action {
            Action::Original => self.accesses.before(step.home, step.traffic).map(Reason::Access),
            Action::Deliver(index) if index == self.index => Some(Reason::Value),
            _ => None,
        }
    }

    /// No step with an earlier home must follow the call, and none with a later one must precede it, but earlier calls.
    fn homes(&self) -> RangeInclusive<InstId> {
        let (binding, anchor) = (self.binding, self.binding.anchor().id);
        let accesses = || self.accesses.all().map(|(id, _)| id);
        let first = binding.given().map(|(_, value)| value.at.id).chain(accesses()).fold(anchor, InstId::min);
        first..=binding.taken().map(|(_, value)| value.at.id).chain(accesses()).fold(anchor, InstId::max)
    }

    /// Moves the call, and the steps that must sink below it. Gap `n` lies just before step `n`.
    pub fn place(&self, order: &mut Order) -> Result<()> {
        let (steps, stretch) = (order.steps(), order.around(self.homes()));
        let Some(at) = stretch.clone().find(|&at| steps[at].action == Action::Call(self.index)) else { return Ok(()) };
        let last_leader = steps[..stretch.end].iter().rposition(|step| self.must_precede(step).is_some());
        let earliest = last_leader.map_or(0, |last| last + 1);
        let first_follower =
            |until| (stretch.start..until).find(|&at| self.must_follow(&steps[at]).is_some()).unwrap_or(until);
        // The gap nearest to the anchor that needs no sinking, or else the first that the call may have at all.
        let mut gaps = (earliest..=first_follower(at)).rev().chain(earliest..=steps.len());
        let Some((gap, offset)) = gaps.find_map(|gap| Some((gap, self.gap_offset(steps, gap)?))) else {
            return Err(self.stuck(steps[last_leader.unwrap_or(at)].home));
        };

        let start = first_follower(gap).min(at);
        let mut fates = self.sinking(&steps[start..gap])?;
        fates.resize(gap.max(at + 1) - start, Fate::Below);
        fates[at - start] = Fate::Call;
        let mut moved: Vec<_> = fates.into_iter().zip(steps[start..].iter().cloned()).collect();
        moved.sort_by_key(|(fate, _)| *fate);
        let placed = moved.into_iter().map(|(fate, step)| match fate {
            Fate::Call => Step { offset: Some(offset), traffic: self.accesses.traffic(), ..step },
            Fate::Sunk => Step { offset: Some(offset), ..step },
            Fate::Above | Fate::Below => step,
        });
        order.rearrange(start, placed);
        Ok(())
    }

    /// An offset between two steps that runs as often as the anchor does.
    fn gap_offset(&self, steps: &[Step], gap: usize) -> Option<usize> {
        let span = |step: &Step| self.context.kernel.body[step.home].span;
        let after = steps[..gap].last().map(|step| step.offset.unwrap_or(span(step).end()));
        let before = steps.get(gap).map(|step| step.start(self.context.kernel));
        before.into_iter().chain(after).find(|&offset| self.context.control.together(offset, self.anchor))
    }

    /// Which of the steps above the call's gap must move below it.
    fn sinking(&self, steps: &[Step]) -> Result<Vec<Fate>> {
        let (mut read, mut written, mut traffic) = (FxHashSet::default(), FxHashSet::default(), Traffic::default());
        let mut fates = Vec::new();
        // The first store or barrier that sinks, and the access that it must follow.
        let mut first_effect = None;
        for step in steps {
            let follows = self.must_follow(step);
            let depends = step.reads.iter().any(|it| written.contains(it))
                || step.writes.iter().any(|it| written.contains(it) || read.contains(it))
                || step.traffic.conflicts(traffic);
            if step.action == Action::Call(self.index) || (!depends && follows.is_none()) {
                fates.push(Fate::Above);
                continue;
            }
            let before = follows.and_then(Reason::access);
            if step.action == Action::Original && duty(self.context.kernel, step.home).is_some() {
                first_effect.get_or_insert((step.home, before));
            }
            match (self.must_precede(step), first_effect) {
                (None, _) if self.can_move(step) => fates.push(Fate::Sunk),
                (None, _) => return Err(self.stuck(step.home)),
                (Some(Reason::Access(after)), _) => {
                    return Err(self.overtaken(step.home, before.into_iter().chain([after])));
                }
                (Some(Reason::Value), Some((effect, before))) => return Err(self.overtaken(effect, before)),
                (Some(Reason::Value), None) => return Err(self.circular(step.home)),
            }
            read.extend(step.reads.iter().copied());
            written.extend(step.writes.iter().copied());
            traffic = traffic.union(step.traffic);
        }
        Ok(fates)
    }

    fn can_move(&self, step: &Step) -> bool {
        let (module, body) = (self.context.kernel.module, self.context.kernel.body);
        let instruction = &body[step.home];
        let scoped =
            |symbol| matches!(symbol, Symbol::Variable(id) if module[id].owner.is_some_and(|it| it.1 != ScopeId::BODY));
        let pinned =
            step.action == Action::Original && (instruction.effects().branches || instruction.symbols().any(scoped));
        !pinned && self.context.control.together(step.start(self.context.kernel), self.anchor)
    }

    fn overtaken(&self, kept: InstId, accesses: impl IntoIterator<Item = InstId>) -> Error {
        let (kernel, region) = (self.context.kernel, &self.binding.region);
        let what = noun(kernel, kept);
        let mut error = region
            .error(format!("a {what} that stays would be overtaken by `{}`, or would overtake it", self.name()))
            .related(format!("this {what} stays"), kernel.place(kept));
        for access in accesses {
            let side = if access < kept { "before" } else { "after" };
            let note = format!("the native code stands for this {}, which comes {side} it", noun(kernel, access));
            error = error.related(note, kernel.place(access));
        }
        error.help(match region.contains(kept) {
            true => format!(
                "split the cut at the {what}, or write `owns = [\"stores\", \"barriers\"]` \
                 and do both in the native code"
            ),
            false => format!(
                "take the loaded values as tiles or registers, \
                 or widen the region over the {what} and add it to `owns`"
            ),
        })
    }

    fn circular(&self, taken: InstId) -> Error {
        self.binding
            .region
            .error(format!("`{}` takes a value that is computed from what it gives", self.name()))
            .related("it is taken here", self.context.kernel.place(taken))
            .help("remove it from `takes` and compute it in the native code, or split the cut")
    }

    fn stuck(&self, id: InstId) -> Error {
        let kernel = self.context.kernel;
        self.binding
            .region
            .error(format!("there is no place for the call of `{}`", self.name()))
            .related(format!("this {} is on the wrong side of it, and cannot move", noun(kernel, id)), kernel.place(id))
            .help("split the cut there, or take fewer values from later code")
    }
}
