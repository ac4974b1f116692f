//! `splice run`.

mod report;

use crate::console::{Console, Status};
use crate::inputs;
use crate::options::{Execution, flags};
use report::Report;
use splice_device::{Device, Expected, LaunchFile, Verdict};
use splice_oracle::prepare::{self, Target};
use splice_support::{Error, Outputs, Progress, Result};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Run launch files and check their expectations
#[derive(clap::Args)]
#[command(after_help = "Example:\n  splice run recipes/swin/small.toml --arch gfx1100 --sanitize")]
pub struct Arguments {
    /// Launch files, or d4r replay folders
    #[arg(required_unless_present = "schema", value_name = "LAUNCH")]
    launches: Vec<PathBuf>,
    /// PTX or a code object, in place of the module that each launch file names
    #[arg(long, value_name = "FILE")]
    module: Option<PathBuf>,
    /// The dumps that supply a replay's images [default: those in or beside its folder]
    #[arg(long, value_name = "DIR")]
    dumps: Option<PathBuf>,
    /// Write each buffer and image as DIR/NAME.bin; with several launch files, as DIR/1/NAME.bin and so on
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also look for races, values never written, missing waits and accesses outside LDS or scratch
    #[arg(long)]
    sanitize: bool,
    /// Write the expected files from what the device computes, instead of checking them
    #[arg(long)]
    record: bool,
    /// Print the JSON Schema of launch files, for editors
    #[arg(long, conflicts_with = "launches")]
    schema: bool,
    #[command(flatten)]
    execution: Execution,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Status> {
    if arguments.schema {
        console.report(splice_device::schema(), || format!("{:#}", splice_device::schema()));
        return Ok(Status::Holds);
    }
    let execution = &arguments.execution;
    let opened = execution.emulator_only("--sanitize", arguments.sanitize).and_then(|()| execution.open());
    let opened = opened.and_then(|device| {
        let mut target = execution.target(&*device)?;
        target.keep_arrays = arguments.sanitize;
        Ok((target, device))
    });
    // Each report names its own launch file, and would otherwise list all the others.
    let launches: HashSet<&Path> = arguments.launches.iter().map(PathBuf::as_path).collect();
    let flags: Vec<String> = flags().into_iter().filter(|flag| !launches.contains(Path::new(flag))).collect();
    let mut passed = 0;
    let status = console.each(arguments.launches.iter().enumerate(), |(index, path)| {
        let (target, device) = opened.as_ref().map_err(Error::clone)?;
        let report = Runner { arguments: &arguments, device: &**device, target, console }.run(index, path)?;
        console.report(report.json(&flags), || report.text());
        passed += usize::from(report.status() == Status::Holds);
        Ok(report.status())
    });
    if arguments.launches.len() > 1 {
        console.say(format_args!("{passed} of {} passed", arguments.launches.len()));
    }
    Ok(status)
}

struct Runner<'a> {
    arguments: &'a Arguments,
    device: &'a dyn Device,
    target: &'a Target,
    console: &'a Console,
}

impl<'a> Runner<'a> {
    fn run(&self, index: usize, path: &Path) -> Result<Report<'a>> {
        let Self { arguments, device, console, .. } = *self;
        let file = LaunchFile::open(path, arguments.module.as_deref(), arguments.dumps.as_deref());
        let file = file.map_err(|error| inputs::unless_recipe(path, error))?;
        let expected = if arguments.record { Expected::to_record(&file)? } else { Expected::read(&file)? };
        console.step(&format!("preparing the code of {}", path.display()));
        let start = Instant::now();
        let code = prepare::launch_file(&file, self.target)?;
        let translating = start.elapsed().as_secs_f64();

        console.step(&format!("running {}", path.display()));
        let mut options = arguments.execution.run_options();
        options.emulator.sanitize = arguments.sanitize;
        let (outcome, checked) = expected.run(device, &code, &file, &options)?;

        let mut outputs = Outputs::protecting(file.inputs.iter().map(PathBuf::as_path).chain([code.path()]));
        let mut recorded = Vec::new();
        if arguments.record && checked.verdict == Verdict::Ran {
            recorded = expected.record(&outcome, &mut outputs)?;
        }
        let mut dumps = Outputs::protecting(file.files());
        if let Some(folder) = &arguments.out {
            let folder = if arguments.launches.len() > 1 { &folder.join((index + 1).to_string()) } else { folder };
            for memory in &outcome.memories {
                dumps.add(&folder.join(format!("{}.bin", memory.name)), &memory.bytes)?;
            }
        }
        outputs.commit().and_then(|()| dumps.commit())?;
        Ok(Report { file, device, code, outcome, checked, recorded, translating })
    }
}
