//! The route for assembly sources.

use retro_machines::spectrum::Tape;

use super::{
    Builder, cartridge,
    describe::{Built, describe},
    includes::SourceFile,
    linked::{self, Assembled, Job},
    tokens::Dialect,
};
use crate::{Diagnostic, Diagnostics, Language, Located, Machine, Toolchain, files};

const NROM_CONFIG: &str = "framework/nes/nrom.cfg";

impl Builder<'_> {
    pub(super) fn assemble(&mut self, source: &Located<String>) -> Result<Built, Diagnostics> {
        let job = self.job(source)?;
        let (mut assembled, tools) = match &self.program.toolchain {
            Some(toolchain) => self.run_toolchain(&job).map_err(|error| toolchain.blame(error))?,
            None => (linked::assemble(&job, self.reader)?, vec![linked::tool()]),
        };
        Diagnostics::check(std::mem::take(&mut assembled.hazards))?;
        let image = self.package(&mut assembled)?;
        let mut built = describe(self.program.machine, Language::Assembly, image, assembled.info)?;
        built.artifact.warnings = assembled.warnings;
        built.artifact.tools = tools;
        Ok(built)
    }

    fn job(&mut self, source: &Located<String>) -> Result<Job, Diagnostic> {
        let program = self.program;
        let dialect = match (program.machine, program.toolchain.as_deref()) {
            (Machine::NesNtsc, _) => Dialect::Ca65,
            (_, Some(Toolchain::Sjasmplus)) => Dialect::Sjasmplus,
            _ => Dialect::Pasmo,
        };
        let source = self.source_file(source)?;
        let linker_config = match &program.linker_config {
            Some(path) => Some(self.source_file(path)?),
            None if dialect == Dialect::Ca65 => {
                Some(self.includes.text(self.reader, NROM_CONFIG, "".as_ref())?)
            }
            None => None,
        };
        let defines = program.defines.iter().map(|(name, to)| (name.value.clone(), to.value()));
        Ok(Job {
            root: self.project.root().into(),
            dialect,
            source,
            includes: self.includes.clone(),
            defines: defines.collect(),
            linker_config,
        })
    }

    pub(super) fn source_file(&mut self, path: &Located<String>) -> Result<SourceFile, Diagnostic> {
        Ok(SourceFile { path: files::normalise(&path.value), text: self.text(path)? })
    }

    fn package(&mut self, assembled: &mut Assembled) -> Result<Vec<u8>, Diagnostic> {
        let program = self.program;
        let mut image = std::mem::take(&mut assembled.bytes);
        if program.machine == Machine::Spectrum48k {
            let entry = assembled.start.unwrap_or(assembled.origin);
            let tape = Tape::for_code(&program.name, assembled.origin, &image, Some(entry));
            return Ok(tape.map_err(|error| Diagnostic::error(error.to_string()))?.to_bytes());
        }
        if assembled.info.segments.iter().all(|segment| segment.file_offset.is_none()) {
            return Err(Diagnostic::error("the program has no bytes"));
        }
        if program.linker_config.is_none() {
            let mode = program.mirroring.as_deref();
            let vertical = mode.is_some_and(|mode| mode.eq_ignore_ascii_case("vertical"));
            cartridge::supply_header(&mut image, vertical)?;
        }
        if let Some(mode) = &program.mirroring {
            cartridge::check_mirroring(&image, mode)?;
        }
        if let Some(path) = &program.chr {
            cartridge::insert_chr(&mut image, &self.bytes(path)?).map_err(|e| path.blame(e))?;
        }
        Ok(image)
    }
}
