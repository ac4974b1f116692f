//! Follows values through registers: back from a phase's operands, and on from its results.
//!
//! Where every phase hangs on one chain of arithmetic, each is made from all those before it, and the whole answer
//! is quadratic in the kernel. So the walks share a budget in proportion to the code, far above what real kernels
//! need. They go breadth first, and one that runs out has found what is nearest, and says that it is cut short.

use super::{INPUTS, Phase};
use crate::flow::{Lists, Value};
use crate::{Def, DefUse, InstId, MatrixRole, Op, RegId};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// A step is one edge followed. These are shared by all the walks of a function.
const STEPS: usize = 32 << 20;
const STEPS_PER_INSTRUCTION: usize = 256;
/// Each walk has these to itself, whatever the others have spent.
const STEPS_PER_MMA: usize = 1024;
/// What it costs to find something that must be described.
const STEPS_PER_FIND: usize = 256;

/// What an operand is made from.
#[derive(Default)]
pub(super) struct Upstream {
    pub phases: BTreeSet<usize>,
    /// In order.
    pub loads: Vec<InstId>,
    pub through: BTreeMap<String, usize>,
    pub cut_short: bool,
}

/// Where a phase's results end up.
#[derive(Default)]
pub(super) struct Downstream {
    pub operands: Vec<(usize, MatrixRole)>,
    /// Stores, branches and the like.
    pub effects: Vec<InstId>,
    pub cut_short: bool,
}

#[derive(Clone, Copy)]
enum Node {
    /// An `mma` of the phase with this number. It has no sources: its phase's operands have them.
    Product(usize),
    /// An operand of all the `mma` of a phase.
    Operand(usize, MatrixRole),
    /// Any other instruction. `opcode` is an index into [`Tracer::opcodes`], unless it is a `mov`.
    Instruction { opcode: Option<usize>, loads: bool, has_effect: bool },
    /// A guarded or merged value.
    Choice,
}

pub(super) struct Tracer<'a> {
    /// The instructions, then each phase's operands, then the choices.
    nodes: Vec<Node>,
    instructions: usize,
    opcodes: Vec<&'a str>,
    sources: Lists<u32>,
    users: Lists<u32>,
    walker: Walker,
}

impl<'a> Tracer<'a> {
    pub fn new(flow: &DefUse<'a>, phases: &[Phase]) -> Self {
        let body = flow.body();
        let mut graph = Graph { flow, nodes: Vec::new(), edges: Vec::new(), choices: FxHashMap::default() };
        let opcodes = graph.add_instructions();
        for phase in phases {
            phase.mmas.iter().for_each(|mma| graph.nodes[mma.index()] = Node::Product(phase.number));
            graph.nodes.extend(INPUTS.map(|role| Node::Operand(phase.number, role)));
        }
        for node in 0..graph.nodes.len() {
            match graph.nodes[node] {
                Node::Instruction { .. } => graph.connect(node, InstId::new(node), body.instructions[node].reads()),
                Node::Operand(number, role) => {
                    for mma in phases[number - 1].takers(role) {
                        graph.connect(node, mma, body[mma].operands()[role.operand()].registers());
                    }
                }
                Node::Product(_) | Node::Choice => {}
            }
        }
        let Graph { nodes, edges, .. } = graph;
        let instructions = body.instructions.len();
        Self {
            sources: Lists::new(nodes.len(), edges.iter().map(|&(user, source)| (user as usize, source))),
            users: Lists::new(nodes.len(), edges.iter().map(|&(user, source)| (source as usize, user))),
            walker: Walker { walk: 0, seen: vec![0; nodes.len()], steps: STEPS + STEPS_PER_INSTRUCTION * instructions },
            nodes,
            instructions,
            opcodes,
        }
    }

    /// Looks back through arithmetic, as far as a load or a phase.
    pub fn upstream(&mut self, phase: &Phase, role: MatrixRole) -> Upstream {
        let operand = self.instructions + INPUTS.len() * (phase.number - 1) + role as usize;
        let (mut found, mut counts) = (Upstream::default(), vec![0; self.opcodes.len()]);
        found.cut_short = self.walker.walk(&self.sources, phase, vec![operand], |node| match self.nodes[node] {
            Node::Product(number) => {
                if found.phases.insert(number) {
                    Next::Found
                } else {
                    Next::Stop
                }
            }
            Node::Instruction { loads: true, .. } => {
                found.loads.push(InstId::new(node));
                Next::Found
            }
            Node::Instruction { opcode: Some(opcode), .. } => {
                counts[opcode] += 1;
                Next::Follow
            }
            _ => Next::Follow,
        });
        found.loads.sort_unstable();
        let passed = self.opcodes.iter().zip(counts).filter(|&(_, count)| count > 0);
        found.through = passed.map(|(&opcode, count)| (opcode.to_owned(), count)).collect();
        found
    }

