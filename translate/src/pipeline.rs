//! The steps from one kernel's PTX to its object file.

use crate::lower::{self, Lowering};
use crate::passes::Blocks;
use crate::survey::{Program, Survey};
use crate::{Kernel, Options, Step, native, obstacles, optimiser, passes};
use splice_arch::{Facts, LaneMap};
use splice_llvm::{I32, Linkage, Memory, Unit, Value};
use splice_ptx::FuncId;
use splice_support::{Error, Result};

/// Before addresses are traced: one function, with its registers promoted.
const FLATTEN: &str = "always-inline,globaldce,function(sroa)";

pub(crate) struct Compiled {
    pub kernel: Kernel,
    pub object: Vec<u8>,
    pub steps: Vec<Step>,
}

/// Compiles a kernel of the PTX, or with no `id` one of the native code.
pub(crate) fn compile(program: &Program<'_>, name: &str, id: Option<FuncId>, options: &Options) -> Result<Compiled> {
    let unit = Unit::new(options.arch)?;
    let failed = |cause: String| {
        let message = format!("cannot compile `{name}` for {}: {cause}", options.arch);
        id.map_or_else(|| Error::new(&message), |id| program.module.error(program.module[id].span, &message))
    };
    let mut steps = Vec::new();
    let mut finish = |step: &str| {
        if options.dump {
            steps.push(Step { name: format!("{name}.{}-{step}.ll", steps.len() + 1), text: unit.text() });
        }
    };

    native::link(&unit, &options.native)?;
    let survey = lower_and_link(&unit, program, name, id, options)?;
    finish("lowered");
    unit.verify().and_then(|()| unit.run(FLATTEN)).map_err(failed)?;
    native::check_defined(&unit, &options.native)?;
    passes::trace_pointers(&unit);
    passes::keep_unwritten(&unit);
    passes::settle_branches(&unit);
    finish("flattened");
    let launched = launched_blocks(program, name, id, options);
    // Without the rewrites, and in a native kernel, nothing is assumed.
    let tuning = id.filter(|_| options.rewrites).map(|id| &program.module[id].tuning);
    let blocks = tuning.map(|tuning| Blocks::new(&launched, tuning.required_threads.or(tuning.max_threads)));
    let has_matrices = survey.matrices || !options.native.is_empty();
    blocks.map_or(Ok(()), |blocks| optimiser::prepare(&unit, blocks, options, has_matrices)).map_err(failed)?;
    let calls_native = id.is_none() || survey.calls.functions.iter().any(|&it| program.module[it].body.is_none());
    let choices = warp_options(&launched, &survey, calls_native, options);
    let lowered = splice_warp::lower(&unit, &choices).map_err(failed)?;
    finish("warps");
    passes::pack_fp8(&unit);
    unit.verify().map_err(failed)?;
    let optimised = match blocks {
        _ if options.hasty => optimiser::hasty(&unit),
        Some(blocks) => optimiser::with_rewrites(&unit, name, blocks.widened(lowered.block_x_factor), options.arch),
        None => optimiser::plain(&unit),
    };
    optimised.map_err(failed)?;
    passes::bound_regions(&unit, options.hasty);
    passes::bare_conversions(&unit);
    passes::trap_doomed(&unit);
    avoid_faults_of_llvm(&unit, options.arch.facts());
    export_block_factor(&unit, name, lowered.block_x_factor);
    finish("optimised");
    if options.dump {
        steps.push(Step {
            name: format!("{name}.{}-assembly.s", steps.len() + 1),
            text: unit.assembly().map_err(failed)?,
        });
    }
    let kernel = Kernel { name: name.to_owned(), lanes: lowered.lanes, block_x_factor: lowered.block_x_factor };
    Ok(Compiled { kernel, object: unit.object().map_err(failed)?, steps })
}

