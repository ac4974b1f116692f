//! `splice run` and `splice replay`: launch files, expectations, refusals and replays.

use crate::harness::{Ran, Scratch, repository, splice};
use std::path::Path;

/// A folder with the test kernels in it.
pub struct Folder(pub Scratch);

impl Folder {
    pub fn new() -> Self {
        let scratch = Scratch::new();
        scratch.write("kernels.ptx", std::fs::read(repository("tests/run/kernels.ptx")).unwrap());
        Self(scratch)
    }

    /// A launch file with a buffer `out` of 128 bytes and one launch of one block, followed by `rest`.
    pub fn launch(&self, kernel: &str, threads: u32, args: &str, rest: &str) -> String {
        let text = format!(
            "module = \"kernels.ptx\"\n[buffers.out]\nsize = 128\n\
             [[launch]]\nkernel = \"{kernel}\"\ngrid = [1, 1, 1]\nblock = [{threads}, 1, 1]\nargs = [{args}]\n{rest}\n"
        );
        self.0.write(&format!("{kernel}.toml"), text)
    }

    /// An expectation of `out`, to which more keys may be appended.
    pub fn expect(&self, bytes: impl AsRef<[u8]>) -> String {
        let name = format!("{}.bin", &splice_support::sha256(bytes.as_ref())[..8]);
        self.0.write(&name, bytes);
        format!("[[expect]]\nbuffer = \"out\"\nfile = \"{name}\"\n")
    }

