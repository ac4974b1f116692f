//! How fast PTX parses, in how much memory, and whether both grow no faster than the text.

mod common;

use common::HEADER;
use splice_ptx::{Module, PhaseMap};
use splice_support::Source;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

const MMA: &str = "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r0, %r1}, {a, a}, {a}, {%r2, %r3};";

fn main() {
    if !common::wanted() {
        return;
    }
    let read = |path| std::fs::read_to_string(common::repository(path)).unwrap();
    let swin = read("recipes/swin/kernel.ptx");
    let kernels = |copies| repeated(&swin, "swin_block", copies);
    let mut texts = Vec::new();
    collect(&common::repository("tests/corpus"), &mut texts);
    common::at_least("parse and check the Swin block", speed(std::slice::from_ref(&swin)), 100.0, "MB/s");
    common::at_least("parse and check a module of 9 MB", speed(&[kernels(20)]), 100.0, "MB/s");
    common::at_least("parse and check the corpus", speed(&texts), 100.0, "MB/s");

    let folder = tempfile::tempdir().unwrap();
    let megabytes = |text: &str| {
        let path = folder.path().join("module.ptx");
        std::fs::write(&path, text).unwrap();
        common::measure(common::splice().arg("check").arg(path)).megabytes
    };
    let large = kernels(200);
    let ratio = (megabytes(&large) - megabytes(HEADER)) * 1e6 / large.len() as f64;
    common::at_most("memory of `check` on 90 MB, over the text's size", ratio, 10.0, "times");

    let shapes: [(&str, &dyn Fn(usize) -> String); 9] = [
        ("kernels", &|scale| kernels(2 * scale)),
        ("one long kernel", &|scale| long_kernel(&swin, 4 * scale)),
        ("branches", &|scale| branches(5000 * scale, |_| "a".to_owned())),
        ("registers set on one path", &|scale| branches(5000 * scale, |n| format!("%r{n}"))),
        ("guarded writes", &|scale| kernel(&"@p add.u32 a, a, 4; st.shared.u32 [a], a;\n".repeat(5000 * scale))),
        ("phases on one chain", &|scale| kernel(&format!("{MMA} add.f16x2 a, a, %r0;\n").repeat(2000 * scale))),
        ("cases that fall through", &|scale| falling_cases(5000 * scale)),
        ("scopes", &|scale| kernel(&"{ .reg .b32 t; L: add.u32 t, t, 1; @p bra L; }\n".repeat(5000 * scale))),
        ("an initialiser", &|scale| format!("{HEADER}.global .u8 x[] = {{{}1}};", "117, ".repeat(100_000 * scale))),
    ];
    for (name, text) in shapes {
        let [usual, tenfold] = [1, 10].map(|scale| Arc::new(Source::new("bench.ptx", text(scale)))).map(|source| {
            seconds(|| {
                let module = Module::parse(source.clone()).unwrap();
                module.kernels().map(|kernel| PhaseMap::new(&module, kernel, None)).collect::<Vec<_>>()
            })
        });
        common::at_most(&format!("time to parse and map ten times the size: {name}"), tenfold / usual, 20.0, "times");
    }
}

/// The median of several runs, without the time to drop the result.
fn seconds<T>(mut work: impl FnMut() -> T) -> f64 {
    common::median(7, |_| {
        let start = Instant::now();
        let _result = work();
        start.elapsed().as_secs_f64()
    })
}

fn speed(texts: &[String]) -> f64 {
    let sources: Vec<_> = texts.iter().map(|text| Arc::new(Source::new("bench.ptx", text.as_str()))).collect();
    let taken = seconds(|| sources.iter().map(|source| Module::parse(source.clone()).unwrap()).collect::<Vec<_>>());
    texts.iter().map(String::len).sum::<usize>() as f64 / 1e6 / taken
}

fn collect(folder: &Path, texts: &mut Vec<String>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            collect(&path, texts);
        } else if path.extension().is_some_and(|extension| extension == "ptx") {
            texts.push(std::fs::read_to_string(path).unwrap());
        }
    }
}

/// The text of a kernel, and where its body starts in it.
fn kernel_text<'a>(text: &'a str, name: &str) -> (&'a str, usize) {
    let module = Module::parse(Source::new("bench.ptx", text)).unwrap();
    let kernel = &module[module.kernel(Some(name)).unwrap()];
    (&text[kernel.span.range()], kernel.body.as_ref().unwrap().span().start() - kernel.span.start())
}

fn repeated(text: &str, name: &str, copies: usize) -> String {
    let (kernel, _) = kernel_text(text, name);
    (0..copies).fold(HEADER.to_owned(), |module, copy| module + &kernel.replace(name, &format!("k{copy}")) + "\n")
}

/// The Swin block's body several times over, each in a scope of its own.
fn long_kernel(swin: &str, copies: usize) -> String {
    let (kernel, body) = kernel_text(swin, "swin_block");
    format!("{HEADER}{}{{{}}}", &kernel[..body], kernel[body..].replace("ret;", "").repeat(copies))
}

fn kernel(statements: &str) -> String {
    format!("{HEADER}.entry k() {{ .reg .pred p; .reg .b32 a, %r<1000000>;\n{statements}}}")
}

fn branches(count: usize, address: fn(usize) -> String) -> String {
    let step = |n| format!("@p bra L{n};\nadd.u32 {0}, a, 4;\nL{n}:\nst.shared.u32 [{0}], %r{n};\n", address(n));
    kernel(&(0..count).map(step).collect::<String>())
}

/// A `switch` as a chain of tests, whose cases fall through.
fn falling_cases(count: usize) -> String {
    let tests = (0..count).map(|n| format!("add.u32 a, a, 4; @p bra L{n};\n"));
    let cases = (0..count).map(|n| format!("L{n}: st.shared.u32 [a], a;\n"));
    kernel(&tests.chain(cases).collect::<String>())
}
