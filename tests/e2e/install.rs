//! Getting a working splice: the setup script, the archive and `splice doctor`.

use crate::harness::{Ran, Scratch, command, repository, splice};
use splice_support::Tool;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

/// Writes a shell script, and gives its path.
fn program(scratch: &Scratch, name: &str, body: &str) -> String {
    let path = scratch.write(name, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    path
}

fn doctor(variable: &str, value: &str) -> Ran {
    Ran::of(command().arg("doctor").env(variable, value))
}

#[test]
fn the_doctor_passes_with_no_gpu() {
    let json = splice(["doctor", "--json"]).exits(0).json();
    let names: Vec<_> = json["checks"].as_array().unwrap().iter().map(|check| &check["name"]).collect();
    assert_eq!(names, ["LLVM", "clang", "lld", "HIP", "CUDA", "cache"]);
    assert!(json["checks"][0]["detail"].as_str().unwrap().starts_with("version 22."));
    doctor("SPLICE_HIP_LIBRARY", "none").exits(0).says("ABSENT HIP").says("install ROCm");
    Ran::of(crate::devices::stand_in().arg("doctor")).exits(0).says("OK     HIP");
}

#[test]
fn the_doctor_finds_a_missing_old_or_broken_tool() {
    let scratch = Scratch::new();
    let missing =
        Ran::of(command().arg("doctor").env("PATH", scratch.path("")).envs([("SPLICE_CLANG", ""), ("SPLICE_LLD", "")]));
    missing.exits(2).says("apt-get install clang-22").says("apt-get install lld-22");
    doctor("SPLICE_CLANG", &program(&scratch, "old", "echo clang version 14.0.6")).exits(2).says("version 14.0.6");
    let broken = program(&scratch, "broken", "echo version 22.1.0; [ \"$1\" = --version ]");
    doctor("SPLICE_CLANG", &broken).exits(2).says("ERROR  clang").says("does not work");
    doctor("SPLICE_LLD", &broken).exits(2).says("ERROR  lld").says("does not work");
}

#[test]
fn without_llvm_only_what_needs_it_fails() {
    let scratch = Scratch::new();
    let without = |arguments: &[&str]| Ran::of(command().args(arguments).env("SPLICE_LLVM", scratch.path("none.so")));
    let [ptx, library, launch, recipe] = ["kernel.ptx", "mlp.fatbin", "launch.toml", "phase.toml"]
        .map(|name| repository("recipes/mlp").join(name).display().to_string());
    without(&["--help"]).exits(0);
    without(&["phases", &ptx]).exits(0);
    without(&["compare", &ptx, &ptx]).exits(0);
    without(&["extract", &library, "-o", &scratch.path("extracted")]).exits(0);
    let remedy = "apt-get install libllvm22";
    without(&["doctor"]).exits(2).says("ERROR  LLVM").says("none.so").says(remedy).says("OK     lld");
    let translate = ["translate", &ptx, "-o", &scratch.path("out.hsaco"), "--json"];
    for arguments in [&translate[..], &["run", &launch, "--json"], &["apply", &recipe, "--json"]] {
        let json = without(arguments).exits(2).json();
        assert!(json["verdict"] == "error" && json["message"].as_str().unwrap().contains(remedy), "{json}");
    }
}

#[test]
fn the_doctor_refuses_a_wrong_llvm() {
    let scratch = Scratch::new();
    let library = |name: &str, code: &str| {
        let (source, path) = (scratch.write("library.c", code), scratch.path(name));
        let mut clang = Command::new(Tool::Clang.find().unwrap());
        clang.arg(format!("--ld-path={}", Tool::Linker.find().unwrap().display()));
        Ran::of(clang.args(["-shared", "-nostdlib", &source, "-o", &path])).exits(0);
        path
    };
    let version = |major| format!("void LLVMGetVersion(int *a, int *b, int *c) {{ *a = {major}, *b = 1, *c = 8; }}");
    for (path, cause) in [
        (scratch.write("text.so", "no library"), "text.so"),
        (library("other.so", "int other;"), "other.so is not LLVM 22"),
        (library("old.so", &version(21)), "old.so is LLVM 21.1.8, not 22"),
        (library("bare.so", &version(22)), "without the AMDGPU target"),
    ] {
        doctor("SPLICE_LLVM", &path).exits(2).says("ERROR  LLVM").says(cause);
    }

    // With only wrong ones on the loader's path, the one beside clang is taken.
    for name in ["libLLVM.so.22.1", "libLLVM-22.so", "libLLVM-22.so.1"] {
        symlink(scratch.path("old.so"), scratch.path(name)).unwrap();
    }
    let clang = program(&scratch, "prefix/bin/clang", "echo version 22.1.0");
    let variables = [("SPLICE_LLVM", ""), ("SPLICE_CLANG", &clang), ("LD_LIBRARY_PATH", &scratch.path(""))];
    let shadowed = || Ran::of(command().arg("doctor").envs(variables));
    shadowed().exits(2).says("LLVM 22 not found").says("21.1.8");
    std::fs::create_dir(scratch.path("prefix/lib")).unwrap();
    symlink(real_llvm(), scratch.path("prefix/lib/libLLVM.so.22.1")).unwrap();
    shadowed().says("OK     LLVM");
}

/// The path of the library that this process loads.
fn real_llvm() -> String {
    splice_llvm::version().unwrap();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let line = maps.lines().find(|line| line.contains("/libLLVM")).unwrap();
    line[line.find('/').unwrap()..].to_owned()
}

#[test]
fn a_tool_may_be_named_by_a_relative_path() {
    let scratch = Scratch::new();
    symlink(Tool::Linker.find().unwrap(), scratch.path("ld.lld")).unwrap();
    Ran::of(command().arg("doctor").current_dir(scratch.path("")).env("SPLICE_LLD", "./ld.lld")).exits(0);
}

#[test]
fn setup_installs_what_is_missing_or_names_it() {
    let scratch = Scratch::new();
    program(&scratch, "tools", "echo version 22.1.0");
    for tool in ["bash", "cat", "env", "ln"] {
        let found = Ran::of(Command::new("bash").args(["-c", "type -P $0", tool])).stdout;
        symlink(found.trim(), scratch.path(tool)).unwrap();
    }
    let setup = |options: &[&str]| {
        Ran::of(Command::new(repository("scripts/setup")).args(options).env_clear().env("PATH", scratch.path("")))
    };
    setup(&[]).exits(2).says("needs Rust");
    program(&scratch, "cargo", "");
    setup(&[]).exits(2).says("no apt-get").says("build-essential");
    program(&scratch, "sudo", "exec \"$@\"");
    program(&scratch, "apt-get", "exit 100");
    setup(&["--runtime"]).exits(2).says("could not install");
    program(&scratch, "apt-get", "[ $1 = update ] || { cd \"$PATH\"; ln tools clang-22; ln tools ld.lld-22; }");
    setup(&["--runtime"]).exits(0).says("Installing with apt-get: clang-22 lld-22");
    assert_eq!(setup(&["--runtime"]).exits(0).stderr, "");
}

#[test]
fn the_archive_applies_a_recipe_outside_the_checkout() {
    let scratch = Scratch::new();
    let mut release = Command::new(repository("scripts/release"));
    let archive = Ran::of(release.arg(scratch.path("")).env("SPLICE", env!("CARGO_BIN_EXE_splice"))).exits(0).stdout;
    Ran::of(Command::new("tar").args(["-xzf", archive.trim(), "-C", &scratch.path("")])).exits(0);
    let top = Path::new(archive.trim().strip_suffix(".tar.gz").unwrap());
    for recipe in ["recipes/mlp/phase.toml", "recipes/mandelbrot/labels.toml"] {
        let mut unpacked = Command::new(top.join("splice"));
        Ran::of(unpacked.args(["apply", recipe]).current_dir(top).env("SPLICE_CACHE", "off")).exits(0).says("MATCH");
    }
}

/// `cargo install --git` looks at every manifest outside hidden folders, and wants one package with binaries.
#[test]
fn only_one_package_has_a_binary() {
    fn packages(folder: &Path) -> Vec<String> {
        let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
        let has_binary =
            manifest.contains("[[bin]]") || ["src/main.rs", "src/bin"].iter().any(|it| folder.join(it).exists());
        let inner = folder.read_dir().unwrap().map(Result::unwrap).filter(|entry| {
            let name = entry.file_name().into_string().unwrap_or_default();
            entry.file_type().unwrap().is_dir() && !name.starts_with('.') && name != "target"
        });
        inner
            .flat_map(|entry| packages(&entry.path()))
            .chain(has_binary.then(|| folder.display().to_string()))
            .collect()
    }
    assert_eq!(packages(&repository("")), [repository("cli").display().to_string()]);
}
