//! Runs clang twice: to gather everything included into one text, and to compile that text.
//!
//! The gathered text is both the cache's key and the compiler's input, so a file that changes meanwhile cannot leave
//! a stale entry.

use crate::{Options, diagnostics, headers};
use splice_support::{Cache, Diagnostic, Error, Key, Result, Source, Tool, read_file, sha256};
use std::ffi::OsString;
use std::fmt::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;

const FLAGS: [&str; 6] = [
    "-x hip -std=c++20 -nogpuinc -nogpulib --offload-device-only -fgpu-rdc --no-default-config -O3",
    // Control and candidate would contract differently. Tiles in memory are read under many types.
    "-ffp-contract=off -fno-strict-aliasing -fno-slp-vectorize -fno-vectorize",
    // Tiles stay in registers only where every call is inlined.
    "-mllvm -inline-threshold=1000000 -mllvm -amdgpu-inline-max-bb=0",
    // For `bounds.h`. The driver would drop these checks from a compilation for the device.
    "-Xclang -fsanitize=array-bounds -Xclang -fsanitize-recover=array-bounds -fstrict-flex-arrays=2",
    "-gline-tables-only -fdebug-compilation-dir=.",
    "-Wall -Wextra -Werror=return-type -fno-crash-diagnostics -fno-caret-diagnostics -fno-color-diagnostics",
];

// The files that clang works on. `#include "..."` looks among them first, so no user's header may have these names.
const UNIT: &str = "splice-unit.hip";
const GATHERED: &str = "splice-gathered.hip";
const DEPENDENCIES: &str = "splice-unit.d";
const BITCODE: &str = "splice-unit.bc";
const DEFINES: &str = "[defines]";

/// One translation unit, compiled.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// For the target of the options. Its calls of `splice.*` and `ptx.*` are left for the translator to define.
    pub bitcode: Vec<u8>,
    /// What clang warned of, even if that was in an earlier run.
    pub warnings: Vec<Diagnostic>,
    /// The files that the sources include, less the library's own.
    pub included: Vec<PathBuf>,
    /// What clang was given, for a manifest.
    pub flags: Vec<String>,
    /// The first line of `clang --version`.
    pub clang: String,
}

/// Compiles `sources`, one after the other, as one translation unit: a user's file and then its glue, say.
/// They need not be on disk; `#include "..."` looks beside the path of the first.
pub fn compile(sources: &[Source], options: &Options, cache: &Cache) -> Result<Compiled> {
    let clang = Clang::new(sources, options)?;
    let gathered = clang.gather(options)?;
    // There is no list if a file to embed is missing; compiling then says which.
    let included = dependencies(&clang.read(DEPENDENCIES).unwrap_or_default());

    // Two builds of clang may give one version.
    let build = clang.program.metadata().map(|file| (file.len(), file.modified().ok())).ok();
    let mut key =
        Key::new("hip").with(format!("{} {build:?}", clang.version)).with(clang.flags.join(" ")).with(&gathered);
    // The gathered text only names what `#embed` reads.
    for path in &included {
        key = key.with(read_file(path)?);
    }
    // An entry is clang's messages, a NUL, and the bitcode.
    let entry = cache.get_or_make(key, || {
        clang.write(GATHERED, gathered.as_bytes())?;
        // Each unit defines a symbol named after its id, so two that are linked together must have different ones.
        let id = sha256(gathered.as_bytes());
        let messages = clang.run(&format!("-cuid={id} -c -emit-llvm {GATHERED} -o {BITCODE}"))?;
        Ok([messages.replace('\0', " ").as_bytes(), &[0], &clang.read(BITCODE)?].concat())
    })?;
    let mut parts = entry.splitn(2, |&byte| byte == 0);
    let messages = String::from_utf8_lossy(parts.next().unwrap_or_default());
    Ok(Compiled {
        bitcode: parts.next().unwrap_or_default().to_vec(),
        warnings: diagnostics::warnings(&messages, sources),
        included,
        flags: clang.flags,
        clang: clang.version,
    })
}

/// The compiler, and the folder that it works in, which holds the library's headers.
struct Clang<'a> {
    program: PathBuf,
    version: String,
    flags: Vec<String>,
    search_path: Vec<OsString>,
    folder: PathBuf,
    /// Holds `folder`, and removes it when dropped.
    _temporary: TempDir,
    sources: &'a [Source],
}

impl<'a> Clang<'a> {
    fn new(sources: &'a [Source], options: &Options) -> Result<Self> {
        let mut flags: Vec<_> = FLAGS.iter().flat_map(|group| group.split(' ')).map(str::to_owned).collect();
        flags.push(format!("--offload-arch={}", options.arch));
        flags.extend(options.taps.then(|| "-DSPLICE_TAPS".to_owned()));
        flags.extend(options.fast.then(|| "-DSPLICE_FAST".to_owned()));
        let home = absolute(&sources.first().map_or_else(|| ".".into(), |source| source.resolve(".")))?;
        let temporary = tempfile::Builder::new().prefix("splice-").tempdir();
        let temporary = temporary.map_err(|cause| Error::new(format!("cannot make a temporary folder: {cause}")))?;
        // `#include "../x.h"` is tried from here first. As deep as the source lies, it cannot climb to others' files.
        let depth = home.canonicalize().as_ref().unwrap_or(&home).components().count();
        let clang = Self {
            program: Tool::Clang.find()?,
            version: Tool::Clang.version()?,
            flags,
            search_path: search_path(&home, options)?,
            folder: temporary.path().join("_/".repeat(depth)),
            _temporary: temporary,
            sources,
        };
        headers::all(options).try_for_each(|(name, text)| clang.write(name, text.as_bytes()))?;
        Ok(clang)
    }

