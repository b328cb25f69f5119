//! Makes one call and judges it.

use super::cores::{Core, Mos6502, Pins, Z80};
use super::memory::Memory;
use super::{Call, read, write};
use crate::contract::{Callee, Expected};
use crate::cpu::Registers;
use crate::expr::{ExprError, Int};
use crate::image::Kind;
use crate::{Breach, Contract, Cpu};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ending {
    Passed {
        cycles: u64,
    },
    Broke(Breach),
    /// `requires` does not hold.
    Excluded,
    /// The oracle of this output, or else `requires`, has no value.
    Undefined(Option<String>, ExprError),
    /// It did not return, or it went wrong after reading a device or passing an unknown opcode or jump.
    Inconclusive,
}

#[derive(Clone)]
pub(crate) struct Runner<'a> {
    pub(super) contract: &'a Contract<'a>,
    pub(super) memory: Memory<'a>,
    expected: Vec<Int>,
    /// The unknown opcodes and jumps. Whatever goes wrong after one is no definite failure.
    pub unfollowed: Vec<u16>,
    /// It is known that no path uses a device, so any read of one is the 6502's idle cycle.
    pub needs_no_device: bool,
    /// A stray return that ends a call at once, since where it happens to lead explains nothing.
    pub(super) known_astray: Option<Breach>,
    pub(super) step_limit: u64,
    /// Instructions run, and calls tried, so far.
    pub(super) steps: u64,
}

impl<'a> Runner<'a> {
    pub fn new(contract: &'a Contract<'a>, step_limit: u64) -> Self {
        Self {
            contract,
            memory: Memory::new(contract),
            expected: Vec::new(),
            unfollowed: Vec::new(),
            needs_no_device: false,
            known_astray: None,
            step_limit,
            steps: 0,
        }
    }

    pub fn replay(&mut self, call: &Call) -> Ending {
        self.memory.reset();
        self.memory.junk_seed = None;
        call.memory.iter().for_each(|(address, value)| self.memory.poke(*address, *value));
        self.run(call)
    }

    /// Runs with `self.memory` as it stands, and not `call.memory`.
    #[inline]
    pub(super) fn run(&mut self, call: &Call) -> Ending {
        self.steps += 1;
        if let Err(ending) = self.consult_oracles(&call.registers) {
            return ending;
        }
        if let Some(reference) = &self.contract.reference
            && !self.consult_reference(reference, call)
        {
            return Ending::Inconclusive;
        }
        let mut registers = call.registers;
        match self.call(&self.contract.callee, call, &mut registers) {
            passed @ Ending::Passed { .. } => {
                self.check_outputs(&registers).map_or(passed, |breach| self.broke(breach))
            }
            ending => ending,
        }
    }

    #[inline]
    fn call(&mut self, callee: &Callee, call: &Call, registers: &mut Registers<u8>) -> Ending {
        let cpu = self.contract.image.cpu();
        let value = |slot| read(registers, slot, |address| self.memory.read(address));
        let moves: Vec<_> = callee.moves.iter().map(|(to, from)| (*to, value(*from))).collect();
        for (slot, value) in moves {
            write(registers, slot, value, |address| self.memory.poke(address, value));
        }
        self.memory.is_all_writable = callee.is_reference || self.contract.is_costs_only();
        self.memory.device_seed.set(call.device_seed);
        for (offset, byte) in (cpu.stack_top()..).zip(call.return_link.to_le_bytes()) {
            self.memory.poke(cpu.stack_address(call.stack_pointer, offset), byte);
        }
        let (entry, link) = (callee.entry, call.return_link);
        match cpu {
            Cpu::Z80 => self.execute::<Z80>(call, entry, link, registers),
            Cpu::Mos6502 => self.execute::<Mos6502>(call, entry, link.wrapping_add(1), registers),
        }
    }

    /// Takes what is expected from a call of `reference`, and undoes it. False if it did not return.
    fn consult_reference(&mut self, reference: &Callee, call: &Call) -> bool {
        let (writes, mut registers) = (self.memory.writes(), call.registers);
        let ending = self.call(reference, call, &mut registers);
        for (output, value) in self.contract.outputs.iter().zip(&mut self.expected) {
            if let Expected::Reference(place) = &output.expected {
                *value = place.value(|slot| read(&registers, slot, |at| self.memory.read(at)));
            }
        }
        self.memory.undo_to(writes);
        matches!(ending, Ending::Passed { .. })
    }

    fn broke(&self, breach: Breach) -> Ending {
        if self.memory.doubtful.get() && !self.needs_no_device {
            Ending::Inconclusive
        } else {
            Ending::Broke(breach)
        }
    }

