//! The names under which a native function takes and gives values.

use super::number;
use splice_support::{Error, Result, nearest};
use std::fmt;
use std::ops::Range;

/// An operand of `mma`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Matrix {
    A,
    B,
    C,
    D,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Params,
    Param(usize),
    Shared(Option<String>),
    Prepared,
    /// With no phase, the region's first, or its last for D.
    Tiles {
        matrix: Matrix,
        phase: Option<u32>,
        part: Option<Range<usize>>,
    },
    Phase,
    Inputs,
    Outputs,
    Result,
    Register(String),
}

const WORDS: [(&str, Role); 7] = [
    ("params", Role::Params),
    ("shared", Role::Shared(None)),
    ("prepared", Role::Prepared),
    ("phase", Role::Phase),
    ("inputs", Role::Inputs),
    ("outputs", Role::Outputs),
    ("result", Role::Result),
];

impl Role {
    pub fn tiles(matrix: Matrix, phase: Option<u32>) -> Self {
        Self::Tiles { matrix, phase, part: None }
    }

    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text).ok_or_else(|| {
            let error = Error::new(format!("unknown role `{text}`"));
            let examples = ["param 0", "A1", "B1", "C1", "D1[0..4]"];
            match Self::respelt(text) {
                Some(meant) => error.help(format!("did you mean `{meant}`?")),
                None => error.suggest(text, WORDS.map(|(name, _)| name).into_iter().chain(examples)),
            }
        })
    }

    fn read(text: &str) -> Option<Self> {
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["param", index] => number(index).map(Self::Param),
            ["shared", name] => Some(Self::Shared(Some(name.to_owned()))),
            ["register", name] => Some(Self::Register(name.to_owned())),
            [name] if name.starts_with('%') => Some(Self::Register(name.to_owned())),
            [word] => WORDS.into_iter().find(|(name, _)| *name == word).map(|(_, role)| role).or_else(|| tiles(word)),
            _ => None,
        }
    }

    /// The role with a name or a number that was probably meant: `param 2` by `param2`, or `D9[4..8]` by `D 9[4:8]`.
    fn respelt(text: &str) -> Option<Self> {
        let (word, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_alphabetic())?);
        match nearest(word, ["param", "shared", "register"]) {
            Some(word) => Self::read(&format!("{word} {}", rest.trim_matches([' ', '_', '[', ']']))),
            None => tiles(&text.replace([' ', '_'], "").replace(['-', ':'], "..")),
        }
    }

    /// Whether it names something that exists before the kernel's first instruction.
    pub fn is_ambient(&self) -> bool {
        matches!(self, Self::Params | Self::Param(_) | Self::Shared(_) | Self::Prepared)
    }

    pub fn can_be_given(&self) -> bool {
        matches!(self, Self::Tiles { .. } | Self::Outputs | Self::Result | Self::Register(_))
    }

    pub fn can_be_taken(&self) -> bool {
        !matches!(self, Self::Outputs | Self::Result)
    }
}

/// Reads `D`, `D9`, `D9[4]` or `D9[4..8]`.
fn tiles(word: &str) -> Option<Role> {
    let (letter, rest) = word.split_at_checked(1)?;
    let matrix = [Matrix::A, Matrix::B, Matrix::C, Matrix::D]
        .into_iter()
        .find(|matrix| format!("{matrix:?}").eq_ignore_ascii_case(letter))?;
    let (phase, part) = match rest.split_once('[') {
        None => (rest, None),
        Some((phase, inside)) => {
            let inside = inside.strip_suffix(']')?;
            let part = match inside.split_once("..") {
                Some((start, end)) => number(start)?..number(end)?,
                None => number(inside).and_then(|index: usize| Some(index..index.checked_add(1)?))?,
            };
            if part.is_empty() {
                return None;
            }
            (phase, Some(part))
        }
    };
    let phase = if phase.is_empty() { None } else { Some(number(phase)?) };
    Some(Role::Tiles { matrix, phase, part })
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Param(index) => write!(f, "param {index}"),
            Self::Shared(Some(name)) => write!(f, "shared {name}"),
            Self::Register(name) if name.starts_with('%') => f.write_str(name),
            Self::Register(name) => write!(f, "register {name}"),
            Self::Tiles { matrix, phase, part } => {
                write!(f, "{matrix:?}")?;
                phase.iter().try_for_each(|phase| write!(f, "{phase}"))?;
                part.iter().try_for_each(|part| write!(f, "[{part:?}]"))
            }
            word => f.write_str(WORDS.iter().find(|(_, role)| role == word).map_or("", |(name, _)| name)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_prints_as_it_was_written() {
        for text in ["params", "param 2", "shared", "shared tile", "A", "B9", "D12[4..8]", "%r7", "register low"] {
            assert_eq!(Role::parse(text).unwrap().to_string(), text);
        }
        for text in ["", "E8", "D8[", "D8[4..4]", "D-1", "param x", "é"] {
            assert!(Role::parse(text).is_err(), "{text}");
        }
        assert_eq!(Role::parse("D1_0[0x8..0x10]").unwrap().to_string(), "D10[8..16]");
    }

    #[test]
    fn a_misspelt_role_keeps_its_name_or_number_in_the_suggestion() {
        for (text, meant) in [
            ("parms", "params"),
            ("param2", "param 2"),
            ("params[3]", "param 3"),
            ("sharde tile", "shared tile"),
            ("A 12", "A12"),
            ("D2[0:4]", "D2[0..4]"),
        ] {
            let error = Role::parse(text).unwrap_err().to_string();
            assert!(error.ends_with(&format!("did you mean `{meant}`?")), "{error}");
        }
    }
}
