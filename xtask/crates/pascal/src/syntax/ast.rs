//! The program as written. Names are not resolved yet.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Span;
use crate::builtins::BuiltinId;
use crate::hir::{BinaryOp, Direction, Label};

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
    pub globals: Vec<Declaration<'a>>,
    pub routines: Vec<Routine<'a>>,
    pub main: Block<'a>,
    pub end: Span,
    /// The keys given to `nes.import_metasprite`, which count in the whole text.
    pub imports: FxHashSet<&'a str>,
    /// The first `RandSeed`, `Randomize` and `Random(`, by key.
    pub random_names: FxHashMap<&'a str, Name<'a>>,
    /// The keys that a syntax error has left in doubt, as in a broken declaration.
    pub lost_names: FxHashSet<&'a str>,
    /// The height of the deepest expression.
    pub tree_depth: u32,
}

#[derive(Debug)]
pub enum Declaration<'a> {
    Type(Name<'a>, Type<'a>),
    Constant(Name<'a>, Expr<'a>),
    TypedConstant(Name<'a>, Type<'a>, Initial<'a>),
    Variables(Group<'a>, Storage<'a>),
}

impl<'a> Declaration<'a> {
    /// The names that it declares, other than an enumeration's members.
    pub fn names(&self) -> &[Name<'a>] {
        match self {
            Self::Type(name, _) | Self::Constant(name, _) | Self::TypedConstant(name, ..) => {
                std::slice::from_ref(name)
            }
            Self::Variables(group, _) => &group.names,
        }
    }
}

/// What follows a variable's type.
#[derive(Debug)]
pub enum Storage<'a> {
    Plain,
    Initial(Initial<'a>),
    /// At an address, or over another variable.
    Absolute(Expr<'a>),
}

/// The value of a typed constant, or the first value of a variable. A span is that of the `(`.
#[derive(Debug)]
pub enum Initial<'a> {
    Value(Expr<'a>),
    /// An array's elements. A list of one may also be a value in parentheses.
    List(Span, Vec<Initial<'a>>),
    Fields(Span, Vec<(Name<'a>, Initial<'a>)>),
}

impl<'a> Initial<'a> {
    pub fn span(&self) -> Span {
        match self {
            Self::Value(value) => value.span,
            Self::List(span, _) | Self::Fields(span, _) => *span,
        }
    }

    /// The one value that it is, in any number of parentheses.
    pub fn as_value(&self) -> Option<&Expr<'a>> {
        match self {
            Self::Value(value) => Some(value),
            Self::List(_, values) if values.len() == 1 => values[0].as_value(),
            _ => None,
        }
    }
}

/// `A, B: byte`: variables, fields or parameters of one type.
#[derive(Debug)]
pub struct Group<'a> {
    pub names: Vec<Name<'a>>,
    pub ty: Type<'a>,
}

