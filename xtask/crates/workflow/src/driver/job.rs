//! What a command does to each of its programs.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use super::parallel::{self, Delivery};
use crate::costs::Rules;
use crate::event::Costs;
use crate::event::{Check, EvidenceState, Output, ProgramReport, ProofProgress, Verdict};
use crate::evidence::{Evidence, Purpose};
use crate::examine::{Examination, examine};
use crate::routine::Tell;
use crate::run::Gallery;
use crate::{Artifact, Diagnostics, Program, Project};

/// Which costs are taken.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measure {
    Nothing,
    Static,
    Everything,
}

/// Which verdicts count, besides those on whether the program could be built and measured.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Checks {
    None,
    Budgets,
    AllButEvidence,
    All(Purpose),
}

pub(super) struct Job<'a> {
    project: &'a Project,
    programs: &'a [&'a Program],
    measure: Measure,
    checks: Checks,
    /// The builds that `same_payload_as` needs a second time, by program id. No other is kept.
    twins: HashMap<String, (&'a Program, OnceLock<Built>)>,
}

type Built = Result<Artifact, Diagnostics>;

/// What came of one program.
pub(super) struct Done {
    pub report: ProgramReport,
    pub source_sha256: Option<String>,
}

impl Measure {
    pub fn unless_static(static_only: bool) -> Self {
        if static_only { Self::Static } else { Self::Everything }
    }
}

