//! What the commands that work on a project's programs share: choosing the programs, opening the
//! project, feeding the reporters, and repeating on save.

use camino::{Utf8Path, Utf8PathBuf};
use clap::Args;
use retro_workflow::{
    Diagnostics, Project, ReportFiles, Selection, Shard,
    event::{Event, Summary},
};

use crate::{
    error::Outcome,
    report::{Detail, Format, ReportFile, Reporter, refusal},
    watch,
};

#[derive(Args)]
pub struct Session {
    /// Programs, by name, glob or TARGET/NAME [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Only the programs of targets/NAME.toml (repeatable)
    #[arg(long = "target", value_name = "NAME")]
    targets: Vec<String>,
    /// Only the Kth of N equal parts of the programs
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    reporting: Reporting,
    /// Do all the work again, even where no input changed
    #[arg(long)]
    no_cache: bool,
    /// Repeat whenever a source or a manifest is saved
    #[arg(long)]
    watch: bool,
}

#[derive(Args)]
pub struct Reporting {
    /// Also write a report: FILE.html, .md, .xml (JUnit) or .json (repeatable)
    #[arg(long = "report", value_name = "FILE")]
    reports: Vec<ReportFile>,
    /// Show every check and every metric
    #[arg(short, long)]
    verbose: bool,
}

impl Session {
    pub fn add_reports(&mut self, files: impl IntoIterator<Item = ReportFile>) {
        self.reporting.reports.extend(files);
    }

    /// Runs a driver, with its events going to the reporters: once or, with `--watch`, after every
    /// save.
    pub fn drive<E: Into<Diagnostics>>(
        &self,
        format: Format,
        driver: impl Fn(&Project, &Selection, &mut dyn FnMut(Event)) -> Result<Summary, E>,
    ) -> Outcome {
        let Self { names, targets, shard, reporting, .. } = self;
        let mut selection = Selection::default();
        (selection.names, selection.targets, selection.shard) =
            (names.clone(), targets.clone(), *shard);
        let once = |observe: &mut dyn FnMut(&Event)| -> Outcome {
            let root = Project::find_root(".")?;
            ReportFiles::remove_old(&root, &reporting.paths())?;
            let project = Project::discover(&root)
                .inspect_err(|mistakes| Project::discard_images(&root, mistakes))?;
            let project = if self.no_cache { project.without_cache() } else { project };
            reporting.report(format, &project, |sink| {
                driver(&project, &selection, &mut |event| {
                    observe(&event);
                    sink(event);
                })
            })
        };
        if !self.watch {
            return once(&mut |_| {});
        }
        watch::forever(&Project::find_root(".")?, || {
            let mut used = Vec::new();
            if let Err(error) = once(&mut |event| used.extend(files_used(event))) {
                refusal(error, format);
            }
            used
        })
    }
}

impl Reporting {
    pub fn paths(&self) -> Vec<&Utf8Path> {
        self.reports.iter().map(|report| report.path.as_path()).collect()
    }

    /// Runs a driver once, with its events going to the reporters.
    pub fn report<E: Into<Diagnostics>>(
        &self,
        format: Format,
        project: &Project,
        driver: impl FnOnce(&mut dyn FnMut(Event)) -> Result<Summary, E>,
    ) -> Outcome {
        let files = ReportFiles::new(project, &self.paths())?;
        let detail = if self.verbose { Detail::Everything } else { Detail::Usual };
        let mut reporter = Reporter::new(format, detail);
        let summary = driver(&mut |event| reporter.receive(event))?;
        reporter.finish(summary, project.root(), &self.reports, &files)?;
        Ok(summary.exit_status)
    }
}

/// What a program was built from. A build that fails tells only where its errors are.
fn files_used(event: &Event) -> Vec<Utf8PathBuf> {
    let Event::Program(program) = event else { return Vec::new() };
    let read = program.output.iter().flat_map(|output| &output.inputs);
    let blamed = program.failures().filter_map(|failure| Some(&failure.place.as_ref()?.file));
    read.chain(blamed).cloned().collect()
}
