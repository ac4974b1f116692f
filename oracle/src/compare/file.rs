//! One file of a run, and the streamed comparison of two.

use super::{CompareOptions, Pair};
use crate::Finding;
use crate::npy::Header;
use crate::tally::Counter;
use splice_device::{DumpName, DumpShape, Element};
use splice_support::{Error, Result, regular_length, require_length, unreadable};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// Small enough that two of them stay in a core's cache.
const CHUNK: u64 = 128 << 10;

/// A regular file that is as long as its name or its header says.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub path: PathBuf,
    pub name: String,
    pub dump: Option<DumpName>,
    /// The bytes after any header.
    pub length: u64,
    start: u64,
    element: Option<Element>,
    shape: Option<Vec<u64>>,
}

impl Entry {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (dump, length) = (DumpName::parse(&name), regular_length(path)?);
        let element = dump.as_ref().and_then(DumpName::element);
        let mut entry = Self { path: path.into(), name, dump, length, start: 0, element, shape: None };
        match (entry.dump.as_ref().map(|dump| dump.shape), element) {
            (Some(DumpShape::Image { width, height, channels }), Some(element)) => {
                let size = Header { element, shape: [width, height, channels].map(u64::from).into() }.bytes();
                entry.has_length(size.unwrap_or(u64::MAX), "its name")?;
            }
            (Some(DumpShape::Buffer { delta, .. }), _) if length < delta.max(1) => {
                let cause = format!("is truncated: it has {length} bytes, but its name points at offset {delta}");
                return Err(Error::in_file(path, cause));
            }
            _ if entry.name.ends_with(".npy") => entry.read_header()?,
            _ => {}
        }
        Ok(entry)
    }

    fn read_header(&mut self) -> Result<()> {
        let mut reader = self.reader(0)?;
        let header = Header::read(&mut reader.file).map_err(|cause| Error::in_file(&self.path, cause))?;
        self.start = reader.file.stream_position().map_err(|cause| unreadable(&self.path, cause))?;
        self.length = self.length.saturating_sub(self.start);
        self.has_length(header.bytes().unwrap_or(u64::MAX), "its header")?;
        (self.element, self.shape) = (Some(header.element), Some(header.shape));
        Ok(())
    }

    pub fn has_length(&self, size: u64, witness: &str) -> Result<()> {
        require_length(&self.path, self.length, size, witness)
    }

    pub fn reader(&self, offset: u64) -> Result<Reader<'_>> {
        let open = || {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(self.start + offset))?;
            Ok(Reader { file, path: &self.path, buffer: Vec::new() })
        };
        open().map_err(|cause: std::io::Error| unreadable(&self.path, cause))
    }
}

pub(super) struct Reader<'a> {
    file: File,
    path: &'a Path,
    buffer: Vec<u8>,
}

impl Reader<'_> {
    /// The next `count` bytes.
    pub fn take(&mut self, count: u64) -> Result<&[u8]> {
        if self.buffer.len() as u64 != count {
            self.buffer = vec![0; count as usize];
        }
        self.file.read_exact(&mut self.buffer).map_err(|cause| unreadable(self.path, cause))?;
        Ok(&self.buffer)
    }
}

pub(super) fn compare(control: &Entry, candidate: &Entry, options: &CompareOptions) -> Result<Pair> {
    let differ = |reason: String| Ok(Pair::uncompared(&control.name, Finding::differ(reason)));
    if let (Some(ours), Some(theirs)) = (control.element, candidate.element)
        && ours != theirs
    {
        return differ(format!("different types: {ours} in the control, {theirs} in the candidate"));
    }
    if let (Some(ours), Some(theirs)) = (&control.shape, &candidate.shape)
        && ours != theirs
    {
        return differ(format!("different shapes: {ours:?} in the control, {theirs:?} in the candidate"));
    }
    let length = control.length;
    if length != candidate.length {
        return differ(format!(
            "different lengths: {length} bytes in the control, {} in the candidate",
            candidate.length
        ));
    }
    let known = control.element.or(candidate.element).or(options.element);
    let element = known.unwrap_or_default();
    if !length.is_multiple_of(element.size() as u64) {
        return Err(Error::in_file(&control.path, format_args!("{length} bytes are not a whole number of {element}")));
    }

    let (mut ours, mut theirs) = (control.reader(0)?, candidate.reader(0)?);
    let (mut counter, mut first) = (Counter::new(options.tolerance), None);
    for offset in (0..length).step_by(CHUNK as usize) {
        let count = CHUNK.min(length - offset);
        let (expected, actual) = (ours.take(count)?, theirs.take(count)?);
        if let (Some(at), None) = (counter.maybe_typed(known, expected, actual), &first) {
            let [expected, actual] = [expected, actual].map(|bytes| element.show(element.bits(&bytes[at..])));
            let place = place(offset + at as u64, element, control.shape.as_deref());
            first = Some(format!("the first at {place}: expected {expected}, got {actual}{}", counter.note(known)));
        }
    }
    let tally = counter.finish();
    let finding = match first {
        Some(first) => Finding::differ(format!("{} of {} {element} differ, {first}", tally.differing, tally.elements)),
        None => Finding::matched(tally.elements, "both files are empty"),
    };
    Ok(Pair { name: control.name.clone(), finding, element, tally })
}

fn place(offset: u64, element: Element, shape: Option<&[u64]>) -> String {
    let Some(shape) = shape else { return format!("offset {offset}") };
    let mut rest = offset / element.size() as u64;
    let mut index = shape.to_vec();
    for length in index.iter_mut().rev() {
        (*length, rest) = (rest % *length, rest / *length);
    }
    format!("index {index:?}")
}
