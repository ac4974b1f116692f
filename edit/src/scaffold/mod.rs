//! A first recipe and HIP file for some phases of a kernel.

mod hip;
mod loops;
mod prose;
mod recipe;
mod scope;

use crate::kernel::{self, Kernel};
use crate::recipe::{Cut, Duty, Edge, Function, Phases, Placed};
use crate::{Recipe, cpp, cut};
use splice_arch::Arch;
use splice_device::LaunchFile;
use splice_native::is_identifier;
use splice_ptx::{Cfg, Module};
use splice_support::{Diagnostic, Error, Result, Source};
use std::path::{Path, PathBuf};

/// What to make a scaffold of.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Wanted {
    /// `8`, `9-10` or `all`. With no phases and no edges, the region is the whole body.
    pub phases: Option<String>,
    /// Where the region starts: `start`, a label, or a pattern, which may end in `#N` to choose among its matches.
    pub from: Option<String>,
    /// Where it ends: `end`, a label, or such a pattern.
    pub to: Option<String>,
    /// The default is the only kernel, or the only one with `mma`.
    pub kernel: Option<String>,
    /// Of the function and both files. The default tells the phases, as in `phases9_10`.
    pub name: Option<String>,
    /// A launch file or a replay folder, for the recipe to name.
    pub launch: Option<PathBuf>,
    /// The recipe's target.
    pub arch: Arch,
    /// Where the files will lie, since the recipe's paths are relative to it.
    pub folder: PathBuf,
}

/// Two files, not yet written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scaffold {
    /// `NAME.toml`.
    pub recipe: Source,
    /// `NAME.hip`.
    pub hip: Source,
    /// What is left to write. With nothing left, the scaffold matches as it is.
    pub missing: Vec<String>,
}

impl Scaffold {
    /// Refuses a region that no recipe could replace.
    pub fn new(module: &Module, wanted: &Wanted) -> Result<Self> {
        let id = kernel::choose(module, wanted.kernel.as_deref())?;
        let cfg = Cfg::new(kernel::body(module, id));
        let kernel = Kernel::new(module, id, &cfg);
        let drafts = drafts(wanted, &kernel)?;
        let mut plans = drafts.iter().map(|recipe| cut::plan(recipe, &kernel));
        let plan = match plans.next().expect("there is a first draft") {
            Ok(plan) => plan,
            Err(error) => plans.find_map(Result::ok).ok_or_else(|| without_places(&error))?,
        };
        let binding = &plan.bindings[0];
        let block = wanted.launch.as_deref().map(|launch| block_of(launch, &kernel)).transpose()?;
        let (text, missing) = hip::source(binding, &kernel, block);
        let path = |extension| wanted.folder.join(format!("{}.{extension}", binding.signature.name.value));
        let recipe = Source::new(path("toml"), recipe::text(binding, &kernel, wanted)?);
        Ok(Self { recipe, hip: Source::new(path("hip"), text), missing })
    }
}

/// The shape of the blocks that a launch file runs the kernel in.
fn block_of(path: &Path, kernel: &Kernel<'_>) -> Result<[u32; 3]> {
    let (launches, name) = (LaunchFile::read(path)?.launches, &kernel.function().name);
    launches.iter().find(|launch| launch.kernel == *name).map(|launch| launch.block).ok_or_else(|| {
        Error::in_file(path, format_args!("never launches `{name}`"))
            .help("name a launch file that does, or choose another kernel with --kernel")
    })
}

/// The recipes to try, in order. The less one owns, the less there is to write.
fn drafts(wanted: &Wanted, kernel: &Kernel<'_>) -> Result<Vec<Recipe>> {
    use Duty::{Barriers, Branches, Stores};
    let phases: Option<Phases> = wanted.phases.as_deref().map(str::parse).transpose()?;
    let edge = |text: &Option<String>, limit| text.as_deref().map(|text| edge(text, limit, kernel)).transpose();
    let mut edges = [edge(&wanted.from, "start")?, edge(&wanted.to, "end")?];
    let has_edges = edges.iter().any(Option::is_some);
    let name = wanted.name.clone().unwrap_or_else(|| default_name(phases.as_ref(), has_edges));
    if !is_identifier(&name) || cpp::is_reserved(&name) {
        let help = format!("use a name that C++ leaves free, such as `{}`", cpp::name_like(&name));
        return Err(Error::new(format!("`{name}` cannot name a function")).help(help));
    }
    let duties: &[&[Duty]] = match (&phases, has_edges) {
        (None, false) => &[&Duty::ALL],
        (None, true) => &[&[], &[Stores, Barriers], &[Branches], &[Stores, Barriers, Branches], &Duty::ALL],
        (Some(_), false) => &[&[], &[Stores, Barriers], &[Stores, Barriers, Branches]],
        // Edges beyond the phases would change nothing if the recipe owned nothing there.
        (Some(_), true) => &[&[Stores, Barriers], &[Stores, Barriers, Branches], &Duty::ALL],
    };
    if phases.is_none() {
        edges = edges.map(|edge| edge.or(Some(Edge::Limit)));
    }
    Ok(duties.iter().map(|owns| draft(kernel.module, &name, phases.clone(), &edges, owns)).collect())
}

fn edge(text: &str, limit: &str, kernel: &Kernel<'_>) -> Result<Edge> {
    if text == limit {
        return Ok(Edge::Limit);
    }
    if text.starts_with('$') || kernel.body.labels_named(text).next().is_some() {
        return Ok(Edge::Label(text.to_owned()));
    }
    let numbered = text.rsplit_once('#').and_then(|(pattern, nth)| Some((pattern, Some(nth.parse().ok()?))));
    let (pattern, nth) = numbered.unwrap_or((text, None));
    Edge::pattern(pattern, nth)
}

fn default_name(phases: Option<&Phases>, has_edges: bool) -> String {
    match phases {
        None => if has_edges { "region" } else { "body" }.to_owned(),
        Some(Phases::All) => "all_phases".to_owned(),
        Some(Phases::Range(range)) if range.start() == range.end() => format!("phase{}", range.start()),
        Some(Phases::Range(range)) => format!("phases{}_{}", range.start(), range.end()),
    }
}

fn draft(module: &Module, name: &str, phases: Option<Phases>, edges: &[Option<Edge>; 2], owns: &[Duty]) -> Recipe {
    let name = Placed { value: name.to_owned(), place: Source::new("", "").place(0) };
    let [from, to] = edges.clone().map(|edge| edge.map(|edge| name.with(edge)));
    let mut recipe = Recipe::empty(module.source.path());
    recipe.cuts.push(Cut {
        phases: phases.map(|phases| name.with(phases)),
        from,
        to,
        each: false,
        keeps_loads: true,
        owns: owns.to_vec(),
        place: name.place.clone(),
        function: Some(Function { source: name.with(PathBuf::new()), name, takes: None, gives: None }),
    });
    recipe
}

/// A draft has no text for a fault to point into, and a command line has other words than a recipe.
fn without_places(error: &Error) -> Error {
    let words = [("`from`", "--from"), ("`to`", "--to"), ("`phases`", "--phases"), ("with `nth`", "by `#N` after it")];
    let reword = |help: &String| words.iter().fold(help.clone(), |help, (key, option)| help.replace(key, option));
    let faults = error.diagnostics().iter();
    let faults = faults.map(|it| Diagnostic { place: None, help: it.help.as_ref().map(reword), ..it.clone() }.into());
    Error::collect(faults).err().unwrap_or_else(|| error.clone())
}
