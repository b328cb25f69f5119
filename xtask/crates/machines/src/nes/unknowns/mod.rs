//! Noting each use of something that differs between power-ons or between consoles.

mod banks;
mod bus;
mod ram;
mod sought;
mod video;
mod warm_up;

use tetanes_core::{bus::Bus, cart::NesHeader};

pub use self::ram::WrittenRam;
use self::{banks::Banks, bus::CartridgeBus, video::Video, warm_up::WarmUp};
use super::console::Step;
use super::instruction::{Instruction, Operand};
use crate::{Boot, Use};

#[derive(Clone)]
pub struct Unknowns {
    pub ram: WrittenRam,
    pub video: Video,
    banks: Banks,
    pub cartridge: CartridgeBus,
    warm_up: WarmUp,
    /// Those of RAM aside.
    uses: Vec<Use>,
}

impl Unknowns {
    pub fn new(bus: &Bus, header: &NesHeader, boot: &Boot<'_>) -> Self {
        Self {
            ram: WrittenRam::new(),
            video: Video::new(bus),
            banks: Banks::new(bus, header),
            cartridge: CartridgeBus::new(header),
            warm_up: WarmUp::new(boot),
            uses: Vec::new(),
        }
    }

    pub fn uses(&self) -> Vec<Use> {
        [self.ram.uses(), self.uses.clone()].concat()
    }

    #[inline(always)]
    pub fn has_unknown_banks(&self) -> bool {
        self.banks.has_unknown_prg()
    }

    /// `instruction` is about to run.
    #[inline(always)]
    pub fn before(&mut self, instruction: &Instruction, bus: &Bus, frame: u32) {
        self.ram.note(instruction, bus, frame);
        if self.has_unknown_banks() {
            self.uses.extend(self.banks.prg_use(*instruction, bus, frame));
        }
    }

    /// `instruction` has touched something other than the console's RAM, and done more than read ROM.
    pub fn after_device(
        &mut self,
        instruction: &Instruction,
        operand: &Operand,
        step: &Step,
        bus: &Bus,
        frame: u32,
    ) {
        let access = Access { instruction, operand, step, bus, frame };
        if operand.address < CARTRIDGE_SPACE {
            self.video.note(&access, &mut self.uses);
            self.uses.extend(self.warm_up.note(&access));
        } else if operand.writes {
            self.banks.write(operand.address, access.value_written(), bus);
        }
        self.uses.extend(self.cartridge.note(&access));
    }

    /// The picture has ended at the cycle `now`. If it was drawn, it is `frame`.
    pub fn picture_ended(&mut self, bus: &Bus, frame: Option<u32>, now: u64) {
        self.video.picture_ended(bus, frame, now, &mut self.uses);
        if let Some(frame) = frame {
            self.uses.extend(self.banks.chr_use(bus, self.video.shown_by, frame));
        }
    }
}

const CARTRIDGE_SPACE: u16 = 0x4020;

/// A read or write of a device or the cartridge that has just been made.
struct Access<'a> {
    instruction: &'a Instruction,
    operand: &'a Operand,
    step: &'a Step,
    bus: &'a Bus,
    frame: u32,
}

impl Access<'_> {
    /// An instruction that reads, changes and writes first writes what it read.
    fn value_written(&self) -> u8 {
        let stored = self.instruction.stored_register(&self.bus.cpu);
        stored.unwrap_or_else(|| self.bus.peek(self.operand.address))
    }

    fn use_of(&self, unknown: crate::Unknown) -> Use {
        Use::new(unknown, self.operand.address, Some(self.instruction.location), self.frame)
    }

    /// The same, where the CPU has been given the unknown's value.
    fn read_of(&self, unknown: crate::Unknown) -> Use {
        let sought = sought::value(self.instruction, self.bus);
        Use { sought, reaches_cpu: true, ..self.use_of(unknown) }
    }
}
