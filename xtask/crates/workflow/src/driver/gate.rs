//! Comparing a command's programs with their baselines.

use indexmap::IndexMap;

use super::DiffOptions;
use super::job::{Done, Measure};
use super::revision::Past;
use crate::Place;
use crate::costs::{Baseline, Means, Rules};
use crate::event::{BaselineReport, Check, Comparison, Verdict};
use crate::{Diagnostic, Diagnostics, Located, Program, Project, Selection, Target};

pub(super) struct CostGate<'a> {
    project: &'a Project,
    options: &'a DiffOptions,
    /// The programs of every shard, so that sharding does not change the verdict.
    whole: Vec<&'a Program>,
    /// By name, in the order in which the targets name them.
    baselines: IndexMap<String, Result<Tally, Diagnostic>>,
    /// Empty unless the baseline is a revision.
    past: Past,
}

/// A baseline, and what has been compared with it so far.
struct Tally {
    baseline: Baseline,
    programs: usize,
    new_programs: Vec<String>,
    means: Means,
}

impl Tally {
    fn new(baseline: Baseline) -> Self {
        Self { baseline, programs: 0, new_programs: Vec::new(), means: Means::default() }
    }
}

impl<'a> CostGate<'a> {
    pub fn new(
        project: &'a Project,
        selection: &Selection,
        programs: &[&Program],
        options: &'a DiffOptions,
    ) -> Result<Self, Diagnostics> {
        // A target that has lost all its programs still answers for its baselines.
        let all = project.targets().iter().filter(|_| selection.covers_the_project());
        let targets = all.chain(programs.iter().map(|program| project.target_of(program)));
        let whole = project.select(&Selection { shard: None, ..selection.clone() })?;
        let mut gate =
            Self { project, options, whole, baselines: IndexMap::new(), past: Past::default() };
        if let Some(revision) = &options.since {
            let measure = Measure::unless_static(options.static_only);
            let (baseline, past) = revision.measure(project, &gate.whole, programs, measure)?;
            gate.baselines.insert(revision.name.clone(), Ok(Tally::new(baseline)));
            gate.past = past;
        }
        for target in targets {
            for name in gate.names(target) {
                gate.baselines.entry(name.to_string()).or_insert_with(|| {
                    Baseline::load(project, &name)
                        .map(Tally::new)
                        .map_err(|error| name.blame(error))
                });
            }
        }
        Ok(gate)
    }

    pub fn has_baseline(&self, program: &Program) -> bool {
        !self.names(self.project.target_of(program)).is_empty()
    }

    pub fn applies_to(&self, program: &Program) -> bool {
        let has_routine_budget = program.routine.iter().any(|routine| !routine.budget.is_empty());
        self.has_baseline(program)
            || has_routine_budget
            || !Rules::of(self.project, program).budgets.is_empty()
    }

    /// Refuses a comparison with nothing, which would pass whatever the costs were.
    pub fn check_usable(&self) -> Result<(), Diagnostics> {
        if !self.whole.iter().any(|program| self.applies_to(program)) {
            let help = "run `cargo retro bench --record v1`, then put `baselines = [\"v1\"]` at the top \
                        of the manifest or pass `--against v1`";
            return Err(Diagnostic::error("no selected program has a baseline or a budget")
                .with_help(help)
                .into());
        }
        let errors = self.baselines.values().map(|tally| tally.as_ref().err().cloned());
        Diagnostics::check(errors.collect::<Option<_>>().unwrap_or_default())
    }

    pub fn compare(&mut self, program: &Program, Done { report, source_sha256 }: &mut Done) {
        if let Some(failure) = self.past.failures.remove(&program.id()) {
            return report.verdicts.push(failure);
        }
        let Some(costs) = &report.costs else { return };
        let rules = self.rules(program);
        for name in self.names(self.project.target_of(program)) {
            let Some(Ok(tally)) = self.baselines.get_mut(name.as_str()) else { continue };
            let Some(entry) = tally.baseline.entry(program) else {
                tally.new_programs.push(program.label.clone());
                let (baseline, changes, grown) = (name.value, Vec::new(), Vec::new());
                report.comparisons.push(Comparison { baseline, is_new: true, changes, grown });
                continue;
            };
            if let Some(pinned) = &entry.source_sha256
                && !source_sha256.as_ref().is_some_and(|actual| actual.eq_ignore_ascii_case(pinned))
            {
                report.verdicts.push(not_comparable(
                    &tally.baseline,
                    pinned,
                    source_sha256.as_deref(),
                ));
                continue;
            }
            let (comparison, verdicts) = rules.compare(&tally.baseline, entry, costs);
            tally.programs += usize::from(rules.is_held_by(entry));
            tally.means.add(&program.target, &program.name, program.idle, &comparison);
            report.comparisons.push(comparison);
            report.verdicts.extend(verdicts);
            report.verdicts.extend(rules.ungated(&tally.baseline, entry, costs));
        }
    }

