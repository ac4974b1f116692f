//! The costs of a control and its candidate, and which is faster.

use super::{Assessment, Basis, Options, SIDES};
use crate::html::Picture;
use crate::speed::{self, Speed};
use crate::timing::{self, Subject, Timed};
use crate::{Cause, Estimate, Location, Provenance, Remedy, Sources, Work};
use splice_device::{Device, Outcome};
use splice_oracle::{Evidence, Origin, Side};
use splice_support::{Progress, Result};

const UNFINISHED: &str = "speed needs two runs that reach their end";

/// Where what `apply` or the oracle found came from.
pub fn provenance(evidence: &Evidence, device: &dyn Device, flags: &[String]) -> Provenance {
    let mut provenance = Provenance::new(device.info(), flags.iter().cloned());
    provenance.control_device.clone_from(&evidence.report.control_device);
    for (name, side) in SIDES.iter().zip(evidence.sides.iter().flatten()) {
        provenance.add(name, &side.code, &side.launch);
    }
    provenance
}

/// Two sides that have been judged, and where to run them again.
#[derive(Clone, Copy)]
struct Contest<'a> {
    evidence: &'a Evidence,
    sides: &'a [Side; 2],
    device: &'a dyn Device,
    options: &'a Options,
    progress: &'a dyn Progress,
}

impl Assessment {
    /// Estimates or times the two sides that `apply` or the oracle has judged, and gives the second gate's verdict.
    pub fn of_evidence(
        evidence: &Evidence,
        device: &dyn Device,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut assessment = Self::new(provenance(evidence, device, &options.flags));
        let report = &evidence.report;
        let contest = |sides| Contest { evidence, sides, device, options, progress };
        let speed = match (&evidence.sides, assessment.basis) {
            (None, _) => Speed::unjudged("speed needs a launch"),
            _ if report.control_device.is_some() => Speed::unjudged("the sides ran on different devices"),
            _ if !report.finished() => Speed::unjudged(UNFINISHED),
            (Some(sides), Basis::Estimated) => assessment.estimate_both(contest(sides))?,
            (Some(sides), Basis::Measured) => assessment.time_both(contest(sides))?,
        };
        Ok(Self { speed: Some(speed), ..assessment })
    }

    fn estimate_both(&mut self, contest: Contest) -> Result<Speed> {
        let Contest { evidence, sides, options, progress, .. } = contest;
        progress.step("estimating the cost of both sides");
        let Some(outcomes) = self.run_both(contest)? else {
            return Ok(Speed::unjudged(UNFINISHED));
        };
        let sources = match &evidence.origin {
            Origin::Recipe(spliced) => {
                let inputs = evidence.built.as_ref().map_or(&[][..], |built| &built.inputs);
                [Sources::of_module(spliced.original()), Sources::of_candidate(spliced, inputs)]
            }
            Origin::Modules(modules) => modules.each_ref().map(Sources::of_module),
        };
        for ((side, outcome), sources) in sides.iter().zip(&outcomes).zip(&sources) {
            self.estimate(&side.code, &side.launch, outcome, sources, options)?;
        }
        let unused = matrix_unit_unused(&self.estimates[0], &self.estimates[1]);
        self.estimates[1].remedies.splice(0..0, unused);
        let mut speed = Speed::estimated(&evidence.report.kernel, sides, [&self.estimates[0], &self.estimates[1]]);
        if speed.ratio.is_some() && !evidence.report.finding.is_match() {
            speed.reason += ", for results that are not proven right";
        }
        Ok(speed)
    }

    fn time_both(&mut self, contest: Contest) -> Result<Speed> {
        let Contest { evidence, sides, device, options, progress } = contest;
        if options.pictures {
            self.run_both(contest)?;
        }
        if !evidence.report.finding.is_match() {
            return Ok(Speed::unjudged("no time is given for results that are not proven right"));
        }
        let mut subjects = [0, 1].map(|side| Subject::new(SIDES[side], &sides[side].code, &sides[side].launch));
        subjects[1].setup = speed::setup(sides);
        subjects[1].verified = !evidence.report.tolerance.is_exact();
        Ok(match timing::time(device, &subjects, options.timing, progress)? {
            Timed::Measured(measurement) => Speed::measured(self.timing.insert(measurement), &device.info().name),
            Timed::Withheld { reason, .. } => Speed::unjudged(reason),
        })
    }

    /// `None` if either side faults.
    fn run_both(&mut self, Contest { sides, device, options, .. }: Contest) -> Result<Option<[Outcome; 2]>> {
        let run = |side: &Side| device.run(&side.code, &side.launch, &Estimate::run_options(&side.code, &options.run));
        let outcomes = [run(&sides[0])?, run(&sides[1])?];
        if outcomes.iter().any(Outcome::failed) {
            return Ok(None);
        }
        if options.pictures {
            self.pictures = Picture::of_sides(&sides[0].launch, &outcomes);
        }
        Ok(Some(outcomes))
    }
}

/// Native code that does without the matrix unit what the control does on it.
fn matrix_unit_unused(control: &Estimate, candidate: &Estimate) -> Option<Remedy> {
    let replaced = candidate.phases.iter().filter(|phase| phase.native.is_some() && phase.work.issued.matrix == 0);
    let losses: Vec<_> = replaced
        .map(|phase| (phase, control.work_in(phase)))
        .filter(|(phase, before): &(_, Work)| before.issued.matrix > 0 && phase.work.issue_cycles > before.issue_cycles)
        .collect();
    let function = losses.first()?.0.native.as_ref()?;
    let is_native = |location: &&Location| control.lines.iter().all(|line| line.location != **location);
    Some(Remedy {
        cause: Cause::NoMatrixUnit,
        cycles: losses.iter().map(|(phase, before)| phase.work.issue_cycles - before.issue_cycles).sum(),
        advice: format!(
            "`{function}` issues no matrix instruction where the control issues {}: multiply its tiles with \
             `splice::mma` or `splice::Chain`",
            splice_support::grouped(losses.iter().map(|(_, before)| before.issued.matrix).sum())
        ),
        lines: candidate.lines.iter().map(|line| &line.location).find(is_native).into_iter().cloned().collect(),
    })
}
