//! Finds counting loops, for the three passes that improve them.

mod edges;
mod promote;
mod rotate;
mod scale;

pub use promote::promote_counters;
pub use rotate::rotate;
pub use scale::scale_counters;

use std::ops::RangeInclusive;

use crate::ir::{
    BlockId, Comparison, Effects, Exit, Expression, Function, Op, Operator, Place, Value,
};
use crate::symbols::{SymbolId, Symbols};

/// A loop that ends `if counter = limit: leave; counter := counter + step; go to top`.
struct CountingLoop {
    counter: SymbolId,
    step: u8,
    limit: Value,
    top: BlockId,
    /// The block that holds only the step.
    latch: BlockId,
    /// The block whose exit compares the counter with the limit.
    test: BlockId,
    /// The only way in.
    entry: BlockId,
}

impl CountingLoop {
    fn blocks(&self) -> RangeInclusive<BlockId> {
        self.top..=self.latch
    }
}

/// Inner loops come before the loops around them.
fn counting_loops(function: &Function) -> Vec<CountingLoop> {
    let (blocks, predecessors) = (&function.blocks, function.predecessors());
    let loop_ending_at = |latch: BlockId| {
        let (Exit::Jump(top), [step]) = (blocks[latch].exit, &*blocks[latch].instructions) else {
            return None;
        };
        let Op::Assign(place, Expression::Binary(Operator::Add, stepped, step)) = step.op else {
            return None;
        };
        let (&[test], &[entry, _]) = (&*predecessors[latch], &*predecessors[top]) else {
            return None;
        };
        let Exit::Branch { condition, then, .. } = blocks[test].exit else { return None };
        let stays_if = if then == latch { condition } else { condition.negated() };
        let counter = place.symbol;
        let is_closed = (top + 1..=latch)
            .all(|block| predecessors[block].iter().all(|from| (top..=latch).contains(from)));
        (entry < top
            && top < latch
            && is_closed
            && [stepped, stays_if.left, place.into()] == [Value::from(counter); 3]
            && stays_if.comparison == Comparison::NotEqual)
            .then_some(CountingLoop {
                counter,
                step: step.number()?,
                limit: stays_if.right,
                top,
                latch,
                test,
                entry,
            })
    };
    (0..blocks.len()).filter_map(loop_ending_at).collect()
}

/// The assignment that starts the counter, if nothing but the loop sees its value.
fn first_value<'a>(
    function: &'a mut Function,
    counting: &CountingLoop,
    symbols: &Symbols,
    effects: &Effects,
) -> Option<(&'a mut Place, &'a mut Expression)> {
    let entry = &mut function.blocks[counting.entry];
    let mut ops = entry.instructions.iter_mut().rev().map(|instruction| &mut instruction.op);
    match (entry.exit, ops.find(|op| effects.op_may_touch(op, counting.counter, symbols))?) {
        (Exit::Jump(_), Op::Assign(place, value)) if *place == counting.counter.into() => {
            Some((place, value))
        }
        _ => None,
    }
}
