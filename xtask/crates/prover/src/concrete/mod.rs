//! Calls a routine on the emulator libraries, which share no code with the prover's CPUs.

mod cores;
mod explain;
mod memory;
mod runner;
mod sampling;

use std::collections::BTreeMap;

#[cfg(test)]
pub(crate) use cores::{Core, Mos6502, Pins, Z80};
pub(crate) use runner::{Ending, Runner};
pub use sampling::sample;

use crate::cpu::Registers;
use crate::cpu::register::F;
use crate::image::Kind;
use crate::{Contract, Cpu, Slot};

/// Above the Spectrum's screen and system variables.
const FREE_RAM: u16 = 0x5D00;

/// Everything that decides what one call does. Memory that is not listed holds what was loaded, or 0.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub registers: Registers<u8>,
    pub stack_pointer: u16,
    /// The word on top of the stack.
    pub return_link: u16,
    pub memory: BTreeMap<u16, u8>,
    /// Decides what devices answer.
    pub device_seed: u64,
}

impl Call {
    /// A call with zeros in the registers, and the stack and the caller out of the routine's way.
    pub fn usual(contract: &Contract) -> Self {
        let (stack_pointer, return_link) = match contract.image.cpu() {
            Cpu::Z80 => {
                let middle = middle_of_free_ram(contract);
                (middle, middle.wrapping_add(0x101))
            }
            // No program runs from a mirror of page zero, and RTS's extra read there is harmless.
            Cpu::Mos6502 => (0x1EF, 0x1800),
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

/// As far as can be from anything in use.
fn middle_of_free_ram(contract: &Contract) -> u16 {
    let loaded = (FREE_RAM..=0xFFFF).filter(|address| contract.image.kind(*address) != Kind::Ram);
    let declared =
        contract.writable.union(&contract.varying).copied().filter(|address| *address > FREE_RAM);
    let mut used: Vec<u16> = loaded.chain(declared).chain([FREE_RAM, 0xFFFF]).collect();
    used.sort_unstable();
    let widest = used.windows(2).max_by_key(|gap| gap[1] - gap[0]);
    widest.map_or(FREE_RAM, |gap| gap[0].midpoint(gap[1]))
}
