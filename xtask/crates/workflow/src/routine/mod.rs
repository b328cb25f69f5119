//! Routine contracts: resolving a `[[program.routine]]` against a built program, and the verdict.

mod manifest;

use retro_machines::CallCycles;
use serde::{Deserialize, Serialize};

pub use self::manifest::{Budget, Oracle, Routine};
use crate::costs::RoutineCosts;
use crate::event::Verdict;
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
}

/// Proves `routine` for every input, or says why not. An error is a mistake in the contract.
pub fn check(_routine: &Located<Routine>, _subject: Subject<'_>) -> Result<RoutineReport, Diagnostic> {
    todo!()
}
