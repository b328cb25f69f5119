//! Oracle expressions: unbounded integers, with Rust's operators and precedence.
//!
//! ```
//! use retro_prover::expr::{Expr, Int, Path, Step};
//!
//! let expr = Expr::parse("(Coins[i].X + 200) % 256")?;
//! let value = expr.eval(&mut |path: Path| match (path.name, path.steps) {
//!     ("i", []) => Ok(Int::from(2)),
//!     ("Coins", [Step::Index(2), Step::Field(_)]) => Ok(Int::from(100)),
//!     _ => Err(format!("there is no `{path}`")),
//! })?;
//! assert_eq!(value.to_i64(), Some(44));
//! # Ok::<(), retro_prover::expr::ExprError>(())
//! ```

mod eval;
mod int;
mod parse;
mod token;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub use int::Int;
pub(crate) use token::tokens;

/// The longest expression, in bytes of text.
pub const MAX_EXPRESSION_BYTES: usize = 16_384;
/// The most operators and brackets on the way from a whole expression down to one of its terms.
pub const MAX_EXPRESSION_DEPTH: usize = 300;
/// The widest value that an expression may compute, in bits.
pub const MAX_VALUE_BITS: u64 = 4096;

/// A parsed expression. Parse it once and evaluate it as often as needed.
#[derive(Clone, Debug)]
pub struct Expr {
    text: String,
    pub(crate) root: Node,
    references: Vec<Reference>,
}

impl Expr {
    /// Parses `text`. An error's span is a byte range in it.
    pub fn parse(text: &str) -> Result<Self, ExprError> {
        let (root, references) = parse::parse(text)?;
        Ok(Self { text: text.to_owned(), root, references })
    }

    /// The value, with 1 for true and 0 for false. `&&`, `||` and `if` skip what they do not need.
    pub fn eval(&self, environment: &mut impl Environment) -> Result<Int, ExprError> {
        self.eval_node(&self.root, environment).map_err(|error| *error)
    }

    /// Whether the value is not zero.
    pub fn holds(&self, environment: &mut impl Environment) -> Result<bool, ExprError> {
        Ok(!self.eval(environment)?.is_zero())
    }

    /// Every use of a name, so that a caller can check or resolve them all before evaluating.
    /// [`Path::id`] is a position in this list.
    pub fn references(&self) -> &[Reference] {
        &self.references
    }

    /// Reads each name for which `bits` gives a width as a signed number of that width.
    pub(crate) fn give_signs(&mut self, bits: &dyn Fn(usize) -> Option<u8>) {
        let indices = self.references.iter_mut().flat_map(|it| &mut it.computed);
        for node in indices.map(|(_, index)| index).chain([&mut self.root]) {
            *node = node.with_signs(bits);
        }
    }

    /// The text that was parsed.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Gives names their values. Any `FnMut(Path) -> Result<Int, String>` is one.
pub trait Environment {
    /// The value at `path`, or a sentence that says why there is none.
    fn value(&mut self, path: Path<'_>) -> Result<Int, String>;

    /// Whether the name is a flag or a boolean, so that `!` on it is logical even inside a sum.
    fn is_boolean(&self, _path: Path<'_>) -> bool {
        false
    }
}

impl<F: FnMut(Path<'_>) -> Result<Int, String>> Environment for F {
    fn value(&mut self, path: Path<'_>) -> Result<Int, String> {
        self(path)
    }
}

/// A name with its indices evaluated, such as `Coins[2].Taken`.
#[derive(Clone, Copy, Debug)]
pub struct Path<'a> {
    /// The position in [`Expr::references`], for an environment that resolves names in advance.
    pub id: usize,
    /// The first name, as written.
    pub name: &'a str,
    /// What follows it.
    pub steps: &'a [Step],
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        self.steps.iter().try_for_each(|step| match step {
            Step::Index(index) => write!(f, "[{index}]"),
            Step::Field(field) => write!(f, ".{field}"),
        })
    }
}

/// One `[index]` or `.field` after a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Index(i64),
    Field(Arc<str>),
}

/// One use of a name in an expression.
#[derive(Clone, Debug)]
pub struct Reference {
    /// The first name, as written.
    pub name: String,
    /// What follows it. An index that is not a plain number stands here as 0.
    pub steps: Vec<Step>,
    /// Where the whole path is in the text.
    pub span: Range<usize>,
    /// The indices to evaluate, each with its position in `steps`.
    pub(crate) computed: Vec<(usize, Node)>,
}

impl Reference {
    /// Whether every index is a plain number, so that `steps` is what each evaluation will ask for.
    pub fn is_fixed(&self) -> bool {
        self.computed.is_empty()
    }

    /// The positions in `steps` of the indices that are not plain numbers.
    pub fn computed_steps(&self) -> impl Iterator<Item = usize> {
        self.computed.iter().map(|(position, _)| *position)
    }
}

/// Why an expression could not be parsed or evaluated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ExprError {
    pub message: String,
    /// The bytes of the expression's text that are at fault.
    pub span: Range<usize>,
}

impl ExprError {
    pub(crate) fn new(message: impl Into<String>, span: Range<usize>) -> Self {
        Self { message: message.into(), span }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Number(Int),
    /// A position in `Expr::references`.
    Name(usize),
    /// 1 for zero, else 0.
    IsZero(Box<Node>),
    /// Every bit inverted, unless the operand is a name that the environment calls boolean.
    Complement(Box<Node>),
    /// The span is the operator's.
    Binary(Operator, Box<[Node; 2]>, Range<usize>),
    Abs(Box<Node>),
    Cast {
        operand: Box<Node>,
        bits: u8,
        signed: bool,
    },
    /// Condition, then, else.
    If(Box<[Node; 3]>),
}

impl Node {
    /// The same, with a cast round each name for which `bits` gives a width.
    pub(crate) fn with_signs(&self, bits: &dyn Fn(usize) -> Option<u8>) -> Self {
        let inner = |node: &Self| node.with_signs(bits);
        match self {
            Self::Name(id) if let Some(bits) = bits(*id) => {
                Self::Cast { operand: self.clone().into(), bits, signed: true }
            }
            Self::Number(_) | Self::Name(_) => self.clone(),
            Self::IsZero(one) => Self::IsZero(inner(one).into()),
            Self::Complement(one) => Self::Complement(inner(one).into()),
            Self::Abs(one) => Self::Abs(inner(one).into()),
            &Self::Cast { ref operand, bits, signed } => {
                Self::Cast { operand: inner(operand).into(), bits, signed }
            }
            Self::Binary(operator, operands, span) => {
                Self::Binary(*operator, operands.each_ref().map(inner).into(), span.clone())
            }
            Self::If(parts) => Self::If(parts.each_ref().map(inner).into()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
    Min,
    Max,
}

impl Operator {
    pub(crate) fn is_comparison(self) -> bool {
        use Operator::*;
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
    }
}
