//! Follows every path, and merges those that meet.
//!
//! The path at the lowest address goes first, so the two arms of a branch are both at the join
//! before either moves on, and the exits of a loop gather behind it. A path that jumps back waits
//! for the end of its loop, so that paths which go round by different jumps stay on the same lap.

use std::collections::btree_map;

use super::bus::Step;
use super::entry::{Cell, Entry};
use super::explorer::{Exploration, Explorer};
use super::state::State;
use super::survey::loop_end;
use crate::contract::{Callee, Expected};
use crate::cpu::{Flow, Unsupported};
use crate::logic::{Bit, Solver, Word, constant, known};
use crate::{Cpu, Limits, MAX_ADDRESSES, Obstacle};

/// In a batch, gates on undeclared state alone are given up after every so many instructions.
const STEPS_BETWEEN_BLURS: u64 = 4096;

/// Follows the contract's routine, and before it the reference if there is one.
pub fn explore<'a>(
    entry: &mut Entry<'a>,
    solver: &mut Solver<'a>,
    requires: Bit,
    limits: Limits,
) -> Exploration {
    let contract = entry.contract;
    let mut found = Exploration {
        returned: None,
        misbehaves: Bit::FALSE,
        stuck: Vec::new(),
        stray_returns: Vec::new(),
        depths: <_>::default(),
        assumed: Bit::TRUE,
        stack_pointers: None,
        footprint: <_>::default(),
        doubt: None,
        steps: 0,
        expected: Vec::new(),
    };
    if let Some(reference) = &contract.reference {
        found = Explorer::new(entry, solver, reference, found).run(requires, limits);
        let returned = found.returned.take();
        let results = contract.outputs.iter().map(|output| match (&output.expected, &returned) {
            (Expected::Reference(place), Some(state)) => state.place(entry, place),
            _ => Vec::new(),
        });
        found.expected = results.collect();
        // The reference has a proof of its own, which shows that it behaves.
        (found.misbehaves, found.depths, found.steps) = (Bit::FALSE, <_>::default(), 0);
        found.footprint.instructions.clear();
        found.footprint.touched_by_reference = std::mem::take(&mut found.footprint.touched);
    }
    found = Explorer::new(entry, solver, &contract.callee, found).run(requires, limits);
    found.footprint.overwritten.retain(|address| entry.known(*address).is_some());
    found.footprint.consulted.extend(&entry.consulted);
    found
}

impl<'x, 'a> Explorer<'x, 'a> {
    fn new(
        entry: &'x mut Entry<'a>,
        solver: &'x mut Solver<'a>,
        callee: &'a Callee,
        found: Exploration,
    ) -> Self {
        let (splitting, waiting, loop_ends) = Default::default();
        Self {
            entry,
            solver,
            callee,
            found,
            splitting,
            stack_is_exposed: false,
            waiting,
            loop_ends,
        }
    }

    fn run(mut self, requires: Bit, limits: Limits) -> Exploration {
        let graph = self.entry.graph;
        let mut next = Some(State::at_entry(self.entry, self.callee, requires));
        while let Some(state) = next.filter(|_| self.found.doubt.is_none()) {
            graph.tidy(|| {
                let states = self.splitting.iter().chain(self.waiting.values()).chain([&state]);
                let held = self.entry.all_bits().chain(self.found.all_bits()).chain([requires]);
                held.chain(states.flat_map(State::all_bits))
            });
            if graph.size() > limits.gates {
                self.found.stuck.push((state.condition(), Obstacle::TooHard));
            } else if self.found.steps >= limits.steps {
                self.found.stuck.push((state.condition(), Obstacle::StepLimit { at: state.pc }));
            } else {
                self.step(state);
            }
            next = self.take_next();
        }
        self.found
    }

    fn take_next(&mut self) -> Option<State> {
        self.splitting.pop().or_else(|| {
            self.start_next_lap();
            let (_, mut state) = self.waiting.pop_first()?;
            if self.waiting.is_empty()
                && self.found.returned.is_none()
                && self.found.stuck.is_empty()
            {
                state.forget_path();
            }
            Some(state)
        })
    }

    /// Lets the paths that wait for the end of a loop go on, if no other has yet to get there.
    fn start_next_lap(&mut self) {
        let Some(((place, _), first)) = self.waiting.first_key_value() else { return };
        if place.len() == first.calls.len() + 1 {
            return;
        }
        let (end, mut held) = (place[..place.len() - 1].to_vec(), Vec::new());
        while let Some(next) = self.waiting.first_entry().filter(|it| it.key().0.starts_with(&end))
        {
            held.push(next.remove());
        }
        held.into_iter().for_each(|state| self.wait(state, None));
    }

