//! Appends steps to a program, and keeps account of the registers that they use.

use super::syntax::{Operand, Place};
use super::{Decoded, Target, lacks, or_lacks};
use crate::alu::{Operation, Type};
use crate::float::{Format, Rounding};
use crate::host::{Host, Wide, as_wide};
use crate::matrix::Layout;
use crate::program::{Program, Register, Role, Traits, Use};
use crate::step::{self, Step, spread};
use crate::wave::{Wave, place, row, sgpr};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

/// As [`Use::halves`] has it.
pub(super) const BOTH_HALVES: u8 = 3;
/// The inline constant 1/(2 pi) in f64.
const INVERSE_TURN: u64 = 0x3fc4_5f30_6dc9_c882;

pub(super) struct Builder {
    pub target: Target,
    pub host: Host,
    pub program: Program,
    /// Of the instruction being decoded.
    pub traits: Traits,
    /// A row that the second half of a dual-issue pair must read from a copy, and that copy.
    pub stand_in: Option<(u16, u16)>,
    /// The operands that gfx9's index mode applies to, between `s_set_gpr_idx_on` and `s_set_gpr_idx_off`.
    pub index_mode: Option<String>,
    /// By mnemonic and modifiers, so that the instructions of a kind share one.
    pub layouts: FxHashMap<(String, bool, [usize; 3]), Arc<Layout>>,
    constants: FxHashMap<(u64, u16), u16>,
    next_row: u16,
    next_sgpr: u16,
}

/// A part from which instructions are built.
pub(super) fn part(name: &str) -> Decoded<&'static Operation> {
    or_lacks(Operation::named(name), "this instruction")
}

/// The bits of a constant, as an operand of this type.
pub(super) fn constant_bits(place: Place, kind: Type) -> Option<u64> {
    let format = match kind {
        Type::F16 | Type::F16x2 => Format::F16,
        Type::Bf16 | Type::Bf16x2 => Format::BF16,
        wide if wide.is_64() => Format::F64,
        _ => Format::F32,
    };
    match (place, kind) {
        (Place::Nothing, _) => Some(0),
        (Place::Integer(value), _) => Some(value as u64),
        (Place::Literal(bits), Type::F64) => Some(u64::from(bits) << 32),
        (Place::Literal(bits), Type::I64) => Some(bits as i32 as u64),
        (Place::Literal(bits), _) => Some(bits.into()),
        // The hardware's 1/(2 pi) is cut short in f64 and bf16.
        (Place::Float(value), _) if format == Format::F64 && value.abs() < 0.25 => Some(INVERSE_TURN),
        (Place::Float(value), Type::Bf16 | Type::Bf16x2) => Some(format.encode(value, Rounding::TowardZero)),
        (Place::Float(value), _) => Some(format.encode(value, Rounding::NearestEven)),
        _ => None,
    }
}

impl Builder {
    pub fn new(target: Target, host: Host) -> Self {
        Self {
            target,
            host,
            program: Program { rows: usize::from(row::VGPRS) + 1, ..Program::default() },
            traits: Traits::default(),
            stand_in: None,
            index_mode: None,
            layouts: FxHashMap::default(),
            constants: FxHashMap::default(),
            next_row: 0,
            next_sgpr: 0,
        }
    }

    pub fn begin_instruction(&mut self) {
        (self.traits, self.stand_in) = (Traits::default(), None);
        (self.next_row, self.next_sgpr) = (row::TEMPORARIES, sgpr::TEMPORARIES);
    }

    /// Whether the instruction took more temporaries than there are.
    pub fn exhausted(&self) -> bool {
        self.next_row > row::CONSTANTS
    }

    pub fn temporary(&mut self, rows: u16) -> u16 {
        self.next_row += rows;
        self.next_row - rows
    }

    /// A pair of scalar registers.
    pub fn scalar_temporary(&mut self) -> u16 {
        self.next_sgpr += 2;
        self.next_sgpr - 2
    }

