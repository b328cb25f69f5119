//! Decides what an outcome means for `verify`, given what the manifest allows and budgets.

use retro_machines::CallCycles;
use retro_prover::{Breach, Failure, Obstacle, Outcome, Proof, Samples, Verdict as Proving};

use super::RoutineReport;
use super::same_as::side_by_side;
use super::words::{Words, assumptions, grouped, quantity};
use crate::Located;
use crate::event::{Amount, Metric, RoutineCosts};
use crate::event::{Check, Status, Verdict};
use crate::manifest::Routine;
use crate::wording::{count, joined};

pub(super) struct Judge<'a> {
    pub routine: &'a Located<Routine>,
    pub words: Words<'a>,
    pub outcome: &'a Outcome,
    pub measured: CallCycles,
    /// The contract promises nothing, and is there for its costs.
    pub costs_only: bool,
    /// It has `outputs` or `preserves`. Without them, nothing is proved of what the routine computes.
    pub has_results: bool,
}

/// The fewest and most cycles, and how they are known.
struct Cycles {
    best: u64,
    worst: u64,
    mean: Option<f64>,
    method: String,
}

impl Judge<'_> {
    pub fn report(&self) -> RoutineReport {
        let cycles = self.cycles();
        let verdict = match &self.outcome.verdict {
            Proving::Proved(proof) => self.proved(proof),
            // With no inputs declared, any pointer could point anywhere.
            Proving::Failed(Failure { breach: Breach::Wrote { at, .. }, .. })
                if self.costs_only =>
            {
                let at = self.words.artifact.describe(*at);
                self.without_exact_cycles(format!("could write to ROM or below the stack at {at}"))
            }
            Proving::Failed(failure) if !self.costs_only || self.measured.count == 0 => {
                self.failed(failure)
            }
            Proving::Failed(failure) => {
                self.without_exact_cycles(self.words.breach(&failure.breach))
            }
            Proving::NotProved(obstacle, _) if self.costs_only => {
                self.without_exact_cycles(self.words.obstacle(*obstacle))
            }
            Proving::NotProved(obstacle, samples) => self.not_proved(*obstacle, samples),
        };
        // A later version may word a verdict otherwise or find another example, with the same result.
        let result = match (&self.outcome.verdict, &self.outcome.inputs) {
            (Proving::Proved(_), _) if self.costs_only => "no contract".to_owned(),
            (Proving::Proved(_), _) if !self.has_results => "no results to check".to_owned(),
            (Proving::Proved(_), Some(inputs)) => format!("proved for all {inputs} inputs"),
            (Proving::Proved(_), None) => "proved".to_owned(),
            (Proving::Failed(_), _) => "failed".to_owned(),
            (Proving::NotProved(..), _) => "not proved".to_owned(),
        };
        let verdict = self.against_intent(verdict).at(self.routine);
        let verdicts = [verdict].into_iter().chain(self.over_budget(cycles.as_ref())).collect();
        RoutineReport { result, costs: self.costs(cycles), verdicts }
    }

    fn proved(&self, proof: &Proof) -> Verdict {
        let name = self.words.name;
        let covered = match &self.outcome.inputs {
            _ if proof.cycles.are_exact && proof.worst_inputs.0.is_empty() => {
                "every state".to_owned()
            }
            Some(inputs) => format!("all {}", quantity(inputs, "input")),
            None => "all inputs that satisfy `requires`".to_owned(),
        };
        let message = if self.has_results {
            format!("{name} is proved for {covered}")
        } else if self.costs_only {
            format!("{name} returns from every state; it has no contract to check")
        } else {
            format!("{name} returns with no stray write for {covered}; it has no outputs to check")
        };
        let (bytes, stack) = (
            count(self.outcome.code_bytes as usize, "byte"),
            count(proof.stack_bytes as usize, "byte"),
        );
        let cycles = self.words.cycles(proof.cycles.best, proof.cycles.worst);
        let mean = proof.cycles.mean.filter(|_| proof.cycles.best < proof.cycles.worst);
        Verdict::passed(Check::Routine, message)
            .with_detail(format!(
                "{bytes} of code, {stack} of stack, {cycles} ({})",
                self.words.method(proof)
            ))
            .with_details(mean.map(|mean| format!("a mean of {mean:.2} {}", self.words.unit())))
            .with_details(self.words.worst_case(proof))
            .with_details(assumptions(proof))
            .with_details(self.comparison())
    }

    /// The routine beside the one that it equals.
    fn comparison(&self) -> Vec<String> {
        let (Some(other), Some(outcome)) = (&self.routine.same_as, &self.outcome.reference) else {
            return Vec::new();
        };
        let same = format!("it gives the same {} as {}", joined(&other.outputs, ", "), other.entry);
        let table = side_by_side([(self.words.name, self.outcome), (&other.entry, outcome)]);
        [same].into_iter().chain(table).collect()
    }

    /// Why the routine that it must equal is no yardstick.
    fn fault_of_reference(&self) -> Vec<String> {
        let (Some(other), Some(outcome)) = (&self.routine.same_as, &self.outcome.reference) else {
            return Vec::new();
        };
        let (fault, circumstances) = match &outcome.verdict {
            Proving::Proved(_) => return Vec::new(),
            Proving::Failed(failure) => {
                (self.words.breach(&failure.breach), self.words.circumstances(failure))
            }
            Proving::NotProved(obstacle, _) => (self.words.obstacle(*obstacle), Vec::new()),
        };
        [format!("{} {fault}", other.entry)].into_iter().chain(circumstances).collect()
    }

    fn failed(&self, failure: &Failure) -> Verdict {
        let message = format!("{} {}", self.words.name, self.words.breach(&failure.breach));
        let other = self.routine.same_as.as_ref().filter(|other| {
            matches!(&failure.breach, Breach::Output { name, .. } if other.outputs.iter().any(|it| it.value == *name))
        });
        let message = match other {
            Some(other) => format!("{message} as {} gives", other.entry),
            None => message,
        };
        let verdict = Verdict::failed(Check::Routine, message)
            .with_details(self.words.circumstances(failure))
            .with_details(Words::failing_inputs(failure, self.outcome.inputs.as_ref()))
            .with_details(self.words.label_as_number(self.routine, failure));
        let verdict = Verdict { next: self.words.remedy(failure), ..verdict };
        match &failure.breach {
            Breach::Output { actual, expected, .. }
            | Breach::NotPreserved { after: actual, before: expected, .. } => {
                verdict.with_values(actual, expected)
            }
            _ => verdict,
        }
    }

    fn not_proved(&self, obstacle: Obstacle, samples: &Samples) -> Verdict {
        let message =
            format!("{} is not proved: it {}", self.words.name, self.words.obstacle(obstacle));
        let [passed, tried] = [samples.passed, samples.tried].map(|it| it + samples.simulated);
        let all_passed = passed > 0 && passed == tried;
        let tally = format!("{} of {} seeded samples passed", grouped(passed), grouped(tried));
        if all_passed && self.routine.accept_sampling {
            return Verdict::note(Check::Routine, message)
                .with_detail(format!("{tally}, which the manifest accepts"));
        }
        let tally = match tried {
            _ if all_passed => Some(tally),
            0 if obstacle == Obstacle::Reference => None,
            0 => Some(format!("{tally}: none that was drawn satisfies `requires`")),
            _ => {
                Some(format!("{tally}; the others did not return, or went wrong beyond that point"))
            }
        };
        let settle =
            if all_passed { ", or settle for samples with `accept_sampling = true`" } else { "" };
        let is_unlisted = obstacle == Obstacle::TooHard && self.outcome.inputs.is_none();
        let way_round = if is_unlisted {
            "simplify `requires`: give each input bounds of its own, and leave out any input that follows from the others".to_owned()
        } else {
            self.words.way_round(obstacle)
        };
        Verdict::failed(Check::Routine, message)
            .with_details(self.fault_of_reference())
            .with_details(
                is_unlisted
                    .then(|| "the inputs that `requires` allows could not be listed".to_owned()),
            )
            .with_details(tally)
            .with_next(format!("{way_round}{settle}"))
    }

    /// A routine with no contract can make do with its size, or with the calls that the runs made.
    fn without_exact_cycles(&self, reason: String) -> Verdict {
        let message =
            format!("{} is not proved, so it has no exact cycles: it {reason}", self.words.name);
        let budget = &self.routine.budget;
        match self.cycles() {
            Some(Cycles { best, worst, method, .. }) => Verdict::note(Check::Routine, message)
                .with_detail(format!("{}, {method}", self.words.cycles(best, worst))),
            None if budget.bytes.is_some() || self.routine.accept_sampling => {
                Verdict::note(Check::Routine, message)
            }
            None => {
                let way_round = match self.outcome.verdict {
                    Proving::NotProved(obstacle, _) => self.words.way_round(obstacle),
                    _ => "give it `inputs` and `requires`".to_owned(),
                };
                let measure = "add a run that calls it so that its cycles can be measured";
                Verdict::failed(Check::Routine, message)
                    .with_next(format!("{way_round}, or {measure}"))
            }
        }
    }

    fn against_intent(&self, verdict: Verdict) -> Verdict {
        match &self.outcome.verdict {
            _ if !self.routine.meant_to_fail => verdict,
            Proving::Failed(_) if verdict.is_failure() => {
                Verdict { status: Status::Caught, next: None, ..verdict }
            }
            _ => {
                let message = format!(
                    "{} is meant to fail, but no counterexample was found",
                    self.words.name
                );
                Verdict::failed(Check::MeantToFail, message)
                    .with_details([verdict.message].into_iter().chain(verdict.details))
                    .with_next("put the fault back, or remove `meant_to_fail`")
            }
        }
    }

    fn proof(&self) -> Option<&Proof> {
        if let Proving::Proved(proof) = &self.outcome.verdict { Some(proof) } else { None }
    }

    fn cycles(&self) -> Option<Cycles> {
        let CallCycles { count: calls, min, max, .. } = self.measured;
        let measured = format!("measured over {}", count(calls as usize, "call"));
        let ((best, worst), method) = match &self.outcome.verdict {
            Proving::Proved(proof) => {
                ((proof.cycles.best, proof.cycles.worst), self.words.method(proof).to_owned())
            }
            Proving::NotProved(_, Samples { cycles: Some(range), passed, .. }) => {
                (*range, format!("measured over {} seeded samples", grouped(passed)))
            }
            _ if calls > 0 => ((min, max), measured),
            _ => return None,
        };
        Some(Cycles { best, worst, mean: self.proof().and_then(|it| it.cycles.mean), method })
    }

    fn over_budget(&self, cycles: Option<&Cycles>) -> Vec<Verdict> {
        let (name, budget) = (self.words.name, &self.routine.budget);
        let method = cycles
            .map(|cycles| format!("{} in the worst case ({})", self.words.unit(), cycles.method));
        let whole = |limit: &Option<Located<u32>>| {
            limit.as_ref().map(|limit| limit.with(Amount::whole(limit.value)))
        };
        let figures = [
            (
                whole(&budget.bytes),
                Some(Amount::whole(self.outcome.code_bytes)),
                "bytes of code".to_owned(),
                None,
            ),
            (
                whole(&budget.stack),
                self.proof().map(|proof| Amount::whole(proof.stack_bytes)),
                "bytes of stack".to_owned(),
                None,
            ),
            (
                whole(&budget.cycles),
                cycles.map(|cycles| Amount::whole(cycles.worst)),
                method.unwrap_or_else(|| self.words.unit().to_owned()),
                self.proof().and_then(|proof| self.words.worst_case(proof)),
            ),
            (
                budget.cycles_mean.clone(),
                cycles.and_then(|cycles| cycles.mean).map(Amount::precise),
                format!("{} on average", self.words.unit()),
                None,
            ),
        ];
        let verdicts = figures.into_iter().filter_map(|(limit, figure, unit, detail)| {
            let limit = limit.as_ref()?;
            let verdict = match figure {
                Some(figure) if figure <= limit.value => return None,
                Some(figure) => Verdict::failed(
                    Check::Budget,
                    format!("{name} takes {figure} {unit}, over its budget of {limit}"),
                )
                .with_values(figure, limit)
                .with_details(detail),
                // The counterexample says all that there is to say.
                None if matches!(self.outcome.verdict, Proving::Failed(_)) && !self.costs_only => {
                    return None;
                }
                None => Verdict::failed(
                    Check::Budget,
                    format!(
                        "{name} has a budget of {limit} {unit}, but there is no figure to check"
                    ),
                ),
            };
            Some(verdict.at(limit))
        });
        verdicts.collect()
    }

    fn costs(&self, cycles: Option<Cycles>) -> RoutineCosts {
        let figures = [
            (Metric::CodeBytes, Some(self.outcome.code_bytes.into())),
            (Metric::StateBytes, Some(self.outcome.state_bytes.into())),
            (Metric::StackBytes, self.proof().map(|proof| proof.stack_bytes.into())),
            (Metric::CyclesBest, cycles.as_ref().map(|cycles| cycles.best)),
            (Metric::CyclesWorst, cycles.as_ref().map(|cycles| cycles.worst)),
        ];
        let mean = cycles.as_ref().and_then(|cycles| cycles.mean).map(Amount::precise);
        RoutineCosts {
            entry: self.words.name.to_owned(),
            metrics: figures
                .into_iter()
                .map(|(metric, figure)| (metric, figure.map(|figure: u64| Amount::whole(figure))))
                .chain([(Metric::CyclesMean, mean)])
                .collect(),
            method: cycles.map_or_else(|| "unavailable".to_owned(), |cycles| cycles.method),
        }
    }
}
