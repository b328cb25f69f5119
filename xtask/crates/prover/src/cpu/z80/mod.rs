//! The documented Z80, with the index registers' halves and SLL, decoded by the fields of `xxyyyzzz`.

mod alu;
mod prefixed;

use super::register::{A, ALTERNATE, B, D, F, H, IFF, IX, IY, L};
use super::{Bus, Executed, Flow, Registers, Unsupported, next, to};
use crate::logic::{Bit, Byte, Graph, Word, constant, split, widen, word};

const CARRY: usize = 0;
const SUBTRACT: usize = 1;
const PARITY: usize = 2;
const HALF: usize = 4;
const ZERO: usize = 6;
const SIGN: usize = 7;

/// The register number that stands for `(hl)`.
const MEMORY: u8 = 6;

pub(super) fn execute(
    g: &Graph,
    registers: &mut Registers,
    bus: &mut dyn Bus,
) -> Result<Executed, Unsupported> {
    let first = bus.opcode();
    let (hl, opcode, extra_cycles) = match first {
        0xDD => (IX, bus.opcode(), 4),
        0xFD => (IY, bus.opcode(), 4),
        _ => (H, first, 0),
    };
    let mut cpu = Z80 { g, registers, bus, hl, extra_cycles };
    let (y, z) = (opcode >> 3 & 7, opcode & 7);
    let executed = match (opcode, opcode >> 6) {
        (0x76, _) => return Err(Unsupported::Halt),
        (0xD3 | 0xDB, _) => {
            cpu.bus.operand();
            return Err(Unsupported::Port);
        }
        (0xCB, _) => cpu.bit_group()?,
        (0xED, _) if hl == H => cpu.extended_group()?,
        (0xDD | 0xED | 0xFD, _) => return Err(Unsupported::Opcode),
        (_, 0) => cpu.first_quarter(y, z),
        (_, 1) => cpu.load(y, z),
        (_, 2) => {
            let source = cpu.operand(z);
            let value = cpu.get(source);
            cpu.arithmetic(y, value);
            next(if z == MEMORY { 7 } else { 4 })
        }
        _ => cpu.last_quarter(y, z),
    };
    Ok(Executed { cycles: executed.cycles + cpu.extra_cycles, ..executed })
}

struct Z80<'a> {
    g: &'a Graph,
    registers: &'a mut Registers,
    bus: &'a mut dyn Bus,
    /// HL, or the index register that a prefix puts in its place.
    hl: usize,
    /// The time of a prefix and of adding a displacement.
    extra_cycles: u32,
}

#[derive(Clone, Copy)]
enum Operand {
    Register(usize),
    Memory(Word),
}

