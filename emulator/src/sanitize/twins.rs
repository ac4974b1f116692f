//! Finds undefined values that matter, by running each wave three times.
//!
//! The wave itself sees zeros in whatever was never written. Its two twins see garbage, one large and positive and
//! one large and negative. If a twin would store other data, use another address or take another branch, the result
//! really does depend on an undefined value; and garbage that is masked off, overwritten or never used raises no
//! alarm, with no rule for any instruction. Twins run only the instructions that could tell them apart.

use crate::FaultKind;
use crate::access::{Kind, Lds, Port, Request, Scratch, Space, Transfer};
use crate::fault::Stop;
use crate::program::Register;
use crate::run::{Dispatch, Executor, Flow};
use crate::wave::{Row, Wave, blend, lanes_of, sgpr};

/// A word of garbage, large as an integer and as every kind of float, and different from its neighbours.
fn garbage(twin: usize, place: u32) -> u32 {
    0x6a4b_6a4b ^ place.wrapping_mul(0x9e37_79b1) >> 3 & 0x133e_133e ^ [0, 0x80ff_80ff][twin]
}

pub(super) struct Twin {
    wave: Wave,
    scratch: Scratch,
}

/// The twins' copies of a workgroup's LDS.
pub(super) struct TwinLds {
    pub copies: [Lds; 2],
    /// For each byte, 1 unless the copies are known to hold what LDS itself does.
    doubts: Vec<u8>,
}

impl TwinLds {
    pub fn new(size: u32) -> Self {
        Self { copies: [0, 1].map(|_| Lds::new(size)), doubts: vec![1; size as usize + 16] }
    }

    pub fn begin(&mut self) {
        self.doubts.fill(1);
        for (twin, lds) in self.copies.iter_mut().enumerate() {
            let words: &mut [u32] = bytemuck::cast_slice_mut(&mut lds.words);
            words.iter_mut().enumerate().for_each(|(place, word)| *word = garbage(twin, place as u32));
        }
    }

    /// Whether the twins are sure to get the wave's result from an access whose registers are not in doubt.
    pub fn agrees(&self, transfer: &Transfer, wave: &Wave) -> bool {
        let sure = |address: u32| {
            let doubts = self.doubts.get(address as usize..).and_then(<[u8]>::first_chunk);
            doubts.is_some_and(|&doubts| u128::from_le_bytes(doubts) << (128 - 8 * transfer.size) == 0)
        };
        let half_sure = |half: usize| {
            let addresses = transfer.local_addresses(wave, half);
            let uniform = addresses[1..] == addresses[..31];
            uniform && sure(addresses[0])
                || lanes_of(wave.half_exec(half).into()).all(|lane| sure(addresses[lane % 32]))
        };
        transfer.space == Some(Space::Lds) && (transfer.kind == Kind::Store || (0..wave.halves).all(half_sure))
    }

    /// Takes note of a store or an atomic update that lies inside LDS. Unless the twins make their own, it is theirs too.
    pub fn write(&mut self, request: &Request, twins_run: bool) -> Result<(), Stop> {
        for lane in lanes_of(request.lanes) {
            self.doubts[request.addresses[lane] as usize..][..request.size as usize].fill(twins_run.into());
        }
        self.copies.iter_mut().filter(|_| !twins_run).try_for_each(|lds| lds.transfer(&mut request.clone()))
    }
}

/// Why a value is undefined, and the instruction that first took it up.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Origin {
    /// The register that holds it was never written.
    #[default]
    Unwritten,
    Register(Register, u32),
    Memory(Space, u32),
    InactiveLane(u32),
}

