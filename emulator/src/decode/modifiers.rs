//! What the modifiers of a vector instruction do to its sources and its result: signs, parts of registers, scaling.

use super::builder::{BOTH_HALVES, Builder, constant_bits, part};
use super::syntax::{Operand, Place, Syntax};
use super::{Decoded, lacks};
use crate::alu::{Operation, Type};
use crate::program::Role;
use smallvec::SmallVec;

type Rows = SmallVec<[u16; 3]>;

/// A byte or a half of a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Field {
    offset: u32,
    width: u32,
}

impl Field {
    pub fn half(high: bool) -> Self {
        Self { offset: u32::from(high) * 16, width: 16 }
    }

    fn byte(index: u32) -> Self {
        Self { offset: index % 4 * 8, width: 8 }
    }

    /// What an SDWA selector names, unless that is the whole register.
    fn selected(syntax: &Syntax, modifier: &str) -> Option<Self> {
        let (unit, index) = syntax.take(modifier)?.split_once('_')?;
        Some(if unit == "BYTE" { Self::byte(index.parse().ok()?) } else { Self::half(index == "1") })
    }

    fn halves(self) -> u8 {
        1 << (self.offset / 16)
    }
}

fn is_high(operand: Operand) -> bool {
    matches!(operand.place, Place::Vector { high: Some(true), .. })
}

/// Parts of the mnemonics that gfx9 added to gfx8's. Only these keep the other half of a register for a 16-bit result.
const KEEPING_ON_GFX9: [&str; 13] = [
    "fma_f", "mad_f", "mad_u", "mad_i", "mac", "madak", "madmk", "fixup_f", "3_", "add_i", "sub_i", "cvt_pk",
    "cvt_norm",
];

impl Builder {
    /// Rows that hold the sources as an operation takes them.
    pub fn sources(&mut self, syntax: &Syntax, operands: &[Operand], kinds: &[Type]) -> Decoded<Rows> {
        if operands.len() != kinds.len() {
            return lacks("these operands");
        }
        let op_sel = syntax.bits("op_sel");
        let mut rows = Rows::new();
        for (index, (&operand, &kind)) in operands.iter().zip(kinds).enumerate() {
            let high = is_high(operand) || kind.is_16() && op_sel >> index & 1 == 1;
            let mut field = ["src0_sel", "src1_sel"].get(index).and_then(|name| Field::selected(syntax, name));
            if syntax.name.starts_with("v_cvt_f32_") {
                field = syntax.number("byte_sel")?.map(|byte| Field::byte(byte as u32)).or(field);
            }
            let field = field.or(high.then(|| Field::half(true)));
            let narrow = kind.is_16() || matches!(operand.place, Place::Vector { high: Some(_), .. });
            let mut value =
                self.rows(operand, kind, field.map_or(if narrow { 1 } else { BOTH_HALVES }, Field::halves))?;
            if index == 0 {
                value = self.dpp(syntax, value, kind.registers())?;
            }
            if let Some(field) = field {
                value = self.extract(value, field, operand.sign_extend)?;
            }
            rows.push(self.signed(operand, kind, value)?);
        }
        Ok(rows)
    }

    pub fn extract(&mut self, value: u16, field: Field, signed: bool) -> Decoded<u16> {
        let [offset, width] = [field.offset, field.width].map(|bits| self.constant(bits));
        Ok(self.compute(part(if signed { "v_bfe_i32" } else { "v_bfe_u32" })?, &[value, offset, width]))
    }

    /// Applies an operand's `|x|` and `-x`.
    pub fn signed(&mut self, operand: Operand, kind: Type, value: u16) -> Decoded<u16> {
        let sign = (kind.sign_bit() >> (32 * (kind.registers() - 1))) as u32;
        let [cleared, flipped] = [operand.absolute, operand.negate].map(|asked| if asked { sign } else { 0 });
        self.with_signs(value, kind.registers(), cleared, flipped)
    }