impl<'a> Job<'a> {
    pub fn new(
        project: &'a Project,
        programs: &'a [&'a Program],
        measure: Measure,
        checks: Checks,
    ) -> Self {
        let twins = programs.iter().filter_map(|program| {
            let name = program.same_payload_as.as_ref()?;
            let twin = project.target_of(program).programs().find(|other| other.name == *name)?;
            Some((twin.id(), (twin, OnceLock::new())))
        });
        Self { project, programs, measure, checks, twins: twins.collect() }
    }

    pub fn each(&self, deliver: impl FnMut(Delivery<(&&Program, Done), ProofProgress>)) {
        let work = |program: &&Program, tell: &Tell| {
            let mut done = Done { report: ProgramReport::new(program), source_sha256: None };
            if catch_unwind(AssertUnwindSafe(|| self.work(program, &mut done, tell))).is_err() {
                let verdict =
                    Verdict::failed(Check::Build, "the tool itself failed on this program");
                done.report
                    .verdicts
                    .push(verdict.with_next("please report it, with the message above"));
            }
            done
        };
        parallel::in_order(self.programs, work, deliver);
    }

    fn work(&self, program: &Program, Done { report, source_sha256 }: &mut Done, tell: &Tell) {
        let own;
        let built = match self.twin(&program.id()) {
            Some(shared) => shared,
            None => {
                own = crate::build(self.project, program);
                &own
            }
        };
        let Some(artifact) = add_build(report, built) else {
            // Old pictures must not look current. The build's error matters more than any here.
            _ = Gallery::new(self.project, program).write(self.project, program);
            return;
        };
        source_sha256.clone_from(&artifact.source_sha256);
        match self.measure {
            Measure::Nothing => {}
            Measure::Static => self.add_costs(program, Costs::of(artifact), report),
            Measure::Everything => match examine(self.project, program, artifact, tell) {
                Ok(examination) => self.judge(program, artifact, examination, report),
                Err(error) => report.verdicts.push(Verdict::of_diagnostic(Check::Manifest, &error)),
            },
        }
    }

    fn judge(
        &self,
        program: &Program,
        artifact: &Artifact,
        mut examination: Examination,
        report: &mut ProgramReport,
    ) {
        report.cached &= examination.cached;
        report.runs = std::mem::take(&mut examination.runs);
        let mut gallery = std::mem::take(&mut examination.gallery);
        let counts = |verdict: &&Verdict| self.counts(verdict.check, examination.arrived);
        report.verdicts.extend(examination.verdicts.iter().filter(counts).cloned());
        if examination.arrived {
            self.add_costs(program, examination.costs.clone(), report);
        }
        if let Checks::All(purpose) = self.checks {
            report.verdicts.extend(self.same_payload(program, artifact));
            let evidence = Evidence::new(self.project, program, artifact, &examination);
            let (state, verdicts) = match purpose {
                Purpose::Record if report.failures().next().is_some() => {
                    (EvidenceState::NotRecorded, Vec::new())
                }
                Purpose::Record => evidence.record(&mut gallery),
                Purpose::Verify | Purpose::Release => evidence.verify(purpose, &mut gallery),
            };
            report.evidence = Some(state);
            report.verdicts.extend(verdicts);
        }
        let trouble = gallery.write(self.project, program).unwrap_or_else(|error| vec![error]);
        report.verdicts.extend(trouble.iter().map(|it| Verdict::of_diagnostic(Check::Output, it)));
    }

    fn counts(&self, check: Check, arrived: bool) -> bool {
        match check {
            _ if matches!(self.checks, Checks::All(_) | Checks::AllButEvidence) => true,
            Check::Budget => self.checks == Checks::Budgets,
            Check::Manifest => true,
            // These say why a run did not get to its end.
            Check::Arrival | Check::Load | Check::Fault => !arrived,
            _ => false,
        }
    }

    fn add_costs(&self, program: &Program, costs: Costs, report: &mut ProgramReport) {
        if self.checks != Checks::None {
            let rules = Rules {
                static_only: self.measure == Measure::Static,
                ..Rules::of(self.project, program)
            };
            report.verdicts.extend(rules.check_budgets(&costs));
            // A fault may be the cause of the lag, and then a budget is no cure.
            if report.failures().all(|failure| failure.check != Check::Fault) {
                report.verdicts.extend(rules.unbudgeted(&costs));
            }
        }
        report.costs = Some(costs);
    }

    fn same_payload(&self, program: &Program, artifact: &Artifact) -> Option<Verdict> {
        let name = program.same_payload_as.as_ref()?;
        let failed = |message| Verdict::failed(Check::SamePayload, message);
        let verdict = match self.twin(&format!("{}/{name}", program.target))? {
            Err(_) => {
                failed(format!("`{name}` does not build, so the payloads cannot be compared"))
            }
            Ok(twin) if twin.payload == artifact.payload => Verdict::passed(
                Check::SamePayload,
                format!("the payload is exactly that of `{name}`"),
            ),
            Ok(twin) => {
                let (ours, theirs) = (artifact.payload.bytes(), twin.payload.bytes());
                let same =
                    ours.iter().zip(theirs).take_while(|(ours, theirs)| ours == theirs).count();
                failed(format!("the payload is not that of `{name}`")).with_detail(format!(
                    "it has {} bytes and the other {}, of which the first {same} agree",
                    ours.len(),
                    theirs.len(),
                ))
            }
        };
        Some(verdict.at(name))
    }

    fn twin(&self, id: &str) -> Option<&Built> {
        let (program, built) = self.twins.get(id)?;
        Some(built.get_or_init(|| crate::build(self.project, program)))
    }
}

/// Reports a build's errors or warnings, and gives its artifact if it has one.
pub(super) fn add_build<'a>(report: &mut ProgramReport, built: &'a Built) -> Option<&'a Artifact> {
    let diagnostics = built.as_ref().map_or_else(|errors| &errors.0, |artifact| &artifact.warnings);
    report
        .verdicts
        .extend(diagnostics.iter().map(|each| Verdict::of_diagnostic(Check::Build, each)));
    let artifact = built.as_ref().ok()?;
    report.cached = artifact.cached;
    report.output = Some(Output {
        path: artifact.path.clone(),
        payload_bytes: artifact.payload.bytes().len(),
        inputs: artifact.inputs.iter().map(|input| input.path.clone()).collect(),
    });
    Some(artifact)
}
