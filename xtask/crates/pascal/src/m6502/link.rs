//! Joins the compiled and the hand-written routines into one program with nothing to spare.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Mnemonic::{Jmp, Jsr, Ldx, Rti, Rts, Txs};
use super::{CallGraph, Line, Operand, Routine, Table, Unit, jumps};
use crate::symbols::{SymbolId, Symbols};

/// Keeps the routines and tables that the vectors or `kept` lead to.
pub fn drop_unreachable(unit: &mut Unit, kept: &[SymbolId]) {
    let reached = CallGraph::of(unit).reachable(kept.iter().copied().chain([unit.reset, unit.nmi]));
    let mut positions = 0..;
    unit.routines.retain(|_| positions.next().is_some_and(|position| reached.contains(&position)));

    let tables: FxHashMap<_, _> = unit.tables.iter().map(|table| (table.label, table)).collect();
    let operands = unit.routines.iter().flat_map(Routine::instructions);
    let mut pending: Vec<SymbolId> = operands.filter_map(|(_, operand)| operand.symbol()).collect();
    let mut used = FxHashSet::default();
    while let Some(label) = pending.pop() {
        if let Some(table) = tables.get(&label).filter(|_| used.insert(label)) {
            pending.extend(table.bytes.iter().filter_map(|byte| byte.symbol()));
        }
    }
    unit.tables.retain(|table| used.contains(&table.label));
}

/// Has reset start the stack at the top of its page, which few programs need.
pub fn use_whole_stack(unit: &mut Unit) {
    for reset in unit.routines.iter_mut().filter(|routine| routine.label == unit.reset) {
        let first = reset.lines[0];
        reset.lines.splice(..0, [first.with(Ldx, 0xFF), first.with(Txs, Operand::None)]);
    }
}

/// Moves each routine that is used once to where it is used, and makes tail calls of the rest.
pub fn inline_single_calls(unit: &mut Unit, kept: &[SymbolId], symbols: &mut Symbols) {
    let graph = CallGraph::of(unit);
    // How often each label is used from outside its routine, or called from inside it.
    let mut entries: FxHashMap<SymbolId, usize> = FxHashMap::default();
    let mut branched_to = FxHashSet::default();
    for (position, routine) in unit.routines.iter().enumerate() {
        for line in &routine.lines {
            let Some(target) = line.target() else { continue };
            if graph.owner(target) != Some(position)
                || line.is_straight()
                || target == routine.label
            {
                *entries.entry(target).or_default() += 1;
                if !matches!(line.mnemonic(), Some(Jmp | Jsr)) || target == routine.label {
                    branched_to.extend([target, routine.label]);
                }
            }
        }
    }
    let is_movable = |routine: &Routine| {
        entries.get(&routine.label) == Some(&1)
            && !branched_to.contains(&routine.label)
            && !kept.iter().chain(&[unit.reset, unit.nmi]).any(|&root| root == routine.label)
            && routine.lines.iter().all(|line| {
                line.mnemonic() != Some(Rti)
                    && line.label().is_none_or(|at| !entries.contains_key(&at))
            })
    };
    let in_tables = Table::symbols_in(&unit.tables);
    let (movable, fixed): (Vec<_>, Vec<_>) = unit.routines.drain(..).partition(is_movable);
    let mut movable = movable.into_iter().map(|routine| (routine.label, routine)).collect();
    for Routine { label, lines: original } in fixed {
        let mut lines = Vec::new();
        append(&mut lines, original, None, &mut movable, symbols);
        let mut routine = Routine { label, lines };
        jumps::tidy(&mut routine, symbols, |label| {
            entries.contains_key(&label) || in_tables.contains(&label)
        });
        make_tail_calls(&mut routine.lines);
        unit.routines.push(routine);
    }
}

/// Appends a routine's lines. If they stand for a call, `end` is where returning goes.
fn append(
    output: &mut Vec<Line>,
    lines: Vec<Line>,
    end: Option<SymbolId>,
    movable: &mut FxHashMap<SymbolId, Routine>,
    symbols: &mut Symbols,
) {
    let own_labels: FxHashSet<SymbolId> = lines.iter().filter_map(Line::label).collect();
    for line in lines {
        let callee = line.target().and_then(|target| movable.remove(&target));
        match (line.mnemonic(), callee, end) {
            (Some(mnemonic), Some(callee), _) => {
                let after = symbols.fresh_label();
                let returns_to = if mnemonic == Jsr { Some(after) } else { end };
                output.push(line.with_label(callee.label));
                append(output, callee.lines, returns_to, movable, symbols);
                output.push(line.with_label(after));
            }
            (Some(Rts), _, Some(end)) => output.push(line.with(Jmp, end)),
            (Some(Jmp), _, Some(end))
                if let Some(callee) = line.target().filter(|to| !own_labels.contains(to)) =>
            {
                output.extend([line.with(Jsr, callee), line.with(Jmp, end)]);
            }
            _ => output.push(line),
        }
    }
}

/// `jsr` and `rts` become `jmp`. The `rts` stays if there is another way to it.
pub(super) fn make_tail_calls(lines: &mut Vec<Line>) {
    let mut next = None;
    for line in lines.iter_mut().rev().filter(|line| line.label().is_none()) {
        if let (Some(Jsr), Some(callee), Some(Rts)) = (line.mnemonic(), line.target(), next) {
            *line = line.with(Jmp, callee);
        }
        next = line.mnemonic();
    }
    lines.dedup_by(|line, before| (before.mnemonic(), line.mnemonic()) == (Some(Jmp), Some(Rts)));
}
