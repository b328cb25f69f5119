//! Tries every input on the circuit, having first taken undeclared state out of it.
//!
//! Each undeclared bit would double a sweep. So the circuit is given a few *cases* of that state,
//! and the solvers show that no other state makes it fail for a further input.

use std::collections::{BTreeMap, BTreeSet};

use num_bigint::BigUint;

use super::prover::{Prover, notice};
use super::timing::{Timing, mean};
use crate::logic::{Allowance, Answer, Bit, Effort, Model, Solver, Sweep};
use crate::{Count, Pass};

const MAX_CASES: usize = 8;
/// For comparing a circuit with a near copy of itself, which diagrams are no better at.
const COMPARING: Allowance = Allowance { nodes: 0, ..Allowance::of(800_000_000) };

/// A sweep for the usual undeclared state, and what it was made from.
pub(super) struct Plan {
    sweep: Sweep,
    given: Bit,
    assumed: Bit,
    /// One function, written in one or more ways.
    fault: Vec<Bit>,
    number: Vec<Bit>,
}

impl Plan {
    pub fn cost(&self) -> u64 {
        self.sweep.cost()
    }

    /// Only undeclared state for which `assumed` holds can have a say in the number.
    pub fn assuming(self, assumed: Bit) -> Self {
        Self { assumed, ..self }
    }
}

pub(super) struct Census {
    pub fault: Option<Model>,
    /// Not exact if other undeclared state may give more.
    pub faulty_inputs: Count,
    /// `None` if undeclared state may change the number.
    pub timing: Option<Timing>,
}

impl Prover<'_> {
    /// `None` if it would take more than the limits allow. `given` must depend only on inputs.
    pub fn plan(&mut self, given: Bit, fault: &[Bit], number: &[Bit]) -> Option<Plan> {
        let usual = self.usual_model();
        let [usual_fault, usual_number] = [fault, number].map(|bits| self.in_case(bits, &usual));
        let sweep = self.solver.plan(given, &usual_fault, &usual_number)?;
        Some(Plan { sweep, given, assumed: Bit::TRUE, fault: fault.into(), number: number.into() })
    }

    pub fn sweep(&mut self, plan: Plan, pass: Pass) -> Census {
        let Plan { mut sweep, given, assumed, fault, number } = plan;
        let (mut cases, mut is_covered) = self.cases(fault[0]);
        let number = self.apart_from_undeclared(self.graph.and(given, assumed), &number);
        if cases.len() > 1 || number.is_none() {
            let in_any: Vec<_> = fault.iter().map(|way| self.in_any(*way, &cases)).collect();
            match self.solver.plan(given, &in_any, number.as_deref().unwrap_or_default()) {
                Some(wider) => sweep = wider,
                None => (cases, is_covered) = (vec![self.usual_model()], false),
            }
        }
        let graph = self.graph;
        let model = |case: &Model, position| {
            let mut model = case.clone();
            model.grant(graph, &sweep.assignment(position));
            model
        };
        // Which fault comes first is up to the cores, so looking at it must leave no trace.
        let explain = |position| {
            let mut solver = Solver::new(graph, self.limits, &());
            let mut models =
                cases.iter().filter(|_| pass == Pass::Proving).map(|it| model(it, position));
            let model = models.find(|model| solver.evaluate(model, &fault[..1])[0])?;
            let failure = self.runner.clone().failure(self.entry.call(&mut solver, &model));
            Some(notice(self.refuted, failure.ok()??))
        };
        let tally = sweep.run(self.host, pass, explain);
        self.solver.charge(&sweep);
        let faulty = tally.first_fault.and_then(|position| {
            let mut models = cases.iter().map(|case| model(case, position));
            models.find(|model| self.solver.evaluate(model, &fault[..1])[0])
        });
        let unswept = self.entry.input_bits().len() - sweep.variables().len();
        let is_exact = is_covered || tally.faults == tally.given;
        let faulty_inputs = Count::new(BigUint::from(tally.faults) << unswept, is_exact);
        let timing = number.and(tally.least.zip(tally.most)).map(|(least, most)| Timing {
            extremes: Some([least, most].map(|(_, position)| model(&cases[0], position))),
            mean: Some(mean(tally.total.into(), &tally.given.into())),
        });
        Census { fault: faulty, faulty_inputs, timing }
    }

    /// `bits` with the usual undeclared state, if no other changes them while `given` holds.
    pub fn apart_from_undeclared(&mut self, given: Bit, bits: &[Bit]) -> Option<Vec<Bit>> {
        let usual = self.usual_model();
        let plain = self.in_case(bits, &usual);
        let differ = [given, !self.graph.equal(bits, &plain)];
        matches!(self.solver.satisfy_within(COMPARING, &differ, Effort::Full), Answer::No)
            .then_some(plain)
    }

    /// Values of the undeclared state, the usual first, and whether every input that can make
    /// `fault` true does so in one of them.
    fn cases(&mut self, fault: Bit) -> (Vec<Model>, bool) {
        let mut cases = vec![self.usual_model()];
        while cases.len() <= MAX_CASES {
            let beyond = [fault, !self.in_any(fault, &cases)];
            let beyond = self.graph.all(beyond);
            match self.solver.satisfy_within(COMPARING, &[beyond], Effort::Full) {
                Answer::No => return (cases, true),
                Answer::Yes(model) => cases.push(model),
                Answer::Unknown => break,
            }
        }
        let undeclared = Vec::from_iter(self.undeclared_behind(&[fault]));
        if undeclared.len() > MAX_CASES.ilog2() as usize {
            return (cases, false);
        }
        let every_case = (0..1_usize << undeclared.len()).map(|flips| {
            let mut case = cases[0].clone();
            for (index, bit) in undeclared.iter().enumerate() {
                let value = cases[0].grants(self.graph, *bit) != (flips >> index & 1 == 1);
                case.grant(self.graph, &[bit.is(value)]);
            }
            case
        });
        (every_case.collect(), true)
    }

    fn in_any(&mut self, bit: Bit, cases: &[Model]) -> Bit {
        self.graph.any(cases.iter().map(|case| self.in_case(&[bit], case)[0]))
    }

    /// What `bits` become when undeclared state is as in `case`.
    fn in_case(&mut self, bits: &[Bit], case: &Model) -> Vec<Bit> {
        let undeclared = self.undeclared_behind(bits).into_iter();
        let values: BTreeMap<Bit, Bit> =
            undeclared.map(|bit| (bit, case.grants(self.graph, bit).into())).collect();
        if values.is_empty() { bits.to_vec() } else { self.solver.substitute(bits, &values) }
    }

    fn undeclared_behind(&mut self, bits: &[Bit]) -> BTreeSet<Bit> {
        &self.solver.support(bits) - &self.entry.input_bits().into_iter().collect()
    }
}
