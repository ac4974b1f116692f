//! Brings A and B to a type that the target's matrix unit has, exactly.
//!
//! A word of narrow elements becomes several words of wider ones. That reorders k, alike in A and B.

use super::HIGH_HALVES;
use super::form::Element::{self, *};
use super::pairing::{Product, registers};
use super::units::Instruction;
use crate::wave::Wave;
use splice_llvm::{I16, I32, Ty, Value};

/// The operands of a tile.
pub(super) struct Operands<'u> {
    pub(super) instruction: Instruction,
    /// For each step along k, the registers of rows 0-7 and of rows 8-15.
    pub(super) a: Vec<[Value<'u>; 2]>,
    /// For each step along k, the registers of the first `mma` and of the second.
    pub(super) b: Vec<[Value<'u>; 2]>,
}

/// `None` if the unit has nothing wide enough.
pub(super) fn to_unit<'u>(wave: &Wave, products: &[Product<'u>]) -> Option<Operands<'u>> {
    let form = products[0].form;
    let (mut a_type, mut b_type) = (form.a, form.b);
    let mut a: Vec<_> = registers(&products[0].a, form.a).chunks(2).map(|pair| [pair[0], pair[1]]).collect();
    let [first, second] = [0, products.len() - 1].map(|index| registers(&products[index].b, form.b));
    let mut b: Vec<_> = first.into_iter().zip(second).map(|(x, y)| [x, y]).collect();
    if form.xor {
        let not = |word: Value<'u>| vec![!word];
        (a, b) = ([a.clone(), expand(&a, not)].concat(), [expand(&b, not), b].concat());
    }
    loop {
        if let Some(instruction) = Instruction::find(wave, a_type, b_type) {
            return Some(Operands { instruction, a, b });
        }
        if a_type == U8 {
            (a, b, a_type) = (signed_thirds(&a), [&b[..]; 3].concat(), S8);
        } else if b_type == U8 {
            (a, b, b_type) = ([&a[..]; 3].concat(), signed_thirds(&b), S8);
        } else if a_type == Tf32 {
            let [both, repeated] = [[[0, 1], [0, 1]], [[0, 0], [1, 1]]]
                .map(|picks| move |word| picks.map(|pick| bf16_parts(word, pick)).to_vec());
            (a, b, a_type, b_type) = (expand(&a, both), expand(&b, repeated), Bf16, Bf16);
        } else {
            let (wider_a, wider_b) = (wider(a_type)?, wider(b_type)?);
            a = expand(&a, |word| widen(word, a_type));
            b = expand(&b, |word| widen(word, b_type));
            (a_type, b_type) = (wider_a, wider_b);
        }
    }
}

fn expand<'u>(steps: &[[Value<'u>; 2]], words: impl Fn(Value<'u>) -> Vec<Value<'u>>) -> Vec<[Value<'u>; 2]> {
    steps.iter().flat_map(|&[x, y]| words(x).into_iter().zip(words(y)).map(|(x, y)| [x, y])).collect()
}

/// An unsigned byte is (itself - 128) + 64 + 64, for a unit that has only signed ones.
fn signed_thirds<'u>(steps: &[[Value<'u>; 2]]) -> Vec<[Value<'u>; 2]> {
    let centred = expand(steps, |word| vec![word ^ 0x8080_8080u32]);
    [centred, vec![[steps[0][0].like(0x4040_4040); 2]; 2 * steps.len()]].concat()
}

/// A tf32 is the sum of two bf16, and a product of two the sum of four. This packs two of the parts, 0 for the
/// greater and 1 for the lesser. The greater is finite and neither is zero unless the number is, so that an infinity
/// meets no zero that the whole numbers do not have.
fn bf16_parts(word: Value<'_>, [low, high]: [usize; 2]) -> Value<'_> {
    const FLOAT: Ty = Ty::Float(32, 1);
    let ir = word.unit;
    let [just_under_one, least, most] = [1.0 - 1.0 / 4096.0, f32::MIN, f32::MAX].map(|x| ir.float(FLOAT, x.into()));
    let whole = widen(word, Tf32)[0].view(FLOAT);
    let smaller = whole * just_under_one;
    let finite = ir.intrinsic("llvm.amdgcn.fmed3", &[whole.ty()], &[smaller, least, most]);
    let greater = finite.view(I32) & 0xffff_0000u32;
    let parts = [greater, (whole - greater.view(FLOAT)).view(I32)];
    ir.intrinsic("llvm.amdgcn.perm", &[], &[parts[high], parts[low], ir.word(HIGH_HALVES)])
}

fn wider(element: Element) -> Option<Element> {
    match element {
        E4m3 | E5m2 => Some(F16),
        S4 | U4 | B1 => Some(S8),
        _ => None,
    }
}

pub(super) fn widen(word: Value<'_>, element: Element) -> Vec<Value<'_>> {
    let fields = |width: i32, mask: u32| (0..8 / width).map(move |index| word.shifted(-index * width) & mask);
    let high_bytes = || [word << 8, word];
    match element {
        B1 => fields(1, 0x0101_0101).collect(),
        U4 => fields(4, 0x0f0f_0f0f).collect(),
        // The sign bit times 30 fills the high nibble.
        S4 => fields(4, 0x0f0f_0f0f).map(|x| x | ((x & 0x0808_0808) * 30u32)).collect(),
        E5m2 => high_bytes().map(|x| x & 0xff00_ff00u32).into(),
        E4m3 => high_bytes().map(e4m3_to_f16).into(),
        Tf32 => vec![word & 0xffff_e000u32],
        _ => vec![word],
    }
}

/// Widens the high byte of each half. One bit lower, an e4m3 reads as an f16 of 1/256 its value; its NaN, all ones,
/// carries into the exponent's spare bit, which makes an f16 NaN of it.
fn e4m3_to_f16(word: Value<'_>) -> Value<'_> {
    let shifted = word.view(I16.times(2)).shift_right(1, true);
    let number = shifted.view(I32) & 0xbf80_bf80u32;
    let nan = (number + 0x0080_0080) & 0x4000_4000;
    ((number | nan).view(Ty::Float(16, 2)) * 256.0).to_word()
}
