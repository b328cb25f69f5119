//! Gives a loop a counter of its own, which other passes are then free to scale or to turn round.
//! The variable gets its value on the way out.

use super::counting_loops;
use super::edges::insert_on_edges;
use crate::ir::{Block, BlockId, Effects, Exit, Expression, Function, Op};
use crate::symbols::{Storage, SymbolId, Symbols};

/// Returns whether there was such a loop.
pub fn promote_counters(function: &mut Function, symbols: &mut Symbols, effects: &Effects) -> bool {
    let (live, mut on_edges) = (function.live_on_entry(symbols), Vec::new());
    let mut promoted: Vec<(SymbolId, BlockId)> = Vec::new();
    for counting in counting_loops(function, symbols, effects) {
        let (variable, uses) =
            (counting.counter.symbol, counting.uses(function, &live, symbols, effects));
        let has_inner_loop = counting.has_inner_loop(function);
        let body = &mut function.blocks[counting.blocks()];
        let returns = body.iter().any(|block| matches!(block.exit, Exit::Return(_)));
        let may_wait = body
            .iter()
            .flat_map(Block::places)
            .any(|it| symbols[it.symbol].volatile && symbols[it.symbol].storage != Storage::Oam);
        let calls = body.iter().any(|block| block.calls().next().is_some());
        // Otherwise the value that it ends with has to be kept all the same.
        let exits = body.iter().flat_map(|block| block.exit.successors());
        let ways_out = exits.filter(|target| !counting.blocks().contains(target)).count();
        let ends_at_constant = ways_out == 1 && counting.limit.number().is_some();
        // The stores on the way out of an inner loop have not been added yet.
        let mut inner = promoted.iter().rev().take_while(|(_, top)| *top > counting.top);
        if !uses.is_seen_afterwards
            || inner.any(|&(other, _)| other == variable)
            || uses.is_unsteady
            || uses.is_seen_by_calls
            || returns
            || may_wait
            || symbols[variable].size != 1
            || (uses.derived.is_empty() && (calls || has_inner_loop || !ends_at_constant))
        {
            continue;
        }
        let counter = symbols.temporary();
        promoted.push((variable, counting.top));
        for block in body {
            block.rename(|symbol| if symbol == variable { counter } else { symbol });
        }
        counting.prepare(function, counter, Expression::Copy(counting.start()));
        for block in counting.blocks() {
            let exits = function.blocks[block].exit.successors();
            let ways_out = exits.filter(|target| !counting.blocks().contains(target));
            on_edges.extend(ways_out.map(|target| ((block, target), copy(variable, counter))));
        }
        // Whatever looks at the variable from now on comes after one of those stores.
        let entry = &mut function.blocks[counting.entry].instructions;
        let mentions = |op: &Op| effects.op_may_touch(op, variable, symbols);
        if let Some(last) =
            entry.iter().rposition(|it| mentions(&it.op)).filter(|_| counting.first.is_some())
            && entry[last].op == Op::Assign(variable.into(), Expression::Copy(counting.start()))
        {
            entry.remove(last);
        }
    }
    let changed = !on_edges.is_empty();
    insert_on_edges(function, on_edges);
    changed
}

fn copy(to: SymbolId, from: SymbolId) -> Op {
    Op::Assign(to.into(), Expression::Copy(from.into()))
}
