//! The ways by which the search has come to its moments, kept as a tree of inputs.

use std::sync::Arc;

use crate::Held;

/// Input for one play.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Script {
    /// Which of the game's starts it begins at.
    pub start: usize,
    /// What is held in each step.
    pub inputs: Vec<Held>,
}

/// A stretch of play.
pub(crate) struct Trip {
    /// A start has the number that it has in the game.
    id: u64,
    from: Option<Spot>,
    inputs: Box<[Held]>,
}

/// The moment after some of a trip's steps.
#[derive(Clone)]
pub(crate) struct Spot {
    trip: Arc<Trip>,
    steps: u32,
    /// The steps since the start.
    pub depth: u32,
}

impl Spot {
    pub fn start(index: usize) -> Self {
        let trip = Trip { id: index as u64, from: None, inputs: Box::default() };
        Self { trip: trip.into(), steps: 0, depth: 0 }
    }

    /// The end of a new trip from here.
    pub fn after(&self, id: u64, inputs: &[Held]) -> Self {
        let (trip, steps) =
            (Trip { id, from: Some(self.clone()), inputs: inputs.into() }, inputs.len());
        Self { trip: trip.into(), steps: steps as u32, depth: self.depth + steps as u32 }
    }

    /// The moment so many steps earlier, or the start.
    pub fn back(&self, mut steps: u32) -> Self {
        let mut spot = self;
        while let Some(from) = spot.trip.from.as_ref().filter(|_| steps >= spot.steps) {
            steps -= spot.steps;
            spot = from;
        }
        let steps = steps.min(spot.steps);
        Self { trip: spot.trip.clone(), steps: spot.steps - steps, depth: spot.depth - steps }
    }

    /// Tells it from every other spot. Those of one trip are in order.
    pub fn key(&self) -> (u64, u32) {
        (self.trip.id, self.steps)
    }

    /// This spot, and then where each earlier trip was left. The last is a start.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |spot| spot.trip.from.as_ref())
    }

    /// The inputs of the last so many steps.
    pub fn last_inputs(&self, steps: u32) -> Vec<Held> {
        let trips = self.lineage().map(|spot| &spot.trip.inputs[..spot.steps as usize]);
        let backwards = trips.flat_map(|inputs| inputs.iter().rev());
        let mut inputs: Vec<_> = backwards.take(steps as usize).copied().collect();
        inputs.reverse();
        inputs
    }

    pub fn start_index(&self) -> usize {
        self.lineage().last().map_or(0, |start| start.trip.id as usize)
    }

    pub fn script(&self) -> Script {
        Script { start: self.start_index(), inputs: self.last_inputs(self.depth) }
    }
}

/// A long line of trips would otherwise be dropped by recursion.
impl Drop for Trip {
    fn drop(&mut self) {
        let mut from = self.from.take();
        while let Some(mut trip) = from.and_then(|spot| Arc::into_inner(spot.trip)) {
            from = trip.from.take();
        }
    }
}

/// The stretches in which nothing changes, each with its length.
pub(crate) fn segments(inputs: &[Held]) -> Vec<(Held, usize)> {
    inputs.chunk_by(PartialEq::eq).map(|same| (same[0], same.len())).collect()
}

pub(crate) fn joined(segments: &[(Held, usize)]) -> Vec<Held> {
    segments.iter().flat_map(|&(held, length)| std::iter::repeat_n(held, length)).collect()
}
