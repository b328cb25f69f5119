//! `init`: starts a project from the files in `templates/`.

use std::{env, fs, io::Write};

use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueEnum;
use retro_workflow::{
    Diagnostic, Project, Selection,
    driver::{self, BenchOptions},
    event::Event,
    normalise_path,
};
use serde_json::json;

use crate::{
    error::{Error, Outcome, PASSED},
    invocation::typed_name,
    output::{self, text::printable},
    report::{Format, json},
};

const MANIFEST: &str = "targets/game.toml";
const GITIGNORE: &str = ".gitignore";
const WORKFLOW: &str = ".github/workflows/retro.yml";
/// The name that the templates' manifests give.
const BASELINE: &str = "v1";
/// What this tool was built from. It is empty for sources that came without their history.
const COMMIT: &str = env!("CARGO_RETRO_COMMIT");

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder; it is made if need be
    #[arg(value_name = "DIR", default_value = ".")]
    folder: Utf8PathBuf,
    /// The machine, or the machine and the language
    #[arg(long, value_enum, ignore_case = true)]
    machine: Machine,
    /// [default: asm on the Spectrum, pascal on the NES]
    #[arg(long, visible_alias = "lang", value_enum, ignore_case = true)]
    language: Option<Language>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Machine {
    #[value(name = "zx-spectrum-48k", alias = "spectrum")]
    Spectrum,
    #[value(name = "zx-spectrum-128k")]
    Spectrum128,
    #[value(name = "nes-ntsc", alias = "nes")]
    Nes,
    NesPal,
    SpectrumAsm,
    SpectrumBasic,
    NesPascal,
    NesAsm,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    #[value(alias = "assembly")]
    Asm,
    Basic,
    Pascal,
}

struct File {
    path: Utf8PathBuf,
    content: Vec<u8>,
}

pub fn run(args: Args, format: Format) -> Outcome {
    format.require_one_of(&[Format::Text, Format::Json])?;
    let Args { folder, machine, language } = args;
    let mut new_files = Vec::from(template(machine, language)?);
    new_files.push(baseline(&new_files)?);

    // A link that leads nowhere is a file too.
    let exists = |file: &File| folder.join(&file.path).symlink_metadata().is_ok();
    if let Some(file) = new_files.iter().find(|file| exists(file)) {
        let message = format!("`{}` already exists; nothing was written", folder.join(&file.path));
        return Err(Error::usage(message, "choose another folder, or move that file away"));
    }
    // A project works without these, so a repository's own are no obstacle.
    let (kept, missing): (Vec<_>, Vec<_>) = repository_files().into_iter().partition(exists);
    new_files.extend(missing);
    create_all(&folder, &new_files)?;

    let paths = |files: &[File]| -> Vec<_> {
        files.iter().map(|file| normalise_path(folder.join(&file.path))).collect()
    };
    let (created, kept) = (paths(&new_files), paths(&kept));
    output::print(&match format {
        Format::Json => json::render(json!({ "created": created, "kept": kept })),
        _ => account(&folder, &created, &kept),
    })?;
    Ok(PASSED)
}

fn template(machine: Machine, language: Option<Language>) -> Result<[File; 2], Error> {
    let for_model = |manifest: &str| match machine {
        Machine::Spectrum128 => manifest.replacen("zx-spectrum-48k", "zx-spectrum-128k", 1),
        Machine::NesPal => manifest.replacen("nes-ntsc", "nes-pal", 1),
        _ => manifest.to_owned(),
    };
    macro_rules! files {
        ($kind:literal, $source:literal) => {
            Ok([
                File::new(
                    MANIFEST,
                    &for_model(include_str!(concat!("../../templates/", $kind, "/game.toml"))),
                ),
                File::new(
                    concat!("src/", $source),
                    include_str!(concat!("../../templates/", $kind, "/", $source)),
                ),
            ])
        };
    }
    use {Language::*, Machine::*};
    match (machine, language) {
        (Spectrum | Spectrum128 | SpectrumAsm, None | Some(Asm)) => {
            files!("spectrum-asm", "game.asm")
        }
        (Spectrum | Spectrum128 | SpectrumBasic, None | Some(Basic)) => {
            files!("spectrum-basic", "game.bas")
        }
        (Nes | NesPal | NesPascal, None | Some(Pascal)) => files!("nes-pascal", "game.nsp"),
        (Nes | NesPal | NesAsm, None | Some(Asm)) => files!("nes-asm", "game.s"),
        _ => Err(Error::usage(
            "that language does not go with that machine",
            "a Spectrum takes asm or basic, and a NES takes pascal or asm",
        )),
    }
}

