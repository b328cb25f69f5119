//! The files that a build leaves under `build/`.

use std::{cell::RefCell, collections::BTreeMap, fmt::Write};

use camino::{Utf8Path, Utf8PathBuf};

use super::{
    cartridge::{Cartridge, HEADER_BYTES, PRG_BANK_BYTES},
    describe::Built,
};
use crate::artifact::{Payload, SymbolKind};
use crate::ownership::{Custody, Group, InTheWay, Outcome};
use crate::{Artifact, Diagnostic, Program, Project, Reader, files};

pub(super) struct Outputs<'a> {
    project: &'a Project,
    program: &'a Program,
    /// `build/TARGET/NAME`, absolute.
    stem: Utf8PathBuf,
    /// About files that were in the way.
    warnings: RefCell<Vec<Diagnostic>>,
}

impl<'a> Outputs<'a> {
    pub fn of(project: &'a Project, program: &'a Program) -> Self {
        let stem = project.build_dir().join(program.id());
        Self { project, program, stem, warnings: RefCell::default() }
    }

    pub fn image(&self) -> Utf8PathBuf {
        self.path(self.program.image_extension())
    }

    /// The folder that holds generated includes, and the framework, for outside tools.
    pub fn includes(&self) -> Utf8PathBuf {
        self.path("include")
    }

    pub fn path(&self, extension: &str) -> Utf8PathBuf {
        format!("{}.{extension}", self.stem).into()
    }

    pub fn remove(&self) -> Result<(), Diagnostic> {
        self.custody(Group::Outputs).remove(|_| true)
    }

    /// The image comes last, so it never lacks its symbols. The cache depends on all of them.
    pub fn write(&self, built: &Built, reader: &mut Reader) -> Result<(), Diagnostic> {
        let (artifact, image) = (&built.artifact, self.path(&built.artifact.format));
        let custody = self.custody(Group::Outputs);
        let is_damaged = custody.has_written(&image) || image.is_symlink();
        let is_unlisted = self.is_unlisted(&image);
        let mut write = |extension: &str, bytes: &[u8]| {
            let path = self.path(extension);
            let is_input = || reader.has_read(&path) || self.project.reader_of(&path).is_some();
            let in_the_way = match path == image {
                true if (is_damaged || is_unlisted) && !is_input() => InTheWay::MoveAside,
                true => InTheWay::Refuse,
                false if is_unlisted && !is_input() => InTheWay::MoveAside,
                false => InTheWay::Leave,
            };
            let outcome = custody.write(&path, bytes, in_the_way)?;
            if !matches!(outcome, Outcome::Left(_)) {
                reader.note_written(&path, bytes);
            }
            self.warnings.borrow_mut().extend(outcome.warning());
            Ok::<_, Diagnostic>(())
        };
        write("sym", symbol_file(artifact).as_bytes())?;
        for (extension, text) in &built.companions {
            write(extension, text.as_bytes())?;
        }
        if let Payload::Cartridge { .. } = artifact.payload {
            for (extension, text) in emulator_labels(artifact)? {
                write(&extension, text.as_bytes())?;
            }
        }
        write(&artifact.format, &artifact.image)
    }

    /// Renames an image that no ledger lists, so that it does not pass for that of a failed build.
    pub fn retire_unlisted_image(&self, reader: &Reader) -> Option<Diagnostic> {
        let image = self.image();
        let is_input = || reader.has_read(&image) || self.project.reader_of(&image).is_some();
        let custody = self.custody(Group::Outputs);
        // Symbols that the failed build itself wrote say nothing about the image.
        if !self.is_unlisted(&image) || custody.has_written(&self.path("sym")) || is_input() {
            return None;
        }
        custody.make_way(&image, InTheWay::MoveAside).map_or_else(Some, Outcome::warning)
    }

    /// Leaves a file that is already right alone, for tools that go by its time.
    pub fn write_include(&self, name: &str, text: &str) -> Result<(), Diagnostic> {
        let (path, bytes) = (self.includes().join(name), text.as_bytes());
        if !files::read(&path).is_ok_and(|old| old == bytes) {
            let outcome = self.custody(Group::Includes).write(&path, bytes, InTheWay::MoveAside)?;
            self.warnings.borrow_mut().extend(outcome.warning());
        }
        Ok(())
    }

    pub fn into_warnings(self) -> Vec<Diagnostic> {
        self.warnings.into_inner()
    }

    /// An image with its symbols is most likely from a build whose ledger is gone.
    fn is_unlisted(&self, image: &Utf8Path) -> bool {
        image.exists()
            && !image.is_symlink()
            && self.path("sym").exists()
            && !self.custody(Group::Outputs).has_written(image)
    }

    fn custody(&self, group: Group) -> Custody<'a> {
        Custody::of(self.project, self.program, group)
    }
}

/// In pasmo's form, which Spectrum debuggers read.
fn symbol_file(artifact: &Artifact) -> String {
    let mut text = String::new();
    for (name, symbol) in artifact.symbols.iter() {
        let sign = if symbol.value < 0 { "-" } else { "" };
        _ = writeln!(text, "{name}\tEQU {sign}0{:04X}H", symbol.value.unsigned_abs());
    }
    text
}

/// Mesen's `.mlb`, and FCEUX's `.nl` for RAM and for each 16 KiB of PRG.
pub(super) fn emulator_labels(artifact: &Artifact) -> Result<Vec<(String, String)>, Diagnostic> {
    let cartridge = Cartridge::parse(&artifact.image)?;
    let prg = &cartridge.prg;
    // Both emulators take one name for a place, so the shortest stands for the others.
    let mut places = BTreeMap::new();
    for (name, symbol) in artifact.symbols.iter().filter(|(_, s)| s.kind == SymbolKind::Label) {
        let Ok(address) = u16::try_from(symbol.value) else { continue };
        let offset = match symbol.file_offset.map(|offset| offset as usize) {
            _ if !cartridge.is_program(symbol.file_offset) => continue,
            // Code and data that are copied out of the ROM are known where they are used.
            _ if address < 0x8000 => None,
            None if prg.len() <= 2 * PRG_BANK_BYTES => Some(usize::from(address) % prg.len()),
            Some(offset) => Some(offset - HEADER_BYTES),
            None => continue,
        };
        let kept = places.entry((offset, address)).or_insert(name);
        *kept = if name.len() < kept.len() { name } else { *kept };
    }
    let mut mesen = String::new();
    let mut ram = String::new();
    let mut banks = vec![String::new(); prg.len() / PRG_BANK_BYTES];
    for ((offset, address), name) in places {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '@', "_");
        let (memory, at) = match (offset, usize::from(address)) {
            (Some(offset), _) => ('P', offset),
            (None, at @ ..0x2000) => ('R', at % 0x800),
            (None, at @ 0x6000..) => (if cartridge.has_battery() { 'S' } else { 'W' }, at - 0x6000),
            (None, at) => ('G', at),
        };
        _ = writeln!(mesen, "{memory}:{at:04X}:{name}");
        let fceux = offset.map_or(&mut ram, |offset| &mut banks[offset / PRG_BANK_BYTES]);
        _ = writeln!(fceux, "${address:04X}#{name}#");
    }
    while banks.pop_if(|bank| bank.is_empty()).is_some() {}
    let banks =
        banks.into_iter().enumerate().map(|(bank, text)| (format!("nes.{bank:X}.nl"), text));
    let others = [("mlb".into(), mesen), ("nes.ram.nl".into(), ram)].into_iter();
    Ok(others.filter(|(_, text)| !text.is_empty()).chain(banks).collect())
}
