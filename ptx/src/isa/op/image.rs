//! The modifiers of texture and surface instructions.

use crate::Type;
use crate::isa::keywords;

keywords! {
    /// The dimensions and layers of a texture or a surface.
    Geometry {
        D1 = "1d", D2 = "2d", D3 = "3d", Array1 = "a1d", Array2 = "a2d", Cube = "cube", ArrayCube = "acube",
        Multisample = "2dms", ArrayMultisample = "a2dms",
    }
}

/// The modifiers of `tex` and `tld4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tex {
    pub geometry: Geometry,
    pub sampling: Sampling,
    /// Of each result: four of `U32`, `S32`, `F32` or `F16`, or two of `F16x2`.
    pub ty: Type,
    /// `S32` or `F32`. An array's index comes first and is a `.u32` all the same.
    pub coordinates: Type,
}

/// How the level of detail is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sampling {
    /// `.base`, or nothing written.
    Base,
    Level,
    Gradient,
    /// `tld4` of a channel, 0 for `.r`.
    Gather(u8),
}

/// The modifiers of `suld`, `sust` and `sured`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Surface {
    pub geometry: Geometry,
    /// `.p`, where x counts texels and values are converted; else `.b`, where x counts bytes.
    pub formatted: bool,
    pub ty: Type,
    pub count: u8,
    pub bounds: Bounds,
}

keywords! {
    /// What an access outside a surface does.
    Bounds { Trap = "trap", Clamp = "clamp", Zero = "zero" }
}

keywords! {
    /// What `txq` or `suq` asks.
    Query {
        Width = "width", Height = "height", Depth = "depth", ChannelDataType = "channel_data_type",
        ChannelOrder = "channel_order", NormalizedCoords = "normalized_coords", ArraySize = "array_size",
        NumMipmapLevels = "num_mipmap_levels", NumSamples = "num_samples", MemoryLayout = "memory_layout",
        ForceUnnormalizedCoords = "force_unnormalized_coords", FilterMode = "filter_mode",
        AddrMode0 = "addr_mode_0", AddrMode1 = "addr_mode_1", AddrMode2 = "addr_mode_2",
    }
}
