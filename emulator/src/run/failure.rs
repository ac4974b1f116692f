//! Says which wave is to blame when a workgroup cannot go on.

use super::group::{Group, State};
use crate::FaultKind;
use crate::fault::Stop;

/// A stop, and the wave that met it.
pub(crate) struct Failure {
    pub stop: Stop,
    pub ticket: u64,
    pub group: [u32; 3],
    pub wave: usize,
    pub instruction: usize,
    pub exec: u64,
}

impl Group {
    pub fn failure(&self, wave: usize, instruction: usize, stop: Stop) -> Failure {
        Failure { stop, ticket: self.ticket, group: self.id, wave, instruction, exec: self.strands[wave].wave.exec() }
    }

    /// The failure of a workgroup that will not end: a deadlock, if any of its waves waits for another.
    pub fn stuck(&self, why: &str) -> Failure {
        let find = |state| self.strands.iter().position(|strand| strand.state == state);
        let (waiting, running) =
            (find(State::AtBarrier).or(find(State::Polling)), find(State::Ready).or(find(State::Polling)));
        let Some(wave) = waiting else {
            let (wave, stop) =
                (running.unwrap_or(0), Stop::fault(FaultKind::StepBudget, format!("the kernel does not end: {why}")));
            return self.failure(wave, self.strands[wave].next, stop);
        };
        let what = if self.strands[wave].state == State::AtBarrier {
            "at a barrier"
        } else {
            "for a lock, a flag or a barrier in memory"
        };
        let mut stop = Stop::fault(FaultKind::Deadlock, format!("deadlock: a wave waits {what}, and {why}"));
        if let Some(other) = running.filter(|&other| other != wave) {
            stop = stop.related(format!("wave {other} has not arrived; it is at"), self.strands[other].next);
        }
        self.failure(wave, self.strands[wave].next - 1, stop)
    }
}
