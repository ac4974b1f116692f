//! Operations. Their modifiers lie beside this file, by family.
//!
//! Each comment lists the operands as `results <- sources`, with the manual's letters; `?` marks one that may be
//! [`Absent`](crate::Operand::Absent).

mod arithmetic;
mod image;
mod memory;
mod sync;
mod video;

pub use arithmetic::*;
pub use image::*;
pub use memory::*;
pub use sync::*;
pub use video::*;

use super::keywords;
use crate::{Fragment, Mma, Space, Type};

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `d <- a, b, c`, as many as it takes. `ty` is that of `a`, and may be packed.
    Int {
        op: IntOp,
        ty: Type,
    },
    /// `add.cc`, `addc`, `sub.cc`, `subc`, `mad.cc`, `madc`: `d <- a, b[, c]`.
    Carry {
        op: CarryOp,
        ty: Type,
        carry_in: bool,
        carry_out: bool,
    },
    /// `dp4a`, or with a half `dp2a`: `d <- a, b, c`.
    Dot {
        half: Option<Half>,
        a: Type,
        b: Type,
    },
    /// `d <- a, b, c, d`, as many as it takes. `ty` is that of `a`, and may be `Pred` for logic.
    Bits {
        op: BitOp,
        ty: Type,
    },
    /// `d <- a, b, c`, as many as it takes.
    Float {
        op: FloatOp,
        ty: Type,
        mode: FloatMode,
    },
    Video(Video),

    /// `p <- a`
    Testp {
        class: FloatClass,
        ty: Type,
    },
    /// `d <- a, b[, c]`
    Set {
        comparison: Comparison,
        to: Type,
    },
    /// `p, q? <- a, b[, c]`
    Setp(Comparison),
    /// `d <- a, b, p`
    Selp(Type),
    /// `d <- a, b, c`; `by` is the type of `c`.
    Slct {
        ty: Type,
        by: Type,
        ftz: bool,
    },

    /// `d <- a`. If `count` is 1, either side may be a vector that packs into `ty`, lowest bits first.
    /// Otherwise both sides are vectors of `count` values of `ty`.
    Mov {
        ty: Type,
        count: u8,
    },
    /// `d <- a[, b]`; with two sources, `a` gives the upper half.
    Cvt(Cvt),
    /// `cvt.pack.sat`: `d <- a, b[, c]`.
    CvtPack {
        to: Type,
    },
    /// `p <- a`. `cvta.to.space` if `from_generic`, else `cvta.space`.
    Cvta {
        space: Space,
        from_generic: bool,
        ty: Type,
    },
    /// `p <- a`
    Isspacep(Space),

    /// `ld` and `ldu`: `d <- [a][, policy]`.
    Ld(Access),
    /// `<- [a], b[, policy]`
    St(Access),
    /// `d <- [a], b[, c][, policy]`
    Atom(AtomOp, Access),
    /// `<- [a], b[, policy]`
    Red(AtomOp, Access),
    /// `fence` and `membar`; a proxy fence is one of its scope, or of the block.
    Fence {
        order: Order,
        scope: MemoryScope,
    },
    /// `<- [shared], [global], size, source_size_or_ignore?[, policy]`. The fourth is a `.u32` or a predicate.
    CpAsync,
    CpAsyncCommit,
    /// `cp.async.wait_group`: `<- n`.
    CpAsyncWait,
    CpAsyncWaitAll,
    /// `cp.async.mbarrier.arrive`: `<- [a]`.
    CpAsyncArrive {
        space: Space,
        no_increment: bool,
    },
    Mbarrier {
        op: MbarrierOp,
        space: Space,
    },
    /// Changes no result.
    Hint(Hint),
    /// `policy <- ...`: a value that only cache hints read.
    CreatePolicy,
    /// `pointer <- size, align?`; the pointer is in local space.
    Alloca(Type),
    /// `d <-`
    StackSave(Type),
    /// `<- a`
    StackRestore(Type),

    /// `bar` and `barrier`: `<- id, count?`, or to reduce `d <- id, count?, c`.
    Barrier {
        op: BarrierOp,
        aligned: bool,
    },
    /// `bar.warp.sync`: `<- members`.
    SyncWarp,
    /// `d, p? <- a, b, c[, members]`; `members` if `sync`.
    Shfl {
        mode: ShuffleMode,
        sync: bool,
    },
    /// `d <- a[, members]`
    Vote {
        mode: VoteMode,
        sync: bool,
    },
    /// `d <- a, members`, or for `all`, `d, p? <- a, members`.
    Match {
        all: bool,
        ty: Type,
    },
    /// `d <- a, members`
    Redux {
        op: ReduxOp,
        ty: Type,
        abs: bool,
        nan: bool,
    },
    /// `d <-`
    ActiveMask,
    /// `d, p <- members`
    Elect,

    /// 8 x 8 matrices of b16: `d <- [a]`.
    Ldmatrix {
        count: u8,
        trans: bool,
        space: Space,
    },
    /// `<- [a], b`
    Stmatrix {
        count: u8,
        trans: bool,
        space: Space,
    },
    /// `d <- a`
    Movmatrix,
    /// Dense `mma`: `d <- a, b, c`.
    Mma(Mma),
    /// `wmma.mma`: `d <- a, b, c`.
    Wmma(Mma),
    /// `d <- [a], stride?`
    WmmaLoad(Fragment),
    /// `<- [a], b, stride?`
    WmmaStore(Fragment),

    /// `tex` and `tld4`: `d, p? <- texture, sampler?, coordinates[, lod | dpdx, dpdy], offset?, depth?`.
    Tex(Tex),
    /// `d <- surface, coordinates`
    Suld(Surface),
    /// `<- surface, coordinates, value`
    Sust(Surface),
    /// `<- surface, coordinates, value`
    Sured(AtomOp, Surface),
    /// `d <- texture[, lod]`
    Txq {
        query: Query,
        level: bool,
    },
    /// `d <- surface`
    Suq(Query),

    /// `<- label`
    Bra {
        uniform: bool,
    },
    /// `<- index, table`; see [`Body::targets`](crate::Body::targets).
    Brx,
    /// See [`Instruction::call`](crate::Instruction::call).
    Call,
    Ret,
    Exit,
    Trap,
    Brkpt,

    /// Valid PTX that has no typed form here. Its registers are kept, so data flow still holds.
    Unsupported(Family),
}

/// An instruction that changes no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hint {
    /// `prefetch`, `prefetchu`, `applypriority` and `discard`.
    Cache,
    /// `<- nanoseconds`
    Nanosleep,
    PmEvent,
    /// `griddepcontrol`, which has nothing to wait for when launches run one after another.
    GridDependency,
    SetMaxRegisters,
}

keywords! {
    /// Why an instruction is [`Op::Unsupported`]; its `name` reads well in a message.
    Family {
        Tma = "bulk and tensor copies (TMA)",
        Wgmma = "warpgroup matrix instructions (wgmma)",
        Tcgen05 = "tensor memory (tcgen05)",
        Cluster = "clusters",
        SparseMma = "sparse mma",
        NarrowMatrix = "block-scaled, FP6 and FP4 matrices",
        Multimem = "multi-GPU memory (multimem)",
        StochasticRounding = "stochastic rounding",
        OpaqueType = "tests of opaque types (istypep)",
    }
}

impl Op {
    /// The modifiers of an `mma` or a `wmma.mma`.
    pub fn matrix(self) -> Option<Mma> {
        match self {
            Self::Mma(mma) | Self::Wmma(mma) => Some(mma),
            _ => None,
        }
    }
}
