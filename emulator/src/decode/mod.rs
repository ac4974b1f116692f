//! Turns machine code into a [`Program`], by way of LLVM's disassembly.

mod builder;
mod control;
mod image;
mod lanes;
mod lds;
mod llvm;
mod matrix;
mod memory;
mod modifiers;
mod packed;
mod polling;
mod scalar;
mod syntax;
mod vector;

pub(crate) use syntax::{PRIVATE_APERTURE, SHARED_APERTURE};

use crate::float::Mode;
use crate::host::Host;
use crate::program::{Action, Description, Instruction, Program};
use crate::{Class, CodeObject};
use builder::Builder;
use llvm::Disassembler;
use splice_arch::{Arch, MatrixUnit};
use splice_support::Result;
use syntax::Syntax;

/// The error says what the emulator lacks, to end the sentence "the emulator does not have ...".
type Decoded<T> = Result<T, Box<str>>;

fn lacks<T>(what: impl Into<Box<str>>) -> Decoded<T> {
    Err(what.into())
}

/// The value, or else the error that the emulator lacks `what`.
fn or_lacks<T>(value: Option<T>, what: &str) -> Decoded<T> {
    value.ok_or_else(|| what.into())
}

/// What the meaning of machine code depends on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub arch: Arch,
    /// The number after "gfx", without its last two digits.
    pub generation: u8,
    pub wave64: bool,
}

impl Target {
    pub fn new(arch: Arch, wave_size: u32) -> Self {
        let generation = match arch.facts().matrix_unit {
            MatrixUnit::Wmma12 => 12,
            MatrixUnit::Wmma11 => 11,
            MatrixUnit::Mfma => 9,
        };
        Self { arch, generation, wave64: wave_size == 64 || generation == 9 }
    }

    pub fn lanes(self) -> usize {
        if self.wave64 { 64 } else { 32 }
    }

    /// The bits that MODE no longer has. The hardware acts as if they were set.
    pub fn fixed_mode(self) -> u32 {
        if self.generation >= 12 { Mode::DX10_CLAMP | Mode::IEEE } else { 0 }
    }
}

fn class(name: &str) -> Class {
    let mut words = name.split('_');
    match (words.next().unwrap_or_default(), words.next().unwrap_or_default()) {
        _ if control::is_wait(name) => Class::Wait,
        ("v", "wmma" | "swmmac" | "mfma" | "smfmac") => Class::Matrix,
        ("v", _) => Class::Vector,
        ("ds", _) => Class::Lds,
        ("s", "load" | "buffer" | "dcache" | "gl1") => Class::Memory,
        ("s", _) => Class::Scalar,
        _ => Class::Memory,
    }
}

/// Decodes every function of a code object, or all of its code if it names none.
pub(crate) fn program(object: &CodeObject, target: Target, host: Host) -> Result<Program> {
    let (mut builder, mut disassembler) = (Builder::new(target, host), Disassembler::new(target)?);
    let mut segments: Vec<_> = object.code().collect();
    segments.sort_by_key(|&(start, _)| start);
    let mut done = 0;
    for (start, bytes) in segments {
        let end = start + bytes.len() as u64;
        // Padding between functions may look like the start of a long instruction, so each begins afresh.
        let entries = object
            .functions()
            .iter()
            .map(|function| function.address)
            .chain(object.kernels().iter().map(|kernel| kernel.descriptor.entry));
        let mut starts: Vec<u64> =
            entries.chain([start, end]).filter(|entry| (start.max(done)..=end).contains(entry)).collect();
        starts.sort_unstable();
        for range in starts.windows(2) {
            builder.stretch(
                &mut disassembler,
                range[0],
                &bytes[(range[0] - start) as usize..(range[1] - start) as usize],
            );
        }
        done = done.max(end);
        builder.push(done, "(the end of the code)", Class::Scalar, |_| Ok(Action::Outside));
    }
    Ok(builder.finish())
}

/// Decodes code that is in no object.
pub(crate) fn loose(code: &[u8], target: Target) -> Result<Program> {
    let mut builder = Builder::new(target, Host::PORTABLE);
    builder.stretch(&mut Disassembler::new(target)?, 0, code);
    Ok(builder.finish())
}

