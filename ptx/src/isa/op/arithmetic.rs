//! The modifiers of arithmetic, logic, comparisons and conversions.

use crate::Type;
use crate::isa::keywords;

keywords! {
    /// Which part of a product; only `mul` and `mad` have `Wide`.
    Half { Lo = "lo", Hi = "hi", Wide = "wide" }
}

/// Integer arithmetic that neither takes nor gives a carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add { sat: bool },
    Sub { sat: bool },
    Mul(Half),
    Mad { half: Half, sat: bool },
    Mul24(Half),
    Mad24 { half: Half, sat: bool },
    Sad,
    Div,
    Rem,
    Abs,
    Neg,
    Min { relu: bool },
    Max { relu: bool },
}

/// Integer arithmetic that takes or gives a carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CarryOp {
    Add,
    Sub,
    Mad(Half),
}

/// Logic, shifts and bit fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitOp {
    And,
    Or,
    Xor,
    Not,
    Cnot,
    Shl,
    Shr,
    Popc,
    Clz,
    Bfind {
        shift_amount: bool,
    },
    Fns,
    Brev,
    Bfe,
    Bfi,
    Szext {
        clamp: bool,
    },
    Bmsk {
        clamp: bool,
    },
    /// `d <- a, b, c, table`, or with an operator `d, p <- a, b, c, table, q`.
    Lop3(Option<BoolOp>),
    Shf {
        left: bool,
        clamp: bool,
    },
    Prmt(Option<PermuteMode>),
}

keywords! {
    /// How two truth values are joined.
    BoolOp { And = "and", Or = "or", Xor = "xor" }
}

keywords! {
    /// A fixed pattern of `prmt`.
    PermuteMode { F4e = "f4e", B4e = "b4e", Rc8 = "rc8", Ecl = "ecl", Ecr = "ecr", Rc16 = "rc16" }
}

/// Floating-point arithmetic and functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    /// Also `mad`.
    Fma,
    Div,
    Rcp,
    Sqrt,
    Rsqrt,
    Sin,
    Cos,
    Lg2,
    Ex2,
    Tanh,
    Abs,
    Neg,
    /// `d <- a, b, c?`; `abs` without `xorsign` only with three sources.
    Min {
        nan: bool,
        xorsign: bool,
        abs: bool,
    },
    Max {
        nan: bool,
        xorsign: bool,
        abs: bool,
    },
    Copysign,
}

/// How a [`FloatOp`] rounds, flushes and clamps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatMode {
    /// `Rn` if none is written.
    pub round: Rounding,
    pub precision: Precision,
    pub ftz: bool,
    pub sat: bool,
    pub relu: bool,
    /// In `add.f32.f16` and its like, the type of every source but the last, which are first widened to f32.
    pub narrow: Option<Type>,
}

keywords! {
    /// Only `cvt` to tf32 has `Rna`.
    #[derive(Default)]
    Rounding { #[default] Rn = "rn", Rz = "rz", Rm = "rm", Rp = "rp", Rna = "rna" }
}

/// Whether a result is correctly rounded, or within a bound of error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Precision {
    #[default]
    Exact,
    Approx,
    /// `div.full`
    Full,
}

keywords! {
    /// What `testp` tests for.
    FloatClass {
        Finite = "finite", Infinite = "infinite", Number = "number", NotANumber = "notanumber",
        Normal = "normal", Subnormal = "subnormal",
    }
}

keywords! {
    /// `lo`, `ls`, `hi` and `hs` become `Lt`, `Le`, `Gt` and `Ge`: the type says whether it is signed.
    Compare {
        Eq = "eq", Ne = "ne", Lt = "lt", Le = "le", Gt = "gt", Ge = "ge",
        Equ = "equ", Neu = "neu", Ltu = "ltu", Leu = "leu", Gtu = "gtu", Geu = "geu", Num = "num", Nan = "nan",
    }
}

/// The modifiers of `set` and `setp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    pub compare: Compare,
    /// How the predicate `c` joins in, if there is one.
    pub combine: Option<BoolOp>,
    pub ftz: bool,
    /// Of `a` and `b`.
    pub ty: Type,
}

/// The modifiers of `cvt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cvt {
    pub to: Type,
    pub from: Type,
    pub round: Option<Rounding>,
    /// The rounding is to a whole number: `.rni`, `.rzi`, `.rmi` or `.rpi`.
    pub integral: bool,
    pub ftz: bool,
    pub sat: bool,
    pub relu: bool,
    pub satfinite: bool,
}
