//! `extract`, `check` and `phases`.

use crate::harness::{Scratch, repository, splice};
use serde_json::{Value, json};
use splice_support::sha256;

const SWIN: &str = "recipes/swin/kernel.ptx";
const TILES: &str = "tests/ptx/phases.ptx";

fn library(name: &str) -> String {
    format!("tests/corpus/libraries/{name}")
}

fn read(path: &str) -> Vec<u8> {
    std::fs::read(repository(path)).unwrap()
}

/// The hashes of the files in a folder, sorted; none if there is no folder.
fn hashes(folder: &str) -> Vec<String> {
    let files = std::fs::read_dir(folder).into_iter().flatten();
    let mut hashes: Vec<_> = files.map(|file| sha256(&std::fs::read(file.unwrap().path()).unwrap())).collect();
    hashes.sort();
    hashes
}

fn each(list: &Value, field: impl Fn(&Value) -> Value) -> Value {
    list.as_array().unwrap().iter().map(field).collect()
}

#[test]
fn extract_writes_every_module_of_every_library_unchanged() {
    let expected: serde_json::Map<_, _> = serde_json::from_slice(&read(&library("expected.json"))).unwrap();
    assert_eq!(expected.len(), 7);
    for (name, contents) in &expected {
        let scratch = Scratch::new();
        let ran = splice(["extract", &library(name), "-o", &scratch.path("out"), "--json"]);
        let mut wanted: Vec<String> =
            serde_json::from_value(each(&contents["ptx"], |it| it["sha256"].clone())).unwrap();
        wanted.sort();
        assert_eq!(hashes(&scratch.path("out")), wanted, "{name}");
        if wanted.is_empty() {
            ran.exits(2).says("holds no PTX, only cubins (4, for sm_86, sm_89)");
            continue;
        }
        let listed = ran.exits(0).json();
        let described =
            |it: &Value| json!({ "target": it["target"], "kernels": it["kernels"], "sha256": it["sha256"] });
        assert_eq!(each(&listed["modules"], described), contents["ptx"], "{name}");
        assert_eq!(listed["cubins"], contents["cubins"], "{name}");
    }
}

#[test]
fn extract_filters_by_kernel_and_sm() {
    let path = library("libzstd.so");
    let taken = |options: &[&str]| {
        each(&splice([&["extract", &path, "--json"], options].concat()).exits(0).json()["modules"], |it| {
            it["module"].clone()
        })
    };
    assert_eq!(taken(&["--sm", "89"]), json!([2, 3]));
    assert_eq!(taken(&["--sm", "SM_75,sm_120"]), json!([1, 5]));
    assert_eq!(taken(&["--kernel", "sums*total", "--kernel", "transpose"]), json!([3, 4, 5]));
    assert_eq!(taken(&["--kernel", "fill", "--sm", "89"]), json!([2]));
    splice(["extract", &path, "--kernel", "transpse"]).exits(2).says("did you mean `transpose`?");
    splice(["extract", &path, "--sm", "90"]).exits(2).says("has no PTX for sm_90");
    splice(["extract", &path]).exits(0).says("libzstd.4.sm_86.ptx   sm_86   1,276  dec1aba642096219  transpose");
}

#[test]
fn extract_writes_nothing_from_a_damaged_file_unless_told_to() {
    let scratch = Scratch::new();
    let whole = read(&library("bare.fatbin"));
    let (cut, out) = (scratch.write("cut.fatbin", &whole[..whole.len() - 100]), scratch.path("out"));
    splice(["extract", &cut, "-o", &out]).exits(2).says("cut.fatbin").says("the file ends 100 bytes before it does");
    assert!(hashes(&out).is_empty());
    splice(["extract", &cut, "-o", &out, "--keep-going"]).exits(0).says("warning");
    assert_eq!(hashes(&out).len(), 2);
    splice(["check", &cut]).exits(2).says("is cut short");
    splice(["extract", &scratch.write("empty", ""), "-o", &out]).exits(2).says("holds no PTX and no fat binary");
}

#[test]
fn check_gives_one_verdict_for_each_file() {
    let ran = splice(["check", "--json", SWIN, "tests/ptx/faults.ptx", "absent.ptx", &library("kernels.dll")]).exits(2);
    let reports = ran.json_lines();
    assert_eq!(each(&json!(reports), |it| it["verdict"].clone()), json!(["ok", "error", "error", "ok"]));
    assert!(reports[0]["seconds"]["parse"].as_f64().unwrap() > 0.0);
    assert!(reports[1]["message"].as_str().unwrap().contains("faults.ptx:31:5: unknown instruction `addd.s32`"));
    assert_eq!((&reports[3]["modules"], &reports[3]["kernels"]), (&json!(4), &json!(7)));
}

const BLOCKED: &str = ".version 8.0
.target sm_90a
.address_size 64
.func helper() { wgmma.fence.sync.aligned; ret; }
.entry plain() { ret; }
.entry first() { barrier.cluster.arrive; call helper; ret; }
.entry second() { call helper; ret; }
.entry third() { call helper;
    frobnicate; }
";

