//! A module as a graph of what uses what, built once for all of its kernels.

use crate::lower::is_logging;
use rustc_hash::{FxHashMap, FxHashSet};
use splice_ptx::{Body, FuncId, Instruction, Module, Op, Prototype, Space, Storage, Symbol, VarId};

/// Dynamic shared memory is aligned for the widest access, at least.
const LEAST_DYNAMIC_ALIGNMENT: u32 = 16;

/// Something that a kernel may need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Function(FuncId),
    /// A call through a pointer, which uses every function that it may lead to.
    Pointer(PointerId),
    Variable(VarId),
}

/// Stands for the function pointers of one [`Signature`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PointerId(usize);

/// The bytes of each result and of each parameter.
#[derive(PartialEq, Eq, Hash)]
struct Signature([Vec<u64>; 2]);

impl Signature {
    fn of(prototype: Prototype) -> Self {
        Self([prototype.results, prototype.parameters].map(|list| list.iter().map(Storage::size).collect()))
    }
}

type Edges = FxHashMap<Node, Vec<Node>>;

/// A module, and who may call whom in it. A call through a pointer may reach any function of its signature whose
/// address is taken anywhere, since one kernel may call what another stored.
pub struct Program<'m> {
    pub(crate) module: &'m Module,
    /// All `.extern .shared` arrays of unknown size start at one address, which has this alignment.
    pub(crate) dynamic_alignment: u32,
    pointers: FxHashMap<Signature, PointerId>,
    /// For each [`PointerId`], the functions that it may lead to.
    targets: Vec<Vec<FuncId>>,
    uses: Edges,
    users: Edges,
}

impl<'m> Program<'m> {
    /// Reads each instruction of the module once or twice.
    pub fn new(module: &'m Module) -> Self {
        let dynamic = module.variables.iter().filter(|it| it.is_dynamic_shared());
        let mut program = Self {
            module,
            dynamic_alignment: dynamic.map(|it| it.storage.align).fold(LEAST_DYNAMIC_ALIGNMENT, u32::max),
            pointers: FxHashMap::default(),
            targets: Vec::new(),
            uses: Edges::default(),
            users: Edges::default(),
        };
        for id in program.pointed_at() {
            let next = PointerId(program.targets.len());
            let pointer = *program.pointers.entry(Signature::of(module.prototype(id))).or_insert(next);
            program.targets.resize(program.pointers.len(), Vec::new());
            program.targets[pointer.0].push(id);
        }
        let pointers = (0..program.targets.len()).map(|index| Node::Pointer(PointerId(index)));
        let functions = module.function_ids().map(Node::Function);
        for user in functions.chain(pointers).chain(module.variable_ids().map(Node::Variable)) {
            let mut seen = FxHashSet::default();
            for used in program.named_by(user).into_iter().filter(|&it| seen.insert(it)) {
                program.uses.entry(user).or_default().push(used);
                program.users.entry(used).or_default().push(user);
            }
        }
        program
    }

    /// The kernels that are among these functions, or may call one of them.
    pub fn kernels_reaching(&self, functions: &[FuncId]) -> Vec<FuncId> {
        self.kernels_using(functions.iter().map(|&id| Node::Function(id)))
    }

    /// The functions that these kernels may call and that have no body, so that native code has to supply them.
    pub fn undefined(&self, kernels: &[FuncId]) -> Vec<FuncId> {
        let reached = self.reach(kernels).into_iter().filter_map(Node::function);
        let mut missing: Vec<_> =
            reached.filter(|&id| self.module[id].body.is_none() && !is_logging(&self.module[id])).collect();
        missing.sort_unstable();
        missing
    }

    pub(crate) fn kernels_using(&self, nodes: impl IntoIterator<Item = Node>) -> Vec<FuncId> {
        let users = walk(&self.users, nodes).into_iter().filter_map(Node::function);
        users.filter(|&id| self.module[id].is_kernel).collect()
    }

