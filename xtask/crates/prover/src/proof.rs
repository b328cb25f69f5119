//! The questions that make up a proof, in the order in which they are asked.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use num_bigint::BigUint;

use crate::concrete::{Call, Ending, Runner, room_for_stack};
use crate::logic::{Answer, Bit, Effort, Graph, Model, Solver, constant};
use crate::symbolic::{Circuit, Counter, Entry, Exploration, code_bytes, explore};
use crate::{
    Contract, ContractError, Cpu, Failure, Limits, Obstacle, Outcome, Proof, Samples, Verdict,
};

/// How many stuck paths are run on the emulator, in case one is a plain failure.
const MAX_SUSPECTS: usize = 8;
/// How often exploring may start again on finding more bytes that the routine overwrites.
const MAX_ROUNDS: usize = 4;

/// Decides whether the routine keeps its contract for every input and all undeclared state.
pub fn prove(contract: &Contract, limits: Limits) -> Result<Outcome, ContractError> {
    let mut contract = contract.clone();
    let mut rounds_left = MAX_ROUNDS;
    loop {
        let graph = Graph::default();
        let mut prover = Prover::new(&graph, &contract, limits);
        let requires = prover.restrict_inputs()?;
        let mut found =
            explore(&mut prover.entry, &mut prover.solver, requires.unwrap_or(Bit::TRUE), limits);
        rounds_left -= 1;
        // What one call overwrites, the next cannot count on.
        if !found.overwritten.is_empty() && rounds_left > 0 {
            drop(prover);
            contract.varying.extend(found.overwritten);
            continue;
        }
        if requires.is_none() || !found.overwritten.is_empty() {
            found.stuck.push((Bit::TRUE, Obstacle::TooHard));
            (found.returned, found.misbehaves) = (None, Bit::FALSE);
        }
        let inputs = requires.and_then(|requires| prover.count_inputs(requires));
        let code = code_bytes(&contract, &found);
        prover.room = room_for_stack(&contract, &(&found.touched | &code));
        let declared = contract
            .input_slots()
            .filter_map(|slot| slot.address())
            .chain(contract.writable.iter().copied());
        let mut state: BTreeSet<u16> = declared.chain(found.touched.iter().copied()).collect();
        state.retain(|address| contract.image.is_ram(*address) && !code.contains(address));
        let verdict = match prover.judge(&found, requires.unwrap_or(Bit::TRUE)) {
            Ok(proof) => Verdict::Proved(proof),
            Err(Stop::Mistaken(error)) => return Err(error),
            Err(Stop::Failed(failure)) => Verdict::Failed(*failure),
            Err(Stop::Stuck(obstacle)) if contract.is_costs_only() => {
                Verdict::NotProved(obstacle, Samples::default())
            }
            Err(Stop::Stuck(obstacle)) => match prover.sample()? {
                Ok(samples) => Verdict::NotProved(obstacle, samples),
                Err(failure) => Verdict::Failed(failure),
            },
        };
        return Ok(Outcome {
            verdict,
            inputs,
            code_bytes: code.len() as u32,
            state_bytes: state.len() as u32,
        });
    }
}

/// Why judging ended without a proof.
enum Stop {
    Failed(Box<Failure>),
    Stuck(Obstacle),
    Mistaken(ContractError),
}

impl From<ContractError> for Stop {
    fn from(error: ContractError) -> Self {
        Self::Mistaken(error)
    }
}

struct Prover<'a> {
    graph: &'a Graph,
    contract: &'a Contract<'a>,
    limits: Limits,
    entry: Entry<'a>,
    solver: Solver<'a>,
    runner: Runner<'a>,
    /// Where the emulator has its stack.
    room: Range<usize>,
    /// The samples that have passed on the circuit.
    simulated: u64,
}

