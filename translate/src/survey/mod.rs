//! What has to be known of a whole kernel, with all that it calls, before any of it is lowered.

mod barriers;
mod calls;
mod program;
mod waiting;

pub(crate) use barriers::{BARRIERS, Barriers, RESERVED_BYTES, TABLE_ALIGNMENT, Table};
pub(crate) use calls::{Calls, Inlining};
pub use program::Program;
pub(crate) use program::{Node, PointerId};

use crate::compute::Subnormals;
use splice_ptx::{FuncId, Op, Space};

#[derive(Default)]
pub(crate) struct Survey {
    pub calls: Calls,
    pub barriers: Barriers,
    pub subnormals: Subnormals,
    /// Whether a generic address may lie in shared or local memory.
    pub generic_windows: bool,
    pub matrices: bool,
    /// Warps may wait for each other outside a barrier of the whole block.
    pub independent_warps: bool,
}

impl Survey {
    /// The first root is the kernel, if that is PTX. The others are functions that native code calls.
    pub fn new(program: &Program<'_>, roots: &[FuncId]) -> Self {
        let calls = Calls::new(program, roots);
        let whole_block = roots.first().and_then(|&id| program.module[id].tuning.required_threads).map(threads_in);
        let mut survey = Self::default();
        for body in calls.functions.iter().flat_map(|&id| &program.module[id].body) {
            survey.barriers = survey.barriers.union(Barriers::of(&body.instructions, whole_block));
            survey.independent_warps |= waiting::polls(body) || waiting::splits_at_barriers(body);
            body.instructions.iter().for_each(|instruction| survey.note(instruction.op()));
        }
        survey.independent_warps |= survey.barriers.any_partial();
        Self { calls, ..survey }
    }

    fn note(&mut self, op: Op) {
        self.subnormals = self.subnormals.max(Subnormals::of(op));
        self.matrices |= op.matrix().is_some();
        self.generic_windows |=
            matches!(op, Op::Cvta { space: Space::Shared | Space::Local | Space::Param, from_generic: false, .. });
        self.independent_warps |= matches!(op, Op::Mbarrier { .. });
    }
}

/// The threads in a block of this shape.
pub(crate) fn threads_in(shape: [u32; 3]) -> u64 {
    shape.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}
