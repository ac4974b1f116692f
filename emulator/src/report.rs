//! What a launch did: counts, a profile, and perhaps a fault.

use crate::{Fault, Site};
use std::ops::AddAssign;

/// What [`Emulator::launch`](crate::Emulator::launch) gives.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    pub issued: Issued,
    /// Why the kernel stopped early. Memory stays as the kernel left it.
    pub fault: Option<Fault>,
    /// Each instruction that issued, by address; empty unless [`Options::profile`](crate::Options) is set.
    pub profile: Vec<InstructionProfile>,
}

/// The unit that an instruction issues to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    /// WMMA and MFMA, dense and sparse.
    Matrix,
    /// Every other `v_*`.
    Vector,
    /// Scalar arithmetic, branches and barriers.
    Scalar,
    /// Global, flat, scratch, buffer, image and scalar memory.
    Memory,
    /// Every `ds_*`, the permutes included.
    Lds,
    /// `s_wait*`, `s_delay_alu`, `s_nop` and `s_clause`.
    Wait,
}

/// Wave-instructions executed. A dual-issue pair counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Issued {
    pub matrix: u64,
    pub vector: u64,
    pub scalar: u64,
    pub memory: u64,
    pub lds: u64,
    pub wait: u64,
}

impl Issued {
    /// All but `wait`.
    pub fn total(&self) -> u64 {
        self.matrix + self.vector + self.scalar + self.memory + self.lds
    }

    /// Adds `times` instructions of one class.
    pub fn count(&mut self, class: Class, times: u64) {
        *match class {
            Class::Matrix => &mut self.matrix,
            Class::Vector => &mut self.vector,
            Class::Scalar => &mut self.scalar,
            Class::Memory => &mut self.memory,
            Class::Lds => &mut self.lds,
            Class::Wait => &mut self.wait,
        } += times;
    }
}

/// Each class, and `total`.
impl serde::Serialize for Issued {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { matrix, vector, scalar, memory, lds, wait } = *self;
        let names = ["matrix", "vector", "scalar", "memory", "lds", "wait", "total"];
        serializer.collect_map(names.into_iter().zip([matrix, vector, scalar, memory, lds, wait, self.total()]))
    }
}

impl AddAssign for Issued {
    fn add_assign(&mut self, other: Self) {
        self.matrix += other.matrix;
        self.vector += other.vector;
        self.scalar += other.scalar;
        self.memory += other.memory;
        self.lds += other.lds;
        self.wait += other.wait;
    }
}

/// One instruction's share of a launch. Every count is a sum over the times that it issued.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstructionProfile {
    pub site: Site,
    pub class: Class,
    pub issued: u64,
    /// The lanes that EXEC enabled.
    pub active_lanes: u64,
    /// The bytes that one lane moves in one access; 0 if it touches no memory.
    pub width: u32,
    /// The bytes of global memory that active lanes asked for.
    pub global_bytes: u64,
    /// The distinct lines of [`Options::cache_line`](crate::Options) bytes that each issue touched.
    pub cache_lines: u64,
    /// The bytes of scratch that active lanes asked for.
    pub scratch_bytes: u64,
    /// The same of LDS.
    pub lds_bytes: u64,
    /// The passes over the LDS banks, conflicts included.
    pub lds_cycles: u64,
    /// Those of `lds_cycles` that accesses free of bank conflicts would not have taken.
    pub lds_conflict_cycles: u64,
    /// The bytes loaded from LDS that the same wave had written last.
    pub lds_own_bytes: u64,
    /// The times that a wave waited at a barrier here.
    pub barriers: u64,
    /// Each lane's address in one access to LDS or global memory, `None` for a lane that was off: the access with the
    /// most conflicts, then the most lanes, then the least addresses. Empty if there was none.
    pub sample: Vec<Option<u64>>,
}
