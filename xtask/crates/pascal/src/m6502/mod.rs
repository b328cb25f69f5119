//! 6502 code as lists of lines. The code generator and the runtime both produce it, so the
//! whole-program passes treat compiled and hand-written routines alike.

mod branches;
mod call_graph;
mod dead;
mod dispatch;
mod effects;
mod flow;
mod interrupt;
mod jumps;
mod labels;
mod link;
mod mnemonic;
mod outline;
mod redundant;
mod tails;
#[cfg(test)]
pub mod tests;

pub use branches::place_code;
pub use call_graph::CallGraph;
pub use dispatch::use_jump_tables;
pub use effects::{Access, Interface, Interfaces, Registers};
pub use flow::Flow;
pub use interrupt::save_registers;
pub use link::{drop_unreachable, inline_single_calls, use_whole_stack};
pub use mnemonic::Mnemonic;
pub use outline::outline;

use rustc_hash::FxHashSet;

use crate::symbols::{Immediate, Origin, SymbolId, Symbols};

/// Gives the bytes that a line assembles to, once the variables have their addresses.
pub type SizeOf<'a> = &'a dyn Fn(Item) -> usize;

/// Runs the passes that work on one compiled routine. It returns `results` to its caller.
pub fn improve(
    routine: &mut Routine,
    results: Registers,
    symbols: &mut Symbols,
    interfaces: &Interfaces,
) {
    jumps::tidy(routine, symbols, |_| false);
    let flow = Flow { symbols, interfaces, results };
    redundant::run(routine, &flow);
    dead::run(routine, &flow);
    for _ in 0..2 {
        tails::merge(routine, symbols);
        jumps::tidy(routine, symbols, |_| false);
    }
}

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
    /// Sets the variables that do not start as zero.
    InitialValues,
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

impl From<u8> for Operand {
    fn from(number: u8) -> Operand {
        Operand::Immediate(Immediate::Number(number))
    }
}

impl Operand {
    pub fn at(symbol: SymbolId, offset: i16, index: Option<Register>) -> Operand {
        Operand::Memory(Address { symbol, offset, index })
    }

    pub fn index(self) -> Option<Register> {
        match self {
            Operand::None | Operand::Immediate(_) => None,
            Operand::Memory(address) | Operand::Indirect(address) => address.index,
        }
    }

    pub fn symbol(self) -> Option<SymbolId> {
        match self {
            Operand::None => None,
            Operand::Immediate(immediate) => immediate.symbol(),
            Operand::Memory(address) | Operand::Indirect(address) => Some(address.symbol),
        }
    }
}

impl Line {
    /// Another line that comes from the same place.
    pub fn with(self, mnemonic: Mnemonic, operand: impl Into<Operand>) -> Line {
        Line { item: Item::Instruction(mnemonic, operand.into()), ..self }
    }

    pub fn with_label(self, label: SymbolId) -> Line {
        Line { item: Item::Label(label), ..self }
    }

    pub fn label(&self) -> Option<SymbolId> {
        match self.item {
            Item::Label(label) => Some(label),
            _ => None,
        }
    }

    pub fn mnemonic(&self) -> Option<Mnemonic> {
        match self.item {
            Item::Instruction(mnemonic, _) => Some(mnemonic),
            _ => None,
        }
    }

    /// Where a branch, `jmp` or `jsr` goes, unless that is by way of a table.
    pub fn target(&self) -> Option<SymbolId> {
        match self.item {
            Item::Instruction(mnemonic, Operand::Memory(to)) if mnemonic.takes_label() => {
                Some(to.symbol)
            }
            _ => None,
        }
    }

    /// Whether it is an instruction that always carries on to the next line.
    pub fn is_straight(&self) -> bool {
        self.mnemonic().is_some_and(|mnemonic| !mnemonic.is_branch() && !mnemonic.never_runs_on())
    }
}

impl Table {
    /// Those whose addresses are in any of the tables.
    pub fn symbols_in(tables: &[Table]) -> FxHashSet<SymbolId> {
        tables.iter().flat_map(|table| &table.bytes).filter_map(|byte| byte.symbol()).collect()
    }
}

impl Unit {
    /// Replaces each such placeholder with the lines that `expand` makes of it.
    pub fn fill(&mut self, placeholder: Placeholder, mut expand: impl FnMut(Line) -> Vec<Line>) {
        let is_it = |line: &Line| line.item == Item::Placeholder(placeholder);
        for routine in &mut self.routines {
            while let Some(position) = routine.lines.iter().position(is_it) {
                let lines = expand(routine.lines[position]);
                routine.lines.splice(position..=position, lines);
            }
        }
    }
}
