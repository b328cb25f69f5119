//! Identities on one expression, and the normal forms that the other passes look for: a constant
//! is on the right, subtracting one is adding, and doubling or shifting left is multiplying.

use super::{Chain, Comparison, Condition, Expression, Link, Operator, Value};
use crate::symbols::Immediate;

/// Gives the expression that a value is known to equal, if it is worth looking through.
pub type Definition<'a> = &'a dyn Fn(Value) -> Option<Expression>;

pub fn expression(expression: Expression, definition: Definition) -> Expression {
    match expression {
        Expression::Copy(_) => expression,
        Expression::Binary(operator, left, right) => binary(operator, left, right, definition),
        Expression::Test(tested) => match condition(tested, definition) {
            Ok(open) => Expression::Test(open),
            Err(outcome) => Expression::Copy(u8::from(outcome).into()),
        },
        Expression::Sign(value) => match value.number() {
            Some(number) => Expression::Copy((number.cast_signed() >> 7).cast_unsigned().into()),
            None => expression,
        },
        Expression::Link(link) => link_byte(ordered(link), definition),
        Expression::Carry(link) => link_carry(ordered(link), definition),
        Expression::Negative(link) => Expression::Negative(ordered(link)),
    }
}

/// Subtracting a constant is adding its complement, and a constant is on the right.
fn ordered(link: Link) -> Link {
    match (link.chain, link.left.number(), link.right.number()) {
        (Chain::Subtract, _, Some(number)) => {
            Link { chain: Chain::Add, right: (!number).into(), ..link }
        }
        (Chain::Add, Some(_), None) => Link { left: link.right, right: link.left, ..link },
        _ => link,
    }
}

fn link_byte(link: Link, definition: Definition) -> Expression {
    let Link { chain, left, right, carry } = link;
    let plain = |operator, right| binary(operator, left, right, definition);
    match (chain, left.number(), right.number(), carry.number()) {
        (_, Some(left), Some(right), Some(carry)) => {
            Expression::Copy(chain.apply(left, right, carry != 0).0.into())
        }
        (Chain::Add, Some(0), Some(0), _) => Expression::Copy(carry),
        (Chain::Add, _, Some(number), Some(carry)) => {
            plain(Operator::Add, number.wrapping_add(carry).into())
        }
        (Chain::Add, _, _, Some(0)) => plain(Operator::Add, right),
        (Chain::Subtract, _, _, Some(1)) => plain(Operator::Subtract, right),
        (Chain::RotateRight, _, _, Some(0)) => plain(Operator::ShiftRight, 1.into()),
        _ => Expression::Link(link),
    }
}

fn link_carry(link: Link, definition: Definition) -> Expression {
    let Link { chain, left, right, carry } = link;
    let at_least = |least: Value| {
        expression(Expression::Test(Condition::new(left, Comparison::AtLeast, least)), definition)
    };
    let number = |carry: bool| Expression::Copy(u8::from(carry).into());
    match (chain, left.number(), right.number(), carry.number()) {
        (Chain::RotateRight, ..) => binary(Operator::And, left, 1.into(), definition),
        (Chain::Add, _, Some(right), Some(carry)) => {
            match 0x100 - u16::from(right) - u16::from(carry) {
                0x100 => number(false),
                least => at_least((least as u8).into()),
            }
        }
        (Chain::Add, Some(left), Some(right), _) => match left.checked_add(right) {
            Some(0xFF) => Expression::Copy(carry),
            sum => number(sum.is_none()),
        },
        (Chain::Add, ..) if left == right => at_least(0x80.into()),
        (Chain::Subtract, _, _, Some(1)) => at_least(right),
        _ => Expression::Carry(link),
    }
}