impl Z80<'_> {
    fn first_quarter(&mut self, y: u8, z: u8) -> Executed {
        let (g, pair, odd) = (self.g, y >> 1, y & 1 == 1);
        match z {
            0 => self.relative_group(y),
            1 if odd => {
                let value = self.pair_or_sp(pair);
                self.add_to_hl(value);
                next(11)
            }
            1 => {
                let value = self.bus.operand_word();
                self.set_pair_or_sp(pair, value);
                next(10)
            }
            2 if pair == 2 => {
                self.transfer_pair(pair, odd);
                next(16)
            }
            2 => {
                let address =
                    if pair == 3 { self.bus.operand_word() } else { self.pair_or_sp(pair) };
                if odd {
                    self.registers[A] = self.bus.read(address);
                } else {
                    self.bus.write(address, self.registers[A]);
                }
                next(if pair == 3 { 13 } else { 7 })
            }
            3 => {
                let value = g.offset(self.pair_or_sp(pair), if odd { -1 } else { 1 });
                self.set_pair_or_sp(pair, value);
                next(6)
            }
            4 | 5 => {
                let place = self.operand(y);
                let value = self.get(place);
                let result = self.count(value, z == 5);
                self.set(place, result);
                next(if y == MEMORY { 11 } else { 4 })
            }
            6 => {
                let (place, value) = (self.operand(y), self.bus.operand());
                self.set(place, value);
                // Fetching the value overlaps with adding a displacement.
                next(if y == MEMORY && self.hl == H { 10 } else { 7 })
            }
            _ => {
                self.accumulator_group(y);
                next(4)
            }
        }
    }

    /// NOP, EX AF,AF', DJNZ and JR.
    fn relative_group(&mut self, y: u8) -> Executed {
        let (condition, cycles) = match y {
            0 => return next(4),
            1 => {
                self.exchange(&[F, A], ALTERNATE);
                return next(4);
            }
            2 => {
                self.registers[B] = self.g.offset(self.registers[B], -1);
                (Some(!self.g.is_zero(&self.registers[B])), 8)
            }
            3 => (None, 7),
            _ => (Some(self.condition(y - 4)), 7),
        };
        let offset = self.bus.operand();
        if condition.is_some_and(|condition| !self.bus.decide(condition)) {
            return next(cycles);
        }
        to(Flow::Jump(self.g.plus(constant(self.bus.pc()), widen(offset, offset[7]))), cycles + 5)
    }

    fn load(&mut self, target: u8, source: u8) -> Executed {
        let uses_memory = target == MEMORY || source == MEMORY;
        // Beside `(ix+d)`, H and L keep their own meaning.
        let [target, source] = [target, source].map(|number| match number {
            ..MEMORY if uses_memory => Operand::Register(number.into()),
            _ => self.operand(number),
        });
        let value = self.get(source);
        self.set(target, value);
        next(if uses_memory { 7 } else { 4 })
    }

    fn last_quarter(&mut self, y: u8, z: u8) -> Executed {
        let halves = [[B + 1, B], [D + 1, D], [self.hl + 1, self.hl], [F, A]][usize::from(y >> 1)];
        match (z, y) {
            (0, _) if self.holds(y) => to(Flow::Indirect(self.bus.pop_word()), 11),
            (0, _) => next(5),
            (1, 1) => to(Flow::Indirect(self.bus.pop_word()), 10),
            (1, 3) => {
                self.exchange(&[B, B + 1, D, D + 1, H, L], ALTERNATE);
                next(4)
            }
            (1, 5) => to(Flow::Indirect(self.pair(self.hl)), 4),
            (1, 7) => {
                self.bus.set_stack_pointer(self.pair(self.hl));
                next(6)
            }
            (1, _) => {
                halves.into_iter().for_each(|half| self.registers[half] = self.bus.pop());
                next(10)
            }
            (2, _) | (3, 0) => {
                let target = self.bus.operand_word();
                if z == 3 || self.holds(y) { to(Flow::Jump(target), 10) } else { next(10) }
            }
            (3, 4) => {
                let top = self.bus.pop_word();
                self.bus.push_word(self.pair(self.hl));
                self.set_pair(self.hl, top);
                next(19)
            }
            (3, 5) => {
                self.exchange(&[D, D + 1], H - D);
                next(4)
            }
            (3, _) => {
                self.registers[IFF][0] = (y == 7).into();
                next(4)
            }
            (4, _) | (5, 1) => {
                let target = self.bus.operand_word();
                if z == 5 || self.holds(y) { self.call(target, 17) } else { next(10) }
            }
            (5, _) => {
                self.bus.push_word(word(self.registers[halves[0]], self.registers[halves[1]]));
                next(11)
            }
            (6, _) => {
                let value = self.bus.operand();
                self.arithmetic(y, value);
                next(7)
            }
            _ => self.call(constant(y * 8), 11),
        }
    }

    fn call(&mut self, target: Word, cycles: u32) -> Executed {
        self.bus.push_word(constant(self.bus.pc()));
        to(Flow::Call(target), cycles)
    }

    /// NZ, Z, NC, C, PO, PE, P or M.
    fn condition(&self, number: u8) -> Bit {
        self.registers[F][[ZERO, CARRY, PARITY, SIGN][usize::from(number >> 1)]].is(number & 1 == 1)
    }

    fn holds(&mut self, condition: u8) -> bool {
        self.bus.decide(self.condition(condition))
    }

    fn exchange(&mut self, registers: &[usize], distance: usize) {
        registers.iter().for_each(|register| self.registers.swap(*register, register + distance));
    }

    /// `ld rr,(nn)` if `load`, else `ld (nn),rr`.
    fn transfer_pair(&mut self, pair: u8, load: bool) {
        let low = self.bus.operand_word();
        let high = self.g.offset(low, 1);
        if load {
            let value = word(self.bus.read(low), self.bus.read(high));
            self.set_pair_or_sp(pair, value);
        } else {
            let value = split(self.pair_or_sp(pair));
            self.bus.write(low, value[0]);
            self.bus.write(high, value[1]);
        }
    }

    /// B, C, D, E, H, L, (HL) or A, as a prefix changes them.
    fn operand(&mut self, number: u8) -> Operand {
        match usize::from(number) {
            half @ (H | L) => Operand::Register(self.hl + half - H),
            register if number != MEMORY => Operand::Register(register),
            _ if self.hl == H => Operand::Memory(self.pair(H)),
            _ => {
                let displacement = self.bus.operand();
                self.extra_cycles += 8;
                Operand::Memory(
                    self.g.plus(self.pair(self.hl), widen(displacement, displacement[7])),
                )
            }
        }
    }

    fn get(&mut self, operand: Operand) -> Byte {
        match operand {
            Operand::Register(register) => self.registers[register],
            Operand::Memory(address) => self.bus.read(address),
        }
    }

    fn set(&mut self, operand: Operand, value: Byte) {
        match operand {
            Operand::Register(register) => self.registers[register] = value,
            Operand::Memory(address) => self.bus.write(address, value),
        }
    }

    fn pair(&self, high: usize) -> Word {
        word(self.registers[high + 1], self.registers[high])
    }

    fn set_pair(&mut self, high: usize, value: Word) {
        [self.registers[high + 1], self.registers[high]] = split(value);
    }

    /// BC, DE, HL or SP.
    fn pair_or_sp(&mut self, number: u8) -> Word {
        match [B, D, self.hl].get(usize::from(number)) {
            Some(high) => self.pair(*high),
            None => self.bus.stack_pointer(),
        }
    }

    fn set_pair_or_sp(&mut self, number: u8, value: Word) {
        match [B, D, self.hl].get(usize::from(number)) {
            Some(high) => self.set_pair(*high, value),
            None => self.bus.set_stack_pointer(value),
        }
    }
}
