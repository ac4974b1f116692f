//! The graph of phases: an edge runs from a phase to each operand that is made from its D.

use super::{INPUTS, Input, PhaseMap, PhaseSummary};
use crate::MatrixRole;
use std::fmt::{Display, from_fn};

/// In pixels.
const BOX_WIDTH: usize = 560;
const BOX_HEIGHT: usize = 62;
const PITCH: usize = 78;
const LINE: usize = 17;
const SIDE: usize = 220;
const TOP: usize = 60;
/// What fits a box, in a monospaced font of 12 pixels.
const BOX_CHARACTERS: usize = 74;

fn colour(role: MatrixRole) -> &'static str {
    match role {
        MatrixRole::A => "#0072b2",
        MatrixRole::B => "#009e73",
        _ => "#d55e00",
    }
}

fn letter(role: MatrixRole) -> String {
    role.name().to_uppercase()
}

/// PTX names hold nothing that DOT or XML must escape.
fn label(summary: &PhaseSummary) -> [String; 3] {
    let products: Vec<_> = summary.products.iter().map(|(mma, count)| format!("{count} x {mma}")).collect();
    let inputs = summary.inputs.each_ref().map(|input| format!("{}: {}", letter(input.role), input.origin()));
    let looped = if summary.in_loop { ", in a loop" } else { "" };
    [
        format!("phase {}, lines {}-{}{looped}", summary.phase.number, summary.first_line, summary.last_line),
        products.join(", "),
        format!("{}  D: {}", inputs.join("  "), summary.destinations()),
    ]
}

impl PhaseMap {
    /// Each edge: the phase that it leaves, the phase that it enters, and the operand.
    fn edges(&self) -> impl Iterator<Item = (usize, usize, &Input)> {
        let inputs = self.phases.iter().flat_map(|it| it.inputs.iter().map(|input| (it.phase.number, input)));
        inputs.flat_map(|(to, input)| input.phases.iter().map(move |&from| (from, to, input)))
    }

    /// For Graphviz. An edge is dashed if more than `mov` lies on it.
    pub fn dot(&self) -> impl Display {
        from_fn(move |f| {
            writeln!(f, "digraph \"{}\" {{\n  node [shape=box, fontname=monospace];", self.function)?;
            for summary in &self.phases {
                writeln!(f, "  p{} [label=\"{}\"];", summary.phase.number, label(summary).join("\\n"))?;
            }
            for (from, to, input) in self.edges() {
                let (name, colour) = (letter(input.role), colour(input.role));
                let style = if input.through.is_empty() { "solid" } else { "dashed" };
                writeln!(f, "  p{from} -> p{to} [label={name}, color=\"{colour}\", style={style}];")?;
            }
            writeln!(f, "}}")
        })
    }

    /// The phases in one column, in the order of the text, so that no edge crosses a box: edges into C run on the
    /// left, those into A and B on the right.
    pub fn svg(&self) -> impl Display {
        let top = |number: usize| TOP + (number - 1) * PITCH;
        from_fn(move |f| {
            let (width, height) = (BOX_WIDTH + 2 * SIDE, top(self.phases.len() + 1));
            writeln!(
                f,
                r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="monospace" font-size="12">"#
            )?;
            writeln!(
                f,
                r#"<title>Phases of {}</title><rect width="100%" height="100%" fill="white"/>"#,
                self.function
            )?;
            writeln!(f, r#"<text x="{SIDE}" y="22" font-weight="bold">{}</text>"#, clipped(&self.function))?;
            for (index, role) in INPUTS.into_iter().enumerate() {
                let (name, colour, x) = (letter(role), colour(role), SIDE + 80 * index);
                writeln!(f, r#"<text x="{x}" y="42" fill="{colour}">into {name}</text>"#)?;
                write!(f, r#"<marker id="{name}" refX="6" refY="3" markerWidth="6" markerHeight="6" orient="auto">"#)?;
                writeln!(f, r#"<path d="M0 0L6 3L0 6z" fill="{colour}"/></marker>"#)?;
            }
            writeln!(f, r#"<text x="{}" y="42">dashed and ~: through arithmetic</text>"#, SIDE + 240)?;
            for (from, to, input) in self.edges() {
                let reach = (24 + 14 * from.abs_diff(to)).min(SIDE * 5 / 4) as isize;
                let (x, reach) = if input.role == MatrixRole::C { (SIDE, -reach) } else { (SIDE + BOX_WIDTH, reach) };
                let (bend, start) = (x as isize + reach, top(from) + BOX_HEIGHT - 10);
                let end = top(to) + if input.role == MatrixRole::B { 26 } else { 12 };
                let (name, colour) = (letter(input.role), colour(input.role));
                let dashes = if input.through.is_empty() { "none" } else { "5 3" };
                write!(f, r#"<path d="M{x} {start}C{bend} {start} {bend} {end} {x} {end}" fill="none" "#)?;
                writeln!(f, r#"stroke="{colour}" stroke-dasharray="{dashes}" marker-end="url(#{name})"/>"#)?;
            }
            for summary in &self.phases {
                let (y, lines) = (top(summary.phase.number), label(summary));
                write!(f, r#"<g><title>{}</title>"#, lines.join("\n"))?;
                write!(
                    f,
                    r##"<rect x="{SIDE}" y="{y}" width="{BOX_WIDTH}" height="{BOX_HEIGHT}" rx="4" fill="#f4f4f4" stroke="#555"/>"##
                )?;
                for (index, line) in lines.iter().enumerate() {
                    let (x, y) = (SIDE + 10, y + (index + 1) * LINE);
                    write!(f, r#"<text x="{x}" y="{y}" xml:space="preserve">{}</text>"#, clipped(line))?;
                }
                writeln!(f, "</g>")?;
            }
            writeln!(f, "</svg>")
        })
    }
}

fn clipped(text: &str) -> String {
    match text.get(..BOX_CHARACTERS - 3) {
        Some(start) if text.len() > BOX_CHARACTERS => format!("{start}..."),
        _ => text.to_owned(),
    }
}
