//! Global, flat, scratch, buffer and scalar memory instructions.

use super::builder::{BOTH_HALVES, Builder, constant_bits, part};
use super::scalar::register;
use super::syntax::{Operand, Place, Syntax};
use super::{Decoded, lacks, or_lacks};
use crate::access::{Addressing, Atomic, Buffer, Data, Kind, Part, ScalarLoad, Space, Transfer};
use crate::alu::Type;
use crate::program::{Action, Counter, Role};
use crate::step::spread;
use crate::wave::sgpr;

/// What the words of a load's or a store's mnemonic say about the data.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    pub size: u32,
    pub signed: bool,
    pub part: Part,
    /// The address is the lane's number times four.
    pub by_lane: bool,
    pub into_lds: bool,
    pub transposed: bool,
}

impl Shape {
    pub fn parse<'a>(words: impl Iterator<Item = &'a str>) -> Decoded<Self> {
        let mut shape = Self::default();
        for word in words {
            shape.signed |= matches!(word, "i8" | "i16" | "sbyte" | "sshort");
            match word {
                "b8" | "u8" | "i8" | "byte" | "ubyte" | "sbyte" => shape.size = 1,
                "b16" | "u16" | "i16" | "short" | "ushort" | "sshort" => shape.size = 2,
                "b32" | "dword" => shape.size = 4,
                "b64" | "dwordx2" => shape.size = 8,
                "b96" | "dwordx3" => shape.size = 12,
                "b128" | "dwordx4" => shape.size = 16,
                "b256" | "dwordx8" => shape.size = 32,
                "b512" | "dwordx16" => shape.size = 64,
                "d16" => shape.part = Part::Low,
                "hi" => shape.part = Part::High,
                "addtid" => shape.by_lane = true,
                "lds" => shape.into_lds = true,
                "tr" => shape.transposed = true,
                _ => return lacks("this instruction"),
            }
        }
        if shape.size == 0 { lacks("this instruction") } else { Ok(shape) }
    }

    pub fn registers(self) -> u16 {
        self.size.div_ceil(4) as u16
    }

    /// The rows of the low and the high word of each of an atomic's operands, from the first row of each.
    pub fn atomic_rows(self, [first, second]: [u16; 2]) -> [u16; 4] {
        let last = self.registers() - 1;
        [first, first + last, second, second + last]
    }

    /// The kind and the shape of an atomic update, for the end of its mnemonic.
    pub fn of_atomic(name: &str) -> Decoded<(Kind, Self)> {
        let (atomic, size) = or_lacks(Atomic::named(name), "this instruction")?;
        Ok((Kind::Atomic(atomic), Self { size, ..Self::default() }))
    }
}

/// `words` is a mnemonic without its first word, such as `load_d16_u8`.
fn kind_and_shape(words: &str) -> Decoded<(Kind, Shape)> {
    match words.split_once('_') {
        Some(("load", rest)) => Ok((Kind::Load, Shape::parse(rest.split('_'))?)),
        Some(("store", rest)) => Ok((Kind::Store, Shape::parse(rest.split('_'))?)),
        Some(("atomic", rest)) => Shape::of_atomic(rest),
        _ => lacks("this instruction"),
    }
}

impl Builder {
    /// Takes the cache controls, and gives whether they ask an atomic for its old value.
    pub fn cache_controls(&mut self, syntax: &Syntax) -> bool {
        let [glc, sc0, sc1, scope, ..] =
            ["glc", "sc0", "sc1", "scope", "slc", "dlc", "nt", "nv"].map(|name| syntax.flag(name));
        self.traits.synchronizes |= glc | sc0 | sc1 | scope;
        glc | sc0 | syntax.take("th").is_some_and(|hint| hint.contains("RETURN"))
    }

    /// The registers that a load fills.
    pub fn loaded(&mut self, operand: Operand, shape: Shape) -> Decoded<Data> {
        // gfx942 has ECC in its registers, so a load of one half clears the other.
        let keeps = shape.part != Part::Whole && self.target.generation >= 11;
        let (role, halves) = if keeps { (Role::Update, shape.part as u8) } else { (Role::Write, BOTH_HALVES) };
        let first = self.vgpr_halves(operand, shape.registers(), role, halves)?;
        Ok(Data::Registers { first, part: shape.part, signed: shape.signed, keeps })
    }

