//! Picks one option at each node of a graph, so that the nodes' and the edges' costs add up to the
//! least. This is known as PBQP.
//!
//! A node with up to two neighbours is folded into them, which loses nothing. Where none is
//! left, one takes the option that looks best from a few nodes around, and is cut out.

use std::collections::BTreeMap;

/// How far a guess looks, and along how many of each node's edges.
const LOOK_AHEAD: usize = 4;
const MOST_FOLLOWED_EDGES: usize = 5;

pub struct Agreement {
    costs: Vec<Vec<f32>>,
    /// For each node and neighbour, the cost of each pair of options, by rows for the node's own.
    edges: Vec<BTreeMap<usize, Vec<f32>>>,
}

impl Agreement {
    /// Takes the cost of each option of each node.
    pub fn new(costs: Vec<Vec<f32>>) -> Agreement {
        Agreement { edges: vec![BTreeMap::new(); costs.len()], costs }
    }

    /// `pairs` has a row for each option of `one`.
    pub fn connect(&mut self, one: usize, other: usize, pairs: Vec<f32>) {
        let (rows, columns) = (self.costs[one].len(), self.costs[other].len());
        let turned = (0..pairs.len()).map(|at| pairs[at % rows * columns + at / rows]).collect();
        for (from, to, pairs) in [(one, other, pairs), (other, one, turned)] {
            match self.edges[from].get_mut(&to) {
                Some(sum) => sum.iter_mut().zip(pairs).for_each(|(sum, cost)| *sum += cost),
                None => drop(self.edges[from].insert(to, pairs)),
            }
        }
    }

    /// `guessing_order` has every node, with those where a bad guess costs least first.
    pub fn solve(mut self, guessing_order: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut chosen = vec![0; self.costs.len()];
        let (mut is_gone, mut folded) = (vec![false; chosen.len()], Vec::new());
        let mut pending: Vec<usize> = (0..chosen.len()).collect();
        let mut guesses = guessing_order.into_iter();
        loop {
            while let Some(node) = pending.pop() {
                if !is_gone[node] && self.edges[node].len() <= 2 {
                    is_gone[node] = true;
                    pending.extend(self.edges[node].keys());
                    self.fold(node);
                    folded.push(node);
                }
            }
            let Some(node) = guesses.find(|&node| !is_gone[node]) else { break };
            is_gone[node] = true;
            pending.extend(self.edges[node].keys());
            chosen[node] = self.guess(node);
        }
        for &node in folded.iter().rev() {
            chosen[node] = self.cheapest(node, &chosen);
        }
        chosen
    }

    /// The node's best option, given its neighbours'.
    fn cheapest(&self, node: usize, chosen: &[usize]) -> usize {
        let total = |option: usize| {
            let edges = self.edges[node].iter();
            let edges = edges
                .map(|(&other, pairs)| pairs[option * self.costs[other].len() + chosen[other]]);
            (self.costs[node][option] + edges.sum::<f32>(), option)
        };
        let totals = (0..self.costs[node].len()).map(total);
        totals.min_by(|one, other| one.0.total_cmp(&other.0)).map_or(0, |(_, option)| option)
    }

    /// The node keeps its own edges, from which its option is found once its neighbours have theirs.
    fn fold(&mut self, node: usize) {
        let neighbours: Vec<usize> = self.edges[node].keys().copied().collect();
        let mut towards = neighbours.iter().filter_map(|&other| self.edges[other].remove(&node));
        let (first, second) = (towards.next(), towards.next());
        let own = &self.costs[node];
        let rows = |pairs: &[f32]| -> Vec<f32> {
            pairs.iter().zip(own.iter().cycle()).map(|(pair, own)| pair + own).collect()
        };
        match (first.map(|pairs| rows(&pairs)), second) {
            (Some(first), Some(second)) => {
                let pairs = first.chunks(own.len()).flat_map(|one| {
                    second
                        .chunks(own.len())
                        .map(|other| least(one.iter().zip(other).map(|(a, b)| a + b)))
                });
                self.connect(neighbours[0], neighbours[1], pairs.collect());
            }
            (Some(first), None) => {
                let added = first.chunks(own.len()).map(|row| least(row.iter().copied()));
                let added: Vec<f32> = added.collect();
                self.costs[neighbours[0]]
                    .iter_mut()
                    .zip(added)
                    .for_each(|(cost, more)| *cost += more);
            }
            (None, _) => {}
        }
    }

    /// The least cost of each option, as if the graph were a tree that ends `depth` nodes away.
    fn outlook(&self, node: usize, from: usize, depth: usize) -> Vec<f32> {
        let mut costs = self.costs[node].clone();
        let onward = self.edges[node].iter().filter(|&(&other, _)| other != from && depth > 0);
        let is_busy = self.edges[node].len() > MOST_FOLLOWED_EDGES;
        for (&other, pairs) in
            onward.take(if node == from { usize::MAX } else { MOST_FOLLOWED_EDGES })
        {
            let beyond = self.outlook(other, node, if is_busy { 0 } else { depth - 1 });
            for (cost, row) in costs.iter_mut().zip(pairs.chunks(beyond.len())) {
                *cost += least(row.iter().zip(&beyond).map(|(pair, own)| pair + own));
            }
        }
        costs
    }

    fn guess(&mut self, node: usize) -> usize {
        let outlook = self.outlook(node, node, LOOK_AHEAD);
        let option =
            (0..outlook.len()).min_by(|&a, &b| outlook[a].total_cmp(&outlook[b])).unwrap_or(0);
        for (other, pairs) in std::mem::take(&mut self.edges[node]) {
            self.edges[other].remove(&node);
            let row = &pairs[option * self.costs[other].len()..];
            self.costs[other].iter_mut().zip(row).for_each(|(cost, more)| *cost += more);
        }
        option
    }
}

fn least(costs: impl Iterator<Item = f32>) -> f32 {
    costs.fold(f32::INFINITY, f32::min)
}

#[cfg(test)]
mod tests {
    use super::Agreement;

    /// A ring with one chord has no node that needs a guess, so the answer is the best there is.
    #[test]
    fn a_graph_that_folds_gets_its_least_cost() {
        const EDGES: [(usize, usize); 6] = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 0), (3, 1)];
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut costs = |count| Vec::from_iter((0..count).map(|_| f32::from(random.u8(..))));
            let (nodes, pairs) = ([3; 5].map(&mut costs), EDGES.map(|_| costs(9)));
            let total = |chosen: &[usize]| -> f32 {
                let edges =
                    EDGES.iter().zip(&pairs).map(|(&(a, b), it)| it[chosen[a] * 3 + chosen[b]]);
                nodes.iter().zip(chosen).map(|(node, &option)| node[option]).chain(edges).sum()
            };
            let mut agreement = Agreement::new(nodes.to_vec());
            for (&(one, other), pairs) in EDGES.iter().zip(&pairs) {
                agreement.connect(one, other, pairs.clone());
            }
            let every = (0..243).map(|all| total(&[1, 3, 9, 27, 81].map(|place| all / place % 3)));
            assert_eq!(total(&agreement.solve(0..5)), super::least(every), "seed {seed}");
        }
    }
}
