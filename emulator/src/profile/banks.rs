//! How many passes over its banks LDS needs for an access.

use crate::wave::lanes_of;

const BANKS: usize = 32;

/// The passes over the LDS banks of a plain load or store of `width` bytes at each lane's address, and those of them
/// that are due to conflicts. A lane that is off has no address.
///
/// ```
/// let strided = |stride: u64| Vec::from_iter((0..32).map(|lane| Some(lane * stride)));
/// assert_eq!(splice_emulator::lds_passes(&strided(4), 4), (1, 0));
/// assert_eq!(splice_emulator::lds_passes(&strided(128), 4), (32, 31));
/// ```
pub fn lds_passes(addresses: &[Option<u64>], width: u32) -> (u64, u64) {
    let lanes = addresses.iter().take(64).enumerate().map(|(lane, it)| u64::from(it.is_some()) << lane).sum();
    passes(lanes, |lane| addresses[lane].unwrap_or(0), width.div_ceil(4).clamp(1, 4) as usize, false)
}

/// LDS serves as many neighbouring lanes at once as would fill its banks. Among those, each different word in one
/// bank takes a pass; lanes share a word for free, except in an atomic.
pub(super) fn passes(lanes: u64, address: impl Fn(usize) -> u64, words: usize, atomic: bool) -> (u64, u64) {
    let together = BANKS / words.next_power_of_two();
    let groups = (0..64).step_by(together).map(|first| lanes & (((1 << together) - 1) << first));
    groups.filter(|&lanes| lanes != 0).fold((0, 0), |(all, conflicts), lanes| {
        let (mut seen, mut depths) = ([[0u32; BANKS]; BANKS], [0; BANKS]);
        for word in lanes_of(lanes).flat_map(|lane| (address(lane) as u32 / 4..).take(words)) {
            let (known, depth) = (&mut seen[word as usize % BANKS], &mut depths[word as usize % BANKS]);
            if atomic || !known[..*depth].contains(&word) {
                known[*depth] = word;
                *depth += 1;
            }
        }
        let passes = depths.into_iter().max().unwrap_or(1) as u64;
        (all + passes, conflicts + passes - 1)
    })
}
