//! Shortens the ways through a routine: jumps to jumps, branches over jumps, jumps to the next
//! line, and the code that is left unreachable.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Mnemonic::{Bcc, Bcs, Clc, Jmp, Jsr, Rts, Sec};
use super::labels::{NewLabels, label_positions};
use super::{Line, Mnemonic, Operand, Routine};
use crate::symbols::{SymbolId, Symbols};

/// A longer chain of jumps is a loop that does nothing.
const LONGEST_CHAIN: usize = 8;

/// `is_entry` says which of its labels other routines use.
pub fn tidy(routine: &mut Routine, symbols: &mut Symbols, is_entry: impl Fn(SymbolId) -> bool) {
    loop {
        let before = routine.lines.len();
        follow_jumps(&mut routine.lines, symbols);
        drop_unreachable(routine, symbols, &is_entry);
        drop_short_hops(&mut routine.lines);
        if routine.lines.len() >= before {
            return;
        }
    }
}

/// For each label, the position of the first line after it that is not a label.
fn destinations(lines: &[Line]) -> FxHashMap<SymbolId, usize> {
    let mut next = lines.len();
    let labels = lines.iter().enumerate().rev().filter_map(|(position, line)| {
        next = if line.label().is_some() { next } else { position };
        Some((line.label()?, next))
    });
    labels.collect()
}

fn follow_jumps(lines: &mut Vec<Line>, symbols: &mut Symbols) {
    let destinations = destinations(lines);
    let mut labels = NewLabels::default();
    for position in 0..lines.len() {
        let line = lines[position];
        let (Some(mnemonic), Some(mut target)) = (line.mnemonic(), line.target()) else { continue };
        let sure_branch = match (mnemonic, lines[position.saturating_sub(1)].mnemonic()) {
            (Jsr, _) => continue,
            (Jmp, Some(Clc)) => Some(Bcc),
            (Jmp, Some(Sec)) => Some(Bcs),
            (Jmp, before) => before.and_then(Mnemonic::opposite),
            (branch, _) => Some(branch),
        };
        for _ in 0..LONGEST_CHAIN {
            let Some(&at) = destinations.get(&target).filter(|&&at| at < lines.len()) else {
                break;
            };
            let onward = lines[at].target().filter(|label| destinations.contains_key(label));
            match (lines[at].mnemonic(), onward) {
                (Some(Jmp), Some(onward)) => target = onward,
                (Some(next), Some(onward)) if Some(next) == sure_branch => target = onward,
                (Some(next), _) if next.is_branch() && next.opposite() == sure_branch => {
                    target = labels.before(at + 1, symbols);
                }
                _ => break,
            }
        }
        let returns =
            destinations.get(&target).and_then(|&at| lines.get(at)?.mnemonic()) == Some(Rts);
        lines[position] = match mnemonic {
            Jmp if returns => line.with(Rts, Operand::None),
            _ => line.with(mnemonic, target),
        };
    }
    *lines = labels.insert(lines, |_| true);
}

fn drop_unreachable(routine: &mut Routine, symbols: &Symbols, is_entry: impl Fn(SymbolId) -> bool) {
    let lines = &mut routine.lines;
    let positions = label_positions(lines);
    let mut used: FxHashSet<SymbolId> =
        positions.keys().copied().filter(|&label| is_entry(label)).collect();
    let mut pending: Vec<usize> = used.iter().map(|label| positions[label]).chain([0]).collect();
    let mut reached = vec![false; lines.len()];
    while let Some(start) = pending.pop() {
        for (line, reached) in lines[start..].iter().zip(&mut reached[start..]) {
            if std::mem::replace(reached, true) {
                break;
            }
            used.extend(line.target());
            pending.extend(line.target().and_then(|target| positions.get(&target)));
            if line.mnemonic().is_some_and(Mnemonic::never_runs_on) {
                break;
            }
        }
    }
    let mut reached = reached.into_iter();
    let is_wanted = |label| used.contains(&label) || !symbols[label].name.is_empty();
    lines.retain(|line| reached.next() == Some(true) && line.label().is_none_or(is_wanted));
}

fn drop_short_hops(lines: &mut Vec<Line>) {
    let destinations = destinations(lines);
    let first_from = |start: usize| (start..lines.len()).find(|&at| lines[at].label().is_none());
    let is_return = |at: Option<usize>| at.and_then(|at| lines.get(at)?.mnemonic()) == Some(Rts);
    let mut kept = Vec::with_capacity(lines.len());
    let mut rest = lines.iter().enumerate();
    while let Some((position, &line)) = rest.next() {
        let jumps = !line.is_straight();
        let goes_to = line.target().filter(|_| jumps).and_then(|to| destinations.get(&to).copied());
        let next = goes_to.and_then(|_| first_from(position + 1));
        if goes_to.is_some() && (goes_to == next || (is_return(goes_to) && is_return(next))) {
            continue;
        }
        let inverted = line.mnemonic().and_then(Mnemonic::opposite).zip(lines.get(position + 1));
        match inverted {
            Some((opposite, jump))
                if jump.mnemonic() == Some(Jmp)
                    && goes_to.is_some()
                    && goes_to == first_from(position + 2)
                    && let Some(target) =
                        jump.target().filter(|to| destinations.contains_key(to)) =>
            {
                kept.push(line.with(opposite, target));
                rest.next();
            }
            _ => kept.push(line),
        }
    }
    *lines = kept;
}
