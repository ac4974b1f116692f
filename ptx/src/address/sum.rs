//! Integers as sums of terms, with the bit operations that index arithmetic is made of.
//!
//! Each bit of a thread's and a block's indices is an unknown of its own, so `(lane >> 2) * 64 + (lane & 3) * 4`
//! is a plain sum, and the xor of such bits is one too, which is what a swizzle needs. Arithmetic is taken not to
//! overflow. An operation whose result is no such sum gives `None`.

use crate::flow::Value;
use crate::{InstId, RegId, Special, VarId};
use std::collections::BTreeMap;

/// Past these, a sum says less than a register's name does.
const MAX_TERMS: usize = 160;
const MAX_FACTORS: usize = 3;

/// An unknown that is not taken apart into bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Factor {
    /// The value at this offset of the parameter block.
    Parameter(u64),
    /// A variable's address.
    Variable(VarId),
    Special(Special),
    /// How many earlier trips of a loop have run this instruction, its step.
    Trips(InstId),
    /// One of the values that a register holds in turn.
    Register(RegId, Value),
}

/// The product of `factors` and, unless it is empty, of the xor of the index bits in `parity`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term {
    pub factors: Vec<Factor>,
    pub parity: u128,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sum {
    pub constant: i64,
    /// With their coefficients, none of which is zero.
    pub terms: BTreeMap<Term, i64>,
}

/// A value bit by bit: each is that of `constant`, xor the index bits in its entry of `parities`.
struct Bits {
    constant: u64,
    parities: Vec<u128>,
}

impl From<i64> for Sum {
    fn from(constant: i64) -> Self {
        Self { constant, terms: BTreeMap::new() }
    }
}

impl From<Factor> for Sum {
    fn from(factor: Factor) -> Self {
        Self { constant: 0, terms: [(Term { factors: vec![factor], parity: 0 }, 1)].into() }
    }
}

/// The low `width` bits, as a signed number.
pub fn signed(value: u64, width: u32) -> i64 {
    (value as i64) << (64 - width) >> (64 - width)
}

