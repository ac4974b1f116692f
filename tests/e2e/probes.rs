//! `splice probe`, the second gate and `--html`.

use crate::devices::stand_in;
use crate::example::Example;
use crate::harness::{Ran, Scratch, repository, splice};
use serde_json::{Value, json};

const KNOWN: &str = "tests/probes/known.ptx";

fn read(path: impl AsRef<std::path::Path>) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// A launch file for one block of a kernel of `known.ptx`.
fn launch(kernel: &str, threads: u32, [a, b]: [u32; 2]) -> String {
    format!(
        "module = {:?}\n[buffers.data]\nsize = 65536\n[[launch]]\nkernel = {kernel:?}\ngrid = [1, 1, 1]\n\
         block = [{threads}, 1, 1]\nargs = [{{ ptr = \"data\" }}, {{ u32 = {a} }}, {{ u32 = {b} }}]\n",
        repository(KNOWN)
    )
}

fn probe(launch: &str, options: &[&str]) -> Ran {
    splice([&["probe", &Scratch::new().write("launch.toml", launch), "--lines", "all"], options].concat())
}

fn known(kernel: &str, threads: u32, arguments: [u32; 2]) -> Value {
    probe(&launch(kernel, threads, arguments), &["--json"]).exits(0).json()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

/// The cost of the line of `known.ptx` that ends with this comment.
fn line<'a>(report: &'a Value, comment: &str) -> &'a Value {
    let number = 1 + read(repository(KNOWN)).lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap();
    items(&report["lines"]).find(|line| line["line"] == number).unwrap_or_else(|| panic!("no {comment} in {report:#}"))
}

/// What is advised for that line.
fn advice(report: &Value, comment: &str) -> String {
    let number = &line(report, comment)["line"];
    let remedies = items(&report["remedies"]).filter(|remedy| items(&remedy["lines"]).any(|it| it["line"] == *number));
    remedies.map(|remedy| remedy["advice"].as_str().unwrap()).collect()
}

fn fields<const N: usize>(object: &Value, names: [&str; N]) -> [u64; N] {
    names.map(|name| object[name].as_u64().unwrap_or_else(|| panic!("no {name} in {object}")))
}

#[test]
fn the_padding_that_is_advised_removes_the_conflicts() {
    let report = known("exchange", 64, [128, 32]);
    for comment in ["row store", "row load"] {
        assert_eq!(fields(line(&report, comment), ["lds_cycles", "lds_conflict_cycles", "lds_bytes"]), [64, 62, 256]);
        assert!(advice(&report, comment).starts_with("pad each row of 128 bytes by 4, to 132"), "{report:#}");
    }
    assert_eq!(report["barriers"], 2);
    let padded = known("exchange", 64, [132, 32]);
    assert_eq!(fields(&padded, ["lds_cycles", "lds_conflict_cycles"]), [4, 0]);
    // 124 passes fewer, each of which two SIMDs wait for.
    assert_eq!(fields(&report, ["issue_cycles"])[0] - fields(&padded, ["issue_cycles"])[0], 248);
    assert_eq!(advice(&padded, "row load"), "");
}

#[test]
fn a_shuffle_is_advised_only_within_a_wave() {
    assert!(advice(&known("exchange", 64, [4, 31]), "row load").contains("a shuffle"));
    assert_eq!(advice(&known("exchange", 64, [4, 32]), "row load"), "");
}

#[test]
fn bytes_asked_for_stand_beside_the_lines_touched() {
    for (stride, lines, remedy) in [(4, 2, "wider loads"), (32, 16, "32 bytes apart"), (256, 64, "256 bytes apart")] {
        let report = known("gather", 64, [stride, 0]);
        let load = line(&report, "gathered");
        assert_eq!(fields(load, ["global_bytes", "cache_lines", "cache_line_bytes"]), [256, lines, 128 * lines]);
        assert_eq!(load["widths"], json!({ "4": 2 }));
        assert!(advice(&report, "gathered").contains(remedy), "{report:#}");
    }
    assert!(advice(&known("halves", 64, [0, 0]), "first half").contains("8 consecutive bytes, 4 at a time"));
}

