//! A layer over LLVM's C API, in which building IR reads like arithmetic: `(x >> 16) & 1`.
//!
//! A [`Value`] carries its [`Unit`], and its operators append instructions there. One value type stands for integers,
//! floats and vectors of either, so that one lowering serves `f16`, `f16x2` and `f32` alike. The library is loaded on
//! first use; where it is missing, making a unit or a [`Disassembler`] gives an error that says what to install.
//!
//! ```
//! use splice_arch::Arch;
//! use splice_llvm::{I32, Unit};
//!
//! let unit = Unit::new(Arch::Gfx1201)?;
//! let function = unit.add_function("second_byte", I32, &[I32]);
//! unit.enter(unit.add_block(function));
//! unit.ret(Some((function.parameter(0) >> 8) & 0xff));
//! assert!(unit.verify().is_ok());
//! assert!(unit.assembly().unwrap().contains("v_bfe_u32"));
//! # Ok::<(), splice_support::Error>(())
//! ```
//!
//! # What is checked, and what is not
//!
//! No handle outlives its unit. A method that reads or changes one kind of value, such as a phi, panics on any other
//! kind, on an index out of range, and on a value or a type of another unit. The rest is LLVM's own contract, which no
//! copyable handle can enforce. A caller that breaks it can crash the process, although no method is marked `unsafe`:
//!
//! - A value is not used once it is freed: by [`Value::erase`], [`Value::becomes`] or [`Value::delete_variable`], or by
//!   a pass that [`Unit::run`] ran. Comparing or hashing it does no harm.
//! - Instructions are built only in a block that was entered and still exists, from operands whose types suit them.
//! - Only a module that passes [`Unit::verify`] is optimised or compiled.
//! - After an error from a pass or from the back end, the unit is only dropped.

#![warn(missing_docs)]
#![allow(unsafe_code, reason = "this crate is the wrapper; its foreign calls all go through `llvm!`")]

#[macro_use]
mod library;

mod assembly;
mod attributes;
mod block;
mod builder;
mod compile;
mod disassembler;
mod effects;
mod flow;
mod instruction;
mod likeness;
mod lines;
mod operators;
mod strings;
mod symbols;
mod types;
mod unit;
mod value;

pub use block::Block;
pub use builder::Atomicity;
pub use disassembler::Disassembler;
pub use effects::Effects;
pub use library::version;
pub use lines::Lines;
pub use llvm_sys::{LLVMAtomicOrdering, LLVMAtomicRMWBinOp, LLVMIntPredicate, LLVMOpcode, LLVMRealPredicate};
pub use operators::Operand;
pub use symbols::Linkage;
pub use types::{F16, F32, F64, I1, I8, I16, I32, I64, Memory, OtherType, Ty};
pub use unit::Unit;
pub use value::Value;
