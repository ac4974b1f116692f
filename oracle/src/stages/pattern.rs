//! Names for the ways in which a tile is commonly wrong.

use serde::{Serialize, Serializer};
use splice_device::Element;
use std::fmt;

/// Something that is true of a difference, and hints at its cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pattern {
    AllZero,
    Negated,
    Transposed,
    /// For each row of the candidate, the control's row that it holds.
    RowsPermuted(Vec<usize>),
    ColumnsPermuted(Vec<usize>),
    /// The tile holds what the control has in this other one.
    OtherTile(usize),
    /// The right values, in places that follow none of the patterns above.
    ElementsPermuted,
    /// The stage differs only in this warp of each block.
    OneWarp(u32),
    /// No element of the tile is further from the control's than one step at the tile's largest magnitude.
    OneRounding,
}

impl Pattern {
    /// As JSON spells it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::AllZero => "all zero",
            Self::Negated => "negated",
            Self::Transposed => "transposed",
            Self::RowsPermuted(_) => "rows permuted",
            Self::ColumnsPermuted(_) => "columns permuted",
            Self::OtherTile(_) => "tiles permuted",
            Self::ElementsPermuted => "elements permuted",
            Self::OneWarp(_) => "one warp only",
            Self::OneRounding => "off by one rounding",
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match self {
            Self::RowsPermuted(order) | Self::ColumnsPermuted(order) => write!(f, ": it has the control's {order:?}"),
            Self::OtherTile(tile) => write!(f, ": it holds the control's tile {tile}"),
            Self::OneWarp(warp) => write!(f, ": warp {warp}"),
            _ => Ok(()),
        }
    }
}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The bits of a tile's elements, row by row.
pub(super) type Matrix = Vec<Vec<u64>>;

fn transpose(matrix: &[Vec<u64>]) -> Matrix {
    (0..matrix[0].len()).map(|column| matrix.iter().map(|row| row[column]).collect()).collect()
}

/// Where each of `actual`'s items lies in `expected`, if one is a permutation of the other.
fn permutation<T: PartialEq>(expected: &[T], actual: &[T]) -> Option<Vec<usize>> {
    let mut free: Vec<bool> = expected.iter().zip(actual).map(|(a, b)| a != b).collect();
    let source = |(index, item): (usize, &T)| {
        if expected[index] == *item {
            return Some(index);
        }
        let found = (0..expected.len()).find(|&other| free[other] && expected[other] == *item)?;
        free[found] = false;
        Some(found)
    };
    actual.iter().enumerate().map(source).collect()
}

/// A tile is not square, so a transposed product scatters its square blocks over the warp's tiles.
fn is_transposed(expected: &Matrix, actual: &Matrix, neighbours: &[(usize, Matrix)]) -> bool {
    let side = expected[0].len();
    let sources = || neighbours.iter().flat_map(|(_, tile)| tile.chunks(side)).chain(expected.chunks(side));
    let by_blocks = expected.chunks(side).zip(actual.chunks(side)).all(|(expected, actual)| {
        let turned = transpose(actual);
        expected == actual || (turned != actual && sources().any(|block| block == turned))
    });
    by_blocks || transpose(expected).concat() == actual.concat()
}

/// What `actual` is of `expected`, from which it differs. `neighbours` are the control's tiles in the same warp,
/// and `sign` is the sign bit of a float.
pub(super) fn of_tile(
    expected: &Matrix,
    actual: &Matrix,
    neighbours: &[(usize, Matrix)],
    sign: Option<u64>,
) -> Option<Pattern> {
    let (wanted, got) = (expected.concat(), actual.concat());
    let magnitude = |bits: u64| bits & !sign.unwrap_or(0);
    let negated = |(&a, &b): (&u64, &u64)| Some(a ^ b) == sign || magnitude(a | b) == 0;
    if got.iter().all(|&bits| magnitude(bits) == 0) {
        return Some(Pattern::AllZero);
    }
    if wanted.iter().zip(&got).all(negated) {
        return Some(Pattern::Negated);
    }
    (permutation(expected, actual).map(Pattern::RowsPermuted))
        .or_else(|| permutation(&transpose(expected), &transpose(actual)).map(Pattern::ColumnsPermuted))
        .or_else(|| is_transposed(expected, actual, neighbours).then_some(Pattern::Transposed))
        .or_else(|| neighbours.iter().find(|(_, tile)| tile == actual).map(|(index, _)| Pattern::OtherTile(*index)))
        .or_else(|| permutation(&wanted, &got).map(|_| Pattern::ElementsPermuted))
}

/// A sum that cancels keeps the error of its larger terms, so the step is that of the tile's largest value.
pub(super) fn is_one_rounding(element: Element, expected: &Matrix, actual: &Matrix) -> bool {
    let (wanted, got) = (expected.concat(), actual.concat());
    let magnitudes = wanted.iter().map(|bits| bits & !(1 << (8 * element.size() - 1)));
    let largest = magnitudes.filter(|&bits| element.value(bits + 1).is_finite()).max().unwrap_or(0);
    let step = element.distance(largest, largest + 1);
    let near = |(&wanted, &got)| element.matches(wanted, got, None) || element.distance(wanted, got) <= step;
    element.is_float() && wanted.iter().zip(&got).all(near)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tile(element: impl Fn(u64, u64) -> u64) -> Matrix {
        (0..16).map(|row| (0..8).map(|column| element(row, column)).collect()).collect()
    }

    /// An element of a 16 x 16 product, whose halves are tiles 0 and 1.
    fn value(row: u64, column: u64) -> u64 {
        1 + 16 * row + column
    }

    fn named(element: impl Fn(u64, u64) -> u64) -> Option<Pattern> {
        let neighbours = [(0, tile(value)), (1, tile(|row, column| value(row, column + 8)))];
        of_tile(&tile(value), &tile(element), &neighbours, Some(0x8000))
    }

    #[test]
    fn each_mistake_gets_its_name() {
        assert_eq!(named(|row, _| row % 2 * 0x8000), Some(Pattern::AllZero));
        assert_eq!(named(|row, column| value(row, column) | 0x8000), Some(Pattern::Negated));
        assert_eq!(named(|row, column| value(column, row)), Some(Pattern::Transposed));
        assert_eq!(named(|row, column| value(row / 8 * 8 + column, row % 8)), Some(Pattern::Transposed));
        assert_eq!(named(|row, column| value(row, column + 8)), Some(Pattern::OtherTile(1)));
        let swapped = |count: usize, bit: usize| (0..count).map(|index| index ^ bit).collect();
        assert_eq!(named(|row, column| value(row ^ 8, column)), Some(Pattern::RowsPermuted(swapped(16, 8))));
        assert_eq!(named(|row, column| value(row, column ^ 1)), Some(Pattern::ColumnsPermuted(swapped(8, 1))));
        assert_eq!(named(|row, column| value(row ^ 1, column ^ 1)), Some(Pattern::ElementsPermuted));
    }

    #[test]
    fn a_rounding_is_measured_at_the_largest_value() {
        // Beside 1, whose step is 2^-10, a zero becomes 2^-10, the next value, or a NaN.
        let rounding = |bits| is_one_rounding(Element::F16, &vec![vec![0xbc00, 0]], &vec![vec![0xbc01, bits]]);
        assert_eq!([0x1400, 0x1401, 0x7e00].map(rounding), [true, false, false]);
    }

    #[test]
    fn other_mistakes_get_none() {
        assert_eq!(named(|row, column| value(row, column) + u64::from(row == 3)), None);
        assert_eq!(named(|row, column| value(row & !1, column)), None);
    }
}
