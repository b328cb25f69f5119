//! The checked program: typed, with every name resolved and every constant folded.
//!
//! A [`Program`] is valid. It has no recursion, no scalar local is read before it is written, and
//! statements and expressions together nest at most 2,000 deep. No type takes more than 32 KiB.

mod code;
mod operators;
mod walk;

use std::collections::BTreeSet;
use std::ops::{self, RangeInclusive};

pub use self::code::*;
pub use self::operators::{BinaryOp, Operator};
use crate::assets::Assets;
use crate::builtins::{BuiltinId, Effect, Part};
pub use crate::sound::Piece;
pub use crate::types::{ArrayId, EnumId, RecordId, Scalar, Type};
use crate::{Diagnostic, Span};

/// A whole program. Index it with any of the ids: `program[variable].name`.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The name after `program`.
    pub name: String,
    /// The enumerations.
    pub enums: Vec<Enum>,
    /// The record types; the first is `nes_rect`.
    pub records: Vec<Record>,
    /// The array types.
    pub arrays: Vec<Array>,
    /// The global scalar constants, for tools. Code holds their values instead.
    pub constants: Vec<Constant>,
    /// The constant arrays, records and strings, global and local, whether or not anything reads them.
    pub tables: Vec<Table>,
    /// The globals, then the variables of each routine, then those of the main block.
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
    /// The external procedure given to `nes.after_vblank`. It too interrupts the main code anywhere.
    pub after_vblank: Option<RoutineId>,
    /// The builtins that appear anywhere in the text, even in code that never runs.
    pub builtins: BTreeSet<BuiltinId>,
    /// The OAM slots that a `sprite` value can name: claimed, or given out by `sprite_create`.
    /// A `sprite` that was never written names slot 0 as well.
    pub sprite_slots: BTreeSet<u8>,
    /// The metasprite instances; a handle is an index into this.
    pub instances: Vec<Instance>,
    /// The tunes and effects, each once.
    pub pieces: Vec<Piece>,
    /// Every character that it might print.
    pub printed: BTreeSet<char>,
    /// The validated assets.
    pub assets: Assets,
    /// The height of the deepest expression as written, a leaf being 0.
    pub tree_depth: u32,
    /// What is valid but is probably a mistake, in text order.
    pub warnings: Vec<Diagnostic>,
    /// In a probed program, whether the real one surely fits its frames. The two are paced alike.
    pub is_never_late: Option<bool>,
}

/// An index into [`Program::tables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TableId(pub usize);

/// An index into [`Program::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(pub usize);

/// An index into [`Program::routines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RoutineId(pub usize);

macro_rules! indexed_by {
    ($($id:ident => $table:ident: $item:ty),* $(,)?) => {$(
        impl ops::Index<$id> for Program {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id.0]
            }
        }
    )*};
}

indexed_by! {
    EnumId => enums: Enum,
    RecordId => records: Record,
    ArrayId => arrays: Array,
    TableId => tables: Table,
    VariableId => variables: Variable,
    RoutineId => routines: Routine,
}

impl Program {
    /// The bytes that it takes.
    pub fn size_of(&self, ty: Type) -> usize {
        match ty {
            Type::Scalar(scalar) | Type::Subrange { base: scalar, .. } => scalar.size(),
            Type::Record(record) => self[record].size,
            Type::Array(array) => self[array].length() * self[array].stride,
        }
    }

    /// Whether the text names a builtin that has this effect.
    pub fn mentions(&self, effect: Effect) -> bool {
        self.builtins.iter().any(|builtin| builtin.does(effect))
    }

    /// Whether the text names a builtin that needs this part of the runtime.
    pub fn needs(&self, part: Part) -> bool {
        self.builtins.iter().any(|builtin| builtin.entry().needs.contains(&part))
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
    /// In the order written, with no gaps.
    pub fields: Vec<Field>,
    /// The bytes that it takes.
    pub size: usize,
}

/// One part of a record.
#[derive(Clone, Debug)]
pub struct Field {
    /// As declared.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// The bytes that come before it in the record.
    pub offset: usize,
}

/// An array type. One of two dimensions is an array of arrays.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    /// The first index and the last.
    pub bounds: RangeInclusive<i32>,
    /// The type of an index: [`Scalar::Exact`] if it is a number.
    pub index: Scalar,
    /// The type of an element.
    pub element: Type,
    /// The size of an element.
    pub stride: usize,
    /// Whether it is a string, whose element 0 says how many characters follow.
    pub is_string: bool,
}

impl Array {
    /// The number of elements.
    pub fn length(&self) -> usize {
        self.bounds.end().abs_diff(*self.bounds.start()) as usize + 1
    }
}

/// A named value.
#[derive(Clone, Debug)]
pub struct Constant {
    /// As declared.
    pub name: String,
    /// [`Scalar::Exact`] for an untyped number.
    pub ty: Scalar,
    /// Its value.
    pub value: i32,
}

/// A constant array, record or string, which lives in ROM.
#[derive(Clone, Debug)]
pub struct Table {
    /// As declared. One that the checker made has a name that starts with `_`.
    pub name: String,
    /// The name in its declaration.
    pub span: Span,
    /// The routine that declares it, unless it is global.
    pub owner: Option<RoutineId>,
    /// Its type.
    pub ty: Type,
    /// What it holds.
    pub bytes: Vec<u8>,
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
    /// Its type; for a reference, the type of what it refers to.
    pub ty: Type,
    /// The size of that type.
    pub size: usize,
    /// For a global declared with a value, the bytes that it holds when the main block starts.
    pub initial: Option<Vec<u8>>,
}

/// What a variable belongs to. Only a global keeps its value from one call to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    /// Zero at power-on, unless it has an initial value.
    Global,
    /// At this address, where every access happens once and in order. It is outside the stack and
    /// the mirrors of RAM, and nothing else may be put where it is.
    Absolute(u16),
    /// A scalar passed by value, which the routine may change.
    Parameter(RoutineId),
    /// A parameter that stands for the place given to it, which may be any part of any variable,
    /// or be in ROM. A record or array that is passed by value is one of these too, and the routine
    /// opens with a copy from it to a local.
    Reference(RoutineId),
    /// Holds anything on entry; see [`StatementKind::Zero`].
    Local(RoutineId),
    /// A scalar local of the main block, in which a `with` keeps an index.
    MainLocal,
    /// A function's result, a scalar that is written on every path.
    Result(RoutineId),
}

impl VariableKind {
    /// The routine that the variable belongs to, if one does.
    pub fn owner(self) -> Option<RoutineId> {
        match self {
            Self::Global | Self::Absolute(_) | Self::MainLocal => None,
            Self::Parameter(owner)
            | Self::Reference(owner)
            | Self::Local(owner)
            | Self::Result(owner) => Some(owner),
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
    /// In the order written, with those that the checker made.
    pub locals: Vec<VariableId>,
    /// For a function, the variable whose value it returns.
    pub result: Option<VariableId>,
    /// The routines that it calls, each once.
    pub callees: Vec<RoutineId>,
    /// Its statements.
    pub body: Block,
    /// If it is in assembly, its label there. It then has no statements and no locals.
    pub external: Option<Label>,
}

/// A name in the assembly of the `external` routines.
#[derive(Clone, Debug)]
pub struct Label {
    /// As written.
    pub name: String,
    /// Where the program gives it.
    pub span: Span,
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
