//! Native bitcode: linking it in, and cutting it down to what one object needs.

use crate::Bitcode;
use splice_llvm::{Linkage, Memory, Ty, Unit, Value};
use splice_support::{Error, Place, Result, Source};
use std::path::Path;

/// Left on a function, these would keep it from being inlined into translated code, or from being optimised.
const TARGET_ATTRIBUTES: [&str; 4] = ["target-cpu", "target-features", "optnone", "denormal-fp-math-f32"];

pub(crate) fn link(unit: &Unit, files: &[Bitcode]) -> Result<()> {
    for file in files {
        unit.link(&file.bytes).map_err(|cause| Error::new(format!("{}: cannot link: {cause}", file.name)))?;
    }
    for list in ["llvm.used", "llvm.compiler.used"].into_iter().filter_map(|name| unit.variable(name)) {
        list.delete_variable();
    }
    forget_target(unit);
    Ok(())
}

pub(crate) fn forget_target(unit: &Unit) {
    for function in unit.functions() {
        TARGET_ATTRIBUTES.into_iter().for_each(|name| function.clear_attribute(name));
    }
}

pub(crate) fn kernels(unit: &Unit) -> Vec<String> {
    unit.functions().into_iter().filter(|it| it.is_kernel() && !it.is_declaration()).map(Value::name).collect()
}

/// The variables that all kernels must see as one object.
pub(crate) fn data(unit: &Unit) -> Vec<Value<'_>> {
    let in_device_memory = |it: &Value<'_>| matches!(it.ty(), Ty::Pointer(Memory::GLOBAL | Memory::CONSTANT));
    let written = |it: &Value<'_>| !it.is_declaration() && !it.is_read_only() && !it.name().starts_with("__hip_cuid");
    unit.variables().into_iter().filter(in_device_memory).filter(written).collect()
}

/// Makes every definition internal, but for those that `keep` chooses, so that the unused ones can go.
pub(crate) fn hide_all_but(unit: &Unit, keep: impl Fn(Value<'_>) -> bool) {
    for symbol in unit.functions().into_iter().chain(unit.variables()).filter(|it| !it.is_declaration()) {
        symbol.set_linkage(if keep(symbol) { Linkage::Exported } else { Linkage::Internal });
    }
}

/// Refuses a call that nothing will answer, which the back end would leave to the linker. A function that is declared
/// with the attribute `error` gives its own message.
pub(crate) fn check_defined(unit: &Unit, files: &[Bitcode]) -> Result<()> {
    let is_ours = |name: String| name.starts_with("llvm.") || name.starts_with("splice.");
    let missing = unit.functions().into_iter().filter(|it| it.is_declaration() && !is_ours(it.name()));
    Error::collect(missing.filter(|it| !it.users().is_empty()).map(|function| {
        let (cause, help) = match function.attribute("dontcall-error") {
            Some(cause) => (cause, "this is known while compiling, once loops are unrolled"),
            None => (
                format!("`{}` is called, but nothing defines it", function.name()),
                "define it in the native code, or as a `.func` of the PTX; ROCm's device libraries are not linked",
            ),
        };
        match function.users().into_iter().rev().find_map(place_on_disk) {
            Some(place) => Error::new(cause).at(place).help(help),
            None => Error::new(format!("{}: {cause}", names(files))).help(help),
        }
    }))
}

fn place_on_disk(instruction: Value<'_>) -> Option<Place> {
    let (path, line, column) = instruction.origin()?;
    let path = Path::new(&path);
    let source = path.is_file().then(|| Source::read(path).ok())??;
    Some(source.place(source.line_range(line)?.start + column.saturating_sub(1)))
}

pub(crate) fn names(files: &[Bitcode]) -> String {
    files.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", ")
}
