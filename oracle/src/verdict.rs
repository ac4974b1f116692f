//! What a comparison concludes.

use serde::Serialize;
use std::fmt;

/// Ordered so that the verdict of a whole is the greatest of its parts'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// There was no launch to run.
    Built,
    /// Both sides are proven to have written the same values.
    Match,
    /// Nothing was proven either way.
    Void,
    Differ,
    /// A kernel faulted, or a sanitizer stopped it.
    Fault,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Built => "BUILT",
            Self::Match => "MATCH",
            Self::Void => "VOID",
            Self::Differ => "DIFFER",
            Self::Fault => "FAULT",
        })
    }
}

/// A verdict, and its reason unless it is a match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Finding {
    /// A match, from the number of things that were proven equal. None proves nothing.
    pub(crate) fn matched(proven: u64, otherwise: &str) -> Self {
        if proven == 0 {
            return Self::void(format!("nothing compared: {otherwise}"));
        }
        Self { verdict: Verdict::Match, reason: None }
    }

    pub(crate) fn void(reason: impl Into<String>) -> Self {
        Self { verdict: Verdict::Void, reason: Some(reason.into()) }
    }

    pub(crate) fn differ(reason: impl Into<String>) -> Self {
        Self { verdict: Verdict::Differ, reason: Some(reason.into()) }
    }

    pub(crate) fn fault(reason: impl Into<String>) -> Self {
        Self { verdict: Verdict::Fault, reason: Some(reason.into()) }
    }

    /// The graver of the two; this one if they are level.
    pub(crate) fn and(self, other: Self) -> Self {
        if other.verdict > self.verdict { other } else { self }
    }

    /// Says what the reason is about.
    pub(crate) fn of(self, subject: impl fmt::Display) -> Self {
        Self { reason: self.reason.map(|reason| format!("{subject}: {reason}")), ..self }
    }

    /// Whether the sides are proven equal.
    pub fn is_match(&self) -> bool {
        self.verdict == Verdict::Match
    }
}
