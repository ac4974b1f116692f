//! Every kind of edit matches its control, and stops matching when its native code is wrong.

use super::{Mlp, cut};
use crate::harness::{Ran, Scratch, command, repository, splice};
use splice_device::LaunchFile;
use splice_edit::{Overrides, Recipe, Spliced};
use splice_support::Tool;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

/// Applies an example, and gives the spliced PTX.
#[track_caller]
fn matches(recipe: &str, options: &[&str]) -> String {
    let (scratch, recipe) = (Scratch::new(), format!("recipes/{recipe}.toml"));
    let out = scratch.path("out");
    let ran = splice(["apply", &recipe, "--out", &out, "--json"].iter().chain(options)).exits(0);
    assert_eq!((ran.json()["verdict"].as_str(), ran.stderr.as_str()), (Some("match"), ""));
    std::fs::read_to_string(scratch.path("out/spliced.ptx")).unwrap()
}

/// How often each of some words occurs.
fn counts<const N: usize>(text: &str, words: [&str; N]) -> [usize; N] {
    words.map(|word| text.matches(word).count())
}

#[test]
fn one_phase() {
    assert_eq!(counts(&matches("mlp/phase", &[]), ["mma.sync", "call ", "ld.global"]), [10, 1, 9]);
}

#[test]
fn several_cuts_take_their_loads_along() {
    let text = matches("mlp/several", &[]);
    assert_eq!(counts(&text, ["mma.sync", "call ", "ld.global", "ld.shared", "bar.sync"]), [4, 2, 2, 0, 1]);
}

#[test]
fn the_tail() {
    assert_eq!(counts(&matches("mlp/tail", &[]), ["mma.sync", "bar.sync", "st.shared", "st.global"]), [8, 0, 0, 1]);
}

#[test]
fn the_body() {
    assert_eq!(counts(&matches("mlp/body", &[]), ["mma.sync", "bra", "$L__", "st.global", "ret;"]), [0, 0, 0, 0, 1]);
}

#[test]
fn each_phase_with_the_code_between_kept() {
    assert_eq!(counts(&matches("mlp/each", &[]), ["mma.sync", "call ", "max.f16x2", "bar.sync"]), [0, 4, 8, 1]);
}

#[test]
fn a_drop_keeps_what_later_code_needs() {
    assert_eq!(counts(&matches("mlp/drop", &[]), ["st.global", "max.f16x2", "mma.sync"]), [1, 8, 14]);
    // The store between phases 3 and 4 is read back, so there is nothing to drop.
    let mlp = Mlp::new();
    mlp.apply_edits("[[drop]]\nfrom = { phase = 3 }\nto = { phase = 4 }").exits(0);
    assert_eq!(mlp.read("out/spliced.diff"), "");
    // A launch that asks for the trace notices.
    mlp.replace("launch.toml", "{ u64 = 0 }", "{ ptr = \"data\", offset = 131072 }");
    assert_ne!(mlp.apply("drop.toml").status, 0);
}

#[test]
fn a_new_shape_and_shared_array() {
    assert_eq!(counts(&matches("mlp/shape", &[]), [".reqntid 32, 1, 4", ".maxntid", "taller[2048]"]), [1, 0, 1]);
}

#[test]
fn a_guard_stops_the_extra_blocks() {
    matches("mlp/guard", &[]);
    let mlp = Mlp::new();
    mlp.replace("guard.toml", "[8, 1, 1]", "[\"x * 3\", \"y / 2\", \"z\"]");
    mlp.apply("guard.toml").exits(0);
    mlp.replace("guard.hip", "< blocks", "<= blocks");
    mlp.apply("guard.toml").exits(1);
}