fn binary(operator: Operator, left: Value, right: Value, definition: Definition) -> Expression {
    use Operator::*;
    let number = |number: u8| Expression::Copy(number.into());
    let again = |operator, left, right: u8| binary(operator, left, right.into(), definition);
    match (operator, left.number(), right.number()) {
        (_, Some(left), Some(right)) => number(operator.apply(left, right)),
        (_, Some(left), None) if operator.commutes() => again(operator, right, left),
        (Add | Or | Xor | ShiftRight | Remainder, _, Some(0))
        | (And, _, Some(0xFF))
        | (Multiply | Divide, _, Some(1)) => Expression::Copy(left),
        (And | Multiply, _, Some(0)) | (ShiftRight, _, Some(8..)) => number(0),
        (Or, _, Some(0xFF)) | (Divide, _, Some(0)) => number(0xFF),
        (Subtract, _, Some(amount)) => again(Add, left, amount.wrapping_neg()),
        (ShiftLeft, _, Some(count)) => again(Multiply, left, ShiftLeft.apply(1, count)),
        (Divide, _, Some(by)) if by.is_power_of_two() => again(ShiftRight, left, by.ilog2() as u8),
        (Remainder, _, Some(by)) if by.is_power_of_two() => again(And, left, by - 1),
        (_, _, Some(outer)) => match (operator, definition(left)) {
            (
                _,
                Some(Expression::Binary(inner, value, Value::Immediate(Immediate::Number(by)))),
            ) if inner == operator && operator.commutes() => {
                again(operator, value, operator.apply(by, outer))
            }
            (
                Add,
                Some(Expression::Binary(
                    Subtract,
                    Value::Immediate(Immediate::Number(from)),
                    value,
                )),
            ) => binary(Subtract, from.wrapping_add(outer).into(), value, definition),
            (Xor, Some(Expression::Test(tested))) if outer == 1 => {
                Expression::Test(tested.negated())
            }
            _ => Expression::Binary(operator, left, right),
        },
        (Subtract, Some(from), _) => match definition(right) {
            Some(Expression::Binary(Add, value, Value::Immediate(Immediate::Number(added)))) => {
                binary(Subtract, from.wrapping_sub(added).into(), value, definition)
            }
            _ => Expression::Binary(Subtract, left, right),
        },
        (Add, ..) => match (multiple(left, definition), multiple(right, definition)) {
            ((value, times), (same, more)) if value == same => {
                again(Multiply, value, times.wrapping_add(more))
            }
            _ => Expression::Binary(Add, left, right),
        },
        (Subtract | Xor, ..) if left == right => number(0),
        _ => Expression::Binary(operator, left, right),
    }
}

/// The value as some number of times another.
fn multiple(value: Value, definition: Definition) -> (Value, u8) {
    match definition(value) {
        Some(Expression::Binary(Operator::Multiply, base, times)) => {
            times.number().map_or((value, 1), |times| (base, times))
        }
        _ => (value, 1),
    }
}

/// The simplest form of the condition, or else its outcome if that is certain.
pub fn condition(tested: Condition, definition: Definition) -> Result<Condition, bool> {
    use Comparison::*;
    let Condition { comparison, left, right } = tested;
    let again = |left, comparison, right: u8| {
        condition(Condition::new(left, comparison, right), definition)
    };
    if matches!(comparison, NotEqual | AtLeast) {
        return condition(tested.negated(), definition).map(Condition::negated).map_err(|is| !is);
    }
    match (comparison, left.number(), right.number()) {
        (Equal, Some(left), Some(right)) => Err(left == right),
        (_, Some(left), Some(right)) => Err(left < right),
        _ if left == right => Err(comparison == Equal),
        (Equal, Some(left), None) => again(right, Equal, left),
        (Below, _, Some(0)) | (Below, Some(0xFF), _) => Err(false),
        (Below, _, Some(1)) => again(left, Equal, 0),
        (Below, Some(left), None) => again(right, AtLeast, left + 1),
        (Below, None, Some(0x80)) => match definition(left) {
            Some(Expression::Binary(Operator::Xor, value, flip)) if flip == 0x80.into() => {
                again(value, AtLeast, 0x80)
            }
            _ => Ok(tested),
        },
        (Equal, None, Some(wanted)) => match definition(left) {
            Some(Expression::Test(inner)) if wanted == 0 => Ok(inner.negated()),
            Some(Expression::Test(inner)) if wanted == 1 => Ok(inner),
            Some(Expression::Binary(operator, value, operand)) => {
                match (operator, operand.number()) {
                    (Operator::Xor, Some(mask)) => again(value, Equal, wanted ^ mask),
                    (Operator::Add, Some(added)) => again(value, Equal, wanted.wrapping_sub(added)),
                    (Operator::And, Some(0x80)) if wanted == 0 => again(value, Below, 0x80),
                    _ => Ok(tested),
                }
            }
            _ => Ok(tested),
        },
        _ => Ok(tested),
    }
}
