//! The linked assembler, asm198x, with a guard for each thing that it would get silently wrong.

mod ca65;
mod config;
mod hazards;
mod limits;
mod loader;
mod names;
mod operands;
mod records;

use asm198x::{AsmError, AssemblyResult, MultiFileError, PasmoNextOptions};
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::{
    describe::DebugInfo,
    includes::{Includes, SourceFile},
    tokens::Dialect,
};
use crate::{Diagnostic, Diagnostics, Place, Reader, artifact::Tool, isolation};
use loader::{Loader, Rewrites};

/// The version that Cargo.toml pins.
const VERSION: &str = "0.0.73";

/// Everything needed to assemble one program, in this process or another.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Job {
    pub root: Utf8PathBuf,
    pub dialect: Dialect,
    pub source: SourceFile,
    pub includes: Includes,
    pub defines: Vec<(String, i32)>,
    /// For ca65 only.
    pub linker_config: Option<SourceFile>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Assembled {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Where Z80 code loads.
    pub origin: u16,
    /// The operand of `end`.
    pub start: Option<u16>,
    pub info: DebugInfo,
    pub warnings: Vec<Diagnostic>,
    /// What assembled, but not into what was meant.
    pub hazards: Vec<Diagnostic>,
}

type Outcome = (Result<Assembled, Diagnostic>, Reader);

pub(super) fn tool() -> Tool {
    Tool { name: "asm198x".into(), version: VERSION.into() }
}

/// Assembles a user's text, and looks for hazards in it.
pub(super) fn assemble(job: &Job, reader: &mut Reader) -> Result<Assembled, Diagnostics> {
    let mut assembled = isolate(job, Rewrites::new(), reader)?;
    let again = |rewrites| Some(isolate(job, rewrites, reader).ok()?.bytes);
    assembled.hazards = match job.dialect {
        Dialect::Pasmo => hazards::find(&assembled, again),
        Dialect::Ca65 => Vec::from_iter(ca65::moved_labels(&assembled, again)),
        Dialect::Sjasmplus => Vec::new(),
    };
    Ok(assembled)
}

/// One run of the assembler, behind the isolation hook if there is one.
fn isolate(job: &Job, rewrites: Rewrites, reader: &mut Reader) -> Result<Assembled, Diagnostic> {
    let (result, read) = match isolation::hook() {
        None => job.run(rewrites),
        Some(hook) => postcard::to_stdvec(&(job, rewrites))
            .map_err(|error| error.to_string())
            .and_then(|request| hook(&request))
            .and_then(|reply| postcard::from_bytes(&reply).map_err(|error| error.to_string()))
            .map_err(|message| Diagnostic::error(message).at(Place::file(&job.source.path)))?,
    };
    reader.absorb(read);
    result
}

/// The far side of the isolation hook. A request that cannot be read gets an empty reply.
pub(crate) fn serve(request: &[u8]) -> Vec<u8> {
    let reply = |(job, rewrites): (Job, _)| postcard::to_stdvec(&job.run(rewrites));
    postcard::from_bytes(request).and_then(reply).unwrap_or_default()
}

/// Assembles the Pascal compiler's output, which needs none of the guards.
pub(super) fn assemble_generated(
    source: SourceFile,
    config: SourceFile,
) -> Result<Assembled, Diagnostic> {
    let nothing = asm198x::source::MemoryLoader::new();
    let path = source.path.as_str();
    match link(&source.text, path, &nothing, &config::simplify(&config)?) {
        Ok(result) => Ok(records::read(result, vec![source])),
        Err(failure) => {
            let place = Place::line(path, &source.text, failure.error.line as u32);
            Err(Diagnostic::error(failure.error.message).at(place))
        }
    }
}

impl Job {
    fn run(&self, rewrites: Rewrites) -> Outcome {
        let loader = Loader::new(self, rewrites);
        (self.assemble(&loader), loader.into_reader())
    }

    fn assemble(&self, loader: &Loader) -> Result<Assembled, Diagnostic> {
        let (name, text) = loader.root()?;
        let result = match (&self.linker_config, self.dialect) {
            (Some(config), _) => link(&text, &name, loader, &config::simplify(config)?),
            (None, Dialect::Sjasmplus) => asm198x::assemble_sjasmplus_files(&text, &name, loader),
            (None, _) => {
                let define = |(name, value): &(String, i32)| {
                    format!("{}={}", names::disguise(name), *value as u16)
                };
                let predefined = self.defines.iter().map(define).collect();
                let options = PasmoNextOptions { predefined, ..Default::default() };
                asm198x::assemble_pasmo_files_with(&text, &name, loader, false, &options)
            }
        };
        let result = result.map_err(|failure| {
            self.explain(&failure.error, &loader.files(&failure.source_map.file_table()), loader)
        })?;
        let files = loader.files(&result.files);
        Ok(records::read(result, files))
    }

    fn explain(&self, error: &AsmError, files: &[SourceFile], loader: &Loader) -> Diagnostic {
        let span = error.span.as_ref();
        let (file, line) = span.map_or((0, error.line as u32), |span| (span.file.0, span.line));
        let mut place = match files.get(file as usize).filter(|_| line > 0) {
            Some(file) => Place::line(&file.path, &file.text, line),
            None => Place::file(&self.source.path),
        };
        if let Some(failure) = loader.failure_behind(&error.message) {
            return failure.or_at(place);
        }
        if let Some(column) = span.map(|span| span.col).filter(|column| *column > place.column) {
            let width = (place.column + place.width).saturating_sub(column);
            place = place.columns(column, width);
        }
        let mut message = loader.restore(&error.message);
        for frame in span.iter().flat_map(|span| &span.expansion_frames).take(3) {
            if let Some(file) = files.get(frame.invoked_at.file.0 as usize) {
                let (name, line) = (names::reveal(&frame.macro_name), frame.invoked_at.line);
                message += &format!("\nin the macro `{name}`, used at {}:{line}", file.path);
            }
        }
        let help = match self.dialect {
            Dialect::Ca65 => Some(ca65::OR_USE_REAL),
            _ => message.contains("by zero").then_some("a divisor has to be defined above its use"),
        };
        Diagnostic { help: help.map(Into::into), ..Diagnostic::error(message).at(place) }
    }
}

fn link(
    text: &str,
    name: &str,
    loader: &dyn asm198x::source::SourceLoader,
    config: &str,
) -> Result<AssemblyResult, MultiFileError> {
    // Only the debug form reports constants, and `score = $10` is a common way to make a variable.
    let (mut result, debug) =
        asm198x::assemble_ca65_files_debug_with_config(text, name, loader, config)?;
    let is_constant = |kind: &_| matches!(kind, asm198x::debug198x::SymbolKind::Const { .. });
    result.debug.symbols = debug.symbols.into_iter().filter(|s| is_constant(&s.kind)).collect();
    Ok(result)
}
