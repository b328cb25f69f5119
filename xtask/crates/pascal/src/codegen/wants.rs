//! Guesses what it is worth to have each value in a register. This only steers the search: it
//! says which states are kept, and which names they trouble to remember.

use super::names::{Keeping, Name, Names};
use super::state::State;
use super::steps::{BlockSteps, Compared, LinkStep, Passes, Step, Test, Work};
use crate::ir::{Chain, Comparison, Graph};
use crate::m6502::{Register, Registers};

/// Only the likeliest are followed, so that each step takes constant time.
const MOST_WANTS: usize = 10;
/// The chance that a value is still in A after a step that computes, and in X or Y after any step.
const LASTS_IN_A: f32 = 0.5;
const LASTS_IN_INDEX: f32 = 0.95;
/// How much of a gain is counted on, for the first register that has the value and for another.
const TRUST: f32 = 0.6;
const TRUST_IN_A_COPY: f32 = 0.25;
/// The chance that an unsaved value that is soon spent will have to be stored after all.
const STORED_IN_THE_END: f32 = 0.3;

#[derive(Debug, Clone, Copy)]
pub struct Want {
    pub name: Name,
    pub in_a: f32,
    pub in_index: f32,
    /// Only X or Y will do for one of its uses.
    is_index: bool,
    /// It is overwritten, or dies, without anything else looking at its memory.
    is_spent: bool,
}

/// What the code from some point on would gain by.
#[derive(Debug, Clone, Default)]
pub struct Wants {
    pub values: Vec<Want>,
    pub carry: Option<bool>,
    /// The value that is about to be tested for being zero, or negative.
    pub flags: Option<Name>,
}

/// The cost of one load or store.
pub fn access_cost(weight: f32) -> f32 {
    2.0 + 3.0 * weight
}

/// What it would cost to store all that is unsaved.
pub fn debt(state: &State, weight: f32) -> f32 {
    state.unsaved().count() as f32 * access_cost(weight)
}

/// For each block, the wants before each of its steps, and then those after the last.
pub fn estimate(
    blocks: &[BlockSteps],
    graph: &Graph,
    scale: f32,
    names: &Names,
) -> Vec<Vec<Wants>> {
    let mut all: Vec<Vec<Wants>> = vec![vec![Wants::default()]; blocks.len()];
    // A loop's last block has to hear from its first.
    for _ in 0..if graph.loops.is_empty() { 1 } else { 2 } {
        for &id in graph.order.iter().rev() {
            let mut wants = Wants::default();
            for &(successor, weight) in &graph.successors[id] {
                let (share, later) = (weight / graph.weights[successor], &all[successor][0]);
                for want in &later.values {
                    let entry = wants.entry(want.name);
                    entry.in_a += want.in_a * share;
                    entry.in_index += want.in_index * share;
                    entry.is_index |= want.is_index;
                    entry.is_spent |= want.is_spent;
                }
                wants.carry = wants.carry.or(later.carry);
                wants.flags = wants.flags.or(later.flags.filter(|_| graph.is_in_loop(successor)));
            }
            let unit = access_cost(graph.weights[id] * scale);
            let mut before = vec![wants.clone()];
            for step in blocks[id].steps.iter().rev() {
                wants.step_back(step, unit, names);
                before.push(wants.clone());
            }
            before.reverse();
            all[id] = before;
        }
    }
    all
}

impl Wants {
    fn entry(&mut self, name: Name) -> &mut Want {
        let position = self.values.iter().position(|want| want.name == name).unwrap_or_else(|| {
            self.values.push(Want {
                name,
                in_a: 0.0,
                in_index: 0.0,
                is_index: false,
                is_spent: false,
            });
            self.values.len() - 1
        });
        &mut self.values[position]
    }

    pub fn of(&self, name: Name) -> Option<&Want> {
        self.values.iter().find(|want| want.name == name)
    }

