//! Samples and gathers: from coordinates to the texels around them, and their weights.

use super::access::{Texels, aim, fetch};
use super::descriptor::Swizzle;
use super::{AddressMode, Filter, Image, Position, Sampler};
use crate::access::{Port, Request};
use crate::fault::Stop;
use crate::float::Half;
use crate::wave::{Wave, lanes_of};

/// Where a gather puts each corner, counted in x first. Its order is counter-clockwise from the lower left.
const GATHER_ORDER: [usize; 4] = [3, 2, 0, 1];

/// Samplers count positions in 256ths of a texel.
const SUBTEXELS: i64 = 256;

fn wrap(index: i64, size: u32, mode: AddressMode) -> i64 {
    let size = i64::from(size);
    match mode {
        AddressMode::Wrap => index.rem_euclid(size),
        AddressMode::Mirror => index.rem_euclid(2 * size).min(2 * size - 1 - index.rem_euclid(2 * size)),
        AddressMode::Clamp => index.clamp(0, size - 1),
        AddressMode::Border => index,
    }
}

impl Position {
    /// In subtexels. A blend measures from the centres of texels.
    fn sampled(&self, wave: &Wave, lane: usize, scales: [u32; 3], blends: bool) -> [i64; 3] {
        let point =
            self.bits(wave, lane).map(|bits| if self.short { Half(bits as u16).get() } else { f32::from_bits(bits) });
        let offsets = self.offsets.map_or(0, |row| wave.lane(row, lane));
        [0, 1, 2].map(|axis| {
            let fixed = |value: f64| (value + 0.5).floor().clamp(-1e15, 1e15) as i64;
            if axis >= self.axes {
                return fixed(point[axis].into()) * SUBTEXELS;
            }
            let offset = i64::from(((offsets >> (8 * axis)) as i8) << 2 >> 2) * SUBTEXELS;
            fixed(f64::from(point[axis]) * f64::from(scales[axis]) * SUBTEXELS as f64) + offset
                - i64::from(blends) * SUBTEXELS / 2
        })
    }
}

/// All that says how one instruction samples an image.
pub(super) struct Sampling<'a> {
    pub image: Image,
    pub swizzle: Swizzle,
    pub sampler: Sampler,
    /// Those that pass the depth comparison, if the instruction has one: a bit each for less, equal and greater.
    pub outcomes: u32,
    pub position: &'a Position,
    /// The channel, if the instruction is a gather.
    pub gathered: Option<usize>,
}

impl Sampling<'_> {
    pub fn run(&self, wave: &Wave, request: &mut Request, port: &mut dyn Port) -> Result<Texels, Stop> {
        let Self { image, sampler, position: position @ &Position { axes, .. }, gathered, .. } = *self;
        let scales = if sampler.normalized && !position.unnormalized { image.size } else { [1; 3] };
        let blends = gathered.is_some() || sampler.filter == Filter::Linear && image.format.channel.is_float();
        let mut points = [[0; 3]; 64];
        lanes_of(wave.exec()).for_each(|lane| points[lane] = position.sampled(wave, lane, scales, blends));
        let (mut texels, mut sums) = ([[0; 4]; 64], [[-0.0f64; 4]; 64]);
        for corner in 0..if blends { 1 << axes } else { 1 } {
            aim(request, wave, &image, &|lane| self.texel_at(points[lane], corner));
            let fetched = fetch(request, port, image.format)?;
            for lane in lanes_of(wave.exec()) {
                let (values, weight) = (self.values(wave, lane, fetched[lane]), weight(&points[lane][..axes], corner));
                if let Some(channel) = gathered {
                    texels[lane][GATHER_ORDER[corner % 4]] = values[channel];
                } else if !blends {
                    texels[lane] = values;
                } else if weight != 0.0 {
                    for (sum, bits) in sums[lane].iter_mut().zip(values) {
                        *sum += weight * f64::from(f32::from_bits(bits));
                    }
                    texels[lane] = sums[lane].map(|sum| (sum as f32).to_bits());
                }
            }
        }
        Ok(texels)
    }

    /// The texel that holds a point, or the next one along each axis whose bit is set in `corner`.
    fn texel_at(&self, point: [i64; 3], corner: usize) -> [i64; 3] {
        [0, 1, 2].map(|axis| {
            let mode = if axis < self.position.axes { self.sampler.address[axis] } else { AddressMode::Clamp };
            wrap(point[axis].div_euclid(SUBTEXELS) + (corner >> axis & 1) as i64, self.image.size[axis], mode)
        })
    }

    /// What a lane sees of a texel's channels.
    fn values(&self, wave: &Wave, lane: usize, mut stored: [u32; 4]) -> [u32; 4] {
        if let Some(row) = self.position.reference {
            let order = f32::from_bits(wave.lane(row, lane)).partial_cmp(&f32::from_bits(stored[0]));
            stored[0] = f32::from(order.is_some_and(|order| self.outcomes >> (order as i32 + 1) & 1 == 1)).to_bits();
        }
        self.swizzle.apply(self.image.format.channel, stored)
    }
}

/// The share of one corner in the blend at a point.
fn weight(point: &[i64], corner: usize) -> f64 {
    let share = |(axis, subtexels): (usize, &i64)| {
        let past = subtexels.rem_euclid(SUBTEXELS) as f64 / SUBTEXELS as f64;
        if corner >> axis & 1 == 1 { past } else { 1.0 - past }
    };
    point.iter().enumerate().map(share).product()
}
