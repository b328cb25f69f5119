//! The checked program: typed, with every name resolved and every constant folded.
//!
//! A [`Program`] is valid. It has no recursion, no scalar local is read before it is written, and
//! statements and expressions together nest at most 2,000 deep. Every value is one byte.

use std::collections::BTreeSet;
use std::ops::{Index, RangeInclusive};

use crate::Span;
use crate::assets::Assets;
use crate::builtins::BuiltinId;

/// A whole program. Index it with any of the ids: `program[variable].name`.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The name after `program`.
    pub name: String,
    /// The enumerations.
    pub enums: Vec<Enum>,
    /// The record types; the first is `nes_rect`.
    pub records: Vec<Record>,
    /// The global scalar constants, for tools. Code holds their values instead.
    pub constants: Vec<Constant>,
    /// The constant arrays, global and local, whether or not anything reads them.
    pub tables: Vec<Table>,
    /// The globals in declaration order, then the variables of each routine.
    pub variables: Vec<Variable>,
    /// The routines in declaration order, whether or not anything calls them.
    pub routines: Vec<Routine>,
    /// Every routine once, each after all that it calls.
    pub callees_first: Vec<RoutineId>,
    /// The main block. It holds exactly one `nes.run`, directly.
    pub main: Block,
    /// The program's last `end`.
    pub end: Span,
    /// The procedure given to `nes.on_update`.
    pub on_update: Option<RoutineId>,
    /// The procedure given to `nes.on_vblank`. It interrupts the main code anywhere, and a
    /// procedure that it reaches, locals and all, may be one that the main code is in.
    pub on_vblank: Option<RoutineId>,
    /// The builtins that appear anywhere in the text, even in code that never runs.
    pub builtins: BTreeSet<BuiltinId>,
    /// The OAM slots that a `sprite` value can name: claimed, or given out by `sprite_create`.
    /// A `sprite` that was never written names slot 0 as well.
    pub sprite_slots: BTreeSet<u8>,
    /// The metasprite instances; a handle is an index into this.
    pub instances: Vec<Instance>,
    /// The validated assets.
    pub assets: Assets,
    /// The height of the deepest expression as written, a leaf being 0.
    pub tree_depth: u32,
}

macro_rules! ids {
    ($($id:ident => $table:ident: $item:ty),* $(,)?) => {$(
        #[doc = concat!("An index into [`Program::", stringify!($table), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub usize);

        impl Index<$id> for Program {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id.0]
            }
        }
    )*};
}

ids! {
    EnumId => enums: Enum,
    RecordId => records: Record,
    TableId => tables: Table,
    VariableId => variables: Variable,
    RoutineId => routines: Routine,
}

impl RecordId {
    /// The predeclared `nes_rect`: `X`, `Y`, `Width`, `Height`.
    pub const RECT: RecordId = RecordId(0);
}

impl Program {
    /// The bytes that one value, or one element of an array, takes.
    pub fn size_of(&self, element: Element) -> usize {
        match element {
            Element::Scalar(_) => 1,
            Element::Record(record) => self[record].fields.len(),
        }
    }
}

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// 0 to 255.
    Byte,
    /// Exactly 0 or 1.
    Boolean,
    /// `nes_color`, 0 to 63.
    Color,
    /// An OAM slot, 0 to 63.
    Sprite,
    /// An index into [`Program::instances`].
    Metasprite,
    /// An index into [`Enum::members`].
    Enum(EnumId),
}

/// What an array can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// One byte.
    Scalar(Scalar),
    /// One byte per field.
    Record(RecordId),
}

/// The type of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// The type of the variable itself, or of each element if it is an array.
    pub element: Element,
    /// For an array, the number of elements: 1 to 256, back to back.
    pub length: Option<usize>,
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type { element: Element::Scalar(scalar), length: None }
    }
}

/// An enumeration.
#[derive(Clone, Debug)]
pub struct Enum {
    /// As declared.
    pub name: String,
    /// A member's value is its position.
    pub members: Vec<String>,
}

/// A record type.
#[derive(Clone, Debug)]
pub struct Record {
    /// As declared.
    pub name: String,
    /// A field's offset is its position.
    pub fields: Vec<Field>,
}

/// One byte of a record.
#[derive(Clone, Debug)]
pub struct Field {
    /// As declared.
    pub name: String,
    /// A byte, boolean or enumeration.
    pub ty: Scalar,
}

/// A named value.
#[derive(Clone, Debug)]
pub struct Constant {
    /// As declared.
    pub name: String,
    /// `Byte` for an untyped number.
    pub ty: Scalar,
    /// Its value.
    pub value: u8,
}

/// A constant array, which lives in ROM.
#[derive(Clone, Debug)]
pub struct Table {
    /// As declared.
    pub name: String,
    /// The name in its declaration.
    pub span: Span,
    /// The routine that declares it, unless it is global.
    pub owner: Option<RoutineId>,
    /// The type of each value.
    pub element: Scalar,
    /// 1 to 256 values.
    pub values: Vec<u8>,
}

/// A variable of any kind.
#[derive(Clone, Debug)]
pub struct Variable {
    /// As declared. A function's result has the function's name.
    pub name: String,
    /// The name in its declaration.
    pub span: Span,
    /// Whose it is.
    pub kind: VariableKind,
    /// Its type.
    pub ty: Type,
    /// Its size in bytes.
    pub size: usize,
}

/// What a variable belongs to. Only a global keeps its value from one call to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    /// Zero at power-on.
    Global,
    /// A scalar passed by value, which the routine may change.
    Parameter(RoutineId),
    /// Holds anything on entry; see [`StatementKind::Zero`].
    Local(RoutineId),
    /// A function's result, written on every path.
    Result(RoutineId),
}

