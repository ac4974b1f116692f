//! `mbarrier`, whose 64 bits are ours to lay out: from the lowest, 20 of arrivals still pending, 20 of arrivals
//! expected in each phase, 23 of pending transactions plus a bias, and the phase's parity.

use super::Lowering;
use super::barriers::in_block;
use super::memory::in_shared;
use crate::compute::Sources;
use splice_llvm::LLVMAtomicRMWBinOp::LLVMAtomicRMWBinOpAdd;
use splice_llvm::{I64, Value};
use splice_ptx::{MbarrierOp, Order};

const COUNT: u64 = (1 << EXPECTED) - 1;
const EXPECTED: u32 = 20;
const TRANSACTIONS: u32 = 40;
const PARITY: u32 = 63;
/// Transactions may complete before they are expected.
const BIAS: u64 = 1 << 62;

/// Adds to the state, starts the next phase if nothing is pending then, and gives the old state.
fn advance<'u>(barrier: Value<'u>, change: Value<'u>) -> Value<'u> {
    let barrier = in_shared(barrier);
    let old = barrier.modify(LLVMAtomicRMWBinOpAdd, change, in_block(Order::AcqRel));
    let new = old + change;
    (new & !(1 << PARITY | COUNT << EXPECTED)).equals(BIAS).when(|| {
        barrier.modify(LLVMAtomicRMWBinOpAdd, ((new >> EXPECTED) & COUNT) | (1u64 << PARITY), in_block(Order::Release));
    });
    old
}

impl<'u> Lowering<'u> {
    pub(super) fn arrive(&self, barrier: Value<'u>, count: Value<'u>, drop: bool) -> Value<'u> {
        let count = count.to_width(64);
        advance(barrier, -(if drop { count | (count << EXPECTED) } else { count }))
    }

    pub(super) fn mbarrier(&self, op: MbarrierOp, sources: &Sources<'u>) -> Option<Value<'u>> {
        let count = || sources.optional(1).unwrap_or(self.word(1)).to_width(64);
        match op {
            MbarrierOp::Init => _ = in_shared(sources[0]).store(count() | (count() << EXPECTED) | BIAS),
            // Its memory is ordinary memory already.
            MbarrierOp::Inval => {}
            MbarrierOp::ExpectTx => _ = advance(sources[0], count() << TRANSACTIONS),
            MbarrierOp::CompleteTx => _ = advance(sources[0], -(count() << TRANSACTIONS)),
            MbarrierOp::Arrive { drop, expect_tx: false, .. } => return Some(self.arrive(sources[0], count(), drop)),
            MbarrierOp::Arrive { drop, expect_tx: true, .. } => {
                advance(sources[0], count() << TRANSACTIONS);
                return Some(self.arrive(sources[0], self.word(1), drop));
            }
            MbarrierOp::Wait { parity } => {
                let awaited = if parity { sources[1].has(1) } else { sources[1].is_negative() };
                return Some(in_shared(sources[0]).load(I64).atomic(in_block(Order::Acquire)).is_negative() ^ awaited);
            }
            MbarrierOp::PendingCount => return Some((sources[0] & COUNT).to_width(32)),
        }
        None
    }
}
