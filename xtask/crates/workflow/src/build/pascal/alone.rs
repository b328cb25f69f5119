//! The compiler without a project, as the `pascal` command runs it.

use std::cell::LazyCell;

use camino::{Utf8Path, Utf8PathBuf};
use retro_pascal::{Define, Options, Source};

use super::external::{self, External, Failure};
use super::{PascalAssets, companions, link, meaning, warnings};
use crate::artifact::Sizes;
use crate::build::{
    cartridge::Cartridge,
    includes::{Includes, SourceFile, folder_of},
    linked::{self, Job},
    tokens::Dialect,
};
use crate::ownership::{Custody, InTheWay};
use crate::{Diagnostic, Diagnostics, Project, Reader, files};

/// Each file that goes beside the ROM, with words that are near the top of the compiler's own.
const COMPANIONS: [(&str, &str); 3] = [
    ("asm", "compiled by cargo-retro's NES Pascal"),
    ("cfg", "SHADOW: start = $0200, size = $0100"),
    ("map", "RAM map. Locals that are never in use together"),
];

/// One run of the compiler. Asset paths start from the source's folder.
#[derive(Debug, Clone, Default)]
pub struct PascalJob {
    /// The program.
    pub source: Utf8PathBuf,
    /// The ROM. The `.asm`, `.cfg` and `.map` go beside it.
    pub output: Utf8PathBuf,
    /// The files that it uses.
    pub assets: PascalAssets,
    /// The ca65 source of its `external` routines.
    pub external: Option<String>,
    /// The names that it is given from outside.
    pub defines: Vec<(String, Define)>,
}

/// A ROM that has been written.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PascalRom {
    /// What it takes of the cartridge and of RAM.
    pub sizes: Sizes,
    /// About the program, and about files that were in the way of those that go beside it.
    pub warnings: Vec<Diagnostic>,
}

/// Why there is no ROM. It displays in the form that NES Pascal's users know: `E3005 game.nsp:4:9`.
#[derive(Debug, thiserror::Error)]
#[error("{rendered}")]
pub struct PascalFailure {
    /// The errors, each with its code.
    pub diagnostics: Diagnostics,
    rendered: String,
}

/// Compiles one program and writes its four files. A failure removes those of an earlier run,
/// and a file that the compiler did not write stays.
pub fn compile_pascal(job: &PascalJob) -> Result<PascalRom, PascalFailure> {
    let mut reader = Reader::new("");
    let text = reader.text(&job.source)?;
    let source = SourceFile { path: job.source.clone(), text };
    // An asset's `..` has to lead out of the real folder, not out of a link to it.
    let folder = folder_of(&job.source).join(".");
    let real = dunce::canonicalize(&folder).ok().and_then(|real| real.try_into().ok());
    let folder = real.unwrap_or(folder);
    let input = job.assets.read(&source, job.defines.clone(), &folder, &mut reader);
    let assembly = job.external.as_ref().map(|path| job.assembly(&folder.join(path), &mut reader));
    let assembly = assembly.transpose()?;
    job.check_output(&reader)?;
    let project = LazyCell::new(|| Project::discover(folder_of(&job.output).join(".")).ok());
    let custody = Custody::beside(&job.output, |path| match reader.has_read(path) {
        true => Some(format!("`{}`", job.source)),
        false => project.as_ref()?.reader_of(path),
    });
    custody.remove(|path| job.writes(path) && !reader.has_read(path))?;

    let mut assemble = |job: &Job| linked::assemble(job, &mut Reader::new(""));
    let external = assembly.map(|job| External { job, assemble: &mut assemble });
    let (compiled, external) = external::compile(&input, Options::default(), external)
        .map_err(|failure| PascalFailure::of(failure, &input.source))?;
    let assembled = link(&compiled, job.output.with_extension("asm"))?;
    let mut sizes = Cartridge::parse(&assembled.bytes)?.sizes(&assembled.info.segments);
    meaning::add_sizes(&mut sizes, &compiled);

    // A ROM and the files beside it may be from a run whose ledger is gone.
    let has_unlisted_rom = job.output.exists() && !custody.has_written(&job.output);
    let is_unlisted = |extension| {
        let path = job.output.with_extension(extension);
        let mark = COMPANIONS.iter().find(|(kind, _)| *kind == extension).map(|(_, mark)| mark);
        let text = files::decode(&files::read(&path).unwrap_or_default());
        has_unlisted_rom
            && mark.is_some_and(|mark| text.lines().take(3).any(|line| line.contains(mark)))
            && !custody.has_written(&path)
            && !reader.has_read(&path)
    };
    // A name such as `other.nsp` is a slip, and not the choice of a file to replace.
    let is_rom = job.output.extension().is_some_and(|it| it.eq_ignore_ascii_case("nes"))
        || files::read(&job.output).is_ok_and(|old| old.is_empty() || old.starts_with(b"NES\x1A"));
    let in_the_way = if is_rom { InTheWay::Replace } else { InTheWay::Refuse };
    custody.write(&job.output, &assembled.bytes, in_the_way)?;
    let mut warnings = Vec::from_iter(warnings(&compiled, &input));
    for (extension, text) in companions(compiled) {
        let in_the_way = if is_unlisted(extension) { InTheWay::MoveAside } else { InTheWay::Leave };
        let path = job.output.with_extension(extension);
        warnings.extend(custody.write(&path, text.as_bytes(), in_the_way)?.warning());
    }
    warnings.extend(external.into_iter().flat_map(|external| external.warnings));
    Ok(PascalRom { sizes, warnings })
}

