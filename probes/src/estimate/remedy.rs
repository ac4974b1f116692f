//! Finds the instructions that cost more than they need, and says what to change.

use super::padding::Padding;
use super::price::{VectorKind, mnemonic};
use super::{Location, Priced};
use serde::Serialize;
use splice_arch::Rates;
use splice_device::emulator::{Class, InstructionProfile};
use std::collections::{BTreeMap, HashSet};
use std::fmt;

/// The most bytes that a lane moves in one access.
const WIDEST: u32 = 16;

/// Why some code costs more than it needs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    NoMatrixUnit,
    BankConflicts,
    LdsRoundTrip,
    NarrowAccess,
    ScatteredAccess,
    Scratch,
    LdsShuffle,
    IdleLanes,
    DoublePrecision,
    Division,
}

/// One change, and all of the lines that it would help.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Remedy {
    pub cause: Cause,
    /// The issue cycles at stake: the most that the change could save.
    pub cycles: u64,
    pub advice: String,
    /// The costliest first.
    pub lines: Vec<Location>,
}

/// What is wrong with one instruction.
pub(super) struct Symptom {
    pub cause: Cause,
    pub advice: String,
    pub cycles: u64,
}

/// The sampled access of a load or a store.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Access {
    lds: bool,
    store: bool,
    width: u32,
    /// Distinct, and in order.
    addresses: Vec<u64>,
}

impl Access {
    fn of(profile: &InstructionProfile) -> Option<Self> {
        let name = mnemonic(&profile.site.text);
        let store = name.contains("store") || name.contains("write");
        let plain = !name.starts_with("s_") && (store || name.contains("load") || name.contains("read"));
        let mut addresses: Vec<_> = profile.sample.iter().flatten().copied().collect();
        addresses.sort_unstable();
        addresses.dedup();
        let lds = profile.lds_bytes > 0;
        (plain && addresses.len() > 1).then_some(Self { lds, store, width: profile.width, addresses })
    }

    /// The commonest distance between neighbouring lanes.
    fn stride(&self) -> u64 {
        let mut gaps = BTreeMap::<u64, u32>::new();
        self.addresses.windows(2).for_each(|pair| *gaps.entry(pair[1] - pair[0]).or_default() += 1);
        gaps.into_iter().rev().max_by_key(|&(_, count)| count).map_or(0, |(gap, _)| gap)
    }

    fn moved(&self, accesses: i64) -> Self {
        let step = |address: &u64| address.wrapping_add_signed(accesses * i64::from(self.width));
        Self { addresses: self.addresses.iter().map(step).collect(), ..*self }
    }
}

/// One launch's instructions, some of which explain others.
struct Examination<'a> {
    rates: &'a Rates,
    accesses: HashSet<Access>,
}

/// Each symptom, with the index of its instruction.
pub(super) fn symptoms(instructions: &[Priced], rates: &Rates) -> Vec<(usize, Symptom)> {
    let accesses = instructions.iter().filter_map(|instruction| Access::of(instruction.profile)).collect();
    let examination = Examination { rates, accesses };
    let all = instructions.iter().enumerate().filter(|(_, it)| it.work.lanes > 0).flat_map(|(index, it)| {
        let found = [examination.conflicts(it), examination.movement(it), examination.arithmetic(it), idle_lanes(it)];
        found.into_iter().flatten().map(move |symptom| (index, symptom))
    });
    all.collect()
}

