//! Branches round one block, which is how a guarded instruction arrives.

use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Block, Value};

pub(crate) struct Guard<'u> {
    pub branch: Value<'u>,
    /// The value of the branch's condition that leads into the body.
    pub entered_if: bool,
    pub body: Block<'u>,
    pub join: Block<'u>,
}

impl<'u> Guard<'u> {
    pub fn all_in(function: Value<'u>) -> Vec<Self> {
        function.blocks().into_iter().filter_map(Self::at).collect()
    }

    fn at(block: Block<'u>) -> Option<Self> {
        let (branch, [yes, no]) = (block.terminator(), <[_; 2]>::try_from(block.successors()).ok()?);
        let guards = |&(_, body, join): &(bool, Block<'u>, Block<'u>)| {
            branch.is(LLVMBr) && body.entrances() == [branch] && body.successors() == [join]
        };
        let (entered_if, body, join) = [(true, yes, no), (false, no, yes)].into_iter().find(guards)?;
        Some(Self { branch, entered_if, body, join })
    }

    pub fn condition(&self) -> Value<'u> {
        self.branch.operands()[0]
    }

    /// The body without its jump.
    pub fn instructions(&self) -> Vec<Value<'u>> {
        let mut all = self.body.instructions();
        all.pop();
        all
    }
}

/// Whether an instruction only names registers, or becomes part of an access.
pub(crate) fn is_free(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(LLVMBitCast | LLVMTrunc | LLVMZExt | LLVMFreeze | LLVMPtrToInt | LLVMIntToPtr) => true,
        Some(LLVMExtractElement | LLVMInsertElement | LLVMGetElementPtr) => {
            instruction.operands().last().is_some_and(|index| index.constant().is_some())
        }
        _ => false,
    }
}
