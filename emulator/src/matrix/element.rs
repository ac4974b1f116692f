//! The types of matrix elements, and whole registers of them as f64, which holds each exactly.

use crate::float::{Bf16, Fp8, Half, Mode};
use crate::wave::{Row, Wave};
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    F16,
    Bf16,
    F32,
    /// An f32 whose fraction is cut to 10 bits.
    Xf32,
    F64,
    Fp8(Fp8),
    Integer {
        bits: u8,
        signed: bool,
    },
}

/// The most values of one operand: 32 elements in each of 64 lanes.
pub(super) const VALUES: usize = 32 * 64;

/// Values by element, then by lane. The spare element keeps a run that starts in the last lanes in bounds.
pub(super) type Unpacked = [f64; VALUES + 64];

/// Every value of each format. Looking one up is quicker than widening it twice.
static FP8_VALUES: LazyLock<[[f64; 256]; 4]> = LazyLock::new(|| {
    let formats = [Fp8::E4m3, Fp8::E5m2, Fp8::E4m3Fnuz, Fp8::E5m2Fnuz];
    formats.map(|format| std::array::from_fn(|byte| format.decode(byte as u32).into()))
});

#[inline(always)]
fn convert(words: &Row, shift: usize, into: &mut [f64; 32], value: impl Fn(u32) -> f32) {
    (0..32).for_each(|lane| into[lane] = value(words[lane] >> shift).into());
}

#[inline(always)]
fn lanes(values: &Unpacked, element: usize, half: usize) -> &[f64; 32] {
    &values.as_chunks().0[element * 2 + half]
}

impl Element {
    pub fn bits(self) -> usize {
        match self {
            Self::F16 | Self::Bf16 => 16,
            Self::F32 | Self::Xf32 => 32,
            Self::F64 => 64,
            Self::Fp8(_) => 8,
            Self::Integer { bits, .. } => bits.into(),
        }
    }

    /// The value in the low bits.
    #[inline(never)]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F16 => Half(bits as u16).get().into(),
            Self::Bf16 => Bf16(bits as u16).get().into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::Xf32 => f32::from_bits(bits as u32 & !0x1fff).into(),
            Self::F64 => f64::from_bits(bits),
            Self::Fp8(format) => format.decode(bits as u32).into(),
            Self::Integer { bits: width, signed: true } => ((bits << (64 - width)) as i64 >> (64 - width)) as f64,
            Self::Integer { bits: width, signed: false } => (bits & ((1 << width) - 1)) as f64,
        }
    }

    #[inline(always)]
    pub(super) fn unpack(self, wave: &Wave, first: u16, registers: u16, into: &mut Unpacked) {
        let bits = self.bits();
        for element in 0..usize::from(registers) * 32 / bits {
            let (row, shift) = (first + (element * bits / 32) as u16, element * bits % 32);
            for half in 0..wave.halves {
                let (words, into) = (wave.row(half, row), &mut into.as_chunks_mut().0[element * 2 + half]);
                match self {
                    Self::F32 => convert(words, 0, into, f32::from_bits),
                    Self::F16 => convert(words, shift, into, |bits| Half(bits as u16).get()),
                    Self::Bf16 => convert(words, shift, into, |bits| Bf16(bits as u16).get()),
                    Self::Fp8(format) => {
                        let values = &FP8_VALUES[format as usize];
                        (0..32).for_each(|lane| into[lane] = values[usize::from((words[lane] >> shift) as u8)]);
                    }
                    _ => self.unpack_slowly([words, wave.row(half, row + u16::from(bits == 64))], shift, into),
                }
            }
        }
    }

    #[inline(never)]
    fn unpack_slowly(self, [low, high]: [&Row; 2], shift: usize, into: &mut [f64; 32]) {
        (0..32)
            .for_each(|lane| into[lane] = self.decode((u64::from(low[lane]) | u64::from(high[lane]) << 32) >> shift));
    }

    /// Rounds a sum to nearest-even. Integers wrap unless `saturate` is set.
    pub(super) fn encode(self, value: f64, mode: Mode, saturate: bool) -> u64 {
        match self {
            Self::F16 => mode.usual().half_of_double(value).0.into(),
            Self::Bf16 => Bf16::nearest(value).0.into(),
            Self::F64 => value.to_bits(),
            Self::Integer { .. } if saturate => (value as i32 as u32).into(),
            Self::Integer { .. } => (value as i64 as u32).into(),
            _ => (value as f32).to_bits().into(),
        }
    }

    /// Writes one element of every lane, active or not.
    #[inline(always)]
    pub(super) fn pack(self, wave: &mut Wave, first: u16, element: usize, values: &Unpacked, saturate: bool) {
        for half in 0..wave.halves {
            let values = lanes(values, element, half);
            if self == Self::F32 {
                let words = wave.row_mut(half, first + element as u16);
                (0..32).for_each(|lane| words[lane] = (values[lane] as f32).to_bits());
            } else {
                self.pack_slowly(wave, half, first, element, values, saturate);
            }
        }
    }

    #[inline(never)]
    fn pack_slowly(self, wave: &mut Wave, half: usize, first: u16, element: usize, values: &[f64; 32], saturate: bool) {
        let (row, shift) = (first + (element * self.bits() / 32) as u16, element * self.bits() % 32);
        let field = (u32::MAX >> (32 - self.bits().min(32))) << shift;
        for (lane, &value) in values.iter().enumerate() {
            let bits = self.encode(value, wave.mode, saturate);
            let word = &mut wave.row_mut(half, row)[lane];
            *word = *word & !field | (bits as u32) << shift;
            if self == Self::F64 {
                wave.row_mut(half, row + 1)[lane] = (bits >> 32) as u32;
            }
        }
    }
}
