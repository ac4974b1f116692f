//! `wmma`, as plain accesses and `mma`. A fragment is a row of `mma` fragments, as on NVIDIA's hardware since sm_80,
//! where programs do depend on it. `m8n32` is computed as its transpose.

use super::Lowering;
use crate::compute::Sources;
use splice_arch::Layout;
use splice_llvm::{F16, F32, Ty, Value};
use splice_ptx::{Fragment, MatrixLayout, MatrixRole, Mma, Shape, Type};

/// The shape of one `mma`, and how many of them lie down and across the (transposed) product.
fn tiling(shape: Shape) -> (Shape, u32, u32) {
    let (m, n) = (shape.m.max(shape.n), shape.m.min(shape.n));
    let tile = Shape { m: m.min(16), n: 8, k: shape.k };
    (tile, (m / tile.m).into(), (n / 8).into())
}

fn is_transposed(shape: Shape) -> bool {
    shape.n > shape.m
}

/// Where a fragment's elements lie in memory, counted in elements.
struct Placement<'u> {
    /// Of this lane's first element.
    lane: Value<'u>,
    /// For each element of the fragment, the lines and the places along a line that it lies from the first.
    elements: Vec<(u32, u32)>,
    stride: Value<'u>,
    bits: u32,
}

impl<'u> Placement<'u> {
    fn new(fragment: Fragment, lane: Value<'u>, stride: Option<Value<'u>>) -> Self {
        let ((tile, down, across), bits) = (tiling(fragment.shape), fragment.ty.bits());
        let (transposed, m, k) = (is_transposed(fragment.shape), u32::from(tile.m), u32::from(tile.k));
        let (layout, down, across) = match (fragment.role, transposed) {
            (MatrixRole::A, false) | (MatrixRole::B, true) => (Layout::ptx_a(m, k, bits), down, 1),
            (MatrixRole::A | MatrixRole::B, _) => (Layout::ptx_b(k, bits), 1, across),
            _ => (Layout::ptx_d(m), down, across),
        };
        let by_rows = fragment.layout == MatrixLayout::Row;
        let in_memory = |(row, column)| if by_rows != transposed { (row, column) } else { (column, row) };
        let (rows, columns) = fragment.shape.of(fragment.role);
        let stride = stride.unwrap_or(lane.like(if by_rows { columns } else { rows }));
        let mut elements = Vec::new();
        for (top, left) in (0..down).flat_map(|i| (0..across).map(move |j| (i * m, j * 8))) {
            let positions = (0..layout.elements_per_lane()).map(|element| layout.position(0, element));
            elements.extend(positions.map(|(row, column)| in_memory((top + row, left + column))));
        }
        // The two low bits of the lane step one way, and the three high ones another.
        let step = |first_lane| {
            let (lines, places) = in_memory(layout.position(first_lane, 0));
            stride * lines + places
        };
        Self { lane: (lane & 3) * step(1) + (lane >> 2) * step(4), elements, stride, bits }
    }

    /// Runs of elements that lie side by side and fill at most two registers: the pointer and width of each.
    fn runs(&self, base: Value<'u>) -> Vec<(Value<'u>, u32)> {
        let (lines, first) = self.elements[0];
        let adjacent = (0..).zip(&self.elements).take_while(|&(i, &it)| it == (lines, first + i)).count();
        let length = adjacent.min(64 / self.bits as usize).max(1);
        let in_bytes = |count: Value<'u>| if self.bits < 8 { count / (8 / self.bits) } else { count * (self.bits / 8) };
        let start = base.offset(in_bytes(self.lane));
        let pointer = |&(lines, places): &(u32, u32)| {
            (start.offset(in_bytes(self.stride) * lines).offset(places * self.bits / 8), length as u32 * self.bits)
        };
        self.elements.iter().step_by(length).map(pointer).collect()
    }
}

impl<'u> Lowering<'u> {
    pub(super) fn load_fragment(&self, fragment: Fragment, sources: &Sources<'u>) -> Vec<Value<'u>> {
        let placement = Placement::new(fragment, self.lane(), sources.optional(1));
        let register_bits = placement.bits.max(32);
        let pieces = placement.runs(sources[0]).into_iter().flat_map(|(pointer, bits)| {
            let piece = bits.min(register_bits);
            pointer.load(Ty::Int(piece, bits / piece)).aligned(bits / 8).elements()
        });
        let pieces: Vec<_> = pieces.collect();
        let registers = pieces.chunks((register_bits / pieces[0].ty().bits()) as usize);
        let registers: Vec<_> = registers.map(|pieces| self.unit.vector(pieces).to_word()).collect();
        // An f16 A or B always has eight registers, and repeats itself to fill them.
        let repeats = fragment.ty == Type::F16 && fragment.role < MatrixRole::C;
        registers.iter().copied().cycle().take(if repeats { 8 } else { registers.len() }).collect()
    }

    pub(super) fn store_fragment(&self, fragment: Fragment, sources: &Sources<'u>) {
        let runs = Placement::new(fragment, self.lane(), sources.optional(2)).runs(sources[0]);
        let (bits, register_bits) = (runs[0].1, sources[1].ty().bits());
        let piece = bits.min(register_bits);
        let pieces: Vec<_> =
            sources.all(1).iter().flat_map(|it| it.view(Ty::Int(piece, register_bits / piece)).elements()).collect();
        for ((pointer, _), pieces) in runs.into_iter().zip(pieces.chunks((bits / piece) as usize)) {
            pointer.store(self.unit.vector(pieces)).aligned(bits / 8);
        }
    }

    pub(super) fn multiply_fragments(&self, mma: Mma, sources: &Sources<'u>) -> Vec<Value<'u>> {
        let (shape, down, across) = tiling(mma.shape);
        let (mut a, mut b) = ((mma.a, sources.all(0)), (mma.b, sources.all(1)));
        if is_transposed(mma.shape) {
            std::mem::swap(&mut a, &mut b);
        }
        let registers = |lines: u16| (u32::from(lines * shape.k) * mma.a.bits() / (32 * mma.a.bits().max(32))) as usize;
        // `mma` has one type for C and D, so a product that mixes them is computed in f32.
        let sum = if mma.c == mma.d { mma.d } else { Type::F32 };
        let widen = |word: &Value<'u>| word.view(F16.times(2)).to_precision(32).to_bits().elements();
        let c = if mma.c == sum { sources.all(2).to_vec() } else { sources.all(2).iter().flat_map(widen).collect() };
        let satfinite = mma.satfinite && !sum.is_float();
        let tile = Mma {
            shape,
            a: a.0,
            b: b.0,
            c: sum,
            d: sum,
            a_layout: MatrixLayout::Row,
            b_layout: MatrixLayout::Col,
            satfinite,
            ..mma
        };
        let mut accumulators = c.chunks(c.len() / (down * across) as usize);
        let mut d = Vec::new();
        for a in a.1.chunks(registers(shape.m)).take(down as usize) {
            for (b, c) in b.1.chunks(registers(shape.n)).take(across as usize).zip(&mut accumulators) {
                d.extend(self.multiply(tile, [a, b, c]));
            }
        }
        if mma.d == sum {
            return d;
        }
        d.chunks(2).map(|pair| self.unit.vector(pair).view(F32.times(2)).to_precision(16)).collect()
    }
}
