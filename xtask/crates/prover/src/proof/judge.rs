//! The questions that a routine's circuit is asked, in order.

use std::collections::BTreeSet;

use super::prover::{Prover, Stop};
use super::timing::Timing;
use crate::concrete::Ending;
use crate::logic::{Allowance, Answer, Bit, Effort, Model};
use crate::symbolic::{Exploration, Products, broken};
use crate::{Count, Obstacle, Pass, Proof};

/// How many stuck paths are run on the emulator, in case one is a plain failure.
const MAX_SUSPECTS: usize = 8;
const TOO_HARD: Stop = Stop::Stuck(Obstacle::TooHard);

impl Prover<'_> {
    pub fn judge(&mut self, found: &Exploration, requires: Bit) -> Result<Proof, Stop> {
        let broken = self.broken(found, requires, Products::ByRows).ok_or(TOO_HARD)?;
        self.runner.needs_no_device = found.stuck.is_empty();
        let answer = self.solver.satisfy_within(Allowance::QUICK, &[broken], Effort::Brief);
        if let Answer::Yes(model) = answer {
            return Err(self.refute(found, requires, model, None));
        }
        if let Err(mut stop) = self.rule_out_stuck_paths(found) {
            if let Stop::Failed(failure) = &mut stop {
                let ways = self.ways_to_be_broken(found, requires);
                failure.learn(self.count_failures(failure, found, requires, &ways));
                return Err(stop);
            }
            // With a path stuck there is no proof, so a long search would be for nothing.
            return Err(match (&stop, self.solver.satisfy(&[broken], Effort::Brief)) {
                (Stop::Stuck(_), Answer::Yes(model)) => self.refute(found, requires, model, None),
                _ => stop,
            });
        }
        let has_room = self.has_room_for(found.depths.keys().last().copied().unwrap_or(0));
        let timing = match answer {
            Answer::No => None,
            _ => self.search_at_length(found, requires)?,
        };
        if !has_room {
            return Err(Stop::Stuck(Obstacle::NoRoomForStack));
        }

        // Every input returns, so the merged state stands for all of them.
        let cycles = &found.returned.as_ref().ok_or(TOO_HARD)?.cycles;
        let timing = timing.unwrap_or_else(|| self.time(requires, found.assumed, cycles));
        let calls = self.extreme_calls(self.graph.and(found.assumed, requires), cycles, timing);
        let stack_bytes = self.deepest_stack(found)?;
        self.proof(calls, stack_bytes, found.stack_pointers.clone())
    }

    /// Shows that nothing breaks the contract. Gives the timing too, if that came with it.
    fn search_at_length(
        &mut self,
        found: &Exploration,
        requires: Bit,
    ) -> Result<Option<Timing>, Stop> {
        let ways = self.ways_to_be_broken(found, requires);
        let cycles = found.returned.as_ref().map_or(&[][..], |state| &state.cycles.extra);
        let plan = self.plan(requires, &ways, cycles);
        if let Some(plan) = plan {
            let allowance = Allowance::before_sweep(plan.cost());
            match self.solver.satisfy_within(allowance, &ways[..1], Effort::Full) {
                Answer::No => return Ok(None),
                Answer::Yes(model) => return Err(self.refute(found, requires, model, None)),
                Answer::Unknown => {}
            }
            let census = self.sweep(plan.assuming(found.assumed), Pass::Proving);
            if let Some(model) = census.fault {
                return Err(self.refute(found, requires, model, Some(census.faulty_inputs)));
            } else if census.faulty_inputs == Count::new(0_u8, true) {
                return Ok(census.timing);
            }
        }
        match self.solver.satisfy(&ways[..1], Effort::Full) {
            Answer::No => Ok(None),
            Answer::Yes(model) => Err(self.refute(found, requires, model, None)),
            Answer::Unknown => {
                let always = self.graph.and(found.assumed, requires);
                let sampled = self.solver.sample(always, ways[0], self.limits.simulations);
                self.simulated = sampled.map_err(|it| self.refute(found, requires, it, None))?;
                Err(TOO_HARD)
            }
        }
    }

    /// Reports a call like `model`, which breaks the contract, and counts the inputs that do.
    fn refute(
        &mut self,
        found: &Exploration,
        requires: Bit,
        model: Model,
        count: Option<Count>,
    ) -> Stop {
        let ways = self.ways_to_be_broken(found, requires);
        let call = self.plainest(vec![ways[0]], model);
        let mut stop = self.confirm(call);
        if let Stop::Failed(failure) = &mut stop {
            failure.learn(match count {
                Some(_) => self.made_exact(count, ways[0]),
                None => self.count_failures(failure, found, requires, &ways),
            });
        }
        stop
    }

    fn broken(&mut self, found: &Exploration, requires: Bit, products: Products) -> Option<Bit> {
        let broken = broken(&mut self.entry, found, requires, products, self.limits.gates)?;
        Some(self.graph.and(found.assumed, broken))
    }

    /// Circuits for the one function. The first is the solvers'; a sweep takes the cheapest.
    fn ways_to_be_broken(&mut self, found: &Exploration, requires: Bit) -> Vec<Bit> {
        // The first has been built before, so it adds no gates however full the graph is by now.
        let first = broken(&mut self.entry, found, requires, Products::ByRows, usize::MAX);
        let first = first.map(|broken| self.graph.and(found.assumed, broken));
        let second =
            self.broken(found, requires, Products::ByBytes).filter(|it| Some(*it) != first);
        first.into_iter().chain(second).collect()
    }

    fn rule_out_stuck_paths(&mut self, found: &Exploration) -> Result<(), Stop> {
        let unfollowed = found.stuck.iter().filter_map(|(_, obstacle)| match obstacle {
            Obstacle::UnknownOpcode { at, .. } | Obstacle::UnknownJump { at, .. } => Some(*at),
            _ => None,
        });
        self.runner.unfollowed = unfollowed.collect::<BTreeSet<_>>().into_iter().collect();
        let (mut obstacles, mut is_reached) = (Vec::new(), false);
        for (condition, obstacle) in &found.stuck {
            let conditions = vec![found.assumed, *condition];
            match self.solver.satisfy(&conditions, Effort::Brief) {
                Answer::No => continue,
                Answer::Unknown => {}
                Answer::Yes(model) => {
                    is_reached = true;
                    let call = self.plainest(conditions, model);
                    if self.runner.replay(&call) == Ending::Inconclusive {
                        self.is_blocked = true;
                    } else if let Some(failure) = self.runner.failure(call)? {
                        return Err(Stop::Failed(Box::new(failure)));
                    }
                    self.is_blocked |= !depends_on_limits(*obstacle);
                }
            }
            obstacles.push(*obstacle);
            if obstacles.len() == MAX_SUSPECTS {
                break;
            }
        }
        let Some(obstacle) = obstacles.first() else { return Ok(()) };
        let stuck = self.graph.any(found.stuck.iter().map(|(condition, _)| *condition));
        let is_ruled_out = !is_reached
            && matches!(self.solver.satisfy(&[found.assumed, stuck], Effort::Full), Answer::No);
        if is_ruled_out { Ok(()) } else { Err(Stop::Stuck(*obstacle)) }
    }

    fn deepest_stack(&mut self, found: &Exploration) -> Result<u32, Stop> {
        for (depth, reached) in found.depths.iter().rev() {
            match self.solver.satisfy(&[found.assumed, *reached], Effort::Full) {
                Answer::Yes(_) => return Ok(*depth),
                Answer::No => {}
                Answer::Unknown => return Err(TOO_HARD),
            }
        }
        Ok(0)
    }
}

/// Whether one input alone may get past what stopped all of them together.
fn depends_on_limits(obstacle: Obstacle) -> bool {
    use Obstacle::{StepLimit, TooHard, UnknownAddress, UnknownJump};
    matches!(obstacle, TooHard | StepLimit { .. } | UnknownAddress { .. } | UnknownJump { .. })
}
