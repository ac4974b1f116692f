//! Reads `[[shared]]`, `[prep]`, `[shape]`, `[[tap]]` and `[pin]`.

use super::Reader;
use super::values::all;
use crate::recipe::syntax::{self, NumberOrText, Written};
use crate::recipe::{Extent, Pin, PinnedRun, Placed, Prep, Shape, SharedArray, Tap, number};
use splice_arch::Arch;
use splice_device::limits;
use splice_native::is_identifier;
use splice_support::{Error, Result};

const MAX_PREPARED_BYTES: u64 = 1 << 30;
const MAX_THREADS: u64 = splice_arch::MOST_THREADS as u64;
/// The default, which suits the widest access.
const SHARED_ALIGNMENT: u64 = 16;

impl Reader<'_> {
    pub(super) fn shared(&self, shared: &syntax::Shared, arch: Arch) -> Result<SharedArray> {
        let name = self.placed(&shared.name);
        if !is_identifier(&name.value) {
            return Err(name
                .error(format!("`{}` cannot name an array", name.value))
                .help("use letters, digits and `_`"));
        }
        let most = arch.facts().lds_per_workgroup.into();
        let aligned = |&align: &u64| match align {
            _ if align.is_power_of_two() && align <= most => Ok(align),
            _ => Err(Error::new(format!("`align` is {align}")).help(format!("it must be a power of two up to {most}"))),
        };
        let align = shared.align.as_ref().map(|align| self.check(align, aligned)).transpose()?;
        Ok(SharedArray {
            name,
            bytes: self.within(&shared.bytes, "bytes", most)?,
            align: align.map_or(SHARED_ALIGNMENT, |align| align.value),
        })
    }

    pub(super) fn prep(&self, prep: &syntax::Prep) -> Result<Prep> {
        Ok(Prep {
            function: self.outer_function(&prep.source, &prep.function, &prep.takes)?,
            blocks: self.within(&prep.blocks, "blocks", limits::GRID[0].into())? as u32,
            bytes: self.within(&prep.bytes, "bytes", MAX_PREPARED_BYTES)?,
            key: prep.key.as_ref().map(|key| self.placed(key)),
        })
    }

    pub(super) fn shape(&self, written: &Written<syntax::Shape>) -> Result<Shape> {
        let shape = written.0.get_ref();
        let block = shape.block.as_ref().map(|block| {
            let sizes = self.triple(block, |size| Ok(self.within(size, "block", MAX_THREADS)? as u32))?;
            let threads: u32 = sizes.iter().product();
            if u64::from(threads) > MAX_THREADS {
                let message = format!("a block of {threads} threads is more than the {MAX_THREADS} allowed");
                return Err(Error::new(message).at(self.place(block)));
            }
            Ok(sizes)
        });
        let grid = shape.grid.as_ref().map(|grid| self.triple(grid, |size| Ok(self.check(size, extent)?.value)));
        Ok(Shape { block: block.transpose()?, grid: grid.transpose()?, place: self.place(written) })
    }

    fn triple<T, U>(&self, written: &Written<Vec<T>>, read: impl Fn(&T) -> Result<U>) -> Result<[U; 3]> {
        let sizes = all(written.0.get_ref(), read)?;
        sizes.try_into().map_err(|_| Error::new("expected three sizes: x, y and z").at(self.place(written)))
    }

    pub(super) fn tap(&self, written: &Written<syntax::Tap>) -> Result<Tap> {
        let syntax::Tap { phase, registers, line, arg, base } = written.0.get_ref();
        let place = self.place(written);
        if phase.is_some() == line.is_some() || (line.is_some() && registers.is_empty()) {
            let help = "give a `phase`, or `registers` with either a `phase` or a `line`";
            return Err(Error::new("this tap does not say what it writes, or where").at(place).help(help));
        }
        let phase = phase.map(|phase| self.shifted(phase));
        Ok(Tap { phase, registers: registers.clone(), line: *line, arg: *arg, base: *base, place })
    }

    pub(super) fn pin(&self, pin: &syntax::Pin) -> Result<Pin> {
        let hash = |text: &String| match text.len() {
            8..=64 if text.bytes().all(|digit| digit.is_ascii_hexdigit()) => Ok(text.to_lowercase()),
            _ => Err(Error::new(format!("`{text}` is not the start of a SHA-256")).help("write 8 to 64 hex digits")),
        };
        let phases = pin.phases.as_ref().map(|runs| -> Result<_> {
            let value = all(runs.0.get_ref(), |run| Ok(self.check(run, |text| pinned_run(text))?.value))?;
            Ok(Placed { value, place: self.place(runs) })
        });
        Ok(Pin {
            module: pin.module.as_ref().map(|text| self.check(text, hash)).transpose()?,
            phases: phases.transpose()?,
        })
    }
}

/// Reads `7`, `x`, `x * 2` or `y / 4`.
fn extent(written: &NumberOrText) -> Result<Extent> {
    let scaled = |text: &str| {
        let text: String = text.split_whitespace().collect();
        let (letter, rest) = text.split_at_checked(1)?;
        let axis = Extent::AXES.iter().position(|name| *name == letter)?;
        let factor = |sign| number(rest.strip_prefix(sign)?).filter(|&factor: &u32| factor > 0);
        match (factor('*'), factor('/')) {
            (None, None) if !rest.is_empty() => None,
            (times, over) => Some(Extent::Scaled { axis, times: times.unwrap_or(1), over: over.unwrap_or(1) }),
        }
    };
    let extent = match written {
        NumberOrText::Number(size) => (*size > 0).then_some(Extent::Fixed(*size)),
        NumberOrText::Text(text) => scaled(text),
    };
    extent.ok_or_else(|| {
        Error::new("this is not a size of a grid")
            .help("write a positive number, or text such as \"y\", \"x * 2\" or \"x / 2\"")
    })
}

fn pinned_run(text: &str) -> Result<PinnedRun> {
    let run = match text.split_whitespace().collect::<Vec<_>>()[..] {
        [phases, "x", mma, form] => number::<u32>(phases).zip(number(mma)).map(|(phases, mma)| PinnedRun {
            phases: phases as usize,
            mma,
            form: form.to_owned(),
        }),
        _ => None,
    };
    run.ok_or_else(|| {
        Error::new(format!("`{text}` is not a run of phases")).help(
            "write how many phases, how many `mma` each has, and their form: \"8 x 24 m16n8k32.f16.e4m3.e4m3.f16\"",
        )
    })
}