#[test]
fn a_wide_copy_needs_no_remedy_and_waits_for_memory() {
    let report = known("copy", 256, [0, 0]);
    assert_eq!(fields(&report, ["global_bytes", "cache_line_bytes"]), [8192, 8192]);
    assert_eq!((&report["widths"], &report["remedies"]), (&json!({ "16": 16 }), &json!([])));
    let roofline = &report["kernels"][0]["roofline"];
    assert_eq!(fields(roofline, ["operations", "bytes"]), [0, 8192]);
    assert_eq!(roofline["waits_for_memory"], true);
}

#[test]
fn idle_lanes_slow_arithmetic_and_scratch_are_found() {
    let report = known("square", 32, [1000, 3]);
    let squared = line(&report, "squared");
    assert_eq!(fields(squared, ["issue_cycles", "active_lanes", "lanes"]), [16_000, 8000, 32_000]);
    assert_eq!((squared, &squared["causes"]), (&report["lines"][0], &json!(["idle_lanes", "double_precision"])));
    let roofline = &report["kernels"][0]["roofline"];
    assert_eq!(fields(roofline, ["operations", "bytes"]), [16_000, 256]);
    assert_eq!(roofline["intensity"], 62.5);
    assert_eq!(line(&known("square", 32, [1000, 0]), "squared")["causes"], json!(["double_precision"]));

    let report = known("table", 32, [4, 4]);
    assert_eq!(report["scratch_bytes"], 256);
    assert!(advice(&report, "local store").contains("scratch"));
}

#[test]
fn each_phase_has_its_matrix_cycles_on_each_target() {
    for (arch, cycles, teraflops) in [("gfx1201", 16, 195.0), ("gfx1100", 32, 123.0)] {
        let report = probe(&launch("products", 32, [10_000, 0]), &["--json", "--arch", arch]).exits(0).json();
        let matrix: Vec<_> = items(&report["phases"]).map(|phase| phase["busy"]["matrix"].as_u64()).collect();
        assert_eq!(matrix, [Some(10_000 * cycles), Some(cycles), None]);
        assert_eq!(report["matrix_operations"], 10_001 * 2 * 16 * 16 * 16);
        let roofline = &report["kernels"][0]["roofline"];
        assert_eq!(roofline["bound"], "arithmetic");
        assert_eq!((roofline["roof"].as_f64().unwrap() / 1e12).round(), teraflops);
        for parts in ["phases", "lines"] {
            assert_eq!(
                report["issue_cycles"],
                items(&report[parts]).flat_map(|it| fields(it, ["issue_cycles"])).sum::<u64>()
            );
        }
    }
}

#[test]
fn dynamic_shared_memory_limits_the_occupancy() {
    let crowded = launch("copy", 128, [0, 0]) + "shared = 40000\n";
    probe(&crowded, &[]).exits(0).says("3 of 16 waves, limited by LDS; 32,768 B would allow more");
    probe(&crowded, &["--arch", "gfx942"]).exits(0).says("0.5 of 8 waves, limited by LDS");
}

#[test]
fn a_report_says_what_it_rests_on() {
    let twin = "tests/corpus/apps/saxpy/native.gfx942.toml";
    splice(["probe", twin]).exits(0).says("estimated").says("Nothing was timed").says("MI300X").says("Provenance");
    let report = splice(["probe", twin, "--json"]).exits(0).json();
    assert_eq!([&report["basis"], &report["verdict"]], ["estimated", "match"]);
    assert_eq!(report["issued"], splice(["run", twin, "--json"]).json()["issued"]);
    let code = std::fs::read(repository("tests/corpus/apps/saxpy/native.gfx942.hsaco")).unwrap();
    assert_eq!(report["provenance"]["runs"][0]["code"]["sha256"], splice_support::sha256(&code));
}

#[test]
fn a_device_profile_sets_the_roofs() {
    let scratch = Scratch::new();
    let rate = |name, it: f64| json!({ "name": name, "unit": "bytes_per_second", "seconds": [], "value": { "median": it, "low": it, "high": it } });
    let profile = json!({
        "rates": [rate("matrix.f16.f32", 1e12), rate("read.16", 4e11)], "findings": [], "skipped": [],
        "provenance": { "tools": {}, "flags": [], "runs": [],
            "device": { "kind": "hip", "index": 0, "name": "a slow card", "target": "gfx1201", "driver": "" } },
    });
    let (profile, launch) = (scratch.write("card.json", profile.to_string()), launch("products", 32, [1000, 0]));
    let report = probe(&launch, &["--json", "--profile", &profile]).exits(0).json();
    assert_eq!(report["machine"]["bytes"], 4e11);
    assert_eq!((report["kernels"][0]["roofline"]["roof"].as_f64().unwrap() / 1e9).round(), 1000.0);
    probe(&launch, &["--profile", &profile, "--arch", "gfx1100"]).exits(2).says("a slow card, which is no gfx1100");
}

