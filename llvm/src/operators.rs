//! Arithmetic on values. Operators take floats or integers by the left side's type; integers are unsigned unless
//! a method says otherwise. A Rust number on the right becomes a constant of the left side's type.

use crate::{Memory, Ty, Unit, Value};
use llvm_sys::LLVMIntPredicate::{self, *};
use llvm_sys::LLVMOpcode::*;
use llvm_sys::LLVMRealPredicate::{self, *};
use std::ops;

/// A value, or a number that takes the type of the value beside it.
pub trait Operand<'u>: Copy {
    /// This, as a value.
    fn beside(self, other: Value<'u>) -> Value<'u>;
}

impl<'u> Operand<'u> for Value<'u> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'u> Operand<'u> for f64 {
    fn beside(self, other: Value<'u>) -> Value<'u> {
        other.unit.float(other.ty(), self)
    }
}

macro_rules! integer_operands {
    ($($integer:ty),*) => {$(
        impl<'u> Operand<'u> for $integer {
            fn beside(self, other: Value<'u>) -> Value<'u> {
                other.unit.int(other.ty(), self)
            }
        }
    )*};
}
integer_operands!(i32, u32, i64, u64, i128);

macro_rules! operators {
    ($($operator:ident $method:ident $integer:ident $float:ident;)*) => {$(
        impl<'u, T: Operand<'u>> ops::$operator<T> for Value<'u> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(if self.ty().is_float() { $float } else { $integer }, other.beside(self))
            }
        }
    )*};
}
operators! {
    Add add LLVMAdd LLVMFAdd;
    Sub sub LLVMSub LLVMFSub;
    Mul mul LLVMMul LLVMFMul;
    Div div LLVMUDiv LLVMFDiv;
    Rem rem LLVMURem LLVMFRem;
    BitAnd bitand LLVMAnd LLVMAnd;
    BitOr bitor LLVMOr LLVMOr;
    BitXor bitxor LLVMXor LLVMXor;
    Shl shl LLVMShl LLVMShl;
    Shr shr LLVMLShr LLVMLShr;
}

impl ops::Neg for Value<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.ty().is_float() { self.negate_float() } else { self.like(0) - self }
    }
}

impl ops::Not for Value<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}

