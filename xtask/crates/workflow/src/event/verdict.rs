//! The result of one check.

use std::fmt;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::Image;
use crate::{Diagnostic, Located, Severity};

/// The result of one check, in words that need no further formatting.
///
/// A reporter prints `message`, then each of `details`, then `place` and `next`. The message is
/// complete by itself: `expected` and `actual` repeat its values for programs to read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub check: Check,
    pub status: Status,
    /// One line, such as `HeroX is 155, expected 156`.
    pub message: String,
    pub expected: Option<String>,
    pub actual: Option<String>,
    /// Further lines, to be shown as they are: they may hold a source excerpt.
    pub details: Vec<String>,
    /// The line that asked for the check or, for an error or a fault, the one that caused it.
    pub place: Option<Place>,
    /// What to do next.
    pub next: Option<String>,
    /// For a picture that differs: `expected`, `actual` and `difference`.
    pub images: Vec<Image>,
}

/// How a check came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    /// It failed, as the manifest says it is meant to. The program still passes.
    Caught,
    /// Worth saying, such as a warning, but no failure.
    Note,
}

/// What was checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    Build,
    /// The manifest asks for something that the built program does not have, such as a symbol.
    Manifest,
    /// The code or listing in memory equals the payload.
    Load,
    /// The run got to where it was going, within its limit.
    Arrival,
    Expect,
    ScreenText,
    Picture,
    Trace,
    Cases,
    Routine,
    Fault,
    SamePayload,
    MeantToFail,
    Budget,
    Evidence,
    /// A comparison with a baseline.
    Cost,
    /// A file could not be written.
    Output,
}

/// A line of a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// Relative to the project.
    pub file: Utf8PathBuf,
    pub line: Option<usize>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => write!(f, "{}", self.file),
        }
    }
}

impl Place {
    /// A file as a whole.
    pub fn file(file: impl Into<Utf8PathBuf>) -> Self {
        Self { file: file.into(), line: None }
    }
}

impl From<&crate::Place> for Place {
    fn from(place: &crate::Place) -> Self {
        Self { file: place.file.clone(), line: (place.line > 0).then_some(place.line as usize) }
    }
}

impl<T> From<&Located<T>> for Place {
    fn from(value: &Located<T>) -> Self {
        (&value.place()).into()
    }
}

impl Verdict {
    /// An error as a failure, or a warning as a note, with its source excerpt as the details.
    pub fn of_diagnostic(check: Check, diagnostic: &Diagnostic) -> Self {
        let status =
            if diagnostic.severity == Severity::Error { Status::Failed } else { Status::Note };
        let code = diagnostic.code.as_ref().map(|code| format!("{code}: ")).unwrap_or_default();
        let headline = diagnostic.message.lines().next().unwrap_or_default();
        let excerpt = Diagnostic { help: None, ..diagnostic.clone() }.to_string();
        Self {
            details: excerpt.lines().skip(1).map(str::to_owned).collect(),
            place: diagnostic.place.as_deref().map(Place::from),
            next: diagnostic.help.clone(),
            ..Self::new(check, status, format!("{code}{headline}"))
        }
    }

    pub fn new(check: Check, status: Status, message: impl Into<String>) -> Self {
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
        }
    }

    pub fn passed(check: Check, message: impl Into<String>) -> Self {
        Self::new(check, Status::Passed, message)
    }

    pub fn failed(check: Check, message: impl Into<String>) -> Self {
        Self::new(check, Status::Failed, message)
    }

    pub fn note(check: Check, message: impl Into<String>) -> Self {
        Self::new(check, Status::Note, message)
    }

    /// Passes if `subject` has the expected value, and otherwise gives both values.
    pub fn compare(check: Check, subject: &str, actual: String, expected: String) -> Self {
        if actual == expected {
            return Self::passed(check, format!("{subject} is {actual}"));
        }
        Self::failed(check, format!("{subject} is {actual}, expected {expected}"))
            .with_values(actual, expected)
    }

    pub fn with_values(self, actual: impl ToString, expected: impl ToString) -> Self {
        Self { actual: Some(actual.to_string()), expected: Some(expected.to_string()), ..self }
    }

    pub fn with_detail(self, line: impl Into<String>) -> Self {
        self.with_details([line.into()])
    }

    pub fn with_details(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(lines);
        self
    }

    pub fn at(self, place: impl Into<Place>) -> Self {
        Self { place: Some(place.into()), ..self }
    }

    pub fn with_next(self, next: impl Into<String>) -> Self {
        Self { next: Some(next.into()), ..self }
    }

    pub fn is_failure(&self) -> bool {
        self.status == Status::Failed
    }
}
