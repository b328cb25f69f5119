//! Everything that is found out about a built program: its runs, its contracts and its costs.
//!
//! `verify`, `bench` and `bench-diff` all read one examination, so they share its cached result.

mod manifest;
mod meant_to_fail;

use indexmap::IndexMap;
use retro_machines::{CallCycles, Probes};
use serde::{Deserialize, Serialize};

pub use self::manifest::AllowedFault;
pub(crate) use self::manifest::mistakes;
pub use self::meant_to_fail::{Catcher, MeantToFail};
use crate::cache::Slot;
use crate::costs::{Costs, DROPPED_WRITE_LABEL};
use crate::event::{Check, RunReport, Verdict};
use crate::routine::{self, Subject};
use crate::run::{Capture, Gallery, Plan, Played, Stage};
use crate::{Artifact, Diagnostic, Language, Program, Project, files};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Examination {
    pub verdicts: Vec<Verdict>,
    pub runs: Vec<RunReport>,
    pub costs: Costs,
    /// Whether every run got to its end.
    pub arrived: bool,
    /// What each run saw, by its name.
    pub observations: IndexMap<String, Vec<String>>,
    /// What became of each contract, by its name.
    pub contracts: IndexMap<String, String>,
    pub captures: Vec<Capture>,
    pub gallery: Gallery,
    pub rom_sha256: Option<String>,
    #[serde(skip)]
    pub cached: bool,
}

/// An error is a mistake in the manifest, or in a file that it names.
pub(crate) fn examine(
    project: &Project,
    program: &Program,
    artifact: &Artifact,
) -> Result<Examination, Diagnostic> {
    let slot = Slot::new(project, program, "examination", &files::sha256(&artifact.image));
    if let Some(kept) = slot.get() {
        return Ok(Examination { cached: true, ..kept });
    }
    let plans = Plan::all(&program.run, program.machine.model())?;
    let stage = Stage::new(project, program, artifact, &plans)?;
    let table = project.target_of(program).case_table(program);
    let mut cases = table.map(|table| table.cases().map(|cases| (table, cases))).transpose()?;
    let probes = probes(&stage);
    let runs: Vec<_> = plans.iter().map(|plan| stage.verify(plan, &probes, cases.take())).collect();

    let mut examination = Examination {
        costs: Costs::of(artifact),
        arrived: runs.iter().all(|run| run.arrived),
        gallery: Gallery::new(project, program),
        rom_sha256: stage.rom.as_ref().map(|rom| files::sha256(rom.bytes())),
        ..Examination::default()
    };
    let is_compiled_here = artifact.language == Language::Pascal && program.command.is_none();
    examination.costs.add_runs(artifact, is_compiled_here, &runs);
    let calls: Vec<_> = (0..probes.calls.len()).map(|probe| all_calls(&runs, probe)).collect();
    plans.iter().zip(runs).for_each(|(plan, played)| examination.add_run(plan, played));
    examination.check_contracts(&stage, &calls);
    meant_to_fail::turn_round(program, examination.arrived, &mut examination.verdicts);

    slot.put(stage.reader.dependencies(), &examination);
    Ok(examination)
}

impl Examination {
    fn add_run(&mut self, plan: &Plan, played: Played) {
        let images = played.captures.iter();
        let images =
            images.map(|it| self.gallery.add(&it.name, &it.name, it.png.clone())).collect();
        self.runs.push(played.report(plan, images));
        self.verdicts.extend(played.verdicts);
        self.observations.insert(plan.name.clone(), played.observations);
        self.captures.extend(played.captures);
        self.gallery.append(played.gallery);
    }

    fn check_contracts(&mut self, stage: &Stage, calls: &[CallCycles]) {
        let system_rom = stage.rom.as_ref().map_or(&[][..], |rom| rom.bytes());
        for (contract, &measured) in stage.program.routine.iter().zip(calls) {
            match routine::check(
                contract,
                Subject { artifact: stage.artifact, system_rom, measured },
            ) {
                Ok(report) => {
                    self.contracts.insert(contract.name().to_owned(), report.result);
                    self.costs.routines.push(report.costs);
                    self.verdicts.extend(report.verdicts);
                }
                Err(error) => self.verdicts.push(Verdict::of_diagnostic(Check::Manifest, &error)),
            }
        }
    }
}

/// A probe for each contract, in order. An entry that does not exist is the contract's to report.
fn probes(stage: &Stage) -> Probes {
    let entries = stage.program.routine.iter().map(|contract| stage.label(&contract.entry));
    Probes {
        calls: entries.map(|entry| entry.unwrap_or(0.into())).collect(),
        visits: stage
            .artifact
            .symbols
            .address(DROPPED_WRITE_LABEL)
            .map(Into::into)
            .into_iter()
            .collect(),
        profile: false,
    }
}

fn all_calls(runs: &[Played], probe: usize) -> CallCycles {
    let each = runs.iter().filter_map(|run| run.measurements.calls.get(probe).copied());
    let merge = |sum: CallCycles, next: CallCycles| CallCycles {
        count: sum.count + next.count,
        min: sum.min.min(next.min),
        max: sum.max.max(next.max),
        total: sum.total + next.total,
    };
    each.filter(|calls| calls.count > 0).reduce(merge).unwrap_or_default()
}
