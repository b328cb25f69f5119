//! Banks that the program has not chosen yet.
//!
//! Two more copies of the cartridge start with other values in their mapper's registers, and get
//! every write that the real one does. A window is unknown for as long as the three disagree on it.

use tetanes_core::{
    bus::Bus,
    cart::NesHeader,
    mapper::Mapper,
    memory::{Memory, PAGE_SHIFT, Page},
};

use crate::nes::instruction::Instruction;
use crate::nes::mapper_registers::{junk_writes, scramble, write};
use crate::{Location, Unknown, Use};

const TWINS_START_WITH: [u8; 2] = [0x55, 0xAA];
/// The PPU's 1 KiB pages: two pattern tables, then four nametables.
const PATTERN_PAGES: usize = 8;
const PPU_PAGES: usize = 12;

#[derive(Clone)]
pub struct Banks {
    twins: Vec<(Mapper, Memory)>,
    /// A bit for each 1 KiB page of the CPU's addresses, and of the PPU's.
    unknown_prg: u64,
    unknown_chr: u64,
    /// The last instruction, which is to blame if the next is in an unknown bank.
    previous: Option<Location>,
}

impl Banks {
    pub fn new(bus: &Bus, header: &NesHeader) -> Self {
        let starts = TWINS_START_WITH.into_iter().filter(|it| !junk_writes(header, *it).is_empty());
        let twins = starts.map(|value| {
            let (mut mapper, mut memory) = (bus.mapper.clone(), bus.memory.clone());
            scramble(&mut mapper, &mut memory, header, value);
            (mapper, memory)
        });
        let mut banks =
            Self { twins: twins.collect(), unknown_prg: 0, unknown_chr: 0, previous: None };
        banks.compare(bus);
        banks
    }

    #[inline(always)]
    pub fn has_unknown_prg(&self) -> bool {
        self.unknown_prg != 0
    }

    pub fn write(&mut self, address: u16, value: u8, bus: &Bus) {
        if !self.twins.is_empty() {
            self.twins
                .iter_mut()
                .for_each(|(mapper, memory)| write(mapper, memory, address, value));
            self.compare(bus);
        }
    }

    /// `instruction` is about to be fetched and run.
    #[inline(never)]
    pub fn prg_use(&mut self, instruction: Instruction, bus: &Bus, frame: u32) -> Option<Use> {
        let here = instruction.location;
        let previous = self.previous.replace(here);
        // The vector that led to the first instruction is in a bank too.
        let vector = previous.is_none().then_some((tetanes_core::cpu::Cpu::RESET_VECTOR, here));
        let fetched = Some((here.address, previous.unwrap_or(here)));
        let read = instruction.operand.filter(|it| it.reads).map(|it| (it.address, here));
        let (address, blamed) =
            [vector, fetched, read].into_iter().flatten().find(|(address, _)| {
                self.unknown_prg >> (address >> PAGE_SHIFT) & 1 == 1
                    && !self.is_alike(*address, bus)
            })?;
        Some(self.give_up(address, Some(blamed), frame))
    }

    /// A picture has been drawn.
    pub fn chr_use(&mut self, bus: &Bus, shown_by: Option<Location>, frame: u32) -> Option<Use> {
        let table = |select: u16| 0b1111 << (select >> PAGE_SHIFT);
        let is_tall = bus.ppu.ctrl_spr_height == 16;
        let sprites =
            if is_tall { (1 << PATTERN_PAGES) - 1 } else { table(bus.ppu.ctrl_spr_select) };
        let used = 0b1111 << PATTERN_PAGES | table(bus.ppu.ctrl_bg_select) | sprites;
        let page = Some(self.unknown_chr & used).filter(|pages| *pages != 0)?.trailing_zeros();
        Some(self.give_up((page as u16) << PAGE_SHIFT, shown_by, frame))
    }

    /// Many cartridges have a copy of their start-up code in every bank.
    fn is_alike(&self, address: u16, bus: &Bus) -> bool {
        let mut bytes = (0..3).map(|next| address.saturating_add(next));
        bytes.all(|at| {
            self.twins.iter().all(|(_, twin)| twin.prg_peek(at) == bus.memory.prg_peek(at))
        })
    }

    /// All the registers are varied together, so one use is enough.
    fn give_up(&mut self, address: u16, blamed: Option<Location>, frame: u32) -> Use {
        (self.twins, self.unknown_prg, self.unknown_chr) = (Vec::new(), 0, 0);
        Use::new(Unknown::MapperRegisters, address, blamed, frame)
    }

    fn compare(&mut self, bus: &Bus) {
        let differences = |pages: fn(&Memory) -> &[Page]| {
            let ours = pages(&bus.memory);
            let differs = |page: &usize| {
                self.twins
                    .iter()
                    .any(|(_, twin)| pages(twin)[*page].offset() != ours[*page].offset())
            };
            (0..ours.len()).filter(differs).fold(0, |bits, page| bits | 1 << page)
        };
        self.unknown_prg = differences(|memory| memory.prg_pages());
        self.unknown_chr = differences(|memory| &memory.chr_pages()[..PPU_PAGES]);
        if self.unknown_prg | self.unknown_chr == 0 {
            self.twins.clear();
        }
    }
}
