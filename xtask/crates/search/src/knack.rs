//! What it takes to get from one value of a group to the next, learnt by trying.

use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::Held;
use crate::controls::{Controls, below, shuffle};
use crate::moves::Moves;

/// An action that has led nowhere this often, and never anywhere, is kept for last.
const CHANCES: u32 = 5;
const CHORDS_AT_A_PLACE: usize = 24;

#[derive(Clone, Default)]
pub(crate) struct Knack {
    pub manner: Manner,
    /// How often each action has been tried, and how often it changed the value.
    history: FxHashMap<Action, (u32, u32)>,
}

/// Lengths are in polls.
#[derive(Clone, Copy)]
pub(crate) struct Manner {
    /// With nothing held, before a press.
    rest: u32,
    hold: u32,
    /// With nothing held, after it.
    coast: u32,
    chords: Chords,
    /// Whether a try goes on through values that are known.
    pub is_patient: bool,
    /// Whether every button is worth a try everywhere, as for a password.
    pub is_thorough: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Chords {
    None,
    /// A button is added to those that are held, or taken from them, as for a jump on the run.
    Toggled,
    Drawn,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    GoOn,
    LetGo,
    Press(Held),
}

impl Default for Manner {
    fn default() -> Self {
        Self {
            rest: 0,
            hold: 20,
            coast: 2,
            chords: Chords::None,
            is_patient: false,
            is_thorough: false,
        }
    }
}

impl Knack {
    /// In another manner, for where the usual one is stuck.
    pub fn varied(&self, rng: &mut Rng) -> Self {
        let mut one_of = |choices: &[u32]| choices[below(rng, choices.len())];
        let manner = Manner {
            rest: one_of(&[0, 0, 1, 1, 6]),
            hold: one_of(&[1, 2, 4, 10, 20, 50]),
            coast: one_of(&[0, 2, 2, 12, 60]),
            is_patient: one_of(&[0, 0, 1]) == 1,
            is_thorough: one_of(&[0, 0, 0, 1]) == 1,
            chords: [Chords::None, Chords::Toggled, Chords::Drawn]
                [one_of(&[0, 0, 0, 1, 2]) as usize],
        };
        Self { manner, ..self.clone() }
    }

    /// What to try where `held` is held, from the back: the promising actions, and the others.
    pub fn actions(&self, held: Held, controls: &Controls, rng: &mut Rng) -> [Vec<Action>; 2] {
        let mut actions: Vec<_> = controls.polled.each().map(Action::Press).collect();
        if self.manner.chords == Chords::Drawn {
            for _ in 0..CHORDS_AT_A_PLACE {
                let buttons = (0..2 + rng.u8(..4) / 3).map(|_| controls.draw(rng));
                let chord = Action::Press(buttons.fold(Held::NOTHING, Held::pressing));
                actions.extend(Some(chord).filter(|chord| !actions.contains(chord)));
            }
        }
        actions.push(Action::LetGo);
        shuffle(rng, &mut actions);
        let history = |action: &Action| self.history.get(action).copied().unwrap_or_default();
        actions.sort_by_key(|action| (history(action).1 > 0, *action == Action::Press(held)));
        // Straight on keeps the script short.
        actions.extend((held != Held::NOTHING).then_some(Action::GoOn));
        let effective = controls.effective();
        let is_promising = |action: &Action| match (action, history(action)) {
            _ if self.manner.is_thorough => true,
            (Action::Press(buttons), (_, 0)) if buttons.without(effective) == *buttons => false,
            (_, (tries, moves)) => tries < CHANCES * (1 + 4 * moves),
        };
        <[_; 2]>::from(actions.into_iter().partition::<Vec<_>, _>(is_promising))
    }

    /// Takes over what a job has learnt, and its manner if that got anywhere.
    pub fn learn(&mut self, from: Self, has_advanced: bool) {
        self.history = from.history;
        if has_advanced {
            self.manner = from.manner;
        }
    }

    pub fn note(&mut self, action: Action, has_moved: bool) {
        let (tries, moves) = self.history.entry(action).or_default();
        *tries += 1;
        *moves += u32::from(has_moved);
    }

    pub fn moves(&self, action: Action, held: Held) -> Moves {
        let Manner { rest, hold, coast, chords, .. } = self.manner;
        let has_moved = self.history.get(&action).is_some_and(|(_, moves)| *moves > 0);
        let is_doubtful = self.manner.is_thorough && !has_moved;
        let (hold, coast) = if is_doubtful { (hold.min(2), coast.min(2)) } else { (hold, coast) };
        let (kept, pressed) = match action {
            Action::GoOn => return Moves::in_turn([(held, hold + coast)]),
            Action::LetGo => return Moves::in_turn([(Held::NOTHING, hold + coast)]),
            Action::Press(button) if chords == Chords::Toggled => (held, held.toggling(button)),
            Action::Press(buttons) => (Held::NOTHING, buttons),
        };
        let is_again = kept == Held::NOTHING && held.without(pressed) != held;
        let rest = if held == kept { 0 } else { rest.max(is_again.into()) };
        Moves::in_turn([(kept, rest), (pressed, hold), (kept, coast)])
    }
}
