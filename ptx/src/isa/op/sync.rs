//! The modifiers of barriers, and of what the lanes of a warp do together.

use crate::isa::keywords;

/// What an `mbarrier` instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MbarrierOp {
    /// `<- [a], count`
    Init,
    /// `<- [a]`
    Inval,
    /// `<- [a], count`
    ExpectTx,
    /// `<- [a], count`
    CompleteTx,
    /// `state <- [a], count?`; under `expect_tx` the count is of transactions.
    Arrive { drop: bool, no_complete: bool, expect_tx: bool },
    /// `test_wait` and `try_wait`: `p <- [a], state_or_parity, time_hint?`.
    Wait { parity: bool },
    /// `count <- state`
    PendingCount,
}

keywords! {
    /// What `bar` does; the last three are its reductions.
    BarrierOp { Sync = "sync", Arrive = "arrive", Popc = "popc", And = "and", Or = "or" }
}

keywords! {
    /// How `shfl` chooses the lane that it reads.
    ShuffleMode { Up = "up", Down = "down", Bfly = "bfly", Idx = "idx" }
}

keywords! {
    /// What `vote` asks of the lanes.
    VoteMode { All = "all", Any = "any", Uni = "uni", Ballot = "ballot" }
}

keywords! {
    /// How `redux` joins the values of the lanes.
    ReduxOp { Add = "add", Min = "min", Max = "max", And = "and", Or = "or", Xor = "xor" }
}
