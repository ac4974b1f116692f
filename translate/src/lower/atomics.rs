//! `atom` and `red`.

use super::Lowering;
use super::memory::atomicity;
use crate::compute::{Sources, flush};
use splice_llvm::LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic;
use splice_llvm::LLVMAtomicRMWBinOp::{self, *};
use splice_llvm::{Atomicity, F32, I32, Memory, Ty, Value};
use splice_ptx::{Access, AtomOp, FloatMode, FloatOp, MemoryScope, Op, Type};

/// Replaces the integer at `pointer` by `change` of it, and gives the old one.
fn update<'u>(pointer: Value<'u>, ty: Ty, how: Atomicity, change: impl FnOnce(Value<'u>) -> Value<'u>) -> Value<'u> {
    let Atomicity(_, scope) = how;
    let first = pointer.load(ty).atomic(Atomicity(LLVMAtomicOrderingMonotonic, scope));
    let [old] = pointer.unit.repeat([first], |[expected]| {
        let found = pointer.swap_if(expected, change(expected).to_word(), how);
        ([found], found.differs(expected))
    });
    old
}

pub(super) fn on_integers(op: AtomOp, signed: bool) -> LLVMAtomicRMWBinOp {
    match op {
        AtomOp::And => LLVMAtomicRMWBinOpAnd,
        AtomOp::Or => LLVMAtomicRMWBinOpOr,
        AtomOp::Xor => LLVMAtomicRMWBinOpXor,
        AtomOp::Exch | AtomOp::Cas => LLVMAtomicRMWBinOpXchg,
        AtomOp::Add => LLVMAtomicRMWBinOpAdd,
        AtomOp::Inc => LLVMAtomicRMWBinOpUIncWrap,
        AtomOp::Dec => LLVMAtomicRMWBinOpUDecWrap,
        AtomOp::Min if signed => LLVMAtomicRMWBinOpMin,
        AtomOp::Min => LLVMAtomicRMWBinOpUMin,
        AtomOp::Max if signed => LLVMAtomicRMWBinOpMax,
        AtomOp::Max => LLVMAtomicRMWBinOpUMax,
    }
}

impl<'u> Lowering<'u> {
    /// A vector is atomic only element by element.
    pub(super) fn atomic(&self, op: AtomOp, access: Access, sources: &Sources<'u>) -> Vec<Value<'u>> {
        let element = |(index, &value): (u32, &Value<'u>)| {
            let pointer = sources[0].offset(index * access.ty.bytes());
            match op {
                AtomOp::Cas => pointer.swap_if(value, sources[2], atomicity(access.order, access.scope)),
                _ => self.modify(op, access, pointer, value),
            }
        };
        (0..).zip(sources.all(1)).map(element).collect()
    }

    fn modify(&self, op: AtomOp, access: Access, pointer: Value<'u>, value: Value<'u>) -> Value<'u> {
        let (ty, how) = (access.ty, atomicity(access.order, access.scope));
        let in_hardware = |operation, value| {
            let result = pointer.modify(operation, value, how);
            // Without this promise LLVM avoids the instructions that fail on memory behind PCIe.
            if access.scope == MemoryScope::Sys { result } else { result.note("amdgpu.no.fine.grained.memory", &[]) }
        };
        let operation = match op {
            AtomOp::Add if ty == Type::F32 && pointer.ty() != Ty::Pointer(Memory::LDS) => {
                return self
                    .add_flushing(pointer, value.view(F32), how, |value| in_hardware(LLVMAtomicRMWBinOpFAdd, value));
            }
            AtomOp::Add if ty.is_float() && ty.element() != Type::Bf16 => {
                let lanes = if ty.is_packed() { 2 } else { 1 };
                return in_hardware(LLVMAtomicRMWBinOpFAdd, value.view(Ty::Float(ty.element().bits(), lanes)));
            }
            AtomOp::Add | AtomOp::Min | AtomOp::Max if ty.is_float() => {
                let op = match op {
                    AtomOp::Add => FloatOp::Add,
                    AtomOp::Min => FloatOp::Min { nan: false, xorsign: false, abs: false },
                    _ => FloatOp::Max { nan: false, xorsign: false, abs: false },
                };
                let op = Op::Float { op, ty, mode: FloatMode::default() };
                return update(pointer, value.ty(), how, |old| {
                    self.operate(op, &Sources(vec![vec![old], vec![value]]), &[])[0]
                });
            }
            _ => on_integers(op, ty.is_signed()),
        };
        in_hardware(operation, value)
    }

    /// In global memory an f32 sum flushes subnormals, which AMD's does not. They cannot matter beside an addend
    /// that is not itself tiny, so only a tiny one takes the slow way.
    fn add_flushing(
        &self,
        pointer: Value<'u>,
        addend: Value<'u>,
        how: Atomicity,
        in_hardware: impl FnOnce(Value<'u>) -> Value<'u>,
    ) -> Value<'u> {
        let mut tiny = addend.abs().below(2f64.powi(-100));
        if pointer.ty() == Ty::Pointer(Memory::FLAT) {
            tiny = tiny & !self.unit.intrinsic("llvm.amdgcn.is.shared", &[], &[pointer]);
        }
        let exact = |old: Value<'u>| flush(flush(old.view(F32)) + flush(addend));
        let slowly = || {
            // Adding zero is common, and should not make threads retry.
            let current = read_as_update(pointer, how);
            exact(current)
                .to_word()
                .equals(current)
                .choose(|| [current], || [update(pointer, current.ty(), how, exact)])
        };
        // The usual way has one uniform branch, not taken. A lane that went the slow way then adds -0, which is nothing.
        let (unit, unused) = (self.unit, self.unit.undefined(I32));
        let any = unit.intrinsic("llvm.amdgcn.ballot", &[Ty::int(self.arithmetic.facts.wave_size)], &[tiny]).differs(0);
        let rarely = || [tiny.choose(slowly, || [unused])[0], addend.unless(tiny, -0.0)];
        let [old, rest] = any.apply("llvm.expect", &[unit.bool(false)]).choose(rarely, || [unused, addend]);
        tiny.select(old, in_hardware(rest).to_word())
    }
}

/// An atomic read with the order of an update, which may include a release.
fn read_as_update<'u>(pointer: Value<'u>, how: Atomicity) -> Value<'u> {
    pointer.modify(LLVMAtomicRMWBinOpOr, pointer.unit.zero(I32), how)
}
