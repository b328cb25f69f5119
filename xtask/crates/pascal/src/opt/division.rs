//! Divides bytes: one piece of work gives both the quotient and the remainder.

use super::ranges::{self, Surroundings};
use crate::ir::{Arithmetic, Builder, Callee, Comparison, Condition, Exit, Expression, Function};
use crate::ir::{Op, Operator, Value};
use crate::symbols::Symbols;

/// Up to here, taking a constant away again and again is quicker than long division, and smaller.
const MOST_SUBTRACTIONS: u8 = 25;

/// Makes each `div` and `mod` a call with both results, which `share` can then reuse.
pub fn as_calls(function: &mut Function, symbols: &mut Symbols) {
    let divides = |op: &Op| {
        matches!(op, Op::Assign(_, Expression::Binary(Operator::Divide | Operator::Remainder, ..)))
    };
    if !function.ops().any(divides) {
        return;
    }
    function.rewrite(symbols, |builder, op| match op {
        Op::Assign(place, Expression::Binary(operator, left, right)) if divides(&op) => {
            let callee = Callee::Arithmetic(Arithmetic::DivideBytes);
            let both = builder.call_for::<2>(callee, vec![left, right]);
            builder.store(place, both[usize::from(operator == Operator::Remainder)]);
        }
        _ => builder.push(op),
    });
}

/// The largest quotient of each call that is to become a loop of subtractions, in layout order.
pub fn small_quotients(function: &mut Function, around: Surroundings) -> Vec<Option<u8>> {
    let mut quotients = Vec::new();
    if function.ops().any(|op| operands(op).is_some()) {
        ranges::visit(function, around, |known, instruction| {
            let most =
                |(left, right): (Value, Value)| known.of(left).high.checked_div(right.number()?);
            quotients.extend(operands(&instruction.op).map(most));
        });
    }
    quotients.into_iter().map(|most| most.filter(|&most| most <= MOST_SUBTRACTIONS)).collect()
}

/// Every block must be one that can run, or the quotients are not in step with the calls.
pub fn subtract(function: &mut Function, symbols: &mut Symbols, quotients: Vec<Option<u8>>) {
    let calls = function.ops().filter_map(operands).count();
    if calls != quotients.len() || quotients.iter().all(Option::is_none) {
        return;
    }
    let mut quotients = quotients.into_iter();
    function.rewrite(symbols, |builder, op| {
        let (Some((left, right)), Op::Call(call)) = (operands(&op), &op) else {
            return builder.push(op);
        };
        let Some(most) = quotients.next().flatten() else { return builder.push(op) };
        for (result, value) in
            call.results.iter().zip(count_subtractions(builder, left, right, most))
        {
            result.inspect(|&result| builder.store(result, value));
        }
    });
}

fn operands(op: &Op) -> Option<(Value, Value)> {
    let Op::Call(call) = op else { return None };
    (call.callee == Callee::Arithmetic(Arithmetic::DivideBytes))
        .then(|| (call.arguments[0], call.arguments[1]))
}

/// Gives the quotient and the remainder. It subtracts once too often, and adds that back.
fn count_subtractions(builder: &mut Builder, left: Value, right: Value, most: u8) -> [Value; 2] {
    let (top, done, weight) = (builder.new_block(), builder.new_block(), builder.weight);
    let count = builder.compute(Expression::Copy(0xFF.into()));
    let rest = builder.compute(Expression::Copy(left));
    builder.start(top, weight * (f32::from(most) / 2.0 + 1.0));
    builder.update(count, Operator::Add, 1);
    let fitted = builder.test(Condition::new(rest, Comparison::AtLeast, right));
    builder.update(rest, Operator::Subtract, right);
    builder.close(Exit::Branch {
        condition: Condition::is_true(fitted),
        then: top,
        otherwise: done,
    });
    builder.start(done, weight);
    [count.into(), builder.binary(rest, Operator::Add, right)]
}
