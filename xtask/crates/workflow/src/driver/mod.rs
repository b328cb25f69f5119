//! The commands. Each works on its programs in parallel, builds and runs each of them once, and
//! hands its events to `sink` on the caller's thread, in a stable order.
//!
//! An error means that the command could not start. Anything that goes wrong later is a verdict,
//! so that one failure does not hide another.
//!
//! ```no_run
//! use retro_workflow::{Project, Selection, driver, event::Event};
//!
//! let project = Project::discover(".")?;
//! let summary = driver::verify(&project, &Selection::default(), &Default::default(), &mut |event| {
//!     if let Event::Program(program) = event {
//!         program.failures().for_each(|failure| println!("{}: {}", program.name, failure.message));
//!     }
//! })?;
//! assert_eq!(summary.failed, 0);
//! # Ok::<(), retro_workflow::Diagnostics>(())
//! ```

mod check;
mod coverage;
mod explore;
mod gate;
mod job;
mod look;
mod parallel;
mod revision;

pub use self::check::{CheckOptions, Trial, check};
pub use self::coverage::coverage;
pub use self::explore::{ExploreOptions, explore};
use self::gate::CostGate;
use self::job::{Checks, Done, Job, Measure};
pub use self::look::{RunOptions, profile, run};
use self::parallel::Delivery;
pub use self::revision::Revision;
use crate::costs::Recording;
use crate::event::{
    BaselineReport, Check, Command, Event, EvidenceState, ProgramReport, Summary, Verdict,
};
use crate::evidence::{Purpose, stray_records};
use crate::wording::count;
use crate::{Diagnostic, Diagnostics, Program, Project, Selection};

/// Where a command sends its events.
pub type Sink<'a> = &'a mut dyn FnMut(Event);

/// How [`verify`] treats the evidence.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// Keep the evidence of each program that passes, in place of comparing with it.
    pub record: bool,
}

/// What [`bench`] measures and records.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct BenchOptions {
    /// The baseline to write.
    pub record: Option<String>,
    /// Only the costs that need no run and no proof.
    pub static_only: bool,
    /// Record each source's hash, so that a changed source is not comparable.
    pub pin_sources: bool,
}

/// What [`bench_diff`] compares, and how strictly.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct DiffOptions {
    /// The baseline to compare with, in place of those that the targets name.
    pub against: Option<String>,
    /// A revision to measure and compare with, in place of any stored baseline.
    pub since: Option<Revision>,
    /// Fail on any difference.
    pub exact: bool,
    /// Only the costs that need no run and no proof.
    pub static_only: bool,
}

/// Builds the programs.
pub fn build(project: &Project, selection: &Selection, sink: Sink) -> Result<Summary, Diagnostics> {
    let programs = project.select(selection)?;
    let mut stream = Stream::start(Command::Build, programs.len(), sink);
    stream.follow(&Job::new(project, &programs, Measure::Nothing, Checks::None), |_, _| {});
    Ok(stream.finish())
}

/// Builds and runs the programs, checks them, and compares them with their recorded evidence.
pub fn verify(
    project: &Project,
    selection: &Selection,
    options: &VerifyOptions,
    sink: Sink,
) -> Result<Summary, Diagnostics> {
    let programs = project.select(selection)?;
    let mut stream = Stream::start_verifying(Command::Verify, project, selection, &programs, sink);
    let checks = Checks::All(if options.record { Purpose::Record } else { Purpose::Verify });
    stream.follow(&Job::new(project, &programs, Measure::Everything, checks), |_, _| {});
    Ok(stream.finish())
}

/// Measures the programs, and records their costs if asked to.
pub fn bench(
    project: &Project,
    selection: &Selection,
    options: &BenchOptions,
    sink: Sink,
) -> Result<Summary, Diagnostics> {
    let programs = project.select(selection)?;
    if options.static_only && options.record.is_some() {
        let message =
            "a baseline recorded with `--static` would let the measured costs grow unseen";
        return Err(Diagnostic::error(message).with_help("record without `--static`").into());
    }
    let mut recording = options
        .record
        .as_ref()
        .map(|name| Recording::new(project, name, options.pin_sources))
        .transpose()?;
    let mut stream = Stream::start(Command::Bench, programs.len(), sink);
    let job =
        Job::new(project, &programs, Measure::unless_static(options.static_only), Checks::None);
    stream.follow(&job, |program, done| {
        if let (Some(recording), Some(costs)) = (&mut recording, &done.report.costs) {
            recording.add(program, costs, done.source_sha256.as_deref());
        }
    });
    if let Some(recording) = recording {
        let mut report = record(&recording, selection, stream.summary.failed);
        let name = recording.name;
        let names_it =
            |it: &&Program| project.target_of(it).baselines.iter().any(|it| **it == name);
        if stream.summary.failed == 0 && !programs.iter().any(names_it) {
            let next = format!(
                "put `baselines = [\"{name}\"]` at the top of the manifest, or pass `--against {name}`"
            );
            let message = "`bench-diff` does not use it, since no selected target names it";
            report.verdicts.push(Verdict::note(Check::Cost, message).with_next(next));
        }
        stream.baseline(report);
    }
    Ok(stream.finish())
}

