//! d4r's replays: one launch captured from a running program, with the memory that it was given.

mod dump;
mod manifest;

pub use dump::{DumpKind, DumpName, DumpShape};
pub use manifest::{Allocation, Manifest, Pointer};

use crate::files::read_within;
use crate::{Argument, Block, Buffer, Element, Expectation, Field, Image, Launch, LaunchFile, Value, limits};
use splice_support::{Error, Result, regular_length, require_length};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A folder `replay-%06u-KERNEL` with `manifest.txt`, `args.bin` and `alloc-N.bin`.
#[derive(Clone, Debug)]
pub struct Replay {
    folder: PathBuf,
    manifest: Manifest,
}

type Dump = (DumpName, PathBuf);

impl Replay {
    /// Reads the folder's manifest, and no other file yet.
    pub fn read(folder: &Path) -> Result<Self> {
        Ok(Self { folder: folder.to_owned(), manifest: Manifest::read(folder)? })
    }

    /// What its `manifest.txt` says.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The name of an allocation's buffer in [`Replay::launch_file`].
    pub fn buffer_name(allocation: u32) -> String {
        format!("alloc-{allocation}")
    }

    /// The same launch as a launch file, with no module and no expectation.
    ///
    /// A replay holds no images, so they come from the folder `dumps`, or else from dumps inside or beside the replay.
    /// A texture takes its dump's contents. A surface takes only the shape, since the dump holds the launch's result.
    pub fn launch_file(&self, dumps: Option<&Path>) -> Result<LaunchFile> {
        let manifest = &self.manifest;
        let mut file = LaunchFile::new(&self.folder);
        file.inputs.push(self.folder.join("manifest.txt"));
        let bytes = self.part("args.bin", manifest.args_size, limits::ARGUMENT_BYTES, &mut file)?;
        let mut block = Block { bytes, fields: Vec::new() };
        let mut room = limits::MEMORY_BYTES;
        for allocation in &manifest.allocations {
            let name = Self::buffer_name(allocation.number);
            let limit = room.min(limits::BUFFER_BYTES);
            let content = self.part(&format!("{name}.bin"), allocation.size, limit, &mut file)?;
            room -= allocation.size;
            file.buffers.push(Buffer::holding(name, content));
        }
        block.fields.extend(manifest.pointers.iter().map(|pointer| Field {
            at: pointer.at as usize,
            value: Value::Pointer { buffer: Self::buffer_name(pointer.allocation), offset: pointer.delta },
        }));
        self.add_images(dumps, &mut block, &mut file)?;
        let mut launch = Launch::new(&manifest.kernel, manifest.grid, manifest.block, vec![Argument::Packed(block)]);
        (launch.shared, launch.place) = (manifest.shared, manifest.place.clone());
        file.launches.push(launch);
        file.validate()?;
        Ok(file)
    }

    /// That each allocation and surface ends as this launch's dump of it.
    pub fn expectations(&self, dumps: Option<&Path>) -> Result<Vec<Expectation>> {
        let mut expectations = Vec::new();
        for (name, path) in self.dumps(dumps)? {
            let pointer = self.manifest.pointers.iter().find(|pointer| pointer.at == name.argument);
            let (memory, element, size) = match (name.kind, pointer, name.image()) {
                (DumpKind::Buffer, Some(pointer), _) => {
                    let size = self.manifest.allocation(pointer.allocation).map(|allocation| allocation.size);
                    (Self::buffer_name(pointer.allocation), Element::U8, size)
                }
                (DumpKind::Surface, _, Some((width, height, format))) => {
                    let image = Image::zeroed(image_name(name.kind, name.argument), width, height, format);
                    (image.name.clone(), format.element(), Some(image.size()))
                }
                _ => continue,
            };
            expectations.push(Expectation { size, ..Expectation::new(memory, path, element) });
        }
        if expectations.is_empty() {
            let message = format!("no dump of a buffer or a surface of `{}` was found", self.manifest.kernel);
            return Err(Error::in_file(dumps.unwrap_or(&self.folder), message));
        }
        Ok(expectations)
    }

