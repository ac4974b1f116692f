//! f64 on targets whose matrix unit lacks it: a chain of fused multiply-adds along k.

use super::pairing::{Product, registers};
use crate::pipeline::Lowering;
use crate::route::Gather;
use splice_llvm::Value;

/// The words of D. Each lane holds rows g and g + 8 of columns 2t and 2t + 1; register r of lane 4g + t holds
/// k = 4r + t, of A's row g and of B's column g.
pub(super) fn multiply<'u>(lowering: &mut Lowering<'u>, product: &Product<'u>) -> Vec<Value<'u>> {
    let Lowering { wave, gathers, .. } = lowering;
    let form = product.form;
    let [a_numbers, b_numbers, mut sums] = [&product.a, &product.b, &product.c].map(|words| registers(words, form.a));
    for k in 0..form.k {
        let mut read = |register: Value<'u>, group: &dyn Fn(usize) -> usize| {
            gathers.build(&Gather::in_warp(wave, |lane| (register, 4 * group(lane) + k % 4)))
        };
        let rows = [0, 1].map(|half| read(a_numbers[2 * (k / 4) + half], &|lane| lane / 4));
        let columns = [0, 1].map(|odd| read(b_numbers[k / 4], &|lane| 2 * (lane % 4) + odd));
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum = rows[index / 2].fma(columns[index % 2], *sum);
        }
    }
    sums.into_iter().flat_map(Value::words).collect()
}
