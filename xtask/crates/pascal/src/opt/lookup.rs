//! Turns `if x = 0 then y := a else if x = 1 then y := b ...`, or the same as a `case`, into a
//! table in ROM, or into a sum if the constants count up.

use crate::ir::{
    BlockId, Comparison, Condition, Exit, Expression, Function, Instruction, Op, Operator, Place,
    Value,
};
use crate::m6502::Table;
use crate::symbols::{Immediate, Storage, Symbol, SymbolId, Symbols};

const FEWEST_ARMS: usize = 2;

/// One test and the block that it chooses.
#[derive(Clone, Copy)]
struct Arm {
    selector: Value,
    key: u8,
    body: BlockId,
    next_test: BlockId,
    action: Action,
    constant: u8,
}

/// What an arm does with its constant.
#[derive(Clone, Copy, PartialEq)]
enum Action {
    Store(Place, Exit),
    Return,
}

/// Returns whether there was such a chain.
pub fn run(function: &mut Function, symbols: &mut Symbols, tables: &mut Vec<Table>) -> bool {
    let predecessors = function.predecessors();
    let mut replaced = vec![false; function.blocks.len()];
    for test in 0..function.blocks.len() {
        let has_one_way_in = |block: BlockId| predecessors[block].len() == 1;
        let arm_at = |test| arm(function, test).filter(|arm| has_one_way_in(arm.body));
        let arms: Vec<Arm> = std::iter::successors(arm_at(test), |last| {
            let is_bare = function.blocks[last.next_test].instructions.is_empty();
            arm_at(last.next_test).filter(|next| {
                is_bare
                    && has_one_way_in(last.next_test)
                    && (next.selector, next.action) == (last.selector, last.action)
                    && last.key.checked_add(1) == Some(next.key)
            })
        })
        .take(if replaced[test] { 0 } else { usize::from(u8::MAX) })
        .collect();
        let is_shared = |arm: &Arm| arm.selector.reads().any(|read| symbols[read].volatile);
        if arms.len() >= FEWEST_ARMS && !is_shared(&arms[0]) {
            arms[..arms.len() - 1].iter().for_each(|arm| replaced[arm.next_test] = true);
            replace(function, test, &arms, symbols, tables);
        }
    }
    replaced.contains(&true)
}

fn arm(function: &Function, test: BlockId) -> Option<Arm> {
    let Exit::Branch { condition, then, otherwise } = function.blocks[test].exit else {
        return None;
    };
    let (body, next_test) = match condition.comparison {
        Comparison::Equal => (then, otherwise),
        Comparison::NotEqual => (otherwise, then),
        Comparison::Below | Comparison::AtLeast => return None,
    };
    let ((action, constant), key) = (action(function, body)?, condition.right.number()?);
    Some(Arm { selector: condition.left, key, body, next_test, action, constant })
}

fn action(function: &Function, body: BlockId) -> Option<(Action, u8)> {
    match (&*function.blocks[body].instructions, function.blocks[body].exit) {
        ([], Exit::Return([Some(value), None])) => Some((Action::Return, value.number()?)),
        ([Instruction { op: Op::Assign(place, Expression::Copy(value)), .. }], exit) => {
            Some((Action::Store(*place, exit), value.number()?))
        }
        _ => None,
    }
}

fn replace(
    function: &mut Function,
    test: BlockId,
    arms: &[Arm],
    symbols: &mut Symbols,
    tables: &mut Vec<Table>,
) {
    let (first, last) = (arms[0], arms[arms.len() - 1]);
    let bytes: Vec<Immediate> = arms.iter().map(|arm| Immediate::Number(arm.constant)).collect();
    let index = symbols.temporary();
    let counts_up =
        (0..=u8::MAX).zip(arms).all(|(at, arm)| arm.constant == first.constant.wrapping_add(at));
    let element = match counts_up {
        true => Expression::Binary(Operator::Add, index.into(), first.constant.into()),
        false => {
            let table = table_of(bytes, tables, symbols);
            Expression::Copy(Place { index: Some(index), ..table.into() }.into())
        }
    };
    let position = match first.key.wrapping_neg() {
        0 => Expression::Copy(first.selector),
        shift => Expression::Binary(Operator::Add, first.selector, shift.into()),
    };
    // If the last `else` goes on counting, the sum serves for the next key too. That is often the
    // highest that a loop reaches, and then no test is left.
    let goes_on =
        action(function, last.next_test) == Some((last.action, last.constant.wrapping_add(1)));
    let count = (arms.len() as u8).saturating_add(u8::from(counts_up && goes_on));
    let block = &mut function.blocks[test];
    let (origin, weight) = (block.exit_origin, block.weight);
    block.instructions.push(Instruction::new(Op::Assign(index.into(), position), origin));
    let condition = Condition::new(index, Comparison::Below, count);
    block.exit = Exit::Branch { condition, then: first.body, otherwise: last.next_test };
    let body = &mut function.blocks[first.body];
    let place = match first.action {
        Action::Store(place, _) => place,
        Action::Return => {
            let result = symbols.temporary();
            body.exit = Exit::Return([Some(result.into()), None]);
            result.into()
        }
    };
    let origin = body.instructions.first().map_or(body.exit_origin, |store| store.origin);
    body.instructions = vec![Instruction::new(Op::Assign(place, element), origin)];
    body.weight = weight;
}

/// The label of a table with these bytes, which is added if there is none.
pub fn table_of(bytes: Vec<Immediate>, tables: &mut Vec<Table>, symbols: &mut Symbols) -> SymbolId {
    let existing = tables.iter().find(|table| table.bytes.starts_with(&bytes));
    existing.map(|table| table.label).unwrap_or_else(|| {
        let label = symbols.add(Symbol::new("lookup", Storage::Rom, bytes.len() as u16));
        tables.push_mut(Table { label, bytes }).label
    })
}
