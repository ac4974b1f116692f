//! `splice translate`: what a code object holds, and what is refused. Results are the corpus's business.

use crate::harness::{Ran, Scratch, command, repository, splice};
use serde_json::{Value, json};
use splice_arch::Arch;
use splice_device::emulator::CodeObject;
use std::fs::read_to_string;

const HEADER: &str = ".version 8.7\n.target sm_89\n.address_size 64\n";

fn translate(module: &str, arch: Arch) -> (Value, CodeObject) {
    let scratch = Scratch::new();
    let output = scratch.path("out.hsaco");
    let report = splice(["translate", "--json", module, "--arch", arch.name(), "-o", &output]).exits(0).json();
    (report, CodeObject::parse(&output, &std::fs::read(&output).unwrap()).unwrap())
}

#[test]
fn what_is_refused_is_named_with_its_line_and_stops_no_other_kernel() {
    let path = "tests/translate/refused.ptx";
    let (report, object) = translate(path, Arch::default());
    assert_eq!(Vec::from_iter(object.kernels().iter().map(|it| &it.name)), ["empty", "mark"]);
    let refused = report["refused"].as_array().unwrap();
    let messages = refused.iter().flat_map(|it| it["message"].as_str().unwrap().lines());
    let blamed: Vec<_> = messages.filter(|line| line.starts_with(path)).collect();
    let text = read_to_string(repository(path)).unwrap();
    let marks: Vec<_> = (1..)
        .zip(text.lines())
        .filter_map(|(number, line)| Some((number, line.split_once("// refused: ")?.1)))
        .collect();
    assert_eq!((refused.len(), blamed.len()), (6, marks.len()), "{blamed:#?}");
    for (number, feature) in marks {
        let names_it = |line: &&str| line.starts_with(&format!("{path}:{number}:")) && line.contains(feature);
        assert!(blamed.iter().any(names_it), "no `{feature}` at line {number} in {blamed:#?}");
    }

    let scratch = Scratch::new();
    let output = scratch.path("out.hsaco");
    splice(["translate", path, "--kernel", "sparse", "-o", &output]).exits(2).says("sparse mma");
    assert!(!std::fs::exists(output).unwrap());
}

#[test]
fn ptx_that_no_compiler_writes_translates() {
    let path = "tests/translate/unusual.ptx";
    let kernels = read_to_string(repository(path)).unwrap().matches(".entry").count();
    for arch in Arch::ALL {
        let (report, object) = translate(path, arch);
        assert_eq!(object.kernels().len(), kernels, "{arch}: {:#}", report["refused"]);
    }
}

/// Each file of PTX is a kernel `k` for 64 threads, and says in its first line what they leave in a buffer of words.
#[test]
fn corner_cases_give_what_their_first_line_says() {
    let scratch = Scratch::new();
    for entry in repository("tests/translate/results").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let text = read_to_string(&path).unwrap();
        let words = text.lines().next().unwrap().strip_prefix("// gives ").unwrap().split(' ');
        gives(&scratch, &text, &words.map(|word| word.parse().unwrap()).collect::<Vec<_>>());
    }
}

/// Runs the kernel `k` in 64 threads on every target, on a buffer of zeros.
fn gives(scratch: &Scratch, text: &str, words: &[u32]) {
    scratch.write("k.ptx", text);
    scratch.write("expected.bin", words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());
    let launch = format!(
        "module = 'k.ptx'\nbuffers.out.size = {}\n\
         [[launch]]\nkernel = 'k'\ngrid = [1]\nblock = [64]\nargs = [{{ ptr = 'out' }}]\n\
         [[expect]]\nbuffer = 'out'\nfile = 'expected.bin'\ntype = 'u32'",
        4 * words.len()
    );
    let launch = scratch.write("k.toml", launch);
    for arch in Arch::ALL {
        let ran = splice(["run", &launch, "--arch", arch.name()]);
        assert_eq!(ran.status, 0, "on {arch}:\n{}{}{text}", ran.stdout, ran.stderr);
    }
}

/// A kernel `k` that stores what `body` leaves in `r`, which starts as 0.
fn kernel(body: &str) -> String {
    format!(
        ".entry k(.param .u64 out) {{ .reg .b32 r; .reg .b64 d, e; ld.param.u64 d, [out]; ld.global.u32 r, [d];
         bar.sync 0; {body} st.global.u32 [d], r; }}"
    )
}

