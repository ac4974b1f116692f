//! Vector arithmetic in the VOP1, VOP2, VOPC, VOP3 and VOPD encodings.

use super::builder::{Builder, part};
use super::scalar::register;
use super::syntax::{Operand, Place, Syntax};
use super::{Decoded, lacks};
use crate::alu::{Operation, Type, comparison};
use crate::program::Role;
use crate::step::spread;
use crate::wave::sgpr;
use smallvec::SmallVec;

/// The two operations of an instruction that takes the extreme of an extreme, such as `v_maxmin_num_f32`.
fn nested_extremes(name: &str) -> Option<[&'static Operation; 2]> {
    let (stem, operands) = name.strip_prefix("v_")?.split_once('_')?;
    let stems = match stem {
        "min3" | "max3" | "minimum3" | "maximum3" => [&stem[..stem.len() - 1]; 2],
        "minmax" | "maxmin" | "minimummaximum" | "maximumminimum" => stem.split_at(stem.len() / 2).into(),
        _ => return None,
    };
    let [first, second] = stems.map(|stem| Operation::named(&format!("v_{stem}_{operands}")));
    Some([first?, second?])
}

impl Builder {
    pub fn vector(&mut self, syntax: &Syntax) -> Decoded<()> {
        let name = syntax.name;
        if self.index_mode.is_some() {
            return self.indexed_move(syntax);
        } else if let Some(rest) = name.strip_prefix("v_cmp") {
            return self.compare(syntax, rest);
        } else if let Some(done) = self.lane_instruction(syntax).or_else(|| self.packed(syntax)) {
            return done;
        }
        let Some((&result, sources)) = syntax.operands.split_first() else { return lacks("this instruction") };
        let value = if let Some([first, second]) = nested_extremes(name) {
            let rows = self.sources(syntax, sources, &[first.signature.result; 3])?;
            let inner = self.compute(first, &rows[..2]);
            self.finish_with(syntax, second, &[inner, rows[2]], result)
        } else if name.starts_with("v_div_fmas") {
            self.divide_last_step(syntax, result, sources)
        } else if name == "v_mqsad_u32_u8" {
            self.sliding_differences(syntax)
        } else if name.starts_with("v_mbcnt") {
            let (rows, lower) = (self.sources(syntax, sources, &[Type::B32; 2])?, self.temporary(1));
            self.step(spread::mask_lower_lanes, lower, &[], if name.contains("_hi_") { 32 } else { 0 });
            let counted = self.compute(part("v_and_b32")?, &[rows[0], lower]);
            self.finish_with(syntax, part("v_bcnt_u32_b32")?, &[counted, rows[1]], result)
        } else {
            self.plain(syntax, result, sources)
        };
        self.end_shuffle();
        value
    }

