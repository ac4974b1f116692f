//! A function's control flow: labels, guards, branches and returns.

use super::Lowering;
use super::copies::{self, AsyncCopy};
use rustc_hash::FxHashMap;
use splice_llvm::{Block, Lines, Memory, Ty, Value};
use splice_ptx::{Body, FuncId, InstId, Instruction, IntOp, LabelKind, Op, VarId};

/// Each copy of a run holds up to four registers.
const LONGEST_RUN: usize = 8;
/// What `alloca` promises if it is given no alignment.
const ALLOCA_ALIGNMENT: u32 = 8;

/// The state of one function while it is lowered.
pub(super) struct Frame<'a, 'u> {
    pub lowering: &'a Lowering<'u>,
    pub id: FuncId,
    pub body: &'u Body,
    /// The stack slot of each register that has been used.
    pub slots: Vec<Option<Value<'u>>>,
    /// The last value written to each register, and the stretch of code in which that was.
    pub written: Vec<Option<(u32, Value<'u>)>>,
    /// Counts the labels passed. Between two, a register's last value is known without reading its slot.
    pub stretch: u32,
    /// Parameters and local variables.
    pub variables: FxHashMap<VarId, Value<'u>>,
    /// Where each plain parameter of a kernel lies in the parameter block.
    pub parameter_offsets: FxHashMap<VarId, u64>,
    /// The block that starts before each instruction that has a label.
    blocks: FxHashMap<InstId, Block<'u>>,
    returning: Block<'u>,
    pub exiting: Block<'u>,
}

pub(super) fn define<'u>(lowering: &Lowering<'u>, lines: &Lines<'u>, id: FuncId, body: &'u Body) {
    let (unit, module, function) = (lowering.unit, lowering.module, lowering.functions[&id]);
    unit.enter(unit.add_block(function));
    lines.begin(function, &module[id].name, module.line(module[id].span) as u32);
    let labels = body.labels.iter().filter(|label| label.kind == LabelKind::Code);
    let mut blocks = FxHashMap::default();
    for label in labels {
        blocks.entry(label.position).or_insert_with(|| unit.new_block());
    }
    let returning = unit.new_block();
    let exiting = if module[id].is_kernel { returning } else { unit.new_block() };
    let mut frame = Frame {
        lowering,
        id,
        body,
        slots: vec![None; body.registers.len()],
        written: vec![None; body.registers.len()],
        stretch: 0,
        variables: FxHashMap::default(),
        parameter_offsets: FxHashMap::default(),
        blocks,
        returning,
        exiting,
    };

    if module[id].is_kernel {
        frame.receive_kernel_parameters(function);
        lowering.clear_barriers();
    } else {
        frame.receive_parameters(function);
    }
    frame.instructions(lines);
    unit.jump(returning);
    frame.stretch += 1;
    unit.enter(returning);
    frame.give_results(function, false);
    if exiting != returning {
        unit.enter(exiting);
        frame.give_results(function, true);
    }
}

/// Whether it may run in lanes whose guard is false, so that a guard only has to choose its results.
fn may_run_unguarded(instruction: &Instruction) -> bool {
    let effects = instruction.effects();
    let may_fault =
        matches!(instruction.op(), Op::Int { op: IntOp::Div | IntOp::Rem, .. } | Op::Txq { .. } | Op::Suq(_));
    effects.is_pure() && !effects.convergent && !may_fault
}

