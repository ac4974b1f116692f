//! `splice doctor`.

use crate::console::{Console, Status};
use crate::render::{indented, verdict};
use serde_json::{Value, json};
use splice_arch::{Arch, LaneMap};
use splice_device::{Code, DeviceId, DeviceKind, LaunchFile, RunOptions};
use splice_ptx::Module;
use splice_support::{Cache, Error, Outputs, Progress, Result, Source, Tool};
use splice_translate::translate;

/// Check LLVM, clang, lld and the GPU runtimes, and say what to install
///
/// Each tool is put to work on a small kernel. The exit status is 0 if all three work; the GPU runtimes and the cache
/// are optional.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  splice doctor")]
pub struct Arguments {}

const HIP: &str = "#include <splice/splice.h>\nextern \"C\" __device__ int own_lane() { return splice::lane(); }\n";
const PTX: &str = ".version 8.0 .target sm_80 .address_size 64
    .entry mark(.param .u64 out) { .reg .b64 %p; ld.param.u64 %p, [out]; st.global.u8 [%p], 7; ret; }";
const LAUNCH: &str =
    "buffers.out.size = 1\nlaunch = [{ kernel = 'mark', grid = [1], block = [1], args = [{ ptr = 'out' }] }]";

struct Check {
    name: &'static str,
    required: bool,
    /// What was found, or what is wrong and its remedy.
    finding: Result<String>,
}

pub fn run(_: Arguments, console: &Console) -> Result<Status> {
    let check = |name, required, examine: &dyn Fn() -> Result<String>| {
        console.step(&format!("checking {name}"));
        Check { name, required, finding: examine() }
    };
    let checks = [
        check("LLVM", true, &|| Ok(format!("version {}", splice_llvm::version()?))),
        check("clang", true, &|| tool(Tool::Clang, compile_hip)),
        check("lld", true, &|| tool(Tool::Linker, link_and_run)),
        check("HIP", false, &|| runtime(DeviceKind::Hip)),
        check("CUDA", false, &|| runtime(DeviceKind::Cuda)),
        check("cache", false, &cache),
    ];
    let faults = checks.iter().filter(|check| check.required).filter_map(|check| check.finding.clone().err());
    let mut json = json!({ "verdict": "ok", "checks": checks.iter().map(Check::json).collect::<Value>() });
    let (status, summary) = match Error::collect(faults) {
        Ok(()) => (Status::Holds, "splice can translate, build and emulate here"),
        Err(error) => {
            (json["verdict"], json["message"]) = ("error".into(), error.to_string().into());
            (Status::BadInput, "splice needs what is marked ERROR")
        }
    };
    console.report(json, || checks.iter().map(Check::text).collect::<String>() + summary);
    Ok(status)
}

impl Check {
    fn verdict(&self) -> (&'static str, Status) {
        match (&self.finding, self.required) {
            (Ok(_), _) => ("ok", Status::Holds),
            (Err(_), true) => ("error", Status::BadInput),
            (Err(_), false) => ("absent", Status::Void),
        }
    }

    fn detail(&self) -> String {
        self.finding.clone().unwrap_or_else(|error| error.to_string())
    }

    fn json(&self) -> Value {
        json!({ "name": self.name, "required": self.required, "verdict": self.verdict().0, "detail": self.detail() })
    }

    fn text(&self) -> String {
        let (word, status) = self.verdict();
        let detail = indented(self.detail()).trim().replace("\n    ", &format!("\n{:13}", ""));
        format!("{} {:<6}{detail}\n", verdict(&format!("{word:6}"), status), self.name)
    }
}

fn tool(tool: Tool, trial: fn(Arch) -> Result<()>) -> Result<String> {
    let found = format!("{} ({})", tool.version()?, tool.find()?.display());
    // The trials need LLVM's library too, and its absence is not the tool's fault.
    if splice_llvm::version().is_err() {
        return Ok(format!("{found}, not tried without LLVM"));
    }
    trial(Arch::default()).map_err(|error| tool.fault(format!("{found} does not work: {error}")))?;
    Ok(found)
}

fn compile_hip(arch: Arch) -> Result<()> {
    let options = splice_native::Options::new(arch, LaneMap::MATRIX);
    splice_native::compile(&[Source::new("doctor.hip", HIP)], &options, &Cache::new(None)).map(drop)
}

fn link_and_run(arch: Arch) -> Result<()> {
    let module = Module::parse(Source::new("doctor.ptx", PTX))?;
    let code = Code::object("doctor.hsaco", translate(&module, &splice_translate::Options::new(arch))?.code_object)?;
    let launch = LaunchFile::parse(&Source::new("doctor.toml", LAUNCH))?;
    let outcome = DeviceId::default().open()?.run(&code, &launch, &RunOptions::default())?;
    let marked = outcome.memories.iter().any(|memory| *memory.bytes == [7]);
    if marked { Ok(()) } else { Err(Error::new("a kernel that it linked gave a wrong result")) }
}

fn runtime(kind: DeviceKind) -> Result<String> {
    let cards = kind.list()?.into_iter().map(|card| {
        card.arch()?;
        Ok(format!("{} is {}; {}", card.id(), card.name, card.driver))
    });
    let cards: Vec<Result<String>> = cards.collect();
    if !cards.iter().any(Result::is_ok) {
        Error::collect(cards.iter().filter_map(|card| card.clone().err()))?;
    }
    Ok(cards.into_iter().flatten().collect::<Vec<_>>().join("; "))
}

fn cache() -> Result<String> {
    let remedy = |error: Error| error.help("set SPLICE_CACHE to a folder that can be written; it only saves time");
    let cache = Cache::from_environment();
    let folder = cache.folder().ok_or_else(|| remedy(Error::new("nothing is kept between runs")))?;
    // Never committed, so it leaves nothing behind.
    Outputs::default().add(&folder.join("doctor"), b"trial").map_err(remedy)?;
    Ok(folder.display().to_string())
}
