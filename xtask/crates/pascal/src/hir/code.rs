//! Statements and expressions.
//!
//! To *convert* a value to a type is to keep its low bytes, with its sign extended if it has too
//! few, and to read them as that type.

use std::ops::RangeInclusive;

use super::{BinaryOp, RoutineId, Scalar, TableId, Type, VariableId};
use crate::Span;
use crate::builtins::BuiltinId;

/// Statements, run in order.
pub type Block = Vec<Statement>;

/// A statement and where it was written.
#[derive(Clone, Debug)]
pub struct Statement {
    /// What it does.
    pub kind: StatementKind,
    /// Its first token.
    pub span: Span,
    /// The line of that token, as [`crate::Source::line`] numbers it.
    pub line: u32,
}

/// What a statement does.
#[derive(Clone, Debug)]
pub enum StatementKind {
    /// Evaluates the place's indexes, then the value, then converts it to the place's type and
    /// stores it. The place is a scalar.
    Assign { place: Place, value: Expr },
    /// Copies a whole record or array: evaluates the indexes of `to`, then those of `from`. The two
    /// have one type, and may be the same place. Never written in VBlank code.
    Copy { to: Place, from: Place },
    /// `inc` and `dec`: evaluates the place's indexes, then the amount, and only then reads the
    /// place, which is any scalar. The outcome is converted to its type.
    /// With no amount the step is 1, and the VBlank callback cannot come in the middle.
    Step { place: Place, direction: Direction, amount: Option<Expr> },
    /// Fills a local array or record with zeros. These open a routine's body, and are left out
    /// for a record whose fields are all written before they are read.
    Zero(VariableId),
    /// Calls a procedure.
    Call(Call),
    /// Calls a builtin that has no result. The registrations and `import_metasprite` act at
    /// compile time and leave no statement.
    Builtin(BuiltinCall),
    /// `otherwise` is empty if there is no `else`.
    If { condition: Expr, then: Block, otherwise: Block },
    /// Evaluates the selector once and runs the one arm that holds it, or else `otherwise`.
    /// `break` and `continue` in an arm belong to the enclosing loop.
    Case { selector: Expr, arms: Vec<CaseArm>, otherwise: Block },
    /// Tests, then runs the body. `continue` goes to the test.
    While { condition: Expr, body: Block },
    /// Runs the body, then stops if `until` is true. `continue` goes to the test.
    Repeat { body: Block, until: Expr },
    /// Going up (going down uses `<` and `- 1`), with `continue` going to `next`:
    ///
    /// ```text
    ///       variable := first
    ///       limit := last
    /// test: if variable > limit: done
    ///       body
    /// next: if variable = limit: done
    ///       variable := variable + 1
    ///       go to test
    /// ```
    ///
    /// The variable is a whole scalar of any type, and neither a reference nor absolute. `first` and
    /// `last` are converted to its type. The body never writes the variable itself or passes it
    /// as a `var` argument, but a routine that it calls may write it if it is global.
    For { variable: VariableId, first: Expr, last: Expr, direction: Direction, body: Block },
    /// Leaves the innermost loop.
    Break,
    /// Starts the next pass of the innermost loop.
    Continue,
    /// Returns from the routine. Never in the main block.
    Exit,
}

/// `inc` or `to`; `dec` or `downto`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
}

/// One arm of a `case`.
#[derive(Clone, Debug)]
pub struct CaseArm {
    /// At least one, none empty, and no value is in two ranges of the same `case`. All are within
    /// the capacity of the selector's type, which may be [`Scalar::Exact`].
    pub ranges: Vec<RangeInclusive<i32>>,
    /// Its statements.
    pub body: Block,
}

/// A variable or a constant in ROM, or a part of one. It starts at
/// `base + offset + sum of (index.value - index.bounds.start()) * index.stride`.
///
/// Through `absolute`, a place may see a variable's bytes as another type than the declared one.
#[derive(Clone, Debug)]
pub struct Place {
    /// What holds it. For a [`super::VariableKind::Reference`], that is what the parameter refers to.
    pub base: Base,
    /// The indexes that are not constant, evaluated from left to right.
    pub indexes: Vec<Index>,
    /// The offsets of the fields, and of the elements whose index is constant.
    pub offset: u16,
    /// What is there.
    pub ty: Type,
    /// Its first name.
    pub span: Span,
}

