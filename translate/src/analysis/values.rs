//! Which bits of an integer may be set, and which values may differ between lanes.
//!
//! The bits are proven. Whether a value varies is a judgement, on which only speed may depend.

use rustc_hash::{FxHashMap, FxHashSet};
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Memory, Ty, Value};

pub(crate) struct Knowledge<'u> {
    /// The hardware's numbers of work-items are below these.
    work_items: [u32; 3],
    bits: FxHashMap<Value<'u>, u64>,
    varying: FxHashSet<Value<'u>>,
}

/// The bits that a type has, if it is an integer that is tracked.
fn width_mask(ty: Ty) -> Option<u64> {
    if let Ty::Int(bits @ ..=64, 1) = ty { Some(u64::MAX >> (64 - bits)) } else { None }
}

/// The bits of the multiples of `2^zeros` up to `greatest`.
fn multiples(zeros: u32, greatest: u64) -> u64 {
    u64::MAX.unbounded_shl(zeros) & u64::MAX.unbounded_shr(greatest.leading_zeros())
}

impl<'u> Knowledge<'u> {
    pub fn new(function: Value<'u>, work_items: [u32; 3]) -> Self {
        let mut this = Self { work_items, bits: FxHashMap::default(), varying: FxHashSet::default() };
        let instructions = function.instructions();
        this.find_bits(&instructions);
        let mut pending: Vec<_> = instructions.into_iter().filter(|&it| varies_of_itself(it)).collect();
        pending.extend(function.parameters().into_iter().filter(|_| !function.is_kernel()));
        while let Some(value) = pending.pop() {
            if !is_always_uniform(value) && this.varying.insert(value) {
                pending.extend(value.users());
            }
        }
        this
    }

    /// False for an instruction made since the analysis.
    pub fn varies(&self, value: Value<'u>) -> bool {
        self.varying.contains(&value)
    }

    /// The bits that may be set in an integer, which is also a bound on it.
    pub fn bits(&self, value: Value<'u>) -> u64 {
        let known = value.constant().or_else(|| self.bits.get(&value).copied());
        known.or(width_mask(value.ty())).unwrap_or(u64::MAX)
    }

    /// Starts from no bits and only adds some, so that a counter keeps the zeros that its start and its step share.
    fn find_bits(&mut self, instructions: &[Value<'u>]) {
        let mut pending: Vec<_> =
            instructions.iter().rev().copied().filter(|it| width_mask(it.ty()).is_some()).collect();
        self.bits = pending.iter().map(|&it| (it, 0)).collect();
        let mut visited = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let (old, again) = (self.bits[&value], !visited.insert(value));
            let mut new = old | self.derive(value);
            if again && new != old && value.is(LLVMPHI) {
                new = multiples(new.trailing_zeros(), u64::MAX);
            }
            new &= width_mask(value.ty()).unwrap_or_default();
            if new != old {
                self.bits.insert(value, new);
                pending.extend(value.users().into_iter().filter(|user| visited.contains(user)));
            }
        }
    }

    fn derive(&self, value: Value<'u>) -> u64 {
        let operands = value.operands();
        let bits = |index: usize| self.bits(operands[index]);
        let distance = || operands[1].constant().map(|it| it.min(64) as u32);
        let is_positive = || bits(0).unbounded_shr(operands[0].ty().bits() - 1) == 0;
        match value.opcode() {
            Some(LLVMAnd) => bits(0) & bits(1),
            Some(LLVMOr | LLVMXor) => bits(0) | bits(1),
            Some(LLVMAdd) if bits(0) & bits(1) == 0 => bits(0) | bits(1),
            Some(LLVMAdd) => multiples((bits(0) | bits(1)).trailing_zeros(), bits(0).saturating_add(bits(1))),
            Some(LLVMSub) => multiples((bits(0) | bits(1)).trailing_zeros(), u64::MAX),
            Some(LLVMMul) => {
                multiples(bits(0).trailing_zeros() + bits(1).trailing_zeros(), bits(0).saturating_mul(bits(1)))
            }
            Some(LLVMShl) => distance().map_or(u64::MAX, |by| bits(0).unbounded_shl(by)),
            Some(LLVMLShr) => distance().map_or(multiples(0, bits(0)), |by| bits(0).unbounded_shr(by)),
            Some(LLVMUDiv | LLVMURem) => multiples(0, bits(0)),
            Some(LLVMZExt | LLVMTrunc | LLVMFreeze) => bits(0),
            Some(LLVMSExt) if is_positive() => bits(0),
            Some(LLVMSExt) => multiples(bits(0).trailing_zeros(), u64::MAX),
            Some(LLVMSelect) => bits(1) | bits(2),
            Some(LLVMPHI) => (0..operands.len()).fold(0, |all, index| all | bits(index)),
            Some(LLVMCall) => match value.callee().map(Value::name).unwrap_or_default().strip_prefix("llvm.amdgcn.") {
                Some("workitem.id.x") => multiples(0, (self.work_items[0] - 1).into()),
                Some("workitem.id.y") => multiples(0, (self.work_items[1] - 1).into()),
                Some("workitem.id.z") => multiples(0, (self.work_items[2] - 1).into()),
                Some("mbcnt.lo" | "mbcnt.hi") => multiples(0, bits(1) + 32),
                Some("readfirstlane.i32") => bits(0),
                _ => u64::MAX,
            },
            _ => u64::MAX,
        }
    }
}

fn is_always_uniform(value: Value<'_>) -> bool {
    ["llvm.amdgcn.readlane", "llvm.amdgcn.readfirstlane", "llvm.amdgcn.ballot"].iter().any(|name| value.calls(name))
}

/// Whether it may differ between lanes that have the same operands.
fn varies_of_itself(instruction: Value<'_>) -> bool {
    match instruction.opcode() {
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => true,
        Some(LLVMLoad) => matches!(instruction.operands()[0].ty(), Ty::Pointer(Memory::FLAT | Memory::PRIVATE)),
        // Lanes that are still in a loop have gone round it equally often, but they may come to a join on any path.
        Some(LLVMPHI) => match instruction.operands()[..] {
            [a, b] => [a, b].iter().all(|next| next.is(LLVMPHI) || !next.operands().contains(&instruction)),
            ref others => others.len() > 1,
        },
        Some(LLVMCall) => {
            let name = instruction.callee().map(Value::name).unwrap_or_default();
            match name.strip_prefix("llvm.amdgcn.") {
                Some(rest) => !rest.starts_with("workgroup.id") && !rest.ends_with(".ptr"),
                None => !name.starts_with("llvm."),
            }
        }
        _ => false,
    }
}
