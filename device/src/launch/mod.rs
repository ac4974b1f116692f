//! A launch file in memory: buffers, images, launches and expectations. Everything in it may be edited;
//! it is checked again before a device takes it.

mod argument;
mod image;
mod read;
mod syntax;
mod validate;
mod write;

pub use argument::{Argument, Block, Field, Scalar, Value};
pub use image::{Address, Filter, Format, Image};
pub use syntax::schema;
pub use validate::limits;

use crate::Expectation;
use splice_support::{Error, Place, Result};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Cloning it shares the contents of its buffers and images.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LaunchFile {
    /// The launch file or the replay folder, for messages.
    pub path: PathBuf,
    /// PTX or a code object. A replay names none.
    pub module: Option<PathBuf>,
    pub buffers: Vec<Buffer>,
    pub images: Vec<Image>,
    /// Set once, before the first launch.
    pub variables: Vec<Variable>,
    /// Run in order, over the same memory and module variables.
    pub launches: Vec<Launch>,
    pub expectations: Vec<Expectation>,
    /// Every file that was read to make this.
    pub inputs: Vec<PathBuf>,
}

/// One `[buffers.NAME]`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Buffer {
    pub name: String,
    pub size: u64,
    /// Its first bytes; the rest start as zero.
    pub content: Arc<Vec<u8>>,
    pub place: Option<Place>,
}

/// A `.global` or `.const` variable of the module, and the value that its first bytes take.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variable {
    pub name: String,
    pub value: Argument,
    pub place: Option<Place>,
}

/// One `[[launch]]`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    pub kernel: String,
    /// In blocks.
    pub grid: [u32; 3],
    /// In threads.
    pub block: [u32; 3],
    /// Dynamic shared memory, in bytes.
    pub shared: u32,
    pub args: Vec<Argument>,
    pub place: Option<Place>,
}

impl LaunchFile {
    /// One with nothing in it.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// Reads a launch file, or a replay folder, and the contents of its buffers and images.
    pub fn read(path: &Path) -> Result<Self> {
        Self::open(path, None, None)
    }

    /// As [`LaunchFile::read`], with another module, and the folder of dumps that supplies a replay's images.
    pub fn open(path: &Path, module: Option<&Path>, dumps: Option<&Path>) -> Result<Self> {
        let mut file = match dumps {
            _ if path.is_dir() => crate::Replay::read(path)?.launch_file(dumps)?,
            None => read::launch_file(path)?,
            Some(_) => return Err(Error::in_file(path, "is not a replay folder, so it takes no images from dumps")),
        };
        if let Some(module) = module {
            file.inputs.extend(file.module.replace(module.to_owned()));
        }
        Ok(file)
    }

    /// Its inputs, its module and its expected files: all that an output must not replace.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let expected = self.expectations.iter().map(|expectation| &expectation.file);
        self.inputs.iter().chain(&self.module).chain(expected).map(PathBuf::as_path)
    }

    /// The buffer of that name.
    pub fn buffer(&self, name: &str) -> Option<&Buffer> {
        self.buffers.iter().find(|buffer| buffer.name == name)
    }

    /// The image of that name.
    pub fn image(&self, name: &str) -> Option<&Image> {
        self.images.iter().find(|image| image.name == name)
    }

    /// The size and the first bytes of a buffer or an image, which share one set of names.
    pub fn initial(&self, name: &str) -> Option<(u64, &[u8])> {
        let buffer = self.buffer(name).map(|buffer| (buffer.size, &buffer.content[..]));
        buffer.or_else(|| self.image(name).map(|image| (image.size(), &image.content[..])))
    }

    /// The kernels that are launched, each once, in the order of their first launches.
    pub fn kernels(&self) -> Vec<&str> {
        let mut seen = std::collections::HashSet::new();
        self.launches.iter().map(|launch| launch.kernel.as_str()).filter(|name| seen.insert(*name)).collect()
    }

    /// A fault of the part that was read at `place`, or of the file as a whole if that part was made in memory.
    pub fn error(&self, place: &Option<Place>, message: impl Into<String>) -> Error {
        match place {
            Some(place) => Error::new(message).at(place.clone()),
            None => Error::in_file(&self.path, message.into()),
        }
    }
}

impl Buffer {
    /// One of `size` zero bytes.
    pub fn zeroed(name: impl Into<String>, size: u64) -> Self {
        Self { name: name.into(), size, content: Arc::default(), place: None }
    }

    /// One of exactly these bytes.
    pub fn holding(name: impl Into<String>, content: Vec<u8>) -> Self {
        Self { name: name.into(), size: content.len() as u64, content: Arc::new(content), place: None }
    }
}

impl Variable {
    /// One that no file states.
    pub fn new(name: impl Into<String>, value: impl Into<Argument>) -> Self {
        Self { name: name.into(), value: value.into(), place: None }
    }
}

impl Launch {
    /// One with no dynamic shared memory.
    pub fn new(kernel: impl Into<String>, grid: [u32; 3], block: [u32; 3], args: Vec<Argument>) -> Self {
        Self { kernel: kernel.into(), grid, block, shared: 0, args, place: None }
    }

    /// In the whole grid.
    pub fn blocks(&self) -> u64 {
        product(self.grid)
    }

    /// As the launch file gives them, before any widening for a wave of 64.
    pub fn threads_per_block(&self) -> u64 {
        product(self.block)
    }
}

fn product(shape: [u32; 3]) -> u64 {
    shape.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}
