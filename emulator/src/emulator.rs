//! The device: its memory, and the code objects loaded into it.

use crate::decode::{self, Target};
use crate::fault::Cause;
use crate::host::Host;
use crate::object::Lines;
use crate::program::Program;
use crate::run::abi::{self, Start};
use crate::run::{Dispatch, Failure, Order, Totals};
use crate::sanitize::Sanitizer;
use crate::{CodeObject, Fault, Image, Kernel, Launch, Memory, Options, Outcome, Sampler, Site, image};
use splice_arch::Arch;
use splice_support::{Error, Result};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// An emulated device. It runs code objects of any target.
pub struct Emulator {
    /// Its global memory, which holds the loaded modules too.
    pub memory: Memory,
    host: Host,
}

/// A code object in an emulator's memory, with variables of its own.
#[derive(Clone)]
pub struct Module {
    object: CodeObject,
    base: u64,
    decoded: Arc<Decoded>,
}

struct Decoded {
    /// For waves of 32 and of 64, where a kernel has that size. The same bytes name other registers in each.
    programs: [Option<Program>; 2],
    lines: OnceLock<Lines>,
}

impl Module {
    /// What it was loaded from.
    pub fn object(&self) -> &CodeObject {
        &self.object
    }

    /// The addresses that a variable takes.
    pub fn variable(&self, name: &str) -> Option<Range<u64>> {
        let variable = self.object.variable(name)?;
        Some(self.base + variable.address..self.base + variable.address + variable.size)
    }

    /// The program that a kernel is in, its first instruction, and the instructions of its own function.
    fn code_of(&self, start: &Start) -> Result<(&Program, usize, Range<usize>)> {
        let program = self.decoded.programs[usize::from(start.target.wave64)].as_ref();
        let found = program.and_then(|program| Some((program, program.index_of(start.entry())?)));
        let outside = || self.object.error(format!("the entry of `{}` is not in the code", start.kernel.name));
        let (program, entry) = found.ok_or_else(outside)?;
        let end = self.object.end_of_function(start.kernel.descriptor.entry).unwrap_or(u64::MAX);
        let past = program.descriptions.partition_point(|described| described.address < end);
        Ok((program, entry, entry..past.max(entry)))
    }

    fn site(&self, program: &Program, index: usize) -> Site {
        let (address, lines) =
            (program.descriptions[index].address, self.decoded.lines.get_or_init(|| Lines::read(&self.object)));
        Site { address, text: program.text(index).into(), source: lines.at(address) }
    }

    fn outcome(&self, kernel: &Kernel, program: &Program, totals: Totals) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        for (index, &count) in totals.counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
            outcome.issued.count(program.descriptions[index].class, count);
            if let Some(tally) = totals.tallies.get(index) {
                outcome.profile.push(tally.report(program, index, count, self.site(program, index)));
            }
        }
        let Some(Failure { stop, group, wave, instruction, exec, .. }) = totals.failure else { return Ok(outcome) };
        let (Cause { kind, message, lane, buffer, related }, site) = (*stop.0, self.site(program, instruction));
        let Some(kind) = kind else {
            let arch = self.object.arch();
            return Err(self
                .object
                .error(format!("kernel `{}`: {site}: the {arch} emulator does not have {message}", kernel.name)));
        };
        outcome.fault = Some(Fault {
            kind,
            message,
            kernel: kernel.name.clone(),
            block: group,
            wave: wave as u32,
            lane: lane.map_or(exec.trailing_zeros() % 64, |lane| lane as u32),
            site,
            buffer,
            related: related.map(|(part, index)| (part, self.site(program, index))),
        });
        Ok(outcome)
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} at {:#x}", self.object, self.base)
    }
}

impl Default for Emulator {
    fn default() -> Self {
        Self::new()
    }
}

impl Emulator {
    /// One with nothing in its memory. It uses the host's vector extensions if there are any.
    pub fn new() -> Self {
        Self { memory: Memory::default(), host: Host::detect() }
    }

    /// One that does without the host's vector extensions, as it would on a processor that lacks them.
    pub fn portable() -> Self {
        Self { memory: Memory::default(), host: Host::PORTABLE }
    }

