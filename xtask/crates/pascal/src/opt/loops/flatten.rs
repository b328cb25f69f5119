//! Makes one loop of two that go through the rows and columns of an array in order, and have no
//! other use for either counter.

use super::{CountingLoop, Derived, counting_loops};
use crate::ir::{Block, Comparison, Condition, Effects, Exit, Expression, Function, Op, Value};
use crate::symbols::Symbols;

/// What does not change in the inner loop must have been hoisted. Returns whether there were such loops.
pub fn flatten(function: &mut Function, symbols: &Symbols, effects: &Effects) -> bool {
    let (loops, mut live, mut changed) = (counting_loops(function, symbols, effects), None, false);
    let is_nest = |[inner, outer]: &&[CountingLoop; 2]| {
        (inner.entry, inner.top, inner.done, inner.latch + 1)
            == (outer.top, outer.top + 1, outer.test, outer.test)
            && outer.latch == outer.test + 1
            && [inner.step, outer.step] == [1, 1]
    };
    let mut last_changed = None;
    for [inner, outer] in loops.array_windows().filter(is_nest) {
        let (Some(columns), Some(rows), Some(first)) =
            (inner.passes(), outer.passes(), inner.first)
        else {
            continue;
        };
        let Ok(limit) = u8::try_from(usize::from(first) + rows * columns - 1) else { continue };
        let live = live.get_or_insert_with(|| function.live_on_entry(symbols));
        let [within, around] = [inner, outer].map(|it| it.uses(function, live, symbols, effects));
        let mut row_start = None;
        let only_starts_row = function.blocks[outer.top].ops().all(|op| match *op {
            Op::Assign(place, _) if place == inner.counter => {
                *op == Op::Assign(place, Expression::Copy(first.into()))
            }
            Op::Assign(place, product) => {
                Derived::of(product, outer.counter) == Some(Derived::Times(columns as u8))
                    && row_start.replace(place).is_none()
            }
            Op::Call(_) => false,
        });
        let body = &function.blocks[inner.blocks()];
        let reads = |block: &Block| {
            let reads =
                block.ops().flat_map(Op::reads).chain(block.exit.operands().flat_map(Value::reads));
            reads.filter(|&read| row_start.is_some_and(|it| it.symbol == read)).count()
        };
        let mut ways_out = Vec::from_iter(body.iter().flat_map(|it| it.exit.successors()));
        ways_out.retain(|next| !inner.blocks().contains(next));
        let is_seen_later = |&id: &usize| {
            row_start.is_some_and(|it| !symbols.is_private(it.symbol) || live[id].has(it.symbol))
        };
        if only_starts_row
            && last_changed != Some(inner.top)
            && function.blocks[outer.test].instructions.is_empty()
            && [&within, &around]
                .iter()
                .all(|it| it.is_hidden() && it.indexed.is_empty() && it.others == 0)
            && around.derived.len() == usize::from(row_start.is_some())
            && within.derived.iter().all(|it| Some(it.0) == row_start.map(Derived::Plus))
            && body.iter().map(reads).sum::<usize>() == within.derived.len()
            && ways_out.iter().filter(|next| outer.blocks().contains(next)).count() == 1
            && !ways_out.iter().any(is_seen_later)
        {
            let (blocks, condition) =
                (&mut function.blocks, Condition::new(inner.counter, Comparison::Equal, limit));
            blocks[inner.test].exit =
                Exit::Branch { condition, then: outer.done, otherwise: inner.latch };
            blocks[outer.top].weight = blocks[outer.entry].weight;
            (last_changed, changed) = (Some(outer.top), true);
        }
    }
    changed
}
