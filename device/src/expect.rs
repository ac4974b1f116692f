//! Checks what a run left in memory against a launch file's expectations.

use crate::files::read_within;
use crate::{Code, Device, Element, LaunchFile, Memory, Outcome, RunOptions, Tolerance, limits};
use serde::Serialize;
use splice_support::{Error, Outputs, Place, Result};
use std::ops::Range;
use std::path::PathBuf;

/// One `[[expect]]`: what some bytes must hold after the last launch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expectation {
    /// The name of a buffer or an image.
    pub memory: String,
    pub offset: u64,
    pub file: PathBuf,
    /// The length that the file must have, where the launch file states it.
    pub size: Option<u64>,
    pub element: Element,
    pub tolerance: Option<Tolerance>,
    pub place: Option<Place>,
}

/// Some bytes of a buffer or an image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub memory: String,
    pub range: Range<u64>,
}

/// A launch file's expectations, each known to lie inside its buffer.
#[derive(Clone, Debug)]
pub struct Expected(Vec<Item>);

#[derive(Clone, Debug)]
struct Item {
    expectation: Expectation,
    region: Region,
    /// `None` if they are yet to be recorded.
    bytes: Option<Vec<u8>>,
}

/// How one expectation came out.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    pub name: String,
    pub offset: u64,
    #[serde(rename = "type")]
    pub element: Element,
    pub elements: u64,
    pub differing: u64,
    /// How many of the bytes compared a kernel is known to have written.
    pub written_bytes: u64,
    /// The greatest |actual - expected| between finite elements.
    pub max_error: f64,
    pub first: Option<Mismatch>,
}

/// An element that is not as expected.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// Counted in elements from the expectation's start.
    pub index: u64,
    /// Counted in bytes from the start of the buffer or image.
    pub offset: u64,
    pub expected_bits: u64,
    pub actual_bits: u64,
}

/// How a run stands to its expectations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Match,
    Differ,
    /// Everything compared is equal, but that proves nothing, for this reason.
    Void(String),
    /// The kernel faulted, or a sanitizer reported it.
    Fault,
    /// There is no expectation, or they are to be recorded.
    Ran,
}

/// A verdict, and the comparisons behind it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    pub verdict: Verdict,
    /// One for each expectation; none after a fault.
    pub checks: Vec<Check>,
}

impl Expectation {
    /// Bit for bit, from the start of a buffer or an image.
    pub(crate) fn new(memory: impl Into<String>, file: impl Into<PathBuf>, element: Element) -> Self {
        Self { memory: memory.into(), offset: 0, file: file.into(), size: None, element, tolerance: None, place: None }
    }

    /// The bytes that it covers: `size` of them, or as many as its file has now, or all that follow its offset.
    pub fn region(&self, launch: &LaunchFile) -> Result<Region> {
        let present = self.file.metadata().map(|file| file.len()).ok().filter(|&length| length > 0);
        self.region_of(launch, self.size.or(present))
    }

    fn region_of(&self, launch: &LaunchFile, length: Option<u64>) -> Result<Region> {
        let Self { memory, offset, element, .. } = self;
        let error = |message| launch.error(&self.place, message);
        let (size, _) = launch.initial(memory).ok_or_else(|| error(format!("unknown buffer `{memory}`")))?;
        let length = length.unwrap_or(size.saturating_sub(*offset));
        if offset.saturating_add(length) > size {
            return Err(error(format!("{length} bytes at offset {offset} end past the {size} bytes of `{memory}`")));
        }
        if !length.is_multiple_of(element.size() as u64) {
            return Err(error(format!("{length} bytes are not a whole number of {element} elements")));
        }
        Ok(Region { memory: memory.clone(), range: *offset..offset + length })
    }

    pub(crate) fn read(&self, launch: &LaunchFile) -> Result<Vec<u8>> {
        let bytes = read_within(&self.file, limits::BUFFER_BYTES).map_err(|cause| {
            let error = launch.error(&self.place, cause.to_string());
            if self.file.exists() { error } else { error.help("`splice run --record` writes it from a device") }
        })?;
        let length = bytes.len() as u64;
        if let Some(size) = self.size.filter(|&size| size != length) {
            let message = format!("{} has {length} bytes, but `size` is {size}", self.file.display());
            return Err(launch.error(&self.place, message));
        }
        self.region_of(launch, Some(length))?;
        Ok(bytes)
    }

    fn check(&self, expected: &[u8], memory: &Memory) -> Check {
        let Self { element, offset, .. } = *self;
        let actual = &memory.bytes[offset as usize..][..expected.len()];
        let size = element.size();
        let mut check = Check {
            name: self.memory.clone(),
            offset,
            element,
            elements: (expected.len() / size) as u64,
            differing: 0,
            written_bytes: memory.written.count_in(offset..offset + expected.len() as u64),
            max_error: 0.0,
            first: None,
        };
        if expected == actual {
            return check;
        }
        for (index, (expected, actual)) in (0..).zip(expected.chunks(size).zip(actual.chunks(size))) {
            let (expected_bits, actual_bits) = (element.bits(expected), element.bits(actual));
            let distance = element.distance(expected_bits, actual_bits);
            if distance.is_finite() {
                check.max_error = check.max_error.max(distance);
            }
            if !element.matches(expected_bits, actual_bits, self.tolerance) {
                check.differing += 1;
                let offset = offset + index * size as u64;
                check.first.get_or_insert(Mismatch { index, offset, expected_bits, actual_bits });
            }
        }
        check
    }
}

