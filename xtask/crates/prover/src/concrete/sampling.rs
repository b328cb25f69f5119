//! Seeded random calls, on all cores.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use fastrand::Rng;
use rayon::prelude::*;

use super::{Call, Ending, Runner, room_for_stack, write};
use crate::cpu::register::{F, IFF};
use crate::{BATCHES, Contract, ContractError, Failure, Limits, Samples, Slot};

/// How often a batch may draw inputs that `requires` refuses, for each sample that it wants.
const DRAWS_PER_SAMPLE: u64 = 16;

/// Calls the routine with seeded random inputs and undeclared state, until one call fails.
pub fn sample(
    contract: &Contract,
    limits: Limits,
) -> Result<Result<Samples, Failure>, ContractError> {
    let usual = Call::usual(contract.image.cpu(), &room_for_stack(contract, &BTreeSet::new()));
    let unpinned = vec![(0xFF, 0); contract.input_slots().count()];
    Runner::new(contract, limits.steps).sample(&usual, &unpinned, limits)
}

/// One slot of an input, and what is known of the values that it may be given.
struct Input {
    slot: Slot,
    largest: u8,
    free: u8,
    fixed: u8,
}

impl Runner<'_> {
    /// `pinned` gives, for each input slot, the bits that `requires` leaves free and the others' values.
    pub fn sample(
        &mut self,
        usual: &Call,
        pinned: &[(u8, u8)],
        limits: Limits,
    ) -> Result<Result<Samples, Failure>, ContractError> {
        let input = |(slot, &(free, fixed))| {
            let largest = self.contract.largest.get(&slot).copied().unwrap_or(u8::MAX);
            Input { slot, largest, free, fixed }
        };
        let inputs: Vec<_> = self.contract.input_slots().zip(pinned).map(input).collect();
        // Only the first failing batch is reported, so those after it need not run.
        let first_failure = AtomicU64::new(BATCHES);
        let batch = |runner: &mut Self, seed| {
            if seed > first_failure.load(Ordering::Relaxed) {
                return Ok(Samples::default());
            }
            runner
                .batch(&inputs, usual.clone(), seed, limits)
                .inspect_err(|_| _ = first_failure.fetch_min(seed, Ordering::Relaxed))
        };
        let mut runner = self.clone();
        runner.step_limit = limits.steps;
        let batches: Vec<_> = (0..BATCHES).into_par_iter().map_with(runner, batch).collect();
        match batches
            .into_iter()
            .try_fold(Samples::default(), |total, batch| batch.map(|batch| total.with(batch)))
        {
            Ok(samples) => Ok(Ok(samples)),
            Err(call) => {
                Ok(self.failure(call)?.map_or(Ok(Samples { tried: 1, ..Samples::default() }), Err))
            }
        }
    }

    fn batch(
        &mut self,
        inputs: &[Input],
        mut call: Call,
        seed: u64,
        limits: Limits,
    ) -> Result<Samples, Call> {
        let (mut rng, mut samples) = (Rng::with_seed(seed), Samples::default());
        let (wanted, cpu) = (limits.samples.div_ceil(BATCHES), self.contract.image.cpu());
        let mut values = vec![0; inputs.len()];
        self.steps = 0;
        for draw in 0..wanted * DRAWS_PER_SAMPLE {
            if samples.tried == wanted || self.steps > limits.sample_steps / BATCHES {
                break;
            }
            self.steps += inputs.len() as u64 / 8;
            self.memory.reset();
            call.device_seed = rng.u64(..);
            self.memory.junk_seed = Some(call.device_seed);
            let junk = [(); 3].map(|()| rng.u64(..).to_le_bytes());
            call.registers = std::array::from_fn(|number| junk.as_flattened()[number]);
            rng.fill(&mut values);
            if draw % 8 == 0 {
                lean_to_edges(&mut values, &mut rng);
            }
            for (value, Input { slot, largest, free, fixed }) in values.iter_mut().zip(inputs) {
                if *value > *largest {
                    *value %= largest + 1;
                }
                *value = *value & free | fixed;
                write(&mut call.registers, *slot, *value, |address| {
                    self.memory.poke(address, *value)
                });
            }
            call.registers[F] &= cpu.mask(F);
            call.registers[IFF] &= cpu.mask(IFF);
            match self.run(&call) {
                Ending::Passed { cycles } => {
                    samples = samples.with(Samples {
                        tried: 1,
                        passed: 1,
                        cycles: Some((cycles, cycles)),
                        simulated: 0,
                    })
                }
                Ending::Inconclusive => samples.tried += 1,
                Ending::Excluded => {}
                Ending::Broke(_) | Ending::Undefined(..) => {
                    call.memory.extend(self.memory.guessed.take());
                    inputs
                        .iter()
                        .zip(values)
                        .for_each(|(input, value)| call.set(input.slot, value));
                    return Err(call);
                }
            }
        }
        Ok(samples)
    }
}

/// Faults gather at the ends of a byte's range and where two values meet.
fn lean_to_edges(values: &mut [u8], rng: &mut Rng) {
    for index in 0..values.len() {
        let [choice, other, ..] = rng.u32(..).to_le_bytes();
        let neighbour = values[usize::from(other) * values.len() / 256];
        let choices = [
            0,
            1,
            0x7F,
            0x80,
            0xFF,
            neighbour,
            neighbour.wrapping_add(1),
            neighbour.wrapping_neg(),
        ];
        values[index] = choices.get(usize::from(choice % 16)).copied().unwrap_or(values[index]);
    }
}

impl Samples {
    #[inline]
    fn with(self, other: Self) -> Self {
        let cycles = match (self.cycles, other.cycles) {
            (Some(ours), Some(theirs)) => Some((ours.0.min(theirs.0), ours.1.max(theirs.1))),
            (ours, theirs) => ours.or(theirs),
        };
        Self { tried: self.tried + other.tried, passed: self.passed + other.passed, cycles, ..self }
    }
}
