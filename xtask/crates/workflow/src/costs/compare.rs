//! The gate: one program's costs against its budgets and against a baseline.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use retro_machines::Capability;

use super::baseline::{Baseline, Entry};
use crate::event::{Amount, Costs, Metric, Metrics};
use crate::event::{Change, Check, Comparison, Gate, Growth, Verdict};
use crate::manifest::{Budgets, Tolerances};
use crate::wording::{at_most, joined};
use crate::{Program, Project};

/// How many of the routines that grew a failure names.
const SHOWN: usize = 8;

/// What a program's manifest and the command line allow.
#[derive(Debug, Default)]
pub(crate) struct Rules {
    pub budgets: Budgets,
    pub tolerances: Tolerances,
    pub exact: bool,
    /// Nothing was run, so the metrics that need a run are left out.
    pub static_only: bool,
    /// Spectrum games are seldom meant to run at the full frame rate.
    pub expects_full_speed: bool,
}

impl Rules {
    /// The program's own entry for a metric wins over its target's.
    pub fn of(project: &Project, program: &Program) -> Self {
        let target = project.target_of(program);
        let (mut budgets, mut tolerances) = (target.budget.clone(), target.tolerance.clone());
        budgets.extend(program.budget.clone());
        tolerances.extend(&program.tolerance);
        let expects_full_speed = program.machine.has(Capability::Blanking);
        Self { budgets, tolerances, expects_full_speed, ..Self::default() }
    }

    /// A verdict for each budget.
    pub fn check_budgets(&self, costs: &Costs) -> Vec<Verdict> {
        let budgets = self.budgets.iter().filter(|(metric, _)| self.looks_at(**metric));
        let verdicts = budgets.map(|(metric, budget)| {
            let verdict = match costs.get(*metric) {
                Some(cost) if cost <= budget.value => Verdict::passed(
                    Check::Budget,
                    format!("{metric} is {cost}, within its budget of {budget}"),
                ),
                Some(cost) => Verdict::failed(
                    Check::Budget,
                    format!("{metric} is {cost}, over its budget of {budget}"),
                )
                .with_values(cost, budget)
                .with_details(costs.causes.get(metric).cloned().unwrap_or_default())
                .with_next("bring the cost down, or raise the budget"),
                None => unavailable(Check::Budget, &metric.name(), "its budget"),
            };
            verdict.at(budget)
        });
        verdicts.collect()
    }

    /// Notes of lag frames and of crowded scanlines that no budget speaks for.
    pub fn unbudgeted(&self, costs: &Costs) -> impl Iterator<Item = Verdict> {
        let lag = self.expects_full_speed.then_some((Metric::LagFrames, 0, ""));
        let sprites =
            (Metric::SpritesPerLine, 8_u8, ", but the console draws only 8 sprites on a line");
        lag.into_iter().chain([sprites]).filter_map(|(metric, usual, remark)| {
            let counted = costs.get(metric).filter(|counted| *counted > Amount::whole(usual))?;
            let next =
                format!("`budget = {{ {metric} = {counted} }}` accepts that many and no more");
            let note = Verdict::note(Check::Budget, format!("{metric} is {counted}{remark}"));
            (!self.budgets.contains_key(&metric)).then(|| note.with_next(next))
        })
    }

    /// Sets the costs beside the baseline's entry, and gives a verdict for each gate that fails.
    pub fn compare(
        &self,
        baseline: &Baseline,
        entry: &Entry,
        costs: &Costs,
    ) -> (Comparison, Vec<Verdict>) {
        let mut changes: Vec<_> = self.changes(baseline, &entry.metrics, &costs.metrics).collect();
        changes.extend(self.total_ram(baseline, entry, costs));
        changes.sort_by_key(|change| change.metric);
        for (name, old) in &entry.runs {
            let run = costs.runs.iter().find(|run| run.name == *name);
            let new = run.map(|run| run.metrics.clone()).unwrap_or_default();
            let of_run = |change| Change { run: Some(name.clone()), ..change };
            changes.extend(self.changes(baseline, old, &new).map(of_run));
        }
        for (name, old) in entry.routines.iter().filter(|_| !self.static_only) {
            let routine = costs.routines.iter().find(|routine| routine.entry == *name);
            let new = routine.map(|routine| routine.metrics.clone()).unwrap_or_default();
            let of_routine = |change| Change { routine: Some(name.clone()), ..change };
            changes.extend(self.changes(baseline, old, &new).map(of_routine));
        }
        for change in changes.iter_mut().filter(|it| !baseline.is_gated && it.gate == Gate::Failed)
        {
            change.gate = Gate::Informs;
        }
        let grown = grown(entry, costs);
        let failed = changes.iter().filter(|change| change.gate == Gate::Failed);
        let size = failed.clone().position(|it| !it.metric.needs_a_run() && it.owner().is_none());
        let mut verdicts: Vec<_> = failed.map(|change| failure(baseline, change, costs)).collect();
        if let Some(about_size) = verdicts.get_mut(size.unwrap_or(0)) {
            about_size.details.extend(describe_growth(&grown));
        }
        // The advice is given once, after all the failures.
        if let Some(last) = verdicts.last_mut() {
            last.next.get_or_insert_with(|| baseline.how_to_accept());
            last.place = baseline.place();
        }
        (Comparison { baseline: baseline.name.clone(), is_new: false, changes, grown }, verdicts)
    }

