//! What each instruction does, written once over the bits of a graph.

mod mos6502;
#[cfg(test)]
mod tests;
mod z80;

use std::ops::RangeInclusive;

use crate::logic::{Bit, Byte, Graph, Word, split, word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cpu {
    Z80,
    /// The NES's 6502, which has no decimal mode.
    Mos6502,
}

/// Positions in a register file. The first eight are the Z80's own numbering.
pub(crate) mod register {
    pub const B: usize = 0;
    pub const C: usize = 1;
    pub const D: usize = 2;
    pub const E: usize = 3;
    pub const H: usize = 4;
    pub const L: usize = 5;
    /// The flags of either CPU.
    pub const F: usize = 6;
    pub const A: usize = 7;
    /// Added to one of the above for its alternate.
    pub const ALTERNATE: usize = 8;
    /// The high halves; each low half is the next position.
    pub const IX: usize = 16;
    pub const IY: usize = 18;
    pub const I: usize = 20;
    /// Bit 0 says whether interrupts are enabled.
    pub const IFF: usize = 21;
    pub const COUNT: usize = 22;

    pub const X: usize = 0;
    pub const Y: usize = 1;
}

pub(crate) type Registers<T = Byte> = [T; register::COUNT];

/// What an instruction sees besides the registers.
///
/// `opcode` and `decide` may split the path and run the instruction again for each other outcome,
/// so an instruction must not write memory or move the stack before its last call of either.
pub(crate) trait Bus {
    /// The next byte of the instruction, which selects what it does.
    fn opcode(&mut self) -> u8;
    /// The next byte of the instruction, which may be unknown.
    fn operand(&mut self) -> Byte;
    /// The address after the bytes fetched so far.
    fn pc(&self) -> u16;
    fn decide(&mut self, condition: Bit) -> bool;
    fn read(&mut self, address: Word) -> Byte;
    fn write(&mut self, address: Word, value: Byte);
    fn push(&mut self, value: Byte);
    fn pop(&mut self) -> Byte;
    /// As an address: on the 6502, in page 1.
    fn stack_pointer(&mut self) -> Word;
    fn set_stack_pointer(&mut self, address: Word);
    /// A bit that is not modelled, and so may be either.
    fn unknown(&mut self) -> Bit;

    fn operand_word(&mut self) -> Word {
        word(self.operand(), self.operand())
    }

    fn push_word(&mut self, value: Word) {
        let [low, high] = split(value);
        self.push(high);
        self.push(low);
    }

    fn pop_word(&mut self) -> Word {
        word(self.pop(), self.pop())
    }
}

/// An instruction's time, and where it goes.
pub(crate) struct Executed {
    pub cycles: u32,
    /// One more cycle, for crossing a page.
    pub penalty: Bit,
    pub flow: Flow,
}

#[derive(Clone, Copy)]
pub(crate) enum Flow {
    Next,
    Jump(Word),
    Call(Word),
    /// A return, or a jump through a register or memory.
    Indirect(Word),
}

/// Why an instruction has no meaning in a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unsupported {
    Port,
    Halt,
    Opcode,
}

impl Cpu {
    pub(crate) fn execute(
        self,
        graph: &Graph,
        registers: &mut Registers,
        bus: &mut dyn Bus,
    ) -> Result<Executed, Unsupported> {
        match self {
            Self::Z80 => z80::execute(graph, registers, bus),
            Self::Mos6502 => mos6502::execute(graph, registers, bus),
        }
    }

    /// The bits of a register that exist. The others read as 0.
    pub(crate) fn mask(self, register: usize) -> u8 {
        match (self, register) {
            (Self::Z80, register::IFF) => 1,
            (Self::Mos6502, register::F) => 0b1100_1111,
            _ => 0xFF,
        }
    }

    /// How far above the stack pointer the last byte pushed is.
    pub(crate) fn stack_top(self) -> i16 {
        (self == Self::Mos6502).into()
    }

    /// The address that is `offset` from a stack pointer. The 6502's stack wraps in page 1.
    pub(crate) fn stack_address(self, stack_pointer: u16, offset: i16) -> u16 {
        let address = stack_pointer.wrapping_add_signed(offset);
        if self == Self::Mos6502 { 0x100 | address & 0xFF } else { address }
    }

    /// How far from the stack pointer at entry a routine may address the stack.
    pub(crate) fn stack_reach(self) -> RangeInclusive<i16> {
        match self {
            Self::Z80 => -self.max_stack()..=256,
            Self::Mos6502 => -64..=16,
        }
    }

    /// The most bytes of stack that a routine may use.
    pub(crate) fn max_stack(self) -> i16 {
        match self {
            Self::Z80 => 1024,
            Self::Mos6502 => 224,
        }
    }
}

fn next(cycles: u32) -> Executed {
    to(Flow::Next, cycles)
}

fn to(flow: Flow, cycles: u32) -> Executed {
    Executed { cycles, penalty: Bit::FALSE, flow }
}

/// Shifts `value` one place, with `fill` coming in. Gives the result and the bit that fell out.
fn shift(mut value: Byte, left: bool, mut fill: Bit) -> (Byte, Bit) {
    let end = if left {
        value.rotate_right(1);
        0
    } else {
        value.rotate_left(1);
        7
    };
    std::mem::swap(&mut value[end], &mut fill);
    (value, fill)
}
