//! What is held on all the devices, and which buttons are worth pressing.

use std::collections::BTreeMap;

use fastrand::Rng;
use retro_machines::{Device, Input};
use rustc_hash::FxHashMap;

use crate::Mark;

const BUTTONS: usize = 56;
/// Where each device's bits begin, and how many it has.
const FIELDS: [(u32, u32); Device::ALL.len()] = [(0, 8), (8, 8), (16, 40)];
const SELECT_AND_START: u64 = 0x0C;
const START: u64 = 0x08;
const SECOND_PAD: u64 = 0xFF00;
/// No pad gives up with down, or left with right. Caps with space is BREAK.
const NEVER_TOGETHER: [u64; 5] = [0x30, 0xC0, 0x3000, 0xC000, (1 | 1 << 35) << 16];

/// A set of buttons and keys.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Held(u64);

impl Held {
    pub const NOTHING: Self = Self(0);

    /// What is held on one device.
    pub fn on(self, device: Device) -> Input {
        let (first, count) = FIELDS[device as usize];
        device.holding(self.0 >> first & ((1 << count) - 1))
    }

    /// The same, but for that input's device.
    #[must_use]
    pub fn with(self, input: Input) -> Self {
        let (first, count) = FIELDS[input.device() as usize];
        Self(self.0 & !(((1 << count) - 1) << first) | input.bits() << first)
    }

    pub(crate) fn of_polled(polled: [u64; Device::ALL.len()]) -> Self {
        let inputs = Device::ALL.into_iter().zip(polled).map(|(device, bits)| device.holding(bits));
        inputs.fold(Self::NOTHING, Self::with)
    }

    /// Each of them by itself.
    pub fn each(self) -> impl Iterator<Item = Self> {
        (0..BUTTONS).map(|bit| Self(1 << bit)).filter(move |one| self.0 & one.0 != 0)
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Adds `other`, and lets go of whatever cannot be held with it.
    pub(crate) fn pressing(self, other: Self) -> Self {
        let clashes = NEVER_TOGETHER.into_iter().filter(|pair| pair & other.0 != 0);
        Self(clashes.fold(self.0, |held, pair| held & !pair) | other.0)
    }

    pub(crate) fn toggling(self, one: Self) -> Self {
        if self.0 & one.0 == 0 { self.pressing(one) } else { self.without(one) }
    }

    /// A number below 64.
    pub(crate) fn digest(self) -> u64 {
        self.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 58
    }

    fn index(self) -> usize {
        self.0.trailing_zeros() as usize
    }
}

/// What is known of the buttons that a program reads.
#[derive(Default)]
pub(crate) struct Controls {
    pub polled: Held,
    /// How often each button has been seen to make a difference to each byte.
    influence: BTreeMap<(usize, u16), u32>,
    /// For each piece of code, the buttons that have reached it where most others did not.
    keys_to: FxHashMap<Mark, Held>,
    /// For each button, the most of its influences, leaving out the bytes that mean nothing.
    effects: Vec<u32>,
    /// Those that have made any difference, if only as one of a whole keyboard.
    heeded: Held,
}

impl Controls {
    pub fn credit(&mut self, button: Held, address: u16) {
        *self.influence.entry((button.index(), address)).or_default() += 1;
    }

    pub fn credit_with_code(&mut self, button: Held, mark: Mark) {
        let keys = self.keys_to.entry(mark).or_default();
        *keys = keys.union(button);
    }

