//! Sharing the effort by what it has lately yielded.
//!
//! Each class of features has a fixed worth, which is split evenly among its families that still
//! grow, and each family's part among the jobs that added to it. So what any job finds in passing,
//! such as the values of a clock, earns next to nothing, and a maze that only one kind of job gets
//! further in earns that kind much.

use crate::feature::Class;

/// What is older than this many steps, or than an eighth of the search, counts for about a third.
const MEMORY: u64 = 10_000;
/// A record starts as if this many steps had yielded nothing.
const DOUBT: f64 = 600.0;

/// The recent past of one way to spend steps.
#[derive(Default, Clone, Copy)]
pub(crate) struct Record {
    jobs: f64,
    steps: f64,
    earned: f64,
}

impl Record {
    pub fn add(&mut self, steps: u64, earned: f64) {
        self.jobs += 1.0;
        self.steps += steps as f64;
        self.earned += earned;
    }

    /// Something new is likely to lead to more, whoever found it.
    pub fn hope_for(&mut self, earned: f64) {
        self.earned += earned / 3.0;
    }

    pub fn fade(&mut self, kept: f64) {
        [&mut self.jobs, &mut self.steps, &mut self.earned].into_iter().for_each(|it| *it *= kept);
    }

    /// What a step earns.
    pub fn rate(self) -> f64 {
        self.earned / (self.steps + DOUBT)
    }

    /// The steps of a usual job.
    pub fn job_steps(self) -> f64 {
        (self.steps + DOUBT) / (self.jobs + 1.0)
    }
}

/// How much of the past still counts after a round of `steps`, which brought the search to `total`.
pub(crate) fn kept_after(steps: u64, total: u64) -> f64 {
    let memory = MEMORY.max(total / 8) as f64;
    memory / (memory + steps as f64)
}

/// What new instructions and branch directions earn besides, however many were found before them.
pub(crate) fn earnings_of_code(marks: usize) -> f64 {
    let marks = marks as f64;
    marks.sqrt() / 2.0 * marks / (marks + 30.0)
}

/// What `new` cells earn in a family that has lately got `growth` in all, these included, when
/// `growing` families of its class do.
pub(crate) fn earnings(class: Class, new: f64, growth: f64, growing: f64) -> f64 {
    class.worth() * new / (growth + 2.0) / (growing + 1.0)
}
