//! One card of a runtime: what it is, and the context that its work runs in.

use super::abi::{self, DeviceProperties};
use super::functions::PrimaryContext;
use super::library::{Failure, Library, Vendor, out, text};
use crate::{DeviceInfo, DeviceKind};
use splice_support::{Error, Result};
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};

impl Library {
    /// Starts the runtime. Having no card is an error that says what to install.
    pub fn cards(&self) -> Result<Vec<DeviceInfo>> {
        let count = self.init(0).and_then(|()| out(|count| self.device_count(count)));
        let cause = match count {
            Ok(count @ 1..) => return (0..count).map(|index| Ok(self.describe(index)?)).collect(),
            Ok(_) => "it counts none".to_owned(),
            Err(failure) => failure.message,
        };
        let brand = self.vendor.pick(["AMD", "NVIDIA"]);
        Err(Error::new(format!("{} finds no {brand} GPU: {cause}", self.file)).help(self.vendor.remedy()))
    }

    fn describe(&self, index: c_int) -> Result<DeviceInfo, Failure> {
        let device = out(|device| self.device(device, index))?;
        let attribute = |which| out(|value| self.device_attribute(value, which, device));
        let name = self.name_of(device)?;
        let version = out(|version| self.version(version))?;
        let (target, version) = match self.vendor {
            Vendor::Hip => {
                let properties: DeviceProperties = out(|all| self.device_properties(all, device))?;
                let (major, minor, patch) = (version / 10_000_000, version / 100_000 % 100, version % 100_000);
                (text(&properties.target), format!("HIP {major}.{minor}.{patch}"))
            }
            Vendor::Cuda => (
                format!("sm_{}{}", attribute(abi::CUDA_MAJOR)?, attribute(abi::CUDA_MINOR)?),
                format!("CUDA {}.{}", version / 1000, version / 10 % 100),
            ),
        };
        let kernel_driver = self.kernel_driver().map(|version| format!(", driver {version}")).unwrap_or_default();
        let positive = |which| attribute(self.vendor.pick(which)).map(|value| u32::try_from(value).ok());
        Ok(DeviceInfo {
            kind: self.vendor.pick([DeviceKind::Hip, DeviceKind::Cuda]),
            index: index as u32,
            name,
            target: Some(target),
            driver: format!("{version}{kernel_driver} ({})", self.file),
            memory_bytes: Some(out(|bytes| self.device_memory(bytes, device))? as u64),
            multiprocessors: positive([abi::HIP_MULTIPROCESSORS, abi::CUDA_MULTIPROCESSORS])?,
            clock_khz: positive([abi::HIP_CLOCK, abi::CUDA_CLOCK])?,
        })
    }

    /// The version of the kernel's module, which neither runtime tells.
    fn kernel_driver(&self) -> Option<String> {
        let path = self.vendor.pick(["/sys/module/amdgpu/version", "/sys/module/nvidia/version"]);
        std::fs::read(path).ok().map(|version| text(&version))
    }
}

/// A card that is in use.
pub(super) struct Context {
    library: Library,
    device: c_int,
    /// CUDA's primary context. HIP needs only the card's number.
    handle: Option<PrimaryContext>,
    lost: AtomicBool,
}

impl Context {
    pub fn new(library: Library, index: u32) -> Result<Self, Failure> {
        let device = out(|device| library.device(device, index as c_int))?;
        let retain = || out(|context| library.retain_context(context, device));
        let handle = (library.vendor == Vendor::Cuda).then(retain).transpose()?;
        Ok(Self { library, device, handle, lost: AtomicBool::new(false) })
    }

    pub fn vendor(&self) -> Vendor {
        self.library.vendor
    }

    /// The runtime, with this card current. Both runtimes keep that for each thread, and sessions move between threads.
    pub fn enter(&self) -> Result<&Library, Failure> {
        match self.handle {
            Some(context) => self.library.set_context(context)?,
            None => self.library.set_device(self.device)?,
        }
        Ok(&self.library)
    }

    /// After a kernel's fault CUDA fails every call, even those that free memory or make a new context.
    pub fn lose(&self) {
        self.lost.store(self.handle.is_some(), Ordering::Relaxed);
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }
}

impl Drop for Context {
    #[expect(unsafe_code)]
    fn drop(&mut self) {
        if self.handle.is_some() {
            // The last release destroys the context and all that is in it. If it fails, nothing else can be done.
            // SAFETY: whatever holds a handle of this context also holds the context.
            let _ = unsafe { self.library.release_context(self.device) };
        }
    }
}
