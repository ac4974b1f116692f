//! A launch file on a device, run one launch at a time.

use crate::backend::{Backend, Dispatch, Storage};
use crate::bindings::{Bindings, Placed};
use crate::files::{padded, zeroed};
use crate::{Accesses, ByteSet, Code, LaunchFile, Memory, Outcome, Resources, RunOptions, Step, printf};
use splice_emulator::Usage;
use splice_support::{Error, Result};
use std::ops::Range;
use std::sync::Arc;

/// Made by [`Device::start`](crate::Device::start). Dropping it frees all that it holds on the device.
pub struct Session {
    backend: Box<dyn Backend>,
    bindings: Bindings,
    code: Code,
    dispatches: Vec<Dispatch>,
    kernels: Vec<Resources>,
    track: bool,
    /// Where `printf` and `assert` write, if the code has either.
    log: Option<u64>,
    steps: Vec<Step>,
    /// Whether launches have run that `steps` do not show.
    repeated: bool,
    saved: Vec<Saved>,
}

/// A part of the device's state, and its copy.
enum Saved {
    OnDevice { address: u64, copy: u64, size: u64 },
    OnHost { storage: Storage, bytes: Vec<u8> },
}

impl Session {
    /// Checks the launches before `load` does any work on the device.
    pub(crate) fn new(
        code: &Code,
        file: &LaunchFile,
        options: &RunOptions,
        load: impl FnOnce() -> Result<Box<dyn Backend>>,
    ) -> Result<Self> {
        file.validate()?;
        let signatures = file.fit(code.path(), code.kernels())?;
        let mut backend = load()?;
        let image_instructions = code.arch().is_none_or(|arch| arch.facts().image_instructions);
        let bindings = Bindings::new(&mut *backend, file, image_instructions)?;
        let dispatches = file.launches.iter().zip(signatures).map(|(launch, kernel)| bindings.dispatch(launch, kernel));
        let dispatches = dispatches.collect::<Result<_>>()?;
        let kernels = file.kernels().into_iter().map(|kernel| backend.resources(kernel)).collect::<Result<_>>()?;
        let mut session = Self {
            backend,
            bindings,
            code: code.clone(),
            dispatches,
            kernels,
            track: options.track,
            log: None,
            steps: Vec::new(),
            repeated: false,
            saved: Vec::new(),
        };
        session.set_variables(file)?;
        session.open_log()?;
        Ok(session)
    }

    fn set_variables(&mut self, file: &LaunchFile) -> Result<()> {
        for variable in &file.variables {
            let (name, bytes) = (&variable.name, self.bindings.encode(&variable.value)?);
            let Some(range) = self.backend.variable(name)? else {
                let message = format!("the kernels of {} use no variable `{name}`", self.code.path().display());
                return Err(file.error(&variable.place, message).suggest(name, self.code.variables()));
            };
            let (given, size) = (bytes.len() as u64, range.end - range.start);
            if given > size {
                return Err(file.error(&variable.place, format!("{given} bytes do not fit the {size} of `{name}`")));
            }
            self.backend.write(Storage::Linear(range.start), &bytes)?;
        }
        Ok(())
    }

    fn open_log(&mut self) -> Result<()> {
        if self.code.variables().iter().any(|name| name == printf::VARIABLE)
            && let Some(variable) = self.backend.variable(printf::VARIABLE)?
        {
            let log = self.backend.allocate("the printf log", (printf::HEADER + printf::CAPACITY) as u64)?;
            self.backend.write(Storage::Linear(log), &printf::empty(0))?;
            self.backend.write(Storage::Linear(variable.start), &log.to_le_bytes())?;
            self.log = Some(log);
        }
        Ok(())
    }

    /// Runs the next launch. `None` once all have run, or one has faulted.
    pub fn step(&mut self) -> Result<Option<&Step>> {
        let faulted = self.steps.last().is_some_and(|step| step.fault.is_some());
        let Some(dispatch) = self.dispatches.get(self.steps.len()).filter(|_| !faulted) else { return Ok(None) };
        if self.track {
            // The record of what the last launch left alone is still blank.
            let touched = self.steps.last().and_then(|step| step.accesses.as_ref()).filter(|_| !self.repeated);
            let stale = match touched {
                Some(touched) => touched.iter().map(|it| self.bindings.get(&it.memory)).collect::<Result<_>>()?,
                None => Vec::from_iter(&self.bindings.placed),
            };
            stale.into_iter().try_for_each(|placed| self.backend.track(placed.storage))?;
        }
        let mut step = self.backend.launch(std::slice::from_ref(dispatch))?;
        step.kernel.clone_from(&dispatch.kernel);
        step.accesses = self.track.then(|| self.accesses()).flatten();
        if let Some(log) = self.log.filter(|_| !step.lost_the_device()) {
            self.drain_log(log, &mut step)?;
        }
        self.steps.push(step);
        Ok(self.steps.last())
    }

    /// What the last launch did to each buffer and image that it touched, if the device tells.
    fn accesses(&self) -> Option<Vec<Accesses>> {
        let mut touched = Vec::new();
        for placed in &self.bindings.placed {
            let Usage { read, written, .. } = self.backend.usage(placed.storage)?;
            if !read.is_empty() || !written.is_empty() {
                let (read, written) = (read.into_iter().collect(), written.into_iter().collect());
                touched.push(Accesses { memory: placed.name.clone(), read, written });
            }
        }
        Some(touched)
    }

