//! Runs both sides with taps and without, and decides how far the taps can be believed.

use super::capture::{Tapped, choose};
use super::diff::Ledger;
use super::plan::{Blocks, Plan, Selection};
use super::save;
use super::trace::Trace;
use crate::evidence::Files;
use crate::judge::{Judge, OTHER_ORDER, unrepeatable};
use crate::run::{CANDIDATE, CONTROL, Run, Side};
use crate::{Finding, Report, StageReport, Stages, Subject, Verdict};
use splice_device::Code;
use splice_support::Result;

/// How many spreads of blocks are tapped in search of a difference that the outputs show.
const MOST_SPREADS: usize = 8;

/// What the taps showed.
struct Seen {
    stages: Stages,
    /// Of a tap in native code that names no tile.
    stray: Option<Finding>,
    files: Files,
}

pub(super) fn examine(
    judge: &Judge,
    plan: &Plan,
    selection: &Selection,
    sides: &[Side; 2],
    [control, candidate]: [Code; 2],
) -> Result<(Report, Files)> {
    let (mut report, runs) = judge.judge(sides)?;
    let skipped = |mut report: Report, why: &str| {
        let stages = plan.stages.iter().map(|stage| StageReport::uncompared(stage, why)).collect();
        report.stages = Some(Stages { stages, ..Stages::default() });
        Ok((report, Files::new()))
    };
    let Some(runs) = runs.filter(|[control, _]| !control.writes.is_empty()) else {
        return skipped(report, "there is no sound run to tap");
    };
    let [ours, theirs] = sides.each_ref().map(|side| side.launches(judge.kernel).map(|it| (it.grid, it.block)));
    if !ours.eq(theirs) {
        return skipped(report, "the candidate has another launch shape, so its warps are not the control's");
    }

    let tapped = [(CONTROL, control), (CANDIDATE, candidate)];
    let tapped = tapped.map(|(index, code)| Tapped { plan, index, side: Side { code, ..sides[index].clone() } });
    let outputs_differ = report.finding.verdict == Verdict::Differ;
    let Seen { stages, stray, files } = match search(judge, selection, &tapped, &runs, outputs_differ)? {
        Ok(seen) => seen,
        Err(void) if selection.advisory || report.finding.verdict == Verdict::Fault => {
            report.warnings.extend(void.reason);
            return skipped(report, "the taps cannot be believed");
        }
        Err(void) => {
            report.warnings.extend(report.finding.reason.iter().map(|reason| format!("with no tap: {reason}")));
            return skipped(Report { finding: void, ..report }, "the taps cannot be believed");
        }
    };
    match (first_difference(&stages, &report.finding), stray) {
        (None, Some(stray)) if !selection.advisory && report.finding.is_match() => report.finding = stray,
        (first, stray) => {
            report.warnings.extend((first.is_none() && outputs_differ).then(|| unexplained(&stages)));
            report.warnings.extend(stray.and_then(|void| void.reason));
            report.finding = first.filter(|_| !selection.advisory).unwrap_or(report.finding);
        }
    }
    Ok((Report { stages: Some(stages), ..report }, files))
}

/// Taps the chosen blocks. If those are a spread and do not explain why the outputs differ, goes on to others.
fn search(
    judge: &Judge,
    selection: &Selection,
    tapped: &[Tapped; 2],
    untapped: &[Run; 2],
    outputs_differ: bool,
) -> Result<Result<Seen, Finding>> {
    let (plan, launches) = (tapped[CONTROL].plan, Vec::from_iter(tapped[CONTROL].side.launches(judge.kernel)));
    let blocks = launches.iter().map(|launch| launch.blocks()).fold(0, u64::saturating_add);
    let mut spreads = if outputs_differ && selection.blocks == Blocks::Spread { MOST_SPREADS } else { 1 };
    let mut ledger = Ledger::new(&plan.stages, &plan.formats[CANDIDATE], judge.options.tolerance);
    let mut done = vec![Vec::new(); launches.len()];
    loop {
        let traces = match trace(judge, tapped, untapped, |stride| choose(&selection.blocks, &launches, stride, &done))?
        {
            Ok(traces) => traces,
            Err(void) => return Ok(Err(void)),
        };
        judge.progress.step("comparing the stages");
        ledger.add(&traces[CONTROL], &traces[CANDIDATE]);
        for (done, capture) in done.iter_mut().zip(&traces[CONTROL].launches) {
            done.extend(&capture.blocks);
            done.sort_unstable();
        }
        let (first, tapped_blocks) = (ledger.first(), done.iter().map(|blocks| blocks.len() as u64).sum());
        spreads -= 1;
        if first.is_some() || spreads == 0 || tapped_blocks == blocks {
            let stages = Stages { stages: ledger.stages(), first, tapped_blocks, blocks };
            let files = if selection.save { save::both(&traces, &stages.stages) } else { Files::new() };
            return Ok(Ok(Seen { stages, stray: stray(plan, &traces[CANDIDATE]), files }));
        }
    }
}

