//! Instructions that only compute: values in, values out, with no branch and no memory.
//!
//! Sources arrive as integers of their slot's width. A result may have any type of its slot's width.

mod approximate;
mod bits;
mod compare;
mod convert;
mod float;
mod integer;
mod minifloat;
mod rounding;
mod subnormals;
mod video;

pub(crate) use subnormals::{FLUSHED_RESULT, FLUSHED_VALUE, Subnormals, flush};

use splice_arch::Facts;
use splice_llvm::{Unit, Value};
use splice_ptx::{Op, Operand};
use std::ops::Index;

/// An instruction's source operands, one list for each slot: empty if absent, and longer for a vector.
pub(crate) struct Sources<'u>(pub Vec<Vec<Value<'u>>>);

impl<'u> Sources<'u> {
    pub fn all(&self, slot: usize) -> &[Value<'u>] {
        self.0.get(slot).map_or(&[], Vec::as_slice)
    }

    pub fn optional(&self, slot: usize) -> Option<Value<'u>> {
        self.all(slot).first().copied()
    }

    /// The value of a slot that only takes constants.
    pub fn constant(&self, slot: usize) -> u64 {
        self[slot].constant().expect("the slot takes only constants")
    }
}

impl<'u> Index<usize> for Sources<'u> {
    type Output = Value<'u>;

    fn index(&self, slot: usize) -> &Value<'u> {
        &self.0[slot][0]
    }
}

/// What arithmetic has to know of the kernel that it runs in.
#[derive(Clone, Copy)]
pub(crate) struct Arithmetic<'u> {
    pub unit: &'u Unit,
    pub facts: &'static Facts,
    /// The kernel's mode flushes f32 subnormals, so `.ftz` costs nothing.
    pub flushing: bool,
    /// An operand may come straight from the matrix unit.
    pub near_matrices: bool,
}

impl<'u> Arithmetic<'u> {
    /// The results of `op`, or `None` if it does more than compute. `operands` are as written, for their selectors,
    /// and may be empty. A carry flag is one more source, and one more result.
    pub fn compute(self, op: Op, sources: &Sources<'u>, operands: &[Operand]) -> Option<Vec<Value<'u>>> {
        Some(match op {
            Op::Int { op, ty } => vec![integer::arithmetic(op, ty, sources)],
            Op::Carry { op, ty, carry_in, .. } => integer::with_carry(op, ty, carry_in, sources).into(),
            Op::Dot { half, a, b } => vec![integer::dot(self.facts, half, [a, b], sources)],
            Op::Bits { op, ty } => bits::operate(op, ty, sources),
            Op::Float { op, ty, mode } => vec![self.float(op, ty, mode, sources)],
            Op::Video(video) => vec![video::operate(video, sources, operands)],
            Op::Testp { class, ty } => vec![compare::classify(class, float::read(ty, sources[0]))],
            Op::Set { comparison, to } => vec![self.set(comparison, to, sources)],
            Op::Setp(comparison) => self.set_predicates(comparison, sources).into(),
            Op::Selp(_) => vec![sources[2].select(sources[0], sources[1])],
            Op::Slct { by, ftz, .. } => vec![self.select_by_sign(by, ftz, sources)],
            Op::Cvt(cvt) => vec![self.convert(cvt, sources)],
            Op::CvtPack { to } => vec![convert::pack(to, sources)],
            _ => return None,
        })
    }
}
