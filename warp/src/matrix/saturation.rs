//! `.satfinite` for nothing, for as long as no sum can have reached the limit.
//!
//! The unit would saturate after each of its steps and PTX does so once, so a saturating tile is a product from zero
//! and then an addition for each element. But sums that start from zero grow by a bounded amount with each `mma`. A
//! scalar follows that bound, and while it is in range a branch takes the plain chain of products.

use super::form::{Element, Form};
use super::pairing::Product;
use crate::analysis::{Order, sort};
use crate::dialect::make_inline;
use crate::rewrite::sweep;
use rustc_hash::{FxHashMap, FxHashSet};
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Block, I32, Value};

/// For each block with a saturating `mma`, the most that one pass through it adds to any sum.
pub(super) type Growth<'u> = FxHashMap<Block<'u>, u32>;

fn saturating(value: Value<'_>) -> Option<Product<'_>> {
    Product::find(value).filter(|product| product.form.saturates && product.form.d == Element::S32)
}

fn largest_product(form: Form) -> u32 {
    let magnitude =
        |element: Element| 1 << (element.bits() - usize::from(matches!(element, Element::S8 | Element::S4)));
    form.k as u32 * magnitude(form.a) * magnitude(form.b)
}

/// `None` unless every saturating `mma` adds to zero, or to the result of another.
pub(super) fn growth(function: Value<'_>) -> Option<Growth<'_>> {
    let (mut growth, mut after) = (Growth::default(), FxHashMap::<Value, u32>::default());
    let mut seen = FxHashSet::default();
    for call in function.instructions() {
        let Some(product) = saturating(call) else { continue };
        let (mut pending, mut before) = (product.c, 0);
        while let Some(word) = pending.pop() {
            if word.is(LLVMPHI) {
                pending.extend(word.operands().into_iter().filter(|&operand| seen.insert(operand)));
            } else if word.constant() != Some(0) {
                let source = word.is(LLVMExtractElement).then(|| word.operand(0))?;
                saturating(source)?;
                before =
                    after.get(&source).filter(|_| source.block() == call.block()).map_or(before, |&n| n.max(before));
            }
        }
        let grown = before.saturating_add(largest_product(product.form));
        after.insert(call, grown);
        let most = growth.entry(call.block()?).or_default();
        *most = grown.max(*most);
    }
    Some(growth)
}

/// One saturating tile.
struct Addition<'u> {
    sum: Value<'u>,
    start: Value<'u>,
    /// The unit's instructions, first to last.
    steps: Vec<Value<'u>>,
}

impl<'u> Addition<'u> {
    fn find(sum: Value<'u>) -> Option<Self> {
        sum.callee().filter(|_| sum.has_note(MARK))?;
        sum.clear_note(MARK);
        let earlier = |step: &Value<'u>| {
            step.operands().into_iter().find(|operand| operand.ty() == sum.ty() && !operand.is_constant())
        };
        let mut steps: Vec<_> = std::iter::successors(Some(sum.operand(1)), earlier).collect();
        steps.reverse();
        Some(Self { sum, start: sum.operand(0), steps })
    }

    fn instructions(&self) -> impl Iterator<Item = Value<'u>> {
        self.steps.iter().copied().chain([self.sum])
    }

    /// Builds the steps again from `start`, with each first factor and each other operand replaced.
    fn copy_steps(
        &self,
        start: Value<'u>,
        factor: impl Fn(Value<'u>) -> Value<'u>,
        other: impl Fn(Value<'u>) -> Value<'u>,
    ) -> Value<'u> {
        self.steps.iter().fold(start, |sums, &step| {
            let operands = step.operands().into_iter().enumerate().map(|(index, it)| match it {
                _ if it.ty() == sums.ty() => sums,
                _ if index == first_factor(step) => factor(it),
                _ => other(it),
            });
            step.copy_with(&operands.collect::<Vec<_>>())
        })
    }
}

const MARK: &str = "splice.saturation";

/// `start` plus a product that the unit computed from zero.
pub(super) fn add<'u>(start: Value<'u>, product: Value<'u>) -> Value<'u> {
    start.apply("llvm.sadd.sat", &[product]).note(MARK, &[])
}

/// Puts the saturating tiles of each segment behind one test of the bound.
pub(super) fn skip_while_small<'u>(function: Value<'u>, growth: &Growth<'u>) {
    const LIMIT: u32 = i32::MAX as u32;
    sweep(function);
    let (ir, entry, order) = (function.unit, function.entry(), Order::new(function));
    let start = entry.start();
    ir.enter_before(start);
    let bound = ir.slot(I32);
    bound.store(ir.word(0));
    for block in function.blocks() {
        let Some(&step) = growth.get(&block) else { continue };
        let instructions = block.instructions();
        let additions: Vec<_> = instructions.iter().filter_map(|&sum| Addition::find(sum)).collect();
        ir.enter_before(if block == entry { start } else { block.start() });
        let grown = bound.load(I32).plus(ir.word(step.min(LIMIT)));
        bound.store(grown.least(LIMIT, false));
        let small = grown.below(LIMIT);
        for run in additions.chunk_by(|x, y| order.same_segment(x.sum, y.sum)).map(Run::new) {
            if run.stands_alone(&instructions) {
                run.branch(small);
            }
        }
    }
    sweep(function);
    sort(function);
}

