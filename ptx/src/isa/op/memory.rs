//! The modifiers of loads, stores, atomics and fences.

use crate::isa::keywords;
use crate::{Space, Type};

/// The modifiers of a load, store or atomic. Cache hints are checked and not kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    pub ty: Type,
    /// 1, or the `N` of `.vN`.
    pub count: u8,
    /// If none is written: `Weak`, or `Relaxed` for an atomic. `.mmio` and `.cv` are `Volatile`.
    pub order: Order,
    /// `Gpu` if none is written.
    pub scope: MemoryScope,
    /// `ld.global.nc` or `ldu`: nothing writes this memory during the kernel.
    pub read_only: bool,
}

impl Access {
    pub fn bytes(&self) -> u32 {
        self.ty.bytes() * u32::from(self.count)
    }
}

keywords! {
    /// The memory order of an access or a fence, from the weakest.
    Order {
        Weak = "weak", Volatile = "volatile", Relaxed = "relaxed", Acquire = "acquire", Release = "release",
        AcqRel = "acq_rel", Sc = "sc",
    }
}

keywords! {
    /// The threads to which an order applies, from the fewest.
    MemoryScope { Cta = "cta", Cluster = "cluster", Gpu = "gpu", Sys = "sys" }
}

keywords! {
    /// What an atomic or a reduction does to memory.
    AtomOp {
        And = "and", Or = "or", Xor = "xor", Cas = "cas", Exch = "exch", Add = "add", Inc = "inc", Dec = "dec",
        Min = "min", Max = "max",
    }
}
