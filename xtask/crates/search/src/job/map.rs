//! Walking over the values of one group as through a maze: depth first, one action at a time.

use std::collections::VecDeque;
use std::mem::{replace, take};

use rustc_hash::FxHashSet;

use super::Worker;
use crate::Held;
use crate::feature::{Feature, Group};
use crate::knack::{Action, Knack};
use crate::moves::Moves;
use crate::route::Spot;
use crate::trial::Ending;
use crate::walker::Walker;

const MAX_STEPS: u64 = 2000;
/// How many turnings are kept to come back to, and how many of them are saved for later jobs.
const MAX_TURNINGS: usize = 24;
const SAVED_TURNINGS: usize = 4;

struct Place {
    value: u32,
    /// The values that show here anyway. An instruction may look up several entries in a step.
    home: Vec<u32>,
    untried: Vec<Action>,
    unlikely: Vec<Action>,
}

impl Worker<'_> {
    pub(super) fn map(&mut self, (group, value): Feature, mut knack: Knack) {
        let until = self.done.steps + MAX_STEPS;
        let mut visited = FxHashSet::from_iter([value]);
        let mut turnings: VecDeque<(Spot, Walker, Place)> = VecDeque::new();
        let mut place = self.look_around((group, value), &knack, &visited);
        while self.done.steps < until {
            // Only the first place is worth that, and only if nothing else leads on from it.
            if place.untried.is_empty() && visited.len() == 1 && !knack.manner.is_thorough {
                (place.untried, knack.manner.is_thorough) = (take(&mut place.unlikely), true);
            }
            let Some(action) = place.untried.pop() else {
                self.done.mapped.push((group, place.value));
                let Some(turning) = turnings.pop_back() else { break };
                (self.spot, self.base, place) = turning;
                self.sibling = None;
                continue;
            };
            let archive = self.knowledge.archive;
            let is_open = |value| !visited.contains(&value) && archive.is_open((group, value));
            let is_patient = knack.manner.is_patient;
            let ends = |value| {
                if is_patient { is_open(value) } else { !place.home.contains(&value) }
            };
            let moves = knack.moves(action, self.base.state.held);
            let end = self.play(moves, Ending::Seen(group, &ends));
            let values: Vec<_> = self.last().values_of(group).collect();
            knack.note(action, values.iter().any(|value| !place.home.contains(value)));
            let next = values.into_iter().rfind(|value| ends(*value) && is_open(*value));
            if let Some(value) = next.filter(|_| self.last().can_go_on) {
                visited.insert(value);
                let spot = self.last().end.clone();
                let (spot, base) = (replace(&mut self.spot, spot), replace(&mut self.base, end));
                self.sibling = None;
                let next = self.look_around((group, value), &knack, &visited);
                turnings.push_back((spot, base, replace(&mut place, next)));
                turnings.drain(..turnings.len().saturating_sub(MAX_TURNINGS));
            }
        }
        let saved = turnings.into_iter().rev().take(SAVED_TURNINGS);
        self.done.snapshots.extend(saved.map(|(spot, walker, _)| (spot, walker)));
        self.done.knack = Some((knack, visited.len() > 1));
    }

    fn look_around(
        &mut self,
        (group, value): Feature,
        knack: &Knack,
        visited: &FxHashSet<u32>,
    ) -> Place {
        let mut place = Place { value, home: vec![value], untried: vec![], unlikely: vec![] };
        if let Group::Entry(_) = group {
            self.play(Moves::in_turn([(Held::NOTHING, 1)]), Ending::Seen(group, &|_| false));
            place.home.extend(self.last().values_of(group));
            let archive = self.knowledge.archive;
            let is_behind = |it: &u32| visited.contains(it) || !archive.is_open((group, *it));
            // This entry was a wall, and the player is back on old ground.
            if let [_, now @ ..] = &place.home[..]
                && !now.is_empty()
                && now.iter().all(|it| *it != value && is_behind(it))
            {
                return place;
            }
        }
        let (held, controls) = (self.base.state.held, self.knowledge.controls);
        [place.untried, place.unlikely] = knack.actions(held, controls, &mut self.rng);
        place
    }
}
