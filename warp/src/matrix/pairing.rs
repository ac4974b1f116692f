//! Finds the `mma` that can share one matrix instruction.

use super::form::{Element, Form};
use crate::analysis::Order;
use crate::dialect::{self, Operation};
use rustc_hash::FxHashMap;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{F64, Value};

/// One call's operands, as words.
pub(super) struct Product<'u> {
    pub(super) form: Form,
    pub(super) a: Vec<Value<'u>>,
    pub(super) b: Vec<Value<'u>>,
    pub(super) c: Vec<Value<'u>>,
}

impl<'u> Product<'u> {
    pub(super) fn of(call: Value<'u>) -> Self {
        Self::find(call).expect("a call of `splice.mma`")
    }

    pub(super) fn find(instruction: Value<'u>) -> Option<Self> {
        let Operation::Multiply(form) = dialect::operation(instruction)? else { return None };
        let mut words = instruction.operands().into_iter();
        let [a, b, c] = form.operand_words().map(|count| words.by_ref().take(count).collect());
        Some(Self { form, a, b, c })
    }
}

/// Words as a fragment's registers, which for f64 are doubles.
pub(super) fn registers<'u>(words: &[Value<'u>], element: Element) -> Vec<Value<'u>> {
    if element == Element::F64 {
        words.chunks(2).map(|halves| words[0].unit.join(halves, F64)).collect()
    } else {
        words.to_vec()
    }
}

/// Every `mma` of a function, alone or with a partner, in the order of each group's last.
///
/// Partners have one form and one `shared` operand, lie in one segment, and have equally many `mma` before them in
/// their longest chains. So neither depends on the other, and no two pairs wait for each other.
pub(super) fn groups<'u>(
    function: Value<'u>,
    order: &Order<'u>,
    shared: impl Fn(&Product<'u>) -> Option<Vec<Value<'u>>>,
) -> Vec<Vec<Value<'u>>> {
    let mut groups: Vec<Vec<Value>> = Vec::new();
    let mut levels = FxHashMap::<Value, u32>::default();
    let mut lonely = FxHashMap::default();
    for instruction in function.instructions() {
        let near = instruction.operands().into_iter().filter(|&operand| order.same_segment(operand, instruction));
        let level = near.filter_map(|operand| levels.get(&operand).copied()).max().unwrap_or(0);
        let product = Product::find(instruction);
        levels.insert(instruction, level + u32::from(product.is_some()));
        let Some(product) = product else { continue };
        let key = shared(&product).map(|operand| (product.form, operand, order.segment(instruction), level));
        match key.as_ref().and_then(|key| lonely.remove(key)) {
            Some(group) => Vec::push(&mut groups[group], instruction),
            None => {
                lonely.extend(key.map(|key| (key, groups.len())));
                groups.push(vec![instruction]);
            }
        }
    }
    groups.sort_by_key(|group| order.position(order.last(group)));
    groups
}

/// Makes a call's users read `words`.
pub(super) fn give_result<'u>(call: Value<'u>, words: &[Value<'u>]) {
    for user in call.users().into_iter().filter(|user| user.is(LLVMExtractElement)) {
        if let Some(&word) = user.operand(1).constant().and_then(|index| words.get(index as usize)) {
            user.replace_uses(word);
        }
    }
    call.replace_uses(call.unit.vector(words));
}

/// Makes each `mma` of 8 rows one of 16, with a partner that shares its B if `pair`, else with zeros.
/// Tells whether there was any.
pub(super) fn stack_half_products(function: Value<'_>, pair: bool) -> bool {
    let (ir, order) = (function.unit, Order::new(function));
    let mut replaced = Vec::new();
    for calls in groups(function, &order, |product| (pair && product.form.m == 8).then(|| product.b.clone())) {
        let upper = Product::of(calls[0]);
        if upper.form.m != 8 {
            continue;
        }
        let zeros = |like: &[Value]| vec![ir.word(0); like.len()];
        let lower = calls.get(1).map(|&call| Product::of(call));
        let (lower_a, lower_c) = lower.map_or_else(|| (zeros(&upper.a), zeros(&upper.c)), |lower| (lower.a, lower.c));
        let register = upper.form.a.bits().div_ceil(32);
        let a = upper.a.chunks(register).zip(lower_a.chunks(register)).flat_map(|(x, y)| [x, y].concat());
        let operands: Vec<_> = a.chain(upper.b).chain(upper.c).chain(lower_c).collect();
        ir.enter_before(order.last(&calls));
        let stacked = dialect::call(ir, &Form { m: 16, ..upper.form }.to_string(), &operands);
        let words = stacked.elements();
        calls.iter().zip(words.chunks(words.len() / 2)).for_each(|(&call, half)| give_result(call, half));
        replaced.extend(calls);
    }
    replaced.iter().for_each(|call| call.erase());
    !replaced.is_empty()
}
