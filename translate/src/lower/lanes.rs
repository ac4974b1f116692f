//! Shuffles, votes, matches and reductions, in PTX's lanes.

use super::Lowering;
use crate::compute::Sources;
use splice_llvm::{F32, I32, Value};
use splice_ptx::{ReduxOp, ShuffleMode, Type, VoteMode};

impl<'u> Lowering<'u> {
    pub(super) fn ballot(&self, predicate: Value<'u>) -> Value<'u> {
        self.warp("ballot", I32, &[predicate])
    }

    pub(super) fn active_lanes(&self) -> Value<'u> {
        self.ballot(self.unit.bool(true))
    }

    /// What an integer of one or two words is in another lane.
    pub(super) fn lane_value(&self, value: Value<'u>, lane: Value<'u>) -> Value<'u> {
        let words = value.view(I32.times(value.ty().bits() / 32));
        words.map(|word| self.warp("shuffle", I32, &[word, lane])).view(value.ty())
    }

    /// The value, and whether its lane was in range.
    pub(super) fn shuffle(&self, mode: ShuffleMode, sources: &Sources<'u>) -> [Value<'u>; 2] {
        let (lane, b, c) = (self.lane(), sources[1] & 31, sources[2]);
        let segment = (c >> 8) & 31;
        let bound = (lane & segment) | (c & 31 & !segment);
        let source = match mode {
            ShuffleMode::Up => lane - b,
            ShuffleMode::Down => lane + b,
            ShuffleMode::Bfly => lane ^ b,
            ShuffleMode::Idx => (lane & segment) | (b & !segment),
        };
        let in_range = if mode == ShuffleMode::Up { bound.at_most(source, true) } else { source.at_most(bound, true) };
        [self.lane_value(sources[0], in_range.select(source, lane)), in_range]
    }

    pub(super) fn vote(&self, mode: VoteMode, predicate: Value<'u>, members: Option<Value<'u>>) -> Value<'u> {
        let those_with = |predicate| self.ballot(predicate) & members.unwrap_or(self.word(!0));
        match mode {
            VoteMode::Ballot => those_with(predicate),
            VoteMode::Any => those_with(predicate).differs(0),
            VoteMode::All => those_with(!predicate).equals(0),
            VoteMode::Uni => those_with(predicate).equals(0) | those_with(!predicate).equals(0),
        }
    }

    /// The lowest active member, and whether it is this lane.
    pub(super) fn elect(&self, members: Value<'u>) -> [Value<'u>; 2] {
        let leader = (self.active_lanes() & members).trailing_zeros() & 31;
        [leader, self.lane().equals(leader)]
    }

    pub(super) fn match_all(&self, value: Value<'u>, members: Value<'u>) -> [Value<'u>; 2] {
        let first = self.lane_value(value, self.elect(members)[0]);
        let same = self.vote(VoteMode::All, value.equals(first), Some(members));
        [same.select(self.active_lanes() & members, self.word(0)), same]
    }

    /// One round for each distinct value in the warp.
    pub(super) fn match_any(&self, value: Value<'u>, members: Value<'u>) -> Value<'u> {
        let [_, peers] = self.unit.repeat([self.active_lanes(), self.word(0)], |[left, peers]| {
            let same = value.equals(self.lane_value(value, left.trailing_zeros() & 31));
            let group = self.ballot(same);
            ([left & !group, same.select(group, peers)], left.has(!group))
        });
        peers & members
    }

    pub(super) fn reduce(&self, op: ReduxOp, ty: Type, abs: bool, nan: bool, sources: &Sources<'u>) -> Value<'u> {
        let members = sources[1];
        let sign = match op {
            ReduxOp::Min | ReduxOp::Max if ty.is_signed() || ty.is_float() => "s",
            ReduxOp::Min | ReduxOp::Max => "u",
            _ => "",
        };
        let over_members = |value| self.warp(&format!("redux.{sign}{op}"), I32, &[value, members]);
        if !ty.is_float() {
            return over_members(sources[0]);
        }
        // Floats are in the order of signed integers once the negative ones are reversed. Both ends are NaN.
        let reorder = |bits: Value<'u>| bits ^ (bits.shift_right(31, true) >> 1);
        let value = if abs { sources[0].view(F32).abs() } else { sources[0].view(F32) };
        let nan_key = if (op == ReduxOp::Max) == nan { i32::MAX } else { i32::MIN };
        let result = reorder(over_members(reorder(value.to_bits()).unless(value.is_nan(), nan_key)));
        result.unless(result.view(F32).is_nan(), i32::MAX)
    }
}
