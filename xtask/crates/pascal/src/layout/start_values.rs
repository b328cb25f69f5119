//! The start-up code that depends on where the variables ended up: clearing the pages in use, and
//! setting the bytes that do not start as zero.

use super::{PAGE, Ram};
use crate::ir::Place;
use crate::m6502::Mnemonic::{Bpl, Dex, Lda, Ldx, Sta};
use crate::m6502::{Address, Line, Operand, Placeholder, Register, Table, Unit};
use crate::opt::InitialValues;
use crate::symbols::{Immediate, Storage, Symbol, SymbolId, Symbols};

const COPY_LOOP_BYTES: usize = 10;
/// Zeros in a table cost a byte each, and a store costs about four.
const LONGEST_GAP: u16 = 4;
/// `bpl` ends the loop.
const LONGEST_TABLE: u16 = 128;

#[derive(Clone, Copy)]
struct Byte {
    address: u16,
    place: Place,
    value: u8,
}

pub fn fill_start_up(
    unit: &mut Unit,
    initial: &InitialValues,
    ram: &mut Ram,
    symbols: &mut Symbols,
) {
    let used =
        [&ram.zero_page, &ram.other].map(|segment| segment.start..segment.start + segment.size());
    let pages: Vec<SymbolId> = (used.into_iter().flat_map(|range| range.step_by(PAGE)))
        .map(|start| {
            let name = format!("ram_page_{}", start / PAGE);
            let page = symbols.add(Symbol::new(name, Storage::Fixed(start as u16), 0));
            ram.addresses.resize(page.index(), None);
            ram.addresses.push(Some(start as u16));
            page
        })
        .collect();
    unit.fill(Placeholder::ClearPages, |line| {
        pages.iter().map(|&page| line.with(Sta, operand(page.into(), Some(Register::X)))).collect()
    });

    // A runtime variable that nothing reads has no address, and needs no value.
    let mut bytes: Vec<Byte> = (initial.iter())
        .filter_map(|&(place, value)| {
            let address = ram.address(place.symbol)?.wrapping_add_signed(place.offset);
            Some(Byte { address, place, value })
        })
        .collect();
    bytes.sort_by_key(|byte| byte.address);
    let mut tables = Vec::new();
    unit.fill(Placeholder::InitialValues, |line| set_bytes(&bytes, line, &mut tables, symbols));
    unit.tables.extend(tables);
}

/// Copies each dense run from a table, and stores the other bytes one by one.
fn set_bytes(
    bytes: &[Byte],
    line: Line,
    tables: &mut Vec<Table>,
    symbols: &mut Symbols,
) -> Vec<Line> {
    let (mut lines, mut singles) = (Vec::new(), Vec::new());
    let is_close = |one: &Byte, next: &Byte| {
        next.address - one.address <= LONGEST_GAP
            && next.address / LONGEST_TABLE == one.address / LONGEST_TABLE
    };
    for run in bytes.chunk_by(is_close) {
        let length = usize::from(run[run.len() - 1].address - run[0].address) + 1;
        let mut values: Vec<u8> = run.iter().map(|byte| byte.value).collect();
        values.sort_unstable();
        values.dedup();
        let store_bytes = if usize::from(run[0].address) < PAGE { 2 } else { 3 };
        if store_bytes * run.len() + 2 * values.len() <= COPY_LOOP_BYTES + length {
            singles.extend(run);
            continue;
        }
        let Place { symbol, offset, .. } = run[0].place;
        let untouched =
            |at| symbols[symbol].storage.power_on_value(offset as usize + at).unwrap_or(0);
        let mut table: Vec<_> = (0..length).map(untouched).map(Immediate::Number).collect();
        for byte in run {
            table[usize::from(byte.address - run[0].address)] = Immediate::Number(byte.value);
        }
        let label = symbols.add(Symbol::new("starting_values", Storage::Rom, length as u16));
        tables.push(Table { label, bytes: table });
        let again = symbols.fresh_label();
        lines.extend([
            line.with(Ldx, (length - 1) as u8),
            line.with_label(again),
            line.with(Lda, operand(label.into(), Some(Register::X))),
            line.with(Sta, operand(run[0].place, Some(Register::X))),
            line.with(Dex, Operand::None),
            line.with(Bpl, again),
        ]);
    }
    singles.sort_by_key(|byte: &Byte| byte.value);
    for same in singles.chunk_by(|one, next| one.value == next.value) {
        lines.push(line.with(Lda, same[0].value));
        lines.extend(same.iter().map(|byte| line.with(Sta, operand(byte.place, None))));
    }
    lines
}

fn operand(place: Place, index: Option<Register>) -> Operand {
    Operand::Memory(Address { symbol: place.symbol, offset: place.offset, index })
}