impl Place {
    /// The variable that holds it, unless it is in ROM.
    pub fn variable(&self) -> Option<VariableId> {
        match self.base {
            Base::Variable(variable) => Some(variable),
            Base::Table(_) => None,
        }
    }
}

/// What a place is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// A variable of any kind.
    Variable(VariableId),
    /// A constant in ROM, which is never written.
    Table(TableId),
}

/// An index that is worked out at run time.
#[derive(Clone, Debug)]
pub struct Index {
    /// Of any type. Its true value counts, and its span is the index's.
    pub value: Expr,
    /// As declared. What an index outside them does is not defined.
    pub bounds: RangeInclusive<i32>,
    /// The size of an element.
    pub stride: u16,
}

/// A value.
#[derive(Clone, Debug)]
pub struct Expr {
    /// How it is computed.
    pub kind: ExprKind,
    /// Its type.
    pub ty: Scalar,
    /// Its outermost operator or, lacking one, its first token.
    pub span: Span,
}

/// How a value is computed.
#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A literal, constant or member, or operators on nothing else. Also a button's mask, a
    /// frame or animation's number in [`crate::assets::Assets`], and the handle that a `create` call yields.
    /// It is the true value, and is within the capacity of its type.
    Constant(i32),
    /// Evaluates the indexes, then fetches a scalar.
    Read(Place),
    /// Boolean `not`. On a number, `not` and `-` become `xor` and subtraction.
    Not(Box<Expr>),
    /// The operand without its sign. Its type is [`Scalar::Exact`].
    Abs(Box<Expr>),
    /// Converts the operand to this node's type, which is never [`Scalar::Exact`] or a boolean.
    Convert(Box<Expr>),
    /// Evaluates the **right** operand first, keeps its value, then evaluates the left.
    ///
    /// A comparison compares the true values of operands of any two types. Arithmetic has one of
    /// three types. As a `Byte`, both operands are one unsigned byte and [`super::Operator::apply`]
    /// gives its meaning. As `Exact`, they have any types and [`super::Operator::exact`] does. As a
    /// `Boolean`, it is `xor`.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Boolean `and`: evaluates the left operand, and the right only if that was true.
    And(Box<Expr>, Box<Expr>),
    /// Boolean `or`: evaluates the left operand, and the right only if that was false.
    Or(Box<Expr>, Box<Expr>),
    /// Calls a function.
    Call(Call),
    /// Calls a builtin that has a result.
    Builtin(BuiltinCall),
}

impl Expr {
    /// Its value, if it is [`ExprKind::Constant`].
    pub fn constant(&self) -> Option<i32> {
        match self.kind {
            ExprKind::Constant(value) => Some(value),
            _ => None,
        }
    }
}

/// A call of a routine. Arguments go left to right, and each value is kept until the call
/// happens, even if a later argument calls the same routine.
#[derive(Clone, Debug)]
pub struct Call {
    /// What is called.
    pub routine: RoutineId,
    /// One per parameter: a place for a reference, and otherwise a value.
    pub arguments: Vec<Argument>,
}

/// A call of a builtin. Arguments go left to right and are kept, except that the first goes last
/// if the builtin's entry has the rule `HandleLast`.
///
/// A constant coordinate or sprite palette may still be out of range, as in `$20 + $00`: only a
/// bare literal or constant is refused. Such a call does what it would with a variable.
#[derive(Clone, Debug)]
pub struct BuiltinCall {
    /// What is called.
    pub builtin: BuiltinId,
    /// One per parameter. Pads, buttons, palette and colour indexes, frames and animations are
    /// always [`ExprKind::Constant`] and in range; a pad is 1 or 2.
    pub arguments: Vec<Argument>,
    /// Whether it is written in the main block, at any depth, before `nes.run`.
    pub before_run: bool,
}

/// An argument of a routine or a builtin.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A value, which is converted to the parameter's type.
    Value(Expr),
    /// Its indexes are evaluated in the argument's turn, and what it holds is accessed only when
    /// the callee runs. For a builtin it is a `nes_rect`, a string or tiles. It may be in ROM if the callee only reads it.
    Place(Place),
}
