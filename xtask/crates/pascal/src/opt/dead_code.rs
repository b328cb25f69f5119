//! Removes work whose result nobody reads, and the temporaries that only carry a value from one
//! instruction to the next.

use crate::dataflow::LiveSet;
use crate::ir::{Block, Callee, Expression, Function, Instruction, Op, Place, Value};
use crate::symbols::{SymbolId, Symbols};

/// How many later stores a store is compared with, to see whether one overwrites it.
const LOOK_AHEAD: usize = 8;

/// Returns whether anything changed.
pub fn run(function: &mut Function, symbols: &Symbols) -> bool {
    let mut changed = false;
    for (block, live) in function.live_at_exits(symbols).into_iter().enumerate() {
        let block = &mut function.blocks[block];
        let before = block.instructions.len();
        sweep(block, live, symbols);
        changed |= block.instructions.len() != before;
    }
    changed
}

fn sweep(block: &mut Block, mut live: LiveSet, symbols: &Symbols) {
    let mut kept: Vec<Instruction> = Vec::with_capacity(block.instructions.len());
    // What is alive after the instruction that was kept last.
    let mut live_later = LiveSet::default();
    let mut overwritten: Vec<Place> = Vec::new();
    for mut instruction in block.instructions.drain(..).rev() {
        let is_dead = |symbol| symbols.is_private(symbol) && !live.has(symbol);
        match &mut instruction.op {
            Op::Call(call) => {
                call.results.iter_mut().for_each(|result| _ = result.take_if(|it| is_dead(*it)));
                let is_unused = call.results.iter().all(Option::is_none);
                if is_unused && matches!(call.callee, Callee::Arithmetic(_)) {
                    continue;
                }
                overwritten.clear();
            }
            Op::Assign(place, expression) => {
                let is_hardware = |read| symbols.is_hardware(read);
                let reads_hardware = expression.operands().flat_map(Value::reads).any(is_hardware);
                if (is_dead(place.symbol) || overwritten.contains(place)) && !reads_hardware {
                    continue;
                }
                if symbols.is_private(place.symbol)
                    && let Some(next) = kept.last_mut()
                    && (!live_later.has(place.symbol) || next.op.targets().any(|it| it == *place))
                    && absorb(&mut next.op, place.symbol, *expression, symbols)
                {
                    instruction.op.step_back(&mut live, symbols);
                    overwritten.clear();
                    continue;
                }
                if place.is_fixed() && !symbols[place.symbol].volatile {
                    overwritten.truncate(LOOK_AHEAD);
                    overwritten.insert(0, *place);
                }
                let (target, expression) = (*place, *expression);
                overwritten.retain(|&later| {
                    !expression.depends_on(later)
                        && target.addressing().all(|it| it != later.symbol)
                });
            }
        }
        live_later.clone_from(&live);
        instruction.op.step_back(&mut live, symbols);
        kept.push(instruction);
    }
    kept.reverse();
    block.instructions = kept;
}

/// Moves the temporary's expression into the instruction that is its only reader, if it fits.
fn absorb(next: &mut Op, temporary: SymbolId, expression: Expression, symbols: &Symbols) -> bool {
    if next.reads().filter(|&read| read == temporary).count() != 1 {
        return false;
    }
    let carried = Value::from(temporary);
    let is_volatile = |value: Value| value.reads().any(|read| symbols[read].volatile);
    let reads_shared = next.operands().any(is_volatile);
    match (next, expression) {
        (Op::Assign(_, copy), _) if *copy == Expression::Copy(carried) => {
            *copy = expression;
            true
        }
        // An identity such as `x and 0` could then drop the read.
        (_, Expression::Copy(source)) if source.reads().any(|it| symbols.is_hardware(it)) => false,
        // A link's operands are read twice, once for its carry.
        (
            Op::Assign(_, Expression::Link(_) | Expression::Carry(_) | Expression::Negative(_)),
            _,
        ) => false,
        // Two shared operands of one instruction could be read in either order.
        (Op::Assign(_, reader), Expression::Copy(source)) if !reads_shared => reader
            .operands_mut()
            .find(|operand| **operand == carried)
            .map(|operand| *operand = source)
            .is_some(),
        _ => false,
    }
}
