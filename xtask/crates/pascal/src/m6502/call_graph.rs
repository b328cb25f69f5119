//! Which routine can reach which, and what follows from that.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Mnemonic::{Jsr, Pha, Php, Pla, Plp};
use super::{Line, Registers, Routine, Unit};
use crate::symbols::SymbolId;

const RETURN_ADDRESS_BYTES: usize = 2;

pub struct CallGraph<'a> {
    routines: &'a [Routine],
    /// For every label in code, the position of its routine.
    owners: FxHashMap<SymbolId, usize>,
}

/// The most stack that a routine can use, and the calls that use it.
#[derive(Debug, Clone, Default)]
pub struct StackUse {
    pub bytes: usize,
    /// Outermost first.
    pub calls: Vec<SymbolId>,
}

impl<'a> CallGraph<'a> {
    pub fn of(unit: &'a Unit) -> CallGraph<'a> {
        let owners = unit.routines.iter().enumerate().flat_map(|(position, routine)| {
            let inner = routine.lines.iter().filter_map(Line::label);
            inner.chain([routine.label]).map(move |label| (label, position))
        });
        CallGraph { routines: &unit.routines, owners: owners.collect() }
    }

    pub fn owner(&self, label: SymbolId) -> Option<usize> {
        self.owners.get(&label).copied()
    }

    /// The positions of the routines that can run once these have started.
    pub fn reachable(&self, roots: impl IntoIterator<Item = SymbolId>) -> FxHashSet<usize> {
        let mut reached = FxHashSet::default();
        let mut pending: Vec<SymbolId> = roots.into_iter().collect();
        while let Some(label) = pending.pop() {
            if let Some(position) = self.owner(label).filter(|&position| reached.insert(position)) {
                pending.extend(self.routines[position].lines.iter().filter_map(Line::target));
            }
        }
        reached
    }

    /// The registers that a call may change. Code that is not in the unit yet may change any.
    pub fn changes(&self, label: SymbolId) -> Registers {
        if self.owner(label).is_none() {
            return Registers::ALL;
        }
        let routines = self.reachable([label]).into_iter().map(|position| &self.routines[position]);
        let changes = routines.map(|routine| {
            let mut targets = routine.lines.iter().filter_map(Line::target);
            if targets.all(|to| self.owner(to).is_some()) {
                routine.writes()
            } else {
                Registers::ALL
            }
        });
        changes.collect()
    }

    pub fn stack_use(&self, label: SymbolId) -> StackUse {
        let mut known = vec![None; self.routines.len()];
        let mut position = self.owner(label);
        let bytes = position.map_or(0, |position| self.deepest(position, &mut known).0);
        let mut calls = Vec::new();
        while let Some(caller) = position {
            calls.push(self.routines[caller].label);
            position = known[caller].take().and_then(|(_, callee)| callee);
        }
        StackUse { bytes, calls }
    }

    /// A routine's stack use, and the callee that it is deepest in.
    fn deepest(&self, position: usize, known: &mut [Option<Deepest>]) -> Deepest {
        if let Some(deepest) = known[position] {
            return deepest;
        }
        // Only jumps can come back here, and they use no stack.
        known[position] = Some((0, None));
        let (mut pushed, mut most_pushed, mut deepest) = (0usize, 0, (0, None));
        for line in &self.routines[position].lines {
            match line.mnemonic() {
                Some(Pha | Php) => pushed += 1,
                Some(Pla | Plp) => pushed = pushed.saturating_sub(1),
                _ => {}
            }
            most_pushed = most_pushed.max(pushed);
            if let Some(callee) = line.target().and_then(|target| self.owner(target)) {
                let call = if line.mnemonic() == Some(Jsr) { RETURN_ADDRESS_BYTES } else { 0 };
                let depth = call + self.deepest(callee, known).0;
                deepest = deepest.max((depth, (callee != position).then_some(callee)));
            }
        }
        *known[position].insert((deepest.0 + most_pushed, deepest.1))
    }
}

type Deepest = (usize, Option<usize>);
