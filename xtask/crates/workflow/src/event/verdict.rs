//! The result of one check.

use serde::{Deserialize, Serialize};

use super::Image;
use crate::{Diagnostic, Place, Severity};

/// The result of one check, in words that need no further formatting.
///
/// A reporter prints `message`, then each of `details`, then `place` and `next`. The message is
/// complete by itself: `expected` and `actual` repeat its values for programs to read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// What was checked.
    pub check: Check,
    /// How it came out.
    pub status: Status,
    /// One line, such as `HeroX is 155, expected 156`.
    pub message: String,
    /// The right value, if there is one to give.
    pub expected: Option<String>,
    /// The value that was found, likewise.
    pub actual: Option<String>,
    /// Further lines, to be shown as they are: they may hold a source excerpt.
    pub details: Vec<String>,
    /// The line that asked for the check or, for an error or a fault, the one that caused it.
    pub place: Option<Place>,
    /// What to do next.
    pub next: Option<String>,
    /// For a picture that differs: `expected`, `actual` and `difference`.
    pub images: Vec<Image>,
    pub(crate) finding: Finding,
}

/// What a verdict rests on. Only a mismatch catches a program that is meant to fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Finding {
    /// The program gave a value, and it is not the right one.
    Mismatch,
    /// The program relies on what only another model has.
    WrongModel,
    /// No two values differed, as when a name is misspelt or a proof gives up.
    Other,
}

/// How a check came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It holds.
    Passed,
    /// It does not hold, and the program fails.
    Failed,
    /// It failed, as the manifest says it is meant to. The program still passes.
    Caught,
    /// Worth saying, such as a warning, but no failure.
    Note,
}

/// What was checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Check {
    /// The program builds.
    Build,
    /// The manifest asks for something that the built program does not have, such as a symbol.
    Manifest,
    /// The code or listing in memory equals the payload.
    Load,
    /// The run got to where it was going, within its limit.
    Arrival,
    /// A run's `expect`.
    Expect,
    /// The program's `always`.
    Always,
    /// A run's `screen_text`.
    ScreenText,
    /// A run's `picture`.
    Picture,
    /// A step's `sound`.
    Sound,
    /// A run's `trace`.
    Trace,
    /// A case table's results.
    Cases,
    /// A routine's contract.
    Routine,
    /// The program does something that is wrong on the hardware.
    Fault,
    /// The program's `same_payload_as`.
    SamePayload,
    /// What is `meant_to_fail` does fail.
    MeantToFail,
    /// A cost is within its budget.
    Budget,
    /// The results agree with the recorded evidence.
    Evidence,
    /// A comparison with a baseline.
    Cost,
    /// A file could not be written.
    Output,
}

impl Verdict {
    /// An error as a failure, or a warning as a note, with its source excerpt as the details.
    pub(crate) fn of_diagnostic(check: Check, diagnostic: &Diagnostic) -> Self {
        let status =
            if diagnostic.severity == Severity::Error { Status::Failed } else { Status::Note };
        let code = diagnostic.code.as_ref().map(|code| format!("{code}: ")).unwrap_or_default();
        let headline = diagnostic.message.lines().next().unwrap_or_default();
        let excerpt = Diagnostic { help: None, ..diagnostic.clone() }.to_string();
        Self {
            details: excerpt.lines().skip(1).map(str::to_owned).collect(),
            place: diagnostic.place.as_deref().cloned(),
            next: diagnostic.help.clone(),
            ..Self::new(check, status, format!("{code}{headline}"))
        }
    }

    pub(crate) fn new(check: Check, status: Status, message: impl Into<String>) -> Self {
        Self {
            check,
            status,
            message: message.into(),
            expected: None,
            actual: None,
            details: Vec::new(),
            place: None,
            next: None,
            images: Vec::new(),
            finding: Finding::Other,
        }
    }

    pub(crate) fn passed(check: Check, message: impl Into<String>) -> Self {
        Self::new(check, Status::Passed, message)
    }

    pub(crate) fn failed(check: Check, message: impl Into<String>) -> Self {
        Self::new(check, Status::Failed, message)
    }

    pub(crate) fn note(check: Check, message: impl Into<String>) -> Self {
        Self::new(check, Status::Note, message)
    }

    /// Passes if `subject` has the expected value, and otherwise gives both values.
    pub(crate) fn compare(check: Check, subject: &str, actual: String, expected: String) -> Self {
        if actual == expected {
            return Self::passed(check, format!("{subject} is {actual}"));
        }
        Self::failed(check, format!("{subject} is {actual}, expected {expected}"))
            .with_values(actual, expected)
    }

    /// Makes it a mismatch between these two.
    pub(crate) fn with_values(self, actual: impl ToString, expected: impl ToString) -> Self {
        let (actual, expected) = (Some(actual.to_string()), Some(expected.to_string()));
        Self { actual, expected, finding: Finding::Mismatch, ..self }
    }

    pub(crate) fn with_detail(self, line: impl Into<String>) -> Self {
        self.with_details([line.into()])
    }

    pub(crate) fn with_details(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(lines);
        self
    }

    pub(crate) fn at(self, place: impl Into<Place>) -> Self {
        Self { place: Some(place.into()), ..self }
    }

    pub(crate) fn with_next(self, next: impl Into<String>) -> Self {
        Self { next: Some(next.into()), ..self }
    }

    /// Whether it fails the program.
    pub fn is_failure(&self) -> bool {
        self.status == Status::Failed
    }
}
