//! Compares two traces, stage by stage, and finds the first difference in program order.

use super::difference::{Difference, Found};
use super::record::Format;
use super::trace::{Trace, Visit, Warp};
use crate::tally::Counter;
use crate::taps::{Stage, Subject};
use crate::{Finding, Tally, Tolerance};
use serde::Serialize;
use std::collections::BTreeSet;

/// How one stage came out.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct StageReport {
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(flatten)]
    pub finding: Finding,
    /// Whether the candidate's values come from `tap` in native code, which shows tiles and not each `mma`.
    pub native: bool,
    /// In the control.
    pub first_line: usize,
    pub last_line: usize,
    pub tiles: usize,
    /// The most passes of one warp that were compared.
    pub visits: usize,
    /// Where this stage first differs, whatever came before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<Onset>,
    #[serde(flatten)]
    pub tally: Tally,
}

/// Where a stage first differs.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Onset {
    #[serde(flatten)]
    pub warp: Warp,
    /// As [`Difference::line`].
    pub line: usize,
}

impl StageReport {
    pub(super) fn uncompared(stage: &Stage, why: &str) -> Self {
        Self { finding: Finding::void(why), ..Account::new(stage, false, Tolerance::default()).report() }
    }
}

/// What is known of one stage so far.
struct Account<'a> {
    stage: &'a Stage,
    native: bool,
    counter: Counter,
    /// Whether the control passed it, and whether the candidate did.
    reached: [bool; 2],
    visits: usize,
    /// Why some of the control's values have none to be compared with.
    gap: Option<String>,
    warps: BTreeSet<u32>,
    differing_warps: BTreeSet<u32>,
    first: Option<Found>,
}

/// The comparison of every stage, over all the traces that have been added.
pub(super) struct Ledger<'a> {
    accounts: Vec<Account<'a>>,
    tolerance: Tolerance,
}

impl<'a> Ledger<'a> {
    /// `candidate` is the format of the traces that will be held against the control's.
    pub fn new(stages: &'a [Stage], candidate: &Format, tolerance: Tolerance) -> Self {
        let account = |(stage, &entry)| Account::new(stage, entry == 0, tolerance);
        Self { accounts: stages.iter().zip(&candidate.entries).map(account).collect(), tolerance }
    }

    /// The traces must be of the same blocks.
    pub fn add(&mut self, control: &Trace, candidate: &Trace) {
        for ((warp, ours), (_, theirs)) in control.warps().zip(candidate.warps()) {
            let visits = control.visits(ours).into_iter().zip(candidate.visits(theirs));
            self.accounts
                .iter_mut()
                .zip(visits)
                .for_each(|(account, (ours, theirs))| account.add(warp, &ours, &theirs));
        }
    }

    pub fn stages(&self) -> Vec<StageReport> {
        self.accounts.iter().map(Account::report).collect()
    }

    pub fn first(&self) -> Option<Difference> {
        let found = self.accounts.iter().enumerate().filter_map(|(index, it)| Some((it.first.as_ref()?, index, it)));
        let (found, index, account) = found.min_by_key(|(found, ..)| found.order)?;
        let alone = account.differing_warps.len() == 1 && account.warps.len() > 1;
        Some(Difference::new(index, account.stage, found, self.tolerance, alone))
    }
}

impl<'a> Account<'a> {
    fn new(stage: &'a Stage, untapped: bool, tolerance: Tolerance) -> Self {
        Self {
            stage,
            native: untapped && stage.phase().is_some(),
            counter: Counter::new(tolerance),
            reached: [false; 2],
            visits: 0,
            gap: None,
            warps: BTreeSet::new(),
            differing_warps: BTreeSet::new(),
            first: None,
        }
    }

    fn add(&mut self, warp: Warp, ours: &[Visit], theirs: &[Visit]) {
        self.reached = [self.reached[0] || !ours.is_empty(), self.reached[1] || !theirs.is_empty()];
        // Native code that keeps a loop to itself may show only what the loop ends with.
        let skipped = if self.native && theirs.len() == 1 { ours.len().saturating_sub(1) } else { 0 };
        if ours.len() - skipped != theirs.len() {
            let (Warp { block: [x, y, z], warp, .. }, ours, theirs) = (warp, ours.len(), theirs.len());
            let passes = format!("the control passes it {ours} times and the candidate {theirs}");
            self.gap.get_or_insert(format!("in block ({x}, {y}, {z}), warp {warp}, {passes}"));
            if self.native {
                return;
            }
        }
        self.visits = self.visits.max(theirs.len().min(ours.len()));
        for ((visit, ours), theirs) in ours.iter().enumerate().skip(skipped).zip(theirs) {
            self.warps.insert(warp.warp);
            let Some((item, lane)) = self.compare(ours, theirs) else { continue };
            self.differing_warps.insert(warp.warp);
            let order = (warp.launch, ours.lap, self.stage.items[item].offset);
            if self.first.as_ref().is_none_or(|first| order < first.order) {
                self.first = Some(Found { order, warp, visit, item, lane, sides: [ours.clone(), theirs.clone()] });
            }
        }
    }

    /// Counts what both wrote, and gives the first item and lane that differ.
    fn compare(&mut self, ours: &Visit, theirs: &Visit) -> Option<(usize, usize)> {
        let (stage, mut first) = (self.stage, None);
        let whole = self.counter.is_exact() && ours.bytes == theirs.bytes;
        for (index, item) in stage.items.iter().enumerate() {
            let both = ours.lanes[index] & theirs.lanes[index];
            if ours.lanes[index] != theirs.lanes[index] && (!self.native || stage.tiles[item.tile] == index) {
                self.gap.get_or_insert_with(|| match (self.native, both) {
                    (true, 0) => format!("the native code does not tap tile {}", item.tile),
                    _ => format!("lanes {:#010x} pass it on one side only", ours.lanes[index] ^ theirs.lanes[index]),
                });
            }
            if whole {
                self.counter.equal(u64::from(both.count_ones()) * item.elements as u64);
                continue;
            }
            for lane in (0..32).filter(|lane| both >> lane & 1 == 1) {
                if self
                    .counter
                    .bytes(item.element, ours.of(stage, index, lane), theirs.of(stage, index, lane))
                    .is_some()
                {
                    first.get_or_insert((index, lane));
                }
            }
        }
        first
    }

    fn report(&self) -> StageReport {
        let (stage, tally) = (self.stage, self.counter.finish());
        let finding = match (self.reached, &self.gap) {
            _ if tally.differing > 0 => {
                Finding::differ(format!("{} of {} elements differ", tally.differing, tally.elements))
            }
            ([false, _], _) => Finding::void("no tapped warp of the control reaches it"),
            ([_, false], _) if self.native => Finding::void("the native code has no tap for it"),
            ([_, false], _) => Finding::void("the candidate does not compute it"),
            (_, Some(gap)) => Finding::void(gap),
            (_, None) => Finding::matched(tally.elements, "no lane passes it on both sides"),
        };
        let lines = || stage.items.iter().map(|item| item.line);
        StageReport {
            subject: stage.subject.clone(),
            finding,
            native: self.native,
            first_line: lines().min().unwrap_or(0),
            last_line: lines().max().unwrap_or(0),
            tiles: stage.tiles.len(),
            visits: self.visits,
            first: self.first.as_ref().map(|found| Onset { warp: found.warp, line: stage.items[found.item].line }),
            tally,
        }
    }
}
