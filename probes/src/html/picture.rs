//! Outputs as pictures, side by side with their difference.

use super::{Text, panel};
use crate::tables::rounded;
use base64::prelude::{BASE64_STANDARD, Engine};
use splice_device::{Element, LaunchFile, Outcome, Tolerance};
use splice_support::{grouped, read_file};
use std::fmt::{self, Formatter};

/// The most pixels along a side; a larger picture is thinned.
const SIDE: usize = 400;
const MOST_PICTURES: usize = 6;

/// Red, green and blue.
type Colour = [u8; 3];

const BLANK: Colour = [255; 3];
const NOT_FINITE: Colour = [255, 0, 255];
const SAME: Colour = [238, 240, 243];
/// Red, green and blue, each at the least error and at the greatest.
const HEAT: [[f64; 2]; 3] = [[240.0, 140.0], [165.0, 20.0], [155.0, 20.0]];

/// An output of a run, with what it is compared to and the difference, if there is something.
#[derive(Clone, Debug)]
pub(crate) struct Picture {
    title: String,
    /// Each with its caption, as a BMP file.
    panels: Vec<(String, Vec<u8>)>,
}

/// How some bytes of a buffer or an image are read as pixels.
struct Frame<'a> {
    name: &'a str,
    offset: usize,
    element: Element,
    tolerance: Option<Tolerance>,
    channels: usize,
    width: usize,
    pixels: usize,
    is_image: bool,
}

impl Picture {
    pub fn of_sides(file: &LaunchFile, outcomes: &[Outcome; 2]) -> Vec<Self> {
        let pictures = frames(file, &outcomes[0]).filter_map(|frame| {
            let sides = [("control", frame.bytes(&outcomes[0])?), ("candidate", frame.bytes(&outcomes[1])?)];
            Some(Frame { tolerance: None, ..frame }.picture(&sides))
        });
        pictures.collect()
    }

    pub fn against_expected(file: &LaunchFile, outcome: &Outcome) -> Vec<Self> {
        let pictures = frames(file, outcome).filter_map(|frame| {
            let actual = ("output", frame.bytes(outcome)?);
            let stated =
                file.expectations.iter().find(|it| it.memory == frame.name && it.offset == frame.offset as u64);
            let expected = stated.and_then(|it| read_file(&it.file).ok()).filter(|it| it.len() == actual.1.len());
            let sides: Vec<_> = expected.iter().map(|bytes| ("expected", &bytes[..])).chain([actual]).collect();
            Some(Frame { tolerance: stated.and_then(|it| it.tolerance), ..frame }.picture(&sides))
        });
        pictures.collect()
    }

    pub(super) fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        panel(f, &self.title, |f| {
            f.write_str("<div class=pictures>")?;
            for (caption, bitmap) in &self.panels {
                let (caption, data) = (Text(caption), BASE64_STANDARD.encode(bitmap));
                write!(f, "<figure><img alt=\"{caption}\" src=\"data:image/bmp;base64,{data}\">")?;
                writeln!(f, "<figcaption>{caption}</figcaption></figure>")?;
            }
            f.write_str("</div>")
        })
    }
}

/// The images that were written, and then the parts of buffers whose type an expectation tells.
fn frames<'a>(file: &'a LaunchFile, outcome: &Outcome) -> impl Iterator<Item = Frame<'a>> {
    let written = file.images.iter().filter(|it| outcome.memory(&it.name).is_some_and(|it| !it.written.is_empty()));
    let images = written.map(|image| Frame {
        name: &image.name,
        offset: 0,
        element: image.format.element(),
        tolerance: None,
        channels: image.format.channels(),
        width: image.width as usize,
        pixels: image.width as usize * image.height as usize,
        is_image: true,
    });
    let buffers = file.expectations.iter().filter(|it| file.buffer(&it.memory).is_some()).filter_map(|it| {
        let (range, element) = (it.region(file).ok()?.range, it.element);
        let pixels = (range.end - range.start) as usize / element.size();
        let (offset, width) = (range.start as usize, (2 * pixels).isqrt().next_power_of_two());
        Some(Frame { name: &it.memory, offset, element, tolerance: None, channels: 1, width, pixels, is_image: false })
    });
    images.chain(buffers).filter(|frame| frame.pixels > 0).take(MOST_PICTURES)
}

