//! What cannot be translated. It is all found before lowering starts, so lowering never fails on an instruction.

mod lack;
mod sizes;

pub(crate) use lack::Lack;

use crate::survey::{Node, Program};
use rustc_hash::FxHashSet;
use splice_arch::Arch;
use splice_ptx::{FuncId, Module, Span};
use splice_support::{Error, Result};

/// One kind of thing that keeps kernels from being translated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Obstacle {
    /// A short name, such as `sparse mma`.
    pub feature: &'static str,
    /// Each of its places, in the order of the text.
    pub error: Error,
    /// Those of the chosen kernels that it blocks.
    pub kernels: Vec<FuncId>,
}

/// An obstacle at one place.
struct Finding {
    /// It blocks the kernels that need this; with `None`, all.
    node: Option<Node>,
    span: Span,
    feature: &'static str,
    message: String,
    help: &'static str,
}

/// The obstacles of some kernels, by their first places. What kernels share is looked at once.
pub(crate) fn list(program: &Program<'_>, kernels: &[FuncId], arch: Arch) -> Vec<Obstacle> {
    let mut findings = find(program, kernels, arch);
    findings.extend(sizes::initialised_data(program.module));
    findings.sort_by_key(|it| it.span.start());
    let mut seen = FxHashSet::default();
    let features: Vec<_> = findings.iter().map(|it| it.feature).filter(|&it| seen.insert(it)).collect();
    let chosen: FxHashSet<_> = kernels.iter().collect();
    let obstacle = |feature| {
        let own = findings.iter().filter(|it| it.feature == feature);
        let nodes: Option<Vec<_>> = own.clone().map(|it| it.node).collect();
        let mut blocked = nodes.map_or_else(|| kernels.to_vec(), |nodes| program.kernels_using(nodes));
        blocked.retain(|id| chosen.contains(id));
        Some(Obstacle { feature, error: explain(program.module, own).err()?, kernels: blocked })
    };
    features.into_iter().filter_map(obstacle).collect()
}

/// Refuses a kernel, or the functions that a native kernel calls, with every reason.
pub(crate) fn refuse(program: &Program<'_>, roots: &[FuncId], arch: Arch) -> Result<()> {
    let mut findings = find(program, roots, arch);
    findings.sort_by_key(|it| it.span.start());
    explain(program.module, &findings)
}

/// Refuses a module whose variables no code object can hold.
pub(crate) fn refuse_data(module: &Module) -> Result<()> {
    explain(module, &sizes::initialised_data(module))
}

fn explain<'f>(module: &Module, findings: impl IntoIterator<Item = &'f Finding>) -> Result<()> {
    let mut seen = FxHashSet::default();
    let distinct = findings.into_iter().filter(|it| seen.insert((it.span, &it.message)));
    Error::collect(distinct.map(|it| module.error(it.span, &it.message).help(it.help)))
}

fn find(program: &Program<'_>, roots: &[FuncId], arch: Arch) -> Vec<Finding> {
    let (module, reached) = (program.module, program.reach(roots));
    let mut findings = sizes::beyond_limits(program, roots, &reached, arch);
    let mut note = |node, span, what: &str, lack: Option<Lack>| {
        findings.extend(lack.map(Lack::name).map(|feature| Finding {
            node,
            span,
            feature,
            message: format!("cannot translate `{what}`: splice has no {feature}"),
            help: "replace that part with native code; docs/translation.md lists what is translated",
        }));
    };
    if module.address_size != 64 && !roots.is_empty() {
        note(None, module.header, ".address_size 32", Some(Lack::ShortAddresses));
    }
    for node in reached {
        match node {
            Node::Function(id) => {
                let function = &module[id];
                note(Some(node), function.tuning.span, &function.name, Lack::of_function(module, function));
                for it in program.instructions(id) {
                    note(Some(node), it.span, it.name(), Lack::of_instruction(module, it));
                }
            }
            Node::Variable(id) => {
                note(Some(node), module[id].span, &module[id].name, Lack::of_variable(module, &module[id]));
            }
            Node::Pointer(_) => {}
        }
    }
    findings
}
