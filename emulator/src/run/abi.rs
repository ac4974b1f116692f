//! What the runtime and the hardware set up for a kernel: its arguments, its packet, and a wave's first registers.

use crate::decode::{PRIVATE_APERTURE, SHARED_APERTURE, Target};
use crate::float::Mode;
use crate::memory::PADDING;
use crate::object::UserSgpr;
use crate::wave::{Wave, row, sgpr};
use crate::{Kernel, Launch};
use splice_arch::Arch;

/// The most scratch of one lane, in bytes.
const MAX_SCRATCH: u32 = 1 << 20;
const MAX_BLOCK: u32 = 1024;
/// In y and in z.
const MAX_GRID_SIDE: u32 = 65535;
/// The bytes of code that load the arguments where the hardware does not.
const LOADING_PROLOGUE: u64 = 256;
const PACKET_SIZE: usize = 64;
/// The queue's public fields, which code reads for the apertures.
const QUEUE_SIZE: usize = 256;

/// Says why a launch does not fit its kernel, if it does not.
pub(crate) fn check(arch: Arch, kernel: &Kernel, launch: &Launch, scratch: u32) -> Result<(), String> {
    let Launch { grid, block, dynamic_lds, arguments, .. } = *launch;
    let threads = block.iter().fold(1u32, |product, &size| product.saturating_mul(size));
    let (lds, most_lds) = (kernel.lds.saturating_add(dynamic_lds), arch.facts().lds_per_workgroup);
    let needed = kernel.arguments.iter().map(|argument| argument.offset + argument.size).max().unwrap_or(0) as usize;
    let most_threads = kernel.max_block.min(MAX_BLOCK);
    Err(if threads == 0 || grid.contains(&0) {
        format!("the grid {grid:?} of blocks {block:?} is empty")
    } else if threads > most_threads {
        format!("a block of {block:?} has more than the {most_threads} threads that it was compiled for")
    } else if let Some(required) = kernel.required_block.filter(|required| *required != block) {
        format!("it was compiled for blocks of {required:?}, not {block:?}")
    } else if grid.iter().zip(block).any(|(grid, block)| grid.checked_mul(block).is_none())
        || grid[1..].iter().any(|&size| size > MAX_GRID_SIDE)
    {
        format!("the grid {grid:?} is too large: the most is 2^32 - 1 threads in x, {MAX_GRID_SIDE} blocks in y and z")
    } else if lds > most_lds {
        format!("it needs {lds} bytes of LDS, and {arch} gives a workgroup {most_lds}")
    } else if scratch > MAX_SCRATCH {
        format!("it needs {scratch} bytes of scratch for each lane; the limit is {MAX_SCRATCH}")
    } else if arguments.len() < needed
        || arguments.len() > needed.next_multiple_of(16).max(kernel.kernarg_size as usize)
    {
        format!("it takes {needed} bytes of arguments, not {}", arguments.len())
    } else {
        return Ok(());
    })
}

fn put(bytes: &mut [u8], offset: usize, size: usize, value: u64) {
    bytes[offset..].iter_mut().take(size).zip(value.to_le_bytes()).for_each(|(byte, value)| *byte = value);
}

/// The bytes of the argument segment, with room for a widened load.
pub(crate) fn segment_size(kernel: &Kernel) -> usize {
    (u64::from(kernel.kernarg_size).next_multiple_of(PADDING) + PADDING) as usize
}

/// The argument segment. `packet` is the address of what [`packet`] gives.
pub(crate) fn arguments(kernel: &Kernel, launch: &Launch, packet: u64) -> Vec<u8> {
    let mut bytes = launch.arguments.to_vec();
    bytes.resize(segment_size(kernel), 0);
    for argument in &kernel.hidden {
        let role = argument.name.as_deref().unwrap_or_default();
        let (stem, axis) = role.rsplit_once('_').unwrap_or_default();
        let axis = "xyz".find(axis).unwrap_or(0);
        let value = match (stem, role) {
            ("block_count", _) => launch.grid[axis].into(),
            ("group_size", _) => launch.block[axis].into(),
            (_, "grid_dims") => dimensions(launch),
            (_, "dynamic_lds_size") => launch.dynamic_lds.into(),
            (_, "shared_base") => SHARED_APERTURE >> 32,
            (_, "private_base") => PRIVATE_APERTURE >> 32,
            (_, "queue_ptr") => packet + PACKET_SIZE as u64,
            // Remainders and offsets are zero under HIP, and there are no services (hostcall, heap) to point at.
            _ => 0,
        };
        put(&mut bytes, argument.offset as usize, argument.size as usize, value);
    }
    bytes
}

fn dimensions(launch: &Launch) -> u64 {
    (1..3).rev().find(|&axis| launch.grid[axis] * launch.block[axis] > 1).unwrap_or(0) as u64 + 1
}

pub(crate) const PACKET_AND_QUEUE: u64 = (PACKET_SIZE + QUEUE_SIZE) as u64;

/// The offsets of fields in HSA's dispatch packet and in AMD's queue.
mod field {
    pub const HEADER: usize = 0;
    pub const DIMENSIONS: usize = 2;
    pub const BLOCK: usize = 4;
    pub const GRID: usize = 12;
    pub const SCRATCH: usize = 24;
    pub const LDS: usize = 28;
    pub const DESCRIPTOR: usize = 32;
    pub const ARGUMENTS: usize = 40;
    pub const SHARED_APERTURE: usize = super::PACKET_SIZE + 0x40;
    pub const PRIVATE_APERTURE: usize = super::PACKET_SIZE + 0x44;
}

