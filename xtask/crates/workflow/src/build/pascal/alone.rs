//! The compiler without a project, as the `pascal` command runs it.

use camino::{Utf8Path, Utf8PathBuf};
use retro_pascal::Options;

use super::{PascalAssets, companions, convert, link, meaning};
use crate::artifact::Sizes;
use crate::build::{
    cartridge::Cartridge,
    includes::{SourceFile, folder_of},
};
use crate::{Diagnostic, Diagnostics, Reader, files};

/// One run of the compiler. Asset paths start from the source's folder.
#[derive(Debug, Clone, Default)]
pub struct PascalJob {
    pub source: Utf8PathBuf,
    /// The ROM. The `.asm`, `.cfg` and `.map` go beside it.
    pub output: Utf8PathBuf,
    pub assets: PascalAssets,
}

/// Why there is no ROM. It displays in the form that NES Pascal's users know: `E3005 game.nsp:4:9`.
#[derive(Debug, thiserror::Error)]
#[error("{rendered}")]
pub struct PascalFailure {
    pub diagnostics: Diagnostics,
    rendered: String,
}

/// Compiles one program and writes its four files. A failure removes those of an earlier run.
pub fn compile_pascal(job: &PascalJob) -> Result<Sizes, PascalFailure> {
    let mut reader = Reader::new("");
    let text = reader.text(&job.source)?;
    let source = SourceFile { path: job.source.clone(), text };
    // An asset's `..` has to lead out of the real folder, not out of a link to it.
    let folder = folder_of(&job.source).join(".");
    let real = dunce::canonicalize(&folder).ok().and_then(|real| real.try_into().ok());
    let input = job.assets.read(&source, &real.unwrap_or(folder), &mut reader);
    job.clear_outputs(&reader)?;

    let compiled = retro_pascal::compile(&input, &Options::default()).map_err(|errors| {
        let rendered = retro_pascal::Diagnostic::render_all(&errors, &input.source);
        PascalFailure { diagnostics: Diagnostics(convert(&errors, &input.source)), rendered }
    })?;
    let assembled = link(&compiled, job.output.with_extension("asm"))?;
    let mut sizes = Cartridge::parse(&assembled.bytes)?.sizes(&assembled.info.segments);
    meaning::add_sizes(&mut sizes, &compiled);
    for (extension, text) in companions(compiled) {
        files::write_atomic(&job.output.with_extension(extension), text)?;
    }
    files::write_atomic(&job.output, &assembled.bytes)?;
    Ok(sizes)
}

impl PascalJob {
    fn clear_outputs(&self, reader: &Reader) -> Result<(), Diagnostic> {
        let beside = ["asm", "cfg", "map"].map(|extension| self.output.with_extension(extension));
        if beside.iter().any(|path| path.as_str().eq_ignore_ascii_case(self.output.as_str())) {
            let message = format!("`{}` would be written twice; call the ROM .nes", self.output);
            return Err(Diagnostic::error(message));
        }
        let real = |path: &Utf8Path| path.canonicalize().ok();
        let inputs: Vec<_> = reader.dependencies().paths().filter_map(real).collect();
        let outputs = || beside.iter().chain([&self.output]);
        if let Some(path) = outputs().find(|path| real(path).is_some_and(|p| inputs.contains(&p))) {
            return Err(Diagnostic::error(format!("writing `{path}` would replace an input")));
        }
        // With no ROM there, a file of one of the other names may not be from an earlier run.
        if self.output.exists() {
            outputs().rev().try_for_each(|path| files::remove(path))?;
        }
        Ok(())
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
