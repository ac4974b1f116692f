//! Instructions and modifiers that move values between lanes, or between registers chosen at run time.

use super::builder::{BOTH_HALVES, Builder, part};
use super::modifiers::Field;
use super::scalar::register;
use super::syntax::{Operand, Place, Syntax};
use super::{Decoded, lacks};
use crate::alu::{Operation, Type};
use crate::program::Role;
use crate::step::cross_lane::{self, Guards, WaveShuffle};
use crate::step::{by_hand, scalar, spread};
use crate::wave::{row, sgpr};

/// A lane's source in its row of 16, given the control's number. One outside the row means that it has none.
type RowControl = fn(i64, i64) -> i64;

const ROW_CONTROLS: [(&str, RowControl); 8] = [
    ("row_shl", |lane, by| lane + by),
    ("row_shr", |lane, by| lane - by),
    ("row_ror", |lane, by| (lane - by) & 15),
    ("row_mirror", |lane, _| lane ^ 15),
    ("row_half_mirror", |lane, _| lane ^ 7),
    ("row_share", |_, from| from),
    ("row_newbcast", |_, from| from),
    ("row_xmask", |lane, mask| lane ^ mask),
];

const WAVE_CONTROLS: [(&str, &str, WaveShuffle); 6] = [
    ("wave_shl", "1", WaveShuffle::ShiftLeft),
    ("wave_rol", "1", WaveShuffle::RotateLeft),
    ("wave_shr", "1", WaveShuffle::ShiftRight),
    ("wave_ror", "1", WaveShuffle::RotateRight),
    ("row_bcast", "15", WaveShuffle::Broadcast15),
    ("row_bcast", "31", WaveShuffle::Broadcast31),
];

/// The selectors of a DPP control that stays within rows, and the lanes that have a source.
fn row_shuffle(syntax: &Syntax) -> Option<(u64, u16)> {
    let table = |source: &dyn Fn(i64) -> i64| {
        let sourced = (0..16).filter(|&lane| (0..16).contains(&source(lane)));
        sourced
            .fold((0, 0), |(selectors, mask), lane| (selectors | (source(lane) as u64) << (4 * lane), mask | 1 << lane))
    };
    for (name, group) in [("quad_perm", 4), ("dpp8", 8)] {
        if let Some(list) = syntax.list(name, 4) {
            return Some(table(&|lane| lane / group * group + (i64::from(list) >> (lane % group * 4) & 7)));
        }
    }
    let (number, control) = ROW_CONTROLS.iter().find_map(|(name, control)| Some((syntax.take(name)?, control)))?;
    Some(table(&|lane| control(lane, number.parse().unwrap_or(0))))
}

fn flags(flags: &[(bool, u16)]) -> u16 {
    flags.iter().map(|&(set, flag)| if set { flag } else { 0 }).sum()
}

impl Builder {
    /// Applies the instruction's DPP control, if it has one. [`Self::end_shuffle`] must follow its last step.
    pub fn dpp(&mut self, syntax: &Syntax, value: u16, count: u16) -> Decoded<u16> {
        let eight = syntax.flag("dpp8");
        if !eight && !syntax.flag("row_mask") {
            return Ok(value);
        }
        let [rows, banks] =
            [syntax.number("row_mask")?, syntax.number("bank_mask")?].map(|mask| mask.unwrap_or(15) as u16 & 15);
        let options =
            [(eight || syntax.flag("bound_ctrl"), Guards::READ_ZERO), (syntax.flag("fi"), Guards::FETCH_INACTIVE)];
        let (guards, result) = (rows << 4 | banks | flags(&options), self.temporary(count));
        for index in 0..count {
            self.end_shuffle();
            self.traits.shuffles = true;
            let (into, from) = (result + index, value + index);
            if let Some((selectors, sourced)) = row_shuffle(syntax) {
                self.wide_step(
                    by_hand!(shuffle_rows),
                    cross_lane::shuffle_rows,
                    into,
                    &[from, sourced, guards],
                    selectors,
                );
            } else if let Some(&(.., kind)) = WAVE_CONTROLS.iter().find(|(name, by, _)| syntax.take(name) == Some(by)) {
                self.step(cross_lane::shuffle_wave, into, &[from, 0, guards], kind as u64);
            } else {
                return lacks("this DPP control");
            }
        }
        self.traits.ignores_exec = guards & Guards::FETCH_INACTIVE != 0;
        Ok(result)
    }