/// The dispatch packet, followed by its queue.
pub(crate) fn packet(kernel: &Kernel, launch: &Launch, start: &Start) -> Vec<u8> {
    const KERNEL_DISPATCH: u64 = 2;
    let mut bytes = vec![0; PACKET_AND_QUEUE as usize];
    let mut set = |offset, size, value| put(&mut bytes, offset, size, value);
    set(field::HEADER, 2, KERNEL_DISPATCH);
    set(field::DIMENSIONS, 2, dimensions(launch));
    for axis in 0..3 {
        set(field::BLOCK + 2 * axis, 2, launch.block[axis].into());
        set(field::GRID + 4 * axis, 4, (launch.grid[axis] * launch.block[axis]).into());
    }
    set(field::SCRATCH, 4, start.scratch.into());
    set(field::LDS, 4, (kernel.lds + launch.dynamic_lds).into());
    set(field::DESCRIPTOR, 8, start.code + kernel.descriptor.address);
    set(field::ARGUMENTS, 8, start.arguments);
    set(field::SHARED_APERTURE, 4, SHARED_APERTURE >> 32);
    set(field::PRIVATE_APERTURE, 4, PRIVATE_APERTURE >> 32);
    bytes
}

/// What every wave of a launch starts from.
pub(crate) struct Start<'a> {
    pub kernel: &'a Kernel,
    pub target: Target,
    pub block: [u32; 3],
    /// The addresses of the code object, the argument segment and the packet.
    pub code: u64,
    pub arguments: u64,
    pub packet: u64,
    pub scratch: u32,
    /// The words of the argument segment that the hardware loads into registers.
    pub preloaded: Vec<u32>,
}

impl Start<'_> {
    pub fn lanes(&self) -> usize {
        self.target.lanes()
    }

    pub fn threads(&self) -> usize {
        self.block.iter().product::<u32>() as usize
    }

    /// The address of the first instruction. Hardware that preloads arguments skips the code that would load them.
    pub fn entry(&self) -> u64 {
        self.kernel.descriptor.entry.wrapping_add(if self.preloaded.is_empty() { 0 } else { LOADING_PROLOGUE })
    }

    /// Gives `set` each scalar register that has a value at the start.
    pub fn scalars(&self, group: [u32; 3], wave: usize, set: &mut dyn FnMut(u16, u32)) {
        let descriptor = &self.kernel.descriptor;
        let mut next = 0;
        let mut append = |words: &[u32]| {
            (next..sgpr::VCC).zip(words).for_each(|(index, &word)| set(index, word));
            next += words.len() as u16;
        };
        let pair = |value: u64| [value as u32, (value >> 32) as u32];
        for user in descriptor.user_sgprs() {
            match user {
                UserSgpr::PrivateSegmentBuffer => append(&[0; 4]),
                UserSgpr::DispatchPointer => append(&pair(self.packet)),
                UserSgpr::QueuePointer => append(&pair(self.packet + PACKET_SIZE as u64)),
                UserSgpr::KernargPointer => append(&pair(self.arguments)),
                UserSgpr::DispatchId | UserSgpr::FlatScratchInit => append(&[0; 2]),
                UserSgpr::PrivateSegmentSize => append(&[self.scratch]),
            }
        }
        append(&self.preloaded);
        let ids = (0..3).filter(|&axis| descriptor.wants_workgroup_id(axis)).map(|axis| group[axis]);
        let waves = self.threads().div_ceil(self.lanes()) as u32;
        let info =
            descriptor.wants_workgroup_info().then_some(u32::from(wave == 0) << 31 | (wave as u32) << 20 | waves);
        (descriptor.first_system_sgpr() as u16..).zip(ids.chain(info)).for_each(|(index, word)| set(index, word));
        // gfx12 has the coordinates of the workgroup and the number of the wave in trap temporaries.
        if self.target.generation >= 12 {
            set(sgpr::TTMP + 7, group[1] & 0xffff | group[2] << 16);
            set(sgpr::TTMP + 8, (wave as u32) << 25);
            set(sgpr::TTMP + 9, group[0]);
        }
    }

    /// The rows of the vector registers that the kernel was given.
    pub fn rows(&self, wave: &Wave) -> impl Iterator<Item = u16> + use<> {
        let Kernel { vgprs, agprs, .. } = *self.kernel;
        let rows = |first: u16, count: u32| first..(first + count.min(256) as u16).min(wave.row_count() as u16);
        rows(row::VGPRS, vgprs).chain(rows(row::AGPRS, agprs))
    }

    /// Readies a wave. What the hardware leaves undefined is zero.
    pub fn begin(&self, wave: &mut Wave, group: [u32; 3], index: usize) {
        let descriptor = &self.kernel.descriptor;
        self.rows(wave).for_each(|row| wave.fill(row, 0));
        wave.sgprs.fill(0);
        self.scalars(group, index, &mut |register, value| wave.set_sgpr(register, value));
        let (first, [width, height, _]) = (index * self.lanes(), self.block);
        let active = (self.threads() - first).min(self.lanes());
        wave.set_pair(sgpr::EXEC, u64::MAX >> (64 - active));
        wave.set_pair(sgpr::CODE_BASE, self.code);
        wave.mode = Mode(descriptor.mode() | self.target.fixed_mode());
        // `v0` holds ten bits for each coordinate.
        let given = (1 << (10 * descriptor.workitem_axes().min(3))) - 1;
        for (lane, thread) in (first as u32..).take(active).enumerate() {
            let packed = (thread % width) | (thread / width % height) << 10 | (thread / width / height) << 20;
            wave.set_lane(row::VGPRS, lane, packed & given);
        }
    }
}
