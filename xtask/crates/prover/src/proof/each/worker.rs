//! Runs batches of inputs on one core.
//!
//! Undeclared state stays unknown. If a branch, an address or a result hangs on a bit of it, the
//! batch is run again with its values side by side, in lanes that the inputs leave free. When there
//! are none, it is run again for each value of that bit.

use std::collections::BTreeMap;
use std::ops::Range;

use super::results::{MAX_SUPPOSITIONS, Results};
use crate::concrete::{Call, Ending, Runner};
use crate::host::Progress;
use crate::logic::{BATCH_LANES, Bit, Doubt, Graph, Listing, Model, Row, Solver};
use crate::proof::prover::{Refuted, notice};
use crate::symbolic::{
    Definition, Entry, Exploration, Products, broken, define, explore, requirements,
};
use crate::{Contract, Limits, Obstacle, Slot};

/// After this many cases of undeclared state, a batch goes on only if it will end within its budget.
const MAX_CASES: u64 = 2048;
/// Progress is counted in parts of a batch, since one with many cases is long.
pub(super) const PARTS_OF_BATCH: u64 = MAX_CASES;
/// An instruction takes about as long, apart from its gates, as this many gates on one vector.
const WORK_PER_STEP: u64 = 200;
/// Inputs that part ways make a batch longer than any one of them, by up to this many times.
const MAX_DIVERGENCE: u64 = 8;

pub(super) struct Job<'a> {
    pub contract: &'a Contract<'a>,
    pub limits: Limits,
    pub refuted: &'a Refuted<'a>,
    pub pinned: &'a BTreeMap<Bit, bool>,
    pub definitions: &'a [Definition],
    pub listing: &'a Listing,
    /// Whether the listing has only inputs that satisfy `requires`.
    pub is_filtered: bool,
    pub usual: Call,
}

impl<'a> Job<'a> {
    pub fn run(&self, batches: Range<u64>, progress: &Progress<'a>) -> Results {
        // A new entry has the same variables as the one that the listing was made from.
        let graph = Graph::default();
        let mut entry = Entry::new(&graph, self.contract);
        entry.pin(self.pinned);
        // Its caller has built the same gates, within the limit.
        define(&mut entry, self.definitions, usize::MAX);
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

    /// Gives notice of a call that fails, unless it has been given of another.
    pub fn announce(&self, call: &Call, progress: &Progress<'a>) {
        if !progress.is_refuted()
            && let Ok(Some(failure)) =
                Runner::new(self.contract, self.limits.call_steps).failure(call.clone())
        {
            progress.refute(notice(self.refuted, failure));
        }
    }

    /// How many times the lanes that the inputs need can be doubled.
    fn spare_bits(&self) -> usize {
        (BATCH_LANES / self.listing.period()).ilog2() as usize
    }
}

struct Worker<'a, 'j> {
    job: &'a Job<'j>,
    graph: &'a Graph,
    entry: Entry<'a>,
    solver: Solver<'a>,
    /// The variables that stand for each slot of the inputs, and of the undeclared state that has
    /// been spread over the lanes.
    inputs: Vec<(Slot, Vec<Bit>)>,
    /// How many instructions a batch may take, until one is known to need more.
    steps: u64,
    results: Results,
}

/// A batch, with some bits of undeclared state taken to be true.
#[derive(Clone)]
struct Case {
    batch: u64,
    supposed: Vec<Bit>,
    /// Other bits of it, which count upwards from one copy of the inputs to the next.
    spread: Vec<Bit>,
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

impl<'j> Worker<'_, 'j> {
    fn run_batch(&mut self, batch: u64, progress: &Progress<'j>) {
        let mut pending = vec![Case { batch, supposed: Vec::new(), spread: Vec::new() }];
        let (mut failed, mut cases, work_before) = (Row::filled(false), 0, self.work());
        let (limits, batches) = (self.job.limits, self.job.listing.length().div_ceil(BATCH_LANES));
        let patience = (limits.call_steps * MAX_DIVERGENCE * 2 * WORK_PER_STEP).max(1);
        let (mut parts_told, mut work_told, mut is_hopeless) = (0, work_before, false);
        let (steps_before, most_supposed) =
            (self.results.work, MAX_SUPPOSITIONS - self.job.spare_bits());
        while let Some(case) = pending.pop().filter(|_| !self.results.is_stopped()) {
            cases += 1;
            let had_failed = self.results.failure.is_some();
            let may_split = case.supposed.len() < most_supposed && !is_hopeless;
            match self.run_case(&case, &mut failed) {
                Ok(()) => {}
                Err(Again::Longer) => pending.push(case),
                Err(Again::Split(Doubt(Some(bit)))) if may_split => {
                    pending.extend(self.cases_within(case, bit));
                }
                Err(Again::Split(Doubt(bit))) => {
                    let obstacle = bit.map_or(Obstacle::NotConfirmed, |_| Obstacle::TooHard);
                    self.results.stuck = Some((obstacle, self.call(&case, batch * BATCH_LANES)));
                }
            }
            if let Some(call) = self.results.failure.as_ref().filter(|_| !had_failed) {
                self.job.announce(call, progress);
            }
            let left: f64 = pending.iter().map(|it| 0.5_f64.powi(it.supposed.len() as i32)).sum();
            let budget = (limits.sweeps / batches) as f64 * (1.0 - left);
            let is_behind = (self.work() - work_before) as f64 > budget;
            // The batch ends when no case is left or at a limit, whichever is nearest.
            let spent = (self.results.work - steps_before) * PARTS_OF_BATCH / patience;
            let towards_limit = if is_behind { spent.max(cases) } else { 0 };
            is_hopeless = towards_limit >= PARTS_OF_BATCH;
            let parts = towards_limit.max(((1.0 - left) * PARTS_OF_BATCH as f64) as u64);
            let parts = parts.clamp(parts_told, PARTS_OF_BATCH);
            progress.advance_by(parts - parts_told, self.work() - work_told);
            (parts_told, work_told) = (parts, self.work());
        }
    }

