//! Whether one instruction could stand for another, given the other's operands.

use crate::Value;
use llvm_sys::LLVMOpcode::*;
use llvm_sys::prelude::{LLVMAttributeRef, LLVMValueRef};

impl Value<'_> {
    /// Whether two instructions do the same to their operands, with the same promises about them.
    pub fn is_like(self, other: Self) -> bool {
        let Some(opcode) = self.opcode().filter(|_| self.is_instruction() && other.is_instruction()) else {
            return false;
        };
        if !other.is(opcode) || self.ty() != other.ty() || self.operand_count() != other.operand_count() {
            return false;
        }
        let operands = || (0..self.operand_count()).map(|index| (self.operand(index), other.operand(index)));
        if operands().any(|(a, b)| a.ty() != b.ty()) {
            return false;
        }
        let same = |fact: &dyn Fn(LLVMValueRef) -> u64| fact(self.raw) == fact(other.raw);
        if llvm!(LLVMCanValueUseFastMathFlags(self.raw)) != 0 && !same(&|it| llvm!(LLVMGetFastMathFlags(it)).into()) {
            return false;
        }
        // An immediate argument or a field's index cannot become a value that is computed.
        let same_constants = || operands().all(|(a, b)| a == b || !(a.is_constant() || b.is_constant()));
        match opcode {
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc => {
                same(&|it| llvm!(LLVMGetNSW(it)) as u64) && same(&|it| llvm!(LLVMGetNUW(it)) as u64)
            }
            LLVMUDiv | LLVMSDiv | LLVMLShr | LLVMAShr => same(&|it| llvm!(LLVMGetExact(it)) as u64),
            LLVMZExt | LLVMUIToFP => same(&|it| llvm!(LLVMGetNNeg(it)) as u64),
            LLVMOr => self.is_disjoint() == other.is_disjoint(),
            LLVMICmp => self.predicate() == other.predicate() && same(&|it| llvm!(LLVMGetICmpSameSign(it)) as u64),
            LLVMFCmp => same(&|it| llvm!(LLVMGetFCmpPredicate(it)) as u64),
            LLVMGetElementPtr => {
                same(&|it| llvm!(LLVMGetGEPSourceElementType(it)) as u64)
                    && same(&|it| llvm!(LLVMGEPGetNoWrapFlags(it)).into())
                    && (self.operand_count() == 2 || same_constants())
            }
            LLVMShuffleVector => (0..llvm!(LLVMGetNumMaskElements(self.raw)))
                .all(|index| same(&|it| llvm!(LLVMGetMaskValue(it, index)) as u64)),
            LLVMExtractElement => self.operand(1) == other.operand(1),
            LLVMInsertElement => self.operand(2) == other.operand(2),
            LLVMCall => {
                let same_promises = |place| self.call_site_attributes(place) == other.call_site_attributes(place);
                self.called() == other.called()
                    && same_constants()
                    && (0..=self.operand_count() as u32).all(same_promises)
            }
            _ => true,
        }
    }

    /// Those of a call's result at place 0, and of its arguments from 1 on.
    fn call_site_attributes(self, place: u32) -> Vec<LLVMAttributeRef> {
        let mut attributes = vec![std::ptr::null_mut(); llvm!(LLVMGetCallSiteAttributeCount(self.raw, place)) as usize];
        llvm!(LLVMGetCallSiteAttributes(self.raw, place, attributes.as_mut_ptr()));
        attributes
    }
}
