//! Moves work that only one side of a branch needs into that side.

use crate::ir::{Block, Exit, Expression, Function, Op, Value};
use crate::symbols::Symbols;

/// How many instructions before the branch are looked at.
const REACH: usize = 8;

pub fn run(function: &mut Function, symbols: &Symbols) {
    let (predecessors, mut live) = (function.predecessors(), function.live_on_entry(symbols));
    for id in 0..function.blocks.len() {
        let Exit::Branch { then, otherwise, .. } = function.blocks[id].exit else { continue };
        let count = function.blocks[id].instructions.len();
        for position in (count.saturating_sub(REACH)..count).rev() {
            let block = &function.blocks[id];
            let Op::Assign(target, _) = block.instructions[position].op else { break };
            let side = match [then, otherwise].map(|side| live[side].has(target.symbol)) {
                [true, false] => then,
                [false, true] => otherwise,
                _ => continue,
            };
            let is_rarer = function.blocks[side].weight < block.weight;
            if side != id
                && is_rarer
                && predecessors[side].len() == 1
                && can_go_last(block, position, symbols)
            {
                let instruction = function.blocks[id].instructions.remove(position);
                instruction.op.step_back(&mut live[side], symbols);
                function.blocks[side].instructions.insert(0, instruction);
            }
        }
    }
}

fn can_go_last(block: &Block, position: usize, symbols: &Symbols) -> bool {
    let Op::Assign(target, expression) = block.instructions[position].op else { return false };
    let later = block.ops().skip(position + 1).flat_map(Op::reads);
    let mut later = later.chain(block.exit.operands().flat_map(Value::reads));
    // A sum is best done along with any carry that it takes or gives.
    let shares_carry = |op: &Op| {
        let Op::Assign(_, flag) = op else { return false };
        flag.is_flag() && flag.operands().next() == expression.operands().next()
    };
    let is_in_chain = expression.is_flag()
        || matches!(expression, Expression::Link(_))
        || expression.as_link().is_some()
            && block.ops().skip(position.saturating_sub(REACH)).any(shares_carry);
    !is_in_chain
        && block.source_of(target.into(), symbols) == Some((position, expression))
        && later.all(|read| read != target.symbol)
}
