//! Ballots, reductions, and shuffles whose lane is computed.

use super::position::{Combine, Position, spread_bits};
use crate::dialect::{self, Reduction, make_inline};
use crate::wave::Packing;
use splice_llvm::{I32, Ty, Value};

pub(super) fn shuffle<'u>(position: &mut Position<'u>, value: Value<'u>, lane: Value<'u>) -> Value<'u> {
    let Position { ir, wave, .. } = *position;
    let mut address = spread_bits(lane, &wave.lanes.hardware_bits().map(|bit| 4 << bit), Combine::Or);
    if wave.packing == Packing::Double {
        address = address | ((position.hardware_lane() & 32) << 2);
    }
    ir.intrinsic("llvm.amdgcn.ds.bpermute", &[], &[address, value])
}

pub(super) fn ballot<'u>(position: &mut Position<'u>, condition: Value<'u>) -> Value<'u> {
    let Position { ir, wave, .. } = *position;
    let all = ir.intrinsic("llvm.amdgcn.ballot", &[Ty::int(wave.size() as u32)], &[condition]);
    let mut mask = all.to_width(32);
    if wave.packing == Packing::Double {
        mask = position.mask(|lane| lane >= 32).select((all >> 32).to_width(32), mask);
    }
    // Bit i of a PTX lane's number is now bit `held[i]` of a position in the mask. Swap until each is at home.
    let mut held = wave.lanes.hardware_bits().map(|bit| bit as usize);
    for low in 0..held.len() {
        let high = held[low];
        if high != low {
            let moving: u32 =
                (0..32).filter(|lane| lane >> low & 1 == 1 && lane >> high & 1 == 0).map(|lane| 1u32 << lane).sum();
            let distance = (1 << high) - (1 << low);
            let differ = (mask.shifted(-distance) ^ mask) & moving;
            mask = mask ^ (differ | differ.shifted(distance));
            // Both bits are somewhere, and change places.
            held = held.map(|bit| if bit == low || bit == high { bit ^ low ^ high } else { bit });
        }
    }
    mask
}

fn combine<'u>(reduction: Reduction, x: Value<'u>, y: Value<'u>) -> Value<'u> {
    let intrinsic = |name| x.apply(name, &[y]);
    match reduction {
        Reduction::Add => x.plus(y),
        Reduction::And => x & y,
        Reduction::Or => x | y,
        Reduction::Xor => x ^ y,
        Reduction::SignedMin => intrinsic("llvm.smin"),
        Reduction::SignedMax => intrinsic("llvm.smax"),
        Reduction::UnsignedMin => intrinsic("llvm.umin"),
        Reduction::UnsignedMax => intrinsic("llvm.umax"),
    }
}

fn neutral(reduction: Reduction) -> u32 {
    match reduction {
        Reduction::Add | Reduction::Or | Reduction::Xor | Reduction::UnsignedMax => 0,
        Reduction::And | Reduction::UnsignedMin => u32::MAX,
        Reduction::SignedMin => i32::MAX as u32,
        Reduction::SignedMax => i32::MIN as u32,
    }
}

/// Gives `splice.redux.*` a body: a butterfly when the whole warp takes part, else a visit to each active lane.
pub(crate) fn define_reduction(function: Value<'_>, reduction: Reduction) {
    let ir = function.unit;
    let [entry, butterfly, visit, visited] = [(); 4].map(|()| ir.add_block(function));
    let (value, members) = (function.parameter(0), function.parameter(1));
    make_inline(function);

    ir.on_no_line();
    ir.enter(entry);
    let active = dialect::call(ir, "ballot", &[ir.bool(true)]);
    let present = active & members;
    present.equals(u32::MAX).branch(butterfly, visit);

    ir.enter(butterfly);
    let lane = dialect::call(ir, "lane", &[]);
    let step = |sum, bit: u32| combine(reduction, dialect::call(ir, "shuffle", &[sum, lane ^ (1u32 << bit)]), sum);
    ir.ret(Some((0..5).fold(value, step)));

    ir.enter(visit);
    let (rest, sum) = (ir.phi(I32), ir.phi(I32));
    let next = ir.intrinsic("llvm.cttz", &[I32], &[rest, ir.bool(true)]);
    let is_member = (members >> next).has(1);
    let grown = is_member.select(combine(reduction, sum, dialect::call(ir, "shuffle", &[value, next])), sum);
    let fewer = rest & (rest - 1);
    fewer.differs(0).branch(visit, visited);
    for (phi, first, later) in [(rest, active, fewer), (sum, ir.word(neutral(reduction)), grown)] {
        phi.add_incoming(first, entry);
        phi.add_incoming(later, visit);
    }

    ir.enter(visited);
    ir.ret(Some(grown));
}
