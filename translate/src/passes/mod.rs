//! Our own passes over LLVM IR, one to a file. `pipeline` shows their order.

mod align_shared;
mod assume_blocks;
mod bare_conversions;
mod bare_extremes;
mod bound_regions;
mod delay_loads;
mod extract_bytes;
mod fuse_permutes;
mod hide_fenced;
mod hide_halves;
mod hold_arrays;
mod isolate_permutes;
mod join_accesses;
mod keep_unwritten;
mod mask_accesses;
mod merge_exits;
mod narrow_fences;
mod pack_fp8;
mod pin_joins;
mod pin_loads;
mod place_shared;
mod preload_arguments;
mod settle_branches;
mod shape_addresses;
mod shape_guards;
mod share_products;
mod spare_flushes;
mod trace_pointers;
mod trap_doomed;
mod widen_shifts;

pub(crate) use align_shared::align_shared;
pub(crate) use assume_blocks::{Blocks, assume_block_sizes, assume_work_items};
pub(crate) use bare_conversions::bare_conversions;
pub(crate) use bare_extremes::bare_extremes;
pub(crate) use bound_regions::bound_regions;
pub(crate) use delay_loads::delay_loads;
pub(crate) use extract_bytes::extract_bytes;
pub(crate) use fuse_permutes::fuse_permutes;
pub(crate) use hide_fenced::hide_fenced;
pub(crate) use hide_halves::hide_halves;
pub(crate) use hold_arrays::hold_arrays;
pub(crate) use isolate_permutes::isolate_permutes;
pub(crate) use join_accesses::join_accesses;
pub(crate) use keep_unwritten::keep_unwritten;
pub(crate) use mask_accesses::mask_accesses;
pub(crate) use merge_exits::merge_exits;
pub(crate) use narrow_fences::narrow_fences;
pub(crate) use pack_fp8::pack_fp8;
pub(crate) use pin_joins::pin_joins;
pub(crate) use pin_loads::pin_loads;
pub(crate) use place_shared::place_shared;
pub(crate) use preload_arguments::preload_arguments;
pub(crate) use settle_branches::settle_branches;
pub(crate) use shape_addresses::shape_addresses;
pub(crate) use shape_guards::shape_guards;
pub(crate) use share_products::share_products;
pub(crate) use spare_flushes::spare_flushes;
pub(crate) use trace_pointers::trace_pointers;
pub(crate) use trap_doomed::trap_doomed;
pub(crate) use widen_shifts::widen_shifts;

/// How the names of the intrinsics start that multiply matrices.
const PRODUCTS: [&str; 2] = ["llvm.amdgcn.wmma", "llvm.amdgcn.mfma"];
/// The same for the one that reads another lane by DPP.
const DPP: &str = "llvm.amdgcn.update.dpp";