    /// Switches back on the lanes that a guarded shuffle switched off.
    pub fn end_shuffle(&mut self) {
        if self.traits.shuffles {
            self.step(spread::restore_exec, 0, &[], 0);
        }
    }

    /// Decodes a vector instruction if it is of this family.
    pub fn lane_instruction(&mut self, syntax: &Syntax) -> Option<Decoded<()>> {
        Some(match syntax.name {
            "v_nop" | "v_pipeflush" | "v_clrexcp" => Ok(()),
            "v_readlane_b32" | "v_readfirstlane_b32" | "v_writelane_b32" => self.single_lane(syntax),
            "v_permlane64_b32" => self.permute_halves(syntax),
            "v_swap_b32" | "v_swap_b16" => self.swap(syntax),
            "v_movrels_b32" => self.relative_move(syntax, true, false),
            "v_movreld_b32" => self.relative_move(syntax, false, true),
            "v_movrelsd_b32" => self.relative_move(syntax, true, true),
            name if name.starts_with("v_permlane") => self.permute_rows(syntax),
            name if name.starts_with("v_s_") => self.scalar_transcendental(syntax),
            _ => return None,
        })
    }

    fn single_lane(&mut self, syntax: &Syntax) -> Decoded<()> {
        self.traits.ignores_exec = true;
        if let Ok([result, source]) = syntax.exactly() {
            let source = self.rows(source, Type::B32, BOTH_HALVES)?;
            let result = self.sgprs(result, 1, Role::Write)?;
            self.step(spread::read_first_lane, result, &[source], 0);
            return Ok(());
        }
        let [result, source, lane] = syntax.exactly()?;
        let lane = self.scalar_source(lane, Type::B32)?;
        if syntax.name == "v_readlane_b32" {
            let (source, result) = (self.vgprs(source, 1, Role::Read)?, self.sgprs(result, 1, Role::Write)?);
            self.step(spread::read_lane, result, &[source, lane], 0);
        } else {
            let (source, result) = (self.scalar_source(source, Type::B32)?, self.vgprs(result, 1, Role::Update)?);
            self.step(spread::write_lane, result, &[source, lane], 0);
        }
        Ok(())
    }

    fn permute_rows(&mut self, syntax: &Syntax) -> Decoded<()> {
        let op_sel = syntax.bits("op_sel");
        let across = (syntax.name.starts_with("v_permlanex"), Guards::ACROSS);
        let guards = Guards::ALL_ENABLED
            | flags(&[(op_sel & 1 != 0, Guards::FETCH_INACTIVE), (op_sel & 2 != 0, Guards::READ_ZERO), across]);
        let shuffled = self.temporary(1);
        if let Ok([_, source, selectors]) = syntax.exactly() {
            let sources = [self.vgprs(source, 1, Role::Read)?, self.vgprs(selectors, 1, Role::Read)?, guards];
            self.step(cross_lane::shuffle_rows_by_lane, shuffled, &sources, 0);
        } else {
            let [_, source, low, high] = syntax.exactly()?;
            let selectors = self.scalar_temporary();
            self.scalar_operation(Operation::copy(), selectors, &[low.place], false)?;
            self.scalar_operation(Operation::copy(), selectors + 1, &[high.place], false)?;
            let sources = [self.vgprs(source, 1, Role::Read)?, selectors, guards | Guards::FROM_REGISTERS];
            self.wide_step(by_hand!(shuffle_rows), cross_lane::shuffle_rows, shuffled, &sources, 0);
        }
        (self.traits.shuffles, self.traits.ignores_exec) = (true, op_sel & 1 != 0);
        let result = self.vgprs(syntax.operands[0], 1, Role::Update)?;
        self.copy(result, shuffled);
        self.end_shuffle();
        Ok(())
    }

    /// It does nothing in a wave of 32.
    fn permute_halves(&mut self, syntax: &Syntax) -> Decoded<()> {
        let [result, source] = syntax.exactly()?;
        if self.target.wave64 {
            self.traits.ignores_exec = true;
            let (source, result) = (self.vgprs(source, 1, Role::Read)?, self.vgprs(result, 1, Role::Write)?);
            self.step(cross_lane::swap_halves, result, &[source], 0);
        }
        Ok(())
    }

