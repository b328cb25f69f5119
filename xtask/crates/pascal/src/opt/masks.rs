//! Masks the bits that a shift to the right would drop, where the byte is then multiplied and so
//! shifted back, as in going from a pixel's row to the offset of its row of tiles.

use crate::ir::{Expression, Function, Instruction, Op, Operator, algebra};
use crate::symbols::Symbols;

pub fn run(function: &mut Function, symbols: &mut Symbols) {
    let mut reads = None;
    for id in 0..function.blocks.len() {
        for position in (0..function.blocks[id].instructions.len()).rev() {
            let block = &function.blocks[id];
            let Instruction { ref op, origin, .. } = block.instructions[position];
            let Op::Assign(target, Expression::Binary(Operator::Multiply, shifted, factor)) = *op
            else {
                continue;
            };
            let Some((_, Expression::Binary(Operator::ShiftRight, byte, count))) =
                block.source_before(position, shifted, symbols)
            else {
                continue;
            };
            let (Some(count @ 1..8), Some(factor @ 1..)) = (count.number(), factor.number()) else {
                continue;
            };
            let common = count.min(factor.trailing_zeros() as u8);
            let reads = reads.get_or_insert_with(|| function.read_counts());
            // If something else wants the shifted byte, the first shift has to stay.
            let stays = shifted.reads().any(|read| reads.get(&read) != Some(&1));
            if 2 * common <= 1 + if stays { count } else { 0 } {
                continue;
            }
            let [nearer, masked] = [symbols.temporary(), symbols.temporary()];
            let steps = [
                (nearer.into(), Operator::ShiftRight, byte, count - common),
                (masked.into(), Operator::And, nearer.into(), 0xFF << common),
                (target, Operator::Multiply, masked.into(), factor >> common),
            ];
            let steps = steps.map(|(place, operator, left, right)| {
                let step = Expression::Binary(operator, left, right.into());
                Instruction::new(Op::Assign(place, algebra::expression(step, &|_| None)), origin)
            });
            function.blocks[id].instructions.splice(position..=position, steps);
        }
    }
}