    /// Relocates a code object into memory and decodes it. An instruction that the emulator lacks is an error only
    /// once a wave reaches it.
    pub fn load(&mut self, object: &CodeObject) -> Result<Module> {
        let mut programs = [None, None];
        for target in object.kernels().iter().map(|kernel| Target::new(object.arch(), kernel.wave_size)) {
            if let slot @ None = &mut programs[usize::from(target.wave64)] {
                *slot = Some(decode::program(object, target, self.host)?);
            }
        }
        let decoded = Arc::new(Decoded { programs, lines: OnceLock::new() });
        Ok(Module { object: object.clone(), base: object.place(&mut self.memory)?, decoded })
    }

    /// Frees the code and the variables of a module. A clone of it must not be launched afterwards.
    pub fn unload(&mut self, module: Module) -> Result<()> {
        self.memory.free(module.base)
    }

    /// Gives a `hipTextureObject_t` for code of `arch`: the address of a new allocation, which [`Memory::free`] frees.
    pub fn create_texture(&mut self, arch: Arch, image: &Image, sampler: &Sampler) -> Result<u64> {
        self.create_object("a texture object", arch, image, Some(sampler))
    }

    /// Gives a `hipSurfaceObject_t`, in the same way.
    pub fn create_surface(&mut self, arch: Arch, image: &Image) -> Result<u64> {
        self.create_object("a surface object", arch, image, None)
    }

    fn create_object(&mut self, name: &str, arch: Arch, image: &Image, sampler: Option<&Sampler>) -> Result<u64> {
        let words = image::object(Target::new(arch, 32).generation, image, sampler)?;
        let address = self.allocate_constant(name, size_of_val(&*words) as u64)?;
        self.memory.write(address, bytemuck::cast_slice(&words)).map(|()| address)
    }

    fn allocate_constant(&mut self, name: &str, size: u64) -> Result<u64> {
        let address = self.memory.allocate(name, size)?;
        self.memory.protect(address, 0..0).map(|()| address)
    }

    /// Runs a kernel to its end. A launch that does not fit the kernel, or an instruction that the emulator lacks,
    /// is an error; what the kernel itself does wrong is [`Outcome::fault`].
    pub fn launch(&mut self, module: &Module, launch: &Launch, options: &Options) -> Result<Outcome> {
        let (kernel, arch) = (module.object.kernel(launch.kernel)?, module.object.arch());
        if !options.cache_line.is_power_of_two() {
            return Err(Error::new(format!("a cache line of {} bytes is no power of two", options.cache_line)));
        }
        let scratch = kernel.scratch.saturating_add(if kernel.dynamic_stack { options.dynamic_stack } else { 0 });
        abi::check(arch, kernel, launch, scratch)
            .map_err(|cause| module.object.error(format!("cannot launch `{}`: {cause}", kernel.name)))?;
        let arguments = self.allocate_constant("the kernel's arguments", abi::segment_size(kernel) as u64)?;
        let outcome = self.allocate_constant("the dispatch packet", abi::PACKET_AND_QUEUE).and_then(|packet| {
            let target = Target::new(arch, kernel.wave_size);
            let start = Start {
                kernel,
                target,
                block: launch.block,
                code: module.base,
                arguments,
                packet,
                scratch,
                preloaded: Vec::new(),
            };
            let outcome = self.dispatch(module, launch, options, start);
            self.memory.free(packet).and(outcome)
        });
        self.memory.free(arguments).and(outcome)
    }

    fn dispatch(&mut self, module: &Module, launch: &Launch, options: &Options, mut start: Start) -> Result<Outcome> {
        let kernel = start.kernel;
        let arguments = abi::arguments(kernel, launch, start.packet);
        self.memory.write(start.arguments, &arguments)?;
        self.memory.write(start.packet, &abi::packet(kernel, launch, &start))?;
        let word = |index: usize| arguments.as_chunks().0.get(index).map_or(0, |bytes| u32::from_le_bytes(*bytes));
        start.preloaded = kernel.descriptor.preloaded_words().map(word).collect();

        let (program, entry, body) = module.code_of(&start)?;
        let dispatch = Dispatch {
            memory: &self.memory,
            program,
            options,
            host: self.host,
            start,
            entry,
            body,
            lds: kernel.lds + launch.dynamic_lds,
            order: Order::new(launch.grid, options.order),
            sanitizer: options.sanitize.then(|| Arc::new(Sanitizer::new(&self.memory, program))),
            standstill: Default::default(),
            next_ticket: 0.into(),
            first_failed: u64::MAX.into(),
        };
        module.outcome(kernel, program, dispatch.run())
    }
}
