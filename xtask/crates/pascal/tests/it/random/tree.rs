//! A generated program. It is printed for the compiler, and walked by the interpreter.

use crate::runtime::console::Frame;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Byte,
    Boolean,
    /// The one enumeration, whose members are `Phase0` and so on.
    Phase,
    Color,
    Sprite,
    Metasprite,
}

pub const PHASES: u8 = 5;

#[derive(Clone, Default)]
pub struct Program {
    /// The types of each record's fields. The first record is `nes_rect`.
    pub records: Vec<Vec<Type>>,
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
    /// The main block works for several frames without waiting, while the VBlank callback keeps
    /// to variables of its own. Only the end state is known.
    pub is_interrupted: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Pose {
    pub asset: usize,
    pub animation: usize,
    pub frame: usize,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub element: Element,
    /// Of an array.
    pub length: Option<usize>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Scalar(Type),
    Record(usize),
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    Global,
    /// A global that only the VBlank callback uses, at times that are not known.
    Racing,
    /// Parameters and results too.
    Local,
    Table(Vec<u8>),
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
    pub index: Option<Box<Expr>>,
    pub field: Option<usize>,
}

#[derive(Clone)]
pub enum Expr {
    /// How it is written, and its value.
    Constant(String, u8),
    Read(Place),
    Negate(Box<Expr>),
    Not(Type, Box<Expr>),
    /// The type is that of the operands.
    Binary(&'static str, Type, Box<Expr>, Box<Expr>),
    Call(usize, Vec<Expr>),
    Builtin(&'static str, Vec<Expr>),
    Rect(usize),
    Frame(Pose),
    Animation(Pose),
}

#[derive(Clone)]
pub enum Statement {
    Assign(Place, Expr),
    /// `inc` or `dec`.
    Step(&'static str, Place, Option<Expr>),
    /// A call of a procedure or a builtin.
    Do(Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Case(Type, Expr, Vec<Arm>, Vec<Statement>),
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

/// The first and last value of each label, and the body.
pub type Arm = (Vec<(u8, u8)>, Vec<Statement>);

impl Program {
    pub fn stride(&self, variable: usize) -> usize {
        match self.variables[variable].element {
            Element::Scalar(_) => 1,
            Element::Record(record) => self.records[record].len(),
        }
    }

    pub fn size(&self, variable: usize) -> usize {
        self.stride(variable) * self.variables[variable].length.unwrap_or(1)
    }
}

impl Place {
    pub fn whole(variable: usize) -> Place {
        Place { variable, index: None, field: None }
    }
}

impl Expr {
    pub fn number(value: u8) -> Expr {
        Expr::Constant(value.to_string(), value)
    }

    pub fn variable(variable: usize) -> Expr {
        Expr::Read(Place::whole(variable))
    }

    /// An operator on bytes.
    pub fn with(self, operator: &'static str, right: Expr) -> Expr {
        Expr::Binary(operator, Type::Byte, self.into(), right.into())
    }
}

impl Statement {
    pub fn blocks_mut(&mut self) -> Vec<&mut Vec<Statement>> {
        match self {
            Statement::If(_, then, otherwise) => vec![then, otherwise],
            Statement::Case(_, _, arms, otherwise) => {
                arms.iter_mut().map(|arm| &mut arm.1).chain([otherwise]).collect()
            }
            Statement::While(_, body)
            | Statement::Repeat(body, _)
            | Statement::For { body, .. } => {
                vec![body]
            }
            _ => Vec::new(),
        }
    }
}
