//! Images on a card: arrays, and the textures and surfaces over them.

use super::abi::{self, ArrayDescriptor, Handle, TextureDescriptor};
use super::functions::Array;
use super::library::{Failure, Vendor, out};
use super::owned::{Object, Owned};
use crate::backend::View;
use crate::{Address, Element, Filter, Image};

pub(super) fn create_array(owned: &mut Owned, image: &Image) -> Result<Array, Failure> {
    let channels = image.format.channels();
    let format = match image.format.element() {
        Element::U8 if channels == 1 => [abi::FORMAT_U8, abi::FORMAT_UNORM8_X1],
        Element::U8 => [abi::FORMAT_U8, abi::FORMAT_UNORM8_X4],
        Element::I8 => [abi::FORMAT_I8, abi::FORMAT_SNORM8_X4],
        Element::F16 => [abi::FORMAT_F16; 2],
        _ => [abi::FORMAT_F32; 2],
    };
    let descriptor = ArrayDescriptor {
        width: image.width as usize,
        height: image.height as usize,
        depth: 0,
        format: owned.context.vendor().pick(format),
        channels: channels as u32,
        flags: abi::ARRAY_SURFACE,
    };
    let library = owned.context.enter()?;
    let array = out(|array| library.create_array(array, &descriptor))?;
    Ok(owned.keep(array, Object::Array))
}

/// The handle that a kernel is given.
pub(super) fn create_view(owned: &mut Owned, image: &Image, array: Array, view: View) -> Result<u64, Failure> {
    let library = owned.context.enter()?;
    // HIP has no normalized arrays, and its surface of 8-bit channels would store integers. A texture object
    // starts with all that a surface object holds, and does describe the channels as normalized.
    let has_surface = library.vendor == Vendor::Cuda || image.format.element().is_float();
    let handle: Handle = if view == View::Surface && has_surface {
        owned.keep(library.surface(array)?, Object::Surface).into()
    } else {
        owned.keep(library.texture(array, &sampler(image))?, Object::Texture).into()
    };
    Ok(handle as u64)
}

fn sampler(image: &Image) -> TextureDescriptor {
    let address = match image.effective_address() {
        Address::Clamp => abi::ADDRESS_CLAMP,
        Address::Wrap => abi::ADDRESS_WRAP,
        Address::Mirror => abi::ADDRESS_MIRROR,
        Address::Border => abi::ADDRESS_BORDER,
    };
    let flag = |wanted: bool, flag| if wanted { flag } else { 0 };
    TextureDescriptor {
        address: [address; 3],
        filter: if image.filter == Filter::Linear { abi::FILTER_LINEAR } else { abi::FILTER_POINT },
        flags: flag(image.format.element().is_float(), abi::READ_AS_STORED)
            | flag(image.normalized, abi::NORMALIZED_COORDINATES),
        ..Default::default()
    }
}
