//! Images as plain code, for a target with no image instructions. A handle points at the struct that
//! docs/translation.md describes. Filtering has NVIDIA's weights of eight bits.

use super::{Channels, Image, Point, is_inside, texels_per_unit};
use crate::lower::{atomics, memory};
use splice_llvm::{F16, F32, I32, I64, Memory, Ty, Value};
use splice_ptx::{AtomOp, MemoryScope, Order};

/// The struct's words, after the two that hold the address of the texels.
#[derive(Clone, Copy)]
enum Field {
    Width = 2,
    Height,
    Pitch,
    Format,
    Linear,
    Address,
    Normalized,
}

const WRAP: u32 = 1;
const MIRROR: u32 = 2;
const BORDER: u32 = 3;
/// The formats start with three of f32 and three of f16, then two unsigned ones of bytes and a signed one.
const FIRST_OF_F16: u32 = 3;
const FIRST_UNORM: u32 = 6;
const SNORM: u32 = 8;
/// For each format, from the lowest digit, the logarithm of a texel's bytes.
const TEXEL_SIZES: u64 = 0x2_2032_1432;
const WEIGHT_BITS: u32 = 8;

pub(super) struct Plain<'u>(Value<'u>);

impl<'u> Plain<'u> {
    pub fn new(handle: Value<'u>) -> Self {
        Self(handle.to_pointer(Memory::CONSTANT))
    }

