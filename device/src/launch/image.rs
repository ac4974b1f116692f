//! Two-dimensional images, which kernels reach as textures or surfaces.

use crate::Element;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use splice_support::Place;
use std::sync::Arc;

/// One `[images.NAME]`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Image {
    pub name: String,
    pub width: u32,
    pub height: u32,
    pub format: Format,
    /// Rows packed tightly; empty for an image that starts as zero.
    pub content: Arc<Vec<u8>>,
    pub filter: Filter,
    pub address: Address,
    /// Whether a texture's coordinates run from 0 to 1 rather than in texels.
    pub normalized: bool,
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    R32f,
    Rg32f,
    Rgba32f,
    R16f,
    Rg16f,
    Rgba16f,
    R8Unorm,
    Rgba8Unorm,
    Rgba8Snorm,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Filter {
    #[default]
    Point,
    Linear,
}

/// What a texture gives outside its edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Address {
    #[default]
    Clamp,
    Wrap,
    Mirror,
    Border,
}

impl Image {
    /// One that starts as zero, and is point-sampled and clamped.
    pub fn zeroed(name: impl Into<String>, width: u32, height: u32, format: Format) -> Self {
        Self {
            name: name.into(),
            width,
            height,
            format,
            content: Arc::default(),
            filter: Filter::default(),
            address: Address::default(),
            normalized: false,
            place: None,
        }
    }

    /// CUDA wraps and mirrors only normalized coordinates, and otherwise clamps. Every device is told the same.
    pub(crate) fn effective_address(&self) -> Address {
        match self.address {
            Address::Wrap | Address::Mirror if !self.normalized => Address::Clamp,
            address => address,
        }
    }

    pub(crate) fn row_bytes(&self) -> usize {
        self.width as usize * self.format.texel_size()
    }

    /// In bytes.
    pub fn size(&self) -> u64 {
        (u64::from(self.width) * u64::from(self.height)).saturating_mul(self.format.texel_size() as u64)
    }
}

impl Format {
    const PARTS: [(Self, Element, usize); 9] = [
        (Self::R32f, Element::F32, 1),
        (Self::Rg32f, Element::F32, 2),
        (Self::Rgba32f, Element::F32, 4),
        (Self::R16f, Element::F16, 1),
        (Self::Rg16f, Element::F16, 2),
        (Self::Rgba16f, Element::F16, 4),
        (Self::R8Unorm, Element::U8, 1),
        (Self::Rgba8Unorm, Element::U8, 4),
        (Self::Rgba8Snorm, Element::I8, 4),
    ];

    /// The format with so many channels of this type, if there is one. `U8` is unorm and `I8` is snorm.
    pub(crate) fn of(element: Element, channels: usize) -> Option<Self> {
        Self::PARTS.into_iter().find(|parts| (parts.1, parts.2) == (element, channels)).map(|parts| parts.0)
    }

    /// The type of one channel as it is stored.
    pub fn element(self) -> Element {
        Self::PARTS[self as usize].1
    }

    /// In each texel.
    pub fn channels(self) -> usize {
        Self::PARTS[self as usize].2
    }

    /// In bytes.
    pub(crate) fn texel_size(self) -> usize {
        self.channels() * self.element().size()
    }
}
