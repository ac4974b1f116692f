//! Which blocks run with every lane active, and which values are the same in every lane.
//!
//! A value may cross lanes only in a *full* block. A block is full if
//! - it is the kernel's entry, and no warp is partial;
//! - it holds an operation that PTX requires the whole warp to execute together, or only jumps into a loop that does;
//! - all its predecessors are full and branch uniformly; or
//! - its immediate dominator is full and always reaches it, and it does not head a loop: lanes meet again there.

use super::{Flow, is_elementwise};
use crate::dialect::{self, Operation};
use crate::wave::Wave;
use rustc_hash::FxHashSet;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Block, Memory, Ty, Value};

/// The lanes that "every lane" speaks of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Warp,
    /// Both warps of a wave of 64.
    Wave,
}

pub(crate) struct Convergence<'u> {
    full: FxHashSet<Block<'u>>,
    uniform: FxHashSet<Value<'u>>,
    in_kernel: bool,
    rows_are_uniform: bool,
}

impl<'u> Convergence<'u> {
    /// `aligned` are the blocks known to hold an operation of the whole warp.
    pub(crate) fn new(flow: &Flow<'u>, wave: &Wave, scope: Scope, aligned: &FxHashSet<Block<'u>>) -> Self {
        let in_kernel = flow.blocks[0].function().is_kernel();
        let rows_are_uniform = scope == Scope::Warp && wave.rows_are_warps;
        let full = flow.blocks.iter().copied().collect();
        let code: Vec<_> = flow.blocks.iter().map(|block| block.instructions()).collect();
        let mut this = Self { full, uniform: code.iter().flatten().copied().collect(), in_kernel, rows_are_uniform };
        let given = given_blocks(flow, wave, scope, aligned);
        let joins: Vec<bool> = (0..flow.blocks.len())
            .map(|block| {
                let forward = flow.predecessors[block].iter().all(|&from| from < block);
                block > 0 && flow.reducible && forward && flow.always_reaches(flow.dominator[block], block)
            })
            .collect();
        // Both sets start from the best case and only ever shrink.
        loop {
            let before = (this.full.len(), this.uniform.len());
            for (number, &block) in flow.blocks.iter().enumerate() {
                let mut predecessors = flow.predecessors[number].iter().map(|&from| flow.blocks[from]);
                let in_step = number > 0
                    && predecessors
                        .all(|from| this.is_full(from) && from.condition().is_none_or(|c| this.is_uniform(c)));
                if !(given[number] || in_step || joins[number] && this.is_full(flow.blocks[flow.dominator[number]])) {
                    this.full.remove(&block);
                }
                for &instruction in &code[number] {
                    if this.is_uniform(instruction) && !this.stays_uniform(instruction, block, in_step) {
                        this.uniform.remove(&instruction);
                    }
                }
            }
            if before == (this.full.len(), this.uniform.len()) {
                return this;
            }
        }
    }

    pub(crate) fn is_full(&self, block: Block<'u>) -> bool {
        self.full.contains(&block)
    }

    /// False for an instruction made since the analysis.
    pub(crate) fn is_uniform(&self, value: Value<'u>) -> bool {
        if value.parameter_of().is_some() {
            self.in_kernel
        } else {
            value.is_constant() || self.uniform.contains(&value)
        }
    }

    fn stays_uniform(&self, instruction: Value<'u>, block: Block<'u>, in_step: bool) -> bool {
        if !instruction.operands().into_iter().all(|operand| self.is_uniform(operand)) {
            return false;
        }
        match instruction.opcode() {
            Some(LLVMPHI) => in_step,
            Some(LLVMLoad) => match instruction.operand(0).ty() {
                Ty::Pointer(Memory::CONSTANT) => true,
                Ty::Pointer(Memory::GLOBAL | Memory::LDS) => self.is_full(block),
                _ => false,
            },
            Some(LLVMExtractValue | LLVMInsertValue) => true,
            _ => match dialect::operation(instruction) {
                Some(Operation::BlockSize(_)) => true,
                Some(Operation::Thread(axis)) => axis > 0 && self.rows_are_uniform,
                _ => is_elementwise(instruction),
            },
        }
    }
}

/// The blocks that are full whatever the branches do.
fn given_blocks<'u>(flow: &Flow<'u>, wave: &Wave, scope: Scope, aligned: &FxHashSet<Block<'u>>) -> Vec<bool> {
    let mut given: Vec<_> = flow.blocks.iter().map(|block| scope == Scope::Warp && aligned.contains(block)).collect();
    given[0] |= flow.blocks[0].function().is_kernel() && wave.whole_warps;
    for block in (1..given.len()).rev() {
        let entries: Vec<_> = flow.predecessors[block].iter().copied().filter(|&from| from < block).collect();
        if let [only] = entries[..] {
            given[only] |= given[block] && flow.reducible && flow.blocks[only].condition().is_none();
        }
    }
    given
}
