//! Takes gates that seem never to change for constants, and notices where that is wrong.
//!
//! A carry that cannot happen still ties all that follows it to all that went before, so that
//! nothing can be kept from one block to the next. No proof that it cannot happen is needed. Each
//! guessed gate is still worked out, from the guesses before it, so the first that is wrong shows.

use crate::logic::cone::{BLOCK, Cone};
use crate::logic::gate::Gate;
use crate::logic::{Bit, Graph, Rank};

/// A guess that survives this many rounds of 512 random assignments is wrong in few blocks.
const ROUNDS: usize = 2048;

/// A cone with the same variables and one more root. Wherever that is false, the others are as before.
pub(super) fn guessed(cone: &Cone) -> Cone {
    let (graph, mut variables, mut is_wrong) = (Graph::default(), Vec::new(), Bit::FALSE);
    let mut new: Vec<Bit> = Vec::with_capacity(cone.gates.len());
    for (gate, guess) in cone.gates.iter().zip(steady_values(cone)) {
        let bit = match gate.map(|operand| operand.renamed(&new)) {
            Gate::Variable(_) => *variables.push_mut(graph.variable(Rank::Bulk)),
            gate => graph.gate(gate),
        };
        is_wrong = graph.or(is_wrong, guess.map_or(Bit::FALSE, |value| bit.is(!value)));
        new.push(guess.map_or(bit, Bit::from));
    }
    let roots = cone.roots.iter().map(|root| root.renamed(&new)).chain([is_wrong]);
    let mut guessed = Cone::of(&graph, &Vec::from_iter(roots.chain(variables)), &mut Vec::new());
    guessed.roots.truncate(cone.roots.len() + 1);
    guessed
}

/// For each gate, its value if that was the same for every random assignment.
fn steady_values(cone: &Cone) -> Vec<Option<bool>> {
    let (mut rng, mut values) = (fastrand::Rng::with_seed(0), Vec::new());
    let mut seen = vec![(0, u64::MAX); cone.gates.len()];
    for _ in 0..ROUNDS {
        let random = |_| [(); BLOCK].map(|()| rng.u64(..));
        cone.simulate(&Vec::from_iter(cone.variables.iter().map(random)), &mut values);
        for (seen, lanes) in seen.iter_mut().zip(&values) {
            *seen = lanes.iter().fold(*seen, |(any, all), word| (any | word, all & word));
        }
    }
    seen.into_iter().map(|(any, all)| (any == 0 || all == u64::MAX).then_some(any != 0)).collect()
}