#[test]
fn a_branch_on_what_was_never_written_goes_one_way_or_the_other() {
    let sources = [
        "and.b32 r, t, 12; mov.u32 at, own; add.u32 at, at, r; ld.local.u32 r, [at];",
        "st.local.u32 [own], never; and.b32 r, t, 0; mov.u32 at, own; add.u32 at, at, r; ld.local.u32 r, [at];",
        "st.shared.u32 [all], never; ld.shared.u32 r, [all];",
        "shfl.sync.idx.b32 r, never, 3, 31, -1;",
        "redux.sync.add.u32 r, never, -1;",
        "min.u32 r, never, never;",
        "prmt.b32 r, never, never, never;",
    ];
    let scratch = Scratch::new();
    for source in sources {
        let body = format!(
            ".local .u32 own[4]; .shared .u32 all; .reg .pred p; .reg .b32 t, at, never; mov.u32 t, %tid.x; {source}
             setp.eq.u32 p, r, 77; mov.u32 r, 3; @p bra end; st.volatile.global.u32 [d], r; end:"
        );
        gives(&scratch, &format!("{HEADER}{}", kernel(&body)), &[3]);
    }
}

#[test]
fn a_kernel_that_can_only_go_wrong_traps() {
    let scratch = Scratch::new();
    let body = ".reg .pred p; .reg .b64 d; setp.eq.u32 p, 0, 1; @p mov.u64 d, 8; st.global.u32 [d], 1;";
    scratch.write("k.ptx", format!("{HEADER}.entry k() {{ {body} }}"));
    let launch = scratch.write("k.toml", "module = 'k.ptx'\n[[launch]]\nkernel = 'k'\ngrid = [1]\nblock = [32]");
    for arch in Arch::ALL {
        splice(["run", &launch, "--arch", arch.name()]).exits(1).says("trap");
    }
}

#[test]
fn a_deep_chain_of_calls_is_cut_and_still_right() {
    let link =
        |n: u32| format!(".func (.reg .b32 r) f{n}(.reg .b32 a) {{ call (r), f{}, (a); add.u32 r, r, {n}; }}\n", n - 1);
    let chain: String = (1..=200).map(link).collect();
    let first = ".func (.reg .b32 r) f0(.reg .b32 a) { mov.u32 r, a; }";
    gives(&Scratch::new(), &format!("{HEADER}{first}{chain}{}", kernel("call (r), f200, (r);")), &[200 * 201 / 2]);
}

#[test]
fn many_calls_through_pointers_share_a_switch_and_may_exit() {
    const COUNT: u32 = 40;
    let function = |n| format!(".func (.reg .b32 r) f{n}(.reg .b32 a) {{ mad.lo.u32 r, a, 3, {n}; }}\n");
    let functions: String = (0..COUNT).map(function).collect();
    let names: String = (0..COUNT).map(|n| format!("f{n}, ")).collect();
    let table = format!(".func (.reg .b32 r) stop(.reg .b32 a) {{ exit; }} .global .u64 table[] = {{ {names} stop }};");
    let call = |n| format!("ld.global.u64 e, [table+{}]; call (r), e, (r), table;\n", 8 * n);
    let body = (0..COUNT).map(call).collect::<String>() + "st.global.u32 [d+4], r;" + &call(COUNT) + "mov.u32 r, 9;";
    let sum = (0..COUNT).fold(0u32, |sum, n| sum.wrapping_mul(3).wrapping_add(n));
    gives(&Scratch::new(), &format!("{HEADER}{functions}{table}{}", kernel(&body)), &[0, sum]);
}

#[test]
fn check_refuses_what_would_not_fit_or_would_be_wrong() {
    let shared = |declaration: &str| format!(".shared {declaration}; mov.u32 r, a;");
    let cases = [
        ("", shared(".b8 a[65536]") + "bar.sync 1, 64;", "needs 65552 bytes of shared memory"),
        ("", shared(".b8 a[32769], b[32767]") + "mov.u32 r, b;", "needs 65552 bytes of shared memory"),
        (".extern .shared .align 131072 .b8 a[];", "mov.u32 r, a;".into(), "shared memory"),
        (".func f() { .reg .b32 r; .shared .b8 b[40000]; mov.u32 r, b; }", shared(".b8 a[40000]") + "call f;", "80000"),
        (".func f() { .reg .b64 d; alloca.u64 d, 70000; }", "alloca.u64 d, 70000; call f;".into(), "140000 bytes"),
        (".global .b8 vast[1000000000] = {1};", String::new(), "with initialisers have 1000000000 bytes"),
        (".extern .global .u32 a; .global .u64 b = a;", "ld.global.u64 e, [b];".into(), "part of an address"),
        (".global .u32 a; .global .u8 b = 0xff(a); .global .u64 c = b;", "mov.u64 e, c;".into(), "part of an address"),
    ];
    let scratch = Scratch::new();
    for (declarations, body, cause) in cases {
        let module = scratch.write("k.ptx", format!("{HEADER}{declarations}\n{}", kernel(&body)));
        splice(["check", &module]).exits(2).says(cause).says("1 kernel blocked");
        splice(["translate", &module, "-o", &scratch.path("k.hsaco")]).exits(2).says(cause);
    }
}

