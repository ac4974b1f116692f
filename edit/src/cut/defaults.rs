//! What a function takes and gives when its recipe does not say. A cut's defaults do not depend on the other cuts.

use super::binding::registers;
use super::effects::Traffic;
use super::roles::Resolver;
use super::tiles::{Origin, feeds_itself, operand_tiles};
use super::{Context, Region, flow};
use crate::ambient::{shared_arrays, shared_role};
use crate::recipe::{Duty, Matrix, Placed, Role};
use rustc_hash::FxHashSet;
use splice_ptx::{InstId, Op, Space};

const OPERANDS: [Matrix; 3] = [Matrix::A, Matrix::B, Matrix::C];

/// Whether the region is the `mma` of one phase, and nothing else.
fn is_one_phase(region: &Region<'_>) -> bool {
    matches!(region.phases, [only] if only.instructions == region.instructions) && region.cut.phases.is_some()
}

pub(super) fn gives(region: &Region<'_>, context: &Context<'_>) -> Vec<Role> {
    if is_one_phase(region) {
        return vec![Role::tiles(Matrix::D, None)];
    }
    if region.is_body() {
        return Vec::new();
    }
    if region.cut.phases.is_none() {
        return vec![Role::Outputs];
    }
    let read = read_by_kept_code(region, context);
    let phases = region.phases.iter().filter(|phase| phase.tiles.iter().any(|tile| read.contains(&tile.last())));
    phases.map(|phase| Role::tiles(Matrix::D, Some(phase.number as u32))).collect()
}

/// The replaced instructions whose results are needed by code that stays.
fn read_by_kept_code(region: &Region<'_>, context: &Context<'_>) -> FxHashSet<InstId> {
    let (kernel, body) = (context.kernel, context.kernel.body);
    // No value that leaves the loops around the region comes back to it, so nothing beyond them need be walked.
    let text = body[region.first()].span.start()..body[region.last()].span.end() - 1;
    let near = kernel.instructions_in(context.control.with_loops(text));
    let escapes = |id: InstId| {
        let mut readers = body[id].writes().flat_map(|register| kernel.flow.uses(id, register));
        readers.any(|reader| !near.contains(reader) && context.live.contains(&reader))
    };
    let is_root = |&id: &InstId| escapes(id) || !(body[id].effects().is_removable() || region.replaces(id));
    let (mut read, roots): (FxHashSet<_>, _) = near.iter().filter(is_root).partition(|&id| region.replaces(id));
    flow::walk(kernel, roots, |_, writer, _| {
        let replaced = region.replaces(writer);
        read.extend(replaced.then_some(writer));
        !replaced && near.contains(writer)
    });
    read
}

pub(super) fn takes(resolver: &Resolver<'_, '_>, work: &[InstId]) -> Vec<Role> {
    let (region, kernel) = (resolver.region, resolver.kernel);
    if is_one_phase(region) {
        let operands = match feeds_itself(kernel, &region.phases[0]) {
            true => operands_from_outside(resolver, work, true),
            false => OPERANDS.map(|matrix| Role::tiles(matrix, None)).into(),
        };
        return region.cut.each.then_some(Role::Phase).into_iter().chain(operands).collect();
    }
    let (by_phases, keeps_loads) = (region.cut.phases.is_some(), region.cut.keeps_loads);
    let mut values = match (region.whole, by_phases) {
        (true, _) => Vec::new(),
        (false, true) => operands_from_outside(resolver, work, keeps_loads || resolver.in_loop()),
        (false, false) => vec![Role::Inputs],
    };
    let placed = values.iter().map(|role| Placed { value: role.clone(), place: region.cut.place.clone() });
    let inputs: Vec<_> =
        placed.flat_map(|role| resolver.take(&role, work)).flatten().flat_map(|(_, inputs)| inputs).collect();
    let slice = flow::slice(kernel, region, work, registers(&inputs));
    let mut earlier: Vec<_> = slice.foreign.iter().filter_map(|&id| kernel.phase_of(id)).map(|it| it.number).collect();
    earlier.dedup();
    values.extend(earlier.into_iter().map(|number| Role::tiles(Matrix::D, Some(number as u32))));

    let mut stood_for = slice.instructions.iter().map(|&id| &kernel.body[id]);
    let reads_parameters =
        stood_for.clone().any(|it| matches!(it.op(), Op::Ld(access) if access.space == Space::Param));
    let uses_shared = stood_for.any(|it| it.effects().loads.union(it.effects().stores).contains(Space::Shared));
    let params =
        ((by_phases && !keeps_loads) || region.whole || reads_parameters) && !kernel.function().parameters.is_empty();
    let arrays = shared_arrays(resolver.context.recipe, kernel);
    let own = &arrays[..if uses_shared || region.whole { kernel.shared_arrays.len() } else { 0 }];
    let shared = own.iter().map(|array| shared_role(array, &arrays));
    params.then_some(Role::Params).into_iter().chain(shared).chain(values).collect()
}

/// The region's operands that are neither constants nor made, even in part, from its own `mma` and stores. Those that come straight
/// from memory are left for the native code to load, unless `loaded_too`.
fn operands_from_outside(resolver: &Resolver<'_, '_>, work: &[InstId], loaded_too: bool) -> Vec<Role> {
    let (region, kernel) = (resolver.region, resolver.kernel);
    let internal = internal(resolver, work);
    let is_internal = |origin: &Origin| matches!(origin, Origin::Written(writer, _) if internal.contains(writer));
    let is_own = |origin: &Origin| match origin {
        Origin::Constant(_) => true,
        Origin::Written(writer, _) => !loaded_too && !kernel.body[*writer].effects().loads.is_empty(),
        Origin::Merged(..) => !loaded_too && region.cut.owns.contains(&Duty::Branches),
    };
    let (mut roles, mut taken) = (Vec::new(), FxHashSet::default());
    for (phase, matrix) in region.phases.iter().flat_map(|phase| OPERANDS.map(|matrix| (phase, matrix))) {
        let origins: Vec<_> = operand_tiles(kernel, phase, matrix).0.iter().map(|tile| tile.origins(kernel)).collect();
        let wanted: Vec<_> =
            origins.iter().map(|tile| !tile.iter().any(is_internal) && !tile.iter().all(is_own)).collect();
        let mut start = 0;
        for run in wanted.chunk_by(PartialEq::eq) {
            let part = start..start + run.len();
            start = part.end;
            let values = origins[part.clone()].iter().flatten();
            if run[0] && !values.clone().all(|origin| taken.contains(origin)) {
                taken.extend(values.cloned());
                roles.push(Role::Tiles {
                    matrix,
                    phase: Some(phase.number as u32),
                    part: (run.len() < wanted.len()).then_some(part),
                });
            }
        }
    }
    roles
}

/// The instructions that the region replaces, and those of it that depend on them through registers or memory.
fn internal(resolver: &Resolver<'_, '_>, work: &[InstId]) -> FxHashSet<InstId> {
    let (region, kernel) = (resolver.region, resolver.kernel);
    let (mut internal, mut owned) = (FxHashSet::default(), Traffic::default());
    for id in resolver.inside(work) {
        let mut sources = kernel.body[id].reads().flat_map(|register| flow::writers(kernel, id, register));
        let traffic = Traffic::of(kernel, id);
        if region.replaces(id) || traffic.conflicts(owned) || sources.any(|writer| internal.contains(&writer)) {
            internal.insert(id);
            owned = owned.union(traffic);
        }
    }
    internal
}
