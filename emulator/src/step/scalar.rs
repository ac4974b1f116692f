//! Steps of the scalar unit.

use super::Step;
use crate::alu::Type;
use crate::float::Mode;
use crate::wave::{Wave, sgpr};

#[inline(always)]
fn evaluate(wave: &mut Wave, step: &Step) -> u64 {
    wave.set_pair(sgpr::LITERAL, step.constant);
    let [a, b, c] = step.sources;
    let value = step.operation.evaluate(wave.mode, [wave.pair(a), wave.pair(b), wave.pair(c)]);
    wave.set_sgpr(step.result, value as u32);
    match step.operation.signature.result {
        Type::Flagged => wave.set_sgpr(sgpr::SCC, (value >> 32) as u32),
        wide if wide.is_64() => wave.set_sgpr(step.result + 1, (value >> 32) as u32),
        _ => {}
    }
    value
}

pub(crate) fn compute(wave: &mut Wave, step: &Step) {
    evaluate(wave, step);
}

/// Also sets SCC to whether the result is not zero.
pub(crate) fn compute_and_test(wave: &mut Wave, step: &Step) {
    let value = evaluate(wave, step);
    wave.set_sgpr(sgpr::SCC, (value != 0).into());
}

pub(crate) fn set_constant(wave: &mut Wave, step: &Step) {
    wave.set_pair(step.result, step.constant);
}

/// Puts the register `sources[0]`, moved up by `sources[1]` bits, into the bits of MODE that the constant has.
pub(crate) fn set_mode(wave: &mut Wave, step: &Step) {
    let field = step.constant as u32;
    wave.mode = Mode(wave.mode.0 & !field | wave.sgpr(step.sources[0]).wrapping_shl(step.sources[1].into()) & field);
}

/// Reads the bits of MODE that the constant has.
pub(crate) fn get_mode(wave: &mut Wave, step: &Step) {
    wave.set_sgpr(step.result, wave.mode.0 & step.constant as u32);
}

/// The register that M0 selects, counting from `base`, if there is one.
pub(crate) fn indexed_sgpr(wave: &Wave, base: u16) -> Option<u16> {
    u16::try_from(wave.sgpr(sgpr::M0).saturating_add(base.into())).ok().filter(|&index| index < sgpr::VCC)
}

pub(crate) fn move_from_indexed(wave: &mut Wave, step: &Step) {
    wave.set_sgpr(step.result, wave.sgpr(indexed_sgpr(wave, step.sources[0]).unwrap_or(0)));
}

pub(crate) fn move_to_indexed(wave: &mut Wave, step: &Step) {
    wave.set_sgpr(indexed_sgpr(wave, step.result).unwrap_or(sgpr::SINK), wave.sgpr(step.sources[0]));
}