#[test]
fn a_prep_kernel_runs_once_for_each_key() {
    assert!(matches("mlp/prep", &[]).contains(".entry mlp_prep("));
    let recipe = Recipe::load(&repository("recipes/mlp/prep.toml"), &Overrides::default()).unwrap();
    let mut file = LaunchFile::read(recipe.launch.as_ref().unwrap()).unwrap();
    file.launches = vec![file.launches[0].clone(); 3];
    file.launches[1].args[0] = splice_device::Argument::pointer("data", 512);
    file.launches[2].args[1] = splice_device::Argument::pointer("data", 512);
    let adapted = Spliced::new(&recipe).unwrap().adapt(&file).unwrap();
    let kernels: Vec<_> = adapted.launches.iter().map(|launch| launch.kernel.as_str()).collect();
    assert_eq!(kernels, ["mlp_prep", "mlp", "mlp", "mlp_prep", "mlp"]);
}

#[test]
fn one_recipe_over_two_variants() {
    assert_eq!(counts(&matches("mlp/variants", &[]), ["mma.sync"]), [10]);
    assert_eq!(counts(&matches("mlp/variants", &["--variant", "deep"]), ["mma.sync"]), [14]);
    splice(["apply", "recipes/mlp/variants.toml", "--variant", "deap"]).exits(2).says("did you mean `deep`?");
}

#[test]
fn a_cut_inside_a_triton_loop() {
    assert_eq!(counts(&matches("matmul/loop", &[]), ["mma.sync", "call "]), [0, 1]);
}

#[test]
fn regions_by_labels_and_by_patterns() {
    assert_eq!(counts(&matches("mandelbrot/labels", &[]), ["$L__BB0_3", "setp.gtu"]), [0, 0]);
    assert_eq!(counts(&matches("mandelbrot/pattern", &[]), ["$L__BB0_3", "setp.gtu"]), [2, 0]);
}

#[test]
fn a_surface_store_becomes_a_call() {
    assert_eq!(counts(&matches("surface/store", &[]), ["sust.", "call "]), [0, 1]);
}

#[test]
fn forms_with_guards_addresses_and_constants_become_calls() {
    let scratch = Scratch::new();
    let hip = "#include <splice/splice.h>
        using namespace splice;
        __device__ void put(u64 address, u32 word) { *global_pointer<u32>(address) = word; }
        __device__ void less(s32 a, s32 b, bool& p) { p = a < b; }
        __device__ void times(f32 a, f32 b, f32& d) { d = a * b; }";
    scratch.write("forms.hip", hip);
    let calls = [("st.global.*", "put"), ("setp.lt.s32", "less"), ("mul.f32", "times")].map(|(form, function)| {
        format!("[[call]]\ninstruction = \"{form}\"\nsource = \"forms.hip\"\nfunction = \"{function}\"\n")
    });
    let (recipe, launch) = (scratch.write("forms.toml", calls.concat()), "tests/corpus/triton/softmax/launch.toml");
    splice(["apply", &recipe, "--launch", launch, "--out", &scratch.path("out")]).exits(0).says("MATCH");
}

#[test]
fn a_function_may_give_a_later_operand_and_take_registers() {
    let mlp = Mlp::new();
    let hip = "#include \"mlp.h\"
        namespace layers { template <int Steps> __device__ void first(Parameters p, u32 patch, Tokens& a) {
            Sums hidden[4] = {};
            hidden_layer(hidden, p, patch);
            SPLICE_FOR(n, 4) SPLICE_FOR(i, Steps) hidden[n].word[i] = max(f16x2{hidden[n].word[i]}, 0.0_h2).bits;
            a = as_tokens(hidden);
        } }";
    mlp.write("first.hip", hip);
    let keys = "phases = \"1-2\"\ntakes = [\"params\", \"%r2\"]\ngives = [\"A3\"]";
    mlp.apply_edits(&cut("first.hip", "layers::first<2>", keys)).exits(0);
    assert_eq!(counts(&mlp.read("out/spliced.ptx"), ["max.f16x2", "cvt.rn"]), [0, 8]);
}

