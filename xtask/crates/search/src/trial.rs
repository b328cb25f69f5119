//! One try: playing on from a spot for as long as that shows something new.

use std::hash::BuildHasher;

use fastrand::Rng;
use retro_machines::Trail;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::archive::Archive;
use crate::census::{POLLS_TO_SETTLE, Roles, Survey};
use crate::controls::Controls;
use crate::feature::{Class, Feature, Group, rounded};
use crate::moves::Moves;
use crate::route::Spot;
use crate::walker::Walker;
use crate::{Game, Held, Mark, Trouble};

/// No way is longer than this, which is ten minutes or more.
const MAX_DEPTH: u32 = 36_000;
const MAX_STEPS: usize = 600;
/// A try gives up on a program that has not listened for this long.
const SILENT_STEPS: u32 = 200;
/// Costs take time in step with the whole way, so a short try far along it must show other news.
const DEPTH_PER_COSTED_STEP: u32 = 200;
/// With more changes than this to 256 bytes in one step, they are a picture and not variables.
const MAX_CHANGES_IN_A_PAGE: usize = 96;

/// What the tries of one round go by.
#[derive(Clone, Copy)]
pub(crate) struct Knowledge<'a> {
    pub game: &'a Game<'a>,
    pub archive: &'a Archive,
    pub roles: &'a Roles,
    pub controls: &'a Controls,
}

/// When a try ends, unless the game does first.
#[derive(Clone, Copy)]
pub(crate) enum Ending<'a> {
    /// After this many polls with nothing new, once the opening is over.
    Bored(u32),
    /// After this many polls.
    After(u32),
    /// When the group shows such a value, or else when the opening is over.
    Seen(Group, &'a dyn Fn(u32) -> bool),
    /// When the opening is over.
    Done,
    /// When the program listens again.
    Heard,
}

/// What the tries of one job have found.
#[derive(Default)]
pub(crate) struct Notes {
    pub survey: Survey,
    pub polled: Held,
    /// The group that the job set out from. Little else but a milestone keeps a try going.
    pub focus: Option<Group>,
    pub visits_of_focus: u32,
    /// What is new to the archive.
    found: FxHashSet<Feature>,
    carried: FxHashSet<u16>,
}

/// What came of a try. A number of steps counts from its beginning.
pub(crate) struct Trial {
    pub end: Spot,
    pub steps: u32,
    /// The work of its frames.
    pub cycles: u64,
    pub sightings: Vec<(Feature, Class, u32)>,
    pub troubles: Vec<(Trouble, u32)>,
    pub slowest: Option<(u64, u32)>,
    /// If it ended in a long silence, what tells that from other silences.
    pub silence: Option<u64>,
    pub can_go_on: bool,
    /// The last step that showed something new, and the last whose news was a milestone.
    pub last_news: Option<u32>,
    pub last_milestone: Option<u32>,
    /// The group of each milestone.
    pub milestones: Vec<Group>,
    /// Each change to a variable: the step, the address and the value.
    pub changes: Vec<(u32, u16, u8)>,
}

/// A try under way.
struct Attempt<'a> {
    knowledge: Knowledge<'a>,
    notes: &'a mut Notes,
    trial: Trial,
    seen: FxHashSet<Feature>,
    counts: FxHashMap<Mark, u32>,
    values: FxHashMap<u16, u8>,
    /// How many values of the job's group it has met that are far more common than the job's own.
    setbacks: u32,
}

