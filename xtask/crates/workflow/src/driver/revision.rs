//! Measuring the project as it once was, in place of reading a stored baseline.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};

use super::job::{Checks, Job, Measure};
use super::parallel::Delivery;
use crate::costs::Baseline;
use crate::event::{Check, ProgramReport, Verdict};
use crate::wording::{at_most, joined};
use crate::{Diagnostic, Diagnostics, Program, Project, files};

/// How many of the programs that are gone are named.
const SHOWN: usize = 8;

/// A copy of a repository at an earlier commit, which [`super::bench_diff`] may build in.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Revision {
    /// What the user calls it, such as `main`.
    pub name: String,
    /// The commit's hash.
    pub commit: String,
    /// The top of the copy, as an absolute path.
    pub checkout: Utf8PathBuf,
    /// The project's folder, from the top.
    pub project: Utf8PathBuf,
    /// The top of the repository as it is today, as an absolute path.
    pub working_tree: Utf8PathBuf,
    /// The submodules that could not be copied.
    pub missing: Vec<Utf8PathBuf>,
}

/// What a revision tells besides its costs.
#[derive(Default)]
pub(super) struct Past {
    /// Why a program has no costs there, by its id of today.
    pub failures: HashMap<String, Verdict>,
    /// Whether it has selected programs whose costs were not taken: those, or another shard's.
    pub has_more: bool,
    /// What the reader should know about the comparison as a whole.
    pub note: Option<Verdict>,
}

impl Revision {
    /// `whole` has the programs of every shard, and `programs` those of this one.
    pub(super) fn measure(
        &self,
        today: &Project,
        whole: &[&Program],
        programs: &[&Program],
        measure: Measure,
    ) -> Result<(Baseline, Past), Diagnostics> {
        let is_adopted = self.lend_manifests(today)?;
        let then = self.open()?;
        let earlier_self = |program: &Program| counterpart(&then, today, program);
        let mut past = Past::default();
        let (mut old_programs, mut ids) = (Vec::new(), Vec::new());
        for (program, old) in programs.iter().filter_map(|it| Some((it, earlier_self(it)?))) {
            // Before building, since a command would write its output there.
            let output = old.route.command().map(|command| &command.output);
            let named = old.route.files().chain(output).map(|path| Utf8Path::new(path.as_str()));
            match self.strays_into_today(&then, named) {
                Some(failure) => _ = past.failures.insert(program.id(), failure),
                None => {
                    old_programs.push(old);
                    ids.push(program.id());
                }
            }
        }

        let (mut measured, mut ids) = (Vec::new(), ids.into_iter());
        Job::new(&then, &old_programs, measure, Checks::None).each(|delivery| {
            let Delivery::Result((_, done)) = delivery else { return };
            let id = ids.next().expect("each program is delivered once, in order");
            let inputs = done.report.output.iter().flat_map(|output| &output.inputs);
            let strayed = self.strays_into_today(&then, inputs.map(Utf8PathBuf::as_path));
            match strayed.or_else(|| self.failure(&done.report)) {
                Some(failure) => _ = past.failures.insert(id, failure),
                None => measured.extend(done.report.costs.map(|costs| (id, costs))),
            }
        });
        past.has_more = whole.iter().filter_map(|it| earlier_self(it)).count() > measured.len();

        let kept: Vec<_> = today.programs().filter_map(earlier_self).map(Program::id).collect();
        let gone = then.programs().filter(|old| !kept.contains(&old.id()));
        let gone = at_most(SHOWN, gone.map(|old| old.label.clone())).join(", ");
        let note = if is_adopted {
            Some(format!("`{}` has no manifests, so it was measured by today's", self.name))
        } else {
            let note = format!("these programs are gone, so they were not compared: {gone}");
            (!gone.is_empty()).then_some(note)
        };
        past.note = note.map(|note| Verdict::note(Check::Cost, note));
        Ok((Baseline::of_revision(&self.name, &self.commit, measured)?, past))
    }

    /// A game is older than its manifests, and the change that adds them has to pass the gate too.
    /// Nothing else in `targets/` is lent, since today's input would equal itself.
    fn lend_manifests(&self, today: &Project) -> Result<bool, Diagnostic> {
        let root = self.checkout.join(&self.project);
        let is_in_copy = files::resolve(&root).starts_with(files::resolve(&self.checkout));
        if !root.is_dir() || !is_in_copy || root.join("targets").symlink_metadata().is_ok() {
            return Ok(false);
        }
        for path in today.targets().iter().map(|target| &target.path) {
            let text = files::read(&today.root().join(path))
                .map_err(|error| Diagnostic::error(format!("cannot read `{path}`: {error}")))?;
            files::write_atomic(&root.join(path), text)?;
        }
        Ok(true)
    }

    fn open(&self) -> Result<Project, Diagnostics> {
        let (name, root) = (&self.name, self.checkout.join(&self.project));
        // `discover` would go on to the folders above.
        if !root.join("targets").is_dir() {
            let targets = files::normalise(self.project.join("targets"));
            let error = Diagnostic::error(format!("`{name}` has no `{targets}` folder"));
            return Err(error.with_help("choose a revision that has the manifests").into());
        }
        Project::discover(root).map_err(|mut errors| {
            for error in &mut errors.0 {
                error.message = format!("at `{name}`: {}", error.message);
            }
            errors
        })
    }

    /// An absolute path or a link can lead out of the copy, and today's file would equal itself.
    fn strays_into_today<'a>(
        &self,
        then: &Project,
        mut paths: impl Iterator<Item = &'a Utf8Path>,
    ) -> Option<Verdict> {
        let [today, copy] = [&self.working_tree, &self.checkout].map(|top| files::resolve(top));
        let path = paths.find(|path| {
            let real = files::resolve(&then.root().join(path));
            real.starts_with(&today) && !real.starts_with(&copy)
        })?;
        let message = format!("not comparable with {}: `{path}` leads to today's file", self.name);
        Some(Verdict::failed(Check::Cost, message).with_next("commit a relative path or link"))
    }

    fn failure(&self, report: &ProgramReport) -> Option<Verdict> {
        let cause = report.failures().next()?;
        let verb = if report.output.is_some() { "be measured" } else { "be built" };
        let message = format!("not comparable with {}, where it cannot {verb}", self.name);
        let next = match &self.missing[..] {
            [] => "a revision has only committed files: if one is ignored or outside the \
                   repository, have a `command` make it, or use a stored baseline"
                .to_owned(),
            missing => format!(
                "these submodules lack that commit here, so fetch them: {}",
                joined(missing, ", ")
            ),
        };
        let verdict = Verdict::failed(Check::Cost, message).with_detail(&cause.message);
        let verdict = verdict.with_details(cause.details.clone());
        Some(if report.output.is_some() { verdict } else { verdict.with_next(next) })
    }
}

/// The program of the same target and name, or else the only one of that name that has moved.
fn counterpart<'a>(then: &'a Project, today: &Project, program: &Program) -> Option<&'a Program> {
    let named = || then.programs().filter(|old| *old.name == *program.name);
    named().find(|old| old.target == program.target).or_else(|| {
        let has_stayed = |old: &Program| today.programs().any(|it| it.id() == old.id());
        let mut moved = named().filter(|old| old.machine == program.machine && !has_stayed(old));
        moved.next().filter(|_| moved.next().is_none())
    })
}
