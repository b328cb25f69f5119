//! Puts each question to the cheapest engine that can settle it.
//!
//! Every budget counts work and not time, so the answers are the same on every machine.

use std::collections::{BTreeMap, BTreeSet};

use num_bigint::BigUint;

use super::bdd::Diagrams;
use super::cone::{self, Cone, Lanes, in_lane, lanes, lanes_where};
use super::gate::Gate;
use super::sat::Sat;
use super::trials::{self, Trials};
use super::twins::equate_twins;
use super::{Allowance, Answer, Bit, Graph, Listing, Model, Sweep, Tally, known};
use crate::{Host, Limits, MAX_INPUTS, Pass};

/// Trials of at most this many gate evaluations are cheaper than starting another engine.
const CHEAP_TRIALS: u64 = 2_000_000;
/// Trying more blocks than this costs more than encoding the gates for the SAT engine.
const FEW_BLOCKS: u64 = 128;
/// A propagation takes about as long as evaluating this many gates.
const PROPAGATION_COST: u64 = 16;
/// The SAT engine's first try, in propagations.
const SHORT_SEARCH: u64 = 400_000;
/// Gathering a gate into a cone takes about as long as evaluating it this many times.
const GATHERING_COST: u64 = 8;
/// Reading the values out of a block takes about as long as evaluating this many gates.
const READING_COST: u64 = 4000;

/// A sweep of more assignments than are promised may take only this part of the budget.
const UNPROMISED_PART: u64 = 64;

/// How much of the budget a question may take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// One of many, whose answer is not essential. Together they leave half of the budget.
    Brief,
    Full,
}

pub struct Solver<'g> {
    graph: &'g Graph,
    limits: Limits,
    /// Every gate under some fixed random assignments, which settle most satisfiable questions.
    samples: Vec<Lanes<4>>,
    rng: fastrand::Rng,
    numbers: Vec<u32>,
    evaluations: u64,
    sat: Sat,
    diagrams: Option<Diagrams>,
    /// Whether the diagrams answered the last question that was put to them.
    diagrams_help: bool,
    /// Where each engine's total work must stop for now.
    allowance: Option<Allowance>,
    swept: u64,
    /// A condition whose assignments were listed by other means than diagrams.
    pub listed: Option<(Bit, Listing)>,
    host: &'g dyn Host,
}

impl<'g> Solver<'g> {
    pub fn new(graph: &'g Graph, limits: Limits, host: &'g dyn Host) -> Self {
        Self {
            graph,
            limits,
            samples: Vec::new(),
            rng: fastrand::Rng::with_seed(0),
            numbers: Vec::new(),
            evaluations: 0,
            sat: Sat::default(),
            diagrams: None,
            diagrams_help: false,
            allowance: None,
            swept: 0,
            listed: None,
            host,
        }
    }

    /// Holds all questions until [`Self::lift_allowance`] to this much more work.
    pub fn allow(&mut self, more: Allowance) {
        self.allowance = Some(Allowance {
            evaluations: self.evaluations + more.evaluations,
            propagations: self.sat.work() + more.propagations,
            nodes: self.diagram_nodes().saturating_add(more.nodes),
        });
    }

    pub fn lift_allowance(&mut self) {
        self.allowance = None;
    }

    pub fn satisfy_within(
        &mut self,
        more: Allowance,
        conditions: &[Bit],
        effort: Effort,
    ) -> Answer {
        self.allow(more);
        let answer = self.satisfy(conditions, effort);
        self.lift_allowance();
        answer
    }

    /// Whether its work so far is enough to notice.
    pub fn has_worked_hard(&self) -> bool {
        let quick = Allowance::QUICK;
        self.evaluations + self.swept > quick.evaluations * 2
            || self.sat.work() > quick.propagations
            || self.diagram_nodes() > quick.nodes
    }

    /// False only if it is certain that `conditions` cannot all hold.
    pub fn may_hold(&mut self, conditions: &[Bit]) -> bool {
        self.sampled(conditions).is_some()
            || !matches!(self.satisfy(conditions, Effort::Brief), Answer::No)
    }