    pub fn finish(self, selection: &Selection) -> impl Iterator<Item = BaselineReport> {
        let is_idle = self.compares_nothing() && !self.past.has_more;
        let mut note = self.past.note.filter(|_| selection.covers_the_project());
        self.baselines.into_iter().map(move |(name, tally)| {
            let report = BaselineReport::new(&name, Baseline::path(&name).unwrap_or_default());
            let Tally { baseline, programs, new_programs, means, .. } = match tally {
                Ok(tally) => tally,
                Err(error) => {
                    return BaselineReport {
                        verdicts: vec![Verdict::of_diagnostic(Check::Manifest, &error)],
                        ..report
                    };
                }
            };
            let strays = baseline
                .strays(self.project)
                .into_iter()
                .filter(|_| selection.covers_the_project());
            let verdicts = strays.map(|key| {
                Verdict::failed(
                    Check::Cost,
                    format!("it has the program `{key}`, but no target does"),
                )
                .at(key)
                .with_next("bring the program back, or take it out of the baseline")
            });
            let verdicts = verdicts.chain(note.take());
            let verdicts = verdicts.chain(is_idle.then(|| nothing_compared(&baseline))).collect();
            BaselineReport {
                path: baseline.path,
                commit: baseline.commit,
                recorded_with: baseline.recorded_with,
                overhead: baseline.overhead,
                programs,
                new_programs,
                means: means.finish(),
                verdicts,
                ..report
            }
        })
    }

    /// Whether baselines are named, and yet no cost of any selected program is held against one.
    fn compares_nothing(&self) -> bool {
        !self.whole.iter().any(|program| {
            let holds = |baseline: &Baseline| {
                let entry = baseline.entry(program).filter(|_| baseline.is_gated);
                entry.is_some_and(|entry| self.rules(program).is_held_by(entry))
            };
            let names = self.names(self.project.target_of(program));
            names.iter().any(|name| match self.baselines.get(name.as_str()) {
                Some(tally) => tally.as_ref().map_or(true, |it| holds(&it.baseline)),
                // Only other shards use it, and they report it if it cannot be read.
                None => Baseline::load(self.project, name).map_or(true, |it| holds(&it)),
            })
        })
    }

    fn rules(&self, program: &Program) -> Rules {
        let DiffOptions { exact, static_only, .. } = *self.options;
        Rules { exact, static_only, ..Rules::of(self.project, program) }
    }

    fn names(&self, target: &Target) -> Vec<Located<String>> {
        let revision = self.options.since.as_ref().map(|revision| &revision.name);
        match revision.or(self.options.against.as_ref()) {
            Some(name) => vec![name.clone().into()],
            None => target.baselines.clone(),
        }
    }
}

fn nothing_compared(baseline: &Baseline) -> Verdict {
    let next = match baseline.is_ours() {
        _ if !baseline.is_gated => "it says `gated = false`, so name another baseline too".into(),
        true => format!("if they are new, run `cargo retro bench --record {}`", baseline.name),
        false => "select a program that it has, or compare with another baseline".into(),
    };
    let message = "nothing was compared: it has no gated costs for the selected programs";
    Verdict { place: baseline.place(), ..Verdict::failed(Check::Cost, message).with_next(next) }
}

fn not_comparable(baseline: &Baseline, pinned: &str, actual: Option<&str>) -> Verdict {
    let actual = actual.unwrap_or("unknown, since the manifest gives no `source`");
    let message =
        format!("not comparable with {}: the source is not the one that it pins", baseline.name);
    Verdict::failed(Check::Cost, message)
        .with_values(actual, pinned)
        .with_detail(format!("source_sha256 is {actual}"))
        .with_detail(format!("the baseline has {pinned}"))
        .at(Place::file(&baseline.path))
        .with_next("restore the source, or compare with a baseline of this one")
}
