//! Compiles a spliced module's HIP, and translates both sides.

use crate::spliced::CANDIDATE_FILE;
use crate::{Spliced, glue, kernel};
use serde_json::{Value, json};
use splice_arch::LaneMap;
use splice_device::LaunchFile;
use splice_ptx::Module;
use splice_support::{Cache, Diagnostic, Error, Outputs, Progress, Result, Source, Tool, read_file, sha256};
use splice_translate::{Bitcode, Numerics, Options, Translation, translate};
use std::path::{Path, PathBuf};

/// The steps from spliced PTX to code objects. Each is cached by content, and may run beside the others.
#[derive(Clone, Debug)]
pub struct Builder<'a> {
    pub(crate) spliced: &'a Spliced,
    pub(crate) launch: Option<&'a LaunchFile>,
    cache: &'a Cache,
    pub(crate) lanes: LaneMap,
    /// False lowers each warp and matrix operation on its own, in the plainest way.
    pub rewrites: bool,
    /// As [`Options::hasty`].
    pub hasty: bool,
}

/// A recipe's HIP and its glue, compiled.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Native {
    /// What the compiler warned of.
    pub warnings: Vec<Diagnostic>,
    bitcode: Vec<Bitcode>,
    /// The headers that the HIP includes, less the library's own.
    included: Vec<PathBuf>,
    /// The generated HIP, to read.
    glue: String,
    flags: Vec<String>,
    clang: Option<String>,
}

/// Both sides, ready to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// The original module.
    pub control: Translation,
    /// The spliced module, linked with its native code.
    pub candidate: Translation,
    /// That code, with no taps.
    pub native: Native,
    /// The hashes of the inputs and outputs, the tools' versions and their flags.
    manifest: Value,
    /// Every file that was read.
    pub inputs: Vec<PathBuf>,
    ptx: String,
    diff: String,
}

impl<'a> Builder<'a> {
    /// `launch` is the control's. It decides which kernels are built, and the lane map.
    pub fn new(spliced: &'a Spliced, launch: Option<&'a LaunchFile>, cache: &'a Cache) -> Self {
        let mut builder = Self { spliced, launch, cache, rewrites: true, hasty: false, lanes: LaneMap::IDENTITY };
        let new_block = spliced.recipe().shape.as_ref().and_then(|shape| shape.block);
        let blocks = new_block.map_or_else(|| builder.original_blocks(), |block| vec![block]);
        let whole_warps = blocks.iter().all(|block| is_whole_warps(*block));
        if whole_warps && kernel::multiplies(kernel::body(spliced.original(), spliced.kernel_id())) {
            builder.lanes = LaneMap::MATRIX;
        }
        builder
    }

    /// The shapes of block that the original kernel is known to run in.
    pub(crate) fn original_blocks(&self) -> Vec<[u32; 3]> {
        let kernel = &self.spliced.original()[self.spliced.kernel_id()];
        let launches = self.launch.iter().flat_map(|file| &file.launches).filter(|it| it.kernel == kernel.name);
        launches.map(|launch| launch.block).chain(kernel.tuning.required_threads).collect()
    }

    /// Compiles each HIP file with its glue. `taps` makes its `tap(...)` calls real.
    pub fn native(&self, taps: bool) -> Result<Native> {
        let recipe = self.spliced.recipe();
        let mut options = splice_native::Options::new(recipe.arch, self.lanes);
        options.taps = taps;
        options.fast = recipe.numerics == Numerics::Fast;
        options.library_first = true;
        options.defines = recipe.defines.clone();
        options.include_folders = recipe.include.clone();
        let mut native = Native::default();
        let mut errors = Vec::new();
        for unit in glue::units(&self.spliced.glue, &recipe.defines) {
            let sources = [Source::read(unit.source)?, unit.text.clone()];
            match splice_native::compile(&sources, &options, self.cache) {
                Ok(compiled) => {
                    native.bitcode.push(Bitcode { name: unit.source.display().to_string(), bytes: compiled.bitcode });
                    native.warnings.extend(compiled.warnings);
                    native.included.extend(compiled.included);
                    native.glue.push_str(unit.text.text());
                    native.flags = compiled.flags;
                    native.clang = Some(compiled.clang);
                }
                Err(error) => errors.push(unit.explain(&error)),
            }
        }
        Error::collect(errors)?;
        if !native.bitcode.is_empty() {
            let bytes = glue::thunks(&self.spliced.glue, recipe.arch)?;
            native.bitcode.push(Bitcode { name: "glue".into(), bytes });
        }
        Ok(native)
    }

    /// Translates the original, or a text made from it, for the launches given.
    pub fn control(&self, module: &Module, launch: Option<&LaunchFile>) -> Result<Translation> {
        translate(module, &self.options(module, launch)?)
    }

    /// Translates the candidate, or a text made from it, for launches that [`Spliced::adapt`] has been over.
    pub fn candidate(&self, module: &Module, native: &Native, launch: Option<&LaunchFile>) -> Result<Translation> {
        translate(module, &self.candidate_options(module, native, launch)?).map_err(|error| self.in_user_terms(&error))
    }

    /// A refusal leaves the candidate's text unwritten, so its faults are placed in the files that the user has.
    fn in_user_terms(&self, error: &Error) -> Error {
        let (spliced, original) = (self.spliced, self.spliced.original());
        let header = original.line(original[spliced.kernel_id()].span);
        let restated = error.diagnostics().iter().map(|fault| {
            let Some(place) = fault.place.as_ref().filter(|place| place.path == Path::new(CANDIDATE_FILE)) else {
                return Error::from(fault.clone());
            };
            let line = spliced.original_line(place.line).filter(|&line| line != header);
            let kept = line.and_then(|line| original.source.line_range(line));
            match (kept, spliced.glue.first()) {
                (Some(range), _) => {
                    Error::from(fault.clone()).at(original.source.place(range.start + place.column - 1))
                }
                // A fault of a kernel as a whole, or of its glue.
                (None, Some(glue)) if fault.help.is_none() => Error::from(fault.clone())
                    .at(glue.signature.source.place.clone())
                    .help("look for the cause in the recipe's native code"),
                (None, _) => fault.clone().into(),
            }
        });
        Error::collect(restated).err().unwrap_or_else(|| error.clone())
    }

