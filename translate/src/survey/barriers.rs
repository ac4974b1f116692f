//! Which barriers a kernel keeps in LDS, because the hardware's one barrier cannot stand for them.

use splice_ptx::{BarrierOp, Instruction, Op, Operand, Special};

/// The barriers that a block has.
pub(crate) const BARRIERS: u32 = 16;
/// What CUDA's driver sets aside in shared memory for cooperative groups.
pub(crate) const RESERVED_BYTES: u32 = 512;
/// Each table in LDS starts at a multiple of this.
pub(crate) const TABLE_ALIGNMENT: u32 = 16;

/// One bit for each barrier.
type BarrierSet = u16;

/// A number that is computed is taken not to be 0, the barrier of `__syncthreads`.
const COMPUTED: BarrierSet = !1;

/// A table of words in LDS, which start as zero.
#[derive(Clone, Copy)]
pub(crate) enum Table {
    /// For each partial barrier, the times it has opened in the upper half, and the threads that wait in the lower.
    States,
    /// For each reducing barrier, a running count of the true predicates.
    Tallies,
    /// The barriers and scratch values of cooperative groups.
    Reserved,
}

impl Table {
    pub const ALL: [Self; 3] = [Self::States, Self::Tallies, Self::Reserved];
}

/// What some code does with barriers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Barriers {
    /// Those that only part of the block may use.
    partial: BarrierSet,
    reducing: BarrierSet,
    /// Some instruction has both a computed number and a count of threads.
    computed_with_count: bool,
    reserved: bool,
}

impl Barriers {
    /// Needs as much memory as any code can.
    pub const ALL: Self = Self { partial: !0, reducing: !0, computed_with_count: true, reserved: true };

    /// `whole_block` is the number of threads in a block, if the kernel fixes it.
    pub fn of(instructions: &[Instruction], whole_block: Option<u64>) -> Self {
        instructions.iter().map(|it| Self::of_instruction(it, whole_block)).fold(Self::default(), Self::union)
    }

    fn of_instruction(instruction: &Instruction, whole_block: Option<u64>) -> Self {
        let (Op::Barrier { op, .. }, [id, count, ..]) = (instruction.op(), instruction.sources()) else {
            use Special::{ReservedSmem, ReservedSmemBegin, ReservedSmemEnd};
            let mut sources = instruction.sources().iter().flat_map(Operand::elements);
            let reserved =
                sources.any(|it| matches!(it, Operand::Special(ReservedSmem(_) | ReservedSmemBegin | ReservedSmemEnd)));
            return Self { reserved, ..Self::default() };
        };
        let named = if let Operand::Imm(id) = id { Some(1 << (id % u64::from(BARRIERS))) } else { None };
        let has_count = !matches!(count, Operand::Absent | Operand::Imm(0));
        let everyone = !has_count || whole_block.is_some_and(|all| *count == Operand::Imm(all));
        let reduces = !matches!(op, BarrierOp::Sync | BarrierOp::Arrive);
        Self {
            partial: if op == BarrierOp::Arrive || !everyone { named.unwrap_or(COMPUTED) } else { 0 },
            reducing: if reduces { named.unwrap_or(!0) } else { 0 },
            computed_with_count: named.is_none() && has_count,
            reserved: false,
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            partial: self.partial | other.partial,
            reducing: self.reducing | other.reducing,
            computed_with_count: self.computed_with_count || other.computed_with_count,
            reserved: self.reserved || other.reserved,
        }
    }

    pub fn any_partial(self) -> bool {
        self.partial != 0
    }

    /// Those kept in LDS. A computed number may name a partial barrier, and so takes the others along.
    fn in_software(self) -> BarrierSet {
        if self.computed_with_count && self.any_partial() { self.partial | COMPUTED } else { self.partial }
    }

    /// Whether an instruction passes its barrier in LDS. `id` is the barrier's number, if that is a constant.
    pub fn is_in_software(self, id: Option<u64>, has_count: bool) -> bool {
        let kept = self.in_software();
        match id {
            Some(id) => kept >> (id % u64::from(BARRIERS)) & 1 == 1 || has_count && kept == COMPUTED,
            None => has_count && kept != 0,
        }
    }

    /// The words of a table that are in use.
    pub fn words(self, table: Table) -> u32 {
        match table {
            Table::States => BARRIERS - self.in_software().leading_zeros(),
            Table::Tallies => BARRIERS - self.reducing.leading_zeros(),
            Table::Reserved => u32::from(self.reserved) * RESERVED_BYTES / 4,
        }
    }

    /// The LDS that all the tables take.
    pub fn bytes(self) -> u64 {
        Table::ALL.map(|table| u64::from((4 * self.words(table)).next_multiple_of(TABLE_ALIGNMENT))).iter().sum()
    }
}
