//! The one rule for outputs: a file is replaced or removed only if the tool wrote it and it has not
//! changed since, or if the user named that very file as an output and nothing reads it.
//!
//! Baselines and evidence are committed, so they carry their own proof of who wrote them.

mod discard;
mod held;
mod ledger;
mod lock;
mod named;

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

pub(crate) use self::held::Held;
use self::ledger::Ledger;
pub(crate) use self::lock::Lock;
pub use self::named::ReportFiles;
pub(crate) use self::named::check_named;
use crate::{Diagnostic, Program, Project, files};

/// Under the build folder.
const LEDGERS: &str = ".written";

/// Says what reads a file, if anything does.
type ReaderOf<'a> = Box<dyn Fn(&Utf8Path) -> Option<String> + 'a>;

/// A group of outputs, with the ledger of those that the tool has written.
pub(crate) struct Custody<'a> {
    ledger: Utf8PathBuf,
    /// The ledger's paths, and those in messages, start here.
    base: Utf8PathBuf,
    reader_of: ReaderOf<'a>,
    /// Whether a file of ours stays too while something reads it. One program may build on
    /// another's image, but a picture that is expected must not follow what it checks.
    spares_inputs: bool,
}

/// The groups of a program's files under `build/`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Group {
    Outputs,
    Includes,
    Captures,
    Screenshots,
    Findings,
}

/// What to do about a file that is not known to be ours, where an output has to go.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum InTheWay {
    Refuse,
    /// Do without the output.
    Leave,
    /// Keep it under another name, unless something reads it.
    MoveAside,
    /// The user named this very file. Replace it, unless something reads it.
    Replace,
}

/// What came of writing a file. The warnings are for the user.
pub(crate) enum Outcome {
    Written,
    MovedAside(Diagnostic),
    Left(Diagnostic),
}

#[derive(PartialEq)]
enum Standing {
    /// Absent, or an output that a crash has left empty.
    Vacant,
    Ours,
    Foreign,
}

impl<'a> Custody<'a> {
    pub fn of(project: &'a Project, program: &Program, group: Group) -> Self {
        let name = format!("{LEDGERS}/{}.{}", program.id(), group.extension());
        Self {
            ledger: project.build_dir().join(name),
            base: project.root().into(),
            reader_of: Box::new(|path| project.reader_of(path)),
            spares_inputs: matches!(group, Group::Captures | Group::Screenshots),
        }
    }

    /// For `output` and the files of its stem, where there may be no project.
    pub fn beside(output: &Utf8Path, reader_of: impl Fn(&Utf8Path) -> Option<String> + 'a) -> Self {
        let stem = output.file_stem().unwrap_or_default();
        Self {
            ledger: output.with_file_name(format!(".{stem}{LEDGERS}")),
            base: output.parent().unwrap_or(output).into(),
            reader_of: Box::new(reader_of),
            spares_inputs: false,
        }
    }

    /// For a project that could not be opened, so that only files of ours can be judged.
    fn unopened(root: &Utf8Path, ledger: Utf8PathBuf) -> Self {
        let reader_of = Box::new(|_: &Utf8Path| Some("the project, perhaps".into()));
        Self { ledger, base: root.into(), reader_of, spares_inputs: false }
    }

    /// The outputs of every program that `target` has ever had.
    pub fn of_target(root: &Utf8Path, build_dir: &Utf8Path, target: &str) -> Vec<Self> {
        let ledgers = build_dir.join(LEDGERS).join(target).read_dir_utf8();
        let ledgers = ledgers.into_iter().flatten().flatten().map(|entry| entry.into_path());
        ledgers
            .filter(|ledger| ledger.extension() == Some(Group::Outputs.extension()))
            .map(|ledger| Self::unopened(root, ledger))
            .collect()
    }

    /// Whether the tool has written a file at this path, whatever became of it.
    pub fn has_written(&self, path: &Utf8Path) -> bool {
        let ledger = Ledger::open_existing(&self.ledger, &self.base);
        ledger.is_ok_and(|ledger| ledger.is_some_and(|ledger| ledger.mentions(path)))
    }

