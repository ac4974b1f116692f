//! Image instructions, and buffer accesses that convert a format.

use super::builder::{BOTH_HALVES, Builder};
use super::syntax::{Operand, Place, Syntax, place};
use super::{Decoded, lacks, or_lacks};
use crate::access::Atomic;
use crate::image::{Format, ImageAccess, Packing, Position, Target, Verb};
use crate::program::{Action, Counter, Register, Role};

/// The verb of an image instruction, and the words after it that say what its address holds.
fn verb(name: &str) -> Decoded<(Verb, Vec<&str>)> {
    let (first, rest) = name.split_once('_').unwrap_or((name, ""));
    let verb = match (first, rest) {
        ("load", "" | "mip") => Verb::Load,
        ("store", "" | "mip") => Verb::Store,
        ("get", "resinfo") => Verb::Size,
        ("sample", _) => Verb::Sample,
        ("gather4", _) => Verb::Gather,
        ("atomic", _) => {
            let types = [("_uint", "_u32"), ("_int", "_i32"), ("_flt", "_f32")];
            let operation = types.iter().fold(rest.to_owned(), |name, (from, to)| name.replace(from, to));
            let Some((atomic, _)) = Atomic::named(&operation) else { return lacks("this instruction") };
            Verb::Atomic { atomic, returns: false }
        }
        _ => return lacks("this instruction"),
    };
    Ok((verb, rest.split('_').collect()))
}

impl Builder {
    pub fn image(&mut self, syntax: &Syntax) -> Decoded<Action> {
        let (verb, words) = verb(&syntax.name["image_".len()..])?;
        let (axes, layered) = match syntax.take("dim").unwrap_or_default().trim_start_matches("SQ_RSRC_IMG_") {
            "1D" => (1usize, false),
            "2D" => (2, false),
            "3D" => (3, false),
            "1D_ARRAY" => (1, true),
            "2D_ARRAY" => (2, true),
            _ => return lacks("this kind of image"),
        };
        let (&[data, address, descriptor], rest) = or_lacks(syntax.operands.split_first_chunk(), "these operands")?;
        let sampler = rest.first().map(|&sampler| self.sgprs(sampler, 4, Role::Read)).transpose()?;
        let (mut given, short) = (self.address_rows(address)?.into_iter(), syntax.flag("a16"));
        let mut next = |wanted: bool| wanted.then(|| or_lacks(given.next(), "these operands")).transpose();
        // With one mip level, a level, a bias or a gradient changes nothing.
        let has = |word: &str| words.contains(&word);
        let (offsets, _, reference) = (next(has("o"))?, next(has("b"))?, next(has("c"))?);
        for _ in 0..2 * if has("g16") { axes.div_ceil(2) } else { axes } {
            next(has("d"))?;
        }
        let (mut coordinates, mut row) = (Vec::new(), 0);
        for index in 0..if verb == Verb::Size { 0 } else { axes + usize::from(layered) } {
            let high = short && index % 2 == 1;
            row = next(!high)?.unwrap_or(row);
            coordinates.push((row, 16 * u32::from(high)));
        }
        let position = Position { coordinates, short, axes, unnormalized: syntax.flag("unorm"), offsets, reference };
        let target = Target::Image { descriptor: self.sgprs(descriptor, 8, Role::Read)?, sampler, position };
        let channels = syntax.number("dmask")?.unwrap_or(0).max(1) as u32;
        let packing = if syntax.flag("d16") { Packing::Halves } else { Packing::Words };
        self.texel_access(syntax, verb, target, data, channels, packing)
    }

    /// `buffer_load_format_xyzw` and its kin. Those of `tbuffer` name their own format.
    pub fn formatted_buffer(&mut self, syntax: &Syntax) -> Decoded<Action> {
        let ([data, address, descriptor, offset], name) = (syntax.exactly()?, syntax.name);
        let verb = if name.contains("load") { Verb::Load } else { Verb::Store };
        let channels = name.rsplit('_').next().map_or(1, str::len);
        let named = || or_lacks(Format::named(syntax.take("format").unwrap_or_default()), "this format");
        let target = Target::Buffer {
            buffer: self.buffer(syntax, [address, descriptor, offset])?,
            offset: syntax.number("offset")?.unwrap_or(0),
            format: name.starts_with('t').then(named).transpose()?,
        };
        let packing = match (name.contains("d16"), name.contains("_hi_")) {
            (false, _) => Packing::Words,
            (true, false) => Packing::Halves,
            (true, true) => Packing::HighHalf,
        };
        self.texel_access(syntax, verb, target, data, (1 << channels) - 1, packing)
    }

    fn texel_access(
        &mut self,
        syntax: &Syntax,
        mut verb: Verb,
        target: Target,
        data: Operand,
        channels: u32,
        packing: Packing,
    ) -> Decoded<Action> {
        let (asks_for_old, generation) = (self.cache_controls(syntax), self.target.generation);
        let values = if verb == Verb::Gather { 4 } else { channels.count_ones() as u16 };
        let count = if packing == Packing::Words { values } else { values.div_ceil(2) };
        if let Verb::Atomic { atomic, returns } = &mut verb {
            if ![1, 2].map(|words| words * atomic.operands()).contains(&count) {
                return lacks("these operands");
            }
            (*returns, self.traits.synchronizes) = (asks_for_old, true);
            self.vgprs(data, count, Role::Read)?;
        }
        let role = match verb {
            Verb::Store | Verb::Atomic { returns: false, .. } => Role::Read,
            Verb::Atomic { .. } => Role::Update,
            _ if packing == Packing::Words => Role::Write,
            _ => Role::Update,
        };
        let data = self.vgprs(data, count, role)?;
        let samples = matches!(verb, Verb::Sample | Verb::Gather);
        if samples != matches!(target, Target::Image { sampler: Some(_), .. }) {
            return lacks("these operands");
        } else if role != Role::Read || generation < 11 {
            self.counted_by(if samples && generation >= 12 { Counter::Sample } else { Counter::Load });
        }
        Ok(Action::Image(Box::new(ImageAccess { verb, target, data, channels, packing, generation })))
    }

    /// The rows of `v[0:2]` or of `[v4, v[0:1]]`.
    fn address_rows(&mut self, address: Operand) -> Decoded<Vec<u16>> {
        let places: Vec<_> = if let Place::List(list) = address.place {
            list.split(", ").map(place).collect()
        } else {
            vec![Some(address.place)]
        };
        let mut rows = Vec::new();
        for place in places {
            let Some(Place::Vector { first, count, .. }) = place else { return lacks("these operands") };
            rows.extend(first..first + count);
        }
        rows.iter().for_each(|&row| self.note(Register::Vector(row), Role::Read, BOTH_HALVES));
        Ok(rows)
    }
}
