//! Making up input in the ways that people play.
//!
//! Lengths are in *polls*, the steps in which the program looks at its buttons, so that a slow
//! program is played as well as a quick one.

use std::collections::VecDeque;
use std::ops::Range;

use fastrand::Rng;

use crate::Held;
use crate::controls::{Controls, below, up_to};
use crate::route::{joined, segments};

/// The input of one try.
pub(crate) struct Moves {
    /// What comes first, one for each step.
    opening: VecDeque<Held>,
    /// What comes next, each for so many polls.
    turns: VecDeque<(Held, u32)>,
    style: Style,
    /// A try keeps to a few buttons, so that one that undoes progress is often left out.
    buttons: Vec<Held>,
    longest: u32,
    held: Held,
    polls_left: u32,
    /// Buttons that are tapped all the while, and for how many polls they are down and up.
    trigger: Option<(Held, u32)>,
    polls: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// One button at a time.
    Steer,
    /// One button at a time, with none between.
    Tap,
    /// One button changes at a time.
    Combine,
    Idle,
}

impl Moves {
    /// These inputs, and then none.
    pub fn exactly(inputs: impl Into<VecDeque<Held>>) -> Self {
        Self {
            opening: inputs.into(),
            turns: VecDeque::new(),
            style: Style::Idle,
            buttons: Vec::new(),
            longest: 1,
            held: Held::NOTHING,
            polls_left: 0,
            trigger: None,
            polls: 0,
        }
    }

    pub fn holding(held: Held) -> Self {
        Self { held, polls_left: u32::MAX, ..Self::exactly([]) }
    }

    /// Each for so many polls, and then none.
    pub fn in_turn(turns: impl IntoIterator<Item = (Held, u32)>) -> Self {
        Self { turns: turns.into_iter().filter(|it| it.1 > 0).collect(), ..Self::exactly([]) }
    }

    /// Goes on from `held`.
    pub fn random(held: Held, controls: &Controls, rng: &mut Rng) -> Self {
        let style = match rng.u8(..32) {
            0 => Style::Idle,
            1..6 => Style::Tap,
            6..20 => Style::Steer,
            _ => Style::Combine,
        };
        let buttons = (0..rng.u8(2..=8)).map(|_| controls.draw(rng)).collect();
        let longest = if style == Style::Tap { 2 << rng.u8(..3) } else { 8 << rng.u8(..5) };
        let trigger = (rng.u8(..4) == 0).then(|| {
            let buttons = (0..1 + rng.u8(..6) / 3).map(|_| controls.draw(rng));
            (buttons.fold(Held::NOTHING, Held::pressing), 1 << (rng.u8(..7) / 3))
        });
        let polls_left = if rng.u8(..4) == 0 { up_to(rng, longest) } else { 0 };
        Self { style, buttons, longest, held, polls_left, trigger, ..Self::exactly([]) }
    }

    #[must_use]
    pub fn opening_with(self, inputs: Vec<Held>) -> Self {
        Self { held: inputs.last().copied().unwrap_or(self.held), opening: inputs.into(), ..self }
    }

    pub fn is_opening(&self) -> bool {
        !self.opening.is_empty() || !self.turns.is_empty()
    }

    pub fn next(&mut self, rng: &mut Rng) -> Held {
        if let Some(held) = self.opening.pop_front().or(self.turns.front().map(|it| it.0)) {
            return held;
        }
        if self.polls_left == 0 {
            self.change(rng);
        }
        match self.trigger {
            Some((buttons, polls)) if (self.polls / polls).is_multiple_of(2) => {
                buttons.each().fold(self.held, Held::pressing)
            }
            Some((buttons, _)) => self.held.without(buttons),
            None => self.held,
        }
    }

    /// The program has looked at what [`Self::next`] gave.
    pub fn note_poll(&mut self) {
        if let Some((_, polls)) = self.turns.front_mut() {
            *polls -= 1;
            self.turns.pop_front_if(|(_, polls)| *polls == 0);
        } else {
            self.polls_left = self.polls_left.saturating_sub(1);
            self.polls += 1;
        }
    }

