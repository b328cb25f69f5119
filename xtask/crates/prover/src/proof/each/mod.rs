//! Runs each allowed input, thousands at a time, where there is no circuit for them all.

mod results;
mod worker;

use std::collections::BTreeSet;
use std::iter::repeat_with;
use std::sync::atomic::{AtomicU64, Ordering};

use num_bigint::BigUint;
use rayon::prelude::*;

use self::results::{MAX_SUPPOSITIONS, Results};
use self::worker::{Job, PARTS_OF_BATCH};
use super::prover::{Prover, Stop, notice};
use super::timing::{Claim, mean};
use crate::host::Progress;
use crate::logic::{BATCH_LANES, Bit, Listing};
use crate::symbolic::Footprint;
use crate::{Count, Cycles, Failure, MAX_INPUTS, Obstacle, Pass, Proof};

/// This many batches, drawn at random, say what all of them will cost.
const PROBES: u64 = 8;
/// A few slow ones can make that seem too much, so more are drawn, for this part of the budget.
const PROBING_PART: u64 = 512;
/// The batches are shared among the cores in at most this many parts.
const MAX_PARTS: u64 = 4096;

impl Prover<'_> {
    pub fn can_run_each(&self, inputs: &Option<BigUint>) -> bool {
        let is_promised = inputs.as_ref().is_some_and(|inputs| *inputs <= MAX_INPUTS.into());
        is_promised && self.limits.sweeps > 0 && !self.contract.is_costs_only()
    }

    /// `None` if it would take more than the limits allow. `failure` is one that is known already.
    pub fn run_each(
        &mut self,
        requires: Bit,
        failure: Option<&Failure>,
    ) -> Option<(Result<Proof, Stop>, Footprint)> {
        let inputs = self.entry.input_bits();
        let listed = self.solver.list(requires, &inputs, self.limits.counting_nodes);
        let is_filtered = listed.is_some();
        let listing = listed.unwrap_or_else(|| Listing::of_all(inputs));
        let job = Job {
            contract: self.contract,
            limits: self.limits,
            refuted: self.refuted,
            pinned: &self.pinned,
            definitions: &self.definitions,
            listing: &listing,
            is_filtered,
            usual: self.usual_call(),
        };
        let batches = listing.length().div_ceil(BATCH_LANES);
        let progress = |work, batches: u64, failure: Option<&Failure>| {
            let parts = batches.saturating_mul(PARTS_OF_BATCH);
            let progress = Progress::new(self.host, Pass::Proving, work, parts);
            failure.inspect(|failure| progress.refute(notice(self.refuted, (*failure).clone())));
            progress
        };
        let (mut results, mut probes, mut work) = (Results::default(), 0, 0);
        // None is drawn twice, so that their failing inputs can be added up.
        let (mut rng, mut drawn) = (fastrand::Rng::with_seed(0), BTreeSet::new());
        while batches > probes + probes.max(PROBES) && !results.is_stopped() {
            let more = probes.max(PROBES);
            let draws = repeat_with(|| rng.u64(..batches)).filter(|batch| drawn.insert(*batch));
            let draws: Vec<_> = draws.take(more as usize).collect();
            let probing = progress(0, more, failure);
            results = results.then(in_parts(more, |index| {
                let batch = draws[index as usize];
                job.run(batch..batch + 1, &probing)
            }));
            probes += more;
            work = (results.work / probes).saturating_mul(batches);
            if work <= self.limits.sweeps || results.work > self.limits.sweeps / PROBING_PART {
                break;
            }
        }
        let is_whole = work <= self.limits.sweeps && !results.is_stopped();
        if is_whole {
            let (size, progress) = (batches.div_ceil(MAX_PARTS), progress(work, batches, failure));
            results.failure.iter().for_each(|call| job.announce(call, &progress));
            let probed = results.failure;
            results = in_parts(batches.div_ceil(size), |part| {
                job.run(part * size..batches.min((part + 1) * size), &progress)
            });
            results.failure = results.failure.or(probed);
        } else if results.failure.is_none() && !results.is_stopped() {
            return None;
        }
        let footprint = std::mem::take(&mut results.footprint);
        Some((self.conclude(results, &footprint, is_whole), footprint))
    }

    fn conclude(
        &mut self,
        results: Results,
        footprint: &Footprint,
        is_whole: bool,
    ) -> Result<Proof, Stop> {
        if !footprint.overwritten.is_empty() {
            return Err(Stop::Stuck(Obstacle::TooHard));
        }
        let usual = self.usual_call();
        self.make_room(footprint, results.stuck.is_none());
        let now = self.usual_call();
        let rehoused = |mut call: crate::concrete::Call| {
            if (call.stack_pointer, call.return_link) == (usual.stack_pointer, usual.return_link) {
                (call.stack_pointer, call.return_link) = (now.stack_pointer, now.return_link);
            }
            call
        };
        self.runner.needs_no_device = results.stuck.is_none();
        if let Some(call) = results.failure {
            let mut stop = self.confirm(rehoused(call));
            if let Stop::Failed(failure) = &mut stop {
                let is_exact = is_whole && results.stuck.is_none();
                failure.learn(Some(Count::new(results.failing, is_exact)));
            }
            return Err(stop);
        }
        if let Some((obstacle, call)) = results.stuck {
            if let Obstacle::UnknownOpcode { at, .. } | Obstacle::UnknownJump { at, .. } = obstacle
            {
                self.runner.unfollowed.push(at);
            }
            let failure = self.runner.failure(rehoused(call))?;
            return Err(failure.map_or(Stop::Stuck(obstacle), |it| Stop::Failed(Box::new(it))));
        }
        if !self.has_room_for(results.stack_bytes) {
            return Err(Stop::Stuck(Obstacle::NoRoomForStack));
        }
        let (Some((best, fastest)), Some((worst, slowest))) = (results.fastest, results.slowest)
        else {
            return Err(Stop::Stuck(Obstacle::TooHard));
        };
        let calls = BigUint::from(results.inputs) << MAX_SUPPOSITIONS;
        let mean = Some(mean(results.total_cycles.into(), &calls));
        let cycles = Cycles { best, worst, mean, are_exact: true };
        let claim = Claim { cycles, calls: Some([fastest, slowest].map(rehoused)) };
        self.proof(claim, results.stack_bytes, results.stack_pointers)
    }
}

/// The results of the parts as far as the first that is stopped, whichever core is faster.
fn in_parts(parts: u64, run: impl Fn(u64) -> Results + Sync) -> Results {
    let first_stopped = AtomicU64::new(parts);
    let part = |part| {
        if part > first_stopped.load(Ordering::Relaxed) {
            return Results::default();
        }
        let results = run(part);
        if results.is_stopped() {
            first_stopped.fetch_min(part, Ordering::Relaxed);
        }
        results
    };
    (0..parts).into_par_iter().map(part).reduce(Results::default, Results::then)
}
