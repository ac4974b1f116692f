//! The end of `apply`, `oracle` and `probe`: the second gate, the files, and the report.

use super::{Costing, Trial, summary};
use crate::console::{Console, Status};
use crate::render::{self, cost};
use serde_json::{Value, json};
use splice_device::Device;
use splice_oracle::{Evidence, Origin, Report};
use splice_probes::{Assessment, Page};
use splice_support::{Outputs, Result};
use std::path::{Path, PathBuf};

/// How much a command says of speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Nothing, unless an option asks for it.
    Results,
    /// The second gate's line.
    Gates,
    /// Every table, with so many of the costliest source lines.
    Costs { lines: usize },
}

impl Trial {
    /// Writes the page, and into `folder` what was built, and prints the report.
    pub fn conclude(
        &self,
        evidence: &Evidence,
        device: &dyn Device,
        folder: Option<&Path>,
        detail: Detail,
        console: &Console,
    ) -> Result<Status> {
        let (report, options) = (&evidence.report, self.costing.options(&self.execution)?);
        let wanted = detail != Detail::Results || self.costing != Costing::default();
        let assessment = wanted.then(|| Assessment::of_evidence(evidence, device, &options, console)).transpose()?;
        let page = assessment.as_ref().map(|assessment| self.page(evidence, assessment)).transpose()?;
        let written = folder.map_or(Ok(false), |folder| evidence.write(folder))?;
        page.map_or(Ok(()), Outputs::commit)?;
        let folder = folder.filter(|_| written);

        report.warnings.iter().for_each(|warning| console.warn(warning));
        let mut json = results_json(report, folder);
        let status = super::status(report.finding.verdict);
        let Some((assessment, speed)) = assessment.as_ref().and_then(|it| Some((it, it.speed.as_ref()?))) else {
            json["provenance"] = json!(splice_probes::provenance(evidence, device, &options.flags));
            console.report(json, || summary::text(report, folder));
            return Ok(status);
        };
        render::merge(&mut json, json!(assessment));
        for (side, estimate) in ["control", "candidate"].into_iter().zip(&assessment.estimates) {
            match detail {
                Detail::Costs { lines } => json[side] = cost::estimate_json(estimate, lines),
                _ => json[side]["cycles"] = estimate.cycles.into(),
            }
        }
        console.report(json, || {
            let first = match detail {
                Detail::Costs { lines } => cost::text(assessment, lines) + &summary::verdict(report),
                _ => summary::text(report, folder),
            };
            format!("{}\n{}", first.trim_end(), cost::gate(speed))
        });
        Ok(status.max(self.costing.status(speed)))
    }

    fn page(&self, evidence: &Evidence, assessment: &Assessment) -> Result<Outputs> {
        let title = match &evidence.origin {
            Origin::Recipe(spliced) => spliced.recipe().path.display().to_string(),
            Origin::Modules(modules) => {
                format!("{} against {}", modules[1].source.path().display(), modules[0].source.path().display())
            }
        };
        let (finding, tolerance) = (&evidence.report.finding, evidence.report.tolerance);
        let agreed = || if finding.is_match() { tolerance.to_string() } else { "with no launch, nothing ran".into() };
        let (verdict, reason) =
            (finding.verdict.to_string().to_lowercase(), finding.reason.clone().unwrap_or_else(agreed));
        let page = Page { title: &title, verdict: &verdict, reason: &reason, evidence: Some(evidence), assessment };
        self.costing.stage(page, evidence.inputs.iter().map(PathBuf::as_path))
    }
}

fn results_json(report: &Report, folder: Option<&Path>) -> Value {
    let mut json = json!(report);
    json["out"] = json!(folder.map(Path::to_string_lossy));
    if let Some(fault) = &report.fault {
        json["message"] = json!(fault.message);
        json["fault"] = render::fault_json(fault);
    }
    json
}
