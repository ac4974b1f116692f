//! `splice new`: a scaffold of `mma` alone matches as it is, and any other builds and says what is left.

use crate::harness::{Ran, Scratch, splice};

/// Makes a scaffold and applies it. Gives what `new` left to write.
#[track_caller]
fn scaffold(folder: &str, what: &[&str]) -> (Vec<String>, Ran) {
    let (scratch, module, launch) = (Scratch::new(), format!("{folder}/kernel.ptx"), format!("{folder}/launch.toml"));
    let port = scratch.path("a port");
    let made = splice(["new", &module, "--launch", &launch, "-o", &port, "--json"].iter().chain(what)).exits(0).json();
    let ran = splice(["apply", made["recipe"].as_str().unwrap(), "--out", &scratch.path("out")]);
    assert!(!ran.stderr.contains("warning: /"), "{}", ran.stderr);
    (serde_json::from_value(made["missing"].clone()).unwrap(), ran)
}

#[test]
fn a_scaffold_of_mma_alone_matches() {
    let cases = [
        ("recipes/mlp", "1-2"),
        ("recipes/mlp", "4"),
        ("tests/corpus/apps/gemm_int8", "1"),
        ("tests/corpus/apps/gemm_wmma", "1"),
        ("tests/corpus/triton/attention", "2"),
        ("tests/corpus/triton/matmul_fp8", "all"),
    ];
    for (folder, phases) in cases {
        let (missing, ran) = scaffold(folder, &["--phases", phases]);
        assert_eq!(missing, [""; 0], "{folder} {phases}");
        ran.exits(0).says("MATCH");
    }
}

#[test]
fn any_other_builds_and_says_what_is_left() {
    let (missing, ran) = scaffold("recipes/mlp", &["--phases", "3-4"]);
    ran.exits(1).says("DIFFER");
    let words = ["`st.shared.v4.u32`", "`bar.sync`", "`a4`, which is A of phase 4, loaded from"];
    assert!(missing.len() == 3 && missing.iter().zip(words).all(|(left, word)| left.contains(word)), "{missing:?}");
    let (missing, ran) = scaffold("tests/corpus/apps/saxpy", &["--body", "--kernel", "saxpy"]);
    assert!(missing.len() == 1 && [1, 3].contains(&ran.status), "{ran:?}");
}

#[test]
fn edges_beyond_the_phases_hand_over_the_stores_there() {
    let scratch = Scratch::new();
    let new = ["new", "recipes/mlp/kernel.ptx", "--phases", "4", "--to", "end", "-o", &scratch.path("")];
    splice(new).exits(0).says("left to write: 1 `st.global");
    let recipe = std::fs::read_to_string(scratch.path("phase4.toml")).unwrap();
    assert!(recipe.contains("gives    = []\nowns     = [\"stores\"]\n"), "{recipe}");
}

#[test]
fn a_name_or_a_launch_file_that_cannot_work_is_refused_at_once() {
    let scratch = Scratch::new();
    let new = ["new", "recipes/mlp/kernel.ptx", "--phases", "4", "-o", &scratch.path("port")];
    for (option, words) in [
        (["--name", "float"], "such as `float_`"),
        (["--name", "my-port"], "such as `my_port`"),
        (["--launch", "recipes/swin/small.toml"], "never launches `mlp`"),
    ] {
        splice(new.iter().chain(&option)).exits(2).says(words);
    }
    assert!(!std::path::Path::new(&scratch.path("port")).exists());
}

