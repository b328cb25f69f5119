//! Makes a loop of a shift by a few bits, where it is too busy for a call of the runtime.

use super::indexes::shift;
use crate::ir::{Condition, Exit, Expression, Function, Operator};
use crate::symbols::Symbols;

/// What the loop adds and saves, as against the call.
const BYTES: f32 = 6.0;
const CYCLES: f32 = 18.0;

/// `counts` has the longest count of each shift by a variable, in layout order. `worth` is that of
/// a cycle in each call, in bytes.
pub fn run(function: &mut Function, symbols: &mut Symbols, counts: Vec<u8>, worth: f32) {
    if counts.is_empty() || function.ops().filter_map(shift).count() != counts.len() {
        return;
    }
    let mut counts = counts.into_iter();
    function.rewrite(symbols, |builder, op| {
        let (weight, most) = (builder.weight, shift(&op).and_then(|_| counts.next()));
        // The runtime stops once the byte is 0, which bounds the time of a longer shift.
        let most = most.filter(|&most| most <= 8 && CYCLES * weight * worth > BYTES);
        let Some(((place, operator, value, count), most)) = shift(&op).zip(most) else {
            return builder.push(op);
        };
        let (top, done) = (builder.new_block(), builder.new_block());
        let [byte, left] = [value, count].map(|it| builder.compute(Expression::Copy(it)));
        let again =
            Exit::Branch { condition: Condition::is_true(left), then: top, otherwise: done };
        builder.close(again);
        builder.start(top, weight * (f32::from(most) / 2.0).max(1.0));
        builder.update(byte, operator, 1);
        builder.update(left, Operator::Subtract, 1);
        builder.close(again);
        builder.start(done, weight);
        builder.store(place, byte);
    });
}
