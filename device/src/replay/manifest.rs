//! A replay's `manifest.txt`: one launch, and the allocations that its parameters point into.

use crate::files::read_within;
use crate::limits;
use splice_support::{Error, Place, Result, Source, parse_number};
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

/// Every pointer in it lies inside the parameter bytes and points into one of its allocations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Manifest {
    pub kernel: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Dynamic shared memory, in bytes.
    pub shared: u32,
    /// The length of `args.bin`.
    pub args_size: u64,
    pub allocations: Vec<Allocation>,
    pub pointers: Vec<Pointer>,
    /// The offsets of surface handles in the parameter bytes.
    pub surfaces: Vec<u64>,
    /// The offsets of texture handles in the parameter bytes.
    pub textures: Vec<u64>,
    /// The `kernel` line.
    pub place: Option<Place>,
}

/// An `alloc` line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    /// The N of `alloc-N.bin`.
    pub number: u32,
    /// Its address in the program that was captured.
    pub base: u64,
    pub size: u64,
}

/// A `pointer` line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// Its offset in the parameter bytes.
    pub at: u64,
    /// The number of the allocation that it points into.
    pub allocation: u32,
    /// How far into it, in bytes.
    pub delta: u64,
}

const FORMS: [(&str, &str); 7] = [
    ("kernel", "NAME"),
    ("launch", "GX GY GZ BX BY BZ SHARED"),
    ("args", "SIZE"),
    ("alloc", "N 0xBASE SIZE"),
    ("pointer", "ARGOFFSET N DELTA"),
    ("surface", "ARGOFFSET"),
    ("texture", "ARGOFFSET"),
];

impl Manifest {
    /// Reads `manifest.txt` in a replay folder, and no other file.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("manifest.txt");
        let bytes = read_within(&path, limits::TEXT_BYTES)
            .map_err(|error| error.help("a replay folder holds `manifest.txt`, `args.bin` and `alloc-N.bin`"))?;
        Self::parse(&Source::decode(path, bytes))
    }

    /// Reads a manifest's text.
    pub fn parse(source: &Source) -> Result<Self> {
        let lines = lines(source)?;
        let only = |keyword: &str| match lines.iter().filter(|line| line.keyword == keyword).collect::<Vec<_>>()[..] {
            [line] => Ok(line),
            [] => Err(Error::in_file(source.path(), format_args!("there is no `{keyword}` line"))),
            [_, second, ..] => Err(second.error(format!("a second `{keyword}` line"))),
        };
        let (kernel, launch) = (only("kernel")?, only("launch")?);
        let shape =
            |first| Ok::<_, Error>([launch.number(first)?, launch.number(first + 1)?, launch.number(first + 2)?]);
        let mut manifest = Self {
            kernel: kernel.words[0].to_owned(),
            grid: shape(0)?,
            block: shape(3)?,
            shared: launch.number(6)?,
            args_size: only("args")?.number(0)?,
            place: Some(source.place(kernel.span.start)),
            ..Self::default()
        };
        let mut sizes = HashMap::new();
        for line in lines.iter().filter(|line| line.keyword == "alloc") {
            let allocation = Allocation { number: line.number(0)?, base: line.number(1)?, size: line.number(2)? };
            if sizes.insert(allocation.number, allocation.size).is_some() {
                return Err(line.error(format!("a second allocation {}", allocation.number)));
            }
            manifest.allocations.push(allocation);
        }
        let mut taken = std::collections::BTreeSet::new();
        for line in lines.iter().filter(|line| matches!(line.keyword, "pointer" | "surface" | "texture")) {
            let at: u64 = line.number(0)?;
            if at.checked_add(8).is_none_or(|end| end > manifest.args_size) {
                return Err(line.error(format!("8 bytes at {at} end past the {} parameter bytes", manifest.args_size)));
            }
            if let Some(other) = taken.range(at.saturating_sub(7)..at + 8).next() {
                return Err(
                    line.error(format!("the 8 bytes at {at} overlap those that an earlier line puts at {other}"))
                );
            }
            taken.insert(at);
            match line.keyword {
                "surface" => manifest.surfaces.push(at),
                "texture" => manifest.textures.push(at),
                _ => manifest.pointers.push(line.pointer(at, &sizes)?),
            }
        }
        Ok(manifest)
    }

    /// The allocation of that number.
    pub fn allocation(&self, number: u32) -> Option<&Allocation> {
        self.allocations.iter().find(|allocation| allocation.number == number)
    }
}

struct Line<'a> {
    source: &'a Source,
    span: Range<usize>,
    keyword: &'a str,
    /// As many as the keyword's form has.
    words: Vec<&'a str>,
}

fn lines(source: &Source) -> Result<Vec<Line<'_>>> {
    let mut lines = Vec::new();
    for span in (1..).map_while(|number| source.line_range(number)) {
        let mut words = source.text()[span.clone()].split_whitespace();
        let Some(keyword) = words.next().filter(|word| !word.starts_with('#')) else { continue };
        let line = Line { source, span, keyword, words: words.collect() };
        let Some((_, form)) = FORMS.iter().find(|form| form.0 == keyword) else {
            let shown: String = keyword.chars().take(40).collect();
            return Err(line.error(format!("unknown line `{shown}`")).suggest(&shown, FORMS.map(|form| form.0)));
        };
        if line.words.len() != form.split(' ').count() {
            return Err(line.error(format!("expected `{keyword} {form}`")));
        }
        lines.push(line);
    }
    Ok(lines)
}

impl Line<'_> {
    fn error(&self, message: String) -> Error {
        self.source.error(self.span.clone(), message)
    }

    fn number<T: TryFrom<u64>>(&self, index: usize) -> Result<T> {
        let bits = 8 * size_of::<T>();
        let error = || self.error(format!("`{}` is not an unsigned number of {bits} bits", self.words[index]));
        parse_number(self.words[index]).ok().and_then(|number| T::try_from(number).ok()).ok_or_else(error)
    }

    fn pointer(&self, at: u64, sizes: &HashMap<u32, u64>) -> Result<Pointer> {
        let (allocation, delta) = (self.number(1)?, self.number(2)?);
        match sizes.get(&allocation) {
            Some(&size) if delta <= size => Ok(Pointer { at, allocation, delta }),
            Some(size) => Err(self.error(format!("{delta} is past the {size} bytes of allocation {allocation}"))),
            None => Err(self.error(format!("there is no allocation {allocation}"))),
        }
    }
}
