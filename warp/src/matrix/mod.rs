//! `mma` and the moves of its fragments.
//!
//! A PTX `mma` is 16 x 8, and fills half of the matrix unit's 16 x 16. Two that share A become one *tile*, computed
//! transposed: their B fragments are the unit's first operand, and A its second.
//!
//! Between PTX's layout and the unit's stands the *row layout*. In PTX's, a lane holds two rows, 8 apart, in a pair
//! of registers. Swapping the pair's index with bit 0 of the lane leaves each lane with one row, and twice as many
//! of its columns. A, B, C and D all reach that layout by the same exchange, so element-wise code can run in it and
//! the exchanges cancel. Under the matrix lane map it is gfx12's own layout, and gfx11's for C and D.

mod form;
mod moves;
mod pairing;
mod saturation;
mod software;
mod tile;
mod units;
mod widen;

pub(crate) use form::Form;
pub(crate) use moves::{ROW_OFFSET, expand_moves};

use crate::analysis::{Order, sort};
use crate::pipeline::Lowering;
use pairing::Product;
use splice_llvm::Value;

/// Selectors of `v_perm_b32` that join the same half of two words.
const LOW_HALVES: u32 = 0x0504_0100;
const HIGH_HALVES: u32 = 0x0706_0302;

/// Lowers every `mma` of a function.
pub(crate) fn multiply<'u>(lowering: &mut Lowering<'u>, function: Value<'u>) {
    let pair = lowering.options.rewrites;
    if pairing::stack_half_products(function, pair) {
        sort(function);
    }
    let growth = saturation::growth(function).filter(|growth| pair && !growth.is_empty());
    let order = Order::new(function);
    let mut unrounded = tile::Unrounded::default();
    let mut replaced = Vec::new();
    for calls in pairing::groups(function, &order, |product| pair.then(|| product.a.clone())) {
        lowering.ir.enter_before(order.last(&calls));
        let products: Vec<_> = calls.iter().map(|&call| Product::of(call)).collect();
        let results = match widen::to_unit(&lowering.wave, &products) {
            Some(operands) => tile::multiply(lowering, &calls, operands, &mut unrounded),
            None => products.iter().map(|product| software::multiply(lowering, product)).collect(),
        };
        for (&call, words) in calls.iter().zip(results) {
            pairing::give_result(call, &words);
            replaced.push(call);
        }
    }
    replaced.into_iter().for_each(Value::erase);
    sort(function);
    if let Some(growth) = growth {
        saturation::skip_while_small(function, &growth);
    }
}
