//! Taps as `.npy` arrays, for NumPy and for `splice compare`.

use super::trace::{Trace, Warp};
use crate::StageReport;
use crate::evidence::Files;
use crate::npy::Header;
use crate::taps::{Stage, Subject};
use splice_device::Element;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// For each side, inside the output folder.
const FOLDERS: [&str; 2] = ["taps/control", "taps/candidate"];

/// The items of a stage that have one type and shape, for every visit in which they were all written.
struct Array {
    stage: usize,
    name: String,
    items: Vec<usize>,
    values: Vec<u8>,
    index: Vec<u32>,
}

/// Launch, block x, y and z, warp, visit, and the lanes that wrote.
const INDEX_COLUMNS: usize = 7;

/// The files of the control and the candidate, by their paths in the output folder.
pub(super) fn both(traces: &[Trace; 2], stages: &[StageReport]) -> Files {
    let sides = FOLDERS.iter().zip(traces).map(|(folder, trace)| (folder, files(trace, |stage| stages[stage].native)));
    sides
        .flat_map(|(folder, files)| files.into_iter().map(move |(name, bytes)| (Path::new(folder).join(name), bytes)))
        .collect()
}

/// The files of one side, by name: `phase-08.npy` is `[visit][mma][row][column]`, and `phase-08.index.npy` says
/// whose each visit is. A stage that is `tiles_only` has tiles in place of `mma`, as native code shows them.
fn files(trace: &Trace, tiles_only: impl Fn(usize) -> bool) -> Vec<(String, Vec<u8>)> {
    let stages = trace.stages.iter().enumerate();
    let mut arrays: Vec<_> = stages.flat_map(|(index, stage)| arrays(index, stage, tiles_only(index))).collect();
    number_namesakes(&mut arrays);
    for (Warp { launch, block: [x, y, z], warp }, records) in trace.warps() {
        let visits = trace.visits(records);
        for array in &mut arrays {
            let stage = &trace.stages[array.stage];
            for (number, visit) in (0..).zip(&visits[array.stage]) {
                let lanes = array.items.iter().fold(u32::MAX, |lanes, &item| lanes & visit.lanes[item]);
                if lanes == 0 {
                    continue;
                }
                array.index.extend([launch as u32, x, y, z, warp, number, lanes]);
                for &item in &array.items {
                    for bits in visit.matrix(stage, item).iter().flatten() {
                        array.values.extend_from_slice(&bits.to_le_bytes()[..stage.items[item].element.size()]);
                    }
                }
            }
        }
    }
    let written = arrays.iter().filter(|array| !array.index.is_empty());
    written.flat_map(|array| encode(array, &trace.stages[array.stage])).collect()
}

/// The arrays that an output folder holds now.
pub(crate) fn saved_in(out: &Path) -> Vec<PathBuf> {
    let ours = |name: &str| name.ends_with(".npy") && (name.starts_with("phase-") || name.starts_with("line-"));
    let entries = FOLDERS.iter().flat_map(|folder| out.join(folder).read_dir()).flatten().flatten();
    entries.filter(|entry| entry.file_name().to_str().is_some_and(ours)).map(|entry| entry.path()).collect()
}

/// A stage's arrays, with nothing in them yet.
fn arrays(index: usize, stage: &Stage, tiles_only: bool) -> Vec<Array> {
    let name = match &stage.subject {
        Subject::Phase { phase } => format!("phase-{phase:02}"),
        Subject::Register(at) => format!("line-{}-{}", at.line, at.name.trim_start_matches('%')),
    };
    let form = |item: usize| (stage.items[item].element, stage.items[item].shape());
    let mut arrays: Vec<Array> = Vec::new();
    for item in if tiles_only { stage.tiles.clone() } else { (0..stage.items.len()).collect() } {
        if let Some(array) = arrays.iter_mut().find(|array| form(array.items[0]) == form(item)) {
            array.items.push(item);
        } else {
            let name = name.clone();
            arrays.push(Array { stage: index, name, items: vec![item], values: Vec::new(), index: Vec::new() });
        }
    }
    arrays
}

/// A phase may have `mma` of several forms, and a register may be tapped as several types.
fn number_namesakes(arrays: &mut [Array]) {
    let mut counts = HashMap::new();
    for array in arrays {
        let count = counts.entry(array.name.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            array.name += &format!(".{count}");
        }
    }
}

fn encode(array: &Array, stage: &Stage) -> [(String, Vec<u8>); 2] {
    let (item, visits) = (&stage.items[array.items[0]], array.index.len() / INDEX_COLUMNS);
    let header = |element, shape: &[usize]| Header { element, shape: shape.iter().map(|&size| size as u64).collect() };
    let (rows, columns) = item.shape();
    let values = header(item.element, &[visits, array.items.len(), rows, columns]).encode(&array.values);
    let index: Vec<u8> = array.index.iter().flat_map(|number| number.to_le_bytes()).collect();
    let index = header(Element::U32, &[visits, INDEX_COLUMNS]).encode(&index);
    [(format!("{}.npy", array.name), values), (format!("{}.index.npy", array.name), index)]
}
