//! Reads that nothing is sure to answer, and writes that the ROM fights.

use std::collections::HashSet;

use tetanes_core::bus::Bus;
use tetanes_core::cart::{NesHeader, NesVariant};

use super::Access;
use crate::nes::cartridge::{CARTRIDGE_RAM, locate};
use crate::nes::instruction::{PPU_DATA, PPU_REGISTERS, WRITE_ONLY_PPU_REGISTERS};
use crate::{Unknown, Use};

const MMC3: u16 = 4;
const MMC3_RAM_ENABLED: u8 = 0x80;
const MMC3_RAM_PROTECTED: u8 = 0x40;
/// Every PPU keeps the last value written to it for longer than this.
const PPU_LATCH_CYCLES: u64 = 1000;
/// Below this, the CPU's own chip holds the bus, alike on every console.
const FIRST_FLOATING_ADDRESS: u16 = 0x4100;

/// Whether the header says that the ROM drives the bus while the mapper is written to.
fn has_bus_conflicts(header: &NesHeader) -> bool {
    matches!((header.mapper_num, header.submapper_num), (2 | 3 | 7, 2) | (66, _))
}

#[derive(Clone)]
pub struct CartridgeBus {
    has_conflicts: bool,
    /// An NES 2.0 header says that there is none. The library gives every cartridge some.
    lacks_ram: bool,
    /// The last value written to `$A001`, which the library ignores.
    mmc3_ram: Option<u8>,
    /// The bytes of RAM whose last write the mapper did not let through.
    lost_writes: HashSet<u16>,
    /// The cycle of the last write to a PPU register.
    ppu_written: u64,
    noted: HashSet<Unknown>,
}

impl CartridgeBus {
    pub fn new(header: &NesHeader) -> Self {
        let is_mmc3 = (header.mapper_num, header.submapper_num) == (MMC3, 0);
        // MMC6 has RAM inside it, which a header does not count.
        let has_own_ram = (header.mapper_num, header.submapper_num) == (MMC3, 1);
        Self {
            has_conflicts: has_bus_conflicts(header),
            lacks_ram: header.variant == NesVariant::Nes2
                && header.prg_ram_shift == 0
                && !has_own_ram,
            mmc3_ram: is_mmc3.then_some(0),
            lost_writes: HashSet::new(),
            ppu_written: 0,
            noted: HashSet::new(),
        }
    }

    pub(super) fn note(&mut self, access: &Access<'_>) -> Option<Use> {
        let (address, at) = (access.operand.address, access.instruction.location);
        if access.operand.writes && PPU_REGISTERS.contains(&address) {
            self.ppu_written = access.step.start;
        }
        let found = if access.operand.reads && self.is_open(access) {
            Some(Unknown::OpenBus(address))
        } else if access.operand.reads && access.operand.register() == PPU_DATA {
            access.step.line_being_drawn(access.bus, 0).map(|_| Unknown::ReadWhileDrawing(at))
        } else if access.operand.writes && address >= CARTRIDGE_RAM.start {
            self.write(access).then_some(Unknown::BusConflict(at))
        } else {
            None
        };
        let unknown = found.filter(|unknown| self.noted.insert(*unknown))?;
        Some(if access.operand.reads { access.read_of(unknown) } else { access.use_of(unknown) })
    }

    fn is_open(&self, Access { operand, step, bus, .. }: &Access<'_>) -> bool {
        let address = operand.address;
        if address < FIRST_FLOATING_ADDRESS {
            return WRITE_ONLY_PPU_REGISTERS.contains(&operand.register())
                && step.start > self.ppu_written + PPU_LATCH_CYCLES;
        }
        if bus.memory.prg_offset(address).is_none() {
            return bus.mapper.prg_peek(address).is_none();
        }
        self.is_missing_ram(address, bus) || self.lost_writes.contains(&address)
    }

    /// Whether the library has RAM at `address` where the cartridge now has none.
    pub fn is_missing_ram(&self, address: u16, bus: &Bus) -> bool {
        let is_disabled = self.mmc3_ram.is_some_and(|bits| bits & MMC3_RAM_ENABLED == 0);
        (self.lacks_ram || is_disabled)
            && CARTRIDGE_RAM.contains(&address)
            && locate(bus, address).rom_offset.is_none()
    }

    pub fn is_write_protected(&self, address: u16) -> bool {
        let protected = MMC3_RAM_ENABLED | MMC3_RAM_PROTECTED;
        CARTRIDGE_RAM.contains(&address)
            && self.mmc3_ram.is_some_and(|bits| bits & protected == protected)
    }

    /// Tells whether the ROM has a zero where the value has a one.
    fn write(&mut self, access: &Access<'_>) -> bool {
        let (address, value) = (access.operand.address, access.value_written());
        match &mut self.mmc3_ram {
            Some(bits) if address & 0xE001 == 0xA001 => *bits = value,
            Some(bits) if CARTRIDGE_RAM.contains(&address) => {
                if *bits & MMC3_RAM_ENABLED == 0 {
                    self.lost_writes.insert(address);
                } else if !self.lost_writes.is_empty() {
                    self.lost_writes.remove(&address);
                }
            }
            _ => {}
        }
        let under = access.step.byte_under_store;
        self.has_conflicts
            && address >= CARTRIDGE_RAM.end
            && under.is_some_and(|rom| value & rom != value)
    }
}
