//! Copies a `while` loop's first test to before the loop, if it only compares constants there. The
//! loop is then entered at its top, with no jump.

use crate::ir::{Exit, Expression, Function, Graph, Op, Value};

/// Each loop must have its preheader. Returns whether there was such a loop.
pub fn peel_tests(function: &mut Function) -> bool {
    let (graph, mut changed) = (Graph::of(function), false);
    for each in graph.loops.iter().filter(|each| each.blocks.iter().any(|&id| id < each.header)) {
        let Some(entry) = graph.way_in(each).filter(|&it| graph.successors[it].len() == 1) else {
            continue;
        };
        let (before, test) = (&function.blocks[entry], &function.blocks[each.header]);
        let is_known = |value: Value| {
            let last = before.ops().rfind(|op| op.targets().any(|it| value == it.into()));
            value.number().is_some()
                || matches!(last, Some(Op::Assign(_, Expression::Copy(it))) if it.number().is_some())
        };
        if test.instructions.is_empty()
            && matches!(test.exit, Exit::Branch { .. })
            && test.exit.operands().all(is_known)
        {
            let exit = (test.exit, test.exit_origin);
            (function.blocks[entry].exit, function.blocks[entry].exit_origin) = exit;
            changed = true;
        }
    }
    changed
}