impl Expected {
    /// Reads the expected files. Do it before the run, so that a missing one does not cost the run's time.
    pub fn read(launch: &LaunchFile) -> Result<Self> {
        Self::gather(launch, |expectation| {
            let bytes = expectation.read(launch)?;
            Ok((expectation.region_of(launch, Some(bytes.len() as u64))?, Some(bytes)))
        })
    }

    /// Expectations whose files [`Expected::record`] is to write.
    pub fn to_record(launch: &LaunchFile) -> Result<Self> {
        if launch.expectations.is_empty() {
            let error = launch.error(&None, "there is nothing to record");
            return Err(error.help("add an `[[expect]]` with `buffer` and `file` for each output"));
        }
        Self::gather(launch, |expectation| Ok((expectation.region(launch)?, None)))
    }

    fn gather(launch: &LaunchFile, load: impl Fn(&Expectation) -> Result<(Region, Option<Vec<u8>>)>) -> Result<Self> {
        let (mut items, mut errors) = (Vec::new(), Vec::new());
        for expectation in &launch.expectations {
            match load(expectation) {
                Ok((region, bytes)) => items.push(Item { expectation: expectation.clone(), region, bytes }),
                Err(error) => errors.push(error),
            }
        }
        Error::collect(errors).map(|()| Self(items))
    }

    /// The bytes that are compared.
    fn regions(&self) -> Vec<Region> {
        self.0.iter().map(|item| item.region.clone()).collect()
    }

    /// Runs the launch file that this was read for, and judges it. Only if a GPU changed none of the bytes compared
    /// does it run again with them poisoned.
    pub fn run(
        &self,
        device: &dyn Device,
        code: &Code,
        launch: &LaunchFile,
        options: &RunOptions,
    ) -> Result<(Outcome, Checked)> {
        let options = RunOptions { track: options.track || !self.0.is_empty(), ..options.clone() };
        let mut outcome = device.run(code, launch, &options)?;
        let mut checked = self.check(&outcome);
        if device.info().kind.is_hardware() && matches!(checked.verdict, Verdict::Void(_)) {
            crate::poison::prove(&mut outcome, &self.regions(), || device.start(code, launch, &options))?;
            checked = self.check(&outcome);
        }
        Ok((outcome, checked))
    }

    /// Judges an outcome of the launch file that this was read for, run with [`RunOptions::track`].
    ///
    /// A match needs a written byte among those compared. It does not need one in every expectation, since
    /// "this input is left alone" is worth checking beside a result.
    pub fn check(&self, outcome: &Outcome) -> Checked {
        let unchecked = |verdict| Checked { verdict, checks: Vec::new() };
        if outcome.failed() {
            return unchecked(Verdict::Fault);
        }
        let Some(memories) = self.memories(outcome) else {
            return unchecked(Verdict::Void("the run lacks the memory to compare".into()));
        };
        let pairs = || self.0.iter().zip(&memories);
        let checks: Vec<_> =
            pairs().filter_map(|(item, memory)| Some(item.expectation.check(item.bytes.as_ref()?, memory))).collect();
        let written = pairs().any(|(item, memory)| memory.written.count_in(item.region.range.clone()) > 0);
        let verdict = if checks.iter().any(|check| check.differing > 0) {
            Verdict::Differ
        } else if let Some(empty) = self.0.iter().find(|item| item.region.range.is_empty()) {
            Verdict::Void(format!("the expectation of `{}` covers no bytes", empty.region.memory))
        } else if !self.0.is_empty() && !written {
            Verdict::Void("no kernel wrote any of the bytes expected: they hold what they started with".into())
        } else if checks.is_empty() {
            Verdict::Ran
        } else {
            Verdict::Match
        };
        Checked { verdict, checks }
    }

    /// Stages each expected file with what an outcome holds, and gives their paths.
    pub fn record(&self, outcome: &Outcome, outputs: &mut Outputs) -> Result<Vec<PathBuf>> {
        let memories = self.memories(outcome).ok_or_else(|| Error::new("the run lacks the memory to record"))?;
        let mut staged: Vec<(&PathBuf, &[u8])> = Vec::new();
        for (Item { expectation, region, .. }, memory) in self.0.iter().zip(memories) {
            let (path, bytes) =
                (&expectation.file, &memory.bytes[region.range.start as usize..region.range.end as usize]);
            match staged.iter().find(|earlier| earlier.0 == path) {
                Some(earlier) if earlier.1 == bytes => continue,
                Some(_) => return Err(Error::in_file(path, "two expectations name it, and their bytes differ")),
                None => outputs.add(path, bytes)?,
            }
            staged.push((path, bytes));
        }
        Ok(staged.into_iter().map(|(path, _)| path.clone()).collect())
    }

    fn memories<'a>(&self, outcome: &'a Outcome) -> Option<Vec<&'a Memory>> {
        let holding = |Region { memory, range }: &Region| {
            outcome.memory(memory).filter(|memory| memory.bytes.len() as u64 >= range.end)
        };
        self.0.iter().map(|item| holding(&item.region)).collect()
    }
}

impl Verdict {
    /// As JSON spells it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Match => "match",
            Self::Differ => "differ",
            Self::Void(_) => "void",
            Self::Fault => "fault",
            Self::Ran => "ran",
        }
    }
}
