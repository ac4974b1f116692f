//! Basic blocks, and the edges between them.

use crate::strings::UNNAMED;
use crate::value::list;
use crate::{Unit, Value};
use llvm_sys::LLVMOpcode::*;
use llvm_sys::prelude::LLVMBasicBlockRef;

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'u>(Value<'u>);

impl Unit {
    pub(crate) fn wrap_block(&self, raw: LLVMBasicBlockRef) -> Block<'_> {
        assert!(!raw.is_null(), "there is no block");
        Block(self.wrap(llvm!(LLVMBasicBlockAsValue(raw))))
    }

    /// The handle of a block that must be this unit's.
    pub(crate) fn own_block(&self, block: Block<'_>) -> LLVMBasicBlockRef {
        llvm!(LLVMValueAsBasicBlock(self.own(block.0)))
    }

    /// An empty block at the end of a function.
    pub fn add_block<'u>(&'u self, function: Value<'u>) -> Block<'u> {
        self.own(function);
        self.wrap_block(llvm!(LLVMAppendBasicBlockInContext(self.context, function.raw_function(), UNNAMED)))
    }

    /// An empty block that stands before another.
    pub fn add_block_before<'u>(&'u self, next: Block<'u>) -> Block<'u> {
        self.wrap_block(llvm!(LLVMInsertBasicBlockInContext(self.context, self.own_block(next), UNNAMED)))
    }
}

impl<'u> Block<'u> {
    fn raw(self) -> LLVMBasicBlockRef {
        self.0.unit.own_block(self)
    }

    fn walk(self) -> impl Iterator<Item = Value<'u>> {
        let all = list(llvm!(LLVMGetFirstInstruction(self.raw())), |it| llvm!(LLVMGetNextInstruction(it)));
        all.map(move |raw| self.0.unit.wrap(raw))
    }

    /// The function that holds it.
    pub fn function(self) -> Value<'u> {
        self.0.unit.wrap(llvm!(LLVMGetBasicBlockParent(self.raw())))
    }

    /// All its instructions; the last is its terminator.
    pub fn instructions(self) -> Vec<Value<'u>> {
        self.walk().collect()
    }

    /// The phis that it starts with.
    pub fn phis(self) -> Vec<Value<'u>> {
        self.walk().take_while(|it| it.is(LLVMPHI)).collect()
    }

    /// The first instruction that is not a phi.
    pub fn start(self) -> Value<'u> {
        self.walk().find(|it| !it.is(LLVMPHI)).expect("a finished block ends in a terminator")
    }

    /// The instruction that leaves it.
    pub fn terminator(self) -> Value<'u> {
        let last = self.0.unit.wrap_present(llvm!(LLVMGetBasicBlockTerminator(self.raw())));
        last.expect("a finished block ends in a terminator")
    }

    /// The terminators that lead to it.
    pub fn entrances(self) -> Vec<Value<'u>> {
        self.0.users()
    }

    /// Where it may go on.
    pub fn successors(self) -> Vec<Self> {
        let (unit, last) = (self.0.unit, self.terminator().raw);
        (0..llvm!(LLVMGetNumSuccessors(last)))
            .map(|index| unit.wrap_block(llvm!(LLVMGetSuccessor(last, index))))
            .collect()
    }

    /// What chooses between its successors, if it has several.
    pub fn condition(self) -> Option<Value<'u>> {
        let last = self.terminator();
        (llvm!(LLVMGetNumSuccessors(last.raw)) > 1).then(|| last.operand(0))
    }
}

impl<'u> Value<'u> {
    /// The block of an instruction.
    pub fn block(self) -> Option<Block<'u>> {
        self.is_instruction().then(|| self.unit.wrap_block(llvm!(LLVMGetInstructionParent(self.raw))))
    }

    /// The blocks of a function.
    pub fn blocks(self) -> Vec<Block<'u>> {
        let all = list(llvm!(LLVMGetFirstBasicBlock(self.raw_function())), |it| llvm!(LLVMGetNextBasicBlock(it)));
        all.map(|raw| self.unit.wrap_block(raw)).collect()
    }

    /// The block in which a function starts.
    pub fn entry(self) -> Block<'u> {
        self.unit.wrap_block(llvm!(LLVMGetFirstBasicBlock(self.raw_function())))
    }

    /// The instructions of a function.
    pub fn instructions(self) -> Vec<Self> {
        self.blocks().into_iter().flat_map(Block::walk).collect()
    }

    /// The block that a phi's operand comes from.
    pub fn incoming_block(self, index: usize) -> Block<'u> {
        let phi = self.raw_if(self.is(LLVMPHI) && index < self.operand_count());
        self.unit.wrap_block(llvm!(LLVMGetIncomingBlock(phi, index as u32)))
    }

    /// What a phi takes from each predecessor.
    pub fn incoming(self) -> Vec<(Self, Block<'u>)> {
        (0..self.operand_count()).map(|index| (self.operand(index), self.incoming_block(index))).collect()
    }

    /// Which of a phi's operands comes from a predecessor.
    pub fn edge_from(self, block: Block<'u>) -> usize {
        (0..self.operand_count()).find(|&index| self.incoming_block(index) == block).expect("a phi covers every edge")
    }

    /// Gives a phi its operand for one more predecessor.
    pub fn add_incoming(self, value: Self, from: Block<'u>) {
        let (mut value, mut from) = (self.unit.own(value), self.unit.own_block(from));
        llvm!(LLVMAddIncoming(self.raw_of(&[LLVMPHI]), &mut value, &mut from, 1));
    }

    /// Makes a conditional branch go to `yes` if `condition` holds, and else to `no`.
    pub fn redirect(self, condition: Self, yes: Block<'u>, no: Block<'u>) {
        let branch = self.raw_if(self.is(LLVMBr) && llvm!(LLVMIsConditional(self.raw)) != 0);
        llvm!(LLVMSetCondition(branch, self.unit.own(condition)));
        llvm!(LLVMSetSuccessor(branch, 0, self.unit.own_block(yes)));
        llvm!(LLVMSetSuccessor(branch, 1, self.unit.own_block(no)));
    }
}
