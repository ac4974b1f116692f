//! `splice check`.

use crate::console::{Console, Status};
use crate::inputs;
use crate::render::{counted, grouped, table, verdict};
use crate::selection::Selection;
use serde_json::{Value, json};
use splice_arch::Arch;
use splice_ptx::{FuncId, Library, Module};
use splice_support::{Diagnostic, Error, Progress, Result, Source};
use splice_translate::{Options, Program, obstacles};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Parse and check PTX, and list what cannot be translated
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  splice check recipes/swin/kernel.ptx\n  splice check libupscale.so --sm 89")]
pub struct Arguments {
    /// PTX, or anything that `splice extract` takes
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The target to translate for
    #[arg(long, default_value = "gfx1201")]
    arch: Arch,
    #[command(flatten)]
    selection: Selection,
}

/// One kind of fault or obstacle.
struct Blocker {
    /// Its first place.
    first: String,
    /// How many kernels it blocks.
    kernels: usize,
}

/// What was found in one file.
#[derive(Default)]
struct Findings {
    modules: usize,
    kernels: usize,
    /// The kernels that anything blocks.
    blocked: usize,
    instructions: usize,
    parsing: Duration,
    /// Each fault and obstacle once, module by module in the order of the text.
    diagnostics: Vec<Diagnostic>,
    blockers: BTreeMap<String, Blocker>,
    /// The functions that native code would have to supply, each with a warning at its first declaration.
    undefined: BTreeMap<String, Error>,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<Status> {
    Ok(console.each(&arguments.files, |path| {
        let bytes = inputs::library_or_text(path)?;
        let mut findings = Findings::default();
        // A stray NUL in a `.ptx` is a fault of its text, and no sign of a library.
        let is_library =
            path.extension().is_none_or(|it| !it.eq_ignore_ascii_case("ptx")) && Library::is_binary(&bytes);
        if is_library {
            findings.add_library(&Library::new(path, bytes)?, &arguments, console)?;
        } else {
            findings.add_text(Source::decode(path, bytes), &arguments)?;
        }
        Ok(findings.report(path, is_library, arguments.arch, console))
    }))
}

impl Findings {
    fn add_library(&mut self, library: &Library, arguments: &Arguments, console: &Console) -> Result<()> {
        library.require_ptx()?;
        let (mut damage, mut passed_over) = (library.damage.clone(), Vec::new());
        for module in &library.modules {
            console.step(&format!("module {} of {}", module.number, library.modules.len()));
            match library.source(module) {
                Ok((source, outline)) if arguments.selection.takes(&outline) => {
                    self.add(source, &outline.kernels, arguments)
                }
                Ok((_, outline)) => passed_over.push(outline),
                Err(error) => damage.push(error),
            }
        }
        if self.modules == 0 {
            Error::collect(damage)?;
            return Err(arguments.selection.nothing_in(library.path(), &passed_over));
        }
        for diagnostic in damage.iter().flat_map(Error::diagnostics) {
            self.block("a part of the file that cannot be read", diagnostic, 0);
            self.diagnostics.push(diagnostic.clone());
        }
        Ok(())
    }

    fn add_text(&mut self, source: Source, arguments: &Arguments) -> Result<()> {
        match splice_ptx::Outline::of(source.text().as_bytes()) {
            Some(outline) if !arguments.selection.takes(&outline) => {
                return Err(arguments.selection.nothing_in(source.path(), &[outline]));
            }
            outline => self.add(source, &outline.map(|outline| outline.kernels).unwrap_or_default(), arguments),
        }
        Ok(())
    }

    /// `kernels` come from the outline, which also has those that do not parse.
    fn add(&mut self, source: Source, kernels: &[String], arguments: &Arguments) {
        let start = Instant::now();
        let (module, faults) = Module::parse_valid_part(source);
        self.parsing += start.elapsed();
        let chosen: HashSet<_> =
            kernels.iter().map(String::as_str).filter(|it| arguments.selection.takes_kernel(it)).collect();
        self.modules += 1;
        self.kernels += chosen.len();
        self.instructions +=
            module.functions.iter().flat_map(|it| &it.body).map(|it| it.instructions.len()).sum::<usize>();
        let faults = faults.err().map(|error| error.diagnostics().to_vec()).unwrap_or_default();
        self.add_blockers(&module, &chosen, faults, arguments.arch);
    }

