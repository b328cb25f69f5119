//! The documented 6502, decoded by the fields of `aaabbbcc`.

use super::register::{A, F, X, Y};
use super::{Bus, Executed, Flow, Registers, Unsupported, next, shift, to};
use crate::logic::{Bit, Byte, Graph, Word, constant, split, widen, word};

const CARRY: usize = 0;
const ZERO: usize = 1;
const INTERRUPT: usize = 2;
const DECIMAL: usize = 3;
const OVERFLOW: usize = 6;
const NEGATIVE: usize = 7;

pub(super) fn execute(
    g: &Graph,
    registers: &mut Registers,
    bus: &mut dyn Bus,
) -> Result<Executed, Unsupported> {
    let opcode = bus.opcode();
    let mut cpu = Mos6502 { g, registers, bus };
    if opcode & 0x1F == 0x10 {
        return Ok(cpu.branch(opcode));
    }
    if let Some(executed) = cpu.control(opcode).or_else(|| cpu.implied(opcode)) {
        return Ok(executed);
    }
    let mode = mode(opcode).ok_or(Unsupported::Opcode)?;
    Ok(cpu.with_operand(opcode, mode))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Immediate,
    ZeroPage(Option<usize>),
    Absolute(Option<usize>),
    IndirectX,
    IndirectY,
}

/// The addressing mode of a documented instruction that has an operand.
fn mode(opcode: u8) -> Option<Mode> {
    let (operation, mode, group) = (opcode >> 5, opcode >> 2 & 7, opcode & 3);
    let index = if group == 2 && matches!(operation, 4 | 5) { Y } else { X };
    Some(match (group, mode, operation) {
        (1, 0, _) => Mode::IndirectX,
        (1, 4, _) => Mode::IndirectY,
        (1, 6, _) => Mode::Absolute(Some(Y)),
        (1, 2, 0..=3 | 5..) | (2, 0, 5) | (0, 0, 5..) => Mode::Immediate,
        (1 | 2, 1, _) | (0, 1, 1 | 4..) => Mode::ZeroPage(None),
        (1 | 2, 3, _) | (0, 3, 1 | 4..) => Mode::Absolute(None),
        (1 | 2, 5, _) | (0, 5, 4 | 5) => Mode::ZeroPage(Some(index)),
        (1, 7, _) | (2, 7, 0..=3 | 5..) | (0, 7, 5) => Mode::Absolute(Some(index)),
        _ => return None,
    })
}

struct Mos6502<'a> {
    g: &'a Graph,
    registers: &'a mut Registers,
    bus: &'a mut dyn Bus,
}

