//! `splice oracle`: stages, the first difference, and the checks that keep a match from being an accident.

use crate::devices::{has_cuda, stand_in_library};
use crate::example::Example;
use crate::harness::{Ran, Scratch, limited, repository, splice};
use serde_json::{Value, json};
use splice_ptx::{Cfg, Module};

const TWINS: &str = "oracle --control chain.ptx --candidate other.ptx --launch chain.launch.toml";

fn verdicts(json: &Value) -> Vec<&str> {
    json["stages"].as_array().unwrap().iter().map(|stage| stage["verdict"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_has(json: &Value, wanted: Value) {
    wanted.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&json[key], value, "`{key}` of {json}"));
}

/// The array of a `.npy` file of version 1.
fn array(path: &str) -> Vec<u8> {
    let file = std::fs::read(path).unwrap();
    file[10 + usize::from(u16::from_le_bytes([file[8], file[9]]))..].to_vec()
}

#[test]
fn the_stem_matches_in_48_stages_and_its_taps_are_the_gpus_trace() {
    let out = Scratch::new();
    let json = splice(["oracle", "recipes/swin/stem.toml", "--json", "--save", "--out", &out.path("")]).exits(0).json();
    assert_eq!(verdicts(&json), ["match"; 48]);
    assert_has(&json["stages"][7], json!({ "phase": 8, "native": true, "elements": 24 * 24 * 128 }));

    // Block (1, 1) is the fifth of 3 x 2, so its third warp is the nineteenth of 24.
    let mut taps = Vec::<u8>::new();
    for phase in 1..=48 {
        let tiles = array(&out.path(&format!("taps/control/phase-{phase:02}.npy")));
        for tile in tiles.chunks(tiles.len() / 24).nth(18).unwrap().chunks(256) {
            let words = (0..32).flat_map(|lane| [4 * lane, 128 + 4 * lane]);
            taps.extend(words.flat_map(|at| &tile[at..at + 4]));
        }
    }
    let trace = std::fs::read(repository("recipes/swin/small.trace.bin")).unwrap();
    assert_eq!(trace.len(), 936 * 256);
    assert!(taps == trace);
    splice(["compare", &out.path("taps/control"), &out.path("taps/candidate")]).exits(0).says("96 of 96 match");
}

/// The Swin block in which the number at offset 56 of the parameters picks a phase, and one `mma` of that phase then
/// gets a negated B. One build serves all 48 faults. Also gives each fault's line.
fn swin_with_faults() -> (String, Vec<usize>) {
    let module = Module::read(&repository("recipes/swin/kernel.ptx")).unwrap();
    let body = module[module.kernel(Some("swin_block")).unwrap()].body.as_ref().unwrap();
    let (mut text, mut lines) = (module.source.text().to_owned(), Vec::new());
    for phase in splice_ptx::phases(body, &Cfg::new(body)).iter().rev() {
        let (number, mma) = (phase.number, &body[phase.mmas[5 * phase.number % phase.mmas.len()]]);
        let b = &body[mma.operands()[2].registers().next().unwrap()].name;
        text.replace_range(
            mma.span.range(),
            &module.text(mma.span).replace(&format!("{{{b},"), &format!("{{%bad{number},")),
        );
        let fault = format!(
            "setp.eq.u32 %chosen, %fault, {number}; selp.b32 %flip, 0x80808080, 0, %chosen; xor.b32 %bad{number}, {b}, %flip; "
        );
        text.insert_str(body[phase.first()].span.start(), &fault);
        lines.insert(0, module.line(mma.span));
    }
    let choice = ".reg .b32 %fault, %flip, %bad<49>; .reg .pred %chosen; ld.param.u32 %fault, [swin_block_param_0+56];";
    text.insert_str(body.span().start() + 1, choice);
    (text, lines)
}

/// Each fault has a launch of its own, the last phase's first. So a stage is clean until its own fault's launch.
#[test]
fn a_fault_in_each_of_the_48_phases_is_traced_to_its_line() {
    let (scratch, (faulty, lines)) = (Scratch::new(), swin_with_faults());
    let small = std::fs::read_to_string(repository("recipes/swin/small.toml")).unwrap();
    let small = small.replace("file = \"", &format!("file = \"{}/", repository("recipes/swin").display()));
    let parts: Vec<_> = small[..small.find("[[expect]]").unwrap()].split("[[launch]]").collect();
    let faulted = (1..=48).rev().map(|phase| {
        parts[1]
            .replace("[3, 2, 1]", "[1, 1, 1]")
            .replace("fields = [", &format!("fields = [{{ at = 56, u32 = {phase} }}, "))
    });
    let launches: Vec<_> = [parts[0].to_owned()].into_iter().chain(faulted).chain([parts[2].to_owned()]).collect();
    let modules = ["--control", "recipes/swin/kernel.ptx", "--candidate", &scratch.write("faulty.ptx", faulty)];
    let rest = ["--launch", &scratch.write("launch.toml", launches.join("[[launch]]")), "--json", "--no-sanitize"];
    let json = splice([&["oracle"][..], &modules, &rest].concat()).exits(1).json();
    assert_has(&json["first"], json!({ "phase": 48, "launch": 1, "line": lines[47] }));
    assert_eq!(verdicts(&json), ["differ"; 48]);
    for (index, line) in lines.into_iter().enumerate() {
        let first = json!({ "launch": 48 - index, "line": line, "block": [0, 0, 0], "warp": 0 });
        assert_has(&json["stages"][index], json!({ "phase": index + 1, "first": first }));
    }
}

/// `chain.ptx`, with code that runs just before phase 3 and sets `%x11`, of which only its last `mma` reads.
fn before_phase_3(code: &str) -> Example {
    let example = Example::new();
    example.derive("other.ptx", "chain.ptx", "neg.f16x2 %d13", &format!("{code}\nneg.f16x2 %d13"));
    example
}

#[test]
fn the_first_difference_has_its_place_its_values_and_its_map() {
    // Lane 22 holds rows 12 and 13 of column 5 of B.
    let example = before_phase_3("setp.eq.u32 %writes, %thread, 182; @%writes mov.b32 %x11, 0;");
    let json = example.splice(&format!("{TWINS} --json")).exits(1).json();
    assert_eq!(verdicts(&json), ["match", "match", "differ"]);
    let (first, line) = (&json["first"], example.line("chain.ptx", "{%d16, %d17}"));
    assert_has(
        first,
        json!({ "phase": 3, "block": [2, 0, 0], "warp": 1, "lane": 2, "tile": 1, "row": 0, "column": 5 }),
    );
    assert_has(
        first,
        json!({ "line": line, "candidate_line": line + 1, "patterns": ["one warp only"], "differing": 16 }),
    );
    assert!(
        first["map"].as_array().unwrap().iter().all(|row| row.as_str().unwrap().find(|mark| mark != '.') == Some(5))
    );
    let bits = |key: &str| u64::from_str_radix(&first[key].as_str().unwrap()[2..], 16).unwrap();
    assert_eq!(first["expected"], splice_device::Element::F16.value(bits("expected_bits")));
    assert_eq!(first["actual"], splice_device::Element::F16.value(bits("actual_bits")));
    example.splice(TWINS).says("block (2, 0, 0), warp 1, lane 2, row 0, column 5").says("ULP apart");

    let chosen = example.splice(&format!("{TWINS} --json --blocks 0 --blocks 1,0 --phases 1,3")).exits(1);
    assert_eq!(verdicts(&chosen.json()), ["match", "match"]);
    chosen.says("the outputs differ, but no tapped block does");
    example.splice(&format!("{TWINS} --blocks 3")).exits(2).says("no block [3, 0, 0]");
    example.splice(&format!("{TWINS} --phases 2-4")).exits(2).says("there is no phase 4");
}

#[test]
fn a_register_shows_the_difference_before_any_mma_does() {
    let example = Example::new();
    example.derive("other.ptx", "chain.ptx", "neg.f16x2 %d13, %d9;", "abs.f16x2 %d13, %d9;");
    let line = example.line("chain.ptx", "neg.f16x2 %d13");
    let taps = format!("--register %d13@{line}:f16 --register %thread@{line} --register %arena@{}", line + 7);
    let json = example.splice(&format!("{TWINS} --json {taps}")).exits(1).json();
    assert_eq!(verdicts(&json), ["match", "match", "differ", "match", "differ", "match"]);
    assert_has(&json["first"], json!({ "register": "%d13", "line": line, "type": "f16" }));
    assert_eq!(json["first"]["expected"].as_f64().unwrap(), -json["first"]["actual"].as_f64().unwrap());
    example.splice(&format!("{TWINS} --register %d133@{line}")).exits(2).says("did you mean `%d13`?");
    example.splice(&format!("{TWINS} --register %d13@2")).exits(2).says("line 2 is not among the instructions");
}

#[test]
fn native_mistakes_get_their_names_and_the_tiles_last_line() {
    let mistakes =
        [("d[n] = {d[n].word[1], d[n].word[0]};", "rows permuted"), ("d[n].word[1] ^= 1;", "off by one rounding")];
    for (mistake, pattern) in mistakes {
        let example = Example::new();
        example.edit("chain.hip", "tap(", &format!("if (n == 1) {mistake} tap("));
        let json = example.splice("oracle chain.toml --json").exits(1).json();
        let line = example.line("chain.ptx", "{%d11, %d12}, {%x0");
        assert_has(&json["first"], json!({ "phase": 2, "tile": 1, "line": line, "patterns": [pattern] }));
    }
}

#[test]
fn a_tolerance_is_named_in_the_verdict() {
    let example = Example::new();
    example.derive("other.ptx", "loop.ptx", "\tld.param.u64", "\txor.b32 %d0, %d0, 1; ld.param.u64");
    let twins = "oracle --control loop.ptx --candidate other.ptx --launch loop.launch.toml";
    example.splice(&format!("{twins} --ulps 1")).exits(1).says("a tolerance applies only where `--type`");
    example.splice(&format!("{twins} --ulps 1 --type f32")).exits(0);
    let mut timed = example.command(&format!("{twins} --ulps 1 --type f32 --device hip --samples 6 --warm-ups 0"));
    Ran::of(timed.env("SPLICE_HIP_LIBRARY", stand_in_library())).exits(0).says("measured on a stand-in");
    example.append("loop.launch.toml", "[[expect]]\nbuffer = \"result\"\nfile = \"none.bin\"\ntype = \"f32\"\n");
    example.splice(twins).exits(1);
    example.splice(&format!("{twins} --ulps 1")).exits(0).says("MATCH within 1 ULP").says("128 tolerated").says("PSNR");
}

#[test]
fn a_phase_with_no_tap_is_a_void_stage_and_a_stray_tap_a_void_run() {
    let example = Example::new();
    let json =
        example.edit("chain.hip", "tap(2, n, d[n]);", "// tap").splice("oracle chain.toml --json").exits(0).json();
    assert_eq!((&json["verdict"], verdicts(&json)), (&json!("match"), vec!["match", "void", "match"]));
    example.derive("wrong.hip", "chain.hip", "b[2 + n]", "b[2]").derive(
        "wrong.toml",
        "chain.toml",
        "chain.hip",
        "wrong.hip",
    );
    example.splice("oracle wrong.toml").exits(1).says("the cause may be in phase 2, which is void");
    example.edit("chain.hip", "// tap", "tap(2, 95 * n, d[n]);");
    let ran = example.splice("oracle chain.toml").exits(3);
    ran.says("does not tap tile 1").says("taps tile 95 of phase 2, which has 2 tiles");
}

#[test]
fn taps_that_change_the_result_prove_nothing() {
    let example = Example::new();
    example.edit("chain.hip", "tap(2, n, d[n]);", "tap(2, n, d[n]);\n#ifdef SPLICE_TAPS\nd[n].word[0] = 0;\n#endif");
    let json =
        example.splice("oracle chain.toml --json").exits(3).says("tapping changes the candidate's result").json();
    assert_eq!(verdicts(&json), ["void"; 3]);
}

#[test]
fn a_control_that_depends_on_the_order_of_waves_is_void() {
    let example = Example::new();
    // Each warp draws a ticket. In the second module the ticket reaches a phase, but no output.
    let ticket = "ld.param.u64 %arena, [parameters+48]; atom.global.add.u32 %x11, [%arena+8192], 1;";
    example.derive(
        "other.ptx",
        "chain.ptx",
        "neg.f16x2 %d13",
        &format!("{ticket} shl.b32 %x11, %x11, 6; neg.f16x2 %d13"),
    );
    example.derive("hidden.ptx", "other.ptx", "{%d14, %d15, %d16, %d17}", "{%d14, %d15, %d14, %d15}");
    let alone = |module: &str| -> Ran {
        example
            .splice(&format!("oracle --control {module} --candidate {module} --launch chain.launch.toml --threads 1"))
    };
    alone("other.ptx").exits(3).says("the control is not repeatable");
    alone("hidden.ptx").exits(3).says("with another order of waves, phase 3 differs");
}

#[test]
fn a_loop_gives_a_value_for_each_visit_of_each_launch() {
    let example = Example::new();
    let json = example.splice("oracle loop.toml --json").exits(0).json();
    assert_has(
        &json["stages"][0],
        json!({ "verdict": "match", "native": true, "visits": 40, "elements": (4 * 3 + 2 * 40) * 128 }),
    );

    example.derive("other.ptx", "loop.ptx", "\tmma", "setp.eq.u32 %more, %step, 33; @%more mov.b32 %x4, 0; mma");
    let ran = example.splice("oracle --control loop.ptx --candidate other.ptx --launch loop.launch.toml --json");
    assert_has(&ran.exits(1).json()["first"], json!({ "phase": 1, "launch": 2, "visit": 33 }));
}

#[test]
fn a_difference_outside_the_first_spread_of_blocks_is_found() {
    // So many visits make one block's taps take more than a third of a spread.
    let example = Example::new();
    example.edit("loop.launch.toml", "[2, 1, 1]", "[3, 1, 1]").edit("loop.launch.toml", "u32 = 3 ", "u32 = 6000 ");
    example.edit("loop.launch.toml", "2048", "3072");
    example.derive(
        "other.ptx",
        "loop.ptx",
        "bra again;",
        "bra again; setp.eq.u32 %more, %block, 1; @%more mov.b32 %x4, 0;",
    );
    let json = example.splice("oracle --control loop.ptx --candidate other.ptx --launch loop.launch.toml --json");
    assert_has(&json.exits(1).json()["first"], json!({ "phase": 2, "block": [1, 0, 0] }));
}

#[test]
fn another_order_of_k_gets_its_warning_from_a_part_of_a_large_grid() {
    let example = Example::new();
    example.edit("loop.launch.toml", "[2, 1, 1]", "[40, 1, 1]").edit("loop.launch.toml", "u32 = 3 ", "u32 = 1000 ");
    example.edit("loop.launch.toml", "2048", "40960");
    example.derive("other.ptx", "loop.ptx", "{%x0, %x1, %x2, %x3}, {%x4, %x5}", "{%x2, %x3, %x0, %x1}, {%x5, %x4}");
    let ran = example.splice("oracle --control loop.ptx --candidate other.ptx --launch loop.launch.toml --phases 2");
    ran.exits(0).says("ideal matrix sums").says("would not on a card");
}

/// The control runs on `device` and the candidate on the emulator.
fn across_devices(device: &str) {
    let example = before_phase_3("mov.b32 %x11, 0;");
    // A device that does not tell what was written is read whole after each launch.
    example.0.write(
        "chain.launch.toml",
        example.read("chain.launch.toml").replace("65945600", "4300000").replace("37683200", "0"),
    );
    let run = |line: &str| {
        let mut command = example.command(&format!("{line} --control-device {device} --json"));
        Ran::of(command.env("SPLICE_HIP_LIBRARY", stand_in_library()))
    };
    let json = run(&TWINS.replace("other", "chain")).exits(0).json();
    assert_eq!(verdicts(&json), ["match"; 3]);
    assert_eq!([&json["provenance"]["control_device"]["kind"], &json["device"]["kind"]], [device, "emu"]);
    assert_has(&run(TWINS).exits(1).json()["first"], json!({ "phase": 3, "tile": 1 }));
    assert_eq!(run("apply chain.toml --require-faster").exits(3).json()["speed"]["verdict"], "unjudged");
    assert_eq!(verdicts(&run("oracle chain.toml").exits(0).json()), ["match"; 3]);
}

#[test]
fn the_control_may_run_on_another_device() {
    across_devices("hip");
    if has_cuda() {
        across_devices("cuda");
    }
}

#[test]
fn modules_with_other_phases_are_refused() {
    let example = Example::new();
    example.derive("other.ptx", "chain.ptx", "neg.f16x2 %d13", "mov.b32 %d13");
    example.splice(TWINS).exits(2).says("other.ptx:").says("has 2 phases here, but 3 in the control");
}

#[test]
fn saved_taps_differ_where_the_stages_do_and_leave_no_stale_file() {
    let example = before_phase_3("mov.b32 %x11, 0;");
    let compare = || example.splice("compare out/taps/control out/taps/candidate");
    example.splice(&format!("{TWINS} --save --out out")).exits(1);
    compare().exits(1).says("phase-03.npy: ").says("the first at index [0, 1, 0, 0]");
    example.splice(&format!("{TWINS} --save --out out --phases 1-2")).exits(1);
    compare().exits(0).says("4 of 4 match");
}

#[test]
fn a_run_whose_taps_prove_nothing_leaves_none_from_before() {
    let example = Example::new();
    let same = TWINS.replace("other", "chain");
    example.splice(&format!("{same} --save --out out")).exits(0);
    example.edit("chain.launch.toml", "offset = 37683200 }] }]", "offset = 65945600 }] }]");
    example.splice(&format!("{same} --save --out out")).exits(1);
    example.splice("compare out/taps/control out/taps/candidate").exits(3);
}

#[test]
fn a_register_may_have_any_name_and_be_saved_as_two_types() {
    let example = Example::new();
    example.0.write("other.ptx", example.read("chain.ptx").replace("%d", "%_w"));
    let line = example.line("chain.ptx", "neg.f16x2 %d13");
    let taps = format!("--register %_w13@{line}:f16 --register %_w13@{line} --save --out out");
    let json = example.splice(&format!("{} {taps} --json", TWINS.replace("chain.ptx", "other.ptx"))).exits(0).json();
    assert_eq!(verdicts(&json), ["match"; 5]);
    let saved = |suffix| array(&example.0.path(&format!("out/taps/control/line-{line}-_w13{suffix}.npy")));
    assert!(saved("").len() == 4 * 192 && saved("") == saved(".2"));
}

#[test]
fn many_launches_over_a_large_buffer_need_no_copy_of_it_for_each() {
    let example = Example::new();
    let file = example.read("chain.launch.toml");
    let parts: Vec<_> = file.split("[[launch]]").collect();
    example.0.write("chain.launch.toml", [&parts[..1], &[parts[1]; 100]].concat().join("[[launch]]"));
    let command = example.command(&TWINS.replace("other", "chain"));
    Ran::of(&mut limited("-v 6000000", &command)).exits(0).says("3 of 3 stages match");
}
