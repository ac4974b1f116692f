//! Finds room for a window among the bytes that no launch touches, and refuses a base that has none.

use super::Window;
use crate::judge::Judge;
use crate::run::Side;
use crate::taps::Kernel;
use splice_device::{ByteSet, Launch, LaunchFile, Value};
use splice_support::{Error, Result};
use std::ops::Range;

/// A found base is a multiple of this.
const ALIGNMENT: u64 = 4096;

/// What is known of the memory behind a kernel's pointers.
pub(super) struct Arena<'a> {
    file: &'a LaunchFile,
    /// The launches of the kernel, on both sides.
    launches: Vec<&'a Launch>,
    parameter_offsets: Vec<u64>,
    uses: Vec<Use>,
}

/// Bytes that a window must keep clear of.
struct Use {
    buffer: String,
    bytes: ByteSet,
    /// Completes "these bytes are".
    by: String,
}

/// A launch's pointer, and the slots that the launch fills.
struct Target<'a> {
    buffer: &'a str,
    size: u64,
    delta: u64,
    slots: u32,
}

impl<'a> Arena<'a> {
    /// Runs both sides to see what they read and write.
    pub fn survey(judge: &Judge<'a>, kernel: &Kernel, sides: &'a [Side; 2]) -> Result<Self> {
        let mut uses = Vec::new();
        for (index, side) in sides.iter().enumerate() {
            for (number, step) in (1..).zip(judge.runner(index).run(side)?.outcome.steps) {
                for accesses in step.accesses.into_iter().flatten() {
                    for (verb, bytes) in [("rewritten", accesses.written), ("read", accesses.read)] {
                        let by = format!("{verb} by launch {number}, `{}`", step.kernel);
                        uses.extend((!bytes.is_empty()).then(|| Use { buffer: accesses.memory.clone(), bytes, by }));
                    }
                }
            }
        }
        let launches = sides.iter().flat_map(|side| side.launches(judge.kernel)).collect();
        Ok(Self { file: judge.launch, launches, parameter_offsets: kernel.module.parameter_layout(kernel.id).0, uses })
    }

    /// Checks a given base or finds one, and keeps later windows off it.
    pub fn place(&mut self, window: Window, given: Option<u64>) -> Result<u64> {
        let targets = self.launches.iter().map(|launch| self.target(launch, window.arg)).collect::<Result<Vec<_>>>()?;
        if targets.is_empty() {
            return Err(Error::new(format!("{} never launches the kernel", self.file.path.display())));
        }
        let found = || self.find(window, &targets, true).or_else(|| self.find(window, &targets, false));
        let base = match given {
            None => {
                found().ok_or_else(|| Error::new("no window this large lies behind the pointer and is left alone"))?
            }
            Some(base) => match targets.iter().find_map(|target| self.objection(Window { base, ..window }, target)) {
                None => base,
                Some(objection) => {
                    let remedy = found().map_or("tap less, or choose another `arg`".into(), |free| {
                        format!("leave `base` out, or write `base = {free}`")
                    });
                    return Err(Error::new(format!("base {base} {objection}")).help(remedy));
                }
            },
        };
        self.uses.extend(targets.iter().map(|target| Use {
            buffer: target.buffer.into(),
            bytes: [Window { base, ..window }.extent(target.delta, target.slots)].into_iter().collect(),
            by: "another tap's".into(),
        }));
        Ok(base)
    }

    fn target(&self, launch: &'a Launch, arg: u64) -> Result<Target<'a>> {
        let mut values = launch.args.iter().zip(&self.parameter_offsets).flat_map(|(argument, &offset)| {
            argument.values().into_iter().map(move |(at, value)| (offset + at as u64, value))
        });
        let Some((_, Value::Pointer { buffer, offset })) = values.find(|&(at, _)| at == arg) else {
            return Err(Error::new(format!("{} passes no pointer at offset {arg}", self.file.path.display())));
        };
        let size = self.file.initial(buffer).map_or(0, |(size, _)| size);
        Ok(Target { buffer, size, delta: *offset, slots: Window::slots(launch.grid, launch.block) })
    }

    fn uses_of(&self, target: &Target) -> impl Iterator<Item = &Use> {
        self.uses.iter().filter(|used| used.buffer == target.buffer)
    }

    /// Completes "base N".
    fn objection(&self, window: Window, target: &Target) -> Option<String> {
        let Target { buffer, size, delta, slots } = *target;
        let extent = window.extent(delta, slots);
        if extent.end > size {
            return Some(format!(
                "lies past the end: the pointer is {delta} bytes into the {size} of `{buffer}`, and the window \
                 would take {extent:?}"
            ));
        }
        let clash = self.uses_of(target).find_map(|used| Some((used.bytes.within(extent.clone()).next()?, &used.by)));
        let clash = clash.map(|(bytes, by)| format!("is not free: bytes {bytes:?} of `{buffer}` are {by}"));
        clash.or_else(|| {
            (!extent.start.is_multiple_of(4)).then(|| "does not put the window on a 4-byte boundary".into())
        })
    }

    /// The highest free base, since arenas fill from their start. With `blank`, bytes that start as anything but
    /// zero count as used too: they may belong to a launch that we were not shown.
    fn find(&self, window: Window, targets: &[Target], blank: bool) -> Option<u64> {
        let mut barred: Vec<Range<u64>> = Vec::new();
        for target in targets {
            let Range { start: delta, end } = window.extent(target.delta, target.slots);
            let initial = self.file.initial(target.buffer).filter(|_| blank).map_or(&[][..], |(_, bytes)| bytes);
            let pages = (0..).step_by(ALIGNMENT as usize).zip(initial.chunks(ALIGNMENT as usize));
            let filled = pages
                .filter(|(_, page)| **page != [0; ALIGNMENT as usize][..page.len()])
                .map(|(at, _)| at..at + ALIGNMENT);
            let used = self.uses_of(target).flat_map(|used| used.bytes.ranges().iter().cloned());
            let beyond = std::iter::once(target.size..u64::MAX);
            // The bases at which the window would overlap each of those ranges.
            let overlapping =
                |bytes: Range<u64>| (bytes.start + 1).saturating_sub(end)..bytes.end.saturating_sub(delta);
            barred.extend(used.chain(filled).chain(beyond).map(overlapping));
        }
        let free = barred.into_iter().collect::<ByteSet>().complement(targets.first()?.size);
        let highest =
            |bases: &Range<u64>| Some((bases.end - 1) / ALIGNMENT * ALIGNMENT).filter(|base| bases.contains(base));
        let bases = free.ranges().iter().rev().filter_map(highest);
        bases
            .into_iter()
            .find(|&base| targets.iter().all(|target| self.objection(Window { base, ..window }, target).is_none()))
    }
}
