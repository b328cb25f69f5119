//! Simulation with no planning: every assignment of a few variables, or samples of those of many.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::cone::{self, BLOCK, Cone, Lanes, in_lane, lanes, lanes_where};
use super::gate::every_lane;
use super::{Answer, Bit, Graph, Model};
use crate::BATCHES;

/// Every assignment of a cone's variables, but for those that a condition fixes outright.
pub(super) struct Trials<'c> {
    cone: &'c Cone,
    fixed: FxHashMap<usize, bool>,
    pub blocks: u64,
}

impl<'c> Trials<'c> {
    pub fn new(graph: &Graph, cone: &'c Cone, conditions: &[Bit]) -> Self {
        let fixes = |bit: &Bit| Some((graph.variable_of(*bit)?, !bit.is_inverted()));
        let fixed: FxHashMap<_, _> = conditions.iter().filter_map(fixes).collect();
        Self { cone, blocks: cone::blocks_for(cone.variables.len() - fixed.len()), fixed }
    }

    pub fn cost(&self) -> u64 {
        self.blocks.saturating_mul(self.cone.gates.len() as u64)
    }

    pub fn assignment(&self, block: u64) -> Vec<Lanes<BLOCK>> {
        let mut position = 0;
        let lanes = |variable| match self.fixed.get(variable) {
            Some(value) => [every_lane(*value); BLOCK],
            None => {
                position += 1;
                cone::counting(position - 1, block)
            }
        };
        self.cone.variables.iter().map(lanes).collect()
    }

    /// Looks for an assignment that makes all the roots true, and adds its work to `evaluations`.
    pub fn search(&self, evaluations: &mut u64) -> Answer {
        let mut values = Vec::new();
        let found = (0..self.blocks).find_map(|block| {
            *evaluations += self.cone.gates.len() as u64;
            find(self.cone, &self.assignment(block), &mut values)
        });
        found.map_or(Answer::No, Answer::Yes)
    }
}

/// Counts the random assignments that make the first root true, unless one makes all of them true.
pub(super) fn sample(cone: &Cone, wanted: u64, max_evaluations: u64) -> Result<u64, Model> {
    let blocks = (wanted / (BLOCK as u64 * 64)).min(max_evaluations / cone.gates.len() as u64);
    let batch = |seed| {
        let (mut rng, mut values) = (fastrand::Rng::with_seed(seed), Vec::new());
        (0..blocks / BATCHES).try_fold(0, |count, _| {
            let assignment: Vec<_> =
                cone.variables.iter().map(|_| cone::random(&mut rng)).collect();
            find(cone, &assignment, &mut values).map_or(Ok(()), Err)?;
            Ok(lanes(&values, cone.roots[0])
                .iter()
                .fold(count, |count, word| count + u64::from(word.count_ones())))
        })
    };
    // Collecting first keeps the answer from depending on which core is faster.
    (0..BATCHES).into_par_iter().map(batch).collect::<Vec<_>>().into_iter().sum()
}

/// The first assignment of a block that makes all the roots true.
fn find(cone: &Cone, assignment: &[Lanes<BLOCK>], values: &mut Vec<Lanes<BLOCK>>) -> Option<Model> {
    cone.simulate(assignment, values);
    let lane = lanes_where(values, &cone.roots).next()?;
    let set = cone.variables.iter().zip(assignment).filter(|(_, lanes)| in_lane(*lanes, lane));
    Some(set.map(|(variable, _)| *variable).collect())
}
