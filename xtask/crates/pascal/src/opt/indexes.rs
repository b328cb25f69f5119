//! Two uses of a range that make tables quicker: a constant that is added to an index goes into the
//! address, and a shift by a few bits is looked up.

use rustc_hash::FxHashSet;

use super::lookup::table_of;
use super::ranges::{self, Surroundings};
use crate::ir::{Block, Builder, Condition, Expression, Function, Op, Operator, Place, Value};
use crate::m6502::Table;
use crate::symbols::{Immediate, SymbolId, Symbols};

/// `A[I + 2]` is `(A + 2)[I]` if the sum cannot wrap. Returns whether there was such an index.
pub fn move_offsets(function: &mut Function, around: Surroundings) -> bool {
    let places = function.blocks.iter().flat_map(Block::places);
    let indexes: FxHashSet<SymbolId> = places.filter_map(|place| place.index).collect();
    let makes_index = |op: &Op| {
        matches!(op, Op::Assign(sum, Expression::Binary(Operator::Add, left, added))
            if added.number().is_some() && *left != (*sum).into() && indexes.contains(&sum.symbol))
    };
    if !function.ops().any(makes_index) {
        return false;
    }
    ranges::note_carries(function, Surroundings { trusts_indexes: true, ..around });
    let symbols = around.symbols;
    let mut changed = false;
    for block in &mut function.blocks {
        // Each private variable that is another plus a constant.
        let mut sums: Vec<(SymbolId, SymbolId, i16)> = Vec::new();
        let mut move_offset = |place: &mut Place, sums: &[(SymbolId, SymbolId, i16)]| {
            if let Some(&(_, index, added)) = sums.iter().find(|sum| Some(sum.0) == place.index)
                && place.pointer.is_none()
                && !symbols.is_hardware(place.symbol)
            {
                (place.index, place.offset, changed) = (Some(index), place.offset + added, true);
            }
        };
        for instruction in &mut block.instructions {
            let known_carry = instruction.known_carry.take();
            instruction.op.places_mut().for_each(|place| move_offset(place, &sums));
            let is_call = matches!(instruction.op, Op::Call(_));
            let written = |symbol| instruction.op.targets().any(|target| target.symbol == symbol);
            sums.retain(|&(sum, index, _)| !is_call && !written(sum) && !written(index));
            if let (
                Op::Assign(sum, Expression::Binary(Operator::Add, Value::Place(index), added)),
                Some(wraps),
            ) = (&instruction.op, known_carry)
                && let Some(added) = added.number()
                && symbols.is_private(sum.symbol)
                && symbols.can_be_index(*index)
                && sum != index
            {
                sums.push((sum.symbol, index.symbol, i16::from(added) - 0x100 * i16::from(wraps)));
            }
        }
        block
            .exit
            .operands_mut()
            .filter_map(Value::place_mut)
            .for_each(|it| move_offset(it, &sums));
    }
    changed
}

/// The longest count of each shift by a variable, in layout order.
pub fn shift_counts(function: &mut Function, around: Surroundings) -> Vec<u8> {
    let mut counts = Vec::new();
    if function.ops().any(|op| shift(op).is_some()) {
        ranges::visit(function, around, |known, instruction| {
            counts.extend(shift(&instruction.op).map(|(.., count)| known.of(count).high));
        });
    }
    counts
}

/// The target, the operator, the value and the count of a shift by a variable.
pub fn shift(op: &Op) -> Option<(Place, Operator, Value, Value)> {
    let Op::Assign(place, Expression::Binary(operator, value, count)) = *op else { return None };
    let is_shift = matches!(operator, Operator::ShiftLeft | Operator::ShiftRight);
    (is_shift && count.number().is_none()).then_some((place, operator, value, count))
}

/// A constant that is shifted is looked up, and so is the mask for `(x shr n) and 1`.
pub fn look_up_shifts(
    function: &mut Function,
    symbols: &mut Symbols,
    tables: &mut Vec<Table>,
    counts: Vec<u8>,
) {
    if counts.is_empty() || function.ops().filter_map(shift).count() != counts.len() {
        return;
    }
    let mut counts = counts.into_iter();
    // The variable that the instruction before has shifted right into, and what from.
    let mut shifted: Option<(Place, Value, Value, u8)> = None;
    function.rewrite(symbols, |builder, op| {
        let mut look_up = |builder: &mut Builder, operator: Operator, value, count, most| {
            let bytes = (0..=most).map(|by| Immediate::Number(operator.apply(value, by)));
            let table = table_of(bytes.collect(), tables, builder.symbols);
            builder.indexed(table, count)
        };
        let before = shifted.take();
        let most = shift(&op).and_then(|_| counts.next()).filter(|&most| most < 8);
        match (shift(&op).zip(most), before, &op) {
            (Some(((place, operator, value, count), most)), ..)
                if let Some(value) = value.number() =>
            {
                let entry = look_up(builder, operator, value, count, most);
                builder.store(place, entry);
            }
            (Some(((place, Operator::ShiftRight, value, count), most)), ..)
                if builder.symbols.is_private(place.symbol) =>
            {
                let [value, count] = [value, count].map(|it| builder.load(it));
                builder.push(Op::Assign(
                    place,
                    Expression::Binary(Operator::ShiftRight, value, count),
                ));
                shifted = Some((place, value, count, most));
            }
            (_, Some((from, value, count, most)), &Op::Assign(place, masked))
                if masked == Expression::Binary(Operator::And, from.into(), 1.into())
                    && builder.is_just_after(from) =>
            {
                let mask = look_up(builder, Operator::ShiftLeft, 1, count, most);
                let bit = builder.binary(value, Operator::And, mask);
                builder.push(Op::Assign(place, Expression::Test(Condition::is_true(bit))));
            }
            _ => builder.push(op),
        }
    });
}
