//! Routine contracts: resolving a `[[program.routine]]` against a built program, and the verdict.

mod desk;
mod judge;
mod patches;
mod pointing;
mod resolve;
mod same_as;
mod words;

use std::sync::Once;

use retro_machines::CallCycles;
use retro_prover::{Limits, prove_with};
use serde::{Deserialize, Serialize};

use self::desk::Clerk;
pub(crate) use self::desk::{Desk, Tell};
use self::judge::Judge;
pub use self::patches::Patches;
pub(crate) use self::patches::find_patches;
use self::words::Words;
use crate::event::RoutineCosts;
use crate::event::Verdict;
use crate::manifest::Routine;
use crate::{Artifact, Diagnostic, Located};

/// What checking one routine found. The same inputs always give the same report.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RoutineReport {
    /// One line for the evidence, which changes only if the result does.
    pub result: String,
    pub costs: RoutineCosts,
    /// The contract's verdict, then one for each budget that is exceeded.
    pub verdicts: Vec<Verdict>,
}

/// What a routine is checked against.
#[derive(Debug, Clone, Copy)]
pub struct Subject<'a> {
    pub artifact: &'a Artifact,
    /// The Spectrum's 16 KiB ROM; empty on the NES.
    pub system_rom: &'a [u8],
    /// The calls that the program's runs made. They stand in, labelled so, if no proof gives cycles.
    pub measured: CallCycles,
    /// The loaded bytes that the program changes.
    pub patches: &'a Patches,
}

/// Proves `routine` for every input, or says why not. An error is a mistake in the contract.
pub(crate) fn check(
    routine: &Located<Routine>,
    subject: Subject<'_>,
    desk: Desk<'_>,
) -> Result<RoutineReport, Diagnostic> {
    let mut image = resolve::image(subject.artifact, &routine.entry, subject.system_rom);
    image.set_changing(subject.patches.keys().copied());
    let contract = resolve::contract(routine, subject.artifact, &image)?;
    let words = Words {
        name: routine.name(),
        entry: &routine.entry,
        artifact: subject.artifact,
        image: &image,
        patches: subject.patches,
    };
    let clerk = Clerk { desk, words, first_failure: Once::new() };
    let outcome = prove_with(&contract, Limits::default(), &clerk, &|it| clerk.refuted(it))
        .map_err(|error| resolve::blame(routine, error))?;
    let judge = Judge {
        routine,
        words,
        outcome: &outcome,
        measured: subject.measured,
        costs_only: contract.is_costs_only(),
        has_results: contract.has_results(),
    };
    Ok(judge.report())
}
