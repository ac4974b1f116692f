//! Special registers.

use super::keywords;
use crate::Type;
use std::fmt;

keywords! {
    /// A dimension of a block or a grid.
    Axis { X = "x", Y = "y", Z = "z" }
}

/// A read-only register. Its value is cut or zero-extended to the slot that reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Special {
    Tid(Axis),
    Ntid(Axis),
    Ctaid(Axis),
    Nctaid(Axis),
    LaneId,
    WarpId,
    NWarpId,
    SmId,
    NSmId,
    GridId,
    LaneMaskEq,
    LaneMaskLe,
    LaneMaskLt,
    LaneMaskGe,
    LaneMaskGt,
    Clock,
    ClockHi,
    Clock64,
    GlobalTimer,
    GlobalTimerLo,
    GlobalTimerHi,
    TotalSmemSize,
    AggrSmemSize,
    DynamicSmemSize,
    /// `%envreg0` to `%envreg31`.
    EnvReg(u8),
    /// `%pm0` to `%pm7`.
    Pm(u8),
    Pm64(u8),
    ClusterId(Axis),
    NClusterId(Axis),
    ClusterCtaid(Axis),
    ClusterNctaid(Axis),
    ClusterCtaRank,
    ClusterNctaRank,
    IsExplicitCluster,
    ReservedSmemBegin,
    ReservedSmemEnd,
    ReservedSmemCap,
    /// `%reserved_smem_offset_0` and `_1`.
    ReservedSmem(u8),
    CurrentGraphExec,
}

use Special::*;

const SCALARS: [(&str, Special); 29] = [
    ("%laneid", LaneId),
    ("%warpid", WarpId),
    ("%nwarpid", NWarpId),
    ("%smid", SmId),
    ("%nsmid", NSmId),
    ("%gridid", GridId),
    ("%lanemask_eq", LaneMaskEq),
    ("%lanemask_le", LaneMaskLe),
    ("%lanemask_lt", LaneMaskLt),
    ("%lanemask_ge", LaneMaskGe),
    ("%lanemask_gt", LaneMaskGt),
    ("%clock", Clock),
    ("%clock_hi", ClockHi),
    ("%clock64", Clock64),
    ("%globaltimer", GlobalTimer),
    ("%globaltimer_lo", GlobalTimerLo),
    ("%globaltimer_hi", GlobalTimerHi),
    ("%total_smem_size", TotalSmemSize),
    ("%aggr_smem_size", AggrSmemSize),
    ("%dynamic_smem_size", DynamicSmemSize),
    ("%cluster_ctarank", ClusterCtaRank),
    ("%cluster_nctarank", ClusterNctaRank),
    ("%is_explicit_cluster", IsExplicitCluster),
    ("%reserved_smem_offset_begin", ReservedSmemBegin),
    ("%reserved_smem_offset_end", ReservedSmemEnd),
    ("%reserved_smem_offset_cap", ReservedSmemCap),
    ("%reserved_smem_offset_0", ReservedSmem(0)),
    ("%reserved_smem_offset_1", ReservedSmem(1)),
    ("%current_graph_exec", CurrentGraphExec),
];

type OnAxis = fn(Axis) -> Special;

const VECTORS: [(&str, OnAxis); 8] = [
    ("%tid", Tid),
    ("%ntid", Ntid),
    ("%ctaid", Ctaid),
    ("%nctaid", Nctaid),
    ("%clusterid", ClusterId),
    ("%nclusterid", NClusterId),
    ("%cluster_ctaid", ClusterCtaid),
    ("%cluster_nctaid", ClusterNctaid),
];

impl Special {
    /// The register of that name that has no components.
    pub(crate) fn scalar(name: &str) -> Option<Self> {
        let numbered = |prefix, suffix, count| {
            name.strip_prefix(prefix)?.strip_suffix(suffix)?.parse::<u8>().ok().filter(|&index| index < count)
        };
        let named = SCALARS.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
        named
            .or_else(|| numbered("%envreg", "", 32).map(EnvReg))
            .or_else(|| numbered("%pm", "", 8).map(Pm))
            .or_else(|| numbered("%pm", "_64", 8).map(Pm64))
    }

    /// The register of that name that has an x, a y and a z.
    pub(crate) fn vector(name: &str) -> Option<OnAxis> {
        VECTORS.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub fn ty(self) -> Type {
        match self {
            GridId | Clock64 | GlobalTimer | Pm64(_) | CurrentGraphExec => Type::U64,
            IsExplicitCluster => Type::Pred,
            _ => Type::U32,
        }
    }

    /// Two reads may differ.
    pub(crate) fn is_volatile(self) -> bool {
        matches!(self, Clock | ClockHi | Clock64 | GlobalTimer | GlobalTimerLo | GlobalTimerHi | Pm(_) | Pm64(_))
    }
}

impl fmt::Display for Special {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            EnvReg(index) => write!(f, "%envreg{index}"),
            Pm(index) => write!(f, "%pm{index}"),
            Pm64(index) => write!(f, "%pm{index}_64"),
            Tid(axis) | Ntid(axis) | Ctaid(axis) | Nctaid(axis) | ClusterId(axis) | NClusterId(axis)
            | ClusterCtaid(axis) | ClusterNctaid(axis) => VECTORS
                .iter()
                .filter(|entry| entry.1(axis) == *self)
                .try_for_each(|entry| write!(f, "{}.{axis}", entry.0)),
            _ => SCALARS.iter().filter(|entry| entry.1 == *self).try_for_each(|entry| f.write_str(entry.0)),
        }
    }
}
