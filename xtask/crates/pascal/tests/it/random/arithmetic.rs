//! What the operators give, by the manual.

use std::ops::RangeInclusive;

const EXACT: RangeInclusive<i64> = -32768..=65535;

#[derive(Clone, Copy)]
pub enum Value {
    Exact(i32),
    /// It has gone past 16 bits, and only those are defined.
    Low(u16),
}

impl Value {
    pub fn of(number: impl Into<i64>) -> Value {
        match number.into() {
            number if EXACT.contains(&number) => Value::Exact(number as i32),
            number => Value::Low(number as u16),
        }
    }

    pub fn exact(self) -> Option<i32> {
        if let Value::Exact(number) = self { Some(number) } else { None }
    }

    /// A number with the right low 16 bits.
    pub fn bits(self) -> i32 {
        match self {
            Value::Exact(number) => number,
            Value::Low(bits) => bits.into(),
        }
    }
}

pub fn is_comparison(operator: &str) -> bool {
    operator.starts_with(['=', '<', '>'])
}

/// In a statement on bytes alone.
pub fn narrow(operator: &str, left: Value, right: Value) -> Value {
    let by_zero = operator == "div" && right.bits() == 0;
    Value::Exact(if by_zero { 255 } else { wide(operator, left, right).bits() & 255 })
}

/// In any other statement. The caller has seen to it that the outcome is defined.
pub fn wide(operator: &str, left: Value, right: Value) -> Value {
    let (a, b) = (i64::from(left.bits()), i64::from(right.bits()));
    let number = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "div" => a / b,
        "mod" => a.checked_rem(b).unwrap_or(a),
        "shl" => a << b.min(32),
        "shr" => a >> b.min(32),
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "=" => (a == b).into(),
        "<>" => (a != b).into(),
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        ">=" => (a >= b).into(),
        _ => unreachable!("{operator}"),
    };
    match (left, right) {
        (Value::Exact(_), Value::Exact(_)) => Value::of(number),
        // A mask leaves none of the bits that are not defined.
        (Value::Exact(0..), _) | (_, Value::Exact(0..)) if operator == "and" => Value::of(number),
        _ => Value::Low(number as u16),
    }
}
