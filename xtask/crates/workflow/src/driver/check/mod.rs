//! `check`: a first verdict on an image that no manifest names.
//!
//! It writes the manifest in memory, and does with it what `verify` does, so the manifest that it
//! offers is one that has just been tried. The outputs go to a scratch folder.

mod draft;
mod neighbours;

use std::io::Write;

use camino::{Utf8Path, Utf8PathBuf};
use retro_machines::Boot;
use tempfile::TempDir;

use self::draft::Draft;
use super::job::{Checks, Job, Measure};
use super::parallel::Delivery;
use super::{Sink, Stream};
use crate::event::{Check, Command, Finding, ProgramReport, Proposal, Summary, Verdict};
use crate::manifest::extension;
use crate::ownership::{Custody, Group, InTheWay, check_named};
use crate::{Diagnostic, Diagnostics, Machine, Program, Project, Target, files};

/// What [`check`] would otherwise choose by itself.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// The name of the machine. The default is the first that the image suits.
    pub machine: Option<String>,
    /// The PNG file for the last picture. The default is a new file in the temporary folder.
    pub output: Option<Utf8PathBuf>,
}

/// An image that is ready for [`check`], with the symbol files that lie beside it.
pub struct Trial {
    /// The folder whose `targets/` the manifest is meant for.
    root: Utf8PathBuf,
    bytes: Vec<u8>,
    /// Has the first machine, and every file that may hold symbols.
    draft: Draft,
    other_machines: Vec<Machine>,
    output: Option<Utf8PathBuf>,
    scratch: TempDir,
}

/// Plays an image with the usual buttons, and reports its faults, its costs and a manifest for it.
pub fn check(trial: &Trial, sink: Sink) -> Result<Summary, Diagnostics> {
    let mut stream = Stream::start(Command::Check, 1, sink);
    let (mut draft, mut others) = (trial.draft.clone(), trial.other_machines.clone());
    let mut reasons = Vec::new();
    let mut move_on = |draft: &mut Draft, next: Machine, why: &str| {
        let refused = std::mem::replace(&mut draft.machine, next);
        draft.symbols.clone_from(&trial.draft.symbols);
        let reason = format!("it is not for {refused}, so it ran on {next}");
        reasons.push(Verdict::note(Check::Load, reason).with_detail(why));
    };
    others.retain(|other| trial.objection(*other).is_none());
    if let Some(why) = trial.objection(draft.machine).filter(|_| !others.is_empty()) {
        move_on(&mut draft, others.remove(0), &why);
    }
    let (project, mut report) = loop {
        let (project, report) = trial.verify(&mut draft)?;
        // No other failure is a reason to change: a PAL console's longer VBlank would hide the
        // fault of an NTSC game.
        let refusal = report.failures().find(|it| it.finding == Finding::WrongModel);
        match refusal.filter(|_| !others.is_empty()).map(|it| it.message.clone()) {
            Some(why) => move_on(&mut draft, others.remove(0), &why),
            None => break (project, report),
        }
    };
    report.verdicts.splice(..0, reasons);
    let was_stopped = report.failures().any(|failure| failure.check == Check::Arrival);
    report.verdicts.extend(others.iter().filter(|_| was_stopped).map(|other| {
        Verdict::note(Check::Load, "an image does not always show which model it is for")
            .with_next(format!("if it is for {other}, pass `--machine {other}`"))
    }));
    // The user has no such file yet, so its lines would tell them nothing.
    for verdict in &mut report.verdicts {
        verdict.place.take_if(|place| place.file == draft.path());
    }
    if let Some(costs) = &mut report.costs {
        costs.metrics.retain(|_, amount| amount.is_some());
    }
    if let Err(error) = trial.keep_picture(&project, &mut report) {
        report.verdicts.push(Verdict::of_diagnostic(Check::Output, &error));
    }
    if let Some(output) = &mut report.output {
        output.path.clone_from(&draft.source);
        report.manifest = Some(Proposal {
            path: draft.path(),
            text: draft.text(),
            machine: draft.machine.to_string(),
            symbols: draft.symbols,
        });
    }
    stream.program(report);
    Ok(stream.finish())
}

impl Trial {
    /// The manifest is for the project that holds the current folder, or else for that folder.
    pub fn new(image: impl AsRef<Utf8Path>, options: &CheckOptions) -> Result<Self, Diagnostics> {
        let image = image.as_ref();
        let bytes = files::read(image)
            .map_err(|error| Diagnostic::error(format!("cannot read `{image}`: {error}")))?;
        let mut other_machines = machines_for(image, options.machine.as_deref())?;
        let here = files::resolve(&files::absolute(".".as_ref())?);
        let root = Project::find_root(&here).unwrap_or_else(|_| here.clone());
        let source = from_root(&root, &here, image);
        let draft = Draft {
            name: draft::free_name(&root, image),
            machine: other_machines.remove(0),
            symbols: neighbours::symbol_files(&root, &source),
            source,
        };
        let output = options.output.as_deref().map(|path| picture_path(&root, path)).transpose()?;
        let scratch = tempfile::tempdir().map_err(no_scratch)?;
        Ok(Self { root, bytes, draft, other_machines, output, scratch })
    }

    /// A project that reads all that the check may read, for [`crate::ReportFiles`].
    pub fn project(&self) -> Result<Project, Diagnostics> {
        self.open(&self.draft)
    }

    /// Why the image is not for this machine, if it says so itself.
    fn objection(&self, machine: Machine) -> Option<String> {
        let extension = &extension(self.draft.source.as_str());
        machine.objection(&Boot { extension, ..Boot::new(&self.bytes) })
    }

