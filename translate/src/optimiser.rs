//! LLVM's optimiser, and the order of our rewrites round it. None of them changes a result.

use crate::Options;
use crate::passes::{self, Blocks};
use splice_arch::Arch;
use splice_llvm::Unit;

/// LLVM's search for scalars to pack into vectors takes time that grows with the square of a function's length.
const MOST_VECTORISED: usize = 10_000;
const NO_VECTORISER: &str = "noimplicitfloat";
const TIDY: &str = "instcombine<no-verify-fixpoint>";
/// nvcc unrolls a loop by four and leaves a second loop for the rest, whose at most three trips are mostly spent on
/// stepping pointers. LLVM sees that bound only until it rewrites the test before the loop.
const UNROLL_REMAINDERS: &str = "function(loop-unroll<O3;upperbound;no-partial;no-runtime;no-peeling>)";

/// The rewrites that come before warps are lowered.
pub(crate) fn prepare(unit: &Unit, blocks: Blocks, options: &Options, has_matrices: bool) -> Result<(), String> {
    passes::assume_block_sizes(unit, blocks);
    passes::align_shared(unit);
    passes::spare_flushes(unit, options.arch.facts(), has_matrices);
    if options.keep_arrays { Ok(()) } else { passes::hold_arrays(unit) }
}

/// In place of the optimiser: only what saves the back end more time than it takes.
pub(crate) fn hasty(unit: &Unit) -> Result<(), String> {
    unit.definitions().into_iter().for_each(|function| function.set_flag(NO_VECTORISER));
    unit.run(&format!("strip,function(infer-address-spaces,early-cse,{TIDY},simplifycfg),globaldce"))
}

pub(crate) fn plain(unit: &Unit) -> Result<(), String> {
    simplify(unit)?;
    pack(unit)
}

pub(crate) fn with_rewrites(unit: &Unit, kernel: &str, blocks: Blocks, arch: Arch) -> Result<(), String> {
    let (facts, work_items) = (arch.facts(), blocks.extent());
    passes::assume_work_items(unit, kernel, blocks);
    unit.run("function(early-cse,simplifycfg)")?;
    passes::mask_accesses(unit, facts, work_items);
    passes::share_products(unit);
    unit.run(UNROLL_REMAINDERS)?;
    passes::widen_shifts(unit, work_items);
    simplify(unit)?;
    if passes::merge_exits(unit, work_items) {
        unit.run(&format!("function(simplifycfg,{TIDY})"))?;
    }
    pack(unit)?;
    passes::join_accesses(unit)?;

    // These write forms that the optimiser would undo.
    passes::place_shared(unit);
    passes::narrow_fences(unit);
    passes::fuse_permutes(unit);
    passes::shape_guards(unit, work_items);
    passes::shape_addresses(unit, facts, work_items);
    passes::bare_extremes(unit, facts);
    passes::delay_loads(unit);
    passes::preload_arguments(unit, facts);
    unit.verify()
}

/// Lanes are the vectors here, so this vectorises nothing.
fn simplify(unit: &Unit) -> Result<(), String> {
    unit.definitions().into_iter().for_each(|function| function.set_flag(NO_VECTORISER));
    unit.run("default<O3>")
}

/// Finds pairs for packed instructions.
fn pack(unit: &Unit) -> Result<(), String> {
    let short = unit.definitions().into_iter().filter(|function| function.instructions().len() <= MOST_VECTORISED);
    let short: Vec<_> = short.collect();
    short.iter().for_each(|function| function.clear_attribute(NO_VECTORISER));
    if !short.is_empty() {
        unit.run(&format!("function(slp-vectorizer,vector-combine,{TIDY},early-cse)"))?;
    }
    unit.definitions().into_iter().for_each(|function| function.clear_attribute(NO_VECTORISER));
    Ok(())
}