    fn get(&self, field: Field) -> Value<'u> {
        self.0.offset(4 * field as u32).load(I32)
    }

    fn texel_size_log(&self) -> Value<'u> {
        (self.0.unit.int(I64, TEXEL_SIZES) >> (self.get(Field::Format) * 4).to_width(64)).to_width(32) & 15
    }

    fn pointer(&self, byte: Value<'u>, row: Value<'u>) -> Value<'u> {
        let rows = row.to_width(64) * self.get(Field::Pitch).to_width(64);
        self.0.load(Ty::Pointer(Memory::GLOBAL)).offset(rows).offset(byte)
    }

    /// Runs `access` for the integer type of this image's texels, which is one of 2^`log` bytes or a smaller one.
    fn by_texel_type<const N: usize>(&self, log: u32, access: &dyn Fn(Ty) -> [Value<'u>; N]) -> [Value<'u>; N] {
        let this = || access(Ty::int(8 << log));
        if log == 0 {
            this()
        } else {
            self.texel_size_log().equals(log).choose(this, || self.by_texel_type(log - 1, access))
        }
    }

    /// Runs the code for this image's kind of channel; the last takes whether bytes are signed.
    fn by_channel_type(
        &self,
        single: impl FnOnce() -> Value<'u>,
        half: impl FnOnce() -> Value<'u>,
        byte: impl Fn(bool) -> Value<'u>,
    ) -> Value<'u> {
        let format = self.get(Field::Format);
        let bytes = || format.below(SNORM).choose(|| [byte(false)], || [byte(true)]);
        format.below(FIRST_OF_F16).choose(|| [single()], || format.below(FIRST_UNORM).choose(|| [half()], bytes))[0]
    }

    /// A coordinate in 256ths of a texel, less `shift` texels, brought near the image where that repeats.
    fn fixed_point(&self, at: Point<'u>, shift: Value<'u>, rounding: Value<'u>) -> Point<'u> {
        let (mode, scale) = (self.get(Field::Address), texels_per_unit(self));
        let floor = |value: Value<'u>| value.apply("llvm.floor", &[]);
        [0, 1].map(|axis| {
            let at = at[axis];
            let near =
                at.unless(mode.equals(WRAP), at - floor(at)).unless(mode.equals(MIRROR), floor(at * 0.5).fma(-2.0, at));
            let texels = (near * scale[axis] - shift).clamp(-2.0, f64::from(1 << 22));
            floor(texels.fma(f64::from(1 << WEIGHT_BITS), rounding)).to_integer(I32, true)
        })
    }

    /// The colour of a texel that may lie outside, by at most the image's size if that repeats.
    fn addressed(&self, texel: Point<'u>) -> Value<'u> {
        let (mode, size) = (self.get(Field::Address), self.size());
        let moved = [0, 1].map(|axis| {
            let (index, size) = (texel[axis], size[axis]);
            let period = size.like(0).unless(mode.equals(WRAP), size).unless(mode.equals(MIRROR), size * 2);
            let index =
                (index - period).unless(index.less(period, true), index).unless(index.is_negative(), index + period);
            let index = index.unless(mode.equals(MIRROR) & index.at_least(size), period - 1 - index);
            index.clamp(size.like(0), size - 1)
        });
        let colour = self.read(moved);
        colour.unless(mode.equals(BORDER) & !is_inside(texel, size), 0.0)
    }

    /// Folds the four texels around a point, or only the first, into one vector. `step` takes the vector so far, a
    /// texel's colour, and whether that texel is on the right and whether it is below.
    fn fold_corners(
        &self,
        fixed: Point<'u>,
        corners: Value<'u>,
        step: impl FnOnce(Value<'u>, Value<'u>, Point<'u>) -> Value<'u>,
    ) -> Value<'u> {
        let unit = self.0.unit;
        unit.repeat([unit.zero(I32), unit.float(F32.times(4), -0.0)], |[corner, so_far]| {
            let further = [corner.has(1), corner.has(2)];
            let texel = [0, 1].map(|axis| fixed[axis].shift_right(WEIGHT_BITS, true) + further[axis].to_width(32));
            ([corner + 1, step(so_far, self.addressed(texel), further)], (corner + 1).below(corners))
        })[1]
    }
}

impl<'u> Image<'u> for Plain<'u> {
    fn size(&self) -> Point<'u> {
        [self.get(Field::Width), self.get(Field::Height)]
    }

    fn has_texels_of(&self, bytes: u32) -> Value<'u> {
        self.texel_size_log().equals(bytes.ilog2())
    }

    fn channels(&self) -> Channels<'u> {
        let among = |first: u32, end: u32| (self.get(Field::Format) - first).below(end - first);
        Channels {
            half: among(FIRST_OF_F16, FIRST_UNORM),
            unorm8: among(FIRST_UNORM, SNORM),
            snorm8: among(SNORM, SNORM + 1),
        }
    }

    fn is_normalized(&self) -> Value<'u> {
        self.get(Field::Normalized).differs(0)
    }

    /// There is only one level.
    fn sample(&self, at: Point<'u>, _: Option<Value<'u>>) -> Value<'u> {
        let (unit, linear) = (self.0.unit, self.get(Field::Linear).differs(0));
        let half_if_linear = unit.float(F32, 0.0).unless(linear, 0.5);
        let fixed = self.fixed_point(at, half_if_linear, half_if_linear);
        self.fold_corners(fixed, unit.int(I32, 1).unless(linear, 4), |sum, colour, further| {
            let [across, down] = [0, 1].map(|axis| {
                let fraction =
                    (fixed[axis] & ((1 << WEIGHT_BITS) - 1)).to_float(F32, false) * 0.5f64.powi(WEIGHT_BITS as i32);
                fraction.unless(!further[axis], -fraction + 1.0)
            });
            let weight = across * down;
            let blended = colour.fma(unit.vector(&[weight; 4]), sum).unless(weight.equals(0.0), sum);
            blended.unless(!linear, colour)
        })
    }

    fn gather(&self, at: Point<'u>, channel: u32) -> Value<'u> {
        let (unit, half) = (self.0.unit, self.0.unit.float(F32, 0.5));
        self.fold_corners(self.fixed_point(at, half, half), unit.int(I32, 4), |so_far, colour, [right, below]| {
            // Anticlockwise from the lower left.
            let places = [!right & below, right & below, right & !below, !right & !below];
            so_far.unless(unit.vector(&places), unit.vector(&[colour.element(channel); 4]))
        })
    }

    fn read(&self, [x, y]: Point<'u>) -> Value<'u> {
        let pointer = self.pointer(x << self.texel_size_log(), y);
        let [bits] = self.by_texel_type(4, &|ty| [pointer.load(ty).aligned(ty.bits() / 8).to_width(128)]);
        let from_bytes = |signed| {
            let (count, most) = (
                bits.to_width(32).view(Ty::Int(8, 4)).to_float(F32.times(4), signed),
                if signed { 127.0 } else { 255.0 },
            );
            // A quotient, refined once, is the nearest f32.
            let rough = count * f64::recip(most);
            rough.fma(-most, count).fma(f64::recip(most), rough).clamp(-1.0, 1.0)
        };
        self.by_channel_type(
            || bits.view(F32.times(4)),
            || bits.to_width(64).view(F16.times(4)).to_precision(32),
            from_bytes,
        )
    }

    fn write(&self, [x, y]: Point<'u>, colour: Value<'u>) {
        let to_bytes = |signed| {
            let count = (colour * if signed { 127.0 } else { 255.0 }).apply("llvm.roundeven", &[]);
            count.to_integer(I32.times(4), true).to_width(8).to_word().to_width(128)
        };
        let bits =
            self.by_channel_type(|| colour.to_word(), || colour.to_precision(16).to_word().to_width(128), to_bytes);
        let pointer = self.pointer(x << self.texel_size_log(), y);
        self.by_texel_type(4, &|ty| {
            pointer.store(bits.to_width(ty.bits())).aligned(ty.bits() / 8);
            []
        });
    }

    fn read_bits(&self, [x, y]: Point<'u>, ty: Ty) -> Value<'u> {
        let bytes = ty.bits() / 8;
        self.pointer(x * bytes, y).load(ty).aligned(bytes)
    }

    fn write_bits(&self, [x, y]: Point<'u>, value: Value<'u>) {
        let bytes = value.ty().bits() / 8;
        self.pointer(x * bytes, y).store(value).aligned(bytes);
    }

    fn update(&self, [x, y]: Point<'u>, op: AtomOp, signed: bool, value: Value<'u>) {
        let how = memory::atomicity(Order::Relaxed, MemoryScope::Gpu);
        self.pointer(x * (value.ty().bits() / 8), y).modify(atomics::on_integers(op, signed), value, how);
    }
}
