//! How many inputs fail, when one is known to.

use super::prover::Prover;
use crate::image::Kind;
use crate::logic::{Allowance, Bit, Word, constant};
use crate::symbolic::Exploration;
use crate::{Count, Failure, Pass};

/// Room for an instruction that writes where it may not.
const LONGEST_STORE: usize = 3;

impl Prover<'_> {
    /// `ways` are circuits for the one function: that a call which could be followed breaks the contract.
    pub fn count_failures(
        &mut self,
        failure: &Failure,
        found: &Exploration,
        requires: Bit,
        ways: &[Bit],
    ) -> Option<Count> {
        let graph = self.graph;
        let astray = graph.and(found.assumed, self.returns_to_nowhere(found));
        let fails: Vec<_> = ways.iter().map(|way| graph.or(*way, astray)).collect();
        let stuck = graph.any(found.stuck.iter().map(|(condition, _)| *condition));
        let stuck = graph.and(found.assumed, stuck);
        let is_settled = !self.solver.may_hold(&[stuck, !fails[0]]);
        // Running each input is still to come, and can tell more than a long count here.
        if !is_settled && found.is_cut_short() {
            return self.count_by_diagram(fails[0], Allowance::QUICK.nodes).map(Count::AtLeast);
        }
        self.known_failure = Some(failure.clone());
        let count = self.count_inputs(requires, &fails, Pass::CountingFailures)?;
        // Other undeclared state may make the inputs that are stuck fail too.
        let may_fail = graph.or(fails[0], stuck);
        let is_exact = is_settled
            || astray != Bit::FALSE
                && self.count_inputs(requires, &[may_fail], Pass::CountingFailures).as_ref()
                    == Some(&count);
        Some(if is_exact { count } else { Count::AtLeast(count.least().clone()) })
    }

    /// True if the routine returns to RAM that holds nothing known, and so may hold any instruction.
    fn returns_to_nowhere(&mut self, found: &Exploration) -> Bit {
        let (graph, contract) = (self.graph, self.contract);
        if found.stray_returns.is_empty() {
            return Bit::FALSE;
        }
        let is_free = |address: u16| {
            let address = contract.image.canonical(address);
            matches!(contract.image.kind(address), Kind::Ram)
                && !self.entry.consulted.contains(&address)
                && !contract.varying.contains(&address)
                && !contract.writable.contains(&address)
                && !contract.constants.contains(&address)
        };
        let addresses: Vec<u16> = (0..=u16::MAX).filter(|address| is_free(*address)).collect();
        let runs = addresses.chunk_by(|a, b| *a + 1 == *b).filter(|run| run.len() >= LONGEST_STORE);
        let runs: Vec<_> = runs.map(|run| (run[0], run[run.len() - LONGEST_STORE])).collect();
        let is_below = |a: Word, b: Word| graph.subtract(a, b, Bit::FALSE)[1][15];
        graph.any(found.stray_returns.iter().map(|(condition, target)| {
            let within = |(first, last): &(u16, u16)| {
                !graph.or(is_below(*target, constant(*first)), is_below(constant(*last), *target))
            };
            graph.and(*condition, graph.any(runs.iter().map(within)))
        }))
    }
}
