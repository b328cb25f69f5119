//! What running some of the inputs adds up to.

use std::ops::RangeInclusive;

use crate::Obstacle;
use crate::concrete::Call;
use crate::symbolic::Footprint;

/// The most bits of undeclared state that one case may fix.
pub(super) const MAX_SUPPOSITIONS: usize = 48;

#[derive(Default)]
pub(super) struct Results {
    pub inputs: u64,
    pub failing: u64,
    pub failure: Option<Call>,
    pub stuck: Option<(Obstacle, Call)>,
    pub fastest: Option<(u64, Call)>,
    pub slowest: Option<(u64, Call)>,
    /// Each case of undeclared state counts by its share of `2^MAX_SUPPOSITIONS`.
    pub total_cycles: u128,
    pub stack_bytes: u32,
    pub stack_pointers: Option<RangeInclusive<u8>>,
    pub footprint: Footprint,
    /// In evaluations of one gate on one vector.
    pub work: u64,
}

impl Results {
    /// Whether no more inputs are worth running.
    pub fn is_stopped(&self) -> bool {
        self.stuck.is_some() || !self.footprint.overwritten.is_empty()
    }

    /// Takes in the results of later inputs.
    pub fn then(mut self, later: Self) -> Self {
        if self.is_stopped() {
            return self;
        }
        self.footprint.add(later.footprint);
        let slowest = later.slowest.into_iter().chain(self.slowest);
        let stack_pointers = self.stack_pointers.into_iter().chain(later.stack_pointers);
        Self {
            inputs: self.inputs + later.inputs,
            failing: self.failing + later.failing,
            failure: self.failure.or(later.failure),
            stuck: later.stuck,
            fastest: self.fastest.into_iter().chain(later.fastest).min_by_key(|it| it.0),
            slowest: slowest.max_by_key(|it| it.0),
            total_cycles: self.total_cycles + later.total_cycles,
            stack_bytes: self.stack_bytes.max(later.stack_bytes),
            stack_pointers: stack_pointers.min_by_key(|range| *range.end()),
            footprint: self.footprint,
            work: self.work + later.work,
        }
    }
}
