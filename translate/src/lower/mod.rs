//! PTX to LLVM IR, one instruction at a time and one family to a file.
//!
//! Every register is an integer in a stack slot, which LLVM promotes. The same form always gives the same IR, with
//! no branch where that is cheap, because `splice_warp` moves lane exchanges across code that looks alike.

mod atomics;
mod barriers;
mod body;
mod calls;
mod copies;
mod images;
mod instruction_calls;
mod kernel;
mod lanes;
mod log;
mod matrix;
mod mbarrier;
mod memory;
mod operands;
mod signature;
mod special;
pub(crate) mod variables;
mod wmma;

pub(crate) use instruction_calls::define_instructions;
pub(crate) use log::{LOG_VARIABLE, is_logging};

use crate::compute::{Arithmetic, Sources, Subnormals};
use crate::survey::{PointerId, Program, Survey};
use rustc_hash::FxHashMap;
use splice_arch::Arch;
use splice_llvm::{I32, I64, Lines, Ty, Unit, Value};
use splice_ptx::{FuncId, Hint, Module, Op, Operand};
use splice_support::{Error, Result};

/// Lowers the functions of one kernel into one unit.
pub(crate) struct Lowering<'u> {
    unit: &'u Unit,
    program: &'u Program<'u>,
    module: &'u Module,
    survey: &'u Survey,
    arithmetic: Arithmetic<'u>,
    /// A generic address can only be a global one.
    generic_is_global: bool,
    functions: FxHashMap<FuncId, Value<'u>>,
    dispatchers: FxHashMap<PointerId, Value<'u>>,
}

impl<'u> Lowering<'u> {
    /// `beside_native` says that the unit holds native code too, which the survey did not see.
    pub fn new(unit: &'u Unit, arch: Arch, program: &'u Program<'u>, survey: &'u Survey, beside_native: bool) -> Self {
        let arithmetic = Arithmetic {
            unit,
            facts: arch.facts(),
            flushing: survey.subnormals == Subnormals::Flushed && !beside_native,
            near_matrices: survey.matrices || beside_native,
        };
        let generic_is_global = !survey.generic_windows && !beside_native;
        Self {
            unit,
            program,
            module: program.module,
            survey,
            arithmetic,
            generic_is_global,
            functions: FxHashMap::default(),
            dispatchers: FxHashMap::default(),
        }
    }

    pub fn is_flushing(&self) -> bool {
        self.arithmetic.flushing
    }

    /// Defines every function of the survey.
    pub fn define_functions(&mut self) -> Result<()> {
        let (calls, mut errors) = (&self.survey.calls, Vec::new());
        for &id in &calls.functions {
            match self.declare(id) {
                Ok(function) => _ = self.functions.insert(id, function),
                Err(error) => errors.push(error),
            }
        }
        Error::collect(errors)?;
        let lines = Lines::new(self.unit, &self.module.source.path().to_string_lossy());
        self.dispatchers = calls.dispatched.iter().map(|&it| (it, self.define_dispatcher(&lines, it))).collect();
        for &id in &calls.functions {
            if let Some(body) = &self.module[id].body {
                body::define(self, &lines, id, body);
            }
        }
        Ok(())
    }

    fn word(&self, value: u32) -> Value<'u> {
        self.unit.int(I32, value)
    }

    /// Calls one of the functions that `splice_warp` lowers.
    fn warp(&self, name: &str, result: Ty, arguments: &[Value<'u>]) -> Value<'u> {
        let name = format!("splice.{name}");
        let function = self.unit.function(&name).unwrap_or_else(|| {
            self.unit.add_function(&name, result, &arguments.iter().map(|it| it.ty()).collect::<Vec<_>>())
        });
        // Native code may have declared it first, with other types of the same sizes.
        let arguments =
            arguments.iter().zip(function.parameters()).map(|(it, wanted)| signature::convert(*it, wanted.ty()));
        signature::convert(function.call(&arguments.collect::<Vec<_>>()), result)
    }

    /// The results of any instruction that neither moves between registers nor leaves the straight line, with the
    /// elements of a vector one after another.
    fn operate(&self, op: Op, sources: &Sources<'u>, operands: &[Operand]) -> Vec<Value<'u>> {
        if let Some(results) = self.arithmetic.compute(op, sources, operands) {
            return results;
        }
        let mut results = Vec::new();
        match op {
            Op::Mov { .. } => results.extend(sources.all(0)),
            Op::Ld(access) => results = self.load(access, sources[0]),
            Op::St(access) => self.store(access, sources[0], sources.all(1)),
            Op::Atom(op, access) | Op::Red(op, access) => results = self.atomic(op, access, sources),
            Op::Fence { order, scope } => self.fence(order, scope),
            Op::Isspacep(space) => results.push(self.is_in_space(space, sources[0])),
            Op::CpAsync => copies::perform(&[copies::AsyncCopy::new(sources, 0)], |_| {}),
            // Every copy is complete before anything can wait for it.
            Op::CpAsyncCommit
            | Op::CpAsyncWait
            | Op::CpAsyncWaitAll
            | Op::CpAsyncArrive { no_increment: false, .. } => {}
            Op::CpAsyncArrive { .. } => results.push(self.arrive(sources[0], self.word(1), false)),
            Op::Mbarrier { op, .. } => results.extend(self.mbarrier(op, sources)),
            Op::Hint(Hint::Nanosleep) => self.sleep(),
            Op::CreatePolicy => results.push(self.unit.zero(I64)),
            Op::Hint(_) => {}
            Op::Brkpt => self.unit.trap(),
            Op::Barrier { op, .. } => results.extend(self.barrier(op, sources)),
            Op::SyncWarp => self.synchronise_warp(),
            Op::Shfl { mode, .. } => results.extend(self.shuffle(mode, sources)),
            Op::Vote { mode, .. } => results.push(self.vote(mode, sources[0], sources.optional(1))),
            Op::Match { all: true, .. } => results.extend(self.match_all(sources[0], sources[1])),
            Op::Match { all: false, .. } => results.push(self.match_any(sources[0], sources[1])),
            Op::Redux { op, ty, abs, nan } => results.push(self.reduce(op, ty, abs, nan, sources)),
            Op::ActiveMask => results.push(self.active_lanes()),
            Op::Elect => results.extend(self.elect(sources[0])),
            Op::Ldmatrix { count, trans, .. } => results = self.load_matrices(count, trans, sources[0]),
            Op::Stmatrix { count, trans, .. } => self.store_matrices(count, trans, sources),
            Op::Movmatrix => results.push(self.warp("movmatrix", I32, &[sources[0]])),
            Op::Mma(mma) => results = self.multiply(mma, [0, 1, 2].map(|slot| sources.all(slot))),
            Op::Wmma(mma) => results = self.multiply_fragments(mma, sources),
            Op::WmmaLoad(fragment) => results = self.load_fragment(fragment, sources),
            Op::WmmaStore(fragment) => self.store_fragment(fragment, sources),
            Op::Tex(_) | Op::Suld(_) | Op::Sust(_) | Op::Sured(..) | Op::Txq { .. } | Op::Suq(_) => {
                results = self.image(op, sources);
            }
            _ => unreachable!("{op:?} is an obstacle, or belongs to its function's body"),
        }
        results
    }
}
