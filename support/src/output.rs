//! Files that appear whole or not at all.

use crate::staged::Staged;
use crate::{Error, Result};
use std::collections::HashSet;
use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

/// Each unnamed file takes a descriptor, of which a process often has only 1,024.
const MOST_UNNAMED: usize = 128;

/// Files written beside their destinations, and moved into place together by [`Outputs::commit`].
/// Dropping it leaves every destination as it was.
#[derive(Debug, Default)]
pub struct Outputs {
    inputs: HashSet<PathBuf>,
    destinations: HashSet<PathBuf>,
    staged: Vec<(Staged, PathBuf)>,
    /// For the likes of `/dev/null` and pipes, which are written to and never replaced.
    streamed: Vec<(Vec<u8>, PathBuf)>,
    /// The folders made for the staged files, each after its parent.
    made: Vec<PathBuf>,
    lock: Option<File>,
}

impl Outputs {
    /// A set of outputs that refuses to replace any of `inputs`.
    pub fn protecting<P: AsRef<Path>>(inputs: impl IntoIterator<Item = P>) -> Self {
        let mut outputs = Self::default();
        outputs.inputs.extend(inputs.into_iter().filter_map(|path| path.as_ref().canonicalize().ok()));
        outputs
    }

    /// Keeps other runs from committing to `folder` until this set is committed or dropped. Call it before reading a
    /// file there that the set will replace.
    pub fn reserve(&mut self, folder: &Path) -> Result<()> {
        let folder = self.make(folder).map_err(|cause| unwritable(folder, cause))?;
        self.lock = None;
        self.lock = lock(&folder);
        Ok(())
    }

    /// Stages a file, and makes its folder if there is none.
    pub fn add(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        let name =
            path.file_name().filter(|name| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes()));
        let name = name.ok_or_else(|| unwritable(path, "it names a folder, not a file"))?;
        // Only once the folder is there can a path such as `new/../input` be resolved.
        let folder = self.make(path.parent().unwrap_or(path)).map_err(|cause| unwritable(path, cause))?;
        if path.canonicalize().is_ok_and(|path| self.inputs.contains(&path)) {
            return Err(Error::in_file(path, "is an input of this command").help("choose another output path"));
        }
        if is_stream(path, &folder) {
            self.streamed.push((bytes.to_owned(), path.to_owned()));
            return Ok(());
        }
        if path.exists() && !path.is_file() {
            return Err(unwritable(path, "it exists and is not a file"));
        }
        if !self.destinations.insert(folder.join(name)) {
            return Err(Error::in_file(path, "is named for two outputs").help("choose another path for one of them"));
        }
        let stage = if self.staged.len() < MOST_UNNAMED { Staged::unnamed } else { Staged::named };
        self.staged.push((stage(&folder, bytes).map_err(|cause| unwritable(path, cause))?, path.to_owned()));
        Ok(())
    }

    /// Two runs take turns, so that a folder ends with the files of one of them and not with some of each.
    pub fn commit(mut self) -> Result<()> {
        for (bytes, path) in &self.streamed {
            match File::options().append(true).open(path).and_then(|mut stream| stream.write_all(bytes)) {
                Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => return Err(unwritable(path, cause)),
                _ => {}
            }
        }
        if self.lock.is_none() && self.staged.len() > 1 {
            self.lock = Path::new(".").join(&self.staged[0].1).parent().and_then(lock);
        }
        // A name takes room on the disk, so all get one before any destination changes.
        let name = |(staged, path): (Staged, PathBuf)| match staged.into_path() {
            Ok(temporary) => Ok((temporary, path)),
            Err(cause) => Err(unwritable(&path, cause)),
        };
        for (temporary, path) in self.staged.drain(..).map(name).collect::<Result<Vec<_>>>()? {
            temporary.persist(&path).map_err(|cause| unwritable(&path, cause.error))?;
        }
        self.made.clear();
        Ok(())
    }

    /// Makes a folder if there is none, and gives its canonical path.
    fn make(&mut self, folder: &Path) -> std::io::Result<PathBuf> {
        let folder = Path::new(".").join(folder);
        let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned).collect();
        self.made.extend(missing.into_iter().rev());
        std::fs::create_dir_all(&folder)?;
        folder.canonicalize()
    }
}

impl Drop for Outputs {
    fn drop(&mut self) {
        self.staged.clear();
        for folder in self.made.iter().rev() {
            let _ = std::fs::remove_dir(folder);
        }
    }
}

fn unwritable(path: &Path, cause: impl Display) -> Error {
    Error::in_file(path, format_args!("cannot write: {cause}"))
}

/// A pipe, a character device, or a name such as `/dev/stdout` for a file that is already open. A link to a device from
/// elsewhere is none: it may have come with someone else's recipe.
fn is_stream(path: &Path, folder: &Path) -> bool {
    let (Ok(own), Ok(target)) = (path.symlink_metadata(), path.metadata()) else { return false };
    let is_alias = own.is_symlink() && (folder == Path::new("/dev") || folder.starts_with("/proc"));
    own.file_type().is_fifo() || own.file_type().is_char_device() || is_alias && !target.is_dir()
}

/// `None` on a file system that has no locks, where each file still appears whole.
fn lock(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| folder.lock().is_ok())
}

/// Writes one file, whole or not at all.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut outputs = Outputs::default();
    outputs.add(path, bytes)?;
    outputs.commit()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_set_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        write_file(&path("in"), b"input").unwrap();
        write_file(&path("out"), b"old").unwrap();
        std::os::unix::fs::symlink("in", path("link")).unwrap();
        let mut outputs = Outputs::protecting([path("in")]);
        outputs.add(&path("out"), b"new").unwrap();
        outputs.add(&path("a/b/c"), b"new").unwrap();
        for refused in ["./in", "new/../in", "link", "./out", "a", "d/", "in/e"] {
            assert!(outputs.add(&path(refused), b"new").is_err(), "{refused}");
        }
        drop(outputs);
        assert_eq!(std::fs::read(path("out")).unwrap(), b"old");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 3);
    }

    #[test]
    fn a_set_that_is_never_dropped_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        let mut outputs = Outputs::default();
        outputs.add(&folder.path().join("out"), b"new").unwrap();
        std::mem::forget(outputs);
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn sets_that_are_committed_at_once_do_not_mix() {
        let folder = tempfile::tempdir().unwrap();
        let paths: Vec<_> = (0..200).map(|number| folder.path().join(number.to_string())).collect();
        let ready = std::sync::Barrier::new(2);
        let write = |content: u8, paths: Vec<&PathBuf>| {
            let mut outputs = Outputs::default();
            paths.iter().for_each(|path| outputs.add(path, &[content]).unwrap());
            ready.wait();
            outputs.commit().unwrap();
        };
        std::thread::scope(|scope| {
            scope.spawn(|| write(1, paths.iter().collect()));
            write(2, paths.iter().rev().collect());
        });
        assert_eq!(paths.iter().map(|path| std::fs::read(path).unwrap()).collect::<HashSet<_>>().len(), 1);
    }

    #[test]
    fn a_reserved_folder_loses_no_update() {
        let folder = tempfile::tempdir().unwrap();
        let list = folder.path().join("list");
        let append = || {
            let mut outputs = Outputs::default();
            outputs.reserve(folder.path()).unwrap();
            let old = std::fs::read(&list).unwrap_or_default();
            outputs.add(&list, &[&old[..], b"x"].concat()).unwrap();
            outputs.commit().unwrap();
        };
        std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| (0..25).for_each(|_| append()))));
        assert_eq!(std::fs::read(&list).unwrap().len(), 100);
    }
}
