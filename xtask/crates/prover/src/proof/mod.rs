//! A proof from start to finish: which ways to try, and in what order.

mod each;
mod failures;
mod inputs;
mod judge;
mod kept;
mod prover;
mod sweeps;
mod timing;

use std::collections::BTreeSet;

use num_bigint::BigUint;

pub use self::prover::Refuted;
use self::prover::{Prover, Stop};
use crate::logic::{Bit, Graph};
use crate::symbolic::{Footprint, code_bytes};
use crate::{Contract, ContractError, Host, Limits, Obstacle, Outcome, Samples, Verdict};

/// How often exploring may start again on finding more bytes that the routine overwrites.
const MAX_ROUNDS: usize = 4;
/// So few inputs are sooner run than a long circuit is built.
const FEW_INPUTS: u32 = 1 << 20;

/// Decides whether the routine keeps its contract for every input and all undeclared state.
pub fn prove(contract: &Contract, limits: Limits) -> Result<Outcome, ContractError> {
    prove_with(contract, limits, &(), &|_| ())
}

/// As [`prove`], with a host that keeps long proofs and hears of their progress.
///
/// `refuted` is called if the routine fails and a long count of the failing inputs comes before the
/// verdict. That may happen more than once, and with another example than the verdict will have.
pub fn prove_with(
    contract: &Contract,
    limits: Limits,
    host: &dyn Host,
    refuted: &Refuted,
) -> Result<Outcome, ContractError> {
    // A failure of the reference is not the routine's.
    let reference = contract.of_reference().map(|it| prove_with(&it, limits, host, &|_| ()));
    let reference = reference.transpose()?;
    let finding = match reference.as_ref().map(|it| &it.verdict) {
        // Samples could only blame the wrong routine.
        Some(Verdict::Failed(_)) => find(
            contract,
            Limits { samples: 0, ..limits },
            host,
            refuted,
            Some(Obstacle::Reference),
        )?,
        Some(Verdict::NotProved(..)) => {
            find(contract, limits, host, refuted, Some(Obstacle::Reference))?
        }
        _ => match kept::recall(host, contract, limits) {
            Some(finding) => finding,
            None => find(contract, limits, host, refuted, None)?,
        },
    };
    let Finding { verdict, inputs, footprint, ran_everything } = finding;
    let code = code_bytes(contract, &footprint, ran_everything);
    let declared = contract.input_slots().filter_map(|slot| slot.address());
    let mut state: BTreeSet<u16> =
        declared.chain(contract.writable.iter().copied()).chain(footprint.touched).collect();
    state.retain(|address| contract.image.is_ram(*address) && !code.contains(address));
    let (code_bytes, state_bytes) = (code.len() as u32, state.len() as u32);
    Ok(Outcome { verdict, inputs, code_bytes, state_bytes, reference: reference.map(Box::new) })
}

/// An outcome, apart from the sizes that follow from its footprint.
struct Finding {
    verdict: Verdict,
    inputs: Option<BigUint>,
    footprint: Footprint,
    ran_everything: bool,
}

