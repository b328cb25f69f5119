//! Searches for the ways through one block, keeping the most promising states after each step.

use rustc_hash::FxHashMap;

use super::Candidate;
use crate::codegen::select::{Choices, Setting, Trial};
use crate::codegen::state::State;
use crate::codegen::steps::Step;
use crate::codegen::wants::debt;

/// A way to do a step, between two of the states that were kept.
#[derive(Clone, Copy)]
struct Way {
    from: usize,
    to: usize,
    cost: f32,
    choices: Choices,
}

/// The ways from each state that a block may start in to each that it may end in.
#[derive(Default)]
pub struct Lattice {
    pub entries: Vec<Candidate>,
    pub exits: Vec<Candidate>,
    ways: Vec<Way>,
    /// Where each step's ways end.
    ends: Vec<usize>,
}

/// Room to work in, which one step hands to the next.
#[derive(Default)]
pub struct Scratch {
    positions: FxHashMap<State, usize>,
    reached: Vec<Candidate>,
    ranks: Vec<(f32, usize)>,
    kept_as: Vec<Option<usize>>,
    ways: Vec<Way>,
}

impl Lattice {
    pub fn starting_from(entries: Vec<Candidate>) -> Lattice {
        Lattice { exits: entries.clone(), entries, ..Lattice::default() }
    }

    /// Keeps at most `width` states, and none whose promise is more than `slack` behind the best.
    pub fn extend(
        &mut self,
        step: &Step,
        setting: &Setting,
        (width, slack): (usize, f32),
        scratch: &mut Scratch,
    ) {
        let Scratch { positions, reached, ranks, kept_as, ways } = scratch;
        positions.clear();
        reached.clear();
        ranks.clear();
        kept_as.clear();
        ways.clear();
        for (from, before) in self.exits.iter().enumerate() {
            let mut next = Some(Choices::default());
            while let Some(choices) = next {
                let mut trial = Trial::new(setting, before.state, choices);
                let is_done = trial.step(step).is_some();
                next = trial.choices.next();
                if is_done {
                    let after = Candidate { state: trial.state, cost: before.cost + trial.cost };
                    let to = *positions.entry(after.state).or_insert(reached.len());
                    match reached.get_mut(to) {
                        Some(known) => known.cost = known.cost.min(after.cost),
                        None => reached.push(after),
                    }
                    ways.push(Way { from, to, cost: trial.cost, choices });
                }
            }
        }
        let promise = |it: &Candidate| it.cost + setting.wants.outlook(&it.state, setting.weight);
        ranks.extend(reached.iter().map(promise).zip(0..));
        ranks.sort_unstable_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1)));
        let best = ranks.first().expect("there is a way to do any step from any state").0;
        kept_as.resize(reached.len(), None);
        self.exits.clear();
        // The promise of the others may come to nothing.
        let sure_cost = |&position: &usize| {
            reached[position].cost + debt(&reached[position].state, setting.weight)
        };
        let cheapest =
            (0..reached.len()).min_by(|one, other| sure_cost(one).total_cmp(&sure_cost(other)));
        let promising = ranks.iter().take(width).take_while(|it| it.0 <= best + slack);
        for position in promising.map(|it| it.1).filter(|&it| Some(it) != cheapest).chain(cheapest)
        {
            kept_as[position] = Some(self.exits.len());
            self.exits.push(reached[position]);
        }
        self.ways.extend(ways.iter().filter_map(|way| Some(Way { to: kept_as[way.to]?, ..*way })));
        self.ends.push(self.ways.len());
    }

    fn layers(&self) -> impl Iterator<Item = &[Way]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.ways[start..end])
    }

    /// The cost from each entry to each exit, by rows. It is infinite if no way was kept.
    pub fn costs(&self) -> Vec<f32> {
        let count = self.entries.len();
        let start = |at: usize| if at / count == at % count { 0.0 } else { f32::INFINITY };
        // For each state, what it costs to get there from each entry.
        let (mut costs, mut next) = (Vec::from_iter((0..count * count).map(start)), Vec::new());
        for ways in self.layers() {
            next.clear();
            next.resize(
                ways.iter().map(|way| (way.to + 1) * count).max().unwrap_or(0),
                f32::INFINITY,
            );
            for way in ways {
                let (before, after) = (&costs[way.from * count..], &mut next[way.to * count..]);
                for (after, before) in after[..count].iter_mut().zip(before) {
                    *after = after.min(before + way.cost);
                }
            }
            std::mem::swap(&mut costs, &mut next);
        }
        let exits = self.exits.len();
        (0..count * exits).map(|at| costs[at % exits * count + at / exits]).collect()
    }

    /// The choices for each step on the cheapest path between the two.
    pub fn path(&self, entry: usize, exit: usize) -> Vec<Choices> {
        let mut costs = vec![f32::INFINITY; self.entries.len()];
        costs[entry] = 0.0;
        let mut arrivals: Vec<Vec<Option<Way>>> = Vec::new();
        for ways in self.layers() {
            let count = ways.iter().map(|way| way.to + 1).max().unwrap_or(0);
            let (mut next, mut best) = (vec![f32::INFINITY; count], vec![None; count]);
            for way in ways {
                if costs[way.from] + way.cost < next[way.to] {
                    (next[way.to], best[way.to]) = (costs[way.from] + way.cost, Some(*way));
                }
            }
            costs = next;
            arrivals.push(best);
        }
        let mut state = exit;
        let backwards = arrivals.iter().rev().map(|best| {
            let way = best[state].expect("the two were chosen for having a path");
            state = way.from;
            way.choices.again()
        });
        let mut path: Vec<Choices> = backwards.collect();
        path.reverse();
        path
    }
}