    /// Looks for an assignment that makes all of `conditions` true.
    pub fn satisfy(&mut self, conditions: &[Bit], effort: Effort) -> Answer {
        if conditions.contains(&Bit::FALSE) {
            return Answer::No;
        }
        let share = |limit: u64| if effort == Effort::Brief { limit / 2 } else { limit };
        let evaluations_left = share(self.limits.evaluations).saturating_sub(self.evaluations);
        let allowance = self.allowance.unwrap_or(Allowance::UNLIMITED);
        let evaluations = allowance.evaluations.saturating_sub(self.evaluations);
        if evaluations.min(evaluations_left) == 0 && effort == Effort::Brief {
            return Answer::Unknown;
        }
        let cone = self.cone(conditions);
        if let Some(lane) = self.sampled(conditions) {
            let set = cone.nodes.iter().filter(|node| in_lane(&self.samples[**node], lane));
            return Answer::Yes(
                set.filter_map(|node| self.graph.variable_of(Bit::of(*node))).collect(),
            );
        }
        let trials = Trials::new(self.graph, &cone, conditions);
        if trials.blocks <= FEW_BLOCKS && trials.cost() <= CHEAP_TRIALS {
            return trials.search(&mut self.evaluations);
        }
        let mut answer = Answer::Unknown;
        let propagations = share(self.limits.propagations).min(allowance.propagations);
        // Diagrams that are already built answer faster than a search.
        if !self.diagrams_help {
            let work = SHORT_SEARCH.min(trials.cost() / PROPAGATION_COST);
            answer = self.search(&cone, conditions, propagations.min(self.sat.work() + work));
        }
        if matches!(answer, Answer::Unknown)
            && trials.cost() <= evaluations.min(evaluations_left / 2)
        {
            answer = trials.search(&mut self.evaluations);
        }
        if matches!(answer, Answer::Unknown) {
            answer = self.decide_by_diagram(conditions, allowance.nodes);
        }
        if matches!(answer, Answer::Unknown) && effort == Effort::Full {
            if self.is_searchable(&cone) && self.sat.work() < propagations {
                let half_way = self.sat.work().midpoint(propagations);
                let end = if self.allowance.is_some() { propagations } else { half_way };
                equate_twins(&mut self.sat, self.graph, &cone, end);
            }
            // If twins are the answer, little is left to do. A longer search is a last resort.
            let short = self.allowance.map_or(u64::MAX, |_| self.sat.work() + SHORT_SEARCH);
            answer = self.search(&cone, conditions, propagations.min(short));
        }
        if matches!(answer, Answer::Unknown) && effort == Effort::Full && self.allowance.is_none() {
            answer = self.decide_by_sweep(conditions);
        }
        answer
    }

    /// Changes `model` to make as many of `wishes` true as `conditions` allow, the first wish first,
    /// and adds the outcome to `conditions`. Returns whether every wish was decided.
    pub fn prefer(
        &mut self,
        conditions: &mut Vec<Bit>,
        model: &mut Model,
        wishes: &[Bit],
        effort: Effort,
    ) -> bool {
        let settled = conditions.len();
        conditions.extend(wishes);
        if self.evaluate(model, wishes).iter().all(|granted| *granted) {
            return true;
        }
        let answer = self.satisfy(conditions, effort);
        if let Answer::Yes(better) = answer {
            *model = better;
            return true;
        }
        conditions.truncate(settled);
        if let [wish] = wishes {
            conditions.push(!*wish);
            return matches!(answer, Answer::No);
        }
        let (first, rest) = wishes.split_at(wishes.len() / 2);
        self.prefer(conditions, model, first, effort) & self.prefer(conditions, model, rest, effort)
    }

    /// Every value, in order, that up to 16 `bits` take while `conditions` hold. `None` if there are
    /// more than `limit`, or if the budget runs out.
    pub fn values(&mut self, bits: &[Bit], conditions: &[Bit], limit: usize) -> Option<Vec<u16>> {
        if let Some(value) = known(bits) {
            return Some(vec![value]);
        }
        if self.evaluations > self.limits.evaluations / 2 {
            return None;
        }
        let cone = self.cone(&[bits, conditions].concat());
        let (value_roots, condition_roots) = cone.roots.split_at(bits.len());
        let trials = Trials::new(self.graph, &cone, conditions);
        let exhaustive = trials.cost().saturating_add(trials.blocks.saturating_mul(READING_COST))
            <= CHEAP_TRIALS;
        let (mut found, mut values) = (BTreeSet::new(), Vec::new());
        for block in 0..trials.blocks {
            let random = |_| cone::random(&mut self.rng);
            let assignment = if exhaustive {
                trials.assignment(block)
            } else {
                cone.variables.iter().map(random).collect()
            };
            cone.simulate(&assignment, &mut values);
            self.evaluations += cone.gates.len() as u64 + READING_COST;
            let columns: Vec<_> =
                value_roots.iter().rev().map(|bit| lanes(&values, *bit)).collect();
            let before = found.len();
            found.extend(lanes_where(&values, condition_roots).map(|lane| {
                columns
                    .iter()
                    .fold(0, |value, column| value << 1 | u16::from(in_lane(column, lane)))
            }));
            if found.len() > limit {
                return None;
            } else if !exhaustive && found.len() == before {
                break;
            }
        }
        if exhaustive {
            Some(found.into_iter().collect())
        } else {
            self.remaining_values(bits, conditions, found, limit)
        }
    }