impl Sum {
    /// The number whose bits, from the lowest, are these index bits.
    pub fn of_index_bits(bits: std::ops::Range<u32>) -> Self {
        let term = |bit: u32| Term { factors: Vec::new(), parity: 1 << bit };
        Self { constant: 0, terms: bits.clone().map(|bit| (term(bit), 1 << (bit - bits.start))).collect() }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    fn add_term(&mut self, term: Term, coefficient: i64) {
        if term == Term::default() {
            self.constant = self.constant.wrapping_add(coefficient);
            return;
        }
        let total = self.terms.remove(&term).unwrap_or(0).wrapping_add(coefficient);
        self.terms.extend((total != 0).then_some((term, total)));
    }

    /// With the constant as a term.
    fn parts(&self) -> impl Iterator<Item = (Term, i64)> {
        let constant = (self.constant != 0).then(|| (Term::default(), self.constant));
        self.terms.iter().map(|(term, &coefficient)| (term.clone(), coefficient)).chain(constant)
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        let mut sum = self.clone();
        other.parts().for_each(|(term, coefficient)| sum.add_term(term, coefficient));
        (sum.terms.len() <= MAX_TERMS).then_some(sum)
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(&other.times(&Self::from(-1))?)
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let mut product = Self::default();
        for (a, by) in self.parts() {
            for (b, coefficient) in other.parts() {
                let mut factors = [&a.factors[..], &b.factors].concat();
                factors.sort_unstable();
                if a.parity != 0 && b.parity != 0 || factors.len() > MAX_FACTORS || product.terms.len() > MAX_TERMS {
                    return None;
                }
                product.add_term(Term { factors, parity: a.parity | b.parity }, coefficient.wrapping_mul(by));
            }
        }
        Some(product)
    }

    /// The least and the greatest value, if it depends on index bits alone.
    pub fn bounds(&self) -> Option<(i64, i64)> {
        self.terms.iter().try_fold((self.constant, self.constant), |(least, most), (term, &coefficient)| {
            term.factors.is_empty().then_some(())?;
            Some((least.checked_add(coefficient.min(0))?, most.checked_add(coefficient.max(0))?))
        })
    }

    /// The part that is a multiple of `1 << shift` term by term, and the rest.
    fn split(&self, shift: u32) -> (Self, Self) {
        let low = self.constant & !(-1i64).unbounded_shl(shift);
        let (high, rest) = self.terms.clone().into_iter().partition(|(_, it)| it.trailing_zeros() >= shift);
        (Self { constant: self.constant - low, terms: high }, Self { constant: low, terms: rest })
    }

    /// Holds if no two terms can change the same bit, so that nothing carries from one into another.
    fn bits(&self, width: u32) -> Option<Bits> {
        let mut bits = Bits { constant: self.constant as u64, parities: vec![0; width as usize] };
        for (term, coefficient) in &self.terms {
            let changed = self.constant ^ self.constant.wrapping_add(*coefficient);
            for (_, parity) in (0..).zip(&mut bits.parities).filter(|(bit, _)| changed >> bit & 1 == 1) {
                if !term.factors.is_empty() || std::mem::replace(parity, term.parity) != 0 {
                    return None;
                }
            }
        }
        Some(bits)
    }

    /// The bits that may be set.
    fn possible_bits(&self, width: u32) -> i64 {
        if let Some(bits) = self.bits(width) {
            let varying =
                (0..).zip(&bits.parities).fold(0, |mask, (bit, &parity)| mask | u64::from(parity != 0) << bit);
            return signed(bits.constant | varying, width);
        }
        let zeros = self.parts().map(|(_, coefficient)| coefficient.trailing_zeros()).min().unwrap_or(0);
        let below =
            self.bounds().filter(|bounds| bounds.0 >= 0).map(|(_, most)| u64::MAX.unbounded_shr(most.leading_zeros()));
        below.unwrap_or(u64::MAX) as i64 & -1 << zeros
    }

    pub fn and(&self, mask: i64, width: u32) -> Option<Self> {
        if self.possible_bits(width) & !mask == 0 {
            return Some(self.clone());
        }
        if mask < 0 {
            return self.minus(&self.and(!mask, width)?);
        }
        let mut bits = self.split(64 - mask.leading_zeros()).1.bits(64 - mask.leading_zeros())?;
        bits.constant &= mask as u64;
        bits.parities.resize(width as usize, 0);
        (0..).zip(&mut bits.parities).filter(|(bit, _)| mask >> bit & 1 == 0).for_each(|(_, parity)| *parity = 0);
        Some(bits.sum())
    }

    pub fn or(&self, other: &Self, width: u32) -> Option<Self> {
        match (self.as_constant(), other.as_constant()) {
            _ if self.possible_bits(width) & other.possible_bits(width) == 0 => self.plus(other),
            (_, Some(mask)) => self.and(!mask, width)?.plus(other),
            (Some(_), _) => other.or(self, width),
            _ => None,
        }
    }

    pub fn xor(&self, other: &Self, width: u32) -> Option<Self> {
        if self.possible_bits(width) & other.possible_bits(width) == 0 {
            return self.plus(other);
        }
        let (mut bits, more) = (self.bits(width)?, other.bits(width)?);
        bits.constant ^= more.constant;
        bits.parities.iter_mut().zip(more.parities).for_each(|(parity, more)| *parity ^= more);
        Some(bits.sum())
    }

    /// `shift` is below `width`.
    pub fn shift_right(&self, shift: u32, width: u32, arithmetic: bool) -> Option<Self> {
        if let Some(Bits { constant, mut parities }) = self.bits(width) {
            let sign = if arithmetic { parities[parities.len() - 1] } else { 0 };
            parities.drain(..shift as usize);
            parities.resize(width as usize, sign);
            let constant = match arithmetic {
                true => (signed(constant, width) >> shift) as u64,
                false => constant << (64 - width) >> (64 - width) >> shift,
            };
            return Some(Bits { constant, parities }.sum());
        }
        // A logical shift of a negative number is no division.
        if !arithmetic && self.bounds().is_none_or(|(least, _)| least < 0) {
            return None;
        }
        let (high, low) = self.split(shift);
        let (least, most) = low.bounds()?;
        let terms = high.terms.into_iter().map(|(term, coefficient)| (term, coefficient >> shift)).collect();
        (least >> shift == most >> shift)
            .then_some(Self { constant: (high.constant >> shift).wrapping_add(least >> shift), terms })
    }
}

impl Bits {
    fn sum(&self) -> Sum {
        let width = self.parities.len() as u32;
        let mut sum = Sum::from(signed(self.constant, width));
        for (bit, &parity) in (0..).zip(&self.parities).filter(|(_, parity)| **parity != 0) {
            let weight = signed(1 << bit, width);
            let change = if self.constant >> bit & 1 == 1 { weight.wrapping_neg() } else { weight };
            sum.add_term(Term { factors: Vec::new(), parity }, change);
        }
        sum
    }
}
