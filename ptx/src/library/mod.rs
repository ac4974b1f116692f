//! Finds PTX in libraries, executables, objects, archives and fat binaries.
//!
//! The whole file is searched, since fat binaries and bare text also lie in data sections. The container's own
//! tables say where a find is, and where a fat binary that does not read must be damage rather than chance.

mod container;
mod fatbin;
mod outline;

pub(crate) use container::is_container;
pub use outline::Outline;

use crate::limits;
use container::Container;
use memchr::memmem;
use splice_support::{Error, Result, Source, read_file};
use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A file and what was found in it. Modules stay compressed until they are asked for.
#[derive(Debug)]
#[non_exhaustive]
pub struct Library {
    path: PathBuf,
    bytes: Vec<u8>,
    /// In the order of the file.
    pub modules: Vec<Embedded>,
    /// The SM of each cubin: machine code for one NVIDIA generation, which cannot be translated.
    pub cubins: Vec<u32>,
    /// Entries of fat binaries that are neither, such as IR for link-time optimisation.
    pub others: usize,
    /// What could not be read, and may have held more modules.
    pub damage: Vec<Error>,
}

/// One PTX module in a [`Library`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Embedded {
    /// Counted from 1.
    pub number: usize,
    /// The archive member and section, where known, and the offset in the file.
    pub place: String,
    pub compression: Compression,
    stored: Range<usize>,
    /// After decompression, with any padding.
    size: usize,
}

/// How a module is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Lz4,
    Zstd,
}

impl Library {
    pub fn read(path: &Path) -> Result<Self> {
        Self::new(path, read_file(path)?)
    }

    /// Whether a file is something other than PTX text, in whatever encoding.
    pub fn is_binary(bytes: &[u8]) -> bool {
        is_container(bytes) || !is_utf16(bytes) && memchr::memchr(0, without_padding(bytes)).is_some()
    }

    /// Fails only past a limit, of size or of faults; see [`Self::damage`].
    pub fn new(path: impl Into<PathBuf>, bytes: Vec<u8>) -> Result<Self> {
        let path = path.into();
        let bytes = utf16_module(&bytes).unwrap_or(bytes);
        let container = Container::of(&bytes);
        let damage = container.damage.iter().map(|cause| Error::in_file(&path, cause)).collect();
        let mut library = Self { path, bytes: Vec::new(), modules: Vec::new(), cubins: Vec::new(), others: 0, damage };
        library.cubins.extend(&container.cubins);
        let mut searched = 0;
        for start in memmem::find_iter(&bytes, &fatbin::MAGIC) {
            if start < searched || !(container.expects_fatbin(start) || fatbin::is_plausible(&bytes[start..])) {
                continue;
            }
            library.find_text(&bytes, searched..start, &container);
            let (entries, end) = fatbin::entries(&bytes, start);
            for entry in entries {
                library.add_entry(entry, container.place(start));
            }
            searched = end;
            if library.damage.len() > limits::FAULTS {
                Error::collect(std::mem::take(&mut library.damage))?;
            }
        }
        library.find_text(&bytes, searched..bytes.len(), &container);
        if library.modules.iter().map(|module| module.size).fold(0, usize::saturating_add) > limits::LIBRARY_BYTES {
            let cause = format!("holds too much PTX once decompressed: the limit is {} bytes", limits::LIBRARY_BYTES);
            return Err(Error::in_file(&library.path, cause));
        }
        Ok(Self { bytes, ..library })
    }

    fn add_entry(&mut self, entry: Result<fatbin::Entry, String>, place: String) {
        match entry {
            Ok(fatbin::Entry::Cubin { sm }) => self.cubins.push(sm),
            Ok(fatbin::Entry::Other) => self.others += 1,
            Ok(fatbin::Entry::Ptx { stored, compression, size }) => {
                self.modules.push(Embedded { number: self.modules.len() + 1, place, compression, stored, size });
            }
            Err(cause) => {
                self.damage.push(Error::in_file(&self.path, format_args!("the fat binary at {place} {cause}")))
            }
        }
    }