fn repository_files() -> [File; 2] {
    let revision = if COMMIT.is_empty() { "${{ vars.CARGO_RETRO_REV }}" } else { COMMIT };
    let workflow = include_str!("../../templates/common/retro.yml");
    let workflow = workflow.replace("@REVISION@", revision);
    [
        File::new(GITIGNORE, include_str!("../../templates/common/gitignore")),
        File::new(WORKFLOW, &workflow),
    ]
}

/// Measures the template in a scratch project, so that the user's folder gets new files only.
fn baseline(template: &[File]) -> Result<File, Error> {
    let scratch = tempfile::tempdir()
        .map_err(|error| Error::io("write in", env::temp_dir().display(), error))?;
    let root = <&Utf8Path>::try_from(scratch.path())
        .map_err(|error| Error::io("use", scratch.path().display(), error.into_io_error()))?;
    create_all(root, template)?;

    let mut options = BenchOptions::default();
    options.record = Some(BASELINE.to_owned());
    let mut failures = Vec::new();
    driver::bench(&Project::discover(root)?, &Selection::default(), &options, &mut |event| {
        if let Event::Program(program) = event {
            failures.extend(program.failures().map(|failure| failure.message.clone()));
        }
    })?;
    if let Some(failure) = failures.first() {
        return Err(Diagnostic::error(format!("cannot measure the new project: {failure}")).into());
    }
    let path = Utf8PathBuf::from(format!("verification/baselines/{BASELINE}.toml"));
    let content = fs::read(root.join(&path)).map_err(|error| Error::io("read", &path, error))?;
    Ok(File { path, content })
}

/// Creates all of the files or none.
fn create_all(folder: &Utf8Path, files: &[File]) -> Result<(), Error> {
    let mut created = Vec::new();
    for file in files {
        let path = folder.join(&file.path);
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| {
            let mut new = fs::File::create_new(&path)?;
            created.push(path.clone());
            new.write_all(&file.content)
        });
        if let Err(error) = written {
            for path in &created {
                fs::remove_file(path).map_err(|error| Error::io("remove", path, error))?;
            }
            return Err(Error::io("create", path, error));
        }
    }
    Ok(())
}

fn account(folder: &Utf8Path, created: &[Utf8PathBuf], kept: &[Utf8PathBuf]) -> String {
    let mut lines: Vec<_> = created.iter().map(|path| format!("created {path}")).collect();
    lines.extend(kept.iter().map(|path| format!("kept    {path}, which was there already")));
    if kept.iter().any(|path| path.ends_with(GITIGNORE)) {
        lines.push(format!("Add `/build/` to {GITIGNORE}, unless it is there."));
    }
    if created.iter().any(|path| path.ends_with(WORKFLOW)) {
        lines.push("The workflow needs the repository variable CARGO_RETRO_GIT.".to_owned());
        if COMMIT.is_empty() {
            lines.push("It also needs CARGO_RETRO_REV, the commit of the tool.".to_owned());
        }
    }
    let place = if folder == "." { String::new() } else { format!(", in {folder}") };
    lines.push(format!("Next{place}: `{} verify`", typed_name()));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

impl File {
    fn new(path: &str, text: &str) -> Self {
        Self { path: path.into(), content: text.into() }
    }
}
