//! Images on the hardware's image instructions. A handle points at HIP's object: an image descriptor, and for a
//! texture a sampler descriptor 48 bytes on.

use super::{Channels, Image, Point, texels_per_unit};
use splice_arch::Facts;
use splice_llvm::{F32, I32, Memory, Ty, Value};
use splice_ptx::AtomOp;
use std::ops::Range;

const SAMPLER_OFFSET: u32 = 48;
/// In the sampler's first word.
const UNNORMALIZED: u32 = 1 << 15;
/// In the sampler's third word.
const LINEAR_FILTER: u32 = 1 << 20;
/// In the image's fourth word: the four channels, in order.
const CHANNEL_SELECTORS: u32 = 0xfff;
const ALPHA_SELECTOR: u32 = 0xe00;
const ALPHA_IS_ONE: u32 = 0x200;
const UNSWIZZLED: u32 = 0xfac;
const ALL_CHANNELS: u32 = 0xf;

/// The hardware's numbers for the formats of one, two and four channels of a kind.
const HALF_FORMATS: [u32; 3] = [13, 29, 57];
const UNORM8_FORMATS: [u32; 3] = [1, 14, 42];
const SNORM8_FORMATS: [u32; 3] = [2, 15, 43];

/// The formats whose texels have so many bytes, and the one of them that is plain unsigned integers.
fn formats_of_size(bytes: u32) -> (Range<u32>, u32) {
    match bytes {
        1 => (1..7, 5),
        2 => (7..20, 11),
        4 => (20..48, 20),
        8 => (48..58, 48),
        _ => (61..64, 61),
    }
}

pub(super) struct Descriptors<'u> {
    object: Value<'u>,
    image: Value<'u>,
    format_bit: u32,
}

impl<'u> Descriptors<'u> {
    pub fn new(handle: Value<'u>, facts: &Facts) -> Self {
        let object = handle.to_pointer(Memory::CONSTANT);
        let image = object.load(I32.times(8)).aligned(16);
        // An alpha that the format lacks is 1 in HIP, and 0 in CUDA.
        let fourth = image.element(3);
        let fourth = fourth.unless((fourth & ALPHA_SELECTOR).equals(ALPHA_IS_ONE), fourth & !ALPHA_SELECTOR);
        Self { object, image: image.with_element(3, fourth), format_bit: facts.image_format_bit }
    }

    fn format(&self) -> Value<'u> {
        (self.image.element(1) >> self.format_bit) & 0xff
    }

    fn word(&self, value: u32) -> Value<'u> {
        self.object.unit.int(I32, value)
    }

    fn sampler(&self) -> Value<'u> {
        self.object.offset(SAMPLER_OFFSET).load(I32.times(4)).aligned(16)
    }

    fn through_sampler(&self, name: &str, channels: u32, coordinates: &[Value<'u>]) -> Value<'u> {
        let (unit, sampler, zero) = (self.object.unit, self.sampler(), self.word(0));
        let arguments = [&[self.word(channels)], coordinates, &[self.image, sampler, unit.bool(false), zero, zero]];
        let types = [F32.times(4), F32, self.image.ty(), sampler.ty()];
        unit.intrinsic(&format!("llvm.amdgcn.image.{name}.2d"), &types, &arguments.concat())
    }

    fn load(&self, image: Value<'u>, [x, y]: Point<'u>, channels: u32) -> Value<'u> {
        let arguments = [self.word(ALL_CHANNELS >> (4 - channels)), x, y, image, self.word(0), self.word(0)];
        x.unit.intrinsic("llvm.amdgcn.image.load.2d", &[F32.times(channels), I32, image.ty()], &arguments)
    }

    fn store(&self, image: Value<'u>, [x, y]: Point<'u>, value: Value<'u>) {
        let channels = self.word(ALL_CHANNELS >> (4 - value.ty().lanes()));
        let arguments = [value, channels, x, y, image, self.word(0), self.word(0)];
        x.unit.intrinsic("llvm.amdgcn.image.store.2d", &[value.ty(), I32, image.ty()], &arguments);
    }

    /// The same texels, described as plain integers so that nothing converts them.
    fn unformatted(&self, bits: u32) -> Value<'u> {
        let second =
            (self.image.element(1) & !(0xff_u32 << self.format_bit)) | (formats_of_size(bits / 8).1 << self.format_bit);
        let fourth = (self.image.element(3) & !CHANNEL_SELECTORS) | UNSWIZZLED;
        self.image.with_element(1, second).with_element(3, fourth)
    }
}

