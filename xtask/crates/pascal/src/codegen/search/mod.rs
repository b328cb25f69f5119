//! Chooses instructions and registers together, for a whole function.
//!
//! Each block is searched from the states that its predecessors may leave, and a loop again with
//! those that it leaves itself. One entry and one exit are then chosen for every block at once,
//! counting the loads and stores that the edges between them would need.

mod agreement;
mod block;
mod entries;

use std::collections::BTreeSet;

use self::agreement::Agreement;
use self::block::{Lattice, Scratch};
use super::names::{Keeping, Names};
use super::select::{Choices, Code, Setting, Trial};
use super::state::State;
use super::steps::BlockSteps;
use super::wants::{self, WantTable, Wants, access_cost};
use crate::ir::{BlockId, Effects, Function, Graph};
use crate::m6502::{Register, Registers};
use crate::symbols::{Origin, Symbols};

/// How hard to look.
struct Effort {
    /// The states that a block may start in, and those that are kept after each step.
    entries: usize,
    width: usize,
    /// How far behind the best a state may be, in loads.
    slack: f32,
    visits: u8,
}

const SLIGHT: Effort = Effort { entries: 2, width: 3, slack: 1.0, visits: 1 };
const USUAL: Effort = Effort { entries: 5, width: 7, slack: 2.0, visits: 3 };
const THOROUGH: Effort = Effort { entries: 16, width: 28, slack: 4.0, visits: 6 };
/// Code that runs this often in a frame is searched thoroughly, but only a function's busiest steps.
const HOT_WEIGHT: f32 = 20.0;
const MOST_HOT_STEPS: usize = 400;

/// A state, and what the code so far costs on the best way to it.
#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    state: State,
    cost: f32,
}

#[derive(Clone, Copy)]
struct Edge {
    from: BlockId,
    to: BlockId,
    /// Which of its block's successors it leads to.
    side: usize,
    weight: f32,
    /// Any code on it needs a `jmp` as well.
    is_detour: bool,
}

/// The code for one block.
pub struct Chosen {
    pub entry: State,
    pub code: Vec<(Code, Origin)>,
    /// For each successor, the code on the way there.
    pub crossings: Vec<Vec<Code>>,
}

pub struct Search<'a> {
    function: &'a Function,
    graph: &'a Graph,
    blocks: &'a [BlockSteps<'a>],
    names: &'a Names,
    symbols: &'a Symbols,
    effects: &'a Effects,
    frequency: f32,
    hot_weight: f32,
    wants: Vec<Vec<Wants>>,
    table: WantTable,
    edges_into: Vec<Vec<Edge>>,
    defers_stores: Vec<bool>,
    lattices: Vec<Lattice>,
}

impl<'a> Search<'a> {
    /// `frequency` is the calls in a frame, and `scale` the bytes that a cycle in a frame is worth.
    pub fn new(
        (function, frequency, scale): (&'a Function, f32, f32),
        graph: &'a Graph,
        blocks: &'a [BlockSteps],
        names: &'a Names,
        symbols: &'a Symbols,
        effects: &'a Effects,
    ) -> Search<'a> {
        let (frequency, hot_weight) = (frequency * scale, HOT_WEIGHT * scale);
        let mut edges_into = vec![Vec::new(); blocks.len()];
        for (from, successors) in graph.successors.iter().enumerate() {
            for (side, &(to, weight)) in successors.iter().enumerate() {
                let is_detour =
                    successors.len() > 1 && graph.predecessors[to].len() > 1 && to != from + 1;
                edges_into[to].push(Edge { from, to, side, weight: weight * frequency, is_detour });
            }
        }
        let steps = blocks.iter().zip(&graph.weights);
        let mut weights = Vec::from_iter(
            steps.flat_map(|(block, it)| block.steps.iter().map(move |_| it * frequency)),
        );
        weights.sort_by(|one, other| other.total_cmp(one));
        Search {
            hot_weight: weights.get(MOST_HOT_STEPS).map_or(hot_weight, |it| it.max(hot_weight)),
            function,
            graph,
            blocks,
            names,
            symbols,
            effects,
            frequency,
            wants: wants::estimate(blocks, graph, frequency, names),
            table: WantTable::new(names),
            edges_into,
            defers_stores: where_stores_can_wait(function, blocks, graph, names),
            lattices: blocks.iter().map(|_| Lattice::default()).collect(),
        }
    }

