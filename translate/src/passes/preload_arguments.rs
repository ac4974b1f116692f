//! Has a kernel start with its first parameters in scalar registers, so that it does not wait for them.

use splice_arch::Facts;
use splice_llvm::{Unit, Value};

/// Sixteen registers can be set at the start, and two of them point at the parameters.
const ROOM: u32 = 14 * 32;

pub(crate) fn preload_arguments(unit: &Unit, facts: &Facts) {
    for kernel in unit.definitions().into_iter().filter(|it| facts.preloads_arguments && it.is_kernel()) {
        let mut end = 0u32;
        let fits = |(index, parameter): &(usize, Value<'_>)| {
            let bits = parameter.ty().total_bits();
            end = end.next_multiple_of(bits.max(1)) + bits;
            matches!(bits, 32 | 64) && end <= ROOM && kernel.parameter_attribute(*index, "byref").is_none()
        };
        let leading: Vec<_> = kernel.parameters().into_iter().enumerate().take_while(fits).collect();
        let count = leading.iter().rposition(|(_, it)| !it.users().is_empty()).map_or(0, |last| last + 1);
        (0..count).for_each(|index| kernel.set_parameter_flag(index, "inreg"));
    }
}
