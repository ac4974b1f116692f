//! What an instruction may do to memory.

use crate::{Memory, Ty, Value};
use llvm_sys::LLVMOpcode::*;

/// In the bits of LLVM's attribute `memory`: two for each kind of location, read and then write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects(pub(crate) u64);

impl Effects {
    /// Neither reads nor writes.
    pub const NONE: Self = Self(0);
    const READ: Self = Self(0x5555_5555);
    const WRITE: Self = Self(Self::READ.0 << 1);
    const ANY: Self = Self(Self::READ.0 | Self::WRITE.0);
    /// On state that has no address, such as a barrier's.
    pub(crate) const HIDDEN: Self = Self(0b1100);

    /// Whether anything may be read.
    pub fn reads(self) -> bool {
        self.0 & Self::READ.0 != 0
    }

    /// Whether anything may be written.
    pub fn writes(self) -> bool {
        self.0 & Self::WRITE.0 != 0
    }

    /// The part that concerns memory which a program can address.
    pub fn visible(self) -> Self {
        Self(self.0 & !Self::HIDDEN.0)
    }
}

impl Value<'_> {
    /// What this may do to memory.
    ///
    /// A load of what never changes does nothing. A volatile or atomic load, and a fence, count as writes too, since
    /// other accesses must not pass them. A call with no result is there for some effect, if only a hidden one.
    pub fn effects(self) -> Effects {
        match self.opcode() {
            Some(LLVMLoad) if self.is_plain_access() => {
                let is_fixed = self.operand(0).ty() == Ty::Pointer(Memory::CONSTANT) || self.has_note("invariant.load");
                if is_fixed { Effects::NONE } else { Effects::READ }
            }
            Some(LLVMStore) => Effects::WRITE,
            Some(LLVMLoad | LLVMFence | LLVMAtomicRMW | LLVMAtomicCmpXchg) => Effects::ANY,
            Some(LLVMCall) => {
                let stated = self.call_flags("memory").fold(Effects::ANY.0, |all, limit| all & limit);
                Effects(if self.ty() == Ty::Void { stated | Effects::HIDDEN.0 } else { stated })
            }
            _ => Effects::NONE,
        }
    }
}
