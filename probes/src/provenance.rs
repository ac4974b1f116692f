//! Where a report's figures came from: enough to tell whether two reports may be compared, and to make one again.

use serde::{Deserialize, Serialize};
use splice_arch::Arch;
use splice_device::{Code, DeviceInfo, LaunchFile};
use splice_support::{Tool, sha256};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

/// The device, tools, flags, code and inputs behind a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    pub device: DeviceInfo,
    /// Where a control ran, if not on `device`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control_device: Option<DeviceInfo>,
    /// The versions of splice and, where they had a part, of LLVM, clang and lld.
    pub tools: BTreeMap<String, String>,
    /// The arguments of the command.
    pub flags: Vec<String>,
    pub runs: Vec<Run>,
}

/// One piece of code, and what it ran on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    pub name: String,
    /// `None` for PTX under CUDA.
    pub arch: Option<Arch>,
    /// The bytes that the device was given.
    pub code: Hashed,
    /// The first bytes of each buffer and image; the rest were zero.
    pub inputs: Vec<Hashed>,
    pub launches: Vec<Shape>,
}

/// Some bytes, by their hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hashed {
    pub name: String,
    pub size: u64,
    pub sha256: String,
}

/// A launch, without its arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shape {
    pub kernel: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared: u32,
    /// How many times in a row it was launched in this shape.
    pub times: u32,
}

impl Provenance {
    /// One with no run yet.
    pub fn new(device: &DeviceInfo, flags: impl IntoIterator<Item = String>) -> Self {
        let tools = [("splice".to_owned(), env!("CARGO_PKG_VERSION").to_owned())].into();
        Self {
            device: device.clone(),
            control_device: None,
            tools,
            flags: flags.into_iter().collect(),
            runs: Vec::new(),
        }
    }

    /// Adds a side of a comparison, or a probe.
    pub fn add(&mut self, name: &str, code: &Code, file: &LaunchFile) {
        if code.arch().is_some() {
            self.tools.extend(toolchain().iter().cloned());
        }
        let hashed = |name: &str, size, bytes: &[u8]| Hashed { name: name.into(), size, sha256: sha256(bytes) };
        let buffers = file.buffers.iter().map(|buffer| hashed(&buffer.name, buffer.size, &buffer.content));
        let images = file.images.iter().map(|image| hashed(&image.name, image.size(), &image.content));
        let alike = file
            .launches
            .chunk_by(|a, b| (&a.kernel, a.grid, a.block, a.shared) == (&b.kernel, b.grid, b.block, b.shared));
        let launches = alike.map(|run| {
            let (first, times) = (&run[0], run.len() as u32);
            Shape { kernel: first.kernel.clone(), grid: first.grid, block: first.block, shared: first.shared, times }
        });
        self.runs.push(Run {
            name: name.into(),
            arch: code.arch(),
            code: hashed(&code.path().to_string_lossy(), code.bytes().len() as u64, code.bytes()),
            inputs: buffers.chain(images).collect(),
            launches: launches.collect(),
        });
    }
}

/// A tool that is not installed had no part.
fn toolchain() -> &'static [(String, String)] {
    static VERSIONS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
        let llvm = ("llvm", splice_llvm::version());
        let all = [llvm, ("clang", Tool::Clang.version()), ("lld", Tool::Linker.version())];
        all.into_iter().filter_map(|(name, version)| Some((name.to_owned(), version.ok()?))).collect()
    });
    &VERSIONS
}

/// A few lines, with hashes cut short; JSON has them whole.
impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LISTED: usize = 4;
        let control = self.control_device.iter().map(|device| ("the control's device", device));
        for (whose, DeviceInfo { name, target, driver, .. }) in [("device", &self.device)].into_iter().chain(control) {
            let target = target.as_ref().map(|target| format!(" ({target})")).unwrap_or_default();
            writeln!(f, "{whose}: {name}{target}, {driver}")?;
        }
        let tools: Vec<_> = self.tools.iter().map(|(name, version)| format!("{name}: {version}")).collect();
        writeln!(f, "tools: {}", tools.join("; "))?;
        write!(f, "flags: {}", self.flags.join(" "))?;
        if self.runs.len() > LISTED {
            return write!(f, "\nthe hashes and shapes of {} runs are in the JSON", self.runs.len());
        }
        self.runs.iter().try_for_each(|run| write!(f, "\n{run}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inputs: Vec<_> = self.inputs.iter().map(|input| format!("{} {}", input.size, input.sha256)).collect();
        let (arch, inputs) = (self.arch.map_or("PTX", Arch::name), sha256(inputs.join("\n").as_bytes()));
        write!(f, "{}: {arch} code {:.12}, inputs {inputs:.12}", self.name, self.code.sha256)?;
        self.launches.iter().try_for_each(|Shape { kernel, grid, block, shared, times }| {
            write!(f, "; {kernel} {grid:?} x {block:?}")?;
            if *shared > 0 {
                write!(f, " with {shared} B shared")?;
            }
            if *times > 1 { write!(f, ", {times} times") } else { Ok(()) }
        })
    }
}
