//! The cheapest instructions for a gather: lane permutes in the vector unit where one fits, else LDS's crossbar.

use super::position::{Position, is_regular};
use crate::route::Gather;
use crate::wave::Wave;
use splice_llvm::{I32, Value};

/// For each hardware lane, the lane that it reads, if it cares.
type Wanted = Vec<Option<usize>>;

/// One instruction that moves a word between lanes.
/// DPP8 is not among them: LLVM 22 sinks it into a divergent branch, where the lanes that it reads are off.
#[derive(Clone, Copy, PartialEq)]
enum Permute {
    Stay,
    /// A `dpp_ctrl` code.
    Dpp(u32),
    /// `v_readlane_b32`.
    Broadcast(u32),
    /// `v_permlane16_b32`, or `v_permlanex16_b32`: four bits for each of 16 lanes.
    Row {
        selects: u64,
        crossed: bool,
    },
    /// A `ds_swizzle_b32` pattern: and, or and xor masks, or a rotation.
    Swizzle(u32),
    /// `ds_bpermute_b32`.
    Crossbar,
}

/// The selectors, `bits` wide, of a pattern that repeats in every group of `2^bits` lanes, where each lane reads from
/// the group `across` lanes away.
fn repeating(wanted: &Wanted, bits: usize, across: usize) -> Option<u64> {
    let low = (1 << bits) - 1;
    let mut selects = vec![None; low + 1];
    for (reader, from) in wanted.iter().enumerate().filter_map(|(reader, from)| Some((reader, (*from)?))) {
        if from & !low != (reader & !low) ^ across || *selects[reader & low].get_or_insert(from & low) != from & low {
            return None;
        }
    }
    Some(selects.iter().enumerate().map(|(own, select)| (select.unwrap_or(own) as u64) << (bits * own)).sum())
}

impl Permute {
    fn choose(wave: &Wave, wanted: &Wanted) -> Self {
        const ROW_ROTATE_RIGHT: u32 = 0x120;
        const ROW_MIRROR: u32 = 0x140;
        const ROW_HALF_MIRROR: u32 = 0x141;
        const ROW_SHARE: u32 = 0x150;
        const ROW_XMASK: u32 = 0x160;
        const SWIZZLE_ROTATE: u32 = 0xc000;
        let pairs = || wanted.iter().enumerate().filter_map(|(reader, from)| Some((reader, (*from)?)));
        let fits = |lane: &dyn Fn(usize) -> usize| pairs().all(|(reader, from)| lane(reader) == from);
        let (reader, from) = pairs().next().unwrap_or_default();
        let (flip, turn, rdna) = (reader ^ from, reader.wrapping_sub(from) % 16, wave.has_permlane());
        let flips = fits(&|lane| lane ^ flip);
        if flips && flip == 0 {
            Self::Stay
        } else if let Some(selects) = repeating(wanted, 2, 0) {
            Self::Dpp(selects as u32)
        } else if flips && (flip == 7 || flip == 15) {
            Self::Dpp(if flip == 7 { ROW_HALF_MIRROR } else { ROW_MIRROR })
        } else if fits(&|lane| lane & !15 | (lane.wrapping_sub(turn) % 16)) {
            Self::Dpp(ROW_ROTATE_RIGHT + turn as u32)
        } else if rdna && flips && flip < 16 {
            Self::Dpp(ROW_XMASK + flip as u32)
        } else if rdna && fits(&|lane| lane & !15 | from & 15) {
            Self::Dpp(ROW_SHARE + from as u32 % 16)
        } else if fits(&|_| from) {
            Self::Broadcast(from as u32)
        } else if let Some((selects, across)) =
            [0, 16].into_iter().find_map(|x| Some((repeating(wanted, 4, x)?, x))).filter(|_| rdna)
        {
            Self::Row { selects, crossed: across != 0 }
        } else if let Some(kept) =
            (0..32).find(|kept| fits(&|lane| lane & 32 | (lane & kept ^ (from ^ reader & kept) & 31)))
        {
            Self::Swizzle((kept | ((from ^ reader & kept) & 31) << 10) as u32)
        } else if fits(&|lane| lane & 32 | ((lane + 64 + from - reader) % 32)) {
            Self::Swizzle(SWIZZLE_ROTATE | ((64 + from - reader) as u32 % 32) << 5)
        } else {
            Self::Crossbar
        }
    }

    /// In vector instructions, with a trip through LDS counted as two.
    fn cost(self) -> u32 {
        match self {
            Self::Stay => 0,
            Self::Swizzle(_) | Self::Crossbar => 2,
            _ => 1,
        }
    }

    fn emit<'u>(self, position: &mut Position<'u>, word: Value<'u>, gather: &Gather<'u>) -> Value<'u> {
        let ir = position.ir;
        let (ty, unused) = ([I32], ir.poison(I32));
        match self {
            Self::Stay => word,
            Self::Dpp(code) => ir.intrinsic(
                "llvm.amdgcn.update.dpp",
                &ty,
                &[unused, word, ir.word(code), ir.word(15), ir.word(15), ir.bool(true)],
            ),
            Self::Broadcast(lane) => ir.intrinsic("llvm.amdgcn.readlane", &ty, &[word, ir.word(lane)]),
            Self::Row { selects, crossed } => {
                let name = if crossed { "llvm.amdgcn.permlanex16" } else { "llvm.amdgcn.permlane16" };
                let [low, high] = [selects, selects >> 32].map(|half| ir.word(half as u32));
                ir.intrinsic(name, &ty, &[unused, word, low, high, ir.bool(false), ir.bool(true)])
            }
            Self::Swizzle(pattern) => ir.intrinsic("llvm.amdgcn.ds.swizzle", &[], &[word, ir.word(pattern)]),
            Self::Crossbar => ir.intrinsic("llvm.amdgcn.ds.bpermute", &[], &[position.table(&addresses(gather)), word]),
        }
    }
}

