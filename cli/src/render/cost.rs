//! What a kernel costs, as text and as JSON.

use super::text::{aligned, indented, item, sections};
use super::verdict;
use crate::console::Status;
use serde_json::{Value, json};
use splice_probes::{Assessment, Estimate, Pace, Speed, Table};

/// The second gate's line.
pub fn gate(speed: &Speed) -> String {
    let colour = match speed.verdict {
        Pace::Faster => Status::Holds,
        Pace::Level | Pace::Unjudged => Status::Void,
        Pace::Slower => Status::Differs,
    };
    format!("{} {}", verdict(speed.verdict.name(), colour), indented(&speed.reason).trim())
}

/// With only its costliest `lines`.
pub fn estimate_json(estimate: &Estimate, lines: usize) -> Value {
    let mut estimate = estimate.clone();
    estimate.lines.truncate(lines);
    json!(estimate)
}

/// Everything but the gates.
pub fn text(assessment: &Assessment, lines: usize) -> String {
    let mut parts: Vec<_> = assessment.tables(lines).iter().map(|it| (it.title.clone(), table(it))).collect();
    let remedies = assessment.remedies().into_iter().map(|[place, advice]| format!("{place}\n{}", indented(advice)));
    parts.push(("What to change".into(), remedies.collect()));
    parts.push(("Assumptions".into(), assessment.assumptions.iter().map(|it| item(it)).collect()));
    parts.push(("Provenance".into(), assessment.provenance.to_string()));
    sections(parts)
}

fn table(table: &Table) -> String {
    const WIDEST: usize = 72;
    let names = table.columns.iter().map(|column| column.name.to_owned()).collect();
    let clip = |cell: &String| console::truncate_str(cell, WIDEST, "...").into_owned();
    let clipped = table.rows.iter().map(|row| row.iter().map(clip).collect());
    let rows: Vec<Vec<String>> = [names].into_iter().chain(clipped).collect();
    aligned(&rows, |column| table.columns[column].is_figure)
}
