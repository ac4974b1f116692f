//! The VOP3P encoding: packed pairs, mixed precision and dot products.

use super::builder::{BOTH_HALVES, Builder, constant_bits, part};
use super::modifiers::Field;
use super::syntax::{Operand, Place, Syntax};
use super::{Decoded, lacks};
use crate::alu::{Operation, Type};
use crate::program::Role;
use smallvec::SmallVec;

/// The modifiers of one source, for the low and the high result.
#[derive(Clone, Copy)]
struct Selection {
    from_high: [bool; 2],
    negate: [bool; 2],
}

fn selection(syntax: &Syntax, index: usize) -> Selection {
    let bit = |bits: u32| bits >> index & 1 == 1;
    Selection {
        from_high: [syntax.bits("op_sel"), syntax.list("op_sel_hi", 1).unwrap_or(7)].map(bit),
        negate: [syntax.bits("neg_lo"), syntax.bits("neg_hi")].map(bit),
    }
}

/// The result and the sources. An accumulating form names its last source only as its result.
fn operands<'a>(syntax: &Syntax<'a>, count: usize) -> Decoded<(Operand<'a>, SmallVec<[Operand<'a>; 3]>)> {
    match syntax.operands.split_first() {
        Some((&result, sources)) if sources.len() == count || sources.len() + 1 == count => {
            Ok((result, sources.iter().copied().chain([result]).take(count).collect()))
        }
        _ => lacks("these operands"),
    }
}

impl Builder {
    /// Decodes an instruction if it is of this family.
    pub fn packed(&mut self, syntax: &Syntax) -> Option<Decoded<()>> {
        let name = syntax.name;
        let done = if let Some(stem) = name.strip_prefix("v_pk_") {
            if stem.ends_with("32") { self.packed_words(syntax, stem) } else { self.packed_halves(syntax) }
        } else if name.starts_with("v_fma_mix") {
            self.mixed(syntax)
        } else if name.starts_with("v_dot") && (name.contains("_i32_") || name.contains("_u32_")) {
            self.integer_dot(syntax)
        } else if name.starts_with("v_dot2_f32") || name.starts_with("v_dot4_f32") {
            self.packed_halves(syntax)
        } else {
            return None;
        };
        self.end_shuffle();
        Some(done)
    }

    /// A source of two halves, in the order and with the signs that its modifiers give.
    fn pair(&mut self, syntax: &Syntax, operand: Operand, kind: Type, index: usize) -> Decoded<u16> {
        let Selection { mut from_high, negate } = selection(syntax, index);
        // This one has no `op_sel`, and from gfx11 on it takes an inline constant for both halves.
        let inline = matches!(operand.place, Place::Integer(_) | Place::Float(_));
        from_high[1] &= !(inline && syntax.name == "v_pk_fmac_f16" && self.target.generation >= 11);
        let halves = 1 << u8::from(from_high[0]) | 1 << u8::from(from_high[1]);
        let mut value = self.rows(operand, kind, if kind == Type::F32 { BOTH_HALVES } else { halves })?;
        if index == 0 {
            value = self.dpp(syntax, value, 1)?;
        }
        let [low, high] = negate.map(|asked| u32::from(asked) << 15);
        if kind == Type::F32 {
            // The addend of a dot product takes `neg_hi` as its absolute value.
            return self.with_signs(value, 1, high << 16, low << 16);
        }
        if from_high != [false, true] {
            let [low, high] = from_high.map(|high| if high { 0x0302 } else { 0x0100 });
            let selectors = self.constant(low | high << 16);
            value = self.compute(part("v_perm_b32")?, &[value, value, selectors]);
        }
        self.with_signs(value, 1, 0, low | high << 16)
    }

    fn packed_halves(&mut self, syntax: &Syntax) -> Decoded<()> {
        let operation = self.variant(syntax, syntax.name)?;
        let (result, sources) = operands(syntax, operation.signature.sources.len())?;
        let mut rows = SmallVec::<[u16; 3]>::new();
        for (index, (&operand, &kind)) in sources.iter().zip(operation.signature.sources).enumerate() {
            rows.push(self.pair(syntax, operand, kind, index)?);
        }
        let result = self.vgprs(result, 1, if self.traits.shuffles { Role::Update } else { Role::Write })?;
        self.apply(operation, result, &rows);
        if let Some(clamped) = self.output_modifiers(syntax, operation.signature.result, result)? {
            self.copy(result, clamped);
        }
        Ok(())
    }

