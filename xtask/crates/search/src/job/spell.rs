//! Spelling a word that the program looks for among the last presses, a letter at a time.
//!
//! Each press moves the others along, so a right beginning shows only when more presses have
//! followed it. It shows as one more turn of the loop that compares.

use std::collections::{BTreeMap, BTreeSet};

use super::Worker;
use crate::controls::{below, shuffle};
use crate::feature::Group;
use crate::moves::Moves;
use crate::trial::Ending;
use crate::walker::Walker;
use crate::{Held, Mark};

const MAX_LETTERS: usize = 20;
const MAX_WORDS: usize = 8;
/// Enough presses to carry a letter through the program's memory of them.
const REPEATS: usize = 16;
/// So many wipe that memory, and leave a count of presses to 8 or 12 as it was.
const WIPE: usize = 24;
const BUTTONS_OF_TWO_PADS: usize = 16;

/// For how many polls a key is down, and then up.
type Pace = (u32, u32);
/// The Spectrum's ROM needs this to see one key twice.
const SLOW: Pace = (2, 6);

struct Word {
    letters: Vec<Held>,
    /// A branch direction of the loop, and the most times that the word made one step take it.
    way: Mark,
    turns: u32,
    grows_at_its_end: bool,
}

impl Worker<'_> {
    pub(super) fn spell(&mut self) {
        let mut buttons: Vec<_> = self.knowledge.controls.polled.each().collect();
        let is_a_keyboard = buttons.len() > BUTTONS_OF_TWO_PADS;
        let pace =
            if is_a_keyboard { SLOW } else { [(1, 1), (2, 2), SLOW][below(&mut self.rng, 5) % 3] };
        let filler = self.knowledge.controls.draw(&mut self.rng);
        let end = self.tap(&[filler; WIPE], pace);
        if self.last().can_go_on {
            self.rebase(self.last().end.clone(), end);
        }
        let mut words = self.first_letters(&buttons, pace);
        shuffle(&mut self.rng, &mut words);
        for mut word in words.into_iter().take(MAX_WORDS) {
            while word.letters.len() < MAX_LETTERS {
                shuffle(&mut self.rng, &mut buttons);
                if !self.grow(&mut word, &buttons, pace) {
                    // The loop may begin with the latest press.
                    if word.letters.len() > 1 || !word.grows_at_its_end {
                        break;
                    }
                    word.grows_at_its_end = false;
                }
            }
        }
    }

    /// Each button that leads to a look at more of some table, and takes a branch more than any other does.
    fn first_letters(&mut self, buttons: &[Held], pace: Pace) -> Vec<Word> {
        let (mut scores, mut readers) =
            (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for &button in buttons {
            self.tap(&[button; REPEATS], pace);
            for way in self.last().ways() {
                scores.entry(way).or_default().push((button, self.turns(way)));
            }
            for ((group, entry), ..) in &self.last().sightings {
                if let Group::Entry(instruction) = group {
                    readers.entry((*instruction, *entry)).or_default().push(button);
                }
            }
        }
        let only_readers = readers.into_values().filter(|it| it.len() == 1).flatten();
        let mut letters: BTreeSet<_> = only_readers.collect();
        // The loop's last branch is the one that is most surely its own.
        let leaders =
            scores.into_iter().rev().filter_map(|(way, scores)| Some((way, leader(scores, 0)?)));
        let word = |(way, (letter, turns))| Word {
            letters: vec![letter],
            way,
            turns,
            grows_at_its_end: true,
        };
        leaders.filter(|(_, (letter, _))| letters.remove(letter)).map(word).collect()
    }

    /// Adds the letter that gives more turns than any other, if there is one.
    fn grow(&mut self, word: &mut Word, buttons: &[Held], pace: Pace) -> bool {
        let mut scores = Vec::new();
        for &button in buttons {
            let letters = match word.grows_at_its_end {
                true => [&word.letters[..], &[button; REPEATS]].concat(),
                false => [&[button], &word.letters[..]].concat(),
            };
            self.tap(&letters, pace);
            scores.push((button, self.turns(word.way)));
            if self.turns(word.way) > word.turns {
                break;
            }
        }
        let Some((letter, turns)) = leader(scores, word.turns) else { return false };
        word.letters.insert(if word.grows_at_its_end { word.letters.len() } else { 0 }, letter);
        word.turns = turns;
        true
    }

    /// The try looks for nothing, and ends early only if the program stops listening.
    fn tap(&mut self, letters: &[Held], (down, up): Pace) -> Walker {
        let taps = letters.iter().flat_map(|it| [(Held::NOTHING, up), (*it, down)]);
        self.play(
            Moves::in_turn(taps.chain([(Held::NOTHING, up)])),
            Ending::Seen(Group::Cost, &|_| false),
        )
    }

    /// The most times that one step of the last try took it.
    fn turns(&self, way: Mark) -> u32 {
        let once = self.last().values_of(Group::Code(way)).map(|_| 1);
        once.chain(self.last().values_of(Group::Count(way))).fold(0, u32::max)
    }
}

/// The one with the highest score, if that is at least `least` and no other has it.
fn leader(mut scores: Vec<(Held, u32)>, least: u32) -> Option<(Held, u32)> {
    let best = scores.iter().map(|it| it.1).fold(least, u32::max);
    scores.retain(|it| it.1 == best);
    scores.pop().filter(|_| scores.is_empty())
}