impl<'a> Prover<'a> {
    fn new(graph: &'a Graph, contract: &'a Contract<'a>, limits: Limits) -> Self {
        let (entry, solver) = (Entry::new(graph, contract), Solver::new(graph, limits));
        let runner = Runner::new(contract, limits.steps);
        let room = room_for_stack(contract, &BTreeSet::new());
        Self { graph, contract, limits, entry, solver, runner, room, simulated: 0 }
    }

    /// Gives `requires` as a bit, having made constants of the input bits that it fixes, so that a
    /// pointer with one value costs no more than an address. `None` if it is too hard.
    fn restrict_inputs(&mut self) -> Result<Option<Bit>, ContractError> {
        let Some((holds, undefined)) = self.requirements() else { return Ok(None) };
        match self.solver.satisfy(&[undefined], Effort::Full) {
            Answer::No => {}
            Answer::Unknown => return Ok(None),
            Answer::Yes(model) => {
                let call = self.plainest(vec![undefined], model);
                return self.runner.failure(call).map(|_| None);
            }
        }
        let example = match self.solver.satisfy(&[holds], Effort::Full) {
            Answer::Yes(model) => model,
            Answer::No => return Err(ContractError::Unsatisfiable),
            Answer::Unknown => return Ok(None),
        };
        let support = self.solver.support(&[holds]);
        let bits: Vec<Bit> =
            self.entry.input_bits().into_iter().filter(|bit| support.contains(bit)).collect();
        let mut fixed: BTreeMap<Bit, bool> =
            bits.iter().copied().zip(self.solver.evaluate(&example, &bits)).collect();
        fixed.retain(|bit, value| !self.solver.may_hold(&[holds, bit.is(!*value)]));
        self.entry.pin(&fixed);
        Ok(self.requirements().map(|(holds, _)| holds))
    }

    /// True if the inputs are allowed; and true if `requires` has no value for them.
    fn requirements(&mut self) -> Option<(Bit, Bit)> {
        let graph = self.graph;
        let in_range = graph.all(self.contract.largest.iter().map(|(slot, largest)| {
            let bits = self.entry.bits(*slot);
            let byte = std::array::from_fn(|index| bits.get(index).copied().unwrap_or(Bit::FALSE));
            !graph.subtract::<8>(constant(*largest), byte, Bit::FALSE)[1][7]
        }));
        let Some(requires) = &self.contract.requires else { return Some((in_range, Bit::FALSE)) };
        let circuit = Circuit::of(requires, &mut self.entry, self.limits.gates)?;
        Some((graph.and(in_range, circuit.holds(graph)), graph.and(in_range, circuit.undefined)))
    }

    fn judge(&mut self, found: &Exploration, requires: Bit) -> Result<Proof, Stop> {
        let graph = self.graph;
        let wrong = self.wrong_results(found, requires).ok_or(Stop::Stuck(Obstacle::TooHard))?;
        let broken = graph.and(found.assumed, graph.or(found.misbehaves, wrong));
        let stuck = graph
            .and(found.assumed, graph.any(found.stuck.iter().map(|(condition, _)| *condition)));
        self.runner.needs_no_device = found.stuck.is_empty();
        // With a path stuck no proof is likely, so a long search would be for nothing.
        let effort = if found.stuck.is_empty() { Effort::Full } else { Effort::Brief };
        let answer = self.solver.satisfy(&[broken], effort);
        if let Answer::Yes(model) = answer {
            let mut stop = self.confirm(broken, model);
            if let Stop::Failed(failure) = &mut stop
                && !self.solver.may_hold(&[stuck, !broken])
            {
                failure.failing_inputs = self.count_inputs(broken);
            }
            return Err(stop);
        }
        self.rule_out_stuck_paths(found)?;
        let deepest = found.depths.keys().last().map_or(0, |depth| *depth as usize);
        if self.room.len() < deepest + 2 {
            return Err(Stop::Stuck(Obstacle::NoRoomForStack));
        }
        let always = graph.and(found.assumed, requires);
        if matches!(answer, Answer::Unknown) {
            match self.solver.sample(always, broken, self.limits.simulations) {
                Ok(passed) => self.simulated = passed,
                Err(model) => return Err(self.confirm(broken, model)),
            }
        }
        let (Answer::No, Some(returned)) = (answer, &found.returned) else {
            return Err(Stop::Stuck(Obstacle::TooHard));
        };

        // Every input returns, so the merged state stands for all of them.
        let (best_cycles, _) = self.extreme_cycles(always, &returned.cycles, false)?;
        let (worst_cycles, worst) = self.extreme_cycles(always, &returned.cycles, true)?;
        let mut in_stack_page = found.touched.range(0x100..0x200).copied();
        let first = in_stack_page.next().filter(|_| self.contract.image.cpu() == Cpu::Mos6502);
        Ok(Proof {
            stack_pointers: found.stack_pointers.clone(),
            data_in_stack_page: first
                .map(|first| first..=in_stack_page.next_back().unwrap_or(first)),
            stack_bytes: self.deepest_stack(found)?,
            best_cycles,
            worst_cycles,
            worst_inputs: self.runner.inputs(&worst),
            worst_undeclared: self
                .runner
                .undeclared_that_matters(&worst, &Ending::Passed { cycles: worst_cycles }),
        })
    }