    #[inline]
    fn consult_oracles(&mut self, registers: &Registers<u8>) -> Result<(), Ending> {
        let read = |slot| read(registers, slot, |address| self.memory.read(address));
        if self.contract.largest.iter().any(|(slot, largest)| read(*slot) > *largest) {
            return Err(Ending::Excluded);
        }
        if let Some(requires) = &self.contract.requires
            && requires.eval(read).map_err(|error| Ending::Undefined(None, error))?.is_zero()
        {
            return Err(Ending::Excluded);
        }
        self.expected.clear();
        for output in &self.contract.outputs {
            self.expected.push(match output.oracle() {
                Some(oracle) => oracle
                    .eval(read)
                    .map_err(|error| Ending::Undefined(Some(output.name.clone()), error))?,
                None => output.place.value(read),
            });
        }
        Ok(())
    }

    #[inline]
    fn check_outputs(&self, registers: &Registers<u8>) -> Option<Breach> {
        self.contract.outputs.iter().zip(&self.expected).find_map(|(output, expected)| {
            let actual = output
                .place
                .value(|slot| read(registers, slot, |address| self.memory.read(address)));
            let (bits, is_signed) = (output.place.bits(), output.is_signed);
            let actual = if is_signed { actual.cast(bits as u8, true) } else { actual };
            (actual != *expected).then(|| match (output.name.clone(), expected.clone()) {
                (name, expected) if !matches!(output.expected, Expected::Preserved) => {
                    Breach::Output { name, actual, expected, bits, is_signed }
                }
                (name, before) => Breach::NotPreserved { name, before, after: actual },
            })
        })
    }

    fn execute<C: Core>(
        &mut self,
        call: &Call,
        entry: u16,
        caller: u16,
        registers: &mut Registers<u8>,
    ) -> Ending {
        let image = self.contract.image;
        let mut core = C::new(registers, call.stack_pointer, entry);
        core.set_hidden(call.device_seed as u8);
        let surplus =
            |core: &C| depth_of(image.cpu(), call.stack_pointer, core.stack_pointer()) + 2;
        // A return that went astray explains whatever goes wrong after it.
        let (mut cycles, mut astray) = (0, None);
        for _ in 0..self.step_limit {
            self.steps += 1;
            let at = core.pc();
            if !self.unfollowed.is_empty() && self.unfollowed.contains(&at) {
                self.memory.doubtful.set(true);
            }
            let Some(opcode) = self.memory.code(at) else { break };
            let Some(taken) = core.step(&mut self.memory) else { break };
            cycles += u64::from(taken);
            if !self.memory.undeclared_writes.is_empty()
                && let Some(address) = self.stray_write(call.stack_pointer, core.stack_pointer())
            {
                // A stack that has just outgrown its limit is no proof of a fault.
                if (1..=2).contains(&(surplus(&core) - 2 - image.cpu().max_stack())) {
                    break;
                }
                return astray
                    .map_or_else(|| self.broke(Breach::Wrote { address, at }), Ending::Broke);
            }
            if core.pc() == caller {
                core.save(registers);
                return match surplus(&core) {
                    0 => Ending::Passed { cycles },
                    surplus => self.broke(Breach::Unbalanced { surplus, at }),
                };
            }
            if C::is_return(opcode) && astray.is_none() && surplus(&core) != 0 {
                let breach = Some(Breach::Unbalanced { surplus: surplus(&core), at });
                if breach == self.known_astray {
                    astray = breach;
                    break;
                } else if self.is_program(at) && !self.is_program(core.pc()) {
                    astray = breach;
                }
            }
        }
        astray.map_or(Ending::Inconclusive, Ending::Broke)
    }

    fn is_program(&self, address: u16) -> bool {
        let image = self.contract.image;
        image
            .is_instruction(address)
            .unwrap_or_else(|| matches!(image.kind(address), Kind::Unsorted | Kind::Rom))
    }

    /// The first of an instruction's undeclared writes that is not to the routine's own stack.
    fn stray_write(&mut self, at_entry: u16, now: u16) -> Option<u16> {
        let cpu = self.contract.image.cpu();
        let depth = depth_of(cpu, at_entry, now);
        let is_stack = |address: u16| {
            let below = depth_of(cpu, at_entry, address) + cpu.stack_top();
            cpu.stack_address(address, 0) == address
                && (-1..=depth).contains(&below)
                && depth <= cpu.max_stack()
        };
        self.memory.undeclared_writes.drain(..).find(|address| !is_stack(*address))
    }
}

/// How far `address` is below the stack pointer at entry.
fn depth_of(cpu: Cpu, at_entry: u16, address: u16) -> i16 {
    let distance = at_entry.wrapping_sub(address).cast_signed();
    match cpu {
        Cpu::Z80 => distance.clamp(-0x4000, 0x4000),
        Cpu::Mos6502 => (distance.wrapping_add(24) & 0xFF) - 24,
    }
}
