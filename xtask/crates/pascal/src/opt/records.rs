//! Gives each byte of a local record or array a variable of its own, once inlining has left nothing
//! that needs them to be in a row. They can then be in registers, or go if nothing reads them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Block, Function, Op, Place, Value};
use crate::symbols::{Storage, Symbol, Symbols};

pub fn split(function: &mut Function, symbols: &mut Symbols) {
    let indexed = function.blocks.iter().flat_map(Block::places).filter(|place| !place.is_fixed());
    let exits = function.blocks.iter().flat_map(|block| block.exit.operands());
    let addressed =
        function.ops().flat_map(Op::operands).chain(exits).filter_map(Value::address_of);
    let in_a_row: FxHashSet<_> = indexed.map(|place| place.symbol).chain(addressed).collect();
    let mut bytes = FxHashMap::default();
    for place in function.blocks.iter_mut().flat_map(Block::places_mut) {
        let whole = &symbols[place.symbol];
        if whole.storage == Storage::Local
            && whole.size > 1
            && !whole.lent
            && !whole.volatile
            && !in_a_row.contains(&place.symbol)
        {
            let byte = Symbol::new(format!("{}_{}", whole.name, place.offset), Storage::Local, 1);
            *place = Place::from(*bytes.entry(*place).or_insert_with(|| symbols.add(byte)));
        }
    }
}
