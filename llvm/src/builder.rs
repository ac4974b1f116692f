//! Where a unit builds, and one method for each instruction that it can build there.

use crate::strings::UNNAMED;
use crate::{Block, I8, I32, Ty, Unit, Value};
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAtomicOrdering, LLVMAtomicRMWBinOp, LLVMIntPredicate, LLVMOpcode, LLVMRealPredicate};

/// An ordering, and AMDGPU's name for the threads among which it holds.
#[derive(Clone, Copy)]
pub struct Atomicity(pub LLVMAtomicOrdering, pub &'static str);

impl Unit {
    /// The block being built.
    pub fn current_block(&self) -> Block<'_> {
        self.wrap_block(llvm!(LLVMGetInsertBlock(self.builder)))
    }

    /// A new block in the function being built.
    pub fn new_block(&self) -> Block<'_> {
        self.add_block(self.current_block().function())
    }

    /// Goes on building at the end of a block.
    pub fn enter(&self, block: Block<'_>) {
        llvm!(LLVMPositionBuilderAtEnd(self.builder, self.own_block(block)));
    }

    /// Goes on building before an instruction, and on its line.
    pub fn enter_before(&self, instruction: Value<'_>) {
        self.own(instruction);
        llvm!(LLVMPositionBuilderBefore(self.builder, instruction.raw_instruction()));
        self.on_line_of(instruction);
    }

    /// Goes on building after an instruction and any phis beside it, and on its line.
    pub fn enter_after(&self, instruction: Value<'_>) {
        let is_phi = instruction.is(LLVMOpcode::LLVMPHI);
        let next = if is_phi { instruction.block().map(Block::start) } else { instruction.next() };
        self.enter_before(next.expect("nothing follows a terminator"));
        self.on_line_of(instruction);
    }

    /// Room on the stack, reserved at the start of the function being built.
    pub fn slot(&self, ty: Ty) -> Value<'_> {
        let entry = self.own_block(self.current_block().function().entry());
        let builder = llvm!(LLVMCreateBuilderInContext(self.context));
        llvm!(LLVMPositionBuilder(builder, entry, llvm!(LLVMGetFirstInstruction(entry))));
        let slot = llvm!(LLVMBuildAlloca(builder, self.raw_type(ty), UNNAMED));
        llvm!(LLVMDisposeBuilder(builder));
        self.wrap(slot)
    }

    /// Room on the stack, reserved here and now.
    pub fn reserve<'u>(&'u self, bytes: Value<'u>) -> Value<'u> {
        self.wrap(llvm!(LLVMBuildArrayAlloca(self.builder, self.raw_type(I8), self.own(bytes), UNNAMED)))
    }

    /// Ends the block with a branch that is always taken.
    pub fn jump(&self, to: Block<'_>) {
        llvm!(LLVMBuildBr(self.builder, self.own_block(to)));
    }

    /// Ends the block with a return.
    pub fn ret(&self, value: Option<Value<'_>>) {
        match value {
            Some(value) => llvm!(LLVMBuildRet(self.builder, self.own(value))),
            None => llvm!(LLVMBuildRetVoid(self.builder)),
        };
    }

    /// Ends a block that no thread comes to the end of.
    pub fn unreachable(&self) {
        llvm!(LLVMBuildUnreachable(self.builder));
    }

    /// A phi with no operands yet: see [`Value::add_incoming`].
    pub fn phi(&self, ty: Ty) -> Value<'_> {
        self.wrap(llvm!(LLVMBuildPhi(self.builder, self.raw_type(ty), UNNAMED)))
    }

    /// Orders the accesses before it and after it.
    pub fn fence(&self, Atomicity(ordering, scope): Atomicity) {
        llvm!(LLVMBuildFenceSyncScope(self.builder, ordering, self.scope(scope), UNNAMED));
    }

    pub(crate) fn scope(&self, name: &str) -> u32 {
        llvm!(LLVMGetSyncScopeID(self.context, name.as_ptr().cast(), name.len()))
    }

    pub(crate) fn call_raw<'u>(&'u self, ty: LLVMTypeRef, callee: LLVMValueRef, arguments: &[Value<'u>]) -> Value<'u> {
        let mut arguments = self.own_all(arguments);
        self.wrap(llvm!(LLVMBuildCall2(
            self.builder,
            ty,
            callee,
            arguments.as_mut_ptr(),
            arguments.len() as u32,
            UNNAMED
        )))
    }

    /// Calls an intrinsic; `overloads` are the types that its full name spells out.
    pub fn intrinsic<'u>(&'u self, name: &str, overloads: &[Ty], arguments: &[Value<'u>]) -> Value<'u> {
        let mut types = self.raw_types(overloads);
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert_ne!(id, 0, "LLVM has no intrinsic {name}");
        self.wrap(llvm!(LLVMGetIntrinsicDeclaration(self.module, id, types.as_mut_ptr(), types.len()))).call(arguments)
    }
}

impl<'u> Value<'u> {
    /// Builds one instruction from the handles of other values.
    fn build<const N: usize>(
        self,
        others: [Self; N],
        instruction: impl FnOnce(LLVMBuilderRef, [LLVMValueRef; N]) -> LLVMValueRef,
    ) -> Self {
        self.unit.wrap(instruction(self.unit.builder, others.map(|other| self.unit.own(other))))
    }

    /// Moves an instruction to where the unit is building. It keeps its line.
    pub fn move_here(self) {
        let line = llvm!(LLVMInstructionGetDebugLoc(self.raw_instruction()));
        llvm!(LLVMInstructionRemoveFromParent(self.raw));
        llvm!(LLVMInsertIntoBuilder(self.unit.builder, self.raw));
        llvm!(LLVMInstructionSetDebugLoc(self.raw, line));
    }

    /// Builds a copy of an instruction, with other operands.
    pub fn copy_with(self, operands: &[Self]) -> Self {
        let copy = self.unit.wrap(llvm!(LLVMInstructionClone(self.raw_instruction())));
        llvm!(LLVMInstructionSetDebugLoc(copy.raw, llvm!(LLVMGetCurrentDebugLocation2(self.unit.builder))));
        llvm!(LLVMInsertIntoBuilder(self.unit.builder, copy.raw));
        operands.iter().enumerate().for_each(|(index, &operand)| copy.set_operand(index, operand));
        copy
    }

    pub(crate) fn binary(self, opcode: LLVMOpcode, other: Self) -> Self {
        self.build([other], |builder, [other]| llvm!(LLVMBuildBinOp(builder, opcode, self.raw, other, UNNAMED)))
    }

    pub(crate) fn negate_float(self) -> Self {
        self.build([], |builder, []| llvm!(LLVMBuildFNeg(builder, self.raw, UNNAMED)))
    }

    /// One of LLVM's conversions, and nothing else.
    pub fn cast(self, opcode: LLVMOpcode, to: Ty) -> Self {
        self.build([], |builder, []| llvm!(LLVMBuildCast(builder, opcode, self.raw, self.unit.raw_type(to), UNNAMED)))
    }

    pub(crate) fn compare_ints(self, predicate: LLVMIntPredicate, other: Self) -> Self {
        self.build([other], |builder, [other]| llvm!(LLVMBuildICmp(builder, predicate, self.raw, other, UNNAMED)))
    }

    /// A comparison that says what a NaN gives.
    pub fn compare_floats(self, predicate: LLVMRealPredicate, other: Self) -> Self {
        self.build([other], |builder, [other]| llvm!(LLVMBuildFCmp(builder, predicate, self.raw, other, UNNAMED)))
    }

    /// `yes` where this is true, and else `no`.
    pub fn select(self, yes: Self, no: Self) -> Self {
        self.build([yes, no], |builder, [yes, no]| llvm!(LLVMBuildSelect(builder, self.raw, yes, no, UNNAMED)))
    }

    /// Turns poison into some fixed value.
    pub fn freeze(self) -> Self {
        self.build([], |builder, []| llvm!(LLVMBuildFreeze(builder, self.raw, UNNAMED)))
    }

    /// An element of a vector; a scalar is its own element 0.
    pub fn element(self, index: u32) -> Self {
        if self.ty().lanes() == 1 { self } else { self.element_at(self.unit.int(I32, index)) }
    }

    /// An element of a vector, at an index that is computed.
    pub fn element_at(self, index: Self) -> Self {
        self.build([index], |builder, [index]| llvm!(LLVMBuildExtractElement(builder, self.raw, index, UNNAMED)))
    }

    /// A vector with one element changed.
    pub fn with_element(self, index: u32, element: Self) -> Self {
        self.with_element_at(self.unit.int(I32, index), element)
    }

    /// The same, at an index that is computed.
    pub fn with_element_at(self, index: Self, element: Self) -> Self {
        self.build([index, element], |builder, [index, element]| {
            llvm!(LLVMBuildInsertElement(builder, self.raw, element, index, UNNAMED))
        })
    }

    /// A field of a struct.
    pub fn field(self, index: u32) -> Self {
        self.build([], |builder, []| llvm!(LLVMBuildExtractValue(builder, self.raw, index, UNNAMED)))
    }

    /// A struct with one field changed.
    pub fn with_field(self, index: u32, field: Self) -> Self {
        self.build([field], |builder, [field]| llvm!(LLVMBuildInsertValue(builder, self.raw, field, index, UNNAMED)))
    }

    /// A pointer moved by a number of bytes, with no promise that it stays inside its object.
    pub(crate) fn displace(self, bytes: Self) -> Self {
        self.build([bytes], |builder, [mut bytes]| {
            llvm!(LLVMBuildGEP2(builder, self.unit.raw_type(I8), self.raw, &mut bytes, 1, UNNAMED))
        })
    }

    /// Loads from this pointer, aligned as the type is.
    pub fn load(self, ty: Ty) -> Self {
        self.build([], |builder, []| llvm!(LLVMBuildLoad2(builder, self.unit.raw_type(ty), self.raw, UNNAMED)))
    }

    /// Stores to this pointer, and gives the instruction.
    pub fn store(self, value: Self) -> Self {
        self.build([value], |builder, [value]| llvm!(LLVMBuildStore(builder, value, self.raw)))
    }

    /// An atomic read-modify-write, which gives the old value.
    pub fn modify(self, operation: LLVMAtomicRMWBinOp, value: Self, Atomicity(ordering, scope): Atomicity) -> Self {
        self.build([value], |builder, [value]| {
            llvm!(LLVMBuildAtomicRMWSyncScope(builder, operation, self.raw, value, ordering, self.unit.scope(scope)))
        })
    }

    /// An atomic compare-and-swap, which gives the old value.
    pub fn swap_if(self, expected: Self, new: Self, Atomicity(ordering, scope): Atomicity) -> Self {
        use LLVMAtomicOrdering::*;
        let failure = match ordering {
            LLVMAtomicOrderingRelease => LLVMAtomicOrderingMonotonic,
            LLVMAtomicOrderingAcquireRelease => LLVMAtomicOrderingAcquire,
            other => other,
        };
        let scope = self.unit.scope(scope);
        let pair = self.build([expected, new], |builder, [expected, new]| {
            llvm!(LLVMBuildAtomicCmpXchgSyncScope(builder, self.raw, expected, new, ordering, failure, scope))
        });
        pair.field(0)
    }

    /// Calls this function.
    pub fn call(self, arguments: &[Self]) -> Self {
        let call = self.unit.call_raw(llvm!(LLVMGlobalGetValueType(self.raw_function())), self.raw, arguments);
        llvm!(LLVMSetInstructionCallConv(call.raw, llvm!(LLVMGetFunctionCallConv(self.raw))));
        call
    }

    /// Ends the block with a branch on this condition.
    pub fn branch(self, yes: Block<'u>, no: Block<'u>) {
        let unit = self.unit;
        llvm!(LLVMBuildCondBr(unit.builder, self.raw, unit.own_block(yes), unit.own_block(no)));
    }

    /// Ends the block with a branch on this integer.
    pub fn switch(self, cases: &[(u64, Block<'u>)], otherwise: Block<'u>) {
        let unit = self.unit;
        let switch = llvm!(LLVMBuildSwitch(unit.builder, self.raw, unit.own_block(otherwise), cases.len() as u32));
        for &(value, block) in cases {
            llvm!(LLVMAddCase(switch, unit.int(self.ty(), value).raw, unit.own_block(block)));
        }
    }
}
