//! How cards are reported to sum inside a matrix instruction: a few products a step, aligned to a common grid with
//! the low bits dropped. AMD specifies none of it. The rules are those that AMD's rocjitsu fitted to the outputs of
//! a W7900, an R9700 and an MI300X.
//!
//! Every value here is a small integer times a power of two, so f64 holds it exactly. An exponent is kept as its power
//! of two, and called a scale.

use super::columns::{Columns, scale};
use super::element::Unpacked;
use super::layout::Run;
use super::{Element, Product, Workspace};
use crate::float::{Format, Mode, power_of_two};
use crate::host::{as_wide, wide};
use splice_arch::MatrixUnit;

/// A scale below every real one, for when all products are zero.
const NONE: Columns = Columns([power_of_two(-500); 16]);
/// The f32 NaNs 0xffc00a3d and 0xffc00000.
const FROM_A_FACTOR: f64 = f64::from_bits(0xfff8_0147_a000_0000);
const INVALID: f64 = f64::from_bits(0xfff8_0000_0000_0000);

pub(super) struct Card<'a> {
    product: &'a Product,
    /// The products of one step.
    step: usize,
    /// The scales of the least normal A, B and C, which their subnormals count as having.
    least: [f64; 3],
    mode: Mode,
}

/// A product, with the product of its factors' scales.
#[derive(Clone, Copy)]
struct Term {
    value: Columns,
    scale: Columns,
}

fn least_scale(element: Element) -> f64 {
    power_of_two(match element {
        Element::F16 => Format::F16.least_exponent(),
        Element::Fp8(format) => 1 - format.shape().1 as i32,
        _ => Format::F32.least_exponent(),
    })
}

#[inline(always)]
fn largest<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Columns {
    let mut largest = NONE;
    for term in terms {
        largest = largest.max(term.scale);
    }
    largest
}

/// The sum of terms that are first rounded to 24 bits below the largest of them.
#[inline(always)]
fn group<'a>(terms: impl Iterator<Item = &'a Term> + Clone, round: impl Fn(f64) -> f64) -> Columns {
    let (grid, mut sum) = (largest(terms.clone()) * power_of_two(-24), Columns::ZERO);
    for term in terms {
        sum = sum + term.value.snap(grid, &round);
    }
    sum
}

#[inline(always)]
fn flushed(value: f64) -> f64 {
    if value.abs() < f32::MIN_POSITIVE.into() { 0.0 } else { value }
}

wide! {
    fn sum_wide(workspace: &mut Workspace, card: &Card) {
        sum_portably(workspace, card);
    }
}

#[inline(always)]
fn sum_portably(Workspace { factors, sums, .. }: &mut Workspace, card: &Card) {
    let Product { layout, shape, .. } = card.product;
    let mut terms = [Term { value: Columns::ZERO, scale: NONE }; 16];
    for line in &layout.lines {
        for column in (0..shape.side).step_by(16) {
            let (mut sum, width) = (columns(sums, line.sum + column), shape.side.min(16));
            for runs in layout.terms[line.terms].chunks(card.step) {
                sum =
                    card.step(Factors { values: factors, runs, row: line.row, column }, &mut terms[..runs.len()], sum);
            }
            sums[line.sum + column..][..width].copy_from_slice(&sum.0[..width]);
        }
    }
}

#[inline(always)]
fn columns(values: &Unpacked, first: usize) -> Columns {
    Columns(values[first..].as_chunks().0[0])
}

/// The factors of one step.
#[derive(Clone, Copy)]
struct Factors<'a> {
    values: &'a [Unpacked; 2],
    runs: &'a [[Run; 2]],
    row: usize,
    column: usize,
}

impl Factors<'_> {
    #[inline(always)]
    fn get(self, k: usize) -> (f64, Columns) {
        (self.values[0][self.runs[k][0] + self.row], columns(&self.values[1], self.runs[k][1] + self.column))
    }
}

impl<'a> Card<'a> {
    /// None for the instructions that have no report of their own.
    pub fn of(product: &'a Product, mode: Mode) -> Option<Self> {
        let [a, b] = product.factors.map(|factor| factor.element);
        let step = match (product.unit, a) {
            _ if product.sparse.is_some() => return None,
            (_, Element::F32 | Element::Xf32 | Element::F64 | Element::Integer { .. }) => return None,
            (MatrixUnit::Wmma11, _) => 2,
            (MatrixUnit::Wmma12, element) => 64 / element.bits(),
            (MatrixUnit::Mfma, element) => 128 / element.bits(),
        };
        Some(Self { product, step, least: [a, b, product.sum].map(least_scale), mode })
    }

    /// Adds the products of the workspace's factors to its sums.
    pub fn sum(&self, workspace: &mut Workspace) {
        self.product.host.choose(Some(as_wide!(sum_wide)), sum_portably).call(workspace, self);
    }

