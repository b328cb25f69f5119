//! Drops a test that the next one makes needless, as a test for a byte being below 32 does one for
//! its sign.

use super::ranges::Bounds;
use crate::ir::{Block, BlockId, Condition, Exit, Function};
use crate::symbols::Symbols;

pub fn run(function: &mut Function, symbols: &Symbols) {
    let blocks = &mut function.blocks;
    for id in (0..blocks.len()).rev() {
        let Exit::Branch { condition, then, otherwise } = blocks[id].exit else { continue };
        if condition.left.reads().any(|read| symbols[read].volatile) {
            continue;
        }
        // A jump back would make a second way round a loop, or a loop with no way out.
        let sides = [(condition, then, otherwise), (condition.negated(), otherwise, then)];
        let covering = sides
            .into_iter()
            .find(|&(holds, target, next)| next > id && leads_to(&blocks[next], holds, target));
        if let Some((.., next)) = covering {
            blocks[id].exit = Exit::Jump(next);
        }
    }
}

/// Whether the block only tests the same value, and goes to the target whenever the condition holds.
fn leads_to(block: &Block, holds: Condition, target: BlockId) -> bool {
    let Exit::Branch { condition, then, otherwise } = block.exit else { return false };
    let (Some(first), Some(second)) = (holds.right.number(), condition.right.number()) else {
        return false;
    };
    let goes_elsewhere = if then == target { condition.negated() } else { condition };
    let Some([value, _]) = Bounds::ANY.given(holds.comparison, Bounds::exactly(first)) else {
        return false;
    };
    block.instructions.is_empty()
        && condition.left == holds.left
        && [then, otherwise].contains(&target)
        && value.given(goes_elsewhere.comparison, Bounds::exactly(second)).is_none()
}