impl Trial {
    /// `id` is for its trip.
    pub fn play(
        knowledge: Knowledge,
        notes: &mut Notes,
        (base, from, id): (&Walker, &Spot, u64),
        (mut moves, ending): (Moves, Ending),
        rng: &mut Rng,
    ) -> (Self, Walker) {
        let (seen, counts, values) = Default::default();
        let mut attempt =
            Attempt { knowledge, notes, trial: Self::at(from), seen, counts, values, setbacks: 0 };
        let mut walker = base.fork();
        let (mut inputs, mut frames) = (Vec::new(), Vec::new());
        let (mut polls, mut dull_polls, mut steady_polls) = (0, 0, 0);
        let mut silent_ways = FxHashSet::default();
        while !walker.state.is_over && from.depth + attempt.trial.steps < MAX_DEPTH {
            let step = walker.step(knowledge.game, moves.next(rng));
            let was_polled = walker.state.silence.steps == 0;
            if was_polled {
                moves.note_poll();
            }
            let known_sightings = attempt.trial.sightings.len();
            polls += u32::from(was_polled);
            let is_steady = inputs.last() == Some(&step.held);
            steady_polls = if is_steady { steady_polls + u32::from(was_polled) } else { 0 };
            inputs.push(step.held);
            frames.push(walker.frame());
            attempt.trial.steps += 1;
            let now = attempt.trial.steps;
            attempt.trial.troubles.extend(step.troubles.iter().map(|trouble| (*trouble, now)));
            attempt.note_code(&step.trail);
            let known_changes = attempt.trial.changes.len();
            if !walker.state.is_over {
                attempt.note_variables(&step.trail, base, &walker);
            }
            if steady_polls >= POLLS_TO_SETTLE {
                let changed = attempt.trial.changes[known_changes..].iter().map(|it| it.1);
                attempt.notes.survey.restless.extend(changed);
            }
            if was_polled && steady_polls > 0 && steady_polls % POLLS_TO_SETTLE == 0 {
                attempt.note_steady(&step.trail, step.held);
            }
            if walker.state.silence.steps > SILENT_STEPS / 2 {
                silent_ways.extend(Mark::ways_in(&step.trail).map(|(way, _)| way));
            }

            let is_news = attempt.trial.last_news == Some(now) || moves.is_opening();
            dull_polls = if is_news { 0 } else { dull_polls + u32::from(was_polled) };
            let has_ended = match ending {
                Ending::Done => !moves.is_opening(),
                Ending::Heard => was_polled,
                Ending::Bored(_) | Ending::After(_) | Ending::Seen(..)
                    if walker.state.silence.steps >= SILENT_STEPS =>
                {
                    let hashes = silent_ways.iter().map(|way| FxBuildHasher.hash_one(way));
                    attempt.trial.silence = Some(hashes.fold(0, u64::wrapping_add));
                    true
                }
                Ending::After(most) => polls >= most,
                Ending::Seen(group, ends) => {
                    let mut news = attempt.trial.sightings[known_sightings..].iter();
                    !moves.is_opening()
                        || news.any(|((of, value), ..)| *of == group && ends(*value))
                }
                Ending::Bored(polls) => {
                    let is_lost = attempt.setbacks > polls / 8 && !is_news;
                    let is_long = inputs.len() >= MAX_STEPS && !moves.is_opening();
                    dull_polls >= polls || is_lost || is_long
                }
            };
            if has_ended {
                break;
            }
        }
        if !attempt.trial.milestones.is_empty()
            || attempt.trial.steps * DEPTH_PER_COSTED_STEP >= from.depth
        {
            attempt.note_costs(&walker, base.frame(), &frames);
        }
        let can_go_on =
            !walker.state.is_over && attempt.trial.silence.is_none() && !inputs.is_empty();
        (Self { end: from.after(id, &inputs), can_go_on, ..attempt.trial }, walker)
    }

    pub fn spot_after(&self, steps: u32) -> Spot {
        self.end.back(self.steps - steps)
    }

    pub fn values_of(&self, group: Group) -> impl Iterator<Item = u32> {
        self.sightings.iter().filter(move |it| it.0.0 == group).map(|it| it.0.1)
    }

    /// The branch directions that it took.
    pub fn ways(&self) -> impl Iterator<Item = Mark> {
        self.sightings.iter().filter_map(|((group, _), ..)| match group {
            Group::Code(way @ Mark::Way(..)) => Some(*way),
            _ => None,
        })
    }

    /// The bytes that changed in the steps that both tries have, and whether they did so differently.
    pub fn compare(&self, other: &Self) -> Vec<(u16, bool)> {
        let (steps, mut histories) = (self.steps.min(other.steps), FxHashMap::default());
        for &change in self.changes.iter().chain(&other.changes).filter(|it| it.0 <= steps) {
            *histories.entry(change.1).or_insert(0) ^= FxBuildHasher.hash_one(change);
        }
        histories.into_iter().map(|(address, history)| (address, history != 0)).collect()
    }

    fn at(spot: &Spot) -> Self {
        Self {
            end: spot.clone(),
            steps: 0,
            cycles: 0,
            sightings: Vec::new(),
            troubles: Vec::new(),
            slowest: None,
            silence: None,
            can_go_on: false,
            last_news: None,
            last_milestone: None,
            milestones: Vec::new(),
            changes: Vec::new(),
        }
    }
}

