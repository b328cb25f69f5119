//! Locals share RAM: within a function if they are never alive together, and between functions
//! that are never running together. There is no recursion, so every address is fixed.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Allocation;
use crate::dataflow::LiveSet;
use crate::ir::Function;
use crate::m6502::{Flow, Line, Routine};
use crate::symbols::{Pointer, Storage, SymbolId, Symbols};

/// A scalar that is lent is no longer private, but is as busy as one that is.
const LARGEST_SCALAR: u16 = 2;

/// One function's locals that did not get a register.
pub struct Frame {
    label: SymbolId,
    in_vblank: bool,
    callees: Vec<SymbolId>,
    /// Each with its slot. A pointer is one scalar, which goes by its low byte.
    scalars: Vec<(SymbolId, u16)>,
    /// Arrays, records and what is lent.
    aggregates: Vec<SymbolId>,
    pub most_live_temporaries: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Area {
    Scalars,
    Pointers,
    SmallAggregates,
    Aggregates,
}

impl Frame {
    /// `parameters` are those that the caller stores in memory.
    pub fn of(
        function: &Function,
        routine: &Routine,
        parameters: &[SymbolId],
        flow: &Flow,
    ) -> Frame {
        let symbols = flow.symbols;
        let whole = |byte: SymbolId| symbols[byte].pointer.map_or(byte, Pointer::low);
        let of_callees: FxHashSet<_> =
            routine.lines.iter().flat_map(|line| flow.memory_arguments(line)).collect();
        let used = routine.instructions().filter_map(|(_, operand)| operand.symbol());
        let mut locals: Vec<SymbolId> = used
            .filter(|local| {
                let symbol = &symbols[*local];
                symbol.storage == Storage::Local && !symbol.lent && !of_callees.contains(local)
            })
            .chain(parameters.iter().chain(&function.lends).copied())
            .map(whole)
            .collect();
        locals.sort_unstable();
        locals.dedup();
        let (scalars, aggregates): (Vec<_>, _) =
            locals.into_iter().partition(|&local| symbols.is_private(local));

        // For each scalar, those that are alive where it is stored.
        let mut conflicts: FxHashMap<SymbolId, LiveSet> = FxHashMap::default();
        let passed = LiveSet::from_iter(parameters.iter().copied());
        parameters
            .iter()
            .for_each(|&one| conflicts.entry(whole(one)).or_default().add_all(&passed));
        let temporaries =
            scalars.iter().copied().filter(|&it| symbols[it].name.is_empty()).collect();
        let mut most_live_temporaries = 0;
        for block in flow.blocks(&routine.lines) {
            let mut live = block.live_out;
            for line in routine.lines[block.lines].iter().rev() {
                if let Some(stored) =
                    flow.access(line).stores.filter(|at| symbols.is_private(at.symbol))
                {
                    conflicts.entry(whole(stored.symbol)).or_default().add_all(&live.cells);
                    most_live_temporaries =
                        most_live_temporaries.max(live.cells.count_in(&temporaries));
                }
                flow.step_back(line, &mut live);
            }
        }
        let scalars = share_slots(&scalars, &conflicts, symbols);
        Frame {
            label: function.label,
            in_vblank: function.in_vblank,
            callees: routine.lines.iter().filter_map(Line::target).collect(),
            scalars,
            aggregates,
            most_live_temporaries,
        }
    }
}

/// Gives each scalar, in order, the lowest slot that none in conflict with it has.
fn share_slots(
    scalars: &[SymbolId],
    conflicts: &FxHashMap<SymbolId, LiveSet>,
    symbols: &Symbols,
) -> Vec<(SymbolId, u16)> {
    let mut rivals = vec![FixedBitSet::new(); scalars.len()];
    let positions =
        FxHashMap::from_iter(scalars.iter().enumerate().flat_map(|(position, &scalar)| {
            [scalar, symbols[scalar].pointer.map_or(scalar, Pointer::high)]
                .map(|byte| (byte, position))
        }));
    for (one, scalar) in scalars.iter().enumerate() {
        let others = conflicts.get(scalar).into_iter().flat_map(LiveSet::iter);
        for &other in
            others.filter_map(|other| positions.get(&other)).filter(|&&other| other != one)
        {
            rivals[one.max(other)].grow_and_insert(one.min(other));
        }
    }
    let mut slots: Vec<(SymbolId, u16)> = Vec::new();
    for (&scalar, earlier) in scalars.iter().zip(rivals) {
        let alike = earlier
            .ones()
            .map(|it| slots[it])
            .filter(|it| area(it.0, symbols) == area(scalar, symbols));
        let taken = FixedBitSet::from_iter(alike.map(|it| usize::from(it.1)));
        slots.push((scalar, taken.zeroes().next().unwrap_or(taken.len()) as u16));
    }
    slots
}

fn area(local: SymbolId, symbols: &Symbols) -> Area {
    match &symbols[local] {
        symbol if symbol.pointer.is_some() => Area::Pointers,
        _ if symbols.is_private(local) => Area::Scalars,
        symbol if symbol.zero_page || symbol.size <= LARGEST_SCALAR => Area::SmallAggregates,
        _ => Area::Aggregates,
    }
}

/// Lays each frame above those of its callees, which come before it. The VBlank callback's code
/// can run at any time, so it has RAM of its own.
pub(super) fn overlay(frames: &[Frame], symbols: &Symbols) -> Vec<Allocation> {
    let mut tops: FxHashMap<SymbolId, [usize; 4]> = FxHashMap::default();
    // Scalars get an allocation for each slot, so that page zero can go to the busy ones.
    let mut allocations: BTreeMap<(bool, Area, usize), Allocation> = BTreeMap::new();
    for frame in frames {
        let of_callees = frame.callees.iter().filter_map(|callee| tops.get(callee));
        let mut top =
            of_callees.fold([0; 4], |top, other| std::array::from_fn(|at| top[at].max(other[at])));
        let base = top;
        let mut add = |area: Area, slot, symbol: SymbolId, offset| {
            allocations
                .entry((frame.in_vblank, area, slot))
                .or_default()
                .add(symbol, offset, symbols);
        };
        for &(scalar, slot) in &frame.scalars {
            let area = area(scalar, symbols);
            let slot = base[area as usize] + usize::from(slot);
            add(area, slot, scalar, 0);
            symbols[scalar].pointer.inspect(|pointer| add(area, slot, pointer.high(), 1));
            top[area as usize] = top[area as usize].max(slot + 1);
        }
        for &aggregate in &frame.aggregates {
            let area = area(aggregate, symbols);
            add(area, 0, aggregate, top[area as usize]);
            top[area as usize] += usize::from(symbols[aggregate].size);
        }
        tops.insert(frame.label, top);
    }
    allocations.into_values().collect()
}