impl PascalJob {
    fn assembly(&self, path: &Utf8Path, reader: &mut Reader) -> Result<Job, Diagnostic> {
        let value = |define| match define {
            Define::Number(number) => number,
            Define::Flag(flag) => flag.into(),
        };
        Ok(Job {
            root: Utf8PathBuf::new(),
            dialect: Dialect::Ca65,
            source: SourceFile { text: reader.text(path)?, path: path.into() },
            includes: Includes { folders: vec![Utf8PathBuf::new()], generated: Vec::new() },
            defines: self.defines.iter().map(|(name, to)| (name.clone(), value(*to))).collect(),
            linker_config: None,
        })
    }

    fn check_output(&self, reader: &Reader) -> Result<(), Diagnostic> {
        let output = &self.output;
        let extension = output.extension().unwrap_or_default();
        let message = if COMPANIONS.iter().any(|(it, _)| it.eq_ignore_ascii_case(extension)) {
            format!("`{output}` would be written twice; call the ROM .nes")
        } else if reader.has_read(output) {
            format!("writing `{output}` would replace an input")
        } else {
            return Ok(());
        };
        Err(Diagnostic::error(message))
    }

    fn writes(&self, path: &Utf8Path) -> bool {
        path == self.output
            || COMPANIONS.iter().any(|(extension, _)| path == self.output.with_extension(extension))
    }
}

impl PascalFailure {
    fn of(failure: Failure, source: &Source) -> Self {
        match failure {
            Failure::Pascal(errors) => Self {
                rendered: retro_pascal::Diagnostic::render_all(&errors, source),
                diagnostics: Diagnostics(errors.iter().map(|error| error.placed(source)).collect()),
            },
            Failure::Assembly(diagnostics) => {
                Self { rendered: diagnostics.to_string(), diagnostics }
            }
        }
    }
}

/// Trouble with a file is E6001, which has no position.
impl From<Diagnostic> for PascalFailure {
    fn from(mut error: Diagnostic) -> Self {
        let code = error.code.get_or_insert_with(|| "E6001".into());
        let help = error.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
        Self { rendered: format!("{code}: {}{help}", error.message), diagnostics: error.into() }
    }
}
