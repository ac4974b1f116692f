//! Special registers.

use super::Lowering;
use crate::survey::RESERVED_BYTES;
use splice_llvm::{I32, I64, Value};
use splice_ptx::{Axis, Special};

/// Of `group_segment_size` in an HSA dispatch packet.
const LDS_SIZE_OFFSET: u32 = 28;
/// Of the steady counter, which runs at 100 MHz.
const NANOSECONDS_PER_TICK: u32 = 10;
/// What a tick of that counter stands for where cycles cannot be counted: a clock of 2.5 GHz.
const CYCLES_PER_TICK: u32 = 25;

impl<'u> Lowering<'u> {
    pub(super) fn lane(&self) -> Value<'u> {
        self.warp("lane", I32, &[])
    }

    fn along_axes(&self, register: fn(Axis) -> Special) -> [Value<'u>; 3] {
        [Axis::X, Axis::Y, Axis::Z].map(|axis| self.special(register(axis)))
    }

    /// The thread's number within its block.
    pub(super) fn thread_rank(&self) -> Value<'u> {
        let ([x, y, z], [width, height, _]) = (self.along_axes(Special::Tid), self.along_axes(Special::Ntid));
        (z * height + y) * width + x
    }

    pub(super) fn block_size(&self) -> Value<'u> {
        let [x, y, z] = self.along_axes(Special::Ntid);
        x * y * z
    }

    /// A word of a table that the runtime fills in.
    fn launch_fact(&self, table: &str, offset: u32) -> Value<'u> {
        self.unit.intrinsic(table, &[], &[]).offset(offset).load(I32).note("invariant.load", &[])
    }

    pub(super) fn special(&self, special: Special) -> Value<'u> {
        let read = |name: &str| self.unit.intrinsic(name, &[], &[]);
        let time = || read("llvm.readsteadycounter") * NANOSECONDS_PER_TICK;
        // A loop that waits for more cycles than a short counter holds would never end.
        let cycles = || match self.arithmetic.facts.short_cycle_counter {
            true => read("llvm.readsteadycounter") * CYCLES_PER_TICK,
            false => read("llvm.readcyclecounter"),
        };
        match special {
            Special::Tid(axis) => self.warp(&format!("tid.{axis}"), I32, &[]),
            Special::Ntid(axis) => self.warp(&format!("ntid.{axis}"), I32, &[]),
            Special::Ctaid(axis) => read(&format!("llvm.amdgcn.workgroup.id.{axis}")),
            Special::Nctaid(axis) => self.launch_fact("llvm.amdgcn.implicitarg.ptr", 4 * axis as u32),
            Special::LaneId => self.lane(),
            Special::WarpId => self.thread_rank() >> 5,
            Special::NWarpId => self.word(32),
            Special::LaneMaskEq => self.word(1) << self.lane(),
            Special::LaneMaskLt => !(self.word(!0) << self.lane()),
            Special::LaneMaskLe => !(self.word(!1) << self.lane()),
            Special::LaneMaskGe => self.word(!0) << self.lane(),
            Special::LaneMaskGt => self.word(!1) << self.lane(),
            Special::Clock | Special::Clock64 => cycles(),
            Special::ClockHi => cycles() >> 32,
            Special::GlobalTimer | Special::GlobalTimerLo => time(),
            Special::GlobalTimerHi => time() >> 32,
            Special::TotalSmemSize | Special::AggrSmemSize => {
                self.launch_fact("llvm.amdgcn.dispatch.ptr", LDS_SIZE_OFFSET)
            }
            Special::DynamicSmemSize => self.special(Special::TotalSmemSize) - read("llvm.amdgcn.groupstaticsize"),
            Special::GridId => read("llvm.amdgcn.dispatch.id").view(I64),
            // The manual promises only that `%smid` is below `%nsmid`.
            Special::SmId => self.word(0),
            Special::NSmId => self.word(1),
            // A block that is launched alone is a cluster of one.
            Special::ClusterId(axis) => self.special(Special::Ctaid(axis)),
            Special::NClusterId(axis) => self.special(Special::Nctaid(axis)),
            Special::ClusterCtaid(_) | Special::ClusterCtaRank | Special::IsExplicitCluster => self.word(0),
            Special::ClusterNctaid(_) | Special::ClusterNctaRank => self.word(1),
            Special::ReservedSmemBegin | Special::ReservedSmem(_) => self.reserved_shared(),
            Special::ReservedSmemEnd => self.reserved_shared() + RESERVED_BYTES,
            Special::ReservedSmemCap => self.word(RESERVED_BYTES),
            // As in any launch that is neither cooperative nor part of a graph.
            Special::EnvReg(_) | Special::CurrentGraphExec => self.word(0),
            Special::Pm(_) | Special::Pm64(_) => unreachable!("{special} is an obstacle"),
        }
    }
}
