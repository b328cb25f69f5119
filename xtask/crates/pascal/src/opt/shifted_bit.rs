//! A branch on the bit that a shift pushes out can use the shift's carry. If both of its sides
//! start with the shift, that is done once, before the branch.

use crate::ir::{Block, Chain, Comparison, Condition, Exit, Expression, Function, Instruction};
use crate::ir::{Op, Operator, Place, Value};
use crate::symbols::Symbols;

/// How far into each side a shift is looked for.
const REACH: usize = 6;

pub fn run(function: &mut Function, symbols: &mut Symbols) {
    let predecessors = function.predecessors();
    for id in 0..function.blocks.len() {
        let Exit::Branch { condition, then, otherwise } = function.blocks[id].exit else {
            continue;
        };
        let Some(shifted) = tested_byte(&function.blocks[id], condition) else { continue };
        let is_own = |side: usize| predecessors[side].len() == 1 && side != id;
        let Ok([block, one, other]) = function.blocks.get_disjoint_mut([id, then, otherwise])
        else {
            continue;
        };
        if !is_own(then) || !is_own(otherwise) || symbols[shifted.symbol].volatile {
            continue;
        }
        let (mut sides, mut hoisted) = ([one.clone(), other.clone()], Vec::new());
        while let Some((positions, expression)) = common_start(&sides, symbols) {
            let outcome = symbols.temporary();
            let origin = sides[0].instructions[positions[0]].origin;
            hoisted.push(Instruction::new(Op::Assign(outcome.into(), expression), origin));
            sides
                .iter_mut()
                .zip(positions)
                .for_each(|(side, at)| take_from(side, at, outcome.into(), symbols));
        }
        let shifts_it = |instruction: &Instruction| matches!(instruction.op, Op::Assign(_, it) if it.as_link().is_some_and(|link| link.left == shifted.into()));
        if hoisted.iter().any(shifts_it) {
            if condition.right.number() == Some(0x80) {
                let (bit, is_set) = (
                    symbols.temporary(),
                    Condition { comparison: Comparison::AtLeast, ..condition },
                );
                let test = Op::Assign(bit.into(), Expression::Test(is_set));
                block.instructions.push(Instruction::new(test, block.exit_origin));
                let [then, otherwise] =
                    if condition == is_set { [then, otherwise] } else { [otherwise, then] };
                block.exit = Exit::Branch { condition: Condition::is_true(bit), then, otherwise };
            }
            block.instructions.extend(hoisted);
            [*one, *other] = sides;
        }
    }
}

/// The byte whose top or bottom bit the block's exit tests.
fn tested_byte(block: &Block, condition: Condition) -> Option<Place> {
    match (condition.comparison, condition.right.number(), block.ops().next_back()) {
        (Comparison::Below | Comparison::AtLeast, Some(0x80), _) => condition.left.place(),
        (_, Some(0 | 1), Some(&Op::Assign(bit, Expression::Binary(Operator::And, byte, mask))))
            if condition.left == bit.into() && mask == 1.into() =>
        {
            byte.place()
        }
        _ => None,
    }
}

/// A part of a shift that both sides could start with, and where each has it.
fn common_start(sides: &[Block; 2], symbols: &Symbols) -> Option<([usize; 2], Expression)> {
    let could_start = |side: &Block| -> Vec<(usize, Expression)> {
        let assignments = side.ops().take(REACH).map_while(|op| match *op {
            Op::Assign(place, expression) => Some((place, expression)),
            Op::Call(_) => None,
        });
        let assignments: Vec<_> = assignments.collect();
        let is_free = |&(position, expression): &(usize, Expression)| {
            is_part_of_shift(expression)
                && !expression.operands().flat_map(Value::reads).any(|it| symbols[it].volatile)
                && !assignments[..position].iter().any(|earlier| expression.depends_on(earlier.0))
        };
        assignments.iter().map(|it| it.1).enumerate().filter(is_free).collect()
    };
    let others = could_start(&sides[1]);
    could_start(&sides[0]).into_iter().find_map(|(position, expression)| {
        let other = others.iter().find(|other| other.1 == expression)?;
        Some(([position, other.0], expression))
    })
}

fn is_part_of_shift(expression: Expression) -> bool {
    match expression {
        Expression::Test(condition) => condition.right.number() == Some(0x80),
        Expression::Binary(Operator::And, _, mask) => mask == 1.into(),
        _ => expression
            .as_link()
            .is_some_and(|it| it.chain == Chain::RotateRight || it.left == it.right),
    }
}

/// Makes a copy of the instruction, and has those after it read the copy's source.
fn take_from(side: &mut Block, position: usize, source: Value, symbols: &Symbols) {
    let Op::Assign(target, expression) = &mut side.instructions[position].op else { return };
    *expression = Expression::Copy(source);
    let target = *target;
    for later in
        side.instructions[position + 1..].iter_mut().filter(|_| symbols.is_private(target.symbol))
    {
        later.op.operands_mut().filter(|it| **it == target.into()).for_each(|it| *it = source);
        if later.op.targets().any(|written| written == target) {
            break;
        }
    }
}
