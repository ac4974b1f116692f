//! Takes the low half of a product from the whole product, where a block needs that too. `mul.lo` and `mul.hi` of the
//! same factors, the round of every counter-based generator, are then one multiplication.

use rustc_hash::FxHashMap;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Unit, Value};

pub(crate) fn share_products(unit: &Unit) {
    for block in unit.definitions().into_iter().flat_map(Value::blocks) {
        let mut products = block.instructions();
        products.retain(|it| it.is(LLVMMul) && it.ty().lanes() == 1);
        let wholes: FxHashMap<_, _> = products.iter().filter_map(|&whole| narrow_factors(whole)).collect();
        for low in products {
            let (factors, bits) = (low.operands(), low.ty().bits());
            let orders = [[factors[0], factors[1]], [factors[1], factors[0]]];
            let Some((factors, &signed)) = orders.iter().find_map(|it| Some((it, wholes.get(it)?))) else { continue };
            // LLVM finds this to be the same as the other, whichever comes first.
            unit.enter_before(low);
            let [a, b] = factors.map(|factor| factor.resize(2 * bits, signed));
            low.replace_uses((a * b).to_width(bits));
        }
    }
}

/// The factors of a product at half its width, and whether they were extended with their signs.
fn narrow_factors(whole: Value<'_>) -> Option<([Value<'_>; 2], bool)> {
    let (factors, half) = (whole.operands(), whole.ty().bits() / 2);
    let extension = factors.iter().find(|it| it.is(LLVMSExt) || it.is(LLVMZExt))?.opcode()?;
    let narrow = |index: usize| match factors[index] {
        factor if factor.is(extension) => Some(factor.operand(0)).filter(|it| it.ty().bits() == half),
        factor => factor.is_integer_constant().then(|| factor.to_width(half)),
    };
    Some(([narrow(0)?, narrow(1)?], extension == LLVMSExt)).filter(|_| half >= 32)
}
