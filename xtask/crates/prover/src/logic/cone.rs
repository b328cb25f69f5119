//! The part of a graph that some bits depend on, and its simulation on many assignments at once.

use std::array::from_fn;

use super::gate::{Gate, every_lane};
use super::{Bit, Graph};

/// One bit in each of `64 * N` assignments.
pub(super) type Lanes<const N: usize> = [u64; N];

/// Gates renumbered to stand alone, in an order in which they can be evaluated.
pub(super) struct Cone {
    /// Each gate's number in the graph.
    pub nodes: Vec<usize>,
    pub gates: Vec<Gate>,
    pub roots: Vec<Bit>,
    pub variables: Vec<usize>,
}

impl Cone {
    /// `numbers` is working space, all zero before and after, so that a small cone of a large graph
    /// is cheap.
    pub fn of(graph: &Graph, roots: &[Bit], numbers: &mut Vec<u32>) -> Self {
        let all = graph.gates();
        numbers.resize(all.len(), 0);
        let mut nodes = vec![0];
        let mut pending: Vec<Bit> = roots.to_vec();
        while let Some(node) = pending.pop().map(Bit::node) {
            if node != 0 && std::mem::replace(&mut numbers[node], 1) == 0 {
                nodes.push(node);
                all[node].map(|operand| {
                    pending.push(operand);
                    operand
                });
            }
        }
        nodes.sort_unstable();
        for (number, node) in nodes.iter().enumerate() {
            numbers[*node] = number as u32;
        }
        let renumber =
            |bit: Bit| Bit::of(numbers[bit.node()] as usize).inverted_if(bit.is_inverted());
        let gates = nodes.iter().map(|node| all[*node].map(renumber)).collect();
        let roots = roots.iter().copied().map(renumber).collect();
        nodes.iter().for_each(|node| numbers[*node] = 0);
        let variables = nodes.iter().filter_map(|node| graph.variable_of(Bit::of(*node))).collect();
        Self { nodes, gates, roots, variables }
    }

    /// Fills `values` with every gate's lanes. `assignment` is in the order of `self.variables`.
    pub fn simulate<const N: usize>(&self, assignment: &[Lanes<N>], values: &mut Vec<Lanes<N>>) {
        values.clear();
        let mut next = 0;
        simulate(&self.gates, values, || {
            next += 1;
            assignment[next - 1]
        });
    }
}

/// Appends the lanes of each of `gates` to those of the gates before them.
#[inline]
pub(super) fn simulate<const N: usize>(
    gates: &[Gate],
    values: &mut Vec<Lanes<N>>,
    mut next_variable: impl FnMut() -> Lanes<N>,
) {
    for gate in gates {
        let value = match *gate {
            Gate::False => [0; N],
            Gate::Variable(_) => next_variable(),
            Gate::And(a, b) => {
                let (a, b) = (lanes(values, a), lanes(values, b));
                from_fn(|word| a[word] & b[word])
            }
            Gate::Xor(a, b) => {
                let (a, b) = (lanes(values, a), lanes(values, b));
                from_fn(|word| a[word] ^ b[word])
            }
            Gate::Mux(select, a, b) => {
                let (select, a, b) = (lanes(values, select), lanes(values, a), lanes(values, b));
                from_fn(|word| select[word] & a[word] | !select[word] & b[word])
            }
        };
        values.push(value);
    }
}

#[inline]
pub(super) fn lanes<const N: usize>(values: &[Lanes<N>], bit: Bit) -> Lanes<N> {
    let (plain, invert) = (&values[bit.node()], every_lane(bit.is_inverted()));
    from_fn(|word| plain[word] ^ invert)
}

/// The lanes in which all of `bits` are true.
pub(super) fn lanes_where<const N: usize>(
    values: &[Lanes<N>],
    bits: &[Bit],
) -> impl Iterator<Item = usize> {
    let mut all = [u64::MAX; N];
    for bit in bits {
        all.iter_mut().zip(lanes(values, *bit)).for_each(|(all, word)| *all &= word);
    }
    let words = (0..N).filter(move |word| all[*word] != 0);
    words.flat_map(|word| word * 64..word * 64 + 64).filter(move |lane| in_lane(&all, *lane))
}

#[inline]
pub(super) fn in_lane(lanes: &[u64], lane: usize) -> bool {
    lanes[lane / 64] >> (lane % 64) & 1 == 1
}

/// The width at which sweeps run: 512 assignments, so a block covers nine variables.
pub(super) const BLOCK: usize = 8;
const BLOCK_VARIABLES: u32 = 9;

/// How many blocks hold every assignment of this many variables.
pub(super) fn blocks_for(variables: usize) -> u64 {
    2u64.saturating_pow((variables as u32).saturating_sub(BLOCK_VARIABLES))
}

/// Bit `position` of each assignment's number, in one block of a sweep.
pub(super) fn counting(position: u32, block: u64) -> Lanes<BLOCK> {
    from_fn(|word| match position {
        // Dividing all ones by 3, 5, 17... gives runs of 1, 2, 4... ones.
        0..6 => !(u64::MAX / ((1 << (1 << position)) + 1)),
        _ => every_lane((block * BLOCK as u64 + word as u64) >> (position - 6) & 1 == 1),
    })
}

/// Half of the lanes are uniform; the rest lean to 0 or to 1, where edge cases are.
pub(super) fn random<const N: usize>(rng: &mut fastrand::Rng) -> Lanes<N> {
    from_fn(|word| match word % 4 {
        2 => rng.u64(..) & rng.u64(..) & rng.u64(..),
        3 => rng.u64(..) | rng.u64(..) | rng.u64(..),
        _ => rng.u64(..),
    })
}
