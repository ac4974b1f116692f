//! Writes global addresses in the forms that cost least. Left alone, `base + index * 4` is a sign extension, a 64-bit
//! shift and two additions in every lane.
//!
//! - A uniform base and a short offset are the two operands of the access itself.
//! - A 32-bit index is extended, scaled and added by one `v_mad_i64_i32`.

use crate::analysis::{Address, Knowledge, Term};
use rustc_hash::FxHashMap;
use splice_arch::Facts;
use splice_llvm::{Block, I32, Memory, Ty, Unit, Value};

/// The back end adds a 64-bit offset in two instructions, so more products than that gain nothing.
const MOST_PRODUCTS: usize = 2;

pub(crate) fn shape_addresses(unit: &Unit, facts: &Facts, work_items: [u32; 3]) {
    for function in unit.definitions() {
        let (knowledge, instructions) = (Knowledge::new(function, work_items), function.instructions());
        let is_global = |pointer: Value<'_>| pointer.ty() == Ty::Pointer(Memory::GLOBAL);
        let mut shaper = Shaper { function, offsets: FxHashMap::default(), scales: FxHashMap::default() };
        for &access in &instructions {
            let Some(operand) = access.address_operand().filter(|&it| is_global(access.operand(it))) else {
                continue;
            };
            let address = Address::of(access.operand(operand), &knowledge, false);
            if address.has_short_offset(&knowledge) {
                unit.enter_before(access);
                access.set_operand(operand, shaper.with_short_offset(&address));
            }
        }
        if facts.shift_add_64 {
            continue;
        }
        // Last first, so that the knowledge still holds for every base.
        for &pointer in instructions.iter().rev().filter(|&&it| is_global(it) && it.stride().is_some()) {
            if let Some(address) = as_products(pointer, &knowledge).filter(|_| !pointer.users().is_empty()) {
                unit.enter_before(pointer);
                pointer.replace_uses(shaper.with_products(&address));
            }
            if pointer.users().is_empty() {
                pointer.erase();
            }
        }
    }
}

/// A pointer's own offset, if that is a few scaled words.
fn as_products<'u>(pointer: Value<'u>, knowledge: &Knowledge<'u>) -> Option<Address<'u>> {
    let mut address = Address::at(pointer);
    address.peel(knowledge, false);
    let is_word = |term: &Term<'u>| {
        let factors = if term.signed { i32::MIN.into()..=i32::MAX.into() } else { 0..=u32::MAX.into() };
        term.value.ty().bits() <= 32 && factors.contains(&term.scale)
    };
    let stays_scalar = address.uniform.is_empty() || !knowledge.varies(address.base);
    let few = (1..=MOST_PRODUCTS).contains(&address.varying.len());
    (stays_scalar && few && address.varying.iter().all(is_word)).then_some(address)
}

struct Shaper<'u> {
    function: Value<'u>,
    offsets: FxHashMap<(Block<'u>, Vec<Term<'u>>), Value<'u>>,
    /// Factors that LLVM cannot see to be powers of two, which it would turn back into shifts.
    scales: FxHashMap<i64, Value<'u>>,
}

impl<'u> Shaper<'u> {
    fn with_short_offset(&mut self, address: &Address<'u>) -> Value<'u> {
        let key = (self.function.unit.current_block(), address.varying.clone());
        let offset = *self.offsets.entry(key).or_insert_with(|| address.build_offset().pinned());
        address.build_base().offset(offset).offset(address.constant)
    }

    fn with_products(&mut self, address: &Address<'u>) -> Value<'u> {
        let sum = address.varying.iter().fold(address.build_base(), |sum, term| {
            let index = term.value.resize(32, term.signed);
            let [index, scale] = [index, self.scale(term.scale)].map(|it| it.pinned().resize(64, term.signed));
            sum.offset(index * scale)
        });
        sum.offset(address.constant)
    }

    fn scale(&mut self, factor: i64) -> Value<'u> {
        let (unit, function) = (self.function.unit, self.function);
        *self.scales.entry(factor).or_insert_with(|| {
            let start = function.entry().instructions()[0];
            let scale = unit.int(I32, factor).hidden('s');
            let here = scale.next().expect("a terminator follows");
            unit.enter_before(start);
            scale.move_here();
            unit.enter_before(here);
            scale
        })
    }
}
