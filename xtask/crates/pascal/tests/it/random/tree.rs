//! A generated program. It is printed for the compiler, and walked by the interpreter.

use std::cell::Cell;

pub use super::shape::*;
use crate::runtime::console::Frame;

#[derive(Clone, Default)]
pub struct Program {
    pub pace: Pace,
    /// Whether it keeps to what means the same in Free Pascal. Its functions then change nothing.
    pub is_portable: bool,
    /// The records and arrays, by number. The first is `nes_rect`.
    pub shapes: Vec<Shape>,
    /// The factors of each named constant.
    pub products: Vec<[i32; 2]>,
    pub variables: Vec<Variable>,
    pub routines: Vec<Routine>,
    pub main: Vec<Statement>,
    pub on_update: Option<usize>,
    pub on_vblank: Option<usize>,
    /// The slots of the `sprite` constants.
    pub claimed: Vec<u8>,
    /// For each animation of each asset, whether it loops and its frames.
    pub assets: Vec<Vec<(bool, Vec<Frame>)>>,
    /// The first frame and the slots of each metasprite.
    pub instances: Vec<(Pose, Vec<u8>)>,
    pub nametable: Vec<u8>,
    pub solid: Vec<bool>,
    pub chr: Vec<u8>,
    pub vertical_mirroring: bool,
    /// What the two pads hold in each frame.
    pub pads: Vec<[u8; 2]>,
    /// The variables that are set from outside before each round, and their bytes.
    pub rounds: Vec<Vec<(usize, Vec<u8>)>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Pace {
    /// No frame lags, and the state is known at each.
    #[default]
    Frames,
    /// The main block works for several frames without waiting, while the VBlank callback keeps
    /// to variables of its own. Only the end state is known.
    Interrupted,
    /// It only computes. Whenever the variable `BUSY` is set, the update callback does a round of
    /// work, however long that takes, and then clears it.
    Rounds,
}

pub const BUSY: &str = "Busy";

#[derive(Clone, Copy, Default)]
pub struct Pose {
    pub asset: usize,
    pub animation: usize,
    pub frame: usize,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub shape: Shape,
    pub kind: Kind,
    /// The bytes that it is declared with, if any.
    pub initial: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Global,
    /// A global that the VBlank callback uses at times that are not known.
    Racing,
    /// Value parameters and results too.
    Local,
    /// A `var` parameter.
    Reference,
    /// A `const` parameter that is a record, an array or a string.
    Borrowed,
    /// It is declared `absolute`, on the bytes of this variable.
    Overlay(usize),
    /// The record of a `with`, which has no name of its own.
    Opened,
    /// A constant array or record.
    Table,
    /// A string constant, as an array of characters.
    Text,
}

#[derive(Clone, Default)]
pub struct Routine {
    pub parameters: Vec<usize>,
    pub locals: Vec<usize>,
    pub result: Option<usize>,
    pub body: Vec<Statement>,
    pub is_entry_point: bool,
}

#[derive(Clone)]
pub struct Place {
    pub variable: usize,
    pub path: Vec<Part>,
}

#[derive(Clone)]
pub enum Part {
    Field(usize),
    Element(Expr),
}

#[derive(Clone)]
pub enum Expr {
    /// How it is written, and its value, which is not negative.
    Constant(String, i32),
    Read(Place),
    /// An argument that is not a value: a `var` argument, a record, an array or a string.
    Place(Place),
    Negate(Box<Expr>),
    /// The type is `Boolean`, or `Byte` for any integer.
    Not(Type, Box<Expr>),
    /// The type is that of the operands, with `Byte` for any integer.
    Binary(&'static str, Type, Box<Expr>, Box<Expr>),
    Cast(Type, Box<Expr>),
    /// A standard function, such as `lo` or `abs`.
    Standard(&'static str, Box<Expr>),
    Call(usize, Vec<Expr>),
    Builtin(&'static str, Vec<Expr>),
    Frame(Pose),
    Animation(Pose),
    /// A bold expression and a careful one. The bold one stands, unless the interpreter has set
    /// the flag on finding that it goes past what is defined. So values come right up to each edge.
    Either(Cell<bool>, Box<[Expr; 2]>),
}

#[derive(Clone)]
pub enum Statement {
    Assign(Place, Expr),
    /// Assigns a whole record or array.
    Copy(Place, Place),
    /// `inc` or `dec`.
    Step(&'static str, Place, Option<Expr>),
    /// A call of a procedure or a builtin.
    Do(Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Case(Type, Expr, Vec<Arm>, Vec<Statement>),
    /// With the variable that stands for the record.
    With(usize, Place, Vec<Statement>),
    While(Expr, Vec<Statement>),
    Repeat(Vec<Statement>, Expr),
    For {
        counter: usize,
        first: Expr,
        last: Expr,
        is_up: bool,
        body: Vec<Statement>,
    },
    Break,
    Continue,
    /// With the result variable and its value.
    Exit(Option<(usize, Expr)>),
    Run,
    WaitFrame,
}

/// The first and last value of each.
pub type Labels = Vec<(i32, i32)>;
pub type Arm = (Labels, Vec<Statement>);

impl Program {
    pub fn shape_of(&self, place: &Place) -> &Shape {
        place.path.iter().fold(&self.variables[place.variable].shape, Part::of)
    }

    pub fn type_of(&self, place: &Place) -> Type {
        self.shape_of(place).scalar().expect("it is a scalar")
    }

    pub fn result_of(&self, routine: usize) -> Option<Type> {
        self.routines[routine].result.and_then(|result| self.variables[result].shape.scalar())
    }
}

impl Part {
    pub fn of<'a>(whole: &'a Shape, part: &Part) -> &'a Shape {
        match (whole, part) {
            (Shape::Record(_, fields), &Part::Field(field)) => &fields[field],
            (Shape::Array(_, array), Part::Element(_)) => &array.element,
            _ => unreachable!("it has no such part"),
        }
    }
}

impl Place {
    pub fn whole(variable: usize) -> Place {
        Place { variable, path: Vec::new() }
    }
}

impl Expr {
    pub fn number(value: impl Into<i32>) -> Expr {
        match value.into() {
            value @ 0.. => Expr::Constant(value.to_string(), value),
            value => Expr::Negate(Expr::number(-value).into()),
        }
    }

    pub fn variable(variable: usize) -> Expr {
        Expr::Read(Place::whole(variable))
    }

    /// An operator on integers.
    pub fn with(self, operator: &'static str, right: Expr) -> Expr {
        Expr::Binary(operator, Type::Byte, self.into(), right.into())
    }

    pub fn plus(self, amount: i32) -> Expr {
        match amount {
            0 => self,
            _ => self.with(if amount < 0 { "-" } else { "+" }, Expr::number(amount.abs())),
        }
    }

    pub fn cast(self, ty: Type) -> Expr {
        Expr::Cast(ty, self.into())
    }

    pub fn or_else(self, careful: Expr) -> Expr {
        Expr::Either(Cell::new(false), [self, careful].into())
    }

    /// Whichever one stands, if it is a choice of two.
    pub fn chosen(&self) -> &Expr {
        match self {
            Expr::Either(is_careful, pair) => pair[usize::from(is_careful.get())].chosen(),
            _ => self,
        }
    }

    /// Gives up a bold choice, if there is one.
    pub fn retreat(&self) -> bool {
        let Expr::Either(is_careful, pair) = self else { return false };
        pair[usize::from(is_careful.get())].retreat() || !is_careful.replace(true)
    }
}

impl Statement {
    pub fn set(variable: usize, value: Expr) -> Statement {
        Statement::Assign(Place::whole(variable), value)
    }

    pub fn when(condition: Expr, then: Vec<Statement>) -> Statement {
        Statement::If(condition, then, Vec::new())
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Vec<Statement>> {
        match self {
            Statement::If(_, then, otherwise) => vec![then, otherwise],
            Statement::Case(_, _, arms, otherwise) => {
                arms.iter_mut().map(|arm| &mut arm.1).chain([otherwise]).collect()
            }
            Statement::While(_, body)
            | Statement::Repeat(body, _)
            | Statement::With(_, _, body)
            | Statement::For { body, .. } => vec![body],
            _ => Vec::new(),
        }
    }
}
