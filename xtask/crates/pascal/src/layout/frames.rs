//! Locals share RAM: within a function if they are never alive together, and between functions
//! that are never running together. There is no recursion, so every address is fixed.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Allocation;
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

        let mut conflicts: FxHashMap<SymbolId, FxHashSet<SymbolId>> = FxHashMap::default();
        let mut conflict = |one, other| {
            let (one, other) = (whole(one), whole(other));
            conflicts.entry(one).or_default().insert(other);
            conflicts.entry(other).or_default().insert(one);
        };
        parameters
            .iter()
            .for_each(|&one| parameters.iter().for_each(|&other| conflict(one, other)));
        let mut most_live_temporaries = 0;
        for block in flow.blocks(&routine.lines) {
            let mut live = block.live_out;
            for line in routine.lines[block.lines].iter().rev() {
                if let Some(stored) =
                    flow.access(line).stores.filter(|at| symbols.is_private(at.symbol))
                {
                    live.cells.iter().for_each(|other| conflict(stored.symbol, other));
                    let temporaries =
                        live.cells.iter().filter(|&cell| symbols[cell].name.is_empty());
                    most_live_temporaries = most_live_temporaries.max(temporaries.count());
                }
                flow.step_back(line, &mut live);
            }
        }
        let mut slots: FxHashMap<SymbolId, u16> = FxHashMap::default();
        let scalars = scalars.into_iter().map(|scalar| {
            let others = conflicts.get(&scalar).into_iter().flatten();
            let others = others.filter(|&&other| area(other, symbols) == area(scalar, symbols));
            let taken: FxHashSet<u16> =
                others.filter_map(|other| slots.get(other).copied()).collect();
            let slot = (0..).find(|slot| !taken.contains(slot)).unwrap_or_default();
            (scalar, *slots.entry(scalar).or_insert(slot))
        });
        Frame {
            label: function.label,
            in_vblank: function.in_vblank,
            callees: routine.lines.iter().filter_map(Line::target).collect(),
            scalars: scalars.collect(),
            aggregates,
            most_live_temporaries,
        }
    }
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
