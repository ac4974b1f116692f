//! Turns assembly into a code object. Each line `kernel NAME KEY=VALUE...` begins a kernel; see `prelude.s`.

use splice_arch::Arch;
use splice_emulator::{CodeObject, Emulator, Launch, MatrixModel, Options, Outcome};
use splice_support::Tool;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    pub arch: Arch,
    pub generation: u32,
    pub lanes: u32,
}

pub const TARGETS: [Target; 5] = [
    Target { arch: Arch::Gfx1201, generation: 12, lanes: 32 },
    Target { arch: Arch::Gfx1201, generation: 12, lanes: 64 },
    Target { arch: Arch::Gfx1100, generation: 11, lanes: 32 },
    Target { arch: Arch::Gfx1100, generation: 11, lanes: 64 },
    Target { arch: Arch::Gfx942, generation: 9, lanes: 64 },
];

/// The size of the one buffer that each kernel gets.
pub const BUFFER: usize = 1 << 16;

pub fn in_tests(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

/// A `kernel` line.
pub struct Header<'a> {
    pub name: &'a str,
    settings: &'a str,
}

impl<'a> Header<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let rest = line.strip_prefix("kernel ")?;
        let (name, settings) = rest.split_once(", ").unwrap_or((rest, ""));
        Some(Self { name, settings })
    }

    fn get(&self, key: &str, default: u32) -> u32 {
        let value = self.settings.split(", ").find_map(|setting| setting.strip_prefix(key)?.strip_prefix('='));
        value.map_or(default, |value| value.parse().unwrap())
    }

    /// Runs the kernel on a buffer that starts as `memory`, and leaves its contents there.
    pub fn run(
        &self,
        mut emulator: Emulator,
        object: &CodeObject,
        sanitize: bool,
        memory: &mut [u8],
    ) -> splice_support::Result<Outcome> {
        let (module, buffer) = (emulator.load(object)?, emulator.memory.allocate("buffer", BUFFER as u64)?);
        emulator.memory.write(buffer, memory)?;
        let launch = Launch {
            kernel: self.name,
            grid: [self.get("blocks", 1), 1, 1],
            block: [self.get("waves", 1) * object.kernel(self.name)?.wave_size, 1, 1],
            dynamic_lds: self.get("dynamic", 0),
            arguments: &buffer.to_le_bytes(),
        };
        let mut options = Options::default();
        (options.sanitize, options.step_budget) = (sanitize, u64::from(self.get("budget", 1)) << 20);
        options.matrix = [MatrixModel::Ideal, MatrixModel::Hardware][self.get("hardware", 0) as usize];
        let outcome = emulator.launch(&module, &launch, &options)?;
        emulator.memory.read(buffer, memory).map(|()| outcome)
    }

    fn metadata(&self, lanes: u32) -> String {
        let (name, lds, scratch) = (self.name, self.get("lds", 0), self.get("scratch", 0));
        format!(
            "  - {{ .name: {name}, .symbol: {name}.kd, .kernarg_segment_size: 264, .kernarg_segment_align: 8, \
             .group_segment_fixed_size: {lds}, .private_segment_fixed_size: {scratch}, .wavefront_size: {lanes}, \
             .sgpr_count: 100, .vgpr_count: 64, .agpr_count: 32, .max_flat_workgroup_size: 1024, .args: [\
             {{ .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }}, \
             {{ .offset: 8, .size: 4, .value_kind: hidden_block_count_x }}, \
             {{ .offset: 20, .size: 2, .value_kind: hidden_group_size_x }}, \
             {{ .offset: 128, .size: 4, .value_kind: hidden_dynamic_lds_size }}] }}"
        )
    }
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&output.stderr));
}

/// The bytes of a code object, in which each instruction knows its line of `text`.
pub fn assemble(name: &str, text: &str, Target { arch, generation, lanes }: Target) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let mut source = format!("{text}\n.amdgpu_metadata\n---\namdhsa.version: [1, 2]\namdhsa.kernels:\n");
    text.lines().filter_map(Header::parse).for_each(|header| writeln!(source, "{}", header.metadata(lanes)).unwrap());
    std::fs::write(folder.path().join(name), source + "...\n.end_amdgpu_metadata\n").unwrap();
    let mut clang = Command::new(Tool::Clang.find().unwrap());
    clang.current_dir(&folder).args(["--target=amdgcn-amd-amdhsa", "-g", "-c", name, "-o", "case.o"]);
    clang.args([
        format!("-mcpu={arch}"),
        format!("-Wa,-defsym,GFX={generation}"),
        format!("-Wa,-defsym,LANES={lanes}"),
    ]);
    clang.args(["-Xclangas", "-target-feature", "-Xclangas", "+real-true16"].iter().filter(|_| generation >= 11));
    succeed(clang.args((lanes == 64).then_some("-mwavefrontsize64")).arg("-I").arg(in_tests("machine")));
    succeed(Command::new(Tool::Linker.find().unwrap()).current_dir(&folder).args([
        "-shared",
        "case.o",
        "-o",
        "case.hsaco",
    ]));
    std::fs::read(folder.path().join("case.hsaco")).unwrap()
}