    /// `terms` is room for the step's products.
    #[inline(always)]
    fn step(&self, factors: Factors, terms: &mut [Term], addend: Columns) -> Columns {
        let Product { unit, sum, saturate, .. } = *self.product;
        let flushes = unit == MatrixUnit::Wmma11 && self.product.factors[0].element == Element::Bf16;
        let mut products = Columns::ZERO;
        for (k, term) in terms.iter_mut().enumerate() {
            let (a, b) = factors.get(k);
            let (a, b) = if flushes { (flushed(a), b.map(flushed)) } else { (a, b) };
            *term = Term { value: b * a, scale: b.map(|b| scale(b, self.least[1])) * scale(a, self.least[0]) };
            products = products + term.value;
        }
        let total = match unit {
            MatrixUnit::Wmma12 => self.rdna4(terms, addend),
            MatrixUnit::Wmma11 => Self::rdna3(terms, addend.map(flushed)),
            MatrixUnit::Mfma => self.cdna3(terms, addend),
        };
        let single = total.map(|total| (total as f32).into());
        let single = if unit == MatrixUnit::Wmma11 { single.map(flushed) } else { single };
        let narrowed = match sum {
            Element::F16 => total.map(|total| sum.decode(sum.encode(total, self.mode, saturate))),
            Element::Bf16 => single.map(|single| f32::from_bits((single as f32).to_bits() & 0xffff_0000).into()),
            _ => single,
        };
        // A zero is always +0.
        let result = narrowed + Columns::ZERO;
        let finite = (products + addend).0.iter().fold(true, |all, sum| all & sum.is_finite());
        if finite { result } else { self.with_specials(result, factors, products, addend) }
    }

    /// Replaces the columns that have met an infinity or a NaN.
    #[cold]
    fn with_specials(&self, mut result: Columns, factors: Factors, products: Columns, addend: Columns) -> Columns {
        let e5m2 =
            self.product.factors.iter().any(|it| matches!(it.element, Element::Fp8(format) if format.shape().0 == 2));
        for (column, result) in result.0.iter_mut().enumerate() {
            let (products, addend) = (products.0[column], addend.0[column]);
            let mut pairs = (0..factors.runs.len()).map(|k| factors.get(k));
            *result = match products + addend {
                sum if sum.is_finite() => continue,
                sum if sum.is_infinite() => sum,
                _ if self.product.unit == MatrixUnit::Mfma => INVALID,
                _ if pairs.any(|(a, b)| a.is_nan() || b.0[column].is_nan()) => FROM_A_FACTOR,
                _ if addend.is_nan() && !products.is_nan() => addend,
                _ if e5m2 => FROM_A_FACTOR,
                _ => INVALID,
            };
        }
        result
    }

    /// Two groups, each floored to its own grid, and then with C to a common one.
    #[inline(always)]
    fn rdna4(&self, terms: &[Term], addend: Columns) -> Columns {
        let least = self.least[2];
        let grid = (largest(terms) * power_of_two(-24)).max(addend.map(|c| scale(c, least)) * power_of_two(-26));
        let mut sum =
            addend.zip(grid, |c, grid| if (c.abs() < grid) & (grid > least) { 0.0 } else { c }).snap(grid, f64::floor);
        for terms in terms.chunks(self.step / 2) {
            sum = sum + group(terms.iter(), f64::floor).snap(grid, f64::floor);
        }
        sum
    }

    /// Magnitudes are cut, and those of the other sign than C are complemented, not negated.
    #[inline(always)]
    fn rdna3(terms: &[Term], addend: Columns) -> Columns {
        let mut top = addend.map(f64::abs);
        for term in terms {
            top = top.max(term.value.map(f64::abs));
        }
        let grid = (largest(terms) * power_of_two(-24)).max(top.map(|top| scale(top, 0.0)) * power_of_two(-26));
        let mut sum = addend.snap(grid, f64::trunc);
        for Term { value, .. } in terms {
            let opposed = |value: f64, c: f64| (value != 0.0) & ((value < 0.0) != (c < 0.0));
            let units = value.zip(addend, |value, c| if opposed(value, c) { 1f64.copysign(value) } else { 0.0 });
            sum = sum + value.snap(grid, f64::trunc) + units.zip(grid, |units, grid| units * grid);
        }
        sum
    }

    /// Products are cut 24 bits below the largest of their group: all of them, or for FP8 the even and the odd.
    #[inline(always)]
    fn cdna3(&self, terms: &[Term], addend: Columns) -> Columns {
        let (groups, top) = (16 / self.product.factors[0].element.bits(), largest(terms));
        let mut products = Columns::ZERO;
        for first in 0..groups {
            products = products
                + group(terms[first..].iter().step_by(groups), f64::trunc).snap(top * power_of_two(-24), f64::floor);
        }
        let larger = top.max(addend.map(|c| scale(c, self.least[2])));
        products.snap(larger * power_of_two(-32), f64::floor) + addend.snap(larger * power_of_two(-24), f64::floor)
    }
}
