//! `%tid` and `%ntid`. The hardware numbers work-items in the order of its lanes, x first; a PTX thread's number is
//! the same but for its low five bits, which go through the lane map.

use super::position::Position;
use crate::dialect;
use crate::wave::{Packing, Wave};
use splice_arch::{LaneMap, MOST_THREADS};
use splice_llvm::{I16, I32, Unit, Value};

const AXES: [&str; 3] = ["x", "y", "z"];

fn work_item(ir: &Unit, axis: usize) -> Value<'_> {
    ir.intrinsic(&format!("llvm.amdgcn.workitem.id.{}", AXES[axis]), &[], &[])
}

/// The block's size as launched, from the hidden arguments of code object v5.
fn launched_size(ir: &Unit, axis: usize) -> Value<'_> {
    const GROUP_SIZES: u32 = 12;
    let hidden = ir.intrinsic("llvm.amdgcn.implicitarg.ptr", &[], &[]);
    let size = hidden.offset(GROUP_SIZES + 2 * axis as u32).load(I16);
    size.note("invariant.load", &[]).note("noundef", &[]).to_width(32)
}

pub(super) fn block_size<'u>(ir: &'u Unit, wave: &Wave, axis: usize) -> Value<'u> {
    launched_size(ir, axis).shifted(-i32::from(axis == 0 && wave.packing == Packing::Mirrored))
}

pub(super) fn block_threads<'u>(ir: &'u Unit, wave: &Wave) -> Value<'u> {
    (1..3).fold(block_size(ir, wave, 0), |all, axis| all * block_size(ir, wave, axis))
}

/// A PTX thread's number, from the number of a work-item in the same warp.
fn renumber<'u>(position: &mut Position<'u>, work_item: Value<'u>) -> Value<'u> {
    let warp = work_item.shifted(-i32::from(position.wave.packing == Packing::Mirrored)) & !31;
    warp | position.ptx_lane()
}

/// The thread's number in its block.
pub(super) fn linear_thread<'u>(position: &mut Position<'u>) -> Value<'u> {
    let ir = position.ir;
    let within = |outer: Value<'u>, axis| (outer * launched_size(ir, axis)).plus(work_item(ir, axis));
    renumber(position, [1, 0].into_iter().fold(work_item(ir, 2), within)) & (MOST_THREADS - 1)
}

pub(super) fn thread<'u>(position: &mut Position<'u>, axis: usize) -> Value<'u> {
    let Position { ir, wave, .. } = *position;
    if wave.lanes == LaneMap::IDENTITY && wave.packing != Packing::Mirrored {
        return work_item(ir, axis);
    }
    match axis {
        0 if wave.rows_are_warps => renumber(position, work_item(ir, 0)),
        _ if wave.rows_are_warps && wave.packing == Packing::Double => work_item(ir, axis),
        _ if wave.rows_are_warps => {
            ir.intrinsic("llvm.amdgcn.readfirstlane", &[I32], &[work_item(ir, axis)]).promise_below(MOST_THREADS.into())
        }
        _ => {
            let divide = |rest: Value<'u>, lower| rest / block_size(ir, &wave, lower);
            let rest = (0..axis).fold(linear_thread(position), divide);
            if axis == 2 { rest } else { rest % block_size(ir, &wave, axis) }
        }
    }
}

/// Makes native code that reads HIP's own `threadIdx` see `%tid`.
pub(crate) fn adopt_thread_ids(ir: &Unit) {
    for axis in AXES {
        for call in ir.calls_of(&[&format!("llvm.amdgcn.workitem.id.{axis}")]) {
            ir.enter_before(call);
            call.becomes(dialect::call(ir, &format!("tid.{axis}"), &[]));
        }
    }
}
