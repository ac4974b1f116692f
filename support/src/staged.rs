//! A file that is written in its destination's folder, and is not yet in its place.

use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use std::fs::File;
use std::io::{Result, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// How the temporary name of a staged file starts.
pub(crate) const PREFIX: &str = ".splice-";
/// An open file with no name is linked by way of this folder.
const DESCRIPTORS: &str = "/proc/self/fd";

#[derive(Debug)]
pub(crate) enum Staged {
    /// The system removes it when the process ends, even by a kill.
    Unnamed { file: File, folder: PathBuf },
    /// Removed when dropped.
    Named(TempPath),
}

impl Staged {
    /// Holds a descriptor open. On a file system that has no unnamed files it is [`Staged::named`].
    pub fn unnamed(folder: &Path, bytes: &[u8]) -> Result<Self> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        match rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).map(File::from) {
            Ok(mut file) if Path::new(DESCRIPTORS).is_dir() => {
                file.write_all(bytes)?;
                Ok(Self::Unnamed { file, folder: folder.to_owned() })
            }
            _ => Self::named(folder, bytes),
        }
    }

    pub fn named(folder: &Path, bytes: &[u8]) -> Result<Self> {
        // `File::create_new` leaves the permissions to the umask, where a temporary file would be private.
        let mut file = tempfile::Builder::new().prefix(PREFIX).make_in(folder, |path| File::create_new(path))?;
        file.as_file_mut().write_all(bytes)?;
        Ok(Self::Named(file.into_temp_path()))
    }

    /// Its temporary name, from which a rename can replace the destination. A link cannot.
    pub fn into_path(self) -> Result<TempPath> {
        match self {
            Self::Named(path) => Ok(path),
            Self::Unnamed { file, folder } => {
                let open = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
                let link = |path: &Path| Ok(rustix::fs::linkat(CWD, &open, CWD, path, AtFlags::SYMLINK_FOLLOW)?);
                Ok(tempfile::Builder::new().prefix(PREFIX).make_in(folder, link)?.into_temp_path())
            }
        }
    }
}
