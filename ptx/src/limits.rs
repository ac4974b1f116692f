//! The largest input that is taken. Each limit is far above real use, and past it the input is refused at once.

/// Bytes of one module's text, also after decompression. The largest seen has 9 MB.
pub const MODULE_BYTES: usize = splice_support::Source::BYTES as usize;
/// Bytes of all the PTX in one library, after decompression. The largest seen has 250 MB.
pub const LIBRARY_BYTES: usize = 2 << 30;
/// Braces or parentheses inside each other, and dimensions of an array.
pub const NESTING: usize = 256;
/// Registers that one function uses; declaring them costs nothing. The most seen is 32,000.
pub const REGISTERS: usize = 1 << 22;
/// Variables and parameters in one module.
pub const VARIABLES: usize = 1 << 20;
/// Characters of the name in `.shared .b8 name<N>`, which each of the variables holds. Other names have no limit.
pub const NUMBERED_NAME: usize = 256;
/// Bytes of a variable in global memory.
pub const GLOBAL_BYTES: u64 = 1 << 32;
/// Bytes of a variable in shared, local or constant memory.
pub const ARRAY_BYTES: u64 = 16 << 20;
/// Bytes of a parameter. CUDA allows a kernel 32,764 in all.
pub const PARAMETER_BYTES: u64 = 64 << 10;
/// Bytes of all of a module's initialisers, each up to its last value that is not zero.
pub const INITIALIZER_BYTES: usize = 512 << 20;
/// The `N` of `.align N`.
pub const ALIGNMENT: u64 = 1 << 20;
/// Faults reported in one module before the rest is left unread.
pub const FAULTS: usize = 1000;