    /// Both halves read their sources before either writes.
    pub fn dual<'a>(&mut self, first: &Syntax<'a>, second: &Syntax<'a>) -> Decoded<()> {
        let written = first.operands.first().map(|operand| operand.place);
        let mut stand_in = None;
        if let Some(place @ Place::Vector { first: row, .. }) = written
            && second.operands.iter().any(|operand| operand.place == place)
        {
            stand_in = Some((row, self.compute(Operation::copy(), &[row])));
        }
        for (syntax, stand_in) in [(first, None), (second, stand_in)] {
            let Some((&result, sources)) = syntax.operands.split_first() else { return lacks("these operands") };
            self.stand_in = stand_in;
            self.plain(syntax, result, sources)?;
            syntax.finish()?;
        }
        Ok(())
    }

    /// The variant of an operation that this target and the `clamp` modifier ask for.
    pub fn variant(&self, syntax: &Syntax, name: &str) -> Decoded<&'static Operation> {
        let operation = part(name)?;
        if (name.contains("fp8") || name.contains("bf8")) && !self.target.arch.facts().ocp_fp8 {
            part(&format!("{name}:fnuz"))
        } else if operation.signature.result.format().is_none() && syntax.flag("clamp") {
            part(&format!("{name}:clamp")).or_else(|_| lacks("the modifier `clamp`"))
        } else {
            Ok(operation)
        }
    }

    /// An instruction that is one operation, and perhaps a flag that goes to a lane mask.
    fn plain<'a>(&mut self, syntax: &Syntax, result: Operand<'a>, mut operands: &[Operand<'a>]) -> Decoded<()> {
        let reversed = syntax.name.contains("_subrev") || syntax.name.contains("_subbrev");
        let name = syntax.name.replacen("v_dual_", "v_", 1);
        let name = if reversed { name.replacen("rev", "", 1) } else { name };
        let operation = self.variant(syntax, &name)?;
        let kinds = operation.signature.sources;
        let mut flag = None;
        if let [mask, rest @ ..] = operands
            && rest.len() == kinds.len()
        {
            (flag, operands) = (Some(*mask).filter(|mask| mask.place != Place::Nothing), rest);
        }
        let mut operands: SmallVec<[Operand; 3]> = operands.into();
        // A source that the text leaves out is VCC, or else the result.
        match kinds.get(operands.len()) {
            Some(Type::Bool) => operands.push(Operand { place: self.vcc(), ..result }),
            Some(_) => operands.push(result),
            None => {}
        }
        let mut rows = self.sources(syntax, &operands, kinds)?;
        if reversed {
            rows.swap(0, 1);
        }
        let Some(mask) = flag else { return self.finish_with(syntax, operation, &rows, result) };
        let bits = self.compute(part(&format!("{name}:flag"))?, &rows);
        self.finish_with(syntax, operation, &rows, result)?;
        let (mask, from) =
            (self.sgprs(mask, self.mask_registers(), Role::Write)?, register(bits, self.mask_registers()));
        self.scalar_operation(part(if self.target.wave64 { "s_mov_b64" } else { "s_mov_b32" })?, mask, &[from], false)
    }

    fn vcc(&self) -> Place<'static> {
        Place::Scalar { first: sgpr::VCC, count: self.mask_registers() }
    }

    fn compare(&mut self, syntax: &Syntax, rest: &str) -> Decoded<()> {
        let Some((operation, outcomes)) = comparison(rest.trim_start_matches(['x', '_'])) else {
            return lacks("this instruction");
        };
        let Some((mask, sources)) = syntax.operands.split_last_chunk::<2>() else { return lacks("these operands") };
        // On a comparison this only asks for an exception on a signalling NaN, and exceptions are off.
        syntax.take("clamp");
        // A test of the class takes bits, but a constant there is a float all the same.
        let kinds = match rest.split_once("class_") {
            Some((_, "f16")) => &[Type::F16, Type::B16],
            Some((_, "f64")) => &[Type::F64, Type::B32],
            _ => &operation.signature.sources[..2],
        };
        let mut rows = self.sources(syntax, sources, kinds)?;
        rows.extend(outcomes.map(|outcomes| self.constant(outcomes)));
        if let Some(&mask) = mask.first() {
            let mask = self.sgprs(mask, self.mask_registers(), Role::Write)?;
            self.apply(operation, mask, &rows);
        }
        if rest.starts_with('x') {
            self.note_scalars(sgpr::EXEC, self.mask_registers(), Role::Write);
            self.apply(operation, if self.traits.shuffles { sgpr::SAVED_EXEC } else { sgpr::EXEC }, &rows);
        }
        self.end_shuffle();
        Ok(())
    }

    /// `v_div_fmas`: the few lanes whose VCC is set are computed again, with their scale.
    fn divide_last_step(&mut self, syntax: &Syntax, result: Operand, sources: &[Operand]) -> Decoded<()> {
        let operation = part(syntax.name)?;
        let kind = operation.signature.result;
        let rows = self.sources(syntax, sources, &[kind; 3])?;
        let value = self.compute(operation, &rows);
        self.note_scalars(sgpr::VCC, self.mask_registers(), Role::Read);
        self.step(spread::narrow_exec, 0, &[sgpr::VCC], 0);
        self.apply(part(&format!("{}:scaled", syntax.name))?, value, &rows);
        self.step(spread::restore_exec, 0, &[], 0);
        let value = self.output_modifiers(syntax, kind, value)?.unwrap_or(value);
        let result = self.vgprs(result, kind.registers(), Role::Write)?;
        (0..kind.registers()).for_each(|index| self.copy(result + index, value + index));
        Ok(())
    }

    /// The one instruction with operands of four registers: `v_msad_u8` on windows that lie one byte apart.
    fn sliding_differences(&mut self, syntax: &Syntax) -> Decoded<()> {
        let [result, bytes, reference, sums] = syntax.exactly()?;
        let rows = self.sources(syntax, &[bytes, reference], &[Type::U64, Type::B32])?;
        let (sums, results) = (self.vgprs(sums, 4, Role::Read)?, self.temporary(4));
        for index in 0..4 {
            let shift = self.constant(index.into());
            let window = self.compute(part("v_alignbyte_b32")?, &[rows[0] + 1, rows[0], shift]);
            self.apply(self.variant(syntax, "v_msad_u8")?, results + index, &[window, rows[1], sums + index]);
        }
        let result = self.vgprs(result, 4, Role::Write)?;
        (0..4).for_each(|index| self.copy(result + index, results + index));
        Ok(())
    }
}
