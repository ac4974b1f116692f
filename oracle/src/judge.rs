//! Runs control and candidate with no tap, and gives the verdict on their outputs.

use crate::outputs::Comparer;
use crate::run::{CANDIDATE, CONTROL, Devices, Run, Runner, Side};
use crate::{Cost, Finding, Options, Output, Report, Verdict};
use splice_device::{Expected, LaunchFile, MatrixModel};
use splice_support::{Error, Progress, Result};

/// The emulator's order of waves for a second run: descending.
pub(crate) const OTHER_ORDER: u64 = 1;

/// The matrix instructions that are tried with a card's rounding, which is slower to emulate.
const CARD_SAMPLE: u64 = 1 << 16;

pub(crate) struct Judge<'a> {
    pub devices: Devices<'a>,
    pub options: &'a Options,
    pub kernel: &'a str,
    /// The control's.
    pub launch: &'a LaunchFile,
    pub progress: &'a dyn Progress,
}

impl<'a> Judge<'a> {
    pub fn runner(&self, side: usize) -> Runner<'a> {
        self.runner_with(side, |_| {})
    }

    /// With a change to the emulator's options.
    pub fn runner_with(&self, side: usize, change: impl FnOnce(&mut splice_device::emulator::Options)) -> Runner<'a> {
        let mut options = self.options.run.clone();
        options.track = true;
        change(&mut options.emulator);
        Runner { device: self.devices.of(side), kernel: self.kernel, outputs: self.launch, options }
    }

    fn emulated(&self, side: usize) -> bool {
        !self.devices.of(side).info().kind.is_hardware()
    }

    pub fn compare(&self, control: &Run, candidate: &Run) -> (Finding, Vec<Output>) {
        let Options { tolerance, element, .. } = *self.options;
        Comparer { launch: self.launch, kernel: self.kernel, tolerance, element }.compare(control, candidate)
    }

    /// How a second run of the same side strays from the first, if it does.
    pub fn strays(&self, first: &Run, second: &Run) -> Option<String> {
        let fault = second.outcome.fault().map(ToString::to_string);
        fault.or_else(|| Some(self.compare(first, second).0).filter(|it| it.verdict == Verdict::Differ)?.reason)
    }

    /// Also gives the two runs, if both reached their end and the control is repeatable.
    pub fn judge(&self, sides: &[Side; 2]) -> Result<(Report, Option<[Run; 2]>)> {
        let mut report = self.conditions(sides);
        self.progress.step("running the control");
        let control = self.runner(CONTROL).run(&sides[CONTROL])?;
        if let Some(fault) = control.outcome.fault() {
            (report.finding, report.fault) =
                (Finding::fault(format!("the control faulted: {fault}")), Some(fault.clone()));
            return Ok((report, None));
        }
        report.control = Cost::of(&control);
        report.warnings.extend(self.unmet_expectations(&control));

        self.progress.step("running the candidate");
        let Some(candidate) = self.run_candidate(sides, &mut report)? else { return Ok((report, None)) };
        report.candidate = Cost::of(&candidate);

        self.progress.step("running the control again");
        let again = self.runner_with(CONTROL, |options| options.order = OTHER_ORDER).run(&sides[CONTROL])?;
        if let Some(reason) = self.strays(&control, &again) {
            report.finding = unrepeatable(&reason);
            return Ok((report, None));
        }
        let finding;
        (finding, report.outputs) = self.compare(&control, &candidate);
        if report.fault.is_none() || finding.verdict == Verdict::Differ {
            report.finding = finding;
        }
        let products = report.control.issued.zip(report.candidate.issued).map_or(0, |(a, b)| a.matrix.max(b.matrix));
        if report.finding.is_match() && products > 0 && self.options.run.emulator.matrix == MatrixModel::Ideal {
            report.warnings.extend(self.on_a_card(sides, products)?);
        }
        Ok((report, Some([control, candidate])))
    }

    /// A report of where and how the sides are about to run.
    fn conditions(&self, sides: &[Side; 2]) -> Report {
        let mut report = Report::built(self.kernel, sides.each_ref().map(|side| &side.code));
        let [ours, theirs] = [CONTROL, CANDIDATE].map(|side| self.devices.of(side).info());
        (report.device, report.control_device) = (Some(theirs.clone()), (ours != theirs).then(|| ours.clone()));
        report.matrix =
            (self.emulated(CONTROL) || self.emulated(CANDIDATE)).then_some(match self.options.run.emulator.matrix {
                MatrixModel::Ideal => "ideal",
                MatrixModel::Hardware => "hardware",
            });
        report.sanitized = self.options.sanitize && self.emulated(CANDIDATE);
        report.tolerance = self.options.tolerance;
        report
    }

    /// `None` if it does not reach its end. A fault goes into the report either way.
    fn run_candidate(&self, sides: &[Side; 2], report: &mut Report) -> Result<Option<Run>> {
        let run =
            |side: usize, sanitize| self.runner_with(side, |options| options.sanitize = sanitize).run(&sides[side]);
        let candidate = run(CANDIDATE, report.sanitized)?;
        let Some(fault) = candidate.outcome.fault() else { return Ok(Some(candidate)) };
        report.fault = Some(fault.clone());
        // What a sanitizer stops may run on without it, and a wrong value then says more.
        let unsanitized = report.sanitized.then(|| run(CANDIDATE, false)).transpose()?;
        let Some(finished) = unsanitized.filter(|run| !run.outcome.failed()) else {
            report.finding = Finding::fault(format!("the candidate faulted: {fault}"));
            return Ok(None);
        };
        report.finding = Finding::fault(format!("a sanitizer stopped the candidate: {fault}"));
        if self.emulated(CONTROL) && run(CONTROL, true)?.outcome.failed() {
            report.warnings.push("a sanitizer stops the control too; `--no-sanitize` turns them off".into());
        }
        Ok(Some(finished))
    }

    /// Two sides that agree are not thereby right.
    fn unmet_expectations(&self, control: &Run) -> Option<String> {
        let expected = match Expected::read(self.launch) {
            Ok(expected) => expected,
            Err(error) => return Some(format!("the launch file's expectations were not checked: {error}")),
        };
        let checks = expected.check(&control.outcome).checks;
        let check = checks.iter().find(|check| check.differing > 0)?;
        Some(format!(
            "the control does not give what {} expects: {} of {} elements of `{}` differ",
            self.launch.path.display(),
            check.differing,
            check.elements,
            check.name
        ))
    }

    /// A card drops low bits in a way that depends on the order of k, which ideal sums hide.
    fn on_a_card(&self, sides: &[Side; 2], matrix_instructions: u64) -> Result<Option<String>> {
        self.progress.step("running both with a card's matrix rounding");
        let run = |sides: &[Side; 2]| {
            let run = |side| self.runner_with(side, |options| options.matrix = MatrixModel::Hardware).run(&sides[side]);
            Ok::<_, Error>([run(CONTROL)?, run(CANDIDATE)?])
        };
        let sample = self.thinned(sides, matrix_instructions.div_ceil(CARD_SAMPLE)).map(|sides| run(&sides));
        // A kernel may depend on the size of its grid.
        let sample = sample.transpose()?.filter(|runs| !runs.iter().any(|run| run.outcome.failed()));
        let [control, candidate] = sample.map_or_else(|| run(sides), Ok)?;
        Ok(self.strays(&control, &candidate).map(|reason| {
            format!("the sides match with ideal sums, but would not on a card (`--matrix hardware`): {reason}")
        }))
    }

    /// The sides with the kernel's grids cut to about one block in `factor`, if their blocks do the same work.
    fn thinned(&self, sides: &[Side; 2], factor: u64) -> Option<[Side; 2]> {
        let [ours, theirs] = sides.each_ref().map(|side| side.launches(self.kernel).map(|launch| launch.grid));
        let mut sides = (factor > 1 && ours.eq(theirs)).then(|| sides.clone())?;
        let launches = sides.iter_mut().flat_map(|side| &mut side.launch.launches);
        for launch in launches.filter(|launch| launch.kernel == self.kernel) {
            let mut room = launch.blocks().div_ceil(factor);
            for size in &mut launch.grid {
                *size = room.min((*size).into()) as u32;
                room /= u64::from(*size);
            }
        }
        Some(sides)
    }
}

pub(crate) fn unrepeatable(reason: &str) -> Finding {
    Finding::void(format!("the control is not repeatable: with another order of waves, {reason}"))
}

impl Cost {
    fn of(run: &Run) -> Self {
        Self { issued: run.outcome.issued(), kernels: run.outcome.kernels.clone() }
    }
}
