//! What all the questions of a proof share, and the step from an assignment to a call.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::concrete::{Call, Runner, room_for_stack};
use crate::host::Notice;
use crate::logic::{Allowance, Bit, Effort, Graph, Model, Solver};
use crate::symbolic::{Definition, Entry, Exploration, Footprint, code_bytes, explore};
use crate::{Contract, ContractError, Cpu, Failure, Host, Limits, Obstacle, Proof, Samples};

/// A sweep of so few variables is quicker than starting the diagrams.
pub(super) const FEW_VARIABLES: usize = 16;
/// The part of the limits that a short circuit may take.
const SHORT_CIRCUIT: u64 = 16;

/// Hears of a failure before the verdict does. It is called from any thread.
pub type Refuted<'a> = dyn Fn(&Failure) + Sync + 'a;

/// Why judging ended without a proof.
pub(super) enum Stop {
    Failed(Box<Failure>),
    Stuck(Obstacle),
    Mistaken(ContractError),
}

impl From<ContractError> for Stop {
    fn from(error: ContractError) -> Self {
        Self::Mistaken(error)
    }
}

pub(super) struct Prover<'a> {
    pub graph: &'a Graph,
    pub contract: &'a Contract<'a>,
    pub limits: Limits,
    pub host: &'a dyn Host,
    pub refuted: &'a Refuted<'a>,
    pub entry: Entry<'a>,
    pub solver: Solver<'a>,
    pub runner: Runner<'a>,
    /// The input bits that `requires` leaves one value.
    pub pinned: BTreeMap<Bit, bool>,
    pub definitions: Vec<Definition>,
    /// What `refuted` is told of, if counting the inputs that fail turns out to be long.
    pub known_failure: Option<Failure>,
    /// Where the emulator has its stack.
    pub room: Range<usize>,
    /// Whether some call is known to go where no proof can follow.
    pub is_blocked: bool,
    /// The samples that have passed on the circuit.
    pub simulated: u64,
}

impl<'a> Prover<'a> {
    pub fn new(
        graph: &'a Graph,
        contract: &'a Contract<'a>,
        limits: Limits,
        host: &'a dyn Host,
        refuted: &'a Refuted<'a>,
    ) -> Self {
        Self {
            graph,
            contract,
            limits,
            host,
            refuted,
            entry: Entry::new(graph, contract),
            solver: Solver::new(graph, limits, host),
            runner: Runner::new(contract, limits.call_steps),
            pinned: BTreeMap::new(),
            definitions: Vec::new(),
            known_failure: None,
            room: room_for_stack(contract, &BTreeSet::new()),
            is_blocked: false,
            simulated: 0,
        }
    }

    /// Builds the routine's circuit. One that `is_short` is soon given up.
    pub fn explore(&mut self, requires: Bit, is_short: bool) -> Exploration {
        let mut limits = self.limits;
        if is_short {
            limits.steps /= SHORT_CIRCUIT;
            limits.gates /= SHORT_CIRCUIT as usize;
            self.solver.allow(Allowance::SHORT);
        }
        let found = explore(&mut self.entry, &mut self.solver, requires, limits);
        self.solver.lift_allowance();
        found
    }

    /// Moves the emulator's stack out of the routine's way.
    pub fn make_room(&mut self, footprint: &Footprint, ran_everything: bool) {
        self.room = room_beside(self.contract, footprint, ran_everything);
    }

    pub fn has_room_for(&self, stack_bytes: u32) -> bool {
        self.room.len() >= stack_bytes as usize + 2
    }

    pub fn with_data_in_stack_page(&self, proof: Proof, footprint: &Footprint) -> Proof {
        let mut in_page = footprint.touched.range(0x100..0x200).copied();
        let first = in_page.next().filter(|_| self.contract.image.cpu() == Cpu::Mos6502);
        let data_in_stack_page = first.map(|first| first..=in_page.next_back().unwrap_or(first));
        Proof { data_in_stack_page, ..proof }
    }

    /// What the emulator makes of a call that should fail.
    pub fn confirm(&mut self, call: Call) -> Stop {
        let stack_pointer =
            Some(call.stack_pointer).filter(|at| *at != self.usual_call().stack_pointer);
        match self.runner.failure(call) {
            Ok(Some(failure)) => Stop::Failed(Box::new(Failure { stack_pointer, ..failure })),
            Ok(None) => Stop::Stuck(Obstacle::NotConfirmed),
            Err(error) => Stop::Mistaken(error),
        }
    }

    /// The simplest call that is quickly found to meet `conditions`, as `model` does.
    pub fn plainest(&mut self, mut conditions: Vec<Bit>, mut model: Model) -> Call {
        let support = self.solver.support(&conditions);
        let wishes = self.entry.wishes(&self.usual_call()).into_iter();
        let (bound, free): (Vec<Bit>, Vec<Bit>) =
            wishes.partition(|wish| support.contains(wish) || support.contains(&!*wish));
        self.solver.allow(Allowance::QUICK);
        self.solver.prefer(&mut conditions, &mut model, &bound, Effort::Brief);
        self.solver.lift_allowance();
        model.grant(self.graph, &free);
        self.entry.call(&mut self.solver, &model)
    }

    pub fn usual_call(&self) -> Call {
        Call::usual(self.contract.image.cpu(), &self.room)
    }

    /// The assignment of the plainest call of all.
    pub fn usual_model(&mut self) -> Model {
        let mut model = Model::default();
        model.grant(self.graph, &self.entry.wishes(&self.usual_call()));
        model
    }

    pub fn sample(&mut self) -> Result<Result<Samples, Failure>, ContractError> {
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

pub(super) fn notice<'a>(refuted: &'a Refuted<'a>, failure: Failure) -> Notice<'a> {
    Box::new(move || refuted(&failure))
}

/// Where the stack is in the way of nothing that the routine or its reference uses.
pub(super) fn room_beside(
    contract: &Contract,
    footprint: &Footprint,
    ran_everything: bool,
) -> Range<usize> {
    let mut used = code_bytes(contract, footprint, ran_everything);
    used.extend(
        footprint.touched.union(&footprint.touched_by_reference).chain(&footprint.consulted),
    );
    room_for_stack(contract, &used)
}
