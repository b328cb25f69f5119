//! Moves a store up to where its value is made, so that no temporary has to carry it. The two
//! bytes of a wide sum are made before either is stored.

use crate::ir::{Expression, Function, Op, Place, Value};
use crate::symbols::Symbols;

/// How many instructions a store may move past.
const REACH: usize = 12;

pub fn run(function: &mut Function, symbols: &Symbols) {
    for instructions in function.blocks.iter_mut().map(|block| &mut block.instructions) {
        for position in 1..instructions.len() {
            let Op::Assign(target, Expression::Copy(Value::Place(source))) =
                instructions[position].op
            else {
                continue;
            };
            let is_volatile = |place: Place| symbols[place.symbol].volatile;
            let stops = |op: &Op| match *op {
                Op::Assign(written, expression) => {
                    written == source
                        || expression.depends_on(target)
                        || written.depends_on(target)
                        || target.depends_on(written)
                        || is_volatile(written)
                        || expression.operands().filter_map(Value::place).any(is_volatile)
                }
                Op::Call(_) => true,
            };
            let mut earlier = (position.saturating_sub(REACH)..position).rev();
            if let Some(maker) = earlier.find(|&at| stops(&instructions[at].op))
                && symbols.is_private(source.symbol)
                && matches!(instructions[maker].op, Op::Assign(written, _) if written == source)
                && !target.depends_on(source)
            {
                instructions[maker + 1..=position].rotate_right(1);
            }
        }
    }
}
