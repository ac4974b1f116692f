//! Types and state spaces.

use super::keywords;

keywords! {
    /// The type of an instruction's operand, a register or a variable.
    Type {
        Pred = "pred",
        B1 = "b1", B8 = "b8", B16 = "b16", B32 = "b32", B64 = "b64", B128 = "b128",
        U2 = "u2", U4 = "u4", U8 = "u8", U16 = "u16", U32 = "u32", U64 = "u64", U16x2 = "u16x2",
        S2 = "s2", S4 = "s4", S8 = "s8", S16 = "s16", S32 = "s32", S64 = "s64", S16x2 = "s16x2",
        F16 = "f16", F16x2 = "f16x2", Bf16 = "bf16", Bf16x2 = "bf16x2",
        Tf32 = "tf32", F32 = "f32", F32x2 = "f32x2", F64 = "f64",
        E4m3 = "e4m3", E5m2 = "e5m2", E4m3x2 = "e4m3x2", E5m2x2 = "e5m2x2",
        /// Two nibbles in a byte.
        E2m1x2 = "e2m1x2",
        /// Six bits in each of two bytes.
        E2m3x2 = "e2m3x2",
        /// Six bits in each of two bytes.
        E3m2x2 = "e3m2x2",
        Ue8m0x2 = "ue8m0x2",
    }
}

/// How a type's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float,
}

impl Type {
    /// The width of the whole value: 32 for `f16x2` and for `tf32`.
    #[inline]
    pub const fn bits(self) -> u32 {
        use Type::*;
        match self {
            Pred | B1 => 1,
            U2 | S2 => 2,
            U4 | S4 => 4,
            B8 | U8 | S8 | E4m3 | E5m2 | E2m1x2 => 8,
            B16 | U16 | S16 | F16 | Bf16 | E4m3x2 | E5m2x2 | E2m3x2 | E3m2x2 | Ue8m0x2 => 16,
            B32 | U32 | S32 | U16x2 | S16x2 | F16x2 | Bf16x2 | Tf32 | F32 => 32,
            B64 | U64 | S64 | F32x2 | F64 => 64,
            B128 => 128,
        }
    }

    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    #[inline]
    pub const fn class(self) -> Class {
        use Type::*;
        match self {
            Pred => Class::Predicate,
            B1 | B8 | B16 | B32 | B64 | B128 => Class::Bits,
            U2 | U4 | U8 | U16 | U32 | U64 | U16x2 => Class::Unsigned,
            S2 | S4 | S8 | S16 | S32 | S64 | S16x2 => Class::Signed,
            _ => Class::Float,
        }
    }

    pub const fn is_signed(self) -> bool {
        matches!(self.class(), Class::Signed)
    }

    pub const fn is_float(self) -> bool {
        matches!(self.class(), Class::Float)
    }

    /// Signed or unsigned.
    pub const fn is_integer(self) -> bool {
        matches!(self.class(), Class::Signed | Class::Unsigned)
    }

    /// Two values in one register.
    pub const fn is_packed(self) -> bool {
        use Type::*;
        matches!(self, U16x2 | S16x2 | F16x2 | Bf16x2 | F32x2 | E4m3x2 | E5m2x2 | E2m1x2 | E2m3x2 | E3m2x2 | Ue8m0x2)
    }

    /// One half of a packed type, where PTX has a name for it; any other type is its own element.
    pub const fn element(self) -> Self {
        use Type::*;
        match self {
            U16x2 => U16,
            S16x2 => S16,
            F16x2 => F16,
            Bf16x2 => Bf16,
            F32x2 => F32,
            E4m3x2 => E4m3,
            E5m2x2 => E5m2,
            other => other,
        }
    }

    /// The untyped type of a width.
    pub const fn of_bits(bits: u32) -> Option<Self> {
        match bits {
            8 => Some(Self::B8),
            16 => Some(Self::B16),
            32 => Some(Self::B32),
            64 => Some(Self::B64),
            128 => Some(Self::B128),
            _ => None,
        }
    }
}

keywords! {
    /// `.shared::cta` is `Shared`, and so is `.shared::cluster`, as a block launched alone is its own cluster.
    /// `.param::entry` and `.param::func` are `Param`.
    Space { Generic = "generic", Global = "global", Shared = "shared", Local = "local", Const = "const", Param = "param" }
}