    /// The rows that a store sends.
    pub fn stored(&mut self, operand: Operand, shape: Shape) -> Decoded<[u16; 4]> {
        let high = shape.part == Part::High || matches!(operand.place, Place::Vector { high: Some(true), .. });
        let halves = if shape.size >= 4 { BOTH_HALVES } else { 1 << u8::from(high) };
        let mut first = self.vgpr_halves(operand, shape.registers(), Role::Read, halves)?;
        if high {
            let shift = self.constant(16);
            first = self.compute(part("v_lshrrev_b32")?, &[shift, first]);
        }
        Ok([0, 1, 2, 3].map(|index| first + index))
    }

    /// A row of each lane's number times four.
    pub fn lane_offsets(&mut self) -> Decoded<u16> {
        let (lanes, shift) = (self.temporary(1), self.constant(2));
        self.step(spread::number_lanes, lanes, &[], 0);
        Ok(self.compute(part("v_lshlrev_b32")?, &[shift, lanes]))
    }

    /// A scalar register with the address in LDS that the low half of M0 holds.
    pub fn lds_base(&mut self) -> Decoded<u16> {
        let base = self.scalar_temporary();
        self.scalar_operation(part("s_and_b32")?, base, &[register(sgpr::M0, 1), Place::Integer(0xffff)], false)?;
        Ok(base)
    }

    /// `family` is the mnemonic's first word, and `rest` what follows it.
    pub fn vector_memory(&mut self, syntax: &Syntax, family: &str, rest: &str) -> Decoded<Action> {
        let (kind, mut shape) = kind_and_shape(rest)?;
        let returns = self.cache_controls(syntax);
        shape.into_lds |= syntax.flag("lds");
        let has_result = if kind == Kind::Load { !shape.into_lds } else { kind != Kind::Store && returns };
        let mut operands = syntax.operands.to_vec();
        let mut take =
            |index: usize| if index < operands.len() { Ok(operands.remove(index)) } else { lacks("these operands") };
        // A buffer instruction has one operand for data, in front; the others have a result, an address, and data.
        let result = if has_result { Some(take(0)?) } else { None };
        let data = match (kind, family) {
            (Kind::Load, _) => None,
            (_, "buffer") => Some(result.map_or_else(|| take(0), Ok)?),
            _ => Some(take(usize::from(!shape.by_lane))?),
        };
        let (space, addressing) = self.addressing(syntax, family, &operands, shape)?;
        let transfer = Transfer {
            kind,
            size: shape.size,
            space,
            addressing,
            offset: syntax.number("offset")?.unwrap_or(0),
            sent: data.map_or(Ok([0; 4]), |data| self.sent(data, kind, shape))?,
            received: self.received(result, kind, shape)?,
            polls: false,
        };
        // gfx9 has one counter for loads and stores.
        if kind == Kind::Load || has_result || self.target.generation < 11 {
            self.counted_by(Counter::Load);
        }
        if family == "flat" {
            self.counted_by(Counter::Lds);
        }
        self.traits.local_memory = space != Some(Space::Global) || shape.into_lds;
        Ok(Action::Transfers(Box::new([transfer])))
    }

    /// The rows that a store or an atomic sends. An atomic has all its operands in one range of registers.
    fn sent(&mut self, data: Operand, kind: Kind, shape: Shape) -> Decoded<[u16; 4]> {
        let Kind::Atomic(atomic) = kind else { return self.stored(data, shape) };
        let (count, operands) = (shape.registers(), atomic.operands());
        let first = self.vgprs(data, count * operands, Role::Read)?;
        self.traits.synchronizes = true;
        Ok(shape.atomic_rows([first, first + count * (operands - 1)]))
    }