    /// gfx9's operations on pairs of registers.
    fn packed_words(&mut self, syntax: &Syntax, stem: &str) -> Decoded<()> {
        let moves = stem == "mov_b32";
        let operation = if moves { Operation::copy() } else { part(&format!("v_{stem}"))? };
        let (result, sources) = operands(syntax, operation.signature.sources.len().max(2))?;
        let mut rows = [SmallVec::<[u16; 3]>::new(), SmallVec::new()];
        for (index, &operand) in sources.iter().enumerate() {
            let Selection { from_high, negate } = selection(syntax, index);
            let pair = match constant_bits(operand.place, Type::F32) {
                Some(bits) => self.constant_rows(bits, 2),
                None => self.rows(operand, Type::U64, 0)?,
            };
            for half in (0..2).filter(|&half| !moves || half == index) {
                let word = pair + u16::from(from_high[if moves { 0 } else { half }]);
                self.note_read(word);
                rows[half].push(self.with_signs(word, 1, 0, u32::from(negate[half]) << 31)?);
            }
        }
        let (low, result) = (self.compute(operation, &rows[0]), self.vgprs(result, 2, Role::Write)?);
        self.apply(operation, result + 1, &rows[1]);
        self.copy(result, low);
        for word in [result, result + 1] {
            if let Some(clamped) = self.output_modifiers(syntax, Type::F32, word)? {
                self.copy(word, clamped);
            }
        }
        Ok(())
    }

    /// `v_fma_mix`: `op_sel_hi` says which sources are f16, and `op_sel` which half.
    fn mixed(&mut self, syntax: &Syntax) -> Decoded<()> {
        let [result, sources @ ..] = syntax.exactly::<4>()?;
        let (high, narrow) = (syntax.bits("op_sel"), syntax.bits("op_sel_hi"));
        let mut rows = [0; 3];
        for (index, operand) in sources.into_iter().enumerate() {
            let [high, narrow] = [high, narrow].map(|bits| bits >> index & 1 == 1);
            let (kind, halves) = if narrow { (Type::F16, 1 << u8::from(high)) } else { (Type::F32, BOTH_HALVES) };
            let mut value = self.rows(operand, kind, halves)?;
            if index == 0 {
                value = self.dpp(syntax, value, 1)?;
            }
            if narrow {
                value = if high { self.extract(value, Field::half(true), false)? } else { value };
                value = self.compute(part("v_cvt_f32_f16")?, &[value]);
            }
            rows[index] = self.signed(operand, Type::F32, value)?;
        }
        if syntax.name == "v_fma_mix_f32" {
            return self.finish_with(syntax, part("v_fma_f32")?, &rows, result);
        }
        let sum = self.compute(part("v_fma_f32")?, &rows);
        let sum = self.output_modifiers(syntax, Type::F32, sum)?.unwrap_or(sum);
        let rounded = self.compute(part("v_cvt_f16_f32")?, &[sum]);
        self.insert(result, rounded, Field::half(syntax.name.contains("hi")), true, false)
    }

    fn integer_dot(&mut self, syntax: &Syntax) -> Decoded<()> {
        let [_, count, sum, elements] = syntax.name.split('_').collect::<Vec<_>>()[..] else {
            return lacks("this instruction");
        };
        let operation = part(&format!("{}_{sum}", count.trim_end_matches('c')))?;
        let signs = if elements.starts_with("iu") {
            syntax.bits("neg_lo") & 3
        } else {
            3 * u32::from(elements.starts_with('i'))
        };
        let (result, sources) = operands(syntax, 3)?;
        let rows = self.sources(syntax, &sources, &[Type::B32; 3])?;
        if syntax.bits("op_sel") != 0 {
            return lacks("the modifier `op_sel`");
        }
        let (addend, options) = (self.temporary(2), self.constant(signs | u32::from(syntax.flag("clamp")) << 2));
        self.copy(addend, rows[2]);
        self.copy(addend + 1, options);
        self.finish_with(syntax, operation, &[rows[0], rows[1], addend], result)
    }
}
