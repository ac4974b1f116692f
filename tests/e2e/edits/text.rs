//! The text on both sides of an edit: recipes as people save them, other builds of a kernel, and the diff.

use super::Mlp;
use crate::harness::repository;
use splice_edit::{Overrides, Recipe, Spliced};
use splice_ptx::Module;
use splice_support::Source;
use std::path::Path;

fn spliced(path: impl AsRef<Path>) -> Spliced {
    Spliced::new(&Recipe::load(path.as_ref(), &Overrides::default()).unwrap()).unwrap()
}

/// Applies a unified diff, checking every line and count in it.
fn patched(original: &str, diff: &str) -> String {
    let old: Vec<_> = original.split_inclusive('\n').collect();
    let (mut new, mut next) = (Vec::new(), 0);
    for hunk in diff.split("\n@@ -").skip(1) {
        let (header, body) = hunk.split_once(" @@\n").unwrap();
        let numbers: Vec<usize> = header.split([',', ' ']).map(|number| number.parse().unwrap()).collect();
        new.extend(old[next..numbers[0] - 1].iter().map(|line| line.to_string()));
        next = numbers[0] - 1;
        assert_eq!(new.len(), numbers[2] - 1);
        for (mark, line) in body.lines().map(|line| line.split_at(1)) {
            if mark != "+" {
                assert_eq!(old[next].trim_end_matches('\n'), line);
                next += 1;
            }
            new.extend((mark != "-").then(|| format!("{line}\n")));
        }
        assert_eq!([next, new.len()], [numbers[0] - 1 + numbers[1], numbers[2] - 1 + numbers[3]]);
    }
    new.concat() + &old[next..].concat()
}

#[test]
fn the_diff_leads_to_the_candidate_and_kept_lines_know_their_origin() {
    for name in ["mlp/each", "mlp/prep", "mlp/shape", "mlp/guard", "mandelbrot/labels", "swin/stem", "swin/whole"] {
        let spliced = spliced(repository(&format!("recipes/{name}.toml")));
        let (original, candidate) = (&spliced.original().source, &spliced.candidate().source);
        assert_eq!(patched(original.text(), &spliced.diff()), candidate.text(), "{name}");
        for (offset, _) in candidate.text().match_indices("st.global") {
            let origin = spliced.original_offset(offset).unwrap();
            assert_eq!(original.place(origin).text, candidate.place(offset).text);
            assert_eq!(spliced.candidate_offset(origin), Some(offset));
        }
    }
}

#[test]
fn an_empty_edit_changes_nothing() {
    let folders =
        ["apps", "triton"].iter().flat_map(|group| std::fs::read_dir(repository("tests/corpus").join(group)).unwrap());
    let mut kernels = 0;
    let files = folders.flat_map(|folder| std::fs::read_dir(folder.unwrap().path()).unwrap());
    for path in files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "ptx")) {
        let module = Module::read(&path).unwrap();
        for id in module.kernels() {
            let text = format!("module = {:?}\nkernel = \"{}\"", path.file_name().unwrap(), module[id].name);
            let recipe = Recipe::parse(&Source::new(path.with_extension("toml"), text), &Overrides::default()).unwrap();
            let spliced = Spliced::of(&recipe, module.clone()).unwrap();
            assert_eq!((spliced.candidate().source.text(), &*spliced.diff()), (module.source.text(), ""));
            kernels += 1;
        }
    }
    assert!(kernels >= 37);
}

#[test]
fn files_as_people_save_them_give_the_same_candidate() {
    let mlp = Mlp::new();
    let clean = spliced(mlp.path("several.toml")).candidate().source.text().to_owned();
    mlp.write("dossier été/several.hip", "");
    let recipe =
        mlp.read("several.toml").replace("\"several.hip\"", "'dossier été\\several.hip'").replace("= 4", "= 0x4");
    let recipe = format!("arch = \"GFX1201\" # café\n{}", recipe.replace("1-2", " 0x1 - 0_2 ").trim_end());
    let crlf = recipe.replace('\n', "\r\n");
    let saved = [
        format!("\u{feff}{crlf}\0\0").into_bytes(),
        format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        recipe.chars().map(|letter| letter as u8).collect(),
    ];
    for bytes in saved {
        assert_eq!(spliced(mlp.write("saved.toml", bytes)).candidate().source.text(), clean);
    }
    mlp.write("kernel.ptx", mlp.read("kernel.ptx").replace('\n', "\r\n"));
    assert_eq!(spliced(mlp.path("several.toml")).candidate().source.text(), clean.replace('\n', "\r\n"));
}

#[test]
fn a_module_on_one_line_with_other_registers_is_cut_alike() {
    let mlp = Mlp::new();
    let code: Vec<_> =
        mlp.read("kernel.ptx").lines().map(|line| line.split("//").next().unwrap().trim().to_owned()).collect();
    mlp.write("kernel.ptx", code.join(" ").replace("%rd", "%wide").replace("%r", "%splice_r").replace("; ", ";"));
    mlp.apply("several.toml").exits(0).says("MATCH");
}

#[test]
fn the_schema_knows_every_key_of_the_examples() {
    let schema = splice_edit::schema();
    assert_eq!(schema["additionalProperties"], false);
    let described = schema.to_string();
    for entry in std::fs::read_dir(repository("recipes/mlp")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|end| end == "toml") && !path.ends_with("launch.toml") {
            let text = std::fs::read_to_string(&path).unwrap();
            let keys =
                text.lines().filter_map(|line| Some(line.split_once(" = ")?.0.trim())).filter(|key| *key != "STEPS");
            keys.for_each(|key| assert!(described.contains(&format!("\"{key}\":{{")), "{key} in {}", path.display()));
        }
    }
}
