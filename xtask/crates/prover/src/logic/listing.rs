//! The assignments that satisfy a condition, numbered, so that any batch of them can be had.

use std::ops::Range;

use serde::Serialize;

use super::block::Block;
use super::{BATCH_LANES, Bit, Graph, Row};

/// A decision diagram in which each node knows how many assignments lie below it.
#[derive(Clone, Serialize)]
pub struct Listing {
    /// From the one that changes least often.
    #[serde(skip)]
    pub variables: Vec<Bit>,
    /// Node 0 is false and node 1 is true.
    nodes: Vec<Node>,
    root: usize,
}

#[derive(Clone, Copy, Serialize)]
struct Node {
    /// Its variable's position.
    level: usize,
    /// Where false and true lead.
    branches: [usize; 2],
    count: u64,
}

impl Listing {
    /// Every assignment.
    pub fn of_all(variables: Vec<Bit>) -> Self {
        let end = |count| Node { level: variables.len(), branches: [0; 2], count };
        Self { nodes: vec![end(0), end(1)], root: 1, variables }
    }

    /// Adds a node above those that it leads to, and makes it the root.
    pub fn add(&mut self, level: usize, branches: [usize; 2]) -> usize {
        let [low, high] = branches.map(|branch| self.count(branch, level + 1));
        let count = low.saturating_add(high);
        self.nodes.push(Node { level, branches, count });
        self.root = self.nodes.len() - 1;
        self.root
    }

    pub fn rooted_at(self, root: usize) -> Self {
        Self { root, ..self }
    }

    /// How many assignments it has, or the largest number if they are more.
    pub fn length(&self) -> u64 {
        self.count(self.root, 0)
    }

    /// Gives the graph's batch a row for each variable, and one for the lanes that are in use. A
    /// listing that does not fill them is repeated every [`Self::period`] lanes.
    pub fn rows(&self, graph: &Graph, batch: u64) -> (Vec<Bit>, Bit) {
        let mut rows = vec![Row::filled(false); self.variables.len()];
        let in_use = self.write(&mut rows, batch * BATCH_LANES);
        let repeated = |row: &Row| match self.period() {
            BATCH_LANES => graph.row(row),
            period => graph.row(&row.folded(period as usize)),
        };
        (rows.iter().map(repeated).collect(), repeated(&in_use))
    }

    pub fn period(&self) -> u64 {
        self.length().min(BATCH_LANES).next_power_of_two()
    }

    /// Each variable if it is true in the assignment at `position`, and otherwise its inverse.
    pub fn assignment(&self, position: u64) -> Vec<Bit> {
        let mut rows = vec![Block::<1>::filled(false); self.variables.len()];
        self.fill(&mut rows, (self.root, 0), position, 0..1);
        self.variables.iter().zip(rows).map(|(bit, row)| bit.is(row.uniform().is_none())).collect()
    }

    /// Fills a row for each variable with the assignments from `first` on. Gives the lanes used.
    pub(super) fn write<const N: usize>(&self, rows: &mut [Block<N>], first: u64) -> Block<N> {
        let length = (self.length() - first).min(Block::<N>::LANES as u64) as usize;
        let mut in_use = Block::filled(false);
        rows.fill(in_use);
        self.fill(rows, (self.root, 0), first, 0..length);
        in_use.set(0..length, |_| u64::MAX);
        in_use
    }

    /// The assignments of the variables from `level` down that satisfy `node`.
    fn count(&self, node: usize, level: usize) -> u64 {
        let node = self.nodes[node];
        node.count.saturating_mul(2_u64.saturating_pow((node.level - level) as u32))
    }

    /// Puts in `lanes` the assignments that satisfy `node` from `level` down, from its `first` on.
    fn fill<const N: usize>(
        &self,
        rows: &mut [Block<N>],
        (node, level): (usize, usize),
        first: u64,
        lanes: Range<usize>,
    ) {
        if lanes.is_empty() {
            return;
        } else if node == 1 {
            let rows = (0..).zip(rows[level..].iter_mut().rev());
            return rows.for_each(|(position, row)| row.count(lanes.clone(), first, position));
        }
        let is_tested = self.nodes[node].level == level;
        let [low, high] = if is_tested { self.nodes[node].branches } else { [node; 2] };
        let lows = self.count(low, level + 1);
        let middle = lanes.start + lows.saturating_sub(first).min(lanes.len() as u64) as usize;
        if middle < lanes.end {
            rows[level].set(middle..lanes.end, |_| u64::MAX);
        }
        self.fill(rows, (low, level + 1), first, lanes.start..middle);
        self.fill(rows, (high, level + 1), first.saturating_sub(lows), middle..lanes.end);
    }
}