/// What an undefined value has reached, and in which lane.
#[derive(Clone, Copy)]
pub(super) struct Reached(&'static str, Option<usize>);

impl Reached {
    const BRANCH: Self = Self("a branch", None);
    const ADDRESS: Self = Self("an address", None);

    #[cold]
    pub fn stop(self, origin: Origin) -> Stop {
        let (kind, what, instruction) = match origin {
            Origin::Unwritten => (FaultKind::Uninitialized, "an uninitialized value".into(), None),
            Origin::Register(register, at) => {
                (FaultKind::Uninitialized, format!("the uninitialized register {register}, never written,"), Some(at))
            }
            Origin::Memory(space, at) => {
                let space = if space == Space::Lds { "LDS" } else { "scratch" };
                (
                    FaultKind::Uninitialized,
                    format!("a read of uninitialized {space}, never written with a defined value,"),
                    Some(at),
                )
            }
            Origin::InactiveLane(at) => (FaultKind::InactiveLane, "a shuffle from an inactive lane".into(), Some(at)),
        };
        let mut stop = Stop::fault(kind, format!("{what} reaches {}", self.0));
        stop.0.lane = self.1;
        instruction.into_iter().fold(stop, |stop, at| stop.related("the value was read by", at as usize))
    }
}

impl Twin {
    pub fn new(twin: usize, Dispatch { start, program, .. }: &Dispatch) -> Self {
        let mut wave = Wave::new(start.lanes(), program.rows, &program.constants);
        wave.poison = garbage(twin, 0);
        Self {
            wave,
            scratch: Scratch::new(
                start.lanes(),
                start.scratch,
                u64::from(garbage(twin, 1)) << 32 | u64::from(garbage(twin, 2)),
            ),
        }
    }

    pub fn begin(&mut self, twin: usize, dispatch: &Dispatch) {
        self.scratch.clear();
        (0..sgpr::SCC).for_each(|index| self.wave.set_sgpr(index, garbage(twin, index.into())));
        self.wave.set_sgpr(sgpr::SCC, 1);
        let pattern: Row = std::array::from_fn(|lane| garbage(twin, lane as u32));
        for row in dispatch.start.rows(&self.wave) {
            let own = garbage(0, row.into()) ^ garbage(0, 0);
            (0..self.wave.halves).for_each(|half| *self.wave.row_mut(half, row) = pattern.map(|word| word ^ own));
        }
    }

    /// Takes the state that twins never differ in.
    pub fn follow(&mut self, wave: &Wave) {
        [sgpr::EXEC, sgpr::CODE_BASE, sgpr::CLOCK]
            .into_iter()
            .for_each(|pair| self.wave.set_pair(pair, wave.pair(pair)));
        self.wave.mode = wave.mode;
    }

    /// Takes a register's value from the wave, but for the lanes where it is in doubt.
    pub fn catch_up(&mut self, wave: &Wave, register: Register, doubt: u64) {
        match register {
            Register::Scalar(index) if doubt == 0 => self.wave.set_sgpr(index, wave.sgpr(index)),
            Register::Scalar(_) => {}
            Register::Vector(row) => (0..wave.halves).for_each(|half| match (doubt >> (32 * half)) as u32 {
                0 => *self.wave.row_mut(half, row) = *wave.row(half, row),
                u32::MAX => {}
                doubt => blend(self.wave.row_mut(half, row), wave.row(half, row), !doubt),
            }),
        }
    }

    /// Executes the instruction `index`, with which the wave made the requests in `log` and then went on by `flow`.
    /// Gives what an undefined value has reached, if the twin does otherwise.
    pub fn repeat(
        &mut self,
        executor: &mut Executor,
        index: usize,
        lds: &mut Lds,
        log: &[Logged],
        (wave, flow): (&Wave, Flow),
    ) -> Option<Reached> {
        let mut replay = Replay { log: log.iter(), lds, scratch: &mut self.scratch, reached: Reached::ADDRESS };
        let done = executor.execute(index, &mut self.wave, &mut replay);
        let switched = self.wave.exec() ^ wave.exec();
        match done {
            Err(_) => Some(replay.reached),
            Ok(_) if replay.log.len() > 0 => Some(Reached::ADDRESS),
            Ok(_) if switched != 0 => Some(Reached("a branch", Some(switched.trailing_zeros() as usize))),
            Ok(own) => (own != flow || self.wave.mode != wave.mode).then_some(Reached::BRANCH),
        }
    }

    /// The lanes in which a register differs from the wave's; all of them for a scalar one.
    pub fn differs(&self, wave: &Wave, register: Register) -> u64 {
        let row = match register {
            Register::Scalar(index) => return if self.wave.sgpr(index) == wave.sgpr(index) { 0 } else { u64::MAX },
            Register::Vector(row) => row,
        };
        let half = |half: usize| {
            let (own, other) = (self.wave.row(half, row), wave.row(half, row));
            let lanes: u32 =
                (0..32).map(|lane| if own[lane] == other[lane] { 0 } else { 1 << lane }).fold(0, |all, one| all | one);
            u64::from(lanes) << (32 * half)
        };
        (0..wave.halves).map(half).sum()
    }
}

/// A request of the wave's, and what global memory answered.
pub(super) struct Logged {
    pub request: Box<Request>,
    pub answer: Box<[[u32; 64]; 4]>,
}

/// A twin's port. Its requests must be the wave's; it has its own LDS and scratch, and leaves global memory alone.
struct Replay<'a> {
    log: std::slice::Iter<'a, Logged>,
    lds: &'a mut Lds,
    scratch: &'a mut Scratch,
    reached: Reached,
}

impl Replay<'_> {
    fn diverge(&mut self, reached: Reached) -> Result<(), Stop> {
        self.reached = reached;
        Err(reached.stop(Origin::Unwritten))
    }
}

impl Port for Replay<'_> {
    fn transfer(&mut self, request: &mut Request) -> Result<(), Stop> {
        let same_shape =
            |logged: &&Logged| (logged.request.space, logged.request.size) == (request.space, request.size);
        let Some(Logged { request: original, answer }) = self.log.next().filter(same_shape) else {
            return self.diverge(Reached::ADDRESS);
        };
        let moved = |&lane: &usize| {
            (request.lanes ^ original.lanes) >> lane & 1 == 1 || request.addresses[lane] != original.addresses[lane]
        };
        if let Some(lane) = lanes_of(request.lanes | original.lanes).find(moved) {
            return self.diverge(Reached("an address", (!request.scalar).then_some(lane)));
        }
        match request.space {
            Space::Lds => return self.lds.transfer(request),
            Space::Scratch => return self.scratch.transfer(request),
            Space::Global => {}
        }
        let changed = |&lane: &usize| match request.kind {
            Kind::Load => false,
            Kind::Store => request.bytes(lane) != original.bytes(lane),
            Kind::Atomic(_) => request.data.iter().zip(&original.data).any(|(own, other)| own[lane] != other[lane]),
        };
        if let Some(lane) = lanes_of(request.lanes).find(changed) {
            return self.diverge(Reached("an output in global memory", Some(lane)));
        }
        for (word, answered) in request.data.iter_mut().zip(answer.iter()) {
            lanes_of(request.lanes).for_each(|lane| word[lane] = answered[lane]);
        }
        Ok(())
    }
}
