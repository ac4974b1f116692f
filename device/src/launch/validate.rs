//! What must hold of a [`LaunchFile`] before any device sees it, whether it was read or made in memory.

use super::{Argument, Block, Buffer, Image, Launch, LaunchFile, Value};
use splice_support::{Error, Place, Result};
use std::collections::HashSet;

/// The most that a launch file may ask for.
pub mod limits {
    /// The name of a buffer or an image, which becomes part of the name of a file.
    pub const NAME_BYTES: usize = 200;
    /// The text of a launch file or a replay's manifest.
    pub const TEXT_BYTES: u64 = splice_support::Source::TOML_BYTES;
    /// A PTX file or a code object.
    pub const MODULE_BYTES: u64 = splice_support::Source::BYTES;
    /// One buffer or image.
    pub const BUFFER_BYTES: u64 = 16 << 30;
    /// All buffers and images together.
    pub const MEMORY_BYTES: u64 = 64 << 30;
    /// Buffers and images together.
    pub const ALLOCATIONS: usize = 4096;
    /// An image's width or height, which is what AMD's image descriptors hold.
    pub const IMAGE_SIDE: u32 = 16384;
    /// One argument: CUDA's limit for all of a kernel's parameters.
    pub const ARGUMENT_BYTES: u64 = splice_arch::MOST_PARAMETER_BYTES;
    /// The value of one module variable.
    pub const VARIABLE_BYTES: u64 = 1 << 26;
    /// All structs together, in arguments and in variables.
    pub const STRUCT_BYTES: u64 = 1 << 30;
    /// In x, y and z together.
    pub const THREADS_PER_BLOCK: u64 = splice_arch::MOST_THREADS as u64;
    /// In x, y and z, as in CUDA.
    pub const GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
    /// In one launch.
    pub const THREADS: u64 = u32::MAX as u64;
    /// Dynamic shared memory. Every device has a lower limit of its own.
    pub const SHARED_BYTES: u32 = 1 << 20;
}

impl LaunchFile {
    /// Checks names, sizes and shapes, and reports every fault at once.
    pub(crate) fn validate(&self) -> Result<()> {
        self.check_count(self.buffers.len() + self.images.len())?;
        let mut faults = Vec::new();
        let mut note = |place: &Option<Place>, result: Result<(), String>| {
            faults.extend(result.err().map(|message| self.error(place, message)));
        };
        let mut names = HashSet::new();
        for buffer in &self.buffers {
            note(&buffer.place, check_name(&buffer.name, &mut names).and_then(|()| buffer.check()));
        }
        for image in &self.images {
            note(&image.place, check_name(&image.name, &mut names).and_then(|()| image.check()));
        }
        for variable in &self.variables {
            note(&variable.place, self.check_argument(&variable.value));
        }
        for launch in &self.launches {
            note(&launch.place, launch.check());
            note(&launch.place, launch.args.iter().try_for_each(|argument| self.check_argument(argument)));
        }
        Error::collect(faults)?;
        let total: u64 = self.buffers.iter().map(|buffer| buffer.size).chain(self.images.iter().map(Image::size)).sum();
        if total > limits::MEMORY_BYTES {
            let message = format!("{total} bytes of buffers and images are past the limit of {}", limits::MEMORY_BYTES);
            return Err(self.error(&None, message));
        }
        if self.launches.is_empty() {
            let error = self.error(&None, "there is no launch");
            return Err(error.help("add a `[[launch]]` with `kernel`, `grid`, `block` and `args`"));
        }
        Ok(())
    }

    pub(super) fn check_count(&self, allocations: usize) -> Result<()> {
        if allocations > limits::ALLOCATIONS {
            let message = format!("{allocations} buffers and images are past the limit of {}", limits::ALLOCATIONS);
            return Err(self.error(&None, message));
        }
        Ok(())
    }

    fn check_argument(&self, argument: &Argument) -> Result<(), String> {
        if let Argument::Block(block) | Argument::Packed(block) = argument {
            block.check()?;
        }
        argument.values().into_iter().try_for_each(|(_, value)| self.check_value(value)).map_err(|e| e.to_string())
    }

    pub(super) fn check_value(&self, value: &Value) -> Result<()> {
        match value {
            Value::Scalar(_) => Ok(()),
            Value::Texture(name) | Value::Surface(name) => self.known_image(name).map(drop),
            // A pointer to the end of a buffer is one that programs do pass.
            Value::Pointer { buffer, offset } => match self.known_buffer(buffer)?.size {
                size if *offset <= size => Ok(()),
                size => {
                    Err(Error::new(format!("offset {offset} is past the end of `{buffer}`, which has {size} bytes")))
                }
            },
        }
    }

