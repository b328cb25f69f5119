//! Which inputs a contract allows, and how many of them meet a condition.

use num_bigint::BigUint;

use super::prover::{FEW_VARIABLES, Prover};
use crate::host::WORTH_REPORTING;
use crate::logic::{Allowance, Answer, Bit, Effort};
use crate::symbolic::{define, definitions, list_by_halving, requirements};
use crate::{ContractError, Count, MAX_INPUTS, Pass};

/// A node that halving makes takes this many times less work than one of a decision diagram.
const HALVED_PER_DIAGRAM_NODE: usize = 3;
/// A diagram of no more variables than this always fits.
const WORTH_HALVING: usize = 20;
/// The part of its budget that halving may take, if every assignment could be tried instead.
const SPARE_HALVING: usize = 8;

impl Prover<'_> {
    /// Gives `requires` as a bit, having made constants of the input bits that it fixes, so that a
    /// pointer with one value costs no more than an address. `None` if it is too hard.
    pub fn restrict_inputs(&mut self) -> Result<Option<Bit>, ContractError> {
        let Some((holds, undefined)) = requirements(&mut self.entry, self.limits.gates) else {
            return Ok(None);
        };
        match self.solver.satisfy(&[undefined], Effort::Full) {
            Answer::No => {}
            Answer::Unknown => return Ok(None),
            Answer::Yes(model) => {
                let call = self.plainest(vec![undefined], model);
                return self.runner.failure(call).map(|_| None);
            }
        }
        self.definitions = definitions(self.contract);
        let holds = if self.definitions.is_empty() { Some(holds) } else { self.requires() };
        let Some(holds) = holds else { return Ok(None) };
        let example = match self.solver.satisfy(&[holds], Effort::Full) {
            Answer::Yes(model) => model,
            Answer::No => return Err(ContractError::Unsatisfiable),
            // The fewer inputs are allowed, the harder it is for a search to find one.
            Answer::Unknown => {
                return match self.count_by_halving(holds) {
                    Some(0) => Err(ContractError::Unsatisfiable),
                    count => Ok(count.map(|_| holds)),
                };
            }
        };
        let support = self.solver.support(&[holds]);
        let bits = self.entry.input_bits().into_iter().filter(|bit| support.contains(bit));
        self.pinned = bits.map(|bit| (bit, example.grants(self.graph, bit))).collect();
        self.pinned.retain(|bit, value| !self.solver.may_hold(&[holds, bit.is(!*value)]));
        self.entry.pin(&self.pinned);
        Ok(self.requires())
    }

    /// As the inputs now stand.
    fn requires(&mut self) -> Option<Bit> {
        define(&mut self.entry, &self.definitions, self.limits.gates)?;
        Some(requirements(&mut self.entry, self.limits.gates)?.0)
    }

    /// How many inputs are allowed.
    pub fn count_allowed(&mut self, requires: Bit) -> Option<BigUint> {
        if let Some((_, listing)) = &self.solver.listed {
            return Some(listing.length().into());
        } else if self.solver.support(&[requires]).len() > WORTH_HALVING {
            if let count @ Some(_) = self.count_by_diagram(requires, Allowance::QUICK.nodes) {
                return count;
            } else if let Some(count) = self.count_by_halving(requires) {
                return Some(count.into());
            }
        }
        self.count_inputs(Bit::TRUE, &[requires], Pass::Counting)?.exact().cloned()
    }

    /// The solver is given the listing that comes with the count.
    fn count_by_halving(&mut self, requires: Bit) -> Option<u64> {
        let is_needed = self.entry.input_bits().len() > MAX_INPUTS.ilog2() as usize;
        let part = if is_needed { 1 } else { SPARE_HALVING };
        let nodes = self.limits.counting_nodes * HALVED_PER_DIAGRAM_NODE / part;
        let listing = list_by_halving(&mut self.entry, &self.definitions, nodes)?;
        Some(self.solver.listed.insert((requires, listing)).1.length())
    }

    /// How many inputs some undeclared state makes `condition` true for. It is written in one or
    /// more ways, and implies `given`.
    pub fn count_inputs(&mut self, given: Bit, condition: &[Bit], pass: Pass) -> Option<Count> {
        let is_small = self.solver.support(&condition[..1]).len() <= FEW_VARIABLES;
        let quick = if is_small { 0 } else { Allowance::QUICK.nodes };
        if let Some(count) = self.count_by_diagram(condition[0], quick) {
            return Some(Count::Exactly(count));
        } else if self.limits.counting_nodes == 0 {
            return None;
        }
        let plan = self.plan(given, condition, &[]);
        if plan.as_ref().is_none_or(|plan| plan.cost() >= WORTH_REPORTING) {
            self.known_failure.take().inspect(|failure| (self.refuted)(failure));
        }
        let Some(plan) = plan else { return self.made_exact(None, condition[0]) };
        let nodes = Allowance::before_sweep(plan.cost()).nodes;
        if nodes > quick * 2
            && !is_small
            && let Some(count) = self.count_by_diagram(condition[0], nodes)
        {
            return Some(Count::Exactly(count));
        }
        let count = self.sweep(plan, pass).faulty_inputs;
        self.made_exact(Some(count), condition[0])
    }

    /// The count of `condition`, by the largest diagrams unless `count` is exact already.
    pub fn made_exact(&mut self, count: Option<Count>, condition: Bit) -> Option<Count> {
        match count {
            Some(Count::Exactly(_)) => count,
            _ => self.count_by_diagram(condition, usize::MAX).map(Count::Exactly).or(count),
        }
    }

    pub fn count_by_diagram(&mut self, condition: Bit, nodes: usize) -> Option<BigUint> {
        let inputs = self.entry.input_bits();
        self.solver.count(&[condition], &inputs, nodes.min(self.limits.counting_nodes))?.pop()
    }
}