impl Examination<'_> {
    fn conflicts(&self, Priced { profile, work }: &Priced) -> Option<Symptom> {
        let cycles =
            Some(work.lds_conflict_cycles * u64::from(self.rates.simds_per_cu)).filter(|&cycles| cycles > 0)?;
        let advice = match Padding::best(&profile.sample, profile.width) {
            Some(Padding { pitch, bytes, before, after }) => format!(
                "pad each row of {pitch} bytes by {bytes}, to {}: an access then takes {after} {} over the LDS banks, \
                 not {before}",
                pitch + bytes,
                if after == 1 { "pass" } else { "passes" },
            ),
            None => "lanes meet in the LDS banks, and no padding parts them: xor each column with its row, \
                     or give each lane a word of its own"
                .into(),
        };
        Some(Symptom { cause: Cause::BankConflicts, advice, cycles })
    }

    fn movement(&self, instruction: &Priced) -> Option<Symptom> {
        let Priced { profile, work } = instruction;
        let (cause, advice) = if work.scratch_bytes > 0 {
            let advice = "values live in scratch memory: keep fewer alive at once, and index local arrays only by \
                          constants (unroll their loops)";
            (Cause::Scratch, advice.into())
        } else if mnemonic(&profile.site.text).contains("permute") {
            let advice = "a shuffle by a computed lane goes through the LDS unit: where the pattern is fixed, give \
                          the lane or the mask as a constant, so that it becomes DPP or a permlane";
            (Cause::LdsShuffle, advice.into())
        } else if work.lds_bytes > 0 {
            self.round_trip(profile)?
        } else {
            self.global(instruction)?
        };
        Some(Symptom { cause, advice, cycles: work.issue_cycles })
    }

    /// A load of just what one store of the same wave wrote moves values between lanes and does nothing more.
    fn round_trip(&self, profile: &InstructionProfile) -> Option<(Cause, String)> {
        let load = Access::of(profile).filter(|access| !access.store && profile.lds_own_bytes == profile.lds_bytes)?;
        let advice = "the wave reads back what it has just stored to LDS: a shuffle (`shfl.sync`, `splice::shuffle`) \
                      does that with no store and no barrier";
        self.accesses.contains(&Access { store: true, ..load }).then(|| (Cause::LdsRoundTrip, advice.into()))
    }

    fn global(&self, Priced { profile, work }: &Priced) -> Option<(Cause, String)> {
        let access = Access::of(profile).filter(|_| !profile.site.text.starts_with("image_"))?;
        let (width, stride) = (access.width, access.stride());
        let (verb, kind) = if access.store { ("writes", "store") } else { ("reads", "load") };
        let run = |direction: i64| {
            (1..i64::from(WIDEST)).take_while(|&n| self.accesses.contains(&access.moved(direction * n))).count() as u32
        };
        let together = 1 << (width * (1 + run(1) + run(-1))).clamp(1, WIDEST).ilog2();
        // One line more than the bytes need is only misalignment.
        let needed = work.global_bytes.div_ceil(self.rates.cache_line.into()) + profile.issued;
        if together > width && stride >= together.into() {
            let advice = format!(
                "each lane {verb} {together} consecutive bytes, {width} at a time: align them to {together} and use \
                 one wider {kind}"
            );
            Some((Cause::NarrowAccess, advice))
        } else if stride > width.into() && work.cache_lines > needed {
            let advice = format!(
                "neighbouring lanes are {stride} bytes apart and each {verb} {width}: give them neighbouring \
                 addresses, transposing through LDS if need be"
            );
            Some((Cause::ScatteredAccess, advice))
        } else if stride == u64::from(width) && 2 * width <= WIDEST {
            let advice = format!(
                "each lane {verb} {width} B at a time: wider {kind}s, of {WIDEST} B a lane, take 1/{} of the \
                 instructions",
                WIDEST / width
            );
            Some((Cause::NarrowAccess, advice))
        } else {
            None
        }
    }

    fn arithmetic(&self, Priced { profile, work }: &Priced) -> Option<Symptom> {
        let (text, slower) = (&profile.site.text, self.rates.double / self.rates.vector);
        let (cause, advice) = if profile.class == Class::Vector && VectorKind::of(text) == VectorKind::Double {
            let advice =
                format!("f64 runs at 1/{slower} of the rate of f32: look for a constant with no `f`, or use f32");
            (slower > 1).then_some((Cause::DoublePrecision, advice))?
        } else {
            let advice = "an exact division is about ten instructions: multiply by a reciprocal that is computed \
                          once, or use `div.approx`, if the last bit may change";
            text.starts_with("v_div_").then(|| (Cause::Division, advice.into()))?
        };
        Some(Symptom { cause, advice, cycles: work.issue_cycles })
    }
}

fn idle_lanes(Priced { work, .. }: &Priced) -> Option<Symptom> {
    (2 * work.active_lanes < work.lanes).then(|| Symptom {
        cause: Cause::IdleLanes,
        advice: "most lanes are switched off: gather the work into whole waves, or choose with a select, not a branch"
            .into(),
        cycles: (work.issue_cycles as f64 * (1.0 - work.active_share().unwrap_or(1.0))) as u64,
    })
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NoMatrixUnit => "no matrix unit",
            Self::BankConflicts => "bank conflicts",
            Self::LdsRoundTrip => "LDS round trip",
            Self::NarrowAccess => "narrow access",
            Self::ScatteredAccess => "scattered access",
            Self::Scratch => "scratch",
            Self::LdsShuffle => "shuffle through LDS",
            Self::IdleLanes => "idle lanes",
            Self::DoublePrecision => "f64",
            Self::Division => "division",
        })
    }
}
