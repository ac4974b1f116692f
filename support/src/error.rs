//! The one error type: a list of faults, each with its place and its remedy.

use std::fmt;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A position in a text file, with the text found there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub path: PathBuf,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// The line, clipped to what a terminal can show.
    pub text: String,
}

/// One fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub message: String,
    pub place: Option<Place>,
    /// Other places that explain it.
    pub related: Vec<(String, Place)>,
    /// What to do next.
    pub help: Option<String>,
}

/// Bad input or usage: one fault or several. The methods that add detail add it to the last fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Vec<Diagnostic>);

impl Error {
    /// A fault with no place yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self(vec![Diagnostic { message: message.into(), place: None, related: Vec::new(), help: None }])
    }

    /// A fault of a file as a whole.
    pub fn in_file(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format!("{}: {cause}", path.display()))
    }

    /// `Ok` if there are no errors, else all of them as one.
    pub fn collect(errors: impl IntoIterator<Item = Self>) -> Result<()> {
        let all: Vec<_> = errors.into_iter().flat_map(|error| error.0).collect();
        if all.is_empty() { Ok(()) } else { Err(Self(all)) }
    }

    /// Each fault, in the order found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    /// Says where the fault is.
    pub fn at(self, place: Place) -> Self {
        self.amend(|last| last.place = Some(place))
    }

    /// Adds another place that explains the fault.
    pub fn related(self, note: impl Into<String>, place: Place) -> Self {
        self.amend(|last| last.related.push((note.into(), place)))
    }

    /// Says what to do next.
    pub fn help(self, help: impl Into<String>) -> Self {
        self.amend(|last| last.help = Some(help.into()))
    }

    /// Names the known name that `given` probably meant, or else lists the first few.
    pub fn suggest<S: AsRef<str>>(self, given: &str, known: impl IntoIterator<Item = S>) -> Self {
        const LISTED: usize = 12;
        let known: Vec<S> = known.into_iter().collect();
        if let Some(name) = nearest(given, &known) {
            return self.help(format!("did you mean `{}`?", name.as_ref()));
        }
        if known.is_empty() {
            return self;
        }
        let names: Vec<_> = known.iter().take(LISTED).map(|name| format!("`{}`", name.as_ref())).collect();
        self.help(format!("choose from {}{}", names.join(", "), if known.len() > LISTED { ", ..." } else { "" }))
    }

    fn amend(mut self, change: impl FnOnce(&mut Diagnostic)) -> Self {
        if let Some(last) = self.0.last_mut() {
            change(last);
        }
        self
    }
}

/// The known name closest to `given`, if it is close enough to be a misspelling.
pub fn nearest<S: AsRef<str>>(given: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let given = given.to_lowercase();
    let allowed = (given.len() / 3).clamp(1, 8);
    known
        .into_iter()
        .filter(|name| name.as_ref().len().abs_diff(given.len()) <= allowed)
        .map(|name| (strsim::osa_distance(&given, &name.as_ref().to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

impl Place {
    fn show(&self, f: &mut fmt::Formatter<'_>, message: &str) -> fmt::Result {
        write!(f, "{}:{}:{}: {message}", self.path.display(), self.line, self.column)?;
        if self.text.is_empty() { Ok(()) } else { write!(f, "\n{:>7} | {}", self.line, self.text) }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => place.show(f, &self.message)?,
            None => f.write_str(&self.message)?,
        }
        for (note, place) in &self.related {
            f.write_str("\n  note: ")?;
            place.show(f, note)?;
        }
        self.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(i, fault)| write!(f, "{}{fault}", if i == 0 { "" } else { "\n" }))
    }
}

impl From<Diagnostic> for Error {
    fn from(fault: Diagnostic) -> Self {
        Self(vec![fault])
    }
}

impl std::error::Error for Error {}
