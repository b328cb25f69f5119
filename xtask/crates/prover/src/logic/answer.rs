//! What an engine says when asked whether some conditions can all hold.

use std::collections::BTreeSet;

use super::{Bit, Graph};

pub enum Answer {
    Yes(Model),
    No,
    /// The budget ran out.
    Unknown,
}

/// The variables that are true.
#[derive(Clone, Default)]
pub struct Model(BTreeSet<usize>);

impl Model {
    pub(super) fn has(&self, variable: usize) -> bool {
        self.0.contains(&variable)
    }

    /// Whether it makes true a variable, or the inverse of one.
    pub fn grants(&self, graph: &Graph, wish: Bit) -> bool {
        graph.variable_of(wish).is_some_and(|it| self.has(it)) != wish.is_inverted()
    }

    /// Makes true each of `wishes`, which are variables or their inverses.
    pub fn grant(&mut self, graph: &Graph, wishes: &[Bit]) {
        for wish in wishes {
            match graph.variable_of(*wish) {
                Some(variable) if wish.is_inverted() => self.0.remove(&variable),
                Some(variable) => self.0.insert(variable),
                None => false,
            };
        }
    }
}

impl FromIterator<usize> for Model {
    fn from_iter<I: IntoIterator<Item = usize>>(variables: I) -> Self {
        Self(variables.into_iter().collect())
    }
}
