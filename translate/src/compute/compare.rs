//! Comparisons and tests.

use super::bits::join;
use super::{Arithmetic, Sources, float};
use splice_llvm::{I32, LLVMRealPredicate::*, Ty, Value};
use splice_ptx::{Compare, Comparison, FloatClass, Type};

pub(super) fn compare_integers<'u>(compare: Compare, a: Value<'u>, b: Value<'u>, signed: bool) -> Value<'u> {
    match compare {
        Compare::Eq => a.equals(b),
        Compare::Lt => a.less(b, signed),
        Compare::Le => a.at_most(b, signed),
        Compare::Gt => b.less(a, signed),
        Compare::Ge => b.at_most(a, signed),
        _ => a.differs(b),
    }
}

pub(super) fn classify(class: FloatClass, value: Value<'_>) -> Value<'_> {
    // The masks of `llvm.is.fpclass`.
    const NAN: u32 = 0x003;
    const INFINITE: u32 = 0x204;
    const NORMAL: u32 = 0x108;
    const SUBNORMAL: u32 = 0x090;
    const ZERO: u32 = 0x060;
    let classes = match class {
        FloatClass::Finite => NORMAL | SUBNORMAL | ZERO,
        FloatClass::Infinite => INFINITE,
        FloatClass::Number => INFINITE | NORMAL | SUBNORMAL | ZERO,
        FloatClass::NotANumber => NAN,
        // PTX counts the zeros as normal.
        FloatClass::Normal => NORMAL | ZERO,
        FloatClass::Subnormal => SUBNORMAL,
    };
    value.apply("llvm.is.fpclass", &[value.unit.int(I32, classes)])
}

impl<'u> Arithmetic<'u> {
    /// One answer for each lane of the type.
    fn compare(self, Comparison { compare, ftz, ty, .. }: Comparison, sources: &Sources<'u>) -> Vec<Value<'u>> {
        if !ty.is_float() {
            return vec![compare_integers(compare, sources[0], sources[1], ty.is_signed())];
        }
        let predicate = match compare {
            Compare::Eq => LLVMRealOEQ,
            Compare::Ne => LLVMRealONE,
            Compare::Lt => LLVMRealOLT,
            Compare::Le => LLVMRealOLE,
            Compare::Gt => LLVMRealOGT,
            Compare::Ge => LLVMRealOGE,
            Compare::Equ => LLVMRealUEQ,
            Compare::Neu => LLVMRealUNE,
            Compare::Ltu => LLVMRealULT,
            Compare::Leu => LLVMRealULE,
            Compare::Gtu => LLVMRealUGT,
            Compare::Geu => LLVMRealUGE,
            Compare::Num => LLVMRealORD,
            Compare::Nan => LLVMRealUNO,
        };
        let [a, b] = [0, 1].map(|slot| self.flush_source(float::read(ty, sources[slot]), ftz));
        a.compare_floats(predicate, b).elements()
    }

    /// `p` and `q`: a packed type's two answers, or else the answer and its opposite.
    pub(super) fn set_predicates(self, comparison: Comparison, sources: &Sources<'u>) -> [Value<'u>; 2] {
        let answers = self.compare(comparison, sources);
        let pair = [answers[0], answers.get(1).copied().unwrap_or_else(|| !answers[0])];
        pair.map(|answer| comparison.combine.map_or(answer, |op| join(op, answer, sources[2])))
    }

    pub(super) fn set(self, comparison: Comparison, to: Type, sources: &Sources<'u>) -> Value<'u> {
        let lanes = if comparison.ty.is_packed() { 2 } else { 1 };
        let truth = match to.element() {
            Type::F16 => 0x3c00,
            Type::Bf16 => 0x3f80,
            Type::F32 => 0x3f80_0000,
            _ => -1,
        };
        let truth = self.unit.int(Ty::int(to.bits() / lanes), truth);
        let answers = self.set_predicates(comparison, sources).map(|answer| answer.select(truth, truth.like(0)));
        self.unit.vector(&answers[..lanes as usize])
    }

    pub(super) fn select_by_sign(self, by: Type, ftz: bool, sources: &Sources<'u>) -> Value<'u> {
        let first = match by {
            Type::F32 => self.flush_source(float::read(by, sources[2]), ftz).at_least(0.0),
            _ => !sources[2].is_negative(),
        };
        first.select(sources[0], sources[1])
    }
}
