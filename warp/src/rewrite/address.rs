//! A gather of addresses, taken term by term.
//!
//! An address is a sum. Its uniform terms need not move, its constants and functions of the thread are computed anew
//! for the lane that reads, and each other term is gathered on its own: where it does not change, outside the loop.
//! Addresses that differed by a constant still do, so LLVM can merge their loads.

use crate::analysis::{Convergence, LaneValues, MOST_THREADS};
use crate::lanes::{Position, by_work_item};
use crate::pipeline::Lowering;
use crate::route::Gather;
use crate::wave::Wave;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Ty, Unit, Value};

/// One term of every lane's sum: `scale` times a value as some lane holds it, or nothing.
struct Term<'u> {
    scale: u64,
    cells: Vec<Option<(Value<'u>, usize)>>,
}

struct Sums<'a, 'u> {
    lowering: &'a Lowering<'u>,
    convergence: &'a Convergence<'u>,
    lane_values: &'a mut LaneValues<'u>,
    bits: u32,
    terms: Vec<Term<'u>>,
    constants: Vec<u64>,
}

/// The lanes that read a value, each with the lane that it reads.
type Readers = Vec<(usize, usize)>;

pub(super) fn gather<'u>(
    lowering: &mut Lowering<'u>,
    convergence: &Convergence<'u>,
    lane_values: &mut LaneValues<'u>,
    addresses: &Gather<'u>,
) -> Value<'u> {
    let (wave, pointer) = (lowering.wave, addresses.sources[0].ty());
    let bits = pointer.bits();
    let mut sums =
        Sums { lowering, convergence, lane_values, bits, terms: Vec::new(), constants: vec![0; wave.size()] };
    for &source in &addresses.sources {
        let all = (0..wave.size()).map(|reader| (reader, addresses.read(reader)));
        sums.add(
            source,
            1,
            &all.filter(|(_, read)| read.0 == source).map(|(reader, read)| (reader, read.1)).collect(),
            0,
        );
    }
    let Sums { terms, constants, .. } = sums;
    let (terms, known) = compute_known(lowering.ir, &wave, lane_values, merge_disjoint(terms), &constants, bits);
    let Some((mut offset, constant)) = known else { return lowering.gathers.build(addresses) };

    let mut base = None;
    for term in terms {
        let value = gather_term(lowering, convergence, &term);
        if base.is_none() && value.ty() == pointer && term.scale == 1 && term.cells.iter().all(Option::is_some) {
            base = Some(value);
        } else {
            let opcode = if matches!(value.ty(), Ty::Pointer(_)) { LLVMPtrToInt } else { LLVMSExt };
            offset = offset.plus(value.cast(opcode, offset.ty()) * term.scale);
        }
    }
    let varying = base.map_or_else(|| offset.view(pointer), |base| base.offset(offset));
    varying.offset(constant)
}

/// A value and a constant to add to it.
type Split<'u> = (Value<'u>, u64);

/// Computes the constants, and as many terms as are regular functions of the thread. Gives the other terms.
fn compute_known<'u>(
    ir: &'u Unit,
    wave: &Wave,
    lane_values: &mut LaneValues<'u>,
    terms: Vec<Term<'u>>,
    constants: &[u64],
    bits: u32,
) -> (Vec<Term<'u>>, Option<Split<'u>>) {
    let tables: Vec<_> = terms.iter().map(|term| term.by_work_item(wave, lane_values)).collect();
    let regular = |table: &[u64]| in_a_word(table, bits, |table| by_work_item(ir, table));
    let total = (0..MOST_THREADS)
        .map(|x| tables.iter().flatten().fold(constants[x % wave.size()], |sum, table| sum.wrapping_add(table[x])));
    if let Some(all) = tables.iter().any(Option::is_some).then(|| regular(&total.collect::<Vec<_>>())).flatten() {
        return (terms.into_iter().zip(tables).filter(|it| it.1.is_none()).map(|it| it.0).collect(), Some(all));
    }
    let mut known = in_a_word(constants, bits, |table| {
        let least = *table.iter().min()?;
        Some((Position::new(ir, wave).table(&table.iter().map(|entry| entry - least).collect::<Vec<_>>()), least))
    });
    let mut others = Vec::new();
    for (term, table) in terms.into_iter().zip(tables) {
        match known.zip(table.and_then(|table| regular(&table))) {
            Some((sum, part)) => known = Some((sum.0.plus(part.0), sum.1.wrapping_add(part.1))),
            None => others.push(term),
        }
    }
    (others, known)
}

/// Computes a table of `bits`-wide numbers with 32-bit arithmetic, if they lie close enough together.
fn in_a_word<'u>(table: &[u64], bits: u32, compute: impl Fn(&[u32]) -> Option<(Value<'u>, u32)>) -> Option<Split<'u>> {
    let signed = || table.iter().map(|&entry| sign_extend(entry, bits) as i64);
    let least = signed().min()?;
    let span = Some(signed().max()?.abs_diff(least)).filter(|&span| span < 1 << 29)?;
    // A swizzle stays one only if what is taken off has none of its bits.
    [least & -((span + 1).next_power_of_two() as i64), least].into_iter().find_map(|base| {
        let (value, constant) = compute(&signed().map(|entry| (entry - base) as u32).collect::<Vec<_>>())?;
        Some((value.resize(bits, true), (base + i64::from(constant)) as u64))
    })
}

fn sign_extend(number: u64, bits: u32) -> u64 {
    ((number << (64 - bits)) as i64 >> (64 - bits)) as u64
}

