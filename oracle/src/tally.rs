//! Comparing elements, and adding up how far apart they are.

use serde::Serialize;
use splice_device::Element;
use std::fmt;

/// Two elements match if they are within any bound that is set. With none, they match bit for bit.
/// Either way a NaN matches any NaN and nothing else, and an infinity only itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tolerance {
    /// Steps between neighbouring values of the type.
    pub ulps: Option<u64>,
    /// With `relative`: |actual - expected| <= absolute + relative * |expected|.
    pub absolute: Option<f64>,
    pub relative: Option<f64>,
}

impl Tolerance {
    /// Whether no bound is set.
    pub fn is_exact(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn admits(&self, element: Element, expected: u64, actual: u64) -> bool {
        let bounds = self.absolute.or(self.relative).map(|_| splice_device::Tolerance {
            absolute: self.absolute.unwrap_or(0.0),
            relative: self.relative.unwrap_or(0.0),
        });
        element.matches(expected, actual, bounds)
            || self.ulps.is_some_and(|most| ulps(element, expected, actual).is_some_and(|steps| steps <= most))
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bounds = [
            self.ulps.map(|ulps| format!("{ulps} ULP")),
            self.absolute.map(|bound| format!("atol {bound}")),
            self.relative.map(|bound| format!("rtol {bound}")),
        ];
        let bounds: Vec<_> = bounds.into_iter().flatten().collect();
        if bounds.is_empty() { f.write_str("bit for bit") } else { write!(f, "within {}", bounds.join(", ")) }
    }
}

/// The steps from one value to the other; `None` if either is not finite. The two zeros are no step apart.
pub(crate) fn ulps(element: Element, expected: u64, actual: u64) -> Option<u64> {
    if !element.is_float() {
        return Some(element.distance(expected, actual) as u64);
    }
    let sign = 1 << (8 * element.size() - 1);
    let rank = |bits: u64| if bits & sign == 0 { i128::from(bits) } else { -i128::from(bits ^ sign) };
    let finite = element.value(expected).is_finite() && element.value(actual).is_finite();
    finite.then(|| rank(expected).abs_diff(rank(actual)) as u64)
}

/// How far apart two sets of elements are. The errors leave out NaNs and infinities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    pub elements: u64,
    /// Outside the tolerance.
    pub differing: u64,
    /// Not the same, yet inside the tolerance.
    pub tolerated: u64,
    pub max_error: f64,
    pub max_ulps: u64,
    /// In decibels, against the largest expected magnitude. Only under a tolerance, and if there is an error.
    pub psnr: Option<f64>,
}

/// Builds a [`Tally`].
#[derive(Clone, Debug)]
pub(crate) struct Counter {
    /// `None` is bit for bit.
    tolerance: Option<Tolerance>,
    tally: Tally,
    squared_error: f64,
    peak: f64,
}

impl Counter {
    pub fn new(tolerance: Tolerance) -> Self {
        let tolerance = (!tolerance.is_exact()).then_some(tolerance);
        Self { tolerance, tally: Tally::default(), squared_error: 0.0, peak: 0.0 }
    }

    /// Whether equal elements need not be looked at: under a tolerance, their peak is wanted.
    pub fn is_exact(&self) -> bool {
        self.tolerance.is_none()
    }

    /// Counts elements that are known to be equal.
    pub fn equal(&mut self, elements: u64) {
        self.tally.elements += elements;
    }

    /// Counts one pair, and says whether it matches.
    fn element(&mut self, element: Element, expected: u64, actual: u64) -> bool {
        self.tally.elements += 1;
        if !self.is_exact() && element.value(expected).is_finite() {
            self.peak = self.peak.max(element.value(expected).abs());
        }
        if expected == actual || element.matches(expected, actual, None) {
            return true;
        }
        if let Some(steps) = ulps(element, expected, actual) {
            let error = element.distance(expected, actual);
            self.tally.max_ulps = self.tally.max_ulps.max(steps);
            self.tally.max_error = self.tally.max_error.max(error);
            self.squared_error += error * error;
        }
        let admitted = self.tolerance.is_some_and(|tolerance| tolerance.admits(element, expected, actual));
        *(if admitted { &mut self.tally.tolerated } else { &mut self.tally.differing }) += 1;
        admitted
    }

    /// Counts two equally long runs of whole elements, and gives the offset of the first pair that does not match.
    pub fn bytes(&mut self, element: Element, expected: &[u8], actual: &[u8]) -> Option<usize> {
        // Most pieces are equal, and `==` passes over those at the speed of memory.
        const PIECE: usize = 4096;
        let mut first = None;
        for (piece, (expected, actual)) in expected.chunks(PIECE).zip(actual.chunks(PIECE)).enumerate() {
            if self.is_exact() && expected == actual {
                self.equal((expected.len() / element.size()) as u64);
                continue;
            }
            for at in (0..expected.len()).step_by(element.size()) {
                if !self.element(element, element.bits(&expected[at..]), element.bits(&actual[at..])) {
                    first.get_or_insert(piece * PIECE + at);
                }
            }
        }
        first
    }

    /// As [`Counter::bytes`]. No tolerance applies to bytes of no known type, since they may be exponents.
    pub fn maybe_typed(&mut self, element: Option<Element>, expected: &[u8], actual: &[u8]) -> Option<usize> {
        if let Some(element) = element {
            return self.bytes(element, expected, actual);
        }
        self.tally.elements += expected.len() as u64;
        let pairs = Some(expected.iter().zip(actual)).filter(|_| expected != actual)?;
        self.tally.differing += pairs.clone().filter(|(expected, actual)| expected != actual).count() as u64;
        pairs.into_iter().position(|(expected, actual)| expected != actual)
    }

    /// What to add to the report of a difference that [`Counter::maybe_typed`] found.
    pub fn note(&self, element: Option<Element>) -> &'static str {
        if self.is_exact() || element.is_some() {
            ""
        } else {
            "; a tolerance applies only where `--type` or the input gives a type"
        }
    }

    pub fn finish(&self) -> Tally {
        let mean = self.squared_error / self.tally.elements as f64;
        let psnr = 20.0 * self.peak.log10() - 10.0 * mean.log10();
        Tally { psnr: psnr.is_finite().then_some(psnr), ..self.tally }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_counted_across_zero_and_never_to_infinity() {
        assert_eq!(ulps(Element::F16, 0x3c00, 0x3bfe), Some(2));
        assert_eq!(ulps(Element::F16, 0x0001, 0x8002), Some(3));
        assert_eq!(ulps(Element::F64, 0x7fef_ffff_ffff_ffff, 0xffef_ffff_ffff_ffff), Some(0xffdf_ffff_ffff_fffe));
        assert_eq!(ulps(Element::I8, 0xff, 1), Some(2));
        assert!(!Tolerance { ulps: Some(9), ..Tolerance::default() }.admits(Element::F16, 0x7bff, 0x7c00));
    }

    #[test]
    fn a_tally_tells_tolerated_from_differing() {
        let bytes = |values: [f32; 4]| values.map(f32::to_le_bytes).concat();
        let mut counter = Counter::new(Tolerance { absolute: Some(1.0), ..Tolerance::default() });
        let first = counter.bytes(Element::F32, &bytes([100.0, 1.0, 2.0, 0.0]), &bytes([100.0, 1.0, 4.0, -0.0]));
        let tally = counter.finish();
        assert_eq!((first, tally.elements, tally.differing, tally.tolerated), (Some(8), 4, 1, 1));
        // The mean squared error is 1 and the peak 100.
        assert_eq!((tally.max_error, tally.psnr), (2.0, Some(40.0)));
    }
}