    fn step_back(&mut self, step: &Step, unit: f32, names: &Names) {
        let (operands, target) = (step.work.operands(), step.work.targets()[0]);
        let is_step = match step.work {
            Work::Link(LinkStep { right, carry: Some(_), passes: Passes::Nothing, .. }) => {
                matches!(names[right].number(), Some(1 | 2 | 0xFE | 0xFF))
            }
            _ => false,
        };
        let any_register = is_step
            || matches!(
                step.work,
                Work::Copy { .. } | Work::Pass { .. } | Work::Compare(_) | Work::Branch(_)
            );
        let (lasts_in_a, lasts_in_index) = match step.work {
            Work::Call { changes, .. }
                if changes.without(Registers::A | Registers::FLAGS)
                    == Registers::X | Registers::Y =>
            {
                (0.0, 0.0)
            }
            Work::Call { .. } => (0.0, LASTS_IN_A),
            Work::Jump => (1.0, 1.0),
            _ if any_register => (LASTS_IN_INDEX, LASTS_IN_INDEX),
            _ => (LASTS_IN_A, LASTS_IN_INDEX),
        };
        let made = target.and_then(|target| self.of(target)).copied();
        let is_in_place = matches!(step.work, Work::StepIf { .. });
        let targets = step.work.targets();
        self.values.retain_mut(|want| {
            (want.in_a, want.in_index) = (want.in_a * lasts_in_a, want.in_index * lasts_in_index);
            want.in_index > 0.0 && (is_in_place || !targets.contains(&Some(want.name)))
        });
        let mut add = |name: Name, in_a: f32, in_index: f32, is_index: bool| {
            if names[name].keeping != Keeping::Volatile {
                let want = self.entry(name);
                (want.in_a, want.in_index) = (want.in_a + in_a, want.in_index + in_index);
                want.is_index |= is_index;
                want.is_spent |=
                    step.spent.contains(&name) || names[name].keeping == Keeping::Private;
            }
        };
        match (step.work, operands) {
            (Work::Call { .. } | Work::Return { .. }, _) => {
                operands
                    .into_iter()
                    .flatten()
                    .for_each(|it| add(it, unit * 0.7, unit * 0.7, false));
            }
            (_, [left, right, _]) => {
                // A register that a copy or a step is made in goes on to serve the result.
                let (in_a, in_index, is_index) = match (made, step.work) {
                    (Some(made), Work::Copy { .. }) => (made.in_a, made.in_index, made.is_index),
                    (Some(made), _) if is_step => (0.0, made.in_index, made.is_index),
                    _ => (0.0, 0.0, false),
                };
                let own = if any_register { unit } else { unit * 0.4 };
                left.inspect(|&left| add(left, unit + in_a, own + in_index, is_index));
                let right = right.filter(|&right| names[right].place().is_some());
                right.inspect(|&right| add(right, unit * 0.7, unit * 0.1, false));
            }
        }
        for index in operands.into_iter().chain(targets).flatten().filter_map(|it| names[it].index)
        {
            add(index, unit * 0.3, unit, true);
        }
        if self.values.len() > MOST_WANTS {
            let most = |want: &Want| want.in_a.max(want.in_index);
            self.values.sort_unstable_by(|one, other| most(other).total_cmp(&most(one)));
            self.values.truncate(MOST_WANTS);
        }
        self.flags = match step.work {
            Work::Branch(Test::Compared(Compared { left, comparison, right })) => {
                let is_order = matches!(comparison, Comparison::Below | Comparison::AtLeast);
                (names[right].number() == Some(if is_order { 0x80 } else { 0 })).then_some(left)
            }
            Work::Jump => self.flags,
            _ => None,
        };
        self.carry = match step.work {
            Work::Link(link) if is_step && link.to == Some(link.left) => self.carry,
            Work::Link(link) if !link.is_shift() => match names[link.right].number() {
                Some(amount) if link.chain == Chain::Add => {
                    link.carry.map(|it| it || amount > 0x80)
                }
                _ => link.carry,
            },
            Work::Copy { .. } | Work::Pass { .. } | Work::Logic { .. } | Work::Jump => self.carry,
            Work::Branch(_) => self.carry,
            _ => None,
        };
    }
}

/// One point's wants, by name.
pub struct WantTable {
    by_name: Vec<Option<Want>>,
    filled: Vec<Name>,
    carry: Option<bool>,
    flags: Option<Name>,
}

impl WantTable {
    pub fn new(names: &Names) -> WantTable {
        WantTable {
            by_name: vec![None; names.count()],
            filled: Vec::new(),
            carry: None,
            flags: None,
        }
    }

    pub fn fill(&mut self, wants: &Wants) {
        self.filled.drain(..).for_each(|name| self.by_name[name.position()] = None);
        for &want in &wants.values {
            self.by_name[want.name.position()] = Some(want);
            self.filled.push(want.name);
        }
        (self.carry, self.flags) = (wants.carry, wants.flags);
    }

    pub fn has(&self, name: Name) -> bool {
        self.by_name[name.position()].is_some()
    }

    pub fn is_index(&self, name: Name) -> bool {
        self.by_name[name.position()].is_some_and(|want| want.is_index)
    }

    pub fn worth(&self, name: Name, register: Register) -> f32 {
        let worth = |want: Want| if register == Register::A { want.in_a } else { want.in_index };
        self.by_name[name.position()].map_or(0.0, worth)
    }

    /// What the rest of the code should cost from this state, above what it does from an empty one.
    pub fn outlook(&self, state: &State, weight: f32) -> f32 {
        let mut cost = 0.0;
        for (register, name, is_unsaved) in state.contents() {
            let is_first = state.holder(name) == Some(register);
            // What is in A is one transfer away from X or Y.
            let moved = self.worth(name, Register::X) - access_cost(weight);
            cost -= self.worth(name, register).max(moved)
                * if is_first { TRUST } else { TRUST_IN_A_COPY };
            if is_unsaved && is_first {
                let is_spent = self.by_name[name.position()].is_some_and(|want| want.is_spent);
                cost += access_cost(weight) * if is_spent { STORED_IN_THE_END } else { 1.0 };
            }
        }
        if self.carry.is_some() && state.carry.contains(&self.carry) {
            cost -= 1.0 + weight;
        }
        if self.flags.is_some_and(|name| state.described(name).is_some()) {
            cost -= 1.0 + weight;
        }
        cost
    }
}
