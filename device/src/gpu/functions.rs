//! The runtimes' functions, each declared once with its names in HIP and in CUDA.
//!
//! A `safe` one takes only numbers, references and handles. The rest are reached through the wrappers in `calls.rs`.

#[cfg(test)]
use super::abi::Names;
use super::abi::{
    ArrayDescriptor, Copy2d, DeviceAddress, DeviceProperties, Handle, NOT_FOUND, ResourceDescriptor, Status,
    SurfaceDescriptor, TextureDescriptor,
};
use super::library::{Failure, Library, Vendor};
use std::ffi::{c_char, c_int, c_uint, c_void};

/// Only the runtime can make a handle other than the null one, which it refuses. So each is live until an `unsafe`
/// function destroys it.
macro_rules! handles {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default)]
        #[repr(transparent)]
        pub(super) struct $name(Handle);

        impl From<$name> for Handle {
            fn from(handle: $name) -> Self {
                handle.0
            }
        }
    )*};
}

handles!(PrimaryContext, Module, Function, Array, Texture, Surface, Event, Stream);

macro_rules! method {
    (safe $method:ident($($argument:ident: $type:ty),*) $names:expr) => {
        pub fn $method(&self, $($argument: $type),*) -> Result<(), Failure> {
            // SAFETY: it touches no host memory but through these references, and its handles are live.
            let status = self.functions.$method.map(|function| unsafe { function($($argument),*) });
            self.check(self.vendor.pick($names), status.unwrap_or(NOT_FOUND))
        }
    };
    (unsafe $method:ident($($argument:ident: $type:ty),*) $names:expr) => {
        /// # Safety
        /// Pointers must be valid for what the vendor's function reads and writes, and a handle that it destroys
        /// must not be used again.
        pub unsafe fn $method(&self, $($argument: $type),*) -> Result<(), Failure> {
            // SAFETY: the caller's.
            let status = self.functions.$method.map(|function| unsafe { function($($argument),*) });
            self.check(self.vendor.pick($names), status.unwrap_or(NOT_FOUND))
        }
    };
    (raw $($rest:tt)*) => {};
}