#[test]
fn check_blames_a_shared_function_once_and_warns_of_one_with_no_body() {
    let kernels: String = (0..50).map(|n| format!(".entry k{n}() {{ call f; }}\n")).collect();
    let functions =
        ".extern .func outside();\n.func f() { wgmma.fence.sync.aligned; }\n.entry other() { call outside; }";
    let scratch = Scratch::new();
    let module = scratch.write("k.ptx", format!("{HEADER}{functions}\n{kernels}"));
    splice(["check", &module]).exits(2).says("1 error, 50 kernels blocked");
    let ran =
        splice(["check", "--json", &module, "--kernel", "other"]).exits(0).says("k.ptx:4:1: `outside` has no body");
    assert_eq!(ran.json()["undefined"], json!(["outside"]));
    let ran = splice(["translate", &module, "--kernel", "k1", "--kernel", "k2", "-o", &scratch.path("k.hsaco")]);
    assert_eq!(ran.exits(2).stderr.matches("error").count(), 1);
}

#[test]
fn parameters_keep_nvidias_layout() {
    let parameters = [
        (".u8 a", 0),
        (".f64 b", 8),
        (".s16 c", 16),
        (".align 1 .b8 d[3]", 18),
        (".align 2 .b8 e[6]", 22),
        (".f32 f", 28),
        (".u8 g", 32),
        (".align 16 .b8 h[20]", 48),
        (".u64 .ptr .global .align 1 i", 72),
        (".align 64 .b8 j[128]", 128),
        (".u32 k", 256),
    ];
    let scratch = Scratch::new();
    let list = parameters.map(|(declaration, _)| format!(".param {declaration}")).join(", ");
    let module = scratch.write("layout.ptx", format!("{HEADER}.entry layout({list}) {{ ret; }}"));
    for arch in Arch::ALL {
        let (_, object) = translate(&module, arch);
        let offsets = object.kernels()[0].arguments.iter().map(|argument| argument.offset);
        assert_eq!(Vec::from_iter(offsets), parameters.map(|(_, offset)| offset), "{arch}");
    }
}

#[test]
fn line_tables_point_at_the_ptx() {
    let scratch = Scratch::new();
    let text = r#".file 1 "source.cu"
        .func spoil(.reg .b64 at) {
            .loc 1 900 1
            st.global.u32 [at+4096], 1;
            ret;
        }
        .entry k(.param .u64 out) { .reg .b64 d; ld.param.u64 d, [out]; call spoil, (d); }"#;
    let module = scratch.write("lines.ptx", format!("{HEADER}{text}"));
    let launch = "module = 'lines.hsaco'\nbuffers.out.size = 4\n\
        [[launch]]\nkernel = 'k'\ngrid = [1]\nblock = [1]\nargs = [{ ptr = 'out' }]";
    let launch = scratch.write("lines.toml", launch);
    for arch in Arch::ALL {
        splice(["translate", &module, "--arch", arch.name(), "-o", &scratch.path("lines.hsaco")]).exits(0);
        splice(["run", &launch]).exits(1).says("lines.ptx:7");
    }
}

#[test]
fn the_code_object_does_not_depend_on_the_number_of_threads() {
    let scratch = Scratch::new();
    let [one, many] = ["1", "4"].map(|threads| {
        let mut command = command();
        command.args(["translate", "tests/run/kernels.ptx", "-o", &scratch.path(threads)]);
        Ran::of(command.env("RAYON_NUM_THREADS", threads).env("SPLICE_CACHE", "off")).exits(0);
        std::fs::read(scratch.path(threads)).unwrap()
    });
    assert!(one == many);
}

