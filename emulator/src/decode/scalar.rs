//! Scalar arithmetic, and the hardware registers.

use super::builder::{Builder, constant_bits, part};
use super::syntax::{Operand, PRIVATE_APERTURE, Place, SHARED_APERTURE, Syntax, integer};
use super::{Decoded, lacks};
use crate::alu::{Operation, Type, comparison};
use crate::float::Mode;
use crate::program::Role;
use crate::step::scalar;
use crate::wave::sgpr;
use smallvec::SmallVec;

/// The families that set SCC to whether their result is not zero.
const TESTED: [&str; 19] = [
    "and", "or", "xor", "nand", "nor", "xnor", "andn2", "orn2", "not", "lshl", "lshr", "ashr", "bfe", "abs", "absdiff",
    "bcnt0", "bcnt1", "wqm", "quadmask",
];

/// No instruction raises an exception here, so these read as zero whatever is written to them.
const EXCEPTION_REGISTERS: [&str; 4] = ["TRAPSTS", "EXCP_FLAG_USER", "EXCP_FLAG_PRIV", "TRAP_CTRL"];

pub(super) fn register(first: u16, count: u16) -> Place<'static> {
    Place::Scalar { first, count }
}

/// The 16-bit immediate of an instruction such as `s_addk_i32`.
fn short(operand: Operand, signed: bool) -> Decoded<Place<'static>> {
    let Some(bits) = constant_bits(operand.place, Type::B32) else { return lacks("these operands") };
    Ok(Place::Integer(if signed { (bits as i16).into() } else { (bits as u16).into() }))
}

/// The name, the offset and the width in `hwreg(NAME, OFFSET, WIDTH)`.
fn hardware_field<'a>(syntax: &Syntax<'a>) -> Decoded<(&'a str, u32, u32)> {
    let Some(text) = syntax.take("hwreg") else { return lacks("this hardware register") };
    let mut parts = text.split(", ");
    let name = parts.next().unwrap_or_default().trim_start_matches("HW_REG_").trim_start_matches("WAVE_");
    let mut number = |default| parts.next().and_then(integer).map_or(default, |number| number as u32);
    Ok((name, number(0) & 31, number(32).min(32)))
}

impl Builder {
    /// One step of the scalar unit. With `tested`, SCC says whether the result is not zero.
    pub fn scalar_operation(
        &mut self,
        operation: &'static Operation,
        result: u16,
        sources: &[Place],
        tested: bool,
    ) -> Decoded<()> {
        if sources.len() != operation.signature.sources.len() {
            return lacks("these operands");
        }
        let (mut registers, mut constant) = (SmallVec::<[u16; 3]>::new(), None);
        for (&place, &kind) in sources.iter().zip(operation.signature.sources) {
            registers.push(match constant_bits(place, kind) {
                Some(0) => sgpr::ZERO,
                Some(bits) if *constant.get_or_insert(bits) == bits => sgpr::LITERAL,
                _ => self.scalar_source(Operand { place, negate: false, absolute: false, sign_extend: false }, kind)?,
            });
        }
        if tested || matches!(operation.signature.result, Type::Flagged | Type::Bool) {
            self.note_scalars(sgpr::SCC, 1, Role::Write);
        }
        self.step(
            if tested { scalar::compute_and_test } else { scalar::compute },
            result,
            &registers,
            constant.unwrap_or(0),
        );
        self.computing(operation);
        Ok(())
    }

    pub fn scalar(&mut self, syntax: &Syntax) -> Decoded<()> {
        let (stem, rest) = syntax.name["s_".len()..].split_once('_').unwrap_or_default();
        match stem {
            "cmp" | "cmpk" => self.scalar_compare(syntax, rest, stem == "cmpk"),
            "bitcmp0" | "bitcmp1" => {
                let sources = syntax.exactly::<2>()?.map(|operand| operand.place);
                self.scalar_operation(part(syntax.name)?, sgpr::SCC, &sources, false)
            }
            "movrels" | "movreld" => {
                self.scalar_relative_move(syntax, stem == "movrels", if rest == "b64" { 2 } else { 1 })
            }
            "getreg" => self.get_register(syntax),
            "setreg" => match hardware_field(syntax)? {
                ("MODE", offset, width) => self.set_mode(syntax, (((1u64 << width) - 1) << offset) as u32),
                (name, ..) if EXCEPTION_REGISTERS.contains(&name) || name == "SCHED_MODE" => Ok(()),
                _ => lacks("writing this hardware register"),
            },
            "round" => self.set_mode(syntax, Mode::ROUNDING),
            "denorm" => self.set_mode(syntax, Mode::SUBNORMALS),
            "set" if rest.starts_with("gpr_idx") => self.set_index_mode(syntax),
            _ if rest.contains("exec_") => self.change_exec(syntax),
            _ => self.scalar_plain(syntax, stem),
        }
    }

