//! Kernels that need more memory than their target has.

use super::Finding;
use crate::lower::variables::is_data;
use crate::survey::{Barriers, Node, Program};
use rustc_hash::{FxHashMap, FxHashSet};
use splice_arch::{Arch, MOST_PARAMETER_BYTES};
use splice_ptx::{FuncId, Module, Op, Operand, Space, Span, Variable};

/// The private memory of one thread that every target can address.
const MOST_LOCAL_BYTES: u64 = 128 * 1024 - 16;
/// A variable with an initialiser lies whole in the code object, however few values are given.
const MOST_INITIALISED_BYTES: u64 = 256 << 20;
/// LLVM aligns a shared variable for the widest access that fits in it.
const WIDEST_ACCESS: u64 = 16;

/// The memory that some things take together.
#[derive(Clone, Copy, Default)]
struct Need {
    bytes: u64,
    /// The place of the largest of them, and its bytes.
    culprit: Span,
    culprit_bytes: u64,
}

impl Need {
    fn new(bytes: u64, span: Span) -> Self {
        Self { bytes, culprit: span, culprit_bytes: bytes }
    }

    fn total(needs: impl IntoIterator<Item = Self>) -> Self {
        needs.into_iter().fold(Self::default(), |sum, next| Self {
            bytes: sum.bytes.saturating_add(next.bytes),
            ..if next.culprit_bytes > sum.culprit_bytes { next } else { sum }
        })
    }
}

/// `reached` is what `roots` reach.
pub(super) fn beyond_limits(program: &Program<'_>, roots: &[FuncId], reached: &[Node], arch: Arch) -> Vec<Finding> {
    let mut findings: Vec<_> = reached.iter().filter_map(|node| parameters(program.module, node.function()?)).collect();
    let (mut shared, stacks) = (SharedMemory::new(program, reached, arch), stacks(program, reached));
    for &root in roots {
        let needs = [
            (Space::Shared, "too much shared memory", shared.limit, shared.need_if_near_limit(root)),
            (Space::Local, "too much local memory", MOST_LOCAL_BYTES, stacks[&Node::Function(root)]),
        ];
        for (space, feature, limit, Need { bytes, culprit, .. }) in needs {
            findings.extend((bytes > limit).then(|| Finding {
                node: Some(Node::Function(root)),
                span: culprit,
                feature,
                message: format!("the kernel needs {bytes} bytes of {space} memory; the limit on {arch} is {limit}"),
                help: "that counts what it calls, and the padding of each variable to its alignment",
            }));
        }
    }
    findings
}

pub(super) fn initialised_data(module: &Module) -> Option<Finding> {
    let is_stored = |variable: &&Variable| {
        let mut initializers = variable.initializer.iter();
        is_data(variable) && initializers.any(|it| !it.relocations.is_empty() || it.bytes.iter().any(|&byte| byte != 0))
    };
    let Need { bytes, culprit, .. } =
        Need::total(module.variables.iter().filter(is_stored).map(|it| Need::new(it.storage.size(), it.span)));
    (bytes > MOST_INITIALISED_BYTES).then(|| Finding {
        node: None,
        span: culprit,
        feature: "too much initialised memory",
        message: format!("the variables with initialisers have {bytes} bytes; the limit is {MOST_INITIALISED_BYTES}"),
        help: "a variable with no initialiser starts as zeros, and takes no room in the code object",
    })
}

fn parameters(module: &Module, id: FuncId) -> Option<Finding> {
    let function = &module[id];
    let results: u64 = function.results.iter().map(|&it| module.storage(it).size()).sum();
    let bytes = module.parameter_layout(id).1 + results;
    (bytes > MOST_PARAMETER_BYTES).then(|| Finding {
        node: Some(Node::Function(id)),
        span: function.span,
        feature: "too many parameters",
        message: format!("`{}` has {bytes} bytes of parameters; the limit is {MOST_PARAMETER_BYTES}", function.name),
        help: "pass a pointer to the data instead",
    })
}