/// The saturating tiles of one segment.
struct Run<'a, 'u> {
    additions: &'a [Addition<'u>],
    /// The same, joined where one starts from another.
    chains: Vec<Vec<&'a Addition<'u>>>,
}

impl<'a, 'u> Run<'a, 'u> {
    fn new(additions: &'a [Addition<'u>]) -> Self {
        let mut chains: Vec<Vec<_>> = Vec::new();
        let mut chain_ending_in = FxHashMap::default();
        for addition in additions {
            let number = chain_ending_in.remove(&addition.start).unwrap_or(chains.len());
            if number == chains.len() {
                chains.push(Vec::new());
            }
            chains[number].push(addition);
            chain_ending_in.insert(addition.sum, number);
        }
        Self { additions, chains }
    }

    fn instructions(&self) -> impl Iterator<Item = Value<'u>> {
        self.additions.iter().flat_map(Addition::instructions)
    }

    /// The last sum of each chain.
    fn ends(&self) -> impl Iterator<Item = Value<'u>> {
        self.chains.iter().map(|chain| chain[chain.len() - 1].sum)
    }

    /// Whether only the ends of the chains are read outside the run, and nothing outside both reads it and feeds it.
    fn stands_alone(&self, block: &[Value<'u>]) -> bool {
        if self.chains.iter().flat_map(|chain| &chain[..chain.len() - 1]).any(|inner| inner.sum.users().len() > 1) {
            return false;
        }
        let own: FxHashSet<_> = self.instructions().collect();
        let mut later = FxHashSet::default();
        for &instruction in block.iter().filter(|it| !it.is(LLVMPHI) && !own.contains(it)) {
            if instruction.operands().into_iter().any(|operand| own.contains(&operand) || later.contains(&operand)) {
                later.insert(instruction);
            }
        }
        self.instructions().flat_map(Value::operands).all(|operand| !later.contains(&operand))
    }

    /// The branch is in a function that is inlined later, since the control flow must not change yet.
    fn branch(&self, small: Value<'u>) {
        let ir = small.unit;
        let mut known: FxHashSet<_> = self.instructions().collect();
        let outside = self.instructions().flat_map(Value::operands).filter(|&it| !it.is_constant() && known.insert(it));
        let inputs: Vec<_> = [small].into_iter().chain(outside).collect();
        let result = ir.struct_type(&self.ends().map(Value::ty).collect::<Vec<_>>());
        let function = ir.add_function("tiles", result, &inputs.iter().map(|it| it.ty()).collect::<Vec<_>>());
        make_inline(function);
        function.set_flags(&["memory", "willreturn"]);
        self.define(function, &inputs);

        ir.enter_after(self.additions[self.additions.len() - 1].sum);
        let sums = function.call(&inputs);
        (0..).zip(self.ends()).for_each(|(index, end)| end.replace_uses(sums.field(index)));
    }

    /// Near the limit, the careful steps do the work, and the plain ones then multiply by zero. An if-else would keep
    /// two copies of the sums, since the back end turns it into two ifs.
    fn define(&self, function: Value<'u>, inputs: &[Value<'u>]) {
        let ir = function.unit;
        let [entry, careful, plain] = [(); 3].map(|()| ir.add_block(function));
        let parameters: FxHashMap<_, _> = inputs.iter().copied().zip(function.parameters()).collect();
        let given = |value: Value<'u>| parameters.get(&value).copied().unwrap_or(value);
        ir.on_no_line();
        ir.enter(entry);
        function.parameter(0).branch(plain, careful);

        ir.enter(careful);
        let mut saturated = FxHashMap::default();
        for addition in self.additions {
            let start = saturated.get(&addition.start).copied().unwrap_or_else(|| given(addition.start));
            let product = addition.copy_steps(ir.zero(start.ty()), given, given);
            saturated.insert(addition.sum, addition.sum.copy_with(&[start, product]));
        }
        ir.jump(plain);

        ir.enter(plain);
        let either = |usual: Value<'u>, near_limit: Value<'u>| {
            let phi = ir.phi(usual.ty());
            phi.add_incoming(given(usual), entry);
            phi.add_incoming(near_limit, careful);
            phi
        };
        let factors = self.additions.iter().flat_map(|it| &it.steps).map(|&step| step.operand(first_factor(step)));
        let factors: FxHashMap<_, _> = factors.map(|factor| (factor, either(factor, ir.zero(factor.ty())))).collect();
        let starts = self.chains.iter().zip(self.ends()).map(|(chain, end)| either(chain[0].start, saturated[&end]));
        let ends = self.chains.iter().zip(starts.collect::<Vec<_>>()).map(|(chain, start)| {
            chain.iter().fold(start, |sums, addition| addition.copy_steps(sums, |factor| factors[&factor], given))
        });
        ir.ret(Some(ir.structure(&ends.collect::<Vec<_>>())));
    }
}

/// The position of a step's first matrix among its operands, some of which are flags.
fn first_factor(step: Value<'_>) -> usize {
    step.operands().into_iter().position(|operand| operand.ty().total_bits() > 32).expect("a step has two factors")
}