    fn scalar_plain(&mut self, syntax: &Syntax, stem: &str) -> Decoded<()> {
        let operation = part(syntax.name)?;
        let Some((&result, operands)) = syntax.operands.split_first() else { return lacks("these operands") };
        let mut sources: SmallVec<[Place; 3]> = operands.iter().map(|operand| operand.place).collect();
        if let ("movk" | "cmovk" | "addk" | "mulk", &[immediate]) = (stem, operands) {
            sources[0] = short(immediate, true)?;
        }
        // A source that the text leaves out is SCC, or else the result.
        for &kind in operation.signature.sources.iter().skip(sources.len()) {
            sources.push(if kind == Type::Bool { register(sgpr::SCC, 1) } else { result.place });
        }
        let result = self.sgprs(result, operation.signature.result.registers(), Role::Write)?;
        self.scalar_operation(operation, result, &sources, TESTED.contains(&stem))
    }

    fn scalar_compare(&mut self, syntax: &Syntax, predicate: &str, immediate: bool) -> Decoded<()> {
        let Some((operation, outcomes)) = comparison(predicate) else { return lacks("this instruction") };
        let [a, b] = syntax.exactly()?;
        let b = if immediate { short(b, predicate.ends_with("i32"))? } else { b.place };
        let sources: SmallVec<[Place; 3]> = [a.place, b].into_iter().chain(outcomes.map(Place::Literal)).collect();
        self.scalar_operation(operation, sgpr::SCC, &sources, false)
    }

    /// `s_and_saveexec` and its kin give the old EXEC; `s_and_not0_wrexec` and its kin give the new one.
    fn change_exec(&mut self, syntax: &Syntax) -> Decoded<()> {
        let [result, source] = syntax.exactly()?;
        let operation = part(&syntax.name.replace("_saveexec", "").replace("_wrexec", ""))?;
        let count = operation.signature.result.registers();
        let (copy, exec) =
            (if count == 1 { Operation::copy() } else { part("s_mov_b64")? }, register(sgpr::EXEC, count));
        let mut given = exec;
        if syntax.name.contains("saveexec") {
            let old = self.scalar_temporary();
            self.scalar_operation(copy, old, &[exec], false)?;
            given = register(old, count);
        }
        self.note_scalars(sgpr::EXEC, count, Role::Write);
        self.scalar_operation(operation, sgpr::EXEC, &[source.place, exec], true)?;
        let result = self.sgprs(result, count, Role::Write)?;
        self.scalar_operation(copy, result, &[given], false)
    }

    fn scalar_relative_move(&mut self, syntax: &Syntax, from_indexed: bool, count: u16) -> Decoded<()> {
        let [result, source] = syntax.exactly()?;
        let source = self.scalar_source(source, if count == 2 { Type::U64 } else { Type::B32 })?;
        let result = self.sgprs(result, count, Role::Write)?;
        for index in 0..count {
            let (indexed, role) = if from_indexed { (source, Role::Read) } else { (result, Role::Write) };
            self.note_scalars(indexed + index, 1, role);
            self.note_indexed();
            let routine = if from_indexed { scalar::move_from_indexed } else { scalar::move_to_indexed };
            self.step(routine, result + index, &[source + index], 0);
        }
        // The register that a result is counted from may stay as it is.
        self.note_scalars(result, if from_indexed { 0 } else { count }, Role::Update);
        Ok(())
    }

    fn set_index_mode(&mut self, syntax: &Syntax) -> Decoded<()> {
        self.index_mode = match syntax.name {
            "s_set_gpr_idx_off" => None,
            "s_set_gpr_idx_idx" => self.index_mode.take(),
            _ => syntax.take("gpr_idx").map(Into::into),
        };
        let Some(index) = syntax.operands.first() else { return Ok(()) };
        self.note_scalars(sgpr::M0, 1, Role::Write);
        self.scalar_operation(part("s_and_b32")?, sgpr::M0, &[index.place, Place::Integer(0xff)], false)
    }

    fn set_mode(&mut self, syntax: &Syntax, field: u32) -> Decoded<()> {
        let [value] = syntax.exactly()?;
        let value = self.scalar_source(value, Type::B32)?;
        let (offset, writable) = (field.trailing_zeros() as u16, field & !self.target.fixed_mode());
        self.step(scalar::set_mode, 0, &[value, offset], writable.into());
        Ok(())
    }

    fn get_register(&mut self, syntax: &Syntax) -> Decoded<()> {
        let ([result], (name, offset, width)) = (syntax.exactly()?, hardware_field(syntax)?);
        let whole = match name {
            "MODE" => {
                let mode = self.scalar_temporary();
                self.step(scalar::get_mode, mode, &[], (!self.target.fixed_mode()).into());
                mode
            }
            "SHADER_CYCLES" | "SHADER_CYCLES_LO" => self.tick().map(|()| sgpr::CLOCK)?,
            "SHADER_CYCLES_HI" => sgpr::CLOCK + 1,
            // Every wave runs in the first slot of the first compute unit.
            "HW_ID" | "HW_ID1" | "HW_ID2" | "XCC_ID" => sgpr::ZERO,
            _ if EXCEPTION_REGISTERS.contains(&name) => sgpr::ZERO,
            "SH_MEM_BASES" => {
                let bases = self.scalar_temporary();
                self.step(scalar::set_constant, bases, &[], SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48);
                bases
            }
            _ => return lacks("reading this hardware register"),
        };
        let (result, field) = (self.sgprs(result, 1, Role::Write)?, Place::Literal(width << 16 | offset));
        self.scalar_operation(part("s_bfe_u32")?, result, &[register(whole, 1), field], false)
    }
}
