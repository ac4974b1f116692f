//! The `ds_*` instructions.

use super::builder::Builder;
use super::memory::Shape;
use super::syntax::{Operand, Place, Syntax};
use super::{Decoded, or_lacks};
use crate::access::{Addressing, Data, Kind, Space, Transfer};
use crate::alu::Operation;
use crate::program::{Action, Counter, Role};
use crate::wave::sgpr;
use std::ops::Range;

/// A mnemonic, taken apart.
struct Form {
    kind: Kind,
    shape: Shape,
    /// For an instruction with two addresses, the elements that one unit of its offsets spans.
    stride: Option<i64>,
    returns: bool,
}

fn form(name: &str) -> Decoded<Form> {
    let stride = if name.contains("st64") || name.contains("stride64") { 64 } else { 1 };
    let mut words = name.split('_').skip(1).filter(|word| !matches!(*word, "2addr" | "stride64" | "rtn"));
    let first = words.next().unwrap_or_default().trim_end_matches("st64");
    let (verb, paired) = first
        .strip_suffix('2')
        .filter(|_| first != "condxchg32")
        .map_or((first, name.contains("2addr")), |verb| (verb, true));
    let (kind, shape) = match verb {
        "load" | "read" => (Kind::Load, Shape::parse(words)?),
        "store" | "write" => (Kind::Store, Shape::parse(words)?),
        _ => Shape::of_atomic(&[verb].into_iter().chain(words).collect::<Vec<_>>().join("_"))?,
    };
    Ok(Form { kind, shape, stride: paired.then_some(stride), returns: kind == Kind::Load || name.contains("_rtn_") })
}

/// One of the `of` equal parts of a range of registers.
fn share(mut operand: Operand, index: u16, of: u16) -> Operand {
    if let Place::Vector { first, count, .. } = &mut operand.place {
        *count /= of;
        *first += index * *count;
    }
    operand
}

impl Builder {
    /// `word` is the instruction's first word.
    pub fn lds(&mut self, syntax: &Syntax, word: u32) -> Decoded<Action> {
        self.counted_by(Counter::Lds);
        if syntax.name.contains("permute") || syntax.name == "ds_swizzle_b32" {
            return self.lds_shuffle(syntax, word & 0xffff).map(|()| Action::Nothing);
        }
        self.traits.local_memory = true;
        if matches!(syntax.name, "ds_append" | "ds_consume") {
            return self.counter(syntax);
        }
        self.lds_access(syntax, form(syntax.name)?)
    }

    /// A load, a store or an atomic, at one address or two.
    fn lds_access(&mut self, syntax: &Syntax, Form { kind, shape, stride, returns }: Form) -> Decoded<Action> {
        let mut operands = syntax.operands.iter().copied();
        let mut next = || or_lacks(operands.next(), "these operands");
        let result = if returns { Some(next()?) } else { None };
        // The first of two results must not replace what the second access still needs.
        let overwritten = match result.map(|result| result.place) {
            Some(Place::Vector { first, count, .. }) if stride.is_some() => first..first + count,
            _ => 0..0,
        };
        let addressing = if shape.by_lane {
            Addressing::Local { base: self.lds_base()?, offsets: self.lane_offsets()? }
        } else {
            let addresses = self.vgprs(next()?, 1, Role::Read)?;
            Addressing::Local { base: sgpr::ZERO, offsets: self.kept_from(&overwritten, addresses) }
        };
        let offsets: &[&str] = if stride.is_some() { &["offset0", "offset1"] } else { &["offset"] };
        let unit = stride.map_or(1, |stride| stride * i64::from(shape.size));
        let mut transfers = Vec::new();
        for (index, offset) in (0..).zip(offsets) {
            let sent = match kind {
                Kind::Load => [0; 4],
                Kind::Store => self.stored(next()?, shape)?,
                Kind::Atomic(atomic) => {
                    let first = next()?;
                    let operands = [first, if atomic.operands() == 2 { next()? } else { first }];
                    self.lds_atomic_rows(syntax, operands, shape)?.map(|row| self.kept_from(&overwritten, row))
                }
            };
            let received = match result {
                Some(result) => self.loaded(share(result, index, offsets.len() as u16), shape)?,
                None => Data::Nothing,
            };
            let (size, space, offset) = (shape.size, Some(Space::Lds), syntax.number(offset)?.unwrap_or(0) * unit);
            transfers.push(Transfer { kind, size, space, addressing, offset, sent, received, polls: false });
        }
        Ok(Action::Transfers(transfers.into()))
    }

    /// The row, or a copy of it if it is among those that are `overwritten`.
    fn kept_from(&mut self, overwritten: &Range<u16>, row: u16) -> u16 {
        if overwritten.contains(&row) { self.compute(Operation::copy(), &[row]) } else { row }
    }

    fn lds_atomic_rows(&mut self, syntax: &Syntax, mut operands: [Operand; 2], shape: Shape) -> Decoded<[u16; 4]> {
        // gfx9 gives the value to compare with first.
        if syntax.name.starts_with("ds_cmpst_") {
            operands.reverse();
        }
        let [first, second] = operands.map(|operand| self.vgprs(operand, shape.registers(), Role::Read));
        self.traits.synchronizes = true;
        Ok(shape.atomic_rows([first?, second?]))
    }

    /// Each active lane counts one at the address in M0, and all get the value that the first found.
    fn counter(&mut self, syntax: &Syntax) -> Decoded<Action> {
        let [result] = syntax.exactly()?;
        let Form { kind, .. } = form(if syntax.name == "ds_append" { "ds_add_u32" } else { "ds_sub_u32" })?;
        self.traits.synchronizes = true;
        Ok(Action::Transfers(Box::new([Transfer {
            kind,
            size: 4,
            space: Some(Space::Lds),
            addressing: Addressing::Local { base: self.lds_base()?, offsets: self.constant(0) },
            offset: syntax.number("offset")?.unwrap_or(0),
            sent: [self.constant(1); 4],
            received: Data::FromFirstLane { row: self.vgprs(result, 1, Role::Write)? },
            polls: false,
        }])))
    }
}
