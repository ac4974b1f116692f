//! Finds and loads LLVM's shared library, and calls its functions by name.

use libloading::Library;
use splice_support::{Error, Result, Tool};
use std::ffi::{c_uint, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

const MAJOR_VERSION: c_uint = 22;
const VARIABLE: &str = "SPLICE_LLVM";
/// The name that LLVM gives its library, and the links that distributions add.
const NAMES: [&str; 3] = ["libLLVM.so.22.1", "libLLVM-22.so", "libLLVM-22.so.1"];

/// Calls a function of the C API in the loaded library.
///
/// The function's type is that of its declaration in `llvm-sys`. The branch that names it is never compiled, so the
/// linker is not asked for the symbol.
macro_rules! llvm {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        static SYMBOL: $crate::library::Symbol = $crate::library::Symbol::new(stringify!($function));
        // SAFETY: the address is that of this function in LLVM 22, whose C API `llvm-sys` declares. Handles are live
        // and of the right kind by the rules in the crate's doc comment, and each string outlives the call.
        #[allow(unused_unsafe, clippy::missing_transmute_annotations)]
        unsafe {
            let function: unsafe extern "C" fn($(llvm!(@type_of $argument)),*) -> _ =
                if false { $crate::library::declared::$function } else { std::mem::transmute(SYMBOL.address()) };
            function($($argument),*)
        }
    }};
    (@type_of $argument:expr) => { _ };
}

/// The declarations that `llvm!` takes its types from.
pub(crate) mod declared {
    pub(crate) use llvm_sys::transforms::pass_builder::*;
    pub(crate) use llvm_sys::{analysis::*, bit_reader::*, bit_writer::*, comdat::*, core::*, debuginfo::*};
    pub(crate) use llvm_sys::{disassembler::*, error::*, error_handling::*, ir_reader::*, linker::*};
    pub(crate) use llvm_sys::{support::*, target::*, target_machine::*};

    unsafe extern "C" {
        /// `llvm-sys` lacks this one.
        pub(crate) fn LLVMInitializeAMDGPUDisassembler();
    }
}

/// A function of the library, looked up when it is first called.
pub(crate) struct Symbol {
    name: &'static str,
    address: AtomicPtr<c_void>,
}

impl Symbol {
    pub(crate) const fn new(name: &'static str) -> Self {
        Self { name, address: AtomicPtr::new(std::ptr::null_mut()) }
    }

    #[inline]
    pub(crate) fn address(&self) -> *mut c_void {
        let known = self.address.load(Ordering::Acquire);
        if known.is_null() { self.look_up() } else { known }
    }

    #[cold]
    fn look_up(&self) -> *mut c_void {
        let loaded = loaded().expect("every call follows `start`");
        let address = find(loaded.library, self.name).unwrap_or_else(|| panic!("LLVM's library lacks {}", self.name));
        self.address.store(address, Ordering::Release);
        address
    }
}

struct Loaded {
    library: &'static Library,
    version: String,
}

/// The version of LLVM, such as `22.1.0`, or why it cannot be loaded.
pub fn version() -> Result<String> {
    Ok(loaded()?.version.clone())
}

/// Loads the library and prepares it, once for the process. No other call may come before.
pub(crate) fn start() -> Result<()> {
    static STARTED: std::sync::Once = std::sync::Once::new();
    loaded()?;
    STARTED.call_once(|| {
        llvm!(LLVMInitializeAMDGPUTargetInfo());
        llvm!(LLVMInitializeAMDGPUTarget());
        llvm!(LLVMInitializeAMDGPUTargetMC());
        llvm!(LLVMInitializeAMDGPUAsmPrinter());
        llvm!(LLVMInitializeAMDGPUAsmParser());
        llvm!(LLVMInitializeAMDGPUDisassembler());
        crate::compile::configure();
    });
    Ok(())
}

fn loaded() -> Result<&'static Loaded> {
    static LOADED: OnceLock<Result<Loaded>> = OnceLock::new();
    let remedy =
        format!("install it (Debian: apt-get install libllvm22), or set {VARIABLE} to the path of {}", NAMES[0]);
    let loaded = LOADED.get_or_init(|| search().map_err(|cause| Error::new(cause).help(remedy)));
    loaded.as_ref().map_err(Error::clone)
}

fn search() -> Result<Loaded, String> {
    if let Some(path) = std::env::var_os(VARIABLE).filter(|value| !value.is_empty()) {
        let path = std::path::absolute(&path).unwrap_or(path.into());
        return open(&path).and_then(|it| examine(it, &path)).map_err(|cause| format!("{VARIABLE}: {cause}"));
    }
    let beside_clang =
        std::iter::once_with(folders_beside_clang).flatten().flat_map(|it| NAMES.map(|name| it.join(name)));
    let (mut unopened, mut unfit) = (None, None);
    for path in NAMES.map(PathBuf::from).into_iter().chain(beside_clang) {
        match open(&path).map(|library| examine(library, &path)) {
            Ok(Ok(loaded)) => return Ok(loaded),
            Ok(Err(cause)) => _ = unfit.get_or_insert(cause),
            Err(cause) if path.is_absolute() && path.exists() => _ = unfit.get_or_insert(cause),
            Err(cause) => _ = unopened.get_or_insert(cause),
        }
    }
    Err(format!("LLVM {MAJOR_VERSION} not found: {}", unfit.or(unopened).unwrap_or_default()))
}

/// Where an LLVM that is installed under a prefix of its own keeps its libraries.
fn folders_beside_clang() -> Vec<PathBuf> {
    let clang = Tool::Clang.find().ok().and_then(|path| path.canonicalize().ok());
    let prefix = clang.as_deref().and_then(|path| path.ancestors().nth(2));
    prefix.into_iter().flat_map(|prefix| ["lib", "lib64"].map(|folder| prefix.join(folder))).collect()
}

/// The library is never unloaded: LLVM registers handlers that would outlive it.
fn open(path: &Path) -> Result<&'static Library, String> {
    // SAFETY: loading runs the library's initialisers, which are trusted as the programs on `PATH` are.
    let library = unsafe { Library::new(path) }.map_err(|cause| cause.to_string())?;
    Ok(Box::leak(Box::new(library)))
}

fn examine(library: &'static Library, path: &Path) -> Result<Loaded, String> {
    type GetVersion = unsafe extern "C" fn(&mut c_uint, &mut c_uint, &mut c_uint);
    let path = path.display();
    let address = find(library, "LLVMGetVersion").ok_or_else(|| format!("{path} is not LLVM {MAJOR_VERSION}"))?;
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: every LLVM that has this function gives it this type.
    unsafe { std::mem::transmute::<*mut c_void, GetVersion>(address)(&mut major, &mut minor, &mut patch) };
    let version = format!("{major}.{minor}.{patch}");
    if major != MAJOR_VERSION {
        return Err(format!("{path} is LLVM {version}, not {MAJOR_VERSION}"));
    }
    find(library, "LLVMInitializeAMDGPUTarget").ok_or_else(|| format!("{path} was built without the AMDGPU target"))?;
    Ok(Loaded { library, version })
}

fn find(library: &Library, name: &str) -> Option<*mut c_void> {
    // SAFETY: the symbol is read as a bare address.
    unsafe { library.get::<*mut c_void>(name.as_bytes()) }.ok().map(|symbol| *symbol)
}
