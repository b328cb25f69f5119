//! Turns what the 6502 cannot do into what it can: multiplying by a constant becomes shifts and
//! adds, and the rest calls the runtime.

use crate::ir::{Arithmetic, Builder, Call, Callee, Expression, Function, Op, Operator, Value};
use crate::runtime::Runtime;
use crate::symbols::{Immediate, SymbolId, Symbols};

/// Gives long work on words to a routine for bytes, where a high byte is known to be 0. Returns
/// whether there was any.
pub fn narrow(function: &mut Function, symbols: &mut Symbols) -> bool {
    let is_wide = |op: &Op| matches!(op, Op::Call(call) if narrower(call).is_some());
    let changed = function.ops().any(is_wide);
    if changed {
        function.rewrite(symbols, |builder, op| {
            let Op::Call(mut call) = op else { return builder.push(op) };
            let mut zeros = Vec::new();
            while let Some((work, arguments, results)) = narrower(&call) {
                let kept = Vec::from_iter(results.iter().map(|&at| call.results[at].take()));
                zeros.extend(call.results.iter().flatten());
                *call = Call { callee: Callee::Arithmetic(work), arguments, results: kept };
            }
            builder.push(Op::Call(call));
            zeros.into_iter().for_each(|zero: SymbolId| builder.store(zero, 0));
        });
    }
    changed
}

/// Other work that does as well, its arguments, and which of the results it gives. The rest are 0.
fn narrower(call: &Call) -> Option<(Arithmetic, Vec<Value>, &'static [usize])> {
    use Arithmetic::*;
    const ZERO: Value = Value::Immediate(Immediate::Number(0));
    let Callee::Arithmetic(work) = call.callee else { return None };
    Some(match (work, &call.arguments[..]) {
        (MultiplyWords, &[byte, ZERO, low, high] | &[low, high, byte, ZERO]) => {
            (MultiplyByteByWord, vec![byte, low, high], &[0, 1])
        }
        (MultiplyByteByWord, &[byte, low, ZERO]) => (MultiplyBytes, vec![low, byte], &[0, 1]),
        (DivideWords, &[left, ZERO, right, ZERO]) => (DivideBytes, vec![left, right], &[0, 2]),
        (DivideWordByByte, &[left, ZERO, right]) => (DivideBytes, vec![left, right], &[0, 2]),
        // Dividing by 0 leaves a whole word over.
        (DivideWords, &[low, high, right, ZERO])
            if right.number() > Some(0) || call.results[2..] == [None; 2] =>
        {
            (DivideWordByByte, vec![low, high, right], &[0, 1, 2])
        }
        _ => return None,
    })
}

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
