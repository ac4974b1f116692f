//! The work of some instructions: counts, traffic, and the cycles that they hold each unit.

use super::price::{Product, VectorKind, lane_operations};
use serde::Serialize;
use splice_arch::{Facts, Rates};
use splice_device::Issued;
use splice_device::emulator::{Class, InstructionProfile};
use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;

/// The parts of a SIMD that work at the same time, for different waves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Unit {
    Matrix,
    Vector,
    Transcendental,
    Scalar,
    Memory,
    Lds,
}

/// Sums over every wave of a run. The counts are exact; the cycles are a model's.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Work {
    pub issued: Issued,
    /// What the instructions take one after another, with no overlap and no latency.
    pub issue_cycles: u64,
    /// The cycles for which each unit is held. Some instructions hold two.
    pub busy: BTreeMap<Unit, u64>,
    /// Over all but scalar instructions: the lanes that were on, and those that there were.
    pub active_lanes: u64,
    pub lanes: u64,
    /// What lanes asked of global memory. Scalar loads, which have a cache of their own, are left out.
    pub global_bytes: u64,
    /// The lines that each of those accesses touched, and their size.
    pub cache_lines: u64,
    pub cache_line_bytes: u64,
    /// The global accesses issued, by the bytes that a lane moves.
    pub widths: BTreeMap<u32, u64>,
    pub scratch_bytes: u64,
    pub lds_bytes: u64,
    /// Passes over the LDS banks, and those of them that are due to conflicts.
    pub lds_cycles: u64,
    pub lds_conflict_cycles: u64,
    pub barriers: u64,
    /// Additions and multiplications.
    pub matrix_operations: u64,
    pub vector_operations: u64,
}

impl Work {
    /// `None` for a matrix instruction whose rate is not known.
    pub(crate) fn of(profile: &InstructionProfile, facts: &Facts, wave_size: u32) -> Option<Self> {
        // A wave of 64 goes twice through a SIMD of 32.
        let (rates, passes) = (&facts.rates, wave_size.div_ceil(facts.wave_size));
        let (text, times) = (&profile.site.text, profile.issued);
        let each = |cycles: u32| times * u64::from(cycles);
        // A cycle of the LDS or of the cache is lost to every SIMD that shares it.
        let shared = |cycles: u64| (cycles * u64::from(rates.simds_per_cu)).max(each(rates.issue));
        let mut work = Self { barriers: profile.barriers, ..Self::default() };
        work.issued.count(profile.class, times);
        let (unit, cycles, blocks_vector) = match profile.class {
            Class::Wait => return Some(work),
            _ if text.starts_with("s_") => {
                work.hold(Unit::Scalar, each(rates.issue), 0);
                return Some(work);
            }
            Class::Matrix => {
                let product = Product::of(text)?;
                work.matrix_operations = each(2 * product.multiply_adds);
                let cycles = product.cycles(rates)?;
                (Unit::Matrix, each(cycles), each(cycles * rates.matrix_blocks / 4))
            }
            Class::Vector | Class::Scalar => {
                work.vector_operations = profile.active_lanes * u64::from(lane_operations(text));
                match VectorKind::of(text) {
                    VectorKind::Transcendental => {
                        let blocks = each(passes * rates.transcendental_blocks);
                        (Unit::Transcendental, each(passes * rates.transcendental), blocks)
                    }
                    kind => (Unit::Vector, each(passes * kind.cycles(rates)), 0),
                }
            }
            Class::Memory | Class::Lds => {
                work.count_traffic(profile, rates);
                let cached = (work.cache_line_bytes + work.scratch_bytes).div_ceil(rates.cache_bytes.into());
                let unit =
                    if profile.class == Class::Lds || work.lds_cycles > cached { Unit::Lds } else { Unit::Memory };
                (unit, shared(cached + work.lds_cycles), 0)
            }
        };
        (work.active_lanes, work.lanes) = (profile.active_lanes, each(wave_size));
        work.hold(unit, cycles, blocks_vector);
        Some(work)
    }

    fn hold(&mut self, unit: Unit, cycles: u64, blocks_vector: u64) {
        self.issue_cycles = cycles;
        self.busy = [(Unit::Vector, blocks_vector), (unit, cycles)].into_iter().filter(|held| held.1 > 0).collect();
    }

    fn count_traffic(&mut self, profile: &InstructionProfile, rates: &Rates) {
        (self.global_bytes, self.cache_lines) = (profile.global_bytes, profile.cache_lines);
        self.cache_line_bytes = profile.cache_lines * u64::from(rates.cache_line);
        self.widths.extend((profile.global_bytes > 0).then_some((profile.width, profile.issued)));
        (self.scratch_bytes, self.lds_bytes) = (profile.scratch_bytes, profile.lds_bytes);
        (self.lds_cycles, self.lds_conflict_cycles) = (profile.lds_cycles, profile.lds_conflict_cycles);
    }

    /// The unit that is held longest, and for how long.
    pub(crate) fn busiest(&self) -> Option<(Unit, u64)> {
        self.busy.iter().rev().max_by_key(|(_, cycles)| **cycles).map(|(&unit, &cycles)| (unit, cycles))
    }

    /// The share of lanes that were on, from 0 to 1.
    pub(crate) fn active_share(&self) -> Option<f64> {
        (self.lanes > 0).then(|| self.active_lanes as f64 / self.lanes as f64)
    }

    /// One wave pays for everything in turn; many hide all but the busiest unit.
    pub(crate) fn overlapped(&self, waves: f64) -> u64 {
        let busiest = self.busiest().map_or(0, |(_, cycles)| cycles);
        busiest + ((self.issue_cycles - busiest) as f64 / waves.max(1.0)).round() as u64
    }
}

impl AddAssign<&Self> for Work {
    fn add_assign(&mut self, other: &Self) {
        self.issued += other.issued;
        self.issue_cycles += other.issue_cycles;
        other.busy.iter().for_each(|(&unit, cycles)| *self.busy.entry(unit).or_default() += cycles);
        self.active_lanes += other.active_lanes;
        self.lanes += other.lanes;
        self.global_bytes += other.global_bytes;
        self.cache_lines += other.cache_lines;
        self.cache_line_bytes += other.cache_line_bytes;
        other.widths.iter().for_each(|(&width, times)| *self.widths.entry(width).or_default() += times);
        self.scratch_bytes += other.scratch_bytes;
        self.lds_bytes += other.lds_bytes;
        self.lds_cycles += other.lds_cycles;
        self.lds_conflict_cycles += other.lds_conflict_cycles;
        self.barriers += other.barriers;
        self.matrix_operations += other.matrix_operations;
        self.vector_operations += other.vector_operations;
    }
}

impl<'a> Sum<&'a Work> for Work {
    fn sum<I: Iterator<Item = &'a Work>>(parts: I) -> Self {
        parts.fold(Self::default(), |mut sum, part| {
            sum += part;
            sum
        })
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Matrix => "matrix",
            Self::Vector => "vector",
            Self::Transcendental => "transcendental",
            Self::Scalar => "scalar",
            Self::Memory => "memory",
            Self::Lds => "LDS",
        })
    }
}