    /// `diagnostics` are the module's faults.
    fn add_blockers(&mut self, module: &Module, chosen: &HashSet<&str>, mut diagnostics: Vec<Diagnostic>, arch: Arch) {
        let program = Program::new(module);
        let names = |ids: Vec<FuncId>| -> HashSet<_> {
            ids.into_iter().map(|id| module[id].name.as_str()).filter(|name| chosen.contains(name)).collect()
        };
        let mut blocked = HashSet::new();
        for (first, functions) in faulty_functions(module, &diagnostics) {
            let kernels = functions.map_or_else(|| chosen.clone(), |it| names(program.kernels_reaching(&it)));
            self.block(&first.message, first, kernels.len());
            blocked.extend(kernels);
        }
        let mut options = Options::new(arch);
        options.kernels = chosen.iter().map(|&name| name.to_owned()).collect();
        for obstacle in obstacles(module, &options) {
            let (places, kernels) = (obstacle.error.diagnostics(), names(obstacle.kernels));
            self.block(obstacle.feature, &places[0], kernels.len());
            diagnostics.extend_from_slice(places);
            blocked.extend(kernels);
        }
        self.blocked += blocked.len();
        diagnostics.sort_by_key(|it| it.place.as_ref().map(|place| (place.line, place.column)));
        self.diagnostics.extend(diagnostics);

        let kernels: Vec<_> = module.kernels().filter(|&id| chosen.contains(module[id].name.as_str())).collect();
        for function in program.undefined(&kernels).into_iter().map(|id| &module[id]) {
            let message = format!("`{}` has no body, so only a recipe's native code can supply it", function.name);
            self.undefined.entry(function.name.clone()).or_insert_with(|| module.error(function.span, message));
        }
    }

    fn block(&mut self, feature: &str, cause: &Diagnostic, kernels: usize) {
        let first =
            cause.place.as_ref().map_or(cause.message.clone(), |it| format!("{}:{}", it.path.display(), it.line));
        self.blockers.entry(feature.to_owned()).or_insert(Blocker { first, kernels: 0 }).kernels += kernels;
    }

    /// The blockers, from the one that blocks the most kernels.
    fn ranked(&self) -> Vec<(&String, &Blocker)> {
        let mut ranked: Vec<_> = self.blockers.iter().collect();
        ranked.sort_by_key(|(_, blocker)| std::cmp::Reverse(blocker.kernels));
        ranked
    }

    fn outcome(&self) -> (&'static str, Status) {
        if self.diagnostics.is_empty() { ("ok", Status::Holds) } else { ("error", Status::BadInput) }
    }

    fn report(&self, path: &Path, is_library: bool, arch: Arch, console: &Console) -> Status {
        // A library may hold thousands; its ranking has the first place of each kind.
        if !is_library {
            self.diagnostics.iter().for_each(|diagnostic| console.error(diagnostic));
        }
        self.undefined.values().for_each(|warning| console.warn(warning));
        console.report(self.json(path), || self.text(path, is_library, arch));
        self.outcome().1
    }

    fn json(&self, path: &Path) -> Value {
        let blocker =
            |(feature, it): (_, &Blocker)| json!({ "feature": feature, "kernels": it.kernels, "first": it.first });
        let mut json = json!({
            "verdict": self.outcome().0,
            "file": path.display().to_string(),
            "modules": self.modules,
            "kernels": self.kernels,
            "blocked": self.blocked,
            "instructions": self.instructions,
            "blockers": self.ranked().into_iter().map(blocker).collect::<Value>(),
            "undefined": Vec::from_iter(self.undefined.keys()),
            "seconds": { "parse": self.parsing.as_secs_f64() },
        });
        if !self.diagnostics.is_empty() {
            json["message"] = self.diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n").into();
        }
        json
    }

    fn text(&self, path: &Path, is_library: bool, arch: Arch) -> String {
        let (name, status) = self.outcome();
        let modules = if is_library { format!("{}, ", counted(self.modules, "module")) } else { String::new() };
        let (kernels, instructions) = (counted(self.kernels, "kernel"), counted(self.instructions, "instruction"));
        let mut text = format!("{} {}: {modules}{kernels}, {instructions}", verdict(name, status), path.display());
        if status != Status::Holds {
            let (errors, blocked) = (counted(self.diagnostics.len(), "error"), counted(self.blocked, "kernel"));
            text += &format!("; {errors}, {blocked} blocked on {arch}");
        }
        if is_library && !self.blockers.is_empty() {
            let row =
                |(feature, it): (&String, &Blocker)| [grouped(it.kernels as u64), feature.clone(), it.first.clone()];
            let mut rows = vec![["kernels", "blocked by", "first at"].map(String::from)];
            rows.extend(self.ranked().into_iter().map(row));
            text += &format!("\n{}", table(&rows));
        }
        text
    }
}

/// For each kind of fault, its first case and the functions that have it; `None` if it also stands outside them.
fn faulty_functions<'f>(module: &Module, faults: &'f [Diagnostic]) -> Vec<(&'f Diagnostic, Option<Vec<FuncId>>)> {
    let lines = |id: FuncId| module.line(module[id].span)..=module.source.line(module[id].span.end());
    let functions: Vec<_> = module.function_ids().map(|id| (id, lines(id))).collect();
    let holder = |fault: &&Diagnostic| {
        let line = fault.place.as_ref()?.line;
        functions.iter().find(|(_, lines)| lines.contains(&line)).map(|&(id, _)| id)
    };
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    faults.iter().for_each(|fault| kinds.entry(&fault.message).or_default().push(fault));
    kinds.into_values().map(|cases| (cases[0], cases.iter().map(holder).collect())).collect()
}
