//! Making a script short and plain, while it still does what it was found for.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::controls::below;
use crate::route::{joined, segments};
use crate::silence::hang_steps;
use crate::walker::Walker;
use crate::{Game, Held, Limit, Mark, Outcome, Script, Trouble};

const CHECKPOINTS: usize = 24;
/// How many candidates are played side by side. Those after the first that works are wasted.
const ABREAST: usize = 2;
/// Stretches are left out at random until so many batches in a row have failed.
const RANDOM_FAILURES: usize = 32;
const FEW_CHANGES: usize = 8;
/// A change may put the aim off by this many steps.
const GRACE: usize = 4;
/// While a script is being shrunk, a silence of this many steps passes for a hang.
const SHORT_HANG: usize = 120;

/// What a script has to do.
#[derive(Debug, Clone)]
pub enum Aim {
    Trouble(Trouble),
    /// A frame of at least this many cycles.
    Frame(u64),
    Reach(BTreeSet<Mark>),
}

/// Tries changes for about so many steps, and gives the best script that meets the aim.
pub fn shrink(game: &Game, outcome: &Outcome, script: &Script, aim: &Aim, steps: u64) -> Script {
    let mut script = script.clone();
    let is_a_hang = matches!(aim, Aim::Trouble(Trouble::Hang));
    let hang = hang_steps(game.model) as usize;
    if is_a_hang {
        script.inputs.truncate(script.inputs.len().saturating_sub(hang) + 1);
    }
    let mut shrinker = Shrinker::new(game, &script, aim, steps);
    shrinker.cut_loops(&outcome.telling);
    shrinker.drop_buttons();
    loop {
        let before = shrinker.size();
        shrinker.drop_stretches();
        shrinker.drop_at_random();
        shrinker.simplify();
        shrinker.shorten();
        if shrinker.size() >= before {
            break;
        }
    }
    let shrunk = Script { inputs: shrinker.inputs, ..script };
    let mut walker = Walker::at_start(game, script.start);
    let held_on = shrunk.inputs.iter().chain(shrunk.inputs.last().into_iter().cycle().take(hang));
    let mut troubles = held_on.flat_map(|held| walker.step(game, *held).troubles);
    if is_a_hang && !troubles.any(|trouble| trouble == Trouble::Hang) { script } else { shrunk }
}

struct Shrinker<'a> {
    game: &'a Game<'a>,
    aim: &'a Aim,
    inputs: Vec<Held>,
    /// Points on the way, in order. The first is the start.
    checkpoints: Vec<Checkpoint>,
    steps_left: u64,
}

struct Checkpoint {
    steps: usize,
    walker: Walker,
    /// The marks of the aim that are still to be reached.
    missing: BTreeSet<Mark>,
}

/// A candidate being played.
struct Replay {
    at: Checkpoint,
    /// What was really held, which differs where the picture is off.
    inputs: Vec<Held>,
    checkpoints: Vec<Checkpoint>,
    steps: u64,
}

impl<'a> Shrinker<'a> {
    fn new(game: &'a Game, script: &Script, aim: &'a Aim, steps_left: u64) -> Self {
        let missing = if let Aim::Reach(marks) = aim { marks.clone() } else { BTreeSet::new() };
        let start = Checkpoint { steps: 0, walker: Walker::at_start(game, script.start), missing };
        let mut shrinker =
            Self { game, aim, inputs: Vec::new(), checkpoints: vec![start], steps_left };
        if shrinker.first_that_works(vec![script.inputs.clone()]).is_none() {
            (shrinker.inputs, shrinker.steps_left) = (script.inputs.clone(), 0);
        }
        shrinker
    }

    /// What a reader pays for.
    fn size(&self) -> (usize, usize, usize) {
        let parts = segments(&self.inputs);
        (parts.len(), parts.iter().map(|(held, _)| held.each().count()).sum(), self.inputs.len())
    }

    /// Leaves out what lies between two moments at which the game is in the same state.
    fn cut_loops(&mut self, telling: &[u16]) {
        let mut walker = self.checkpoints[0].walker.fork();
        let mut states: Vec<Vec<u8>> = Vec::new();
        for held in &self.inputs {
            states.push(telling.iter().map(|address| walker.peek(*address)).collect());
            walker.step(self.game, *held);
        }
        let first_seen: FxHashMap<_, _> =
            states.iter().enumerate().rev().map(|(at, state)| (state, at)).collect();
        let (mut end, mut failures) = (states.len(), 0);
        while end > 1 && failures < 24 {
            end -= 1;
            let begin = first_seen[&states[end]];
            if end - begin < 4 || end >= self.inputs.len() {
                continue;
            }
            // The first moment in a state may be too early for it to answer to the buttons.
            let lasts = states[begin..end].iter().take_while(|it| **it == states[end]).count();
            let begins = [begin, begin + lasts - 1].into_iter().filter(|begin| *begin + 1 < end);
            let cuts: Vec<_> = begins.map(|begin| begin..end).collect();
            match self.first_that_works(cuts.iter().map(|cut| self.without(cut.clone())).collect())
            {
                Some(cut) => end = cuts[cut].start,
                None => (end, failures) = (end - (end - begin) / 4, failures + 1),
            }
        }
    }

