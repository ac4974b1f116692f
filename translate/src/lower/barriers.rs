//! Barriers. One that the whole block passes is the hardware's; one for part of it is a word in LDS.

use super::Lowering;
use super::memory::atomicity;
use crate::compute::Sources;
use crate::survey::{BARRIERS, TABLE_ALIGNMENT, Table};
use splice_llvm::LLVMAtomicOrdering::*;
use splice_llvm::LLVMAtomicRMWBinOp::LLVMAtomicRMWBinOpAdd;
use splice_llvm::{Atomicity, I32, Linkage, Memory, Value};
use splice_ptx::{BarrierOp, MemoryScope, Order};

pub(super) fn in_block(order: Order) -> Atomicity {
    atomicity(order, MemoryScope::Cta)
}

impl<'u> Lowering<'u> {
    fn table(&self, table: Table) -> Value<'u> {
        let name = match table {
            Table::States => "barrier.states",
            Table::Tallies => "barrier.tallies",
            Table::Reserved => "barrier.reserved",
        };
        self.unit.variable(name).unwrap_or_else(|| {
            let ty = self.unit.array_type(I32, self.survey.barriers.words(table).into());
            let variable = self.unit.add_variable(name, ty, Memory::LDS).aligned(TABLE_ALIGNMENT);
            variable.initialise(Some(self.unit.undefined(ty)));
            variable.set_linkage(Linkage::Internal);
            variable
        })
    }

    fn table_entry(&self, table: Table, id: Value<'u>) -> Value<'u> {
        self.table(table).offset((id & (BARRIERS - 1)) * 4)
    }

    pub(super) fn reserved_shared(&self) -> Value<'u> {
        self.table(Table::Reserved).to_word()
    }

    /// Starts a kernel that keeps barriers in LDS.
    pub(super) fn clear_barriers(&self) {
        if self.survey.barriers.bytes() == 0 {
            return;
        }
        self.thread_rank().equals(0).when(|| {
            for table in Table::ALL {
                for word in 0..self.survey.barriers.words(table) {
                    self.table(table).offset(4 * word).store(self.word(0));
                }
            }
        });
        self.synchronise_block();
    }

    fn synchronise_block(&self) {
        self.unit.fence(in_block(Order::Release));
        self.unit.intrinsic("llvm.amdgcn.s.barrier", &[], &[]);
        self.unit.fence(in_block(Order::Acquire));
    }

    pub(super) fn synchronise_warp(&self) {
        self.unit.fence(Atomicity(LLVMAtomicOrderingRelease, "wavefront"));
        self.unit.intrinsic("llvm.amdgcn.wave.barrier", &[], &[]);
        self.unit.fence(Atomicity(LLVMAtomicOrderingAcquire, "wavefront"));
    }

    /// Lets other waves run for a moment. `nanosleep` may return after any time up to twice the one asked for.
    pub(super) fn sleep(&self) {
        self.unit.intrinsic("llvm.amdgcn.s.sleep", &[], &[self.word(1)]);
    }

    pub(super) fn barrier(&self, op: BarrierOp, sources: &Sources<'u>) -> Option<Value<'u>> {
        // A count of 0 means the whole block, as no count does.
        let (id, count) = (sources[0], sources.optional(1).filter(|count| count.constant() != Some(0)));
        let in_software = self.survey.barriers.is_in_software(id.constant(), count.is_some());
        let pass = || match in_software {
            true => self.pass_partial_barrier(id, count.unwrap_or_else(|| self.block_size()), op != BarrierOp::Arrive),
            false => self.synchronise_block(),
        };
        if matches!(op, BarrierOp::Sync | BarrierOp::Arrive) {
            pass();
            return None;
        }
        // The tally is never reset. It is read before anyone adds to it, and again when everyone has.
        let (tally, relaxed) = (self.table_entry(Table::Tallies, id), in_block(Order::Relaxed));
        let before = tally.load(I32).atomic(relaxed);
        pass();
        let votes = self.ballot(if op == BarrierOp::And { !sources[2] } else { sources[2] }).count_ones();
        self.elect(self.word(!0))[1].when(|| _ = tally.modify(LLVMAtomicRMWBinOpAdd, votes, relaxed));
        pass();
        let total = tally.load(I32).atomic(relaxed) - before;
        Some(match op {
            BarrierOp::And => total.equals(0),
            BarrierOp::Or => total.differs(0),
            _ => total,
        })
    }

    /// One lane speaks for its warp, which counts as 32 threads however many are active.
    fn pass_partial_barrier(&self, id: Value<'u>, count: Value<'u>, wait: bool) {
        const ROUND: u32 = 1 << 16;
        let (state, relaxed, count) =
            (self.table_entry(Table::States, id), in_block(Order::Relaxed), (count + 31) & !31);
        self.unit.fence(in_block(Order::Release));
        let [leader, is_leader] = self.elect(self.word(!0));
        let arrive = || {
            let old = state.modify(LLVMAtomicRMWBinOpAdd, self.word(32), relaxed);
            let ahead = old & (ROUND - 1);
            let is_last = ((ahead + 32) % count).equals(0);
            is_last.when(|| _ = state.modify(LLVMAtomicRMWBinOpAdd, -count + ROUND, relaxed));
            // A warp may arrive for the next round before the last warp of this one has opened it.
            [(old >> 16) + ahead / count]
        };
        let [round] = is_leader.choose(arrive, || [self.word(0)]);
        if wait {
            let round = self.lane_value(round, leader);
            self.unit.repeat([], |[]| {
                self.sleep();
                ([], ((state.load(I32).atomic(relaxed) >> 16) - round).to_width(16).at_most(0, true))
            });
            self.unit.fence(in_block(Order::Acquire));
        }
    }
}
