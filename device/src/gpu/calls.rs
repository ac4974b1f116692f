//! Safe forms of the runtime's functions that take raw pointers.

use super::abi::{self, Copy2d, DeviceAddress, ResourceDescriptor, SurfaceDescriptor, TextureDescriptor};
use super::functions::{Array, Function, Module, Stream, Surface, Texture};
use super::library::{Failure, Library, Vendor, out, text};
use crate::backend::Dispatch;
use std::ffi::{CStr, c_int};
use std::ops::Range;
use std::ptr::{null, null_mut};

#[expect(unsafe_code)]
impl Library {
    pub fn name_of(&self, device: c_int) -> Result<String, Failure> {
        let mut name = [0u8; 256];
        // SAFETY: it writes no more than the length that it is told.
        unsafe { self.device_name(name.as_mut_ptr().cast(), name.len() as c_int, device) }?;
        Ok(text(&name))
    }

    /// Loads PTX, or a code object that has been parsed. A failure carries the log of CUDA's compiler.
    pub fn load(&self, code: &[u8]) -> Result<Module, Failure> {
        // PTX must end in a NUL, and an ELF file is read in place, so it must be aligned.
        let mut image = vec![0u64; code.len() / 8 + 1];
        bytemuck::cast_slice_mut(&mut image)[..code.len()].copy_from_slice(code);
        let mut log = vec![0u8; 1 << 14];
        let mut options = [abi::JIT_ERROR_LOG, abi::JIT_ERROR_LOG_SIZE];
        let mut values = [log.as_mut_ptr().expose_provenance(), log.len()];
        let count = self.vendor.pick([0, options.len() as u32]);
        // SAFETY: the image tells its own end, there are `count` options and values, and the log's size is one of them.
        let loaded = out(|module| unsafe {
            self.load_module(module, image.as_ptr().cast(), count, options.as_mut_ptr(), values.as_mut_ptr())
        });
        loaded.map_err(|failure| Failure { message: format!("{}\n{}", failure.message, text(&log)), ..failure })
    }

    pub fn kernel(&self, module: Module, name: &CStr) -> Result<Function, Failure> {
        // SAFETY: the name ends in a NUL.
        out(|function| unsafe { self.function(function, module, name.as_ptr()) })
    }

    pub fn variable(&self, module: Module, name: &CStr) -> Result<Range<DeviceAddress>, Failure> {
        let (mut address, mut size) = (0, 0);
        // SAFETY: the name ends in a NUL.
        unsafe { self.global(&mut address, &mut size, module, name.as_ptr()) }?;
        Ok(address..address + size as u64)
    }

    /// Starts a kernel, and does not wait for it.
    pub fn enqueue(&self, function: Function, dispatch: &Dispatch, stream: Stream) -> Result<(), Failure> {
        let Dispatch { grid: [gx, gy, gz], block: [bx, by, bz], shared, ref arguments, .. } = *dispatch;
        let size = arguments.len();
        let mut extra = [
            abi::LAUNCH_BUFFER as usize,
            arguments.as_ptr().expose_provenance(),
            abi::LAUNCH_BUFFER_SIZE as usize,
            (&raw const size).expose_provenance(),
            self.vendor.pick([abi::HIP_LAUNCH_END, abi::CUDA_LAUNCH_END]) as usize,
        ];
        let extra = if size == 0 { null_mut() } else { extra.as_mut_ptr() };
        // SAFETY: `extra` ends with its marker and gives the arguments' true size. They are copied before it returns.
        unsafe { self.launch(function, gx, gy, gz, bx, by, bz, shared, stream, null_mut(), extra) }
    }

    pub fn write(&self, to: DeviceAddress, bytes: &[u8]) -> Result<(), Failure> {
        // SAFETY: it reads exactly the slice.
        unsafe { self.upload(to, bytes.as_ptr().cast(), bytes.len()) }
    }

    pub fn read(&self, from: DeviceAddress, into: &mut [u8]) -> Result<(), Failure> {
        // SAFETY: it writes exactly the slice.
        unsafe { self.download(into.as_mut_ptr().cast(), from, into.len()) }
    }

    pub fn write_rows(&self, to: Array, row_bytes: usize, bytes: &[u8]) -> Result<(), Failure> {
        let (from_kind, from_host) = (abi::MEMORY_HOST, bytes.as_ptr().cast());
        let (to_kind, to_array) = (self.array_kind(), to.into());
        // SAFETY: it reads the whole rows that the slice holds, and the array is live.
        unsafe { self.copy_2d(&Copy2d { from_kind, from_host, to_kind, to_array, ..rows(row_bytes, bytes.len()) }) }
    }

    pub fn read_rows(&self, from: Array, row_bytes: usize, into: &mut [u8]) -> Result<(), Failure> {
        let (from_kind, from_array, size) = (self.array_kind(), from.into(), into.len());
        let (to_kind, to_host) = (abi::MEMORY_HOST, into.as_mut_ptr().cast());
        // SAFETY: it writes the whole rows that the slice holds, and the array is live.
        unsafe { self.copy_2d(&Copy2d { from_kind, from_array, to_kind, to_host, ..rows(row_bytes, size) }) }
    }

    pub fn texture(&self, array: Array, sampler: &TextureDescriptor) -> Result<Texture, Failure> {
        // SAFETY: the descriptor names a live array, and a null view asks for none.
        out(|texture| unsafe { self.create_texture(texture, &resource(array), sampler, null()) })
    }

    pub fn surface(&self, array: Array) -> Result<Surface, Failure> {
        let hip = SurfaceDescriptor { kind: abi::SURFACE_ARRAY, array: array.into(), ..Default::default() };
        // SAFETY: either descriptor names a live array.
        out(|surface| unsafe {
            match self.vendor {
                Vendor::Hip => self.create_hip_surface(surface, &hip),
                Vendor::Cuda => self.create_cuda_surface(surface, &resource(array)),
            }
        })
    }

    fn array_kind(&self) -> c_int {
        self.vendor.pick([abi::HIP_MEMORY_ARRAY, abi::CUDA_MEMORY_ARRAY])
    }
}

fn resource(array: Array) -> ResourceDescriptor {
    ResourceDescriptor { kind: abi::RESOURCE_ARRAY, array: array.into(), ..Default::default() }
}

/// A copy of tightly packed rows.
fn rows(row_bytes: usize, size: usize) -> Copy2d {
    Copy2d { from_pitch: row_bytes, to_pitch: row_bytes, row_bytes, rows: size / row_bytes, ..Default::default() }
}