impl Unit {
    /// A vector of these elements; one element is itself.
    pub fn vector<'u>(&'u self, elements: &[Value<'u>]) -> Value<'u> {
        if let [only] = elements {
            return *only;
        }
        let start = self.undefined(elements[0].ty().times(elements.len() as u32));
        (0..).zip(elements).fold(start, |vector, (index, &element)| vector.with_element(index, element))
    }

    /// A struct of these fields.
    pub fn structure<'u>(&'u self, fields: &[Value<'u>]) -> Value<'u> {
        let start = self.poison(self.struct_type(&fields.iter().map(|field| field.ty()).collect::<Vec<_>>()));
        (0..).zip(fields).fold(start, |all, (index, &field)| all.with_field(index, field))
    }

    /// The inverse of [`Value::words`].
    pub fn join<'u>(&'u self, words: &[Value<'u>], to: Ty) -> Value<'u> {
        let (bits, whole) = (to.plain_bits().expect("a type that was cut into words"), self.vector(words));
        if bits == whole.ty().total_bits() { whole.view(to) } else { whole.to_word().to_width(bits).view(to) }
    }
}

impl<'u> Value<'u> {
    /// A constant of this value's type.
    pub fn like(self, number: impl Operand<'u>) -> Self {
        number.beside(self)
    }

    /// This value, except where `condition` holds.
    pub fn unless(self, condition: Self, instead: impl Operand<'u>) -> Self {
        condition.select(instead.beside(self), self)
    }

    fn compare(self, integers: LLVMIntPredicate, floats: LLVMRealPredicate, other: impl Operand<'u>) -> Self {
        let other = other.beside(self);
        if self.ty().is_float() { self.compare_floats(floats, other) } else { self.compare_ints(integers, other) }
    }

    /// `==`
    pub fn equals(self, other: impl Operand<'u>) -> Self {
        self.compare(LLVMIntEQ, LLVMRealOEQ, other)
    }

    /// False for a NaN, like the other comparisons.
    pub fn differs(self, other: impl Operand<'u>) -> Self {
        self.compare(LLVMIntNE, LLVMRealONE, other)
    }

    /// `<`, unsigned.
    pub fn below(self, other: impl Operand<'u>) -> Self {
        self.compare(LLVMIntULT, LLVMRealOLT, other)
    }

    /// `>`, unsigned.
    pub fn above(self, other: impl Operand<'u>) -> Self {
        self.compare(LLVMIntUGT, LLVMRealOGT, other)
    }

    /// `>=`, unsigned.
    pub fn at_least(self, other: impl Operand<'u>) -> Self {
        self.compare(LLVMIntUGE, LLVMRealOGE, other)
    }

    /// `<`
    pub fn less(self, other: impl Operand<'u>, signed: bool) -> Self {
        self.compare(if signed { LLVMIntSLT } else { LLVMIntULT }, LLVMRealOLT, other)
    }

    /// `<=`
    pub fn at_most(self, other: impl Operand<'u>, signed: bool) -> Self {
        self.compare(if signed { LLVMIntSLE } else { LLVMIntULE }, LLVMRealOLE, other)
    }

    /// Whether the top bit is set.
    pub fn is_negative(self) -> Self {
        self.to_bits().less(0, true)
    }

    /// Whether a float is not a number.
    pub fn is_nan(self) -> Self {
        self.compare_floats(LLVMRealUNO, self)
    }

    /// Whether an integer has any of the mask's bits.
    pub fn has(self, mask: impl Operand<'u>) -> Self {
        (self & mask).differs(0)
    }

    /// `self + other`, with no instruction if either is the constant 0.
    pub fn plus(self, other: Self) -> Self {
        match (self.constant(), other.constant()) {
            (Some(0), _) => other,
            (_, Some(0)) => self,
            _ => self + other,
        }
    }

    /// An integer times a constant, by the cheapest instruction.
    pub fn scaled(self, factor: i64) -> Self {
        match factor {
            1 => self,
            2.. if factor.count_ones() == 1 => self << factor.trailing_zeros(),
            _ => self * factor,
        }
    }

    /// A logical shift: left if `by` is positive, and else right.
    pub fn shifted(self, by: i32) -> Self {
        match by {
            0 => self,
            1.. => self << by,
            _ => self >> -by,
        }
    }

    /// `>>`, filling with the sign or with zeros.
    pub fn shift_right(self, amount: impl Operand<'u>, signed: bool) -> Self {
        self.binary(if signed { LLVMAShr } else { LLVMLShr }, amount.beside(self))
    }

    /// `/` of integers.
    pub fn quotient(self, divisor: Self, signed: bool) -> Self {
        self.binary(if signed { LLVMSDiv } else { LLVMUDiv }, divisor)
    }

    /// `%` of integers.
    pub fn remainder(self, divisor: Self, signed: bool) -> Self {
        self.binary(if signed { LLVMSRem } else { LLVMURem }, divisor)
    }

    /// Calls an intrinsic that is overloaded on this value's type, with this value first.
    pub fn apply(self, intrinsic: &str, others: &[Self]) -> Self {
        self.unit.intrinsic(intrinsic, &[self.ty()], &[&[self], others].concat())
    }

    /// The lesser of two integers.
    pub fn least(self, other: impl Operand<'u>, signed: bool) -> Self {
        self.apply(if signed { "llvm.smin" } else { "llvm.umin" }, &[other.beside(self)])
    }

    /// The greater of two integers.
    pub fn greatest(self, other: impl Operand<'u>, signed: bool) -> Self {
        self.apply(if signed { "llvm.smax" } else { "llvm.umax" }, &[other.beside(self)])
    }

    /// A signed integer or a float, brought into a range. A NaN becomes `low`.
    pub fn clamp<T: Operand<'u>>(self, low: T, high: T) -> Self {
        if self.ty().is_float() {
            self.apply("llvm.maximumnum", &[self.like(low)]).apply("llvm.minimumnum", &[self.like(high)])
        } else {
            self.greatest(low, true).least(high, true)
        }
    }

    /// The magnitude of a float or a signed integer.
    pub fn abs(self) -> Self {
        if self.ty().is_float() {
            self.apply("llvm.fabs", &[])
        } else {
            self.apply("llvm.abs", &[self.unit.bool(false)])
        }
    }

    /// A float with another's sign.
    pub fn with_sign_of(self, other: Self) -> Self {
        self.apply("llvm.copysign", &[other])
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: impl Operand<'u>, addend: impl Operand<'u>) -> Self {
        self.apply("llvm.fma", &[factor.beside(self), addend.beside(self)])
    }

    /// How many bits are set.
    pub fn count_ones(self) -> Self {
        self.apply("llvm.ctpop", &[])
    }

    /// The zeros above the highest set bit; the width, for 0.
    pub fn leading_zeros(self) -> Self {
        self.apply("llvm.ctlz", &[self.unit.bool(false)])
    }

    /// The zeros below the lowest set bit; the width, for 0.
    pub fn trailing_zeros(self) -> Self {
        self.apply("llvm.cttz", &[self.unit.bool(false)])
    }

    /// An integer at another width: cut, or extended with its sign or with zeros.
    pub fn resize(self, bits: u32, signed: bool) -> Self {
        let to = Ty::Int(bits, self.ty().lanes());
        match bits.cmp(&self.ty().bits()) {
            std::cmp::Ordering::Equal => self,
            std::cmp::Ordering::Less => self.cast(LLVMTrunc, to),
            std::cmp::Ordering::Greater => self.cast(if signed { LLVMSExt } else { LLVMZExt }, to),
        }
    }

    /// An unsigned integer at another width.
    pub fn to_width(self, bits: u32) -> Self {
        self.resize(bits, false)
    }

    /// The same bits as another type of the same size.
    pub fn view(self, ty: Ty) -> Self {
        match (self.ty(), ty) {
            (from, to) if from == to => self,
            (Ty::Pointer(_), Ty::Pointer(_)) => self.cast(LLVMAddrSpaceCast, ty),
            (Ty::Pointer(memory), _) => self.cast(LLVMPtrToInt, memory.address()).view(ty),
            (_, Ty::Pointer(memory)) => self.view(memory.address()).cast(LLVMIntToPtr, ty),
            _ => self.cast(LLVMBitCast, ty),
        }
    }

    /// The bits of each element, as an integer.
    pub fn to_bits(self) -> Self {
        self.view(Ty::Int(self.ty().bits(), self.ty().lanes()))
    }

    /// All the bits, as one integer.
    pub fn to_word(self) -> Self {
        self.view(Ty::int(self.ty().total_bits()))
    }

    /// An integer of any width, taken as an address.
    pub fn to_pointer(self, memory: Memory) -> Self {
        self.to_width(memory.address().bits()).view(Ty::Pointer(memory))
    }

    /// A pointer moved by a number of bytes.
    pub fn offset(self, bytes: impl Operand<'u>) -> Self {
        let bytes = bytes.beside(self.unit.zero(Ty::int(self.ty().bits())));
        if bytes.constant() == Some(0) { self } else { self.displace(bytes.to_width(self.ty().bits())) }
    }

    /// A float at another width, rounded to nearest.
    pub fn to_precision(self, bits: u32) -> Self {
        let to = Ty::Float(bits, self.ty().lanes());
        match bits.cmp(&self.ty().bits()) {
            std::cmp::Ordering::Equal => self,
            std::cmp::Ordering::Greater => self.cast(LLVMFPExt, to),
            // Without the fence the back end folds a product into `v_fma_mixlo_f16 a, b, +0`, which loses -0.
            std::cmp::Ordering::Less if bits == 16 => self.apply("llvm.arithmetic.fence", &[]).cast(LLVMFPTrunc, to),
            std::cmp::Ordering::Less => self.cast(LLVMFPTrunc, to),
        }
    }

    /// An integer as the nearest float.
    pub fn to_float(self, ty: Ty, signed: bool) -> Self {
        self.cast(if signed { LLVMSIToFP } else { LLVMUIToFP }, ty)
    }

    /// A float cut to an integer; poison unless it fits.
    pub fn to_integer(self, ty: Ty, signed: bool) -> Self {
        self.cast(if signed { LLVMFPToSI } else { LLVMFPToUI }, ty)
    }

    /// The elements of a vector, or a scalar alone.
    pub fn elements(self) -> Vec<Self> {
        (0..self.ty().lanes()).map(|index| self.element(index)).collect()
    }

    /// The bits of a number, a vector or a pointer as 32-bit words, low first; the last is padded with zeros.
    pub fn words(self) -> Vec<Self> {
        let bits = self.ty().plain_bits().expect("an aggregate is not cut into words");
        let count = bits.div_ceil(32);
        self.view(Ty::int(bits)).to_width(32 * count).view(Ty::Int(32, count)).elements()
    }

    /// Applies `change` to each element of a vector, or to a scalar.
    pub fn map(self, change: impl FnMut(Self) -> Self) -> Self {
        self.unit.vector(&self.elements().into_iter().map(change).collect::<Vec<_>>())
    }
}
