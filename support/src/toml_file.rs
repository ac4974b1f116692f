//! TOML read into types, with its faults in TOML's words and not in serde's.

use crate::input::BACKSLASH;
use crate::{Error, Result, Source, grouped};
use serde::de::DeserializeOwned;

/// How serde ends a complaint about a value, and what to say instead.
const EXPECTED: [(&str, &str); 8] = [
    ("a sequence", "an array"),
    ("a map", "a table"),
    ("u8", "a whole number from 0 to 255"),
    ("u16", "a whole number from 0 to 65,535"),
    ("u32", "a whole number from 0 to 4,294,967,295"),
    ("u64", "a whole number, 0 or more"),
    ("usize", "a whole number, 0 or more"),
    ("f64", "a number"),
];

impl Source {
    /// The largest text that [`Source::parse_toml`] takes.
    pub const TOML_BYTES: u64 = 16 << 20;

    /// Reads the text as TOML. An unknown key or value suggests the nearest known one.
    pub fn parse_toml<T: DeserializeOwned>(&self) -> Result<T> {
        if self.text().len() as u64 > Self::TOML_BYTES {
            let cause = format!("is past the limit of {} bytes", grouped(Self::TOML_BYTES));
            return Err(Error::in_file(self.path(), cause));
        }
        toml::from_str(self.text()).map_err(|cause| {
            let start = cause.span().map_or(0, |span| span.start);
            let place = self.place(start);
            explain(cause.message().trim(), &place.text).at(place)
        })
    }
}

fn explain(message: &str, line: &str) -> Error {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = [("unknown field", "key"), ("unknown variant", "value")]
        .into_iter()
        .find_map(|(prefix, kind)| message.starts_with(prefix).then_some(kind));
    if let Some((kind, given)) = unknown.zip(quoted.next()) {
        return Error::new(format!("unknown {kind} `{given}`")).suggest(given, quoted);
    }
    if let Some((found, expected)) = mismatch(message) {
        let error = Error::new(format!("expected {expected}, found {found}"));
        return match (found, expected) {
            ("a table", "an array") if line.starts_with('[') => {
                error.help("there may be several, so the header takes double brackets: `[[name]]`")
            }
            ("an array", _) if line.starts_with("[[") => error.help("the header takes single brackets: `[name]`"),
            (_, "an array") => error.help("put it between brackets: `[value]`"),
            _ => error,
        };
    }
    let error = Error::new(message.replacen("missing field", "missing key", 1));
    if message.contains("escape") || message.contains("unicode") { error.help(BACKSLASH) } else { error }
}

/// What was found and what was expected, from a complaint about a value.
fn mismatch(message: &str) -> Option<(&str, &str)> {
    let complaint = message.strip_prefix("invalid type: ").or_else(|| message.strip_prefix("invalid value: "))?;
    let (found, expected) = complaint.rsplit_once(", expected ")?;
    let found = match found {
        "map" => "a table",
        "sequence" => "an array",
        value => value,
    };
    Some((found, EXPECTED.iter().find(|(serde, _)| *serde == expected).map_or(expected, |(_, ours)| ours)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    fn fault<T: DeserializeOwned + std::fmt::Debug>(text: &str) -> String {
        let error = Source::new("f", text).parse_toml::<BTreeMap<String, T>>().unwrap_err();
        let fault = &error.diagnostics()[0];
        format!("{}; {}", fault.message, fault.help.as_deref().unwrap_or_default())
    }

    #[test]
    fn a_value_of_the_wrong_kind_is_explained() {
        assert!(fault::<Vec<u32>>("[launch]").contains("double brackets"));
        assert!(fault::<BTreeMap<String, u32>>("[[buffers]]").contains("single brackets"));
        assert_eq!(
            fault::<Vec<u32>>("grid = 3"),
            "expected an array, found integer `3`; put it between brackets: `[value]`"
        );
        assert_eq!(fault::<u64>("size = -3"), "expected a whole number, 0 or more, found integer `-3`; ");
    }
}
