//! Code objects: what is in one, and how it is laid into memory.

mod descriptor;
mod elf;
mod lines;
mod metadata;

pub(crate) use descriptor::UserSgpr;
pub(crate) use lines::Lines;
pub use metadata::{Argument, ArgumentKind, Kernel};

use crate::Memory;
use splice_arch::Arch;
use splice_support::{Error, Result};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A variable of a code object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// Its symbol.
    pub name: String,
    /// From the start of the loaded object.
    pub address: u64,
    /// In bytes.
    pub size: u64,
}

struct Segment {
    address: u64,
    size: u64,
    /// Where its first bytes lie in the file; the rest are zero.
    stored: Range<usize>,
    writable: bool,
    executable: bool,
}

pub(crate) struct Function {
    pub address: u64,
    pub size: u64,
}

struct Relocation {
    place: u64,
    target: u64,
    /// Whether the target moves with the object.
    relative: bool,
    /// The bytes of the target's address that are stored.
    part: Range<usize>,
}

#[derive(Default)]
struct Contents {
    path: PathBuf,
    arch: Arch,
    bytes: Vec<u8>,
    segments: Vec<Segment>,
    relocations: Vec<Relocation>,
    /// In order of address.
    functions: Vec<Function>,
    /// In order of name.
    variables: Vec<Variable>,
    kernels: Vec<Kernel>,
    /// DWARF's sections, and where each lies in the file.
    debug: Vec<(String, Range<usize>)>,
}

impl Contents {
    /// The bytes that it takes in memory.
    fn span(&self) -> u64 {
        self.segments.iter().map(|segment| segment.address + segment.size).max().unwrap_or(0)
    }

    /// The file's bytes from `address` to the end of their segment.
    fn stored(&self, address: u64) -> Option<&[u8]> {
        let segment = self.segments.iter().find(|segment| address.wrapping_sub(segment.address) < segment.size)?;
        self.bytes[segment.stored.clone()].get((address - segment.address) as usize..)
    }
}

/// A linked AMDGPU code object (`.hsaco`). Parsing one needs no emulator, and a clone is cheap.
#[derive(Clone)]
pub struct CodeObject(Arc<Contents>);

impl CodeObject {
    /// `path` is only the name that errors give.
    pub fn parse(path: impl AsRef<Path>, bytes: &[u8]) -> Result<Self> {
        let contents = elf::read(bytes).map_err(|cause| Error::in_file(path.as_ref(), cause))?;
        Ok(Self(Arc::new(Contents { path: path.as_ref().into(), ..contents })))
    }

    /// The target that it was compiled for.
    pub fn arch(&self) -> Arch {
        self.0.arch
    }

    /// In the order of its metadata.
    pub fn kernels(&self) -> &[Kernel] {
        &self.0.kernels
    }

    /// The kernel of this name. The error suggests the nearest one.
    pub fn kernel(&self, name: &str) -> Result<&Kernel> {
        let names = self.kernels().iter().map(|kernel| &kernel.name);
        let found = self.kernels().iter().find(|kernel| kernel.name == name);
        found.ok_or_else(|| self.error(format!("no kernel `{name}`")).suggest(name, names))
    }

    /// In order of name.
    pub fn variables(&self) -> &[Variable] {
        &self.0.variables
    }

    /// The variable with this symbol.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        let index = self.variables().binary_search_by(|variable| variable.name.as_str().cmp(name));
        index.ok().map(|index| &self.variables()[index])
    }

    /// The value that a 32-bit variable starts with, such as `KERNEL.block_x_factor`.
    pub fn initial_u32(&self, name: &str) -> Option<u32> {
        let variable = self.variable(name).filter(|variable| variable.size == 4)?;
        let stored = self.0.stored(variable.address).and_then(|bytes| bytes.first_chunk());
        Some(stored.map_or(0, |bytes| u32::from_le_bytes(*bytes)))
    }

    pub(crate) fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::in_file(&self.0.path, cause)
    }

    pub(crate) fn functions(&self) -> &[Function] {
        &self.0.functions
    }

    /// Where the function that starts at `address` ends, if its symbol says.
    pub(crate) fn end_of_function(&self, address: u64) -> Option<u64> {
        let index = self.functions().binary_search_by_key(&address, |function| function.address).ok()?;
        Some(self.functions()[index].size).filter(|&size| size > 0).map(|size| address.saturating_add(size))
    }

    /// The address and the bytes of each executable segment.
    pub(crate) fn code(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let executable = self.0.segments.iter().filter(|segment| segment.executable);
        executable.map(|segment| (segment.address, &self.0.bytes[segment.stored.clone()]))
    }

    pub(crate) fn debug_section(&self, name: &str) -> &[u8] {
        let section = self.0.debug.iter().find(|(known, _)| known == name);
        section.and_then(|(_, range)| self.0.bytes.get(range.clone())).unwrap_or_default()
    }

    /// Copies the object into a new allocation, relocates it there and gives its address.
    pub(crate) fn place(&self, memory: &mut Memory) -> Result<u64> {
        let Contents { path, bytes, segments, relocations, .. } = &*self.0;
        let name = format!("the code and variables of {}", path.file_name().unwrap_or_default().display());
        let base = memory.allocate(&name, self.0.span())?;
        for segment in segments {
            memory.write(base + segment.address, &bytes[segment.stored.clone()])?;
        }
        for Relocation { place, target, relative, part } in relocations {
            let address = target.wrapping_add(if *relative { base } else { 0 });
            memory.write(base + place, &address.to_le_bytes()[part.clone()])?;
        }
        let writable = segments.iter().filter(|segment| segment.writable).map(|segment| segment.address).min();
        memory.protect(base, writable.map_or(0..0, |start| start..self.0.span()))?;
        Ok(base)
    }
}

impl std::fmt::Debug for CodeObject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "CodeObject({}, {})", self.0.path.display(), self.arch())
    }
}
