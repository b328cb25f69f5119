//! What is known at the start of each block, whichever way it is reached.

use std::collections::BTreeSet;

/// Only the newest facts are kept, so that each step takes constant time.
const MOST_FACTS: usize = 24;

#[derive(Debug, Clone, PartialEq)]
pub struct Facts<T>(Vec<T>);

impl<T: Copy + PartialEq> Facts<T> {
    pub fn add(&mut self, fact: T) {
        if self.has(fact) {
            return;
        }
        if self.0.len() == MOST_FACTS {
            self.0.remove(0);
        }
        self.0.push(fact);
    }

    pub fn has(&self, fact: T) -> bool {
        self.0.contains(&fact)
    }

    pub fn forget(&mut self, is_stale: impl Fn(&T) -> bool) {
        self.0.retain(|fact| !is_stale(fact));
    }

    /// Newest first.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().rev()
    }

    fn keep_common(&mut self, other: &Facts<T>) {
        self.0.retain(|&fact| other.has(fact));
    }
}

/// Where a block can go, and what is known on the way there.
pub type Edges<T> = [Option<(usize, Facts<T>)>; 2];

/// The facts on entry to each block, or `None` for a block that is never reached.
///
/// `run_block` need not be monotonic: facts only ever shrink at the target of a backward edge, and
/// every loop has one, so the search ends.
pub fn solve_forward<T: Copy + PartialEq>(
    block_count: usize,
    mut run_block: impl FnMut(usize, Facts<T>) -> Edges<T>,
) -> Vec<Option<Facts<T>>> {
    let mut on_entry: Vec<Option<Facts<T>>> = vec![None; block_count];
    let mut incoming: Vec<Vec<(usize, Facts<T>)>> = vec![Vec::new(); block_count];
    let mut closes_loop = vec![false; block_count];
    incoming[0].push((usize::MAX, Facts(Vec::new())));
    let mut pending = BTreeSet::from([0]);
    while let Some(block) = pending.pop_first() {
        let mut facts = incoming[block][0].1.clone();
        for (_, other) in &incoming[block][1..] {
            facts.keep_common(other);
        }
        if let Some(earlier) = &on_entry[block] {
            if closes_loop[block] {
                facts.keep_common(earlier);
            }
            if facts.0.len() == earlier.0.len() && facts.iter().all(|&fact| earlier.has(fact)) {
                continue;
            }
        }
        on_entry[block] = Some(facts.clone());
        for (slot, edge) in run_block(block, facts).into_iter().enumerate() {
            let Some((target, facts)) = edge else { continue };
            let source = block * 2 + slot;
            match incoming[target].iter_mut().find(|(from, _)| *from == source) {
                Some((_, known)) => *known = facts,
                None => incoming[target].push((source, facts)),
            }
            closes_loop[target] |= target <= block;
            pending.insert(target);
        }
    }
    on_entry
}
