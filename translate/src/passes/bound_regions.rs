//! Cuts long blocks into regions for LLVM's scheduler, whose time grows with the square of a region's length.

use super::PRODUCTS;
use splice_llvm::{I32, LLVMOpcode, Unit, Value};

/// Long enough to hide the latency of loads, and to leave the loops of ordinary kernels whole.
pub(super) const REGION_LENGTH: usize = 4000;
/// In a longer block of matrix work. Given more room, the scheduler starts products far ahead of their use, and the
/// wide sums that it then holds go to scratch.
const MATRIX_REGION_LENGTH: usize = 400;
const HASTY_REGION_LENGTH: usize = 100;

pub(crate) fn bound_regions(unit: &Unit, hasty: bool) {
    for block in unit.definitions().into_iter().flat_map(Value::blocks) {
        let instructions = block.instructions();
        let wanted = match instructions.len() > REGION_LENGTH {
            _ if hasty => HASTY_REGION_LENGTH,
            true if instructions.iter().any(|&it| it.calls_any(&PRODUCTS)) => MATRIX_REGION_LENGTH,
            true => REGION_LENGTH,
            false => continue,
        };
        let mut length = 0;
        for instruction in instructions.into_iter().filter(|it| !it.is(LLVMOpcode::LLVMPHI)) {
            length += 1;
            let starts_work = || instruction.is(LLVMOpcode::LLVMLoad) || instruction.calls_any(&PRODUCTS);
            if length >= wanted && starts_work() || length >= 3 * wanted {
                unit.enter_before(instruction);
                unit.intrinsic("llvm.amdgcn.sched.barrier", &[], &[unit.zero(I32)]);
                length = 0;
            }
        }
    }
}
