//! Lets each call read and write the kernel's own registers wherever nothing comes between.

use super::{Action, Context, Step};
use rustc_hash::{FxHashMap, FxHashSet};
use splice_ptx::RegId;

/// The kernel's register that a call uses in place of each temporary one.
type Replacements = FxHashMap<RegId, RegId>;

/// The steps of `calls` placed calls, less the copies that are not needed.
pub(super) fn coalesced(mut steps: Vec<Step>, calls: usize, context: &Context<'_>) -> Vec<Step> {
    let mut positions = vec![Vec::new(); calls];
    for (position, step) in steps.iter().enumerate() {
        if let Action::Capture(index) | Action::Call(index) | Action::Deliver(index) = step.action {
            positions[index].push(position);
        }
    }
    let mut replacements = Replacements::default();
    for (index, own) in positions.iter().enumerate() {
        if let (Some(&first), Some(&last)) = (own.first(), own.last()) {
            coalesce(&mut steps[first..=last], index, &mut replacements, context);
        }
    }
    steps.retain(|step| is_needed(step, &replacements));
    steps
}

/// `steps` run from the call's first capture to its last delivery.
fn coalesce(steps: &mut [Step], index: usize, replacements: &mut Replacements, context: &Context<'_>) {
    let Some(at) = steps.iter().position(|step| step.action == Action::Call(index)) else { return };
    let offset = steps[at].start(context.kernel);
    let is_direct = |copy: &Step, register| {
        context.control.together(copy.start(context.kernel), offset) && context.kernel.body.is_visible(register, offset)
    };
    let mut found = Vec::new();
    let mut written = FxHashSet::default();
    for step in steps[..at].iter().rev().filter(|step| is_needed(step, replacements)) {
        if step.action == Action::Capture(index) && !written.contains(&step.reads[0]) && is_direct(step, step.reads[0])
        {
            found.push((step.writes[0], step.reads[0]));
        }
        written.extend(step.writes.iter().copied());
    }
    let mut touched = FxHashSet::default();
    for step in steps[at + 1..].iter().filter(|step| is_needed(step, replacements)) {
        if step.action == Action::Deliver(index)
            && !touched.contains(&step.writes[0])
            && is_direct(step, step.writes[0])
        {
            found.push((step.reads[0], step.writes[0]));
        }
        touched.extend(step.reads.iter().chain(&step.writes).copied());
    }
    replacements.extend(found);
    let call = &mut steps[at];
    call.reads.iter_mut().chain(&mut call.writes).for_each(|held| *held = *replacements.get(held).unwrap_or(held));
}

fn is_needed(step: &Step, replacements: &Replacements) -> bool {
    match step.action {
        Action::Capture(_) => !replacements.contains_key(&step.writes[0]),
        Action::Deliver(_) => !replacements.contains_key(&step.reads[0]),
        Action::Original | Action::Call(_) => true,
    }
}
