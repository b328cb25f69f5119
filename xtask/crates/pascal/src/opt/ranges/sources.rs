//! Simplifies what is made in several steps, once the range of what it starts from is known.

use super::Known;
use super::bounds::evaluate;
use crate::ir::{Block, Comparison, Condition, Exit, Expression, Op, Operator, Value};

impl Known<'_> {
    /// What is known must be that before the block's exit. Returns whether anything changed.
    pub(super) fn simplify_by_sources(&self, block: &mut Block) -> bool {
        let mut changed = false;
        for position in 0..block.instructions.len() {
            if let Some(shift) = self.unsigned_shift(block, position) {
                (block.instructions[position].op, changed) = (shift, true);
            }
        }
        if let Exit::Branch { condition, then, otherwise } = block.exit
            && matches!(condition.comparison, Comparison::Below | Comparison::AtLeast)
        {
            if let Some(condition) = self.unsigned_order(block, condition) {
                (block.exit, changed) = (Exit::Branch { condition, then, otherwise }, true);
            } else if self.only_adds(block, condition.right, condition.left) {
                let is_taken = condition.comparison == Comparison::AtLeast;
                (block.exit, changed) = (Exit::Jump(if is_taken { then } else { otherwise }), true);
            }
        }
        changed
    }

    /// The byte that the value is with its sign flipped, if that byte is never negative.
    fn unflipped(&self, block: &Block, value: Value) -> Option<Value> {
        match block.source_of(value, self.around.symbols)?.1 {
            Expression::Binary(Operator::Xor, byte, flip) if flip == 0x80.into() => {
                Some(byte).filter(|&byte| self.of(byte).high < 0x80)
            }
            _ => None,
        }
    }

    /// A signed shift flips the sign, shifts, and takes away what the flip added.
    fn unsigned_shift(&self, block: &Block, position: usize) -> Option<Op> {
        let Op::Assign(target, Expression::Binary(Operator::Add, shifted, added)) =
            block.instructions[position].op
        else {
            return None;
        };
        let added = added.number()?;
        let (at, Expression::Binary(Operator::ShiftRight, flipped, count)) =
            block.source_of(shifted, self.around.symbols)?
        else {
            return None;
        };
        let is_undone = added.wrapping_add(Operator::ShiftRight.apply(0x80, count.number()?)) == 0;
        let byte = self.unflipped(block, flipped).filter(|_| at < position && is_undone)?;
        Some(Op::Assign(target, Expression::Binary(Operator::ShiftRight, byte, count)))
    }

    fn unsigned_order(&self, block: &Block, condition: Condition) -> Option<Condition> {
        let bound = condition.right.number()?.checked_sub(0x80)?;
        Some(Condition::new(self.unflipped(block, condition.left)?, condition.comparison, bound))
    }

    /// Whether `sum` is `base` and something more, with no wrapping.
    fn only_adds(&self, block: &Block, base: Value, sum: Value) -> bool {
        block.source_of(sum, self.around.symbols).is_some_and(|(_, source)| {
            matches!(source, Expression::Binary(Operator::Add, left, _) if left == base)
                && evaluate(source, &|value| self.of(value)).1 == Some(false)
        })
    }
}