impl<'u> Image<'u> for Descriptors<'u> {
    fn size(&self) -> Point<'u> {
        let (second, third) = (self.image.element(1), self.image.element(2));
        [((second >> 30) | ((third & 0x3fff) << 2)) + 1, ((third >> 14) & 0xffff) + 1]
    }

    fn has_texels_of(&self, bytes: u32) -> Value<'u> {
        let (formats, _) = formats_of_size(bytes);
        (self.format() - formats.start).below(formats.end - formats.start)
    }

    fn channels(&self) -> Channels<'u> {
        let among = |[one, two, four]: [u32; 3]| {
            self.format().equals(one) | self.format().equals(two) | self.format().equals(four)
        };
        Channels { half: among(HALF_FORMATS), unorm8: among(UNORM8_FORMATS), snorm8: among(SNORM8_FORMATS) }
    }

    fn is_normalized(&self) -> Value<'u> {
        !self.sampler().element(0).has(UNNORMALIZED)
    }

    fn sample(&self, at: Point<'u>, level: Option<Value<'u>>) -> Value<'u> {
        // The hardware rounds a coordinate before it picks a texel, and CUDA does not. So aim at the texel's middle.
        let (scale, nearest) = (texels_per_unit(self), !self.sampler().element(2).has(LINEAR_FILTER));
        let [x, y] = [0, 1].map(|axis| {
            let middle = (at[axis] * scale[axis]).apply("llvm.floor", &[]) + 0.5;
            at[axis].unless(nearest, middle * scale[axis].apply("llvm.amdgcn.rcp", &[]))
        });
        match level {
            Some(level) => self.through_sampler("sample.l", ALL_CHANNELS, &[x, y, level]),
            None => self.through_sampler("sample.lz", ALL_CHANNELS, &[x, y]),
        }
    }

    fn gather(&self, at: Point<'u>, channel: u32) -> Value<'u> {
        self.through_sampler("gather4.lz", 1 << channel, &at)
    }

    fn read(&self, texel: Point<'u>) -> Value<'u> {
        self.load(self.image, texel, 4)
    }

    fn write(&self, texel: Point<'u>, colour: Value<'u>) {
        self.store(self.image, texel, colour);
    }

    fn read_bits(&self, place: Point<'u>, ty: Ty) -> Value<'u> {
        self.load(self.unformatted(ty.bits()), place, ty.bits().div_ceil(32)).to_word().to_width(ty.bits())
    }

    fn write_bits(&self, place: Point<'u>, value: Value<'u>) {
        let bits = value.ty().bits();
        self.store(self.unformatted(bits), place, value.to_width(bits.max(32)).view(F32.times(bits.div_ceil(32))));
    }

    fn update(&self, [x, y]: Point<'u>, op: AtomOp, signed: bool, value: Value<'u>) {
        let sign = match op {
            AtomOp::Min | AtomOp::Max if signed => "s",
            AtomOp::Min | AtomOp::Max => "u",
            _ => "",
        };
        let (name, image) = (format!("llvm.amdgcn.image.atomic.{sign}{op}.2d"), self.unformatted(value.ty().bits()));
        x.unit.intrinsic(&name, &[value.ty(), I32, image.ty()], &[value, x, y, image, self.word(0), self.word(0)]);
    }
}
