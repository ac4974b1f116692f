//! The phase map: where each phase's operands come from, who reads its result, and what lies between phases.

use super::trace::{Downstream, Tracer, Upstream};
use super::{Between, INPUTS, Input, Phase, PhaseSummary, Reader, Transfer, Word, phases};
use crate::{Addresses, Body, Cfg, DefUse, FuncId, InstId, InstRange, MatrixRole, Mma, Module, Op, Operand, Space};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// How a function uses its matrix instructions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PhaseMap {
    pub function: String,
    pub phases: Vec<PhaseSummary>,
    /// What follows the last phase, or is the whole function if it has none.
    pub tail: Between,
}

impl PhaseMap {
    /// `block` is the shape of the launch's blocks, if it is known; see [`Addresses::new`].
    pub fn new(module: &Module, function: FuncId, block: Option<[u32; 3]>) -> Self {
        Self::focused(module, function, block, 1..=usize::MAX)
    }

    /// Traces the phases with these numbers first.
    ///
    /// It matters only where hundreds of phases are each made from most of the others. The work of tracing is held in
    /// proportion to the code, and the phases that come last get lists that are marked as cut short.
    pub fn focused(module: &Module, function: FuncId, block: Option<[u32; 3]>, first: RangeInclusive<usize>) -> Self {
        let mut map = Self { function: module[function].name.clone(), ..Self::default() };
        let Some(body) = &module[function].body else { return map };
        let cfg = Cfg::new(body);
        let (flow, phases) = (DefUse::new(body, &cfg), phases(body, &cfg));
        let traces = trace(&flow, &phases, first);
        let addresses = Addresses::new(module, function, &flow, block);
        let mut mapper = Mapper { module, body, flow: &flow, addresses, transfers: FxHashMap::default() };
        let mut start = InstId::new(0);
        for (phase, (upstream, downstream)) in phases.into_iter().zip(traces) {
            let before = mapper.between(InstRange { start, end: phase.first() });
            start = phase.instructions.end;
            map.phases.push(PhaseSummary {
                first_line: mapper.line(phase.first()),
                last_line: mapper.line(phase.last()),
                in_loop: cfg.in_loop(phase.block),
                products: products(body, &phase),
                inputs: upstream.map(|(role, found)| mapper.input(&phase, role, found)),
                readers: mapper.readers(&downstream),
                readers_cut_short: downstream.cut_short,
                before,
                phase,
            });
        }
        map.tail = mapper.between(InstRange { start, end: body.range().end });
        map
    }
}

type Trace = ([(MatrixRole, Upstream); 3], Downstream);

/// One for each phase, in order.
fn trace(flow: &DefUse<'_>, phases: &[Phase], first: RangeInclusive<usize>) -> Vec<Trace> {
    if phases.is_empty() {
        return Vec::new();
    }
    let mut tracer = Tracer::new(flow, phases);
    let (early, late): (Vec<_>, Vec<_>) = phases.iter().partition(|phase| first.contains(&phase.number));
    let mut traces = Vec::with_capacity(phases.len());
    for phase in early.into_iter().chain(late) {
        let upstream = INPUTS.map(|role| (role, tracer.upstream(phase, role)));
        traces.push((phase.number, (upstream, tracer.downstream(phase))));
    }
    traces.sort_by_key(|&(number, _)| number);
    traces.into_iter().map(|(_, trace)| trace).collect()
}

fn products(body: &Body, phase: &Phase) -> Vec<(Mma, usize)> {
    let mut products: Vec<(Mma, usize)> = Vec::new();
    for mma in phase.mmas.iter().filter_map(|&id| body[id].op().matrix()) {
        match products.iter_mut().find(|(kind, _)| *kind == mma) {
            Some((_, count)) => *count += 1,
            None => products.push((mma, 1)),
        }
    }
    products
}

/// Describes instructions in the map's terms.
struct Mapper<'a> {
    module: &'a Module,
    body: &'a Body,
    flow: &'a DefUse<'a>,
    addresses: Addresses<'a>,
    /// Those described so far, as many phases may share one.
    transfers: FxHashMap<InstId, Transfer>,
}

