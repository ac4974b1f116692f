//! What is refused: always with status 2, the place and a remedy, and with earlier outputs left alone.

use super::{Mlp, cut};
use crate::harness::{Ran, command};
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

/// Checks a refusal of `edits`: that it blames the recipe's `line`, and says each of `words`.
#[track_caller]
fn refused(mlp: &Mlp, edits: &str, line: usize, words: &[&str]) {
    mlp.write("out/spliced.ptx", "earlier");
    let ran = mlp.apply_edits(edits).exits(2).says(&format!("recipe.toml:{line}:")).says("help: ");
    words.iter().fold(ran, |ran, word| ran.says(word));
    assert_eq!(mlp.read("out/spliced.ptx"), "earlier");
    assert_eq!(std::fs::read_dir(mlp.path("out")).unwrap().count(), 1);
}

/// A cut that is refused before its function is looked for. `keys` start on line 5.
fn any(keys: &str) -> String {
    cut("phase.hip", "second_step", keys)
}

#[test]
fn a_value_that_nothing_supplies() {
    let mlp = Mlp::new();
    let words =
        ["`D2` (8 registers) is needed after the cut of phase 2", "kernel.ptx:", "max.f16x2", "add `D2` to `gives`"];
    refused(&mlp, &any("phases = 2\ngives = []"), 2, &words);
    refused(&mlp, &any("phases = 2\ngives = [\"D2[0..3]\"]"), 2, &["`D2` (2 registers)"]);
    refused(
        &mlp,
        &any("phases = 4\nto = \"end\"\ngives = []"),
        2,
        &["for this store, which stays", "\"stores\" to `owns`"],
    );
    refused(&mlp, &any("phases = \"1-2\"\ntakes = [\"C2\"]"), 2, &["`D1`", "taken as `C2`"]);
    refused(
        &mlp,
        &any("phases = \"1-2\"\ntakes = [\"C2\"]\ngives = [\"D1\", \"D2\"]"),
        2,
        &["computed from what it gives"],
    );
    refused(&mlp, &any("phases = 2\ntakes = [\"A\", \"B\"]"), 2, &["phase 1 would lose its last reader"]);
}

#[test]
fn a_store_or_barrier_that_would_be_overtaken() {
    let mlp = Mlp::new();
    refused(
        &mlp,
        &any("phases = \"3-4\""),
        2,
        &["a store that stays would be overtaken", "st.shared", "ld.shared", "`owns"],
    );
    refused(&mlp, &any("phases = \"3-4\"\nowns = [\"stores\"]"), 2, &["a barrier that stays", "bar.sync"]);
    refused(&mlp, &any("phases = \"3-4\"\nowns = [\"barriers\"]"), 2, &["a store that stays", "st.shared"]);
}

#[test]
fn a_store_or_barrier_that_would_be_lost_with_a_branch() {
    let mlp = Mlp::new();
    refused(&mlp, &any("phases = \"2-3\"\nowns = [\"branches\"]"), 2, &["a store would be lost", "st.global", "bra"]);
    mlp.replace("kernel.ptx", "$L__BB0_2:", "bar.sync 1;\n$L__BB0_2:");
    refused(&mlp, &any("phases = \"2-3\"\nowns = [\"branches\", \"stores\"]"), 2, &["a barrier would be lost"]);
}

#[test]
fn a_region_with_two_entries_or_on_both_sides_of_a_branch() {
    let mlp = Mlp::new();
    let from = "phases = 3\nfrom = { pattern = \"^st.global\", nth = 1 }\n";
    refused(&mlp, &any(&format!("{from}owns = [\"stores\"]")), 2, &["both sides of a branch", "@%p1 bra"]);
    refused(
        &mlp,
        &any(&format!("{from}owns = [\"stores\", \"branches\"]")),
        2,
        &["one entry and one exit", "enters it"],
    );
}

#[test]
fn a_function_that_is_missing_or_has_another_signature() {
    let mlp = Mlp::new();
    let expected = "void second_step(const TileA<e4m3, 16, 32> (&a)[1], const TileB<e4m3, 32> (&b)[4], \
                    const TileD<f16> (&c)[4], TileD<f16> (&d)[4])";
    refused(
        &mlp,
        &cut("phase.hip", "second_stop", "phases = 2"),
        4,
        &["no function `second_stop`; did you mean `second_step`?"],
    );
    refused(&mlp, &cut("each.hip", "any_phse", "phases = 2\neach = true"), 4, &["did you mean `any_phase`?"]);
    let right = mlp.read("phase.hip");
    for (old, new, cause) in [
        ("(&b)[4]", "(&b)[8]", "parameter 2 is `B`, and must be a reference to an array of 4 TileB<e4m3, 32>"),
        ("Sums (&d)[4]", "Sums* d", "parameter 4 is `D`"),
        ("const Sums (&c)", "Sums (&c)", "only takes"),
        ("(&d)[4])", "(&d)[4], int)", "it must have 4 parameters"),
    ] {
        mlp.write("phase.hip", right.replace(old, new));
        refused(&mlp, &any("phases = 2"), 4, &["has another signature", cause, expected]);
    }
    mlp.write("phase.hip", format!("{};", right.split_once(" {\n").unwrap().0));
    mlp.apply("phase.toml").exits(2).says("second_step").says("phase.hip");
}