    /// The LDS unit's shuffles, which touch no memory. `offset` is the instruction's raw offset field.
    pub fn lds_shuffle(&mut self, syntax: &Syntax, offset: u32) -> Decoded<()> {
        syntax.take("offset");
        let fetches_inactive = syntax.name == "ds_bpermute_fi_b32";
        (self.traits.shuffles, self.traits.ignores_exec) = (true, fetches_inactive);
        if let Ok([result, source]) = syntax.exactly() {
            let (source, result) = (self.vgprs(source, 1, Role::Read)?, self.vgprs(result, 1, Role::Write)?);
            self.step(cross_lane::swizzle, result, &[source], offset.into());
            return Ok(());
        }
        let [result, address, source] = syntax.exactly()?;
        // gfx11 permutes each half of a wave of 64 by itself.
        let reach = if self.target.wave64 && self.target.generation != 11 { 64 } else { 32 };
        let sources = [self.vgprs(source, 1, Role::Read)?, self.vgprs(address, 1, Role::Read)?, reach];
        let routine = match syntax.name {
            "ds_permute_b32" => cross_lane::forward_permute,
            _ if fetches_inactive => cross_lane::backward_permute::<true>,
            _ => cross_lane::backward_permute::<false>,
        };
        let result = self.vgprs(result, 1, Role::Write)?;
        self.step(routine, result, &sources, offset.into());
        Ok(())
    }

    fn swap(&mut self, syntax: &Syntax) -> Decoded<()> {
        let operands: [Operand; 2] = syntax.exactly()?;
        let kind = if syntax.name == "v_swap_b16" { Type::B16 } else { Type::B32 };
        let rows = self.sources(syntax, &operands, &[kind; 2])?;
        let values = [rows[1], rows[0]].map(|row| self.compute(Operation::copy(), &[row]));
        for (operand, value) in operands.into_iter().zip(values) {
            if let Place::Vector { high: Some(high), .. } = operand.place {
                self.insert(operand, value, Field::half(high), true, false)?;
            } else {
                let result = self.vgprs(operand, 1, Role::Write)?;
                self.copy(result, value);
            }
        }
        Ok(())
    }

    /// A move whose source or result is counted from the register named, by M0.
    fn relative_move(&mut self, syntax: &Syntax, from_indexed: bool, to_indexed: bool) -> Decoded<()> {
        let [result, source] = syntax.exactly()?;
        // An index can reach every register that the kernel was given.
        self.program.rows = self.program.rows.max(row::AGPRS.into());
        let mut value =
            if from_indexed { self.vgprs(source, 1, Role::Read)? } else { self.rows(source, Type::B32, BOTH_HALVES)? };
        if from_indexed {
            self.note_indexed();
            let fetched = self.temporary(1);
            self.step(spread::move_from_indexed, fetched, &[value], 0);
            value = fetched;
        }
        let result = self.vgprs(result, 1, Role::Write)?;
        if to_indexed {
            self.note_indexed();
            self.step(spread::move_to_indexed, result, &[value], 0);
        } else {
            self.copy(result, value);
        }
        Ok(())
    }

    /// A vector instruction in gfx9's index mode. LLVM puts only moves there.
    pub fn indexed_move(&mut self, syntax: &Syntax) -> Decoded<()> {
        let [from, to] =
            ["SRC0", "DST"].map(|operand| self.index_mode.as_ref().is_some_and(|mode| mode.contains(operand)));
        if syntax.name == "v_mov_b32" {
            self.relative_move(syntax, from, to)
        } else {
            lacks("this instruction in index mode")
        }
    }

    /// gfx12's `v_s_rcp_f32` and its kin, which take and give scalar registers.
    fn scalar_transcendental(&mut self, syntax: &Syntax) -> Decoded<()> {
        let [result, source] = syntax.exactly()?;
        let operation = part(&syntax.name.replacen("v_s_", "v_", 1))?;
        let kind = operation.signature.result;
        let (value, exec) = (self.scalar_temporary(), self.scalar_temporary());
        self.scalar_operation(part("s_mov_b64")?, exec, &[register(sgpr::EXEC, 2)], false)?;
        self.step(scalar::set_constant, sgpr::EXEC, &[], 1);
        let rows = self.sources(syntax, &[source], &[kind])?;
        let computed = self.compute(operation, &rows);
        let computed = self.output_modifiers(syntax, kind, computed)?.unwrap_or(computed);
        self.step(spread::read_first_lane, value, &[computed], 0);
        self.scalar_operation(part("s_mov_b64")?, sgpr::EXEC, &[register(exec, 2)], false)?;
        let (result, kept) = (self.sgprs(result, 1, Role::Write)?, Place::Integer(2 * kind.sign_bit() as i64 - 1));
        self.scalar_operation(part("s_and_b32")?, result, &[register(value, 1), kept], false)
    }
}
