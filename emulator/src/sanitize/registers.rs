//! What the sanitizers know of one wave's registers: which may be undefined, and which are still being loaded.

use super::races::Horizon;
use super::twins::{Origin, Twin};
use super::waits::{Arrival, Counters};
use crate::FaultKind;
use crate::fault::Stop;
use crate::program::{Register, Role, Use};
use crate::run::Dispatch;
use crate::step::{scalar, spread};
use crate::wave::{Wave, row, sgpr};
use smallvec::SmallVec;

/// What is known of one register.
#[derive(Clone, Copy, Default)]
pub(super) struct Tracked {
    /// The lanes in which a twin has another value. In the others, the twins' own copies may be stale.
    pub doubt: u64,
    /// A mask of the halves whose last load has not been seen to arrive.
    pub loading: u8,
}

/// The rest of it, which is needed only in those cases.
#[derive(Clone, Copy, Default)]
struct History {
    origin: Origin,
    arrivals: [Arrival; 2],
}

/// What is known of one wave.
pub(super) struct Watched {
    /// By [`slot`].
    pub registers: Vec<Tracked>,
    histories: Vec<History>,
    pub twins: [Twin; 2],
    pub counters: Counters,
    pub horizon: Horizon,
}

/// Scalar registers take the places of the temporary and constant rows, which are not tracked.
#[inline(always)]
pub(super) fn slot(register: Register) -> usize {
    const { assert!(sgpr::SCC < row::VGPRS) };
    let (Register::Scalar(index) | Register::Vector(index)) = register;
    index.into()
}

/// The register that a use means now.
#[inline(always)]
pub(super) fn resolve(used: &Use, wave: &Wave) -> Register {
    match used.register {
        register if !used.indexed => register,
        Register::Scalar(base) => Register::Scalar(scalar::indexed_sgpr(wave, base).unwrap_or(0)),
        Register::Vector(base) => Register::Vector(spread::indexed_row(wave, base).unwrap_or(row::VGPRS)),
    }
}

impl Watched {
    pub fn new(dispatch: &Dispatch) -> Self {
        Self {
            registers: vec![Tracked::default(); dispatch.program.rows],
            histories: vec![History::default(); dispatch.program.rows],
            twins: [0, 1].map(|twin| Twin::new(twin, dispatch)),
            counters: Counters::new(),
            horizon: Horizon::default(),
        }
    }

    /// Starts afresh as the wave `number` of a workgroup, with only the registers defined that the hardware sets.
    pub fn begin(&mut self, dispatch: &Dispatch, group: [u32; 3], number: usize) {
        (self.counters, self.horizon) = (Counters::new(), Horizon::default());
        self.twins.iter_mut().enumerate().for_each(|(which, twin)| twin.begin(which, dispatch));
        self.histories.fill(History::default());
        self.registers.fill(Tracked { doubt: u64::MAX, loading: 0 });
        let mut define = |register: u16, _| self.registers[usize::from(register)].doubt = 0;
        [sgpr::EXEC, sgpr::EXEC + 1, row::VGPRS].into_iter().for_each(|register| define(register, 0));
        dispatch.start.scalars(group, number, &mut define);
    }

    /// Brings the twins up to date in all that an instruction uses, and gives the registers that it writes.
    pub fn ready_twins(&mut self, uses: &[Use], wave: &Wave) -> SmallVec<[Register; 8]> {
        let mut written = SmallVec::new();
        for used in uses {
            let register = resolve(used, wave);
            let doubt = self.registers[slot(register)].doubt;
            self.twins.iter_mut().for_each(|twin| twin.catch_up(wave, register, doubt));
            written.extend((used.role != Role::Read).then_some(register));
        }
        self.twins.iter_mut().for_each(|twin| twin.follow(wave));
        written
    }

    /// Takes note of the lanes in which the twins have given a register another value, and of why if that is known.
    pub fn compare_twins(&mut self, register: Register, wave: &Wave, origin: Option<Origin>) {
        let [first, second] = &self.twins;
        self.registers[slot(register)].doubt = first.differs(wave, register) | second.differs(wave, register);
        if let Some(origin) = origin {
            self.histories[slot(register)].origin = origin;
        }
    }

    /// Checks that an instruction's sources have arrived, and gives the lanes in which any is in doubt.
    #[inline(always)]
    pub fn read(&mut self, uses: &[Use], wave: &Wave) -> Result<u64, Stop> {
        let mut doubt = 0;
        for used in uses.iter().filter(|used| used.role != Role::Write) {
            let register = resolve(used, wave);
            let tracked = self.registers[slot(register)];
            doubt |= tracked.doubt;
            if tracked.loading & used.halves != 0 && used.role == Role::Read {
                self.check_arrival(register, used.halves)?;
            }
        }
        Ok(doubt)
    }

    /// Takes note that a register has been set to a defined value, but for the `idle` lanes of a vector one.
    #[inline(always)]
    pub fn define(&mut self, register: Register, idle: u64) {
        self.registers[slot(register)].doubt &= if matches!(register, Register::Scalar(_)) { 0 } else { idle };
    }

    pub fn check_arrival(&mut self, register: Register, halves: u8) -> Result<(), Stop> {
        let [low, high] = self.histories[slot(register)].arrivals;
        let pending = |arrival, half: u8| (halves & half != 0 && self.counters.is_pending(arrival)).then_some(arrival);
        if let Some(arrival) = pending(low, 1).or_else(|| pending(high, 2)) {
            let message =
                format!("{register} is used before its wait counter says that it has arrived: a wait is missing");
            return Err(Stop::fault(FaultKind::MissingWait, message)
                .related("it is being loaded by", arrival.instruction as usize));
        }
        self.registers[slot(register)].loading &= !halves;
        Ok(())
    }

    pub fn start_loading(&mut self, uses: &[Use], arrival: Arrival) {
        for used in uses.iter().filter(|used| used.role != Role::Read) {
            self.registers[slot(used.register)].loading |= used.halves;
            for (half, known) in [1, 2].into_iter().zip(&mut self.histories[slot(used.register)].arrivals) {
                if used.halves & half != 0 {
                    *known = arrival;
                }
            }
        }
    }

    /// The likeliest cause of a difference in what an instruction gives, if that is among its sources.
    pub fn origin(&self, uses: &[Use], wave: &Wave, lanes: u64, index: usize) -> Option<Origin> {
        let sources = uses.iter().filter(|used| used.role == Role::Read).map(|used| resolve(used, wave));
        let doubted = sources.filter(|&register| self.registers[slot(register)].doubt & lanes != 0);
        let origins = doubted.map(|register| match self.histories[slot(register)].origin {
            Origin::Unwritten => Origin::Register(register, index as u32),
            known => known,
        });
        // Compilers leave harmless garbage in registers all the time, but seldom take it from memory or other lanes.
        origins.min_by_key(|origin| matches!(origin, Origin::Register(..)))
    }
}
