//! Aligns shared arrays for the widest access. The back end does that too, but after LLVM has worked out which
//! accesses are aligned, so neighbouring words would go as two, with twice the bank conflicts.

use splice_llvm::{Memory, Ty, Unit};

const WIDEST_ACCESS: u64 = 16;

pub(crate) fn align_shared(unit: &Unit) {
    for array in unit.variables().into_iter().filter(|it| it.ty() == Ty::Pointer(Memory::LDS)) {
        // Any other size could need padding.
        if array.variable_bytes().is_multiple_of(WIDEST_ACCESS) {
            array.aligned(array.alignment().max(WIDEST_ACCESS as u32));
        }
    }
}
