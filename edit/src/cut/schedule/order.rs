//! The steps while calls are placed among them. They stay nearly in the order of their homes, so each call need look
//! at only its own stretch of the kernel.

use super::Step;
use splice_ptx::InstId;
use std::ops::{Range, RangeInclusive};

pub(super) struct Order {
    steps: Vec<Step>,
    /// For each position, the last home of any step up to there.
    reach: Vec<InstId>,
    /// From this position on, no step has moved.
    unmoved: usize,
}

impl Order {
    /// `steps` are sorted by their homes.
    pub fn new(steps: Vec<Step>) -> Self {
        Self { reach: steps.iter().map(|step| step.home).collect(), steps, unmoved: 0 }
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn into_steps(self) -> Vec<Step> {
        self.steps
    }

    /// The steps before these positions have earlier homes. Those after them have later homes, and have not moved.
    pub fn around(&self, homes: RangeInclusive<InstId>) -> Range<usize> {
        let start = self.reach.partition_point(|home| home < homes.start());
        start..self.reach.partition_point(|home| home <= homes.end()).max(self.unmoved)
    }

    /// Puts the steps from `start` on in another order.
    pub fn rearrange(&mut self, start: usize, steps: impl IntoIterator<Item = Step>) {
        for (position, step) in (start..).zip(steps) {
            self.reach[position] = self.reach[..position].last().map_or(step.home, |&home| home.max(step.home));
            self.steps[position] = step;
            self.unmoved = self.unmoved.max(position + 1);
        }
    }
}