    /// The roots and all that they need. Each node comes after those that it uses, unless they use it too.
    pub(crate) fn reach(&self, roots: &[FuncId]) -> Vec<Node> {
        walk(&self.uses, roots.iter().map(|&id| Node::Function(id)))
    }

    /// What a node uses directly, each once.
    pub(crate) fn uses(&self, node: Node) -> &[Node] {
        neighbours(&self.uses, node)
    }

    pub(crate) fn instructions(&self, id: FuncId) -> &'m [Instruction] {
        self.module[id].body.as_ref().map_or(&[], |body| &body.instructions)
    }

    pub(crate) fn targets(&self, pointer: PointerId) -> &[FuncId] {
        &self.targets[pointer.0]
    }

    /// What an instruction of `body` calls: nothing if it is no call, or if no function fits its pointer.
    pub(crate) fn callee(&self, body: &Body, instruction: &Instruction) -> Option<Node> {
        let call = instruction.call()?;
        if let Some(Symbol::Function(id)) = call.callee.symbol() {
            return Some(Node::Function(id));
        }
        let prototype = self.module.prototype_for(body, call.callee, call.prototype)?;
        self.pointers.get(&Signature::of(prototype)).copied().map(Node::Pointer)
    }

    /// What a node calls, once for each place where it does.
    pub(crate) fn calls(&self, node: Node) -> Vec<Node> {
        match node {
            Node::Function(id) => {
                let Some(body) = &self.module[id].body else { return Vec::new() };
                body.instructions.iter().filter_map(|it| self.callee(body, it)).collect()
            }
            Node::Pointer(pointer) => self.targets(pointer).iter().map(|&id| Node::Function(id)).collect(),
            Node::Variable(_) => Vec::new(),
        }
    }

    /// Its calls, and the variables that it names. A plain parameter needs nothing, and is left out.
    fn named_by(&self, node: Node) -> Vec<Node> {
        let symbols = match node {
            Node::Function(id) => self.instructions(id).iter().flat_map(Instruction::symbols).collect(),
            Node::Variable(id) => self.addresses_in(id).collect(),
            Node::Pointer(_) => Vec::new(),
        };
        let variables = symbols.into_iter().filter_map(|symbol| match symbol {
            Symbol::Variable(id) if self.module[id].space != Space::Param || self.module[id].opaque.is_some() => {
                Some(Node::Variable(id))
            }
            _ => None,
        });
        self.calls(node).into_iter().chain(variables).collect()
    }

    fn addresses_in(&self, id: VarId) -> impl Iterator<Item = Symbol> {
        self.module[id].initializer.iter().flat_map(|initializer| &initializer.relocations).map(|it| it.symbol)
    }

    /// The `.func`s whose address is taken.
    fn pointed_at(&self) -> Vec<FuncId> {
        let instructions = self.module.function_ids().flat_map(|id| self.instructions(id));
        let in_code = instructions.filter(|it| it.op() != Op::Call).flat_map(Instruction::symbols);
        let in_data = self.module.variable_ids().flat_map(|id| self.addresses_in(id));
        let functions = in_code.chain(in_data).filter_map(|symbol| match symbol {
            Symbol::Function(id) if !self.module[id].is_kernel => Some(id),
            _ => None,
        });
        let mut found: Vec<_> = functions.collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

impl Node {
    pub fn function(self) -> Option<FuncId> {
        if let Self::Function(id) = self { Some(id) } else { None }
    }
}

fn neighbours(edges: &Edges, node: Node) -> &[Node] {
    edges.get(&node).map_or(&[], Vec::as_slice)
}

/// The nodes that `edges` lead to from `starts`, in postorder.
fn walk(edges: &Edges, starts: impl IntoIterator<Item = Node>) -> Vec<Node> {
    let (mut seen, mut order, mut path) = (FxHashSet::default(), Vec::new(), Vec::new());
    for start in starts {
        path.extend(seen.insert(start).then(|| (start, neighbours(edges, start).iter())));
        while let Some((node, rest)) = path.last_mut() {
            match rest.find(|&&next| seen.insert(next)) {
                Some(&next) => path.push((next, neighbours(edges, next).iter())),
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    order
}
