//! Outputs appear whole or not at all, and never in place of an input.

use crate::example::Example;
use crate::harness::{Ran, limited};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;

/// Every file below a folder, with its content.
fn contents(folder: impl AsRef<Path>) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = folder.as_ref().read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| {
        if path.is_dir() { contents(path) } else { [(path.clone(), std::fs::read(path).unwrap())].into() }
    };
    paths.flat_map(read).collect()
}

/// A limit on the size of files makes a write fail half way, as a full disk does.
#[test]
fn a_full_disk_changes_nothing() {
    let example = Example::new();
    let lines = [
        "extract chain.ptx -o out",
        "phases chain.ptx --dot out/phases.dot --svg out/phases.svg",
        "translate loop.ptx -o out/loop.hsaco",
        "run loop.launch.toml --out out",
        "apply loop.toml --out out --html out/page.html",
        "export loop.toml -o out",
    ];
    for line in lines {
        example.splice(line).exits(0);
        contents(example.0.path("out")).keys().for_each(|path| std::fs::write(path, "earlier").unwrap());
        let before = contents(example.0.path(""));
        for line in [line.to_owned(), line.replace(" out", " new/folder")] {
            Ran::of(&mut limited("-f 1", &example.command(&line))).exits(2).says("File too large");
            assert!(contents(example.0.path("")) == before && !Path::new(&example.0.path("new")).exists(), "{line}");
        }
    }
}

#[test]
fn a_kill_while_writing_leaves_the_earlier_files() {
    let example = Example::new();
    example.append("loop.launch.toml", "[buffers.large]\nsize = 200_000_000\n");
    let earlier = ["out/result.bin", "out/large.bin"].map(|name| example.0.write(name, "earlier"));
    let mut child = example.command("run loop.launch.toml --out out").stdout(Stdio::null()).spawn().unwrap();
    let (descriptors, out) = (format!("/proc/{}/fd", child.id()), example.0.path("out"));
    let is_writing = || {
        let open = std::fs::read_dir(&descriptors).into_iter().flatten().flatten();
        open.filter_map(|entry| entry.path().read_link().ok()).filter(|file| file.starts_with(&out)).count() > 1
    };
    while !is_writing() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    for (path, whole) in earlier.iter().zip([2048, 200_000_000]) {
        assert!(["earlier".len() as u64, whole].contains(&std::fs::metadata(path).unwrap().len()), "{path}");
    }
    for entry in std::fs::read_dir(&out).unwrap().map(Result::unwrap) {
        assert!([7, 2048, 200_000_000].contains(&entry.metadata().unwrap().len()), "{entry:?} is half written");
    }
    example.edit("loop.launch.toml", "200_000_000", "1").splice("run loop.launch.toml --out out").exits(0);
}

#[test]
fn runs_at_once_share_a_cache_and_a_folder() {
    let example = Example::new();
    let at_once = |lines: &[&str]| {
        let run = |line| Ran::of(example.command(line).env("SPLICE_CACHE", example.0.path("cache"))).exits(0);
        std::thread::scope(|scope| lines.iter().for_each(|line| _ = scope.spawn(|| run(line))));
    };
    at_once(&["apply loop.toml --out out"; 3]);
    let together = [contents(example.0.path("out")), contents(example.0.path("cache"))];
    ["out", "cache"].iter().for_each(|folder| std::fs::remove_dir_all(example.0.path(folder)).unwrap());
    at_once(&["apply loop.toml --out out"]);
    assert!(together == [contents(example.0.path("out")), contents(example.0.path("cache"))]);

    at_once(&["export loop.toml -o native", "export chain.toml -o native"]);
    assert_eq!(example.read("native/d4r-kernels.txt").lines().count(), 2);
}

#[test]
fn a_cache_that_cannot_be_written_only_costs_time() {
    let example = Example::new();
    Ran::of(example.command("run loop.launch.toml").env("SPLICE_CACHE", example.0.path("loop.ptx/cache"))).exits(0);
}

#[test]
fn no_command_replaces_its_input() {
    let example = Example::new();
    example.0.write("sum.ptx", example.read("loop.ptx"));
    example.0.write("result.bin", example.read("loop.launch.toml"));
    example.0.write("manifest.json", example.read("loop.toml"));
    example.0.write("row.h", "");
    example.edit("loop.hip", "using", "#include \"row.h\"\nusing");
    std::os::unix::fs::symlink("loop.ptx", example.0.path("link.ptx")).unwrap();
    let lines = [
        "translate loop.ptx -o loop.ptx",
        "translate link.ptx -o loop.ptx",
        "translate loop.ptx -o link.ptx",
        "translate loop.ptx -o new/../loop.ptx",
        "phases loop.ptx --dot graph.dot --svg ./loop.ptx",
        "run result.bin --out .",
        "new loop.ptx --phases 1 --name step --launch step.toml --force",
        "apply manifest.json --out .",
        "apply loop.toml --html row.h",
        "oracle loop.toml --html loop.launch.toml",
        "oracle --control loop.ptx --candidate sum.ptx --launch loop.launch.toml --html sum.ptx",
        "probe loop.launch.toml --html loop.ptx",
        "export loop.toml --module sum.ptx --format bitcode -o .",
    ];
    example.0.write("step.toml", example.read("loop.launch.toml"));
    let before = contents(example.0.path(""));
    for line in lines {
        example.splice(line).exits(2).says("is an input");
        assert!(contents(example.0.path("")) == before, "{line}");
    }
}

#[test]
fn an_output_may_be_a_device_that_is_written_to() {
    let example = Example::new();
    example.splice("translate loop.ptx -o /dev/null").exits(0);
    example.splice("phases loop.ptx --dot /dev/stdout").exits(0).says("digraph");
    example.splice("translate loop.ptx -o /dev/full").exits(2).says("No space left");
}
