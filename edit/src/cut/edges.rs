//! Finds where in a kernel a region's `from` and `to` stand.

use crate::kernel::Kernel;
use crate::recipe::Edge;
use regex_lite::Regex;
use splice_ptx::{InstId, LabelKind, Op};
use splice_support::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    From,
    To,
}

/// The kernel's end, short of a last `ret`: branches from outside a region may still need that.
pub(super) fn kernel_end(kernel: &Kernel<'_>) -> usize {
    let instructions = &kernel.body.instructions;
    let returns =
        instructions.last().is_some_and(|last| matches!(last.op(), Op::Ret | Op::Exit) && last.guard.is_none());
    instructions.len() - usize::from(returns)
}

/// The index of the instruction that an edge stands before.
pub(super) fn position(edge: &Edge, side: Side, kernel: &Kernel<'_>) -> Result<usize> {
    Ok(match (edge, side) {
        (Edge::Limit, Side::From) => 0,
        (Edge::Limit, Side::To) => kernel_end(kernel),
        (Edge::Phase(number), Side::From) => kernel.phase(*number)?.last().index() + 1,
        (Edge::Phase(number), Side::To) => kernel.phase(*number)?.first().index(),
        (Edge::Label(name), _) => label(name, kernel)?.index(),
        (Edge::Pattern { pattern, nth }, _) => matching(pattern, *nth, kernel)?.index() + usize::from(side == Side::To),
    })
}

fn label(name: &str, kernel: &Kernel<'_>) -> Result<InstId> {
    let body = kernel.body;
    match body.labels_named(name).collect::<Vec<_>>()[..] {
        [only] => Ok(body[only].position),
        [] => {
            let known = body.labels.iter().filter(|label| label.kind == LabelKind::Code).map(|label| &label.name);
            Err(Error::new(format!("`{}` has no label `{name}`", kernel.function().name)).suggest(name, known))
        }
        [_, second, ..] => Err(Error::new(format!("several scopes have a label `{name}`"))
            .related("this is the second", kernel.module.place(body[second].span))
            .help("use a `pattern`")),
    }
}

fn matching(pattern: &Regex, nth: Option<i32>, kernel: &Kernel<'_>) -> Result<InstId> {
    let found: Vec<_> = kernel.body.range().iter().filter(|&id: &InstId| pattern.is_match(&kernel.text(id))).collect();
    let count = found.len();
    let index = match nth {
        _ if count == 0 => {
            return Err(Error::new(format!("no instruction matches `{pattern}`"))
                .help("an instruction is matched with its guard, and with one space for each run of blanks"));
        }
        None if count > 1 => {
            return Err(Error::new(format!("{count} instructions match `{pattern}`"))
                .related("this is the first", kernel.place(found[0]))
                .help("choose one with `nth`: 1 is the first, -1 the last"));
        }
        None => Some(0),
        Some(nth @ 1..) => Some(nth as usize - 1),
        Some(nth) => count.checked_sub(nth.unsigned_abs() as usize),
    };
    index.and_then(|index| found.get(index).copied()).ok_or_else(|| {
        Error::new(format!("only {count} instructions match `{pattern}`")).help(format!("`nth` may be 1 to {count}"))
    })
}
