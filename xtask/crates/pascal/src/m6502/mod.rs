//! 6502 code as lists of lines. The code generator and the runtime both produce it, so the
//! whole-program passes treat compiled and hand-written routines alike.

mod mnemonic;

pub use mnemonic::Mnemonic;

use crate::symbols::{Immediate, Origin, SymbolId};

/// The code and tables of a program, or of its runtime alone.
#[derive(Debug)]
pub struct Unit {
    pub routines: Vec<Routine>,
    pub tables: Vec<Table>,
    pub nmi: SymbolId,
    pub reset: SymbolId,
}

/// Code that is kept or dropped as a whole. It never runs off its end, leaves the stack as it
/// found it, and may have further entry points at labels inside it.
#[derive(Debug, Clone)]
pub struct Routine {
    pub label: SymbolId,
    pub lines: Vec<Line>,
}

/// Data in ROM, kept only if code or a kept table refers to it.
#[derive(Debug, Clone)]
pub struct Table {
    pub label: SymbolId,
    pub bytes: Vec<Immediate>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Line {
    pub item: Item,
    pub origin: Origin,
    /// How often compiled code is expected to run in a frame. In the runtime it is 1.
    pub weight: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Item {
    /// Named labels always reach the listing; the others only if something jumps to them.
    Label(SymbolId),
    Instruction(Mnemonic, Operand),
    Placeholder(Placeholder),
}

/// Code in the runtime that can only be written once the whole program is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Placeholder {
    /// Saves those of A, X and Y that this routine and its callees change.
    SaveRegisters,
    RestoreRegisters,
    /// `sta PAGE,x` for each page of RAM that holds variables, the OAM page aside.
    ClearPages,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Implied, or the accumulator.
    None,
    Immediate(Immediate),
    /// Page zero or absolute, whichever the address allows. Also the target of a jump or branch.
    Memory(Address),
    /// `(pointer),y`, `(pointer,x)`, or `(pointer)` with no index.
    Indirect(Address),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    pub symbol: SymbolId,
    pub offset: i16,
    /// X or Y.
    pub index: Option<Register>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Register {
    A,
    X,
    Y,
}

/// Where an argument or a result is passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Register(Register),
    /// A boolean result.
    Carry,
    /// An argument, at a symbol plus an offset.
    Memory(SymbolId, i16),
}

impl From<SymbolId> for Operand {
    fn from(symbol: SymbolId) -> Operand {
        Operand::Memory(Address { symbol, offset: 0, index: None })
    }
}

impl Operand {
    pub fn symbol(self) -> Option<SymbolId> {
        match self {
            Operand::None => None,
            Operand::Immediate(immediate) => immediate.symbol(),
            Operand::Memory(address) | Operand::Indirect(address) => Some(address.symbol),
        }
    }
}
