//! Takes the branches out of two kinds of choice: between storing 1 and 0, and among many cases.

use crate::ir::{Block, BlockId, Comparison, Condition, Exit, Expression, Function, Instruction};
use crate::ir::{Op, Value};
use crate::symbols::Symbols;

/// With fewer cases, trying each in turn is as quick. Cases with gaps between them need more tests.
const FEWEST_DENSE_CASES: usize = 5;
const FEWEST_SPARSE_CASES: usize = 8;

/// `if c then x := 1 else x := 0` becomes `x := c`, where the carry gives that without a branch.
pub fn store_tests(function: &mut Function) {
    let predecessors = function.predecessors();
    for id in 0..function.blocks.len() {
        let Exit::Branch { condition, then, otherwise } = function.blocks[id].exit else {
            continue;
        };
        let store = |side: BlockId| match function.blocks[side] {
            Block { ref instructions, exit: Exit::Jump(next), .. }
                if predecessors[side].len() == 1 =>
            {
                match instructions[..] {
                    [
                        Instruction {
                            op: Op::Assign(place, Expression::Copy(value)), origin, ..
                        },
                    ] => Some((value.number()?, (place, next), origin)),
                    _ => None,
                }
            }
            _ => None,
        };
        let (Some((number, outcome, origin)), Some((other, same, _))) =
            (store(then), store(otherwise))
        else {
            continue;
        };
        let is_order = matches!(condition.comparison, Comparison::Below | Comparison::AtLeast);
        if is_order && outcome == same && matches!([number, other], [0, 1] | [1, 0]) {
            let test = Expression::Test(if number == 1 { condition } else { condition.negated() });
            function.blocks[id]
                .instructions
                .push(Instruction::new(Op::Assign(outcome.0, test), origin));
            function.blocks[id].exit = Exit::Jump(outcome.1);
        }
    }
}

/// One test in a chain: its key, the block that it chooses, and the block that it is the exit of.
type Case = (u8, BlockId, BlockId);

/// A long chain of tests of one value becomes a search by halves. Each comparison decides between
/// below, equal and above, which beats a table of jumps unless the cases are many and dense.
pub fn search_cases(function: &mut Function, symbols: &Symbols) {
    let (predecessors, count) = (function.predecessors(), function.blocks.len());
    let mut order: Vec<Vec<BlockId>> = (0..count).map(|id| vec![id]).collect();
    // Where each block is laid out: `order[hosts[id]]` has it.
    let mut hosts: Vec<BlockId> = (0..count).collect();
    for first in 0..count {
        let Some((selector, ..)) = case_at(function, first) else { continue };
        let (mut cases, mut next) = (Vec::<Case>::new(), first);
        while let Some((tested, key, arm, rest)) = case_at(function, next)
            && (next == first
                || (predecessors[next].len() == 1 && function.blocks[next].instructions.is_empty()))
            && tested == selector
            && cases.iter().all(|case| case.0 != key)
            && next < count
            && rest > next
        {
            cases.push((key, arm, next));
            next = rest;
        }
        cases.sort_unstable();
        let span = cases.last().map_or(0, |last| usize::from(last.0 - cases[0].0) + 1);
        let fewest = if span <= cases.len() + 1 { FEWEST_DENSE_CASES } else { FEWEST_SPARSE_CASES };
        if cases.len() < fewest || selector.reads().any(|read| symbols[read].volatile) {
            continue;
        }
        let mut search =
            Search { function, selector, otherwise: next, like: first, placed: Vec::new() };
        let root = search.among(&cases, 0, 0xFF, 1.0);
        // An arm follows the test that chooses it, so that each branch is short.
        let starts = Vec::from_iter(cases.iter().map(|case| case.2).chain([next]));
        let mut moved = Vec::new();
        for block in search.placed {
            moved.extend((block >= count).then_some(block));
            if let Some(case) = cases.iter().find(|case| case.1 == block && block == case.2 + 1)
                && !moved.contains(&block)
            {
                let end = starts.iter().copied().filter(|&start| start > case.2).min();
                moved.extend(block..end.unwrap_or(block));
            }
        }
        let host = hosts[first];
        for &block in moved.iter().filter(|&&block| block < count) {
            order[std::mem::replace(&mut hosts[block], host)].retain(|&other| other != block);
        }
        let after = order[host].iter().position(|&block| block == first).map_or(0, |it| it + 1);
        order[host].splice(after..after, moved);
        cases.iter().for_each(|case| function.blocks[case.2].exit = Exit::Jump(root));
    }
    if function.blocks.len() > count {
        function.reorder(&order.concat());
    }
}

/// The value that the block's exit tests, the key, and where equal and unequal values go.
fn case_at(function: &Function, id: BlockId) -> Option<(Value, u8, BlockId, BlockId)> {
    let Exit::Branch { condition, then, otherwise } = function.blocks[id].exit else { return None };
    let (equal, unequal) = match condition.comparison {
        Comparison::Equal => (then, otherwise),
        Comparison::NotEqual => (otherwise, then),
        Comparison::Below | Comparison::AtLeast => return None,
    };
    Some((condition.left, condition.right.number()?, equal, unequal))
}

struct Search<'a> {
    function: &'a mut Function,
    selector: Value,
    otherwise: BlockId,
    /// The block that the tests take their weight and origin from.
    like: BlockId,
    placed: Vec<BlockId>,
}

impl Search<'_> {
    /// The block that chooses among the cases, for a value that is from `low` to `high`.
    fn among(&mut self, cases: &[Case], low: u8, high: u8, share: f32) -> BlockId {
        let (below, [(key, arm, _), above @ ..]) = cases.split_at(cases.len() / 2) else {
            return self.otherwise;
        };
        if low == high {
            return *self.placed.push_mut(*arm);
        }
        let ordering = (!below.is_empty()).then(|| self.new_block(share));
        let low_here = if ordering.is_some() { *key } else { low };
        let equality = (low_here < high).then(|| self.new_block(share / 2.0));
        self.placed.push(*arm);
        if let Some(test) = equality {
            let rest = if above.is_empty() {
                self.otherwise
            } else {
                self.among(above, key + 1, high, share / 2.0)
            };
            self.branch(test, Comparison::Equal, *key, [*arm, rest]);
        }
        let not_below = equality.unwrap_or(*arm);
        let Some(test) = ordering else { return not_below };
        let lower = self.among(below, low, key - 1, share / 2.0);
        self.branch(test, Comparison::Below, *key, [lower, not_below]);
        test
    }

    fn new_block(&mut self, share: f32) -> BlockId {
        let Block { exit, exit_origin, weight, .. } = self.function.blocks[self.like];
        let block = Block { instructions: Vec::new(), exit, exit_origin, weight: weight * share };
        self.function.blocks.push(block);
        *self.placed.push_mut(self.function.blocks.len() - 1)
    }

    fn branch(
        &mut self,
        id: BlockId,
        comparison: Comparison,
        key: u8,
        [then, otherwise]: [BlockId; 2],
    ) {
        let condition = Condition::new(self.selector, comparison, key);
        self.function.blocks[id].exit = Exit::Branch { condition, then, otherwise };
    }
}
