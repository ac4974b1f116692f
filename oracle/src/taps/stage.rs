//! A stage: the values that are tapped together, and how to read their bytes.

use serde::Serialize;
use splice_arch::Layout;
use splice_device::Element;
use splice_support::Error;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

/// A register as it is after a line of PTX. It is written `%r12@340`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RegisterAt {
    #[serde(rename = "register")]
    pub name: String,
    pub line: usize,
}

impl FromStr for RegisterAt {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts = text.split_once('@').and_then(|(name, line)| Some((name.trim(), line.trim().parse().ok()?)));
        let (name, line) = parts.ok_or_else(|| Error::new(format!("`{text}` is not REGISTER@LINE, as in %r12@340")))?;
        Ok(Self { name: name.into(), line })
    }
}

/// What a stage holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Subject {
    /// The D of each `mma` of a phase.
    Phase {
        phase: usize,
    },
    Register(RegisterAt),
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Phase { phase } => format!("phase {phase}"),
            Self::Register(RegisterAt { name, line }) => format!("{name}@{line}"),
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Stage {
    pub subject: Subject,
    pub items: Vec<Item>,
    /// For each tile, the item that ends its chain.
    pub tiles: Vec<usize>,
}

/// One `mma`'s D, or one register.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    /// Where it is computed in the control's text.
    pub offset: usize,
    pub line: usize,
    pub tile: usize,
    /// Its place among the bytes that a lane writes for the stage: whole words.
    pub bytes: Range<usize>,
    pub element: Element,
    /// In each lane.
    pub elements: usize,
    /// `None` where PTX gives no layout to 32 lanes, as for `wmma`: a row is then a lane.
    pub layout: Option<Layout>,
}

impl Stage {
    /// What one lane writes.
    pub fn bytes(&self) -> usize {
        self.items.last().map_or(0, |item| item.bytes.end)
    }

    /// Whether the other's bytes mean the same.
    pub fn is_like(&self, other: &Self) -> bool {
        let form = |item: &Item| (item.element, item.elements, item.shape());
        self.items.iter().map(form).eq(other.items.iter().map(form))
    }

    pub fn phase(&self) -> Option<usize> {
        match self.subject {
            Subject::Phase { phase } => Some(phase),
            Subject::Register(_) => None,
        }
    }
}

impl Item {
    pub fn words(&self) -> usize {
        self.bytes.len() / 4
    }

    /// Rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        if self.layout.is_some() { (4 * self.elements, 8) } else { (32, self.elements) }
    }

    /// The row and the column of a lane's element.
    pub fn position(&self, lane: usize, element: usize) -> (usize, usize) {
        let Some(layout) = &self.layout else { return (lane, element) };
        let (row, column) = layout.position(lane as u32, element as u32);
        (row as usize, column as usize)
    }
}
