//! Phases: the runs of `mma` that recipes name.

mod graph;
mod map;
mod summary;
mod trace;

pub use map::PhaseMap;
pub use summary::{Between, Input, PhaseSummary, Reader, Transfer, Word};

use crate::{BlockId, Body, Cfg, InstId, InstRange, MatrixRole, Op, Operand, RegId};
use rustc_hash::FxHashMap;

/// The operands that a phase reads.
const INPUTS: [MatrixRole; 3] = [MatrixRole::A, MatrixRole::B, MatrixRole::C];

/// A maximal run of `mma` (or `wmma.mma`) in one basic block, with only `mov` between them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Phase {
    /// Counted from 1, in the order of the text.
    pub number: usize,
    pub block: BlockId,
    /// From the first `mma` to the last.
    pub instructions: InstRange,
    pub mmas: Vec<InstId>,
    /// In the order of their first `mma`.
    pub tiles: Vec<Tile>,
}

/// An accumulator chain within one phase: the C of each `mma` is the D of the one before, perhaps through `mov`.
/// The tile's value is the last D.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tile {
    chain: Vec<InstId>,
}

impl Tile {
    /// Never empty.
    pub fn chain(&self) -> &[InstId] {
        &self.chain
    }

    /// The `mma` whose C starts the chain.
    pub fn first(&self) -> InstId {
        self.chain[0]
    }

    /// The `mma` whose D is the tile.
    pub fn last(&self) -> InstId {
        self.chain[self.chain.len() - 1]
    }
}

impl Phase {
    /// Its first `mma`.
    pub fn first(&self) -> InstId {
        self.instructions.start
    }

    /// Its last `mma`.
    pub fn last(&self) -> InstId {
        self.mmas[self.mmas.len() - 1]
    }

    /// The `mma` that take this operand from outside their tile: for C, only those that start one.
    fn takers(&self, role: MatrixRole) -> Vec<InstId> {
        if role == MatrixRole::C { self.tiles.iter().map(Tile::first).collect() } else { self.mmas.clone() }
    }
}

/// The phases of a function.
pub fn phases(body: &Body, cfg: &Cfg) -> Vec<Phase> {
    let is_mma = |id: &InstId| body[*id].op().matrix().is_some();
    let mut phases = Vec::new();
    for block in cfg.ids() {
        let ids: Vec<_> = cfg[block].instructions.iter().collect();
        for run in ids.split(|id| !is_mma(id) && !matches!(body[*id].op(), Op::Mov { .. })) {
            let mmas: Vec<_> = run.iter().copied().filter(is_mma).collect();
            if let (Some(first), Some(last)) = (mmas.first(), mmas.last()) {
                let instructions = InstRange::new(first.index()..last.index() + 1);
                let tiles = tiles(body, instructions);
                phases.push(Phase { number: phases.len() + 1, block, instructions, mmas, tiles });
            }
        }
    }
    phases
}

/// Part of a D: which `mma`, and which of its bytes.
type Piece = (InstId, std::ops::Range<u32>);

fn tiles(body: &Body, run: InstRange) -> Vec<Tile> {
    let mut tiles: Vec<Tile> = Vec::new();
    // The tile that each `mma` ends, until another continues it.
    let mut ends = FxHashMap::default();
    let mut holds: FxHashMap<RegId, Piece> = FxHashMap::default();
    for id in run.iter() {
        let instruction = &body[id];
        let bytes = |operand: &Operand| operand.registers().map(|it| body[it].ty.bytes()).sum::<u32>();
        let result = &instruction.results()[0];
        let written = if instruction.op().matrix().is_some() {
            let c = &instruction.operands()[MatrixRole::C.operand()];
            let continued =
                joined(&holds, c).filter(|piece| piece.1.start == 0).and_then(|piece| ends.remove(&piece.0));
            let tile = continued.unwrap_or_else(|| {
                tiles.push(Tile { chain: Vec::new() });
                tiles.len() - 1
            });
            tiles[tile].chain.push(id);
            ends.insert(id, tile);
            Some((id, 0..bytes(result)))
        } else {
            joined(&holds, &instruction.sources()[0]).filter(|_| instruction.guard.is_none())
        };
        let parts = result.elements().len() as u32;
        for (index, register) in (0..).zip(result.elements()).filter_map(|(index, it)| Some((index, it.register()?))) {
            match &written {
                Some((mma, bytes)) => {
                    let size = (bytes.end - bytes.start) / parts;
                    holds.insert(register, (*mma, bytes.start + index * size..bytes.start + (index + 1) * size))
                }
                None => holds.remove(&register),
            };
        }
    }
    tiles
}

/// The piece of one D that an operand's registers hold, if they hold it in order.
fn joined(holds: &FxHashMap<RegId, Piece>, operand: &Operand) -> Option<Piece> {
    let mut pieces = operand.elements().iter().map(|element| holds.get(&element.register()?));
    let first = pieces.next()??.clone();
    pieces.try_fold(first, |(mma, bytes), next| {
        next.filter(|next| next.0 == mma && next.1.start == bytes.end).map(|next| (mma, bytes.start..next.1.end))
    })
}
