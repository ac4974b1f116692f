//! `splice phases`.

mod json;
mod text;

use crate::console::{Console, Status};
use crate::values;
use splice_device::limits::THREADS_PER_BLOCK;
use splice_ptx::{FuncId, Module, PhaseMap};
use splice_support::{Error, Outputs, Result};
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// Map a kernel's runs of `mma`: their shapes, where their operands come from, and what lies between them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  splice phases recipes/swin/kernel.ptx --block 32,1,4 --phase 7-8 --svg phases.svg")]
pub struct Arguments {
    #[arg(value_name = "FILE.ptx")]
    file: PathBuf,
    /// The kernel or function; needed if several kernels have `mma`
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The shape of the launch's blocks, so that addresses name the lane and warp rather than `tid`
    #[arg(long, value_name = "X,Y,Z", value_parser = block)]
    block: Option<[u32; 3]>,
    /// Only this phase, or this range of them
    #[arg(long, visible_alias = "phases", value_name = "N[-M]", value_parser = values::phases)]
    phase: Option<RangeInclusive<usize>>,
    /// Only the table, without each phase's addresses
    #[arg(long)]
    brief: bool,
    /// Write the graph of phases for Graphviz
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    /// Write the graph of phases as a picture
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

fn block(text: &str) -> Result<[u32; 3]> {
    let threads = |sizes: &[u32; 3]| sizes.map(u64::from).into_iter().fold(1, u64::saturating_mul);
    let sizes = values::axes(&text.replace('x', ","), 1).filter(|it| (1..=THREADS_PER_BLOCK).contains(&threads(it)));
    sizes.ok_or_else(|| {
        Error::new(format!("write up to three sizes, such as 32,1,4, of 1 to {THREADS_PER_BLOCK} threads"))
    })
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Status> {
    let module = Module::read(&arguments.file)?;
    let function = choose(&module, arguments.kernel.as_deref())?;
    let map = PhaseMap::focused(&module, function, arguments.block, arguments.phase.clone().unwrap_or(1..=usize::MAX));
    let (first, last) = arguments.phase.unwrap_or(1..=map.phases.len()).into_inner();
    let Some(shown) = map.phases.get(first - 1..last) else {
        let cause = format!("`{}` has no phase {last}; it has {}", map.function, map.phases.len());
        return Err(Error::in_file(&arguments.file, cause));
    };
    let mut outputs = Outputs::protecting([&arguments.file]);
    arguments.dot.iter().try_for_each(|path| outputs.add(path, map.dot().to_string().as_bytes()))?;
    arguments.svg.iter().try_for_each(|path| outputs.add(path, map.svg().to_string().as_bytes()))?;
    outputs.commit()?;
    let json = if console.wants_json() { json::map(&map, shown) } else { Default::default() };
    console.report(json, || text::map(&map, shown, arguments.brief));
    Ok(Status::Holds)
}

/// The function of that name; or else the only kernel, or the only one that has `mma`.
fn choose(module: &Module, name: Option<&str>) -> Result<FuncId> {
    let defined = || module.function_ids().filter(|&id| module[id].body.is_some());
    if let Some(name) = name {
        return defined().find(|&id| module[id].name == name).ok_or_else(|| {
            let error = Error::in_file(module.source.path(), format!("defines no kernel or function `{name}`"));
            error.suggest(name, defined().map(|id| &module[id].name))
        });
    }
    let multiplies =
        |&id: &FuncId| module[id].body.iter().flat_map(|it| &it.instructions).any(|it| it.op().matrix().is_some());
    match module.kernels().filter(multiplies).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        _ => module.kernel(None),
    }
}
