//! Counting loops: the counter moves into a temporary so that it can live in a register, counts
//! in whole records where it only indexes them, and is stepped at the top so that a pass ends in
//! one branch.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::ir::{
    Block, BlockId, Comparison, Effects, Exit, Expression, Function, Instruction, Op, Operator,
    Place, Value,
};
use crate::symbols::{Immediate, SymbolId, Symbols};

const INDEX_REGISTERS: usize = 2;

type Edge = (BlockId, BlockId);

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

/// Where a counter is only ever multiplied by the size of a record, counts in that unit instead.
/// Returns whether there was one.
pub fn scale_counters(function: &mut Function, symbols: &Symbols, effects: &Effects) -> bool {
    let mut mentions: FxHashMap<SymbolId, usize> = FxHashMap::default();
    for block in &function.blocks {
        let in_exit = block.exit.operands().flat_map(Value::reads);
        for symbol in block.ops().flat_map(Op::symbols).chain(in_exit) {
            *mentions.entry(symbol).or_default() += 1;
        }
    }
    let mut changed = false;
    for counting in counting_loops(function) {
        let counter = Value::from(counting.counter);
        let factor_in = |op: &Op| match op {
            Op::Assign(_, Expression::Binary(Operator::Multiply, left, by)) if *left == counter => {
                by.number()
            }
            _ => None,
        };
        let body = function.blocks[counting.blocks()].iter().flat_map(Block::ops);
        let factors: Vec<u8> = body.filter_map(factor_in).collect();
        let (Some(&factor), Some(limit)) = (factors.first(), counting.limit.number()) else {
            continue;
        };
        // The first value, the test and the two sides of the step.
        let only_scaled = mentions[&counting.counter] == factors.len() + 4
            && factors.iter().all(|&other| other == factor)
            && symbols.is_private(counting.counter);
        let Some((_, Expression::Copy(first))) = first_value(function, &counting, symbols, effects)
        else {
            continue;
        };
        let furthest = match (counting.step, first.number()) {
            (1, Some(first)) if first <= limit => limit,
            (0xFF, Some(first)) if first >= limit => first,
            _ => continue,
        };
        if !only_scaled || furthest.checked_mul(factor).is_none() {
            continue;
        }
        let scale = |value: &mut Value| {
            *value = value.number().map_or(*value, |number| number.wrapping_mul(factor).into());
        };
        scale(first);
        let blocks = &mut function.blocks;
        blocks[counting.test].exit.operands_mut().for_each(scale);
        blocks[counting.latch].instructions[0].op.operands_mut().for_each(scale);
        for instruction in blocks[counting.blocks()].iter_mut().flat_map(|b| &mut b.instructions) {
            if let (Some(_), Some(place)) = (factor_in(&instruction.op), instruction.op.target()) {
                instruction.op = Op::Assign(place, Expression::Copy(counter));
            }
        }
        changed = true;
    }
    changed
}

/// Moves the step to the top, and starts the counter one step early.
pub fn rotate(function: &mut Function, symbols: &Symbols, effects: &Effects) {
    let mut on_edges = Vec::new();
    for counting in counting_loops(function) {
        let (counter, back) = (counting.counter, counting.step.wrapping_neg());
        if symbols[counter].volatile {
            continue;
        }
        match first_value(function, &counting, symbols, effects) {
            Some((_, Expression::Copy(Value::Immediate(Immediate::Number(first))))) => {
                *first = first.wrapping_add(back);
            }
            _ => {
                let step_back = Expression::Binary(Operator::Add, counter.into(), back.into());
                let edge = (counting.entry, counting.top);
                on_edges.push((edge, Op::Assign(counter.into(), step_back)));
            }
        }
        let step = function.blocks[counting.latch].instructions.remove(0);
        function.blocks[counting.top].instructions.insert(0, step);
    }
    insert_on_edges(function, on_edges);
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

fn copy(to: SymbolId, from: SymbolId) -> Op {
    Op::Assign(to.into(), Expression::Copy(from.into()))
}

/// Each edge with instructions gets a block, laid out just before the edge's target.
fn insert_on_edges(function: &mut Function, ops: Vec<(Edge, Op)>) {
    let mut before: Vec<Vec<(BlockId, Block)>> = vec![Vec::new(); function.blocks.len()];
    for ((from, to), op) in ops {
        let origin = function.blocks[from].exit_origin;
        let weight = function.blocks[from].weight.min(function.blocks[to].weight);
        let instruction = Instruction { op, origin };
        match before[to].iter_mut().find(|(source, _)| *source == from) {
            Some((_, block)) => block.instructions.push(instruction),
            None => {
                let (instructions, exit) = (vec![instruction], Exit::Jump(to));
                before[to].push((from, Block { instructions, exit, exit_origin: origin, weight }));
            }
        }
    }
    let mut new_ids = Vec::new();
    for (old, added) in before.iter_mut().enumerate() {
        // The nearest block above keeps running straight on.
        added.sort_by_key(|(from, _)| old.wrapping_sub(from + 1));
        new_ids.push(new_ids.last().map_or(0, |last| last + 1) + added.len());
    }
    for (from, block) in function.blocks.iter_mut().enumerate() {
        for target in block.exit.successors_mut() {
            let added = &before[*target];
            let detour = added.iter().position(|(source, _)| *source == from);
            *target = new_ids[*target] - detour.map_or(0, |position| added.len() - position);
        }
    }
    let old_blocks = std::mem::take(&mut function.blocks);
    for ((block, added), id) in old_blocks.into_iter().zip(before).zip(new_ids) {
        let added = added.into_iter().map(|(_, block)| Block { exit: Exit::Jump(id), ..block });
        function.blocks.extend(added.chain([block]));
    }
}
