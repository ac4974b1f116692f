//! Finds the moment at which every workgroup under way waits for global memory that none of them will change.
//!
//! An epoch ends whenever a workgroup starts, ends or has changed memory. One that comes back to an earlier state
//! within an epoch, having changed nothing, will do so for as long as the epoch lasts. If all have, that is for ever.

use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub(crate) struct Standstill(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    epoch: u64,
    under_way: usize,
    /// Of those, how many are known to wait in this epoch.
    waiting: usize,
}

impl Standstill {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn epoch(&self) -> u64 {
        self.counts().epoch
    }

    /// Ends the epoch, with `change` more workgroups under way.
    pub fn advance(&self, change: isize) {
        let mut counts = self.counts();
        *counts =
            Counts { epoch: counts.epoch + 1, under_way: counts.under_way.saturating_add_signed(change), waiting: 0 };
    }

    /// Counts `more` workgroups as waiting in `epoch`, and gives whether all do.
    fn all_wait(&self, epoch: u64, more: usize) -> bool {
        let mut counts = self.counts();
        counts.waiting += if counts.epoch == epoch { more } else { 0 };
        counts.epoch == epoch && counts.waiting == counts.under_way
    }
}

/// The search for a state that comes back, by Brent's method, which remembers just one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cycle {
    /// The [`Standstill`]'s, if the workgroup has used global memory in these turns.
    epoch: Option<u64>,
    /// The state after the last turn whose number is a power of two.
    earlier: u64,
    turns: u32,
    found: bool,
}

/// What a long turn has shown of a workgroup.
pub(crate) enum Prospect {
    MayEnd,
    /// It repeats itself until global memory changes; `all` if every workgroup under way is known to.
    Waits {
        all: bool,
    },
    /// It repeats itself, and never looks at global memory.
    Endless,
}

impl Cycle {
    /// Takes a workgroup's `state` after a turn that changed no global memory. If the turn read some, `epoch` is the
    /// one in which it began.
    pub fn observe(&mut self, standstill: &Standstill, epoch: Option<u64>, state: u64) -> Prospect {
        if epoch.is_some() && epoch != self.epoch || self.epoch.is_some_and(|own| own != standstill.epoch()) {
            *self = Self { epoch, ..Self::default() };
        }
        let found_before = self.found;
        self.found |= self.turns > 0 && state == self.earlier;
        self.turns += 1;
        if self.turns.is_power_of_two() {
            self.earlier = state;
        }
        match self.epoch {
            _ if !self.found => Prospect::MayEnd,
            Some(epoch) => Prospect::Waits { all: standstill.all_wait(epoch, (!found_before).into()) },
            None => Prospect::Endless,
        }
    }
}