#[test]
fn phases_and_edges_that_do_not_exist() {
    let mlp = Mlp::new();
    refused(&mlp, &any("phases = \"4-5\""), 5, &["has no phase 5", "1 to 4"]);
    refused(&mlp, &any("phases = 0"), 5, &["has no phase 0"]);
    refused(&mlp, &any("phases = \"3-2\""), 5, &["run backwards"]);
    refused(&mlp, &any("phases = 2\ntakes = [\"A9\"]"), 6, &["has no phase 9"]);
    refused(&mlp, &any("phases = 2\ntakes = [\"B[2..5]\"]"), 6, &["`B2` has only 4 tiles"]);
    refused(&mlp, &any("phases = 2\nto = { label = \"$L__BB0_3\" }"), 6, &["did you mean `$L__BB0_2`?"]);
    refused(&mlp, &any("phases = 2\nto = { pattern = \"^max\" }"), 6, &["8 instructions match"]);
    refused(&mlp, &any("phases = 2\nto = \"end\""), 5, &["enclose phases 2-4"]);
    refused(&mlp, &any("from = \"start\"\nto = { pattern = \"^mma\", nth = 2 }"), 2, &["only a part of phase 1"]);
    refused(&mlp, &any(""), 2, &["names no region"]);
}

#[test]
fn a_grid_that_is_too_large_is_blamed_on_the_shape() {
    let mlp = Mlp::new();
    refused(&mlp, "[shape]\ngrid = [1, 70_000, 1]", 2, &["70000 blocks in y", "65535 at most"]);
    refused(&mlp, "[shape]\ngrid = [\"x * 0x7fff_ffff\", 1, 1]", 2, &["8589934588 blocks in x"]);
}

#[test]
fn cuts_that_overlap() {
    let edits = any("phases = \"1-2\"") + &any("phases = \"2-3\"");
    refused(&Mlp::new(), &edits, 6, &["two cuts overlap: both hold phase 2", "recipe.toml:2:"]);
}

#[test]
fn misspelt_keys_roles_and_names() {
    let mlp = Mlp::new();
    refused(&mlp, &any("phase = 2"), 5, &["unknown key `phase`", "did you mean `phases`?"]);
    refused(&mlp, &any("phases = 2\nfrom = { lable = \"x\" }"), 6, &["did you mean `label`?"]);
    refused(&mlp, &any("phases = 2\ntakes = [\"parms\"]"), 6, &["did you mean `params`?"]);
    refused(&mlp, &any("phases = 2\ntakes = [\"shared crosing\"]"), 6, &["did you mean `crossing`?"]);
    refused(&mlp, &any("phases = 2\nowns = [\"store\"]"), 6, &["did you mean `stores`?"]);
    refused(&mlp, "kernel = \"mpl\"", 2, &["did you mean `mlp`?"]);
    refused(&mlp, "arch = \"gfx1200\"", 2, &["did you mean `gfx1201`?"]);
    refused(&mlp, &cut("phases.hip", "f", "phases = 2"), 3, &["phases.hip: cannot read", "did you mean `phase.hip`?"]);
    refused(&mlp, &cut(".", "f", "phases = 2"), 3, &["it is not a file"]);
    refused(&mlp, "include = [\"mlp.h\"]", 2, &["it is not a folder"]);
    refused(&mlp, &any("phases = \"al\""), 5, &["did you mean `all`?"]);
    refused(&mlp, &any("phases = 1\nfrom = \"strat\""), 6, &["did you mean `start`?"]);
    refused(&mlp, &any("phases = 2\ntakes = [\"%pp1\"]"), 6, &["did you mean `%p1`?"]);
    let call = "[[call]]\ninstruction = \"max.f16\"\nsource = \"phase.hip\"\nfunction = \"f\"";
    refused(&mlp, call, 3, &["did you mean `max.f16x2`?"]);
}

