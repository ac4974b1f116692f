//! What came of one launch file, as text and as JSON.

use crate::console::Status;
use crate::render::{self, grouped};
use serde_json::json;
use splice_device::{Check, Checked, Code, Device, LaunchFile, Outcome, Verdict};
use splice_probes::Provenance;
use std::path::PathBuf;

pub struct Report<'a> {
    pub file: LaunchFile,
    pub device: &'a dyn Device,
    pub code: Code,
    pub outcome: Outcome,
    pub checked: Checked,
    /// The expected files that `--record` wrote.
    pub recorded: Vec<PathBuf>,
    /// In seconds.
    pub translating: f64,
}

impl Report<'_> {
    pub fn status(&self) -> Status {
        render::status(&self.checked.verdict)
    }

    pub fn json(&self, flags: &[String]) -> serde_json::Value {
        let Self { outcome, checked, .. } = self;
        let mut json = json!({
            "verdict": checked.verdict.name(),
            "launch": self.file.path.to_string_lossy(),
            "device": self.device.info(),
            "arch": self.code.arch(),
            "issued": outcome.issued(),
            "kernels": outcome.kernels,
            "seconds": { "translate": self.translating, "execute": outcome.seconds() },
            "expectations": checked.checks,
            "printed": outcome.printed(),
        });
        if let Verdict::Void(reason) = &checked.verdict {
            json["reason"] = json!(reason);
        }
        if let Some(fault) = outcome.fault() {
            json["message"] = json!(fault.message);
            json["fault"] = render::fault_json(fault);
        }
        if self.device.info().kind.is_hardware() {
            let mut provenance = Provenance::new(self.device.info(), flags.to_vec());
            provenance.add("run", &self.code, &self.file);
            json["provenance"] = json!(provenance);
        }
        if !self.recorded.is_empty() {
            json["recorded"] = self.recorded.iter().map(|path| path.to_string_lossy()).collect();
        }
        json
    }

    pub fn text(&self) -> String {
        let Self { outcome, checked, .. } = self;
        let info = self.device.info();
        let mut details = outcome.printed().lines().map(|line| format!("> {line}")).collect::<Vec<_>>();
        details.extend(outcome.fault().map(ToString::to_string));
        if let Verdict::Void(reason) = &checked.verdict {
            details.push(reason.clone());
        }
        details.extend(checked.checks.iter().map(describe));
        details.extend(self.recorded.iter().map(|path| format!("recorded {}", path.display())));
        details.extend(outcome.kernels.iter().map(|kernel| render::resources(kernel, info.kind.runs_ptx())));
        details.extend(outcome.issued().map(|issued| format!("issued {}", render::issued(issued))));
        let code = self.code.arch().map_or("PTX", |arch| arch.name());
        let verdict = render::verdict(checked.verdict.name(), self.status());
        format!(
            "{verdict} {} ({code} on {})\n{}",
            self.file.path.display(),
            info.name,
            render::indented(details.join("\n"))
        )
    }
}

fn describe(check: &Check) -> String {
    let Check { name, element, max_error, .. } = check;
    let from = if check.offset == 0 { String::new() } else { format!(" from byte {}", grouped(check.offset)) };
    let elements = grouped(check.elements);
    let mut text = match check.differing {
        0 => format!("`{name}`{from}: {elements} {element} match"),
        differing => format!("`{name}`{from}: {} of {elements} {element} differ", grouped(differing)),
    };
    if *max_error > 0.0 {
        text += &format!(", largest error {max_error:.3e}");
    }
    if check.written_bytes == 0 {
        text += "; no kernel is known to have written them";
    }
    if let Some(first) = &check.first {
        let (expected, actual) = (element.show(first.expected_bits), element.show(first.actual_bits));
        text +=
            &format!("\n  first at element {}, byte {}: expected {expected}, got {actual}", first.index, first.offset);
    }
    text
}