/// The first of `stages` that was not compared.
fn blind_spot(stages: &[StageReport]) -> Option<&Subject> {
    stages.iter().find(|stage| stage.finding.verdict == Verdict::Void).map(|stage| &stage.subject)
}

fn first_difference(stages: &Stages, outputs: &Finding) -> Option<Finding> {
    let first = stages.first.as_ref()?.stage;
    let mut reason = format!("{} is the first stage that differs", stages.stages[first].subject);
    reason.extend(outputs.is_match().then_some(", though the outputs match"));
    reason.extend(blind_spot(&stages.stages[..first]).map(|it| format!("; the cause may be in {it}, which is void")));
    Some(Finding::differ(reason))
}

/// Where to look when the outputs differ and no stage does.
fn unexplained(stages: &Stages) -> String {
    match blind_spot(&stages.stages) {
        _ if stages.tapped_blocks < stages.blocks => {
            "the outputs differ, but no tapped block does; `--blocks all` taps the rest".into()
        }
        Some(stage) => format!("the outputs differ, but no stage does; the cause may be in {stage}, which is void"),
        None => "the outputs differ, but no stage does; `--register` taps the code that leads to them".into(),
    }
}

/// Both sides' taps, or the reason why they prove nothing. `blocks` chooses for a record's size.
fn trace<'a>(
    judge: &Judge,
    [control, candidate]: &[Tapped<'a>; 2],
    untapped: &[Run; 2],
    blocks: impl Fn(usize) -> Vec<Vec<u32>>,
) -> Result<Result<[Trace<'a>; 2], Finding>> {
    let disturbed = |side: &str, untapped: &Run, tapped: &Run| {
        let reason = judge.strays(untapped, tapped)?;
        Some(Finding::void(format!("tapping changes the {side}'s result: {reason}")))
    };
    let (formats, runner) = (&control.plan.formats, judge.runner(CONTROL));
    let their_room = formats[CANDIDATE].first_room();

    judge.progress.step("running the control with taps");
    let choice = |stride: usize| blocks(stride.max(formats[CANDIDATE].stride(their_room)));
    let (run, ours) = control.run(&runner, formats[CONTROL].first_room(), choice)?;
    if let Some(void) = disturbed("control", &untapped[CONTROL], &run) {
        return Ok(Err(void));
    }
    let same_blocks = |_| ours.launches.iter().map(|capture| capture.blocks.clone()).collect();
    let (run, again) =
        control.run(&judge.runner_with(CONTROL, |options| options.order = OTHER_ORDER), ours.room, same_blocks)?;
    let unsteady = || {
        ours.launches.iter().zip(&again.launches).find(|(first, second)| first.records != second.records)?;
        let mut ledger = Ledger::new(ours.stages, ours.format, judge.options.tolerance);
        ledger.add(&ours, &again);
        Some(format!("{} differs", ours.stages[ledger.first()?.stage].subject))
    };
    if let Some(reason) = judge.strays(&untapped[CONTROL], &run).or_else(unsteady) {
        return Ok(Err(unrepeatable(&reason)));
    }
    drop(again);

    judge.progress.step("running the candidate with taps");
    let (run, theirs) = candidate.run(&judge.runner(CANDIDATE), their_room, same_blocks)?;
    Ok(disturbed("candidate", &untapped[CANDIDATE], &run).map_or(Ok([ours, theirs]), Err))
}

/// A tap that names no tile of a replaced phase is a mistake that would otherwise go unseen.
fn stray(plan: &Plan, trace: &Trace) -> Option<Finding> {
    let stage = |phase| plan.native.iter().find(|stage| stage.phase() == Some(phase));
    let words = |phase, tile: usize| stage(phase).and_then(|stage| Some(stage.items[*stage.tiles.get(tile)?].words()));
    let [phase, tile, _] =
        trace.stray(|phase, tile, register| words(phase, tile).is_some_and(|words| register < words))?;
    let why = match (stage(phase), words(phase, tile)) {
        (None, _) => "which the recipe does not replace".to_owned(),
        (Some(stage), None) => format!("which has {} tiles", stage.tiles.len()),
        (_, Some(words)) => format!("with more than the {words} registers that it has"),
    };
    Some(Finding::void(format!("the native code taps tile {tile} of phase {phase}, {why}")))
}
