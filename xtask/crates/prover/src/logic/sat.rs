//! The SAT engine: good at comparisons and at finding a fault, poor at multiplication.

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, lbool};

use super::cone::Cone;
use super::gate::Gate;
use super::{Answer, Bit, Graph, Model};

/// One incremental solver, so that what a question teaches it helps with the next.
#[derive(Default)]
pub(super) struct Sat {
    solver: batsat::Solver<ConflictLimit>,
    /// By the gate's number in the graph.
    literals: Vec<Option<Lit>>,
}

#[derive(Default)]
struct ConflictLimit {
    left: u64,
}

impl Callbacks for ConflictLimit {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.left = self.left.saturating_sub(matches!(kind, ClauseKind::Learnt).into());
    }

    fn stop(&self) -> bool {
        self.left == 0
    }
}

/// Learning from a conflict, and carrying the clause, takes about as long as this many propagations.
const WORK_PER_CONFLICT: u64 = 150;

impl Sat {
    /// The work done so far, in propagations.
    pub fn work(&self) -> u64 {
        self.solver.num_propagations() + self.solver.num_conflicts() * WORK_PER_CONFLICT
    }

    /// Looks for an assignment that makes all of `conditions` true, for about `work` more work.
    pub fn satisfy(&mut self, graph: &Graph, cone: &Cone, conditions: &[Bit], work: u64) -> Answer {
        self.encode(graph, cone);
        self.solve(graph, cone, conditions, work)
    }

    /// As `satisfy`, for a cone that is already encoded.
    fn solve(&mut self, graph: &Graph, cone: &Cone, conditions: &[Bit], work: u64) -> Answer {
        let assumptions: Vec<Lit> = conditions.iter().map(|bit| self.literal(*bit)).collect();
        let end = self.work() + work;
        // The library can only be stopped by conflicts, so each slice is sized from the last.
        let mut conflicts = 100;
        loop {
            let start = self.work();
            self.solver.cb_mut().left = conflicts;
            let result = self.solver.solve_limited(&assumptions);
            if result == lbool::TRUE {
                return Answer::Yes(self.model(graph, cone));
            } else if result == lbool::FALSE {
                return Answer::No;
            } else if self.work() >= end {
                return Answer::Unknown;
            }
            let work_per_conflict = (self.work() - start) / conflicts + 1;
            conflicts = ((end - self.work()) / work_per_conflict).clamp(10, conflicts * 4);
        }
    }

    /// Looks for an assignment in which two bits of an encoded cone differ, and remembers if there is none.
    pub fn equate(&mut self, graph: &Graph, cone: &Cone, [a, b]: [Bit; 2], work: u64) -> Answer {
        for differ in [[a, !b], [!a, b]] {
            match self.solve(graph, cone, &differ, work) {
                Answer::No => self.add(&[&differ.map(|bit| !self.literal(bit))]),
                other => return other,
            }
        }
        Answer::No
    }

    pub fn encode(&mut self, graph: &Graph, cone: &Cone) {
        self.literals.resize(graph.gates().len(), None);
        for &node in &cone.nodes {
            if self.literals[node].is_some() {
                continue;
            }
            let out = Lit::new(self.solver.new_var_default(), true);
            self.literals[node] = Some(out);
            match graph.gates()[node] {
                Gate::False => self.add(&[&[!out]]),
                Gate::Variable(_) => {}
                Gate::And(a, b) => {
                    let [a, b] = [a, b].map(|bit| self.literal(bit));
                    self.add(&[&[!out, a], &[!out, b], &[out, !a, !b]]);
                }
                Gate::Xor(a, b) => {
                    let [a, b] = [a, b].map(|bit| self.literal(bit));
                    self.add(&[&[!out, a, b], &[!out, !a, !b], &[out, !a, b], &[out, a, !b]]);
                }
                Gate::Mux(select, a, b) => {
                    let [select, a, b] = [select, a, b].map(|bit| self.literal(bit));
                    self.add(&[&[!select, !a, out], &[!select, a, !out]]);
                    self.add(&[&[select, !b, out], &[select, b, !out]]);
                    // Implied by those, but they let equal arms propagate before the selector does.
                    self.add(&[&[!a, !b, out], &[a, b, !out]]);
                }
            }
        }
    }

    fn add(&mut self, clauses: &[&[Lit]]) {
        for clause in clauses {
            self.solver.add_clause_reuse(&mut clause.to_vec());
        }
    }

    fn literal(&self, bit: Bit) -> Lit {
        let plain = self.literals[bit.node()].expect("operands are encoded before their gates");
        if bit.is_inverted() { !plain } else { plain }
    }

    fn model(&self, graph: &Graph, cone: &Cone) -> Model {
        let bits = cone.nodes.iter().map(|node| Bit::of(*node));
        let set = bits.filter(|bit| self.solver.value_lit(self.literal(*bit)) == lbool::TRUE);
        set.filter_map(|bit| graph.variable_of(bit)).collect()
    }
}
