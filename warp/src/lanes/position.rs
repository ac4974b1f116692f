//! Values that depend only on the hardware lane, made from tables.

use crate::wave::Wave;
use rustc_hash::FxHashMap;
use splice_llvm::{Ty, Unit, Value};
use std::collections::BTreeMap;

/// Builds such values while the builder moves forward through one block, each once.
pub(crate) struct Position<'u> {
    pub(crate) ir: &'u Unit,
    pub(crate) wave: Wave,
    lane: Option<Value<'u>>,
    masks: FxHashMap<u64, Value<'u>>,
    tables: FxHashMap<Vec<u32>, Value<'u>>,
}

/// How the contributions of a lane's bits combine.
#[derive(Clone, Copy)]
pub(super) enum Combine {
    Add,
    Xor,
    /// Of contributions that have no bit in common.
    Or,
}

impl Combine {
    fn apply<'u>(self, a: Value<'u>, b: Value<'u>) -> Value<'u> {
        match self {
            Self::Add => a + b,
            Self::Xor => a ^ b,
            Self::Or => a | b,
        }
    }
}

/// Each bit's contribution, if the table is its first entry combined with one for each set bit of the index.
fn contributions(table: &[u32], combine: Combine) -> Option<Vec<u32>> {
    let [join, split]: [fn(u32, u32) -> u32; 2] = match combine {
        Combine::Add => [u32::wrapping_add, u32::wrapping_sub],
        Combine::Xor | Combine::Or => [std::ops::BitXor::bitxor; 2],
    };
    let weights: Vec<_> = (0..table.len().ilog2()).map(|bit| split(table[1 << bit], table[0])).collect();
    let fits = |lane: usize| table[lane] == join(table[lane & (lane - 1)], weights[lane.trailing_zeros() as usize]);
    (1..table.len()).all(fits).then_some(weights)
}

/// Whether a few shifts and masks compute a table.
pub(super) fn is_regular(table: &[u32]) -> bool {
    contributions(table, Combine::Xor).or_else(|| contributions(table, Combine::Add)).is_some()
}

/// A table with an entry for each x of a work-item, as a value plus a constant, if a few shifts and masks compute it.
/// Tables that differ by a constant, or by the bits of a swizzle, share most of those.
pub(crate) fn by_work_item<'u>(ir: &'u Unit, table: &[u32]) -> Option<(Value<'u>, u32)> {
    let x = || ir.intrinsic("llvm.amdgcn.workitem.id.x", &[], &[]);
    let Some(weights) = contributions(table, Combine::Xor) else {
        return contributions(table, Combine::Add).map(|sums| (spread_bits(x(), &sums, Combine::Add), table[0]));
    };
    let touched = weights.iter().fold(0, |all, weight| all | weight);
    let swizzled = spread_bits(x(), &weights, Combine::Xor) ^ (table[0] & touched);
    Some((swizzled, table[0] & !touched))
}

impl<'u> Position<'u> {
    pub(crate) fn new(ir: &'u Unit, wave: &Wave) -> Self {
        Self { ir, wave: *wave, lane: None, masks: FxHashMap::default(), tables: FxHashMap::default() }
    }

