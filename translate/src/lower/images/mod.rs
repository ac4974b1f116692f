//! Textures and surfaces in two dimensions. This file has what PTX asks; the two beside it have the ways to do it.

mod descriptors;
mod plain;

use super::Lowering;
use crate::compute::Sources;
use splice_llvm::{F32, I32, Ty, Value};
use splice_ptx::{AtomOp, Bounds, Op, Query, Sampling, Surface, Tex, Type};

/// An x and a y.
type Point<'u> = [Value<'u>; 2];

/// For each kind of channel that a colour has to be rounded for, whether an image has it.
struct Channels<'u> {
    half: Value<'u>,
    unorm8: Value<'u>,
    snorm8: Value<'u>,
}

/// What a handle that is not null points at. Colours are vectors of four f32; places in texels are inside the image.
trait Image<'u> {
    fn size(&self) -> Point<'u>;
    fn has_texels_of(&self, bytes: u32) -> Value<'u>;
    fn channels(&self) -> Channels<'u>;
    fn is_normalized(&self) -> Value<'u>;
    /// With no level, the first.
    fn sample(&self, at: Point<'u>, level: Option<Value<'u>>) -> Value<'u>;
    fn gather(&self, at: Point<'u>, channel: u32) -> Value<'u>;
    fn read(&self, texel: Point<'u>) -> Value<'u>;
    /// The format holds the colour exactly, or it is the nearest f32 to one that the format holds.
    fn write(&self, texel: Point<'u>, colour: Value<'u>);
    /// `ty` is an integer of a texel's size.
    fn read_bits(&self, place: Point<'u>, ty: Ty) -> Value<'u>;
    fn write_bits(&self, place: Point<'u>, value: Value<'u>);
    /// Joins a value to a texel of its size, atomically.
    fn update(&self, place: Point<'u>, op: AtomOp, signed: bool, value: Value<'u>);
}

fn is_inside<'u>(place: Point<'u>, size: Point<'u>) -> Value<'u> {
    place[0].below(size[0]) & place[1].below(size[1])
}

/// The texels that one unit of a coordinate spans.
fn texels_per_unit<'u>(image: &dyn Image<'u>) -> Point<'u> {
    let normalized = image.is_normalized();
    image.size().map(|size| size.to_float(F32, false).unless(!normalized, 1.0))
}

