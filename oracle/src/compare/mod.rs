//! Compares what two runs left on disk, in constant memory.

mod file;
mod folder;
mod window;

pub use window::compare_window;

use crate::{Finding, Tally, Tolerance};
use file::Entry;
use serde::Serialize;
use splice_device::Element;
use splice_support::{Error, Progress, Result, unreadable};
use std::path::Path;

/// How to compare files. Start from the default and set fields.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct CompareOptions {
    /// The type of what does not state its own, as `.npy` files and dumps of images do. Bytes by default.
    pub element: Option<Element>,
    pub tolerance: Tolerance,
}

/// The verdict on two runs, and on each pair of their files.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    #[serde(flatten)]
    pub finding: Finding,
    #[serde(skip_serializing_if = "Tolerance::is_exact")]
    pub tolerance: Tolerance,
    pub pairs: Vec<Pair>,
    pub warnings: Vec<String>,
}

/// Two files that stand for the same thing, or one that has no partner.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Pair {
    pub name: String,
    #[serde(flatten)]
    pub finding: Finding,
    #[serde(rename = "type")]
    pub element: Element,
    #[serde(flatten)]
    pub tally: Tally,
}

impl Pair {
    fn uncompared(name: &str, finding: Finding) -> Self {
        Self { name: name.into(), finding, element: Element::U8, tally: Tally::default() }
    }
}

impl Comparison {
    fn of(pairs: Vec<Pair>, tolerance: Tolerance, warnings: Vec<String>) -> Self {
        let findings = pairs.iter().map(|pair| pair.finding.clone().of(&pair.name));
        let finding = findings.reduce(Finding::and);
        let finding = finding.unwrap_or_else(|| Finding::void("nothing compared: the folders hold no dumps"));
        Self { finding, tolerance, pairs, warnings }
    }
}

/// Compares two files, or two folders of dumps, `.npy` and `.bin` files.
pub fn compare(
    control: &Path,
    candidate: &Path,
    options: &CompareOptions,
    progress: &dyn Progress,
) -> Result<Comparison> {
    let mut warnings = Vec::from_iter(same_run(control, candidate)?);
    let entries = match (control.is_dir(), candidate.is_dir()) {
        (false, false) => vec![[Some(Entry::open(control)?), Some(Entry::open(candidate)?)]],
        (true, true) => folder::pair(folder::list(control, &mut warnings)?, folder::list(candidate, &mut warnings)?),
        (true, false) => return Err(Error::in_file(candidate, "is a file, but the control is a folder")),
        (false, true) => return Err(Error::in_file(candidate, "is a folder, but the control is a file")),
    };
    let any_paired = entries.iter().any(|pair| pair.iter().all(Option::is_some));
    let alone = |entry: &Entry, side: &str| {
        let finding = match any_paired {
            true => Finding::differ(format!("only the {side} has it")),
            false => Finding::void(format!("nothing compared: only the {side} has it, and no file has a partner")),
        };
        Pair::uncompared(&entry.name, finding)
    };
    let mut pairs = Vec::new();
    for pair in &entries {
        match pair {
            [Some(control), Some(candidate)] => {
                progress.step(&format!("comparing {}", control.name));
                pairs.push(file::compare(control, candidate, options)?);
            }
            [Some(entry), None] => pairs.push(alone(entry, "control")),
            [None, entry] => pairs.extend(entry.iter().map(|entry| alone(entry, "candidate"))),
        }
    }
    Ok(Comparison::of(pairs, options.tolerance, warnings))
}

/// A warning, if two paths lead to one place.
fn same_run(control: &Path, candidate: &Path) -> Result<Option<String>> {
    let resolved = |path: &Path| path.canonicalize().map_err(|cause| unreadable(path, cause));
    Ok((resolved(control)? == resolved(candidate)?).then(|| format!("both sides are {}", control.display())))
}
