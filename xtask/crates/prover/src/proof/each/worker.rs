//! Runs batches of inputs on one core.
//!
//! Undeclared state stays unknown. If a branch, an address or a result hangs on a bit of it, the
//! batch is run again for each value of that bit.

use std::collections::BTreeMap;
use std::ops::Range;

use super::results::{MAX_SUPPOSITIONS, Results};
use crate::concrete::{Call, Ending, Runner};
use crate::host::Progress;
use crate::logic::{BATCH_LANES, Bit, Doubt, Graph, Listing, Model, Row, Solver};
use crate::symbolic::{Entry, Exploration, Products, broken, explore, requirements};
use crate::{Contract, Limits, Obstacle, Slot};

/// The most cases of undeclared state for one batch.
const MAX_CASES: usize = 2048;
/// Progress is counted in parts of a batch, since one with many cases is long.
pub(super) const PARTS_OF_BATCH: u64 = MAX_CASES as u64;
/// An instruction takes about as long, apart from its gates, as this many gates on one vector.
const WORK_PER_STEP: u64 = 200;
/// Inputs that part ways make a batch longer than any one of them, by up to this many times.
const MAX_DIVERGENCE: u64 = 8;

pub(super) struct Job<'a> {
    pub contract: &'a Contract<'a>,
    pub limits: Limits,
    pub pinned: &'a BTreeMap<Bit, bool>,
    pub listing: &'a Listing,
    /// Whether the listing has only inputs that satisfy `requires`.
    pub is_filtered: bool,
    pub usual: Call,
}

impl Job<'_> {
    pub fn run(&self, batches: Range<u64>, progress: &Progress) -> Results {
        // A new entry has the same variables as the one that the listing was made from.
        let graph = Graph::default();
        let mut entry = Entry::new(&graph, self.contract);
        entry.pin(self.pinned);
        let inputs = self.contract.input_slots().map(|slot| (slot, entry.bits(slot))).collect();
        let solver = Solver::new(&graph, self.limits, &());
        let (results, steps) = (Results::default(), self.limits.steps);
        let mut worker = Worker { job: self, graph: &graph, entry, solver, inputs, steps, results };
        for batch in batches {
            if !worker.results.is_stopped() {
                worker.run_batch(batch, progress);
            }
        }
        worker.results.work = worker.work();
        worker.results
    }
}

struct Worker<'a> {
    job: &'a Job<'a>,
    graph: &'a Graph,
    entry: Entry<'a>,
    solver: Solver<'a>,
    /// The variables that stand for each slot of the inputs.
    inputs: Vec<(Slot, Vec<Bit>)>,
    /// How many instructions a batch may take, until one is known to need more.
    steps: u64,
    results: Results,
}

/// A batch, with some bits of undeclared state taken to be true.
struct Case {
    batch: u64,
    supposed: Vec<Bit>,
}

/// Why a case has to be run again.
enum Again {
    Split(Doubt),
    Longer,
}

impl From<Doubt> for Again {
    fn from(doubt: Doubt) -> Self {
        Self::Split(doubt)
    }
}