#[test]
fn options_that_would_do_nothing_are_refused() {
    let copy = launch("copy", 32, [0, 0]);
    probe(&copy, &["--require-faster"]).exits(2).says("only a recipe has a use for `--require-faster`");
    probe(&copy, &["--samples", "5"]).exits(2).says("the emulator measures no time");
    probe(&copy, &["other.toml", "--html", "page.html"]).exits(2).says("one page");
    splice(["probe", KNOWN]).exits(2).says("is a module, not a launch file");
    splice(["probe", "--suite", "--html", "page.html"]).exits(2).says("no use");
    let scratch = Scratch::new();
    let path = scratch.write("launch.toml", &copy);
    splice(["probe", &path, "--html", &path]).exits(2).says("is an input");
    assert_eq!(read(path), copy);
}

#[test]
fn a_fault_has_no_estimate() {
    let report = probe(&launch("gather", 64, [1 << 20, 0]), &["--json"]).exits(1).json();
    assert_eq!((&report["verdict"], &report["cycles"]), (&json!("fault"), &Value::Null));
}

#[test]
fn a_scalar_phase_8_matches_and_is_flagged_as_slower() {
    let (recipe, scratch) = ("recipes/swin/phase8-scalar.toml", Scratch::new());
    let ran = splice(["apply", recipe, "--no-sanitize", "--require-faster", "--out", &scratch.path("out")]).exits(1);
    let gates: Vec<_> = ran.stdout.lines().rev().take(2).map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(gates, ["SLOWER", "MATCH"]);

    let report = splice(["probe", recipe, "--no-sanitize", "--json"]).exits(0).json();
    assert_eq!([&report["verdict"], &report["speed"]["verdict"], &report["basis"]], ["match", "slower", "estimated"]);
    let [control, candidate] = ["control", "candidate"].map(|side| &report[side]["phases"][7]);
    assert_eq!((&candidate["native"], &candidate["issued"]["matrix"]), (&json!("phase8"), &json!(0)));
    assert_eq!(control["issued"]["matrix"], 24 * 24);
    assert!(fields(candidate, ["issue_cycles"])[0] > 5 * fields(control, ["issue_cycles"])[0]);
    assert_eq!(report["candidate"]["remedies"][0]["cause"], "no_matrix_unit");
    assert_eq!(report["candidate"]["lines"][0]["file"], "recipes/swin/phase8-scalar.hip");
}

/// Compares `exchange` with another pitch against itself, each pitch fixed in its own module.
fn pitches(command: fn() -> std::process::Command, pitches: [u32; 2], options: &[&str]) -> Ran {
    let scratch = Scratch::new();
    let [control, candidate] = pitches.map(|pitch| {
        let text = read(repository(KNOWN)).replacen("ld.param.u32 %a, [a];", &format!("mov.u32 %a, {pitch};"), 1);
        scratch.write(&format!("{pitch}.ptx"), text)
    });
    let launch = scratch.write("launch.toml", launch("exchange", 64, [0, 32]));
    let sides = ["oracle", "--control", &control, "--candidate", &candidate, "--launch", &launch];
    Ran::of(command().args(sides).args(["--out", &scratch.path("out")]).args(options))
}

#[test]
fn only_a_faster_candidate_passes_the_second_gate() {
    let gate = |sides| pitches(crate::harness::command, sides, &["--require-faster"]);
    gate([128, 132]).exits(0).says("FASTER");
    gate([132, 128]).exits(1).says("SLOWER");
    gate([132, 132]).exits(1).says("LEVEL");
}