    /// Leaves out several changes of input at once, or holds the same right through them.
    fn drop_stretches(&mut self) {
        let mut count = segments(&self.inputs).len().next_power_of_two() / 2;
        while count > 1 {
            self.each_segment(count, |parts, at| {
                let stretch = at..parts.len().min(at + count);
                let length = parts[stretch.clone()].iter().map(|part| part.1).sum();
                let longest = parts[stretch.clone()].iter().max_by_key(|part| part.1);
                let held = longest.map_or(Held::NOTHING, |part| part.0);
                let with = |new: &[_]| [&parts[..at], new, &parts[stretch.end..]].concat();
                vec![with(&[]), with(&[(held, length)])]
            });
            count /= 2;
        }
    }

    /// Leaves a button out of the whole script, the least pressed first.
    fn drop_buttons(&mut self) {
        let parts = segments(&self.inputs);
        let used = parts.iter().fold(Held::NOTHING, |all, part| all.union(part.0));
        let mut buttons: Vec<_> = used.each().collect();
        buttons.sort_by_key(|it| parts.iter().filter(|part| part.0.without(*it) != part.0).count());
        // Most of a keyboard does nothing, so many are tried at once.
        let mut groups = vec![&buttons[..]];
        while let Some(group) = groups.pop() {
            let dropped = group.iter().fold(Held::NOTHING, |all, it| all.union(*it));
            let candidate = self.inputs.iter().map(|held| held.without(dropped)).collect();
            if self.first_that_works(vec![candidate]).is_none() && group.len() > 1 {
                let (rare, common) = group.split_at(group.len() / 2);
                groups.extend([common, rare]);
            }
        }
    }

    /// A game that counts presses lets only some lengths be left out.
    fn drop_at_random(&mut self) {
        let (mut rng, mut failures) = (Rng::with_seed(self.steps_left), 0);
        while failures < RANDOM_FAILURES && self.steps_left > 0 {
            let parts = segments(&self.inputs);
            if parts.len() < 2 * FEW_CHANGES {
                break;
            }
            let candidates = [(); ABREAST].map(|()| {
                let count = FEW_CHANGES + below(&mut rng, parts.len() - FEW_CHANGES);
                let first = below(&mut rng, parts.len() - count);
                joined(&[&parts[..first], &parts[first + count..]].concat())
            });
            failures =
                if self.first_that_works(candidates.into()).is_some() { 0 } else { failures + 1 };
        }
    }

    fn simplify(&mut self) {
        self.each_segment(1, |parts, at| {
            let (held, length) = parts[at];
            let with = |new: &[_]| [&parts[..at], new, &parts[at + 1..]].concat();
            let neighbours = [at.checked_sub(1), Some(at + 1)].map(|it| parts.get(it?));
            let mut candidates = vec![with(&[])];
            candidates.extend(neighbours.iter().flatten().map(|it| with(&[(it.0, length)])));
            // Two steps across and two up do for a staircase.
            if parts.get(at + 2).is_some_and(|later| later.0 == held) {
                candidates.extend([at, at + 1].map(|first| {
                    let mut swapped = parts.to_vec();
                    swapped.swap(first, first + 1);
                    swapped
                }));
            }
            candidates.extend(held.each().map(|one| with(&[(held.without(one), length)])));
            candidates
        });
    }

    fn shorten(&mut self) {
        self.each_segment(1, |parts, at| {
            let lengths = [parts[at].1 / 4, parts[at].1 / 2].into_iter().filter(|it| *it >= 2);
            let shortened =
                |length| [&parts[..at], &[(parts[at].0, length)], &parts[at + 1..]].concat();
            lengths.map(shortened).collect()
        });
    }

    /// Goes from the end to the beginning, where changes are cheapest to try and spoil no checkpoint.
    fn each_segment(
        &mut self,
        stride: usize,
        changes: impl Fn(&[(Held, usize)], usize) -> Vec<Vec<(Held, usize)>>,
    ) {
        let mut at = segments(&self.inputs).len();
        while at > 0 && self.steps_left > 0 {
            let parts = segments(&self.inputs);
            at = at.min(parts.len()).saturating_sub(stride);
            if at < parts.len() {
                self.first_that_works(changes(&parts, at).iter().map(|it| joined(it)).collect());
            }
        }
    }

