//! The steps of the lowering, in order.

use crate::analysis::{Convergence, Flow, Scope};
use crate::dialect::{self, Operation};
use crate::route::Gathers;
use crate::wave::{Packing, Wave};
use crate::{Lowered, Options, lanes, matrix, rewrite};
use rustc_hash::FxHashSet;
use splice_arch::LaneMap;
use splice_llvm::{Block, Unit, Value};

/// What the steps share. After [`prepare`], none changes the control flow until all gathers are gone.
pub(crate) struct Lowering<'u> {
    pub(crate) ir: &'u Unit,
    pub(crate) wave: Wave,
    pub(crate) options: Options,
    pub(crate) gathers: Gathers<'u>,
    /// The blocks that hold, or held, an operation of the whole warp.
    aligned: FxHashSet<Block<'u>>,
    scope: Scope,
}

impl<'u> Lowering<'u> {
    pub(crate) fn analyse(&self, function: Value<'u>) -> (Flow<'u>, Convergence<'u>) {
        let flow = Flow::new(function);
        let convergence = Convergence::new(&flow, &self.wave, self.scope, &self.aligned);
        (flow, convergence)
    }

    fn each(&mut self, functions: &[Value<'u>], step: fn(&mut Self, Value<'u>)) {
        functions.iter().for_each(|&function| step(self, function));
    }
}

pub(crate) fn run(ir: &Unit, options: &Options) -> Result<Lowered, String> {
    let mut lowering = prepare(ir, options)?;
    let all = ir.definitions();
    let mut with_matrices = all.clone();
    with_matrices.retain(|function| function.blocks().iter().any(|block| lowering.aligned.contains(block)));

    lowering.each(&all, lanes::gather_shuffles);
    lowering.each(&with_matrices, matrix::expand_moves);
    lowering.each(&with_matrices, matrix::multiply);
    if options.rewrites && !with_matrices.is_empty() {
        ir.run_untuned("function(early-cse)")?;
        lowering.each(&with_matrices, rewrite::compose);
        lowering.each(&with_matrices, rewrite::choose_layouts);
        ir.run_untuned("function(early-cse)")?;
        lowering.each(&with_matrices, rewrite::compose);
        lowering.each(&with_matrices, rewrite::carry_through_phis);
        lowering.each(&with_matrices, rewrite::fold_into_loads);
        lowering.each(&with_matrices, rewrite::leave_loops);
    }
    if options.rewrites && with_matrices.is_empty() && !lowering.gathers.is_empty() {
        lowering.each(&all, rewrite::compose);
    }
    lowering.each(&all, lanes::lower_gathers);
    lowering.each(&all, lanes::lower_operations);
    lowering.each(&all, lanes::fit_to_launch);

    let Wave { lanes, packing, .. } = lowering.wave;
    Ok(Lowered { lanes, block_x_factor: if packing == Packing::Mirrored { 2 } else { 1 } })
}

/// Brings the module into plain SSA form, and decides how its lanes and warps are placed.
fn prepare<'u>(ir: &'u Unit, options: &Options) -> Result<Lowering<'u>, String> {
    for (function, operation) in dialect::used(ir)? {
        match operation {
            Operation::Reduce(reduction) => lanes::define_reduction(function, reduction),
            _ if operation.is_aligned() => inline_callers(function),
            _ => {}
        }
    }
    ir.run_untuned("always-inline,function(sroa,early-cse,simplifycfg)")?;

    let calls = |wanted: fn(Operation) -> bool| -> Result<Vec<Value>, String> {
        let functions = dialect::used(ir)?.into_iter().filter(|(_, operation)| wanted(*operation));
        Ok(functions.flat_map(|(function, _)| function.users()).collect())
    };
    if !calls(Operation::is_aligned)?.is_empty() {
        // A gather on an edge needs a block of its own.
        ir.run_untuned("function(early-cse,break-crit-edges)")?;
    } else if options.rewrites && !calls(|operation| operation == Operation::Shuffle)?.is_empty() {
        // The distances in a loop over `warpSize` are constants once it is unrolled.
        ir.run_untuned("function(loop(loop-unroll-full),early-cse,simplifycfg)")?;
    }
    let products = calls(|operation| matches!(operation, Operation::Multiply(_)))?;
    let aligned = calls(Operation::is_aligned)?.into_iter().filter_map(Value::block).collect();
    let wave = place_warps(options, &products)?;
    if wave.lanes != LaneMap::IDENTITY || wave.packing == Packing::Mirrored {
        lanes::adopt_thread_ids(ir);
    }
    let scope = if wave.packing == Packing::Double && !products.is_empty() { Scope::Wave } else { Scope::Warp };
    Ok(Lowering { ir, wave, options: *options, gathers: Gathers::default(), aligned, scope })
}

/// Layouts are carried within one function, so whatever reaches a fragment operation joins its callers.
fn inline_callers(operation: Value<'_>) {
    let mut pending = vec![operation];
    let mut seen = FxHashSet::default();
    while let Some(callee) = pending.pop() {
        for caller in callee.users().into_iter().filter_map(Value::block).map(Block::function) {
            if !caller.is_kernel() && !caller.has_flag("noinline") && seen.insert(caller) {
                caller.set_flag("alwaysinline");
                pending.push(caller);
            }
        }
    }
}

fn place_warps(options: &Options, products: &[Value<'_>]) -> Result<Wave, String> {
    const MOST_MIRRORED: u32 = 512;
    let threads = options.block.map(|block| block.iter().fold(1u32, |all, &side| all.saturating_mul(side)));
    let permute = !products.is_empty() && options.rewrites && threads.is_none_or(|threads| threads % 32 == 0);
    let lanes = options.lanes.unwrap_or(if permute { LaneMap::MATRIX } else { LaneMap::IDENTITY });
    let whole_warps = lanes != LaneMap::IDENTITY || options.rewrites && threads.is_some_and(|n| n % 32 == 0);
    let rows_are_warps = whole_warps && options.block.is_some_and(|[x, ..]| x % 32 == 0);
    let (arch, packing, rows_are_waves) = (options.arch, Packing::Single, rows_are_warps);
    let mut wave = Wave { arch, lanes, packing, whole_warps, rows_are_warps, rows_are_waves, whole_waves: false };
    if wave.size() == 32 {
        return Ok(wave);
    }
    let rows_are_waves = rows_are_warps && options.block.is_some_and(|[x, ..]| x % 64 == 0);
    let paired = Wave { packing: Packing::Double, whole_warps: true, rows_are_waves, whole_waves: true, ..wave };
    let in_step = |function: Value| {
        let convergence = Convergence::new(&Flow::new(function), &paired, Scope::Wave, &FxHashSet::default());
        let mut blocks = products.iter().filter_map(|product| product.block());
        blocks.all(|block| block.function() != function || convergence.is_full(block))
    };
    let functions: FxHashSet<_> = products.iter().filter_map(|product| product.block()).map(Block::function).collect();
    if !options.independent_warps && products.is_empty() {
        wave = Wave { packing: Packing::Double, rows_are_waves, ..wave };
    } else if !options.independent_warps && threads.is_some_and(|n| n % 64 == 0) && functions.into_iter().all(in_step) {
        wave = paired;
    } else if let Some(threads) = threads.filter(|&threads| threads > MOST_MIRRORED) {
        return Err(format!(
            "on {} each warp of this kernel needs a wave to itself, so a block can have {MOST_MIRRORED} threads, \
             not {threads}",
            options.arch
        ));
    } else {
        wave.packing = Packing::Mirrored;
    }
    Ok(wave)
}
