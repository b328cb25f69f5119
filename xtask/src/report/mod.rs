//! The reporters. One stream of events feeds them all: the terminal prints as events arrive, and
//! the others render the whole [`Report`] at the end.

mod cost_tables;
mod coverage;
mod exploration;
mod html;
pub mod json;
mod junit;
mod markdown;
mod profile_tables;
mod table;
mod terminal;
mod wording;

use std::{str::FromStr, time::Duration};

use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use retro_diagnostic::wording::count;
use retro_workflow::{
    ReportFiles,
    event::{BaselineReport, Command, Event, ProgramReport, ProofProgress, Summary, Verdict},
};

use crate::{
    error::{Error, REFUSED},
    invocation::in_typed_form,
    output::{self, text},
};

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Junit,
    Html,
    #[value(skip)]
    Lcov,
}

impl Format {
    /// For a command that has no report to give in some formats.
    pub fn require_one_of(self, supported: &[Self]) -> Result<(), Error> {
        if supported.contains(&self) {
            return Ok(());
        }
        let names = supported.iter().filter_map(Self::to_possible_value);
        let names: Vec<_> = names.map(|value| value.get_name().to_owned()).collect();
        let help = format!("choose from: {}", names.join(", "));
        Err(Error::usage("this command has no report in that format", help))
    }
}

/// A file to write a report to, in the format that its extension names.
#[derive(Clone)]
pub struct ReportFile {
    pub path: Utf8PathBuf,
    format: Format,
}

impl ReportFile {
    pub fn lcov(path: Utf8PathBuf) -> Self {
        Self { path, format: Format::Lcov }
    }
}

impl FromStr for ReportFile {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let path = Utf8PathBuf::from(text);
        let format = match path.extension().map(str::to_ascii_lowercase).as_deref() {
            Some("json") => Format::Json,
            Some("md") => Format::Markdown,
            Some("xml") => Format::Junit,
            Some("html" | "htm") => Format::Html,
            _ => return Err("the name must end in .html, .md, .xml (JUnit) or .json"),
        };
        Ok(Self { path, format })
    }
}

/// How much to show of what passed or stayed the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Usual,
    Everything,
}

/// Everything that a command sent.
pub struct Report {
    summary: Summary,
    programs: Vec<ProgramReport>,
    baselines: Vec<BaselineReport>,
}

impl Report {
    fn targets(&self) -> impl Iterator<Item = (&str, &[ProgramReport])> {
        let groups = self.programs.chunk_by(|a, b| a.target == b.target);
        groups.map(|programs| (programs[0].target.as_str(), programs))
    }

    /// What to call a program where no heading gives its target.
    fn label(&self, program: &ProgramReport) -> String {
        let ProgramReport { target, name, .. } = program;
        let is_shared = self.programs.iter().any(|p| p.name == *name && p.target != *target);
        if is_shared { format!("{target}/{name}") } else { name.clone() }
    }

    /// Those that `check` offers, for the project at `root`.
    fn manifests(&self, root: &Utf8Path) -> impl Iterator<Item = String> {
        self.programs.iter().filter_map(move |program| wording::manifest(program, root))
    }

    /// Every verdict, with the program or baseline that it is about.
    fn verdicts(&self) -> impl Iterator<Item = (String, &Verdict)> {
        let programs = self.programs.iter().map(|each| (self.label(each), &each.verdicts));
        let baselines = self.baselines.iter().map(|b| (wording::baseline_subject(b), &b.verdicts));
        programs.chain(baselines).flat_map(|(subject, verdicts)| {
            verdicts.iter().map(move |verdict| (subject.clone(), verdict))
        })
    }
}

/// Receives a command's events.
pub struct Reporter {
    format: Format,
    detail: Detail,
    command: Command,
    /// Drawn on standard error, and only if that is a terminal.
    progress: ProgressBar,
    programs: Vec<ProgramReport>,
    baselines: Vec<BaselineReport>,
    /// The first failure to print. The work goes on, and this is reported after it.
    printed: Result<(), Error>,
}

impl Reporter {
    pub fn new(format: Format, detail: Detail) -> Self {
        Self {
            format,
            detail,
            command: Command::Build,
            progress: ProgressBar::hidden(),
            programs: Vec::new(),
            baselines: Vec::new(),
            printed: Ok(()),
        }
    }

