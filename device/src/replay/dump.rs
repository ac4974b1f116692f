//! The names of dumps: `launch-%03u-KERNEL-arg%03u-KIND-SHAPE-fmt%d.bin`.

use crate::{Element, Format};
use splice_support::{Result, unreadable};
use std::fmt;
use std::path::{Path, PathBuf};

/// What a dump's name says of it. A dump is taken after its launch.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DumpName {
    pub launch: u32,
    pub kernel: String,
    /// An offset in the parameter bytes. For a buffer, that of the first pointer into the allocation.
    pub argument: u64,
    pub kind: DumpKind,
    pub shape: DumpShape,
    /// -1 for a buffer; else 16 f16, 32 f32, 1 and 194 unorm8, 200 snorm8.
    pub format: i32,
}

/// What the dumped argument is to its kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DumpKind {
    Buffer,
    Texture,
    Surface,
}

/// What a dump's name says of its extent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DumpShape {
    /// The file holds the whole allocation at `base`, and the argument points `delta` bytes into it.
    Buffer {
        base: u64,
        delta: u64,
    },
    Image {
        width: u32,
        height: u32,
        channels: u32,
    },
}

impl DumpName {
    /// `None` if this is not the name of a dump. It reads from the right, so a kernel's name may hold anything.
    pub fn parse(file_name: &str) -> Option<Self> {
        let (launch, rest) = file_name.strip_prefix("launch-")?.strip_suffix(".bin")?.split_once('-')?;
        let (rest, format) = rest.rsplit_once("-fmt")?;
        let (rest, shape) = rest.rsplit_once('-')?;
        let (rest, kind) = rest.rsplit_once('-')?;
        let (kernel, argument) = rest.rsplit_once("-arg")?;
        let kind = [DumpKind::Buffer, DumpKind::Texture, DumpKind::Surface].into_iter().find(|it| it.name() == kind)?;
        let shape = if kind == DumpKind::Buffer {
            let (base, delta) = shape.strip_prefix("base0x")?.split_once("+0x")?;
            DumpShape::Buffer { base: u64::from_str_radix(base, 16).ok()?, delta: u64::from_str_radix(delta, 16).ok()? }
        } else {
            let sizes: Vec<u32> = shape.split('x').map(|size| size.parse().ok()).collect::<Option<_>>()?;
            let [width, height, channels] = sizes.try_into().ok()?;
            DumpShape::Image { width, height, channels }
        };
        let (launch, argument, format) = (launch.parse().ok()?, argument.parse().ok()?, format.parse().ok()?);
        Some(Self { launch, kernel: kernel.to_owned(), argument, kind, shape, format })
    }

    /// The dumps in a folder, in the order of their launches.
    pub(super) fn list(folder: &Path) -> Result<Vec<(Self, PathBuf)>> {
        let mut dumps = Vec::new();
        for entry in std::fs::read_dir(folder).map_err(|cause| unreadable(folder, cause))? {
            let entry = entry.map_err(|cause| unreadable(folder, cause))?;
            dumps.extend(entry.file_name().to_str().and_then(Self::parse).map(|name| (name, entry.path())));
        }
        dumps.sort();
        Ok(dumps)
    }

    /// The type of an image's channels, if its format number is known.
    pub fn element(&self) -> Option<Element> {
        match self.format {
            16 => Some(Element::F16),
            32 => Some(Element::F32),
            1 | 194 => Some(Element::U8),
            200 => Some(Element::I8),
            _ => None,
        }
    }

    /// An image's width, height and format, if launch files have that format.
    pub(crate) fn image(&self) -> Option<(u32, u32, Format)> {
        let DumpShape::Image { width, height, channels } = self.shape else { return None };
        Some((width, height, Format::of(self.element()?, channels as usize)?))
    }
}

impl DumpKind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Buffer => "buffer",
            Self::Texture => "texture",
            Self::Surface => "surface",
        }
    }
}

impl fmt::Display for DumpName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { launch, kernel, argument, kind, shape, format } = self;
        write!(f, "launch-{launch:03}-{kernel}-arg{argument:03}-{}-", kind.name())?;
        match shape {
            DumpShape::Buffer { base, delta } => write!(f, "base{base:#x}+{delta:#x}")?,
            DumpShape::Image { width, height, channels } => write!(f, "{width}x{height}x{channels}")?,
        }
        write!(f, "-fmt{format}.bin")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_read_back() {
        let buffer = "launch-007-a-arg1-arg040-buffer-base0x7f00000000+0x23f0000-fmt-1.bin";
        let name = DumpName::parse(buffer).unwrap();
        assert_eq!((name.launch, name.kernel.as_str(), name.argument, name.format), (7, "a-arg1", 40, -1));
        assert_eq!(name.shape, DumpShape::Buffer { base: 0x7f_0000_0000, delta: 37_683_200 });
        assert_eq!(name.to_string(), buffer);
        let image = DumpName::parse("launch-1234-k-arg016-texture-24x16x4-fmt194.bin").unwrap();
        assert_eq!(image.image(), Some((24, 16, Format::Rgba8Unorm)));
        assert_eq!(DumpName::parse("launch-001-k-arg016-texture-24x16-fmt16.bin"), None);
    }
}
