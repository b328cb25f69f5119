//! Does once, before a branch, what both of its sides start with.

use crate::ir::{Exit, Function, Op, Value};
use crate::symbols::Symbols;

pub fn run(function: &mut Function, symbols: &Symbols) {
    let (predecessors, blocks) = (function.predecessors(), &mut function.blocks);
    // Later blocks go first, so that what is common to several arms rises through all their tests.
    for id in (0..blocks.len()).rev() {
        let Exit::Branch { condition, then, otherwise } = blocks[id].exit else { continue };
        let is_shared = |value: Value| value.reads().any(|it| symbols[it].volatile);
        let tested = [condition.left, condition.right];
        if [then, otherwise].iter().any(|&side| predecessors[side].len() > 1)
            || tested.into_iter().any(is_shared)
        {
            continue;
        }
        // A temporary is better made beside its use, where it can stay in a register.
        let can_rise = |op: &Op| {
            let Op::Assign(target, _) = *op else { return false };
            !symbols.is_private(target.symbol) && !tested.iter().any(|it| it.depends_on(target))
        };
        let pairs = blocks[then].ops().zip(blocks[otherwise].ops());
        let count = pairs.take_while(|(one, other)| one == other && can_rise(one)).count();
        blocks[otherwise].instructions.drain(..count);
        let common = Vec::from_iter(blocks[then].instructions.drain(..count));
        blocks[id].instructions.extend(common);
    }
}
