//! Saying where a cost that is over its budget came from, and failing writes that were lost unseen.

use retro_pascal::RuntimeName;

use crate::costs::{Rules, asks_about_dropped_writes};
use crate::event::{Amount, Costs, Metric, ProfileReport, RunCosts};
use crate::event::{Check, Verdict};
use crate::manifest::Plan;
use crate::run::{Played, Stage};
use crate::wording::{count, joined};

/// The labels that the Pascal runtime passes when it loses a write, in the order of their probes.
pub(super) const DROPS: [RuntimeName; 2] =
    [RuntimeName::BlockChangeDropped, RuntimeName::TileWriteDropped];

/// How many routines a failed budget names.
const SHOWN: usize = 5;

/// For each budget that the runs break, finds the run and the frame, and what took the time.
pub(super) fn explain(stage: &Stage, runs: &[(&Plan, &Played)], rules: &Rules, costs: &mut Costs) {
    for (&metric, budget) in rules.budgets.iter().filter(|(metric, _)| metric.needs_a_run()) {
        let dearest = dearest_run(costs, metric).filter(|_| costs.get(metric) > Some(budget.value));
        let Some((index, run)) = dearest else { continue };
        let (plan, played) = runs[index];
        let mut lines = Vec::new();
        if let Some(figure) = run.get(metric).filter(|_| metric != Metric::FrameCyclesWorst) {
            lines.push(format!("it is {figure} in {}", run.name));
        }
        if metric.is_about_frames() {
            let measured = stage.profile(plan, &played.measurements);
            let profile = ProfileReport::new(stage, &plan.name, &measured, stage.reader.clone());
            lines.extend(profile.into_iter().flat_map(|it| time_taken(&it, metric, played)));
        }
        costs.causes.insert(metric, lines);
    }
}

/// A program that neither asks whether its queue overflowed nor has a budget for that.
pub(super) fn lost_tile_writes(
    stage: &Stage,
    runs: &[Played],
    rules: &Rules,
    costs: &Costs,
) -> Option<Verdict> {
    let metric = Metric::DroppedTileWrites;
    let lost = costs.get(metric).filter(|lost| *lost > Amount::ZERO)?;
    let loses_blocks = stage.artifact.symbols.address(DROPS[0].into()).is_some()
        && runs.iter().any(|run| run.measurements.visits.first() > Some(&0));
    let is_expected = !loses_blocks && asks_about_dropped_writes(stage.artifact);
    if rules.budgets.contains_key(&metric) || is_expected {
        return None;
    }
    let (_, run) = dearest_run(costs, metric)?;
    let writes = count(lost.to_f64() as usize, "tile write");
    let (cause, cure) = match loses_blocks {
        true => ("a full list of changed blocks", "change at most 128 blocks of a level"),
        false => (
            "a full queue",
            "write at most four a frame, check `nes.background_updates_overflowed()`",
        ),
    };
    let verdict = Verdict::failed(Check::Fault, format!("it loses {writes} to {cause}"))
        .with_detail(format!("{} in {}", run.get(metric)?, run.name))
        .at(&stage.program.name)
        .with_next(format!("{cure}, or accept the loss with `budget = {{ {metric} = {lost} }}`"));
    Some(verdict)
}

/// The first run with the most of a metric, and its position.
fn dearest_run(costs: &Costs, metric: Metric) -> Option<(usize, &RunCosts)> {
    costs.runs.iter().enumerate().rev().max_by_key(|(_, run)| run.get(metric))
}

fn time_taken(profile: &ProfileReport, metric: Metric, played: &Played) -> Vec<String> {
    let ProfileReport { run, unit, .. } = profile;
    let Some(worst) = played.measurements.frame_summary().map(|it| it.worst) else { return vec![] };
    let is_mean = metric == Metric::FrameCyclesMean || profile.worst_frame.is_none();
    let mut shares: Vec<_> = (profile.routines.iter())
        .map(|it| {
            (if is_mean { it.cycles_per_frame as u64 } else { it.worst_frame_cycles }, &it.name)
        })
        .filter(|(cycles, _)| *cycles > 0)
        .collect();
    shares.sort_by_key(|(cycles, _)| std::cmp::Reverse(*cycles));
    let shares = shares.iter().take(SHOWN).map(|(cycles, name)| format!("{name} {cycles}"));
    vec![
        format!("the slowest is frame {} of {run}, with {} {unit}", worst.frame, worst.cycles),
        format!(
            "{} {}",
            if is_mean { "in the mean frame:" } else { "in it:" },
            joined(shares, ", ")
        ),
    ]
}