/// Measures the programs, and holds their costs against budgets and baselines.
pub fn bench_diff(
    project: &Project,
    selection: &Selection,
    options: &DiffOptions,
    sink: Sink,
) -> Result<Summary, Diagnostics> {
    let programs = project.select(selection)?;
    let gate = CostGate::new(project, selection, &programs, options)?;
    let without_baseline = programs.iter().filter(|it| !gate.has_baseline(it)).count();
    // A program with neither a baseline nor a budget has nothing to be compared with.
    let programs: Vec<&Program> = programs.into_iter().filter(|it| gate.applies_to(it)).collect();
    gate.check_usable()?;
    let job =
        Job::new(project, &programs, Measure::unless_static(options.static_only), Checks::Budgets);
    let mut stream = Stream::start(Command::BenchDiff, programs.len(), sink);
    stream.summary.without_baseline = without_baseline;
    Ok(compare(stream, &job, gate, selection))
}

/// `build`, `verify` and `bench-diff` in one pass, with nothing taken from the cache.
pub fn release_check(
    project: &Project,
    selection: &Selection,
    sink: Sink,
) -> Result<Summary, Diagnostics> {
    let project = &project.clone().without_cache();
    let programs = project.select(selection)?;
    let options = DiffOptions::default();
    let gate = CostGate::new(project, selection, &programs, &options)?;
    let job = Job::new(project, &programs, Measure::Everything, Checks::All(Purpose::Release));
    let mut stream =
        Stream::start_verifying(Command::ReleaseCheck, project, selection, &programs, sink);
    stream.summary.without_baseline = programs.iter().filter(|it| !gate.has_baseline(it)).count();
    Ok(compare(stream, &job, gate, selection))
}

fn compare(mut stream: Stream, job: &Job, mut gate: CostGate, selection: &Selection) -> Summary {
    stream.follow(job, |program, done| gate.compare(program, done));
    gate.finish(selection).for_each(|report| stream.baseline(report));
    stream.finish()
}

fn record(recording: &Recording, selection: &Selection, failed: usize) -> BaselineReport {
    let programs = recording.entries.len();
    let verdict = if failed > 0 {
        Verdict::note(
            Check::Cost,
            format!("nothing was recorded, because {} failed", count(failed, "program")),
        )
    } else {
        match recording.write(selection.is_narrowed()) {
            Ok(()) => Verdict::passed(
                Check::Cost,
                format!("recorded {} in {}", count(programs, "program"), recording.path),
            ),
            Err(error) => Verdict::of_diagnostic(Check::Output, &error),
        }
    };
    BaselineReport {
        recorded_with: Some(crate::tool_with_version()),
        programs,
        verdicts: vec![verdict],
        ..BaselineReport::new(recording.name, recording.path.clone())
    }
}

/// Sends a command's events, and adds them up.
struct Stream<'a> {
    sink: Sink<'a>,
    summary: Summary,
}

impl<'a> Stream<'a> {
    fn start(command: Command, programs: usize, sink: Sink<'a>) -> Self {
        sink(Event::Started { command, programs });
        let summary = Summary {
            command,
            passed: 0,
            failed: 0,
            stray_records: 0,
            cached: 0,
            without_evidence: 0,
            without_baseline: 0,
            baseline_failures: 0,
            exit_status: 0,
        };
        Self { sink, summary }
    }

    /// Starts with the records whose program is gone.
    fn start_verifying(
        command: Command,
        project: &Project,
        selection: &Selection,
        programs: &[&Program],
        sink: Sink<'a>,
    ) -> Self {
        let strays = selection.covers_the_project().then(|| stray_records(project));
        let strays = strays.unwrap_or_default();
        let mut stream = Self::start(command, strays.len() + programs.len(), sink);
        stream.summary.stray_records = strays.len();
        strays.into_iter().for_each(|report| stream.program(report));
        stream
    }

    /// Does the job, and sends each program's report once `finish` has seen it.
    fn follow(&mut self, job: &Job, mut finish: impl FnMut(&Program, &mut Done)) {
        job.each(|delivery| match delivery {
            Delivery::News(progress) => (self.sink)(Event::Proving(progress)),
            Delivery::Result((program, mut done)) => {
                finish(program, &mut done);
                self.program(done.report);
            }
        });
    }

    fn program(&mut self, mut report: ProgramReport) {
        report.passed = self.count_failures(&report.verdicts) == 0;
        self.summary.passed += usize::from(report.passed);
        self.summary.failed += usize::from(!report.passed);
        self.summary.cached += usize::from(report.cached);
        self.summary.without_evidence +=
            usize::from(report.evidence == Some(EvidenceState::Absent));
        (self.sink)(Event::Program(Box::new(report)));
    }

    fn baseline(&mut self, report: BaselineReport) {
        self.summary.baseline_failures += self.count_failures(&report.verdicts);
        (self.sink)(Event::Baseline(report));
    }

    /// Also raises the exit status to what they call for.
    fn count_failures(&mut self, verdicts: &[Verdict]) -> usize {
        let failures = || verdicts.iter().filter(|verdict| verdict.is_failure());
        let statuses =
            failures().map(|failure| if failure.check == Check::Manifest { 2 } else { 1 });
        self.summary.exit_status = statuses.fold(self.summary.exit_status, u8::max);
        failures().count()
    }

    fn finish(self) -> Summary {
        (self.sink)(Event::Finished(self.summary));
        self.summary
    }
}