    /// The defines and the sources, with all that they include, each line under its own file's name.
    fn gather(&self, options: &Options) -> Result<String> {
        let defines = options.defines.iter().map(|define| format!("#define {} {}\n", define.name(), define.value()));
        self.write(DEFINES, defines.collect::<String>().as_bytes())?;
        let mut unit = String::new();
        if options.include_folders.iter().any(|folder| folder.join("hip/hip_runtime.h").is_file()) {
            // HIP's headers count on a header that clang includes by itself only where ROCm is installed, and before
            // ROCm 7 on a macro that it no longer defines. A warp has PTX's size on every target.
            unit += "#define __AMDGCN_WAVEFRONT_SIZE 32\n#include <__clang_hip_runtime_wrapper.h>\n";
        }
        if options.library_first || !options.defines.is_empty() {
            unit += "#include <splice/splice.h>\n";
        }
        let _ = writeln!(unit, "#include \"{DEFINES}\"");
        for (index, source) in self.sources.iter().enumerate() {
            self.write(&stand_in(index), source.text().as_bytes())?;
            let _ = writeln!(unit, "#include \"{}\"", stand_in(index));
        }
        unit += "#include <splice/bounds.h>\n";
        self.write(UNIT, unit.as_bytes())?;
        // The driver drops `-MD` from a compilation for the device, so the front end is asked directly.
        let list = ["-dependency-file", DEPENDENCIES, "-MT", "unit", "-sys-header-deps"].join(" -Xclang ");
        self.run(&format!("-E -frewrite-includes -w -Xclang {list} {UNIT} -o {GATHERED}"))?;
        let gathered = String::from_utf8_lossy(&self.read(GATHERED)?).into_owned();
        Ok(self.with_true_names(gathered, |name| name.replace('\\', "\\\\").replace('"', "\\\"")))
    }

    /// Puts the path of each source where clang gave that of its stand-in.
    fn with_true_names(&self, text: String, escape: impl Fn(&str) -> String) -> String {
        self.sources.iter().enumerate().fold(text, |text, (index, source)| {
            let name = source.path().to_string_lossy().replace(char::is_control, " ");
            text.replace(&format!("./{}", stand_in(index)), &escape(&name))
        })
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        splice_support::write_file(&self.folder.join(name), bytes)
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        read_file(&self.folder.join(name))
    }

    /// Gives clang's messages if it succeeds.
    fn run(&self, arguments: &str) -> Result<String> {
        let output = Command::new(&self.program)
            .args(&self.flags)
            .args(&self.search_path)
            .args(arguments.split_whitespace())
            .current_dir(&self.folder)
            .env_remove("CCC_OVERRIDE_OPTIONS")
            .stdin(Stdio::null())
            .output()
            .map_err(|cause| Error::in_file(&self.program, format_args!("cannot run: {cause}")))?;
        let messages = self.with_true_names(String::from_utf8_lossy(&output.stderr).into_owned(), str::to_owned);
        if output.status.success() { Ok(messages) } else { Err(diagnostics::failure(&messages, self.sources)) }
    }
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| Error::in_file(path, cause))
}

/// The arguments that say where headers are. Each folder is absolute, so none can read as a flag.
fn search_path(home: &Path, options: &Options) -> Result<Vec<OsString>> {
    let mut embed = OsString::from("--embed-dir=");
    embed.push(home);
    let mut arguments = vec!["-I.".into(), "-iquote".into(), home.into(), embed];
    for folder in &options.include_folders {
        if !folder.is_dir() {
            return Err(Error::in_file(folder, "is not a folder of headers"));
        }
        arguments.extend(["-isystem".into(), absolute(folder)?.into()]);
    }
    Ok(arguments)
}

/// The file that holds a source's decoded text while clang reads it.
fn stand_in(index: usize) -> String {
    format!("splice-source-{index}.hip")
}

/// The absolute paths in a rule for make. Ours are the relative ones.
fn dependencies(rule: &[u8]) -> Vec<PathBuf> {
    let (mut words, mut word, mut rest) = (Vec::new(), Vec::new(), rule);
    while let [byte, after @ ..] = rest {
        rest = after;
        match (byte, after) {
            (b'\\', [escaped @ (b' ' | b'#'), after @ ..]) | (b'$', [escaped @ b'$', after @ ..]) => {
                word.push(*escaped);
                rest = after;
            }
            (b' ' | b'\n', _) => words.push(PathBuf::from(OsString::from_vec(std::mem::take(&mut word)))),
            _ => word.push(*byte),
        }
    }
    words.iter().filter(|path| path.is_absolute()).map(|path| path.components().collect()).collect()
}
