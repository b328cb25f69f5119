//! The states that each block might start in.

use super::{Candidate, Search};
use crate::codegen::names::{Keeping, Name};
use crate::codegen::state::State;
use crate::codegen::wants::{Want, access_cost, debt};
use crate::ir::BlockId;
use crate::m6502::Register;
use crate::m6502::Register::{A, X, Y};

/// The orders in which up to three parameters can have the registers.
const ORDERS: [[Register; 3]; 6] =
    [[A, Y, X], [A, X, Y], [Y, A, X], [X, A, Y], [Y, X, A], [X, Y, A]];

impl Search<'_> {
    /// Parameters take the registers, so that one store here stands for a store at every call.
    pub(super) fn ways_to_be_called(&self) -> Vec<Candidate> {
        let mut passed: Vec<Name> = (self.function.parameters.iter())
            .filter(|&&parameter| self.blocks[0].live_on_entry.has(parameter))
            .filter_map(|&parameter| self.names.find(parameter))
            .collect();
        let worth =
            |name: &Name| self.wants[0][0].of(*name).map_or(0.0, |it| it.in_a + it.in_index);
        passed.sort_by(|one, other| worth(other).total_cmp(&worth(one)));
        let mut candidates: Vec<Candidate> = Vec::new();
        for order in ORDERS {
            let mut state = State::default();
            order
                .into_iter()
                .zip(&passed)
                .for_each(|(register, &name)| state.add(register, name, true));
            if candidates.iter().all(|known| known.state != state) {
                candidates.push(Candidate { state, cost: 0.0 });
            }
        }
        candidates
    }

    /// The most promising, going by the ways in that have been searched so far.
    pub(super) fn entries(&mut self, id: BlockId) -> Vec<Candidate> {
        self.table.fill(&self.wants[id][0]);
        let edges = &self.edges_into[id];
        let mut states: Vec<State> = self.lattices[id].entries.iter().map(|it| it.state).collect();
        let mut offer = |state: State| states.extend((!states.contains(&state)).then_some(state));
        for edge in edges {
            for exit in &self.lattices[edge.from].exits {
                let state = self.usable_part(id, edge.arriving(&exit.state));
                offer(state);
                offer(state.without_flags());
                if edges.len() > 1 {
                    lesser_states(state).for_each(&mut offer);
                }
            }
        }
        if self.lattices[id].entries.is_empty() {
            self.states_for_loop(id).into_iter().for_each(offer);
        }
        let searched = || edges.iter().filter(|edge| !self.lattices[edge.from].exits.is_empty());
        let total_weight: f32 = searched().map(|edge| edge.weight).sum();
        let weight = self.weight(id);
        let mut ranked: Vec<(f32, Candidate)> = (states.into_iter())
            .map(|state| {
                let from_each = searched().map(|edge| {
                    let exits = &self.lattices[edge.from].exits;
                    let floor = exits.iter().map(|exit| exit.cost).fold(f32::INFINITY, f32::min);
                    // The ways in have most of their past in common, which must count only once.
                    let share = (edge.weight / total_weight).sqrt();
                    exits.iter().fold(f32::INFINITY, |best, exit| {
                        match (exit.cost - floor) * share {
                            behind if behind >= best => best,
                            behind => {
                                best.min(behind + self.crossing_cost(edge, &exit.state, &state))
                            }
                        }
                    })
                });
                let cost: f32 = from_each.sum();
                (cost + self.table.outlook(&state, weight), Candidate { state, cost })
            })
            .collect();
        ranked.sort_by(|one, other| one.0.total_cmp(&other.0));
        let (effort, best) = (self.effort(id), ranked[0].0);
        let slack = effort.slack * access_cost(weight);
        // The promise of the others may come to nothing.
        let cheapest = ranked.iter().map(|it| it.1).min_by(|one, other| {
            let sure_cost = |it: &Candidate| it.cost + debt(&it.state, weight);
            sure_cost(one).total_cmp(&sure_cost(other))
        });
        let kept = ranked.into_iter().take(effort.entries).take_while(|it| it.0 <= best + slack);
        let mut kept = Vec::from_iter(kept.map(|(_, candidate)| candidate));
        kept.extend(cheapest.filter(|cheapest| kept.iter().all(|it| it.state != cheapest.state)));
        kept
    }

    /// What the block could gain by, with no more than one plain name to a register.
    fn usable_part(&self, id: BlockId, state: State) -> State {
        let mut part = State::default();
        for register in Register::ALL {
            let worth = |name: &Name| self.table.worth(*name, register);
            let usable = state.names_in(register).filter(|&name| self.can_start_with(id, name));
            if let Some(name) = usable.max_by(|one, other| worth(one).total_cmp(&worth(other))) {
                part.add(register, name, state.is_unsaved(name) && self.can_be_unsaved(id, name));
            }
        }
        part.carry = [state.carry[0].filter(|&carry| self.wants[id][0].carry == Some(carry)); 2];
        let tested = self.wants[id][0]
            .flags
            .and_then(|name| state.described(name).filter(|&it| part.holds(it, name)));
        part.flags = tested.filter(|_| self.graph.is_in_loop(id)).into();
        part
    }

    fn can_start_with(&self, id: BlockId, name: Name) -> bool {
        let meaning = &self.names[name];
        self.table.has(name)
            && meaning.is_plain()
            && (meaning.keeping != Keeping::Private || self.blocks[id].needs(name, self.names))
    }

    fn can_be_unsaved(&self, id: BlockId, name: Name) -> bool {
        match self.names[name].keeping {
            Keeping::Private => true,
            Keeping::Deferred => self.defers_stores[id],
            Keeping::Cached | Keeping::Volatile => false,
        }
    }

    /// What a loop wants most, in each way that it could have it. The code before the loop cannot
    /// be relied on to suggest that.
    fn states_for_loop(&self, id: BlockId) -> Vec<State> {
        let Some(own) = self.graph.loops.iter().find(|each| each.header == id) else {
            return Vec::new();
        };
        let best = |count: usize, worth: fn(&Want) -> f32| {
            let mut wants = self.wants[id][0].values.clone();
            wants.retain(|want| self.can_start_with(id, want.name));
            wants.sort_by(|one, other| worth(other).total_cmp(&worth(one)));
            Vec::from_iter(wants.iter().take(count).map(|want| Some(want.name)).chain([None]))
        };
        let (for_index, for_a) = (best(3, |want| want.in_index), best(1, |want| want.in_a));
        let is_written = |name: Name| {
            let mut steps = own.blocks.iter().flat_map(|&block| &self.blocks[block].steps);
            steps.any(|step| step.work.targets().contains(&Some(name)))
        };
        let unsaved: Vec<Name> = (for_index.iter().chain(&for_a).flatten().copied())
            .filter(|&name| self.can_be_unsaved(id, name) && is_written(name))
            .collect();
        let mut states = Vec::new();
        for (&in_x, &in_y) in for_index.iter().flat_map(|x| for_index.iter().map(move |y| (x, y))) {
            for &in_a in for_a.iter().filter(|_| in_x != in_y || in_x.is_none()) {
                let mut state = State::default();
                for (register, name) in Register::ALL.into_iter().zip([in_a, in_x, in_y]) {
                    name.inspect(|&name| state.add(register, name, unsaved.contains(&name)));
                }
                states.push(state);
            }
        }
        states
    }
}

/// States that know less, on which several ways in are likelier to agree.
fn lesser_states(state: State) -> impl Iterator<Item = State> {
    let without = |mut state: State, register| {
        state.clear(register);
        state.flags = state.flags.without(register);
        state
    };
    let (mut no_carry, mut saved) = (state, state);
    no_carry.carry = [None; 2];
    state.contents().for_each(|(_, name, _)| saved.mark_saved(name));
    let no_a = without(no_carry, A);
    [no_carry, saved, no_a, without(no_carry, X), without(no_carry, Y)].into_iter().chain([
        without(no_a, X),
        without(no_a, Y),
        State::default(),
    ])
}