    pub fn review(&mut self, is_meaningful: impl Fn(u16) -> bool) {
        let mut influencers = FxHashMap::<_, u32>::default();
        self.influence.keys().for_each(|(_, at)| *influencers.entry(*at).or_default() += 1);
        (self.effects, self.heeded) = (vec![0; BUTTONS], Held::NOTHING);
        for (&(button, address), &times) in self.influence.iter().filter(|it| is_meaningful(it.0.1))
        {
            // What a whole keyboard changes is likely to be a copy of the last key.
            let effect = times * 64 / influencers[&address].saturating_sub(3).max(1).pow(2);
            self.effects[button] = effect.max(self.effects[button]);
            self.heeded = self.heeded.union(Held(1 << button));
        }
        // A button with code of its own matters, however seldom that runs.
        let least = self.effects.iter().copied().fold(64, u32::max) / 8;
        let few = self.keys_to.values().filter(|keys| keys.each().count() <= 2);
        for button in few.fold(Held::NOTHING, |all, keys| all.union(*keys)).each() {
            self.effects[button.index()] = least.max(self.effects[button.index()]);
        }
    }

    fn effect_of(&self, button: Held) -> u32 {
        self.effects.get(button.index()).copied().unwrap_or(0)
    }

    pub fn heeded(&self) -> Held {
        self.heeded.union(self.effective())
    }

    /// Those that do much, or something of their own.
    pub fn effective(&self) -> Held {
        let most = self.effects.iter().copied().fold(0, u32::max);
        let effective = self.polled.each().filter(|one| self.effect_of(*one) > most / 24);
        effective.fold(Held::NOTHING, Held::union)
    }

    /// One button, and most often one that does something.
    pub fn draw(&self, rng: &mut Rng) -> Held {
        let most = self.effects.iter().copied().fold(1, u32::max);
        let idle_share = 120 / self.polled.0.count_ones().max(8);
        let weight = |one: Held| {
            let effects = self.effect_of(one);
            let weight = if effects == 0 {
                idle_share
            } else {
                (idle_share + 800 * effects / most).min(160)
            };
            // Start pauses most games, and most of those that read a second pad ignore it.
            let is_unlikely =
                one.0 & SELECT_AND_START != 0 || one.0 & SECOND_PAD != 0 && effects == 0;
            u64::from(if is_unlikely { 1 + weight / 6 } else { weight })
        };
        weighted(rng, self.polled.each().map(|one| (one, weight(one)))).unwrap_or_default()
    }

    /// One that may leave a menu or a pause.
    pub fn draw_for_a_menu(&self, rng: &mut Rng) -> Held {
        if self.polled.0 & START != 0 && rng.bool() { Held(START) } else { self.draw_blindly(rng) }
    }

    /// Any that is read, all being as likely.
    pub fn draw_blindly(&self, rng: &mut Rng) -> Held {
        weighted(rng, self.polled.each().map(|one| (one, 1))).unwrap_or_default()
    }
}

/// One of the choices, each as likely as its weight says.
pub(crate) fn weighted<T>(rng: &mut Rng, choices: impl Iterator<Item = (T, u64)>) -> Option<T> {
    let (mut chosen, mut total) = (None, 0);
    for (choice, weight) in choices.filter(|(_, weight)| *weight > 0) {
        total += weight;
        if rng.u64(..total) < weight {
            chosen = Some(choice);
        }
    }
    chosen
}

/// The same, for weights that are not whole.
pub(crate) fn by_share<T>(rng: &mut Rng, choices: impl Iterator<Item = (T, f64)>) -> Option<T> {
    weighted(rng, choices.map(|(choice, share)| (choice, (share * 1e12) as u64)))
}

/// A position in a list. The library's own draw of a `usize` differs from one computer to another.
pub(crate) fn below(rng: &mut Rng, length: usize) -> usize {
    rng.u32(..length as u32) as usize
}

pub(crate) fn shuffle<T>(rng: &mut Rng, items: &mut [T]) {
    (1..items.len()).for_each(|index| items.swap(index, below(rng, index + 1)));
}

/// A number from 1 to `most`, where each power of two is as likely as the next.
pub(crate) fn up_to(rng: &mut Rng, most: u32) -> u32 {
    let scale = 1 << rng.u32(..=most.ilog2());
    rng.u32(scale..2 * scale).min(most)
}
