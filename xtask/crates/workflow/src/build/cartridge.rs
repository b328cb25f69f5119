//! The parts of a `.nes` file.

use std::ops::Range;

use retro_art::{Png, chr_from_png};
use retro_machines::Medium;
use retro_pascal::Mirroring::{self, Horizontal, Vertical};

use super::fill;
use crate::artifact::{Block, Payload, Segment, Sizes};
use crate::{Diagnostic, Located, Machine};

pub(super) const HEADER_BYTES: usize = 16;
pub(super) const PRG_BANK_BYTES: usize = 0x4000;
const NROM_HEADER: [u8; 6] = *b"NES\x1A\x02\x01";
const VECTOR_BYTES: u32 = 6;
pub(super) const STACK_PAGE: Range<u32> = 0x100..0x200;

pub(super) struct Cartridge<'a> {
    image: &'a [u8],
    /// Offsets in the file.
    pub prg: Range<usize>,
    chr: Range<usize>,
}

impl<'a> Cartridge<'a> {
    /// `None` if the machine takes something else.
    pub fn of(machine: Machine, image: &'a [u8]) -> Result<Option<Self>, Diagnostic> {
        match machine.medium {
            Medium::Cartridge => Self::parse(image).map(Some),
            Medium::Tape => Ok(None),
        }
    }

    pub fn parse(image: &'a [u8]) -> Result<Self, Diagnostic> {
        let (prg, chr) = retro_machines::nes::rom_sizes(image).map_err(Diagnostic::error)?;
        let split = HEADER_BYTES + prg;
        Ok(Self { image, prg: HEADER_BYTES..split, chr: split..split + chr })
    }

    pub fn payload(&self) -> Payload {
        Payload::Cartridge { bytes: self.image[self.prg.start..self.chr.end].into() }
    }

    pub fn has_battery(&self) -> bool {
        self.image[6] & 2 != 0
    }

    /// Whether bytes at this offset, or nowhere in the file, are ones that the CPU sees.
    pub fn is_program(&self, file_offset: Option<u32>) -> bool {
        file_offset.is_none_or(|offset| self.prg.contains(&(offset as usize)))
    }

    /// The PRG whose address is known: all of it, or else each segment that takes turns with no other.
    pub fn memory(&self, segments: &[Segment]) -> Vec<Block> {
        let prg = &self.image[self.prg.clone()];
        if self.is_flat(segments) {
            let bytes = prg.repeat(2 * PRG_BANK_BYTES / prg.len());
            return vec![Block { address: 0x8000, bytes, rom: true }];
        }
        let fixed = self.segments_in_rom(segments).filter(|one| self.is_fixed(one, segments));
        fixed.filter_map(|segment| segment.rom_block(self.image)).collect()
    }

    /// Whether all of the PRG is in place all of the time.
    pub fn is_flat(&self, segments: &[Segment]) -> bool {
        let never_switches = match self.image[6] >> 4 | self.image[7] & 0xF0 {
            // NROM and CNROM cannot switch PRG. MMC1, UxROM and AxROM need not, with so little of it.
            0 | 3 => true,
            1 | 2 | 7 => self.segments_in_rom(segments).all(|one| self.is_fixed(one, segments)),
            _ => false,
        };
        never_switches && self.prg.len() <= 2 * PRG_BANK_BYTES
    }

    fn is_fixed(&self, one: &Segment, segments: &[Segment]) -> bool {
        let mut others = self.segments_in_rom(segments);
        others.all(|other| other.bank() == one.bank() || !one.shares_window(other))
    }

