//! Calls a routine on the emulator libraries, which share no code with the prover's CPUs.

mod cores;
mod explain;
mod memory;
mod runner;
mod sampling;
mod stack;

use std::collections::BTreeMap;
use std::ops::Range;

#[cfg(test)]
pub(crate) use cores::{Core, Mos6502, Pins, Z80};
pub(crate) use runner::{Ending, Runner};
pub use sampling::sample;
pub(crate) use stack::room_for_stack;

use crate::cpu::Registers;
use crate::cpu::register::F;
use crate::{Contract, Cpu, Slot};

/// Everything that decides what one call does. Memory that is not listed holds what was loaded, or 0.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub registers: Registers<u8>,
    pub stack_pointer: u16,
    /// The word on top of the stack.
    pub return_link: u16,
    pub memory: BTreeMap<u16, u8>,
    /// Decides what devices answer, and the Z80's R register.
    pub device_seed: u64,
}

impl Call {
    /// A call with zeros in the registers, and the stack and the caller in `room`.
    pub fn usual(cpu: Cpu, room: &Range<usize>) -> Self {
        let (stack_pointer, return_link) = match cpu {
            Cpu::Z80 => {
                let middle = room.start.midpoint(room.end) as u16;
                (middle, middle.wrapping_add(0x101))
            }
            // No program runs from a mirror of page zero, and RTS's extra read there is harmless.
            Cpu::Mos6502 => {
                let above = (room.len() / 8).clamp(2, 16) as i16;
                (cpu.stack_address(room.end as u16, -1 - above), 0x1800)
            }
        };
        Self {
            registers: <_>::default(),
            stack_pointer,
            return_link,
            memory: BTreeMap::new(),
            device_seed: 0,
        }
    }

    pub fn get(&self, contract: &Contract, slot: Slot) -> u8 {
        let loaded = |address| contract.image.byte(address);
        read(&self.registers, slot, |address| {
            self.memory.get(&address).copied().unwrap_or_else(|| loaded(address))
        })
    }

    pub fn set(&mut self, slot: Slot, value: u8) {
        write(&mut self.registers, slot, value, |address| _ = self.memory.insert(address, value));
    }
}

#[inline(always)]
fn read(registers: &Registers<u8>, slot: Slot, memory: impl FnOnce(u16) -> u8) -> u8 {
    match slot {
        Slot::Flag(bit) => registers[F] >> bit & 1,
        Slot::Register(register) => registers[usize::from(register)],
        Slot::Memory(address) => memory(address),
    }
}

#[inline]
fn write(registers: &mut Registers<u8>, slot: Slot, value: u8, memory: impl FnOnce(u16)) {
    match slot {
        Slot::Flag(bit) => registers[F] = registers[F] & !(1 << bit) | (value & 1) << bit,
        Slot::Register(register) => registers[usize::from(register)] = value,
        Slot::Memory(address) => memory(address),
    }
}
