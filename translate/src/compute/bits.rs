//! Logic, shifts, bit fields and byte permutes.

use super::Sources;
use splice_llvm::{I64, Value};
use splice_ptx::{BitOp, BoolOp, PermuteMode, Type};

pub(super) fn operate<'u>(op: BitOp, ty: Type, sources: &Sources<'u>) -> Vec<Value<'u>> {
    let (a, bits, signed) = (sources[0], ty.bits(), ty.is_signed());
    let limited = |amount: Value<'u>, clamp| if clamp { amount.least(32, false) } else { amount & 31 };
    let result = match op {
        BitOp::And => a & sources[1],
        BitOp::Or => a | sources[1],
        BitOp::Xor => a ^ sources[1],
        BitOp::Not => !a,
        BitOp::Cnot => a.equals(0).to_width(bits),
        BitOp::Shl => shift_left(a, sources[1]),
        BitOp::Shr => shift_right(a, sources[1], signed),
        BitOp::Popc => a.count_ones().to_width(32),
        BitOp::Clz => a.leading_zeros().to_width(32),
        BitOp::Bfind { shift_amount } => {
            let a = if signed { a ^ a.shift_right(bits - 1, true) } else { a };
            let zeros = a.leading_zeros().to_width(32);
            if shift_amount { zeros.unless(a.equals(0), -1) } else { zeros.like(bits - 1) - zeros }
        }
        BitOp::Fns => nth_set_bit(a, sources[1] & 31, sources[2]),
        BitOp::Brev => a.apply("llvm.bitreverse", &[]),
        BitOp::Bfe => extract(a, field_bound(sources[1], bits), field_bound(sources[2], bits), signed),
        BitOp::Bfi => {
            let (start, length) = (field_bound(sources[2], bits), field_bound(sources[3], bits));
            blend(shift_left(low_ones(a, length), start), shift_left(a, start), sources[1])
        }
        BitOp::Szext { clamp } => extract(a, a.like(0), limited(sources[1], clamp), signed),
        BitOp::Bmsk { clamp } => shift_left(low_ones(a, limited(sources[1], clamp)), limited(a, clamp)),
        BitOp::Lop3(combine) => {
            let result = truth_table(sources.constant(3) as u8, [a, sources[1], sources[2]]);
            let predicate = combine.map(|op| join(op, result.differs(0), sources[4]));
            return [result].into_iter().chain(predicate).collect();
        }
        BitOp::Shf { left, clamp } => {
            let (high, amount) = (sources[1], sources[2]);
            let shifted = high.apply(if left { "llvm.fshl" } else { "llvm.fshr" }, &[a, amount]);
            if clamp { or_beyond(shifted, amount, if left { a } else { high }) } else { shifted }
        }
        BitOp::Prmt(mode) => permute(a, sources[1], mode.map_or(sources[2], |mode| selectors(mode, sources[2]))),
    };
    vec![result]
}

pub(super) fn join<'u>(op: BoolOp, a: Value<'u>, b: Value<'u>) -> Value<'u> {
    match op {
        BoolOp::And => a & b,
        BoolOp::Or => a | b,
        BoolOp::Xor => a ^ b,
    }
}

/// The start or length of a bit field. The manual takes its low byte; NVIDIA's 64-bit forms take all of it.
fn field_bound(value: Value<'_>, bits: u32) -> Value<'_> {
    if bits == 64 { value.least(255, false) } else { value & 255 }
}

/// The bits of `ones` where the mask has ones, and of `zeros` elsewhere.
pub(super) fn blend<'u>(mask: Value<'u>, ones: Value<'u>, zeros: Value<'u>) -> Value<'u> {
    (ones & mask) | (zeros & !mask)
}

/// `shifted`, unless the amount is the whole width or more.
fn or_beyond<'u>(shifted: Value<'u>, amount: Value<'u>, beyond: Value<'u>) -> Value<'u> {
    let bits = shifted.ty().bits();
    match amount.constant() {
        Some(amount) if amount < bits.into() => shifted,
        _ => shifted.unless(amount.at_least(bits), beyond),
    }
}

fn shift_left<'u>(value: Value<'u>, amount: Value<'u>) -> Value<'u> {
    or_beyond(value << amount.to_width(value.ty().bits()), amount, value.like(0))
}

fn shift_right<'u>(value: Value<'u>, amount: Value<'u>, signed: bool) -> Value<'u> {
    let bits = value.ty().bits();
    if signed {
        value.shift_right(amount.unless(amount.at_least(bits), bits - 1).to_width(bits), true)
    } else {
        or_beyond(value >> amount.to_width(bits), amount, value.like(0))
    }
}

/// `count` ones, in the type of `model`.
fn low_ones<'u>(model: Value<'u>, count: Value<'u>) -> Value<'u> {
    !shift_left(model.like(-1), count)
}

