//! `splice probe --suite`.

use crate::console::{Console, Status};
use crate::options::{Execution, flags};
use crate::render;
use serde_json::json;
use splice_probes::suite::{self, DeviceProfile, Effort, Finding, Rate, Unit};
use splice_support::{Result, write_file};
use std::path::Path;

/// `out` is where the device profile is saved.
pub fn run(execution: &Execution, out: Option<&Path>, console: &Console) -> Result<Status> {
    let device = execution.open()?;
    let (target, effort) = (execution.target(&*device)?, Effort::of(device.info().kind));
    let profile = suite::run(&*device, &target, &execution.run_options(), effort, flags(), console)?;
    let (verdict, status) = if profile.holds() { ("match", Status::Holds) } else { ("differ", Status::Differs) };
    let measured = device.info().kind.is_hardware();
    let mut json = json!(profile);
    json["verdict"] = verdict.into();
    json["basis"] = if measured { "measured" } else { "estimated" }.into();
    if let Some(path) = out {
        write_file(path, format!("{json:#}\n").as_bytes())?;
    }
    console.report(json, || {
        let summary = match (status, measured) {
            (Status::Holds, true) => "every probe gave the right result",
            (Status::Holds, false) => "every probe gave the right result; the emulator measures no rate",
            _ => "a probe gave a wrong result",
        };
        format!("{}{} {summary}", text(&profile), render::verdict(verdict, status))
    });
    Ok(status)
}

fn text(profile: &DeviceProfile) -> String {
    let rates: String = profile.rates.iter().map(|it| format!("{:<32}{}\n", it.name, rate(it))).collect();
    let findings: String = profile.findings.iter().map(|it| format!("{:<32}{}\n", it.name, finding(it))).collect();
    render::sections([
        ("Rates (median, and its 95% confidence interval)", rates),
        ("Behaviour", findings),
        ("Not on this device", profile.skipped.join(", ")),
        ("Provenance", profile.provenance.to_string()),
    ])
}

fn rate(rate: &Rate) -> String {
    let (scale, unit) = match rate.unit {
        Unit::BytesPerSecond => (1e9, "GB/s"),
        Unit::ShufflesPerSecond => (1e12, "T lanes/s"),
        Unit::SecondsPerLaunch => (1e-6, "us"),
        _ => (1e12, "T operations/s"),
    };
    match (&rate.failure, rate.value) {
        (Some(failure), _) => format!("WRONG: {failure}"),
        (None, None) => "right, not timed".into(),
        (None, Some(it)) => {
            format!("{:>9.2} {unit} ({:.2} to {:.2})", it.median / scale, it.low / scale, it.high / scale)
        }
    }
}

fn finding(finding: &Finding) -> String {
    let agreement = match (&finding.failure, finding.as_assumed, finding.as_hardware_model) {
        (Some(failure), ..) => &format!("WRONG: {failure}"),
        (None, true, _) => "as the emulator assumes",
        (None, false, Some(true)) => "as `--matrix hardware` assumes",
        (None, false, Some(false)) => "NOT as either of the emulator's models assumes",
        (None, false, None) => "NOT as the emulator assumes",
    };
    format!("{} [{agreement}]", finding.observed)
}
