//! Steps: the small, pre-resolved pieces that arithmetic instructions are decoded into.
//!
//! A plain instruction is one step. Modifiers, scalar sources and half-register results add steps that pass values
//! through temporary rows, so each operation needs just one loop, whatever its encoding. No step can fail.

#[cfg(target_arch = "x86_64")]
pub(crate) mod avx2;
pub(crate) mod cross_lane;
mod lanewise;
pub(crate) mod scalar;
pub(crate) mod spread;

pub(crate) use lanewise::{each_lane, map_lanes};

use crate::alu::Operation;
use crate::host::Routine;
use crate::wave::Wave;

/// A routine of [`avx2`], on hosts that can have one.
macro_rules! by_hand {
    ($routine:ident) => {{
        #[cfg(target_arch = "x86_64")]
        let routine = Some($crate::host::as_wide!($crate::step::avx2::$routine));
        #[cfg(not(target_arch = "x86_64"))]
        let routine = None;
        routine
    }};
}
pub(crate) use by_hand;

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub routine: Routine<Wave, Step>,
    pub operation: &'static Operation,
    pub constant: u64,
    /// Rows or scalar registers, as the routine has it.
    pub result: u16,
    pub sources: [u16; 3],
}

#[inline(always)]
pub(crate) fn run(steps: &[Step], wave: &mut Wave) {
    // Several call sites take fewer branches than one, and their targets are easier to predict.
    let (groups, rest) = steps.as_chunks::<4>();
    for [a, b, c, d] in groups {
        a.routine.call(wave, a);
        b.routine.call(wave, b);
        c.routine.call(wave, c);
        d.routine.call(wave, d);
    }
    rest.iter().for_each(|step| step.routine.call(wave, step));
}
