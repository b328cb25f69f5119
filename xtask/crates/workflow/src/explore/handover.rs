//! Shrinking what a search found, confirming it from power-on, and saving it.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use retro_machines::{FaultKind, Machine, Probes};
use retro_search::{Aim, Game, Limit, Mark, Outcome, Script, Trouble, cover, shrink};

use super::saved::{self, Draft};
use super::{LIMITS, slowest_frame};
use crate::event::{Check, Image, ProfileReport, ProgramReport, SavedRuns, Verdict};
use crate::examine::examine_run;
use crate::manifest::Plan;
use crate::ownership::{Custody, Group, InTheWay};
use crate::run::{Animation, Played, Stage};
use crate::{Diagnostic, Program, Project};

const COVERING_RUNS: usize = 6;
/// A GIF shows the end of a long run.
const GIF_SECONDS: u32 = 30;
/// The lines of a found run that the report shows.
const SHOWN_LINES: usize = 8;

pub(super) struct Handover<'a> {
    pub project: &'a Project,
    pub stage: &'a Stage<'a>,
    pub game: &'a Game<'a>,
    pub outcome: &'a Outcome,
    /// For each of the game's starts, the run that ends there.
    pub origins: Vec<Option<String>>,
    pub report: &'a mut ProgramReport,
}

/// So that no file of an earlier search can pass for this one's.
pub(crate) fn remove_old(project: &Project, program: &Program) -> Result<(), Diagnostic> {
    Custody::of(project, program, Group::Findings).remove(|_| true)
}