/// The stand-in's clock counts instructions, so this tests the path and no time.
#[test]
fn a_gpu_measures_verified_outputs_and_no_others() {
    let brief = ["--device", "hip", "--samples", "4", "--trials", "2", "--warm-ups", "0", "--json"];
    let on_hip = |input: &str| Ran::of(stand_in().args(["probe", input]).args(brief));
    let report = on_hip("tests/oracle/loop.toml").exits(0).json();
    assert_eq!([&report["basis"], &report["verdict"]], ["measured", "match"]);
    assert!(report["speed"]["ratio"].is_f64() && report["candidate"]["cycles"].is_null(), "{report:#}");
    let samples = items(&report["timing"]["subjects"]).flat_map(|side| items(&side["samples"])).flat_map(items);
    assert_eq!(samples.count(), 16);
    let scratch = Scratch::new();
    let tapped = ["oracle", "tests/oracle/loop.toml", "--device", "hip", "--out", &scratch.path("out")];
    Ran::of(stand_in().args(tapped)).exits(0).says("2 of 2 stages match");

    assert!(on_hip("tests/corpus/apps/saxpy/launch.toml").exits(0).json()["timing"].is_object());
    let unchecked = launch("exchange", 64, [4, 1]);
    assert!(on_hip(&scratch.write("void.toml", &unchecked)).exits(3).json()["timing"].is_null());
    scratch.write("wrong.bin", [1; 4]);
    let wrong = unchecked + "[[expect]]\nbuffer = \"data\"\nfile = \"wrong.bin\"\ntype = \"u32\"\n";
    assert!(on_hip(&scratch.write("wrong.toml", wrong)).exits(1).json()["timing"].is_null());
}

/// Every element of a page, and the value of each attribute that could fetch something.
fn assert_self_contained(page: &str) {
    const ELEMENTS: &str = "!doctype html head meta title style body main header h1 h2 span div small b p section svg \
        g rect text path circle i dl dt dd ul li table tr th td pre ins del figure figcaption img";
    for tag in page.split('<').skip(1).map(|rest| &rest[..rest.find('>').unwrap()]) {
        let name = tag.trim_start_matches('/').split([' ', '/']).next().unwrap();
        assert!(ELEMENTS.split_whitespace().any(|known| known == name), "<{tag}>");
        assert!(!tag.contains("href") && tag.matches("src=").count() == tag.matches("src=\"data:").count(), "<{tag}>");
    }
}

#[test]
fn a_page_shows_a_difference_and_keeps_text_as_text() {
    let scratch = Scratch::new();
    let hostile = "<script>alert('&')</script>";
    let original = read(repository("tests/oracle/chain.ptx"));
    let swapped =
        original.replace("{%x10, %x11}, {%zero, %zero};", &format!("{{%x11, %x10}}, {{%zero, %zero}}; // {hostile}"));
    let (candidate, page) = (scratch.write("<a href=x>.ptx", swapped), scratch.path("page.html"));
    let sides = ["oracle", "--control", "tests/oracle/chain.ptx", "--candidate", &candidate];
    let options = ["--launch", "tests/oracle/chain.launch.toml", "--html", &page, "--out", &scratch.path("out")];
    splice(sides.iter().chain(&options)).exits(1);
    let page = read(page);
    assert_self_contained(&page);
    let shown =
        ["&lt;script&gt;alert(&#39;&amp;&#39;)", "&lt;a href=x&gt;.ptx", ">DIFFER<", "cell differ first", "cell match"];
    for part in shown.into_iter().chain(["First difference", "row 15, column 7", "<circle", "<ins>", "Provenance"]) {
        assert!(page.contains(part), "no `{part}`");
    }
}

#[test]
fn a_page_of_apply_shows_the_stages_and_leaves_the_verdict_to_the_outputs() {
    let example = Example::new();
    example.edit("chain.hip", "tap(2, n, d[n]);", "tap(2, 1 - n, d[n]);");
    example.splice("apply chain.toml --html page.html").exits(0);
    let page = example.read("page.html");
    for part in [">MATCH<", ">Speed<", "cell differ first", "tiles permuted", "native: middle"] {
        assert!(page.contains(part), "no `{part}`");
    }
}

#[test]
fn a_page_shows_an_image_beside_its_difference() {
    let scratch = Scratch::new();
    splice(["probe", "tests/corpus/apps/surface/launch.toml", "--html", &scratch.path("page.html")]).exits(0);
    let page = read(scratch.path("page.html"));
    assert_self_contained(&page);
    // `Qk` starts the base 64 of `BM`.
    assert!(page.contains("difference: none") && page.contains("<img alt=\"expected\" src=\"data:image/bmp;base64,Qk"));
}