    pub(crate) fn hardware_lane(&mut self) -> Value<'u> {
        let Self { ir, wave, .. } = *self;
        *self.lane.get_or_insert_with(|| {
            if wave.rows_are_waves {
                return ir.intrinsic("llvm.amdgcn.workitem.id.x", &[], &[]) & (wave.size() as u32 - 1);
            }
            let low = ir.intrinsic("llvm.amdgcn.mbcnt.lo", &[], &[ir.word(!0), ir.word(0)]);
            if wave.size() == 32 {
                low.promise_below(32)
            } else {
                ir.intrinsic("llvm.amdgcn.mbcnt.hi", &[], &[ir.word(!0), low]).promise_below(64)
            }
        })
    }

    pub(crate) fn ptx_lane(&mut self) -> Value<'u> {
        self.table(&(0..self.wave.size()).map(|lane| self.wave.ptx(lane) as u32).collect::<Vec<_>>())
    }

    /// True in the hardware lanes that `chosen` names.
    pub(crate) fn mask(&mut self, chosen: impl Fn(usize) -> bool) -> Value<'u> {
        let Self { ir, wave, .. } = *self;
        let bits = (0..wave.size()).filter(|&lane| chosen(lane)).fold(0u64, |bits, lane| bits | 1 << lane);
        if let Some(&known) = self.masks.get(&bits) {
            return known;
        }
        let table: Vec<_> = (0..wave.size()).map(|lane| (bits >> lane & 1) as u32).collect();
        let one_bit = contributions(&table, Combine::Xor).filter(|weights| weights.iter().sum::<u32>() <= 1);
        // A test of the lane's number can leave a loop, which a convergent call cannot.
        let mask = if let Some(weights) = one_bit {
            let bit: u32 = weights.iter().position(|&weight| weight == 1).map_or(0, |bit| 1 << bit);
            let set = self.hardware_lane().has(bit);
            set ^ ir.bool(table[0] == 1)
        } else {
            let ty = Ty::int(wave.size() as u32);
            let lanes = |bits: u64| ir.intrinsic("llvm.amdgcn.inverse.ballot", &[ty], &[ir.int(ty, bits)]);
            // LLVM 22 copies such a constant as a 32-bit literal, whose sign the hardware does not extend.
            let is_short_negative = (i64::from(i32::MIN)..0).contains(&(bits as i64));
            if is_short_negative { !lanes(!bits) } else { lanes(bits) }
        };
        self.masks.insert(bits, mask);
        mask
    }

    /// The table's entry for this hardware lane.
    pub(crate) fn table(&mut self, table: &[u32]) -> Value<'u> {
        if let Some(&known) = self.tables.get(table) {
            return known;
        }
        let ir = self.ir;
        let mut others = table.iter().filter(|&&entry| entry != table[0]);
        let value = match others.next() {
            None => ir.word(table[0]),
            Some(&other) if others.all(|&entry| entry == other) => {
                self.mask(|lane| table[lane] == other).select(ir.word(other), ir.word(table[0]))
            }
            Some(_) => match (contributions(table, Combine::Xor), contributions(table, Combine::Add)) {
                (Some(weights), _) if weights.iter().all(|weight| weight.count_ones() <= 1) => {
                    self.linear(table[0], &weights, Combine::Xor)
                }
                (_, Some(weights)) => self.linear(table[0], &weights, Combine::Add),
                (Some(weights), _) => self.linear(table[0], &weights, Combine::Xor),
                _ => (0..32).fold(ir.word(0), |sum, bit| {
                    let plane: Vec<_> = table.iter().map(|entry| entry & 1 << bit).collect();
                    sum.plus(self.table(&plane))
                }),
            },
        };
        self.tables.insert(table.to_vec(), value);
        value
    }

    fn linear(&mut self, first: u32, weights: &[u32], combine: Combine) -> Value<'u> {
        let lane = self.hardware_lane();
        combine.apply(spread_bits(lane, weights, combine), lane.like(first))
    }
}

/// Combines `weights[i]` for each set bit i of `value`. Bits that move by the same distance move together.
pub(super) fn spread_bits<'u>(value: Value<'u>, weights: &[u32], combine: Combine) -> Value<'u> {
    let mut runs = BTreeMap::<(i32, i32), u32>::new();
    // Only a sum can take a weight of several bits as a factor.
    let parts = |weight: u32| match combine {
        Combine::Add => vec![weight],
        Combine::Xor | Combine::Or => (0..32).map(|bit| weight & 1 << bit).collect(),
    };
    let all = weights.iter().enumerate().flat_map(|(bit, &weight)| parts(weight).into_iter().map(move |it| (bit, it)));
    for (bit, weight) in all.filter(|&(_, weight)| weight != 0) {
        let zeros = weight.trailing_zeros() as i32;
        *runs.entry((zeros - bit as i32, weight as i32 >> zeros)).or_default() |= 1 << bit;
    }
    let terms = runs.into_iter().map(|((distance, factor), mask)| {
        let moved = (value & mask).shifted(distance);
        if factor == 1 { moved } else { moved * (factor as u32) }
    });
    terms.reduce(|sum, term| combine.apply(sum, term)).unwrap_or(value.like(0))
}