    pub(super) fn known_buffer(&self, name: &str) -> Result<&Buffer> {
        self.buffer(name).ok_or_else(|| match self.image(name) {
            Some(_) => Error::new(format!("`{name}` is an image, not a buffer")),
            None => Error::new(format!("unknown buffer `{name}`"))
                .suggest(name, self.buffers.iter().map(|buffer| &buffer.name)),
        })
    }

    pub(super) fn known_image(&self, name: &str) -> Result<&Image> {
        self.image(name).ok_or_else(|| match self.buffer(name) {
            Some(_) => Error::new(format!("`{name}` is a buffer, not an image")),
            None => {
                Error::new(format!("unknown image `{name}`")).suggest(name, self.images.iter().map(|image| &image.name))
            }
        })
    }
}

/// Names become the names of output files, so they must be unique and must not reach outside a folder.
fn check_name<'a>(name: &'a str, taken: &mut HashSet<&'a str>) -> Result<(), String> {
    if name.is_empty()
        || name.len() > limits::NAME_BYTES
        || name.contains(['/', '\\'])
        || name.contains(char::is_control)
    {
        return Err(format!("{name:?} cannot name a buffer or an image, since it cannot name a file"));
    }
    if taken.insert(name) { Ok(()) } else { Err(format!("two buffers or images are named `{name}`")) }
}

impl Buffer {
    fn check(&self) -> Result<(), String> {
        let Self { name, size, content, .. } = self;
        if *size > limits::BUFFER_BYTES {
            return Err(format!("buffer `{name}` has {size} bytes, past the limit of {}", limits::BUFFER_BYTES));
        }
        if content.len() as u64 > *size {
            return Err(format!("the file of buffer `{name}` has {} bytes, but its `size` is {size}", content.len()));
        }
        Ok(())
    }
}

impl Image {
    fn check(&self) -> Result<(), String> {
        let Self { name, width, height, content, .. } = self;
        if ![width, height].iter().all(|side| (1..=limits::IMAGE_SIDE).contains(side)) {
            let limit = limits::IMAGE_SIDE;
            return Err(format!(
                "image `{name}` is {width} x {height}; each side must be from 1 to the limit of {limit}"
            ));
        }
        if !content.is_empty() && content.len() as u64 != self.size() {
            return Err(format!(
                "the file of image `{name}` has {} bytes, but {width} x {height} texels of {} bytes are {}",
                content.len(),
                self.format.texel_size(),
                self.size()
            ));
        }
        Ok(())
    }
}

impl Launch {
    fn check(&self) -> Result<(), String> {
        let Self { grid, block, shared, .. } = self;
        let threads = self.threads_per_block();
        if self.blocks() == 0 || threads == 0 {
            return Err(format!("grid {grid:?} with block {block:?} has no threads"));
        }
        if threads > limits::THREADS_PER_BLOCK {
            return Err(format!("block {block:?} is past the limit of {} threads", limits::THREADS_PER_BLOCK));
        }
        if grid.iter().zip(limits::GRID).any(|(&size, limit)| size > limit) {
            return Err(format!("grid {grid:?} is past the limit of {:?}", limits::GRID));
        }
        if self.blocks().saturating_mul(threads) > limits::THREADS {
            return Err(format!("grid {grid:?} with block {block:?} is past the limit of {} threads", limits::THREADS));
        }
        if *shared > limits::SHARED_BYTES {
            return Err(format!("{shared} bytes of shared memory are past the limit of {}", limits::SHARED_BYTES));
        }
        Ok(())
    }
}

impl Block {
    pub(crate) fn check(&self) -> Result<(), String> {
        let mut spans: Vec<_> =
            self.fields.iter().map(|field| field.at..field.at.saturating_add(field.value.size())).collect();
        spans.sort_by_key(|span| span.start);
        if let Some(span) = spans.iter().find(|span| span.end > self.bytes.len()) {
            return Err(format!("the field at {} ends past the struct's {} bytes", span.start, self.bytes.len()));
        }
        match spans.windows(2).find(|pair| pair[0].end > pair[1].start) {
            Some(pair) => Err(format!("the fields at {} and {} overlap", pair[0].start, pair[1].start)),
            None => Ok(()),
        }
    }
}