/// Each of these keeps the back end from one miscompilation.
fn avoid_faults_of_llvm(unit: &Unit, facts: &Facts) {
    passes::pin_loads(unit);
    passes::pin_joins(unit);
    passes::hide_fenced(unit);
    passes::hide_halves(unit, facts);
    passes::extract_bytes(unit, facts);
    passes::isolate_permutes(unit);
}

/// Adds the kernel, and all that it or the native code calls, to a unit that holds the native code.
fn lower_and_link(
    unit: &Unit,
    program: &Program<'_>,
    name: &str,
    id: Option<FuncId>,
    options: &Options,
) -> Result<Survey> {
    let module = program.module;
    let wanted =
        unit.functions().into_iter().filter(|it| it.is_declaration()).filter_map(|it| module.function(&it.name()));
    let roots: Vec<_> =
        id.into_iter().chain(wanted.filter(|&it| module[it].body.is_some() && !module[it].is_kernel)).collect();
    obstacles::refuse(program, &roots, options.arch)?;
    let survey = Survey::new(program, &roots);

    for variable in native::data(unit) {
        variable.initialise(None);
        variable.set_linkage(Linkage::Exported);
    }
    let mut lowering = Lowering::new(unit, options.arch, program, &survey, !options.native.is_empty());
    lowering.define_functions()?;
    lower::define_instructions(&lowering)
        .map_err(|cause| Error::new(format!("{}: {cause}", native::names(&options.native))))?;
    native::hide_all_but(unit, |symbol| symbol.name() == name);
    set_target(unit, options, lowering.is_flushing());
    if options.arch.facts().ieee_mode {
        // In that mode a signalling NaN wins a minimum, which LLVM's `v_min3` does not allow for. In PTX it loses.
        unit.definitions().into_iter().for_each(|function| function.set_attribute("amdgpu-ieee", "false"));
    }
    Ok(survey)
}

/// Gives every function the same target and float mode, without which LLVM would not inline it.
pub(crate) fn set_target(unit: &Unit, options: &Options, flushing: bool) {
    unit.default_flag("amdhsa_code_object_version", 500);
    for function in unit.definitions() {
        function.set_attribute("target-cpu", options.arch.name());
        function
            .set_attribute("target-features", if options.arch.facts().half_registers { "+real-true16" } else { "" });
        function.set_attribute("uniform-work-group-size", "true");
        function.set_flag("nounwind");
        if flushing {
            function.set_attribute("denormal-fp-math-f32", "preserve-sign,preserve-sign");
        }
    }
    unit.functions().into_iter().for_each(splice_warp::annotate);
}

/// The shape of every block that a kernel will run in; empty if they are not known.
fn launched_blocks(program: &Program<'_>, name: &str, id: Option<FuncId>, options: &Options) -> Vec<[u32; 3]> {
    let required = id.and_then(|id| program.module[id].tuning.required_threads);
    let launched = options.blocks.iter().filter(|(kernel, _)| kernel == name).map(|&(_, block)| block);
    required.map_or_else(|| launched.collect(), |block| vec![block])
}

fn warp_options(blocks: &[[u32; 3]], survey: &Survey, calls_native: bool, options: &Options) -> splice_warp::Options {
    let partial = blocks.iter().any(|block| block.iter().fold(1u32, |all, &it| all.wrapping_mul(it)) % 32 != 0);
    let asked = options.lanes.filter(|_| calls_native || options.native.is_empty());
    splice_warp::Options {
        arch: options.arch,
        lanes: if partial { Some(LaneMap::IDENTITY) } else { asked },
        numerics: options.numerics,
        rewrites: options.rewrites,
        independent_warps: survey.independent_warps,
        block: blocks.first().copied().filter(|first| blocks.iter().all(|block| block == first)),
    }
}

fn export_block_factor(unit: &Unit, kernel: &str, factor: u32) {
    if factor != 1 {
        let variable: Value<'_> =
            unit.add_variable(&format!("{kernel}.block_x_factor"), I32, Memory::GLOBAL).aligned(4);
        variable.initialise(Some(unit.int(I32, factor)));
        variable.set_linkage(Linkage::Exported);
    }
}