    fn change(&mut self, rng: &mut Rng) {
        self.held = match self.style {
            Style::Idle => Held::NOTHING,
            Style::Tap if self.held != Held::NOTHING => Held::NOTHING,
            Style::Steer if rng.u8(..8) == 0 => Held::NOTHING,
            Style::Tap | Style::Steer => self.buttons[below(rng, self.buttons.len())],
            Style::Combine => {
                let held = self.held.toggling(self.buttons[below(rng, self.buttons.len())]);
                let extra = held.each().nth(below(rng, 3)).filter(|_| held.each().count() > 3);
                held.without(extra.unwrap_or_default())
            }
        };
        self.polls_left =
            if rng.bool() { up_to(rng, self.longest) } else { rng.u32(1..=self.longest) };
    }
}

/// With no thought for what the buttons do: up to three at once, for up to half a second.
pub(crate) fn mashed(steps: usize, controls: &Controls, rng: &mut Rng) -> Vec<Held> {
    let mut inputs = Vec::new();
    while inputs.len() < steps {
        let buttons = (0..rng.u8(..=3)).map(|_| controls.draw_blindly(rng));
        let held = buttons.fold(Held::NOTHING, Held::pressing);
        inputs.extend(std::iter::repeat_n(held, rng.u8(1..=30).into()));
    }
    inputs.truncate(steps);
    inputs
}

/// The same play, done a little differently.
pub(crate) fn varied(inputs: &[Held], controls: &Controls, rng: &mut Rng) -> Vec<Held> {
    let mut parts = segments(inputs);
    for _ in 0..up_to(rng, 3) {
        if parts.is_empty() {
            break;
        }
        let (at, button) = (below(rng, parts.len()), controls.draw(rng));
        let (held, length) = parts[at];
        match rng.u8(..12) {
            8 | 9 => {
                let before = below(rng, length + 1);
                let tap = [(held, before), (held.toggling(button), up_to(rng, 8) as usize)];
                parts.splice(at..=at, tap.into_iter().chain([(held, length - before)]));
            }
            10 if parts.len() > 1 => {
                let later = parts.get(at + 1).map_or(Held::NOTHING, |it| it.0);
                parts[at].0 = later;
            }
            11 => parts[at].1 = if rng.bool() { length + 1 } else { length.saturating_sub(1) },
            0 | 1 => parts[at].0 = button,
            2 => parts[at].0 = held.toggling(button),
            3 => parts[at].1 = length + up_to(rng, 16) as usize,
            4 => parts[at].1 = length.saturating_sub(up_to(rng, 16) as usize),
            5 => parts.insert(at, (button, up_to(rng, 16) as usize)),
            6 => parts[at..].iter_mut().for_each(|part| part.0 = part.0.pressing(button)),
            _ => parts[at..].iter_mut().for_each(|part| part.1 = part.1.div_ceil(2)),
        }
    }
    joined(&parts)
}

/// The end of a play, over and over, for what worked once may work again.
pub(crate) fn repeated(inputs: &[Held], rng: &mut Rng) -> Vec<Held> {
    let parts = segments(inputs);
    let pattern = joined(&parts[parts.len().saturating_sub(2 * up_to(rng, 3) as usize)..]);
    pattern.iter().copied().cycle().take(pattern.len() + up_to(rng, 64) as usize).collect()
}

/// Each press of a button, as the button and the steps for which it is down, in order.
pub(crate) fn presses(inputs: &[Held]) -> Vec<(Held, Range<usize>)> {
    let befores = [Held::NOTHING].into_iter().chain(inputs.iter().copied());
    let onsets = inputs.iter().zip(befores).enumerate();
    let onsets =
        onsets.flat_map(|(at, (now, before))| now.without(before).each().map(move |it| (it, at)));
    let press = |(button, at): (Held, usize)| {
        let length = inputs[at..].iter().take_while(|held| held.union(button) == **held).count();
        (button, at..at + length)
    };
    onsets.map(press).collect()
}
