//! The operators, and what each computes.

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
    Arithmetic(Operator),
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
            BinaryOp::Arithmetic(operator) => operator.apply(left, right),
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
        !matches!(self, BinaryOp::Arithmetic(_))
    }
}

/// An operator on two bytes; `Xor` also takes two booleans.
///
/// All wrap at 256. A shift of 8 or more gives 0, `a / 0` gives 255 and `a % 0` gives `a`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Multiply,
    Divide,
    Remainder,
}

impl Operator {
    /// The operator's meaning.
    pub fn apply(self, left: u8, right: u8) -> u8 {
        match self {
            Operator::Add => left.wrapping_add(right),
            Operator::Subtract => left.wrapping_sub(right),
            Operator::And => left & right,
            Operator::Or => left | right,
            Operator::Xor => left ^ right,
            Operator::ShiftLeft => left.unbounded_shl(right.into()),
            Operator::ShiftRight => left.unbounded_shr(right.into()),
            Operator::Multiply => left.wrapping_mul(right),
            Operator::Divide => left.checked_div(right).unwrap_or(255),
            Operator::Remainder => left.checked_rem(right).unwrap_or(left),
        }
    }

    /// Whether the order of its operands makes no difference.
    pub fn commutes(self) -> bool {
        use Operator::{Add, And, Multiply, Or, Xor};
        matches!(self, Add | And | Or | Xor | Multiply)
    }
}
