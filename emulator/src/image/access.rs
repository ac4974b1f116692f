//! Image instructions: between registers and the texels that they name.

use super::descriptor::{self, Swizzle};
use super::sample::Sampling;
use super::{Channel, Format, Image};
use crate::access::{Atomic, Buffer, Kind, Port, Request, Space};
use crate::fault::Stop;
use crate::wave::{Wave, lanes_of};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verb {
    Load,
    Store,
    Sample,
    /// One channel of the four texels that a linear sample would blend.
    Gather,
    Size,
    Atomic {
        atomic: Atomic,
        returns: bool,
    },
}

pub(crate) enum Target {
    Image {
        descriptor: u16,
        sampler: Option<u16>,
        position: Position,
    },
    /// A format that the instruction names replaces the descriptor's.
    Buffer {
        buffer: Buffer,
        offset: i64,
        format: Option<Format>,
    },
}

/// The registers that say where in an image each lane is.
pub(crate) struct Position {
    /// The row and the shift of each coordinate, and then of the layer if there is one.
    pub coordinates: Vec<(u16, u32)>,
    /// Whether coordinates have 16 bits.
    pub short: bool,
    pub axes: usize,
    pub unnormalized: bool,
    /// Whole texels to add: six signed bits in a byte for each axis.
    pub offsets: Option<u16>,
    /// What each texel is compared with, to give one or zero.
    pub reference: Option<u16>,
}

impl Position {
    pub(super) fn bits(&self, wave: &Wave, lane: usize) -> [u32; 3] {
        let bits =
            |&(row, shift): &(u16, u32)| wave.lane(row, lane) >> shift & if self.short { 0xffff } else { u32::MAX };
        std::array::from_fn(|axis| self.coordinates.get(axis).map_or(0, bits))
    }
}

/// How the data registers hold their values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Packing {
    Words,
    Halves,
    /// One value, in the high half.
    HighHalf,
}

pub(crate) struct ImageAccess {
    pub verb: Verb,
    pub target: Target,
    pub data: u16,
    /// A bit for each of the four values that the data registers hold.
    pub channels: u32,
    pub packing: Packing,
    pub generation: u8,
}

/// Four values for each lane.
pub(super) type Texels = [[u32; 4]; 64];

/// Points the request at one texel for each active lane whose texel exists.
pub(super) fn aim(request: &mut Request, wave: &Wave, image: &Image, texel: &dyn Fn(usize) -> [i64; 3]) {
    let [width, height, _] = image.size.map(i64::from);
    request.lanes = 0;
    for lane in lanes_of(wave.exec()) {
        let position @ [x, y, z] = texel(lane);
        if position.iter().zip(image.size).all(|(index, size)| (0..size.into()).contains(index)) {
            request.addresses[lane] =
                image.address + ((z * height + y) * width + x) as u64 * u64::from(image.format.texel_size());
            request.lanes |= 1 << lane;
        }
    }
}

/// The stored channels of the texels that the request points at; zeros in the other lanes.
pub(super) fn fetch(request: &mut Request, port: &mut dyn Port, format: Format) -> Result<Texels, Stop> {
    (request.kind, request.size) = (Kind::Load, format.texel_size());
    port.transfer(request)?;
    let mut texels = [[0; 4]; 64];
    lanes_of(request.lanes)
        .for_each(|lane| texels[lane] = format.decode(request.data.each_ref().map(|word| word[lane])));
    Ok(texels)
}

