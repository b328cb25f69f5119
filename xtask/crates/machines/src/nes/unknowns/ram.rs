//! Which bytes of RAM have been written, and which were read before that.

use std::cell::{Cell, RefCell};

use tetanes_core::bus::Bus;

use super::sought;
use crate::nes::cartridge;
use crate::nes::instruction::{Instruction, Operand, STACK_PAGE, ram_address};
use crate::{Unknown, Use};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Byte {
    Untouched,
    ReadUnwritten,
    Written,
}

/// The cells are there because a peek, which leaves the machine as it is, counts as a read.
#[derive(Clone)]
pub struct WrittenRam {
    bytes: Vec<Cell<Byte>>,
    uses: RefCell<Vec<Use>>,
}

impl WrittenRam {
    pub fn new() -> Self {
        Self { bytes: vec![Cell::new(Byte::Untouched); 1 << 16], uses: RefCell::default() }
    }

    /// Records what `instruction` is about to read and write.
    #[inline(always)]
    pub fn note(&self, instruction: &Instruction, bus: &Bus, frame: u32) {
        let cpu = &bus.cpu;
        let read = |address| self.read(address, frame, |used| by_the_cpu(used, bus));
        if instruction.starts_oam_dma() {
            let page = instruction.stored_register(cpu).unwrap_or(cpu.acc);
            (0..=0xFF).map(|low| u16::from_be_bytes([page, low])).for_each(read);
        }
        if let Some(operand) = &instruction.operand {
            self.note_operand(operand, bus, frame);
        }
        let pushes = instruction.pushes;
        let stack = |offset| STACK_PAGE | u16::from(instruction.stack_pointer.wrapping_add(offset));
        if pushes < 0 {
            for offset in 0..pushes.unsigned_abs() {
                read(stack(offset + 1));
            }
        } else {
            self.push(instruction.stack_pointer, pushes.unsigned_abs());
        }
    }

    #[inline(always)]
    pub fn note_operand(&self, operand: &Operand, bus: &Bus, frame: u32) {
        if let Some([low, high]) = operand.pointer {
            self.read(low, frame, |used| by_the_cpu(used, bus));
            self.read(high, frame, |used| by_the_cpu(used, bus));
        }
        if operand.reads {
            self.read(operand.address, frame, |used| {
                let instruction = Instruction::decode(bus, cartridge::prg_rom_bytes(bus));
                Use {
                    sought: sought::value(&instruction, bus),
                    reaches_cpu: true,
                    ..by_the_cpu(used, bus)
                }
            });
        }
        if operand.writes {
            self.write(operand.address);
        }
    }

    #[inline(always)]
    pub fn push(&self, stack_pointer: u8, bytes: u8) {
        for offset in 0..bytes {
            self.write(STACK_PAGE | u16::from(stack_pointer.wrapping_sub(offset)));
        }
    }

    /// `complete` adds what is known of the reader.
    #[inline(always)]
    pub fn read(&self, address: u16, frame: u32, complete: impl FnOnce(Use) -> Use) {
        if let Some(address) = ram_address(address)
            && let byte = &self.bytes[usize::from(address)]
            && byte.get() == Byte::Untouched
        {
            byte.set(Byte::ReadUnwritten);
            self.add(address, frame, complete);
        }
    }

    #[cold]
    #[inline(never)]
    fn add(&self, address: u16, frame: u32, complete: impl FnOnce(Use) -> Use) {
        let used = complete(Use::new(Unknown::Ram(address), address, None, frame));
        self.uses.borrow_mut().push(used);
    }

    /// A mapper can put RAM at other addresses too.
    #[inline(always)]
    pub fn write(&self, address: u16) {
        self.byte(address).set(Byte::Written);
    }

    pub fn is_written(&self, address: u16) -> bool {
        self.byte(address).get() == Byte::Written
    }

    pub fn uses(&self) -> Vec<Use> {
        self.uses.borrow().clone()
    }

    #[inline(always)]
    fn byte(&self, address: u16) -> &Cell<Byte> {
        &self.bytes[usize::from(ram_address(address).unwrap_or(address))]
    }
}

/// The place is looked up afresh, since keeping it at hand for so rare a case slows every instruction.
fn by_the_cpu(used: Use, bus: &Bus) -> Use {
    Use { location: Some(cartridge::locate(bus, bus.cpu.pc)), ..used }
}