impl Builder {
    fn stretch(&mut self, disassembler: &mut Disassembler, mut address: u64, mut code: &[u8]) {
        while let Some(&word) = code.first_chunk() {
            let word = u32::from_le_bytes(word);
            let size = if let Some((size, text)) = disassembler.instruction(code) {
                let name = text.split(' ').next().unwrap_or_default();
                self.push(address, text, class(name), |builder| builder.instruction(text, word, address + size as u64));
                size
            } else {
                self.push(address, &format!(".long {word:#010x}"), Class::Scalar, |_| {
                    lacks("this encoding, which LLVM cannot read")
                });
                4
            };
            (address, code) = (address + size as u64, code.get(size..).unwrap_or_default());
        }
    }

    fn push(&mut self, address: u64, text: &str, class: Class, decode: impl FnOnce(&mut Self) -> Decoded<Action>) {
        let (first_step, first_use) = (self.program.steps.len(), self.program.uses.len());
        self.begin_instruction();
        let decoded = decode(self)
            .and_then(|action| if self.exhausted() { lacks("room for these modifiers") } else { Ok(action) });
        let program = &mut self.program;
        let action = decoded.unwrap_or_else(|lacking| {
            program.steps.truncate(first_step);
            program.uses.truncate(first_use);
            Action::Unsupported(lacking)
        });
        program.text.push_str(text);
        let text = (program.text.len() - text.len()) as u32..program.text.len() as u32;
        let uses = first_use as u32..program.uses.len() as u32;
        program.descriptions.push(Description { address, text, uses, class, traits: self.traits });
        program.instructions.push(Instruction { first_step: first_step as u32, next_action: 0, steps_end: 0, action });
    }

    /// `word` is the instruction's first word, and `next` the address after it.
    fn instruction(&mut self, text: &str, word: u32, next: u64) -> Decoded<Action> {
        if let Some((first, second)) = text.split_once(" :: ") {
            return self.dual(&Syntax::parse(first), &Syntax::parse(second)).map(|()| Action::Nothing);
        }
        let syntax = &Syntax::parse(text);
        let (family, rest) = syntax.name.split_once('_').unwrap_or_default();
        let action = match (self.control(syntax, word, next), family) {
            (Some(action), _) => action?,
            (_, "v") if class(syntax.name) == Class::Matrix => self.matrix(syntax)?,
            (_, "v") => self.vector(syntax).map(|()| Action::Nothing)?,
            (_, "s") => match rest.trim_start_matches("buffer_").strip_prefix("load_") {
                Some(size) => self.scalar_load(syntax, size)?,
                None => self.scalar(syntax).map(|()| Action::Nothing)?,
            },
            (_, "ds") => self.lds(syntax, word)?,
            (_, "image") => self.image(syntax)?,
            (_, "buffer" | "tbuffer") if rest.contains("format") => self.formatted_buffer(syntax)?,
            (_, "global" | "flat" | "scratch" | "buffer") => self.vector_memory(syntax, family, rest)?,
            _ => return lacks("this instruction"),
        };
        syntax.finish().map(|()| action)
    }

    /// Links branches to their targets, and each instruction to the next action.
    fn finish(mut self) -> Program {
        self.push(u64::MAX, "(no instruction)", Class::Scalar, |_| Ok(Action::Outside));
        let mut program = self.program;
        let last = program.instructions.len() - 1;
        let (mut next_action, mut steps_end) = (last, program.steps.len() as u32);
        for index in (0..=last).rev() {
            if let Action::Branch { condition, target } = program.instructions[index].action {
                let target = program.index_of(target).unwrap_or(last) as u64;
                program.instructions[index].action = Action::Branch { condition, target };
            }
            if !matches!(program.instructions[index].action, Action::Nothing) {
                next_action = index;
                steps_end = program.instructions.get(index + 1).map_or(steps_end, |next| next.first_step);
            }
            program.instructions[index].next_action = next_action as u32;
            program.instructions[index].steps_end = steps_end;
        }
        polling::mark(&mut program);
        program
    }
}
