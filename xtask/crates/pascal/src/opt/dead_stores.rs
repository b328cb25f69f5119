//! Removes a store to a global that is sure to be overwritten before anything looks at it. A counter
//! that several loops use is the usual case.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::variables::{MOST_VARIABLES, Variables};
use crate::ir::{Effects, Function, Graph, Op, Value};
use crate::symbols::Symbols;

/// Returns whether there was one.
pub fn run(function: &mut Function, symbols: &Symbols, effects: &Effects) -> bool {
    let (mut variables, mut stored) =
        (Variables::none_of(function, symbols, effects), FxHashSet::default());
    for target in function.ops().flat_map(Op::targets).filter(|it| !symbols.is_private(it.symbol)) {
        if variables.can_follow(target)
            && !stored.insert(target)
            && variables.places.len() < MOST_VARIABLES
        {
            variables.add(target);
        }
    }
    if variables.places.is_empty() {
        return false;
    }
    // What only a dead store reads is dead too.
    let keeps = |op: &Op, live: &mut FixedBitSet| {
        let reads_hardware = op.operands().flat_map(Value::reads).any(|it| symbols.is_hardware(it));
        let is_dead = !reads_hardware && variables.written_by(op).any(|it| !live.contains(it));
        if !is_dead {
            variables.step_back(op, live);
        }
        !is_dead
    };
    let on_entry = variables.solve(function, &Graph::of(function), |op, live| _ = keeps(op, live));
    let mut changed = false;
    for (id, block) in function.blocks.iter_mut().enumerate() {
        let mut live = variables.before_exit(id, block.exit, &on_entry);
        let mut kept = Vec::from_iter(block.ops().rev().map(|op| keeps(op, &mut live)));
        changed |= kept.contains(&false);
        block.instructions.retain(|_| kept.pop() == Some(true));
    }
    changed
}
