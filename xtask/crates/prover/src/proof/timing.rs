//! The best, mean and worst cycles of a routine that is proved.

use std::ops::RangeInclusive;

use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::prover::{FEW_VARIABLES, Prover, Stop};
use crate::concrete::{Call, Ending};
use crate::logic::{Allowance, Answer, Bit, Effort, Model, Sweep, constant};
use crate::symbolic::Counter;
use crate::{Cycles, Inputs, Obstacle, Pass, Proof};

/// A mean that nobody asked for may take diagrams of this many nodes,
const SPARE_NODES: usize = 60_000;
/// or a sweep of this many variables, if that is quick.
const SPARE_VARIABLES: usize = 26;

/// What is known of the part of a [`Counter`] that varies.
pub(super) struct Timing {
    /// Assignments that make it least and most.
    pub extremes: Option<[Model; 2]>,
    pub mean: Option<f64>,
}

/// Cycles that the emulator has yet to confirm, with calls that take the best and the worst.
pub(super) struct Claim {
    pub cycles: Cycles,
    pub calls: Option<[Call; 2]>,
}

impl Prover<'_> {
    pub fn time(&mut self, requires: Bit, assumed: Bit, cycles: &Counter) -> Timing {
        let always = self.graph.and(assumed, requires);
        let variables = self.solver.support(&[&cycles.extra[..], &[always]].concat()).len();
        if variables <= FEW_VARIABLES
            && let Some(sweep) = self.solver.plan(always, &[Bit::FALSE], &cycles.extra)
        {
            return self.time_by(&sweep);
        }
        let mut extremes = self.extremes(Allowance::QUICK, always, cycles);
        let mut mean = self.mean_by_diagram(always, cycles, SPARE_NODES);
        let needs_mean = mean.is_none() && self.contract.needs_mean;
        if extremes.is_some() && !needs_mean && (mean.is_some() || variables > SPARE_VARIABLES) {
            return Timing { extremes, mean };
        }
        let sweep = match self.apart_from_undeclared(always, &cycles.extra) {
            Some(number) => self.solver.plan(requires, &[Bit::FALSE], &number),
            None => self.solver.plan(always, &[Bit::FALSE], &cycles.extra),
        };
        let cost = sweep.as_ref().map_or(u64::MAX, Sweep::cost);
        let is_quick = cost <= Allowance::QUICK.evaluations * 2;
        let allowance = Allowance::before_sweep(cost);
        if !is_quick && needs_mean {
            mean = self.mean_by_diagram(always, cycles, allowance.nodes);
        }
        let lacks_mean = needs_mean && mean.is_none();
        if !(is_quick || lacks_mean && sweep.is_some()) {
            extremes = extremes.or_else(|| self.extremes(allowance, always, cycles));
        }
        match sweep {
            Some(sweep) if is_quick || lacks_mean || extremes.is_none() => self.time_by(&sweep),
            _ => Timing { extremes, mean },
        }
    }

    /// Turns the assignments of `timing` into plain calls.
    pub fn extreme_calls(&mut self, always: Bit, counter: &Counter, timing: Timing) -> Claim {
        let Counter { base, extra, most_extra } = counter;
        let mean = timing.mean.map(|mean| *base as f64 + mean);
        let Some(models) = timing.extremes else {
            let cycles = Cycles { best: *base, worst: base + most_extra, mean, are_exact: false };
            return Claim { cycles, calls: None };
        };
        let [(best, fastest), (worst, slowest)] = models.map(|model| {
            let value = self.solver.number(&model, extra);
            let takes_it = self.graph.equal(extra, &constant::<{ Counter::BITS }>(value));
            (base + value, self.plainest(vec![always, takes_it], model))
        });
        Claim {
            cycles: Cycles { best, worst, mean, are_exact: true },
            calls: Some([fastest, slowest]),
        }
    }

    /// Makes a proof of a claim, if the emulator agrees with it.
    pub fn proof(
        &mut self,
        Claim { cycles, calls }: Claim,
        stack_bytes: u32,
        stack_pointers: Option<RangeInclusive<u8>>,
    ) -> Result<Proof, Stop> {
        let (mut worst_inputs, mut worst_undeclared) = (Inputs::default(), Vec::new());
        if let Some(calls) = calls {
            let endings = [cycles.best, cycles.worst].map(|cycles| Ending::Passed { cycles });
            if calls.iter().zip(&endings).any(|(call, ending)| self.runner.replay(call) != *ending)
            {
                return Err(Stop::Stuck(Obstacle::NotConfirmed));
            }
            worst_inputs = self.runner.inputs(&calls[1]);
            worst_undeclared = self.runner.undeclared_that_matters(&calls[1], &endings[1]);
        }
        let data_in_stack_page = None;
        Ok(Proof {
            stack_bytes,
            cycles,
            worst_inputs,
            worst_undeclared,
            stack_pointers,
            data_in_stack_page,
        })
    }

    fn time_by(&mut self, sweep: &Sweep) -> Timing {
        let (tally, usual) = (self.solver.run(sweep, Pass::Timing), self.usual_model());
        let model = |(_, position)| {
            let mut model = usual.clone();
            model.grant(self.graph, &sweep.assignment(position));
            model
        };
        Timing {
            extremes: tally.least.zip(tally.most).map(|(least, most)| [least, most].map(model)),
            mean: Some(mean(tally.total.into(), &tally.given.into())),
        }
    }

    fn mean_by_diagram(&mut self, always: Bit, cycles: &Counter, nodes: usize) -> Option<f64> {
        if cycles.most_extra == 0 {
            return Some(0.0);
        }
        let digits = cycles.extra.iter().map(|digit| self.graph.and(always, *digit));
        let conditions: Vec<Bit> = digits.chain([always]).collect();
        let variables = Vec::from_iter(self.solver.support(&conditions));
        let nodes = nodes.min(self.limits.counting_nodes);
        let mut counts = self.solver.count(&conditions, &variables, nodes)?;
        let calls = counts.pop()?;
        Some(mean(
            counts.into_iter().enumerate().map(|(digit, count)| count << digit).sum(),
            &calls,
        ))
    }

    fn extremes(&mut self, within: Allowance, always: Bit, cycles: &Counter) -> Option<[Model; 2]> {
        self.solver.allow(within);
        let both = self
            .extreme(always, cycles, false)
            .and_then(|least| Some([least, self.extreme(always, cycles, true)?]));
        self.solver.lift_allowance();
        both
    }

    fn extreme(&mut self, always: Bit, cycles: &Counter, most: bool) -> Option<Model> {
        // The longest and shortest ways through the code can usually be taken.
        let bound = if most { cycles.most_extra } else { 0 };
        let at_bound = self.graph.equal(&cycles.extra, &constant::<{ Counter::BITS }>(bound));
        if let Answer::Yes(model) = self.solver.satisfy(&[always, at_bound], Effort::Brief) {
            return Some(model);
        }
        let mut conditions = vec![always];
        let Answer::Yes(mut model) = self.solver.satisfy(&conditions, Effort::Full) else {
            return None;
        };
        let mut digits = cycles.extra.iter().rev().filter(|bit| bit.known().is_none());
        digits
            .all(|bit| {
                self.solver.prefer(&mut conditions, &mut model, &[bit.is(most)], Effort::Full)
            })
            .then_some(model)
    }
}

/// The same whichever engine gave the two counts, however large they are.
pub(super) fn mean(total: BigUint, calls: &BigUint) -> f64 {
    const FRACTION_BITS: i32 = 32;
    let scaled = (total << FRACTION_BITS) / calls.max(&BigUint::from(1_u8));
    scaled.to_f64().unwrap_or(f64::INFINITY) / 2_f64.powi(FRACTION_BITS)
}
