//! The Z80's arithmetic and its flags.

use super::{CARRY, HALF, PARITY, SIGN, SUBTRACT, Z80, ZERO};
use crate::cpu::register::{A, F};
use crate::cpu::shift;
use crate::logic::{Bit, Byte, Graph, Word, constant};

/// The flags that have no documented meaning. Most instructions copy a result's bits into them.
const UNDOCUMENTED: [usize; 2] = [3, 5];

impl Z80<'_> {
    /// ADD, ADC, SUB, SBC, AND, XOR, OR or CP.
    pub(super) fn arithmetic(&mut self, operation: u8, value: Byte) {
        let a = self.registers[A];
        match operation {
            0..4 => {
                let carry = if operation & 1 == 1 { self.registers[F][CARRY] } else { Bit::FALSE };
                self.registers[A] = self.sum(a, value, carry, operation >= 2);
            }
            4..7 => {
                let gate = [Graph::and, Graph::xor, Graph::or][usize::from(operation - 4)];
                self.registers[A] = self.g.bitwise(a, value, gate);
                self.logic_flags(self.registers[A]);
                self.registers[F][HALF] = (operation == 4).into();
                self.registers[F][CARRY] = Bit::FALSE;
            }
            _ => {
                self.sum(a, value, Bit::FALSE, true);
                self.copy_undocumented(&value);
            }
        }
    }

    /// Adds or subtracts bytes or words, and sets every flag.
    pub(super) fn sum<const N: usize>(
        &mut self,
        a: [Bit; N],
        b: [Bit; N],
        carry: Bit,
        subtract: bool,
    ) -> [Bit; N] {
        let [result, carries] =
            if subtract { self.g.subtract(a, b, carry) } else { self.g.add(a, b, carry) };
        self.result_flags(&result);
        let flags = &mut self.registers[F];
        flags[CARRY] = carries[N - 1];
        flags[SUBTRACT] = subtract.into();
        flags[PARITY] = self.g.xor(carries[N - 1], carries[N - 2]);
        flags[HALF] = carries[N - 5];
        result
    }

    /// INC or DEC.
    pub(super) fn count(&mut self, value: Byte, down: bool) -> Byte {
        self.keeping(&[CARRY], |cpu| cpu.sum(value, constant(1_u8), Bit::FALSE, down))
    }

    pub(super) fn add_to_hl(&mut self, value: Word) {
        let sum = self.keeping(&[SIGN, ZERO, PARITY], |cpu| {
            cpu.sum(cpu.pair(cpu.hl), value, Bit::FALSE, false)
        });
        self.set_pair(self.hl, sum);
    }

    /// RLC, RRC, RL, RR, SLA, SRA, SLL or SRL.
    pub(super) fn rotate(&mut self, operation: u8, value: Byte) -> Byte {
        let fill = match operation {
            0 | 5 => value[7],
            1 => value[0],
            2 | 3 => self.registers[F][CARRY],
            _ => (operation == 6).into(),
        };
        let (result, carry) = shift(value, operation & 1 == 0, fill);
        self.logic_flags(result);
        self.registers[F][CARRY] = carry;
        result
    }

    /// RLCA, RRCA, RLA, RRA, DAA, CPL, SCF or CCF.
    pub(super) fn accumulator_group(&mut self, operation: u8) {
        let (a, carry) = (self.registers[A], self.registers[F][CARRY]);
        match operation {
            0..4 => {
                self.registers[A] =
                    self.keeping(&[SIGN, ZERO, PARITY], |cpu| cpu.rotate(operation, a))
            }
            4 => self.decimal_adjust(),
            5 => {
                let complement = a.map(|bit| !bit);
                self.registers[A] = complement;
                self.copy_undocumented(&complement);
                self.registers[F][HALF] = Bit::TRUE;
                self.registers[F][SUBTRACT] = Bit::TRUE;
            }
            _ => {
                // SCF is CCF of a clear carry.
                let before = if operation == 6 { Bit::FALSE } else { carry };
                self.registers[F][CARRY] = !before;
                self.registers[F][HALF] = before;
                self.registers[F][SUBTRACT] = Bit::FALSE;
                self.forget_undocumented();
            }
        }
    }

    fn decimal_adjust(&mut self) {
        let (g, a, flags) = (self.g, self.registers[A], self.registers[F]);
        let [_, borrows] = g.subtract(constant(0x99_u8), a, Bit::FALSE);
        let (low, high, no) =
            (g.or(flags[HALF], borrows[3]), g.or(flags[CARRY], borrows[7]), Bit::FALSE);
        let correction = [no, low, low, no, no, high, high, no];
        let result =
            g.select(flags[SUBTRACT], g.subtract(a, correction, no)[0], g.plus(a, correction));
        self.keeping(&[SUBTRACT], |cpu| cpu.logic_flags(result));
        self.registers[F][HALF] = g.xor(a[4], result[4]);
        self.registers[F][CARRY] = high;
        self.registers[A] = result;
    }

    /// Every flag but the carry, as a logical operation leaves them.
    pub(super) fn logic_flags(&mut self, result: Byte) {
        self.result_flags(&result);
        let flags = &mut self.registers[F];
        flags[PARITY] = result.iter().fold(Bit::TRUE, |even, bit| self.g.xor(even, *bit));
        flags[HALF] = Bit::FALSE;
        flags[SUBTRACT] = Bit::FALSE;
    }

    fn result_flags(&mut self, result: &[Bit]) {
        let top = &result[result.len() - 8..];
        self.registers[F][SIGN] = top[7];
        self.registers[F][ZERO] = self.g.is_zero(result);
        self.copy_undocumented(top);
    }

    fn copy_undocumented(&mut self, byte: &[Bit]) {
        UNDOCUMENTED.into_iter().for_each(|flag| self.registers[F][flag] = byte[flag]);
    }

    /// For instructions whose undocumented flags depend on the make of CPU or on its hidden state.
    pub(super) fn forget_undocumented(&mut self) {
        UNDOCUMENTED.into_iter().for_each(|flag| self.registers[F][flag] = self.bus.unknown());
    }

    pub(super) fn keeping<T>(
        &mut self,
        kept: &[usize],
        operation: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let before = self.registers[F];
        let result = operation(self);
        kept.iter().for_each(|flag| self.registers[F][*flag] = before[*flag]);
        result
    }
}