/// Gives each function its pointer, its method on [`Library`] unless it is `raw`, and its entry in the check of the
/// headers. An empty name is a function that one vendor lacks.
macro_rules! functions {
    ($($safety:ident $method:ident($($argument:ident: $type:ty),*) = $names:expr;)*) => {
        pub(super) struct Functions {
            $(pub $method: Option<unsafe extern "C" fn($($type),*) -> Status>,)*
        }

        impl Functions {
            /// The error is the symbol that is missing.
            #[expect(unsafe_code)]
            pub fn find(library: &'static libloading::Library, vendor: Vendor) -> Result<Self, &'static str> {
                Ok(Self {$(
                    $method: match vendor.pick($names) {
                        "" => None,
                        // SAFETY: the type is that of the vendor's declaration, which `headers.rs` checks.
                        name => Some(*unsafe { library.get(name.as_bytes()) }.map_err(|_| name)?),
                    },
                )*})
            }
        }

        #[expect(unsafe_code, clippy::too_many_arguments)]
        impl Library {
            $(method!($safety $method($($argument: $type),*) $names);)*
        }

        /// Each function's names, and its parameters' types and sizes.
        #[cfg(test)]
        pub(super) const SIGNATURES: &[(Names, &[(&str, usize)])] =
            &[$(($names, &[$((stringify!($type), size_of::<$type>())),*]),)*];
    };
}

functions! {
    safe init(flags: c_uint) = ["hipInit", "cuInit"];
    safe version(version: &mut c_int) = ["hipRuntimeGetVersion", "cuDriverGetVersion"];
    raw error_name(status: Status, text: &mut *const c_char) = ["hipDrvGetErrorName", "cuGetErrorName"];
    raw error_text(status: Status, text: &mut *const c_char) = ["hipDrvGetErrorString", "cuGetErrorString"];
    safe device_count(count: &mut c_int) = ["hipGetDeviceCount", "cuDeviceGetCount"];
    safe device(device: &mut c_int, index: c_int) = ["hipDeviceGet", "cuDeviceGet"];
    unsafe device_name(name: *mut c_char, length: c_int, device: c_int) = ["hipDeviceGetName", "cuDeviceGetName"];
    safe device_memory(bytes: &mut usize, device: c_int) = ["hipDeviceTotalMem", "cuDeviceTotalMem_v2"];
    safe device_attribute(value: &mut c_int, which: c_int, device: c_int)
        = ["hipDeviceGetAttribute", "cuDeviceGetAttribute"];
    safe device_properties(properties: &mut DeviceProperties, device: c_int) = ["hipGetDevicePropertiesR0600", ""];
    safe set_device(device: c_int) = ["hipSetDevice", ""];
    safe set_limit(which: c_int, value: usize) = ["hipDeviceSetLimit", ""];
    safe retain_context(context: &mut PrimaryContext, device: c_int) = ["", "cuDevicePrimaryCtxRetain"];
    unsafe release_context(device: c_int) = ["", "cuDevicePrimaryCtxRelease_v2"];
    safe set_context(context: PrimaryContext) = ["", "cuCtxSetCurrent"];
    safe synchronize() = ["hipDeviceSynchronize", "cuCtxSynchronize"];

    unsafe load_module(module: &mut Module, image: *const c_void, count: c_uint, options: *mut c_int, values: *mut usize)
        = ["hipModuleLoadDataEx", "cuModuleLoadDataEx"];
    unsafe unload_module(module: Module) = ["hipModuleUnload", "cuModuleUnload"];
    unsafe function(function: &mut Function, module: Module, name: *const c_char)
        = ["hipModuleGetFunction", "cuModuleGetFunction"];
    unsafe global(address: &mut DeviceAddress, size: &mut usize, module: Module, name: *const c_char)
        = ["hipModuleGetGlobal", "cuModuleGetGlobal_v2"];
    safe function_attribute(value: &mut c_int, which: c_int, function: Function) = ["", "cuFuncGetAttribute"];
    safe set_function_attribute(function: Function, which: c_int, value: c_int) = ["", "cuFuncSetAttribute"];
    unsafe launch(
        function: Function, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint,
        block_z: c_uint, shared: c_uint, stream: Stream, parameters: *mut usize, extra: *mut usize
    ) = ["hipModuleLaunchKernel", "cuLaunchKernel"];

    safe allocate(address: &mut DeviceAddress, size: usize) = ["hipMalloc", "cuMemAlloc_v2"];
    safe free(address: DeviceAddress) = ["hipFree", "cuMemFree_v2"];
    safe fill(address: DeviceAddress, value: u8, size: usize) = ["hipMemsetD8", "cuMemsetD8_v2"];
    unsafe upload(to: DeviceAddress, from: *const c_void, size: usize) = ["hipMemcpyHtoD", "cuMemcpyHtoD_v2"];
    unsafe download(to: *mut c_void, from: DeviceAddress, size: usize) = ["hipMemcpyDtoH", "cuMemcpyDtoH_v2"];
    safe copy(to: DeviceAddress, from: DeviceAddress, size: usize) = ["hipMemcpyDtoD", "cuMemcpyDtoD_v2"];

    safe create_array(array: &mut Array, descriptor: &ArrayDescriptor) = ["hipArray3DCreate", "cuArray3DCreate_v2"];
    unsafe destroy_array(array: Array) = ["hipArrayDestroy", "cuArrayDestroy"];
    unsafe copy_2d(copy: &Copy2d) = ["hipMemcpyParam2D", "cuMemcpy2D_v2"];
    unsafe create_texture(
        texture: &mut Texture, resource: &ResourceDescriptor, sampler: &TextureDescriptor, view: *const c_void
    ) = ["hipTexObjectCreate", "cuTexObjectCreate"];
    unsafe destroy_texture(texture: Texture) = ["hipTexObjectDestroy", "cuTexObjectDestroy"];
    unsafe create_hip_surface(surface: &mut Surface, resource: &SurfaceDescriptor) = ["hipCreateSurfaceObject", ""];
    unsafe create_cuda_surface(surface: &mut Surface, resource: &ResourceDescriptor) = ["", "cuSurfObjectCreate"];
    unsafe destroy_surface(surface: Surface) = ["hipDestroySurfaceObject", "cuSurfObjectDestroy"];

    safe create_event(event: &mut Event, flags: c_int) = ["hipEventCreateWithFlags", "cuEventCreate"];
    safe record_event(event: Event, stream: Stream) = ["hipEventRecord", "cuEventRecord"];
    safe elapsed(milliseconds: &mut f32, start: Event, end: Event) = ["hipEventElapsedTime", "cuEventElapsedTime"];
    unsafe destroy_event(event: Event) = ["hipEventDestroy", "cuEventDestroy_v2"];
}
