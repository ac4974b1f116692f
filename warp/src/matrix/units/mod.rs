//! Each target's 16 x 16 matrix instructions, behind one interface.

mod mfma;
mod wmma;

use super::form::Element;
use crate::wave::Wave;
use splice_arch::{Layout, MatrixUnit};
use splice_llvm::{I16, I32, Ty, Value};

/// An instruction that multiplies PTX's A and B, which are its second and its first operand.
#[derive(Clone, Copy)]
pub(super) struct Instruction {
    unit: MatrixUnit,
    a: Element,
    b: Element,
    k: usize,
}

impl Instruction {
    pub(super) fn find(wave: &Wave, a: Element, b: Element) -> Option<Self> {
        let unit = wave.unit();
        let k = match unit {
            MatrixUnit::Wmma12 | MatrixUnit::Wmma11 => wmma::k(a, wave.arch.facts().ocp_fp8),
            MatrixUnit::Mfma => mfma::k(a, b),
        }?;
        Some(Self { unit, a, b, k })
    }

    /// How many elements a register of A or B holds.
    pub(super) fn packed(self) -> usize {
        (32 / self.a.bits()).max(1)
    }

    /// How many registers hold one row of A or B, over all the lanes that share it.
    pub(super) fn row_registers(self) -> usize {
        self.k / self.packed()
    }

    pub(super) fn operand_layout(self) -> Layout {
        Layout::unit_a(self.unit, self.k as u32, self.a.bits() as u32)
    }

    pub(super) fn sum_layout(self) -> Layout {
        if self.a == Element::F64 { Layout::unit_d_f64() } else { Layout::unit_d(self.unit) }
    }

    pub(super) fn sum_type(self) -> Ty {
        match self.a {
            Element::S8 | Element::U8 => I32,
            Element::F64 => Ty::Float(64, 1),
            _ => Ty::Float(32, 1),
        }
    }

    /// `sums` plus the product of the registers of B and of A.
    pub(super) fn emit<'u>(self, b: &[Value<'u>], a: &[Value<'u>], sums: Value<'u>) -> Value<'u> {
        let operands = [(self.b, b), (self.a, a)];
        match self.unit {
            MatrixUnit::Wmma12 | MatrixUnit::Wmma11 => wmma::emit(operands, sums),
            MatrixUnit::Mfma => mfma::emit(operands, sums),
        }
    }
}

/// Registers of 16-bit elements as the vector that an intrinsic takes; bf16 goes as integers.
fn halves<'u>((element, registers): (Element, &[Value<'u>])) -> Value<'u> {
    let half = if element == Element::F16 { Ty::Float(16, 1) } else { I16 };
    registers[0].unit.join(registers, half.times(2 * registers.len() as u32))
}
