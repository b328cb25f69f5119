//! What each instruction reads and writes, and how large it is.

use std::ops::BitOr;

use rustc_hash::FxHashMap;

use super::{Address, Item, Mnemonic, Operand, Register, Routine};
use crate::symbols::SymbolId;

/// A set of registers and flags. N and Z are one member, since they are written together;
/// V goes with them, since compiled code reads it only straight after it is made.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Registers(u8);

impl Registers {
    pub const NONE: Registers = Registers(0);
    pub const A: Registers = Registers(1);
    pub const X: Registers = Registers(2);
    pub const Y: Registers = Registers(4);
    pub const NZ: Registers = Registers(8);
    pub const CARRY: Registers = Registers(16);
    pub const FLAGS: Registers = Registers(24);
    pub const ALL: Registers = Registers(31);

    pub fn overlaps(self, other: impl Into<Registers>) -> bool {
        self.0 & other.into().0 != 0
    }

    pub fn without(self, other: impl Into<Registers>) -> Registers {
        Registers(self.0 & !other.into().0)
    }

    pub fn members(self) -> impl Iterator<Item = Registers> {
        (0..5).map(|bit| Registers(1 << bit)).filter(move |&member| self.overlaps(member))
    }
}

impl From<Register> for Registers {
    fn from(register: Register) -> Registers {
        Registers(1 << register as u8)
    }
}

impl From<Option<Register>> for Registers {
    fn from(register: Option<Register>) -> Registers {
        register.map_or(Registers::NONE, Registers::from)
    }
}

impl<T: Into<Registers>> BitOr<T> for Registers {
    type Output = Registers;

    fn bitor(self, other: T) -> Registers {
        Registers(self.0 | other.into().0)
    }
}

impl<T: Into<Registers>> FromIterator<T> for Registers {
    fn from_iter<I: IntoIterator<Item = T>>(members: I) -> Registers {
        members.into_iter().fold(Registers::NONE, BitOr::bitor)
    }
}

/// What an instruction does by itself; a `jsr` also does what its callee does.
#[derive(Debug, Clone, Copy)]
pub struct Access {
    pub reads: Registers,
    pub writes: Registers,
    pub loads: Option<Address>,
    pub stores: Option<Address>,
    /// It loads both bytes of a pointer, and then loads or stores wherever that leads.
    pub is_indirect: bool,
}

impl Access {
    pub fn of(mnemonic: Mnemonic, operand: Operand) -> Access {
        use Mnemonic::*;
        let (a, x, y, none) = (Registers::A, Registers::X, Registers::Y, Registers::NONE);
        let (nz, carry, flags) = (Registers::NZ, Registers::CARRY, Registers::FLAGS);
        let address = match operand {
            Operand::Memory(address) | Operand::Indirect(address) => Some(address),
            Operand::None | Operand::Immediate(_) => None,
        };
        let shifted = if address.is_some() { none } else { a };
        let (reads, writes) = match mnemonic {
            Adc | Sbc => (a | carry, a | flags),
            And | Eor | Ora => (a, a | nz),
            Asl | Lsr => (shifted, shifted | flags),
            Rol | Ror => (shifted | carry, shifted | flags),
            Bcc | Bcs => (carry, none),
            Beq | Bne | Bmi | Bpl | Bvc | Bvs => (nz, none),
            // Compiled code only wants its N and V, which do not depend on A.
            Bit => (none, nz),
            Clc | Sec => (none, carry),
            Cmp => (a, flags),
            Cpx => (x, flags),
            Cpy => (y, flags),
            Dec | Inc => (none, nz),
            Dex | Inx => (x, x | nz),
            Dey | Iny => (y, y | nz),
            Lda | Pla => (none, a | nz),
            Ldx | Tsx => (none, x | nz),
            Ldy => (none, y | nz),
            Sta | Pha => (a, none),
            Stx | Txs => (x, none),
            Sty => (y, none),
            Tax => (a, x | nz),
            Tay => (a, y | nz),
            Txa => (x, a | nz),
            Tya => (y, a | nz),
            Php => (flags, none),
            Plp => (none, flags),
            Brk | Cld | Cli | Clv | Jmp | Jsr | Nop | Rti | Rts | Sed | Sei => (none, none),
        };
        let address = address.filter(|_| !mnemonic.takes_label());
        let is_indirect = matches!(operand, Operand::Indirect(_));
        let only_stores = matches!(mnemonic, Sta | Stx | Sty) && !is_indirect;
        let modifies = matches!(mnemonic, Asl | Lsr | Rol | Ror | Inc | Dec);
        Access {
            reads: reads | address.and_then(|address| address.index),
            writes,
            loads: address.filter(|_| !only_stores),
            stores: address.filter(|_| only_stores || modifies),
            is_indirect,
        }
    }
}

/// How a routine is called, as far as its callers' code cares.
#[derive(Debug, Clone, Default)]
pub struct Interface {
    pub inputs: Registers,
    /// Its own locals that the caller fills.
    pub memory_inputs: Vec<SymbolId>,
    pub changes: Registers,
}

pub type Interfaces = FxHashMap<SymbolId, Interface>;

impl Routine {
    pub fn instructions(&self) -> impl Iterator<Item = (Mnemonic, Operand)> {
        self.lines.iter().filter_map(|line| match line.item {
            Item::Instruction(mnemonic, operand) => Some((mnemonic, operand)),
            Item::Label(_) | Item::Placeholder(_) => None,
        })
    }

    /// The registers that its own instructions write.
    pub fn writes(&self) -> Registers {
        self.instructions()
            .map(|(mnemonic, operand)| Access::of(mnemonic, operand).writes)
            .collect()
    }
}
