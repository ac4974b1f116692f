//! Keeps a small local array in registers although it is indexed at run time, as clang does. PTX gives a function one
//! block of bytes for all its arrays, which LLVM would leave in scratch memory.

use rustc_hash::FxHashSet;
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{I32, Ty, Unit, Value};

/// An index that differs between lanes costs two instructions for each word.
const MOST_WORDS: u64 = 16;
/// The same, where it would also pay for the words of other arrays.
const MOST_SHARED_WORDS: u64 = 8;

pub(crate) fn hold_arrays(unit: &Unit) -> Result<(), String> {
    let frames = || {
        let starts = unit.definitions().into_iter().flat_map(|function| function.entry().instructions());
        starts
            .filter_map(|it| Some((it, it.reserved_bytes().filter(|bytes| (8..=4 * MOST_WORDS).contains(bytes))? / 4)))
    };
    if frames().next().is_some() {
        // The integers that were addresses must not count as uses.
        unit.run("function(adce)")?;
    }
    for (frame, words) in frames().collect::<Vec<_>>() {
        if let Some(accesses) = indexed_accesses(frame, words) {
            unit.enter_before(frame);
            let ty = I32.times(words as u32);
            let vector = unit.slot(ty);
            accesses.into_iter().for_each(|access| through_vector(access, vector, ty));
            // Every pointer into it is now its offset.
            frame.replace_uses(unit.zero(frame.ty()));
        }
    }
    Ok(())
}

/// All accesses of a frame, if some are indexed, all move whole words, and its address serves nothing else.
fn indexed_accesses(frame: Value<'_>, words: u64) -> Option<Vec<Value<'_>>> {
    let (mut pointers, mut accesses, mut pending) = (FxHashSet::from_iter([frame]), Vec::new(), vec![frame]);
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            if matches!(user.opcode(), Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect)) {
                pending.extend(pointers.insert(user).then_some(user));
            } else if user.is_plain_access() && user.alignment() >= 4 && word_count(user.moved().ty()).is_some() {
                accesses.push(user);
            } else {
                return None;
            }
        }
    }
    let is_chosen = |it: &&Value<'_>| it.is(LLVMPHI) || it.is(LLVMSelect);
    let choices: Vec<_> = pointers.iter().filter(is_chosen).flat_map(|it| it.operands()).collect();
    let stay_inside = choices.iter().all(|it| it.ty() != frame.ty() || it.is_undefined() || pointers.contains(it));
    let is_indexed =
        |it: &&Value<'_>| it.is(LLVMGetElementPtr) && it.operands()[1..].iter().any(|it| it.constant().is_none());
    let arrays: FxHashSet<_> = pointers.iter().filter(is_indexed).map(|it| it.operand(0)).collect();
    let is_small = arrays.len() <= 1 || words <= MOST_SHARED_WORDS;
    (stay_inside && is_small && arrays.len() + choices.len() > 0).then_some(accesses)
}

fn word_count(ty: Ty) -> Option<u32> {
    let is_number = matches!(ty, Ty::Int(..) | Ty::Float(..));
    (is_number && ty.total_bits().is_multiple_of(32)).then(|| ty.total_bits() / 32)
}

fn through_vector<'u>(access: Value<'u>, vector: Value<'u>, ty: Ty) {
    let (unit, value) = (access.unit, access.moved());
    let count = word_count(value.ty()).expect("only such accesses are chosen");
    unit.enter_before(access);
    let first = access.address().expect("an access has one").to_word() >> 2;
    let all = vector.load(ty);
    if access.is(LLVMLoad) {
        let words: Vec<_> = (0..count).map(|word| all.element_at(first + word)).collect();
        access.replace_uses(unit.vector(&words).view(access.ty()));
    } else {
        let words = (0u32..).zip(value.view(I32.times(count)).elements());
        vector.store(words.fold(all, |all, (word, value)| all.with_element_at(first + word, value)));
    }
    access.erase();
}
