//! Results kept on disk under a hash of everything that made them.

use crate::{Result, staged, write_file};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The age at which an entry is removed. Every new build of splice leaves all older entries unused.
const LIFETIME: Duration = Duration::from_hours(30 * 24);

/// The SHA-256 of some bytes, in hex.
pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// The name of a cache entry. It covers the running executable, so that a new build never reads an old one's results.
#[derive(Clone, Debug)]
pub struct Key(Sha256);

impl Key {
    /// `kind` keeps the entries of different makers apart.
    pub fn new(kind: &str) -> Self {
        // This link still leads to the running file once a new build has taken its path.
        let build = match Path::new("/proc/self/exe").metadata() {
            Ok(file) => format!("{} {:?}", file.len(), file.modified()),
            Err(_) => format!("unknown at {:?}", SystemTime::now()),
        };
        Self(Sha256::new()).with(kind).with(build)
    }

    /// Adds one of the things that the entry is made from.
    pub fn with(mut self, part: impl AsRef<[u8]>) -> Self {
        self.0.update(part.as_ref().len().to_le_bytes());
        self.0.update(part);
        self
    }
}

/// A folder of entries. It only ever saves time: an entry that is damaged or cannot be written is made again.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: Option<PathBuf>,
}

impl Cache {
    /// `$SPLICE_CACHE` (`off` for none), or `splice` in the user's cache folder.
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let folder = match variable("SPLICE_CACHE") {
            Some(folder) => (folder.as_os_str() != "off").then_some(folder),
            None => variable("XDG_CACHE_HOME")
                .or_else(|| Some(variable("HOME")?.join(".cache")))
                .map(|folder| folder.join("splice")),
        };
        Self { folder }
    }

    /// With no folder, nothing is kept.
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder }
    }

    /// `None` if nothing is kept.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// The entry for `key`, or else what `make` gives, which is then kept.
    pub fn get_or_make(&self, key: Key, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let Some(folder) = &self.folder else { return make() };
        let hash = key.0.finalize();
        let path = folder.join(format!("{hash:x}"));
        if let Some(content) = read_entry(&path) {
            return Ok(content);
        }
        let content = make()?;
        let _ = write_file(&path, &[&content[..], &Sha256::digest(&content)].concat());
        // One write in 64 pays for listing the folder.
        if hash[0].is_multiple_of(64) {
            remove_old(folder);
        }
        Ok(content)
    }
}

/// Touches only what we wrote, since the folder is the user's choice.
fn remove_old(folder: &Path) {
    let is_hash = |name: &str| name.len() == 2 * Sha256::output_size() && name.bytes().all(|it| it.is_ascii_hexdigit());
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        if age > Some(LIFETIME) && (name.starts_with(staged::PREFIX) || is_hash(&name) && read_entry(&path).is_some()) {
            let _ = std::fs::remove_file(path);
        }
    }
}

/// An entry is its content followed by the content's hash.
fn read_entry(path: &Path) -> Option<Vec<u8>> {
    let mut content = std::fs::read(path).ok()?;
    let hash = content.split_off(content.len().checked_sub(Sha256::output_size())?);
    (Sha256::digest(&content)[..] == hash).then_some(content)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_reused_until_it_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(Some(folder.path().into()));
        let get = |content: &str| cache.get_or_make(Key::new("test"), || Ok(content.into())).unwrap();
        assert_eq!([get("first"), get("second")], [b"first"; 2]);
        let entry = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
        std::fs::write(entry, [0; 40]).unwrap();
        assert_eq!(get("third"), b"third");
    }

    #[test]
    fn only_old_entries_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(Some(folder.path().into()));
        let get = |kind: &str, content: &str| cache.get_or_make(Key::new(kind), || Ok(content.into())).unwrap();
        let foreign = folder.path().join(sha256(b"foreign"));
        get("old", "first");
        std::fs::write(&foreign, [0; 40]).unwrap();
        for entry in folder.path().read_dir().unwrap() {
            let file = std::fs::File::open(entry.unwrap().path()).unwrap();
            file.set_modified(SystemTime::now() - 2 * LIFETIME).unwrap();
        }
        get("new", "first");
        remove_old(folder.path());
        assert_eq!([get("old", "again"), get("new", "again")], [b"again", b"first"]);
        assert!(foreign.exists());
    }
}