    fn segments_in_rom<'s>(&self, segments: &'s [Segment]) -> impl Iterator<Item = &'s Segment> {
        self.segments_in_prg(segments).filter(|segment| segment.address >= 0x8000)
    }

    /// The sizes by `segments`, or else by a map that has room for all of the PRG, or else by its padding.
    pub fn best_sizes(&self, segments: &[Segment], unplaced: &[Segment]) -> Sizes {
        if !segments.is_empty() {
            return self.sizes(segments);
        }
        let filled = fill::used_bytes(&self.image[self.prg.clone()]);
        // Initialised data is listed only where it runs, and the gaps between segments may be short.
        let room = unplaced.iter().map(|segment| segment.length + fill::SHORTEST_FILL as u32);
        match !unplaced.is_empty() && filled <= room.fold(0, u32::saturating_add) {
            true => self.sizes(unplaced),
            false => Sizes { prg_filled: Some(filled), ..Sizes::default() },
        }
    }

    pub fn sizes(&self, segments: &[Segment]) -> Sizes {
        if segments.is_empty() {
            return Sizes::default();
        }
        let occupied: u32 = self.segments_in_prg(segments).map(|segment| segment.length).sum();
        let (mut zero_page, mut oam, mut ram) = (0, 0, 0);
        // Initialised data is in the file, and runs from RAM.
        let in_ram = |s: &&Segment| s.address < 0x8000 && self.is_program(s.file_offset);
        for segment in segments.iter().filter(in_ram) {
            let Range { start, end } = segment.range();
            let within = |area: Range<u32>| end.min(area.end).saturating_sub(start.max(area.start));
            let name = segment.name.to_ascii_uppercase();
            let is_shadow = name.contains("OAM") || name.contains("SPRITE") && start == 0x200;
            zero_page += within(0..0x100);
            *if is_shadow { &mut oam } else { &mut ram } += within(0x200..0x8000);
            ram += if name.contains("STACK") { 0 } else { within(STACK_PAGE) };
        }
        Sizes {
            prg_code: Some(occupied.saturating_sub(VECTOR_BYTES)),
            prg_occupied: Some(occupied),
            zero_page: Some(zero_page),
            ram: Some(ram),
            oam: Some(oam),
            ..Sizes::default()
        }
    }

    fn segments_in_prg<'s>(&self, segments: &'s [Segment]) -> impl Iterator<Item = &'s Segment> {
        segments.iter().filter(|s| s.file_offset.is_some() && self.is_program(s.file_offset))
    }
}

/// Gives an image in the usual NROM layout its header, unless the source has one.
pub(super) fn supply_header(image: &mut [u8], mode: Mirroring) -> Result<(), Diagnostic> {
    let Some(header) = image.first_chunk_mut::<HEADER_BYTES>() else { return Ok(()) };
    if *header == [0; HEADER_BYTES] {
        header[..6].copy_from_slice(&NROM_HEADER);
        header[6] = u8::from(mode == Vertical);
    } else if header.starts_with(b"NES\x1A") && header[4] != NROM_HEADER[4] {
        let message =
            format!("the header declares {} KiB of PRG, not 32", u32::from(header[4]) * 16);
        let help = "set its fifth byte to 2, or name a `linker_config` for another layout";
        return Err(Diagnostic::error(message).with_help(help));
    }
    Ok(())
}

/// Fails unless the header agrees with the manifest's `mirroring`.
pub(super) fn check_mirroring(image: &[u8], mode: &Located<Mirroring>) -> Result<(), Diagnostic> {
    match image.get(6).map(|flags| if flags & 1 == 1 { Vertical } else { Horizontal }) {
        Some(found) if found != mode.value => {
            Err(mode.error(format!("the source's own header says {found} mirroring")))
        }
        _ => Ok(()),
    }
}

/// The bytes of a `chr` file. A PNG is converted, to fill the CHR ROM that the header declares.
pub(super) fn pattern_tables(
    image: &[u8],
    name: &str,
    file: Vec<u8>,
) -> Result<Vec<u8>, Diagnostic> {
    let size = declared_chr(image);
    if !Png::is_meant(name, &file, size) {
        return Ok(file);
    }
    Png::decode(name, &file)
        .and_then(|png| chr_from_png(&png, size))
        .map_err(|refusal| Diagnostic::error(refusal.to_string()).with_help(refusal.fix))
}

fn declared_chr(image: &[u8]) -> usize {
    image.get(5).map_or(0, |&banks| usize::from(banks) * 0x2000)
}

/// Puts pattern tables where the header says that they go.
pub(super) fn insert_chr(image: &mut Vec<u8>, chr: &[u8]) -> Result<(), Diagnostic> {
    let Some(&[prg_banks, _]) = image.get(4..6) else { return Ok(()) };
    let start = HEADER_BYTES + usize::from(prg_banks) * PRG_BANK_BYTES;
    let declared = declared_chr(image);
    if chr.len() != declared {
        let message =
            format!("this file has {} bytes, and the CHR ROM holds {declared}", chr.len());
        return Err(Diagnostic::error(message));
    }
    if image.get(start..).is_some_and(|old| old.iter().any(|byte| *byte != old[0])) {
        return Err(Diagnostic::error("the source has pattern tables of its own")
            .with_help("remove either `chr` or the source's CHR segment"));
    }
    image.truncate(start);
    image.extend(chr);
    Ok(())
}