    /// Looks on through whatever has no effect, as far as a phase.
    pub fn downstream(&mut self, phase: &Phase) -> Downstream {
        let (mut found, mmas) = (Downstream::default(), phase.mmas.iter().map(|mma| mma.index()).collect());
        found.cut_short = self.walker.walk(&self.users, phase, mmas, |node| match self.nodes[node] {
            Node::Operand(number, role) => {
                found.operands.push((number, role));
                Next::Found
            }
            Node::Instruction { has_effect: true, .. } => {
                found.effects.push(InstId::new(node));
                Next::Found
            }
            _ => Next::Follow,
        });
        found
    }
}

/// The nodes and edges while they are made.
struct Graph<'f, 'a> {
    flow: &'f DefUse<'a>,
    nodes: Vec<Node>,
    /// From a user to its source.
    edges: Vec<(u32, u32)>,
    choices: FxHashMap<(RegId, Value), usize>,
}

impl<'a> Graph<'_, 'a> {
    /// Gives the opcodes that their nodes refer to.
    fn add_instructions(&mut self) -> Vec<&'a str> {
        let (mut opcodes, mut indices) = (Vec::new(), FxHashMap::default());
        for instruction in &self.flow.body().instructions {
            let opcode = (!matches!(instruction.op(), Op::Mov { .. })).then(|| {
                *indices.entry(instruction.opcode()).or_insert_with(|| {
                    opcodes.push(instruction.opcode());
                    opcodes.len() - 1
                })
            });
            let effects = instruction.effects();
            let (loads, has_effect) = (!effects.loads.is_empty(), !effects.is_removable());
            self.nodes.push(Node::Instruction { opcode, loads, has_effect });
        }
        opcodes
    }

    /// Joins `user` to what `registers` hold just before `at`, and each new choice among that to its alternatives.
    fn connect(&mut self, user: usize, at: InstId, registers: impl Iterator<Item = RegId>) {
        let mut work = Vec::new();
        for register in registers {
            work.push((user, self.flow.value(at, register)));
            while let Some((user, value)) = work.pop() {
                let source = match value {
                    Value::Only(Def::Entry) => continue,
                    Value::Only(Def::At(writer)) => writer.index(),
                    _ => *self.choices.entry((register, value)).or_insert_with(|| {
                        let choice = self.nodes.len();
                        self.nodes.push(Node::Choice);
                        work.extend(self.flow.alternatives(register, value).map(|it| (choice, it)));
                        choice
                    }),
                };
                self.edges.push((user as u32, source as u32));
            }
        }
    }
}

/// What a walk does at a node that it meets for the first time.
enum Next {
    Follow,
    Stop,
    /// Stops too, and pays for the find.
    Found,
}

struct Walker {
    /// Counts the walks, so that `seen` need not be cleared.
    walk: u32,
    /// The last walk that met each node.
    seen: Vec<u32>,
    /// What is left of the shared budget.
    steps: usize,
}

impl Walker {
    /// Gives whether it was cut short.
    fn walk(
        &mut self,
        edges: &Lists<u32>,
        phase: &Phase,
        mut queue: Vec<usize>,
        mut visit: impl FnMut(usize) -> Next,
    ) -> bool {
        self.walk += 1;
        let mut steps = self.steps + STEPS_PER_MMA * phase.mmas.len();
        let mut next = 0;
        while let Some(&from) = queue.get(next) {
            next += 1;
            for &node in edges.get(from) {
                if steps == 0 {
                    self.steps = 0;
                    return true;
                }
                steps -= 1;
                if std::mem::replace(&mut self.seen[node as usize], self.walk) != self.walk {
                    match visit(node as usize) {
                        Next::Follow => queue.push(node as usize),
                        Next::Stop => {}
                        Next::Found => steps = steps.saturating_sub(STEPS_PER_FIND),
                    }
                }
            }
        }
        self.steps = self.steps.min(steps);
        false
    }
}
