//! Everything that is found out about a built program: its runs, its contracts and its costs.
//!
//! `verify`, `bench` and `bench-diff` all read one examination, so they share its cached result.

mod meant_to_fail;
mod oracles;
mod overruns;

use indexmap::IndexMap;
use retro_machines::{
    CallCycles, FaultKind, Probes,
    spectrum::{Snapshot, Tape},
};
use serde::{Deserialize, Serialize};

use crate::artifact::{Payload, Segment};
use crate::cache::Slot;
use crate::costs::Rules;
use crate::event::Costs;
use crate::event::{Check, RunReport, Verdict};
use crate::manifest::{Plan, Route};
use crate::routine::{self, Desk, Patches, Subject, Tell};
use crate::run::{Capture, Gallery, Played, Stage};
use crate::{Artifact, Diagnostic, Program, Project, files};

const RESET_VECTOR: u32 = 0xFFFC;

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
    tell: &Tell,
) -> Result<Examination, Diagnostic> {
    let slot = Slot::new(project, program, "examination", &files::sha256(&artifact.image));
    if let Some(kept) = slot.get() {
        return Ok(Examination { cached: true, ..kept });
    }
    let plans = Plan::all(&program.run, program.machine.model())?;
    let mut stage = Stage::new(project, program, artifact, &plans)?;
    stage.probed = crate::build::probed(project, program, artifact, false);
    let table = project.target_of(program).case_table(program);
    table.into_iter().try_for_each(oracles::vet)?;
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
    let is_compiled_here = matches!(program.route, Route::Pascal(_));
    let (pairs, rules) = (plans.iter().zip(&runs).collect::<Vec<_>>(), Rules::of(project, program));
    examination.costs.add_runs(artifact, is_compiled_here, &pairs);
    overruns::explain(&stage, &pairs, &rules, &mut examination.costs);
    examination.verdicts.extend(overruns::lost_tile_writes(
        &stage,
        &runs,
        &rules,
        &examination.costs,
    ));
    let boot = (runs.is_empty() && can_start(&stage))
        .then(|| stage.verify(&Plan::boot(program.name.with(()), stage.model()), &probes, None));
    // Routines can be proved on a tape that starts nothing.
    let stalls = |boot: &Played| boot.faults.iter().any(|it| it.kind == FaultKind::NeverStarted);
    let boot = boot.filter(|boot| program.routine.is_empty() || !stalls(boot));
    let patches = match program.routine.is_empty() {
        true => Patches::new(),
        false => routine::find_patches(artifact, &program.routine, runs.iter().chain(&boot)),
    };
    let held = stage.sum_up_always(&runs.iter().chain(&boot).collect::<Vec<_>>());
    examination.verdicts.extend(stage.blind_spot(plans.iter().zip(&runs)));
    examination.verdicts.extend(boot.into_iter().flat_map(|boot| boot.verdicts));
    let calls: Vec<_> = (0..probes.calls.len()).map(|probe| all_calls(&runs, probe)).collect();
    plans.iter().zip(runs).for_each(|(plan, played)| examination.add_run(plan, played));
    examination.verdicts.extend(held);
    examination.check_contracts(&stage, &calls, &patches, Desk { project, program, tell });
    meant_to_fail::turn_round(program, examination.arrived, &mut examination.verdicts);

    slot.put(stage.reader.dependencies(), &examination);
    Ok(examination)
}

/// Plays a run that is in no manifest, and judges it as `verify` would, budgets and all.
pub(crate) fn examine_run(project: &Project, stage: &Stage, plan: &Plan) -> (Played, Vec<Verdict>) {
    let mut played = stage.verify(plan, &checking_probes(stage), None);
    let mut verdicts = std::mem::take(&mut played.verdicts);
    let (runs, mut costs) = ([(plan, &played)], Costs::of(stage.artifact));
    let mut rules = Rules::of(project, stage.program);
    rules.budgets.retain(|metric, _| metric.needs_a_run());
    costs.add_runs(stage.artifact, matches!(stage.program.route, Route::Pascal(_)), &runs);
    overruns::explain(stage, &runs, &rules, &mut costs);
    verdicts.extend(overruns::lost_tile_writes(
        stage,
        std::slice::from_ref(&played),
        &rules,
        &costs,
    ));
    verdicts.extend(rules.check_budgets(&costs).into_iter().filter(|_| played.arrived));
    (played, verdicts)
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

    fn check_contracts(
        &mut self,
        stage: &Stage,
        calls: &[CallCycles],
        patches: &Patches,
        desk: Desk,
    ) {
        let system_rom = stage.rom.as_ref().map_or(&[][..], |rom| rom.basic());
        for (contract, &measured) in stage.program.routine.iter().zip(calls) {
            match routine::check(
                contract,
                Subject { artifact: stage.artifact, system_rom, measured, patches },
                desk,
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

/// A source with nothing but routines to prove has no start: on the NES no reset vector, and on the
/// Spectrum a tape that would call one of them with inputs that nobody chose.
fn can_start(Stage { artifact, program, .. }: &Stage) -> bool {
    let entries = program.routine.iter().flat_map(|routine| routine.entries());
    let mut entries = entries.filter_map(|entry| artifact.address(entry));
    match &artifact.payload {
        _ if program.routine.is_empty() => true,
        Payload::Code { origin, .. } => {
            let called = Tape::parse(&artifact.image).ok().and_then(|tape| tape.entry());
            let snapshot = Snapshot::parse(&artifact.image, &artifact.format);
            let called = snapshot.and_then(Result::ok).map(|it| it.entry()).or(called);
            entries.all(|entry| entry != called.unwrap_or(*origin))
        }
        Payload::Cartridge { .. } => {
            let has_vector = |segment: &Segment| segment.range().contains(&RESET_VECTOR);
            let is_mirrored =
                |segment: &Segment| segment.range().contains(&(RESET_VECTOR - 0x4000));
            artifact.segments.is_empty()
                || artifact.segments.iter().any(|it| has_vector(it) || is_mirrored(it))
        }
        Payload::Basic { .. } => true,
    }
}

/// A probe for each contract, in order. An entry that does not exist is the contract's to report.
fn probes(stage: &Stage) -> Probes {
    let entries = stage.program.routine.iter().map(|contract| stage.label(&contract.entry));
    Probes {
        calls: entries.map(|entry| entry.unwrap_or(0.into())).collect(),
        changes: !stage.program.routine.is_empty(),
        ..checking_probes(stage)
    }
}

/// Those that a run needs to be judged by itself.
pub(crate) fn checking_probes(stage: &Stage) -> Probes {
    let drops = overruns::DROPS.map(|label| stage.artifact.symbols.address(label.into()));
    let visits = drops.into_iter().flatten().map(Into::into).collect();
    Probes { visits, twins: stage.probed.twins.clone(), ..Probes::default() }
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
