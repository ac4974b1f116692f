//! A code object's instructions, decoded.

use crate::Class;
use crate::access::{ScalarLoad, Transfer};
use crate::image::ImageAccess;
use crate::matrix::Product;
use crate::step::Step;
use crate::wave::{row, sgpr};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Always,
    /// Whether SCC is this.
    Scc(bool),
    /// Whether it is so that the lane mask in this register has a bit set.
    AnyLane(u16, bool),
}

/// What an instruction does at the workgroup's barrier. gfx12 signals and waits in two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Barrier {
    pub signal: bool,
    pub wait: bool,
    /// Whether SCC is to say that this wave was the first to signal.
    pub first_into_scc: bool,
}

/// What an instruction does after its steps.
pub(crate) enum Action {
    Nothing,
    /// The target is an address while decoding, and then an instruction's index.
    Branch {
        condition: Condition,
        target: u64,
    },
    /// To the address in this pair of scalar registers.
    Jump(u16),
    End,
    Trap,
    Sleep,
    Barrier(Barrier),
    /// Writes back or invalidates a cache.
    Fence,
    Transfers(Box<[Transfer]>),
    ScalarLoad(Box<ScalarLoad>),
    Image(Box<ImageAccess>),
    Matrix(Box<Product>),
    /// Says what the emulator lacks.
    Unsupported(Box<str>),
    /// There is no instruction here.
    Outside,
}

/// What the interpreter needs of an instruction.
pub(crate) struct Instruction {
    /// Its steps end where the next instruction's begin.
    pub first_step: u32,
    /// The first instruction from here on that has an action. The steps up to there run without a break.
    pub next_action: u32,
    /// Where the steps of that one end.
    pub steps_end: u32,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Read,
    /// Sets the whole register, in every active lane.
    Write,
    /// Sets part of it.
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Register {
    Scalar(u16),
    /// A row.
    Vector(u16),
}

impl std::fmt::Display for Register {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Vector(index @ row::AGPRS..) => write!(f, "a{}", index - row::AGPRS),
            Self::Vector(index) => write!(f, "v{}", index - row::VGPRS),
            Self::Scalar(index @ ..sgpr::VCC) => write!(f, "s{index}"),
            Self::Scalar(..sgpr::TTMP) => f.write_str("vcc"),
            Self::Scalar(index @ ..sgpr::M0) => write!(f, "ttmp{}", index - sgpr::TTMP),
            Self::Scalar(sgpr::M0) => f.write_str("m0"),
            Self::Scalar(sgpr::SCC) => f.write_str("scc"),
            Self::Scalar(_) => f.write_str("flat_scratch"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    pub register: Register,
    pub role: Role,
    /// Bit 0 for the low 16 bits, bit 1 for the high ones.
    pub halves: u8,
    /// Whether M0 is added to the register's number.
    pub indexed: bool,
}

/// A queue of memory operations that a wait instruction can count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    Load,
    Sample,
    Lds,
    /// The only one whose results come back out of order.
    Scalar,
}

/// What reports and sanitizers need of an instruction.
#[derive(Clone)]
pub(crate) struct Description {
    pub address: u64,
    pub text: Range<u32>,
    pub uses: Range<u32>,
    pub class: Class,
    pub traits: Traits,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    /// Reads or writes vector registers in lanes that are switched off.
    pub ignores_exec: bool,
    /// Gives a lane another lane's value only if that one is active.
    pub shuffles: bool,
    /// May touch LDS or scratch.
    pub local_memory: bool,
    /// A bit for each [`Counter`] that it adds to.
    pub counted_by: u8,
    /// For each [`Counter`], how many operations may still be under way after it.
    pub waits_for: [Option<u8>; 4],
    /// Its accesses synchronise: they are atomic, bypass the caches, or poll in a loop.
    pub synchronizes: bool,
}

#[derive(Default)]
pub(crate) struct Program {
    /// In order of address. Each stretch of code ends with an [`Action::Outside`].
    pub instructions: Vec<Instruction>,
    pub descriptions: Vec<Description>,
    pub steps: Vec<Step>,
    pub uses: Vec<Use>,
    pub text: String,
    /// The values of the constant rows.
    pub constants: Vec<u32>,
    /// The rows that a wave needs.
    pub rows: usize,
}

impl Program {
    /// The instruction that starts at an address of the code object.
    pub fn index_of(&self, address: u64) -> Option<usize> {
        let index = self.descriptions.partition_point(|described| described.address <= address).checked_sub(1)?;
        (self.descriptions[index].address == address).then_some(index)
    }

    #[inline(always)]
    pub fn steps(&self, instructions: Range<usize>) -> &[Step] {
        let end = self.instructions.get(instructions.end).map_or(self.steps.len(), |next| next.first_step as usize);
        &self.steps[self.instructions[instructions.start].first_step as usize..end]
    }

    pub fn text(&self, index: usize) -> &str {
        let Range { start, end } = self.descriptions[index].text;
        &self.text[start as usize..end as usize]
    }

    #[inline]
    pub fn uses(&self, index: usize) -> &[Use] {
        let Range { start, end } = self.descriptions[index].uses;
        &self.uses[start as usize..end as usize]
    }
}
