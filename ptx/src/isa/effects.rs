//! What an operation does besides reading and writing registers.

use super::Keyword;
use crate::{Access, Hint, MbarrierOp, Op, Order, Space};

/// A set of state spaces. Textures and surfaces count as global memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spaces(u8);

impl Spaces {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self::of(Space::Generic);

    /// A generic address may lie in any space.
    pub const fn of(space: Space) -> Self {
        match space {
            Space::Generic => Self(u8::MAX),
            named => Self(1 << named as u8),
        }
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn contains(self, space: Space) -> bool {
        self.overlaps(Self::of(space))
    }

    /// The space, if the set is exactly one.
    pub fn only(self) -> Option<Space> {
        Space::ALL[1..].iter().copied().find(|&space| self == Self::of(space))
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }
}

/// What must be respected when an instruction is moved or removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    pub loads: Spaces,
    pub stores: Spaces,
    /// Orders memory accesses or waits for other threads: barriers, fences, acquire and release, calls.
    pub synchronizes: bool,
    /// May continue elsewhere than at the next instruction. A call returns, so it is not one.
    pub branches: bool,
    /// The lanes of a warp do it together, so it must not move to where other lanes are active.
    pub convergent: bool,
    /// Must be neither removed nor repeated, for some other reason.
    pub volatile: bool,
}

impl Effects {
    /// It can go if nothing reads its results.
    pub fn is_removable(self) -> bool {
        self.stores.is_empty() && !self.synchronizes && !self.branches && !self.volatile
    }

    /// Its results depend on its operands alone, in this lane or others.
    pub fn is_pure(self) -> bool {
        self.is_removable() && self.loads.is_empty()
    }
}

impl Op {
    /// [`Instruction::effects`](crate::Instruction::effects) adds those of the operands.
    pub fn effects(self) -> Effects {
        let none = Effects::default();
        let loads = |space| Effects { loads: Spaces::of(space), ..none };
        let stores = |space| Effects { stores: Spaces::of(space), ..none };
        let updates = |space| Effects { loads: Spaces::of(space), ..stores(space) };
        let together = |effects| Effects { convergent: true, ..effects };
        let ordering = |effects| Effects { synchronizes: true, ..effects };
        let ordered = |access: Access, effects| Effects {
            volatile: access.order != Order::Weak,
            synchronizes: access.order > Order::Relaxed,
            ..effects
        };
        match self {
            Self::Int { .. }
            | Self::Carry { .. }
            | Self::Dot { .. }
            | Self::Bits { .. }
            | Self::Float { .. }
            | Self::Video(_)
            | Self::Testp { .. }
            | Self::Set { .. }
            | Self::Setp(_)
            | Self::Selp(_)
            | Self::Slct { .. }
            | Self::Mov { .. }
            | Self::Cvt(_)
            | Self::CvtPack { .. }
            | Self::Cvta { .. }
            | Self::Isspacep(_)
            | Self::CreatePolicy
            | Self::Hint(Hint::Cache)
            | Self::Mbarrier { op: MbarrierOp::PendingCount, .. }
            | Self::Txq { .. }
            | Self::Suq(_) => none,
            Self::Ld(access) => ordered(access, loads(access.space)),
            Self::St(access) => ordered(access, stores(access.space)),
            Self::Atom(_, access) | Self::Red(_, access) => ordered(access, updates(access.space)),
            Self::CpAsync => Effects { loads: Spaces::of(Space::Global), ..stores(Space::Shared) },
            Self::Fence { .. } | Self::CpAsyncCommit | Self::CpAsyncWait | Self::CpAsyncWaitAll => ordering(none),
            Self::CpAsyncArrive { .. } | Self::Mbarrier { .. } => ordering(updates(Space::Shared)),
            Self::Hint(_) | Self::Alloca(_) | Self::StackSave(_) | Self::StackRestore(_) | Self::Brkpt => {
                Effects { volatile: true, ..none }
            }
            Self::Barrier { .. } | Self::SyncWarp => together(ordering(none)),
            Self::Shfl { .. }
            | Self::Vote { .. }
            | Self::Match { .. }
            | Self::Redux { .. }
            | Self::ActiveMask
            | Self::Elect
            | Self::Movmatrix
            | Self::Mma(_)
            | Self::Wmma(_) => together(none),
            Self::Ldmatrix { .. } => together(loads(Space::Shared)),
            Self::Stmatrix { .. } => together(stores(Space::Shared)),
            Self::WmmaLoad(fragment) => together(loads(fragment.space)),
            Self::WmmaStore(fragment) => together(stores(fragment.space)),
            Self::Tex(_) | Self::Suld(_) => loads(Space::Global),
            Self::Sust(_) => stores(Space::Global),
            Self::Sured(..) => updates(Space::Global),
            Self::Bra { .. } | Self::Brx | Self::Ret | Self::Exit | Self::Trap => Effects { branches: true, ..none },
            Self::Call | Self::Unsupported(_) => together(ordering(updates(Space::Generic))),
        }
    }
}
