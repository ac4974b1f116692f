//! Loads, stores, fences and address conversions.

use super::Lowering;
use super::variables;
use splice_llvm::LLVMAtomicOrdering::*;
use splice_llvm::{Atomicity, I1, Linkage, Memory, Ty, Value};
use splice_ptx::{Access, MemoryScope, Order, Space, VarId};

const IS_CONSTANT: &str = "pointer.is.constant";

/// PTX's order and scope in AMDGPU's terms. A volatile access is a relaxed one of the whole system.
pub(super) fn atomicity(order: Order, scope: MemoryScope) -> Atomicity {
    let ordering = match order {
        Order::Weak | Order::Volatile | Order::Relaxed => LLVMAtomicOrderingMonotonic,
        Order::Acquire => LLVMAtomicOrderingAcquire,
        Order::Release => LLVMAtomicOrderingRelease,
        Order::AcqRel => LLVMAtomicOrderingAcquireRelease,
        Order::Sc => LLVMAtomicOrderingSequentiallyConsistent,
    };
    let scope = match scope {
        _ if order == Order::Volatile => "",
        MemoryScope::Cta | MemoryScope::Cluster => "workgroup",
        MemoryScope::Gpu => "agent",
        MemoryScope::Sys => "",
    };
    Atomicity(ordering, scope)
}

/// `cvta`. Global and constant addresses are generic ones already, but the casts tell later steps where they point.
pub(super) fn convert_address(address: Value<'_>, memory: Memory, from_generic: bool) -> Value<'_> {
    match (memory.address().bits(), from_generic) {
        (64, _) => address.to_pointer(memory),
        (_, true) => address.to_pointer(Memory::FLAT).view(Ty::Pointer(memory)),
        (_, false) => address.to_pointer(memory).view(Ty::Pointer(Memory::FLAT)),
    }
}

/// A pointer that can only be to shared memory, as one.
pub(super) fn in_shared(pointer: Value<'_>) -> Value<'_> {
    match pointer.ty() {
        Ty::Pointer(Memory::FLAT | Memory::LDS) => pointer.view(Ty::Pointer(Memory::LDS)),
        _ => pointer.to_word().to_pointer(Memory::LDS),
    }
}

/// Whether other threads may see the access, and it has to behave accordingly.
fn is_strong(access: Access, pointer: Value<'_>) -> bool {
    access.order != Order::Weak && !matches!(pointer.ty(), Ty::Pointer(Memory::PRIVATE | Memory::CONSTANT))
}

/// LLVM's atomic accesses are of at most this many bytes; a wider one is volatile, with a fence beside it.
const WIDEST_ATOMIC: u32 = 8;

impl<'u> Lowering<'u> {
    pub(super) fn load(&self, access: Access, pointer: Value<'u>) -> Vec<Value<'u>> {
        let (ty, bytes) = (Ty::Int(access.ty.bits(), access.count.into()), access.bytes());
        let value = if !is_strong(access, pointer) {
            let load = pointer.load(ty).aligned(bytes);
            if access.read_only { load.note("invariant.load", &[]) } else { load }
        } else if bytes <= WIDEST_ATOMIC {
            pointer.load(Ty::int(8 * bytes)).aligned(bytes).atomic(atomicity(access.order, access.scope)).view(ty)
        } else {
            let value = pointer.load(ty).aligned(bytes).volatile();
            self.fence(access.order, access.scope);
            value
        };
        value.elements()
    }

    pub(super) fn store(&self, access: Access, pointer: Value<'u>, elements: &[Value<'u>]) {
        let (value, bytes) = (self.unit.vector(elements), access.bytes());
        if !is_strong(access, pointer) {
            pointer.store(value).aligned(bytes);
        } else if bytes <= WIDEST_ATOMIC {
            pointer.store(value.to_word()).aligned(bytes).atomic(atomicity(access.order, access.scope));
        } else {
            self.fence(access.order, access.scope);
            pointer.store(value).aligned(bytes).volatile();
        }
    }

    pub(super) fn fence(&self, order: Order, scope: MemoryScope) {
        if order > Order::Relaxed {
            self.unit.fence(atomicity(order, scope));
        }
    }

    pub(super) fn is_in_space(&self, space: Space, address: Value<'u>) -> Value<'u> {
        let (unit, pointer) = (self.unit, address.to_pointer(Memory::FLAT));
        match space {
            Space::Shared => unit.intrinsic("llvm.amdgcn.is.shared", &[], &[pointer]),
            Space::Local => unit.intrinsic("llvm.amdgcn.is.private", &[], &[pointer]),
            Space::Const => {
                let test = unit.function(IS_CONSTANT);
                test.unwrap_or_else(|| unit.add_function(IS_CONSTANT, I1, &[pointer.ty()])).call(&[pointer])
            }
            Space::Param => match self.survey.calls.functions.first() {
                Some(&kernel) => is_within(pointer, self.parameter_block(), self.module.parameter_layout(kernel).1),
                None => unit.bool(false),
            },
            Space::Global | Space::Generic => {
                let others = [Space::Shared, Space::Local, Space::Const];
                others.into_iter().fold(unit.bool(true), |so_far, other| so_far & !self.is_in_space(other, address))
            }
        }
    }

    /// Defines the test for constant memory, if anything asked for it. It goes through all the constant variables, so
    /// with many of them it is not copied to each place that asks.
    pub(super) fn define_constant_test(&self) {
        const MOST_INLINED: usize = 16;
        let (unit, module) = (self.unit, self.module);
        let Some(function) = unit.function(IS_CONSTANT) else { return };
        let is_constant = |&id: &VarId| module[id].space == Space::Const && variables::is_data(&module[id]);
        let constants: Vec<VarId> = module.variable_ids().filter(is_constant).collect();
        function.set_linkage(Linkage::Internal);
        function.set_flag(if constants.len() > MOST_INLINED { "noinline" } else { "alwaysinline" });
        unit.enter(unit.add_block(function));
        let holds = |id| {
            is_within(function.parameter(0), variables::declare(unit, self.program, id), module[id].storage.size())
        };
        unit.ret(Some(constants.into_iter().fold(unit.bool(false), |found, id| found | holds(id))));
    }
}

fn is_within<'u>(pointer: Value<'u>, start: Value<'u>, size: u64) -> Value<'u> {
    (pointer.to_word() - start.to_word()).below(size)
}