    fn part(&self, name: &str, size: u64, limit: u64, file: &mut LaunchFile) -> Result<Vec<u8>> {
        let path = self.folder.join(name);
        let bytes = read_exactly(&path, size, limit, "the manifest")?;
        file.inputs.push(path);
        Ok(bytes)
    }

    fn add_images(&self, folder: Option<&Path>, block: &mut Block, file: &mut LaunchFile) -> Result<()> {
        let textures = self.manifest.textures.iter().map(|&at| (DumpKind::Texture, at));
        let handles = textures.chain(self.manifest.surfaces.iter().map(|&at| (DumpKind::Surface, at)));
        // A null handle stays null: it has no image, and kernels test for it.
        let handles: Vec<_> = handles.filter(|&(_, at)| block.bytes[at as usize..][..8] != [0; 8]).collect();
        let dumps = if handles.is_empty() { Vec::new() } else { self.dumps(folder)? };
        for (kind, at) in handles {
            let Some((dump, path)) = dumps.iter().find(|(dump, _)| (dump.kind, dump.argument) == (kind, at)) else {
                let (kind, kernel) = (kind.name(), &self.manifest.kernel);
                let message = format!("a replay holds no images, and no dump of the {kind} at offset {at} was found");
                return Err(Error::in_file(&self.folder, message).help(format!(
                    "put `launch-N-{kernel}-arg{at:03}-{kind}-WxHxC-fmtF.bin` in or beside the replay's folder, \
                     or name its folder with `--dumps`"
                )));
            };
            let unknown = || Error::in_file(path, "no image format has these channels and this format number");
            let (width, height, format) = dump.image().ok_or_else(unknown)?;
            let mut image = Image::zeroed(image_name(kind, at), width, height, format);
            let content = read_exactly(path, image.size(), limits::BUFFER_BYTES, "its name")?;
            let value = if kind == DumpKind::Texture {
                image.content = Arc::new(content);
                Value::Texture(image.name.clone())
            } else {
                Value::Surface(image.name.clone())
            };
            block.fields.push(Field { at: at as usize, value });
            file.inputs.push(path.clone());
            file.images.push(image);
        }
        Ok(())
    }

    /// The dumps of one launch of this kernel: the only one, or the one with the replay's number.
    fn dumps(&self, folder: Option<&Path>) -> Result<Vec<Dump>> {
        let of_kernel = |folder: &Path| {
            let mut dumps = DumpName::list(folder)?;
            dumps.retain(|(name, _)| name.kernel == self.manifest.kernel);
            Ok::<_, Error>(dumps)
        };
        let mut dumps = of_kernel(folder.unwrap_or(&self.folder))?;
        if dumps.is_empty() && folder.is_none() {
            dumps = of_kernel(&self.folder.join(".."))?;
        }
        let mut launches: Vec<u32> = dumps.iter().map(|(name, _)| name.launch).collect();
        launches.dedup();
        if launches.len() > 1 {
            let number = self.number().filter(|number| launches.contains(number)).ok_or_else(|| {
                let message = format!("there are dumps of launches {launches:?}, and none has this replay's number");
                Error::in_file(&self.folder, message).help("give `--dumps` a folder with the dumps of one launch")
            })?;
            dumps.retain(|(name, _)| name.launch == number);
        }
        Ok(dumps)
    }

    fn number(&self) -> Option<u32> {
        let folder = self.folder.canonicalize().ok()?;
        folder.file_name()?.to_str()?.strip_prefix("replay-")?.split('-').next()?.parse().ok()
    }
}

fn image_name(kind: DumpKind, at: u64) -> String {
    format!("{}-{at}", kind.name())
}

fn read_exactly(path: &Path, size: u64, limit: u64, witness: &str) -> Result<Vec<u8>> {
    require_length(path, regular_length(path)?, size, witness)?;
    read_within(path, limit)
}