impl Frame<'_> {
    fn bytes<'o>(&self, outcome: &'o Outcome) -> Option<&'o [u8]> {
        outcome.memory(self.name)?.bytes.get(self.offset..)?.get(..self.pixels * self.channels * self.element.size())
    }

    fn bits(&self, bytes: &[u8], index: usize) -> u64 {
        self.element.bits(&bytes[index * self.element.size()..])
    }

    /// Each side is a caption and its bytes. All are shaded by the range of the first.
    fn picture(&self, sides: &[(&str, &[u8])]) -> Picture {
        let element = self.element;
        let values = (0..self.pixels * self.channels).map(|index| element.value(self.bits(sides[0].1, index)));
        let finite = values.filter(|value| value.is_finite());
        let range = finite.fold([0.0, f64::MIN_POSITIVE], |[low, high], value| [value.min(low), value.max(high)]);
        let mut panels: Vec<_> = sides.iter().map(|&(name, bytes)| (name.into(), self.shaded(bytes, range))).collect();
        if let [(_, before), (_, after)] = *sides {
            panels.push(self.difference(before, after));
        }
        let shape = match self.is_image {
            true => format!("{} × {}", self.width, self.pixels / self.width),
            false => format!("{} {element} in rows of {}", grouped(self.pixels as u64), self.width),
        };
        Picture { title: format!("Output {}: {shape}", self.name), panels }
    }

    /// One channel is grey, two are red and green, and a fourth is left out.
    fn shaded(&self, bytes: &[u8], [low, high]: [f64; 2]) -> Vec<u8> {
        let colour = |pixel: usize| {
            let values = [0, 1, 2].map(|channel| match self.channels {
                2 if channel == 2 => low,
                channels => self.element.value(self.bits(bytes, pixel * channels + channel % channels)),
            });
            let shades = values.map(|value| (255.0 * (value - low) / (high - low)) as u8);
            if values.iter().all(|value| value.is_finite()) { shades } else { NOT_FINITE }
        };
        self.bitmap(|pixels| pixels.next().map_or(BLANK, colour))
    }

    /// A heat map, and its caption.
    fn difference(&self, before: &[u8], after: &[u8]) -> (String, Vec<u8>) {
        let (element, elements) = (self.element, self.pixels * self.channels);
        let error = |index| {
            let (before, after) = (self.bits(before, index), self.bits(after, index));
            (!element.matches(before, after, self.tolerance)).then(|| element.distance(before, after))
        };
        let greatest = (0..elements).filter_map(error).filter(|it| it.is_finite()).fold(0.0, f64::max);
        let caption = match (0..elements).filter_map(error).count() as u64 {
            0 => "difference: none".into(),
            count => {
                format!(
                    "difference: {} of {}, by at most {}",
                    grouped(count),
                    grouped(elements as u64),
                    rounded(greatest)
                )
            }
        };
        // The worst of the pixels that one stands for, so that thinning hides nothing.
        let heat = self.bitmap(|pixels| {
            let indices = pixels.flat_map(|pixel| pixel * self.channels..(pixel + 1) * self.channels);
            let share = indices.filter_map(error).map(|error| (error / greatest).min(1.0)).reduce(f64::max);
            share.map_or(SAME, |share| HEAT.map(|[least, most]| (least + (most - least) * share) as u8))
        });
        (caption, heat)
    }

    /// `colour` is given the pixels that each one of the bitmap stands for.
    fn bitmap(&self, colour: impl Fn(&mut dyn Iterator<Item = usize>) -> Colour) -> Vec<u8> {
        let Self { width, pixels, .. } = *self;
        let height = pixels.div_ceil(width);
        let step = width.max(height).div_ceil(SIDE);
        bmp(width.div_ceil(step), height.div_ceil(step), |column, row| {
            let xs = column * step..width.min((column + 1) * step);
            let square = (row * step..(row + 1) * step).flat_map(|y| xs.clone().map(move |x| y * width + x));
            colour(&mut square.filter(|&pixel| pixel < pixels))
        })
    }
}

/// A BMP file, from the colour at each column and row.
fn bmp(columns: usize, rows: usize, colour: impl Fn(usize, usize) -> Colour) -> Vec<u8> {
    const HEADERS: usize = 54;
    const SECOND_HEADER: usize = 40;
    const ONE_PLANE_OF_24_BITS: usize = 24 << 16 | 1;
    let pitch = (3 * columns).next_multiple_of(4);
    let fields = [HEADERS + pitch * rows, 0, HEADERS, SECOND_HEADER, columns, rows, ONE_PLANE_OF_24_BITS];
    let mut file = [&b"BM"[..], fields.map(|field| (field as u32).to_le_bytes()).as_flattened()].concat();
    file.resize(HEADERS, 0);
    for row in (0..rows).rev() {
        let end = file.len() + pitch;
        file.extend((0..columns).map(|column| colour(column, row)).flat_map(|[red, green, blue]| [blue, green, red]));
        file.resize(end, 0);
    }
    file
}
