//! Compares the taps that two runs left in an arena window, against a third run that had none.

use super::file::Entry;
use super::{CompareOptions, Comparison, Pair, folder, same_run};
use crate::tally::Counter;
use crate::{Finding, Tolerance, Window};
use splice_device::{Allocation, DumpShape, Element, Manifest, Pointer, Replay};
use splice_support::{Error, Result};
use std::path::Path;

/// A tap may hold zeros where the untapped run does, but a run of this many words is taken to be missing.
const ZERO_RUN: usize = 16;

/// Compares a window in the dump folders `[control, candidate, untapped]`. The replay's manifest says which
/// allocation holds it and how many slots the launch fills.
pub fn compare_window(runs: [&Path; 3], replay: &Path, window: Window, options: &CompareOptions) -> Result<Comparison> {
    let manifest = Manifest::read(replay)?;
    let (pointer, allocation) = pointer(&manifest, window.arg).ok_or_else(|| {
        let known = manifest.pointers.iter().map(|pointer| pointer.at.to_string());
        Error::in_file(&replay.join("manifest.txt"), format_args!("there is no pointer at offset {}", window.arg))
            .suggest("", known)
    })?;
    let element = tapped_type(window, options)?;
    let holding = |folder| dumps_holding(folder, &manifest, allocation);
    let dumps = [holding(runs[0])?, holding(runs[1])?, holding(runs[2])?];

    let void = |reason: String| {
        Ok(Comparison { finding: Finding::void(reason), tolerance: options.tolerance, pairs: vec![], warnings: vec![] })
    };
    let slots = Window::slots(manifest.grid, manifest.block);
    let extent = window.extent(pointer.delta, slots);
    if extent.end > allocation.size {
        return void(format!(
            "past the end: the pointer is {} bytes into an allocation of {}, so the window would lie at {extent:?}",
            pointer.delta, allocation.size
        ));
    }
    if let Some((folder, _)) = runs.iter().zip(&dumps).find(|(_, dumps)| dumps.is_empty()) {
        return void(format!("nothing compared: {} has no dump of allocation {}", folder.display(), allocation.number));
    }
    let counts = dumps.each_ref().map(Vec::len);
    if counts != [counts[0]; 3] {
        return void(format!("a dump on one side only: the control, candidate and untapped runs have {counts:?}"));
    }

    // A manifest alone will do; the allocation's contents only sharpen the reason for a void.
    let before = Entry::open(&replay.join(format!("{}.bin", Replay::buffer_name(allocation.number)))).ok();
    let before = before.filter(|before| before.length == allocation.size);
    let reading = Reading { window, start: extent.start, slots, before, element, tolerance: options.tolerance };
    let mut warnings = Vec::from_iter(same_run(runs[0], runs[1])?);
    let pairs = (0..counts[0]).map(|index| reading.compare(dumps.each_ref().map(|run| &run[index]), &mut warnings));
    Ok(Comparison::of(pairs.collect::<Result<_>>()?, options.tolerance, warnings))
}

/// The type that a window's bytes are compared as, if its registers can hold that.
fn tapped_type(Window { registers, .. }: Window, options: &CompareOptions) -> Result<Element> {
    if !(1..=Window::MOST_REGISTERS).contains(&registers) {
        return Err(Error::new(format!("a tap has 1 to {} registers, not {registers}", Window::MOST_REGISTERS)));
    }
    if options.element.is_none() && !options.tolerance.is_exact() {
        return Err(Error::new("a tolerance needs the type of the tapped values").help("give it with `--type`"));
    }
    let element = options.element.unwrap_or(Element::U32);
    if !(4 * registers as usize).is_multiple_of(element.size()) {
        return Err(Error::new(format!("{registers} registers are not a whole number of {element}")));
    }
    Ok(element)
}

fn pointer(manifest: &Manifest, at: u64) -> Option<(&Pointer, &Allocation)> {
    let pointer = manifest.pointers.iter().find(|pointer| pointer.at == at)?;
    Some((pointer, manifest.allocation(pointer.allocation)?))
}

/// What shows that a dump is of an allocation, the surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Clue {
    Argument,
    Address,
    Size,
}

/// A dump is named after the first argument that points into its allocation. If the kernel's own launch was not
/// dumped, another launch's dump of the allocation shows the window too.
fn dumps_holding(folder: &Path, manifest: &Manifest, allocation: &Allocation) -> Result<Vec<Entry>> {
    let buffers = folder::list(folder, &mut Vec::new())?.into_iter().filter_map(|entry| {
        let dump = entry.dump.as_ref()?;
        let DumpShape::Buffer { base, .. } = dump.shape else { return None };
        let named = pointer(manifest, dump.argument).filter(|_| dump.kernel == manifest.kernel);
        let clue = match named {
            Some((_, named)) => (named == allocation).then_some(Clue::Argument)?,
            None if base == allocation.base => Clue::Address,
            None => (entry.length == allocation.size).then_some(Clue::Size)?,
        };
        Some((clue, entry))
    });
    let buffers: Vec<_> = buffers.collect();
    let best = buffers.iter().map(|(clue, _)| *clue).min();
    let chosen = buffers.into_iter().filter(|(clue, _)| Some(*clue) == best);
    chosen.map(|(_, entry)| entry.has_length(allocation.size, "the manifest").map(|()| entry)).collect()
}

