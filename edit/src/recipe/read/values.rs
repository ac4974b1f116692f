//! Reads the plain values that any table may hold, and blames their places.

use super::Reader;
use crate::recipe::Placed;
use crate::recipe::syntax::{Text, Written};
use splice_support::{Error, Place, Result, nearest};
use std::fmt::Display;
use std::path::{Path, PathBuf};

const RELATIVE: &str = "paths in a recipe are relative to the recipe";

/// What a path must lead to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sought {
    File,
    Folder,
    Either,
}

/// Reads every item, and reports all of their faults at once.
pub(super) fn all<T, U>(items: &[T], read: impl Fn(&T) -> Result<U>) -> Result<Vec<U>> {
    crate::every(items.iter().map(read))
}

impl Reader<'_> {
    pub(super) fn place<T>(&self, written: &Written<T>) -> Place {
        self.source.place(written.0.span().start)
    }

    pub(super) fn placed<T: Clone>(&self, written: &Written<T>) -> Placed<T> {
        Placed { value: written.0.get_ref().clone(), place: self.place(written) }
    }

    /// Reads a value, and blames its place if that fails.
    pub(super) fn check<T, U>(&self, written: &Written<T>, read: impl FnOnce(&T) -> Result<U>) -> Result<Placed<U>> {
        let place = self.place(written);
        match read(written.0.get_ref()) {
            Ok(value) => Ok(Placed { value, place }),
            Err(error) => Err(error.at(place)),
        }
    }

    /// Reads a number from 1 to `most`.
    pub(super) fn within(&self, written: &Written<u64>, key: &str, most: u64) -> Result<u64> {
        match *written.0.get_ref() {
            number if (1..=most).contains(&number) => Ok(number),
            number => Err(self
                .placed(written)
                .error(format!("`{key}` is {number}"))
                .help(format!("it must be from 1 to {most}"))),
        }
    }

    pub(super) fn path(&self, written: &Text, sought: Sought) -> Result<Placed<PathBuf>> {
        self.check(written, |text| {
            let path = self.source.resolve(text);
            let unreadable = |cause: &dyn Display| Error::in_file(&path, format_args!("cannot read: {cause}"));
            match path.metadata() {
                Ok(found) if found.is_file() && sought != Sought::Folder => Ok(path),
                Ok(found) if found.is_dir() && sought != Sought::File => Ok(path),
                Ok(_) if sought == Sought::Folder => {
                    Err(unreadable(&"it is not a folder").help("name the folder that holds the headers"))
                }
                Ok(_) => Err(unreadable(&"it is not a file").help(RELATIVE)),
                Err(cause) => {
                    let meant = nearest_file(&path).map(|name| format!("did you mean `{name}`?"));
                    Err(unreadable(&cause).help(meant.as_deref().unwrap_or(RELATIVE)))
                }
            }
        })
    }

    /// A phase's number in the chosen variant.
    pub(super) fn shifted(&self, phase: u32) -> u32 {
        phase.saturating_add_signed(self.shift)
    }
}

/// The name in a missing file's folder that was probably meant.
fn nearest_file(path: &Path) -> Option<String> {
    let entries = Path::new(".").join(path.parent()?).read_dir().ok()?;
    let mut names: Vec<_> = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_unstable();
    let missing = path.file_name()?.to_str()?;
    // A broken link is listed under the very name.
    nearest(missing, names).filter(|name| name != missing)
}
