//! An assessment as tables of plain text, for a terminal and for a page alike.

use crate::assess::SIDES;
use crate::estimate::{Bound, KernelCost, LineCost, Location, Remedy, Work};
use crate::{Assessment, Estimate};
use splice_arch::Limit;
use splice_support::grouped;
use std::collections::{BTreeMap, BTreeSet};

/// Each row has a cell for each column.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Table {
    pub title: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

/// The head of a column of a [`Table`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Column {
    pub name: &'static str,
    /// Figures line up on the right.
    pub is_figure: bool,
}

impl Table {
    /// A column that is empty in every row is left out.
    fn new(title: impl Into<String>, columns: Vec<Column>, rows: Vec<Vec<String>>) -> Self {
        let used: Vec<_> =
            (0..columns.len()).filter(|&column| rows.iter().any(|row| !row[column].is_empty())).collect();
        Self {
            title: title.into(),
            columns: used.iter().map(|&column| columns[column]).collect(),
            rows: rows.iter().map(|row| used.iter().map(|&column| row[column].clone()).collect()).collect(),
        }
    }
}

fn columns(before: &[&'static str], figures: &[&'static str], after: &[&'static str]) -> Vec<Column> {
    let named = |names: &[&'static str], is_figure| names.iter().map(|&name| Column { name, is_figure }).collect();
    [named(before, false), named(figures, true), named(after, false)].map(|part: Vec<_>| part).concat()
}

/// Nothing for 0, so that what matters stands out.
fn count(number: u64) -> String {
    if number == 0 { String::new() } else { grouped(number) }
}

fn ratio(before: u64, after: u64) -> String {
    if before == 0 { String::new() } else { format!("{:.2}", after as f64 / before as f64) }
}

/// Three significant digits.
pub(crate) fn rounded(value: f64) -> String {
    let decimals = if value > 0.0 { (2.0 - value.log10().floor()).clamp(0.0, 6.0) } else { 0.0 };
    format!("{value:.0$}", decimals as usize)
}

fn active(work: &Work) -> String {
    work.active_share().map_or(String::new(), |share| format!("{:.0}%", 100.0 * share))
}

type Figure = (&'static str, &'static str, fn(&Work) -> u64);

/// Each figure's name in full, and as the head of a column.
const FIGURES: [Figure; 10] = [
    ("issue cycles", "cycles", |work| work.issue_cycles),
    ("matrix instructions", "matrix", |work| work.issued.matrix),
    ("vector instructions", "vector", |work| work.issued.vector),
    ("scalar instructions", "scalar", |work| work.issued.scalar),
    ("memory instructions", "memory", |work| work.issued.memory),
    ("LDS instructions", "LDS", |work| work.issued.lds),
    ("global bytes asked for", "asked B", |work| work.global_bytes),
    ("bytes of the cache lines touched", "lines B", |work| work.cache_line_bytes),
    ("LDS passes lost to bank conflicts", "conflicts", |work| work.lds_conflict_cycles),
    ("barriers", "barriers", |work| work.barriers),
];

/// Figures that only the totals have room for.
const MORE_FIGURES: [Figure; 4] = [
    ("all instructions", "", |work| work.issued.total()),
    ("waits", "", |work| work.issued.wait),
    ("LDS passes", "", |work| work.lds_cycles),
    ("scratch bytes moved", "", |work| work.scratch_bytes),
];

/// One row for each side that has work, or one for both if they are the same.
fn work_rows(label: String, sides: &[Option<Work>], note: String) -> Vec<Vec<String>> {
    let rows: Vec<(&str, &Work, String)> = match sides {
        [Some(only)] => vec![("", only, String::new())],
        [Some(before), Some(after)] if before == after => vec![("both", before, String::new())],
        [Some(before), Some(after)] => {
            vec![(SIDES[0], before, String::new()), (SIDES[1], after, ratio(before.issue_cycles, after.issue_cycles))]
        }
        _ => SIDES.iter().zip(sides).filter_map(|(side, work)| Some((*side, work.as_ref()?, String::new()))).collect(),
    };
    let mut once = [label, note];
    let rows = rows.into_iter().map(|(side, work, ratio)| {
        let [label, note] = std::mem::take(&mut once);
        let widths = work.widths.keys().map(u32::to_string).collect::<Vec<_>>().join(",");
        let figures = FIGURES.iter().map(|figure| count(figure.2(work)));
        [label, side.into(), ratio].into_iter().chain(figures).chain([widths, active(work), note]).collect()
    });
    rows.collect()
}

fn work_columns(label: &'static str, note: &'static str) -> Vec<Column> {
    let figures = [&["ratio"][..], &FIGURES.map(|figure| figure.1), &["widths", "lanes"]].concat();
    columns(&[label, ""], &figures, &[note])
}

impl Assessment {
    /// The name of a side, where there are two.
    pub(crate) fn side(&self, index: usize) -> &'static str {
        if self.estimates.len() == 2 { SIDES[index] } else { "" }
    }

    /// Every table that has a row, with the costliest `lines` of each side.
    pub fn tables(&self, lines: usize) -> Vec<Table> {
        let all = [self.phases(), self.totals(), self.kernels(), self.roofline(), self.lines(lines), self.times()];
        all.into_iter().filter(|table| !table.rows.is_empty()).collect()
    }

    pub(crate) fn totals(&self) -> Table {
        let row = |name: &str, mut cells: Vec<String>, ratio: String| {
            cells.resize(2, String::new());
            [vec![name.to_owned()], cells, vec![ratio]].concat()
        };
        let figure = |name, of: &dyn Fn(&Estimate) -> u64| {
            let values: Vec<_> = self.estimates.iter().map(of).collect();
            let ratio = if let [before, after] = values[..] { ratio(before, after) } else { String::new() };
            row(name, values.into_iter().map(grouped).collect(), ratio)
        };
        let text = |name, of: &dyn Fn(&Work) -> String| {
            row(name, self.estimates.iter().map(|side| of(&side.work)).collect(), String::new())
        };
        let mut rows = vec![figure("estimated cycles", &|side| side.cycles)];
        rows.extend(FIGURES.iter().chain(&MORE_FIGURES).map(|(name, _, of)| figure(name, &|side| of(&side.work))));
        rows.push(text("active lanes", &active));
        rows.push(text("busiest unit", &|work| work.busiest().map_or(String::new(), |(unit, _)| unit.to_string())));
        let widths: BTreeSet<_> = self.estimates.iter().flat_map(|side| side.work.widths.keys()).collect();
        for width in widths {
            let mut row = figure("", &|side| side.work.widths.get(width).copied().unwrap_or(0));
            row[0] = format!("global accesses of {width} B a lane");
            rows.push(row);
        }
        rows.retain(|_| !self.estimates.is_empty());
        Table::new("All launches", columns(&[""], &[self.side(0), SIDES[1], "ratio"], &[]), rows)
    }

    /// Each kernel of each side. One that is the same on both comes once.
    fn kernel_rows(&self, cells: impl Fn(&KernelCost) -> Vec<String>) -> Vec<Vec<String>> {
        let mut rows: Vec<Vec<String>> = Vec::new();
        for (index, side) in self.estimates.iter().enumerate() {
            for kernel in &side.kernels {
                let row = [vec![kernel.resources.name.clone(), self.side(index).into()], cells(kernel)].concat();
                match rows.iter().position(|other| other[0] == row[0]) {
                    Some(at) if rows[at][2..] == row[2..] => rows[at][1] = "both".into(),
                    Some(at) => rows.insert(at + 1, row),
                    None => rows.push(row),
                }
            }
        }
        rows
    }

    pub(crate) fn kernels(&self) -> Table {
        let rows = self.kernel_rows(|KernelCost { resources, occupancy, dynamic_lds, cycles, .. }| {
            let unit = if occupancy.limit == Limit::Lds { "B" } else { "of them" };
            let next = occupancy.next.map(|next| format!("; {} {unit} would allow more", grouped(next.into())));
            let sizes = [resources.vgprs, resources.sgprs, resources.lds + dynamic_lds, resources.scratch];
            let figures = [*cycles].into_iter().chain(sizes.map(u64::from)).map(grouped);
            figures.chain([format!("{occupancy}{}", next.unwrap_or_default())]).collect()
        });
        let figures = ["cycles", "VGPRs", "SGPRs", "LDS B", "scratch B"];
        Table::new("Kernels", columns(&["kernel", ""], &figures, &["occupancy of a SIMD"]), rows)
    }

    pub(crate) fn roofline(&self) -> Table {
        let rows = self.kernel_rows(|KernelCost { roofline, .. }| {
            let rate = |rate: f64| if roofline.operations == 0 { String::new() } else { rounded(rate / 1e12) };
            let place = match (roofline.waits_for_memory, roofline.bound) {
                (true, _) => "waits for memory".into(),
                _ if roofline.operations == 0 => "no arithmetic; limited by issue".into(),
                (_, bound) => format!(
                    "{:.0}% of the {} roof; limited by issue",
                    100.0 * roofline.reached / roofline.roof,
                    if bound == Bound::Memory { "memory" } else { "arithmetic" }
                ),
            };
            let intensity = roofline.intensity.map(rounded).unwrap_or_default();
            let (operations, bytes) = (grouped(roofline.operations), grouped(roofline.bytes));
            vec![operations, bytes, intensity, rate(roofline.roof), rate(roofline.reached), place]
        });
        let title = format!("Roofline of the {}", self.machine.as_ref().map_or("card", |machine| &machine.name));
        let figures = ["operations", "bytes", "ops/B", "roof Tops/s", "estimate"];
        Table::new(title, columns(&["kernel", ""], &figures, &["place"]), rows)
    }

    pub(crate) fn phases(&self) -> Table {
        let all = self.estimates.last().map_or(&[][..], |side| &side.phases);
        let kernels: BTreeSet<_> = all.iter().filter(|it| it.phases.is_some()).map(|it| &it.kernel).collect();
        let rows = all.iter().filter(|phase| kernels.contains(&phase.kernel)).flat_map(|phase| {
            let label = if kernels.len() > 1 { format!("{} {}", phase.kernel, phase.label()) } else { phase.label() };
            let sides: Vec<_> = self.estimates.iter().map(|side| Some(side.work_in(phase))).collect();
            work_rows(label, &sides, phase.native.clone().unwrap_or_default())
        });
        Table::new("Phases, each with the code that leads up to it", work_columns("phase", "native"), rows.collect())
    }

    pub(crate) fn lines(&self, most: usize) -> Table {
        let sides: Vec<BTreeMap<&Location, &LineCost>> =
            self.estimates.iter().map(|side| side.lines.iter().map(|line| (&line.location, line)).collect()).collect();
        let mut lines: Vec<_> = self.estimates.iter().rev().flat_map(|side| side.lines.iter().take(most)).collect();
        lines.sort_by_key(|line| std::cmp::Reverse(line.work.issue_cycles));
        let mut seen = BTreeSet::new();
        let rows = lines.into_iter().filter(|line| seen.insert(&line.location)).flat_map(|line| {
            let work: Vec<_> = sides.iter().map(|side| Some(side.get(&line.location)?.work.clone())).collect();
            let causes = line.causes.iter().map(|cause| format!("[{cause}] ")).collect::<String>();
            work_rows(line.location.to_string(), &work, causes + &line.text)
        });
        Table::new("Costliest lines", work_columns("line", "text"), rows.collect())
    }

    pub(crate) fn times(&self) -> Table {
        let rows = self.timing.iter().flat_map(|timing| &timing.subjects).map(|subject| {
            let seconds = [subject.seconds.median, subject.seconds.low, subject.seconds.high];
            let samples = subject.samples.iter().map(Vec::len).sum::<usize>().to_string();
            [subject.name.clone()]
                .into_iter()
                .chain(seconds.map(|it| format!("{:.2}", it * 1e6)))
                .chain([samples])
                .collect()
        });
        let title = format!("Measured on {}, in microseconds", self.provenance.device.name);
        Table::new(title, columns(&[""], &["median", "95% from", "to", "samples"], &[]), rows.collect())
    }

    /// For the candidate, or the launch file: where and how much, and then what to do.
    pub fn remedies(&self) -> Vec<[String; 2]> {
        const MOST: usize = 6;
        let Some(side) = self.estimates.last() else { return Vec::new() };
        let described = side.remedies.iter().take(MOST).map(|Remedy { cause, cycles, advice, lines }| {
            let place = match &lines[..] {
                [] => String::new(),
                [only] => format!(" at {only}"),
                [first, others @ ..] => format!(" at {first} and {} more", others.len()),
            };
            let share = 100.0 * *cycles as f64 / side.work.issue_cycles as f64;
            [format!("{cause}{place}: {} issue cycles ({share:.0}%)", grouped(*cycles)), advice.clone()]
        });
        described.collect()
    }
}