#[derive(Debug)]
pub struct Type<'a> {
    pub kind: TypeKind<'a>,
    /// The type's first token.
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind<'a> {
    Named(Name<'a>),
    Range(Box<[Expr<'a>; 2]>),
    Enum(Vec<Name<'a>>),
    /// `string[N]`.
    Text(Box<Expr<'a>>),
    Array {
        indexes: Vec<Type<'a>>,
        element: Box<Type<'a>>,
    },
    Record(Vec<Group<'a>>),
}

impl<'a> Type<'a> {
    /// Whether it uses a name of which `test` holds.
    pub fn mentions(&self, test: &impl Fn(Name<'a>) -> bool) -> bool {
        match &self.kind {
            TypeKind::Named(name) => test(*name),
            TypeKind::Range(bounds) => bounds.iter().any(|bound| bound.mentions(test)),
            TypeKind::Enum(_) => false,
            TypeKind::Text(length) => length.mentions(test),
            TypeKind::Array { indexes, element } => {
                indexes.iter().chain([&**element]).any(|ty| ty.mentions(test))
            }
            TypeKind::Record(fields) => fields.iter().any(|group| group.ty.mentions(test)),
        }
    }

    /// The type that is left after each `array ... of`.
    pub fn innermost(&self) -> &Type<'a> {
        match &self.kind {
            TypeKind::Array { element, .. } => element.innermost(),
            _ => self,
        }
    }
}

/// The word before a group of parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    Const,
    /// `var` or `out`.
    Var,
}

#[derive(Debug)]
pub struct Routine<'a> {
    pub keyword: Span,
    pub name: Name<'a>,
    pub parameters: Vec<(Passing, Group<'a>)>,
    /// Present for a function.
    pub result: Option<Type<'a>>,
    pub locals: Vec<Declaration<'a>>,
    pub body: Block<'a>,
    pub end: Span,
    pub external: Option<Label>,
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
    With {
        records: Vec<Place<'a>>,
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

/// A name with any indexes and fields. In an expression it may turn out to be a constant or a symbol.
#[derive(Debug)]
pub struct Place<'a> {
    pub name: Name<'a>,
    pub selectors: Vec<Selector<'a>>,
}

/// `a[i, j]` has two, as `a[i][j]` does.
#[derive(Debug)]
pub enum Selector<'a> {
    Index(Expr<'a>),
    Field(Name<'a>),
}

impl<'a> Place<'a> {
    pub fn indexes(&self) -> impl Iterator<Item = &Expr<'a>> {
        self.selectors.iter().filter_map(|selector| match selector {
            Selector::Index(index) => Some(index),
            Selector::Field(_) => None,
        })
    }

    /// `a` and `b`, if it is `a.b`.
    pub fn as_dotted(&self) -> Option<(Name<'a>, Name<'a>)> {
        match self.selectors[..] {
            [Selector::Field(field)] => Some((self.name, field)),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    /// The outermost operator or, lacking one, the leading name or literal.
    pub span: Span,
    /// How many operators and indexes lie between here and the deepest leaf.
    pub height: u32,
    pub is_bracketed: bool,
}

#[derive(Debug)]
pub enum ExprKind<'a> {
    /// Saturated if it has too many digits.
    Number(u32),
    Boolean(bool),
    /// A string, or a character if it has just one.
    Text(Vec<u8>),
    Place(Box<Place<'a>>),
    Unary(Prefix, Box<Expr<'a>>),
    /// `and` and `or` count as arithmetic until their operands' types are known.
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
    pub fn as_place(&self) -> Option<&Place<'a>> {
        match &self.kind {
            ExprKind::Place(place) => Some(place),
            _ => None,
        }
    }

    /// `a`, if that is all there is.
    pub fn as_name(&self) -> Option<Name<'a>> {
        self.as_place().filter(|place| place.selectors.is_empty()).map(|place| place.name)
    }

    /// `a` and `b`, if it is `a.b`.
    pub fn as_dotted(&self) -> Option<(Name<'a>, Name<'a>)> {
        self.as_place()?.as_dotted()
    }

    /// Whether it uses a name of which `test` holds.
    pub fn mentions(&self, test: &impl Fn(Name<'a>) -> bool) -> bool {
        self.as_place().is_some_and(|place| test(place.name))
            || self.kind.children().any(|child| child.mentions(test))
    }
}

impl<'a> ExprKind<'a> {
    /// The operands, indexes or arguments, left to right.
    pub fn children(&self) -> impl Iterator<Item = &Expr<'a>> {
        let (place, operands, arguments): (_, _, &[Expr<'a>]) = match self {
            Self::Number(_) | Self::Boolean(_) | Self::Text(_) | Self::Invalid => {
                (None, [None, None], &[])
            }
            Self::Place(place) => (Some(&**place), [None, None], &[]),
            Self::Unary(_, operand) => (None, [Some(&**operand), None], &[]),
            Self::Binary(_, left, right) => (None, [Some(&**left), Some(&**right)], &[]),
            Self::Call { arguments, .. } | Self::Builtin { arguments, .. } => {
                (None, [None, None], arguments)
            }
        };
        let indexes = place.into_iter().flat_map(Place::indexes);
        indexes.chain(operands.into_iter().flatten()).chain(arguments)
    }
}