/// What one side's slot is to the untapped run's.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Written,
    Partly,
    Ambient,
}

fn state(tapped: &[u8], untapped: &[u8]) -> State {
    if tapped == untapped {
        return State::Ambient;
    }
    let mut zeros = 0;
    for (tapped, untapped) in tapped.chunks(4).zip(untapped.chunks(4)) {
        zeros = if tapped == untapped { zeros + 1 } else { 0 };
        if tapped == untapped && (tapped != [0; 4] || zeros >= ZERO_RUN) {
            return State::Partly;
        }
    }
    State::Written
}

/// A window that lies inside its allocation.
struct Reading {
    window: Window,
    start: u64,
    slots: u32,
    /// The allocation before the launch.
    before: Option<Entry>,
    element: Element,
    tolerance: Tolerance,
}

impl Reading {
    fn read(&self, entry: &Entry, slot: u32) -> Result<Vec<u8>> {
        let offset = self.start + u64::from(slot) * self.window.slot();
        Ok(entry.reader(offset)?.take(self.window.slot().min(entry.length - offset))?.to_vec())
    }

    fn compare(&self, dumps: [&Entry; 3], warnings: &mut Vec<String>) -> Result<Pair> {
        let (element, payload) = (self.element, self.window.payload() as usize);
        let (mut counter, mut first) = (Counter::new(self.tolerance), None);
        let (mut states, mut spills) = (Vec::new(), false);
        for slot in 0..self.slots {
            let whole = [self.read(dumps[0], slot)?, self.read(dumps[1], slot)?, self.read(dumps[2], slot)?];
            let [expected, actual, untapped] = whole.each_ref().map(|bytes| &bytes[..payload]);
            spills |= whole[..2].iter().any(|side| side[payload..] != whole[2][payload..]);
            states.push([state(expected, untapped), state(actual, untapped)]);
            if let (Some(at), None) = (counter.bytes(element, expected, actual), &first) {
                let [expected, actual] = [expected, actual].map(|bytes| element.show(element.bits(&bytes[at..])));
                let (lane, register) = (at / (payload / 32), at % (payload / 32) / 4);
                first =
                    Some(format!("slot {slot}, lane {lane}, register {register}: expected {expected}, got {actual}"));
            }
        }
        let tally = counter.finish();
        let finding = match (self.unproven(&states, dumps[2])?, first) {
            (Some(reason), _) => Finding::void(reason),
            (None, Some(first)) => Finding::differ(format!(
                "{} of {} {element} differ, the first in {first}",
                tally.differing, tally.elements
            )),
            (None, None) => Finding::matched(tally.elements, "the launch has no warps"),
        };
        if spills {
            let (name, registers) = (&dumps[0].name, self.window.registers);
            warnings.push(format!("{name}: bytes after the {registers} registers differ from the untapped run too"));
        }
        Ok(Pair { name: dumps[0].name.clone(), finding, element, tally })
    }

    /// Why the slots do not show what both kernels wrote, if they do not.
    fn unproven(&self, states: &[[State; 2]], untapped: &Entry) -> Result<Option<String>> {
        let lost: Vec<u32> = (0..self.slots).filter(|&slot| states[slot as usize] != [State::Written; 2]).collect();
        let Some(&first) = lost.first() else { return Ok(None) };
        let ambient = [0, 1].map(|side| states.iter().all(|state| state[side] == State::Ambient));
        let all = format!("all {} slots hold the untapped run's bytes", self.slots);
        Ok(Some(match ambient {
            [true, false] => format!("never written by the control: {all}"),
            [false, true] => format!("never written by the candidate: {all}"),
            [true, true] => format!("{}: {all}", self.cause(untapped)?),
            [false, false] => format!(
                "partly overwritten, or written only in part: {} of {} slots hold bytes of the untapped run, \
                 first slot {first}",
                lost.len(),
                self.slots
            ),
        }))
    }

    /// Whether some launch writes the window even with no tap, as far as its bytes tell.
    fn cause(&self, untapped: &Entry) -> Result<&'static str> {
        let payload = self.window.payload() as usize;
        let (mut blank, mut changed) = (true, false);
        for slot in 0..self.slots {
            let after = &self.read(untapped, slot)?[..payload];
            blank &= after.iter().all(|&byte| byte == 0);
            if let Some(before) = &self.before {
                changed |= self.read(before, slot)?[..payload] != *after;
            }
        }
        Ok(match (changed, blank) {
            (true, _) => "overwritten by a later launch",
            (false, true) => "never written",
            (false, false) => "overwritten, or never written",
        })
    }
}
