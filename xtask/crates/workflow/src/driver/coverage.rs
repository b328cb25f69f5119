//! `coverage`: what the written runs reach of each program's source.

use retro_machines::Probes;

use super::job::add_build;
use super::parallel::{self, Delivery};
use super::{Sink, Stream};
use crate::coverage::Map;
use crate::event::{Check, Command, ProgramReport, Summary, Verdict};
use crate::manifest::Plan;
use crate::run::Stage;
use crate::{Artifact, Diagnostic, Diagnostics, Program, Project, Selection};

/// Plays every run without its checks, and reports the lines and branch directions that it reaches.
pub fn coverage(
    project: &Project,
    selection: &Selection,
    sink: Sink,
) -> Result<Summary, Diagnostics> {
    let programs = project.select(selection)?;
    let mut stream = Stream::start(Command::Coverage, programs.len(), sink);
    let work = |program: &&Program, _: &(dyn Fn(()) + Sync)| {
        let (mut report, built) = (ProgramReport::new(program), crate::build(project, program));
        if let Some(artifact) = add_build(&mut report, &built)
            && let Err(error) = measure(project, program, artifact, &mut report)
        {
            report.verdicts.push(Verdict::of_diagnostic(Check::Manifest, &error));
        }
        ProgramReport { cached: false, ..report }
    };
    parallel::in_order(&programs, work, |delivery| {
        if let Delivery::Result((_, report)) = delivery {
            stream.program(report);
        }
    });
    Ok(stream.finish())
}

fn measure(
    project: &Project,
    program: &Program,
    artifact: &Artifact,
    report: &mut ProgramReport,
) -> Result<(), Diagnostic> {
    let mut plans = Plan::all(&program.run, program.machine.model())?;
    plans.iter_mut().for_each(Plan::drop_checks);
    let mut stage = Stage::new(project, program, artifact, &plans)?;
    stage.probed = crate::build::probed(project, program, artifact, true);
    let map = Map::new(project, artifact, &stage.probed);
    if map.is_empty() {
        let note =
            Verdict::note(Check::Build, "its build tells no source lines, so it is left out");
        let next = "use the linked assembler, or name an ld65 debug file or an `.sld` in `symbols`";
        report.verdicts.push(note.with_next(next));
        return Ok(());
    }
    let probes = Probes { trail: true, twins: stage.probed.twins.clone(), ..Probes::default() };
    let runs: Vec<_> = plans.iter().map(|plan| stage.play(plan, &probes, None)).collect();
    // These say why a run did not get to its end.
    let stopped = runs.iter().filter(|run| !run.arrived).flat_map(|run| &run.verdicts);
    report
        .verdicts
        .extend(stopped.filter(|it| it.is_failure() && it.check != Check::Trace).cloned());
    report.verdicts.extend(stage.blind_spot(plans.iter().zip(&runs)));
    if runs.is_empty() {
        report.verdicts.push(Verdict::note(Check::Arrival, "it has no run, so it reaches nothing"));
    }
    report.coverage = Some(map.report(&runs.iter().map(|run| &run.marks).collect::<Vec<_>>()));
    Ok(())
}
