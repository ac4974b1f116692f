//! The HIP that checks a user's function against its recipe, and calls it.

use super::Glue;
use crate::signature::{Argument, Kind, Style};
use std::fmt::Write;

/// Starts the message of each of our own assertions.
pub(super) const MARK: &str = "mismatch: ";

/// The function behind one thunk. It gets a pointer to each argument, and then one to the result.
pub(super) fn caller(glue: &Glue) -> String {
    let signature = &glue.signature;
    let (function, arguments) = (format!("::{}", signature.name.value), signature.arguments().collect::<Vec<_>>());
    let mut text = format!("\nnamespace splice::glue::{} {{\n", glue.symbol);
    text.extend(signature.takes.iter().filter_map(|argument| phase_type(&argument.kind)));

    let pointers = signature.takes.iter().enumerate().filter(|(_, argument)| argument.kind.bytes() > 0);
    let pointers: String = pointers.map(|(index, _)| format!("const void* in{index}, ")).collect();
    let inner = glue.inner_symbol();
    let _ = writeln!(
        text,
        "extern \"C\" __device__ __attribute__((always_inline)) void {inner}({pointers}[[maybe_unused]] u8* out) {{"
    );
    if signature.style != Style::Template {
        text += &checked_function(&function, arguments.len(), signature.result_type());
    }
    for (index, &(argument, given)) in arguments.iter().enumerate() {
        text += &match (signature.style, &argument.kind) {
            (Style::Template, Kind::Tiles { ty, count, .. }) => format!("    {ty} value{index}[{count}]{{}};\n"),
            (Style::Template, kind) => format!("    {} value{index}{{}};\n", kind.cpp_type()),
            _ => checked_variable(index, argument, given),
        };
        if let Some(read) = reader(&argument.kind).filter(|_| !given) {
            let _ = writeln!(text, "    glue::{read}<{}>(value{index}, in{index});", argument.kind.bytes());
        }
    }
    let values: Vec<_> = (0..arguments.len()).map(|index| format!("value{index}")).collect();
    let result = if signature.style == Style::Predicate { "*out = " } else { "" };
    let _ = writeln!(text, "    {result}{function}({});", values.join(", "));
    for (index, offset) in (signature.takes.len()..arguments.len()).zip(signature.result_layout().0) {
        let _ = writeln!(text, "    __builtin_memcpy(out + {offset}, &value{index}, sizeof value{index});");
    }
    text + "}\n}\n"
}

/// The function of `prelude.h` that fills an argument.
fn reader(kind: &Kind) -> Option<&'static str> {
    match kind {
        Kind::Phase { .. } => None,
        Kind::Block { .. } | Kind::Prepared => Some("read_global"),
        Kind::Shared { .. } => Some("read_shared"),
        Kind::Tiles { .. } | Kind::Scalar(_) => Some("read"),
    }
}

/// Declares `Callee`, the function's type, and asserts that it has `count` parameters and returns `result`.
fn checked_function(function: &str, count: usize, result: &str) -> String {
    let noun = if count == 1 { "parameter" } else { "parameters" };
    format!(
        "    using Callee = Function<decltype(&{function})>;\n    \
         static_assert(Callee::count == {count}, \"{MARK}it must have {count} {noun}\");\n    \
         static_assert(Same<Callee::Result, {result}>, \"{MARK}it must return {result}\");\n"
    )
}

/// Declares an argument with the type of the function's own parameter, after asserting that this fits the role.
fn checked_variable(index: usize, argument: &Argument, given: bool) -> String {
    let (parameter, plain) = (format!("Callee::Parameter<{index}>"), format!("Plain<Callee::Parameter<{index}>>"));
    let sized = |bytes| (format!("sized<{plain}, {bytes}>"), format!("a type of {bytes} bytes"));
    let (fits, wanted) = match &argument.kind {
        Kind::Tiles { ty, count, .. } => {
            (format!("tiles<{plain}, {ty}> == {count}"), format!("a reference to an array of {count} {ty}"))
        }
        Kind::Shared { bytes } => (
            format!("__is_pointer({plain}) || Same<{plain}, Shared<{bytes}>>"),
            format!("a pointer, or Shared<{bytes}>"),
        ),
        Kind::Prepared => (format!("__is_pointer({plain})"), "a pointer".to_owned()),
        Kind::Block { bytes } => sized(*bytes),
        Kind::Scalar(ty) => sized(ty.bytes().into()),
        Kind::Phase { .. } => ("false".to_owned(), "a template parameter".to_owned()),
    };
    let about = format!("{MARK}parameter {} is `{}`", index + 1, argument.role.escape_default());
    let access = match given {
        true => {
            format!("writable<{parameter}>, \"{about}, which it gives, and must be a reference that is not const\"")
        }
        false => format!("!writable<{parameter}>, \"{about}, which it only takes, and must be const\""),
    };
    format!(
        "    static_assert({fits}, \"{about}, and must be {wanted}\");\n    \
         static_assert({access});\n    {plain} value{index}{{}};\n"
    )
}

/// The type that the role `phase` passes.
fn phase_type(kind: &Kind) -> Option<String> {
    let Kind::Phase { number, steps } = kind else { return None };
    let listed: Vec<_> = steps.iter().map(|[a, b, tile]| format!("{{{a}, {b}, {tile}}}")).collect();
    Some(format!(
        "struct Phase {{\n    static constexpr int number = {number}, steps = {};\n    \
         static constexpr MmaStep step(int index) {{\n        \
         constexpr MmaStep all[] = {{{}}};\n        return all[index];\n    }}\n}};\n",
        steps.len(),
        listed.join(", "),
    ))
}