    fn step(&mut self, mut state: State) {
        self.found.steps += 1;
        let (graph, cpu, at) = (self.entry.graph, self.entry.contract.image.cpu(), state.pc);
        if self.found.steps.is_multiple_of(STEPS_BETWEEN_BLURS) && !self.stack_is_exposed {
            state.blur(graph);
        }
        let (mut registers, stack_pointer) = (state.registers, state.stack_pointer);
        let mut step = Step::new(self, &mut state);
        let result = cpu.execute(graph, &mut registers, &mut step);
        let result = result.map_err(|unsupported| match unsupported {
            Unsupported::Port => Obstacle::Io { at, address: None },
            Unsupported::Halt => Obstacle::Halt { at },
            Unsupported::Opcode => Obstacle::UnknownOpcode { at, data: None },
        });
        let (after, obstacle) = step.finish();
        let executed = match obstacle.map_or(result, Err) {
            Ok(executed) => executed,
            Err(obstacle) => return self.found.stuck.push((state.condition(), obstacle)),
        };
        self.found.footprint.instructions.insert(at);
        state.registers = registers;
        state.cycles.add(graph, executed.cycles, executed.penalty);
        while state.calls.last().is_some_and(|(_, inside)| state.stack_pointer > *inside) {
            state.calls.pop();
        }
        match executed.flow {
            Flow::Next => self.jump(state, constant(after), false),
            Flow::Jump(target) if let Some(target) = known(&target).filter(|it| *it <= at) => {
                let image = self.entry.contract.image;
                let end = self.loop_ends.entry((at, target));
                let end = *end.or_insert_with(|| loop_end(image, at, target));
                state.pc = target;
                self.wait(state, Some(end));
            }
            Flow::Jump(target) | Flow::Indirect(target) => {
                let is_return = state.stack_pointer > stack_pointer;
                self.jump(state, target, is_return);
            }
            Flow::Call(target) => {
                state.calls.push((at, state.stack_pointer));
                self.jump(state, target, false);
            }
        }
    }

    fn jump(&mut self, mut state: State, target: Word, is_return: bool) {
        if let Some(target) = known(&target) {
            state.pc = target;
            return self.wait(state, None);
        }
        let graph = self.entry.graph;
        let past_the_call = i64::from(self.entry.contract.image.cpu() == Cpu::Mos6502);
        let elsewhere = !graph.equal(&target, &graph.offset(self.entry.return_link, past_the_call));
        if !self.may_hold(&state, elsewhere) {
            return self.finish(state);
        }
        if is_return && !graph.has_batch() {
            self.found.stray_returns.push((graph.and(state.condition(), elsewhere), target));
        }
        // A jump to any of many hundreds of places is one to nowhere in particular.
        let Some(targets) = self.values(&state, &target, MAX_ADDRESSES / 16) else {
            let obstacle = Obstacle::UnknownJump { at: state.pc, data: self.data_behind(&target) };
            return self.found.stuck.push((state.condition(), obstacle));
        };
        for &pc in &targets {
            self.charge(state.weight());
            let mut fork = state.clone();
            fork.pc = pc;
            if targets.len() > 1 {
                fork.assume(graph, graph.has_value(&target, pc));
            }
            self.wait(fork, None);
        }
    }

    fn finish(&mut self, state: State) {
        if state.stack_pointer != Cell::Stack(2) {
            return self.misbehave(state.condition());
        }
        self.charge(state.weight());
        match &mut self.found.returned {
            Some(returned) => returned.merge(state, self.entry),
            None => self.found.returned = Some(state),
        }
    }

    fn wait(&mut self, state: State, loop_end: Option<u16>) {
        let sites = state.calls.iter().map(|(site, _)| *site);
        let place = sites.chain(loop_end).chain([state.pc]).collect();
        match self.waiting.entry((place, state.stack_pointer)) {
            btree_map::Entry::Vacant(vacant) => _ = vacant.insert(state),
            btree_map::Entry::Occupied(mut earlier) => {
                let weight = state.weight();
                earlier.get_mut().merge(state, self.entry);
                self.charge(weight);
            }
        }
    }
}
