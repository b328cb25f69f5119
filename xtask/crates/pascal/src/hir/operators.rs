//! The operators, and what each computes.

use std::cmp::Ordering;

/// An operator that always evaluates both operands. A comparison gives a boolean.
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
    /// Whether a comparison holds of operands that are in this order. Arithmetic never does.
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            BinaryOp::Arithmetic(_) => false,
            BinaryOp::Equal => order.is_eq(),
            BinaryOp::NotEqual => order.is_ne(),
            BinaryOp::Less => order.is_lt(),
            BinaryOp::LessOrEqual => order.is_le(),
            BinaryOp::Greater => order.is_gt(),
            BinaryOp::GreaterOrEqual => order.is_ge(),
        }
    }

    /// Whether it is one of the six comparisons.
    pub fn is_comparison(self) -> bool {
        !matches!(self, BinaryOp::Arithmetic(_))
    }
}

/// An operator on two numbers; `Xor` also takes two booleans.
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
    /// Its meaning on bytes. All wrap at 256. A shift of 8 or more gives 0, `a / 0` gives 255 and
    /// `a % 0` gives `a`.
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

    /// Its meaning on true values. Division truncates towards zero, and `shr` keeps the sign.
    /// There is none for `a / 0` or a negative shift, or if the result takes more than 32 bits.
    pub fn exact(self, left: i32, right: i32) -> Option<i32> {
        let (left, right) = (i64::from(left), i64::from(right));
        let shift = || u32::try_from(right.min(32)).ok();
        let result = match self {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::And => left & right,
            Operator::Or => left | right,
            Operator::Xor => left ^ right,
            Operator::ShiftLeft => left << shift()?,
            Operator::ShiftRight => left >> shift()?,
            Operator::Multiply => left * right,
            Operator::Divide => left.checked_div(right)?,
            Operator::Remainder => left.checked_rem(right).unwrap_or(left),
        };
        result.try_into().ok()
    }

    /// Whether the order of its operands makes no difference.
    pub fn commutes(self) -> bool {
        use Operator::{Add, And, Multiply, Or, Xor};
        matches!(self, Add | And | Or | Xor | Multiply)
    }
}
