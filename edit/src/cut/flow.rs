//! Walks back from instructions to those that computed what they read.

use super::Region;
use super::binding::Value;
use crate::kernel::Kernel;
use rustc_hash::FxHashSet;
use splice_ptx::{Def, InstId, Op, Operand, RegId};

/// The instructions whose write a register may hold just before `at`.
pub(super) fn writers(kernel: &Kernel<'_>, at: InstId, register: RegId) -> impl Iterator<Item = InstId> + use<> {
    kernel.flow.reaching(at, register).into_iter().filter_map(|def| if let Def::At(id) = def { Some(id) } else { None })
}

/// The instructions that matter whether or not their results are read.
pub(super) fn effects<'a>(kernel: &Kernel<'a>) -> impl Iterator<Item = InstId> + use<'a> {
    kernel.body.iter().filter(|(_, instruction)| !instruction.effects().is_removable()).map(|(id, _)| id)
}

/// `roots`, and all that is reached from them by going from a reader to each writer of a register for which `follow`
/// is true. It costs only what it reaches.
pub(super) fn walk(
    kernel: &Kernel<'_>,
    roots: impl IntoIterator<Item = InstId>,
    mut follow: impl FnMut(InstId, InstId, RegId) -> bool,
) -> FxHashSet<InstId> {
    let mut reached = FxHashSet::default();
    let mut work: Vec<_> = roots.into_iter().filter(|&id| reached.insert(id)).collect();
    while let Some(reader) = work.pop() {
        for register in kernel.body[reader].reads() {
            let followed = writers(kernel, reader, register).filter(|&writer| follow(reader, writer, register));
            work.extend(followed.filter(|&id| reached.insert(id)));
        }
    }
    reached
}

pub(super) fn live(kernel: &Kernel<'_>) -> FxHashSet<InstId> {
    walk(kernel, effects(kernel), |_, _, _| true)
}

pub(super) fn in_order(instructions: impl IntoIterator<Item = InstId>) -> Vec<InstId> {
    let mut all: Vec<_> = instructions.into_iter().collect();
    all.sort_unstable();
    all
}

/// The code that a native function stands for, whether or not other readers keep it too.
pub(super) struct Slice {
    pub instructions: Vec<InstId>,
    /// The `mma` outside its region whose results it would have to compute again.
    pub foreign: Vec<InstId>,
}

/// `work`, and all that it needs short of the values `taken`.
pub(super) fn slice<'v>(
    kernel: &Kernel<'_>,
    region: &Region<'_>,
    work: &[InstId],
    taken: impl Iterator<Item = &'v Value>,
) -> Slice {
    let mut known = FxHashSet::default();
    let mut copies: Vec<_> = taken.flat_map(|value| value.writers.iter().map(|&id| (id, value.register))).collect();
    while let Some((id, register)) = copies.pop() {
        if known.insert((id, register))
            && let (Op::Mov { .. }, [Operand::Reg(source)]) = (kernel.body[id].op(), kernel.body[id].sources())
        {
            copies.extend(writers(kernel, id, *source).map(|writer| (writer, *source)));
        }
    }
    let is_foreign = |id: InstId| !region.contains(id) && kernel.body[id].op().matrix().is_some();
    let mut foreign: Vec<_> = work.iter().copied().filter(|&id| is_foreign(id)).collect();
    let reached = walk(kernel, work.iter().copied(), |_, writer, register| {
        let unknown = !known.contains(&(writer, register));
        foreign.extend((unknown && is_foreign(writer)).then_some(writer));
        unknown && !is_foreign(writer)
    });
    Slice { instructions: in_order(reached), foreign: in_order(foreign) }
}