impl Handover<'_> {
    /// Adds a failure for each finding. Gives their runs, and when the search met each.
    pub fn findings(&mut self) -> Result<(Option<SavedRuns>, Vec<u64>), Diagnostic> {
        let findings = &self.outcome.findings;
        let steps = self.shrinking_steps() / (findings.len() as u64).clamp(1, 4);
        let (mut text, mut names, mut found_after) = (String::new(), Vec::new(), Vec::new());
        for finding in findings {
            let trouble = finding.trouble;
            let script =
                shrink(self.game, self.outcome, &finding.script, &Aim::Trouble(trouble), steps);
            let draft =
                Draft { responds: trouble == Trouble::Hang, ..self.draft("found", &names, script) };
            let run = draft.text(self.game);
            let confirmed = self.with_last_plan("found", &(text.clone() + &run), |plan| {
                let (played, verdicts) = examine_run(self.project, self.stage, plan);
                let verdict = verdicts.into_iter().rfind(|it| self.shows(it, trouble))?;
                Some((verdict, self.film(plan, &played)))
            })?;
            let Some((mut verdict, gif)) = confirmed else {
                let message = "the search met a failure that did not come again from power-on";
                let note = Verdict::note(Check::Fault, message).with_detail(run.trim());
                self.report.verdicts.push(note.with_next("please report it, with the program"));
                continue;
            };
            let path = self.save(&format!("{}.gif", draft.name), &gif)?;
            verdict.images.push(Image { name: "watch".into(), path });
            let mut lines = run.lines().skip(3).map(|line| format!("  {line}"));
            verdict.details.extend(lines.by_ref().take(SHOWN_LINES));
            verdict.details.extend(lines.next().map(|_| "  … the saved run has the rest".into()));
            self.report.verdicts.push(verdict);
            text += &run;
            names.push(draft.name);
            found_after.push(finding.after);
        }
        Ok((self.save_runs("found", &text, names)?, found_after))
    }

    /// Adds the profile of the slowest frame. Gives its run and its cycles.
    pub fn slowest(&mut self) -> Result<Option<(SavedRuns, u64)>, Diagnostic> {
        let Some((cycles, script)) = &self.outcome.slowest else { return Ok(None) };
        let steps = self.outcome.steps / 12;
        let script = shrink(self.game, self.outcome, script, &Aim::Frame(*cycles), steps);
        let draft = self.draft("slowest", &[], script);
        let text = draft.text(self.game);
        let (cycles, profile) = self.with_last_plan("slowest", &text, |plan| {
            let played = self.stage.play(plan, &Probes::default(), None);
            let measured = self.stage.profile(plan, &played.measurements);
            let profile =
                ProfileReport::new(self.stage, &plan.name, &measured, self.project.reader());
            (slowest_frame(&played), profile)
        })?;
        self.report.profile = profile;
        Ok(self.save_runs("slowest", &text, vec![draft.name])?.zip(cycles))
    }

    /// Gives runs that reach the `wanted` marks, and that pass.
    pub fn covering(&mut self, wanted: &BTreeSet<Mark>) -> Result<Option<SavedRuns>, Diagnostic> {
        let chosen = cover(self.game, self.outcome, wanted, COVERING_RUNS);
        let steps = self.shrinking_steps() / COVERING_RUNS as u64;
        let (mut text, mut names) = (String::new(), Vec::new());
        for (script, marks) in chosen {
            let shrunk = shrink(self.game, self.outcome, &script, &Aim::Reach(marks), steps);
            for script in [shrunk, script] {
                let draft = self.draft("covering", &names, script);
                let run = draft.text(self.game);
                let examine = |plan: &Plan| examine_run(self.project, self.stage, plan).1;
                if !self.with_last_plan("covering", &run, examine)?.iter().any(Verdict::is_failure)
                {
                    text += &run;
                    names.push(draft.name);
                    break;
                }
            }
        }
        self.save_runs("covering", &text, names)
    }

    fn shrinking_steps(&self) -> u64 {
        self.outcome.steps.max(self.outcome.usual_steps) / 3
    }

    /// It gets a name that neither the manifest nor `taken` has.
    fn draft(&self, stem: &str, taken: &[String], script: Script) -> Draft {
        let runs = &self.stage.program.run;
        let captures = runs.iter().flat_map(|run| &run.steps).flat_map(|step| &step.capture);
        let written = runs.iter().flat_map(|run| &run.name).chain(captures).map(|it| &it.value);
        let is_free =
            |name: &String| !written.clone().chain(taken).any(|it| it.eq_ignore_ascii_case(name));
        let name = (1..).map(|number| format!("{stem}-{number}")).find(is_free).unwrap_or_default();
        Draft { name, from: self.origins[script.start].clone(), script, responds: false }
    }

    /// Reads the text as if it had been added to the manifest, and looks at its last run.
    fn with_last_plan<T>(
        &self,
        kind: &str,
        text: &str,
        look: impl FnOnce(&Plan) -> T,
    ) -> Result<T, Diagnostic> {
        let path = self.project.relative(&self.path(&format!("{kind}.toml")));
        let runs = [self.stage.program.run.clone(), saved::parse(&path, text)?].concat();
        let plans = Plan::all(&runs, self.stage.model())?;
        Ok(look(plans.last().expect("the text has a run")))
    }

    fn shows(&self, verdict: &Verdict, trouble: Trouble) -> bool {
        let is_fault = |kind: FaultKind| verdict.message.starts_with(&format!("{}:", kind.name()));
        verdict.is_failure()
            && match trouble {
                Trouble::Rule(index) => {
                    verdict.check == Check::Always
                        && verdict.place == Some(self.stage.program.always[index].place())
                }
                Trouble::Fault { kind, .. } => is_fault(kind),
                Trouble::Hang => is_fault(FaultKind::Hang),
                Trouble::Over(Limit::Visits) if verdict.message.starts_with("it loses") => true,
                Trouble::Over(limit) => LIMITS
                    .iter()
                    .any(|it| it.1 == limit && verdict.message.starts_with(&it.0.name())),
            }
    }

    fn film(&self, plan: &Plan, played: &Played) -> Vec<u8> {
        let rate = self.stage.model().frames_per_second();
        let (mut animation, mut frame) = (Animation::new(rate), 0);
        let mut watcher = |machine: &mut dyn Machine| {
            frame += 1;
            if frame + GIF_SECONDS * rate > played.frames {
                animation.push(machine.picture());
            }
        };
        let mut plan = plan.clone();
        plan.drop_checks();
        self.stage.play(&plan, &Probes::default(), Some(&mut watcher));
        animation.finish()
    }

    fn save_runs(
        &mut self,
        kind: &str,
        text: &str,
        runs: Vec<String>,
    ) -> Result<Option<SavedRuns>, Diagnostic> {
        if runs.is_empty() {
            return Ok(None);
        }
        Ok(Some(SavedRuns { path: self.save(&format!("{kind}.toml"), text.as_bytes())?, runs }))
    }

    fn save(&mut self, ending: &str, bytes: &[u8]) -> Result<Utf8PathBuf, Diagnostic> {
        let (path, custody) =
            (self.path(ending), Custody::of(self.project, self.stage.program, Group::Findings));
        let warning = custody.write(&path, bytes, InTheWay::MoveAside)?.warning();
        self.report.verdicts.extend(warning.map(|it| Verdict::of_diagnostic(Check::Output, &it)));
        Ok(self.project.relative(&path))
    }

    fn path(&self, ending: &str) -> Utf8PathBuf {
        self.project.build_dir().join(format!("{}.{ending}", self.stage.program.id()))
    }
}
