//! Which instructions still have a reader once native code supplies its values.

use super::effects::{Traffic, duty, noun};
use super::flow::{effects, walk, writers};
use super::{Binding, Context, Region, describe};
use crate::kernel::Kernel;
use rustc_hash::{FxHashMap, FxHashSet};
use splice_ptx::{InstId, RegId, Space, Spaces};
use splice_support::Error;
use std::collections::BTreeMap;

/// A read of a value that went with a region.
struct Lack {
    writer: InstId,
    register: RegId,
    reader: InstId,
    /// The role, if the reader is a call.
    taken_as: Option<String>,
}

struct Marking {
    needed: FxHashSet<InstId>,
    /// For each needed instruction, the reader that first asked for it.
    asked_by: FxHashMap<InstId, InstId>,
    lacks: Vec<Lack>,
}

/// For each instruction whether it goes, and the reasons why the cuts cannot stand.
pub(super) fn removed(
    regions: &[Region<'_>],
    bindings: &[Binding<'_>],
    context: &Context<'_>,
) -> (Vec<bool>, Vec<Error>) {
    let kernel = context.kernel;
    let marking = mark_with_read_backs(regions, bindings, context);
    let mut removed = vec![false; kernel.body.instructions.len()];
    for (id, instruction) in kernel.body.iter().filter(|(id, _)| !marking.needed.contains(id)) {
        // Code that was dead all along is not ours to remove, unless the cut reaches it.
        let mut sources = instruction.reads().flat_map(|register| writers(kernel, id, register));
        removed[id.index()] = context.live.contains(&id)
            || region_of(regions, id).is_some()
            || sources.any(|source| removed[source.index()]);
    }

    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for lack in &marking.lacks {
        let region = region_of(regions, lack.writer).map(Region::first);
        groups.entry((region, kernel.phase_of(lack.writer).map(|phase| phase.number))).or_default().push(lack);
    }
    let unsupplied = groups.into_values().filter_map(|lacks| {
        let first = lacks.iter().min_by_key(|lack| lack.reader)?;
        let count = lacks.iter().map(|lack| (lack.writer, lack.register)).collect::<FxHashSet<_>>().len();
        Some(unsupplied(region_of(regions, first.writer)?, first, count, &marking, kernel))
    });
    let orphaned = bindings.iter().filter_map(|binding| {
        let lost =
            binding.slice.foreign.iter().rfind(|&&id| removed[id.index()] && region_of(regions, id).is_none())?;
        orphaned(&binding.region, *lost, kernel)
    });
    let errors = unsupplied.chain(orphaned).collect();
    (removed, errors)
}

/// `regions` are in order, and do not overlap.
fn region_of<'r, 'a>(regions: &'r [Region<'a>], id: InstId) -> Option<&'r Region<'a>> {
    regions.get(regions.partition_point(|region| region.last() < id)).filter(|region| region.contains(id))
}

/// A dropped store to the block's or the thread's own memory stays after all if later code that stays may load it.
/// What that store needs may then keep others.
fn mark_with_read_backs(regions: &[Region<'_>], bindings: &[Binding<'_>], context: &Context<'_>) -> Marking {
    let (kernel, own_memory) = (context.kernel, Spaces::of(Space::Shared).union(Spaces::of(Space::Local)));
    let mut replaced: FxHashSet<_> = regions.iter().flat_map(|region| &region.replaced).copied().collect();
    let drops = regions.iter().filter(|region| region.cut.function.is_none()).flat_map(|region| &region.replaced);
    let mut stores: Vec<_> = drops.filter(|&&id| kernel.body[id].effects().stores.overlaps(own_memory)).collect();
    loop {
        let marking = mark(&replaced, bindings, kernel);
        let loads = last_loads(&marking, kernel);
        let is_read_back = |store: &mut &InstId| {
            let store = &kernel.body[**store];
            let from = context.control.with_loops(store.span.range()).start;
            loads.iter().any(|&(spaces, offset)| offset >= from && spaces.overlaps(store.effects().stores))
        };
        let kept: Vec<_> = stores.extract_if(.., is_read_back).collect();
        if kept.is_empty() {
            return marking;
        }
        for store in kept {
            replaced.remove(store);
        }
    }
}

/// Each set of spaces that code which stays loads from, with the offset of the last such load.
fn last_loads(marking: &Marking, kernel: &Kernel<'_>) -> Vec<(Spaces, usize)> {
    let mut loads: Vec<(Spaces, usize)> = Vec::new();
    for (id, instruction) in kernel.body.iter().rev().filter(|(id, _)| marking.needed.contains(id)) {
        let spaces = instruction.effects().loads;
        if loads.iter().all(|&(known, _)| known != spaces) && !Traffic::of(kernel, id).is_none() {
            loads.push((spaces, instruction.span.start()));
        }
    }
    loads
}

fn mark(replaced: &FxHashSet<InstId>, bindings: &[Binding<'_>], kernel: &Kernel<'_>) -> Marking {
    // Each supplied write, with the instruction after which the call's value takes its place.
    let values = bindings.iter().flat_map(Binding::given).map(|(_, value)| value);
    let supplied: FxHashMap<_, _> =
        values.flat_map(|value| value.writers.iter().map(|&writer| ((writer, value.register), value.at.id))).collect();
    let (mut asked_by, mut lacks) = (FxHashMap::default(), Vec::new());
    let mut follow = |reader: InstId, writer: InstId, register, taken_as: Option<&String>| {
        if supplied.get(&(writer, register)).is_some_and(|&until| reader <= writer || until < reader) {
            return false;
        }
        if replaced.contains(&writer) {
            lacks.push(Lack { writer, register, reader, taken_as: taken_as.cloned() });
            return false;
        }
        asked_by.entry(writer).or_insert(reader);
        true
    };
    let mut roots: Vec<_> = effects(kernel).filter(|id| !replaced.contains(id)).collect();
    for (argument, value) in bindings.iter().flat_map(Binding::taken) {
        roots.extend(
            value.writers.iter().filter(|&&writer| follow(value.at.id, writer, value.register, Some(&argument.role))),
        );
    }
    let needed = walk(kernel, roots, |reader, writer, register| follow(reader, writer, register, None));
    Marking { needed, asked_by, lacks }
}

fn unsupplied(region: &Region<'_>, lack: &Lack, count: usize, marking: &Marking, kernel: &Kernel<'_>) -> Error {
    let name = &kernel.body[lack.register].name;
    let phase = kernel.phase_of(lack.writer);
    let tile_of = phase.filter(|phase| phase.tiles.iter().any(|tile| tile.last() == lack.writer));
    let role = tile_of.map_or_else(|| name.to_string(), |phase| format!("D{}", phase.number));
    let more = if count > 1 { format!(" ({count} registers)") } else { String::new() };
    let reads =
        lack.taken_as.as_ref().map_or("and still read here".to_owned(), |role| format!("and taken as `{role}` here"));
    let mut error = region
        .error(format!("`{role}`{more} is needed after the cut of {}, and nothing supplies it", extent(region, kernel)))
        .related(format!("`{name}` is written here, by code that goes"), kernel.place(lack.writer))
        .related(reads, kernel.place(lack.reader));
    // A loop can make readers ask for each other in a circle.
    let chain = std::iter::successors(Some(lack.reader), |id| marking.asked_by.get(id).copied());
    let effect = chain.take(marking.needed.len() + 1).find_map(|id| Some((id, duty(kernel, id)?)));
    let mut help = match region.cut.function {
        Some(_) => format!("add `{role}` to `gives`, or move the region's edge"),
        None => "a drop supplies nothing; move the region's edge, or use `[[replace]]`".to_owned(),
    };
    if let Some((id, duty)) = effect.filter(|(id, _)| region.contains(*id) && !region.replaces(*id)) {
        error = error.related(format!("for this {}, which stays", noun(kernel, id)), kernel.place(id));
        help += &format!("; or add \"{}\" to `owns` if the native code does that too", duty.key());
    }
    error.help(help)
}

/// `lost` is an `mma` outside every region.
fn orphaned(region: &Region<'_>, lost: InstId, kernel: &Kernel<'_>) -> Option<Error> {
    let number = kernel.phase_of(lost)?.number;
    let error = region.error(format!("phase {number} would lose its last reader, yet no cut replaces it"));
    let help = format!("add `D{number}`, or an operand made from it, to `takes`; or widen `phases` to hold it");
    Some(error.related("nothing would read this", kernel.place(lost)).help(help))
}

fn extent(region: &Region<'_>, kernel: &Kernel<'_>) -> String {
    match region.phases {
        [] => format!("lines {}-{}", kernel.line(region.first()), kernel.line(region.last())),
        phases => describe(phases),
    }
}
