//! Moves a loop's counter into a temporary, so that it can live in a register.

use super::edges::insert_on_edges;
use super::{counting_loops, first_value};
use crate::ir::{Block, Effects, Exit, Expression, Function, Op};
use crate::symbols::{SymbolId, Symbols};

const INDEX_REGISTERS: usize = 2;

/// Gives each loop that calls nothing a counter of its own, stored back on the way out. Returns
/// whether there was one.
pub fn promote_counters(function: &mut Function, symbols: &mut Symbols, effects: &Effects) -> bool {
    let mut on_edges = Vec::new();
    let loops = counting_loops(function);
    let mut depths: Vec<usize> = Vec::new();
    for (position, counting) in loops.iter().enumerate() {
        let variable = counting.counter;
        let earlier = loops[..position].iter().zip(&depths).rev();
        let inner = earlier.take_while(|(inner, _)| inner.top > counting.top);
        let shares_counter = inner.clone().any(|(inner, _)| inner.counter == variable);
        depths.push(1 + inner.map(|(_, &depth)| depth).max().unwrap_or(0));
        let body = &mut function.blocks[counting.blocks()];
        let leaves_or_calls =
            |block: &Block| block.calls().next().is_some() || matches!(block.exit, Exit::Return(_));
        if depths[position] > INDEX_REGISTERS
            || shares_counter
            || symbols[variable].volatile
            || symbols[variable].size != 1
            || body.iter().any(leaves_or_calls)
        {
            continue;
        }
        let counter = symbols.temporary();
        for block in body {
            block.rename(|symbol| if symbol == variable { counter } else { symbol });
        }
        match first_value(function, counting, symbols, effects) {
            Some((place, _)) => *place = counter.into(),
            None => on_edges.push(((counting.entry, counting.top), copy(counter, variable))),
        }
        for block in counting.blocks() {
            let exits = function.blocks[block].exit.successors();
            let ways_out = exits.filter(|target| !counting.blocks().contains(target));
            on_edges.extend(ways_out.map(|target| ((block, target), copy(variable, counter))));
        }
    }
    let changed = !on_edges.is_empty();
    insert_on_edges(function, on_edges);
    changed
}

fn copy(to: SymbolId, from: SymbolId) -> Op {
    Op::Assign(to.into(), Expression::Copy(from.into()))
}
