//! Inline assembly, and the empty statements that keep LLVM from looking through a value.

use crate::{Effects, I32, LLVMOpcode, Memory, Ty, Unit, Value};
use llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT as DIALECT;

impl Unit {
    fn inline<'u>(&'u self, text: &str, rules: &str, result: Ty, operands: &[Value<'u>]) -> Value<'u> {
        let ty = self.function_type(result, &operands.iter().map(|operand| operand.ty()).collect::<Vec<_>>());
        let (start, rules_start, kept) = (text.as_ptr().cast(), rules.as_ptr().cast(), (result == Ty::Void).into());
        let code = llvm!(LLVMGetInlineAsm(ty, start, text.len(), rules_start, rules.len(), kept, 0, DIALECT, 0));
        self.call_raw(ty, code, operands)
    }

    /// Inline assembly that only computes a result from its operands, all in vector registers.
    pub fn assemble<'u>(&'u self, text: &str, result: Ty, operands: &[Value<'u>]) -> Value<'u> {
        self.inline(text, &format!("=v{}", ",v".repeat(operands.len())), result, operands).limit_effects(Effects::NONE)
    }

    /// No instruction, but a store to the back end. Alias analysis knows that it changes nothing that we load.
    pub fn pretend_to_store(&self) {
        self.inline("", "~{memory}", Ty::Void, &[]).limit_effects(Effects::HIDDEN);
    }
}

impl Value<'_> {
    /// The same value at no cost, with nothing known of it. `class` is `s` or `v`, the registers that hold it.
    pub fn hidden(self, class: char) -> Self {
        self.unit.inline("", &format!("={class},0"), self.ty(), &[self]).limit_effects(Effects::NONE)
    }

    /// Whether this is a piece of inline assembly, such as a [hidden](Self::hidden) value.
    pub fn is_assembly(self) -> bool {
        let is_call = self.is_instruction() && self.is(LLVMOpcode::LLVMCall);
        is_call && !llvm!(LLVMIsAInlineAsm(llvm!(LLVMGetCalledValue(self.raw)))).is_null()
    }

    /// Makes all users of an instruction see it [hidden](Self::hidden) in vector registers, from `place` on.
    pub fn hide(self, place: Self) -> Self {
        self.unit.enter_before(place);
        self.interpose(self.hidden('v'))
    }

    /// The same integer at no cost, such that what is computed from it stays in this block. The back end matches
    /// a pattern only within one block, and would first move its parts out of loops or share them between blocks.
    pub fn pinned(self) -> Self {
        let (unit, text) = (self.unit, self.unit.zero(Ty::Pointer(Memory::FLAT)));
        unit.intrinsic("llvm.annotation", &[self.ty(), text.ty()], &[self, text, text, unit.zero(I32)]).freeze()
    }
}
