//! The part of the main block that surely runs, once, before the first frame. A constant that it
//! stores in a variable that nothing has touched yet can be that variable's value from power-on.

use rustc_hash::FxHashSet;

use crate::ir::{
    BlockId, Call, Callee, Effects, Expression, Function, Op, Place, Program, Role, Value,
};
use crate::symbols::{SymbolId, Symbols};

/// The bytes of RAM that do not start as reset leaves them, and their values.
pub type InitialValues = Vec<(Place, u8)>;

/// An instruction's block, and its position there.
pub type Position = (BlockId, usize);

/// Spells out the power-on value of each byte that start-up reads, so that the other passes can
/// work start-up out at compile time. `take_initial_values` removes these stores again.
pub fn state_power_on_values(main: &mut Function, symbols: &mut Symbols) {
    let waits = |op: &Op| matches!(op, Op::Call(call) if matches!(&call.callee, Callee::Runtime(it) if it.waits));
    let operands = main.ops().take_while(|op| !waits(op)).flat_map(Op::operands);
    let mut seen = FxHashSet::default();
    let known: Vec<(Place, u8)> = operands
        .filter_map(Value::place)
        .filter(|&place| place.is_fixed() && !symbols[place.symbol].volatile && seen.insert(place))
        .filter_map(|place| Some((place, power_on_value(place, symbols)?)))
        .collect();
    main.prepend(symbols, |builder| {
        known.into_iter().for_each(|(place, value)| builder.store(place, value));
    });
}

fn power_on_value(place: Place, symbols: &Symbols) -> Option<u8> {
    symbols[place.symbol].storage.power_on_value(place.offset as usize)
}

/// Removes the stores that give variables their first values.
pub fn take_initial_values(program: &mut Program) -> InitialValues {
    let effects = Effects::of(program);
    let mut values = InitialValues::new();
    for main in program.functions.iter_mut().filter(|function| function.role == Role::Main) {
        let stores = first_stores(main, &program.symbols, &effects);
        let mut settled = FxHashSet::default();
        for &((block, position), place, value) in stores.iter().rev() {
            main.blocks[block].instructions.remove(position);
            if settled.insert(place) && Some(value) != power_on_value(place, &program.symbols) {
                values.push((place, value));
            }
        }
    }
    values
}

/// The constant stores that would mean the same if they were made, in order, at power-on.
pub fn first_stores(
    main: &Function,
    symbols: &Symbols,
    effects: &Effects,
) -> Vec<(Position, Place, u8)> {
    let mut stores = Vec::new();
    let mut touched: FxHashSet<SymbolId> = FxHashSet::default();
    let mut calls: Vec<&Call> = Vec::new();
    let (runs_once, mut has_followed_pointer) = (blocks_run_once(main), false);
    for (id, block) in main.blocks.iter().enumerate() {
        for (position, op) in block.ops().enumerate() {
            has_followed_pointer |= effects.follows_any_pointer(op, symbols);
            match op {
                Op::Call(call) if effects.waits(call) => return stores,
                Op::Call(call) if !calls.iter().any(|known| same_effects(known, call)) => {
                    calls.push(&**call);
                }
                Op::Assign(
                    place @ Place { symbol, index: None, pointer: None, .. },
                    Expression::Copy(value),
                ) if runs_once[id]
                    && power_on_value(*place, symbols).is_some()
                    && !touched.contains(symbol)
                    && !(has_followed_pointer && symbols[*symbol].volatile)
                    && !calls.iter().any(|call| effects.may_touch(call, *symbol, symbols)) =>
                {
                    if let Some(number) = value.number() {
                        stores.push(((id, position), *place, number));
                        continue;
                    }
                }
                _ => {}
            }
            touched.extend(op.symbols());
        }
        touched.extend(block.exit.operands().flat_map(Value::reads));
        has_followed_pointer |= block.places().any(|place| symbols.is_anywhere(place));
    }
    stores
}

fn same_effects(one: &Call, other: &Call) -> bool {
    one.callee == other.callee && one.passed_by_address().eq(other.passed_by_address())
}

/// Whether each block runs exactly once, after all those before it: no edge passes over it, and
/// none comes back to it.
pub fn blocks_run_once(main: &Function) -> Vec<bool> {
    let mut spanning_change = vec![0i32; main.blocks.len() + 1];
    for (id, block) in main.blocks.iter().enumerate() {
        let mut span = |first: BlockId, end: BlockId| {
            spanning_change[first] += 1;
            spanning_change[end] -= 1;
        };
        for target in block.exit.successors() {
            if target > id { span(id + 1, target) } else { span(target, id + 1) }
        }
        if block.exit.successors().next().is_none() {
            span(id + 1, main.blocks.len());
        }
    }
    let spanning = spanning_change.iter().scan(0, |edges, change| {
        *edges += change;
        Some(*edges == 0)
    });
    spanning.take(main.blocks.len()).collect()
}
