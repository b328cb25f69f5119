//! What all the paths through a routine share: the solver, the work left, and what has been found.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::entry::{Cell, Entry};
use super::footprint::Footprint;
use super::state::State;
use crate::contract::Callee;
use crate::logic::{Bit, Doubt, Solver, Word, known};
use crate::{Cpu, Obstacle};

/// What can happen, each with the condition under which it does.
pub struct Exploration {
    /// Every path that returns, merged.
    pub returned: Option<State>,
    /// True if the routine writes where it may not, or returns with the stack unbalanced.
    pub misbehaves: Bit,
    /// The paths that could not be followed.
    pub stuck: Vec<(Bit, Obstacle)>,
    /// The returns that go elsewhere than to the caller, each with where it goes. A batch has none.
    pub stray_returns: Vec<(Bit, Word)>,
    /// By bytes of stack in use.
    pub depths: BTreeMap<u32, Bit>,
    /// What is taken for granted about where the stack is.
    pub assumed: Bit,
    /// The same as the values of a 6502's S at entry, if the routine reads S.
    pub stack_pointers: Option<RangeInclusive<u8>>,
    pub footprint: Footprint,
    /// In a batch, the undeclared state that exploring stopped for.
    pub doubt: Option<Doubt>,
    pub steps: u64,
    /// For each output, what the contract's reference gave, if it is one of those.
    pub expected: Vec<Vec<Bit>>,
}

impl Exploration {
    /// Whether the limits stopped some path.
    pub fn is_cut_short(&self) -> bool {
        self.stuck.iter().any(|(_, obstacle)| obstacle.is_a_limit())
    }

    /// Everything that it holds.
    pub fn all_bits(&self) -> impl Iterator<Item = Bit> {
        let conditions =
            self.stuck.iter().map(|(condition, _)| condition).chain(self.depths.values());
        let held =
            conditions.chain(self.expected.iter().flatten()).copied().chain([self.misbehaves]);
        held.chain(self.returned.iter().flat_map(State::all_bits))
    }
}

pub(super) struct Explorer<'x, 'a> {
    pub entry: &'x mut Entry<'a>,
    pub solver: &'x mut Solver<'a>,
    pub callee: &'a Callee,
    pub found: Exploration,
    /// Paths that are part-way through an instruction that split them.
    pub splitting: Vec<State>,
    /// Whether the routine has read the stack pointer, so that any address might depend on it.
    pub stack_is_exposed: bool,
    /// By the addresses of the calls under way and of the next instruction. A path that has jumped
    /// back has the end of its loop before that.
    pub waiting: BTreeMap<(Vec<u16>, Cell), State>,
    /// By the address and the target of a jump back.
    pub loop_ends: BTreeMap<(u16, u16), u16>,
}

impl Explorer<'_, '_> {
    pub(super) fn misbehave(&mut self, condition: Bit) {
        self.found.misbehaves = self.entry.graph.or(self.found.misbehaves, condition);
    }

    /// Takes for granted that a 6502's stack does not wrap round page 1 up to this far above S.
    pub(super) fn assume_stack_reaches(&mut self, above: i16) {
        let (graph, below) = (self.entry.graph, *Cpu::Mos6502.stack_reach().start());
        let highest = self.found.stack_pointers.as_ref().map_or(u8::MAX, |range| *range.end());
        let highest = highest.min(u8::MAX - above as u8);
        let in_page = |offset: i64| graph.offset(self.entry.stack_pointer, offset)[8];
        self.found.assumed = graph.and(in_page(below.into()), in_page((u8::MAX - highest).into()));
        self.found.stack_pointers = Some(below.unsigned_abs() as u8..=highest);
    }

    /// A byte of loaded data that `bits` depend on, and that `constants` could make known.
    pub(super) fn data_behind(&mut self, bits: &[Bit]) -> Option<u16> {
        let variables = self.support(bits);
        self.entry.loaded_data_among(&variables)
    }

    /// The variables behind those of `bits` that are gates.
    pub(super) fn support(&mut self, bits: &[Bit]) -> BTreeSet<Bit> {
        self.solver.support(&Vec::from_iter(bits.iter().copied().filter(|bit| !bit.is_of_batch())))
    }

    /// False only if it is certain that `bit` is false for the inputs that lead to `state`.
    pub(super) fn may_hold(&mut self, state: &State, bit: Bit) -> bool {
        let (graph, assumed) = (self.entry.graph, self.found.assumed);
        if !graph.has_batch() {
            return self.solver.may_hold(&[assumed, state.condition(), bit]);
        }
        match graph.lanes_where(bit, state.condition()) {
            Ok(lanes) => lanes != Bit::FALSE,
            Err(_) => bit.is_of_batch() || self.solver.may_hold(&[assumed, bit]),
        }
    }

    /// The values that a branch's condition may take for the inputs that lead to `state`.
    pub(super) fn outcomes(&mut self, state: &State, condition: Bit) -> Vec<u16> {
        if self.entry.graph.has_batch() {
            return self.values(state, &[condition], 2).unwrap_or_default();
        } else if !self.may_hold(state, !condition) {
            return vec![1];
        }
        if self.may_hold(state, condition) { vec![0, 1] } else { vec![0] }
    }

    /// Counts the work of copying or merging a state, which in a batch is no reason to stop.
    pub(super) fn charge(&mut self, steps: u64) {
        if !self.entry.graph.has_batch() {
            self.found.steps += steps;
        }
    }

    /// The values that `bits` take for the inputs that lead to `state`.
    pub(super) fn values(&mut self, state: &State, bits: &[Bit], limit: usize) -> Option<Vec<u16>> {
        let (graph, assumed) = (self.entry.graph, self.found.assumed);
        if let Some(value) = known(bits) {
            return Some(vec![value]);
        } else if !graph.has_batch() {
            return self.solver.values(bits, &[assumed, state.condition()], limit);
        }
        match graph.values_in(bits, state.condition(), limit) {
            Ok(values) => Some(values).filter(|values| values.len() <= limit),
            Err(doubt) => {
                // A distance from the stack pointer is made of unknown bits, but has one value.
                let is_circuit = !bits.iter().any(|bit| bit.is_of_batch());
                let only = is_circuit.then(|| self.solver.values(bits, &[assumed], 1)).flatten();
                self.found.doubt = self.found.doubt.or(only.is_none().then_some(doubt));
                only
            }
        }
    }
}
