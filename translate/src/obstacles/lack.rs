//! The features of PTX that are not translated, and what needs each.

use crate::lower::variables::{is_data, is_loadable};
use splice_ptx::{
    Base, Family, Function, Geometry, Instruction, Module, Op, Operand, Query, Space, Special, Type, Variable,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lack {
    Family(Family),
    DeviceLaunch,
    WideAtomics,
    ImageGeometry,
    ImageQuery,
    FormattedAtomics,
    DepthComparison,
    ImageReferences,
    Counters,
    ShortAddresses,
    OutsideVariables,
    PartialAddresses,
    ReadOnlyAtomics,
    UnsizedResults,
    LinkerNames,
}

/// The entry points of CUDA's device runtime start so.
const DEVICE_RUNTIME: [&str; 4] = ["cudaLaunchDevice", "cudaGetParameterBuffer", "__cudaCDP", "cudaGraphLaunch"];

impl Lack {
    /// It reads well after "splice has no".
    pub fn name(self) -> &'static str {
        match self {
            Self::Family(family) => family.name(),
            Self::DeviceLaunch => "device-side launches",
            Self::WideAtomics => "128-bit atomics",
            Self::ImageGeometry => "images other than 2D ones",
            Self::ImageQuery => "image queries other than width and height",
            Self::FormattedAtomics => "formatted atomics on surfaces",
            Self::DepthComparison => "depth comparison in textures",
            Self::ImageReferences => "texture references or separate samplers",
            Self::Counters => "performance counters",
            Self::ShortAddresses => "32-bit addressing",
            Self::OutsideVariables => "variables of other modules",
            Self::PartialAddresses => "initialisers with part of an address, or with one outside device memory",
            Self::ReadOnlyAtomics => "atomics on constants or parameters",
            Self::UnsizedResults => "results of unknown size",
            Self::LinkerNames => "variables under a name that the linker keeps for itself",
        }
    }

    pub fn of_operation(op: Op) -> Option<Self> {
        Some(match op {
            Op::Unsupported(family) => Self::Family(family),
            Op::Atom(_, access) | Op::Red(_, access) if access.ty == Type::B128 => Self::WideAtomics,
            Op::Tex(tex) if tex.geometry != Geometry::D2 => Self::ImageGeometry,
            Op::Suld(surface) | Op::Sust(surface) | Op::Sured(_, surface) if surface.geometry != Geometry::D2 => {
                Self::ImageGeometry
            }
            Op::Sured(_, surface) if surface.formatted => Self::FormattedAtomics,
            Op::Txq { query, .. } | Op::Suq(query) if !matches!(query, Query::Width | Query::Height) => {
                Self::ImageQuery
            }
            _ => return None,
        })
    }

    pub(super) fn of_instruction(module: &Module, instruction: &Instruction) -> Option<Self> {
        let sources = instruction.sources();
        let given = |operand: Option<&Operand>| operand.is_some_and(|it| *it != Operand::Absent);
        let launches = |symbol| DEVICE_RUNTIME.iter().any(|start| module.name(symbol).starts_with(start));
        let counts = |operand: &Operand| matches!(operand, Operand::Special(Special::Pm(_) | Special::Pm64(_)));
        let is_read_only = |address| matches!(address, (Base::Variable(id), _) if matches!(module[id].space, Space::Const | Space::Param));
        Self::of_operation(instruction.op()).or_else(|| match instruction.op() {
            Op::Tex(_) if given(sources.get(1)) => Some(Self::ImageReferences),
            Op::Tex(_) if given(sources.last()) => Some(Self::DepthComparison),
            Op::Atom(..) | Op::Red(..) if instruction.address().is_some_and(is_read_only) => {
                Some(Self::ReadOnlyAtomics)
            }
            Op::Call if instruction.symbols().any(launches) => Some(Self::DeviceLaunch),
            _ => sources.iter().flat_map(Operand::elements).any(counts).then_some(Self::Counters),
        })
    }

    pub(super) fn of_function(module: &Module, function: &Function) -> Option<Self> {
        if function.results.iter().any(|&result| module.storage(result).count == 0) {
            return Some(Self::UnsizedResults);
        }
        let clustered = function.tuning.cluster.map_or(function.tuning.explicit_cluster, |shape| shape != [1; 3]);
        clustered.then_some(Self::Family(Family::Cluster))
    }

    pub(super) fn of_variable(module: &Module, variable: &Variable) -> Option<Self> {
        let mut relocations = variable.initializer.iter().flat_map(|initializer| &initializer.relocations);
        match variable.space {
            _ if variable.opaque.is_some() => Some(Self::ImageReferences),
            _ if is_data(variable) && variable.name == "_GLOBAL_OFFSET_TABLE_" => Some(Self::LinkerNames),
            Space::Global | Space::Const if !is_data(variable) => Some(Self::OutsideVariables),
            _ => (!relocations.all(|it| is_loadable(module, it))).then_some(Self::PartialAddresses),
        }
    }
}
