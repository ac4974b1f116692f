//! Textures and surfaces, as HIP lays their objects out.

mod access;
mod descriptor;
mod sample;
mod texel;

pub(crate) use access::{ImageAccess, Packing, Position, Target, Verb};
pub(crate) use descriptor::object;

/// How one channel of a texel is stored, and what a shader sees of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Channel {
    Unorm8,
    Snorm8,
    Uint8,
    Sint8,
    Unorm16,
    Snorm16,
    Uint16,
    Sint16,
    Float16,
    Uint32,
    Sint32,
    Float32,
}

/// How a texel is stored: its channels lie one after another, and are all of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub channel: Channel,
    /// 1, 2 or 4.
    pub channels: u32,
}

/// Texels in an allocation, with rows and slices packed tightly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    /// A multiple of 256, as the start of every allocation is.
    pub address: u64,
    /// Width, height and depth; 1 for a dimension that it does not have.
    pub size: [u32; 3],
    pub format: Format,
}

/// What a sample between the centres of texels gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    /// The texel that holds the point.
    #[default]
    Point,
    /// A blend of the nearest texels. Channels of integers are never blended.
    Linear,
}

/// What a sample outside the image gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AddressMode {
    /// The image repeats.
    Wrap,
    /// The image repeats, and every other copy is turned over.
    Mirror,
    /// The nearest texel at the edge.
    #[default]
    Clamp,
    /// Zeros.
    Border,
}

/// How a texture is sampled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    pub filter: Filter,
    /// For x, y and z.
    pub address: [AddressMode; 3],
    /// Whether coordinates run from 0 to 1, and do not count texels.
    pub normalized: bool,
}
