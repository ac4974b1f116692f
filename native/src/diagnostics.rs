//! Turns clang's messages into faults with places.

use crate::headers::header;
use splice_support::{Diagnostic, Error, Place, Source};
use std::path::Path;

/// More notes than this are candidates of an overload, and bury the fault.
const NOTES: usize = 6;

/// Mistakes whose remedy clang does not know, by words of its message or of a note.
const REMEDIES: [(&str, &str); 3] = [
    ("from __host__ function", "mark the calling function `__device__`"),
    ("'hip/", "name the folder of HIP's headers in the recipe's `include`, or use <splice/splice.h> in their place"),
    (
        "loop not unrolled",
        "give the loop a constant count; an array that it indexes is otherwise kept in scratch memory",
    ),
];

/// The optimiser's messages give their place only in such a note, since clang reads the files as one text.
const TRUE_PLACE: &str = "could not determine the original source location for ";

#[derive(Clone, Copy, PartialEq)]
enum Severity {
    Error,
    Warning,
    Note,
}

struct Message<'a> {
    severity: Severity,
    text: &'a str,
    place: Option<Place>,
}

pub(crate) fn warnings(output: &str, sources: &[Source]) -> Vec<Diagnostic> {
    faults(output, sources, Severity::Warning).iter().flat_map(Error::diagnostics).cloned().collect()
}

/// Why clang failed.
pub(crate) fn failure(output: &str, sources: &[Source]) -> Error {
    let cause = match Error::collect(faults(output, sources, Severity::Error)) {
        Err(error) if error.diagnostics().iter().any(|fault| fault.place.is_some()) => return error,
        Err(error) => error.to_string(),
        Ok(()) => output.lines().next().unwrap_or("it gave no reason").to_owned(),
    };
    let cause = format!("clang failed: {cause}");
    sources.first().map_or_else(|| Error::new(&cause), |source| Error::in_file(source.path(), &cause))
}

fn faults(output: &str, sources: &[Source], severity: Severity) -> Vec<Error> {
    let messages: Vec<_> = output.lines().filter_map(|line| parse(line, sources)).collect();
    let groups = messages.chunk_by(|_, next| next.severity == Severity::Note);
    groups.filter(|group| group[0].severity == severity).map(fault).collect()
}

/// One message and its notes. A fault inside the library is blamed on the line that used the library.
fn fault(group: &[Message<'_>]) -> Error {
    let in_library = |place: &Place| place.path.to_str().and_then(header).is_some();
    let mut placed: Vec<_> = group.iter().filter_map(|message| Some((message.text, message.place.clone()?))).collect();
    let mut error = Error::new(group[0].text);
    if let Some((_, remedy)) = REMEDIES.iter().find(|(words, _)| group.iter().any(|it| it.text.contains(words))) {
        error = error.help(*remedy);
    }
    if group[0].place.is_none() {
        return error;
    }
    if placed.get(1).is_some_and(|(note, _)| note.starts_with(TRUE_PLACE)) {
        placed.remove(0);
    }
    let blamed = placed.iter().position(|(_, place)| !in_library(place)).unwrap_or(0);
    placed[0].0 = "found here, in the library";
    let error = error.at(placed.remove(blamed).1);
    placed.into_iter().take(NOTES).fold(error, |error, (note, place)| error.related(note, place))
}

/// Reads `path:line:column: severity: text`.
fn parse<'a>(line: &'a str, sources: &[Source]) -> Option<Message<'a>> {
    use Severity::*;
    let (severity, (location, text)) =
        [(": error: ", Error), (": fatal error: ", Error), (": warning: ", Warning), (": note: ", Note)]
            .into_iter()
            .filter_map(|(mark, severity)| Some((severity, line.split_once(mark)?)))
            .min_by_key(|(_, (location, _))| location.len())?;
    Some(Message { severity, text, place: place(text.strip_prefix(TRUE_PLACE).unwrap_or(location), sources) })
}

fn place(location: &str, sources: &[Source]) -> Option<Place> {
    let mut parts = location.rsplitn(3, ':');
    let (column, line) = (parts.next()?.parse::<usize>().ok()?, parts.next()?.parse().ok()?);
    let name = parts.next()?;
    let given = sources.iter().find(|source| source.path() == Path::new(name)).cloned();
    let source = given
        .or_else(|| Some(Source::new(name.trim_start_matches("./"), header(name)?)))
        .or_else(|| Source::read(&Path::new(name).components().collect::<std::path::PathBuf>()).ok());
    let found = source.and_then(|source| {
        let range = source.line_range(line)?;
        Some(source.place((range.start + column.saturating_sub(1)).min(range.end)))
    });
    Some(found.unwrap_or_else(|| Place { path: name.into(), line, column, text: String::new() }))
}
