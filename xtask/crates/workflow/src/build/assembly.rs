//! The route for assembly sources.

use retro_machines::{Cpu, Medium};

use super::{
    Builder, cartridge,
    describe::{Built, describe_file},
    includes::SourceFile,
    linked::{self, Assembled, Job, Saved},
    structs, tape,
    tokens::Dialect,
};
use crate::artifact::Payload;
use crate::{Diagnostic, Diagnostics, Language, Located, Toolchain, files, manifest::Assembly};

const NROM_CONFIG: &str = "framework/nes/nrom.cfg";

impl Builder<'_> {
    pub(super) fn assemble(
        &mut self,
        assembly: &Assembly,
        toolchain: Option<&Located<Toolchain>>,
    ) -> Result<Built, Diagnostics> {
        let job = self.job(assembly)?;
        let (mut assembled, tools) = match toolchain {
            Some(toolchain) => self.run_toolchain(&job).map_err(|error| toolchain.blame(error))?,
            None => (linked::assemble(&job, self.reader)?, vec![linked::tool()]),
        };
        Diagnostics::check(std::mem::take(&mut assembled.hazards))?;
        if job.dialect == Dialect::Sjasmplus && toolchain.is_none() {
            structs::declare_fields(&mut assembled.info.symbols, &assembled.info.files);
        }
        let (machine, saved) = (self.program.machine, assembled.saved.take());
        let loads_itself = matches!(saved, Some(Saved::LaidOut(_) | Saved::Snapshot(..)));
        let (file, in_snapshot) = match saved {
            Some(Saved::Snapshot(image, bytes)) => ((image, "sna"), Some(bytes)),
            Some(Saved::Tape(image) | Saved::LaidOut(image)) => ((image, "tap"), None),
            None => ((self.package(assembly, &mut assembled)?, machine.extension()), None),
        };
        let mut built = describe_file(machine, Language::Assembly, file, assembled.info)?;
        (built.artifact.loads_itself, built.artifact.sizes.snapshot) = (loads_itself, in_snapshot);
        // A saved image has all of memory in it, so its size says nothing of the program's.
        if !assembled.bytes.is_empty() {
            built.artifact.payload =
                Payload::Code { origin: assembled.origin, bytes: assembled.bytes };
        }
        built.artifact.warnings = assembled.warnings;
        built.artifact.tools = tools;
        Ok(built)
    }

    pub(super) fn job(&mut self, assembly: &Assembly) -> Result<Job, Diagnostic> {
        let program = self.program;
        let dialect = match (program.machine.cpu, assembly.syntax) {
            (Cpu::Mos6502, _) => Dialect::Ca65,
            (Cpu::Z80, Some(Toolchain::Sjasmplus)) => Dialect::Sjasmplus,
            (Cpu::Z80, _) => Dialect::Pasmo,
        };
        let source = self.source_file(&assembly.source)?;
        let linker_config = match &assembly.linker_config {
            Some(path) => Some(self.source_file(path)?),
            None if dialect == Dialect::Ca65 => {
                Some(self.includes.text(self.reader, NROM_CONFIG, "".as_ref())?)
            }
            None => None,
        };
        let defines = assembly.defines.iter().map(|(name, to)| (name.value.clone(), to.value()));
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

    fn package(
        &mut self,
        assembly: &Assembly,
        assembled: &mut Assembled,
    ) -> Result<Vec<u8>, Diagnostic> {
        let image = std::mem::take(&mut assembled.bytes);
        match self.program.machine.medium {
            Medium::Tape => {
                let tape = tape::package(&self.program.name, &image, assembled);
                Ok(tape.map_err(|error| Diagnostic::error(error.to_string()))?.to_bytes())
            }
            Medium::Cartridge => self.cartridge(assembly, image, assembled),
        }
    }

    fn cartridge(
        &mut self,
        assembly: &Assembly,
        mut image: Vec<u8>,
        assembled: &Assembled,
    ) -> Result<Vec<u8>, Diagnostic> {
        if assembled.info.segments.iter().all(|segment| segment.file_offset.is_none()) {
            return Err(Diagnostic::error("the program has no bytes"));
        }
        if assembly.linker_config.is_none() {
            let mode = assembly.mirroring.as_deref().copied().unwrap_or_default();
            cartridge::supply_header(&mut image, mode)?;
        }
        if let Some(mode) = &assembly.mirroring {
            cartridge::check_mirroring(&image, mode)?;
        }
        if let Some(path) = &assembly.chr {
            let chr = cartridge::pattern_tables(&image, path, self.bytes(path)?);
            chr.and_then(|chr| cartridge::insert_chr(&mut image, &chr))
                .map_err(|e| path.blame(e))?;
        }
        Ok(image)
    }
}
