//! Compares a word with a constant by its high byte first, which usually decides. The ranges then
//! learn that byte on each side.

use crate::ir::Comparison::{AtLeast, Below, NotEqual};
use crate::ir::{Block, BlockId, Chain, Comparison, Condition, Exit, Expression, Function};
use crate::ir::{Link, Operator, Value};
use crate::symbols::Symbols;

/// What it adds and saves when the constant's high byte is more than its sign.
const BYTES: f32 = 4.0;
const CYCLES: f32 = 4.0;

/// A branch on the order of a word and a constant.
struct Order {
    high: Value,
    is_signed: bool,
    /// The constant's high byte.
    bound: u8,
    /// Where it goes if the high byte is below that, and if it is above.
    less: BlockId,
    greater: BlockId,
    /// What it does if they are equal.
    tie: Exit,
}

/// `worth` is that of a cycle in each call, in bytes. Returns whether there was such a comparison.
pub fn run(function: &mut Function, symbols: &Symbols, worth: f32) -> bool {
    let (count, mut layout) = (function.blocks.len(), Vec::new());
    for id in 0..count {
        layout.push(id);
        let Block { exit_origin, weight, .. } = function.blocks[id];
        let is_worthwhile =
            |order: &Order| matches!(order.bound, 0 | 0xFF) || CYCLES * weight * worth > BYTES;
        let Some(order) = order(&function.blocks[id], symbols).filter(is_worthwhile) else {
            continue;
        };
        let (mut last, mut weight) = (id, weight);
        for (condition, then) in order.tests() {
            let otherwise = *layout.push_mut(function.blocks.len());
            function.blocks[last].exit = Exit::Branch { condition, then, otherwise };
            (last, weight) = (otherwise, weight * 0.7);
            function.blocks.push(Block {
                instructions: Vec::new(),
                exit: order.tie,
                exit_origin,
                weight,
            });
        }
    }
    function.reorder(&layout);
    layout.len() > count
}

fn order(block: &Block, symbols: &Symbols) -> Option<Order> {
    let Exit::Branch { condition, then, otherwise } = block.exit else { return None };
    let (if_set, if_clear) = match (condition.comparison, condition.right.number()?) {
        (NotEqual, 0) => (then, otherwise),
        (Comparison::Equal, 0) => (otherwise, then),
        _ => return None,
    };
    let source = |value| block.source_of(value, symbols).map(|(_, expression)| expression);
    let Expression::Carry(Link { chain, left, right, carry }) = source(condition.left)? else {
        return None;
    };
    let (high, bound, less, greater) = match (chain, left.number(), right.number()) {
        (Chain::Add, None, Some(added)) => (left, !added, if_clear, if_set),
        (Chain::Subtract, Some(from), None) => (right, from, if_set, if_clear),
        _ => return None,
    };
    let Expression::Test(condition) = source(carry)? else { return None };
    let tie = Exit::Branch { condition, then: if_set, otherwise: if_clear };
    Some(match source(high) {
        Some(Expression::Binary(Operator::Xor, high, flip)) if flip == 0x80.into() => {
            Order { high, is_signed: true, bound: bound ^ 0x80, less, greater, tie }
        }
        _ => Order { high, is_signed: false, bound, less, greater, tie },
    })
}

impl Order {
    /// The tests that leave only a tie, each with where it goes if it holds.
    fn tests(&self) -> Vec<(Condition, BlockId)> {
        let sign = match self.bound {
            ..0x80 => (AtLeast, 0x80, self.less),
            _ => (Below, 0x80, self.greater),
        };
        let size = match self.bound {
            0 => vec![(NotEqual, 0, self.greater)],
            0xFF => vec![(NotEqual, 0xFF, self.less)],
            bound => vec![(Below, bound, self.less), (NotEqual, bound, self.greater)],
        };
        let tests = self.is_signed.then_some(sign).into_iter().chain(size);
        tests.map(|(how, bound, to)| (Condition::new(self.high, how, bound), to)).collect()
    }
}