fn addresses(gather: &Gather<'_>) -> Vec<u32> {
    gather.route.iter().map(|cell| 4 * u32::from(cell.lane)).collect()
}

enum Plan {
    /// Move each source, then choose among them in the lane that reads.
    MoveFirst(Vec<Permute>),
    /// Choose in the lane that is read (each is read for one source only), then move once.
    ChooseFirst(Vec<Option<u8>>, Permute),
}

impl Plan {
    fn new(wave: &Wave, gather: &Gather<'_>) -> Self {
        let wanted = |source: Option<usize>| -> Wanted {
            let cares = |of: u8| source.is_none_or(|source| source == usize::from(of));
            gather.route.iter().map(|cell| cares(cell.source).then_some(cell.lane.into())).collect()
        };
        let moves =
            Self::MoveFirst((0..gather.sources.len()).map(|s| Permute::choose(wave, &wanted(Some(s)))).collect());
        let mut read_for = vec![None; wave.size()];
        if !gather.route.iter().all(|cell| *read_for[usize::from(cell.lane)].get_or_insert(cell.source) == cell.source)
        {
            return moves;
        }
        let chooses = Self::ChooseFirst(read_for, Permute::choose(wave, &wanted(None)));
        if chooses.cost(wave, gather) < moves.cost(wave, gather) { chooses } else { moves }
    }

    fn cost(&self, wave: &Wave, gather: &Gather<'_>) -> u32 {
        let selects = gather.sources.len() as u32 - 1;
        match self {
            Self::MoveFirst(moves) => {
                let fused = moves.iter().filter(|&&step| fuses(wave, step)).count() as u32;
                moves.iter().map(|step| step.cost()).sum::<u32>() + selects - fused.min(selects)
            }
            Self::ChooseFirst(_, step) => selects + step.cost(),
        }
    }
}

/// Whether the move and the choice after it are one instruction. LLVM folds DPP into `v_perm_b32` but not into
/// `v_cndmask_b32`, so the choice is written as a byte permute whose selector depends on the lane.
fn fuses(wave: &Wave, step: Permute) -> bool {
    wave.has_permlane() && matches!(step, Permute::Dpp(_))
}

/// What a gather costs for each word, in instructions.
pub(crate) fn cost(wave: &Wave, gather: &Gather<'_>) -> u32 {
    if gather.trivial().is_some() { 0 } else { Plan::new(wave, gather).cost(wave, gather) }
}

/// What a gather of one source costs, unless it does worse than a shuffle with the program's own arithmetic.
pub(super) fn shuffle_cost(wave: &Wave, gather: &Gather<'_>) -> Option<u32> {
    let wanted = gather.route.iter().map(|cell| Some(cell.lane.into())).collect();
    match Permute::choose(wave, &wanted) {
        Permute::Crossbar => is_regular(&addresses(gather)).then_some(Permute::Crossbar.cost() + 1),
        other => Some(other.cost()),
    }
}

/// Builds a gather; unless `clever`, with the crossbar alone.
pub(super) fn gather<'u>(position: &mut Position<'u>, gather: &Gather<'u>, clever: bool) -> Value<'u> {
    let Position { ir, wave, .. } = *position;
    let wave = &wave;
    let plain = |source: &Value| if source.is_constant() { Permute::Stay } else { Permute::Crossbar };
    let plan =
        if clever { Plan::new(wave, gather) } else { Plan::MoveFirst(gather.sources.iter().map(plain).collect()) };
    let sources: Vec<_> = gather.sources.iter().map(|&source| source.words()).collect();
    let words = (0..sources[0].len()).map(|index| match &plan {
        Plan::ChooseFirst(read_for, step) => {
            let chosen = (1..sources.len()).fold(sources[0][index], |rest, source| {
                // A lane that nobody reads copies its neighbour in the other half, which keeps the mask simple.
                let here = |lane: usize| read_for[lane].or(read_for[lane ^ (wave.size() / 2)]) == Some(source as u8);
                position.mask(here).select(sources[source][index], rest)
            });
            step.emit(position, chosen, gather)
        }
        Plan::MoveFirst(moves) => {
            let mut order: Vec<_> = (0..sources.len()).collect();
            order.sort_by_key(|&source| fuses(wave, moves[source]));
            let first = moves[order[0]].emit(position, sources[order[0]][index], gather);
            order[1..].iter().fold(first, |rest, &source| {
                let here = |lane: usize| usize::from(gather.route[lane].source) == source;
                if fuses(wave, moves[source]) {
                    let selectors: Vec<_> =
                        (0..32).map(|lane| if here(lane) { 0x0706_0504 } else { 0x0302_0100 }).collect();
                    let selector = position.table(&selectors);
                    ir.intrinsic(
                        "llvm.amdgcn.perm",
                        &[],
                        &[moves[source].emit(position, sources[source][index], gather), rest, selector],
                    )
                } else {
                    position.mask(here).select(moves[source].emit(position, sources[source][index], gather), rest)
                }
            })
        }
    });
    ir.join(&words.collect::<Vec<_>>(), gather.sources[0].ty())
}
