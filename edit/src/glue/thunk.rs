//! Defines each `.extern .func` in d4r's convention, in LLVM IR.

use super::Glue;
use crate::signature::Kind;
use splice_arch::Arch;
use splice_llvm::Unit;
use splice_support::{Error, Result};
use std::fmt::Write;

/// The bitcode of the thunks.
pub(crate) fn thunks(glue: &[Glue], arch: Arch) -> Result<Vec<u8>> {
    let mut unit = Unit::new(arch)?;
    unit.rewrite(|header| header + &glue.iter().map(thunk).collect::<String>())
        .map_err(|cause| Error::new(format!("cannot build the glue: {cause}")))?;
    Ok(unit.bitcode())
}

fn words(bytes: u64) -> String {
    format!("[{} x i32]", bytes / 4)
}

fn thunk(glue: &Glue) -> String {
    let ty = |kind: &Kind| if kind.is_array() { words(kind.bytes()) } else { format!("i{}", 8 * kind.bytes()) };
    let mut slots: Vec<_> = glue.signature.passed().map(|argument| ty(&argument.kind)).collect();
    let (count, (_, result_bytes)) = (slots.len(), glue.signature.result_layout());
    let parameters: Vec<_> = slots.iter().enumerate().map(|(index, ty)| format!("{ty} %value{index}")).collect();
    slots.push(words(result_bytes));
    let result = if result_bytes == 0 { "void" } else { &slots[count] };

    let (inner, pointers) = (glue.inner_symbol(), (0..=count).map(|index| format!("ptr %pointer{index}")));
    let pointers = pointers.collect::<Vec<_>>().join(", ");
    let mut text = format!("declare hidden void @{inner}({pointers}) convergent nounwind\n");
    let _ = writeln!(
        text,
        "define {result} @{}({}) alwaysinline convergent nounwind {{",
        glue.symbol,
        parameters.join(", ")
    );
    for (index, ty) in slots.iter().enumerate() {
        let _ = writeln!(text, "  %slot{index} = alloca {ty}, align 8, addrspace(5)");
    }
    for (index, ty) in slots.iter().enumerate() {
        let value = if index < count { format!("%value{index}") } else { "zeroinitializer".to_owned() };
        let _ = writeln!(text, "  store {ty} {value}, ptr addrspace(5) %slot{index}");
        let _ = writeln!(text, "  %pointer{index} = addrspacecast ptr addrspace(5) %slot{index} to ptr");
    }
    let _ = writeln!(text, "  call void @{inner}({pointers})");
    match result_bytes {
        0 => text + "  ret void\n}\n",
        _ => text + &format!("  %result = load {result}, ptr addrspace(5) %slot{count}\n  ret {result} %result\n}}\n"),
    }
}