    /// Whether the entry has any figure that could fail a comparison.
    pub fn is_held_by(&self, entry: &Entry) -> bool {
        let routines = entry.routines.values().filter(|_| !self.static_only);
        let parts = [&entry.metrics].into_iter().chain(entry.runs.values()).chain(routines);
        // The kinds of RAM are gated by their total.
        entry.metrics.keys().any(|metric| Metric::RAM.contains(metric))
            || parts.flat_map(BTreeMap::keys).any(|metric| self.gates(*metric))
    }

    /// A note of the costs that could grow unseen, since the entry lacks them.
    pub fn ungated(&self, baseline: &Baseline, entry: &Entry, costs: &Costs) -> Option<Verdict> {
        let gated = |metrics: &Metrics| -> Vec<Metric> {
            let known = metrics.iter().filter(|(_, amount)| amount.is_some());
            known.map(|(metric, _)| *metric).filter(|metric| self.gates(*metric)).collect()
        };
        let lacks = |metrics: &Metrics, old: Option<&BTreeMap<Metric, Amount>>| {
            let has = |metric: &Metric| old.is_some_and(|old| old.contains_key(metric));
            let is_summed = |metric| metric == Metric::TotalRam && Metric::RAM.iter().any(has);
            let lacked = gated(metrics).into_iter().filter(|it| !has(it) && !is_summed(*it));
            Some(joined(lacked, ", ")).filter(|names| !names.is_empty())
        };
        // A single run's figures are the program's.
        let runs = costs.runs.iter().filter(|_| costs.runs.len() > 1);
        let runs = runs.map(|run| (&run.name, &run.metrics, &entry.runs));
        let routines = costs.routines.iter().filter(|_| !self.static_only);
        let routines = routines.map(|it| (&it.entry, &it.metrics, &entry.routines));
        let parts = runs.chain(routines).filter_map(|(name, metrics, old)| {
            Some(format!("of {name}: {}", lacks(metrics, old.get(name))?))
        });
        let lines: Vec<_> =
            lacks(&costs.metrics, Some(&entry.metrics)).into_iter().chain(parts).collect();
        let name = &baseline.name;
        // Whoever writes a baseline by hand chooses its metrics.
        let next = match baseline.is_ours() {
            true => format!("to gate them, run `cargo retro bench --record {name}`"),
            false if self.is_held_by(entry) || baseline.commit.is_some() => return None,
            false => format!("to gate them, add them to {}", baseline.path),
        };
        let note = Verdict::note(Check::Cost, format!("{name} lacks costs, so they are not gated"));
        (!lines.is_empty()).then(|| note.with_details(at_most(SHOWN, lines)).with_next(next))
    }

    fn changes(
        &self,
        baseline: &Baseline,
        old: &BTreeMap<Metric, Amount>,
        new: &Metrics,
    ) -> impl Iterator<Item = Change> {
        let old = old.iter().filter(|(metric, _)| self.looks_at(**metric));
        old.map(|(metric, old)| self.change(*metric, *old, baseline.net(new, *metric)))
    }