    pub(crate) fn candidate_options(
        &self,
        module: &Module,
        native: &Native,
        launch: Option<&LaunchFile>,
    ) -> Result<Options> {
        let mut options = self.options(module, launch)?;
        options.kernels.extend(self.spliced.prep_kernel().filter(|prep| !options.kernels.contains(prep)));
        options.lanes = (!native.bitcode.is_empty()).then_some(self.lanes);
        options.native = native.bitcode.clone();
        Ok(options)
    }

    fn options(&self, module: &Module, launch: Option<&LaunchFile>) -> Result<Options> {
        let mut options = Options::new(self.spliced.recipe().arch);
        options.numerics = self.spliced.recipe().numerics;
        options.rewrites = self.rewrites;
        options.hasty = self.hasty;
        options.cache = self.cache.clone();
        options.kernels.push(self.spliced.kernel().to_owned());
        for launch in launch.iter().flat_map(|file| &file.launches) {
            module.kernel(Some(&launch.kernel)).map_err(|error| match &launch.place {
                Some(place) => error.at(place.clone()),
                None => error,
            })?;
            if !options.kernels.contains(&launch.kernel) {
                options.kernels.push(launch.kernel.clone());
            }
            options.blocks.push((launch.kernel.clone(), launch.block));
        }
        Ok(options)
    }

    /// All of the steps, with no taps.
    pub fn build(&self, progress: &dyn Progress) -> Result<Built> {
        let spliced = self.spliced;
        let adapted = self.launch.map(|launch| spliced.adapt(launch)).transpose()?;
        progress.step("compiling the HIP");
        let native = self.native(false)?;
        progress.step("translating control and candidate");
        let (control, candidate) = rayon::join(
            || self.control(spliced.original(), self.launch),
            || self.candidate(spliced.candidate(), &native, adapted.as_ref()),
        );
        // The control's faults come first, since they name the lines of the user's own file.
        let (control, candidate) = (control?, candidate?);
        let inputs = self.inputs(&native);
        let ptx = spliced.candidate().source.text().to_owned();
        let mut built = Built { control, candidate, native, manifest: Value::Null, inputs, ptx, diff: spliced.diff() };
        built.manifest = self.manifest(&built)?;
        Ok(built)
    }

    pub(crate) fn inputs(&self, native: &Native) -> Vec<PathBuf> {
        let mut inputs = self.spliced.recipe().inputs();
        inputs.extend(native.included.iter().cloned());
        inputs.extend(self.launch.iter().flat_map(|file| file.files()).map(Path::to_owned));
        let mut seen = std::collections::HashSet::new();
        inputs.retain(|path| path.is_file() && seen.insert(path.canonicalize().ok()));
        inputs
    }

    fn manifest(&self, built: &Built) -> Result<Value> {
        let recipe = self.spliced.recipe();
        let entry = |path: &Path, bytes: &[u8]| json!({ "path": path.to_string_lossy(), "sha256": sha256(bytes) });
        let inputs = built.inputs.iter().map(|path| Ok(entry(path, &read_file(path)?))).collect::<Result<Vec<_>>>()?;
        let outputs = built.files().map(|(name, bytes)| entry(Path::new(name), bytes));
        let defines = recipe.defines.iter().map(|define| (define.name().to_owned(), define.value().into()));
        let calls = self.spliced.calls().iter().map(|call| {
            let phases = call.phases.as_ref().map(|phases| [phases.start(), phases.end()]);
            json!({ "function": call.function, "phases": phases, "lines": [call.lines.start(), call.lines.end()] })
        });
        Ok(json!({
            "kernel": self.spliced.kernel(),
            "arch": recipe.arch,
            "numerics": format!("{:?}", recipe.numerics).to_lowercase(),
            "lanes": if self.lanes == LaneMap::IDENTITY { "identity" } else { "matrix" },
            "calls": calls.collect::<Vec<_>>(),
            "inputs": inputs,
            "outputs": outputs,
            "tools": {
                "splice": env!("CARGO_PKG_VERSION"),
                "llvm": splice_llvm::version()?,
                "clang": built.native.clang,
                "lld": Tool::Linker.version()?,
            },
            "flags": built.native.flags,
            "defines": Value::Object(defines.collect()),
        }))
    }
}

fn is_whole_warps(block: [u32; 3]) -> bool {
    block.map(u128::from).iter().product::<u128>().is_multiple_of(32)
}

impl Built {
    fn files(&self) -> [(&'static str, &[u8]); 5] {
        [
            (CANDIDATE_FILE, self.ptx.as_bytes()),
            ("spliced.diff", self.diff.as_bytes()),
            (glue::FILE, self.native.glue.as_bytes()),
            ("control.hsaco", &self.control.code_object),
            ("candidate.hsaco", &self.candidate.code_object),
        ]
    }

    /// Stages the spliced PTX, its diff, the glue, both code objects and `manifest.json` in a folder.
    pub fn stage(&self, outputs: &mut Outputs, folder: &Path) -> Result<()> {
        self.files().into_iter().try_for_each(|(name, bytes)| outputs.add(&folder.join(name), bytes))?;
        outputs.add(&folder.join("manifest.json"), format!("{:#}\n", self.manifest).as_bytes())
    }
}
