//! `cp.async`. These targets copy through registers, so a run of copies issues all its loads before its first store,
//! and their latencies overlap. The run is complete at the next instruction that is neither a copy nor pure.

use crate::compute::Sources;
use splice_llvm::{I8, I32, LLVMOpcode, Ty, Value};

/// How much of its source a copy reads. The rest arrives as zeros.
#[derive(Clone, Copy, PartialEq)]
enum Extent<'u> {
    Whole,
    /// All of it where the condition has this value, else nothing.
    Where(Value<'u>, bool),
    Bytes(Value<'u>),
}

pub(super) struct AsyncCopy<'u> {
    to: Value<'u>,
    from: Value<'u>,
    bytes: u32,
    extent: Extent<'u>,
    line: u32,
}

impl<'u> AsyncCopy<'u> {
    pub fn new(sources: &Sources<'u>, line: u32) -> Self {
        let bytes = sources.constant(2) as u32;
        let extent = sources.optional(3).map_or(Extent::Whole, |size| Extent::of(size, bytes.into()));
        Self { to: sources[0], from: sources[1], bytes, extent, line }
    }

    fn ty(&self) -> Ty {
        I32.times(self.bytes / 4)
    }

    fn whole(&self) -> Value<'u> {
        self.from.load(self.ty()).aligned(self.bytes)
    }

    fn fetch(&self) -> Value<'u> {
        let unit = self.from.unit;
        let (whole, zero) = (|| [self.whole()], || [unit.zero(self.ty())]);
        let part = |size: Value<'u>| {
            let [_, gathered] = unit.repeat([size, unit.zero(Ty::int(8 * self.bytes))], |[left, gathered]| {
                let byte = self.from.offset(left - 1).load(I8).to_width(8 * self.bytes);
                ([left - 1, (gathered << 8) | byte], left.above(1))
            });
            [gathered.view(self.ty())]
        };
        let [value] = match self.extent {
            Extent::Whole => whole(),
            Extent::Where(condition, true) => condition.choose(whole, zero),
            Extent::Where(condition, false) => condition.choose(zero, whole),
            Extent::Bytes(size) => {
                size.at_least(self.bytes).choose(whole, || size.equals(0).choose(zero, || part(size)))
            }
        };
        value
    }
}

impl<'u> Extent<'u> {
    /// From the last operand: a size, or a predicate that says to ignore the source.
    fn of(size: Value<'u>, bytes: u64) -> Self {
        if size.ty().bits() == 1 {
            return Self::Where(size, false);
        }
        match size.operands()[..] {
            _ if size.constant() == Some(bytes) => Self::Whole,
            [condition, yes, no] if size.opcode() == Some(LLVMOpcode::LLVMSelect) => {
                match [yes, no].map(Value::constant) {
                    sizes if sizes == [Some(bytes), Some(0)] => Self::Where(condition, true),
                    sizes if sizes == [Some(0), Some(bytes)] => Self::Where(condition, false),
                    _ => Self::Bytes(size),
                }
            }
            _ => Self::Bytes(size),
        }
    }
}

/// Performs a run of copies. `at` names the source line of what is built next.
pub(super) fn perform<'u>(copies: &[AsyncCopy<'u>], at: impl Fn(u32)) {
    let each = |value: &dyn Fn(&AsyncCopy<'u>) -> Value<'u>| {
        let values: Vec<_> = copies.iter().inspect(|copy| at(copy.line)).map(value).collect();
        for (copy, value) in copies.iter().zip(values) {
            at(copy.line);
            copy.to.store(value).aligned(copy.bytes);
        }
        []
    };
    let shared = copies.first().filter(|first| copies.len() > 1 && copies.iter().all(|it| it.extent == first.extent));
    let [] = match shared.map(|first| first.extent) {
        // One branch serves all. The side of the zeros must not look empty, or LLVM would clear the registers before
        // the branch, on both.
        Some(Extent::Where(condition, wanted)) => (if wanted { condition } else { !condition }).choose(
            || each(&AsyncCopy::whole),
            || {
                let [] = each(&|copy| condition.unit.zero(copy.ty()));
                condition.unit.pretend_to_store();
                []
            },
        ),
        _ => each(&AsyncCopy::fetch),
    };
}
