//! Memory instructions. Each turns registers into [`Request`]s, hands them to a [`Port`], and takes the data back.
//!
//! Everything that watches memory (tracking, the profile, the sanitizers) sits behind the port, and so sees every
//! kind of instruction in one form.

mod atomic;
mod buffer;
mod direct;
mod scalar;
mod spaces;
mod transfer;
mod window;

pub(crate) use atomic::Atomic;
pub(crate) use buffer::Buffer;
pub(crate) use scalar::ScalarLoad;
pub(crate) use spaces::{Lds, Reach, Scratch, Spaces};
pub(crate) use transfer::{Addressing, Data, Part, Transfer};

use crate::fault::Stop;
use crate::float::Mode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Global,
    Lds,
    Scratch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Load,
    Store,
    Atomic(Atomic),
}

/// One access by each of some lanes.
#[derive(Clone)]
#[repr(align(64))]
pub(crate) struct Request {
    /// Word by word, then lane by lane. An atomic sends two operands of two words each, and gets the old value back.
    pub data: [[u32; 64]; 4],
    pub addresses: [u64; 64],
    pub lanes: u64,
    pub space: Space,
    pub kind: Kind,
    /// In bytes: 1, 2, 4, 8, 12 or 16.
    pub size: u32,
    /// Whether this is a scalar load, whose "lanes" are its words.
    pub scalar: bool,
    pub mode: Mode,
    /// Set by an atomic update that left another value than it found.
    pub changed: bool,
}

impl Request {
    pub fn new() -> Box<Self> {
        let (space, kind, mode) = (Space::Global, Kind::Load, Mode(0));
        Box::new(Self {
            data: [[0; 64]; 4],
            addresses: [0; 64],
            lanes: 0,
            space,
            kind,
            size: 4,
            scalar: false,
            mode,
            changed: false,
        })
    }

    pub fn words(&self) -> usize {
        self.size.div_ceil(4) as usize
    }

    /// The lanes, or only the first of them if they are a whole wave at one address, as often they are.
    #[inline]
    pub fn distinct_lanes(&self) -> u64 {
        let count = self.lanes.trailing_ones() as usize;
        let whole = count >= 32 && self.lanes.count_ones() as usize == count;
        if whole && self.addresses[1..count] == self.addresses[..count - 1] { 1 } else { self.lanes }
    }

    /// The bytes that a lane stores.
    pub fn bytes(&self, lane: usize) -> u128 {
        self.data.iter().rev().fold(0, |bytes, word| bytes << 32 | u128::from(word[lane]))
            & u128::MAX >> (128 - 8 * self.size)
    }

    /// Such as "a store of 4 bytes".
    pub fn describe(&self) -> String {
        let what = match self.kind {
            Kind::Load => "a load",
            Kind::Store => "a store",
            Kind::Atomic(_) => "an atomic update",
        };
        format!("{what} of {} byte{}", self.size, if self.size == 1 { "" } else { "s" })
    }
}

/// The value of a register's low `size` bytes, as a signed integer.
#[inline(always)]
fn sign_extended(word: u32, size: u32) -> u32 {
    let unused = 32 - 8 * size;
    ((word << unused) as i32 >> unused) as u32
}

/// What a wave hands its requests to: memory itself, or something that watches and passes them on.
pub(crate) trait Port {
    /// Leaves the addresses and the lanes as they are.
    fn transfer(&mut self, request: &mut Request) -> Result<(), Stop>;
}
