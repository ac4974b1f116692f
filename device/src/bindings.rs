//! Places a launch file's buffers and images on a device, and turns its arguments into bytes.

use crate::backend::{Backend, Dispatch, Storage, View};
use crate::files::zeroed;
use crate::{Argument, Filter, Image, Launch, LaunchFile, Signature, Value};
use splice_support::{Error, Result};
use std::collections::HashMap;
use std::sync::Arc;

/// A buffer or an image on a device.
pub(crate) struct Placed {
    pub name: String,
    pub size: u64,
    /// The first bytes that the host put there.
    pub initial: Arc<Vec<u8>>,
    pub storage: Storage,
}

pub(crate) struct Bindings {
    /// The buffers, then the images.
    pub placed: Vec<Placed>,
    numbers: HashMap<String, usize>,
    views: HashMap<(String, View), u64>,
}

impl Bindings {
    /// `image_instructions` is false where kernels sample in software, from linear memory.
    pub fn new(backend: &mut dyn Backend, file: &LaunchFile, image_instructions: bool) -> Result<Self> {
        let mut bindings = Self { placed: Vec::new(), numbers: HashMap::new(), views: HashMap::new() };
        for buffer in &file.buffers {
            let address = backend.allocate(&buffer.name, buffer.size);
            let storage = Storage::Linear(address.map_err(|cause| file.error(&buffer.place, cause.to_string()))?);
            backend.write(storage, &buffer.content)?;
            bindings.add(Placed {
                name: buffer.name.clone(),
                size: buffer.size,
                initial: buffer.content.clone(),
                storage,
            });
        }
        for image in &file.images {
            let added = bindings.add_image(backend, image, image_instructions);
            added.map_err(|cause| file.error(&image.place, cause.to_string()))?;
        }
        Ok(bindings)
    }

    fn add(&mut self, placed: Placed) {
        self.numbers.insert(placed.name.clone(), self.placed.len());
        self.placed.push(placed);
    }

    fn add_image(&mut self, backend: &mut dyn Backend, image: &Image, image_instructions: bool) -> Result<()> {
        let (storage, handles) = if image_instructions {
            let storage = backend.create_image(image)?;
            let texture = backend.create_view(image, storage, View::Texture)?;
            (storage, [texture, backend.create_view(image, storage, View::Surface)?])
        } else {
            let texels = backend.allocate(&image.name, image.size())?;
            let object = software_object(image, texels);
            let handle = backend.allocate(&format!("the handle of {}", image.name), object.len() as u64)?;
            backend.write(Storage::Linear(handle), &object)?;
            (Storage::Linear(texels), [handle; 2])
        };
        let zeros = zeroed(if image.content.is_empty() { image.size() } else { 0 })?;
        backend.write(storage, if zeros.is_empty() { &image.content } else { &zeros })?;
        self.views
            .extend([View::Texture, View::Surface].map(|view| (image.name.clone(), view)).into_iter().zip(handles));
        self.add(Placed { name: image.name.clone(), size: image.size(), initial: image.content.clone(), storage });
        Ok(())
    }

    pub fn get(&self, name: &str) -> Result<&Placed> {
        self.number(name).map(|number| &self.placed[number])
    }

    pub fn get_mut(&mut self, name: &str) -> Result<&mut Placed> {
        self.number(name).map(|number| &mut self.placed[number])
    }

    fn number(&self, name: &str) -> Result<usize> {
        let unknown = || Error::new(format!("unknown buffer `{name}`")).suggest(name, self.numbers.keys());
        self.numbers.get(name).copied().ok_or_else(unknown)
    }

    /// A launch as a device takes it.
    pub fn dispatch(&self, launch: &Launch, signature: &Signature) -> Result<Dispatch> {
        let mut arguments = vec![0; signature.size()];
        for (argument, offset) in launch.args.iter().zip(signature.offsets(&launch.args).map_err(Error::new)?) {
            // Packed bytes may end in padding that lies past the last parameter.
            arguments[offset..].iter_mut().zip(self.encode(argument)?).for_each(|(to, byte)| *to = byte);
        }
        let [x, y, z] = launch.block;
        let (kernel, block) = (launch.kernel.clone(), [x * signature.block_x_factor, y, z]);
        Ok(Dispatch { kernel, grid: launch.grid, block, shared: launch.shared, arguments })
    }

    /// The bytes of an argument of the launch file that these are the bindings of.
    pub fn encode(&self, argument: &Argument) -> Result<Vec<u8>> {
        let mut bytes = match argument {
            Argument::Value(value) => vec![0; value.size()],
            Argument::Block(block) | Argument::Packed(block) => block.bytes.clone(),
        };
        for (at, value) in argument.values() {
            let view = |image: &String, view| self.views[&(image.clone(), view)].to_le_bytes().into();
            let encoded: Vec<u8> = match value {
                Value::Scalar(scalar) => scalar.bytes(),
                Value::Texture(image) => view(image, View::Texture),
                Value::Surface(image) => view(image, View::Surface),
                Value::Pointer { buffer, offset } => match self.get(buffer)?.storage {
                    Storage::Linear(address) => (address + offset).to_le_bytes().into(),
                    Storage::Array(_) => return Err(Error::new(format!("`{buffer}` has no address"))),
                },
            };
            bytes[at..at + encoded.len()].copy_from_slice(&encoded);
        }
        Ok(bytes)
    }
}

/// What a handle points at where translated code samples in software: the address of the texels, then as u32 the
/// width, height, bytes in a row, format, whether the filter is linear, address mode and whether it is normalized.
fn software_object(image: &Image, texels: u64) -> Vec<u8> {
    let words = [
        image.width,
        image.height,
        image.row_bytes() as u32,
        image.format as u32,
        (image.filter == Filter::Linear).into(),
        image.effective_address() as u32,
        image.normalized.into(),
        0,
    ];
    texels.to_le_bytes().into_iter().chain(words.into_iter().flat_map(u32::to_le_bytes)).collect()
}
