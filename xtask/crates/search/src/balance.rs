//! Sharing the effort between playing on and searching closely.
//!
//! Most of a large game is reached by merely staying in it, and the rest only by a close search.
//! Each gets steps in proportion to the code that it has lately found with them.

const LEAST_PERCENT: u64 = 12;
const MOST_PERCENT: u64 = 80;
/// What is older than this many steps, or than a quarter of the search, counts for half.
const MEMORY: u64 = 12_000;
/// About how long a job of each kind takes.
const USUAL_STEPS: [u64; 2] = [500, 900];

/// Each pair has the close search first.
#[derive(Default)]
pub(crate) struct Balance {
    steps: [u64; 2],
    gains: [u64; 2],
    planned: [u64; 2],
}

impl Balance {
    /// Whether the next job is to play on.
    pub fn plays_on(&mut self) -> bool {
        let [closely, onward] =
            [0, 1].map(|it| (1 + self.gains[it]) * 1_000_000 / (1000 + self.steps[it]));
        let is_barren = self.gains[1] == 0 && self.steps[1] > 0;
        let percent = if is_barren { 0 } else { 100 * onward / (closely + onward).max(1) };
        let spent = [0, 1].map(|it| self.steps[it] + self.planned[it]);
        let plays_on =
            100 * spent[1] < percent.clamp(LEAST_PERCENT, MOST_PERCENT) * (spent[0] + spent[1]);
        self.planned[usize::from(plays_on)] += USUAL_STEPS[usize::from(plays_on)];
        plays_on
    }

    /// A job took `steps` of the search's `total`, and reached so many new marks.
    pub fn note(&mut self, played_on: bool, (steps, total): (u64, u64), marks: usize) {
        self.planned = [0; 2];
        self.steps[usize::from(played_on)] += steps;
        self.gains[usize::from(played_on)] += marks as u64;
        if self.steps[0] + self.steps[1] > MEMORY.max(total / 4) {
            self.steps.iter_mut().chain(&mut self.gains).for_each(|it| *it /= 2);
        }
    }
}
