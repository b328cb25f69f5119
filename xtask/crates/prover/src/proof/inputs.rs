//! Which inputs a contract allows, and how many of them meet a condition.

use num_bigint::BigUint;

use super::prover::{FEW_VARIABLES, Prover};
use crate::logic::{Allowance, Answer, Bit, Effort};
use crate::symbolic::requirements;
use crate::{ContractError, Pass};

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
        let example = match self.solver.satisfy(&[holds], Effort::Full) {
            Answer::Yes(model) => model,
            Answer::No => return Err(ContractError::Unsatisfiable),
            Answer::Unknown => return Ok(None),
        };
        let support = self.solver.support(&[holds]);
        let bits = self.entry.input_bits().into_iter().filter(|bit| support.contains(bit));
        self.pinned = bits.map(|bit| (bit, example.grants(self.graph, bit))).collect();
        self.pinned.retain(|bit, value| !self.solver.may_hold(&[holds, bit.is(!*value)]));
        self.entry.pin(&self.pinned);
        Ok(requirements(&mut self.entry, self.limits.gates).map(|(holds, _)| holds))
    }

    /// How many inputs some undeclared state makes `condition` true for. It is written in one or
    /// more ways, and implies `given`.
    pub fn count_inputs(&mut self, given: Bit, condition: &[Bit], pass: Pass) -> Option<BigUint> {
        let (inputs, most) = (self.entry.input_bits(), self.limits.counting_nodes);
        let by_diagram = |prover: &mut Self, nodes: usize| {
            prover.solver.count(&condition[..1], &inputs, nodes.min(most))?.pop()
        };
        let is_small = self.solver.support(&condition[..1]).len() <= FEW_VARIABLES;
        let quick = if is_small { 0 } else { Allowance::QUICK.nodes };
        if let count @ Some(_) = by_diagram(self, quick) {
            return count;
        } else if most == 0 {
            return None;
        }
        let Some(plan) = self.plan(given, condition, &[]) else { return by_diagram(self, most) };
        let nodes = Some(Allowance::before_sweep(plan.cost()).nodes).filter(|it| *it > quick * 2);
        let count = nodes.filter(|_| !is_small).and_then(|nodes| by_diagram(self, nodes));
        let count = count.or_else(|| self.sweep(plan, pass).faulty_inputs);
        count.or_else(|| by_diagram(self, most))
    }
}
