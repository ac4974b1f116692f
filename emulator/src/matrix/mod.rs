//! The matrix units: D = A * B + C.

mod columns;
mod element;
mod hardware;
mod layout;

pub(crate) use element::Element;
pub(crate) use layout::Layout;

use crate::fault::Stop;
use crate::host::{Host, Routine, as_wide, wide};
use crate::wave::Wave;
use crate::{FaultKind, MatrixModel};
use element::{Unpacked, VALUES};
use hardware::Card;
use layout::Line;
use splice_arch::MatrixUnit;

/// `blocks` independent products of `side` x `depth` by `depth` x `side`.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub side: usize,
    pub depth: usize,
    pub blocks: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Factor {
    pub first: u16,
    pub registers: u16,
    pub element: Element,
    /// Whether to negate the even elements, and the odd ones.
    pub negate: [bool; 2],
}

/// An A that holds two of every four elements. A lane's indices place its elements among those of B in that lane.
#[derive(Clone, Copy)]
pub(crate) struct Sparse {
    /// A row, and the bit at which its indices begin.
    pub indices: u16,
    pub shift: u32,
}

impl Sparse {
    /// Spreads a lane's `elements` over twice as many.
    #[inline(never)]
    fn expand(self, wave: &Wave, elements: usize, values: &mut Unpacked) {
        for lane in 0..wave.lanes() {
            let (indices, mut dense) = (wave.lane(self.indices, lane) >> self.shift, [0.0; 32]);
            for element in 0..elements {
                dense[element / 2 * 4 + (indices >> (2 * element) & 3) as usize] += values[element * 64 + lane];
            }
            (0..2 * elements).for_each(|element| values[element * 64 + lane] = dense[element]);
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Addend {
    Registers(u16),
    Constant(f64),
}

/// A matrix instruction.
pub(crate) struct Product {
    pub unit: MatrixUnit,
    pub shape: Shape,
    pub layout: std::sync::Arc<Layout>,
    pub factors: [Factor; 2],
    pub sparse: Option<Sparse>,
    pub addend: Addend,
    pub negate_addend: bool,
    pub absolute_addend: bool,
    /// The type of C and D.
    pub sum: Element,
    pub result: u16,
    pub saturate: bool,
    pub host: Host,
}

/// Room for one instruction's operands.
#[repr(align(64))]
pub(crate) struct Workspace {
    factors: [Unpacked; 2],
    sums: Unpacked,
    model: MatrixModel,
}

impl Workspace {
    #[inline(never)]
    pub fn new(model: MatrixModel) -> Box<Self> {
        Box::new(Self { factors: [[0.0; _]; 2], sums: [0.0; _], model })
    }
}

wide! {
    fn multiply_wide((wave, workspace): &mut (&mut Wave, &mut Workspace), product: &Product) {
        product.multiply(wave, workspace, f64::mul_add);
    }
}

/// The products that come here are exact in f64, so it makes no difference whether they are fused.
fn multiply_portably((wave, workspace): &mut (&mut Wave, &mut Workspace), product: &Product) {
    product.multiply(wave, workspace, |a, b, c| a * b + c);
}

impl Product {
    /// MFMA runs in every lane, whatever EXEC is. WMMA must have them all.
    pub fn execute(&self, wave: &mut Wave, workspace: &mut Workspace) -> Result<(), Stop> {
        let exec = wave.exec();
        if exec == wave.all_lanes() || exec != 0 && self.unit == MatrixUnit::Mfma {
            let routine: Routine<_, _> = self.host.choose(Some(as_wide!(multiply_wide)), multiply_portably);
            routine.call(&mut (wave, workspace), self);
        } else if exec != 0 {
            let message = format!("WMMA needs every lane, but EXEC is {exec:#010x} (partial EXEC)");
            return Err(Stop::fault(FaultKind::PartialExec, message).in_lane(exec.trailing_ones() as usize));
        }
        Ok(())
    }

    #[inline(always)]
    fn multiply(&self, wave: &mut Wave, workspace: &mut Workspace, fma: impl Fn(f64, f64, f64) -> f64) {
        let Layout { sum_registers, shares_registers, .. } = *self.layout;
        let Workspace { factors: [a, b], sums, .. } = workspace;
        let elements = usize::from(sum_registers) * 32 / self.sum.bits();
        let [first, second] = self.factors.map(|factor| (factor.element, factor.first, factor.registers));
        let addend = match self.addend {
            Addend::Registers(first) => (self.sum, first, sum_registers),
            Addend::Constant(value) => {
                sums[..64 * elements].fill(value);
                (self.sum, 0, 0)
            }
        };
        for ((element, first, registers), into) in [(first, &mut *a), (second, &mut *b), (addend, &mut *sums)] {
            element.unpack(wave, first, registers, into);
        }
        if self.negate_addend || self.absolute_addend || self.factors.iter().any(|factor| factor.negate != [false; 2]) {
            self.apply_signs([a, b], sums);
        }
        if let Some(sparse) = self.sparse {
            sparse.expand(wave, usize::from(self.factors[0].registers) * 32 / self.factors[0].element.bits(), a);
        }
        let narrow = self.factors[0].element.bits() < 32 || self.factors[0].element == Element::Xf32;
        let card = if workspace.model == MatrixModel::Hardware { Card::of(self, wave.mode) } else { None };
        match card {
            Some(card) => card.sum(workspace),
            None if narrow && self.shape.side >= 16 => {
                self.layout.lines.as_chunks().0.iter().for_each(|lines| self.sum_lines(lines, a, b, sums, &fma));
            }
            None => self.sum_each(a, b, sums),
        }
        let skipped = if shares_registers { self.layout.lines[0].sum / 64 % 2 } else { 0 };
        for element in (skipped..elements).step_by(1 + usize::from(shares_registers)) {
            self.sum.pack(wave, self.result, element, &workspace.sums, self.saturate);
        }
    }

    #[inline(never)]
    fn apply_signs(&self, factors: [&mut Unpacked; 2], sums: &mut Unpacked) {
        for (values, factor) in factors.into_iter().zip(self.factors) {
            let negated = values.chunks_mut(64).enumerate().filter(|(element, _)| factor.negate[element % 2]);
            negated.flat_map(|(_, lanes)| lanes).for_each(|value| *value = -*value);
        }
        let sign = if self.negate_addend { -1.0 } else { 1.0 };
        sums.iter_mut().for_each(|sum| *sum = sign * if self.absolute_addend { sum.abs() } else { *sum });
    }

    /// The ideal sums of two lines that take the same terms, 16 columns at a time: eight vectors of sums under way.
    #[inline(always)]
    fn sum_lines(
        &self,
        lines: &[Line; 2],
        a: &Unpacked,
        b: &Unpacked,
        sums: &mut Unpacked,
        fma: &impl Fn(f64, f64, f64) -> f64,
    ) {
        for column in (0..self.shape.side).step_by(16) {
            let mut totals = [[0.0; 16]; 2];
            for &[a_run, b_run] in &self.layout.terms[lines[0].terms] {
                // The remainders change nothing, but spare the checks of bounds.
                let (left, right) = (
                    lines.each_ref().map(|line| a[(a_run + line.row) % VALUES]),
                    &b[(b_run + column) % VALUES..][..16],
                );
                for index in 0..16 {
                    totals[0][index] = fma(left[0], right[index], totals[0][index]);
                    totals[1][index] = fma(left[1], right[index], totals[1][index]);
                }
            }
            for (line, totals) in lines.iter().zip(&totals) {
                sums[line.sum + column..][..16].iter_mut().zip(totals).for_each(|(sum, total)| *sum += total);
            }
        }
    }

    /// The ideal sums of any shape, one element at a time.
    #[inline(never)]
    fn sum_each(&self, a: &Unpacked, b: &Unpacked, sums: &mut Unpacked) {
        for (line, column) in
            self.layout.lines.iter().flat_map(|line| (0..self.shape.side).map(move |column| (line, column)))
        {
            let terms =
                self.layout.terms[line.terms].iter().map(|[a_run, b_run]| (a[a_run + line.row], b[b_run + column]));
            let sum = &mut sums[line.sum + column];
            *sum = match self.factors[0].element {
                // The f32 and f64 instructions are chains of fused multiply-adds.
                Element::F32 => terms.fold(*sum as f32, |sum, (a, b)| (a as f32).mul_add(b as f32, sum)).into(),
                Element::F64 => terms.fold(*sum, |sum, (a, b)| a.mul_add(b, sum)),
                _ => terms.fold(0.0, |total, (a, b)| total + a * b) + *sum,
            };
        }
    }
}
