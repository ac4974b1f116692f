//! Text files as people save them, and places inside them.

use crate::{Error, Place, Result, read_within};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// A text and the path that errors name for it. Offsets are bytes of [`Source::text`].
#[derive(Clone, Debug)]
pub struct Source {
    path: PathBuf,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// The characters before each multiple of [`STRETCH`], so that a column costs no more in a long line.
    characters: OnceLock<Vec<usize>>,
}

const STRETCH: usize = 4096;

impl Source {
    /// The largest file that [`Source::read`] takes.
    pub const BYTES: u64 = 256 << 20;

    /// A text that is already in memory; `path` need not exist.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into(), line_starts: OnceLock::new(), characters: OnceLock::new() }
    }

    /// Reads a file and [decodes](Source::decode) it.
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::decode(path, read_within(path, Self::BYTES)?))
    }

    /// Takes UTF-16 with a byte order mark, or else UTF-8, in which any stray byte is Latin-1. Drops the mark and
    /// trailing NULs; line ends stay as they are, unless all are a bare CR.
    pub fn decode(path: impl Into<PathBuf>, mut bytes: Vec<u8>) -> Self {
        let mut text = match encoding_rs::Encoding::for_bom(&bytes) {
            Some((encoding, _)) => {
                // One NUL byte after UTF-16 would be half a character.
                bytes.extend((bytes.len() % 2 == 1 && bytes.ends_with(&[0])).then_some(0));
                encoding.decode(&bytes).0.into_owned()
            }
            None => String::from_utf8(bytes).unwrap_or_else(|error| {
                let chunks = error.as_bytes().utf8_chunks();
                let latin1 = |bytes| encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0;
                chunks.flat_map(|chunk| [chunk.valid().into(), latin1(chunk.invalid())]).collect()
            }),
        };
        // An editor or a shell may have put a line end after the NULs.
        let end = text.trim_end_matches(['\0', '\r', '\n']).len();
        text.truncate(text[end..].find('\0').map_or(text.len(), |first| end + first));
        if !text.contains('\n') {
            text = text.replace('\r', "\n");
        }
        Self::new(path, text)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The file that `written`, a path inside this text, names: relative to this file, with either slash.
    pub fn resolve(&self, written: &str) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(written.replace('\\', "/"))
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| [0].into_iter().chain(self.text.match_indices('\n').map(|m| m.0 + 1)).collect())
    }

    fn characters_in(&self, range: Range<usize>) -> usize {
        let bytes = self.text.as_bytes();
        // Every byte starts a character, but for those of the form 10xxxxxx.
        let count = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
        if range.len() <= STRETCH {
            return count(&bytes[range]);
        }
        let sums = self.characters.get_or_init(|| {
            let mut sums = vec![0];
            bytes.chunks(STRETCH).for_each(|stretch| sums.push(sums[sums.len() - 1] + count(stretch)));
            sums
        });
        let before = |offset: usize| sums[offset / STRETCH] + count(&bytes[offset - offset % STRETCH..offset]);
        before(range.end) - before(range.start)
    }

    /// The line that holds an offset, counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The offsets of a line, counted from 1, with its line end.
    pub fn line_range(&self, line: usize) -> Option<Range<usize>> {
        let starts = self.line_starts();
        Some(*starts.get(line.checked_sub(1)?)?..starts.get(line).copied().unwrap_or(self.text.len()))
    }

    /// The line and column of an offset, with the text round it.
    pub fn place(&self, offset: usize) -> Place {
        const CONTEXT: usize = 100;
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line(offset);
        let whole = self.line_range(line).unwrap_or(offset..offset);
        let from = self.text.floor_char_boundary(offset.saturating_sub(CONTEXT).max(whole.start));
        let to = self.text.floor_char_boundary((offset + 2 * CONTEXT).min(whole.end));
        Place {
            path: self.path.clone(),
            line,
            column: self.characters_in(whole.start..offset) + 1,
            text: self.text[from..to].trim().replace(char::is_control, " "),
        }
    }

    /// A fault at the start of `span`.
    pub fn error(&self, span: Range<usize>, message: impl Into<String>) -> Error {
        Error::new(message).at(self.place(span.start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let utf16: Vec<u8> = "\u{feff}café\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let padded = [&utf16[..], &[0]].concat();
        for bytes in [b"caf\xe9\r\n\0\0\r\n".to_vec(), "\u{feff}café\r\n".into(), utf16, padded] {
            assert_eq!(Source::decode("f", bytes).text(), "café\r\n");
        }
        assert_eq!(Source::decode("f", b"caf\xc3\xa9 # caf\xe9".into()).text(), "café # café");
    }

    #[test]
    fn bare_carriage_returns_end_lines_only_where_nothing_else_does() {
        assert_eq!(Source::decode("a", b"x\ry\r".to_vec()).text(), "x\ny\n");
        assert_eq!(Source::decode("a", b"x\ry\r\n".to_vec()).text(), "x\ry\r\n");
    }

    #[test]
    fn a_place_in_a_long_line_is_clipped() {
        let source = Source::new("f", format!("a\n{}", "é".repeat(5000)));
        let place = source.place(4002);
        assert_eq!((place.line, place.column), (2, 2001));
        assert_eq!(source.place(10_002).column, 5001);
        assert!(place.text.len() <= 300);
    }
}
