//! The Z80's CB and ED groups.

use std::array::from_fn;

use super::{CARRY, HALF, MEMORY, PARITY, SUBTRACT, Z80};
use crate::cpu::register::{A, B, D, F, H, I, IFF};
use crate::cpu::{Executed, Flow, Unsupported, next, to};
use crate::logic::{Bit, constant};

impl Z80<'_> {
    /// Rotations, BIT, RES and SET.
    pub(super) fn bit_group(&mut self) -> Result<Executed, Unsupported> {
        // After an index prefix, the displacement comes before the opcode.
        let indexed = (self.hl != H).then(|| self.operand(MEMORY));
        let opcode = self.bus.opcode();
        let (group, y, z) = (opcode >> 6, opcode >> 3 & 7, opcode & 7);
        let (place, cycles) = match indexed {
            Some(place) if z == MEMORY => (place, 8),
            Some(_) => return Err(Unsupported::Opcode),
            None => (self.operand(z), if z == MEMORY { 12 } else { 8 }),
        };
        let (mut value, bit) = (self.get(place), usize::from(y));
        match group {
            0 => value = self.rotate(y, value),
            1 => {
                self.logic_flags(from_fn(
                    |index| if index == bit { value[bit] } else { Bit::FALSE },
                ));
                self.registers[F][HALF] = Bit::TRUE;
                self.forget_undocumented();
                return Ok(next(cycles));
            }
            _ => value[bit] = (group == 3).into(),
        }
        self.set(place, value);
        Ok(next(if z == MEMORY { cycles + 3 } else { cycles }))
    }

    pub(super) fn extended_group(&mut self) -> Result<Executed, Unsupported> {
        let opcode = self.bus.opcode();
        let (y, z) = (opcode >> 3 & 7, opcode & 7);
        Ok(match (opcode >> 6, z, y) {
            (1, 0 | 1, _) | (2, 2 | 3, 4..) => return Err(Unsupported::Port),
            (1, 2, _) => {
                let value = self.pair_or_sp(y >> 1);
                let result = self.sum(self.pair(H), value, self.registers[F][CARRY], y & 1 == 0);
                self.set_pair(H, result);
                next(15)
            }
            (1, 3, _) => {
                self.transfer_pair(y >> 1, y & 1 == 1);
                next(20)
            }
            (1, 4, 0) => {
                self.registers[A] = self.sum(constant(0_u8), self.registers[A], Bit::FALSE, true);
                next(8)
            }
            (1, 5, 0 | 1) => to(Flow::Indirect(self.bus.pop_word()), 14),
            // The interrupt mode is nothing that a routine can read back.
            (1, 6, 0 | 2 | 3) => next(8),
            (1, 7, 0..4) => self.special_register(y),
            (1, 7, 4 | 5) => self.rotate_digits(y == 5),
            (2, 0 | 1, 4..) => self.block(z == 1, if y & 1 == 0 { 1 } else { -1 }, y >= 6),
            _ => return Err(Unsupported::Opcode),
        })
    }

    /// LD I,A; LD R,A; LD A,I; LD A,R. The refresh register always reads as unknown.
    fn special_register(&mut self, operation: u8) -> Executed {
        match operation {
            0 => self.registers[I] = self.registers[A],
            1 => {}
            _ => {
                self.registers[A] = if operation == 2 {
                    self.registers[I]
                } else {
                    from_fn(|_| self.bus.unknown())
                };
                self.logic_flags(self.registers[A]);
                self.registers[F][PARITY] = self.registers[IFF][0];
            }
        }
        next(9)
    }

    /// RLD or RRD: the twelve bits of A's low digit and the byte at HL turn by one digit.
    fn rotate_digits(&mut self, left: bool) -> Executed {
        let address = self.pair(H);
        let mut digits = [&self.bus.read(address), &self.registers[A][..4]].concat();
        digits.rotate_right(if left { 4 } else { 8 });
        self.bus.write(address, from_fn(|index| digits[index]));
        self.registers[A][..4].copy_from_slice(&digits[8..]);
        self.logic_flags(self.registers[A]);
        next(18)
    }

    /// One round of LDI, CPI and their relatives.
    fn block(&mut self, compare: bool, direction: i64, repeats: bool) -> Executed {
        let (g, source, target) = (self.g, self.pair(H), self.pair(D));
        let (value, count) = (self.bus.read(source), g.offset(self.pair(B), -1));
        let more = !g.is_zero(&count);
        let found = if compare { g.equal(&self.registers[A], &value) } else { Bit::FALSE };
        let again = repeats && self.bus.decide(g.and(more, !found));
        if compare {
            self.keeping(&[CARRY], |cpu| cpu.sum(cpu.registers[A], value, Bit::FALSE, true));
        } else {
            self.bus.write(target, value);
            self.set_pair(D, g.offset(target, direction));
            self.registers[F][HALF] = Bit::FALSE;
            self.registers[F][SUBTRACT] = Bit::FALSE;
        }
        self.set_pair(H, g.offset(source, direction));
        self.set_pair(B, count);
        self.registers[F][PARITY] = more;
        self.forget_undocumented();
        if again { to(Flow::Jump(constant(self.bus.pc().wrapping_sub(2))), 21) } else { next(16) }
    }
}
