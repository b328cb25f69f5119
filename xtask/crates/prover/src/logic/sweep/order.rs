//! Chooses which variables change most often, so that the fewest gates are evaluated again.
//!
//! The counter has fast, middle and slow digits. A gate that reads no middle digit goes through the
//! same values each time the fast ones go round, so those are kept in a *column*. That makes a
//! look-up in a table of a byte or two nearly free.

use std::collections::BTreeMap;

use super::LANE_VARIABLES;

/// The most fast digits, and the most middle ones.
const GROUP: usize = 8;
/// A sweep of fewer gates times blocks is over before a search for a better order would be.
const WORTH_SEARCHING: u64 = 4_000_000;
/// How many supports the search for a better order may weigh, in all.
const MAX_SEARCH: usize = 4_000_000;

#[derive(Clone)]
pub(super) struct Order {
    /// The counter's digits, fastest first, and then the variables of the lanes.
    pub variables: Vec<usize>,
    pub digits: usize,
    pub fast: usize,
    pub middle: usize,
}

/// How often a gate's value changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Pace {
    /// The fastest digit that it depends on, or one past the slowest.
    pub digit: usize,
    pub suits_a_column: bool,
}

/// Each set of variables that some gates depend on, and how many do.
type Supports = [(u64, u64)];

impl Order {
    pub fn cheapest(supports: &[u64], variables: usize) -> Self {
        let mut counted = BTreeMap::new();
        supports.iter().for_each(|support| *counted.entry(*support).or_default() += 1);
        let counted: Vec<(u64, u64)> = counted.into_iter().collect();
        let greedy = Self::greedy(&counted, variables);
        if (supports.len() as u64) << greedy.digits < WORTH_SEARCHING {
            return greedy;
        }
        let by_bytes = Self::by_bytes(variables).min_by_key(|order| order.cost(&counted));
        let starts = [greedy].into_iter().chain(by_bytes).map(|order| order.improved(&counted));
        starts.min_by_key(|order| order.cost(&counted)).expect("there is the greedy order")
    }

    pub fn without_digits(variables: Vec<usize>) -> Self {
        Self { variables, digits: 0, fast: 0, middle: 0 }
    }

    /// The variable for each bit of an assignment's position, from the lowest.
    pub fn by_position(&self) -> impl Iterator<Item = usize> {
        let (digits, lanes) = self.variables.split_at(self.digits);
        lanes.iter().chain(digits).copied()
    }

    pub fn pace(&self, support: u64) -> Pace {
        let reads = |variable: &usize| support >> variable & 1 == 1;
        let digits = &self.variables[..self.digits];
        let digit = digits.iter().position(reads).unwrap_or(digits.len());
        let middle = &digits[self.fast..][..self.middle];
        Pace { digit, suits_a_column: digit < self.fast && !middle.iter().any(reads) }
    }

    fn new(variables: Vec<usize>) -> Self {
        let digits = variables.len().saturating_sub(LANE_VARIABLES);
        let fast = GROUP.min(digits / 2);
        Self { variables, digits, fast, middle: GROUP.min(digits - fast) }
    }

    /// Each digit is the variable with the fewest gates that no faster digit has already.
    fn greedy(supports: &Supports, variables: usize) -> Self {
        let (mut order, mut left): (Vec<_>, _) = ((0..variables).collect(), supports.to_vec());
        for digit in 0..variables.saturating_sub(LANE_VARIABLES) {
            let gates = |variable: usize| -> u64 {
                left.iter().map(|(support, gates)| (support >> variable & 1) * gates).sum()
            };
            order[digit..].sort_by_cached_key(|variable| gates(*variable));
            left.retain(|(support, _)| support >> order[digit] & 1 == 0);
        }
        Self::new(order)
    }

    /// Any two runs of variables as the fast and the middle digits. No single swap leads to these.
    fn by_bytes(variables: usize) -> impl Iterator<Item = Self> {
        let runs = variables.div_ceil(GROUP);
        let pairs = (0..runs).flat_map(move |fast| (0..runs).map(move |middle| (fast, middle)));
        pairs.filter(|(fast, middle)| fast != middle).flat_map(move |(fast, middle)| {
            [false, true].map(|downwards| {
                let mut order: Vec<usize> = (0..variables).collect();
                if downwards {
                    order.reverse();
                }
                order
                    .sort_by_key(|variable| (variable / GROUP != fast, variable / GROUP != middle));
                Self::new(order)
            })
        })
    }

    /// Swaps pairs of variables for as long as that helps.
    fn improved(mut self, supports: &Supports) -> Self {
        let (digits, all) = (self.digits, self.variables.len());
        let pairs = (0..digits).flat_map(|digit| (digit + 1..all).map(move |other| (digit, other)));
        let (mut cost, mut failures, round) = (self.cost(supports), 0, pairs.clone().count());
        for (digit, other) in pairs.cycle().take(MAX_SEARCH / supports.len()) {
            self.variables.swap(digit, other);
            let swapped = self.cost(supports);
            if swapped < cost {
                (cost, failures) = (swapped, 0);
                continue;
            }
            self.variables.swap(digit, other);
            failures += 1;
            if failures == round {
                break;
            }
        }
        self
    }

    /// Evaluations of one gate on one block.
    fn cost(&self, supports: &Supports) -> u64 {
        let each = supports.iter().map(|(support, gates)| {
            let pace = self.pace(*support);
            let saved = if pace.suits_a_column { self.middle } else { 0 };
            gates << (self.digits - pace.digit - saved)
        });
        each.sum()
    }
}