    pub fn mask_registers(&self) -> u16 {
        1 + u16::from(self.target.wave64)
    }

    /// A step with a routine of its own.
    pub fn step(&mut self, routine: fn(&mut Wave, &Step), result: u16, sources: &[u16], constant: u64) {
        self.wide_step(None, routine, result, sources, constant);
    }

    pub fn wide_step(
        &mut self,
        wide: Option<Wide<Wave, Step>>,
        portable: fn(&mut Wave, &Step),
        result: u16,
        sources: &[u16],
        constant: u64,
    ) {
        let step = Step {
            routine: self.host.choose(wide, portable),
            operation: Operation::copy(),
            constant,
            result,
            sources: std::array::from_fn(|index| sources.get(index).copied().unwrap_or(0)),
        };
        self.program.steps.push(step);
    }

    /// Says which operation the last step computes.
    pub fn computing(&mut self, operation: &'static Operation) {
        self.program.steps.last_mut().into_iter().for_each(|step| step.operation = operation);
    }

    /// An operation on rows, in the active lanes. Truth values are not rows but lane masks in scalar registers.
    pub fn apply(&mut self, operation: &'static Operation, result: u16, sources: &[u16]) {
        for half in 0..self.mask_registers() {
            let locate = |(&index, &kind)| if kind == Type::Bool { index + half } else { place(half.into(), index) };
            let sources: SmallVec<[u16; 3]> = sources.iter().zip(operation.signature.sources).map(locate).collect();
            let result = locate((&result, &operation.signature.result));
            self.wide_step(operation.wide, step::each_lane, result, &sources, (sgpr::EXEC + half).into());
            self.computing(operation);
        }
    }

    /// The same, into a temporary.
    pub fn compute(&mut self, operation: &'static Operation, sources: &[u16]) -> u16 {
        let kind = operation.signature.result;
        let result = if kind == Type::Bool { self.scalar_temporary() } else { self.temporary(kind.registers()) };
        self.apply(operation, result, sources);
        result
    }

    /// Sends the result of the last operation to other rows.
    pub fn redirect(&mut self, result: u16) {
        let halves = (0..self.mask_registers().into()).rev();
        self.program.steps.iter_mut().rev().zip(halves).for_each(|(step, half)| step.result = place(half, result));
    }

    pub fn copy(&mut self, into: u16, from: u16) {
        self.apply(Operation::copy(), into, &[from]);
    }

    fn broadcast(&mut self, into: u16, register: u16, constant: u32) {
        for half in 0..self.mask_registers().into() {
            self.wide_step(
                Some(as_wide!(spread::broadcast_wide)),
                spread::broadcast,
                place(half, into),
                &[register],
                constant.into(),
            );
        }
    }

    /// Rows that hold the low `count` words of `bits` in every lane.
    pub fn constant_rows(&mut self, bits: u64, count: u16) -> u16 {
        let bits = if count == 1 { bits & 0xffff_ffff } else { bits };
        if let Some(&known) = self.constants.get(&(bits, count)) {
            return known;
        }
        let words = [bits as u32, (bits >> 32) as u32].into_iter().take(count.into());
        let free = row::CONSTANTS + self.program.constants.len() as u16;
        if free + count <= row::VGPRS {
            self.program.constants.extend(words);
            self.constants.insert((bits, count), free);
            return free;
        }
        let first = self.temporary(count);
        (first..).zip(words).for_each(|(row, word)| self.broadcast(row, sgpr::ZERO, word));
        first
    }

    pub fn constant(&mut self, bits: u32) -> u16 {
        self.constant_rows(bits.into(), 1)
    }

    pub fn note(&mut self, register: Register, role: Role, halves: u8) {
        if let Register::Vector(row) = register {
            self.program.rows = self.program.rows.max(usize::from(row) + 1);
        }
        if !matches!(register, Register::Scalar(sgpr::ZERO..)) && halves != 0 {
            self.program.uses.push(Use { register, role, halves, indexed: false });
        }
    }

