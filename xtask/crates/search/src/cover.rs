//! Choosing a few plays that reach what the written ones miss.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::walker::Walker;
use crate::{Game, Mark, Outcome, Script};

/// How many plays are looked at for each that is chosen.
const CANDIDATES: usize = 8;

/// At most `count` scripts that break nothing, each with the `wanted` marks that it adds.
pub fn cover(
    game: &Game,
    outcome: &Outcome,
    wanted: &BTreeSet<Mark>,
    count: usize,
) -> Vec<(Script, BTreeSet<Mark>)> {
    // A long way passes the most.
    let marks = outcome.marks().iter().filter(|mark| wanted.contains(mark));
    let mut ways: Vec<_> =
        marks.map(|mark| (mark, outcome.archive.shortest_way_to(*mark))).collect();
    ways.sort_by_key(|(_, spot)| Reverse(spot.depth));
    let mut candidates: Vec<(Script, BTreeSet<Mark>)> = Vec::new();
    let mut tried = BTreeSet::new();
    for (mark, spot) in ways {
        let is_reached = candidates.iter().any(|(_, marks)| marks.contains(mark));
        if !is_reached && candidates.len() < count * CANDIDATES && tried.insert(spot.key()) {
            let script = spot.script();
            let marks = reached(game, &script, wanted);
            candidates.push((script, marks));
        }
    }

    let mut chosen = Vec::new();
    while chosen.len() < count {
        candidates.retain(|(_, marks)| !marks.is_empty());
        candidates.sort_by_key(|(script, marks)| (marks.len(), Reverse(script.inputs.len())));
        let Some(best) = candidates.pop() else { break };
        candidates.iter_mut().for_each(|(_, marks)| marks.retain(|mark| !best.1.contains(mark)));
        chosen.push(best);
    }
    chosen
}

/// Nothing, if the script breaks the game.
fn reached(game: &Game, script: &Script, wanted: &BTreeSet<Mark>) -> BTreeSet<Mark> {
    let (mut walker, mut marks) = (Walker::at_start(game, script.start), BTreeSet::new());
    for held in &script.inputs {
        let step = walker.step(game, *held);
        if !step.troubles.is_empty() {
            return BTreeSet::new();
        }
        marks.extend(Mark::all_in(&step.trail).filter(|mark| wanted.contains(mark)));
    }
    if walker.costs().troubles(game).next().is_some() { BTreeSet::new() } else { marks }
}
