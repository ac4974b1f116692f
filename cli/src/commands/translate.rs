//! `splice translate`.

use crate::console::{Console, Status};
use crate::options::Translation;
use splice_ptx::Module;
use splice_support::{Cache, Outputs, Progress, Result};
use splice_translate::{Options, translate};
use std::path::PathBuf;
use std::time::Instant;

/// Translate PTX to a code object
///
/// A kernel that cannot be translated is reported and left out, and the others are still written. One that is named
/// with --kernel is an error instead.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  splice translate kernel.ptx --arch gfx1100 -o kernel.hsaco")]
pub struct Arguments {
    /// The PTX module
    file: PathBuf,
    /// The code object to write
    #[arg(short, long, alias = "output", value_name = "OUT.hsaco")]
    out: PathBuf,
    /// Translate only this kernel; may be repeated
    #[arg(long)]
    kernel: Vec<String>,
    /// Also write each kernel's LLVM IR after each step, and its assembly, into this folder
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    #[command(flatten)]
    translation: Translation,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Status> {
    let module = Module::read(&arguments.file)?;
    let mut options = Options::new(arguments.translation.arch.unwrap_or_default());
    options.keep_going = arguments.kernel.is_empty();
    options.kernels = arguments.kernel;
    options.numerics = arguments.translation.numerics().unwrap_or_default();
    options.rewrites = arguments.translation.rewrites();
    options.dump = arguments.dump.is_some();
    options.cache = Cache::from_environment();
    console.step(&format!("translating {} for {}", arguments.file.display(), options.arch));
    let start = Instant::now();
    let translation = translate(&module, &options)?;
    let seconds = start.elapsed().as_secs_f64();

    let mut outputs = Outputs::protecting([&arguments.file]);
    outputs.add(&arguments.out, &translation.code_object)?;
    if let Some(folder) = &arguments.dump {
        for step in &translation.steps {
            outputs.add(&folder.join(&step.name), step.text.as_bytes())?;
        }
    }
    outputs.commit()?;

    for (kernel, error) in &translation.refused {
        console.warn(format_args!("`{kernel}` is left out\n{error}"));
    }
    let names: Vec<_> = translation.kernels.iter().map(|kernel| &kernel.name).collect();
    let refused = translation
        .refused
        .iter()
        .map(|(name, error)| serde_json::json!({ "name": name, "message": error.to_string() }));
    let json = serde_json::json!({
        "verdict": "ok",
        "output": arguments.out.to_string_lossy(),
        "translated": names,
        "refused": refused.collect::<Vec<_>>(),
        "seconds": { "translate": seconds },
    });
    console.report(json, || {
        let (count, all) = (names.len(), names.len() + translation.refused.len());
        let kernels = if all == 1 { "kernel" } else { "kernels" };
        let share = if count == all { count.to_string() } else { format!("{count} of {all}") };
        format!("{}: {share} {kernels} for {}", arguments.out.display(), options.arch)
    });
    Ok(Status::Holds)
}
