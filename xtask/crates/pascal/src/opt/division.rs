//! Divides bytes: one piece of work gives both the quotient and the remainder.

use super::ranges::{self, Surroundings};
use crate::ir::{Arithmetic, Builder, Callee, Chain, Comparison, Condition, Exit, Expression};
use crate::ir::{Function, Op, Operator, Value};
use crate::symbols::Symbols;

/// Up to here, taking a constant away again and again is quicker than long division, and smaller.
const MOST_SUBTRACTIONS: u8 = 25;
/// The bytes of a call, with a share of the routine, and its cycles.
const LONG_DIVISION: (f32, f32) = (18.0, 160.0);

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

/// The largest dividend of each division, in layout order.
pub fn largest_dividends(function: &mut Function, around: Surroundings) -> Vec<u8> {
    let mut dividends = Vec::new();
    if function.ops().filter_map(operands).any(|(_, right)| right.number().is_some()) {
        ranges::visit(function, around, |known, instruction| {
            dividends.extend(operands(&instruction.op).map(|(left, _)| known.of(left).high));
        });
    }
    dividends
}

/// A way to divide by a constant without the runtime.
#[derive(Clone, Copy)]
enum Way {
    Subtract,
    /// For a remainder alone: first takes away this many of the divisor at a time.
    SubtractTwice(u8),
    /// Multiplies by the first number, and shifts right by the second.
    Reciprocal(u32, u32),
}

/// Divides by each constant in the way that costs least. `worth` is that of a cycle in each call,
/// in bytes. Every block must be one that can run, or the dividends are not in step with the calls.
pub fn by_constants(
    function: &mut Function,
    symbols: &mut Symbols,
    dividends: Vec<u8>,
    worth: f32,
) {
    if dividends.is_empty() || function.ops().filter_map(operands).count() != dividends.len() {
        return;
    }
    let mut dividends = dividends.into_iter();
    function.rewrite(symbols, |builder, op| {
        let (Some((left, right)), Op::Call(call)) = (operands(&op), &op) else {
            return builder.push(op);
        };
        let (Some(largest), Some(by @ 1..)) = (dividends.next(), right.number()) else {
            return builder.push(op);
        };
        let wanted = [0, 1].map(|at| call.results[at].is_some());
        let values = match best_way(largest, by, wanted, worth * builder.weight) {
            None => return builder.push(op),
            Some(Way::Subtract) => {
                count_subtractions(builder, left, right, largest / by, wanted[0])
            }
            Some(Way::SubtractTwice(group)) => {
                let [_, rest] =
                    count_subtractions(builder, left, (by * group).into(), group, false);
                count_subtractions(builder, rest, right, group, false)
            }
            Some(Way::Reciprocal(factor, shift)) => {
                let left = builder.load(left);
                let quotient = scale_down(builder, left, factor, shift);
                let taken = builder.binary(quotient, Operator::Multiply, by);
                [quotient, builder.binary(left, Operator::Subtract, taken)]
            }
        };
        for (result, value) in call.results.iter().zip(values) {
            result.inspect(|&result| builder.store(result, value));
        }
    });
}

/// Gives nothing if the runtime's long division is best.
fn best_way(largest: u8, by: u8, [quotient, rest]: [bool; 2], worth: f32) -> Option<Way> {
    let most = largest / by;
    let pass_cycles = if quotient { 7.0 } else { 5.0 };
    let mut ways = vec![(None, LONG_DIVISION)];
    if most <= MOST_SUBTRACTIONS {
        ways.push((Some(Way::Subtract), (10.0, 8.0 + pass_cycles * (f32::from(most) / 2.0 + 1.0))));
    }
    let group = most.isqrt();
    if !quotient && group > 1 {
        let cycles = 12.0 + pass_cycles * (f32::from(group) + 2.0);
        ways.push((Some(Way::SubtractTwice(group)), (16.0, cycles)));
    }
    if let Some((factor, shift)) = reciprocal(largest, by) {
        let back = if rest { Operator::Multiply.instructions(Some(by)) + 3 } else { 0 };
        let (sums, others) = ((factor.count_ones() - 1) as f32, (shift + back) as f32);
        let cost = (2.0 + 3.0 * sums + 1.3 * others, 3.0 + 5.0 * sums + 2.2 * others);
        ways.push((Some(Way::Reciprocal(factor, shift)), cost));
    }
    let cost = |(bytes, cycles): (f32, f32)| bytes + worth * cycles;
    ways.into_iter().min_by(|one, other| cost(one.1).total_cmp(&cost(other.1)))?.0
}

/// The smallest factor and shift that divide exactly, for every number up to the largest.
fn reciprocal(largest: u8, by: u8) -> Option<(u32, u32)> {
    let (largest, by) = (u32::from(largest), u32::from(by));
    let candidates = (1..=16).map(|shift| ((1u32 << shift).div_ceil(by), shift));
    candidates.filter(|&(factor, shift)| factor % 2 == 1 && factor >> shift == 0).find(
        |&(factor, shift)| (0..=largest).all(|number| (number * factor) >> shift == number / by),
    )
}

/// `value * factor shr shift`, for an odd factor below `1 shl shift`. The sum is halved after each
/// bit of the factor, so it never needs more than a byte and the carry.
fn scale_down(builder: &mut Builder, value: Value, factor: u32, shift: u32) -> Value {
    let (mut sum, mut owed) = (value, 1);
    for bit in 1..shift {
        if factor >> bit & 1 == 0 {
            owed += 1;
            continue;
        }
        if owed > 0 {
            sum = builder.binary(sum, Operator::ShiftRight, std::mem::take(&mut owed));
        }
        let (byte, carry) = builder.link(Chain::Add, sum, value, 0.into());
        sum = builder.link(Chain::RotateRight, byte, 0.into(), carry).0;
    }
    if owed > 0 { builder.binary(sum, Operator::ShiftRight, owed) } else { sum }
}

fn operands(op: &Op) -> Option<(Value, Value)> {
    let Op::Call(call) = op else { return None };
    (call.callee == Callee::Arithmetic(Arithmetic::DivideBytes))
        .then(|| (call.arguments[0], call.arguments[1]))
}

/// Gives the quotient, if it `counts`, and the remainder. It subtracts once too often, and adds
/// that back.
fn count_subtractions(
    builder: &mut Builder,
    left: Value,
    right: Value,
    most: u8,
    counts: bool,
) -> [Value; 2] {
    let (top, done, weight) = (builder.new_block(), builder.new_block(), builder.weight);
    let count = builder.compute(Expression::Copy(0xFF.into()));
    let rest = builder.compute(Expression::Copy(left));
    builder.start(top, weight * (f32::from(most) / 2.0 + 1.0));
    if counts {
        builder.update(count, Operator::Add, 1);
    }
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