fn extract<'u>(value: Value<'u>, start: Value<'u>, length: Value<'u>, signed: bool) -> Value<'u> {
    if !signed {
        return shift_right(value, start, false) & low_ones(value, length);
    }
    let (width, end) = (start.like(value.ty().bits()), start + length);
    let above = width - end.unless(end.above(width), width);
    shift_right(shift_left(value, above), above + start, true).unless(length.equals(0), 0)
}

/// `fns`: the place of the `offset`th one from `base`, counting down if it is negative.
fn nth_set_bit<'u>(mask: Value<'u>, base: Value<'u>, offset: Value<'u>) -> Value<'u> {
    let down = offset.is_negative();
    let candidates = down
        .select(mask.apply("llvm.bitreverse", &[]) & (mask.like(-1) << (base ^ 31)), mask & (mask.like(-1) << base));
    let wanted = offset.abs();
    // The answer is the longest run of low bits that holds fewer ones than wanted.
    let place = [16, 8, 4, 2, 1].into_iter().fold(mask.like(0), |place, step| {
        let longer = place + step;
        place.unless((candidates & low_ones(mask, longer)).count_ones().below(wanted), longer)
    });
    let found = place.unless(down, place ^ 31).unless(candidates.count_ones().below(wanted), -1);
    found.unless(offset.equals(0), base.unless(!(mask >> base).has(1), -1))
}

/// The rows of a truth table in which each input of `lop3` is 1.
const INPUT_ROWS: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// The tables that are left when an input is 0, and when it is 1.
fn split(table: u8, input: usize) -> (u8, u8) {
    let distance = 4 >> input;
    let (zero, one) = (table & !INPUT_ROWS[input], table & INPUT_ROWS[input]);
    (zero | zero << distance, one | one >> distance)
}

/// The input to split a table on first, and the operations that it then takes. A constant has none.
fn best_split(table: u8) -> Option<(u32, usize)> {
    let cost = |table| best_split(table).map_or(0, |best| best.0);
    let choices = (0..3).filter_map(|input| match split(table, input) {
        (zero, one) if zero == one => None,
        (0, 0xff) => Some((0, input)),
        (0 | 0xff, rest) | (rest, 0 | 0xff) => Some((1 + cost(rest), input)),
        (zero, one) if zero == !one => Some((1 + cost(zero), input)),
        (zero, one) => Some((1 + cost(zero) + cost(one), input)),
    });
    choices.min()
}

fn truth_table<'u>(table: u8, inputs: [Value<'u>; 3]) -> Value<'u> {
    let Some((_, input)) = best_split(table) else { return inputs[0].like(-i32::from(table & 1)) };
    let (x, rest) = (inputs[input], |table| truth_table(table, inputs));
    match split(table, input) {
        (0, 0xff) => x,
        (0xff, 0) => !x,
        (0, one) => x & rest(one),
        (0xff, one) => !x | rest(one),
        (zero, 0) => !x & rest(zero),
        (zero, 0xff) => x | rest(zero),
        (zero, one) if zero == !one => x ^ rest(zero),
        (zero, one) => blend(x, rest(one), rest(zero)),
    }
}

/// The four selectors that a named mode of `prmt` stands for, given the low two bits of `c`.
fn selectors(mode: PermuteMode, c: Value<'_>) -> Value<'_> {
    let table: u64 = match mode {
        PermuteMode::F4e => 0x6543_5432_4321_3210,
        PermuteMode::B4e => 0x0123_7012_6701_5670,
        PermuteMode::Rc8 => 0x3333_2222_1111_0000,
        PermuteMode::Ecl => 0x3333_3222_3211_3210,
        PermuteMode::Ecr => 0x3210_2210_1110_0000,
        PermuteMode::Rc16 => 0x3232_1010_3232_1010,
    };
    (c.unit.int(I64, table) >> ((c & 3) << 4).to_width(64)).to_width(32) & 0x7777
}

fn permute<'u>(low: Value<'u>, high: Value<'u>, nibbles: Value<'u>) -> Value<'u> {
    const EACH_BYTE: u32 = 0x0101_0101;
    let pairs = (nibbles & 0xff) | ((nibbles & 0xff00) << 8);
    let selectors = (pairs | (pairs << 4)) & (15 * EACH_BYTE);
    let bytes = low.unit.intrinsic("llvm.amdgcn.perm", &[], &[high, low, selectors & (7 * EACH_BYTE)]);
    // A selector's top bit asks for the byte's sign in all of its bits.
    let spread = |value: Value<'u>, bit: u32| ((value >> bit) & EACH_BYTE) * 255;
    let signs_wanted = spread(selectors, 3);
    if signs_wanted.constant() == Some(0) { bytes } else { blend(signs_wanted, spread(bytes, 7), bytes) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use splice_llvm::{I8, Unit};

    #[test]
    fn every_truth_table_gives_itself_on_the_input_rows() {
        let unit = Unit::new(splice_arch::Arch::default()).unwrap();
        for table in 0..=255 {
            assert_eq!(truth_table(table, INPUT_ROWS.map(|rows| unit.int(I8, rows))).constant(), Some(table.into()));
        }
    }
}
