//! A whole code object: its kernels compiled side by side, its variables, and the link.

use crate::lower::{LOG_VARIABLE, is_logging, variables};
use crate::survey::Program;
use crate::{Options, Translation, native, obstacles, pipeline};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use splice_llvm::{I64, Linkage, Memory, Unit};
use splice_ptx::{FuncId, Module};
use splice_support::{Error, Result, Tool, read_file};
use std::process::Command;

/// Our passes and `splice_warp` follow chains of instructions by recursion.
const STACK_BYTES: usize = 256 << 20;

pub(crate) fn build(module: &Module, options: &Options) -> Result<Translation> {
    let linker = Tool::Linker.find()?;
    let data = Unit::new(options.arch)?;
    native::link(&data, &options.native)?;
    let chosen = choose(module, native::kernels(&data), options)?;
    obstacles::refuse_data(module)?;

    let program = Program::new(module);
    let threads = rayon::ThreadPoolBuilder::new().num_threads(chosen.len().clamp(1, rayon::current_num_threads()));
    let threads = threads
        .stack_size(STACK_BYTES)
        .build()
        .map_err(|cause| Error::new(format!("cannot start threads: {cause}")))?;
    let compile = |(name, id): &(String, Option<FuncId>)| pipeline::compile(&program, name, *id, options);
    let outcomes: Vec<_> = threads.install(|| chosen.par_iter().with_max_len(1).map(compile).collect());

    let mut translation =
        Translation { code_object: Vec::new(), kernels: Vec::new(), refused: Vec::new(), steps: Vec::new() };
    let mut objects = Vec::new();
    for ((name, _), outcome) in chosen.into_iter().zip(outcomes) {
        match outcome {
            Ok(compiled) => {
                translation.kernels.push(compiled.kernel);
                translation.steps.extend(compiled.steps);
                objects.push(compiled.object);
            }
            Err(error) => translation.refused.push((name, error)),
        }
    }
    if !options.keep_going || objects.is_empty() {
        // Kernels that share a function share its faults.
        let mut seen = FxHashSet::default();
        let faults = translation.refused.iter().flat_map(|(_, error)| error.diagnostics());
        Error::collect(faults.filter(|it| seen.insert(it.to_string())).cloned().map(Error::from))?;
    }
    define_data(&data, &program, options).map_err(|cause| Error::in_file(module.source.path(), cause))?;
    if objects.is_empty() || !data.variables().is_empty() {
        objects.push(data.object().map_err(|cause| Error::in_file(module.source.path(), cause))?);
    }
    translation.code_object = link(Command::new(linker), &objects)?;
    Ok(translation)
}

/// The kernels to compile; one with no id is native.
fn choose(module: &Module, native: Vec<String>, options: &Options) -> Result<Vec<(String, Option<FuncId>)>> {
    let translated = module.kernels().map(|id| (module[id].name.clone(), Some(id)));
    let mut all: Vec<_> = translated.chain(native.into_iter().map(|name| (name, None))).collect();
    Error::collect(options.kernels.iter().filter(|&name| all.iter().all(|it| it.0 != *name)).map(|name| {
        Error::in_file(module.source.path(), format_args!("has no kernel `{name}`"))
            .suggest(name, all.iter().map(|it| &it.0))
    }))?;
    let is_chosen = options.chooser();
    all.retain(|(name, _)| is_chosen(name));
    Ok(all)
}

/// Leaves a unit that holds the native code with the variables that kernels share, and nothing else.
fn define_data(unit: &Unit, program: &Program<'_>, options: &Options) -> Result<(), String> {
    if !options.native.is_empty() {
        let shared: FxHashSet<_> = native::data(unit).into_iter().map(|it| it.name()).collect();
        native::hide_all_but(unit, |symbol| shared.contains(&symbol.name()));
        unit.run("globaldce")?;
    }
    variables::define_data(unit, program);
    if program.module.functions.iter().any(is_logging) {
        let log = unit.add_variable(LOG_VARIABLE, I64, Memory::GLOBAL).aligned(8);
        log.initialise(Some(unit.zero(I64)));
        log.set_linkage(Linkage::Exported);
    }
    pipeline::set_target(unit, options, false);
    unit.verify()
}

fn link(mut linker: Command, objects: &[Vec<u8>]) -> Result<Vec<u8>> {
    let failed = |cause: &dyn std::fmt::Display| Error::new(format!("cannot link the code object: {cause}"));
    let folder = tempfile::tempdir().map_err(|cause| failed(&cause))?;
    for (index, object) in objects.iter().enumerate() {
        let name = format!("{index}.o");
        std::fs::write(folder.path().join(&name), object).map_err(|cause| failed(&cause))?;
        linker.arg(name);
    }
    linker.args(["-shared", "--no-undefined", "--threads=1", "-o", "linked"]).current_dir(folder.path());
    let output = linker.output().map_err(|cause| failed(&cause))?;
    if !output.status.success() {
        return Err(failed(&String::from_utf8_lossy(&output.stderr).trim()));
    }
    read_file(&folder.path().join("linked"))
}
