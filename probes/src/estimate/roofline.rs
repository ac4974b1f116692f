//! A card's peak rates, and a kernel's place under them.

use super::Work;
use crate::suite::DeviceProfile;
use serde::Serialize;
use splice_arch::{Arch, MatrixInput};
use splice_support::{Error, Result};

/// The card that a roofline is drawn for. Rates are for the whole card, in a second.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Machine {
    pub name: String,
    /// Whether its rates come from a device profile, and not from a data sheet alone.
    pub measured: bool,
    pub simd_cycles: f64,
    pub bytes: f64,
    pub vector_operations: f64,
    pub matrix_operations: Vec<(MatrixInput, f64)>,
}

/// Which roof is the lower one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    Memory,
    Arithmetic,
}

/// A kernel's place under a card's peak rates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Roofline {
    pub operations: u64,
    /// The distinct cache lines of buffers and images that each launch read, and those that it wrote, in bytes.
    pub bytes: u64,
    /// Operations for each of those bytes; `None` if there are none.
    pub intensity: Option<f64>,
    /// Operations a second: the card's peak for this mix of matrix and vector work.
    pub peak: f64,
    /// The lower of `peak` and what the memory can feed, and which of them that is.
    pub roof: f64,
    pub bound: Bound,
    /// What the estimated cycles, or the memory if it is slower, would let it reach.
    pub reached: f64,
    /// Whether the memory takes longer than the estimated cycles, so that saving cycles gains nothing.
    pub waits_for_memory: bool,
}

/// Each kind of input, and the suite's names for its types.
const INPUTS: [(MatrixInput, &[&str]); 5] = [
    (MatrixInput::Nibble, &["s4", "u4"]),
    (MatrixInput::Byte, &["e4m3", "e5m2", "s8", "u8"]),
    (MatrixInput::Half, &["f16", "bf16"]),
    (MatrixInput::Xf32, &[]),
    (MatrixInput::Full, &["f32", "f64"]),
];

impl Machine {
    /// The card that stands for a target, by its data sheet.
    pub fn of(arch: Arch) -> Self {
        let (facts, card) = (arch.facts(), &arch.facts().card);
        let simd_cycles = f64::from(card.compute_units * facts.rates.simds_per_cu) * f64::from(card.megahertz) * 1e6;
        let matrix = |&(input, _): &(_, _)| Some((input, f64::from(2 * facts.rates.matrix(input)?) * simd_cycles));
        Self {
            name: card.name.into(),
            measured: false,
            simd_cycles,
            bytes: f64::from(card.gigabytes_per_second) * 1e9,
            // Two multiply-adds in each lane: a dual-issue pair, or a packed instruction.
            vector_operations: f64::from(4 * facts.wave_size / facts.rates.vector) * simd_cycles,
            matrix_operations: INPUTS.iter().filter_map(matrix).collect(),
        }
    }

    /// The card of a profile. A rate that was not measured is the data sheet's, scaled to its size and clock.
    pub(crate) fn measured(arch: Arch, profile: &DeviceProfile) -> Result<Self> {
        let device = &profile.provenance.device;
        if device.arch()? != Some(arch) {
            let lack = if device.kind.is_hardware() { &format!("is no {arch} card") } else { "measures no rate" };
            let error = Error::new(format!("the device profile is of {}, which {lack}", device.name));
            return Err(error.help("`splice probe --suite --device hip --out FILE` writes one"));
        }
        let sheet = Self::of(arch);
        let size = device
            .multiprocessors
            .zip(device.clock_khz)
            .map(|(count, clock)| f64::from(count) * f64::from(arch.facts().capacity.simds) * f64::from(clock) * 1e3);
        let simd_cycles = size.filter(|&size| size > 0.0).unwrap_or(sheet.simd_cycles);
        let scale = simd_cycles / sheet.simd_cycles;
        let best = |family: &str, kinds: &[&str]| {
            let named = profile.rates.iter().filter(|rate| {
                let mut parts = rate.name.split('.');
                parts.next() == Some(family) && parts.next().is_some_and(|kind| kinds.contains(&kind))
            });
            named.filter_map(|rate| profile.rate(&rate.name)).reduce(f64::max)
        };
        let matrix = sheet.matrix_operations.iter().map(|&(input, rate)| {
            let types = INPUTS.iter().find(|known| known.0 == input).map_or(&[][..], |known| known.1);
            (input, best("matrix", types).unwrap_or(rate * scale))
        });
        Ok(Self {
            name: device.name.clone(),
            measured: true,
            simd_cycles,
            bytes: best("read", &["4", "8", "16"]).unwrap_or(sheet.bytes),
            vector_operations: best("fma", &["f32", "f16x2"]).unwrap_or(sheet.vector_operations * scale),
            matrix_operations: matrix.collect(),
        })
    }

    pub(super) fn matrix(&self, input: MatrixInput) -> Option<f64> {
        self.matrix_operations.iter().find(|known| known.0 == input).map(|known| known.1)
    }

    /// `matrix_seconds` is what the matrix operations take at the peak rates of their types.
    pub(super) fn place(&self, work: &Work, cycles: u64, bytes: u64, matrix_seconds: f64) -> Roofline {
        let operations = work.matrix_operations + work.vector_operations;
        let arithmetic = matrix_seconds + work.vector_operations as f64 / self.vector_operations;
        let (memory, issue) = (bytes as f64 / self.bytes, cycles as f64 / self.simd_cycles);
        let rate = |seconds: f64| if operations == 0 { 0.0 } else { operations as f64 / seconds };
        Roofline {
            operations,
            bytes,
            intensity: (bytes > 0).then(|| operations as f64 / bytes as f64),
            peak: if operations == 0 { self.vector_operations } else { rate(arithmetic) },
            roof: rate(arithmetic.max(memory)),
            bound: if memory > arithmetic { Bound::Memory } else { Bound::Arithmetic },
            reached: rate(arithmetic.max(memory).max(issue)),
            waits_for_memory: memory > issue,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_peaks_are_those_that_amd_publishes() {
        let teraflops = |arch, input| {
            let machine = Machine::of(arch);
            [machine.matrix(input).unwrap(), machine.vector_operations].map(|rate| (rate / 1e12).round())
        };
        assert_eq!(teraflops(Arch::Gfx1201, MatrixInput::Byte), [389.0, 49.0]);
        assert_eq!(teraflops(Arch::Gfx1100, MatrixInput::Half), [123.0, 61.0]);
        assert_eq!(teraflops(Arch::Gfx942, MatrixInput::Half), [1307.0, 163.0]);
    }
}