/// The local memory of each node, on its deepest chain of calls. A function that recurses counts once.
fn stacks(program: &Program<'_>, leaves_first: &[Node]) -> FxHashMap<Node, Need> {
    let mut stacks = FxHashMap::<Node, Need>::default();
    for &node in leaves_first.iter().filter(|it| !matches!(it, Node::Variable(_))) {
        let deepest = program.uses(node).iter().filter_map(|it| stacks.get(it).copied()).max_by_key(|it| it.bytes);
        let own = node.function().map(|id| frame(program, id));
        stacks.insert(node, Need::total(own.into_iter().chain(deepest)));
    }
    stacks
}

/// A function's local variables, and what is known of its `alloca`s.
fn frame(program: &Program<'_>, id: FuncId) -> Need {
    let padded = |bytes: u64, align: u64, span| Need::new(bytes.div_ceil(align).saturating_mul(align), span);
    let variables = variables_in(program, program.uses(Node::Function(id)), Space::Local);
    let variables = variables.map(|it| padded(it.storage.size(), it.storage.align.into(), it.span));
    let allocas = program.instructions(id).iter().filter(|it| matches!(it.op(), Op::Alloca(_))).map(|it| {
        let known = |slot: usize| if let Operand::Imm(value @ 1..) = it.sources()[slot] { value } else { 1 };
        padded(known(0), known(1), it.span)
    });
    Need::total(variables.chain(allocas))
}

fn variables_in<'m>(program: &Program<'m>, nodes: &[Node], space: Space) -> impl Iterator<Item = &'m Variable> {
    let module = program.module;
    nodes.iter().filter_map(move |node| match *node {
        Node::Variable(id) if module[id].space == space => Some(&module[id]),
        _ => None,
    })
}

/// Counts the shared memory of kernels: each variable that one reaches, once, and the barriers that it keeps there.
struct SharedMemory<'p> {
    program: &'p Program<'p>,
    limit: u64,
    /// No kernel needs more than this beside the variables that it names itself.
    most_elsewhere: u64,
    barriers: FxHashMap<FuncId, Barriers>,
}

impl<'p> SharedMemory<'p> {
    fn new(program: &'p Program<'p>, reached: &[Node], arch: Arch) -> Self {
        let limit = arch.facts().lds_per_workgroup.into();
        let mut this = Self { program, limit, most_elsewhere: 0, barriers: FxHashMap::default() };
        let is_kernel = |node: &Node| node.function().is_some_and(|id| program.module[id].is_kernel);
        let named: FxHashSet<_> = reached.iter().filter(|it| !is_kernel(it)).flat_map(|&it| program.uses(it)).collect();
        this.most_elsewhere = this.variables(&Vec::from_iter(named.into_iter().copied())).bytes + Barriers::ALL.bytes();
        this
    }

    fn variables(&self, nodes: &[Node]) -> Need {
        let bytes = |variable: &Variable| {
            let size = variable.storage.size();
            if variable.is_dynamic_shared() {
                // Padding up to it fits wherever the rest does, unless its alignment alone is too much.
                let padding = u64::from(self.program.dynamic_alignment);
                return if padding > self.limit { padding } else { 0 };
            }
            size.next_multiple_of(size.next_power_of_two().min(WIDEST_ACCESS).max(variable.storage.align.into()))
        };
        Need::total(variables_in(self.program, nodes, Space::Shared).map(|it| Need::new(bytes(it), it.span)))
    }

    /// Nothing for a kernel that is sure to fit, which spares a walk through all that it calls.
    fn need_if_near_limit(&mut self, root: FuncId) -> Need {
        let program = self.program;
        if self.variables(program.uses(Node::Function(root))).bytes + self.most_elsewhere <= self.limit {
            return Need::default();
        }
        let reached = program.reach(&[root]);
        let of_function = |id| *self.barriers.entry(id).or_insert_with(|| Barriers::of(program.instructions(id), None));
        let barriers = reached.iter().filter_map(|it| it.function()).map(of_function);
        let tables = barriers.fold(Barriers::default(), Barriers::union).bytes();
        Need::total([self.variables(&reached), Need::new(tables, program.module[root].span)])
    }
}
