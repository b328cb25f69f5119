//! One job's runs of asm198x: the first, and those that put questions to it or correct it.

use asm198x::{AssemblyResult, MultiFileError, PasmoNextOptions, source::SourceLoader};

use super::{
    Job,
    config::{self, Layout},
    loader::Loader,
    messages, names, sjasmplus,
    sources::Rewrites,
};
use crate::{Diagnostic, build::tokens::Dialect};

/// What a Z80 program can fill.
const ADDRESS_SPACE: usize = 0x10000;

pub(super) struct Assembler<'a> {
    job: &'a Job,
    pub loader: &'a Loader<'a>,
    layout: Option<Layout>,
    before_run: &'a dyn Fn(usize),
}

impl<'a> Assembler<'a> {
    pub fn new(
        job: &'a Job,
        loader: &'a Loader<'a>,
        before_run: &'a dyn Fn(usize),
    ) -> Result<Self, Diagnostic> {
        let layout = job.linker_config.as_ref().map(config::simplify).transpose()?;
        Ok(Self { job, loader, layout, before_run })
    }

    /// Assembles the job with some of its lines rewritten.
    pub fn run(&self, rewrites: Rewrites) -> Result<AssemblyResult, Diagnostic> {
        let Self { job, loader, layout, .. } = self;
        (self.before_run)(layout.as_ref().map_or(ADDRESS_SPACE, |layout| layout.capacity));
        let opening = match (layout, job.dialect) {
            (Some(layout), _) => &layout.opening,
            (None, Dialect::Sjasmplus) => sjasmplus::OPENING,
            (None, _) => "",
        };
        let (name, text) = loader.start(opening, rewrites)?;
        let result = match (layout, job.dialect) {
            (Some(layout), _) => link(&text, &name, *loader, layout),
            (None, Dialect::Sjasmplus) => asm198x::assemble_sjasmplus_files(&text, &name, *loader),
            (None, _) => {
                let define = |(name, value): &(String, i32)| {
                    format!("{}={}", names::disguise(name), *value as u16)
                };
                let predefined = job.defines.iter().map(define).collect();
                let options = PasmoNextOptions { predefined, ..Default::default() };
                asm198x::assemble_pasmo_files_with(&text, &name, *loader, false, &options)
            }
        };
        let mut result = result.map_err(|failure| messages::explain(&failure, job, loader))?;
        let sources = loader.sources();
        if sources.files.iter().all(|file| file.origins.is_empty()) {
            return Ok(result);
        }
        for it in &mut result.debug.lines {
            it.line = sources.written_line(result.files.get(it.file.0 as usize), it.line);
        }
        for it in &mut result.warnings {
            it.line =
                sources.written_line(result.files.get(it.file.0 as usize), it.line as u32) as usize;
        }
        Ok(result)
    }
}

pub(super) fn link(
    text: &str,
    name: &str,
    loader: &dyn SourceLoader,
    layout: &Layout,
) -> Result<AssemblyResult, MultiFileError> {
    // Only the debug form reports constants, and `score = $10` is a common way to make a variable.
    let (mut result, debug) =
        asm198x::assemble_ca65_files_debug_with_config(text, name, loader, &layout.config)?;
    let is_constant = |kind: &_| matches!(kind, asm198x::debug198x::SymbolKind::Const { .. });
    result.debug.symbols = debug.symbols.into_iter().filter(|s| is_constant(&s.kind)).collect();
    Ok(result)
}
