//! What a kernel needs of its launch: a check of what it assumes, and the care that a mirrored warp takes.

use super::position::Position;
use super::threads::{block_size, block_threads, linear_thread};
use crate::dialect::make_inline;
use crate::pipeline::Lowering;
use crate::wave::{Packing, Wave};
use splice_llvm::LLVMOpcode::*;
use splice_llvm::{Unit, Value};

pub(crate) fn fit_to_launch<'u>(lowering: &mut Lowering<'u>, function: Value<'u>) {
    let Lowering { ir, wave, .. } = lowering;
    let mirrored = wave.packing == Packing::Mirrored;
    if mirrored {
        double_group_size(function);
        for instruction in function.instructions() {
            if instruction.is(LLVMAtomicRMW) || instruction.is(LLVMAtomicCmpXchg) {
                perform_once(wave, instruction);
            }
        }
    }
    if function.is_kernel() && wave.whole_warps {
        guard(function, || trap(ir), || broken_assumption(ir, wave));
    } else if function.is_kernel() && mirrored {
        // A doubled launch gives a partial warp more lanes than it has threads.
        let surplus = || linear_thread(&mut Position::new(ir, wave)).at_least(block_threads(ir, wave));
        guard(function, || ir.ret(None), surplus);
    }
}

fn broken_assumption<'u>(ir: &'u Unit, wave: &Wave) -> Value<'u> {
    let mut left_over = ir.word(0);
    let long_rows = wave.rows_are_waves && wave.packing == Packing::Double;
    if wave.rows_are_warps {
        left_over = block_size(ir, wave, 0) & (if long_rows { 63 } else { 31 });
    }
    if wave.whole_waves && !long_rows || !wave.rows_are_warps {
        left_over = left_over | (block_threads(ir, wave) & (if wave.whole_waves { 63 } else { 31 }));
    }
    left_over.differs(0)
}

/// Starts a kernel with: if `condition`, `leave`.
fn guard<'u>(kernel: Value<'u>, leave: impl FnOnce(), condition: impl FnOnce() -> Value<'u>) {
    let (ir, body) = (kernel.unit, kernel.entry());
    let (entry, exit) = (ir.add_block_before(body), ir.add_block(kernel));
    ir.on_no_line();
    ir.enter(entry);
    body.instructions().into_iter().filter(|item| item.is(LLVMAlloca)).for_each(Value::move_here);
    condition().branch(exit, body);
    ir.enter(exit);
    leave();
}

fn trap(ir: &Unit) {
    ir.intrinsic("llvm.trap", &[], &[]);
    ir.unreachable();
}

fn double_group_size(function: Value<'_>) {
    const KEY: &str = "amdgpu-flat-work-group-size";
    if let Some(most) = function.attribute(KEY).and_then(|range| range.split(',').nth(1)?.parse::<u32>().ok()) {
        function.set_attribute(KEY, &format!("1,{}", (2 * most).min(splice_arch::MOST_THREADS)));
    }
}

/// Both halves of a mirrored wave may load and store alike, but an atomic must happen once: the lower half performs
/// it, and the upper half takes its result.
fn perform_once<'u>(wave: &Wave, atomic: Value<'u>) {
    let (ir, operands) = (atomic.unit, atomic.operands());
    let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
    let wrapper = ir.add_function("once", atomic.ty(), &types);
    make_inline(wrapper);
    let [entry, lower, both] = [(); 3].map(|()| ir.add_block(wrapper));
    let mut position = Position::new(ir, wave);

    ir.on_no_line();
    ir.enter(entry);
    let lane = position.hardware_lane();
    lane.below(32).branch(lower, both);

    ir.enter(lower);
    let performed = atomic.copy_with(&wrapper.parameters());
    ir.jump(both);

    ir.enter(both);
    let result = ir.phi(atomic.ty());
    result.add_incoming(performed, lower);
    result.add_incoming(ir.zero(atomic.ty()), entry);
    let address = (lane & 31) << 2;
    let shared = |value: Value<'u>| {
        let words =
            value.words().into_iter().map(|word| ir.intrinsic("llvm.amdgcn.ds.bpermute", &[], &[address, word]));
        ir.join(&words.collect::<Vec<_>>(), value.ty())
    };
    ir.ret(Some(if atomic.is(LLVMAtomicRMW) {
        shared(result)
    } else {
        (0..2).fold(result, |all, field| all.with_field(field, shared(result.field(field))))
    }));

    ir.enter_before(atomic);
    atomic.becomes(wrapper.call(&operands));
}
