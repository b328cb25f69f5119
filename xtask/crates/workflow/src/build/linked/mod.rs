//! The linked assembler, asm198x, with a guard for each thing that it would get silently wrong.
//!
//! Nothing outside this module knows the library. A [`Job`] goes in, and out come the bytes that
//! pasmo, sjasmplus or ca65 would make, or a refusal in terms of the user's own source.

mod addressing;
mod assembler;
mod ca65;
mod config;
mod expansion;
mod guards;
mod hazards;
pub(crate) mod hook;
mod later_names;
mod limits;
mod loader;
mod messages;
mod names;
mod operands;
mod records;
mod shifts;
mod sizes;
mod sjasmplus;
mod sources;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::{
    describe::DebugInfo,
    includes::{Includes, SourceFile},
    tokens::Dialect,
};
use crate::{Diagnostic, Diagnostics, Place, Reader, artifact::Tool};

/// The version that Cargo.toml pins.
const VERSION: &str = "0.0.73";
const MAX_HAZARDS: usize = 20;

/// What assembled, but not into what was meant, and the line that it is on.
type Hazard = (sources::At, Diagnostic);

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
    /// The image that the source saved, which stands in for any that we would make.
    pub saved: Option<Saved>,
    pub info: DebugInfo,
    pub warnings: Vec<Diagnostic>,
    /// What assembled, but not into what was meant.
    pub hazards: Vec<Diagnostic>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Saved {
    /// Behind sjasmplus's own loader.
    Tape(Vec<u8>),
    /// With a loader that the source wrote.
    LaidOut(Vec<u8>),
    /// With the number of bytes that the source made.
    Snapshot(Vec<u8>, u32),
}

pub(super) fn tool() -> Tool {
    Tool { name: "asm198x".into(), version: VERSION.into() }
}

/// Assembles a user's text and looks for hazards in it, behind the isolation hook if there is one.
pub(super) fn assemble(job: &Job, reader: &mut Reader) -> Result<Assembled, Diagnostics> {
    let (result, read) = match hook::installed() {
        None => guards::assemble(job, &|_| {}),
        Some(hook) => postcard::to_stdvec(job)
            .map_err(|error| error.to_string())
            .and_then(|request| hook(&request))
            .and_then(|reply| postcard::from_bytes(&reply).map_err(|error| error.to_string()))
            .map_err(|message| Diagnostic::error(message).at(Place::file(&job.source.path)))?,
    };
    reader.absorb(read);
    Ok(result?)
}

/// The far side of the isolation hook. A request that cannot be read gets an empty reply.
pub(crate) fn serve(request: &[u8], before_run: &dyn Fn(usize)) -> Vec<u8> {
    let reply = |job: Job| postcard::to_stdvec(&guards::assemble(&job, before_run));
    postcard::from_bytes(request).and_then(reply).unwrap_or_default()
}

/// Assembles the Pascal compiler's output, which needs none of the guards.
pub(super) fn assemble_generated(
    source: SourceFile,
    config: SourceFile,
) -> Result<Assembled, Diagnostic> {
    let nothing = asm198x::source::MemoryLoader::new();
    let path = source.path.as_str();
    match assembler::link(&source.text, path, &nothing, &config::simplify(&config)?) {
        Ok(result) => Ok(records::read(result, vec![source])),
        Err(failure) => {
            let place = Place::line(path, &source.text, failure.error.line as u32);
            Err(Diagnostic::error(messages::reword(&failure.error.message)).at(place))
        }
    }
}
