//! How a kernel went wrong, as a value.

use std::fmt;

/// The ways in which a kernel can go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// An access outside every allocation, a store to constant memory, or a jump out of the code.
    BadAddress,
    /// An atomic access that is not aligned to its size.
    Misaligned,
    /// The kernel ran `s_trap`, as a failed assertion does.
    Trap,
    /// A barrier that cannot open, or a wait for memory that nothing will change.
    Deadlock,
    /// A matrix instruction with some lanes switched off.
    PartialExec,
    /// The kernel ran past [`Options::step_budget`](crate::Options), or is sure to.
    StepBudget,
    /// An access outside the lane's scratch frame.
    OutsideScratch,
    /// An access past the workgroup's LDS. This and the kinds below are found only by the sanitizers.
    OutsideLds,
    /// Two waves used the same bytes of LDS, one of them writing, with no barrier between.
    LdsRace,
    /// The same in global memory, also between workgroups and between the lanes of one store.
    GlobalRace,
    /// A value that was never written reached an output, an address or a branch.
    Uninitialized,
    /// A value from a lane that is switched off reached an output, an address or a branch.
    InactiveLane,
    /// A result was used before its wait counter.
    MissingWait,
}

/// A line of the source that the code object's debug information names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine {
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// The function that holds the line, where known.
    pub function: Option<String>,
}

/// An instruction in a code object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// As `llvm-objdump -d` shows it.
    pub address: u64,
    /// The disassembly.
    pub text: String,
    /// Its own line, then each call that it was inlined at, outwards. Empty without debug information.
    pub source: Vec<SourceLine>,
}

/// What went wrong in a kernel, and where. It displays as a message of several lines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    pub kind: FaultKind,
    /// What happened, with the nearest buffer where an address is at fault.
    pub message: String,
    pub kernel: String,
    /// The coordinates of the workgroup.
    pub block: [u32; 3],
    /// The wave's number in its workgroup.
    pub wave: u32,
    /// The hardware lane at fault, or else the first active one.
    pub lane: u32,
    /// The instruction at fault.
    pub site: Site,
    /// The name of the allocation at or nearest to the address.
    pub buffer: Option<String>,
    /// The other instruction involved, and its part: the other side of a race, or where a bad value came from.
    pub related: Option<(String, Site)>,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` at {:#x}", self.text, self.address)?;
        let mut lines = self.source.iter().enumerate();
        lines.try_for_each(|(depth, line)| write!(f, "{} {line}", if depth == 0 { ", from" } else { ", inlined at" }))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { message, kernel, block: [x, y, z], wave, lane, site, .. } = self;
        write!(f, "{message}\n  in kernel `{kernel}`, block ({x}, {y}, {z}), wave {wave}, lane {lane}")?;
        write!(f, "\n  instruction {site}")?;
        self.related.iter().try_for_each(|(part, site)| write!(f, "\n  {part} {site}"))
    }
}

/// Why a wave cannot go on, before it is known where that wave is.
#[derive(Debug)]
pub(crate) struct Stop(pub Box<Cause>);

#[derive(Debug)]
pub(crate) struct Cause {
    /// None if the fault is the emulator's, for lacking what `message` names: an instruction, or memory.
    pub kind: Option<FaultKind>,
    pub message: String,
    pub lane: Option<usize>,
    pub buffer: Option<String>,
    /// With the index of that instruction.
    pub related: Option<(String, usize)>,
}

impl Stop {
    fn new(kind: Option<FaultKind>, message: String) -> Self {
        Self(Box::new(Cause { kind, message, lane: None, buffer: None, related: None }))
    }

    #[cold]
    pub fn fault(kind: FaultKind, message: impl Into<String>) -> Self {
        Self::new(Some(kind), message.into())
    }

    #[cold]
    pub fn unsupported(what: &str) -> Self {
        Self::new(None, what.into())
    }

    pub fn in_lane(mut self, lane: usize) -> Self {
        self.0.lane = Some(lane);
        self
    }

    pub fn near(mut self, memory: &crate::Memory, address: u64) -> Self {
        self.0.buffer = memory.nearest(address).map(|allocation| allocation.name.clone());
        self
    }

    pub fn related(mut self, part: impl Into<String>, instruction: usize) -> Self {
        self.0.related = Some((part.into(), instruction));
        self
    }
}
