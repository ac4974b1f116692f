//! The first wrong value, and what its tile looks like.

use super::pattern::{self, Pattern};
use super::trace::{Visit, Warp};
use crate::Tolerance;
use crate::tally::ulps;
use crate::taps::{Stage, Subject};
use serde::Serialize;
use splice_device::Element;

/// Where a stage first differs.
pub(super) struct Found {
    /// Program order: the launch, the lap, and the offset in the control's text.
    pub order: (usize, usize, usize),
    pub warp: Warp,
    pub visit: usize,
    pub item: usize,
    pub lane: usize,
    /// The control's and the candidate's.
    pub sides: [Visit; 2],
}

/// The first difference in program order. Phases, lines and launches count from 1, and all else from 0.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// An index into the report's stages.
    pub stage: usize,
    /// `None` if it is in a register that was asked for by name.
    pub phase: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub register: Option<String>,
    #[serde(flatten)]
    pub warp: Warp,
    /// Which pass through a loop.
    pub visit: usize,
    /// As `%laneid` counts.
    pub lane: usize,
    /// Among the phase's.
    pub mma: usize,
    pub tile: usize,
    pub row: usize,
    pub column: usize,
    /// In the control: that of the first `mma` that differs, or of the tile's last if native code computes it.
    pub line: usize,
    /// The same `mma`'s line in a candidate that was given as PTX.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidate_line: Option<usize>,
    #[serde(rename = "type")]
    pub element: Element,
    #[serde(serialize_with = "number")]
    pub expected: f64,
    #[serde(serialize_with = "number")]
    pub actual: f64,
    pub expected_bits: String,
    pub actual_bits: String,
    /// `None` unless both are finite.
    pub ulps: Option<u64>,
    /// How many elements of this tile differ.
    pub differing: usize,
    /// A string for each row of the tile: see [`Difference::LEGEND`].
    pub map: Vec<String>,
    pub patterns: Vec<Pattern>,
    /// The whole tile, row by row.
    pub expected_tile: Vec<Vec<f64>>,
    pub actual_tile: Vec<Vec<f64>>,
}

/// JSON has no number for a NaN or an infinity, so they are written as text.
fn number<S: serde::Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if value.is_finite() { serializer.serialize_f64(*value) } else { serializer.collect_str(value) }
}

impl Difference {
    /// What the marks of [`Difference::map`] mean.
    pub const LEGEND: &str = ". same   ~ tolerated   1-9 ULPs apart   # further   ! not finite";

    /// The expected and the actual value, as in `0.25 (f16 0x3400)`.
    pub fn values(&self) -> [String; 2] {
        let element = self.element;
        [(self.expected, &self.expected_bits), (self.actual, &self.actual_bits)].map(|(value, bits)| {
            let single = element.size() < 8 && element.is_float();
            format!("{} ({element} {bits})", if single { (value as f32).to_string() } else { value.to_string() })
        })
    }

    /// `one_warp` says that no other warp of a block differs in this stage.
    pub(super) fn new(index: usize, stage: &Stage, found: &Found, tolerance: Tolerance, one_warp: bool) -> Self {
        let (item, [ours, theirs]) = (&stage.items[found.item], &found.sides);
        let (element, lanes) = (item.element, ours.lanes[found.item] & theirs.lanes[found.item]);
        let (expected, mut actual) = (ours.matrix(stage, found.item), theirs.matrix(stage, found.item));
        let positions = |lane| (0..item.elements).map(move |index| item.position(lane, index));
        for (row, column) in (0..32).filter(|lane| lanes >> lane & 1 == 0).flat_map(positions) {
            actual[row][column] = expected[row][column];
        }
        let differs =
            |&(row, column): &(usize, usize)| !tolerance.admits(element, expected[row][column], actual[row][column]);
        let (row, column) = positions(found.lane).find(differs).expect("the lane was found to differ");
        let (wanted, got) = (expected[row][column], actual[row][column]);

        let mark = |(&wanted, &got): (&u64, &u64)| match ulps(element, wanted, got) {
            _ if element.matches(wanted, got, None) => '.',
            _ if tolerance.admits(element, wanted, got) => '~',
            Some(steps @ 0..=9) => char::from(b'0' + steps as u8),
            Some(_) => '#',
            None => '!',
        };
        let rows = expected.iter().zip(&actual);
        let map: Vec<String> = rows.map(|(wanted, got)| wanted.iter().zip(got).map(mark).collect()).collect();

        let alike = stage.items.iter().enumerate().filter(|(_, other)| other.shape() == item.shape());
        let neighbours: Vec<_> = alike.map(|(index, other)| (other.tile, ours.matrix(stage, index))).collect();
        let sign = element.is_float().then(|| 1 << (8 * element.size() - 1));
        let patterns = [
            pattern::of_tile(&expected, &actual, &neighbours, sign),
            one_warp.then_some(Pattern::OneWarp(found.warp.warp)),
            pattern::is_one_rounding(element, &expected, &actual).then_some(Pattern::OneRounding),
        ];
        let values = |matrix: &[Vec<u64>]| {
            matrix.iter().map(|row| row.iter().map(|&bits| element.value(bits)).collect()).collect()
        };
        Self {
            stage: index,
            phase: stage.phase(),
            register: match &stage.subject {
                Subject::Register(register) => Some(register.name.clone()),
                Subject::Phase { .. } => None,
            },
            warp: found.warp,
            visit: found.visit,
            lane: found.lane,
            mma: found.item,
            tile: item.tile,
            row,
            column,
            line: item.line,
            candidate_line: None,
            element,
            expected: element.value(wanted),
            actual: element.value(got),
            expected_bits: element.hex(wanted),
            actual_bits: element.hex(got),
            ulps: ulps(element, wanted, got),
            differing: map.iter().flat_map(|row| row.chars()).filter(|mark| !".~".contains(*mark)).count(),
            patterns: patterns.into_iter().flatten().collect(),
            expected_tile: values(&expected),
            actual_tile: values(&actual),
            map,
        }
    }
}