    /// For each of `conditions`, how many assignments of the variables `counted` can be completed to
    /// make it true. Diagrams of its own, of at most `nodes`, keep it from using up those of a proof.
    pub fn count(
        &mut self,
        conditions: &[Bit],
        counted: &[Bit],
        nodes: usize,
    ) -> Option<Vec<BigUint>> {
        let (graph, mut diagrams) = (self.graph, None);
        let variables = counted.iter().filter_map(|bit| graph.variable_of(*bit)).collect();
        let count = |condition: &Bit| match condition.known() {
            Some(holds) => Some(BigUint::from(holds) << counted.len()),
            None if nodes == 0 => None,
            None => {
                let diagrams = diagrams.get_or_insert_with(|| Diagrams::new(graph, nodes));
                diagrams.count(graph, &self.cone(&[*condition]), *condition, &variables)
            }
        };
        conditions.iter().map(count).collect()
    }

    /// The assignments of the variables `listed` that make `condition` true, in at most `nodes`.
    pub fn list(&mut self, condition: Bit, listed: &[Bit], nodes: usize) -> Option<Listing> {
        if let Some((_, listing)) = self.listed.as_ref().filter(|(it, _)| *it == condition) {
            return listed.iter().all(|it| listing.variables.contains(it)).then(|| listing.clone());
        }
        Diagrams::new(self.graph, nodes).list(
            self.graph,
            &self.cone(&[condition]),
            condition,
            listed,
        )
    }

    /// The cheapest way within the budget to tally a `number` and one of `faults`, which must be
    /// the same function, over the assignments that are `given`.
    pub fn plan(&mut self, given: Bit, faults: &[Bit], number: &[Bit]) -> Option<Sweep> {
        let (graph, left) = (self.graph, self.limits.sweeps.checked_sub(self.swept + 1)?);
        let mut plans: Vec<_> =
            faults.iter().filter_map(|fault| Sweep::of_all(graph, given, *fault, number)).collect();
        let cost = plans.iter().map(Sweep::cost).min().unwrap_or(u64::MAX);
        if given.known().is_none() && cost > Allowance::QUICK.evaluations {
            let variables = Vec::from_iter(self.support(&[&[given, faults[0]], number].concat()));
            let nodes = Allowance::before_sweep(cost).nodes.min(self.limits.counting_nodes);
            let listing = self.list(given, &variables, nodes);
            plans
                .extend(listing.map(|listing| Sweep::of_listed(graph, listing, faults[0], number)));
        }
        plans.retain(|plan| {
            plan.cost()
                <= if plan.assignments() > MAX_INPUTS { left / UNPROMISED_PART } else { left }
        });
        plans.into_iter().min_by_key(Sweep::cost)
    }

    pub fn run(&mut self, sweep: &Sweep, pass: Pass) -> Tally {
        self.charge(sweep);
        sweep.run(self.host, pass, |_| None)
    }

    /// Counts a sweep's work against the budget.
    pub fn charge(&mut self, sweep: &Sweep) {
        self.swept += sweep.cost();
    }

    /// What `bits` become when some variables are replaced.
    pub fn substitute(&mut self, bits: &[Bit], replacements: &BTreeMap<Bit, Bit>) -> Vec<Bit> {
        let (graph, cone) = (self.graph, self.cone(bits));
        let mut new: Vec<Bit> = Vec::with_capacity(cone.gates.len());
        for (node, gate) in cone.nodes.iter().zip(&cone.gates) {
            let own = Bit::of(*node);
            new.push(match gate.map(|operand| operand.renamed(&new)) {
                Gate::Variable(_) => replacements.get(&own).copied().unwrap_or(own),
                gate => graph.gate(gate),
            });
        }
        cone.roots.iter().map(|root| root.renamed(&new)).collect()
    }

