//! Lowers what the lanes of a warp do together, from calls in LLVM IR to an AMD target's lanes and matrix unit.
//!
//! The translator and native code both write these operations as calls to the functions below, in PTX's lanes and
//! PTX's fragment layouts. Only this crate knows the lane map, how warps sit in waves, and the matrix unit. It works
//! after inlining, so that a layout is carried from translated code into native code and back.
//!
//! | Function | Gives |
//! |---|---|
//! | `i32 splice.lane()` | `%laneid` |
//! | `i32 splice.tid.x()`, `.y`, `.z` | `%tid` |
//! | `i32 splice.ntid.x()`, `.y`, `.z` | `%ntid` |
//! | `i32 splice.shuffle(i32 value, i32 lane)` | the value in that lane of this warp; `lane` is below 32 |
//! | `i32 splice.ballot(i1)` | a bit for each active lane of this warp in which it is true |
//! | `i32 splice.redux.OP(i32 value, i32 members)` | `add smin smax umin umax and or xor` over the members |
//! | `<2 x i32> splice.exchange.BIT(i32, i32)` | the pair's index swapped with bit `BIT` of the lane |
//! | `i32 splice.movmatrix(i32)` | `movmatrix` |
//! | `<N x i32> splice.ldmatrix.xN[.trans](ptr addrspace(3))` | `ldmatrix` of 8 x 8 b16; an `i32` if N is 1 |
//! | `void splice.stmatrix.xN[.trans](ptr addrspace(3), i32...)` | `stmatrix` |
//! | `<N x i32> splice.mma.SHAPE.D.A.B.C[.MODIFIER...](i32...)` | a dense `mma` on the words of A, then B, then C |
//!
//! An `mma` has PTX's names for shapes and types, as in `splice.mma.m16n8k32.f16.e4m3.e4m3.f16`; an f64 is two words,
//! low first. Its modifiers are `satfinite`, `xor` or `and` for b1, and `fast`, which asks for [`Numerics::Fast`] in
//! that one call. Directed rounding and f16 m8n8k4 have no matrix unit, and are for the caller to write as shuffles.
//!
//! A shuffle whose lane is a function of `splice.lane()` alone, however written, becomes a lane permute.
//!
//! ```
//! use splice_arch::{Arch, LaneMap};
//! use splice_llvm::{I32, Unit};
//! use splice_warp::{Numerics, Options};
//!
//! let unit = Unit::new(Arch::Gfx1201).unwrap();
//! let lane = unit.add_function("splice.lane", I32, &[]);
//! splice_warp::annotate(lane);
//! let function = unit.add_function("neighbour", I32, &[]);
//! unit.enter(unit.add_block(function));
//! unit.ret(Some(lane.call(&[]) ^ 1));
//!
//! let options = Options {
//!     arch: Arch::Gfx1201,
//!     lanes: None,
//!     numerics: Numerics::Exact,
//!     rewrites: true,
//!     independent_warps: false,
//!     block: None,
//! };
//! assert_eq!(splice_warp::lower(&unit, &options)?.lanes, LaneMap::IDENTITY);
//! assert!(lane.users().is_empty() && unit.text().contains("mbcnt"));
//! # Ok::<(), String>(())
//! ```

#![warn(missing_docs)]
#![allow(clippy::mutable_key_type, reason = "a value is hashed by its address in LLVM")]

mod analysis;
mod dialect;
mod lanes;
mod matrix;
mod pipeline;
mod rewrite;
mod route;
mod wave;

use splice_arch::{Arch, LaneMap};
use splice_llvm::{Unit, Value};

/// How a chain of `mma` with f16 accumulators rounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Numerics {
    /// To f16 after every `mma`.
    #[default]
    Exact,
    /// Only where something other than an `mma` reads the accumulator.
    Fast,
}

/// What [`lower`] is told of the target and of the launches.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The target, which must be the unit's.
    pub arch: Arch,
    /// `None` chooses [`LaneMap::MATRIX`] if the module multiplies matrices, else the identity.
    /// Under any map but the identity, a kernel traps if its block is not whole warps.
    pub lanes: Option<LaneMap>,
    /// For every `mma` that does not itself ask for `fast`.
    pub numerics: Numerics,
    /// False lowers each operation on its own, in the plainest way.
    pub rewrites: bool,
    /// Warps wait for each other outside whole-block barriers, so two of them must not share a wave.
    pub independent_warps: bool,
    /// The block's shape, if every launch has the same. The code relies only on x being whole warps and on the
    /// block being whole waves, where they are, and traps in a launch that breaks either.
    pub block: Option<[u32; 3]>,
}

/// What [`lower`] chose.
#[derive(Clone, Copy, Debug)]
pub struct Lowered {
    /// Which hardware lane runs each PTX lane.
    pub lanes: LaneMap,
    /// The launch must multiply its block's x by this: 2 where each warp has a wave of 64 to itself, else 1.
    pub block_x_factor: u32,
}

/// Gives a declared `splice.*` function the attributes that keep LLVM from moving its calls wrongly.
/// Call it on each declaration before any optimisation; other functions are left alone.
pub fn annotate(function: Value<'_>) {
    dialect::annotate(function);
}

/// Replaces every `splice.*` call in a module that holds one kernel and the functions it calls.
/// It inlines and promotes variables first; the caller optimises afterwards.
pub fn lower(unit: &Unit, options: &Options) -> Result<Lowered, String> {
    pipeline::run(unit, options)
}
