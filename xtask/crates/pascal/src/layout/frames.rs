//! Locals share RAM: within a function if they are never alive together, and between functions
//! that are never running together. There is no recursion, so every address is fixed.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Allocation;
use crate::ir::Function;
use crate::m6502::{Flow, Line, Routine};
use crate::symbols::{Storage, SymbolId, Symbols};

/// One function's locals that did not get a register.
pub struct Frame {
    label: SymbolId,
    in_vblank: bool,
    callees: Vec<SymbolId>,
    /// Each with its slot.
    scalars: Vec<(SymbolId, u16)>,
    /// Arrays and records.
    aggregates: Vec<SymbolId>,
    pub most_live_temporaries: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Area {
    Scalars,
    AggregatesInPageZero,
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
        let of_callees: FxHashSet<_> =
            routine.lines.iter().flat_map(|line| flow.memory_arguments(line)).collect();
        let used = routine.instructions().filter_map(|(_, operand)| operand.symbol());
        let mut locals: Vec<SymbolId> = used
            .filter(|local| {
                symbols[*local].storage == Storage::Local && !of_callees.contains(local)
            })
            .chain(parameters.iter().copied())
            .collect();
        locals.sort_unstable();
        locals.dedup();
        let (scalars, aggregates): (Vec<_>, _) =
            locals.into_iter().partition(|&local| symbols.is_private(local));

        let mut conflicts: FxHashMap<SymbolId, FxHashSet<SymbolId>> = FxHashMap::default();
        let mut conflict = |one, other| {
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

/// Lays each frame above those of its callees, which come before it. The VBlank callback's code
/// can run at any time, so it has RAM of its own.
pub(super) fn overlay(frames: &[Frame], symbols: &Symbols) -> Vec<Allocation> {
    let mut tops: FxHashMap<SymbolId, [usize; 3]> = FxHashMap::default();
    // Scalars get an allocation for each slot, so that page zero can go to the busy ones.
    let mut allocations: BTreeMap<(bool, Area, usize), Allocation> = BTreeMap::new();
    for frame in frames {
        let of_callees = frame.callees.iter().filter_map(|callee| tops.get(callee));
        let mut top =
            of_callees.fold([0; 3], |top, other| std::array::from_fn(|at| top[at].max(other[at])));
        let base = top[Area::Scalars as usize];
        let mut add = |area: Area, slot, symbol: SymbolId, offset| {
            allocations
                .entry((frame.in_vblank, area, slot))
                .or_default()
                .add(symbol, offset, symbols);
        };
        for &(scalar, slot) in &frame.scalars {
            let slot = base + usize::from(slot);
            add(Area::Scalars, slot, scalar, 0);
            top[Area::Scalars as usize] = top[Area::Scalars as usize].max(slot + 1);
        }
        for &aggregate in &frame.aggregates {
            let area = if symbols[aggregate].zero_page {
                Area::AggregatesInPageZero
            } else {
                Area::Aggregates
            };
            add(area, 0, aggregate, top[area as usize]);
            top[area as usize] += usize::from(symbols[aggregate].size);
        }
        tops.insert(frame.label, top);
    }
    allocations.into_values().collect()
}