    /// What the emulator makes of the simplest call for which `broken` holds, as it does in `model`.
    fn confirm(&mut self, broken: Bit, model: Model) -> Stop {
        let call = self.plainest(vec![broken], model);
        let stack_pointer =
            Some(call.stack_pointer).filter(|at| *at != self.usual_call().stack_pointer);
        match self.runner.failure(call) {
            Ok(Some(failure)) => Stop::Failed(Box::new(Failure { stack_pointer, ..failure })),
            Ok(None) => Stop::Stuck(Obstacle::NotConfirmed),
            Err(error) => Stop::Mistaken(error),
        }
    }

    /// True if the routine returns with a wrong output, or if an oracle has no value.
    fn wrong_results(&mut self, found: &Exploration, requires: Bit) -> Option<Bit> {
        let Some(returned) = &found.returned else { return Some(Bit::FALSE) };
        let (graph, mut wrong) = (self.graph, Bit::FALSE);
        let returns = if found.stuck.is_empty() && found.misbehaves == Bit::FALSE {
            requires
        } else {
            returned.condition()
        };
        for output in &self.contract.outputs {
            let slots = output.place.slots().iter();
            let actual: Vec<Bit> =
                slots.clone().flat_map(|slot| returned.bits(&mut self.entry, *slot)).collect();
            let right = match &output.oracle {
                Some(oracle) => {
                    let expected = Circuit::of(oracle, &mut self.entry, self.limits.gates)?;
                    graph
                        .and(!expected.undefined, expected.equals(graph, &actual, output.is_signed))
                }
                None => graph.equal(
                    &actual,
                    &slots.flat_map(|slot| self.entry.bits(*slot)).collect::<Vec<_>>(),
                ),
            };
            wrong = graph.or(wrong, !right);
        }
        Some(graph.and(returns, wrong))
    }

    fn rule_out_stuck_paths(&mut self, found: &Exploration) -> Result<(), Stop> {
        let unfollowed = found.stuck.iter().filter_map(|(_, obstacle)| match obstacle {
            Obstacle::UnknownOpcode { at, .. } | Obstacle::UnknownJump { at, .. } => Some(*at),
            _ => None,
        });
        self.runner.unfollowed = unfollowed.collect::<BTreeSet<_>>().into_iter().collect();
        let mut obstacles = Vec::new();
        for (condition, obstacle) in &found.stuck {
            let conditions = vec![found.assumed, *condition];
            match self.solver.satisfy(&conditions, Effort::Brief) {
                Answer::No => continue,
                Answer::Unknown => {}
                Answer::Yes(model) => {
                    let call = self.plainest(conditions, model);
                    if let Some(failure) = self.runner.failure(call)? {
                        return Err(Stop::Failed(Box::new(failure)));
                    }
                }
            }
            obstacles.push(*obstacle);
            if obstacles.len() == MAX_SUSPECTS {
                break;
            }
        }
        obstacles.first().map_or(Ok(()), |obstacle| Err(Stop::Stuck(*obstacle)))
    }

