//! The program as written. Names are not resolved yet, and parentheses leave no trace.

use rustc_hash::FxHashSet;

use crate::Span;
use crate::builtins::BuiltinId;
use crate::hir::{BinaryOp, Direction};

#[derive(Clone, Copy, Debug, Default)]
pub struct Name<'a> {
    /// As written.
    pub text: &'a str,
    /// In lower case, for comparing.
    pub key: &'a str,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct Program<'a> {
    pub name: Name<'a>,
    pub enums: Vec<Enum<'a>>,
    pub records: Vec<Record<'a>>,
    pub globals: Declarations<'a>,
    pub routines: Vec<Routine<'a>>,
    pub main: Block<'a>,
    pub end: Span,
    /// The keys given to `nes.import_metasprite`, which count in the whole text.
    pub imports: FxHashSet<&'a str>,
    /// The keys that a syntax error has left in doubt, as in a broken declaration.
    pub lost_names: FxHashSet<&'a str>,
    /// The height of the deepest expression.
    pub tree_depth: u32,
}

#[derive(Debug, Default)]
pub struct Declarations<'a> {
    pub constants: Vec<Constant<'a>>,
    pub variables: Vec<Group<'a>>,
}

#[derive(Debug)]
pub struct Enum<'a> {
    pub name: Name<'a>,
    pub members: Vec<Name<'a>>,
}

#[derive(Debug)]
pub struct Record<'a> {
    pub name: Name<'a>,
    pub fields: Vec<Group<'a>>,
}

#[derive(Debug)]
pub struct Constant<'a> {
    pub name: Name<'a>,
    pub value: ConstantValue<'a>,
}

#[derive(Debug)]
pub enum ConstantValue<'a> {
    Scalar { ty: Option<Name<'a>>, value: Expr<'a> },
    Array { bounds: Box<Bounds<'a>>, element: Name<'a>, values: Vec<Expr<'a>> },
}

/// `A, B: byte`: variables, fields or parameters of one type.
#[derive(Debug)]
pub struct Group<'a> {
    pub names: Vec<Name<'a>>,
    pub ty: Type<'a>,
}

#[derive(Debug)]
pub struct Type<'a> {
    /// The type's first token.
    pub span: Span,
    /// Present for an array.
    pub bounds: Option<Box<Bounds<'a>>>,
    pub element: Name<'a>,
}

#[derive(Debug)]
pub struct Bounds<'a> {
    pub lower: Expr<'a>,
    pub upper: Expr<'a>,
}

#[derive(Debug)]
pub struct Routine<'a> {
    pub keyword: Span,
    pub name: Name<'a>,
    pub parameters: Vec<Group<'a>>,
    /// Present for a function.
    pub result: Option<Type<'a>>,
    pub locals: Declarations<'a>,
    pub body: Block<'a>,
    pub end: Span,
}

pub type Block<'a> = Vec<Statement<'a>>;

#[derive(Debug)]
pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    /// The first token; for a builtin, all of `nes.name`.
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind<'a> {
    Assign {
        place: Place<'a>,
        value: Expr<'a>,
    },
    Step {
        place: Place<'a>,
        direction: Direction,
        amount: Option<Expr<'a>>,
    },
    /// `exit` too, since only the declarations can tell it from a call.
    Call {
        name: Name<'a>,
        arguments: Vec<Expr<'a>>,
    },
    Builtin {
        builtin: BuiltinId,
        arguments: Vec<Expr<'a>>,
    },
    If {
        condition: Expr<'a>,
        then: Block<'a>,
        otherwise: Block<'a>,
    },
    Case {
        selector: Expr<'a>,
        arms: Vec<CaseArm<'a>>,
        otherwise: Block<'a>,
    },
    While {
        condition: Expr<'a>,
        body: Block<'a>,
    },
    Repeat {
        body: Block<'a>,
        until: Expr<'a>,
    },
    For {
        range: Box<ForRange<'a>>,
        body: Block<'a>,
    },
    Break,
    Continue,
}

#[derive(Debug)]
pub struct ForRange<'a> {
    pub variable: Name<'a>,
    pub first: Expr<'a>,
    pub direction: Direction,
    pub last: Expr<'a>,
}

#[derive(Debug)]
pub struct CaseArm<'a> {
    pub labels: Vec<CaseLabel<'a>>,
    pub body: Block<'a>,
}

#[derive(Debug)]
pub struct CaseLabel<'a> {
    pub first: Expr<'a>,
    /// Present for a range.
    pub last: Option<Expr<'a>>,
}

/// `a`, `a[i]`, `a.b` or `a[i].b`. In an expression it may turn out to be a constant or a symbol.
#[derive(Debug)]
pub struct Place<'a> {
    pub name: Name<'a>,
    pub index: Option<Box<Expr<'a>>>,
    pub field: Option<Name<'a>>,
}

#[derive(Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    /// The outermost operator or, lacking one, the leading name or literal.
    pub span: Span,
    /// How many operators and indexes lie between here and the deepest leaf.
    pub height: u32,
}

#[derive(Debug)]
pub enum ExprKind<'a> {
    /// Saturated if it has too many digits.
    Number(u32),
    Boolean(bool),
    Place(Box<Place<'a>>),
    Unary(Prefix, Box<Expr<'a>>),
    /// `and` and `or` are `BitAnd` and `BitOr` until their operands' types are known.
    Binary(BinaryOp, Box<Expr<'a>>, Box<Expr<'a>>),
    Call {
        name: Name<'a>,
        arguments: Vec<Expr<'a>>,
    },
    Builtin {
        name: Name<'a>,
        arguments: Vec<Expr<'a>>,
    },
    /// Stands for text with a syntax error in it.
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Plus,
    Minus,
    Not,
}

impl<'a> Expr<'a> {
    /// `a`, if that is all there is.
    pub fn as_name(&self) -> Option<Name<'a>> {
        match &self.kind {
            ExprKind::Place(place) if place.index.is_none() && place.field.is_none() => {
                Some(place.name)
            }
            _ => None,
        }
    }

    /// `a` and `b`, if it is `a.b`.
    pub fn as_dotted(&self) -> Option<(Name<'a>, Name<'a>)> {
        match &self.kind {
            ExprKind::Place(place) if place.index.is_none() => Some((place.name, place.field?)),
            _ => None,
        }
    }
}

impl<'a> ExprKind<'a> {
    /// The operands, index or arguments, left to right.
    pub fn children(&self) -> impl Iterator<Item = &Expr<'a>> {
        let (first, second, rest): (_, _, &[Expr<'a>]) = match self {
            Self::Number(_) | Self::Boolean(_) | Self::Invalid => (None, None, &[]),
            Self::Place(place) => (place.index.as_deref(), None, &[]),
            Self::Unary(_, operand) => (Some(&**operand), None, &[]),
            Self::Binary(_, left, right) => (Some(&**left), Some(&**right), &[]),
            Self::Call { arguments, .. } | Self::Builtin { arguments, .. } => {
                (None, None, arguments)
            }
        };
        first.into_iter().chain(second).chain(rest)
    }
}
