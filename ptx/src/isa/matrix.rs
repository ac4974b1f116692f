//! The modifiers of matrix instructions, and the sizes of their fragments.

use super::keywords;
use crate::{BoolOp, Rounding, Space, Type};
use std::fmt;

/// A is `m` by `k`, B is `k` by `n`, and C and D are `m` by `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape {
    pub m: u16,
    pub n: u16,
    pub k: u16,
}

keywords! {
    /// Whether rows or columns are contiguous.
    MatrixLayout { Row = "row", Col = "col" }
}

keywords! {
    /// An operand of D = A x B + C.
    MatrixRole { A = "a", B = "b", C = "c", D = "d" }
}

/// The modifiers of `mma` and `wmma.mma`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mma {
    pub shape: Shape,
    /// The types of the elements.
    pub d: Type,
    pub a: Type,
    pub b: Type,
    pub c: Type,
    pub a_layout: MatrixLayout,
    pub b_layout: MatrixLayout,
    pub satfinite: bool,
    /// `.xor.popc` or `.and.popc`, for b1.
    pub bit_op: Option<BoolOp>,
    /// Other than `Rn` only for f64.
    pub round: Rounding,
}

/// What `wmma.load` and `wmma.store` move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fragment {
    pub role: MatrixRole,
    pub shape: Shape,
    pub layout: MatrixLayout,
    pub ty: Type,
    pub space: Space,
}

impl Shape {
    /// The rows and columns of an operand.
    pub fn of(self, role: MatrixRole) -> (u32, u32) {
        let [m, n, k] = [self.m, self.n, self.k].map(u32::from);
        match role {
            MatrixRole::A => (m, k),
            MatrixRole::B => (k, n),
            MatrixRole::C | MatrixRole::D => (m, n),
        }
    }
}

impl Mma {
    pub fn ty(&self, role: MatrixRole) -> Type {
        match role {
            MatrixRole::A => self.a,
            MatrixRole::B => self.b,
            MatrixRole::C => self.c,
            MatrixRole::D => self.d,
        }
    }
}

impl MatrixRole {
    /// Its place among the [`operands`](crate::Instruction::operands) of an `mma`.
    pub fn operand(self) -> usize {
        match self {
            Self::D => 0,
            Self::A => 1,
            Self::B => 2,
            Self::C => 3,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "m{}n{}k{}", self.m, self.n, self.k)
    }
}

/// As in `m16n8k32.f16.e4m3.e4m3.f16`.
impl fmt::Display for Mma {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}.{}.{}", self.shape, self.d, self.a, self.b, self.c)
    }
}