impl VariableKind {
    /// The routine that the variable belongs to, unless it is global.
    pub fn owner(self) -> Option<RoutineId> {
        match self {
            Self::Global => None,
            Self::Parameter(owner) | Self::Local(owner) | Self::Result(owner) => Some(owner),
        }
    }
}

/// A procedure or function.
#[derive(Clone, Debug)]
pub struct Routine {
    /// As declared.
    pub name: String,
    /// Its `procedure` or `function` keyword.
    pub span: Span,
    /// Its last `end`.
    pub end: Span,
    /// In the order written.
    pub parameters: Vec<VariableId>,
    /// In the order written.
    pub locals: Vec<VariableId>,
    /// For a function, the variable whose value it returns.
    pub result: Option<VariableId>,
    /// The routines that it calls, each once.
    pub callees: Vec<RoutineId>,
    /// Its statements.
    pub body: Block,
}

/// What one `metasprite_create` in the text made.
#[derive(Clone, Debug)]
pub struct Instance {
    /// An index into [`Assets::metasprites`].
    pub asset: usize,
    /// The frame that it starts on: an index into [`Assets::frames`].
    pub first_frame: u8,
    /// Its OAM slots, ascending but not always adjacent: component k uses `slots[k]`.
    pub slots: Vec<u8>,
}

/// Statements, run in order.
pub type Block = Vec<Statement>;

/// A statement and where it was written.
#[derive(Clone, Debug)]
pub struct Statement {
    /// What it does.
    pub kind: StatementKind,
    /// Its first token.
    pub span: Span,
    /// The line of that token.
    pub line: u32,
}

/// What a statement does.
#[derive(Clone, Debug)]
pub enum StatementKind {
    /// Evaluates the place's index, then the value, then stores.
    Assign { place: Place, value: Expr },
    /// `inc` and `dec`: evaluates the place's index, then the amount, and only then reads the
    /// place. With no amount the step is 1, and the VBlank callback cannot come in the middle.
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
    /// The body never writes the variable itself, but a routine that it calls may if it is global.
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
    /// At least one, none empty, and no value is in two ranges of the same `case`.
    pub ranges: Vec<RangeInclusive<u8>>,
    /// Its statements.
    pub body: Block,
}

/// One byte of a variable, at `variable + index * stride + offset`.
#[derive(Clone, Debug)]
pub struct Place {
    /// The variable that holds it.
    pub variable: VariableId,
    /// An index that is not constant. With one in range, `index * stride + offset <= 255`.
    pub index: Option<Box<Expr>>,
    /// The size of an element, where there is an `index`.
    pub stride: u8,
    /// The field's offset, plus that of the element if its index is constant.
    pub offset: u16,
    /// The variable's name.
    pub span: Span,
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
    /// frame or animation's number in [`Assets`], and the handle that a `create` call yields.
    Constant(u8),
    /// Evaluates the index, then fetches.
    Read(Place),
    /// An element of a constant array, at an index that is not constant.
    Table { table: TableId, index: Box<Expr> },
    /// An operator and its operand. Unary `+` leaves no node.
    Unary(UnaryOp, Box<Expr>),
    /// Evaluates the **right** operand first, keeps its value, then evaluates the left.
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
    pub fn constant(&self) -> Option<u8> {
        match self.kind {
            ExprKind::Constant(value) => Some(value),
            _ => None,
        }
    }
}

/// An operator with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// `-` on a byte, modulo 256.
    Negate,
    /// `not` on a byte.
    Complement,
    /// `not` on a boolean.
    Not,
}

impl UnaryOp {
    /// The operator's meaning.
    pub fn apply(self, operand: u8) -> u8 {
        match self {
            UnaryOp::Negate => operand.wrapping_neg(),
            UnaryOp::Complement => !operand,
            UnaryOp::Not => operand ^ 1,
        }
    }
}

/// An operator that always evaluates both operands. Comparisons are unsigned and give a boolean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    /// On two bytes or two booleans.
    Xor,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl BinaryOp {
    /// The operator's meaning.
    pub fn apply(self, left: u8, right: u8) -> u8 {
        match self {
            BinaryOp::Add => left.wrapping_add(right),
            BinaryOp::Subtract => left.wrapping_sub(right),
            BinaryOp::Multiply => left.wrapping_mul(right),
            BinaryOp::Divide => left.checked_div(right).unwrap_or(u8::MAX),
            BinaryOp::Modulo => left.checked_rem(right).unwrap_or(left),
            BinaryOp::ShiftLeft => left.unbounded_shl(right.into()),
            BinaryOp::ShiftRight => left.unbounded_shr(right.into()),
            BinaryOp::BitAnd => left & right,
            BinaryOp::BitOr => left | right,
            BinaryOp::Xor => left ^ right,
            BinaryOp::Equal => (left == right).into(),
            BinaryOp::NotEqual => (left != right).into(),
            BinaryOp::Less => (left < right).into(),
            BinaryOp::LessOrEqual => (left <= right).into(),
            BinaryOp::Greater => (left > right).into(),
            BinaryOp::GreaterOrEqual => (left >= right).into(),
        }
    }

    /// Whether it is one of the six comparisons.
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
    }
}

/// A call of a routine. Arguments go left to right, and each value is kept until the call
/// happens, even if a later argument calls the same routine.
#[derive(Clone, Debug)]
pub struct Call {
    /// What is called.
    pub routine: RoutineId,
    /// One per parameter.
    pub arguments: Vec<Expr>,
}

/// A call of a builtin. Arguments go left to right and are kept, except that the first goes last
/// if the builtin's entry says `handle_last`.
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

/// An argument of a builtin.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A value.
    Value(Expr),
    /// A whole `nes_rect` variable, global or local, accessed when the builtin runs.
    Rect { variable: VariableId, span: Span },
}
