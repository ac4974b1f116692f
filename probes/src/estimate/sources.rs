//! From an instruction's debug information to the line that a user wrote, and to its phase.

use splice_device::emulator::{Site, SourceLine};
use splice_edit::Spliced;
use splice_ptx::{Cfg, Module, phases};
use splice_support::Source;
use std::ops::RangeInclusive;
use std::path::{Component, Path, PathBuf};

/// The texts that some code was built from. Only these are ever quoted, whatever its debug information names.
#[derive(Clone, Debug, Default)]
pub struct Sources<'a> {
    /// The user's PTX.
    module: Option<&'a Module>,
    edit: Option<Edit<'a>>,
}

#[derive(Clone, Debug)]
struct Edit<'a> {
    spliced: &'a Spliced,
    /// The line of each native call in the candidate, with the last line of what it replaces.
    calls: Vec<(usize, usize)>,
    native: Vec<Source>,
}

/// Where cost is charged.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spot<'a> {
    Line(&'a Path, usize),
    /// With no debug information, each instruction stands for itself.
    Instruction(u64, &'a str),
}

/// A phase with the code that leads up to it, or the phases that one native function replaces.
#[derive(Clone, Debug)]
pub(super) struct Section {
    pub phases: RangeInclusive<usize>,
    pub lines: RangeInclusive<usize>,
    pub native: Option<String>,
}

fn same_file(a: &Path, b: &Path) -> bool {
    let parts = |path| Path::components(path).filter(|part| *part != Component::CurDir);
    parts(a).eq(parts(b))
}

impl<'a> Sources<'a> {
    /// For code that was translated from this PTX alone.
    pub fn of_module(module: &'a Module) -> Self {
        Self { module: Some(module), edit: None }
    }

    /// `inputs` are the files that the recipe's build read.
    pub(crate) fn of_candidate(spliced: &'a Spliced, inputs: &[PathBuf]) -> Self {
        let candidate = spliced.candidate();
        let body = candidate.function(spliced.kernel()).and_then(|kernel| candidate[kernel].body.as_ref());
        let mut pending: Vec<_> = spliced.calls().iter().collect();
        pending.sort_by_key(|call| *call.lines.start());
        let calls = body.iter().flat_map(|body| &body.instructions).filter_map(|instruction| {
            let callee = candidate.name(instruction.call()?.callee.symbol()?);
            let call = pending.remove(pending.iter().position(|call| call.symbol == callee)?);
            Some((candidate.line(instruction.span), *call.lines.end()))
        });
        let is_data = |path: &&PathBuf| path.extension().is_some_and(|it| it == "bin" || it == "ptx");
        let native = inputs.iter().filter(|path| !is_data(path)).filter_map(|path| Source::read(path).ok()).collect();
        Self { module: Some(spliced.original()), edit: Some(Edit { spliced, calls: calls.collect(), native }) }
    }

    fn translated(&self) -> Option<&'a Module> {
        self.edit.as_ref().map(|edit| edit.spliced.candidate()).or(self.module)
    }

    fn is_ptx(&self, frame: &SourceLine) -> bool {
        self.translated().is_some_and(|module| same_file(module.source.path(), frame.file.as_ref()))
    }

    fn native(&self, path: &Path) -> Option<&Source> {
        self.edit.as_ref()?.native.iter().find(|source| same_file(source.path(), path))
    }

    /// The innermost line in the user's own files: the library's headers and the glue are charged to their callers.
    pub(super) fn spot<'s>(&'s self, site: &'s Site) -> Spot<'s> {
        let mut frames = site.source.iter().filter(|frame| frame.line > 0);
        let own = frames.clone().find(|frame| self.is_ptx(frame) || self.native(frame.file.as_ref()).is_some());
        let Some(frame) = own.or_else(|| frames.next_back()) else {
            return Spot::Instruction(site.address, &site.text);
        };
        let edited = self.edit.as_ref().filter(|_| self.is_ptx(frame)).map(|edit| edit.spliced);
        match edited.and_then(|spliced| Some((spliced.original(), spliced.original_line(frame.line as usize)?))) {
            Some((original, line)) => Spot::Line(original.source.path(), line),
            None => Spot::Line(frame.file.as_ref(), frame.line as usize),
        }
    }

    pub(super) fn text(&self, path: &Path, line: usize) -> Option<String> {
        let mut ptx = [self.module, self.translated()].into_iter().flatten().map(|module| &*module.source);
        let source = ptx.find(|source| same_file(source.path(), path)).or_else(|| self.native(path))?;
        let text = source.place(source.line_range(line)?.start).text;
        Some(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// The line of the user's PTX on whose behalf an instruction runs.
    pub(super) fn ptx_line(&self, site: &Site) -> Option<usize> {
        let line = site.source.iter().rfind(|frame| frame.line > 0 && self.is_ptx(frame))?.line as usize;
        let Some(Edit { spliced, calls, .. }) = &self.edit else { return Some(line) };
        spliced.original_line(line).or_else(|| {
            // Glue belongs to the nearest call that it is joined to, or else to the line before it.
            let before = (1..line).rfind(|&line| spliced.original_line(line).is_some())?;
            let after = (line..).find(|&line| {
                spliced.original_line(line).is_some() || spliced.candidate().source.line_range(line).is_none()
            })?;
            let joined = calls.iter().filter(|(at, _)| (before..after).contains(at));
            joined.min_by_key(|(at, _)| at.abs_diff(line)).map(|call| call.1).or(spliced.original_line(before))
        })
    }

    /// In the order of the text, from the kernel's first line to its last `mma`.
    pub(super) fn sections(&self, kernel: &str) -> Vec<Section> {
        let Some((module, kernel)) = self.module.and_then(|it| Some((it, &it[it.function(kernel)?]))) else {
            return Vec::new();
        };
        let Some(body) = &kernel.body else { return Vec::new() };
        let edited = self.edit.iter().filter(|edit| edit.spliced.kernel() == kernel.name);
        let calls: Vec<_> = edited.flat_map(|edit| edit.spliced.calls()).collect();
        let (mut sections, mut start) = (Vec::<Section>::new(), module.line(kernel.span));
        let mut first = 1;
        for phase in phases(body, &Cfg::new(body)) {
            let call = calls.iter().find(|call| call.phases.as_ref().is_some_and(|all| all.contains(&phase.number)));
            if call.and_then(|call| call.phases.as_ref()).is_none_or(|all| *all.end() == phase.number) {
                let end = call.map_or(0, |call| *call.lines.end()).max(module.line(body[phase.last()].span));
                let native = call.map(|call| call.function.clone());
                sections.push(Section { phases: first..=phase.number, lines: start..=end, native });
                (first, start) = (phase.number + 1, end + 1);
            }
        }
        sections
    }
}