    /// Writes a file in one step, if the rule lets it.
    pub fn write(
        &self,
        path: &Utf8Path,
        bytes: &[u8],
        in_the_way: InTheWay,
    ) -> Result<Outcome, Diagnostic> {
        let mut ledger = Ledger::open(&self.ledger, &self.base)?;
        let is_right = || files::read(path).is_ok_and(|old| old == bytes);
        let outcome = match standing(&ledger, path) {
            Standing::Vacant => Outcome::Written,
            Standing::Ours if !self.spares_inputs => Outcome::Written,
            // The user's own copy of these bytes stays theirs while something reads it.
            _ if is_right() && (self.reader_of)(path).is_some() => return Ok(Outcome::Written),
            Standing::Foreign if is_right() && !path.is_symlink() => Outcome::Written,
            Standing::Ours => self.make_way(path, InTheWay::Replace)?,
            Standing::Foreign => self.make_way(path, in_the_way)?,
        };
        if !matches!(outcome, Outcome::Left(_)) {
            ledger.enter(path, bytes, || files::write_atomic(path, bytes))?;
        }
        Ok(outcome)
    }

    /// Removes the files of ours that `is_stale` picks.
    pub fn remove(&self, is_stale: impl Fn(&Utf8Path) -> bool) -> Result<(), Diagnostic> {
        let Some(mut ledger) = Ledger::open_existing(&self.ledger, &self.base)? else {
            return Ok(());
        };
        let mut stale = ledger.paths();
        stale.retain(|path| {
            is_stale(path)
                && standing(&ledger, path) != Standing::Foreign
                && !(self.spares_inputs && (self.reader_of)(path).is_some())
        });
        stale.iter().try_for_each(|path| files::remove(path))?;
        ledger.forget(&stale)
    }

    /// Deals with a file that the ledger does not let us replace.
    pub fn make_way(&self, path: &Utf8Path, in_the_way: InTheWay) -> Result<Outcome, Diagnostic> {
        let shown = self.shown(path);
        let foreign = "this tool did not write it, or it has changed since";
        match in_the_way {
            InTheWay::Leave => Ok(Outcome::Left(
                Diagnostic::warning(format!("`{shown}` is left as it is: {foreign}"))
                    .with_help("move it or delete it, and the tool will write its own"),
            )),
            InTheWay::Refuse => {
                check_unread(&shown, (self.reader_of)(path))?;
                Err(Diagnostic::error(format!("`{shown}` is in the way: {foreign}"))
                    .with_help("move it or delete it"))
            }
            InTheWay::Replace => {
                check_unread(&shown, (self.reader_of)(path))?;
                match fs::metadata(path) {
                    Ok(metadata) if !metadata.is_file() => Err(Diagnostic::error(format!(
                        "cannot write `{shown}`: it is not an ordinary file"
                    ))),
                    _ => Ok(Outcome::Written),
                }
            }
            InTheWay::MoveAside => {
                check_unread(&shown, (self.reader_of)(path))?;
                let names = (1..).map(|number| Utf8PathBuf::from(format!("{path}.kept-{number}")));
                let mut vacant = names.filter(|name| name.symlink_metadata().is_err());
                let kept = vacant.next().expect("the names never end");
                files::rename(path, &kept)?;
                let message = format!("`{shown}` is kept as `{}`: {foreign}", self.shown(&kept));
                Ok(Outcome::MovedAside(Diagnostic::warning(message)))
            }
        }
    }

    fn shown(&self, path: &Utf8Path) -> Utf8PathBuf {
        let inside = path.strip_prefix(&self.base).ok().filter(|_| self.base.is_absolute());
        files::normalise(inside.unwrap_or(path))
    }
}

impl Group {
    fn extension(self) -> &'static str {
        match self {
            Self::Outputs => "outputs",
            Self::Includes => "includes",
            Self::Captures => "captures",
            Self::Screenshots => "screenshots",
            Self::Findings => "findings",
        }
    }
}

impl Outcome {
    pub fn warning(self) -> Option<Diagnostic> {
        match self {
            Self::Written => None,
            Self::MovedAside(warning) | Self::Left(warning) => Some(warning),
        }
    }
}

fn standing(ledger: &Ledger, path: &Utf8Path) -> Standing {
    match path.symlink_metadata() {
        // If it is there after all, writing it will say what is wrong.
        Err(_) => Standing::Vacant,
        Ok(metadata) if !metadata.is_file() => Standing::Foreign,
        Ok(metadata) if metadata.len() == 0 && ledger.mentions(path) => Standing::Vacant,
        Ok(_) if ledger.vouches_for(path) => Standing::Ours,
        Ok(_) => Standing::Foreign,
    }
}

fn check_unread(shown: &Utf8Path, reader: Option<String>) -> Result<(), Diagnostic> {
    let Some(reader) = reader else { return Ok(()) };
    Err(Diagnostic::error(format!("writing `{shown}` would replace an input of {reader}"))
        .with_help("move that file, or give the output another name"))
}
