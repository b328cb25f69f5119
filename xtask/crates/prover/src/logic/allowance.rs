//! A share of the engines' budgets, for questions that have another way to be answered.

/// A node of a diagram takes about as long as this many evaluations of a gate on one vector.
const NODE_COST: u64 = 300;
/// The same for a propagation in the SAT engine.
const PROPAGATION_COST: u64 = 80;

/// What some questions may take between them. It has no room for a sweep.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub evaluations: u64,
    pub propagations: u64,
    pub nodes: usize,
}

impl Allowance {
    /// Too little to notice.
    pub const QUICK: Self = Self::of(40_000_000);
    pub const SHORT: Self = Self::of(100_000_000);
    pub const UNLIMITED: Self = Self::of(u64::MAX);

    /// For each engine, about as long as this many evaluations of a gate on one vector.
    pub const fn of(work: u64) -> Self {
        Self {
            evaluations: work / 2,
            propagations: work / PROPAGATION_COST,
            nodes: (work / NODE_COST) as usize,
        }
    }

    /// What is worth trying before a sweep of this cost, which is sure to succeed and uses every core.
    pub fn before_sweep(cost: u64) -> Self {
        Self { nodes: Self::of(cost / 64).nodes, ..Self::of(cost / 16) }
    }
}
