//! A global address as a sum: a base, what all lanes add to it, what each lane adds, and a constant.

use super::Knowledge;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{I32, I64, Value};

/// Index arithmetic is shallow, and a sum of sums grows fast.
const DEEPEST: u32 = 6;
/// Lane offsets stay below this, which leaves room for a constant within 31 bits.
const MOST_OFFSET: u64 = 1 << 30;

/// An integer, extended to 64 bits and scaled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Term<'u> {
    pub value: Value<'u>,
    pub signed: bool,
    pub scale: i64,
}

pub(crate) struct Address<'u> {
    pub base: Value<'u>,
    pub uniform: Vec<Term<'u>>,
    pub varying: Vec<Term<'u>>,
    pub constant: i64,
}

impl<'u> Address<'u> {
    pub fn at(base: Value<'u>) -> Self {
        Self { base, uniform: Vec::new(), varying: Vec::new(), constant: 0 }
    }

    /// Looks through the `getelementptr`s that vary. `split` also takes 32-bit sums apart, where they cannot wrap.
    pub fn of(pointer: Value<'u>, knowledge: &Knowledge<'u>, split: bool) -> Self {
        let mut address = Self::at(pointer);
        (0..DEEPEST).all(|_| knowledge.varies(address.base) && address.peel(knowledge, split));
        address
    }

    /// Moves the base's last offset into the sum, if it has one.
    pub fn peel(&mut self, knowledge: &Knowledge<'u>, split: bool) -> bool {
        let Some(stride) = self.base.stride() else { return false };
        let operands = self.base.operands();
        self.base = operands[0];
        self.add(Term { value: operands[1], signed: true, scale: stride as i64 }, knowledge, split, 0);
        true
    }

    fn add(&mut self, term: Term<'u>, knowledge: &Knowledge<'u>, split: bool, depth: u32) {
        let Term { value, signed, scale } = term;
        let (operands, width) = (value.operands(), value.ty().bits());
        if let Some(constant) = value.constant() {
            let unused = if signed { 64 - width } else { 0 };
            self.constant = self.constant.wrapping_add(((constant << unused) as i64 >> unused).wrapping_mul(scale));
            return;
        }
        if !knowledge.varies(value) {
            return self.uniform.push(term);
        }
        let bits = |index: usize| knowledge.bits(operands[index]);
        let part = |index: usize, by: i64| Term { value: operands[index], signed, scale: scale.wrapping_mul(by) };
        let is_sum = || value.is_disjoint() || bits(0) & bits(1) == 0;
        let separates = || operands.iter().any(|&it| it.constant().is_some() || split && !knowledge.varies(it));
        let parts = match (value.opcode().filter(|_| depth < DEEPEST), operands.get(1).and_then(|it| it.constant())) {
            (Some(LLVMOr | LLVMAdd), _) if is_sum() && (width == 64 || separates()) => {
                vec![part(0, 1), part(1, 1)]
            }
            _ if width != 64 => Vec::new(),
            (Some(LLVMAdd), _) => vec![part(0, 1), part(1, 1)],
            (Some(LLVMSub), _) => vec![part(0, 1), part(1, -1)],
            (Some(LLVMMul), Some(factor)) => vec![part(0, factor as i64)],
            (Some(LLVMShl), Some(distance @ ..64)) => vec![part(0, 1 << distance)],
            (Some(LLVMSExt | LLVMZExt), _) => vec![Term { signed: value.is(LLVMSExt), ..part(0, 1) }],
            _ => Vec::new(),
        };
        if parts.is_empty() {
            self.varying.push(term);
        }
        parts.into_iter().for_each(|part| self.add(part, knowledge, split, depth + 1));
    }

    /// Whether the base is the same in all lanes, and each adds something that fits an unsigned word with room to spare.
    pub fn has_short_offset(&self, knowledge: &Knowledge<'u>) -> bool {
        let greatest = self.varying.iter().try_fold(0u64, |sum, term| {
            let bits = knowledge.bits(term.value);
            let may_be_negative = term.signed && bits >> (term.value.ty().bits() - 1) != 0;
            sum.checked_add(bits.checked_mul(u64::try_from(term.scale).ok().filter(|_| !may_be_negative)?)?)
        });
        !knowledge.varies(self.base) && !self.varying.is_empty() && greatest.is_some_and(|it| it < MOST_OFFSET)
    }

    /// Builds the base with the uniform terms.
    pub fn build_base(&self) -> Value<'u> {
        let terms = self.uniform.iter().map(|term| term.value.resize(I64.bits(), term.signed).scaled(term.scale));
        terms.reduce(|sum, term| sum + term).map_or(self.base, |sum| self.base.offset(sum))
    }

    /// Builds the varying terms as a word: see [`Self::has_short_offset`].
    pub fn build_offset(&self) -> Value<'u> {
        let terms = self.varying.iter().map(|term| term.value.to_width(32).scaled(term.scale));
        terms.reduce(|sum, term| sum + term).unwrap_or(self.base.unit.zero(I32))
    }
}