    /// Finds modules that lie bare, as C strings.
    fn find_text(&mut self, bytes: &[u8], within: Range<usize>, container: &Container) {
        let mut from = within.start;
        while let Some(version) = memmem::find(&bytes[from..within.end], b".version").map(|found| from + found) {
            let end = memchr::memchr(0, &bytes[version..within.end]).map_or(within.end, |length| version + length);
            let is_binary = |&byte: &u8| byte < b' ' && !byte.is_ascii_whitespace();
            let run = bytes[from..version].iter().rposition(is_binary).map_or(from, |last| from + last + 1);
            // Whatever data precedes the text may end in bytes that look like text.
            let comment = memmem::find(&bytes[run..version], b"//").map(|found| run + found);
            let mut starts = [Some(run), comment, Some(version)].into_iter().flatten();
            if let Some(start) = starts.find(|&start| outline::header(&bytes[start..end]).is_some()) {
                let entry =
                    fatbin::Entry::Ptx { stored: start..end, compression: Compression::None, size: end - start };
                self.add_entry(Ok(entry), container.place(start));
            }
            from = end;
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A module's bytes as its compiler wrote them, without the NULs that end and pad it.
    pub fn text(&self, module: &Embedded) -> Result<Cow<'_, [u8]>> {
        let stored = &self.bytes[module.stored.clone()];
        let fail =
            |cause: String| Error::in_file(&self.path, format!("module {} ({}) {cause}", module.number, module.place));
        if module.size > limits::MODULE_BYTES {
            return Err(fail(format!("has {} bytes: the limit is {}", module.size, limits::MODULE_BYTES)));
        }
        let mut text = match module.compression {
            Compression::None => return Ok(without_padding(stored).into()),
            Compression::Lz4 => lz4_flex::block::decompress(stored, module.size).map_err(|cause| cause.to_string()),
            Compression::Zstd => zstd::bulk::decompress(stored, module.size).map_err(|cause| cause.to_string()),
        }
        .map_err(|cause| fail(format!("does not decompress: {cause}")))?;
        if text.len() != module.size {
            return Err(fail(format!("decompresses to {} bytes, not the {} that it states", text.len(), module.size)));
        }
        text.truncate(without_padding(&text).len());
        Ok(text.into())
    }

    /// The text and its outline.
    pub fn open(&self, module: &Embedded) -> Result<(Cow<'_, [u8]>, Outline)> {
        let text = self.text(module)?;
        let Some(outline) = Outline::of(&text) else {
            let cause =
                format!("module {} ({}) does not start with `.version` and `.target`", module.number, module.place);
            return Err(Error::in_file(&self.path, cause));
        };
        Ok((text, outline))
    }

    /// The name under which a module is extracted. The library chooses only the target in it, a single word.
    pub fn file_name(&self, module: &Embedded, outline: &Outline) -> String {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        format!("{stem}.{}.{}.ptx", module.number, outline.target)
    }

    /// A module's text, named in errors as `library(extracted name)`.
    pub fn source(&self, module: &Embedded) -> Result<(Source, Outline)> {
        let (text, outline) = self.open(module)?;
        let name = format!("{}({})", self.path.display(), self.file_name(module, &outline));
        Ok((Source::decode(name, text.into_owned()), outline))
    }

    /// Says what the file holds instead, if it holds no PTX.
    pub fn require_ptx(&self) -> Result<()> {
        if !self.modules.is_empty() {
            return Ok(());
        }
        Error::collect(self.damage.iter().cloned())?;
        let mut targets = self.cubins.clone();
        targets.sort_unstable();
        targets.dedup();
        let targets: Vec<_> = targets.iter().map(|sm| format!("sm_{sm}")).collect();
        let error = |cause: String| Error::in_file(&self.path, cause);
        Err(match (self.cubins.len(), self.others) {
            (0, 0) => error("holds no PTX and no fat binary".to_owned()),
            (0, others) => error(format!("holds no PTX, only other kinds of device code ({others})")),
            (cubins, _) => error(format!("holds no PTX, only cubins ({cubins}, for {})", targets.join(", ")))
                .help("a cubin is NVIDIA machine code, which cannot be translated; look for a build that embeds PTX"),
        })
    }
}

fn is_utf16(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff")
}

/// The text as UTF-8, if the whole file is a module saved as UTF-16.
fn utf16_module(bytes: &[u8]) -> Option<Vec<u8>> {
    let source =
        (is_utf16(bytes) && bytes.len() <= limits::MODULE_BYTES).then(|| Source::decode("", bytes.to_vec()))?;
    outline::header(source.text().as_bytes()).map(|_| source.text().into())
}

fn without_padding(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}
