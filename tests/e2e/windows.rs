//! A recipe's `[[tap]]`: finding a window in an arena of d4r's size, and reading it back from dumps.

use crate::example::Example;

const POINTER: u64 = 37_683_200;
const ALLOCATION: u64 = 65_945_600;

fn with_tap(keys: &str) -> Example {
    let example = Example::new();
    example.append("chain.toml", &format!("\n[[tap]]\narg = 48\n{keys}\n"));
    example
}

/// The first launch of `chain.launch.toml`, as d4r would capture it.
fn write_replay(example: &Example) {
    let manifest = format!("kernel chain\nlaunch 3 1 1 32 1 2 0\nargs 56\nalloc 0 0x7f0000000000 {ALLOCATION}\n");
    example.0.write("replay/manifest.txt", format!("{manifest}pointer 8 0 0\npointer 48 0 {POINTER}\n"));
    example.0.write("replay/args.bin", [&[192][..], &[0; 55]].concat());
    std::fs::File::create(example.0.path("replay/alloc-0.bin")).unwrap().set_len(ALLOCATION).unwrap();
}

/// Runs a module through both launches, as the application would, and dumps its arena into the folder `run`.
fn dump(example: &Example, run: &str, module: &str) -> String {
    example.splice(&format!("run chain.launch.toml --module {module} --out {run}")).exits(0);
    let path = example.0.path(&format!("{run}/launch-001-chain-arg008-buffer-base0x7f0000000000+0x0-fmt-1.bin"));
    std::fs::rename(example.0.path(&format!("{run}/arena.bin")), &path).unwrap();
    path
}

fn compare(base: u64, registers: u32) -> String {
    format!(
        "compare control candidate --untapped untapped --replay replay --arg 48 --base {base} --registers {registers}"
    )
}

#[test]
fn native_and_translated_taps_fill_the_same_slots_of_a_found_window() {
    let example = with_tap("phase = 2\n[[tap]]\narg = 48\nphase = 3");
    let ran = example.splice("apply chain.toml --out out --json").exits(0);
    assert_eq!(ran.stderr, "");
    let bases = [0, 1].map(|tap| ran.json()["windows"][tap]["base"].as_u64().unwrap());
    write_replay(&example);
    dump(&example, "untapped", "out/control.hsaco");
    dump(&example, "control", "out/control.tapped.hsaco");
    let dump = dump(&example, "candidate", "out/candidate.tapped.hsaco");
    for base in bases {
        example.splice(&compare(base, 4)).exits(0).says("768 u32");
    }

    // Phase 3's accumulators are also the kernel's output, 16 bytes for each thread.
    let arena = &std::fs::read(dump).unwrap()[POINTER as usize..];
    for warp in 0..6 {
        assert_eq!(arena[bases[1] as usize + 8192 * warp..][..512], arena[512 * warp..][..512]);
    }
}

#[test]
fn a_base_that_is_not_free_is_refused() {
    let objections = [
        (46_000_000, "lies past the end: the pointer is 37683200 bytes into the 65945600"),
        (4_194_304 - 8192, "rewritten by launch 2, `next_layer`"),
        (2048, "rewritten by launch 1, `chain`"),
        (1_000_001, "4-byte boundary"),
    ];
    let example = with_tap("phase = 1\nbase = BASE");
    for (base, objection) in objections {
        example.derive("tap.toml", "chain.toml", "BASE", &base.to_string());
        example.splice("apply tap.toml").exits(2).says("tap.toml:1").says(objection).says("or write `base = 282");
    }
    example.edit("chain.ptx", "\tret;", "ld.volatile.global.b32 %count, [%arena+65536]; ret;");
    example
        .derive("tap.toml", "chain.toml", "BASE", "65536")
        .splice("apply tap.toml")
        .exits(2)
        .says("read by launch 1");
}

#[test]
fn a_replay_shows_one_launch_so_the_untapped_run_must_catch_the_next() {
    let example = with_tap("phase = 1\nbase = 4194304");
    write_replay(&example);
    example.splice("apply chain.toml --launch replay --module chain.ptx --out out").exits(0).says("MATCH");
    dump(&example, "untapped", "chain.ptx");
    dump(&example, "control", "out/control.tapped.ptx");
    example.splice(&compare(4_194_304, 4).replace("candidate", "control")).exits(3).says("partly overwritten");
}

#[test]
fn native_code_with_no_tap_is_noticed_before_the_application_runs() {
    let example = with_tap("phase = 2");
    example.edit("chain.hip", "tap(2, n, d[n]);", "").splice("oracle chain.toml").exits(0).says("`tap` every tile");
}

#[test]
fn tapped_builds_go_when_their_tap_does() {
    let example = with_tap("phase = 1");
    let is_there = |name: &str| std::path::Path::new(&example.0.path(name)).exists();
    example.splice("apply chain.toml --out out").exits(0);
    assert!(is_there("out/candidate.tapped.hsaco"));
    example.edit("chain.toml", "[[tap]]\narg = 48\nphase = 1", "");
    example.splice("apply chain.toml --out out").exits(0);
    assert!(is_there("out/candidate.hsaco") && !is_there("out/candidate.tapped.hsaco"));
}