#[test]
fn check_lists_faults_and_what_cannot_be_translated_together() {
    let scratch = Scratch::new();
    let ran = splice(["check", &scratch.write("k.ptx", BLOCKED)]).exits(2).says("3 errors, 3 kernels blocked");
    ran.says("k.ptx:4:18").says("k.ptx:6:18").says("k.ptx:9:5: unknown instruction `frobnicate`");
    let valid = scratch.write("valid.ptx", BLOCKED.replace("frobnicate", "ret"));
    splice(["check", &valid, "--kernel", "plain"]).exits(0);
    let holed = scratch.write("holed.ptx", ".version 8.0 .target sm_80\n\0.entry k() { ret; }");
    splice(["check", &holed]).exits(2).says("holed.ptx:2:1");
}

#[test]
fn check_ranks_what_blocks_a_library() {
    let scratch = Scratch::new();
    let path = scratch.write("lib.bin", format!("\0{BLOCKED}\0{}\0", BLOCKED.replace("frobnicate", "ret")));
    let report = splice(["check", &path, "--json"]).exits(2).json();
    assert_eq!((&report["kernels"], &report["blocked"]), (&json!(8), &json!(6)));
    assert_eq!(each(&report["blockers"], |it| it["kernels"].clone()), json!([6, 2, 1]));
    assert!(report["blockers"][0]["feature"].as_str().unwrap().contains("wgmma"));
    splice(["check", &path]).exits(2).says("lib.bin(lib.1.sm_90a.ptx):9");
}

#[test]
fn the_swin_block_has_48_phases() {
    let map = splice(["phases", SWIN, "--json", "--block", "32,1,4"]).exits(0).json();
    let counts = [vec![24; 8], vec![48; 2], vec![16; 36], vec![64, 8]].concat();
    assert_eq!(each(&map["phases"], |it| it["mma"].clone()), json!(counts));
    let eighth = &map["phases"][7];
    assert_eq!(
        (&eighth["phase"], &eighth["first_line"], &eighth["last_line"]),
        (&json!(8), &json!(1003), &json!(1072))
    );
    assert_eq!(eighth["b"]["loads"][0]["address"], "param[40] + 7168 + 16*lane + 24576*warp");
    assert_eq!(eighth["c"]["phases"], json!([6]));
    assert_eq!(eighth["readers"], json!([{ "phase": 10, "operand": "b" }]));
    splice(["phases", SWIN, "--phase", "49"]).exits(2).says("has no phase 49; it has 48");
    splice(["phases", SWIN, "--kernel", "swin_blok"]).exits(2).says("did you mean `swin_block`?");
    splice(["phases", "tests/ptx/syntax.ptx", "--kernel", "twic"]).exits(2).says("did you mean `twice`?");
    splice(["phases", &library("libzstd.so")]).exits(2).says("is a binary file").says("`splice extract`");
}

#[test]
fn a_list_that_is_cut_short_says_so_and_is_whole_on_request() {
    let step = "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {d, e}, {a, a}, {b}, {b, b}; add.f16x2 a, a, d;\n";
    let text = format!(".version 8.0 .target sm_80 .entry k() {{ .reg .b32 a, b, d, e;\n{}}}", step.repeat(600));
    let scratch = Scratch::new();
    let path = scratch.write("chain.ptx", text);
    splice(["phases", &path, "--brief"]).exits(0).says("~D596-599 ...").says("`--phase N` follows one further");
    let phases = |range| splice(["phases", &path, "--json", "--phase", range]).exits(0).json()["phases"].take();
    assert_eq!(phases("1-500")[499]["cut_short"], json!(["a", "readers"]));
    let alone = &phases("500")[0];
    assert_eq!((alone["a"]["phases"].as_array().unwrap().len(), alone.get("cut_short")), (499, None));
}

#[test]
fn the_phase_map_reads_the_same_however_the_file_was_saved() {
    let (text, expected) =
        (String::from_utf8(read(TILES)).unwrap(), String::from_utf8(read("tests/ptx/phases.txt")).unwrap());
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"/* caf\xe9 */", text.trim_end().as_bytes(), b"\0\0"].concat();
    let scratch = Scratch::new();
    for bytes in [text.clone().into(), format!("\u{feff}{}", text.replace('\n', "\r\n")).into(), utf16, latin1] {
        let path = scratch.write("été 1.ptx", bytes);
        assert_eq!(splice(["phases", &path]).exits(0).stdout, expected);
        splice(["check", &path]).exits(0).says("1 kernel, 34 instructions");
    }
}

#[test]
fn the_graph_has_an_edge_for_each_operand_made_from_a_phase() {
    let scratch = Scratch::new();
    let [dot, svg] = ["g.dot", "g.svg"].map(|name| scratch.path(name));
    splice(["phases", TILES, "--dot", &dot, "--svg", &svg]).exits(0);
    let [dot, svg] = [dot, svg].map(|path| std::fs::read_to_string(path).unwrap());
    let edges: Vec<_> =
        dot.lines().filter(|line| line.contains("->")).map(|line| line.split(',').next().unwrap().trim()).collect();
    assert_eq!(edges, ["p1 -> p1 [label=C", "p1 -> p2 [label=A", "p1 -> p2 [label=C"]);
    assert_eq!((svg.matches("marker-end").count(), svg.matches("<g>").count()), (3, 2));
    let input = scratch.write("k.ptx", read(TILES));
    splice(["phases", &input, "--svg", &input]).exits(2).says("is an input of this command");
}
