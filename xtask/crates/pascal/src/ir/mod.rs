//! The intermediate form: basic blocks of three-address code on bytes.
//!
//! An operand can be any place in memory, as on the 6502. Temporaries are symbols like any other,
//! and the code generator decides which of them live in registers. Booleans are 0 or 1, and so is
//! the carry that goes from one byte of a wide number to the next.

pub mod algebra;
mod builder;
mod effects;
mod estimates;
mod function;
mod graph;
mod inspector;
mod operands;
pub mod text;
mod verify;

pub use builder::Builder;
pub use effects::Effects;
pub use graph::{Dominators, Graph, Loop};
pub use inspector::Inspector;

pub use crate::hir::Operator;

use crate::builtins::BuiltinId;
use crate::m6502::Location;
use crate::symbols::{Immediate, Origin, Pointer, SymbolId, Symbols};

#[derive(Debug, Default)]
pub struct Program {
    pub symbols: Symbols,
    /// Callees come before their callers.
    pub functions: Vec<Function>,
    /// Each step of it makes a cycle worth a tenth as many bytes, for a program that is short of ROM.
    pub thrift: u8,
}

#[derive(Debug, Clone)]
pub struct Function {
    pub label: SymbolId,
    pub parameters: Vec<SymbolId>,
    pub returns: Returns,
    pub role: Role,
    /// Its locals that other functions reach, through `var` parameters.
    pub lends: Vec<SymbolId>,
    /// It runs inside the NMI, so it shares no locals with the main program.
    pub in_vblank: bool,
    /// In the order that they are laid out in ROM. The first is the entry.
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Returns {
    Nothing,
    Byte,
    Word,
    Boolean,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The main block, which the runtime calls once.
    Main,
    /// The runtime calls it once a frame.
    Callback,
    /// A contract calls it from outside, so it stays whole and callable.
    Kept,
    /// Only other functions call it.
    Inner,
}

pub type BlockId = usize;

#[derive(Debug, Clone)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
    pub exit_origin: Origin,
    /// How often it is expected to run for each call of the function.
    pub weight: f32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Instruction {
    pub op: Op,
    pub origin: Origin,
    /// The carry that the 6502 is sure to be left with by this sum or shift. It is good only
    /// straight after the pass that notes it.
    pub known_carry: Option<bool>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Op {
    /// `x = x + 1` and `x = x - 1` on a place with no index are one indivisible instruction.
    Assign(Place, Expression),
    Call(Box<Call>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Value>,
    /// A private symbol for each byte that is wanted, low byte first.
    pub results: Vec<Option<SymbolId>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Callee {
    Function(SymbolId),
    /// Not yet expanded. A `nes_rect` argument is `Immediate::Low(variable, 0)`.
    Builtin {
        id: BuiltinId,
        /// The call is written in the main block before `nes.run`.
        before_run: bool,
    },
    /// Not yet expanded. It has no effect but its results.
    Arithmetic(Arithmetic),
    /// Not yet expanded. The VBlank callback cannot run between these two.
    Lock,
    Unlock,
    Runtime(RuntimeRoutine),
}

/// Work that takes a loop. Operands and results are in this order, low bytes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Arithmetic {
    /// Two bytes give a word.
    MultiplyBytes,
    /// Two signed bytes give a signed word.
    MultiplySigned,
    /// A byte and a word give a word.
    MultiplyByteByWord,
    /// Two words give a word. It is quicker if the first is the smaller.
    MultiplyWords,
    /// Two bytes give the quotient and the remainder.
    DivideBytes,
    /// A word and a byte give a word of quotient and a byte of remainder.
    DivideWordByByte,
    /// Two words give a word of quotient and a word of remainder.
    DivideWords,
}

/// A hand-written routine. It may use any runtime variable, and of the program's variables only
/// those whose address is an argument.
#[derive(Debug, Clone, PartialEq)]
pub struct RuntimeRoutine {
    pub label: SymbolId,
    /// Where each argument goes.
    pub parameters: Vec<Location>,
    pub results: Vec<Location>,
    /// It waits for a frame, when anything may read or change any global.
    pub waits: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Exit {
    Jump(BlockId),
    Branch {
        condition: Condition,
        then: BlockId,
        otherwise: BlockId,
    },
    /// With the result's bytes, low byte first.
    Return([Option<Value>; 2]),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expression {
    Copy(Value),
    Binary(Operator, Value, Value),
    /// 1 if the condition holds, else 0.
    Test(Condition),
    /// 255 if the top bit is set, else 0.
    Sign(Value),
    /// The byte that the link gives.
    Link(Link),
    /// The carry that the link passes on.
    Carry(Link),
    /// 1 if the link's sum is below zero when its bytes are taken as signed, however far below.
    Negative(Link),
}

/// One byte's part in work on a wide number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Link {
    pub chain: Chain,
    pub left: Value,
    pub right: Value,
    /// 0 or 1.
    pub carry: Value,
}

/// These mean what `adc`, `sbc` and `ror` do. To rotate a byte left is to add it to itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Chain {
    Add,
    Subtract,
    /// It has no use for a right operand, which is 0.
    RotateRight,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Condition {
    pub comparison: Comparison,
    pub left: Value,
    pub right: Value,
}

/// Unsigned. The other two are these with their operands swapped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Below,
    AtLeast,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Value {
    Immediate(Immediate),
    Place(Place),
}

/// The byte at `symbol + offset + index`, which must lie inside the symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub symbol: SymbolId,
    pub offset: i16,
    /// A one-byte symbol that is not volatile.
    pub index: Option<SymbolId>,
    /// If there is one, the byte is at `pointer + offset + index` instead, still inside the symbol.
    /// The offset is then at most 255, and is 0 if there is an index.
    pub pointer: Option<Pointer>,
}
