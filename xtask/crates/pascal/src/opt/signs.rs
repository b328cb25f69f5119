//! Finds the true sign of a sum of signed numbers, which the 6502's overflow flag gives with
//! less work than widening the numbers or flipping their signs.

use crate::ir::{Block, Chain, Comparison, Condition, Exit, Expression, Function, Instruction};
use crate::ir::{Link, Op, Operator, Value};
use crate::symbols::Symbols;

/// For a sum with a top byte that is only there to be tested. Returns whether there was one.
pub fn of_sums(function: &mut Function, symbols: &mut Symbols) -> bool {
    let reads = function.read_counts();
    let top_byte = |block: &Block, end: usize, tested: Condition, symbols: &Symbols| {
        let is_sign = matches!(tested.comparison, Comparison::Below | Comparison::AtLeast)
            && tested.right == 0x80.into();
        match block.source_before(end, Some(tested.left).filter(|_| is_sign)?, symbols)? {
            (_, Expression::Link(top))
                if tested.left.reads().all(|it| reads.get(&it) == Some(&1)) =>
            {
                Some(top)
            }
            _ => None,
        }
    };
    let mut changed = false;
    for block in &mut function.blocks {
        let end = block.instructions.len();
        if let Exit::Branch { condition, then, otherwise } = block.exit
            && let Some(top) = top_byte(block, end, condition, symbols)
        {
            // One unsigned number less another is negative if that borrows.
            let borrows = (top.chain, top.left, top.right) == (Chain::Add, 0.into(), 0xFF.into());
            let is_negative = match borrows {
                true => Some(Condition::is_true(top.carry).negated()),
                false => true_sign(block, end, top, symbols).map(Condition::is_true),
            };
            if let Some(is_negative) = is_negative {
                let condition = if condition.comparison == Comparison::Below {
                    is_negative.negated()
                } else {
                    is_negative
                };
                (block.exit, changed) = (Exit::Branch { condition, then, otherwise }, true);
            }
        }
        for position in (0..block.instructions.len()).rev() {
            if let Op::Assign(target, Expression::Test(condition)) = block.instructions[position].op
                && condition.comparison == Comparison::AtLeast
                && let Some(top) = top_byte(block, position, condition, symbols)
                && let Some(sign) = true_sign(block, position, top, symbols)
            {
                block.instructions[position + 1].op = Op::Assign(target, Expression::Copy(sign));
                changed = true;
            }
        }
    }
    changed
}

/// If the link only extends a sum of signed bytes, adds an instruction for that sum's sign.
fn true_sign(block: &mut Block, end: usize, top: Link, symbols: &mut Symbols) -> Option<Value> {
    let (position, link) = match block.source_before(end, top.carry, symbols)? {
        (position, Expression::Carry(link)) => (position, link),
        (
            position,
            Expression::Test(Condition { comparison: Comparison::AtLeast, left, right }),
        ) => (position, Link { chain: Chain::Subtract, left, right, carry: 1.into() }),
        _ => return None,
    };
    let is_sign_of = |sign: Value, byte: Value| match byte.number() {
        Some(number) => sign == (number.cast_signed() >> 7).cast_unsigned().into(),
        None => {
            block.source_before(end, sign, symbols).is_some_and(|it| it.1 == Expression::Sign(byte))
        }
    };
    let is_widened = top.chain == link.chain
        && top.chain != Chain::RotateRight
        && is_sign_of(top.left, link.left)
        && is_sign_of(top.right, link.right);
    is_widened.then(|| insert_sign(block, position, link, symbols))
}

/// For two signed variables, each of which has had its sign flipped just to be compared.
pub fn of_comparisons(function: &mut Function, symbols: &mut Symbols) {
    for block in &mut function.blocks {
        let Exit::Branch { condition, then, otherwise } = block.exit else { continue };
        let Condition { comparison, left, right } = condition;
        let link = match (comparison, block.source_of(left, symbols)) {
            (Comparison::Below | Comparison::AtLeast, _) => {
                Link { chain: Chain::Subtract, left, right, carry: 1.into() }
            }
            (_, Some((_, Expression::Carry(link)))) if right == 0.into() => link,
            _ => continue,
        };
        let unflipped = |value| match block.source_of(value, symbols)?.1 {
            Expression::Binary(Operator::Xor, byte, flip) if flip == 0x80.into() => Some(byte),
            _ => None,
        };
        if let (Chain::Subtract, Some(left), Some(right)) =
            (link.chain, unflipped(link.left), unflipped(link.right))
        {
            let is_below = matches!(comparison, Comparison::Below | Comparison::Equal);
            let [then, otherwise] = if is_below { [then, otherwise] } else { [otherwise, then] };
            let end = block.instructions.len();
            let condition =
                Condition::is_true(insert_sign(block, end, Link { left, right, ..link }, symbols));
            block.exit = Exit::Branch { condition, then, otherwise };
        }
    }
}

fn insert_sign(block: &mut Block, position: usize, link: Link, symbols: &mut Symbols) -> Value {
    let (sign, neighbour) = (symbols.temporary(), block.instructions.get(position));
    let origin = neighbour.map_or(block.exit_origin, |it| it.origin);
    block.instructions.insert(
        position,
        Instruction::new(Op::Assign(sign.into(), Expression::Negative(link)), origin),
    );
    sign.into()
}
