//! Counts in whole records where a loop's counter only indexes them, so that no pass multiplies.

use rustc_hash::FxHashMap;

use super::{counting_loops, first_value};
use crate::ir::{Block, Effects, Expression, Function, Op, Operator, Value};
use crate::symbols::{SymbolId, Symbols};

/// Returns whether there was such a loop.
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
            if let (Some(_), Some(place)) =
                (factor_in(&instruction.op), instruction.op.targets().last())
            {
                instruction.op = Op::Assign(place, Expression::Copy(counter));
            }
        }
        changed = true;
    }
    changed
}
