//! `splice export`: d4r's formats, and that the exported code runs.

use super::Mlp;
use crate::harness::{Ran, splice};
use splice_device::emulator::CodeObject;
use splice_ptx::Module;
use std::path::Path;

fn export(mlp: &Mlp, recipe: &str, format: &str) -> Ran {
    splice(["export", &mlp.path(recipe), "-o", &mlp.path("native"), "--format", format])
}

fn exported(mlp: &Mlp, variables: [&str; 2]) -> [u32; 2] {
    let path = mlp.path("native/mlp.hsaco");
    let object = CodeObject::parse(&path, &std::fs::read(&path).unwrap()).unwrap();
    variables.map(|name| object.initial_u32(name).unwrap())
}

/// What a launch file leaves in the output buffer.
fn output(mlp: &Mlp, launch: &str) -> Vec<u8> {
    splice(["run", &mlp.write("run.toml", launch), "--out", &mlp.path("ran"), "--sanitize"]).exits(0);
    let bytes = std::fs::read(mlp.path("ran/out.bin")).unwrap();
    assert!(bytes.chunks(512).all(|patch| patch.iter().any(|&byte| byte != 0)));
    bytes
}

#[test]
fn a_kernel_runs_in_the_shape_that_it_exports() {
    let mlp = Mlp::new();
    export(&mlp, "shape.toml", "hsaco").exits(0);
    let [x, z] = exported(&mlp, ["d4r_grid_x", "d4r_block_z"]);
    let launch = mlp.read("launch.toml");
    let overridden =
        launch.replace("[4, 1, 1]", &format!("[{x}, 1, 1]")).replace("[32, 1, 2]", &format!("[32, 1, {z}]"));
    assert_eq!(output(&mlp, &overridden.replace("kernel.ptx", "native/mlp.hsaco")), output(&mlp, &launch));

    mlp.replace("shape.toml", "[2, 1, 1]", "[\"x / 2\", 1, 1]");
    export(&mlp, "shape.toml", "hsaco").exits(2).says("shape.toml:").says("only by a fixed row");
    mlp.replace("shape.toml", "[32, 1, 4]", "[32, 2, 2]");
    export(&mlp, "shape.toml", "hsaco").exits(2).says("only a block's z");
}

#[test]
fn a_prep_kernel_runs_as_d4r_launches_it() {
    let mlp = Mlp::new();
    export(&mlp, "prep.toml", "hsaco").exits(0);
    let [blocks, key] = exported(&mlp, ["d4r_prep_blocks", "d4r_prep_key_at"]);
    assert_eq!(key, 8 + 1);
    let launch = mlp.read("launch.toml");
    let main = &launch[launch.find("[[launch]]").unwrap()..];
    let prep = main.replace("\"mlp\"", "\"mlp_prep\"").replace("[4, 1, 1]", &format!("[{blocks}, 1, 1]"));
    let both = launch.replace(main, &(prep.replace("[32, 1, 2]", "[128, 1, 1]") + main));
    assert_eq!(output(&mlp, &both.replace("kernel.ptx", "native/mlp.hsaco")), output(&mlp, &launch));
    export(&mlp, "prep.toml", "bitcode").exits(2).says("no prep kernel");
}

#[test]
fn the_list_has_the_hash_of_the_original_and_keeps_other_kernels() {
    let fnv = |text: &str| {
        text.bytes().fold(14695981039346656037, |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(1099511628211))
    };
    assert_eq!(fnv("foobar"), 0x85944171f73967e8, "the published test vector");
    let mlp = Mlp::new();
    let line = format!("mlp {:016x}\n", fnv(&mlp.read("kernel.ptx")));
    mlp.write("kernel.ptx", mlp.read("kernel.ptx") + "\0\0\0");
    mlp.write("native/d4r-kernels.txt", "mlp 0000000000000000\r\nmlp2 0123456789abcdef");
    export(&mlp, "phase.toml", "hsaco").exits(0);
    assert_eq!(mlp.read("native/d4r-kernels.txt"), format!("mlp2 0123456789abcdef\n{line}"));
}

#[test]
fn bitcode_is_in_zludas_convention_and_runs() {
    let mlp = Mlp::new();
    export(&mlp, "several.toml", "bitcode").exits(0);
    let unit = splice_llvm::Unit::new(splice_arch::Arch::Gfx1201).unwrap();
    unit.link(&std::fs::read(mlp.path("native/mlp.bc")).unwrap()).unwrap();
    let text = unit.text();
    let (hidden, output_layer) = ("[8 x i32] @splice_1_hidden([9 x i32] ", "[4 x i32] @splice_2_output([9 x i32] ");
    let defined: Vec<_> =
        text.lines().filter(|line| line.starts_with("define") && !line.contains("internal")).collect();
    assert!(defined.len() == 2 && [hidden, output_layer].iter().all(|it| defined.concat().contains(it)), "{defined:?}");
    let forbidden = [
        "llvm.used",
        "llvm.compiler.used",
        "llvm.module.flags",
        "__hip_cuid",
        "optnone",
        "target-cpu",
        "target-features",
        "sret",
    ];
    forbidden.iter().for_each(|word| assert!(!text.contains(word), "{word}"));
    assert!(text.lines().filter(|line| line.starts_with("declare")).all(|line| line.contains("@llvm.")));

    // Our own translator stands in for ZLUDA: the same two files, and PTX's lanes as the hardware's.
    let mut options = splice_translate::Options::new(splice_arch::Arch::Gfx1201);
    options.lanes = Some(splice_arch::LaneMap::IDENTITY);
    options.native.push(splice_translate::Bitcode {
        name: "mlp.bc".into(),
        bytes: std::fs::read(mlp.path("native/mlp.bc")).unwrap(),
    });
    let module = Module::read(Path::new(&mlp.path("native/mlp.ptx"))).unwrap();
    mlp.write("linked.hsaco", splice_translate::translate(&module, &options).unwrap().code_object);
    let launch = mlp.read("launch.toml");
    assert_eq!(output(&mlp, &launch.replace("kernel.ptx", "linked.hsaco")), output(&mlp, &launch));
}

#[test]
fn an_export_never_replaces_its_module() {
    let mlp = Mlp::new();
    let module = mlp.write("native/mlp.ptx", mlp.read("kernel.ptx"));
    let arguments =
        ["export", &mlp.path("phase.toml"), "--module", &module, "--format", "bitcode", "-o", &mlp.path("native")];
    splice(arguments).exits(2).says("is an input");
    assert_eq!(mlp.read("native/mlp.ptx"), mlp.read("kernel.ptx"));
}
