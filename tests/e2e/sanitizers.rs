//! Faults and `--sanitize`, from PTX to the message. Those that PTX cannot plant, such as a missing wait, are in
//! `emulator/tests/cases`.

use crate::harness::{Ran, Scratch, command, limited, repository, splice};
use serde_json::Value;
use splice_arch::Arch;

struct Planted<'a> {
    kernel: &'a str,
    /// The line, whether only the sanitizers find it, the kind, and a part of the message.
    mark: Option<(usize, bool, &'a str, &'a str)>,
}

fn planted(text: &str) -> Vec<Planted<'_>> {
    let mut all = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(rest) = line.strip_prefix(".visible .entry ") {
            all.push(Planted { kernel: rest.split('(').next().unwrap(), mark: None });
        } else if let Some((who, mark)) = line.split_once("; // ").and_then(|(_, comment)| comment.split_once(": ")) {
            let (kind, part) = mark.split_once(' ').unwrap();
            all.last_mut().unwrap().mark = Some((number, who == "sanitizer", kind, part));
        }
    }
    all
}

fn run(options: &[&str], launches: &[String]) -> (i32, Vec<Value>) {
    let ran = splice([&["run", "--json"], options].concat().into_iter().chain(launches.iter().map(String::as_str)));
    assert_eq!(ran.json_lines().len(), launches.len(), "{}", ran.stderr);
    (ran.status, ran.json_lines())
}

#[test]
fn each_planted_mistake_is_blamed_on_its_line() {
    let (scratch, text) =
        (Scratch::new(), std::fs::read_to_string(repository("tests/sanitizers/planted.ptx")).unwrap());
    scratch.write("planted.ptx", &text);
    let launch = |Planted { kernel, .. }: &Planted| {
        let launch =
            format!("kernel = \"{kernel}\"\ngrid = [2, 1, 1]\nblock = [128, 1, 1]\nargs = [{{ ptr = \"out\" }}]");
        let file = format!("module = \"planted.ptx\"\n[buffers.out]\nsize = 1024\n[[launch]]\n{launch}\n");
        scratch.write(&format!("{kernel}.toml"), file)
    };
    let (planted, mut wrong) = (planted(&text), Vec::new());
    let launches: Vec<String> = planted.iter().map(launch).collect();
    for (arch, sanitize) in Arch::ALL.into_iter().flat_map(|arch| [(arch, false), (arch, true)]) {
        // On one thread it is always the same side of a race that comes second.
        let options = ["--arch", arch.name(), "--step-budget", "200000", "--threads", "1", "--sanitize"];
        let (status, reports) = run(&options[..options.len() - usize::from(!sanitize)], &launches);
        assert_eq!(status, 1);
        for (Planted { kernel, mark }, report) in planted.iter().zip(reports) {
            let (fault, message) = (&report["fault"], report["message"].as_str().unwrap_or_default());
            let right = match mark.filter(|&(_, needs_sanitizer, ..)| sanitize || !needs_sanitizer) {
                None => report["verdict"] == "ran",
                Some((line, _, kind, part)) => {
                    let parts = [
                        part,
                        &format!("kernel `{kernel}`, block ("),
                        ", lane ",
                        "instruction `",
                        &format!("planted.ptx:{line}"),
                    ];
                    report["verdict"] == "fault"
                        && fault["kind"] == kind
                        && parts.iter().all(|part| message.contains(part))
                }
            };
            wrong.extend(
                (!right).then(|| format!("{kernel} on {arch}, sanitize {sanitize}: {} {message}", report["verdict"])),
            );
        }
    }
    assert!(planted.len() > 10 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_sanitizers_take_memory_only_for_what_is_touched() {
    // Each block copies one word, 64 KiB after the last block's.
    const STRIDED: &str = ".version 8.0\n.target sm_80\n.address_size 64
        .visible .entry strided(.param .u64 large) {
            .reg .b32 %block, %value;
            .reg .b64 %address;
            ld.param.u64 %address, [large];
            mov.u32 %block, %ctaid.x;
            mad.wide.u32 %address, %block, 65536, %address;
            ld.volatile.global.u32 %value, [%address];
            st.global.u32 [%address + 4], %value;
        }";
    let scratch = Scratch::new();
    scratch.write("strided.ptx", STRIDED);
    let run = |blocks: u32| {
        let launch =
            format!("kernel = 'strided'\ngrid = [{blocks}, 1, 1]\nblock = [1, 1, 1]\nargs = [{{ ptr = 'large' }}]");
        let file = format!("module = 'strided.ptx'\n[buffers.large]\nsize = {}\n[[launch]]\n{launch}\n", 768 << 20);
        let file = scratch.write("strided.toml", file);
        Ran::of(&mut limited("-v 4000000", command().args(["run", "--sanitize", "--threads", "2", &file])))
    };
    run(100).exits(0);
    run(768 * 16).exits(2).says("room to sanitize `large`");
}

/// The launch files with this name among the corpus's whole programs.
fn programs(name: &str) -> Vec<String> {
    let folders = ["apps", "triton"].map(|group| repository("tests/corpus").join(group).read_dir().unwrap());
    let paths = folders.into_iter().flatten().map(|folder| folder.unwrap().path().join(name));
    let mut paths: Vec<_> = paths.filter(|path| path.exists()).map(|path| path.to_str().unwrap().to_owned()).collect();
    paths.sort();
    assert!(paths.len() > 15);
    paths
}

#[test]
fn the_corpus_raises_no_alarm() {
    let native = Arch::ALL.map(|arch| programs(&format!("native.{arch}.toml"))).concat();
    let swin = repository("recipes/swin/small.toml").to_str().unwrap().to_owned();
    for report in run(&["--sanitize"], &[native, programs("launch.toml"), vec![swin]].concat()).1 {
        assert_eq!(report["verdict"], "match", "{report}");
    }
}

#[test]
fn results_and_counts_do_not_depend_on_the_threads() {
    let launches = [programs("native.gfx1201.toml"), programs("native.gfx942.toml")].concat();
    let [one, several] = ["1", "5"].map(|threads| {
        let scratch = Scratch::new();
        let (status, reports) = run(&["--threads", threads, "--out", &scratch.path("")], &launches);
        assert_eq!(status, 0);
        let outcome = |(number, report): (usize, Value)| {
            let files = std::fs::read_dir(scratch.path(&number.to_string())).unwrap().map(Result::unwrap);
            let mut buffers: Vec<_> =
                files.map(|file| (file.file_name(), std::fs::read(file.path()).unwrap())).collect();
            buffers.sort();
            (report["issued"].clone(), buffers)
        };
        Vec::from_iter((1..).zip(reports).map(outcome))
    });
    for ((one, several), launch) in one.iter().zip(&several).zip(&launches) {
        assert!(!one.1.is_empty() && one == several, "{launch}");
    }
}
