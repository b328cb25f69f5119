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
