//! The plays that go on and on, since much of a game comes only with time.

use std::collections::VecDeque;

use fastrand::Rng;

use crate::route::Spot;

/// They are few, so that each gets far.
const MAX_WANDERERS: usize = 6;

/// Where each has got to. They take turns from the front.
#[derive(Default)]
pub(crate) struct Wanderers(VecDeque<Spot>);

impl Wanderers {
    /// One has had its turn.
    pub fn queue(&mut self, spot: Spot) {
        self.0.push_back(spot);
        self.thin_out();
    }

    /// A new one begins on new ground.
    pub fn hurry(&mut self, spot: Spot) {
        self.0.push_front(spot);
        self.thin_out();
    }

    /// The oldest play has every other turn. With none, a new one should begin.
    pub fn take(&mut self, rng: &mut Rng) -> Option<Spot> {
        let index = match rng.u8(..8) {
            0 => return None,
            1..4 => 0,
            _ => self.oldest()?,
        };
        self.0.remove(index)
    }

    fn oldest(&self) -> Option<usize> {
        (0..self.0.len()).max_by_key(|index| self.0[*index].depth)
    }

    fn thin_out(&mut self) {
        if self.0.len() > MAX_WANDERERS {
            let is_last_the_oldest = self.oldest() == Some(MAX_WANDERERS);
            self.0.remove(MAX_WANDERERS - usize::from(is_last_the_oldest));
        }
    }
}
