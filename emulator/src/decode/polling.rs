//! Finds the loads with which a wave waits for another.
//!
//! An atomic or volatile load from LDS is the same instruction as a plain one, so the race detector can tell them
//! apart only by where they stand: in a short loop that sleeps, or that reads one address and writes no memory.

use crate::access::{Data, Kind};
use crate::program::{Action, Program, Role};
use std::ops::Range;

const LONGEST_LOOP: usize = 96;

/// The loads in a loop with which it may be waiting.
fn polls(program: &Program, body: Range<usize>) -> Vec<usize> {
    let action = |index: usize| &program.instructions[index].action;
    let loads = |index| matches!(action(index), Action::Transfers(transfers) if transfers[0].kind == Kind::Load);
    let sleeps = body.clone().any(|index| matches!(action(index), Action::Sleep));
    let looks =
        |index| loads(index) || matches!(action(index), Action::Nothing | Action::Branch { .. } | Action::Fence);
    let only_looks = body.clone().all(looks);
    let written = |register| {
        let mut uses = body.clone().flat_map(|index| program.uses(index));
        uses.any(|used| used.role != Role::Read && used.register == register)
    };
    let moves = |load| program.uses(load).iter().any(|used| used.role == Role::Read && written(used.register));
    body.clone().filter(|&index| loads(index) && (sleeps || only_looks && !moves(index))).collect()
}

/// Marks those loads as synchronising, and then every synchronising access that gives a value as a poll.
pub(super) fn mark(program: &mut Program) {
    for end in 0..program.instructions.len() {
        let Action::Branch { target, .. } = program.instructions[end].action else { continue };
        let body = target as usize..end;
        if body.len() <= LONGEST_LOOP {
            polls(program, body).into_iter().for_each(|index| program.descriptions[index].traits.synchronizes = true);
        }
    }
    for (instruction, description) in program.instructions.iter_mut().zip(&program.descriptions) {
        if let Action::Transfers(transfers) = &mut instruction.action {
            transfers[0].polls = description.traits.synchronizes && !matches!(transfers[0].received, Data::Nothing);
        }
    }
}