    /// The most or fewest cycles, and a call that the emulator agrees takes them.
    fn extreme_cycles(
        &mut self,
        always: Bit,
        cycles: &Counter,
        most: bool,
    ) -> Result<(u64, Call), Stop> {
        let bound = if most { cycles.most_extra } else { 0 };
        let at_bound = self.graph.equal(&cycles.extra, &constant::<{ Counter::BITS }>(bound));
        // The longest and shortest ways through the code can usually be taken.
        let mut conditions = vec![always, at_bound];
        let model = match self.solver.satisfy(&conditions, Effort::Brief) {
            Answer::Yes(model) => model,
            _ => {
                conditions.pop();
                let Answer::Yes(mut model) = self.solver.satisfy(&conditions, Effort::Full) else {
                    return Err(Stop::Stuck(Obstacle::TooHard));
                };
                for bit in cycles.extra.iter().rev().filter(|bit| bit.known().is_none()) {
                    if !self.solver.prefer(
                        &mut conditions,
                        &mut model,
                        &[bit.is(most)],
                        Effort::Full,
                    ) {
                        return Err(Stop::Stuck(Obstacle::TooHard));
                    }
                }
                model
            }
        };
        let cycles = cycles.base + self.solver.number(&model, &cycles.extra);
        let call = self.plainest(conditions, model);
        if self.runner.replay(&call) != (Ending::Passed { cycles }) {
            return Err(Stop::Stuck(Obstacle::NotConfirmed));
        }
        Ok((cycles, call))
    }

    fn deepest_stack(&mut self, found: &Exploration) -> Result<u32, Stop> {
        for (depth, reached) in found.depths.iter().rev() {
            match self.solver.satisfy(&[found.assumed, *reached], Effort::Full) {
                Answer::Yes(_) => return Ok(*depth),
                Answer::No => {}
                Answer::Unknown => return Err(Stop::Stuck(Obstacle::TooHard)),
            }
        }
        Ok(0)
    }

    /// The simplest call that meets `conditions`, as `model` does.
    fn plainest(&mut self, mut conditions: Vec<Bit>, mut model: Model) -> Call {
        let support = self.solver.support(&conditions);
        let wishes = self.entry.wishes(&self.usual_call()).into_iter();
        let (bound, free): (Vec<Bit>, Vec<Bit>) =
            wishes.partition(|wish| support.contains(wish) || support.contains(&!*wish));
        self.solver.prefer(&mut conditions, &mut model, &bound, Effort::Brief);
        model.grant(self.graph, &free);
        self.entry.call(&mut self.solver, &model)
    }

    fn usual_call(&self) -> Call {
        Call::usual(self.contract.image.cpu(), &self.room)
    }

    fn count_inputs(&mut self, condition: Bit) -> Option<BigUint> {
        self.solver.count(condition, &self.entry.input_bits())
    }

    fn sample(&mut self) -> Result<Result<Samples, Failure>, ContractError> {
        let mask = |bits: &[Bit], value| {
            bits.iter().rev().fold(0, |mask, bit| mask << 1 | u8::from(bit.known() == value))
        };
        let slots = self.contract.input_slots().map(|slot| self.entry.bits(slot));
        let pinned: Vec<_> =
            slots.map(|bits| (mask(&bits, None), mask(&bits, Some(true)))).collect();
        let sampled = self.runner.sample(&self.usual_call(), &pinned, self.limits)?;
        Ok(sampled.map(|samples| Samples { simulated: self.simulated, ..samples }))
    }
}