    /// What to run in place of a case that hangs on the variable `bit`.
    fn cases_within(&mut self, mut case: Case, bit: Bit) -> Vec<Case> {
        self.set_inputs(|variable| variable);
        let room = self.job.spare_bits() - case.spread.len();
        let Some(slot) = self.entry.slot_of(bit).filter(|_| room > 0) else {
            let supposing =
                |bit| Case { supposed: [&case.supposed[..], &[bit]].concat(), ..case.clone() };
            return [bit, !bit].map(supposing).into();
        };
        // What hangs on one bit of a byte mostly hangs on the others.
        let variables = self.entry.bits(slot);
        case.spread.extend(variables.iter().filter(|it| it.known().is_none()).take(room));
        if self.inputs.iter().all(|(known, _)| *known != slot) {
            self.inputs.push((slot, variables));
        }
        vec![case]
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
        let (spare, failed_before) = (self.job.spare_bits(), failed.count_ones());
        if broken != Bit::FALSE {
            let lanes = graph.saved(graph.or(graph.row(failed), broken));
            *failed = lanes.folded(self.job.listing.period() as usize);
        }

        let beats = |old: &Option<(u64, Call)>, is_better: &dyn Fn(u64) -> bool| {
            old.as_ref().is_none_or(|(old, _)| is_better(*old))
        };
        let least = tally.least.filter(|it| beats(&self.results.fastest, &|old| base + it.0 < old));
        let most = tally.most.filter(|it| beats(&self.results.slowest, &|old| base + it.0 > old));
        let total = tally.total + u128::from(base) * u128::from(tally.given);
        let results = Results {
            // One case has none of its suppositions true, and it stands for the batch.
            inputs: if case.supposed.iter().all(|bit| bit.is_inverted()) {
                tally.given >> spare
            } else {
                0
            },
            failing: (failed.count_ones() - failed_before) >> spare,
            failure: tally
                .first_fault
                .filter(|_| self.results.failure.is_none())
                .map(|at| self.call(case, at)),
            stuck,
            fastest: least.map(|(extra, at)| (base + extra, self.call(case, at))),
            slowest: most.map(|(extra, at)| (base + extra, self.call(case, at))),
            total_cycles: total << (MAX_SUPPOSITIONS - spare - case.supposed.len()),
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
        let copies = (listing.period().ilog2()..).map(|digit| graph.row(&Row::counting(digit)));
        let rows = listing.variables.iter().zip(rows).chain(case.spread.iter().zip(copies));
        let rows: BTreeMap<_, _> = rows.collect();
        self.set_inputs(|bit| rows.get(&bit).copied().unwrap_or(bit));
        define(&mut self.entry, self.job.definitions, self.job.limits.gates)?;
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
        let (period, lane) = (self.job.listing.period(), position % BATCH_LANES);
        let spread = case.spread.iter().zip(period.ilog2()..);
        let spread = spread.map(|(bit, digit)| bit.is(lane >> digit & 1 == 1)).collect();
        let input = self.job.listing.assignment(position - lane + lane % period);
        for wishes in [&usual, &case.supposed, &spread, &input] {
            model.grant(self.graph, wishes);
        }
        self.entry.call(&mut self.solver, &model)
    }
}
