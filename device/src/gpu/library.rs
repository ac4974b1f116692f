//! Finds a vendor's runtime when it is asked for, and turns its statuses into errors.

use super::abi::{self, ASSERT, ILLEGAL_ADDRESS, LAUNCH_FAILED, LAUNCH_TIMEOUT, STACK_ERROR, Status};
use super::functions::Functions;
use crate::DeviceKind;
use splice_support::{Error, Result};
use std::ffi::{CStr, OsString};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Vendor {
    Hip,
    Cuda,
}

impl Vendor {
    pub fn of(kind: DeviceKind) -> Self {
        if kind == DeviceKind::Cuda { Self::Cuda } else { Self::Hip }
    }

    /// HIP's of the two, or CUDA's.
    pub fn pick<T>(self, [hip, cuda]: [T; 2]) -> T {
        if self == Self::Hip { hip } else { cuda }
    }

    pub fn remedy(self) -> &'static str {
        self.pick([
            "install ROCm 6 or later (its package `hip-runtime-amd`) and the amdgpu driver, and be in the group \
             `render`; or set SPLICE_HIP_LIBRARY to libamdhip64.so; `--device emu` needs no GPU",
            "install NVIDIA's driver (the CUDA toolkit is not needed), or set SPLICE_CUDA_LIBRARY to libcuda.so.1; \
             `--device emu` needs no GPU",
        ])
    }

    /// The files to try, in order.
    fn candidates(self) -> Vec<OsString> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        if let Some(path) = variable(self.pick(["SPLICE_HIP_LIBRARY", "SPLICE_CUDA_LIBRARY"])) {
            return vec![path];
        }
        if self == Self::Cuda {
            return vec!["libcuda.so.1".into(), "libcuda.so".into()];
        }
        let rocm = Path::new(&variable("ROCM_PATH").unwrap_or("/opt/rocm".into())).join("lib");
        let names = ["libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6"];
        names.map(OsString::from).into_iter().chain(names.map(|name| rocm.join(name).into())).collect()
    }
}

/// A call that did not succeed.
#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub status: Status,
    pub message: String,
}

impl Failure {
    /// Whether a kernel caused it. Such a status comes from whichever call is next.
    pub fn is_fault(&self) -> bool {
        matches!(self.status, ILLEGAL_ADDRESS | LAUNCH_TIMEOUT | ASSERT | STACK_ERROR..=LAUNCH_FAILED)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::new(failure.message)
    }
}

/// A loaded runtime.
pub(super) struct Library {
    pub vendor: Vendor,
    /// The name that it was found under.
    pub file: String,
    pub functions: Functions,
}

impl Library {
    pub fn open(vendor: Vendor) -> Result<Self> {
        let name = vendor.pick(["HIP", "CUDA"]);
        let mut causes = Vec::new();
        for candidate in vendor.candidates() {
            let file = candidate.to_string_lossy().into_owned();
            match load(&candidate) {
                Ok(library) => {
                    let functions = Functions::find(library, vendor).map_err(|symbol| {
                        Error::new(format!("{file} has no `{symbol}`: it is too old, or not {name}"))
                            .help(vendor.remedy())
                    })?;
                    return Ok(Self { vendor, file, functions });
                }
                Err(cause) => causes.push((file, cause.to_string())),
            }
        }
        // A library that is there and lacks a dependency says more than the names that are not there at all.
        let absent = |(file, cause): &&(String, String)| cause.starts_with(&format!("{file}: cannot open"));
        let cause = causes.iter().find(|entry| !absent(entry)).or(causes.first()).map_or("", |entry| &entry.1);
        Err(Error::new(format!("no {name} runtime was found: {cause}")).help(vendor.remedy()))
    }

    /// What a call of `function` that gave `status` comes to.
    pub fn check(&self, function: &str, status: Status) -> Result<(), Failure> {
        if status == abi::SUCCESS {
            return Ok(());
        }
        let [name, text] = self.explain(status);
        let (name, text) = (name.unwrap_or("status".into()), text.unwrap_or("unknown error".into()));
        Err(Failure { status, message: format!("{function} failed: {text} ({name}, {status})") })
    }

    /// A status's name and its meaning, as far as the runtime knows them.
    #[expect(unsafe_code)]
    fn explain(&self, status: Status) -> [Option<String>; 2] {
        [self.functions.error_name, self.functions.error_text].map(|describe| {
            let mut text = std::ptr::null();
            // SAFETY: it writes only `text`, which on success is a static C string.
            unsafe {
                let known = describe?(status, &mut text) == abi::SUCCESS && !text.is_null();
                known.then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
            }
        })
    }
}

/// A runtime has threads and exit handlers of its own, so it is never unloaded.
#[expect(unsafe_code)]
fn load(file: &OsString) -> Result<&'static libloading::Library, libloading::Error> {
    // SAFETY: this runs the initialisers of the runtime that the user asked for.
    Ok(Box::leak(Box::new(unsafe { libloading::Library::new(file) }?)))
}

/// Calls a function that gives its result through a reference.
pub(super) fn out<T: Default>(call: impl FnOnce(&mut T) -> Result<(), Failure>) -> Result<T, Failure> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

/// The text in a buffer, up to its first NUL.
pub(super) fn text(buffer: &[u8]) -> String {
    String::from_utf8_lossy(buffer.split(|&byte| byte == 0).next().unwrap_or_default()).trim().to_owned()
}
