//! The modifiers of video instructions.

use crate::{Compare, ReduxOp, Type};

/// `d <- a, b, c?`, whose registers may be [`Operand::Part`](crate::Operand::Part).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Video {
    pub op: VideoOp,
    /// 1, or 2 and 4 for the SIMD forms.
    pub lanes: u8,
    /// `U32` or `S32`; `vset` has `U32` for `d`.
    pub d: Type,
    pub a: Type,
    pub b: Type,
    pub sat: bool,
    /// How the result joins `c`: `Add`, `Min` or `Max`. With none, a selector on `d` merges it into `c`.
    pub secondary: Option<ReduxOp>,
}

/// What a video instruction does to each pair of parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VideoOp {
    Add,
    Sub,
    AbsDiff,
    Min,
    Max,
    Average,
    Shl {
        clamp: bool,
    },
    Shr {
        clamp: bool,
    },
    /// `shift` is 0, 7 or 15.
    Mad {
        plus_one: bool,
        shift: u8,
    },
    Set(Compare),
}
