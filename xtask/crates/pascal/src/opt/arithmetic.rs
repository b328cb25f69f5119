//! Turns what the 6502 cannot do into what it can: multiplying by a constant becomes shifts and
//! adds, and the rest calls the runtime.

use crate::ir::{Builder, Callee, Expression, Function, Op, Operator, Value};
use crate::runtime::Runtime;
use crate::symbols::Symbols;

pub fn expand(function: &mut Function, symbols: &mut Symbols, runtime: &Runtime) {
    use Operator::{Multiply, ShiftLeft, ShiftRight};
    function.rewrite(symbols, |builder, op| {
        let (place, operator, left, right) = match op {
            Op::Assign(place, Expression::Binary(operator, left, right)) => {
                (place, operator, left, right)
            }
            Op::Call(mut call) if let Callee::Arithmetic(work) = call.callee => {
                call.callee = Callee::Runtime(runtime.long_arithmetic(work));
                return builder.push(Op::Call(call));
            }
            _ => return builder.push(op),
        };
        let result = match (operator, right.number()) {
            (Multiply, Some(factor @ 1..)) => multiply(builder, left, factor),
            (Multiply, _) | (ShiftLeft | ShiftRight, None) => {
                let routine = runtime.arithmetic(operator);
                builder.call(Callee::Runtime(routine), vec![left, right])
            }
            _ => return builder.push(op),
        };
        builder.store(place, result);
    });
}

/// Horner's rule over the factor's bits. A run of ones is one subtraction.
fn multiply(builder: &mut Builder, value: Value, factor: u8) -> Value {
    if factor == 1 {
        return value;
    }
    if factor.is_multiple_of(2) {
        let zeros = factor.trailing_zeros() as u8;
        let odd_multiple = multiply(builder, value, factor >> zeros);
        return builder.binary(odd_multiple, Operator::ShiftLeft, zeros);
    }
    let is_shared = value.reads().any(|read| builder.symbols[read].volatile);
    let value = if is_shared { builder.load(value) } else { value };
    match factor {
        0xFF => builder.binary(0, Operator::Subtract, value),
        _ if factor.trailing_ones() >= 3 => {
            let one_more = multiply(builder, value, factor + 1);
            builder.binary(one_more, Operator::Subtract, value)
        }
        _ => {
            let one_fewer = multiply(builder, value, factor - 1);
            builder.binary(one_fewer, Operator::Add, value)
        }
    }
}