impl<'u> Frame<'_, 'u> {
    /// Lowers the whole body. Copies are held back and performed in runs.
    fn instructions(&mut self, lines: &Lines<'u>) {
        let mut run = Vec::new();
        for (position, instruction) in self.body.iter() {
            let joins_run = instruction.op() == Op::CpAsync && instruction.guard.is_none();
            let passes = joins_run || instruction.op() == Op::CpAsyncCommit || instruction.effects().is_pure();
            if !passes || run.len() == LONGEST_RUN || self.blocks.contains_key(&position) {
                copies::perform(&std::mem::take(&mut run), |line| lines.at(line));
            }
            self.pass_labels(position);
            let line = self.lowering.module.line(instruction.span) as u32;
            lines.at(line);
            if joins_run {
                run.push(AsyncCopy::new(&self.sources(instruction), line));
            } else {
                self.instruction(instruction);
            }
        }
        copies::perform(&run, |line| lines.at(line));
        self.pass_labels(self.body.range().end);
    }

    fn pass_labels(&mut self, position: InstId) {
        if let Some(&block) = self.blocks.get(&position) {
            self.lowering.unit.jump(block);
            self.lowering.unit.enter(block);
            self.stretch += 1;
        }
    }

    fn instruction(&mut self, instruction: &'u Instruction) {
        let unit = self.lowering.unit;
        let guard = instruction.guard.map(|guard| {
            let predicate = self.read(guard.predicate);
            if guard.negated { !predicate } else { predicate }
        });
        let destination = match instruction.op() {
            Op::Bra { .. } => Some(self.targets(instruction)[0]),
            Op::Ret => Some(self.returning),
            Op::Exit => Some(self.exiting),
            _ => None,
        };
        match (destination, guard) {
            (Some(destination), _) => {
                let next = unit.new_block();
                guard.map_or_else(|| unit.jump(destination), |guard| guard.branch(destination, next));
                unit.enter(next);
            }
            (None, Some(guard)) if !may_run_unguarded(instruction) => {
                guard.when(|| self.perform(instruction, None));
                self.forget_results(instruction);
            }
            (None, guard) => self.perform(instruction, guard),
        }
    }

    fn targets(&self, instruction: &Instruction) -> Vec<Block<'u>> {
        self.body.targets(instruction).iter().map(|&label| self.blocks[&self.body[label].position]).collect()
    }

    /// Lowers an instruction; its results take effect only where `guard` holds.
    fn perform(&mut self, instruction: &'u Instruction, guard: Option<Value<'u>>) {
        let unit = self.lowering.unit;
        let results = match instruction.op() {
            Op::Call => return self.call(instruction),
            Op::Trap => return unit.trap(),
            Op::Brx => {
                let index = self.scalar(&instruction.sources()[0], 32);
                let (cases, outside): (Vec<_>, _) = ((0..).zip(self.targets(instruction)).collect(), unit.new_block());
                index.switch(&cases, outside);
                unit.enter(outside);
                return unit.trap();
            }
            Op::Mov { ty, count: 1 } => self.repack(instruction, ty.bits()),
            Op::Cvta { space, from_generic, .. } => {
                let (address, memory) = (self.sources(instruction)[0], self.memory(space));
                vec![super::memory::convert_address(address, memory, from_generic)]
            }
            Op::Alloca(_) => {
                let sources = self.sources(instruction);
                let asked = sources.optional(1).and_then(Value::constant).unwrap_or_default() as u32;
                vec![unit.reserve(sources[0].to_width(32)).aligned(asked.max(ALLOCA_ALIGNMENT).next_power_of_two())]
            }
            Op::StackSave(_) => vec![unit.intrinsic("llvm.stacksave", &[Ty::Pointer(Memory::PRIVATE)], &[])],
            Op::StackRestore(_) => {
                self.sources(instruction)[0].to_pointer(Memory::PRIVATE).apply("llvm.stackrestore", &[]);
                Vec::new()
            }
            op => self.lowering.operate(op, &self.sources(instruction), instruction.operands()),
        };
        self.write_results(instruction, &results, guard);
    }

    /// `mov` of one value, which may be packed from parts or unpacked into them.
    fn repack(&mut self, instruction: &Instruction, bits: u32) -> Vec<Value<'u>> {
        let (parts, pieces) = (instruction.sources()[0].elements(), instruction.results()[0].elements().len() as u32);
        let parts: Vec<_> = parts.iter().map(|part| self.scalar(part, bits / parts.len() as u32)).collect();
        self.lowering.unit.vector(&parts).view(Ty::Int(bits / pieces, pieces)).elements()
    }
}
