//! Compares what two runs left in memory. A match counts only bytes that both are proven to have written.

use crate::contents::Contents;
use crate::run::Run;
use crate::tally::Counter;
use crate::{Finding, Tally, Tolerance};
use serde::Serialize;
use splice_device::{ByteSet, Element, LaunchFile};
use std::ops::Range;

/// How one buffer or image that a kernel wrote came out.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Output {
    pub name: String,
    #[serde(flatten)]
    pub finding: Finding,
    /// The bytes that both sides are proven to have written.
    pub bytes: u64,
    #[serde(flatten)]
    pub tally: Tally,
}

/// One side's buffer or image at one moment.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub contents: &'a Contents,
    pub written: &'a ByteSet,
    /// As [`Run::sees_every_write`]. If not, all of `contents` is right, unless nothing was written.
    pub sees_every_write: bool,
}

impl View<'_> {
    /// The bytes that it wrote, and that can be held against the other side's at the same moment.
    fn comparable(&self, other: &View) -> ByteSet {
        match other.sees_every_write || other.written.is_empty() {
            true => self.written.intersection(other.written),
            false => self.written.clone(),
        }
    }
}

pub(crate) struct Comparer<'a> {
    /// The control's. What only the candidate has, such as a prep kernel's buffer, is no output.
    pub launch: &'a LaunchFile,
    pub kernel: &'a str,
    pub tolerance: Tolerance,
    /// Of the bytes of buffers that no expectation covers.
    pub element: Option<Element>,
}

impl Comparer<'_> {
    /// Compares what each launch of the kernel wrote, since a later launch may hide it, and then the final memory.
    pub fn compare(&self, control: &Run, candidate: &Run) -> (Finding, Vec<Output>) {
        let outputs = self.at_the_end(control, candidate);
        let mut findings: Vec<_> =
            outputs.iter().map(|it| it.finding.clone().of(format_args!("`{}`", it.name))).collect();
        let mut proven = 0;
        for launch in 0..control.writes.len().min(candidate.writes.len()) {
            for name in outputs.iter().map(|output| &output.name) {
                let views @ [ours, theirs] = [control, candidate].map(|run| run.view(launch, name));
                if views.iter().all(|view| view.written.is_empty()) {
                    continue;
                }
                let output = self.memory(name, views, &ours.comparable(&theirs).union(&theirs.comparable(&ours)));
                proven += output.bytes;
                let moment = format_args!("`{name}` after launch {} of `{}`", launch + 1, self.kernel);
                findings.push(output.finding.of(moment));
            }
        }
        let idle = match control.writes.is_empty() {
            true => format!("{} never launches `{}`", self.launch.path.display(), self.kernel),
            false => format!("`{}` is not proven to write any byte on both sides", self.kernel),
        };
        findings.push(Finding::matched(proven, &idle));
        (findings.into_iter().reduce(Finding::and).expect("one was just pushed"), outputs)
    }

    /// Each buffer and image that either side wrote.
    fn at_the_end(&self, control: &Run, candidate: &Run) -> Vec<Output> {
        let mut outputs = Vec::new();
        for ours in &control.outcome.memories {
            let Some(theirs) = candidate.outcome.memory(&ours.name) else { continue };
            let contents = [ours, theirs].map(|memory| Contents::new(&memory.bytes, memory.bytes.len() as u64));
            let views =
                [(ours, &contents[0], control), (theirs, &contents[1], candidate)].map(|(memory, contents, run)| {
                    View { contents, written: &memory.written, sees_every_write: run.sees_every_write }
                });
            let either = ours.written.union(&theirs.written);
            if !either.is_empty() && self.launch.initial(&ours.name).is_some() {
                outputs.push(self.memory(&ours.name, views, &either));
            }
        }
        outputs
    }

    fn memory(&self, name: &str, [ours, theirs]: [View; 2], compared: &ByteSet) -> Output {
        let (mut counter, mut first) = (Counter::new(self.tolerance), None);
        for (element, range) in self.typed(name, compared, ours.contents.size) {
            let range = range.start as usize..range.end as usize;
            let found =
                counter.maybe_typed(element, &ours.contents.get(range.clone()), &theirs.contents.get(range.clone()));
            first = first.or(found.map(|at| (element, range.start + at)));
        }
        let (tally, bytes) = (counter.finish(), ours.written.intersection(theirs.written).len());
        // A GPU may have written a byte with the value that it had, so what it does not show says nothing.
        let sides = [(ours, theirs, "control"), (theirs, ours, "candidate")].into_iter();
        let alone = sides.filter(|(_, other, _)| other.sees_every_write).find_map(|(own, other, side)| {
            let alone = own.written.intersection(&other.written.complement(own.contents.size));
            let (count, first) = (alone.len(), alone.ranges().first()?.start);
            Some(format!("only the {side} is proven to write {count} bytes, the first at offset {first}"))
        });
        let finding = match (first, alone) {
            (Some((element, at)), _) => {
                let (note, element) = (counter.note(element), element.unwrap_or_default());
                let [expected, actual] =
                    [ours, theirs].map(|view| element.show(element.bits(&view.contents.get(at..at + element.size()))));
                let count = format!("{} of {} elements differ", tally.differing, tally.elements);
                Finding::differ(format!("{count}, the first at offset {at}: expected {expected}, got {actual}{note}"))
            }
            (None, Some(alone)) => Finding::void(alone),
            (None, None) => Finding::matched(bytes, "no byte is proven written by both sides"),
        };
        Output { name: name.into(), finding, bytes, tally }
    }

    /// The set as runs of whole elements, in order. Images and the launch file's expectations give the types.
    fn typed(&self, name: &str, set: &ByteSet, size: u64) -> Vec<(Option<Element>, Range<u64>)> {
        let expected = self.launch.expectations.iter().filter(|expectation| expectation.memory == name);
        let expected = expected.filter_map(|it| Some((Some(it.element), it.region(self.launch).ok()?.range)));
        let rest = self.launch.image(name).map(|image| image.format.element()).or(self.element);
        let whole_elements = size - size % rest.unwrap_or_default().size() as u64;
        let (mut runs, mut left) = (Vec::new(), set.clone());
        for (element, region) in expected.chain([(rest, 0..whole_elements), (None, 0..size)]) {
            let step = element.unwrap_or_default().size() as u64;
            let down = |offset: u64| offset - (offset - region.start) % step;
            let whole: ByteSet =
                left.within(region.clone()).map(|run| down(run.start)..down(run.end + step - 1)).collect();
            runs.extend(whole.ranges().iter().map(|run| (element, run.clone())));
            left = left.intersection(&whole.complement(size));
        }
        runs.sort_by_key(|(_, run)| run.start);
        runs
    }
}