    pub fn receive(&mut self, event: Event) {
        match event {
            Event::Started { command, programs } => {
                self.command = command;
                self.progress = progress_bar(command, programs);
            }
            Event::Proving(proof) => self.show_proof(&proof),
            Event::Searching { percent, frames, failures } => {
                let failures = count(failures, "failure");
                self.progress.set_position(100 * self.programs.len() as u64 + u64::from(percent));
                self.progress.set_message(format!("{frames} frames, {failures}"));
            }
            Event::Program(mut program) => {
                name_commands_as_typed(&mut program.verdicts);
                if self.format == Format::Text && self.printed.is_ok() {
                    let previous = self.programs.last();
                    let text = terminal::program(self.command, &program, previous, self.detail);
                    self.printed = self.progress.suspend(|| output::print(&text));
                }
                self.programs.push(*program);
                self.progress.set_position(steps_of(self.command, self.programs.len()));
            }
            Event::Baseline(mut baseline) => {
                name_commands_as_typed(&mut baseline.verdicts);
                self.baselines.push(baseline);
            }
            Event::Finished(_) => self.progress.finish_and_clear(),
            _ => {}
        }
    }

    /// On a terminal it goes beside the bar. A log gets a line for each quarter.
    fn show_proof(&self, progress: &ProofProgress) {
        let ProofProgress { program, routine, purpose, percent, failure, .. } = progress;
        if let Some(failure) = failure {
            self.progress
                .suspend(|| output::print_error(&format!("{program}: {routine} {failure}")));
        }
        let line = format!("{program}: {purpose} {routine}, {percent}%");
        if !self.progress.is_hidden() {
            self.progress.set_message(if *percent < 100 { line } else { String::new() });
        } else if percent % 25 == 0 {
            output::print_error(&line);
        }
    }

    /// Prints the rest of the report, and writes the report files. `root` is the project.
    pub fn finish(
        self,
        summary: Summary,
        root: &Utf8Path,
        to: &[ReportFile],
        files: &ReportFiles,
    ) -> Result<(), Error> {
        let report = Report { summary, programs: self.programs, baselines: self.baselines };
        let render = |format| match format {
            Format::Text => terminal::conclusion(&report, root, self.detail),
            Format::Json => json::render(json::Json(&report)),
            Format::Markdown => markdown::render(&report, root, self.detail),
            Format::Junit => junit::render(&report, root),
            Format::Html => html::render(&report, root),
            Format::Lcov => coverage::lcov(&report),
        };
        let printed = self.printed.and_then(|()| output::print(&render(self.format)));
        to.iter().try_for_each(|file| files.write(&file.path, &render(file.format)))?;
        printed
    }
}

/// Tells the user why a command could not start or go on, and gives the exit status.
pub fn refusal(Error(mut errors): Error, format: Format) -> u8 {
    for diagnostic in &mut errors.0 {
        diagnostic.message = in_typed_form(&diagnostic.message);
        diagnostic.help = diagnostic.help.as_deref().map(in_typed_form);
    }
    output::print_error(&errors.to_string());
    if format == Format::Json {
        // Standard error has the message already, should this fail too.
        let _ = output::print(&json::errors(&errors));
    }
    REFUSED
}

fn progress_bar(command: Command, programs: usize) -> ProgressBar {
    let style = ProgressStyle::with_template(match command {
        Command::Explore => "{prefix:.bold} [{bar:30}] {percent}% {elapsed} {msg}",
        _ => "{prefix:.bold} [{bar:30}] {pos}/{len} {elapsed} {wide_msg}",
    });
    let bar = ProgressBar::new(steps_of(command, programs))
        .with_style(style.expect("the template is valid").progress_chars("=> "))
        .with_prefix(command.name())
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    bar
}

/// How far along the bar so many programs go. A search tells its percentage.
fn steps_of(command: Command, programs: usize) -> u64 {
    programs as u64 * if command == Command::Explore { 100 } else { 1 }
}

fn name_commands_as_typed(verdicts: &mut [Verdict]) {
    for Verdict { message, details, next, .. } in verdicts {
        for text in [message].into_iter().chain(details).chain(next) {
            *text = in_typed_form(text);
        }
    }
}
