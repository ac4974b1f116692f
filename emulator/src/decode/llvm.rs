//! LLVM's disassembler, set up for a target and kept from the encodings that crash it.

use super::Target;
use splice_support::Result;

pub(super) struct Disassembler {
    llvm: splice_llvm::Disassembler,
    generation: u8,
}

impl Disassembler {
    pub fn new(target: Target) -> Result<Self> {
        // Without true16, LLVM shows the high half of a register as a register above 127.
        let features = match (target.generation >= 11, target.wave64) {
            (true, false) => "+real-true16,+wavefrontsize32",
            (true, true) => "+real-true16,+wavefrontsize64",
            (false, _) => "",
        };
        Ok(Self { llvm: splice_llvm::Disassembler::new(target.arch, features)?, generation: target.generation })
    }

    /// The size and the text of the instruction that `code` begins with.
    pub fn instruction(&mut self, code: &[u8]) -> Option<(usize, &str)> {
        let mut words = [0u32; 2];
        bytemuck::cast_slice_mut(&mut words).iter_mut().zip(code).for_each(|(into, &byte): (&mut u8, _)| *into = byte);
        if crashes_llvm(self.generation, words[0], words[1]) { None } else { self.llvm.instruction(code) }
    }
}

/// The encodings on which LLVM 22's disassembler ends the process. Random words found them; all but the first are
/// invalid, mostly by asking for a literal where there can be none.
fn crashes_llvm(generation: u8, first: u32, second: u32) -> bool {
    const LITERAL: u32 = 255;
    let field = |word: u32, shift: u32, width: u32| word >> shift & ((1 << width) - 1);
    let f16_with_constant = if generation >= 11 { 0x37..=0x38 } else { 0x24..=0x25 };
    if f16_with_constant.contains(&(first >> 25)) && second & 0xffff == LITERAL {
        return true;
    } else if generation >= 11 {
        let names_a_barrier = first >> 23 == 0x17d && (0x4e..=0x52).contains(&field(first, 8, 8));
        return generation >= 12 && names_a_barrier && field(first, 0, 8) == LITERAL;
    }
    match first >> 26 {
        // SDWA with a reserved selector. A comparison has its result in place of the last two.
        ..0x20 if field(first, 0, 9) == 0xf9 => {
            let bad_result = first >> 25 != 0x3e && (field(second, 8, 3) == 7 || field(second, 11, 2) == 3);
            bad_result || field(second, 16, 3) == 7 || field(second, 24, 3) == 7
        }
        // VOP3.
        0x34 => {
            let scalar_result = matches!(field(first, 16, 10), ..0x100 | 0x142 | 0x289);
            scalar_result && field(first, 0, 8) == LITERAL
                || [0, 9, 18].iter().any(|&at| field(second, at, 9) == LITERAL)
        }
        // MUBUF and MTBUF.
        0x38 | 0x3a => field(second, 24, 8) == LITERAL,
        _ => false,
    }
}