    /// Notes that a row is read, if it is a register.
    pub fn note_read(&mut self, row: u16) {
        if row >= row::VGPRS {
            self.note(Register::Vector(row), Role::Read, BOTH_HALVES);
        }
    }

    /// Says that M0 indexes the register noted last.
    pub fn note_indexed(&mut self) {
        self.program.uses.last_mut().into_iter().for_each(|last| last.indexed = true);
        self.note_scalars(sgpr::M0, 1, Role::Read);
    }

    pub fn note_scalars(&mut self, first: u16, count: u16, role: Role) -> u16 {
        (first..first + count).for_each(|index| self.note(Register::Scalar(index), role, BOTH_HALVES));
        first
    }

    /// The first row of an operand that must be `count` vector registers.
    pub fn vgprs(&mut self, operand: Operand, count: u16, role: Role) -> Decoded<u16> {
        self.vgpr_halves(operand, count, role, BOTH_HALVES)
    }

    pub fn vgpr_halves(&mut self, operand: Operand, count: u16, role: Role, halves: u8) -> Decoded<u16> {
        match operand.place {
            Place::Vector { first, count: given, .. } if given == count => {
                (first..first + count).for_each(|row| self.note(Register::Vector(row), role, halves));
                Ok(self.stand_in.filter(|&(row, _)| row == first && role == Role::Read).map_or(first, |(_, copy)| copy))
            }
            _ => lacks("these operands"),
        }
    }

    /// The first of `count` scalar registers, or of those that stand for `null`.
    pub fn sgprs(&mut self, operand: Operand, count: u16, role: Role) -> Decoded<u16> {
        match operand.place {
            Place::Scalar { first, count: given } if given == count => Ok(self.note_scalars(first, count, role)),
            Place::Nothing if count <= 2 => Ok(if role == Role::Read { sgpr::ZERO } else { sgpr::SINK }),
            _ => lacks("these operands"),
        }
    }

    /// Scalar registers that hold an operand, which may be a constant.
    pub fn scalar_source(&mut self, operand: Operand, kind: Type) -> Decoded<u16> {
        let Some(bits) = constant_bits(operand.place, kind) else {
            return self.sgprs(operand, kind.registers(), Role::Read);
        };
        let register = self.scalar_temporary();
        self.step(step::scalar::set_constant, register, &[], bits);
        Ok(register)
    }

    /// Rows that hold an operand of any kind, or the lane mask of a truth value, before its modifiers.
    pub fn rows(&mut self, operand: Operand, kind: Type, halves: u8) -> Decoded<u16> {
        let count = kind.registers();
        if kind == Type::Bool {
            self.scalar_source(operand, if self.target.wave64 { Type::U64 } else { Type::B32 })
        } else if let Some(bits) = constant_bits(operand.place, kind) {
            Ok(self.constant_rows(bits, count))
        } else if let Place::Scalar { .. } = operand.place {
            let (register, first) = (self.sgprs(operand, count, Role::Read)?, self.temporary(count));
            (0..count).for_each(|index| self.broadcast(first + index, register + index, 0));
            Ok(first)
        } else {
            self.vgpr_halves(operand, count, Role::Read, halves)
        }
    }

    /// Clears the bits `cleared` of a value of `count` rows, then flips the bits `flipped`; both lie in its top row.
    pub fn with_signs(&mut self, value: u16, count: u16, cleared: u32, flipped: u32) -> Decoded<u16> {
        if cleared | flipped == 0 {
            return Ok(value);
        }
        let result = self.temporary(count);
        let (mut from, top) = (value + count - 1, result + count - 1);
        for (name, bits, needed) in [("v_and_b32", !cleared, cleared != 0), ("v_xor_b32", flipped, flipped != 0)] {
            if needed {
                let bits = self.constant(bits);
                self.apply(part(name)?, top, &[from, bits]);
                from = top;
            }
        }
        if count == 2 {
            self.copy(result, value);
        }
        Ok(result)
    }
}
