//! Values that the back end surely takes to differ from lane to lane, and so keeps in vector registers.

use rustc_hash::FxHashSet;
use splice_llvm::{LLVMOpcode, Value};

/// The intrinsics whose result is the same in all lanes, whatever their operands.
const UNIFORM: [&str; 7] = [
    "llvm.amdgcn.ballot",
    "llvm.amdgcn.fcmp",
    "llvm.amdgcn.icmp",
    "llvm.amdgcn.readfirstlane",
    "llvm.amdgcn.readlane",
    "llvm.amdgcn.s.",
    "llvm.amdgcn.wave.",
];

/// Those that are computed from `sources`, which vary themselves.
pub(crate) fn varying_with(sources: Vec<Value<'_>>) -> FxHashSet<Value<'_>> {
    let passes_on = |user: &Value<'_>| {
        !user.is(LLVMOpcode::LLVMCall) || user.is_assembly() || user.calls("llvm.") && !user.calls_any(&UNIFORM)
    };
    let mut found: FxHashSet<_> = sources.iter().copied().collect();
    let mut pending = sources;
    while let Some(value) = pending.pop() {
        pending.extend(value.users().into_iter().filter(passes_on).filter(|&user| found.insert(user)));
    }
    found
}
