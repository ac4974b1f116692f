//! What the phase map says of one phase, and the short words for it.

use super::{INPUTS, Phase};
use crate::{Address, InstId, MatrixRole, Mma};
use std::collections::{BTreeMap, BTreeSet};

/// Ends a list that is cut short.
const AND_MORE: &str = "...";

/// A phase, what it is made from, and what is made from it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PhaseSummary {
    pub phase: Phase,
    pub first_line: usize,
    pub last_line: usize,
    pub in_loop: bool,
    /// Each kind of `mma`, and how many there are of it.
    pub products: Vec<(Mma, usize)>,
    /// A, B and C. Of C, only what starts a tile.
    pub inputs: [Input; 3],
    /// Where the values that come of D end up.
    pub readers: BTreeSet<Reader>,
    /// `readers` has only the nearest; see [`PhaseMap::focused`](super::PhaseMap::focused).
    pub readers_cut_short: bool,
    /// Since the phase before.
    pub before: Between,
}

/// What one operand of a phase is made from, looking back through arithmetic as far as a load or another phase.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input {
    pub role: MatrixRole,
    /// The distinct fragments in order of first use (for C, one for each tile), register by register.
    pub fragments: Vec<Vec<Word>>,
    /// The phases whose D it is made from.
    pub phases: BTreeSet<usize>,
    /// The loads and calls that it is made from, in order.
    pub loads: Vec<Transfer>,
    /// The opcodes on the way, other than `mov`, and how many instructions have each.
    pub through: BTreeMap<String, usize>,
    /// `phases`, `loads` and `through` have only the nearest; see [`PhaseMap::focused`](super::PhaseMap::focused).
    pub cut_short: bool,
}

/// What a register of a fragment holds, if nothing but `mov` has touched it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Constant(u64),
    /// What `loads[load]` gave as its result number `element`. For `ld`, `offset` is the bytes past its address.
    Loaded {
        load: usize,
        element: usize,
        offset: Option<u32>,
    },
    Computed,
}

/// An instruction that moves data to or from memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Transfer {
    pub instruction: InstId,
    pub line: usize,
    /// The dotted name.
    pub name: String,
    /// `None` for a texture, a surface or a call.
    pub address: Option<Address>,
    /// What a `cp.async` reads.
    pub source: Option<Address>,
    /// A word for where the data is: a state space, `texture`, `surface`, or else the opcode.
    pub memory: String,
}

/// Where a value that comes of a phase's D ends up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reader {
    /// An operand of the phase with this number.
    Phase(usize, MatrixRole),
    /// As in [`Transfer::memory`]; or `branch`, or the opcode of another instruction with an effect.
    Effect(String),
}

/// The code between two phases, in the order of the text.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Between {
    pub instructions: usize,
    /// With atomics and calls.
    pub stores: Vec<Transfer>,
    /// The lines of barriers, fences and waits.
    pub barriers: Vec<usize>,
    /// The lines of branches and early returns.
    pub branches: Vec<usize>,
}

impl Input {
    /// Whether every register is a constant zero.
    fn is_zero(&self) -> bool {
        self.fragments.iter().flatten().all(|word| *word == Word::Constant(0))
    }

    /// Such as `D7 D8 global`, after `~` if more than `mov` lies between.
    pub fn origin(&self) -> String {
        let memories: BTreeSet<_> = self.loads.iter().map(|load| load.memory.clone()).collect();
        let phases = runs(self.phases.iter().copied()).map(|run| format!("D{run}"));
        let sources: Vec<_> = phases.chain(memories).chain(self.cut_short.then(|| AND_MORE.to_owned())).collect();
        match (sources.is_empty(), self.through.is_empty()) {
            _ if self.is_zero() => "zero".to_owned(),
            (true, true) => "constant".to_owned(),
            (true, false) => "computed".to_owned(),
            (false, true) => sources.join(" "),
            (false, false) => format!("~{}", sources.join(" ")),
        }
    }
}

impl PhaseSummary {
    /// Such as `A9-12 C20 shared`.
    pub fn destinations(&self) -> String {
        let mut names = Vec::new();
        for wanted in INPUTS {
            let numbers = self.readers.iter().filter_map(|reader| match *reader {
                Reader::Phase(number, role) if role == wanted => Some(number),
                _ => None,
            });
            names.extend(runs(numbers).map(|run| wanted.name().to_uppercase() + &run));
        }
        names.extend(self.readers.iter().filter_map(|reader| match reader {
            Reader::Effect(name) => Some(name.clone()),
            Reader::Phase(..) => None,
        }));
        names.extend(self.readers_cut_short.then(|| AND_MORE.to_owned()));
        if names.is_empty() { "nothing".to_owned() } else { names.join(" ") }
    }
}

/// Ascending numbers as `3`, `5-8` and `15,17..47`.
fn runs(numbers: impl Iterator<Item = usize>) -> impl Iterator<Item = String> {
    let (numbers, mut next): (Vec<_>, _) = (numbers.collect(), 0);
    std::iter::from_fn(move || {
        let rest = &numbers[next..];
        let first = *rest.first()?;
        let step = rest.get(1).map_or(0, |second| second - first);
        let length = 1 + rest.windows(2).take_while(|pair| pair[1] - pair[0] == step).count();
        let (text, taken) = match (step, length, rest[length - 1]) {
            (1, _, last) => (format!("{first}-{last}"), length),
            (_, 4.., last) => (format!("{first},{}..{last}", first + step), length),
            _ => (first.to_string(), 1),
        };
        next += taken;
        Some(text)
    })
}
