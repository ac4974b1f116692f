//! One or two `mma` as a tile on the matrix unit. Every route here is derived from the unit's layouts.

use super::form::Element;
use super::pairing::{Product, registers};
use super::saturation;
use super::units::Instruction;
use super::widen::Operands;
use crate::Numerics;
use crate::pipeline::Lowering;
use crate::route::{Gather, Gathers};
use crate::wave::{Packing, Wave};
use rustc_hash::FxHashMap;
use splice_arch::Layout;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{F16, F32, I32, Unit, Value};

/// For the type and the words of a tile's results, the unit's sums that they came from, for each warp.
pub(super) type Unrounded<'u> = FxHashMap<(Element, Vec<Value<'u>>), Vec<Value<'u>>>;

/// The results of `calls`, as words.
pub(super) fn multiply<'u>(
    lowering: &mut Lowering<'u>,
    calls: &[Value<'u>],
    operands: Operands<'u>,
    unrounded: &mut Unrounded<'u>,
) -> Vec<Vec<Value<'u>>> {
    let Lowering { ir, wave, gathers, options, .. } = lowering;
    let products: Vec<_> = calls.iter().map(|&call| Product::of(call)).collect();
    let form = products[0].form;
    let fast = form.fast || options.numerics == Numerics::Fast;
    let mut tile = Tile::new(ir, wave, gathers, operands.instruction);

    let c_words: Vec<_> = products.iter().flat_map(|product| product.c.clone()).collect();
    let from_zero = c_words.iter().all(|word| word.constant() == Some(0));
    let adds_last = !fast && !from_zero && (form.c, form.d) == (Element::F16, Element::F16);
    let carried = fast && form.c == Element::F16 || form.c == Element::S32;
    let start = unrounded.get(&(form.c, c_words)).filter(|_| carried).cloned();
    let start = start.unwrap_or_else(|| tile.sums_in(&products, form.c));
    let [a_rows, b_rows] = [&operands.a, &operands.b].map(|steps| tile.exchange_all(steps));
    let sums: Vec<_> = (start.into_iter().enumerate())
        .map(|(warp, start)| {
            let saturates = form.saturates && form.d == Element::S32;
            let first = if saturates || adds_last { ir.zero(start.ty()) } else { start };
            match tile.accumulate(warp, &a_rows, &b_rows, first) {
                product if saturates => saturation::add(start, product),
                product if adds_last => tile.add_halves(product, start),
                sums => sums,
            }
        })
        .collect();
    let results = tile.sums_out(&sums, form.d, calls.len());
    if matches!(form.d, Element::F16 | Element::S32) {
        unrounded.insert((form.d, results.concat()), sums);
    }
    results
}

struct Tile<'a, 'u> {
    ir: &'u Unit,
    wave: &'a Wave,
    gathers: &'a mut Gathers<'u>,
    instruction: Instruction,
    sums: Layout,
}

/// Where the row layout keeps a column of registers, four to a step: which of the exchanged pair, and in which
/// PTX lane. `line` is a row of A, C or D, or a column of B: its bit 0 chooses within PTX's pair of registers,
/// and the rest is the lane's group.
fn in_rows(line: usize, column: usize) -> (usize, usize) {
    (column & 1, 4 * (line >> 1) + (column & 2) + (line & 1))
}

impl<'a, 'u> Tile<'a, 'u> {
    fn new(ir: &'u Unit, wave: &'a Wave, gathers: &'a mut Gathers<'u>, instruction: Instruction) -> Self {
        Self { ir, wave, gathers, instruction, sums: instruction.sum_layout() }
    }

    fn warps(&self) -> usize {
        if self.wave.packing == Packing::Double { 2 } else { 1 }
    }

    /// The hardware lane in which `reader` finds a warp's PTX lane.
    fn lane(&self, warp: usize, ptx: usize, reader: usize) -> usize {
        self.wave.hardware(ptx, if self.wave.packing == Packing::Double { 32 * warp } else { reader })
    }

    /// Which line of B goes to a row of the unit's first operand. The order is ours to choose: the bit that the
    /// unit turns into bit 4 of D's lane must be the one that the row layout has there, the highest.
    fn b_line(&self, row: usize) -> usize {
        let bit = self.sums.lane_bases()[4].0 as usize;
        if (row & bit == 0) == (row & 8 == 0) { row } else { row ^ bit ^ 8 }
    }

