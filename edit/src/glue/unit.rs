//! The glue for one of the user's files, and what its compile errors mean.

use super::Glue;
use super::hip::{MARK, caller};
use crate::cpp;
use rustc_hash::{FxHashMap, FxHashSet};
use splice_native::Define;
use splice_support::{Diagnostic, Error, Source};
use std::path::Path;

/// The glue's name in messages and on disk.
pub(crate) const FILE: &str = "glue.hip";

/// The glue that is compiled after one of the user's files.
pub(crate) struct Unit<'a> {
    pub source: &'a Path,
    pub text: Source,
    /// Each function's glue, by its first line.
    parts: Vec<(usize, &'a Glue)>,
}

/// One for each HIP file, however the recipe spells its path.
pub(crate) fn units<'a>(all: &'a [Glue], defines: &[Define]) -> Vec<Unit<'a>> {
    let (mut groups, mut numbers) = (Vec::new(), FxHashMap::default());
    for glue in all {
        let path = &glue.signature.source.value;
        let number = *numbers.entry(path.canonicalize().unwrap_or_else(|_| path.clone())).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[number].push(glue);
    }
    groups.into_iter().map(|group| Unit::new(&group, defines)).collect()
}

impl<'a> Unit<'a> {
    fn new(group: &[&'a Glue], defines: &[Define]) -> Self {
        // A define may have any name, so it must not reach the glue, but to stand in a name such as `chunk<HEADS>`.
        let named: FxHashSet<_> = group.iter().flat_map(|glue| cpp::words(&glue.signature.name.value)).collect();
        let others = defines.iter().filter(|define| !named.contains(define.name()));
        let mut text: String = others.map(|define| format!("#undef {}\n", define.name())).collect();
        text += include_str!("prelude.h");
        let mut line = text.lines().count() + 1;
        let parts = group.iter().map(|&glue| {
            let (part, first) = (caller(glue), line);
            line += part.lines().count();
            text += &part;
            (first, glue)
        });
        let parts = parts.collect();
        Self { source: &group[0].signature.source.value, text: Source::new(FILE, text), parts }
    }

    /// The function whose glue a fault lies in.
    fn culprit(&self, fault: &Diagnostic) -> Option<&'a Glue> {
        let place = fault.place.as_ref().filter(|place| place.path == self.text.path())?;
        let places = [place].into_iter().chain(fault.related.iter().map(|related| &related.1));
        let mut lines = places.filter(|it| it.path == place.path).map(|it| it.line);
        lines.find_map(|line| self.parts.iter().rfind(|part| part.0 <= line)).map(|part| part.1)
    }

    /// Keeps the faults of the user's own code; if there are none, restates the glue's at the recipe's lines.
    pub fn explain(&self, error: &Error) -> Error {
        let in_glue = |fault: &&Diagnostic| fault.place.as_ref().is_some_and(|place| place.path == self.text.path());
        let mut errors: Vec<_> = error.diagnostics().iter().filter(|fault| !in_glue(fault)).map(own_fault).collect();
        let wants_remedy =
            |last: &mut Error| last.diagnostics().iter().all(|it| it.help.is_none() && it.place.is_some());
        if let Some(last) = errors.pop_if(wants_remedy) {
            errors.push(last.help("correct the HIP; docs/native.md describes the library"));
        }
        if errors.is_empty() {
            let mut faults: Vec<_> =
                error.diagnostics().iter().filter_map(|it| Some((self.culprit(it)?, it))).collect();
            faults.dedup_by_key(|(glue, _)| &glue.signature.name.place);
            errors.extend(faults.into_iter().map(|(glue, fault)| self.mismatch(glue, fault)));
        }
        Error::collect(errors).err().unwrap_or_else(|| error.clone())
    }

    fn mismatch(&self, glue: &Glue, fault: &Diagnostic) -> Error {
        let (name, file) = (&glue.signature.name, self.source.display());
        let missing = ["no member named", "undeclared identifier", "no template named"];
        let message = match fault.message.rsplit_once(MARK) {
            Some((_, cause)) => format!("`{}` in {file} has another signature: {cause}", name.value),
            None if missing.iter().any(|words| fault.message.contains(words)) => {
                let hint = fault.message.find("; did you mean").map_or("", |start| &fault.message[start..]);
                format!("{file} has no function `{}`{}", name.value, hint.replace('\'', "`"))
            }
            None => format!("`{}` in {file} has another signature: {}", name.value, fault.message),
        };
        let notes = fault.related.iter().filter(|(_, place)| place.path == self.source).cloned();
        let error = notes.fold(name.error(message), |error, (note, place)| error.related(note, place));
        error.help(format!("the recipe calls for `{}`", glue.signature.declaration()))
    }
}

/// A fault of the user's code, less its notes on the glue.
fn own_fault(fault: &Diagnostic) -> Error {
    let mut fault = fault.clone();
    fault.related.retain(|(_, place)| place.path != Path::new(FILE));
    fault.into()
}
