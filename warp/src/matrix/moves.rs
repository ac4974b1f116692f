//! `ldmatrix`, `stmatrix` and `movmatrix`, as gathers and plain accesses. Lane 4g + t holds columns 2t and 2t + 1
//! of an 8 x 8 matrix's row g, and lane 8i + r names row r of matrix i.

use super::pairing::give_result;
use super::{HIGH_HALVES, LOW_HALVES};
use crate::dialect::{self, Matrices, Operation};
use crate::pipeline::Lowering;
use crate::route::Gather;
use splice_llvm::{Ty, Value};

/// Marks a load whose address is a multiple of 16 plus an offset that depends only on the lane.
pub(crate) const ROW_OFFSET: &str = "splice.row_offset";

pub(crate) fn expand_moves<'u>(lowering: &mut Lowering<'u>, function: Value<'u>) {
    for (call, operation) in dialect::calls_in(function) {
        lowering.ir.enter_before(call);
        match operation {
            Operation::Load(matrices) => load(lowering, call, matrices),
            Operation::Store(matrices) => store(lowering, call, matrices),
            Operation::Transpose => call.replace_uses(transpose(lowering, call.operand(0))),
            _ => continue,
        }
        call.erase();
    }
}

/// Where this lane's register of one matrix lies: one word, or if it is transposed two halves.
fn places<'u>(lowering: &mut Lowering<'u>, rows: Value<'u>, matrix: usize, transposed: bool) -> Vec<Value<'u>> {
    let Lowering { ir, wave, gathers, .. } = lowering;
    let lane = dialect::call(ir, "lane", &[]);
    let mut place = |row: &dyn Fn(usize) -> usize, offset: Value<'u>| {
        gathers.build(&Gather::in_warp(wave, |lane| (rows, 8 * matrix + row(lane)))).offset(offset)
    };
    if transposed {
        let offset = (lane >> 2) << 1;
        (0..2).map(|half| place(&|lane| 2 * (lane % 4) + half, offset)).collect()
    } else {
        vec![place(&|lane| lane / 4, (lane & 3) << 2)]
    }
}

fn load<'u>(lowering: &mut Lowering<'u>, call: Value<'u>, matrices: Matrices) {
    let words = (0..matrices.count).map(|matrix| {
        let places = places(lowering, call.operand(0), matrix, matrices.transposed);
        let parts: Vec<_> = places.iter().map(|&place| place.load(Ty::int(32 / places.len() as u32))).collect();
        parts.iter().for_each(|part| _ = part.note(ROW_OFFSET, &[]));
        call.unit.vector(&parts).to_word()
    });
    let words: Vec<_> = words.collect();
    give_result(call, &words);
}

fn store<'u>(lowering: &mut Lowering<'u>, call: Value<'u>, matrices: Matrices) {
    for matrix in 0..matrices.count {
        let places = places(lowering, call.operand(0), matrix, matrices.transposed);
        let bits = 32 / places.len() as u32;
        for (half, &place) in places.iter().enumerate() {
            place.store(call.operand(1 + matrix).shifted(-16 * half as i32).to_width(bits));
        }
    }
}

fn transpose<'u>(lowering: &mut Lowering<'u>, word: Value<'u>) -> Value<'u> {
    let Lowering { ir, wave, gathers, .. } = lowering;
    let [low, high] =
        [0, 1].map(|half| gathers.build(&Gather::in_warp(wave, |lane| (word, 4 * (2 * (lane % 4) + half) + lane / 8))));
    let odd_row = dialect::call(ir, "lane", &[]).has(4);
    ir.intrinsic("llvm.amdgcn.perm", &[], &[high, low, odd_row.select(ir.word(HIGH_HALVES), ir.word(LOW_HALVES))])
}