    fn drain_log(&mut self, log: u64, step: &mut Step) -> Result<()> {
        let mut used = [0; 4];
        self.backend.read(Storage::Linear(log), &mut used)?;
        let used = u32::from_le_bytes(used) as usize;
        let mut records = vec![0; used.min(printf::CAPACITY)];
        self.backend.read(Storage::Linear(log + printf::HEADER as u64), &mut records)?;
        self.backend.write(Storage::Linear(log), &printf::empty(records.len()))?;
        let decoded = printf::decode(&records, used);
        step.printed += &decoded.printed;
        if let Some((fault, assertion)) = step.fault.as_mut().zip(decoded.assertion) {
            fault.message = format!("{assertion}\n  {}", fault.message);
        }
        Ok(())
    }

    /// Some bytes of a buffer or an image, as they are now.
    pub fn read(&self, memory: &str, range: Range<u64>) -> Result<Vec<u8>> {
        let placed = self.bindings.get(memory)?;
        if range.start > range.end || range.end > placed.size {
            return Err(Error::new(format!("bytes {range:?} are not among the {} of `{memory}`", placed.size)));
        }
        let (storage, wanted) = match placed.storage {
            Storage::Linear(address) => (Storage::Linear(address + range.start), range.clone()),
            array @ Storage::Array(_) => (array, 0..placed.size),
        };
        let mut bytes = zeroed(wanted.end - wanted.start)?;
        self.backend.read(storage, &mut bytes)?;
        bytes.truncate((range.end - wanted.start) as usize);
        bytes.drain(..(range.start - wanted.start) as usize);
        Ok(bytes)
    }

    /// Replaces the first bytes of a buffer, or all of an image. It does not count as a kernel's write.
    pub fn replace(&mut self, memory: &str, bytes: &[u8]) -> Result<()> {
        let placed = self.bindings.get_mut(memory)?;
        let (given, size) = (bytes.len() as u64, placed.size);
        if given > size || (given < size && matches!(placed.storage, Storage::Array(_))) {
            return Err(Error::new(format!("{given} bytes cannot replace the {size} of `{memory}`")));
        }
        let initial = Arc::make_mut(&mut placed.initial);
        initial.splice(..bytes.len().min(initial.len()), bytes.iter().copied());
        self.backend.write(placed.storage, bytes)
    }

    /// Runs the launches that are left, and gives the outcome of all.
    pub fn run(mut self) -> Result<Outcome> {
        while self.step()?.is_some() {}
        self.finish()
    }

    /// Gives memory as it is now, and the launches that [`Session::step`] has run.
    pub fn finish(self) -> Result<Outcome> {
        let lost = self.steps.last().is_some_and(Step::lost_the_device);
        let mut memories = Vec::new();
        if !lost {
            memories = self.bindings.placed.iter().map(|placed| self.memory(placed)).collect::<Result<_>>()?;
            self.backend.release()?;
        }
        Ok(Outcome { memories, steps: self.steps, kernels: self.kernels })
    }

    /// Where the writes are known, only they are copied from the device.
    fn memory(&self, Placed { name, size, initial, storage }: &Placed) -> Result<Memory> {
        let known = !self.repeated && self.steps.iter().all(|step| step.accesses.is_some());
        let (true, Storage::Linear(address)) = (known, *storage) else {
            let bytes = self.read(name, 0..*size)?;
            let written = if self.track { ByteSet::changed(initial, &bytes) } else { ByteSet::default() };
            return Ok(Memory { name: name.clone(), bytes: Arc::new(bytes), written, read: None });
        };
        let accesses =
            self.steps.iter().flat_map(|step| step.accesses.iter().flatten()).filter(|it| it.memory == *name);
        let read = accesses.clone().flat_map(|it| it.read.ranges()).cloned().collect();
        let written: ByteSet = accesses.flat_map(|it| it.written.ranges()).cloned().collect();
        let bytes = if written.is_empty() && initial.len() as u64 == *size {
            initial.clone()
        } else {
            let mut bytes = padded(initial, *size)?;
            for range in written.ranges() {
                let into = &mut bytes[range.start as usize..range.end as usize];
                self.backend.read(Storage::Linear(address + range.start), into)?;
            }
            Arc::new(bytes)
        };
        Ok(Memory { name: name.clone(), bytes, written, read: Some(read) })
    }

    /// Keeps a copy of every buffer, image and module variable as it is now, for [`Session::repeat`].
    pub fn checkpoint(&mut self) -> Result<()> {
        let mut parts: Vec<_> = self.bindings.placed.iter().map(|placed| (placed.storage, placed.size)).collect();
        for name in self.code.variables() {
            parts.extend(
                self.backend.variable(name)?.map(|range| (Storage::Linear(range.start), range.end - range.start)),
            );
        }
        self.saved.clear();
        for (storage, size) in parts.into_iter().filter(|&(_, size)| size > 0) {
            self.saved.push(if let Storage::Linear(address) = storage {
                let copy = self.backend.allocate("a checkpoint", size)?;
                self.backend.copy(copy, address, size)?;
                Saved::OnDevice { address, copy, size }
            } else {
                let mut bytes = zeroed(size)?;
                self.backend.read(storage, &mut bytes)?;
                Saved::OnHost { storage, bytes }
            });
        }
        Ok(())
    }

    /// Restores the checkpoint, if there is one, and runs the launches that [`Session::step`] has not run, back to
    /// back, as one step. The restoring is not part of its time, and the next call runs the same launches again.
    pub fn repeat(&mut self) -> Result<Step> {
        self.repeated = true;
        for saved in &self.saved {
            match saved {
                Saved::OnDevice { address, copy, size } => self.backend.copy(*address, *copy, *size)?,
                Saved::OnHost { storage, bytes } => self.backend.write(*storage, bytes)?,
            }
        }
        self.backend.launch(&self.dispatches[self.steps.len()..])
    }
}

impl Step {
    /// After a fault a GPU's memory can no longer be read.
    fn lost_the_device(&self) -> bool {
        self.fault.as_ref().is_some_and(|fault| fault.detail.is_none())
    }
}
