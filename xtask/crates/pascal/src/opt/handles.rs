//! A sprite or metasprite variable that is set during start-up, and never to anything else, is
//! a constant. The builtins then work on fixed addresses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{control_flow, start_up};
use crate::ir::{Effects, Expression, Op, Program, Role, Value};
use crate::symbols::SymbolId;

pub fn run(program: &mut Program, handles: &FxHashSet<SymbolId>) {
    let effects = Effects::of(program);
    let mut constants: FxHashMap<SymbolId, Value> = FxHashMap::default();
    for main in program.functions.iter_mut().filter(|function| function.role == Role::Main) {
        control_flow::run(main);
        let stores = start_up::first_stores(main, &program.symbols, &effects);
        let stores = stores.into_iter().filter(|(_, place, _)| handles.contains(&place.symbol));
        constants.extend(stores.map(|(_, place, number)| (place.symbol, Value::from(number))));
    }
    for op in program.functions.iter().flat_map(|function| function.ops()) {
        if let Op::Assign(place, stored) = op
            && constants.get(&place.symbol).is_some_and(|&only| *stored != Expression::Copy(only))
        {
            constants.remove(&place.symbol);
        }
    }
    let resolve = |operand: &mut Value| {
        if let Some(&constant) = operand.place().and_then(|place| constants.get(&place.symbol)) {
            *operand = constant;
        }
    };
    // A contract calls a kept function without start-up, so there the variable is an input.
    for function in program.functions.iter_mut().filter(|function| function.role != Role::Kept) {
        for block in &mut function.blocks {
            block.exit.operands_mut().for_each(resolve);
            block.instructions.iter_mut().flat_map(|each| each.op.operands_mut()).for_each(resolve);
        }
    }
}