    fn received(&mut self, result: Option<Operand>, kind: Kind, shape: Shape) -> Decoded<Data> {
        if shape.into_lds {
            return Ok(Data::Lds { base: self.lds_base()?, signed: shape.signed });
        }
        let Some(mut result) = result else { return Ok(Data::Nothing) };
        // A buffer's compare-and-swap gives the old value in the first of its two operands.
        if let (Kind::Atomic(_), Place::Vector { count, .. }) = (kind, &mut result.place) {
            *count = shape.registers().min(*count);
        }
        let data = self.loaded(result, shape)?;
        if shape.transposed { self.transposed(data, shape) } else { Ok(data) }
    }

    fn transposed(&mut self, data: Data, shape: Shape) -> Decoded<Data> {
        self.traits.ignores_exec = true;
        match data {
            Data::Registers { first, .. } if !self.target.wave64 => {
                Ok(Data::Transposed { first, element: shape.size / 8 })
            }
            _ => lacks("transposing loads in a wave of 64"),
        }
    }

    /// The space, unless the addresses choose it, and how they are made up.
    fn addressing(
        &mut self,
        syntax: &Syntax,
        family: &str,
        operands: &[Operand],
        shape: Shape,
    ) -> Decoded<(Option<Space>, Addressing)> {
        let absent = |operand: &Operand| operand.place == Place::Nothing;
        Ok(match (family, operands) {
            ("flat", &[address]) => (None, Addressing::Pointer(self.vgprs(address, 2, Role::Read)?)),
            ("global", &[base]) if shape.by_lane => (
                Some(Space::Global),
                Addressing::Based { base: self.sgprs(base, 2, Role::Read)?, offsets: self.lane_offsets()? },
            ),
            ("global", &[address, base]) if absent(&base) => {
                (Some(Space::Global), Addressing::Pointer(self.vgprs(address, 2, Role::Read)?))
            }
            ("global", &[offsets, base]) => {
                let (offsets, base) = (self.vgprs(offsets, 1, Role::Read)?, self.sgprs(base, 2, Role::Read)?);
                (Some(Space::Global), Addressing::Based { base, offsets })
            }
            ("scratch", &[offsets, base]) => {
                let (offsets, base) = (self.rows(offsets, Type::B32, BOTH_HALVES)?, self.sgprs(base, 1, Role::Read)?);
                (Some(Space::Scratch), Addressing::Local { base, offsets })
            }
            ("buffer", &[address, descriptor, offset]) => {
                (Some(Space::Global), Addressing::Buffer(self.buffer(syntax, [address, descriptor, offset])?))
            }
            _ => return lacks("these operands"),
        })
    }

    pub fn buffer(&mut self, syntax: &Syntax, [address, descriptor, offset]: [Operand; 3]) -> Decoded<Buffer> {
        let [indexed, has_offsets] = ["idxen", "offen"].map(|name| u16::from(syntax.flag(name)));
        let first =
            if indexed + has_offsets == 0 { 0 } else { self.vgprs(address, indexed + has_offsets, Role::Read)? };
        Ok(Buffer {
            descriptor: self.sgprs(descriptor, 4, Role::Read)?,
            scalar_offset: self.scalar_source(offset, Type::B32)?,
            indices: (indexed == 1).then_some(first),
            offsets: (has_offsets == 1).then_some(first + indexed),
            generation: self.target.generation,
        })
    }

    /// `s_load_*` and `s_buffer_load_*`; `rest` is what follows those words.
    pub fn scalar_load(&mut self, syntax: &Syntax, rest: &str) -> Decoded<Action> {
        let (shape, buffer) = (Shape::parse(rest.split('_'))?, syntax.name.contains("buffer"));
        let [result, base, offset] = syntax.exactly()?;
        let (immediate, offset_register) = match constant_bits(offset.place, Type::B32) {
            Some(bits) => (bits as i64, sgpr::ZERO),
            None => (0, self.sgprs(offset, 1, Role::Read)?),
        };
        self.cache_controls(syntax);
        self.counted_by(Counter::Scalar);
        Ok(Action::ScalarLoad(Box::new(ScalarLoad {
            base: self.sgprs(base, if buffer { 4 } else { 2 }, Role::Read)?,
            result: self.sgprs(result, shape.registers(), Role::Write)?,
            offset: immediate + syntax.number("offset")?.unwrap_or(0),
            offset_register,
            size: shape.size,
            signed: shape.signed,
            buffer,
        })))
    }
}
