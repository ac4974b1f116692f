//! Tests of the crate through its public interface.

mod addresses;
mod flow;
mod libraries;
mod limits;
mod mutate;
mod phases;
mod properties;
mod round_trip;
mod syntax;

use splice_ptx::{Body, Module};
use splice_support::Source;
use std::path::{Path, PathBuf};

const HEADER: &str = ".version 8.8\n.target sm_100a\n.address_size 64\n";

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(repository("tests/ptx").join(name)).unwrap()
}

#[track_caller]
fn parse(text: &str) -> Module {
    Module::parse(Source::new("test.ptx", text)).unwrap_or_else(|error| panic!("{error}"))
}

/// A module whose one kernel has these statements.
fn kernel(statements: &str) -> String {
    format!("{HEADER}.entry k() {{\n{statements}\n}}\n")
}

fn body(module: &Module) -> &Body {
    module[module.kernel(None).unwrap()].body.as_ref().unwrap()
}