    /// The total of the kinds of RAM that the baseline holds.
    fn total_ram(&self, baseline: &Baseline, entry: &Entry, costs: &Costs) -> Option<Change> {
        if entry.metrics.contains_key(&Metric::TotalRam) {
            return None;
        }
        let parts = || entry.metrics.iter().filter(|(metric, _)| Metric::RAM.contains(metric));
        let old = parts().map(|(_, old)| *old).reduce(|sum, part| sum + part)?;
        let new = parts().try_fold(Amount::ZERO, |sum, (metric, _)| {
            Some(sum + baseline.net(&costs.metrics, *metric)?)
        });
        Some(self.change(Metric::TotalRam, old, new))
    }

    fn change(&self, metric: Metric, old: Amount, new: Option<Amount>) -> Change {
        let change = new.map(|new| new - old);
        let percent = change
            .filter(|_| old != Amount::ZERO)
            .map(|change| Amount::nearest(change.to_f64() * 100.0 / old.to_f64()).to_f64());
        let gate = self.gate(metric, old, new);
        Change { routine: None, run: None, metric, old, new, change, percent, gate }
    }

    fn gate(&self, metric: Metric, old: Amount, new: Option<Amount>) -> Gate {
        let tolerance = self.tolerances.get(&metric);
        match new {
            Some(new) if new == old => Gate::Same,
            _ if self.exact && !metric.only_informs() => Gate::Failed,
            _ if !self.gates(metric) => Gate::Informs,
            Some(new) if new < old => Gate::Better,
            Some(new) if tolerance.is_some_and(|it| it.allows(old, new)) => Gate::Tolerated,
            _ => Gate::Failed,
        }
    }

    /// Whether a change in this metric can fail a comparison.
    fn gates(&self, metric: Metric) -> bool {
        let is_exact = self.exact && !metric.only_informs();
        self.looks_at(metric)
            && (metric.is_gated() || is_exact || self.tolerances.contains_key(&metric))
    }

    fn looks_at(&self, metric: Metric) -> bool {
        !(self.static_only && metric.needs_a_run())
    }
}

fn failure(baseline: &Baseline, change: &Change, costs: &Costs) -> Verdict {
    let Change { metric, old, .. } = change;
    let subject = match change.owner() {
        Some(owner) => format!("{metric} of {owner}"),
        None => metric.name(),
    };
    let Some(new) = change.new else {
        let verdict = unavailable(Check::Cost, &subject, &format!("baseline {}", baseline.name));
        return verdict.with_details(
            (*metric == Metric::CyclesMean).then_some(
                "a mean that takes long to work out needs `cycles_mean` in the routine's `budget`"
                    .to_owned(),
            ),
        );
    };
    let verb = if new > *old { "grew" } else { "fell" };
    let message = format!(
        "{subject} {verb} from {old} to {new} ({:+}) against {}",
        new - *old,
        baseline.name
    );
    let runs = costs.runs.iter().filter(|run| change.run.as_ref().is_none_or(|it| *it == run.name));
    let slowest = runs.rev().max_by_key(|run| run.get(*metric)).and_then(|run| {
        let frame = run.worst_frame.filter(|_| *metric == Metric::FrameCyclesWorst)?;
        Some(format!("that is frame {frame} of {}", run.name))
    });
    Verdict::failed(Check::Cost, message)
        .with_values(new, old)
        .with_details(slowest)
        .with_details(baseline.other_method(*metric))
}

fn unavailable(check: Check, subject: &str, gate: &str) -> Verdict {
    Verdict::failed(check, format!("{subject} is unavailable, but {gate} needs it")).with_next(
        "give the program what the metric is taken from (symbols, a run, a routine's contract), \
         or take the metric out of the gate",
    )
}

/// Empty where the baseline has no routines, since every routine would look new.
fn grown(entry: &Entry, costs: &Costs) -> Vec<Growth> {
    let routines = costs.routine_bytes.iter().filter(|_| !entry.routine_bytes.is_empty());
    let mut grown: Vec<_> = routines
        .map(|(routine, &new)| {
            let old = entry.routine_bytes.get(routine).copied().unwrap_or(0);
            Growth { routine: routine.clone(), old, new }
        })
        .filter(|growth| growth.new > growth.old)
        .collect();
    grown.sort_by_key(|growth| Reverse(growth.new - growth.old));
    grown
}

fn describe_growth(grown: &[Growth]) -> Vec<String> {
    let lines = grown.iter().map(|Growth { routine, old, new }| match old {
        0 => format!("`{routine}` is new, with {}", crate::wording::count(*new as usize, "byte")),
        _ => format!("`{routine}` grew from {old} to {new} bytes (+{})", new - old),
    });
    at_most(SHOWN, lines)
}