#[test]
fn products_use_the_matrix_unit_where_it_has_their_type_or_a_wider_one() {
    let forms = [
        "m16n8k8.row.col.f16.f16.f16.f16",
        "m16n8k16.row.col.f32.bf16.bf16.f32",
        "m16n8k32.row.col.f32.e4m3.e5m2.f32",
        "m8n8k16.row.col.s32.u8.s8.s32",
        "m16n8k64.row.col.s32.s4.u4.s32",
        "m16n8k4.row.col.f32.tf32.tf32.f32",
    ];
    let names = forms.map(|form| format!("mma.sync.aligned.{form}"));
    for arch in Arch::ALL {
        for name in names.iter().map(String::as_str).chain(["wmma.m32n8k16.row.col.row.f32.f16"]) {
            let launch = format!("tests/corpus/ops/mma/{name}.toml");
            let report = splice(["run", "--json", "--arch", arch.name(), &launch]).exits(0).json();
            assert_ne!(report["issued"]["matrix"], 0, "{name} on {arch}");
        }
    }
}

#[test]
fn a_surface_access_that_is_not_one_texel_traps() {
    let scratch = Scratch::new();
    let text = ".entry k(.param .u64 s) { .reg .b64 d; ld.param.u64 d, [s]; sust.b.2d.b32.zero [d, {0, 0}], {7}; }";
    scratch.write("k.ptx", format!("{HEADER}{text}"));
    for (format, status) in [("rg16f", 0), ("r16f", 1), ("rg32f", 1)] {
        let launch = format!(
            "module = 'k.ptx'\nimages.s = {{ width = 4, height = 1, format = '{format}' }}\n\
             [[launch]]\nkernel = 'k'\ngrid = [1]\nblock = [1]\nargs = [{{ surface = 's' }}]"
        );
        let launch = scratch.write("k.toml", launch);
        Arch::ALL.into_iter().for_each(|arch| _ = splice(["run", &launch, "--arch", arch.name()]).exits(status));
    }
}

/// LLVM folds constants by other code than it compiles to, and calls some results poison that PTX defines.
#[test]
fn a_form_gives_the_same_on_constants_as_on_loaded_values() {
    let (scratch, folder) = (Scratch::new(), repository("tests/corpus/sweeps"));
    let inputs = repository("tests/corpus/ops/inputs");
    let mut random = fastrand::Rng::with_seed(5);
    let arithmetic = |name: &str| ["integer", "bits", "floats", "convert"].iter().any(|it| name.starts_with(it));
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = files.filter_map(|file| Some(file.strip_suffix(".toml")?.to_owned())).collect();
    names.sort();
    for name in names.into_iter().filter(|name| arithmetic(name)) {
        // The first 32 inputs of a file with one operand, and the first 1,024 of a pair, are edge values.
        let index = random.usize(..32) * if name.starts_with("convert") { 1 } else { 32 } + random.usize(..32);
        let [mut loaded, mut constant] = [String::new(), String::new()];
        for line in read_to_string(folder.join(format!("{name}.ptx"))).unwrap().lines() {
            loaded += &(line.replace("_at, index,", &format!("_at, {index},")) + "\n");
            constant += &(with_constant(line, index).unwrap_or_else(|| line.to_owned()) + "\n");
        }
        let launch = read_to_string(folder.join(format!("{name}.toml"))).unwrap();
        let launch = scratch.write("sweep.toml", launch.replace("../ops/inputs", inputs.to_str().unwrap()));
        scratch.write(&format!("{name}.ptx"), loaded);
        splice(["run", &launch, "--record"]).exits(0);
        splice(["run", &launch, "--module", &scratch.write("constant.ptx", constant)]).exits(0);
    }
}

/// A sweep's line that loads an input, with that element of the input's file in place of the load.
fn with_constant(line: &str, index: usize) -> Option<String> {
    let (before, load) = line.split_once("ld.global.b").filter(|(before, _)| before.contains("_at, index,"))?;
    let (bits, rest) = load.split_once(' ')?;
    let (register, bytes) = (rest.split_once(',')?.0, bits.parse::<usize>().unwrap() / 8);
    let (stem, operand) = register.rsplit_once('_')?;
    let file = repository(&format!("tests/corpus/ops/inputs/{}.{operand}.bin", stem.replace('_', "-")));
    let element = &std::fs::read(file).unwrap()[index * bytes..][..bytes];
    let value = element.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
    let set = if bytes == 1 { "cvt.u8.u32".to_owned() } else { format!("mov.b{bits}") };
    Some(format!("{before}{set} {register}, {value:#x};"))
}