    /// Applies `mul:2`, `mul:4`, `div:2` and a float's `clamp`, if any is there.
    pub fn output_modifiers(&mut self, syntax: &Syntax, kind: Type, value: u16) -> Decoded<Option<u16>> {
        let (scale, clamp) = match kind {
            Type::F16 => ("scale_f16", "clamp_f16"),
            Type::F32 => ("scale_f32", "clamp_f32"),
            Type::F64 => ("scale_f64", "clamp_f64"),
            _ => return Ok(None),
        };
        let mut modified = None;
        let factor = syntax.number("mul")?.map(|by| by as f64).or(syntax.number("div")?.map(|by| 1.0 / by as f64));
        if let Some(bits) = factor.and_then(|factor| constant_bits(Place::Float(factor), kind)) {
            let factor = self.constant_rows(bits, kind.registers());
            let variant = if self.target.generation >= 12 { "" } else { ":if_allowed" };
            modified = Some(self.compute(part(&format!("{scale}{variant}"))?, &[value, factor]));
        }
        if syntax.flag("clamp") {
            modified = Some(self.compute(part(clamp)?, &[modified.unwrap_or(value)]));
        }
        Ok(modified)
    }

    /// The part of its register that an instruction writes, if not all, and whether the rest is kept.
    fn result_field(&self, syntax: &Syntax, operation: &Operation, result: Operand) -> Decoded<Option<(Field, bool)>> {
        let (name, op_sel) = (syntax.name, syntax.bits("op_sel"));
        if let Some(unused) = syntax.take("dst_unused") {
            let half = operation.signature.result.is_16().then(|| (Field::half(false), false));
            return Ok(Field::selected(syntax, "dst_sel").map(|field| (field, unused == "UNUSED_PRESERVE")).or(half));
        } else if name.starts_with("v_cvt_sr_") {
            return Ok(Some((Field::byte(syntax.number("byte_sel")?.map_or(op_sel >> 2, |byte| byte as u32)), true)));
        } else if !operation.signature.result.is_16() {
            return Ok(None);
        }
        let keeps = self.target.generation >= 11 || KEEPING_ON_GFX9.iter().any(|stem| name.contains(stem));
        Ok(Some((Field::half(is_high(result) || op_sel >> (syntax.operands.len() - 1) & 1 == 1), keeps)))
    }

    /// Computes an instruction's last operation and puts it where the instruction says.
    pub fn finish_with(
        &mut self,
        syntax: &Syntax,
        operation: &'static Operation,
        rows: &[u16],
        result: Operand,
    ) -> Decoded<()> {
        let kind = operation.signature.result;
        let field = self.result_field(syntax, operation, result)?;
        let value = self.compute(operation, rows);
        let modified = self.output_modifiers(syntax, kind, value)?;
        let Some((field, keeps)) = field else {
            let role = if self.traits.shuffles { Role::Update } else { Role::Write };
            let result = self.vgprs(result, kind.registers(), role)?;
            self.redirect(result);
            return Ok(());
        };
        let signed = syntax.take("dst_unused") == Some("UNUSED_SEXT");
        self.insert(result, modified.unwrap_or(value), field, keeps, signed)
    }

    /// Writes the low bits of `value` to a field of `result`.
    pub fn insert(&mut self, result: Operand, value: u16, field: Field, keeps: bool, signed: bool) -> Decoded<()> {
        let role = if keeps || self.traits.shuffles { Role::Update } else { Role::Write };
        let result = self.vgprs(result, 1, role)?;
        if field.width == 16 && !signed {
            let rest = if keeps { result } else { self.constant(0) };
            self.apply(
                part(if field.offset == 0 { "into_low_half" } else { "into_high_half" })?,
                result,
                &[value, rest],
            );
            return Ok(());
        }
        let (offset, low) = (self.constant(field.offset), self.extract(value, Field { offset: 0, ..field }, signed)?);
        let placed = self.compute(part("v_lshlrev_b32")?, &[offset, low]);
        let written = self.constant(if keeps { ((1 << field.width) - 1) << field.offset } else { u32::MAX });
        self.apply(part("v_bfi_b32")?, result, &[written, placed, result]);
        Ok(())
    }
}
