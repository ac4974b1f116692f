//! The types that memory is compared as, and the rule by which two elements match.

use half::{bf16, f16};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use splice_support::Error;

/// A type that memory is compared as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Element {
    #[default]
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    Bf16,
    F32,
    F64,
}

/// Elements match if |actual - expected| <= absolute + relative * |expected|.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

impl Element {
    /// In bytes.
    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Whether it has NaNs and infinities.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    /// The bits of the element that `bytes` starts with.
    pub fn bits(self, bytes: &[u8]) -> u64 {
        bytes[..self.size()].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    /// The number that `bits` stand for; the nearest one, for a 64-bit integer.
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).to_f64(),
            Self::Bf16 => bf16::from_bits(bits as u16).to_f64(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            _ => self.integer(bits) as f64,
        }
    }

    fn integer(self, bits: u64) -> i128 {
        let spare = 64 - 8 * self.size();
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => ((bits << spare) as i64 >> spare).into(),
            _ => bits.into(),
        }
    }

    /// |actual - expected|. Integers are subtracted before they are rounded, so that large ones stay apart.
    pub fn distance(self, expected: u64, actual: u64) -> f64 {
        if self.is_float() {
            (self.value(actual) - self.value(expected)).abs()
        } else {
            self.integer(actual).abs_diff(self.integer(expected)) as f64
        }
    }

    /// With no tolerance, bit for bit, so that +0 is not -0. Either way a NaN matches any NaN and nothing else,
    /// and an infinity only itself.
    pub fn matches(self, expected: u64, actual: u64, tolerance: Option<Tolerance>) -> bool {
        let (wanted, got) = (self.value(expected), self.value(actual));
        let within = |Tolerance { relative, absolute }| {
            wanted.is_finite()
                && got.is_finite()
                && self.distance(expected, actual) <= absolute + relative * wanted.abs()
        };
        expected == actual || (wanted.is_nan() && got.is_nan()) || tolerance.is_some_and(within)
    }

    /// An element's bits, as in `0x3400`.
    pub fn hex(self, bits: u64) -> String {
        format!("{bits:#0width$x}", width = 2 + 2 * self.size())
    }

    /// The shortest text that reads back as the same number, and its bits, as in `0.25 (0x3400)`.
    pub fn show(self, bits: u64) -> String {
        let number = match self {
            Self::F64 => format!("{:?}", self.value(bits)),
            _ if self.is_float() => format!("{:?}", self.value(bits) as f32),
            _ => self.integer(bits).to_string(),
        };
        format!("{number} ({})", self.hex(bits))
    }
}

impl std::str::FromStr for Element {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        use Element::*;
        let all = [U8, U16, U32, U64, I8, I16, I32, I64, F16, Bf16, F32, F64];
        let found = all.into_iter().find(|element| element.to_string().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| Error::new(format!("unknown type `{text}`")).suggest(text, all.map(|it| it.to_string())))
    }
}

impl std::fmt::Display for Element {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOOSE: Option<Tolerance> = Some(Tolerance { relative: 0.5, absolute: 1.0 });

    fn matches(expected: f32, actual: f32, tolerance: Option<Tolerance>) -> bool {
        Element::F32.matches(expected.to_bits().into(), actual.to_bits().into(), tolerance)
    }

    #[test]
    fn zeros_nans_and_infinities() {
        assert!(!matches(0.0, -0.0, None) && matches(0.0, -0.0, LOOSE));
        assert!(matches(f32::NAN, -f32::NAN, None) && Element::F16.matches(0x7fff, 0xfe01, None));
        assert!(!Element::U16.matches(0x7fff, 0xfe01, None));
        assert!(!matches(f32::NAN, 1.0, LOOSE) && !matches(1.0, f32::NAN, LOOSE));
        assert!(!matches(f32::INFINITY, f32::MAX, LOOSE) && !matches(f32::INFINITY, f32::NEG_INFINITY, LOOSE));
    }

    #[test]
    fn the_relative_bound_is_taken_from_the_expected_value() {
        assert!(matches(10.0, 4.0, LOOSE) && !matches(4.0, 10.0, LOOSE));
    }

    #[test]
    fn integers_keep_their_sign_and_their_low_bits() {
        let one = Some(Tolerance { relative: 0.0, absolute: 1.0 });
        assert!(Element::I8.matches(0xff, 0, one) && !Element::U8.matches(0xff, 0, one));
        assert!(!Element::U64.matches(u64::MAX, u64::MAX - 2, one));
    }
}