    pub fn run(mut self) -> Vec<Chosen> {
        let (graph, mut scratch) = (self.graph, Scratch::default());
        let mut visits = vec![0; self.blocks.len()];
        let mut pending: BTreeSet<usize> = (0..graph.order.len()).collect();
        while let Some(rank) = pending.pop_first() {
            let id = graph.order[rank];
            let entries = if id == 0 { self.ways_to_be_called() } else { self.entries(id) };
            let known = &self.lattices[id].entries;
            if entries.iter().all(|new| known.iter().any(|old| old.state == new.state)) {
                continue;
            }
            visits[id] += 1;
            self.search_block(id, entries, &mut scratch);
            let successors = graph.successors[id].iter().map(|&(next, _)| next);
            let open = successors.filter(|&next| visits[next] < self.effort(next).visits);
            pending.extend(open.map(|next| graph.ranks[next]));
        }
        let options = self.agree();
        (0..self.blocks.len()).map(|id| self.chosen(id, &options)).collect()
    }

    fn weight(&self, id: BlockId) -> f32 {
        self.frequency * self.graph.weights[id]
    }

    fn effort(&self, id: BlockId) -> &'static Effort {
        match self.weight(id) {
            weight if weight > self.hot_weight => &THOROUGH,
            _ if self.graph.is_in_loop(id) => &USUAL,
            _ => &SLIGHT,
        }
    }

    fn setting(&self, id: BlockId, weight: f32) -> Setting<'_> {
        Setting {
            names: self.names,
            symbols: self.symbols,
            effects: self.effects,
            wants: &self.table,
            weight,
            defers_stores: self.defers_stores[id],
            in_vblank: self.function.in_vblank,
        }
    }

    fn search_block(&mut self, id: BlockId, entries: Vec<Candidate>, scratch: &mut Scratch) {
        let (mut lattice, effort, weight) =
            (Lattice::starting_from(entries), self.effort(id), self.weight(id));
        let limits = (effort.width, effort.slack * access_cost(weight));
        for (position, step) in self.blocks[id].steps.iter().enumerate() {
            self.table.fill(&self.wants[id][position + 1]);
            lattice.extend(step, &self.setting(id, weight), limits, scratch);
        }
        self.lattices[id] = lattice;
    }

    /// What `Trial::enter` would cost, near enough. This is asked for every pair of states.
    fn crossing_cost(&self, edge: &Edge, exit: &State, entry: &State) -> f32 {
        let (mut accesses, mut short) = (0.0, 0.0);
        for name in exit.unsaved() {
            accesses +=
                f32::from(!entry.is_unsaved(name) && self.blocks[edge.to].needs(name, self.names));
        }
        let (mut constants, mut loaded) = (0.0, Registers::NONE);
        for register in Register::ALL {
            let Some(name) =
                entry.names_in(register).next().filter(|&it| !exit.holds(register, it))
            else {
                continue;
            };
            loaded = loaded | register;
            match exit.holder(name) {
                Some(holder) if holder == Register::A || register == Register::A => short += 1.0,
                Some(_)
                    if exit.is_unsaved(name) && entry.names_in(Register::A).next().is_none() =>
                {
                    short += 2.0
                }
                Some(_) if entry.is_unsaved(name) && exit.is_unsaved(name) => accesses += 2.0,
                _ if self.names[name].place().is_none() => constants += 1.0,
                _ => accesses += 1.0,
            }
        }
        // A comparison with 0 gives the flags, unless the one load does. It sets the carry too.
        let has_flags = if loaded == Registers::NONE {
            exit.flags.overlaps(entry.flags)
        } else {
            loaded == entry.flags
        };
        let compares = entry.flags != Registers::NONE && !has_flags;
        constants += f32::from(compares);
        let carry = if compares { Some(true) } else { exit.carry[edge.side] };
        short += f32::from(entry.carry[0].is_some() && entry.carry[0] != carry);
        let cost = accesses * access_cost(edge.weight)
            + (short + constants) * (1.0 + 2.0 * edge.weight)
            + constants;
        let jump = 3.0 + if edge.to > edge.from { 3.0 * edge.weight } else { 0.0 };
        cost + if edge.is_detour && cost > 0.0 { jump } else { 0.0 }
    }

    /// For each block, the position of its entry and then of its exit.
    fn agree(&self) -> Vec<usize> {
        let counts = self.lattices.iter().flat_map(|it| [it.entries.len(), it.exits.len()]);
        let mut agreement = Agreement::new(counts.map(|count| vec![0.0; count]).collect());
        for (id, lattice) in self.lattices.iter().enumerate() {
            agreement.connect(2 * id, 2 * id + 1, lattice.costs());
            for edge in &self.edges_into[id] {
                let pairs = self.lattices[edge.from].exits.iter().flat_map(|exit| {
                    lattice
                        .entries
                        .iter()
                        .map(|entry| self.crossing_cost(edge, &exit.state, &entry.state))
                });
                agreement.connect(2 * edge.from + 1, 2 * id, pairs.collect());
            }
        }
        let mut nodes: Vec<usize> = (0..2 * self.blocks.len()).collect();
        nodes.sort_by(|one, other| self.weight(one / 2).total_cmp(&self.weight(other / 2)));
        agreement.solve(nodes)
    }

    fn chosen(&mut self, id: BlockId, options: &[usize]) -> Chosen {
        let entry_of = |id: BlockId| self.lattices[id].entries[options[2 * id]].state;
        let (entry, mut code) = (entry_of(id), Vec::new());
        let (mut state, mut kept) = (entry, Vec::new());
        let path = self.lattices[id].path(options[2 * id], options[2 * id + 1]);
        for (position, (step, choices)) in self.blocks[id].steps.iter().zip(path).enumerate() {
            self.table.fill(&self.wants[id][position + 1]);
            let setting = self.setting(id, self.weight(id));
            let mut trial = Trial::new(&setting, state, choices).keeping_code(&mut kept);
            trial.step(step).expect("the same choices worked before");
            state = trial.state;
            code.extend(kept.drain(..).map(|each| (each, step.origin)));
        }
        let crossings =
            self.graph.successors[id].iter().enumerate().map(|(side, &(to, weight))| {
                let (setting, mut code) = (self.setting(to, weight), Vec::new());
                let edge = Edge { from: id, to, side, weight, is_detour: false };
                let trial = Trial::new(&setting, edge.arriving(&state), Choices::default());
                let entry = self.lattices[to].entries[options[2 * to]].state;
                trial.keeping_code(&mut code).enter(&entry, &self.blocks[to]);
                code
            });
        Chosen { entry, code, crossings: crossings.collect() }
    }
}

impl Edge {
    fn arriving(&self, exit: &State) -> State {
        let mut state = *exit;
        state.carry = [exit.carry[self.side]; 2];
        state
    }
}

/// A global's store can wait in a loop, where it may be saved many times over. It cannot in one
/// that may be waiting for the NMI, or that never ends, since a test may be watching.
fn where_stores_can_wait(
    function: &Function,
    blocks: &[BlockSteps],
    graph: &Graph,
    names: &Names,
) -> Vec<bool> {
    let works = |id: usize| blocks[id].steps.iter().map(|step| step.work);
    let ends = function.blocks_that_settle();
    let is_by_loop = |id: usize| graph.successors[id].iter().any(|next| graph.is_in_loop(next.0));
    let watches = |id: usize| {
        let mut mentioned = works(id).flat_map(|it| it.operands().into_iter().chain(it.targets()));
        mentioned.any(|name| name.is_some_and(|name| names[name].keeping == Keeping::Volatile))
    };
    (0..blocks.len()).map(|id| ends[id] && is_by_loop(id) && !watches(id)).collect()
}
