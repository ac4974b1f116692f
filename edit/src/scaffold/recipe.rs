//! The recipe of a scaffold.

use super::Wanted;
use crate::cut::{Binding, Region, describe};
use crate::kernel::Kernel;
use crate::pin;
use crate::recipe::{Duty, Edge, Role};
use splice_support::{Error, Result};
use std::path::{Component, Path, PathBuf};

pub(super) fn text(binding: &Binding<'_>, kernel: &Kernel<'_>, wanted: &Wanted) -> Result<String> {
    let path = |file| relative(file, &wanted.folder).map(|path| quoted(&path));
    let launch = match &wanted.launch {
        Some(launch) => format!("launch = {}", path(launch)?),
        None => "# With `launch = \"FILE.toml\"`, `splice apply` also runs both sides and compares them.".to_owned(),
    };
    let (module, name) = (path(kernel.module.source.path())?, quoted(&kernel.function().name));
    let mut text =
        format!("module = {module}\nkernel = {name}\n{launch}\narch   = \"{}\"\n\n[[replace]]\n", wanted.arch);
    text.extend(replace_keys(binding, kernel).into_iter().map(|(key, value)| format!("{key:8} = {value}\n")));
    Ok(text + &pin_table(&binding.region, kernel))
}

fn replace_keys(binding: &Binding<'_>, kernel: &Kernel<'_>) -> Vec<(&'static str, String)> {
    let (region, name) = (&binding.region, &binding.signature.name.value);
    let mut keys = Vec::new();
    if region.is_body() {
        keys.push(("body", "true".to_owned()));
    } else {
        let phases = region.cut.phases.as_ref().map(|_| describe(region.phases));
        keys.extend(phases.as_ref().and_then(|it| it.split_once(' ')).map(|(_, numbers)| ("phases", quoted(numbers))));
        keys.extend(region.cut.from.as_ref().map(|from| ("from", edge(&from.value, "start"))));
        keys.extend(region.cut.to.as_ref().map(|to| ("to", edge(&to.value, "end"))));
    }
    keys.extend([("source", quoted(&format!("{name}.hip"))), ("function", quoted(name))]);
    keys.push(("takes", list(binding.takes.iter().map(Role::to_string))));
    if !region.is_body() {
        keys.push(("gives", list(binding.gives.iter().map(Role::to_string))));
        let duties: Vec<_> = region.duties(kernel).map(Duty::key).collect();
        keys.extend((!duties.is_empty()).then(|| ("owns", list(duties))));
    }
    keys
}

/// `limit` is the word for the kernel's own edge on this side.
fn edge(edge: &Edge, limit: &str) -> String {
    match edge {
        Edge::Limit => quoted(limit),
        Edge::Phase(number) => format!("{{ phase = {number} }}"),
        Edge::Label(name) => format!("{{ label = {} }}", quoted(name)),
        Edge::Pattern { pattern, nth } => {
            let nth = nth.map(|nth| format!(", nth = {nth}")).unwrap_or_default();
            format!("{{ pattern = {}{nth} }}", quoted(pattern.as_str()))
        }
    }
}

fn pin_table(region: &Region<'_>, kernel: &Kernel<'_>) -> String {
    if region.is_body() {
        String::new()
    } else if region.cut.phases.is_some() {
        let runs: String = pin::signature(kernel).iter().map(|run| format!("    \"{run}\",\n")).collect();
        let why = "Phase numbers mean what they do only while the kernel has these phases.";
        format!("\n# {why}\n[pin]\nphases = [\n{runs}]\n")
    } else {
        let why = "A recompile may change the labels, and the order of the inputs and outputs.";
        format!("\n# {why}\n[pin]\nmodule = \"{}\"\n", pin::short_hash(kernel))
    }
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    toml::Value::from(Vec::from_iter(items)).to_string()
}

/// The way from a folder, which need not exist yet, to a file.
fn relative(file: &Path, folder: &Path) -> Result<String> {
    let cannot = |path: &Path, cause| Error::in_file(path, format_args!("cannot read: {cause}"));
    let file = file.canonicalize().map_err(|cause| cannot(file, cause))?;
    let mut from = PathBuf::new();
    for part in std::path::absolute(folder.join(".")).map_err(|cause| cannot(folder, cause))?.components() {
        if part == Component::ParentDir {
            from.pop();
        } else {
            from.push(part);
            from = from.canonicalize().unwrap_or(from);
        }
    }
    let common = file.components().zip(from.components()).take_while(|(a, b)| a == b).count();
    let ups = from.components().skip(common).map(|_| Component::ParentDir);
    // With only the root in common, the two are unlikely to move together.
    let path = if common > 1 { ups.chain(file.components().skip(common)).collect() } else { file };
    path.to_str()
        .map(str::to_owned)
        .ok_or_else(|| Error::in_file(&path, "a recipe cannot name a path that is not UTF-8"))
}
