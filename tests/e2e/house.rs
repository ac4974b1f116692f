//! Rules of the repository itself.

use crate::harness::repository;
use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// The crates' folders, in the order of the table in `docs/architecture.md`.
fn crates() -> Vec<String> {
    let page = read_to_string(repository("docs/architecture.md")).unwrap();
    page.lines().filter_map(|line| Some(line.strip_prefix("| `")?.split('`').next()?.to_owned())).collect()
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { files(&path, extension) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

#[test]
fn dependencies_point_down_the_table() {
    let crates = crates();
    assert!(crates.len() >= 13);
    for (row, folder) in crates.iter().enumerate() {
        let manifest = read_to_string(repository(folder).join("Cargo.toml")).unwrap();
        let section = manifest.split("[dependencies]").nth(1).unwrap().split("\n[").next().unwrap();
        for used in section.lines().filter_map(|line| line.strip_prefix("splice-")?.split(['.', ' ']).next()) {
            assert!(crates[row + 1..].iter().any(|lower| lower == used), "{folder} depends on {used}");
        }
    }
}

#[test]
fn one_crate_calls_llvm() {
    let calls_llvm =
        |folder: &String| read_to_string(repository(folder).join("Cargo.toml")).unwrap().contains("llvm-sys");
    assert_eq!(crates().into_iter().filter(calls_llvm).collect::<Vec<_>>(), ["llvm"]);
}

#[test]
fn only_the_command_prints() {
    for path in crates()[1..].iter().flat_map(|folder| files(&repository(folder).join("src"), "rs")) {
        let text = read_to_string(&path).unwrap();
        if text.contains("#[test]") && !text.contains("#[cfg(test)]") {
            continue;
        }
        let product = text.split("#[cfg(test)]").next().unwrap().lines().filter(|line| !line.trim().starts_with("//"));
        for line in product {
            assert!(
                !["println!", "print!", "dbg!"].iter().any(|call| line.contains(call)),
                "{}: {line}",
                path.display()
            );
        }
    }
}

#[test]
fn links_in_the_manual_lead_somewhere() {
    for page in files(&repository("docs"), "md").into_iter().chain([repository("README.md")]) {
        let text = read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for target in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            let found = target.contains("://") || page.parent().unwrap().join(target).exists();
            assert!(found, "{} links to {target}", page.display());
        }
    }
}