#[test]
fn odd_register_names_and_an_operand_made_partly_in_the_region_give_scaffolds_that_build() {
    let scratch = Scratch::new();
    let mma = "mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 {d0, d1, d2, d3}, {%for, %7}, {%R}, {d0, d1, d2, d3};";
    let module = format!(
        ".version 8.4\n.target sm_89\n.address_size 64\n.entry k(.param .u64 data) {{
        .reg .b32 d<4>, %for, %7, %R, R; .reg .b64 at; .shared .align 4 .b32 a2[1];
        ld.param.u64 at, [data]; ld.global.v4.b32 {{d0, d1, d2, d3}}, [at]; ld.global.v4.b32 {{%for, %7, %R, R}}, [at+16];
        {mma} mad.lo.s32 R, %7, %R, R; lop3.b32 %for, %for, d0, R, 1; st.shared.b32 [a2], R; bar.sync 0; {mma}
        st.global.v4.b32 [at], {{d0, d1, d2, d3}}; ret; }}"
    );
    let (module, port) = (scratch.write("k.ptx", module), scratch.path(""));
    for region in [&["--phases", "1-2", "--to", "^st.global"][..], &["--from", "^mad", "--to", "^lop3"]] {
        splice(["new", &module, "-o", &port, "--name", "port", "--force"].iter().chain(region)).exits(0);
        assert_eq!(splice(["apply", &scratch.path("port.toml"), "--out", &scratch.path("out")]).exits(0).stderr, "");
    }
}

#[test]
fn a_scaffold_of_the_swin_block_explains_its_tiles_and_names_no_register() {
    let scratch = Scratch::new();
    let new = ["new", "recipes/swin/kernel.ptx", "--phases", "9-10", "-o", &scratch.path("")];
    splice(new).exits(0).says("left to write: `a10`, which is A of phase 10, made from D9");
    let [recipe, hip] =
        ["toml", "hip"].map(|end| std::fs::read_to_string(scratch.path(&format!("phases9_10.{end}"))).unwrap());
    assert!(recipe.contains("takes    = [\"A9\", \"B9\", \"C9\", \"B10\"]\ngives    = [\"D10\"]"), "{recipe}");
    assert!(hip.contains("const TileD<f16> (&c9)[48]") && hip.contains("`param[40] + 8192"), "{hip}");
    assert!(!recipe.contains('%') && !hip.contains("%r"));

    scratch.write("phases9_10.hip", "an afternoon's work");
    splice(new).exits(2).says("exists already");
    assert_eq!(std::fs::read_to_string(scratch.path("phases9_10.hip")).unwrap(), "an afternoon's work");
    splice(new.iter().chain(&["--force"])).exits(0);
    splice(["new", "recipes/swin/kernel.ptx", "--phases", "49"]).exits(2).says("its phases are 1 to 48");
}

#[test]
fn a_region_between_labels_or_patterns_gets_its_registers_as_arguments() {
    let scratch = Scratch::new();
    let (folder, port) = ("tests/corpus/apps/mandelbrot", scratch.path(""));
    let (module, launch) = (format!("{folder}/kernel.ptx"), format!("{folder}/launch.toml"));
    let new =
        |from, to| splice(["new", &module, "--launch", &launch, "-o", &port, "--force", "--from", from, "--to", to]);
    let read = |name| std::fs::read_to_string(scratch.path(name)).unwrap();
    new("^fma", "$L__BB0_5").exits(2).says("by `#N` after it");
    new("$L__BB0_3", "$L__BB0_5").exits(0).says("left to write: what lines");
    assert!(read("region.toml").contains("owns     = [\"branches\"]"), "{}", read("region.toml"));
    assert!(read("region.hip").contains("first read at line"), "{}", read("region.hip"));
    let apply = || splice(["apply", &scratch.path("region.toml"), "--out", &scratch.path("out")]);
    assert_eq!(apply().exits(1).says("DIFFER").stderr, "");

    new("^fma.*, %f16,#1", "^fma.*, %f16,#1").exits(0);
    assert!(read("region.hip").contains("f32 f16_,"), "{}", read("region.hip"));

    new("^mul.f32#1", "^mul.f32#1").exits(0);
    let hip = read("region.hip");
    let [y, square] = [0, 1].map(|index| hip.lines().filter(|it| it.contains(" at line ")).nth(index).unwrap());
    let [y, square] = [y, square].map(|comment| comment.split([' ', ':']).nth(1).unwrap());
    scratch.write("region.hip", hip.replace("// TODO", &format!("{square} = {y} * {y}; //")));
    apply().exits(0);
}