    fn exchange_all(&mut self, pairs: &[[Value<'u>; 2]]) -> Vec<[Value<'u>; 2]> {
        pairs.iter().map(|&pair| self.gathers.exchange(self.wave, pair)).collect()
    }

    fn accumulate(&mut self, warp: usize, a: &[[Value<'u>; 2]], b: &[[Value<'u>; 2]], start: Value<'u>) -> Value<'u> {
        let width = self.instruction.row_registers();
        (0..4 * a.len()).step_by(width).fold(start, |sums, first| {
            let b = self.operand(warp, b, first, Self::b_line);
            let a = self.operand(warp, a, first, |_, row| row);
            self.instruction.emit(&b, &a, sums)
        })
    }

    /// Adds a C that was widened from f16, for a D that will be rounded to it. As a multiply-add by a one that LLVM
    /// cannot see, the widening, the sum and the rounding are a single `v_fma_mix`.
    fn add_halves(&self, product: Value<'u>, c: Value<'u>) -> Value<'u> {
        let one = self.ir.float(F32, 1.0).apply("llvm.arithmetic.fence", &[]);
        let sum = |index| product.element(index).fma(one, c.element(index));
        self.ir.vector(&(0..self.sums.elements_per_lane()).map(sum).collect::<Vec<_>>())
    }

    /// One instruction's registers of A or B, from register column `first` on; zero past the end of k.
    fn operand(
        &mut self,
        warp: usize,
        rows: &[[Value<'u>; 2]],
        first: usize,
        line: fn(&Self, usize) -> usize,
    ) -> Vec<Value<'u>> {
        let (layout, packed) = (self.instruction.operand_layout(), self.instruction.packed());
        let registers = (0..layout.elements_per_lane()).step_by(packed).map(|element| {
            let gather = Gather::new(self.wave, |reader| {
                let (row, k) = layout.position(reader as u32, element);
                let column = first + k as usize / packed;
                let (index, lane) = in_rows(line(self, row as usize), column);
                (
                    rows.get(column / 4).map_or(self.ir.zero(rows[0][0].ty()), |pair| pair[index]),
                    self.lane(warp, lane, reader),
                )
            });
            self.gathers.build(&gather)
        });
        registers.collect()
    }

    /// What a hardware lane's element of the sums is: which `mma`, which line, and which of its 8 columns.
    fn meaning(&self, lane: usize, element: usize) -> (usize, usize, usize) {
        let (row, line) = self.sums.position(lane as u32, element as u32);
        let b_line = self.b_line(row as usize);
        (b_line & 1, line as usize, b_line >> 1)
    }

    /// The elements of the sums that travel in one register: neighbouring columns for f16, else each alone.
    fn bundles(&self, element: Element) -> Vec<Vec<usize>> {
        let all = 0..self.sums.elements_per_lane() as usize;
        if element != Element::F16 {
            return all.map(|alone| vec![alone]).collect();
        }
        let step = all.clone().find(|&other| self.meaning(0, other) == (0, 0, 1)).expect("a lane holds column pairs");
        all.filter(|low| low & step == 0).map(|low| vec![low, low | step]).collect()
    }

    /// C as the unit's sums, for each warp.
    fn sums_in(&mut self, products: &[Product<'u>], element: Element) -> Vec<Value<'u>> {
        let (ir, ty) = (self.ir, self.instruction.sum_type());
        let mut rows = Vec::new();
        for product in products {
            let registers = registers(&product.c, element);
            let (upper, lower) = registers.split_at(registers.len() / 2);
            rows.push(self.exchange_all(&upper.iter().zip(lower).map(|(&x, &y)| [x, y]).collect::<Vec<_>>()));
        }
        let bundles = self.bundles(element);
        let sums = (0..self.warps()).map(|warp| {
            let mut sums = vec![ir.zero(ty); self.sums.elements_per_lane() as usize];
            for bundle in &bundles {
                let gather = Gather::new(self.wave, |reader| {
                    let (product, line, column) = self.meaning(reader, bundle[0]);
                    let (index, lane) = in_rows(line, column / 2);
                    let register = rows.get(product).map_or(ir.zero(rows[0][0][0].ty()), |own| own[column % 2][index]);
                    (register, self.lane(warp, lane, reader))
                });
                let register = self.gathers.build(&gather);
                if let [alone] = bundle[..] {
                    sums[alone] = register.view(ty);
                } else {
                    let mut halves = register.view(F16.times(2));
                    if !register.is_constant() {
                        // Otherwise LLVM takes the halves from the `mma` before in a register each.
                        halves = halves.apply("llvm.arithmetic.fence", &[]);
                    }
                    (0..2).for_each(|half| sums[bundle[half]] = halves.element(half as u32).to_precision(32));
                }
            }
            ir.vector(&sums)
        });
        sums.collect()
    }

    /// The unit's sums as the words of each `mma`'s D.
    fn sums_out(&mut self, sums: &[Value<'u>], element: Element, products: usize) -> Vec<Vec<Value<'u>>> {
        let ir = self.ir;
        let mut homes = FxHashMap::default();
        for (warp, &sums) in sums.iter().enumerate() {
            for bundle in self.bundles(element) {
                let mut elements = bundle.iter().map(|&index| sums.element(index as u32));
                let register = match element {
                    Element::F16 => {
                        let halves: Vec<_> = elements.map(|x| x.cast(LLVMFPTrunc, F16)).collect();
                        ir.vector(&halves).view(I32)
                    }
                    Element::F64 => elements.next_back().expect("one element"),
                    _ => elements.next_back().expect("one element").view(I32),
                };
                for lane in 0..self.wave.size() {
                    let (product, line, column) = self.meaning(lane, bundle[0]);
                    homes.insert((warp, product, column % 2, in_rows(line, column / 2)), (register, lane));
                }
            }
        }
        let per_row = if element == Element::F16 { 1 } else { 2 };
        let results = (0..products).map(|product| {
            let pairs: Vec<_> = (0..per_row)
                .map(|column| {
                    let row = [0, 1].map(|index| {
                        let home = |reader| {
                            homes[&(reader / 32 % sums.len(), product, column, (index, self.wave.ptx(reader)))]
                        };
                        self.gathers.build(&Gather::new(self.wave, home))
                    });
                    self.gathers.exchange(self.wave, row)
                })
                .collect();
            (0..2).flat_map(|half| pairs.iter().flat_map(move |pair| pair[half].words())).collect()
        });
        results.collect()
    }
}
