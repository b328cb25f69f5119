//! Moves work that gives the same result in every pass to just before its loop.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Call, Effects, Expression, Function, Graph, Loop, Op, Place, Value};
use crate::symbols::{SymbolId, Symbols};

/// Work has to run this much more often than its loop starts, since it then needs a variable.
const LEAST_GAIN: f32 = 1.9;

/// Each loop must have its preheader.
pub fn hoist(function: &mut Function, symbols: &Symbols, effects: &Effects) {
    let (graph, live) = (Graph::of(function), function.live_on_entry(symbols));
    for each in &graph.loops {
        let Some(entry) = graph.way_in(each).filter(|&it| graph.successors[it].len() == 1) else {
            continue;
        };
        let is_free = |symbol| symbols.is_private(symbol) && !live[each.header].has(symbol);
        let mut invariants =
            invariants(function, each, graph.weights[entry], &is_free, symbols, effects);
        keep_flags_with_their_users(&mut invariants, function, each);
        let mut waiting: FxHashSet<SymbolId> = invariants.iter().map(|it| it.0).collect();
        let (moved, mut hoisted) = (waiting.clone(), FxHashMap::default());
        for &id in &each.blocks {
            let is_moved = |op: &Op| op.targets().any(|target| moved.contains(&target.symbol));
            for instruction in
                function.blocks[id].instructions.extract_if(.., |it| is_moved(&it.op))
            {
                let target =
                    instruction.op.targets().map(|it| it.symbol).find(|it| waiting.remove(it));
                hoisted.extend(target.map(|target| (target, instruction)));
            }
        }
        function.blocks[entry]
            .instructions
            .extend(invariants.iter().filter_map(|it| hoisted.remove(&it.0)));
    }
}

/// The variables that only ever get one value in the loop, each after those that it is made from.
fn invariants(
    function: &Function,
    each: &Loop,
    entry_weight: f32,
    is_free: &dyn Fn(SymbolId) -> bool,
    symbols: &Symbols,
    effects: &Effects,
) -> Vec<(SymbolId, Expression)> {
    let blocks = || each.blocks.iter().map(|&id| &function.blocks[id]);
    let calls: Vec<&Call> = blocks().flat_map(Block::calls).collect();
    // For each symbol that is written: its one expression if it has one, and how often that runs.
    let mut written: FxHashMap<SymbolId, (Option<Expression>, f32)> = FxHashMap::default();
    for (op, weight) in blocks().flat_map(|block| block.ops().map(|op| (op, block.weight))) {
        let expression = if let Op::Assign(_, expression) = op { Some(*expression) } else { None };
        for target in op.targets() {
            let known = written.entry(target.symbol).or_insert((expression, 0.0));
            *known = (known.0.filter(|_| known.0 == expression), known.1 + weight);
        }
    }
    let mut invariants = Vec::new();
    for target in blocks().flat_map(Block::ops).flat_map(Op::targets) {
        let Some(&(Some(expression), weight)) = written.get(&target.symbol) else { continue };
        let stays = |read: SymbolId| {
            !written.contains_key(&read)
                && !symbols[read].volatile
                && (symbols.is_private(read)
                    || !calls.iter().any(|it| effects.may_write(it, read, symbols)))
        };
        // Its users can read a plain value themselves.
        let is_plain =
            matches!(expression, Expression::Copy(it) if it.place().is_none_or(Place::is_fixed));
        // A test in the loop may be all that keeps a pointer off the hardware's registers.
        let follows_pointer =
            expression.operands().filter_map(Value::place).any(|it| it.pointer.is_some());
        if is_free(target.symbol)
            && !follows_pointer
            && weight >= LEAST_GAIN * entry_weight
            && (!is_plain || symbols[target.symbol].pointer.is_some())
            && expression.operands().flat_map(Value::reads).all(stays)
        {
            written.remove(&target.symbol);
            invariants.push((target.symbol, expression));
        }
    }
    invariants
}

/// A carry or a test is quicker to make again than to keep in a byte.
fn keep_flags_with_their_users(
    invariants: &mut Vec<(SymbolId, Expression)>,
    function: &Function,
    each: &Loop,
) {
    while !invariants.is_empty() {
        let moved: FxHashSet<SymbolId> = invariants.iter().map(|it| it.0).collect();
        let blocks = || each.blocks.iter().map(|&id| &function.blocks[id]);
        let staying = || {
            blocks()
                .flat_map(Block::ops)
                .filter(|op| !op.targets().any(|it| moved.contains(&it.symbol)))
        };
        let exits = blocks().flat_map(|block| block.exit.operands()).flat_map(Value::reads);
        let read: FxHashSet<SymbolId> = staying().flat_map(Op::reads).chain(exits).collect();
        let (before, mut left) = (invariants.len(), FxHashSet::default());
        invariants.retain(|&(symbol, expression)| {
            let must_stay = (expression.is_flag() && read.contains(&symbol))
                || expression.operands().flat_map(Value::reads).any(|it| left.contains(&it));
            left.extend(must_stay.then_some(symbol));
            !must_stay
        });
        if invariants.len() == before {
            return;
        }
    }
}
