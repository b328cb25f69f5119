//! Some tries from one spot, which move on to wherever one of them finds something new.

mod map;
mod spell;
mod substitute;

use std::collections::BTreeMap;
use std::mem::replace;

use fastrand::Rng;

use crate::controls::{below, up_to};
use crate::feature::{Class, Feature, Group};
use crate::knack::Knack;
use crate::moves::{Moves, mashed, repeated, varied};
use crate::route::{Spot, joined};
use crate::snapshots::Approach;
use crate::trial::{Ending, Knowledge, Notes, Trial};
use crate::walker::Walker;
use crate::{Held, Mark};

/// The steps that a job may take with nothing to show, and at most.
const STEPS: u64 = 160;
const MAX_STEPS: u64 = 1500;
const WANDERING_STEPS: u64 = 900;
/// What a press leads to may show only this many polls later.
const MAX_PATIENCE: u32 = 400;
const STEPS_BETWEEN_SNAPSHOTS: u32 = 100;
const MAX_SWEEPS: usize = 20;
const BLIND_STEPS: usize = 3000;

pub(crate) struct Job {
    /// Its trips are numbered from here.
    pub id: u64,
    pub seed: u64,
    pub spot: Spot,
    pub approach: Approach,
    pub tactic: Tactic,
    pub focus: Option<Feature>,
}

pub(crate) enum Tactic {
    /// Short tries, each in its own style.
    Roam,
    /// Plays on, in one style after another, and never goes back.
    Wander,
    /// Each button by itself.
    Sweep,
    /// These inputs, which once followed the spot, with changes.
    Retrace(Vec<Held>),
    /// The same, which end at this feature, with one press at a time made on other buttons.
    Substitute(Feature, Vec<Held>),
    /// Taps out words, to make some loop turn more often.
    Spell,
    /// Walks over the values of this feature's group as through a maze.
    Map(Feature, Knack),
    /// These inputs as they are.
    Follow(Vec<Held>),
    /// Waits for the program to listen again.
    Vigil,
    /// Random input, which learns nothing.
    Blind,
}

/// What a job did.
#[derive(Default)]
pub(crate) struct Yield {
    pub trials: Vec<Trial>,
    pub notes: Notes,
    /// Each button that made a difference, and the address of a byte that it was to.
    pub effects: Vec<(Held, u16)>,
    /// Each button that reached code which most others did not, and that code.
    pub own_code: Vec<(Held, Mark)>,
    /// The places from which every button was tried.
    pub mapped: Vec<Feature>,
    /// How it tried to get from one place to another, and whether it did.
    pub knack: Option<(Knack, bool)>,
    pub snapshots: Vec<(Spot, Walker)>,
    /// All that it took, going over old ground included.
    pub steps: u64,
    /// Those of them that it only waited for.
    pub vigil_steps: u64,
    /// Where a long play has got to, if it can go on.
    pub onward: Option<Spot>,
}

struct Worker<'a> {
    knowledge: Knowledge<'a>,
    rng: Rng,
    id: u64,
    base: Walker,
    spot: Spot,
    /// The last try from the same spot.
    sibling: Option<usize>,
    done: Yield,
}

impl Job {
    pub fn work(self, knowledge: Knowledge) -> Yield {
        let Self { id, seed, spot, approach, tactic, focus } = self;
        let mut done = Yield { steps: approach.inputs.len() as u64, ..Yield::default() };
        done.notes.focus = focus.map(|(group, _)| group);
        done.notes.visits_of_focus = focus.map_or(0, |it| knowledge.archive.visits(it));
        let (base, rng) = (approach.walk(knowledge.game), Rng::with_seed(seed));
        let first = (spot.clone(), base.fork());
        let mut worker = Worker { knowledge, rng, id, base, spot, sibling: None, done };
        match tactic {
            _ if worker.base.state.is_over => {}
            Tactic::Roam => worker.roam(),
            Tactic::Sweep => worker.sweep(),
            Tactic::Retrace(inputs) => worker.retrace(inputs),
            Tactic::Substitute(feature, inputs) => worker.substitute(feature, inputs),
            Tactic::Spell => worker.spell(),
            Tactic::Map(feature, knack) => worker.map(feature, knack),
            Tactic::Wander => worker.wander(),
            Tactic::Follow(inputs) => drop(worker.play(Moves::exactly(inputs), Ending::Done)),
            Tactic::Vigil => {
                let held = vec![worker.base.state.held; usize::from(u16::MAX)];
                worker.play(Moves::exactly(held), Ending::Heard);
                worker.done.vigil_steps = worker.done.steps;
                worker.done.onward = worker.last().can_go_on.then(|| worker.last().end.clone());
            }
            Tactic::Blind => {
                let moves = mashed(BLIND_STEPS, knowledge.controls, &mut worker.rng);
                worker.play(Moves::exactly(moves), Ending::Done);
            }
        }
        worker.done.snapshots.extend([first, (worker.spot, worker.base)]);
        worker.done
    }
}

