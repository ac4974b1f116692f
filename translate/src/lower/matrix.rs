//! `mma`, `ldmatrix` and `stmatrix`. Most are calls for `splice_warp`; two forms that no matrix unit has are
//! computed here, from values fetched out of other lanes.

use super::Lowering;
use super::memory::in_shared;
use crate::compute::Sources;
use splice_llvm::{F16, F32, F64, I32, Ty, Value};
use splice_ptx::{FloatOp, MatrixLayout, Mma, Rounding, Type};

fn matrices(name: &str, count: u8, trans: bool) -> String {
    format!("{name}.x{count}{}", if trans { ".trans" } else { "" })
}

impl<'u> Lowering<'u> {
    pub(super) fn load_matrices(&self, count: u8, trans: bool, row: Value<'u>) -> Vec<Value<'u>> {
        self.warp(&matrices("ldmatrix", count, trans), I32.times(count.into()), &[in_shared(row)]).elements()
    }

    pub(super) fn store_matrices(&self, count: u8, trans: bool, sources: &Sources<'u>) {
        self.warp(&matrices("stmatrix", count, trans), Ty::Void, &[&[in_shared(sources[0])], sources.all(1)].concat());
    }

    /// D's registers, from those of A, B and C.
    pub(super) fn multiply(&self, mma: Mma, operands: [&[Value<'u>]; 3]) -> Vec<Value<'u>> {
        if mma.round != Rounding::Rn {
            return self.multiply_directed(mma, operands);
        }
        if mma.a == Type::F16 && mma.shape.k == 4 {
            return self.multiply_in_quad_pairs(mma, operands);
        }
        let modifiers = mma.bit_op.map(|op| op.name()).into_iter().chain(mma.satfinite.then_some("satfinite"));
        let name = modifiers.fold(format!("mma.{mma}"), |name, modifier| format!("{name}.{modifier}"));
        let words = operands.concat().into_iter().flat_map(|it| it.view(I32.times(it.ty().bits() / 32)).elements());
        let d_words = u32::from(mma.shape.m * mma.shape.n) * mma.d.bits() / (32 * 32);
        let d = self.warp(&name, I32.times(d_words), &words.collect::<Vec<_>>());
        if mma.d == Type::F64 { d.view(F64.times(d_words / 2)) } else { d }.elements()
    }

    /// f64, as a chain of fused steps in ascending k.
    fn multiply_directed(&self, mma: Mma, [a, b, c]: [&[Value<'u>]; 3]) -> Vec<Value<'u>> {
        let (lane, tiles) = (self.lane(), usize::from(mma.shape.m / 8));
        let element = |(index, c): (usize, &Value<'u>)| {
            let column = (lane & 3) * 2 + index as u32 % 2;
            (0..u32::from(mma.shape.k)).fold(c.view(F64), |sum, k| {
                let step = k as usize / 4;
                let a = self.lane_value(a[index / 2 + tiles * step], (lane & !3) + k % 4);
                let b = self.lane_value(b[step], column * 4 + k % 4);
                self.arithmetic.exact(FloatOp::Fma, mma.round, &[a.view(F64), b.view(F64), sum])
            })
        };
        c.iter().enumerate().map(element).collect()
    }

    /// f16 `m8n8k4`: four products at once, each in lanes 4i to 4i + 3 and the four that are 16 above those.
    fn multiply_in_quad_pairs(&self, mma: Mma, [a, b, c]: [&[Value<'u>]; 3]) -> Vec<Value<'u>> {
        let lane = self.lane();
        let own_line = (lane & 3) | ((lane & 16) >> 2);
        // Element `index` of a fragment, in the lane that is number `holder` of this product's eight.
        let fetch = |fragment: &[Value<'u>], ty: Ty, holder: Value<'u>, index: Value<'u>| {
            let source = (lane & 12) | (holder & 3) | ((holder & 4) << 2);
            let words: Vec<_> = fragment.iter().map(|&word| self.lane_value(word, source)).collect();
            let elements = self.unit.vector(&words).view(ty.times(32 * words.len() as u32 / ty.bits())).elements();
            let chosen = (0..).zip(&elements).fold(elements[0], |so_far, (i, &it)| so_far.unless(index.equals(i), it));
            chosen.to_precision(32)
        };
        // A lane holds either all four k of one row or column, or one k of four.
        let factor = |fragment, along_k, line: Value<'u>, k| match along_k {
            true => fetch(fragment, F16, line, self.word(k)),
            false => fetch(fragment, F16, (line & 4) | k, line & 3),
        };
        let element = |i: u32| {
            let (row, column) = match mma.d {
                Type::F16 => (own_line, self.word(i)),
                _ => ((own_line & 5) | (i & 2), (own_line & 2) | (i & 5)),
            };
            let start = if mma.c == Type::F32 { c[i as usize].view(F32) } else { fetch(c, F16, row, column) };
            let sum = (0..4).fold(start, |sum, k| {
                let a = factor(a, mma.a_layout == MatrixLayout::Row, row, k);
                a.fma(factor(b, mma.b_layout == MatrixLayout::Col, column, k), sum)
            });
            sum.to_precision(mma.d.bits())
        };
        self.unit.vector(&(0..8).map(element).collect::<Vec<_>>()).view(I32.times(mma.d.bits() / 4)).elements()
    }
}
