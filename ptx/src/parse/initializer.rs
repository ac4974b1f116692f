//! The values of a variable, as bytes and relocations.

use super::declaration::Specifiers;
use super::lex::{self, Literal};
use super::names::Meaning;
use super::{Parsed, Parser, fault, past_limit};
use crate::{Initializer, Relocation, Space, Symbol, Type, limits};

impl Parser<'_> {
    /// Fills in the first dimension if it was left out.
    pub(super) fn initializer(&mut self, specifiers: Specifiers, dimensions: &mut [u64]) -> Parsed<Initializer> {
        let vector = (specifiers.elements > 1).then_some(specifiers.elements.into());
        let shape: Vec<u64> = dimensions.iter().copied().chain(vector).collect();
        let mut initializer = Initializer::default();
        let count = self.values(&mut initializer, specifiers.ty, &shape, 0)?;
        if let Some(first @ 0) = dimensions.first_mut() {
            *first = count;
        }
        initializer.bytes.shrink_to_fit();
        self.initializer_bytes += initializer.bytes.len();
        Ok(initializer)
    }

    /// Gives how many values or lists stood between the braces.
    fn values(&mut self, into: &mut Initializer, ty: Type, shape: &[u64], offset: u64) -> Parsed<u64> {
        let Some((&length, inner)) = shape.split_first() else {
            return self.initial_value(into, ty, offset).map(|()| 1);
        };
        let stride = inner.iter().product::<u64>() * u64::from(ty.bytes());
        self.cursor.expect(b'{')?;
        let mut count = 0;
        while self.cursor.peek() != b'}' {
            if count == length && length > 0 {
                return fault(self.cursor.offset(), format!("more values than the {length} that are declared"));
            }
            let at = self.cursor.offset();
            match inner {
                [] if let Some(number) = self.cursor.lone_number() => {
                    self.put(into, ty, offset + count * stride, number, at)?
                }
                [] => self.initial_value(into, ty, offset + count * stride)?,
                _ => drop(self.values(into, ty, inner, offset + count * stride)?),
            }
            count += 1;
            if !self.cursor.eat(b',') {
                break;
            }
        }
        self.cursor.expect(b'}').map(|()| count)
    }

    fn initial_value(&mut self, into: &mut Initializer, ty: Type, offset: u64) -> Parsed {
        let at = self.cursor.offset();
        if lex::at_name(self.cursor.rest()) {
            if ty.is_float() || !matches!(ty.bits(), 32 | 64) {
                return fault(at, format!("an address does not fit `.{ty}`"));
            }
            into.relocations.push(self.relocation(offset, ty.bytes() as u8, 0)?);
            return Ok(());
        }
        let mut literal = self.cursor.constant()?;
        // `0xFF00(x)` is byte 1 of x.
        if self.cursor.eat(b'(') {
            let Some(byte) = (0..8).find(|byte| literal.raw_bits() == 0xFF << (8 * byte)) else {
                return fault(at, "a mask selects one byte, as `0xFF00` does");
            };
            if lex::at_name(self.cursor.rest()) {
                into.relocations.push(self.relocation(offset, 1, byte)?);
                merge_bytes(&mut into.relocations);
                return self.cursor.expect(b')');
            }
            literal = Literal::signed(self.cursor.integer()? >> (8 * byte) & 0xFF);
            self.cursor.expect(b')')?;
        }
        self.put(into, ty, offset, literal, at)
    }

    #[inline(always)]
    fn put(&self, into: &mut Initializer, ty: Type, offset: u64, literal: Literal, at: usize) -> Parsed {
        let Some(bits) = literal.as_type(ty) else { return fault(at, format!("this constant is no `.{ty}`")) };
        if bits != 0 {
            let size = ty.bytes().min(8) as usize;
            if offset + (size + self.initializer_bytes) as u64 > limits::INITIALIZER_BYTES as u64 {
                let limit = format_args!("{} bytes", limits::INITIALIZER_BYTES);
                return past_limit(at, "the module's initialisers are too large", limit);
            }
            into.bytes.resize(offset as usize, 0);
            into.bytes.extend_from_slice(&bits.to_le_bytes());
            into.bytes.truncate(offset as usize + size);
        }
        Ok(())
    }

    fn relocation(&mut self, offset: u64, size: u8, byte: u8) -> Parsed<Relocation> {
        let (at, mut name) = (self.cursor.offset(), self.cursor.name()?);
        let generic = name == "generic" && self.cursor.eat(b'(');
        if generic {
            name = self.cursor.name()?;
            self.cursor.expect(b')')?;
        }
        let symbol = match self.names.meaning(name) {
            Some(Meaning::Symbol(symbol @ Symbol::Function(_))) => symbol,
            Some(Meaning::Symbol(Symbol::Variable(id)))
                if matches!(self.module[id].space, Space::Global | Space::Const) =>
            {
                Symbol::Variable(id)
            }
            Some(_) => return fault(at, format!("`{name}` is neither a function nor in global or constant memory")),
            None => return self.names.unknown(name, at),
        };
        Ok(Relocation { offset, size, byte, symbol, addend: self.displacement()?, generic })
    }
}

/// Makes one address of the last eight relocations, if they are its bytes in order.
fn merge_bytes(relocations: &mut Vec<Relocation>) {
    let Some(&[first, ref rest @ ..]) = relocations.last_chunk::<8>() else { return };
    let follows =
        |(next, byte): (&Relocation, u8)| *next == Relocation { offset: first.offset + u64::from(byte), byte, ..first };
    if (first.size, first.byte) == (1, 0) && rest.iter().zip(1..).all(follows) {
        relocations.truncate(relocations.len() - 8);
        relocations.push(Relocation { size: 8, ..first });
    }
}