impl<'u> Sums<'_, 'u> {
    fn add(&mut self, value: Value<'u>, scale: u64, readers: &Readers, depth: u32) {
        const DEEPEST: u32 = 12;
        let Lowering { wave, gathers, .. } = self.lowering;
        // Only a `getelementptr` index can be narrower than the address, and that is sign-extended.
        let bits = value.ty().total_bits();
        if let Some(by_lane) = self.lane_values.get(value) {
            for &(reader, lane) in readers {
                let number = sign_extend(by_lane[wave.ptx(lane)], bits);
                self.constants[reader] = self.constants[reader].wrapping_add(scale.wrapping_mul(number));
            }
            return;
        }
        if bits != self.bits || depth == DEEPEST {
            return self.add_whole(value, scale, readers);
        }
        let mut part =
            |index: usize, factor: u64| self.add(value.operand(index), scale.wrapping_mul(factor), readers, depth + 1);
        let constant = value.operands().into_iter().nth(1).and_then(Value::constant);
        match (value.opcode().filter(|_| value.is_instruction()), constant) {
            (Some(LLVMIntToPtr | LLVMPtrToInt), _) if value.operand(0).ty().total_bits() == bits => part(0, 1),
            (Some(LLVMAdd), _) => [0, 1].into_iter().for_each(|index| part(index, 1)),
            (Some(LLVMOr), _) if value.is_disjoint() => [0, 1].into_iter().for_each(|index| part(index, 1)),
            (Some(LLVMMul), Some(factor)) if value.ty().lanes() == 1 => part(0, factor),
            (Some(LLVMShl), Some(distance @ ..32)) => part(0, 1 << distance),
            (Some(LLVMGetElementPtr), _) if value.stride().is_some() && value.operand(1).ty().total_bits() <= bits => {
                part(0, 1);
                part(1, value.stride().unwrap_or(1));
            }
            _ => match gathers.get(wave, value).filter(|inner| inner.sources.len() == 1 && self.is_full(value)) {
                Some(inner) => {
                    let onward = readers.iter().map(|&(reader, lane)| (reader, inner.read(lane).1)).collect();
                    self.add(inner.sources[0], scale, &onward, depth + 1);
                }
                None => self.add_whole(value, scale, readers),
            },
        }
    }

    fn is_full(&self, instruction: Value<'u>) -> bool {
        instruction.block().is_some_and(|block| self.convergence.is_full(block))
    }

    fn add_whole(&mut self, value: Value<'u>, scale: u64, readers: &Readers) {
        let fits = |term: &Term| {
            term.scale == scale
                && term.cells.iter().flatten().all(|cell| cell.0 == value)
                && readers.iter().all(|&(reader, _)| term.cells[reader].is_none())
        };
        let index = self.terms.iter().position(fits).unwrap_or_else(|| {
            self.terms.push(Term { scale, cells: vec![None; self.constants.len()] });
            self.terms.len() - 1
        });
        readers.iter().for_each(|&(reader, lane)| self.terms[index].cells[reader] = Some((value, lane)));
    }
}

impl<'u> Term<'u> {
    fn first(&self) -> Value<'u> {
        self.cells.iter().flatten().next().expect("some lane reads a term").0
    }

    /// Its value for each x of a work-item, if that decides it.
    fn by_work_item(&self, wave: &Wave, lane_values: &mut LaneValues<'u>) -> Option<Vec<u64>> {
        let bits = self.first().ty().plain_bits().filter(|_| wave.rows_are_waves)?;
        let mut table = vec![0; MOST_THREADS];
        for (reader, cell) in self.cells.iter().enumerate() {
            let Some((value, lane)) = *cell else { continue };
            let values = lane_values.by_thread(value)?;
            for x in (reader..MOST_THREADS).step_by(wave.size()) {
                table[x] = sign_extend(values[wave.thread(x, lane) % values.len()], bits).wrapping_mul(self.scale);
            }
        }
        Some(table)
    }
}

/// Terms that no lane has both of can share one gather.
fn merge_disjoint(terms: Vec<Term<'_>>) -> Vec<Term<'_>> {
    let mut merged: Vec<Term> = Vec::new();
    for term in terms {
        let fits = |other: &&mut Term| {
            (other.scale, other.first().ty()) == (term.scale, term.first().ty())
                && other.cells.iter().zip(&term.cells).all(|(a, b)| a.is_none() || b.is_none())
        };
        match merged.iter_mut().find(fits) {
            Some(other) => other.cells.iter_mut().zip(term.cells).for_each(|(cell, new)| *cell = cell.or(new)),
            None => merged.push(term),
        }
    }
    merged
}

fn gather_term<'u>(lowering: &mut Lowering<'u>, convergence: &Convergence<'u>, term: &Term<'u>) -> Value<'u> {
    let Lowering { wave, gathers, .. } = lowering;
    let first = term.first();
    // An extension is cheaper after the gather, which then moves one word.
    let extended = matches!(first.opcode(), Some(LLVMSExt | LLVMZExt))
        && term.cells.iter().flatten().all(|cell| cell.0.is_like(first));
    let narrow = |value: Value<'u>| if extended { value.operand(0) } else { value };
    let gather = Gather::new(wave, |reader| {
        let (value, lane) = term.cells[reader]
            .map_or((first.unit.zero(narrow(first).ty()), reader), |(value, lane)| (narrow(value), lane));
        (value, if convergence.is_uniform(value) { reader } else { lane })
    });
    let gathered = gathers.build(&gather);
    if extended { first.copy_with(&[gathered]) } else { gathered }
}
