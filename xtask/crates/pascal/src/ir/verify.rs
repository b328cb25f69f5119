//! What every pass must leave true. The tests check it after each one.

use super::{Callee, Function, Op, Place, Value};
use crate::symbols::{Storage, SymbolId, Symbols};

/// Says what is wrong with a function, if anything.
pub fn function(function: &Function, symbols: &Symbols) -> Result<(), String> {
    require(!function.blocks.is_empty(), "it has no blocks")?;
    for (id, block) in function.blocks.iter().enumerate() {
        let is_block = |target| (1..function.blocks.len()).contains(&target);
        let check = || {
            require(block.exit.successors().all(is_block), "it jumps to the entry, or nowhere")?;
            block.ops().try_for_each(|op| instruction(op, symbols))?;
            block.exit.operands().filter_map(Value::place).try_for_each(|at| place(at, symbols))
        };
        check().map_err(|problem| format!("in b{id}, {problem}"))?;
    }
    let live = function.live_on_entry(symbols).swap_remove(0);
    let is_named = |symbol: SymbolId| !symbols[symbol].name.is_empty();
    require(live.iter().all(is_named), "a temporary may be read before it is written")
}

/// Says what is wrong with a function's calls of the functions that come before it, if anything.
pub fn calls(function: &Function, earlier: &[Function]) -> Result<(), String> {
    for call in function.blocks.iter().flat_map(|block| block.calls()) {
        let Callee::Function(label) = call.callee else { continue };
        let callee = earlier.iter().rfind(|callee| callee.label == label);
        let callee = callee.ok_or("it calls a function that does not come before it")?;
        require(callee.parameters.len() == call.arguments.len(), "a call has the wrong arity")?;
        require(callee.in_vblank == function.in_vblank, "a call crosses into or out of the NMI")?;
    }
    Ok(())
}

fn instruction(op: &Op, symbols: &Symbols) -> Result<(), String> {
    for Place { symbol, .. } in op.targets() {
        require(symbols[symbol].storage != Storage::Rom, "it stores to ROM")?;
        let is_call = matches!(op, Op::Call(_));
        require(!is_call || symbols.is_private(symbol), "a call's result is not private")?;
    }
    op.operands().filter_map(Value::place).chain(op.targets()).try_for_each(|at| place(at, symbols))
}

fn place(place: Place, symbols: &Symbols) -> Result<(), String> {
    if place.pointer.is_some() {
        let offsets = if place.index.is_some() { 0..=0 } else { 0..=255 };
        require(offsets.contains(&place.offset), "Y cannot hold what follows a pointer")?;
    }
    match place.index.map(|index| &symbols[index]) {
        Some(index) => require(index.size == 1 && !index.volatile, "an index is not a plain byte"),
        None if place.pointer.is_some() => Ok(()),
        None => require(symbols[place.symbol].has_byte(place.offset), "it leaves its symbol"),
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}
