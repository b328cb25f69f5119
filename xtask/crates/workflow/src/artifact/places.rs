//! From a place in the running machine to its routine and its source line.

use camino::Utf8Path;
use retro_machines::Location;

use super::{Artifact, Extent, Line};

pub(super) const INES_HEADER_BYTES: u32 = 16;

impl Artifact {
    pub(crate) fn routine_at(&self, at: impl Into<Location>) -> Option<&Extent> {
        covering(&self.routines, at.into(), |routine| (routine.location(), routine.length))
    }

    /// The line that produced the byte at a location.
    pub fn line_at(&self, at: impl Into<Location>) -> Option<&Line> {
        let place = |line: &Line| (location(line.address, line.file_offset), line.length);
        covering(&self.lines, at.into(), place)
    }

    /// The same byte as its line places it.
    pub(crate) fn as_linked(&self, at: Location) -> Option<Location> {
        let line = self.line_at(at)?;
        Some(line.location(distance(line.location(0), at)? as u16))
    }

    /// What a line produced, if the image has it.
    pub(crate) fn bytes_of(&self, line: &Line) -> &[u8] {
        let bytes = match line.file_offset {
            Some(_) if self.machine.has_ram_banks() => {
                line.location(0).rom_offset.and_then(|offset| self.banks.get(offset as usize..))
            }
            Some(offset) => self.image.get(offset as usize..),
            None => Some(super::flow::bytes_at(&self.memory, line.address)),
        };
        bytes.and_then(|bytes| bytes.get(..line.length as usize)).unwrap_or_default()
    }

    /// The file and line that produced a byte.
    pub fn source_at(&self, at: impl Into<Location>) -> Option<(&Utf8Path, u32)> {
        let line = self.line_at(at)?;
        Some((self.files.get(line.file as usize)?, line.line))
    }

    /// A place for a message: `$8012 (draw+4, src/game.s:31)`.
    pub fn describe(&self, at: impl Into<Location>) -> String {
        let at = at.into();
        let routine = self.routine_at(at).map(|routine| match distance(routine.location(), at) {
            None | Some(0) => routine.name.clone(),
            Some(offset) => format!("{}+{offset}", routine.name),
        });
        let source = self.source_at(at).map(|(file, line)| format!("{file}:{line}"));
        match routine.into_iter().chain(source).collect::<Vec<_>>().join(", ").as_str() {
            "" => at.to_string(),
            known => format!("{at} ({known})"),
        }
    }
}

impl Line {
    /// Where the machine finds the byte at this offset in it.
    pub(crate) fn location(&self, offset: u16) -> Location {
        let file_offset = self.file_offset.map(|start| start + u32::from(offset));
        location(self.address.wrapping_add(offset), file_offset)
    }
}

impl Extent {
    /// Where the machine finds its first byte.
    pub fn location(&self) -> Location {
        location(self.address, self.file_offset)
    }
}

pub(super) fn location(address: u16, file_offset: Option<u32>) -> Location {
    let rom_offset = file_offset.and_then(|offset| offset.checked_sub(INES_HEADER_BYTES));
    Location { address, rom_offset }
}

/// How far `at` is past `start`: in the ROM if both are known there, or else by address.
fn distance(start: Location, at: Location) -> Option<u32> {
    match start.rom_offset.zip(at.rom_offset) {
        Some((start, at)) => at.checked_sub(start),
        None => at.address.checked_sub(start.address).map(u32::from),
    }
}

/// The item that holds `at`, given each item's start and length, in order of address.
fn covering<T>(sorted: &[T], at: Location, place: impl Fn(&T) -> (Location, u32)) -> Option<&T> {
    let (before, after) =
        sorted.split_at(sorted.partition_point(|item| place(item).0.address <= at.address));
    let holds = |item: &&T| {
        let (start, length) = place(item);
        distance(start, at).is_some_and(|distance| distance < length)
    };
    let in_rom = |item: &&T| at.rom_offset.is_some() && place(item).0.rom_offset.is_some();
    // Code can run at another address than it was linked for, so any item may be the one.
    let exact =
        at.rom_offset.and_then(|_| before.iter().rev().chain(after).filter(in_rom).find(holds));
    exact.or_else(|| {
        // Banks share addresses, so an address that several items claim has no answer.
        let mut claims = before.iter().rev().take(2).filter(holds);
        claims.next().filter(|_| claims.next().is_none())
    })
}
