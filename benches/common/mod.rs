//! What the benchmarks share: running the binary, timing it, and printing a figure beside its target.
#![allow(dead_code, reason = "each benchmark uses a part")]

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// How a module of PTX starts.
pub const HEADER: &str = ".version 9.0\n.target sm_89\n.address_size 64\n";

/// Whether `cargo bench` started this program; `cargo test --all-targets` starts it too.
pub fn wanted() -> bool {
    std::env::args().any(|argument| argument == "--bench")
}

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// The binary, run from the repository's root, with no cache unless the caller sets `SPLICE_CACHE` again.
pub fn splice() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_splice"));
    command.current_dir(repository("")).env("SPLICE_CACHE", "off");
    command
}

/// What one run of a program took.
#[derive(Clone, Copy, Debug)]
pub struct Taken {
    pub seconds: f64,
    /// The most memory that it was seen to have held, in MB; its children's is not counted.
    pub megabytes: f64,
}

/// Runs a program, which must succeed, and drops its standard output.
pub fn measure(command: &mut Command) -> Taken {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    let mut kilobytes = 0.0;
    let status = loop {
        let report = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let peak =
            report.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok());
        kilobytes = peak.unwrap_or(kilobytes);
        match child.try_wait().unwrap() {
            Some(status) => break status,
            None => std::thread::sleep(Duration::from_millis(2)),
        }
    };
    assert!(status.success(), "{command:?}: {status}");
    Taken { seconds: start.elapsed().as_secs_f64(), megabytes: kilobytes * 1024.0 / 1e6 }
}

/// The median of `runs` values.
pub fn median(runs: usize, value: impl FnMut(usize) -> f64) -> f64 {
    let mut values: Vec<f64> = (0..runs).map(value).collect();
    values.sort_by(f64::total_cmp);
    values[runs / 2]
}

/// A figure with no target.
pub fn show(what: &str, value: f64, unit: &str) {
    println!("{what:<60} {value:>9.2} {unit}");
}

pub fn at_most(what: &str, value: f64, most: f64, unit: &str) {
    show(what, value, &format!("{unit:<6} target: at most {most}, {}", outcome(value <= most)));
}

pub fn at_least(what: &str, value: f64, least: f64, unit: &str) {
    show(what, value, &format!("{unit:<6} target: at least {least}, {}", outcome(value >= least)));
}

fn outcome(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}