/// `obstacle` is a reason, known beforehand, why there can be no proof.
fn find(
    original: &Contract,
    limits: Limits,
    host: &dyn Host,
    refuted: &Refuted,
    obstacle: Option<Obstacle>,
) -> Result<Finding, ContractError> {
    let (mut contract, mut rounds_left, mut may_run_each) = (original.clone(), MAX_ROUNDS, true);
    loop {
        let graph = Graph::default();
        let mut prover = Prover::new(&graph, &contract, limits, host, refuted);
        let requires = prover.restrict_inputs()?;
        let inputs = requires.and_then(|requires| prover.count_allowed(requires));
        let is_runnable = may_run_each && obstacle.is_none() && prover.can_run_each(&inputs);
        let is_short = is_runnable && inputs.as_ref().is_some_and(|it| *it <= FEW_INPUTS.into());
        let allowed = requires.unwrap_or(Bit::TRUE);
        let mut found = prover.explore(allowed, is_short);
        let is_cut_short = found.is_cut_short();
        let mut ran_everything = found.stuck.is_empty() && requires.is_some();
        let mut footprint = std::mem::take(&mut found.footprint);
        prover.make_room(&footprint, ran_everything);

        let mut result = match obstacle {
            Some(obstacle) => Err(Stop::Stuck(obstacle)),
            None if requires.is_none() || !footprint.overwritten.is_empty() => {
                Err(Stop::Stuck(Obstacle::TooHard))
            }
            None => prover.judge(&found, allowed),
        };
        let mut is_long = prover.solver.has_worked_hard();
        let is_hopeful = is_runnable && (is_short || !prover.is_blocked);
        if is_hopeful && footprint.overwritten.is_empty() && needs_running(&result, is_cut_short) {
            let failure = if let Err(Stop::Failed(it)) = &result { Some(&**it) } else { None };
            match prover.run_each(allowed, failure) {
                Some((each, ran)) if !ran.overwritten.is_empty() => {
                    (result, footprint) = (each, ran)
                }
                Some((Err(Stop::Stuck(Obstacle::TooHard | Obstacle::NotConfirmed)), _)) | None
                    if is_short && (is_cut_short || is_long) =>
                {
                    may_run_each = false;
                    continue;
                }
                Some((each, ran)) if is_better(&each, &result) => {
                    ran_everything = !matches!(each, Err(Stop::Stuck(_)));
                    (result, footprint, is_long) = (each, ran, true);
                }
                _ => {}
            }
        }
        // What one call overwrites, the next cannot count on.
        rounds_left -= 1;
        if !footprint.overwritten.is_empty() && rounds_left > 0 {
            drop(prover);
            contract.varying.extend(footprint.overwritten);
            continue;
        }
        let verdict = match result {
            Ok(proof) => Verdict::Proved(prover.with_data_in_stack_page(proof, &footprint)),
            Err(Stop::Mistaken(error)) => return Err(error),
            Err(Stop::Failed(failure)) => Verdict::Failed(*failure),
            Err(Stop::Stuck(obstacle))
                if contract.is_costs_only() || contract.callee.is_reference =>
            {
                Verdict::NotProved(obstacle, Samples::default())
            }
            Err(Stop::Stuck(obstacle)) => match prover.sample()? {
                Ok(samples) => Verdict::NotProved(obstacle, samples),
                Err(failure) => Verdict::Failed(failure),
            },
        };
        footprint.consulted.extend(&prover.entry.consulted);
        let finding = Finding { verdict, inputs, footprint, ran_everything };
        if is_long {
            kept::keep(host, original, limits, &finding);
        }
        return Ok(finding);
    }
}

/// Whether running each input could tell more than the circuit did.
fn needs_running<T>(result: &Result<T, Stop>, is_cut_short: bool) -> bool {
    match result {
        Ok(_) | Err(Stop::Mistaken(_)) => false,
        Err(Stop::Failed(failure)) => is_cut_short && failure.failing_inputs.exact().is_none(),
        Err(Stop::Stuck(Obstacle::NoRoomForStack | Obstacle::NotConfirmed)) => false,
        // A path that seemed to meet an obstacle may be one that no input takes.
        Err(Stop::Stuck(_)) => true,
    }
}

fn is_better<T>(of_each: &Result<T, Stop>, of_circuit: &Result<T, Stop>) -> bool {
    match (of_each, of_circuit) {
        (Err(Stop::Stuck(_)), Err(Stop::Stuck(obstacle))) => obstacle.is_a_limit(),
        (Err(Stop::Failed(new)), Err(Stop::Failed(old))) => {
            new.failing_inputs.tells_as_much_as(&old.failing_inputs)
        }
        (Err(Stop::Stuck(_)), _) => false,
        _ => true,
    }
}
