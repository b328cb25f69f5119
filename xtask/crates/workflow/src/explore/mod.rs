//! Searching for the input that breaks a program, and handing over what was found as runs.

mod handover;
mod saved;

use std::collections::BTreeSet;

use retro_machines::{Device, Probes, Site};
use retro_search::{Game, Held, Limit, Mark, Options, Progress, Script, search};

use self::handover::Handover;
use crate::costs::{Rules, asks_about_dropped_writes};
use crate::coverage::Map;
use crate::event::{
    Check, Exploration, FileCoverage, Metric, Milestone, ProgramReport, Reach, Verdict,
};
use crate::examine;
use crate::manifest::Plan;
use crate::run::{Played, Stage};
use crate::{Artifact, Diagnostic, Language, Program, Project};

/// Each start is kept in memory.
const MAX_STARTS: usize = 64;

/// The budgets that one run can exceed by what happens in it.
const LIMITS: [(Metric, Limit); 4] = [
    (Metric::FrameCyclesWorst, Limit::FrameCycles),
    (Metric::LagFrames, Limit::LagFrames),
    (Metric::SpritesPerLine, Limit::SpritesPerLine),
    (Metric::DroppedTileWrites, Limit::Visits),
];

/// What to search for, and how hard.
pub(crate) struct Quest {
    pub options: Options,
    /// Whether to hand over runs that reach what the written ones miss.
    pub covers: bool,
}

/// An error is a mistake in the manifest, or a file that could not be written.
pub(crate) fn explore(
    (project, program, artifact): (&Project, &Program, &Artifact),
    quest: &Quest,
    progress: &mut dyn FnMut(Progress),
    report: &mut ProgramReport,
) -> Result<(), Diagnostic> {
    let plans = Plan::all(&program.run, program.machine.model())?;
    let mut stage = Stage::new(project, program, artifact, &plans)?;
    stage.probed = crate::build::probed(project, program, artifact, true);
    let map = Map::new(project, artifact, &stage.probed);
    let probes = Probes { trail: true, ..examine::checking_probes(&stage) };
    let boot = plans.is_empty().then(|| Plan::boot(program.name.with(()), stage.model()));
    let written: Vec<_> =
        plans.iter().chain(&boot).map(|it| stage.play(it, &probes, None)).collect();
    let failures = || written.iter().flat_map(|run| &run.verdicts).filter(|it| it.is_failure());
    let is_fatal = |it: &&Verdict| matches!(it.check, Check::Manifest | Check::Load);
    if let Some(mistake) = failures().find(is_fatal) {
        report.verdicts.push(mistake.clone());
        return Ok(());
    }

    report.verdicts.extend(stage.blind_spot(plans.iter().zip(&written)));

    // What follows a broken run would only show the same failure again.
    let is_a_bug =
        |it: &&Verdict| it.is_failure() && matches!(it.check, Check::Fault | Check::Always);
    let is_sound =
        |played: &Played| played.arrived && !played.verdicts.iter().any(|it| is_a_bug(&it));
    let ends = plans.iter().zip(&written).filter(|it| is_sound(it.1)).map(|it| Some(it.0));
    let starts = [None].into_iter().chain(ends).take(MAX_STARTS);
    let starts = starts.filter_map(|plan| Some((plan, stage.machine_after(plan, &probes)?)));
    let (origins, starts): (Vec<_>, Vec<_>) = starts.unzip();
    let origins: Vec<_> = origins.into_iter().map(|plan| plan.map(|it| it.name.clone())).collect();
    let broken_rule = stage.broken_always();
    let mut game = Game::new(stage.model(), starts);
    game.allowed = program.allow.iter().map(|fault| fault.0).collect();
    game.limits = limits(project, &stage);
    game.has_frame_costs = artifact.language != Language::Basic;
    game.broken_rule = &broken_rule;
    let leads = plans.iter().zip(&written).filter_map(|(plan, played)| {
        let from = plan.earlier.last().map(|it| &it.name);
        let start = origins.iter().position(|origin| origin.as_ref() == from)?;
        Some(Script { start, inputs: played.inputs.clone() })
    });
    let options = Options { leads: leads.collect(), ..quest.options.clone() };
    let outcome = search(&game, &options, progress);

    let by_runs: BTreeSet<_> = written.iter().flat_map(|run| &run.marks).copied().collect();
    let with_search = by_runs.iter().chain(outcome.marks()).copied().collect();
    let own_slowest =
        written.iter().filter_map(slowest_frame).max().filter(|_| game.has_frame_costs);
    let mut handover =
        Handover { project, stage: &stage, game: &game, outcome: &outcome, origins, report };
    let (found, found_after) = handover.findings()?;
    let (slowest, cycles) = handover.slowest()?.unzip();
    let covering = match quest.covers {
        true => handover.covering(&map.news(outcome.marks(), &by_runs))?,
        false => None,
    };

    // What a written run breaks is broken, whether or not the search came upon it.
    for failure in failures().filter(is_a_bug) {
        let is_known = |it: &Verdict| it.message == failure.message || it.place == failure.place;
        if !report.failures().any(is_known) {
            report.verdicts.push(failure.clone());
        }
    }
    let buttons = if outcome.heeded == Held::NOTHING { outcome.polled } else { outcome.heeded };
    let growth = outcome.growth.iter().map(|&(frames, reached)| Milestone { frames, reached });
    report.exploration = Some(Exploration {
        frames: outcome.steps,
        seed: options.seed,
        starts: game.starts(),
        buttons: names(buttons),
        by_runs: reach(&map, &by_runs, own_slowest),
        with_search: reach(&map, &with_search, cycles.max(own_slowest)),
        growth: growth.collect(),
        found,
        found_after,
        slowest,
        covering,
    });
    Ok(())
}

pub(crate) use self::handover::remove_old;

fn limits(project: &Project, stage: &Stage) -> Vec<(Limit, u64)> {
    let budgets = Rules::of(project, stage.program).budgets;
    let limits = LIMITS.into_iter().filter_map(|(metric, limit)| match budgets.get(&metric) {
        Some(budget) => Some((limit, budget.to_f64() as u64)),
        None if limit == Limit::Visits && !asks_about_dropped_writes(stage.artifact) => {
            Some((limit, 0))
        }
        None => None,
    });
    limits.collect()
}

fn slowest_frame(played: &Played) -> Option<u64> {
    played.measurements.frame_summary().map(|summary| summary.worst.cycles)
}

fn reach(map: &Map, marks: &BTreeSet<Mark>, slowest_frame: Option<u64>) -> Reach {
    let files = map.report(&[marks]);
    let is_a_place = |mark: &&Mark| matches!(mark, Mark::Site(Site::Code(_) | Site::Basic { .. }));
    Reach {
        lines: files.iter().map(FileCoverage::line_share).sum(),
        branches: files.iter().map(FileCoverage::branch_share).sum(),
        places: marks.iter().filter(is_a_place).count(),
        slowest_frame,
    }
}

/// Each device's, as a run's key for it and a list.
fn names(buttons: Held) -> Vec<String> {
    let devices = Device::ALL.into_iter().zip(saved::KEYS).map(|(it, key)| (key, buttons.on(it)));
    let used = devices.filter(|(_, input)| input.bits() != 0);
    used.map(|(key, input)| format!("{key}: {}", input.to_string().replace('+', " "))).collect()
}