impl Mapper<'_> {
    fn line(&self, id: InstId) -> usize {
        self.module.line(self.body[id].span)
    }

    fn shared_transfer(&mut self, id: InstId) -> &Transfer {
        if !self.transfers.contains_key(&id) {
            let transfer = self.transfer(id);
            self.transfers.insert(id, transfer);
        }
        &self.transfers[&id]
    }

    fn transfer(&mut self, id: InstId) -> Transfer {
        let address = self.addresses.of(id);
        let memory = match (self.body[id].op(), &address) {
            (Op::Tex(_), _) => "texture",
            (Op::Suld(_) | Op::Sust(_) | Op::Sured(..), _) => "surface",
            (_, Some(address)) => address.space.name(),
            (_, None) => self.body[id].opcode(),
        };
        let (name, source) = (self.body[id].name().to_owned(), self.addresses.source_of(id));
        Transfer { instruction: id, line: self.line(id), name, address, source, memory: memory.to_owned() }
    }

    fn between(&mut self, range: InstRange) -> Between {
        let mut between = Between { instructions: range.iter().len(), ..Between::default() };
        for id in range.iter() {
            let (op, effects) = (self.body[id].op(), self.body[id].effects());
            let passes_argument = effects.stores.only() == Some(Space::Param);
            if !effects.stores.is_empty() && !passes_argument && !matches!(op, Op::Mbarrier { .. }) {
                between.stores.push(self.transfer(id));
            } else if effects.synchronizes {
                between.barriers.push(self.line(id));
            } else if effects.branches && (op != Op::Ret || Some(id) != self.body.range().last()) {
                between.branches.push(self.line(id));
            }
        }
        between
    }

    /// An operand's scalar followed back through plain copies, and the instruction that wrote it, if only one can have.
    fn copied_from<'o>(&'o self, mut at: InstId, mut operand: &'o Operand) -> (&'o Operand, Option<InstId>) {
        /// Keeps a long chain of copies from being walked once for each of its many readers.
        const LONGEST: usize = 64;
        for _ in 0..LONGEST {
            let writer = operand.register().and_then(|register| self.flow.unique(at, register));
            match writer.map(|id| (id, self.body[id].op(), self.body[id].operands())) {
                Some((id, Op::Mov { .. }, [Operand::Reg(_), from @ (Operand::Reg(_) | Operand::Imm(_))])) => {
                    (at, operand) = (id, from);
                }
                _ => return (operand, writer),
            }
        }
        (operand, None)
    }

    fn input(&mut self, phase: &Phase, role: MatrixRole, found: Upstream) -> Input {
        let Upstream { phases, loads, through, cut_short } = found;
        let mut seen = FxHashSet::default();
        let mut fragments = Vec::new();
        for id in phase.takers(role) {
            let elements = self.body[id].operands()[role.operand()].elements();
            let scalars: Vec<_> = elements.iter().map(|it| self.copied_from(id, it)).collect();
            if role == MatrixRole::C || seen.insert(scalars.clone()) {
                fragments.push(scalars.iter().map(|&(scalar, writer)| self.word(scalar, writer, &loads)).collect());
            }
        }
        let loads = loads.into_iter().map(|id| self.shared_transfer(id).clone()).collect();
        Input { role, fragments, phases, loads, through, cut_short }
    }

    fn word(&self, scalar: &Operand, writer: Option<InstId>, loads: &[InstId]) -> Word {
        let loaded = || {
            let (load, instruction) = (loads.binary_search(&writer?).ok()?, &self.body[writer?]);
            let element = instruction.results().first()?.elements().iter().position(|it| it == scalar)?;
            let offset =
                if let Op::Ld(access) = instruction.op() { Some(access.ty.bytes() * element as u32) } else { None };
            Some(Word::Loaded { load, element, offset })
        };
        if let Operand::Imm(bits) = *scalar { Word::Constant(bits) } else { loaded().unwrap_or(Word::Computed) }
    }

    fn readers(&mut self, found: &Downstream) -> BTreeSet<Reader> {
        let operands = found.operands.iter().map(|&(number, role)| Reader::Phase(number, role));
        let effects = found.effects.iter().map(|&id| match self.body[id].effects().branches {
            true => "branch".to_owned(),
            false => self.shared_transfer(id).memory.clone(),
        });
        operands.chain(effects.map(Reader::Effect)).collect()
    }
}