    fn without(&self, cut: Range<usize>) -> Vec<Held> {
        [&self.inputs[..cut.start], &self.inputs[cut.end..]].concat()
    }

    /// Takes that one for the script, and gives its position.
    fn first_that_works(&mut self, candidates: Vec<Vec<Held>>) -> Option<usize> {
        for (batch, candidates) in candidates.chunks(ABREAST).enumerate() {
            if self.steps_left == 0 {
                break;
            }
            let replays: Vec<_> = candidates.iter().map(|it| (self.resume(it), it)).collect();
            let (game, aim) = (self.game, self.aim);
            let play =
                |(mut replay, inputs): (Replay, &Vec<_>)| (replay.meets(game, aim, inputs), replay);
            let played: Vec<_> = replays.into_par_iter().map(play).collect();
            let steps = played.iter().map(|(_, replay)| replay.steps + 1).sum();
            self.steps_left = self.steps_left.saturating_sub(steps);
            if let Some((index, (_, replay))) = played.into_iter().enumerate().find(|it| it.1.0) {
                let resumed = self.common_steps(&candidates[index]).min(replay.inputs.len());
                let first_new = replay.checkpoints.first().map_or(usize::MAX, |it| it.steps);
                self.checkpoints.retain(|it| it.steps <= resumed && it.steps < first_new);
                self.checkpoints.extend(replay.checkpoints);
                self.inputs = replay.inputs;
                self.thin_out();
                return Some(batch * ABREAST + index);
            }
        }
        None
    }

    fn common_steps(&self, candidate: &[Held]) -> usize {
        self.inputs.iter().zip(candidate).take_while(|(old, new)| old == new).count()
    }

    fn resume(&self, candidate: &[Held]) -> Replay {
        let common = self.common_steps(candidate);
        let nearest = self.checkpoints.iter().rfind(|it| it.steps < common);
        let at = nearest.unwrap_or(&self.checkpoints[0]).fork();
        Replay { inputs: candidate[..at.steps].to_vec(), at, checkpoints: Vec::new(), steps: 0 }
    }

    fn thin_out(&mut self) {
        if self.checkpoints.len() > 2 * CHECKPOINTS {
            let mut keeps = [true, false].into_iter().cycle();
            self.checkpoints.retain(|_| keeps.next() == Some(true));
        }
    }
}

impl Checkpoint {
    fn fork(&self) -> Self {
        Self { steps: self.steps, walker: self.walker.fork(), missing: self.missing.clone() }
    }
}

impl Replay {
    /// Plays the rest of the candidate, and stops as soon as the aim is met.
    fn meets(&mut self, game: &Game, aim: &Aim, candidate: &[Held]) -> bool {
        let spacing = (candidate.len() / CHECKPOINTS).max(16);
        let last = candidate.last().copied().unwrap_or_default();
        let grace = match aim {
            Aim::Trouble(Trouble::Hang) => SHORT_HANG + GRACE,
            Aim::Trouble(Trouble::Over(_)) | Aim::Frame(_) => 0,
            Aim::Trouble(_) | Aim::Reach(_) => GRACE,
        };
        let rest = candidate[self.at.steps..].iter().copied();
        for wanted in rest.chain(std::iter::repeat_n(last, grace)) {
            if self.at.walker.state.is_over {
                break;
            }
            let step = self.at.walker.step(game, wanted);
            self.inputs.push(step.held);
            (self.at.steps, self.steps) = (self.at.steps + 1, self.steps + 1);
            let silence = self.at.walker.state.silence;
            match aim {
                Aim::Trouble(Trouble::Hang) => {
                    let is_past = self.at.steps >= candidate.len();
                    if is_past && silence.has_listened && silence.steps as usize >= SHORT_HANG {
                        self.inputs.truncate(self.at.steps + 1 - silence.steps as usize);
                        self.checkpoints.retain(|it| it.steps < self.inputs.len());
                        return true;
                    }
                }
                Aim::Trouble(trouble) if step.troubles.contains(trouble) => return true,
                Aim::Reach(_) => {
                    Mark::all_in(&step.trail).for_each(|mark| _ = self.at.missing.remove(&mark));
                    if self.at.missing.is_empty() {
                        return true;
                    }
                }
                Aim::Trouble(_) | Aim::Frame(_) => {}
            }
            if self.at.steps.is_multiple_of(spacing) {
                self.checkpoints.push(self.at.fork());
            }
        }
        match aim {
            Aim::Frame(cycles) => self.at.walker.costs().of(Limit::FrameCycles) >= *cycles,
            Aim::Trouble(over @ Trouble::Over(_)) => {
                self.at.walker.costs().troubles(game).any(|trouble| trouble == *over)
            }
            Aim::Trouble(_) | Aim::Reach(_) => false,
        }
    }
}