    /// Tries about `wanted` random assignments on all cores. Gives how many of them satisfy `given`,
    /// or else one that also satisfies `fault`.
    pub fn sample(&mut self, given: Bit, fault: Bit, wanted: u64) -> Result<u64, Model> {
        let cone = self.cone(&[given, fault]);
        trials::sample(&cone, wanted, self.limits.evaluations / 2)
    }

    pub fn evaluate(&mut self, model: &Model, bits: &[Bit]) -> Vec<bool> {
        let cone = self.cone(bits);
        let assignment: Vec<_> =
            cone.variables.iter().map(|variable| [model.has(*variable).into()]).collect();
        let mut values = Vec::new();
        cone.simulate(&assignment, &mut values);
        cone.roots.iter().map(|root| in_lane(&lanes(&values, *root), 0)).collect()
    }

    /// The value of up to 64 `bits`.
    pub fn number(&mut self, model: &Model, bits: &[Bit]) -> u64 {
        self.evaluate(model, bits)
            .into_iter()
            .rev()
            .fold(0, |value, bit| value << 1 | u64::from(bit))
    }

    /// The variables that the gates behind `bits` read.
    pub fn support(&mut self, bits: &[Bit]) -> BTreeSet<Bit> {
        let nodes = self.cone(bits).nodes.into_iter().map(Bit::of);
        nodes.filter(|bit| self.graph.variable_of(*bit).is_some()).collect()
    }

    fn remaining_values(
        &mut self,
        bits: &[Bit],
        conditions: &[Bit],
        mut found: BTreeSet<u16>,
        limit: usize,
    ) -> Option<Vec<u16>> {
        let graph = self.graph;
        let mut seen = graph.any(found.iter().map(|value| graph.has_value(bits, *value)));
        while found.len() <= limit {
            match self.satisfy(&[conditions, &[!seen]].concat(), Effort::Brief) {
                Answer::Yes(model) => {
                    let value = self.number(&model, bits) as u16;
                    seen = graph.or(seen, graph.has_value(bits, value));
                    found.insert(value);
                }
                Answer::No => return Some(found.into_iter().collect()),
                Answer::Unknown => break,
            }
        }
        None
    }

    fn sampled(&mut self, conditions: &[Bit]) -> Option<usize> {
        let new = &self.graph.gates()[self.samples.len()..];
        cone::simulate(new, &mut self.samples, || cone::random(&mut self.rng));
        lanes_where(&self.samples, conditions).next()
    }

    fn cone(&mut self, roots: &[Bit]) -> Cone {
        let cone = Cone::of(self.graph, roots, &mut self.numbers);
        self.evaluations += cone.gates.len() as u64 * GATHERING_COST;
        cone
    }

    /// Runs the SAT engine until its total work reaches `end`.
    fn search(&mut self, cone: &Cone, conditions: &[Bit], end: u64) -> Answer {
        match end.saturating_sub(self.sat.work()) {
            work if work > 0 && self.is_searchable(cone) => {
                self.sat.satisfy(self.graph, cone, conditions, work)
            }
            _ => Answer::Unknown,
        }
    }

    fn is_searchable(&self, cone: &Cone) -> bool {
        cone.gates.len() <= self.limits.gates / 4
    }

    fn diagram_nodes(&self) -> usize {
        self.diagrams.as_ref().map_or(0, Diagrams::nodes)
    }

    fn decide_by_diagram(&mut self, conditions: &[Bit], max_nodes: usize) -> Answer {
        let (graph, capacity) = (self.graph, self.limits.diagram_nodes);
        let max_nodes = max_nodes.min(capacity);
        if self.diagram_nodes() >= max_nodes {
            self.diagrams_help = false;
            return Answer::Unknown;
        }
        // The later conditions are the small ones, so only the last product is large.
        let root = graph.all(conditions.iter().rev().copied());
        let cone = self.cone(&[root]);
        let diagrams = self.diagrams.get_or_insert_with(|| Diagrams::new(graph, capacity));
        diagrams.max_nodes = max_nodes;
        let answer = diagrams.satisfy(graph, &cone, root);
        self.diagrams_help = answer.is_some();
        answer.unwrap_or(Answer::Unknown)
    }

    fn decide_by_sweep(&mut self, conditions: &[Bit]) -> Answer {
        let root = self.graph.all(conditions.iter().copied());
        let Some(sweep) = self.plan(Bit::TRUE, &[root], &[]) else { return Answer::Unknown };
        self.run(&sweep, Pass::Proving).first_fault.map_or(Answer::No, |position| {
            let mut model = Model::default();
            model.grant(self.graph, &sweep.assignment(position));
            Answer::Yes(model)
        })
    }
}