impl Mos6502<'_> {
    fn branch(&mut self, opcode: u8) -> Executed {
        let offset = self.bus.operand();
        let flag = self.registers[F][[NEGATIVE, OVERFLOW, CARRY, ZERO][usize::from(opcode >> 6)]];
        if !self.bus.decide(flag.is(opcode & 0x20 != 0)) {
            return next(2);
        }
        let after: Word = constant(self.bus.pc());
        let target = self.g.plus(after, widen(offset, offset[7]));
        Executed { cycles: 3, penalty: self.g.xor(after[8], target[8]), flow: Flow::Jump(target) }
    }

    fn control(&mut self, opcode: u8) -> Option<Executed> {
        Some(match opcode {
            0x00 => {
                self.bus.push_word(constant(self.bus.pc().wrapping_add(1)));
                self.push_flags();
                self.registers[F][INTERRUPT] = Bit::TRUE;
                to(Flow::Indirect(self.pointer(constant(0xFFFE_u16))), 7)
            }
            0x20 => {
                // The CPU pushes between fetching the two halves of the target.
                let low = self.bus.operand();
                self.bus.push_word(constant(self.bus.pc()));
                to(Flow::Call(word(low, self.bus.operand())), 6)
            }
            0x40 => {
                self.pop_flags();
                to(Flow::Indirect(self.bus.pop_word()), 6)
            }
            0x60 => to(Flow::Indirect(self.g.offset(self.bus.pop_word(), 1)), 6),
            0x4C => to(Flow::Jump(self.bus.operand_word()), 3),
            0x6C => {
                let address = self.bus.operand_word();
                to(Flow::Indirect(self.pointer(address)), 5)
            }
            _ => return None,
        })
    }

    fn implied(&mut self, opcode: u8) -> Option<Executed> {
        let (g, [a, x, y]) = (self.g, [A, X, Y].map(|register| self.registers[register]));
        match opcode {
            0x08 => self.push_flags(),
            0x28 => self.pop_flags(),
            0x48 => self.bus.push(a),
            0x68 => {
                let value = self.bus.pop();
                self.load(A, value);
            }
            0x18 | 0x38 => self.registers[F][CARRY] = (opcode == 0x38).into(),
            0x58 | 0x78 => self.registers[F][INTERRUPT] = (opcode == 0x78).into(),
            0xD8 | 0xF8 => self.registers[F][DECIMAL] = (opcode == 0xF8).into(),
            0xB8 => self.registers[F][OVERFLOW] = Bit::FALSE,
            0x88 => self.load(Y, g.offset(y, -1)),
            0xC8 => self.load(Y, g.offset(y, 1)),
            0xCA => self.load(X, g.offset(x, -1)),
            0xE8 => self.load(X, g.offset(x, 1)),
            0x8A => self.load(A, x),
            0x98 => self.load(A, y),
            0xAA => self.load(X, a),
            0xA8 => self.load(Y, a),
            0x9A => self.bus.set_stack_pointer(word(x, constant(1_u8))),
            0xBA => {
                let [low, _] = split(self.bus.stack_pointer());
                self.load(X, low);
            }
            0x0A | 0x2A | 0x4A | 0x6A => self.registers[A] = self.modify(opcode >> 5, a),
            0xEA => {}
            _ => return None,
        }
        Some(next(match opcode {
            0x08 | 0x48 => 3,
            0x28 | 0x68 => 4,
            _ => 2,
        }))
    }

    fn with_operand(&mut self, opcode: u8, mode: Mode) -> Executed {
        let (operation, group) = (opcode >> 5, opcode & 3);
        let register = [Y, A, X][usize::from(group)];
        if mode == Mode::Immediate {
            let value = self.bus.operand();
            self.consume(group, operation, register, value);
            return next(2);
        }
        let (address, cycles, crossed) = self.address(mode);
        // A write always takes the cycle in which a read would correct the page.
        let write_cycles = cycles + u32::from(crossed.is_some());
        if operation == 4 {
            self.bus.write(address, self.registers[register]);
            return next(write_cycles);
        }
        let value = self.bus.read(address);
        if group == 2 && operation != 5 {
            let result = self.modify(operation, value);
            self.bus.write(address, result);
            return next(write_cycles + 2);
        }
        self.consume(group, operation, register, value);
        Executed { cycles, penalty: crossed.unwrap_or(Bit::FALSE), flow: Flow::Next }
    }

    /// The address, the cycles of a read, and for modes that can cross a page, whether this does.
    fn address(&mut self, mode: Mode) -> (Word, u32, Option<Bit>) {
        let (g, low) = (self.g, self.bus.operand());
        let zero_page = |index| widen(g.plus(low, index), Bit::FALSE);
        let (base, index, cycles) = match mode {
            Mode::Immediate | Mode::ZeroPage(None) => (widen(low, Bit::FALSE), None, 3),
            Mode::ZeroPage(Some(index)) => (zero_page(self.registers[index]), None, 4),
            Mode::Absolute(index) => (word(low, self.bus.operand()), index, 4),
            Mode::IndirectX => (self.pointer(zero_page(self.registers[X])), None, 6),
            Mode::IndirectY => (self.pointer(widen(low, Bit::FALSE)), Some(Y), 5),
        };
        let Some(index) = index else { return (base, cycles, None) };
        let [address, carries] = g.add(base, widen(self.registers[index], Bit::FALSE), Bit::FALSE);
        (address, cycles, Some(carries[7]))
    }

    /// A pointer's second byte is in the same page as its first.
    fn pointer(&mut self, address: Word) -> Word {
        let [low, page] = split(address);
        word(self.bus.read(address), self.bus.read(word(self.g.offset(low, 1), page)))
    }

    /// The instructions that only read their operand.
    fn consume(&mut self, group: u8, operation: u8, register: usize, value: Byte) {
        let (g, a) = (self.g, self.registers[A]);
        match (group, operation) {
            (_, 5) => self.load(register, value),
            (_, 6) => self.compare(register, value),
            (0, 7) => self.compare(X, value),
            (0, _) => {
                self.registers[F][ZERO] = g.is_zero(&g.bitwise(a, value, Graph::and));
                self.registers[F][OVERFLOW..].copy_from_slice(&value[OVERFLOW..]);
            }
            (_, 0) => self.load(A, g.bitwise(a, value, Graph::or)),
            (_, 1) => self.load(A, g.bitwise(a, value, Graph::and)),
            (_, 2) => self.load(A, g.bitwise(a, value, Graph::xor)),
            // SBC is ADC of the complement.
            _ => {
                let [sum, carries] =
                    g.add(a, value.map(|bit| bit.is(operation == 3)), self.registers[F][CARRY]);
                self.registers[F][CARRY] = carries[7];
                self.registers[F][OVERFLOW] = g.xor(carries[6], carries[7]);
                self.load(A, sum);
            }
        }
    }

    /// ASL, ROL, LSR and ROR are operations 0 to 3; DEC and INC are 6 and 7.
    fn modify(&mut self, operation: u8, value: Byte) -> Byte {
        let result = if operation < 4 {
            let fill = if operation & 1 == 1 { self.registers[F][CARRY] } else { Bit::FALSE };
            let (result, carry) = shift(value, operation < 2, fill);
            self.registers[F][CARRY] = carry;
            result
        } else {
            self.g.offset(value, if operation == 6 { -1 } else { 1 })
        };
        self.test(result);
        result
    }

    fn compare(&mut self, register: usize, value: Byte) {
        let [difference, borrows] = self.g.subtract(self.registers[register], value, Bit::FALSE);
        self.registers[F][CARRY] = !borrows[7];
        self.test(difference);
    }

    fn load(&mut self, register: usize, value: Byte) {
        self.registers[register] = value;
        self.test(value);
    }

    fn test(&mut self, value: Byte) {
        self.registers[F][ZERO] = self.g.is_zero(&value);
        self.registers[F][NEGATIVE] = value[7];
    }

    /// Bits 4 and 5 exist only on the stack.
    fn push_flags(&mut self) {
        let mut flags = self.registers[F];
        flags[4..6].fill(Bit::TRUE);
        self.bus.push(flags);
    }

    fn pop_flags(&mut self) {
        self.registers[F] = self.bus.pop();
        self.registers[F][4..6].fill(Bit::FALSE);
    }
}