impl<'u> Lowering<'u> {
    /// A null handle reads as zeros, and takes no writes.
    pub(super) fn image(&self, op: Op, sources: &Sources<'u>) -> Vec<Value<'u>> {
        let (unit, handle) = (self.unit, sources[0]);
        let open = || -> Box<dyn Image<'u> + 'u> {
            match self.arithmetic.facts {
                facts if facts.image_instructions => Box::new(descriptors::Descriptors::new(handle, facts)),
                _ => Box::new(plain::Plain::new(handle)),
            }
        };
        let read = |ty: Ty, read: &dyn Fn(&dyn Image<'u>) -> Value<'u>| {
            handle.differs(0).choose(|| [read(&*open()).view(ty)], || [unit.zero(ty)])[0]
        };
        match op {
            Op::Tex(tex) => {
                let colour = read(F32.times(4), &|image| texture(image, tex, sources));
                let colour = match tex.ty {
                    Type::F16 => colour.to_precision(16),
                    Type::F16x2 => colour.to_precision(16).view(I32.times(2)),
                    _ => colour,
                };
                // Every texel is resident.
                colour.elements().into_iter().chain([unit.bool(true)]).collect()
            }
            Op::Suld(surface) => {
                let ty = Ty::int(surface.ty.bits() * u32::from(surface.count));
                let value = read(ty, &|image| {
                    let (place, inside) = locate(image, surface, sources);
                    inside.choose(|| [image.read_bits(place, ty)], || [unit.zero(ty)])[0]
                });
                value.view(Ty::Int(surface.ty.bits(), surface.count.into())).elements()
            }
            Op::Sust(surface) => {
                handle.differs(0).when(|| store(&*open(), surface, sources));
                Vec::new()
            }
            Op::Sured(op, surface) => {
                handle.differs(0).when(|| {
                    let image = open();
                    let (place, inside) = locate(&*image, surface, sources);
                    inside.when(|| image.update(place, op, surface.ty.is_signed(), sources[2]));
                });
                Vec::new()
            }
            _ => {
                let height = matches!(op, Op::Txq { query: Query::Height, .. } | Op::Suq(Query::Height));
                let level = sources.optional(1).map_or(self.word(0), |level| level.least(31, false));
                vec![read(I32, &|image| (image.size()[usize::from(height)] >> level).greatest(1, false))]
            }
        }
    }
}

fn texture<'u>(image: &dyn Image<'u>, tex: Tex, sources: &Sources<'u>) -> Value<'u> {
    let point = |slot: usize| [0, 1].map(|axis| sources.all(slot)[axis]);
    let (at, offset) = (point(2), sources.all(sources.0.len() - 2));
    if tex.coordinates == Type::S32 {
        let texel = [0, 1].map(|axis| offset.get(axis).map_or(at[axis], |&offset| at[axis] + offset));
        return is_inside(texel, image.size()).choose(|| [image.read(texel)], || [at[0].unit.zero(F32.times(4))])[0];
    }
    let scale = texels_per_unit(image);
    let at = [0, 1].map(|axis| {
        let at = at[axis].view(F32);
        offset.get(axis).map_or(at, |offset| at + offset.to_float(F32, true) / scale[axis])
    });
    let squared_length = |step: Point<'u>| {
        let [x, y] = [0, 1].map(|axis| step[axis].view(F32) * scale[axis]);
        x.fma(x, y * y)
    };
    match tex.sampling {
        Sampling::Base => image.sample(at, None),
        Sampling::Level => image.sample(at, Some(sources[3].view(F32))),
        Sampling::Gradient => {
            let longer = squared_length(point(3)).apply("llvm.maxnum", &[squared_length(point(4))]);
            image.sample(at, Some(longer.apply("llvm.amdgcn.log", &[]) * 0.5))
        }
        Sampling::Gather(channel) => image.gather(at, channel.into()),
    }
}

/// The place that a surface instruction reaches under its rule for the edges, and whether it reaches any.
fn locate<'u>(image: &dyn Image<'u>, surface: Surface, sources: &Sources<'u>) -> (Point<'u>, Value<'u>) {
    let (mut place, size) = ([0, 1].map(|axis| sources.all(1)[axis]), image.size());
    let unit = place[0].unit;
    if !surface.formatted {
        let bytes = surface.ty.bytes() * u32::from(surface.count);
        // AMD's hardware cannot reach a part of a texel, or several.
        (!image.has_texels_of(bytes)).when(|| unit.trap());
        place[0] = place[0].shift_right(bytes.ilog2(), true);
    }
    match surface.bounds {
        Bounds::Zero => return (place, is_inside(place, size)),
        Bounds::Clamp => place = [0, 1].map(|axis| place[axis].clamp(size[axis].like(0), size[axis] - 1)),
        Bounds::Trap => (!is_inside(place, size)).when(|| unit.trap()),
    }
    (place, unit.bool(true))
}

/// A colour as NVIDIA's `sust.p` rounds it, so that the target's own rounding changes nothing. An f16 is cut short.
/// For a byte it is cut to a fraction of 12 bits with the sign, and then rounded with ties towards zero.
fn rounded<'u>(colour: Value<'u>, Channels { half, unorm8, snorm8 }: Channels<'u>) -> Value<'u> {
    let unit = colour.unit;
    let to_halves = || {
        let cut = |value| unit.intrinsic("llvm.amdgcn.cvt.pkrtz", &[], &[value, value]).element(0).to_precision(32);
        [colour.map(cut)]
    };
    let to_bytes = |least: f64, steps: f64, most: f64| {
        let value = colour.unless(colour.is_nan(), 0.0).clamp(least, 1.0);
        let count = (value.abs() * steps).apply("llvm.floor", &[]).fma(most / steps, -0.5).apply("llvm.ceil", &[]);
        [(count * most.recip()).with_sign_of(value)]
    };
    let if_signed = || snorm8.choose(|| to_bytes(-1.0, 2048.0, 127.0), || [colour]);
    half.choose(to_halves, || unorm8.choose(|| to_bytes(0.0, 4096.0, 255.0), if_signed))[0]
}

fn store<'u>(image: &dyn Image<'u>, surface: Surface, sources: &Sources<'u>) {
    let (unit, values, (place, inside)) = (sources[0].unit, sources.all(2), locate(image, surface, sources));
    inside.when(|| match surface.formatted {
        true => {
            let channels = [0, 1, 2, 3].map(|channel| values.get(channel).copied().unwrap_or(unit.zero(I32)));
            image.write(place, rounded(unit.vector(&channels).view(F32.times(4)), image.channels()));
        }
        false => image.write_bits(place, unit.vector(values).to_word()),
    });
}
