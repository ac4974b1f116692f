//! The targets. Other code asks [`Facts`] what a target has, and never compares its name.

use crate::{Capacity, Card, Rates};
use serde::{Deserialize, Serialize};
use splice_support::Error;
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum Arch {
    /// RDNA4.
    #[default]
    Gfx1201,
    /// RDNA3.
    Gfx1100,
    /// CDNA3.
    Gfx942,
}

/// A family of matrix instructions, with its own fragment layouts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixUnit {
    /// RDNA4's WMMA: each half of the wave holds half of k.
    Wmma12,
    /// RDNA3's WMMA: both halves of the wave hold all of k.
    Wmma11,
    /// CDNA3's MFMA: each quarter of the wave holds a quarter of k.
    Mfma,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Facts {
    /// LLVM's name for the processor.
    pub name: &'static str,
    /// The lanes of a wave in translated code.
    pub wave_size: u32,
    pub matrix_unit: MatrixUnit,
    /// Whether it converts and multiplies FP8 in PTX's (OCP) encodings. CDNA3's FP8 is FNUZ instead.
    pub ocp_fp8: bool,
    pub image_instructions: bool,
    /// The bit at which an image descriptor's second word holds its format, in eight bits.
    pub image_format_bit: u32,
    /// Whether instructions can name each half of a vector register.
    pub half_registers: bool,
    /// Whether a 32-bit instruction can take a byte or a half of a register as its operand (SDWA).
    pub sub_word_operands: bool,
    /// Whether `v_dot4` takes a signed operand with an unsigned one.
    pub mixed_sign_dot: bool,
    /// Whether it has `s_round_mode`, or else only `s_setreg`.
    pub round_mode_instruction: bool,
    /// Whether software has to wait between a transcendental instruction and a use of its result.
    pub transcendental_hazard: bool,
    /// Whether the counter of cycles has so few bits that it wraps many times in a second.
    pub short_cycle_counter: bool,
    /// Whether a mode decides if a signalling NaN wins a minimum or maximum. With no such mode, it never wins.
    pub ieee_mode: bool,
    /// Whether one vector instruction shifts a 64-bit value and adds another.
    pub shift_add_64: bool,
    /// Whether a kernel can start with its first arguments in scalar registers.
    pub preloads_arguments: bool,
    /// The last word of the descriptor of a buffer that is addressed and bounded in bytes.
    pub buffer_controls: u32,
    /// The most LDS of one workgroup, in bytes.
    pub lds_per_workgroup: u32,
    pub capacity: Capacity,
    pub rates: Rates,
    pub card: Card,
}

impl Arch {
    pub const ALL: [Self; 3] = [Self::Gfx1201, Self::Gfx1100, Self::Gfx942];

    pub fn facts(self) -> &'static Facts {
        match self {
            Self::Gfx1201 => &Facts {
                name: "gfx1201",
                wave_size: 32,
                matrix_unit: MatrixUnit::Wmma12,
                ocp_fp8: true,
                image_instructions: true,
                image_format_bit: 17,
                half_registers: true,
                sub_word_operands: false,
                mixed_sign_dot: true,
                round_mode_instruction: true,
                transcendental_hazard: false,
                short_cycle_counter: false,
                ieee_mode: false,
                shift_add_64: false,
                preloads_arguments: false,
                buffer_controls: 0x3102_7000,
                lds_per_workgroup: 65536,
                capacity: Capacity::RDNA,
                rates: Rates::RDNA4,
                card: Card::RX_9070_XT,
            },
            Self::Gfx1100 => &Facts {
                name: "gfx1100",
                wave_size: 32,
                matrix_unit: MatrixUnit::Wmma11,
                ocp_fp8: false,
                image_instructions: true,
                image_format_bit: 20,
                half_registers: true,
                sub_word_operands: false,
                mixed_sign_dot: true,
                round_mode_instruction: true,
                transcendental_hazard: true,
                short_cycle_counter: true,
                ieee_mode: true,
                shift_add_64: false,
                preloads_arguments: false,
                buffer_controls: 0x3102_7000,
                lds_per_workgroup: 65536,
                capacity: Capacity::RDNA,
                rates: Rates::RDNA3,
                card: Card::RX_7900_XTX,
            },
            Self::Gfx942 => &Facts {
                name: "gfx942",
                wave_size: 64,
                matrix_unit: MatrixUnit::Mfma,
                ocp_fp8: false,
                image_instructions: false,
                image_format_bit: 0,
                half_registers: false,
                sub_word_operands: true,
                mixed_sign_dot: false,
                round_mode_instruction: false,
                transcendental_hazard: true,
                short_cycle_counter: false,
                ieee_mode: true,
                shift_add_64: true,
                preloads_arguments: true,
                buffer_controls: 0x0002_7000,
                lds_per_workgroup: 65536,
                capacity: Capacity::CDNA3,
                rates: Rates::CDNA3,
                card: Card::MI300X,
            },
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().name
    }
}

impl FromStr for Arch {
    type Err = Error;

    /// Takes any case, and a target id's `xnack` and `sramecc` settings: our code objects run under either.
    fn from_str(text: &str) -> Result<Self, Error> {
        const SETTINGS: [&str; 4] = ["xnack+", "xnack-", "sramecc+", "sramecc-"];
        let lower = text.trim().to_lowercase();
        let mut parts = lower.split(':');
        let name = parts.next().unwrap_or_default();
        if let Some(setting) = parts.find(|setting| !SETTINGS.contains(setting)) {
            return Err(Error::new(format!("unknown target setting `{setting}`")).suggest(setting, SETTINGS));
        }
        Self::ALL
            .into_iter()
            .find(|arch| arch.name() == name)
            .ok_or_else(|| Error::new(format!("unknown target `{text}`")).suggest(name, Self::ALL.map(Self::name)))
    }
}

impl TryFrom<String> for Arch {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Arch> for String {
    fn from(arch: Arch) -> Self {
        arch.name().to_owned()
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
