//! Image and sampler descriptors, and the objects in which HIP keeps them. Texels lie in plain rows, with no tiling.

use super::{AddressMode, Channel, Filter, Format, Image, Sampler};
use crate::fault::Stop;
use splice_support::{Error, Result};

const MAX_SIZE: [u32; 3] = [16384, 16384, 8192];
const ADDRESS_MODES: [(AddressMode, u32); 4] =
    [(AddressMode::Wrap, 0), (AddressMode::Mirror, 1), (AddressMode::Clamp, 2), (AddressMode::Border, 6)];

/// In word 3 of an image descriptor.
const TYPE_2D: u32 = 9 << 28;
const TYPE_3D: u32 = 10 << 28;
/// In word 0 of a sampler descriptor.
const UNNORMALIZED: u32 = 1 << 15;
/// In its word 2.
const MAGNIFIES_LINEARLY: u32 = 1 << 20;
const MINIFIES_LINEARLY: u32 = 1 << 22;

/// Where word 1 holds the format.
fn format_shift(generation: u8) -> u32 {
    if generation >= 12 { 17 } else { 20 }
}

/// For each value of a result, three bits: 0 and 1 are themselves, and 4 to 7 are the stored channels.
#[derive(Clone, Copy)]
pub(super) struct Swizzle(pub u32);

impl Swizzle {
    pub fn of(format: Format) -> Self {
        Self((0..4).map(|index| if index < format.channels { 4 + index } else { index / 3 } << (3 * index)).sum())
    }

    pub fn apply(self, channel: Channel, stored: [u32; 4]) -> [u32; 4] {
        [0, 3, 6, 9].map(|shift| match self.0 >> shift & 7 {
            1 if channel.is_float() => 1f32.to_bits(),
            selector @ 4.. => stored[selector as usize - 4],
            constant => constant & 1,
        })
    }
}

fn format(number: u32) -> Result<Format, Stop> {
    Format::numbered(number).ok_or_else(|| Stop::unsupported(&format!("the texel format {number}")))
}

/// What the last word of a buffer descriptor says of its elements.
pub(super) fn buffer(generation: u8, word: u32) -> Result<(Format, Swizzle), Stop> {
    let split =
        || Format::numbered_apart(word >> 15 & 15, word >> 12 & 7).ok_or_else(|| Stop::unsupported("this format"));
    Ok((if generation >= 11 { format(word >> 12 & 63)? } else { split()? }, Swizzle(word & 0xfff)))
}

/// None for a null descriptor, which reads as zero and takes no stores.
pub(super) fn image(generation: u8, words: [u32; 8]) -> Result<Option<(Image, Swizzle)>, Stop> {
    let number = words[1] >> format_shift(generation) & 0xff;
    if number == 0 {
        return Ok(None);
    }
    let size =
        [words[1] >> 30 | (words[2] & 0xfff) << 2, words[2] >> 14 & 0x3fff, words[4] & 0x1fff].map(|last| last + 1);
    let address = (u64::from(words[1] & 0xff) << 32 | u64::from(words[0])) << 8;
    Ok(Some((Image { address, size, format: format(number)? }, Swizzle(words[3] & 0xfff))))
}

pub(super) fn sampler(words: [u32; 4]) -> Result<Sampler, Stop> {
    let mode = |axis: u32| {
        ADDRESS_MODES.iter().find(|(_, number)| *number == words[0] >> (3 * axis) & 7).map(|(mode, _)| *mode)
    };
    let (Some(x), Some(y), Some(z)) = (mode(0), mode(1), mode(2)) else {
        return Err(Stop::unsupported("this address mode"));
    };
    let filter = if words[2] & MAGNIFIES_LINEARLY != 0 { Filter::Linear } else { Filter::Point };
    Ok(Sampler { filter, address: [x, y, z], normalized: words[0] & UNNORMALIZED == 0 })
}

/// The outcomes that pass a sampler's depth comparison: a bit each for less, equal and greater.
pub(super) fn comparison(words: [u32; 4]) -> u32 {
    words[0] >> 12 & 7
}

/// The words of a texture object, or without a sampler those of a surface object.
pub(crate) fn object(generation: u8, image: &Image, sampler: Option<&Sampler>) -> Result<Vec<u32>> {
    let Image { address, size: size @ [width, height, depth], format } = *image;
    let number = format
        .number()
        .ok_or_else(|| Error::new(format!("an image has 1, 2 or 4 channels, not {}", format.channels)))?;
    if size.iter().zip(MAX_SIZE).any(|(&size, limit)| size == 0 || size > limit) {
        return Err(Error::new(format!("an image of {size:?} texels is empty or past the limit of {MAX_SIZE:?}")));
    } else if address % 256 != 0 {
        return Err(Error::new(format!("an image cannot start at {address:#x}: that is no multiple of 256")));
    }
    let descriptor = [
        (address >> 8) as u32,
        (address >> 40) as u32 | number << format_shift(generation) | (width - 1) << 30,
        (width - 1) >> 2 | (height - 1) << 14,
        Swizzle::of(format).0 | if depth > 1 { TYPE_3D } else { TYPE_2D },
        depth - 1,
        0,
        0,
        0,
    ];
    // The runtime adds HSA's numbers for the channel type and for the order (R, RG or RGBA), and the width.
    let added = [hsa_channel_type(format.channel), [1, 3, 8][format.channels as usize / 2], width, 0];
    Ok(descriptor.into_iter().chain(added).chain(sampler.into_iter().flat_map(sampler_words)).collect())
}

fn hsa_channel_type(channel: Channel) -> u32 {
    match channel {
        Channel::Snorm8 => 0,
        Channel::Snorm16 => 1,
        Channel::Unorm8 => 2,
        Channel::Unorm16 => 3,
        Channel::Sint8 => 8,
        Channel::Sint16 => 9,
        Channel::Sint32 => 10,
        Channel::Uint8 => 11,
        Channel::Uint16 => 12,
        Channel::Uint32 => 13,
        Channel::Float16 => 14,
        Channel::Float32 => 15,
    }
}

/// A sampler descriptor, in the slot of eight words that HIP gives it.
fn sampler_words(Sampler { filter, address, normalized }: &Sampler) -> [u32; 8] {
    let number = |mode| ADDRESS_MODES.iter().find(|(known, _)| known == mode).map_or(0, |(_, number)| *number);
    let modes = address.iter().rev().fold(0, |modes, mode| modes << 3 | number(mode));
    let filters = if *filter == Filter::Linear { MAGNIFIES_LINEARLY | MINIFIES_LINEARLY } else { 0 };
    [modes | if *normalized { 0 } else { UNNORMALIZED }, 0, filters, 0, 0, 0, 0, 0]
}
