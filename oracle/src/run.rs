//! Runs one side, and keeps what each launch of the kernel under test wrote.

use crate::contents::Contents;
use crate::outputs::View;
use splice_device::{Accesses, ByteSet, Code, Device, Launch, LaunchFile, Outcome, RunOptions, Session};
use splice_support::Result;
use std::sync::LazyLock;

/// The places of the sides, wherever there is one thing for each.
pub(crate) const CONTROL: usize = 0;
pub(crate) const CANDIDATE: usize = 1;

/// Code, and the launches to run it with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Side {
    pub code: Code,
    pub launch: LaunchFile,
}

impl Side {
    pub(crate) fn launches(&self, kernel: &str) -> impl Iterator<Item = &Launch> {
        self.launch.launches.iter().filter(move |launch| launch.kernel == kernel)
    }
}

/// Where each side runs.
#[derive(Clone, Copy)]
pub struct Devices<'a> {
    /// With CUDA here, the control is the vendor's own hardware running the PTX itself.
    pub control: &'a dyn Device,
    pub candidate: &'a dyn Device,
}

impl<'a> Devices<'a> {
    /// Both sides on one device.
    pub fn both(device: &'a dyn Device) -> Self {
        Self { control: device, candidate: device }
    }

    pub(crate) fn of(self, side: usize) -> &'a dyn Device {
        [self.control, self.candidate][side]
    }
}

pub(crate) struct Run {
    pub outcome: Outcome,
    /// Whether a byte that is not proven written is known not to be. A GPU shows only the bytes that changed.
    pub sees_every_write: bool,
    /// One for each launch of the kernel.
    pub writes: Vec<Vec<Written>>,
}

/// What one launch wrote to one buffer or image.
#[derive(Default)]
pub(crate) struct Written {
    memory: String,
    bytes: ByteSet,
    /// On the emulator they are right only in and around `bytes`.
    contents: Contents,
}

impl Run {
    /// What one launch of the kernel, counted from 0, left in a buffer or an image.
    pub fn view(&self, launch: usize, name: &str) -> View<'_> {
        static NOTHING: LazyLock<Written> = LazyLock::new(Written::default);
        let found = self.writes[launch].iter().find(|written| written.memory == name).unwrap_or(&NOTHING);
        View { contents: &found.contents, written: &found.bytes, sees_every_write: self.sees_every_write }
    }
}

/// How to run a side.
pub(crate) struct Runner<'a> {
    pub device: &'a dyn Device,
    pub kernel: &'a str,
    /// The control's launch file, whose buffers and images are the outputs.
    pub outputs: &'a LaunchFile,
    pub options: RunOptions,
}

impl Runner<'_> {
    pub fn run(&self, side: &Side) -> Result<Run> {
        self.run_with(side, |_| Ok(()))
    }

    /// `after` is called after each launch of the kernel.
    pub fn run_with(&self, side: &Side, mut after: impl FnMut(&mut Session) -> Result<()>) -> Result<Run> {
        let mut session = self.device.start(&side.code, &side.launch, &self.options)?;
        let (mut writes, sees_every_write) = (Vec::new(), !self.device.info().kind.is_hardware());
        for launch in &side.launch.launches {
            let tested = launch.kernel == self.kernel;
            let before = if tested && !sees_every_write { self.read_all(&session)? } else { vec![] };
            let Some(step) = session.step()?.filter(|step| step.fault.is_none()) else { break };
            if tested {
                writes.push(match step.accesses.clone().filter(|_| sees_every_write) {
                    Some(accesses) => self.writes(&session, accesses)?,
                    None => self.changes(&session, &before)?,
                });
                after(&mut session)?;
            }
        }
        Ok(Run { outcome: session.run()?, sees_every_write, writes })
    }

    /// Each output, as it starts.
    fn memories(&self) -> impl Iterator<Item = (&String, Contents)> {
        let buffers = self.outputs.buffers.iter().map(|it| (&it.name, Contents::new(&it.content, it.size)));
        buffers.chain(self.outputs.images.iter().map(|it| (&it.name, Contents::new(&it.content, it.size()))))
    }

    fn read_all(&self, session: &Session) -> Result<Vec<Vec<u8>>> {
        self.memories().map(|(name, initial)| session.read(name, 0..initial.size)).collect()
    }

    /// On a GPU, only a change from `before` proves a write.
    fn changes(&self, session: &Session, before: &[Vec<u8>]) -> Result<Vec<Written>> {
        let mut writes = Vec::new();
        for ((name, initial), before) in self.memories().zip(before) {
            let after = session.read(name, 0..initial.size)?;
            let bytes = ByteSet::changed(before, &after);
            if !bytes.is_empty() {
                writes.push(Written { memory: name.clone(), bytes, contents: initial.holding(&after)? });
            }
        }
        Ok(writes)
    }

    /// The emulator tells what was written.
    fn writes(&self, session: &Session, accesses: Vec<Accesses>) -> Result<Vec<Written>> {
        let mut writes = Vec::new();
        for Accesses { memory, written: bytes, .. } in accesses.into_iter().filter(|it| !it.written.is_empty()) {
            if let Some((_, initial)) = self.memories().find(|(name, _)| **name == memory) {
                let contents = initial.updated(&bytes, |run| session.read(&memory, run))?;
                writes.push(Written { memory, bytes, contents });
            }
        }
        Ok(writes)
    }
}
