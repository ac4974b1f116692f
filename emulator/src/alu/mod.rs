//! What each arithmetic instruction computes for one lane, stated once for the vector and the scalar unit.
//!
//! A table line gives an operation's names, its types and its value. A name is a mnemonic; a mnemonic with a suffix,
//! for its variant under `:clamp` or on `:fnuz` targets or for the `:flag` that it writes to a mask; or a plain word,
//! for a part that the decoder builds instructions from. `fast` operations also get a vectorised loop, `slow` ones are
//! called lane by lane (which keeps this crate quick to build), and `[routine]` names a hand-written loop.

/// Defines `OPERATIONS`. The first word names the MODE register for the expressions.
macro_rules! operations {
    ($mode:ident; $($speed:tt $names:literal ($($source:ident: $type:ty),+) -> $result:ty = $value:expr;)*) => {
        pub(super) static OPERATIONS: &[super::Operation] = &[$({
            use $crate::alu::{Signature, Sources, Value};

            #[inline(always)]
            fn value($mode: $crate::float::Mode, ($($source,)+): ($($type,)+)) -> $result {
                let _ = $mode;
                $value
            }
            const SIGNATURE: Signature = Signature::new(<($($type,)+)>::TYPES, <$result>::TYPE);
            super::Operation {
                names: $names,
                signature: SIGNATURE,
                lane: |mode, a, b, c| value(mode, Sources::from_raw(a, b, c)).raw(),
                wide: operations!(@wide $speed value),
            }
        }),*];
    };
    (@wide slow $value:ident) => { None };
    (@wide fast $value:ident) => {{
        $crate::host::wide! {
            fn whole_wave(wave: &mut $crate::wave::Wave, step: &$crate::step::Step) {
                $crate::step::map_lanes(wave, step, $value);
            }
        }
        Some($crate::host::as_wide!(whole_wave))
    }};
    (@wide [$routine:ident] $value:ident) => { $crate::step::by_hand!($routine) };
}

mod bits;
mod compare;
mod convert;
mod divide;
mod dot;
mod extremes;
mod float;
mod integer;
mod scalar;
mod transcendental;
mod value;

pub(crate) use compare::comparison;
pub(crate) use extremes::{max_number, min_number};
pub(crate) use value::{Sources, Type, Value};

use crate::float::Mode;
use crate::host::Wide;
use crate::step::Step;
use crate::wave::Wave;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy)]
pub(crate) struct Signature {
    pub sources: &'static [Type],
    pub result: Type,
    /// The fields of MODE that bear on it.
    pub mode_fields: u32,
    /// Whether all its types have 16 bits. It then runs on both halves of a register, packed instruction or not.
    pub packed: bool,
}

impl Signature {
    pub const fn new(sources: &'static [Type], result: Type) -> Self {
        let (mut mode_fields, mut packed, mut index) = (0, true, 0);
        while index <= sources.len() {
            let next = if index < sources.len() { sources[index] } else { result };
            mode_fields |= match next {
                Type::F32 => Mode::SINGLE,
                Type::F16 | Type::F64 => Mode::OTHERS,
                _ => 0,
            };
            packed &= next.is_16();
            index += 1;
        }
        Self { sources, result, mode_fields, packed }
    }
}

pub(crate) struct Operation {
    names: &'static str,
    pub signature: Signature,
    lane: fn(Mode, u64, u64, u64) -> u64,
    pub wide: Option<Wide<Wave, Step>>,
}

impl Operation {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        let tables = [
            bits::OPERATIONS,
            compare::OPERATIONS,
            convert::OPERATIONS,
            divide::OPERATIONS,
            dot::OPERATIONS,
            extremes::OPERATIONS,
            float::OPERATIONS,
            integer::OPERATIONS,
            scalar::OPERATIONS,
            transcendental::OPERATIONS,
        ];
        tables.into_iter().flatten()
    }

    /// Gives its one 32-bit source.
    pub fn copy() -> &'static Self {
        &bits::OPERATIONS[0]
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.names.split_whitespace()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        static INDEX: LazyLock<FxHashMap<&str, &Operation>> =
            LazyLock::new(|| Operation::all().flat_map(|one| one.names().map(move |name| (name, one))).collect());
        INDEX.get(name).copied()
    }

    /// The result for one lane, with subnormals flushed where `mode` says.
    #[inline(always)]
    pub fn evaluate(&self, mode: Mode, [a, b, c]: [u64; 3]) -> u64 {
        if mode.unusual() & Mode::SUBNORMALS & self.signature.mode_fields == 0 {
            (self.lane)(mode, a, b, c)
        } else {
            self.evaluate_flushed(mode, [a, b, c])
        }
    }

    fn evaluate_flushed(&self, mode: Mode, mut sources: [u64; 3]) -> u64 {
        for (bits, source) in sources.iter_mut().zip(self.signature.sources) {
            *bits = source.format().filter(|&format| mode.flushes_inputs(format)).map_or(*bits, |f| f.flush(*bits));
        }
        let bits = (self.lane)(mode, sources[0], sources[1], sources[2]);
        self.signature.result.format().filter(|&format| mode.flushes_results(format)).map_or(bits, |f| f.flush(bits))
    }
}