impl Worker<'_> {
    fn run_batch(&mut self, batch: u64, progress: &Progress) {
        let (mut pending, mut failed) = (vec![Vec::new()], Row::filled(false));
        let (mut cases, work_before) = (0, self.results.work);
        let max_work = self.job.limits.call_steps * MAX_DIVERGENCE * 2 * WORK_PER_STEP;
        let (mut parts_told, mut work_told) = (0, self.work());
        while let Some(supposed) = pending.pop().filter(|_| !self.results.is_stopped()) {
            let case = Case { batch, supposed };
            cases += 1;
            let may_split = cases < MAX_CASES
                && case.supposed.len() < MAX_SUPPOSITIONS
                && self.results.work - work_before < max_work;
            match self.run_case(&case, &mut failed) {
                Ok(()) => {}
                Err(Again::Longer) => pending.push(case.supposed),
                Err(Again::Split(Doubt(Some(bit)))) if may_split => {
                    pending.extend([bit, !bit].map(|bit| [&case.supposed[..], &[bit]].concat()));
                }
                Err(Again::Split(Doubt(bit))) => {
                    let obstacle = bit.map_or(Obstacle::NotConfirmed, |_| Obstacle::TooHard);
                    self.results.stuck = Some((obstacle, self.call(&case, batch * BATCH_LANES)));
                }
            }
            // The batch ends when no case is left or at a limit, whichever is nearest.
            let left = pending.iter().map(|case| PARTS_OF_BATCH.div_ceil(1 << case.len())).sum();
            let spent = (self.results.work - work_before) * PARTS_OF_BATCH / max_work.max(1);
            let parts = PARTS_OF_BATCH.saturating_sub(left).max(cases as u64).max(spent);
            let parts = parts.clamp(parts_told, PARTS_OF_BATCH);
            progress.advance_by(parts - parts_told, self.work() - work_told);
            (parts_told, work_told) = (parts, self.work());
        }
    }

    fn work(&self) -> u64 {
        self.results.work + self.graph.batch_work()
    }

    /// `failed` has the lanes that have failed in any case so far, which need no other.
    fn run_case(&mut self, case: &Case, failed: &mut Row) -> Result<(), Again> {
        let (graph, limits, start) = (self.graph, self.job.limits, case.batch * BATCH_LANES);
        let Some(allowed) = self.begin(case) else { return self.give_up(case) };
        let given = graph.and(allowed, !graph.row(failed));
        if given == Bit::FALSE {
            return Ok(());
        }
        let within = Limits { steps: self.steps, ..limits };
        let mut found = explore(&mut self.entry, &mut self.solver, given, within);
        self.results.work += found.steps * WORK_PER_STEP;
        self.results.footprint.add(std::mem::take(&mut found.footprint));
        found.doubt.map_or(Ok(()), Err)?;
        let Some(broken) = broken(&mut self.entry, &found, given, Products::ByRows, limits.gates)
        else {
            return self.give_up(case);
        };
        let broken = graph.lanes_where(broken, given)?;
        let (base, digits) = match &found.returned {
            Some(state) if broken == Bit::FALSE && found.stuck.is_empty() => {
                let digits = state.cycles.extra.iter().map(|it| graph.lanes_where(*it, given));
                (state.cycles.base, digits.collect::<Result<Vec<_>, _>>()?)
            }
            _ => (0, Vec::new()),
        };
        let tally = graph.tally(given, broken, &digits, start);
        let stuck = self.first_stuck(case, &found)?;
        *failed = graph.saved(graph.or(graph.row(failed), broken));

        let beats = |old: &Option<(u64, Call)>, is_better: &dyn Fn(u64) -> bool| {
            old.as_ref().is_none_or(|(old, _)| is_better(*old))
        };
        let least = tally.least.filter(|it| beats(&self.results.fastest, &|old| base + it.0 < old));
        let most = tally.most.filter(|it| beats(&self.results.slowest, &|old| base + it.0 > old));
        let total = tally.total + u128::from(base) * u128::from(tally.given);
        let results = Results {
            // One case has none of its suppositions true, and it stands for the batch.
            inputs: if case.supposed.iter().all(|bit| bit.is_inverted()) { tally.given } else { 0 },
            failing: tally.faults,
            failure: tally
                .first_fault
                .filter(|_| self.results.failure.is_none())
                .map(|at| self.call(case, at)),
            stuck,
            fastest: least.map(|(extra, at)| (base + extra, self.call(case, at))),
            slowest: most.map(|(extra, at)| (base + extra, self.call(case, at))),
            total_cycles: total << (MAX_SUPPOSITIONS - case.supposed.len()),
            stack_bytes: found.depths.keys().last().copied().unwrap_or(0),
            stack_pointers: found.stack_pointers,
            ..Results::default()
        };
        self.results = std::mem::take(&mut self.results).then(results);
        Ok(())
    }

    /// Puts the batch's rows in place of the inputs, and gives the lanes that are allowed.
    fn begin(&mut self, case: &Case) -> Option<Bit> {
        let (graph, listing) = (self.graph, self.job.listing);
        graph.begin_batch(&case.supposed);
        let (rows, in_use) = listing.rows(graph, case.batch);
        let rows: BTreeMap<_, _> = listing.variables.iter().zip(rows).collect();
        self.set_inputs(|bit| rows.get(&bit).copied().unwrap_or(bit));
        if self.job.is_filtered {
            return Some(in_use);
        }
        Some(graph.and(in_use, requirements(&mut self.entry, self.job.limits.gates)?.0))
    }

    fn set_inputs(&mut self, replace: impl Fn(Bit) -> Bit) {
        for (slot, variables) in &self.inputs {
            let bits = self.entry.bits_mut(*slot).iter_mut().zip(variables);
            bits.for_each(|(bit, variable)| *bit = replace(*variable));
        }
    }

    fn first_stuck(
        &mut self,
        case: &Case,
        found: &Exploration,
    ) -> Result<Option<(Obstacle, Call)>, Again> {
        let Some(&(lanes, obstacle)) = found.stuck.first() else { return Ok(None) };
        let (start, limits) = (case.batch * BATCH_LANES, self.job.limits);
        let position = self.graph.tally(lanes, lanes, &[], start).first_fault.unwrap_or(start);
        let call = self.call(case, position);
        // The emulator is far quicker to show that one call never returns.
        if matches!(obstacle, Obstacle::StepLimit { .. })
            && self.steps < limits.call_steps * MAX_DIVERGENCE
            && Runner::new(self.job.contract, limits.call_steps).replay(&call)
                != Ending::Inconclusive
        {
            self.steps *= MAX_DIVERGENCE;
            return Err(Again::Longer);
        }
        Ok(Some((obstacle, call)))
    }

    fn give_up(&mut self, case: &Case) -> Result<(), Again> {
        self.results.stuck = Some((Obstacle::TooHard, self.call(case, case.batch * BATCH_LANES)));
        Ok(())
    }

    /// The call with the input at `position`. The batch can be run no further after it.
    fn call(&mut self, case: &Case, position: u64) -> Call {
        self.set_inputs(|variable| variable);
        let mut model = Model::default();
        let usual = self.entry.wishes(&self.job.usual);
        for wishes in [&usual, &case.supposed, &self.job.listing.assignment(position)] {
            model.grant(self.graph, wishes);
        }
        self.entry.call(&mut self.solver, &model)
    }
}