    fn open(&self, draft: &Draft) -> Result<Project, Diagnostics> {
        let scratch = <&Utf8Path>::try_from(self.scratch.path())
            .map_err(|error| no_scratch(error.into_io_error()))?;
        let target = Target::parse(&self.root, &draft.path(), &draft.text())?;
        Ok(Project::of(self.root.clone(), vec![target]).with_build_dir(scratch).without_cache())
    }

    /// Also takes out of the draft the symbol files that do not fit the image.
    fn verify(&self, draft: &mut Draft) -> Result<(Project, ProgramReport), Diagnostics> {
        let left_out = self.drop_misfits(draft)?;
        let project = self.open(draft)?;
        let mut report = ProgramReport::default();
        Job::new(&project, &[only_program(&project)], Measure::Everything, Checks::AllButEvidence)
            .each(|delivery| {
                if let Delivery::Result((_, done)) = delivery {
                    report = done.report;
                }
            });
        report.verdicts.extend(left_out);
        Ok((project, report))
    }

    /// Nobody named these files, so one that is stale or holds something else only gets a note.
    fn drop_misfits(&self, draft: &mut Draft) -> Result<Vec<Verdict>, Diagnostics> {
        let objection = |draft: &Draft| -> Result<Option<Diagnostic>, Diagnostics> {
            let project = self.open(draft)?;
            let errors = crate::build(&project, only_program(&project)).err();
            Ok(errors.and_then(|errors| errors.0.into_iter().next()))
        };
        let mut notes = Vec::new();
        if draft.symbols.is_empty() || objection(draft)?.is_none() {
            return Ok(notes);
        }
        let found = std::mem::take(&mut draft.symbols);
        if objection(draft)?.is_some() {
            return Ok(notes);
        }
        for path in found {
            draft.symbols.push(path.clone());
            if let Some(error) = objection(draft)? {
                draft.symbols.pop();
                let note = Verdict::note(Check::Build, format!("`{path}` is not used for symbols"));
                notes.push(note.with_details(error.message.lines().map(str::to_owned)));
            }
        }
        Ok(notes)
    }

    /// Moves the picture out of the scratch folder.
    fn keep_picture(
        &self,
        project: &Project,
        report: &mut ProgramReport,
    ) -> Result<(), Diagnostic> {
        let Some(run) = report.runs.first_mut() else { return Ok(()) };
        let Some(mut picture) = std::mem::take(&mut run.captures).pop() else { return Ok(()) };
        let png = files::read(&project.root().join(&picture.path)).map_err(no_scratch)?;
        let path = match &self.output {
            Some(path) => {
                let custody = Custody::of(project, only_program(project), Group::Screenshots);
                custody.write(path, &png, InTheWay::Replace)?;
                path.clone()
            }
            None => new_temporary_picture(&self.draft.name, &png).map_err(no_scratch)?,
        };
        picture.path = project.relative(&path);
        run.captures.push(picture);
        Ok(())
    }
}

/// Never empty.
fn machines_for(image: &Utf8Path, named: Option<&str>) -> Result<Vec<Machine>, Diagnostic> {
    let kind = extension(image.as_str());
    let takers = || Machine::all().filter(|machine| machine.images.contains(&kind.as_str()));
    if takers().next().is_none() {
        let kinds: indexmap::IndexSet<_> = Machine::all().flat_map(|it| it.images).collect();
        let kinds = crate::wording::joined(kinds.iter().map(|kind| format!(".{kind}")), ", ");
        return Err(Diagnostic::error(format!("`{image}` is not named like an image"))
            .with_help(format!("build the program, and check the file that it makes: {kinds}")));
    }
    let is_wanted = |it: &Machine| named.is_none_or(|name| name.eq_ignore_ascii_case(it.name));
    let machines: Vec<_> = takers().filter(is_wanted).collect();
    match named {
        Some(name) if machines.is_empty() => {
            Err(Diagnostic::error(format!("`{name}` is not a machine that runs `{image}`"))
                .with_help(format!("choose from: {}", crate::wording::joined(takers(), ", "))))
        }
        _ => Ok(machines),
    }
}

/// A path that was typed in `here`, as a manifest in `root` has to spell it.
fn from_root(root: &Utf8Path, here: &Utf8Path, typed: &Utf8Path) -> Utf8PathBuf {
    let inside = |path: &Utf8Path| files::normalise(path.strip_prefix(root).unwrap_or(path));
    let short = inside(&inside(here).join(typed));
    // After a link, `..` does not lead where the text says.
    let is_same = files::resolve(&root.join(&short)) == files::resolve(&here.join(typed));
    if is_same { short } else { inside(&files::resolve(&here.join(typed))) }
}

fn picture_path(root: &Utf8Path, path: &Utf8Path) -> Result<Utf8PathBuf, Diagnostic> {
    if extension(path.as_str()) != "png" {
        return Err(Diagnostic::error(format!("`{path}` has to end in .png")));
    }
    let path = files::absolute(path)?;
    let project = Project::discover(root).unwrap_or_else(|_| Project::of(root.into(), Vec::new()));
    check_named(&project, &path).map(|()| path)
}

fn new_temporary_picture(name: &str, png: &[u8]) -> std::io::Result<Utf8PathBuf> {
    let mut file =
        tempfile::Builder::new().prefix(&format!("{name}-")).suffix(".png").tempfile()?;
    file.write_all(png)?;
    Utf8PathBuf::try_from(file.keep()?.1).map_err(|error| error.into_io_error())
}

fn only_program(project: &Project) -> &Program {
    project.programs().next().expect("a draft has a program")
}

fn no_scratch(error: std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot work in `{}`: {error}", std::env::temp_dir().display()))
}