#[test]
fn the_user_s_macros_reach_neither_the_library_nor_the_glue() {
    let mlp = Mlp::new();
    let macros = ["F", "I", "N", "P", "R", "T"].map(|name| format!("#define {name} 4\n")).concat();
    let hip = "using namespace splice;
        template <int Count> __device__ void step(const TileA<e4m3, 16, 32>& a, const TileB<e4m3, 32> (&b)[Count],
                                                  const TileD<f16> (&c)[N], TileD<f16> (&d)[N]) {
            SPLICE_FOR(n, N) d[n] = mma(a, b[n], c[n]);
        }";
    mlp.write("macros.hip", format!("{macros}#include <splice/splice.h>\n{hip}"));
    let edits = cut("macros.hip", "step<TILES>", "phases = 2");
    mlp.apply_edits(&format!("{edits}[defines]\nTILES = 4\nvalue0 = 1")).exits(0).says("MATCH");
}

#[test]
fn fast_numerics_hold_for_a_chain_too() {
    let mlp = Mlp::new();
    let hip = "#include \"mlp.h\"
        __device__ void both(const Tokens& a1, const Weights (&b1)[2][2], const Tokens& a2, const Weights (&b2)[2][2],
                             Array<Sums, 2> (&d)[2]) {
            SPLICE_FOR(n, 2) {
                Chain<> sum;
                sum.add(operand(a1), operand(b1[n][0], b1[n][1]));
                sum.add(operand(a2), operand(b2[n][0], b2[n][1]));
                d[n] = fragments_d(sum.value());
            }
        }";
    mlp.write("both.hip", hip);
    let edits = cut("both.hip", "both", "phases = \"1-2\"\ntakes = [\"A1\", \"B1\", \"A2\", \"B2\"]");
    mlp.apply_edits(&format!("numerics = \"fast\"\n{edits}")).exits(0);
    assert!(mlp.read("out/manifest.json").contains("-DSPLICE_FAST"));
}

#[test]
fn another_clang_or_header_gives_no_stale_result() {
    let mlp = Mlp::new();
    // Stands for two builds of clang, which compile the same text differently and give the same version.
    let install = |release: u32| {
        let clang = Tool::Clang.find().unwrap();
        let script = format!(
            "#!/bin/sh\n[ \"$1\" = --version ] && exec echo clang version 22.0
            exec '{}' -DRELEASE={release} \"$@\"",
            clang.display()
        );
        std::fs::set_permissions(mlp.write("clang", script), Permissions::from_mode(0o755)).unwrap();
    };
    let arguments = ["apply", &mlp.path("phase.toml"), "--out", &mlp.path("out")];
    let apply = || Ran::of(command().args(arguments).env("SPLICE_CLANG", mlp.path("clang")));
    mlp.write("headers/mask.h", "#define MASK 0");
    mlp.write("phase.toml", format!("include = [\"headers\"]\n{}", mlp.read("phase.toml")));
    mlp.write(
        "phase.hip",
        format!("#include <mask.h>\n{}", mlp.read("phase.hip").replace("b[n]", "b[n ^ RELEASE ^ MASK]")),
    );
    install(0);
    apply().exits(0);
    install(1);
    apply().exits(1);
    mlp.write("headers/mask.h", "#define MASK 1");
    apply().exits(0);
    assert!(mlp.read("out/manifest.json").contains("mask.h"));
}

#[test]
fn a_wrong_character_differs_and_the_manifest_names_what_was_built() {
    let mlp = Mlp::new();
    mlp.replace("phase.hip", "b[n]", "b[0]");
    mlp.apply("phase.toml").exits(1).says("DIFFER");
    let manifest: serde_json::Value = serde_json::from_str(&mlp.read("out/manifest.json")).unwrap();
    for (list, name) in
        [("inputs", "phase.hip"), ("inputs", "mlp.h"), ("inputs", "kernel.ptx"), ("outputs", "out/candidate.hsaco")]
    {
        let file = name.trim_start_matches("out/");
        let entry = manifest[list].as_array().unwrap().iter().find(|it| it["path"].as_str().unwrap().ends_with(file));
        assert_eq!(entry.unwrap()["sha256"], splice_support::sha256(&std::fs::read(mlp.path(name)).unwrap()));
    }
    assert!(manifest["tools"]["clang"].as_str().unwrap().contains("22."));
    assert!(manifest["flags"].as_array().unwrap().contains(&"-ffp-contract=off".into()));
}