impl Worker<'_> {
    fn roam(&mut self) {
        let (begun, mut until) = (self.done.steps, self.done.steps + STEPS);
        while self.done.steps < until.min(begun + MAX_STEPS) && !self.base.state.is_over {
            let mut moves = self.random_moves();
            if self.rng.u8(..8) == 0 {
                moves = moves.opening_with(repeated(&self.spot.last_inputs(64), &mut self.rng));
            }
            let most = if self.rng.u8(..6) == 0 { MAX_PATIENCE } else { MAX_PATIENCE / 6 };
            let patience = most / 16 + up_to(&mut self.rng, most);
            let end = self.play(moves, Ending::Bored(patience));
            if let Some(news) = self.last().last_news {
                let milestone = self.last().last_milestone.filter(|_| self.rng.bool());
                self.move_on(milestone.unwrap_or(news), end);
                until = self.done.steps + STEPS;
            }
        }
    }

    fn wander(&mut self) {
        let (until, mut is_stuck) = (self.done.steps + WANDERING_STEPS, false);
        while self.done.steps < until {
            let mut moves = self.random_moves();
            if self.rng.u8(..4) == 0 {
                moves = moves.opening_with(mashed(96, self.knowledge.controls, &mut self.rng));
            } else if is_stuck {
                let button = self.knowledge.controls.draw_for_a_menu(&mut self.rng);
                moves = moves.opening_with(joined(&[
                    (Held::NOTHING, 3),
                    (button, 5),
                    (Held::NOTHING, 3),
                ]));
            }
            let polls = if is_stuck { 24 } else { self.rng.u32(24..96) };
            let end = self.play(moves, Ending::After(polls));
            let Trial { sightings, steps, can_go_on, .. } = self.last();
            let is_lively = |class| matches!(class, Class::Code | Class::Value | Class::Place);
            is_stuck =
                !sightings.iter().any(|&(_, class, step)| is_lively(class) && step > steps / 2);
            if !can_go_on {
                return;
            }
            self.rebase(self.last().end.clone(), end);
        }
        self.done.onward = Some(self.spot.clone());
    }

    fn retrace(&mut self, mut inputs: Vec<Held>) {
        let patience = (2 * STEPS).max(3 * inputs.len() as u64);
        let (mut until, last) = (self.done.steps + patience, self.done.steps + 2 * MAX_STEPS);
        while self.done.steps < until.min(last) {
            let opening = varied(&inputs, self.knowledge.controls, &mut self.rng);
            let polls = 2 + up_to(&mut self.rng, 16 + inputs.len() as u32 / 2);
            // What was set going may take longer than it did.
            let moves = match opening.last().filter(|_| self.rng.bool()) {
                Some(held) => Moves::holding(*held),
                None => self.random_moves(),
            };
            self.play(moves.opening_with(opening), Ending::Bored(polls));
            if let Some(steps) = self.last().last_milestone {
                inputs = self.last().spot_after(steps).last_inputs(steps);
                until = self.done.steps + patience;
            }
        }
    }

    /// Goes on for as long as some button leads to a milestone.
    fn sweep(&mut self) {
        let mut polls = [1, 2, 2, 3, 6][below(&mut self.rng, 5)];
        let mut has_gained = false;
        for _ in 0..MAX_SWEEPS {
            match self.press_each(polls) {
                Some((spot, walker)) => {
                    self.rebase(spot, walker);
                    has_gained = true;
                }
                // The presses may have come too fast, as they do for the Spectrum's ROM.
                None if has_gained && polls < 4 => (polls, has_gained) = (4, false),
                None => break,
            }
        }
    }

    /// Gives the end of the try with the most milestones. One with no button comes first, to show
    /// how long a press has to be and what happens anyway.
    fn press_each(&mut self, polls: u32) -> Option<(Spot, Walker)> {
        let end = self.play(Moves::exactly([]), Ending::After(3 * polls));
        let (idle, length) = (self.done.trials.len() - 1, self.last().steps.div_ceil(3) as usize);
        if end.state.is_over || end.state.silence.steps > 0 || length > 100 {
            return None;
        }
        let rest = if self.base.state.held == Held::NOTHING { 0 } else { length };
        let buttons = self.knowledge.controls.polled.union(self.done.notes.polled);
        let mut ends = Vec::new();
        for button in buttons.each() {
            let press = [(Held::NOTHING, rest), (button, length), (Held::NOTHING, length)];
            self.sibling = Some(idle);
            let end = self.play(Moves::exactly(joined(&press)), Ending::Done);
            let changed = self.done.notes.survey.comparisons.last().into_iter().flatten();
            self.done
                .effects
                .extend(changed.filter(|it| it.1).map(|(address, _)| (button, *address)));
            if !self.last().milestones.is_empty() && !end.state.is_over {
                ends.push((self.done.trials.len() - 1, end));
            }
        }
        self.note_own_code(buttons, idle);
        // What is new after any press is a clock, a seed or a copy of the buttons.
        let trials = &self.done.trials;
        let is_special = |group: &&Group| {
            trials[idle..].iter().filter(|trial| trial.milestones.contains(group)).count() <= 2
        };
        let gain = |index: usize| trials[index].milestones.iter().filter(is_special).count();
        let (index, end) = ends.into_iter().rev().max_by_key(|(index, _)| gain(*index))?;
        (gain(index) > 0).then(|| (trials[index].end.clone(), end))
    }

    /// The try at `idle` had no button, and each one after it had one of `buttons`.
    fn note_own_code(&mut self, buttons: Held, idle: usize) {
        let [idle, pressed @ ..] = &self.done.trials[idle..] else { return };
        let mut keys_to = BTreeMap::<_, Vec<_>>::new();
        for (button, trial) in buttons.each().zip(pressed) {
            trial.ways().for_each(|way| keys_to.entry(way).or_default().push(button));
        }
        idle.ways().for_each(|way| drop(keys_to.remove(&way)));
        for (way, keys) in keys_to.into_iter().filter(|(_, keys)| keys.len() <= 2) {
            self.done.own_code.extend(keys.into_iter().map(|button| (button, way)));
        }
    }

    fn random_moves(&mut self) -> Moves {
        Moves::random(self.base.state.held, self.knowledge.controls, &mut self.rng)
    }

    /// Gives the walker at the try's end.
    fn play(&mut self, moves: Moves, ending: Ending) -> Walker {
        let id = self.next_trip();
        let Yield { trials, notes, steps, .. } = &mut self.done;
        let from = (&self.base, &self.spot, id);
        let (trial, end) = Trial::play(self.knowledge, notes, from, (moves, ending), &mut self.rng);
        if let Some(sibling) = self.sibling.replace(trials.len()) {
            notes.survey.comparisons.push(trial.compare(&trials[sibling]));
        }
        *steps += u64::from(trial.steps.max(1));
        trials.push(trial);
        end
    }

    fn next_trip(&mut self) -> u64 {
        self.id += 1;
        self.id
    }

    fn last(&self) -> &Trial {
        self.done.trials.last().expect("a try has been played")
    }

    /// Goes on from so many steps into the last try.
    fn move_on(&mut self, steps: u32, end: Walker) {
        let spot = self.last().spot_after(steps);
        if steps == self.last().steps {
            if self.last().can_go_on {
                self.rebase(spot, end);
            }
            return;
        }
        let mut walker = self.base.fork();
        for held in spot.last_inputs(steps) {
            walker.step(self.knowledge.game, held);
        }
        self.done.steps += u64::from(steps);
        self.rebase(spot, walker);
    }

    fn rebase(&mut self, spot: Spot, walker: Walker) {
        let old = (replace(&mut self.spot, spot), replace(&mut self.base, walker));
        let last_kept = self.done.snapshots.last().map(|(spot, _)| spot.depth);
        if last_kept.is_none_or(|depth| old.0.depth >= depth + STEPS_BETWEEN_SNAPSHOTS) {
            self.done.snapshots.push(old);
        }
        self.sibling = None;
    }
}
