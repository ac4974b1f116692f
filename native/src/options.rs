//! What a compilation may be told. Nothing here becomes a flag of the caller's choosing.

use splice_arch::{Arch, LaneMap};
use splice_support::{Error, Result};
use std::path::PathBuf;

/// How to compile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The target, whose matrix unit decides the library's layouts.
    pub arch: Arch,
    /// The map of the kernel that the code will be linked into.
    pub lanes: LaneMap,
    /// Makes `tap(...)` call `__splice_tap`; otherwise it compiles to nothing.
    pub taps: bool,
    /// The kernel is translated with `fast` numerics, so every `Chain` rounds in that way too.
    pub fast: bool,
    /// Macros for the sources. They take effect after the library has been read.
    pub defines: Vec<Define>,
    /// Folders of other people's headers, such as HIP's own. Their warnings are not shown.
    pub include_folders: Vec<PathBuf>,
    /// Reads the library before the sources, so that a macro of theirs, such as `N`, cannot rewrite its templates.
    pub library_first: bool,
}

impl Options {
    /// With no taps, defines or other headers.
    pub fn new(arch: Arch, lanes: LaneMap) -> Self {
        Self {
            arch,
            lanes,
            taps: false,
            fast: false,
            defines: Vec::new(),
            include_folders: Vec::new(),
            library_first: false,
        }
    }
}

/// A macro. It reaches clang as one line of source text, never as an argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Define {
    name: String,
    value: String,
}

impl Define {
    /// Refuses a name that is not the user's to define, and a value that is more than one line.
    pub fn new(name: &str, value: &str) -> Result<Self> {
        if !is_identifier(name) {
            return Err(Error::new(format!("`{}` cannot be the name of a define", name.escape_debug()))
                .help("use letters, digits and `_`, and do not start with a digit"));
        }
        if name.starts_with("SPLICE_") {
            return Err(Error::new(format!("the define `{name}` is reserved"))
                .help("names that start with `SPLICE_` belong to the library; choose another"));
        }
        let value = value.trim();
        let unclosed_comment = value.rsplit_once("/*").is_some_and(|(_, rest)| !rest.contains("*/"));
        if value.contains(char::is_control) || value.ends_with('\\') || unclosed_comment {
            return Err(Error::new(format!("the value of the define `{name}` runs past the end of its line"))
                .help("remove its line breaks, a last backslash or an open comment"));
        }
        Ok(Self { name: name.to_owned(), value: value.to_owned() })
    }

    /// An identifier.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// One line of source text.
    pub fn value(&self) -> &str {
        &self.value
    }
}

/// Whether a text is made as a C++ name is, of ASCII letters, digits and `_`.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_define_is_one_identifier_and_one_line() {
        for name in ["", "1A", "-fplugin=x.so", "A B", "F(x)", "SPLICE_TAPS"] {
            assert!(Define::new(name, "1").is_err(), "{name}");
        }
        for value in ["1\n#include <x>", "1\r2", "1 \\ ", "1 /* open"] {
            assert!(Define::new("A", value).is_err(), "{value}");
        }
        assert_eq!(Define::new("_a1", " (1 << 4) /* rows */ ").unwrap().value(), "(1 << 4) /* rows */");
    }
}
