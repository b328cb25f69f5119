//! What the commands that work on a project's programs share: choosing the programs, opening the
//! project, feeding the reporters, and repeating on save.

use clap::Args;
use retro_workflow::{
    Diagnostics, Project, Selection, Shard,
    event::{Event, Summary},
    files,
};

use crate::{
    error::Outcome,
    report::{Detail, Format, ReportFile, Reporter},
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
    /// Also write a report: FILE.html, .md, .xml (JUnit) or .json (repeatable)
    #[arg(long = "report", value_name = "FILE")]
    reports: Vec<ReportFile>,
    /// Show every check and every metric
    #[arg(short, long)]
    verbose: bool,
    /// Do all the work again, even where no input changed
    #[arg(long)]
    no_cache: bool,
    /// Repeat whenever a file in the project is saved
    #[arg(long)]
    watch: bool,
}

impl Session {
    /// Runs a driver, with its events going to the reporters.
    pub fn drive<E: Into<Diagnostics>>(
        &self,
        format: Format,
        driver: impl Fn(&Project, &Selection, &mut dyn FnMut(Event)) -> Result<Summary, E>,
    ) -> Outcome {
        self.repeat(format, |project, selection| {
            let detail = if self.verbose { Detail::Everything } else { Detail::Usual };
            let mut reporter = Reporter::new(format, detail);
            let summary = driver(project, selection, &mut |event| reporter.receive(event))?;
            reporter.finish(summary, project.root(), &self.reports)?;
            Ok(summary.exit_status)
        })
    }

    /// Does `work` once or, with `--watch`, after every save.
    fn repeat(&self, format: Format, work: impl Fn(&Project, &Selection) -> Outcome) -> Outcome {
        let Self { names, targets, shard, reports, .. } = self;
        let selection = Selection { names: names.clone(), targets: targets.clone(), shard: *shard };
        let once = || {
            // If this run stops early, an old report must not pass for its result.
            reports.iter().try_for_each(|report| files::remove(&report.path))?;
            let root = Project::find_root(".")?;
            let project = Project::discover(&root)
                .inspect_err(|mistakes| Project::discard_images(&root, mistakes))?;
            work(&if self.no_cache { project.without_cache() } else { project }, &selection)
        };
        if !self.watch {
            return once();
        }
        watch::forever(&Project::find_root(".")?, || {
            if let Err(error) = once() {
                error.report(format);
            }
        })
    }
}
