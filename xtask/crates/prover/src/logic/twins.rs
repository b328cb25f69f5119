//! Finds gates that always agree, and tells the SAT engine.
//!
//! A routine and its oracle often pass through the same values, as two long divisions do after each
//! digit. Proved in order, each such pair is an easy step from the last, where the whole is too hard.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::cone::{self, Cone, Lanes};
use super::gate::every_lane;
use super::sat::Sat;
use super::{Answer, Bit, Graph, Model};

/// The most SAT work for one pair, in propagations.
const WORK_PER_PAIR: u64 = 100_000;
/// Rounds of random assignments before the first pair is tried.
const RANDOM_ROUNDS: usize = 64;

/// Carries on until the SAT engine's total work reaches `end`.
pub(super) fn equate_twins(sat: &mut Sat, graph: &Graph, cone: &Cone, end: u64) {
    sat.encode(graph, cone);
    let (mut rng, mut classes) = (fastrand::Rng::with_seed(0), Classes::new(cone));
    for _ in 0..RANDOM_ROUNDS {
        classes.split(|_| cone::random(&mut rng));
    }
    let (mut first_of_class, mut gate) = (FxHashMap::default(), 0);
    while gate < cone.gates.len() && sat.work() < end {
        let twin = *first_of_class.entry(classes.hashes[gate]).or_insert(gate);
        if twin != gate
            && let Answer::Yes(model) =
                sat.equate(graph, cone, [twin, gate].map(|gate| classes.bit(gate)), WORK_PER_PAIR)
        {
            classes.split_near(&model, &mut rng);
            first_of_class = (0..gate).rev().map(|gate| (classes.hashes[gate], gate)).collect();
        } else {
            gate += 1;
        }
    }
}

/// Gates with the same hash have agreed, or been each other's inverses, in every assignment so far.
struct Classes<'c> {
    cone: &'c Cone,
    hashes: Vec<u64>,
    /// Each gate's value when all variables are false. Inverting those that are true lets inverses match.
    is_inverted: Vec<bool>,
    values: Vec<Lanes<4>>,
}

impl<'c> Classes<'c> {
    fn new(cone: &'c Cone) -> Self {
        let mut values = Vec::new();
        cone.simulate(&vec![[0; 4]; cone.variables.len()], &mut values);
        let is_inverted = values.iter().map(|lanes| lanes[0] != 0).collect();
        Self { cone, hashes: vec![0; values.len()], is_inverted, values }
    }

    fn bit(&self, gate: usize) -> Bit {
        Bit::of(self.cone.nodes[gate]).inverted_if(self.is_inverted[gate])
    }

    fn split(&mut self, lanes: impl FnMut(&usize) -> Lanes<4>) {
        let assignment: Vec<_> = self.cone.variables.iter().map(lanes).collect();
        self.cone.simulate(&assignment, &mut self.values);
        for (gate, hash) in self.hashes.iter_mut().enumerate() {
            let lanes = self.values[gate].map(|word| word ^ every_lane(self.is_inverted[gate]));
            *hash = FxBuildHasher.hash_one((*hash, lanes));
        }
    }

    /// An assignment that tells two gates apart is rare, and its neighbours are likely to be so too.
    fn split_near(&mut self, model: &Model, rng: &mut fastrand::Rng) {
        self.split(|variable| {
            let mut seldom = || (0..4).fold(u64::MAX, |word, _| word & rng.u64(..));
            [0, seldom(), seldom(), seldom()].map(|flips| flips ^ every_lane(model.has(*variable)))
        });
    }
}