#[test]
fn a_pin_says_what_changed() {
    let mlp = Mlp::new();
    let phases = "phases = [\"3 x 4 m16n8k32.f16.e4m3.e4m3.f16\", \"1 x 2 m16n8k32.f16.e4m3.e4m3.f16\"]";
    let words =
        ["phase 4 was 2 `mma.m16n8k32", "is now 4", "there were 4 phases, and are now 5", "deep.ptx:", "\"4 x 4 m16"];
    refused(&mlp, &format!("module = \"deep.ptx\"\n[pin]\n{phases}"), 4, &words);
    let hash = splice_support::sha256(mlp.read("kernel.ptx").trim_end().as_bytes());
    let pin = format!("[pin]\nmodule = \"{}\"\n{phases}", &hash[..8]);
    Mlp::new().apply_edits(&pin).exits(0);
    mlp.replace("kernel.ptx", ", 3072;", ", 3584;");
    refused(&mlp, &pin, 3, &["its text has changed; its phases are the same"]);
}

#[test]
fn faults_of_the_hip_the_ptx_and_the_tools() {
    let mlp = Mlp::new();
    mlp.write("out/spliced.ptx", "earlier");
    let arguments = ["apply", &mlp.path("phase.toml"), "--out", &mlp.path("out")];
    Ran::of(command().args(arguments).env("SPLICE_CLANG", mlp.path("none"))).exits(2).says("install it");
    let right = mlp.read("phase.hip");
    mlp.replace("phase.hip", "c[n]", "e[n]");
    let ran = mlp.apply("phase.toml").exits(2).says("phase.hip:5:").says("undeclared identifier 'e'");
    assert!(!ran.stderr.contains("glue"));
    let failing =
        "#!/bin/sh\n[ \"$1\" = --version ] && exec echo clang version 22.0\necho 'clang: error: killed' >&2; exit 1";
    std::fs::set_permissions(mlp.write("clang", failing), Permissions::from_mode(0o755)).unwrap();
    let ran = Ran::of(command().args(arguments).env("SPLICE_CLANG", mlp.path("clang")));
    ran.exits(2).says("phase.hip: clang failed: killed");
    mlp.write("phase.hip", right);
    mlp.replace("kernel.ptx", "bar.sync \t0;", "wgmma.fence.sync.aligned;");
    mlp.apply("phase.toml").exits(2).says("kernel.ptx:").says("wgmma");
    assert_eq!(mlp.read("out/spliced.ptx"), "earlier");
}

#[test]
fn native_code_that_cannot_work_is_blamed_on_its_line() {
    let mlp = Mlp::new();
    let right = mlp.read("phase.hip");
    for (old, new, place, cause) in [
        ("(n, 4)", "(n, 6)", "phase.hip:5:", "an index lies outside its array"),
        ("b[n]", "Array<Weights, 2>{}[n]", "phase.hip:5:", "an index lies outside its array"),
        ("c[n]);", "c[n]); __device__ void absent(); absent();", "phase.hip:5:", "nothing defines it"),
        ("c[n]);", "c[n]); asm volatile(\"v_absent\");", "phase.toml:6:", "invalid instruction"),
        ("__device__", "", "phase.hip:5:", "mark the calling function `__device__`"),
    ] {
        mlp.write("phase.hip", right.replace(old, new));
        mlp.apply("phase.toml").exits(2).says(place).says(cause).says("help: ");
    }
}

#[test]
fn a_recipe_cannot_reach_the_command_line_of_clang() {
    let mlp = Mlp::new();
    refused(&mlp, "flags = [\"-fplugin=x.so\"]", 2, &["unknown key `flags`"]);
    refused(&mlp, "[defines]\n\"A -fplugin=x.so\" = 1", 3, &["cannot be the name of a define"]);
    refused(&mlp, "[defines]\nA = \"1\\n#error\"", 3, &["runs past the end of its line"]);
    refused(&mlp, &cut("phase.hip", "f(); int g", "phases = 2"), 4, &["is not the name of a function"]);
    // Text that a shell or clang would act on is only ever a name or a macro's value.
    let name = "-fplugin=$(touch x) @y.hip";
    mlp.write(name, mlp.read("phase.hip"));
    mlp.apply_edits(&format!(
        "[defines]\nR = 1\nF = \"x -o y; `touch x`\"\n{}",
        cut(name, "second_step", "phases = 2")
    ))
    .exits(0);
    let manifest: serde_json::Value = serde_json::from_str(&mlp.read("out/manifest.json")).unwrap();
    assert!(manifest["flags"].is_array() && !manifest["flags"].to_string().contains("touch"));
}