impl Attempt<'_> {
    fn note_code(&mut self, trail: &Trail) {
        self.notes.polled = self.notes.polled.union(Held::of_polled(trail.polled));
        for (way, count) in Mark::ways_in(trail) {
            let most = self.counts.entry(way).or_insert(0);
            if count <= *most {
                continue;
            }
            if std::mem::replace(most, count) == 0 {
                self.sight((Group::Code(way), 0), Class::Code);
            }
            if count > 1 {
                let bits = if count < 64 { 6 } else { 2 };
                self.sight((Group::Count(way), rounded(count.into(), bits)), Class::Count);
            }
        }
        for &site in &trail.reached {
            let feature = (Group::Code(Mark::Site(site)), 0);
            let is_an_instruction = matches!(site, retro_machines::Site::Code(_));
            if !is_an_instruction || self.knowledge.archive.is_new(feature) {
                self.sight(feature, Class::Code);
            }
        }
        for &(instruction, address) in &trail.entries {
            self.sight((Group::Entry(instruction), address.into()), Class::Entry);
        }
        for it in &trail.near_misses {
            let feature = (Group::NearMiss(it.instruction, it.entry), it.nearness.into());
            if self.knowledge.archive.is_as_near(feature) {
                self.sight(feature, Class::NearMiss);
            }
        }
    }

    fn note_variables(&mut self, trail: &Trail, base: &Walker, walker: &Walker) {
        let Notes { survey, carried, .. } = &mut *self.notes;
        survey.carried.extend(trail.carried.iter().filter(|address| carried.insert(**address)));
        let mut changes = Vec::new();
        let mut in_page = [0; 256];
        for &(address, new) in &trail.stored {
            let old = self.values.insert(address, new).unwrap_or_else(|| base.peek(address));
            if old != new {
                changes.push((address, old, new));
                in_page[usize::from(address >> 8)] += 1;
            }
        }
        changes.retain(|change| in_page[usize::from(change.0 >> 8)] <= MAX_CHANGES_IN_A_PAGE);
        survey
            .changes
            .extend(changes.iter().map(|&(at, old, new)| (at, old, new, walker.state.held)));

        let roles = self.knowledge.roles;
        let mut tuples: Vec<usize> = Vec::new();
        for (address, _, value) in changes.into_iter().filter(|it| !roles.is_noise(it.0)) {
            self.trial.changes.push((self.trial.steps, address, value));
            self.sight((Group::Value(address), value.into()), roles.class_of_value(address));
            tuples.extend(roles.tuples_with.get(&address).into_iter().flatten());
        }
        tuples.sort_unstable();
        tuples.dedup();
        for (tuple, class) in tuples.into_iter().map(|index| roles.tuples[index]) {
            let is_as_at_first = |at| roles.first_values.get(&at) == Some(&walker.peek(at));
            if class != Class::PlaceInMode || !tuple.addresses().any(is_as_at_first) {
                self.sight((Group::Tuple(tuple), tuple.value(|at| walker.peek(at))), class);
            }
        }
    }

    fn note_steady(&mut self, trail: &Trail, held: Held) {
        let stored = trail.stored.iter().filter(|(address, _)| self.values.contains_key(address));
        let steady = stored.take(256).map(|&(address, value)| (address, held, value));
        self.notes.survey.steady.extend(steady);
    }

    /// `frames` has the machine's frame after each step.
    fn note_costs(&mut self, walker: &Walker, first_frame: u32, frames: &[u32]) {
        let (costs, game) = (walker.costs(), self.knowledge.game);
        self.trial.troubles.extend(costs.troubles(game).map(|trouble| (trouble, self.trial.steps)));
        let period = game.model.cycles_per_frame();
        let own = costs.frames.iter().filter(|cost| cost.frame + cost.lag_frames >= first_frame);
        let mut work = 0;
        for cost in own {
            work += cost.cycles;
            let steps_to = |frame| 1 + frames.partition_point(|it| *it < frame) as u32;
            let slowest = self.trial.slowest.map_or(0, |(cycles, _)| cycles);
            if game.has_frame_costs && cost.cycles > slowest {
                // The frame after it has to have begun, or its cost is not settled.
                let settled = steps_to(cost.frame + cost.lag_frames + 2).min(self.trial.steps);
                self.trial.slowest = Some((cost.cycles, settled));
                let feature = (Group::Cost, rounded(cost.cycles, 7));
                let at = steps_to(cost.frame).min(self.trial.steps);
                self.trial.sightings.push((feature, Class::Cost, at));
            }
        }
        let whole = period * u64::from(self.trial.steps);
        self.trial.cycles =
            if work == 0 && walker.frame() > first_frame + 2 { whole } else { work.min(whole) };
    }

    fn sight(&mut self, feature: Feature, class: Class) {
        if !self.seen.insert(feature) {
            return;
        }
        let now = self.trial.steps;
        self.trial.sightings.push((feature, class, now));
        if self.notes.focus == Some(feature.0) {
            let visits = self.knowledge.archive.visits(feature);
            self.setbacks += u32::from(visits / 16 > self.notes.visits_of_focus);
        }
        let is_wanted = class.is_a_milestone()
            || self.notes.focus.is_none_or(|focus| {
                focus == feature.0 || class == Class::Entry && !matches!(focus, Group::Tuple(_))
            });
        if (is_wanted || !class.is_of_tuples())
            && self.knowledge.archive.is_new(feature)
            && self.notes.found.insert(feature)
        {
            self.trial.last_news = is_wanted.then_some(now).or(self.trial.last_news);
            let is_own = self.notes.focus == Some(feature.0);
            if class.is_a_milestone() || class == Class::NearMiss && is_own {
                self.trial.last_milestone = Some(now);
                self.trial.milestones.push(feature.0);
            }
        }
    }
}