    /// Adds 7 to each of the 32 words of `out`.
    pub fn add(&self, rest: &str) -> String {
        self.launch("add", 32, r#"{ ptr = "out" }, { u32 = 7 }"#, rest)
    }

    /// Copies a row of 128 bytes from a texture to a surface.
    pub fn blit(&self, format: &str, width: u32) -> String {
        self.0.write("row.bin", (0..128).map(|byte| byte % 60 + 5).collect::<Vec<u8>>());
        let image = format!("width = {width}\nheight = 1\nformat = \"{format}\"");
        let rest = format!(
            "[images.from]\n{image}\nfile = \"row.bin\"\n[images.to]\n{image}\n[[expect]]\nimage = \"to\"\nfile = \"row.bin\""
        );
        self.launch("blit", width, r#"{ texture = "from" }, { surface = "to" }"#, &rest)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path(name)).unwrap()
    }
}

pub fn words(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn run(launch: &str) -> Ran {
    splice(["run", launch])
}

#[test]
fn a_match_has_the_contracts_fields_and_writes_its_buffers() {
    let folder = Folder::new();
    let launch = folder.add(&folder.expect(words([7; 32])));
    let json = splice(["run", "--json", &launch, "--out", &folder.0.path("out")]).exits(0).json();
    assert_eq!(json["verdict"], "match");
    let issued = |class: &str| json["issued"][class].as_u64().unwrap();
    assert_eq!(issued("total"), ["matrix", "vector", "scalar", "memory", "lds"].map(issued).iter().sum::<u64>());
    assert!(issued("memory") >= 2 && issued("wait") > 0);
    assert_eq!((&json["kernels"][0]["name"], &json["kernels"][0]["scratch"]), (&"add".into(), &0.into()));
    assert!(json["seconds"]["translate"].is_f64() && json["seconds"]["execute"].is_f64());
    assert_eq!(folder.read("out/out.bin"), words([7; 32]));
}

#[test]
fn a_difference_names_the_first_element() {
    let folder = Folder::new();
    let expected = folder.expect(words((0..8).map(|index| if index < 5 { 7 } else { 9 })));
    let launch = folder.add(&format!("{expected}offset = 16\ntype = \"u32\""));
    run(&launch).exits(1).says("3 of 8 u32 differ").says("element 5, byte 36: expected 9 (0x00000009), got 7");
    run(&folder.add(&format!("{expected}type = \"u32\"\natol = 2"))).exits(0);
}

#[test]
fn equal_bytes_that_nothing_wrote_are_void() {
    let folder = Folder::new();
    let zeros = folder.expect([0; 128]);
    run(&folder.launch("nothing", 1, "", &zeros)).exits(3).says("no kernel wrote");
    run(&folder.launch("fill", 32, r#"{ ptr = "out" }, { f32 = 0 }"#, &zeros)).exits(0).says("MATCH");
    run(&folder.add(&(folder.expect(words([7])) + &folder.expect([])))).exits(3).says("covers no bytes");

    let guard = folder.expect([0; 64]) + "offset = 64\n";
    let half = |rest: &str| folder.launch("add", 16, r#"{ ptr = "out" }, { u32 = 7 }"#, rest);
    run(&half(&guard)).exits(3);
    run(&half(&(guard + &folder.expect(words([7; 16]))))).exits(0).says("no kernel is known to have written them");
}

#[test]
fn every_input_gets_a_line_and_the_worst_status_wins() {
    let folder = Folder::new();
    let wild = folder.launch("fill", 33, r#"{ ptr = "out" }, { f32 = 1 }"#, "");
    let ran = splice(["run", "--json", &wild, "missing.toml", &folder.add("")]).exits(2);
    let lines = ran.json_lines();
    assert_eq!(
        lines.iter().map(|line| line["verdict"].as_str().unwrap()).collect::<Vec<_>>(),
        ["fault", "error", "ran"]
    );
    assert_eq!((&lines[0]["fault"]["buffer"], &lines[0]["fault"]["kernel"]), (&"out".into(), &"fill".into()));
    run(&wild).exits(1).says("kernels.ptx:");
}

#[test]
fn a_kernel_that_never_ends_faults() {
    splice(["run", &Folder::new().launch("spin", 32, "", ""), "--step-budget", "10_000"]).exits(1).says("FAULT");
}

#[test]
fn arguments_lie_where_the_kernel_reads_them() {
    let folder = Folder::new();
    let args = r#"{ u8 = 0xff }, { u16 = 1_000 }, { f64 = -0.5 }, { i32 = -3 },
        { size = 16, fields = [{ at = 8, ptr = "out", offset = 8 }, { at = 0, u64 = 0xffff_ffff_ffff_fffe }] }"#;
    let expected = [0, 255, 1000, (-0.5f64).to_bits(), -3i64 as u64, u64::MAX - 1].map(u64::to_le_bytes).concat();
    run(&folder.launch("echo", 1, args, &folder.expect(expected))).exits(0);
}

#[test]
fn launches_share_the_modules_variables() {
    let folder = Folder::new();
    let again = "[[launch]]\nkernel = \"count\"\ngrid = [1]\nblock = [1]\nargs = [{ ptr = \"out\", offset = 4 }]\n";
    let counting = |rest: String| run(&folder.launch("count", 1, r#"{ ptr = "out" }"#, &(again.to_owned() + &rest)));
    counting(folder.expect(words([11, 12]))).exits(0);
    counting(folder.expect(words([105, 110])) + "[variables]\ncounter = { u32 = 100 }\nincrement = { u32 = 5 }")
        .exits(0);
    counting("[variables]\ncountr = { u32 = 1 }".into()).exits(2).says("did you mean `counter`?");
    counting("[variables]\ncounter = { u64 = 1 }".into()).exits(2).says("8 bytes do not fit the 4 of `counter`");
}

#[test]
fn images_of_every_format_reach_a_kernel_on_every_target() {
    let folder = Folder::new();
    let formats = [("r32f", 32), ("rg32f", 16), ("rgba32f", 8), ("r16f", 64), ("rg16f", 32), ("rgba16f", 16)];
    for (format, width) in formats.into_iter().chain([("r8unorm", 128), ("rgba8unorm", 32), ("rgba8snorm", 32)]) {
        for arch in ["gfx1201", "GFX942:xnack-"] {
            splice(["run", &folder.blit(format, width), "--arch", arch]).exits(0);
        }
    }
}

#[test]
fn printf_and_assert_are_shown() {
    let folder = Folder::new();
    let json = splice(["run", "--json", &folder.launch("say", 2, "{ u32 = 3 }", "")]).exits(0).json();
    assert_eq!(json["printed"], "n=3 2.5\nn=3 2.5\n");
    run(&folder.launch("say", 1, "{ u32 = 0 }", "")).exits(1).says("> n=0 2.5").says("assertion `oops` failed");
}

#[test]
fn record_writes_the_expected_files() {
    let folder = Folder::new();
    let launch = folder.add(
        "[[expect]]\nbuffer = \"out\"\nfile = \"all.bin\"\n[[expect]]\nbuffer = \"out\"\nfile = \"part.bin\"\nsize = 8",
    );
    run(&launch).exits(2).says("--record");
    splice(["run", &launch, "--record"]).exits(0).says("recorded");
    assert_eq!([folder.read("all.bin"), folder.read("part.bin")], [words([7; 32]), words([7; 2])]);
    run(&launch).exits(0).says("MATCH");

    let idle = folder.launch("nothing", 1, "", "[[expect]]\nbuffer = \"out\"\nfile = \"all.bin\"");
    splice(["run", &idle, "--record"]).exits(3);
    assert_eq!(folder.read("all.bin"), words([7; 32]));
}

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::new();
    folder.0.write("data.bin", [1; 128]);
    let launch = folder.add("[buffers.data]\nfile = \"data.bin\"\n[[expect]]\nbuffer = \"out\"\nfile = \"data.bin\"");
    splice(["run", &launch, "--record"]).exits(2).says("is an input");
    splice(["run", &launch, "--out", &folder.0.path("")]).exits(2).says("is an input");
    assert_eq!(folder.read("data.bin"), [1; 128]);
    assert!(!Path::new(&folder.0.path("out.bin")).exists());
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let folder = Folder::new();
    folder.0.write("déjà vu/seven.bin", words([7; 32]));
    let launch = folder.add("# café\n[[expect]]\nbuffer = \"out\"\nfile = 'déjà vu\\seven.bin'");
    let text = std::fs::read_to_string(launch).unwrap();
    let windows = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = text.chars().map(|letter| letter as u8).chain([0, 0]).collect();
    for bytes in [windows.into_bytes(), utf16, latin1] {
        run(&folder.0.write("saved.toml", bytes)).exits(0).says("MATCH");
    }
}

#[test]
fn mistakes_are_refused_with_their_line() {
    let folder = Folder::new();
    let good = std::fs::read_to_string(folder.add(&folder.expect(words([7; 32])))).unwrap();
    let image = "[images.i]\nwidth = 2\nheight = 2\nformat =";
    let mistakes = [
        ("size = 128", "sise = 128", 3, "did you mean `size`?"),
        ("size = 128", "", 2, "needs a `file`, a `size` or both"),
        ("size = 128", "size = 0x100_0000_0000", 2, "past the limit"),
        ("size = 128", "size = 128\nfile = \"kernels.ptx\"", 2, "but its `size` is 128"),
        ("size = 128", "file = \"/dev/zero\"", 3, "not a regular file"),
        ("size = 128", "size = 128\n[buffers.\"../x\"]\nsize = 1", 4, "cannot name a file"),
        ("size = 128", &format!("size = 128\n{image} \"rgba16\""), 7, "did you mean `rgba16f`?"),
        ("size = 128", &format!("size = 128\n{image} \"r32f\"\nfile = \"kernels.ptx\""), 4, "of 4 bytes are 16"),
        ("size = 128", "size = 64", 10, "end past the 64 bytes of `out`"),
        ("\"add\"", "\"ad\"", 5, "did you mean `add`?"),
        ("grid = [1, 1, 1]", "grid = [1, 0, 1]", 6, "each at least 1"),
        ("grid = [1, 1, 1]", "grid = [2147483647, 65535, 65535]", 5, "past the limit"),
        ("block = [32, 1, 1]", "block = [32, 32, 2]", 5, "past the limit of 1024"),
        ("ptr = \"out\"", "ptr = \"otu\"", 8, "did you mean `out`?"),
        ("ptr = \"out\"", "ptr = \"out\", offset = 129", 8, "past the end of `out`"),
        ("ptr = \"out\"", "texture = \"out\"", 8, "is a buffer, not an image"),
        (", { u32 = 7 }", "", 5, "has 2 parameters, of [8, 4] bytes, but the launch gives 1"),
        ("u32 = 7", "u64 = 7", 5, "argument 2 of `add` is 8 bytes (u64), but the parameter is 4"),
        ("u32 = 7", "f32 = 7", 5, "the parameter is an integer"),
        ("u32 = 7", "u32 = -7", 8, "expected a whole number from 0 to"),
        ("u32 = 7", "f32 = 1e39", 8, "too large for f32"),
        ("u32 = 7", "u32 = 7, i32 = 7", 8, "two values"),
        ("u32 = 7", "u32 = 7, offset = 4", 8, "`offset` goes with `ptr`"),
        ("u32 = 7", "size = 4, fields = [{ at = 2, u32 = 1 }]", 8, "ends past the struct's 4 bytes"),
        ("u32 = 7", "size = 4, fields = [{ at = 0, u32 = 1 }, { at = 2, u8 = 1 }]", 8, "overlap"),
        ("buffer = \"out\"", "buffer = \"out\"\nrtol = -1", 9, "not negative"),
    ];
    for (right, wrong, line, cause) in mistakes {
        assert!(good.contains(right), "{right}");
        run(&folder.0.write("bad.toml", good.replace(right, wrong)))
            .exits(2)
            .says(&format!("bad.toml:{line}:"))
            .says(cause);
    }
    run(&folder.launch("fill", 65, r#"{ ptr = "out" }, { f32 = 1 }"#, "")).exits(2).says("at most 64 threads");
    let structs: String = (0..20).map(|number| format!("v{number} = {{ size = 60_000_000 }}\n")).collect();
    run(&folder.add(&format!("[variables]\n{structs}"))).exits(2).says("the structs together are past the limit");
    run(&folder.0.write("empty.toml", "")).exits(2).says("there is no launch");
}

#[test]
fn a_code_object_keeps_its_own_target() {
    let launch = "tests/corpus/apps/saxpy/native.gfx1100.toml";
    assert_eq!(splice(["run", "--json", launch]).exits(0).json()["arch"], "gfx1100");
    splice(["run", launch, "--arch", "gfx942"]).exits(2).says("is a code object for gfx1100, not gfx942");
}

#[test]
fn the_schema_names_every_key() {
    let schema = splice(["run", "--schema", "--json"]).exits(0).json();
    assert_eq!(schema["additionalProperties"], false);
    assert!(schema["$defs"]["Launch"]["properties"]["shared"].is_object());
    assert!(schema["$defs"]["Format"]["enum"].as_array().unwrap().contains(&"rgba8snorm".into()));
}

const MANIFEST: &str = "kernel add\nlaunch 1 1 1 32 1 1 0\nargs 12\nalloc 0 0x7f0000000000 256\npointer 0 0 128\n";

/// A replay of `add`, which adds 7 to the second half of an allocation of ones.
fn replay(folder: &Folder, manifest: &str) -> String {
    folder.0.write("replay-000002-add/manifest.txt", manifest);
    folder.0.write("replay-000002-add/args.bin", words([0x80, 0x7f00, 7]));
    folder.0.write("replay-000002-add/alloc-0.bin", words([1; 64]));
    folder.0.path("replay-000002-add")
}

#[test]
fn a_replay_runs_and_becomes_a_launch_file() {
    let folder = Folder::new();
    let (replay, module) = (replay(&folder, &MANIFEST.replace('\n', "\r\n")), folder.0.path("kernels.ptx"));
    run(&replay).exits(2).says("--module");
    splice(["run", &replay, "--module", &module, "--out", &folder.0.path("out")]).exits(0).says("RAN");
    let result = words([1; 32].into_iter().chain([8; 32]));
    assert_eq!(folder.read("out/alloc-0.bin"), result);

    folder.0.write("launch-001-add-arg000-buffer-base0x7f0000000000+0x80-fmt-1.bin", [0; 256]);
    folder.0.write("launch-002-add-arg000-buffer-base0x7f0000000000+0x80-fmt-1.bin", result);
    splice(["replay", &replay, "--module", &module, "--expect", "-o", &folder.0.path("case")]).exits(0);
    std::fs::remove_dir_all(replay).and_then(|()| std::fs::remove_file(module)).unwrap();
    run(&folder.0.path("case/launch.toml")).exits(0).says("MATCH");
}

#[test]
fn a_replays_images_come_from_dumps() {
    let folder = Folder::new();
    folder.0.write("replay/manifest.txt", "kernel blit\nlaunch 1 1 1 8 1 1 0\nargs 16\ntexture 0\nsurface 8");
    folder.0.write("replay/args.bin", words([1, 0, 2, 0]));
    let texels: Vec<u8> = (0..32).collect();
    folder.0.write("dumps/launch-005-blit-arg000-texture-8x1x4-fmt194.bin", &texels);
    folder.0.write("dumps/launch-005-blit-arg008-surface-8x1x4-fmt1.bin", [9; 32]);
    let [replay, module, dumps, out] = ["replay", "kernels.ptx", "dumps", "out"].map(|name| folder.0.path(name));
    splice(["run", &replay, "--module", &module]).exits(2).says("no dump of the texture at offset 0");
    splice(["run", &replay, "--module", &module, "--dumps", &dumps, "--out", &out]).exits(0);
    assert_eq!(folder.read("out/surface-8.bin"), texels);
    splice(["replay", &replay, "--module", &module, "--dumps", &dumps, "--expect", "-o", &out]).exits(0);
    run(&folder.0.path("out/launch.toml")).exits(1).says("31 of 32 u8 differ");
}

#[test]
fn a_damaged_replay_is_refused() {
    let folder = Folder::new();
    let mistakes = [
        ("launch 1 1 1 32 1 1 0", "launch 1 1 1 32 1 1", "manifest.txt:2:1: expected `launch GX GY GZ"),
        ("pointer", "ponter", "did you mean `pointer`?"),
        ("pointer 0 0", "pointer 0 1", "manifest.txt:5:1: there is no allocation 1"),
        ("pointer 0 0 128", "pointer 0 0 257", "past the 256 bytes of allocation 0"),
        ("pointer 0", "pointer 8", "end past the 12 parameter bytes"),
        (" 256", " 512", "alloc-0.bin: is truncated: it has 256 bytes, but the manifest says 512"),
        (" 256", " many", "`many` is not an unsigned number"),
        ("args 12\n", "", "there is no `args` line"),
        ("kernel add", "kernel echo", "argument 1 of `echo` has 12 bytes, but the parameters take 40"),
    ];
    for (right, wrong, cause) in mistakes {
        let replay = replay(&folder, &MANIFEST.replace(right, wrong));
        splice(["run", &replay, "--module", &folder.0.path("kernels.ptx")]).exits(2).says(cause);
    }
}