impl ImageAccess {
    pub fn execute(&self, wave: &mut Wave, request: &mut Request, port: &mut dyn Port) -> Result<(), Stop> {
        (request.space, request.scalar) = (Space::Global, false);
        if wave.exec() == 0 {
            return Ok(());
        }
        let (descriptor, sampler, position) = match self.target {
            Target::Image { descriptor, sampler, ref position } => (descriptor, sampler, position),
            Target::Buffer { buffer, offset, format } => {
                let (format, swizzle) = match format {
                    Some(format) => (format, Swizzle::of(format)),
                    None => descriptor::buffer(self.generation, wave.sgpr(buffer.descriptor + 3))?,
                };
                request.lanes = buffer.locate(wave, offset, format.texel_size(), &mut request.addresses)?;
                return self.load_or_store(wave, request, port, format, swizzle);
            }
        };
        let Some((mut image, swizzle)) =
            descriptor::image(self.generation, std::array::from_fn(|word| wave.sgpr(descriptor + word as u16)))?
        else {
            if !matches!(self.verb, Verb::Store | Verb::Atomic { returns: false, .. }) {
                self.deliver(wave, Format { channel: Channel::Uint32, channels: 1 }, &[[0; 4]; 64]);
            }
            return Ok(());
        };
        // The layers of a 1D image are counted where the slices of a 3D one are.
        if position.axes == 1 && position.coordinates.len() == 2 {
            image.size.swap(1, 2);
        }
        let texels = match sampler {
            Some(first) => {
                let words = std::array::from_fn(|word| wave.sgpr(first + word as u16));
                let (sampler, outcomes) = (descriptor::sampler(words)?, descriptor::comparison(words));
                let gathered = (self.verb == Verb::Gather).then_some(self.channels.trailing_zeros() as usize % 4);
                Sampling { image, swizzle, sampler, outcomes, position, gathered }.run(wave, request, port)?
            }
            None if self.verb == Verb::Size => [[image.size[0], image.size[1], image.size[2], 1]; 64],
            None => {
                aim(request, wave, &image, &|lane| position.bits(wave, lane).map(i64::from));
                return match self.verb {
                    Verb::Atomic { atomic, returns } => self.update(wave, request, port, atomic, returns),
                    _ => self.load_or_store(wave, request, port, image.format, swizzle),
                };
            }
        };
        self.deliver(wave, image.format, &texels);
        Ok(())
    }

    /// The values of a texel that the data registers hold, each with its row and its shift.
    fn slots(&self) -> impl Iterator<Item = (usize, u16, u16)> {
        let channels = if self.verb == Verb::Gather { 15 } else { self.channels & 15 };
        let place = |slot: u16| match self.packing {
            Packing::Words => (self.data + slot, 0),
            Packing::Halves => (self.data + slot / 2, slot % 2 * 16),
            Packing::HighHalf => (self.data, 16),
        };
        lanes_of(channels.into()).zip((0..).map(place)).map(|(value, (row, shift))| (value, row, shift))
    }

    fn load_or_store(
        &self,
        wave: &mut Wave,
        request: &mut Request,
        port: &mut dyn Port,
        format: Format,
        swizzle: Swizzle,
    ) -> Result<(), Stop> {
        if self.verb == Verb::Load {
            let mut texels = fetch(request, port, format)?;
            lanes_of(request.lanes).for_each(|lane| texels[lane] = swizzle.apply(format.channel, texels[lane]));
            self.deliver(wave, format, &texels);
            return Ok(());
        }
        for lane in lanes_of(request.lanes) {
            let mut values = [0; 4];
            for (value, row, shift) in self.slots() {
                let bits = wave.lane(row, lane) >> shift;
                values[value] = if self.packing == Packing::Words { bits } else { format.channel.lengthen(bits) };
            }
            request.data.iter_mut().zip(format.encode(values)).for_each(|(word, bits)| word[lane] = bits);
        }
        (request.kind, request.size) = (Kind::Store, format.texel_size());
        port.transfer(request)
    }

    /// The data registers hold the operands as they are, and the first of them get the old value.
    fn update(
        &self,
        wave: &mut Wave,
        request: &mut Request,
        port: &mut dyn Port,
        atomic: Atomic,
        returns: bool,
    ) -> Result<(), Stop> {
        let count = self.channels.count_ones() as u16;
        let words = count / atomic.operands();
        for (sent, row) in request.data.iter_mut().zip([0, words - 1, count - words, count - 1]) {
            lanes_of(request.lanes).for_each(|lane| sent[lane] = wave.lane(self.data + row, lane));
        }
        (request.kind, request.size) = (Kind::Atomic(atomic), 4 * u32::from(words));
        port.transfer(request)?;
        for (row, old) in (self.data..).zip(&request.data).take(if returns { words.into() } else { 0 }) {
            for lane in lanes_of(wave.exec()) {
                wave.set_lane(row, lane, if request.lanes >> lane & 1 == 1 { old[lane] } else { 0 });
            }
        }
        Ok(())
    }

    fn deliver(&self, wave: &mut Wave, format: Format, texels: &Texels) {
        for (value, row, shift) in self.slots() {
            for lane in lanes_of(wave.exec()) {
                let (texel, kept) = (texels[lane][value], wave.lane(row, lane) & !(0xffff << shift));
                let bits =
                    if self.packing == Packing::Words { texel } else { kept | format.channel.shorten(texel) << shift };
                wave.set_lane(row, lane, bits);
            }
        }
    }
}
