//! Costs beside a baseline.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde::Serialize;

use super::Verdict;
use crate::metric::{Amount, Metric};

/// One program's costs beside those in one baseline.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Comparison {
    /// The baseline's name.
    pub baseline: String,
    /// The baseline does not have this program, so there are no changes.
    pub is_new: bool,
    /// One row for each metric that the baseline holds.
    pub changes: Vec<Change>,
    /// The routines that are larger than in the baseline, the greatest growth first.
    pub grown: Vec<Growth>,
}

/// One metric, then and now.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Change {
    /// The routine, if the metric is a routine's and not the whole program's.
    pub routine: Option<String>,
    /// The run, if the metric is one run's.
    pub run: Option<String>,
    /// What was measured.
    pub metric: Metric,
    /// The figure in the baseline.
    pub old: Amount,
    /// `None` if this program's build cannot give the metric.
    pub new: Option<Amount>,
    /// `new - old`.
    pub change: Option<Amount>,
    /// The change as a percentage of `old`, to one decimal. `None` if `old` is 0.
    pub percent: Option<f64>,
    /// What the change means for the program.
    pub gate: Gate,
}

impl Change {
    /// The routine or the run that the metric belongs to, unless it is the whole program's.
    pub fn owner(&self) -> Option<&str> {
        self.routine.as_deref().or(self.run.as_deref())
    }
}

/// What the gate makes of a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    /// It has not changed.
    Same,
    /// It has fallen.
    Better,
    /// It grew, within the manifest's tolerance.
    Tolerated,
    /// It differs, but the metric or the baseline only informs.
    Informs,
    /// It grew, is unavailable, or differs under `--exact`.
    Failed,
}

/// A routine that takes more bytes than it did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Growth {
    /// Its label.
    pub routine: String,
    /// 0 for a routine that is new.
    pub old: u32,
    /// The bytes that it takes now.
    pub new: u32,
}

/// What concerns a baseline as a whole.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct BaselineReport {
    /// The baseline's name.
    pub name: String,
    /// Relative to the project. It is empty for a revision.
    pub path: Utf8PathBuf,
    /// The commit that was measured, if the baseline is a revision.
    pub commit: Option<String>,
    /// The tool that made the baseline.
    pub recorded_with: Option<String>,
    /// What was taken off each program's costs before they were compared.
    pub overhead: BTreeMap<Metric, Amount>,
    /// How many programs were compared with it, or recorded in it.
    pub programs: usize,
    /// Selected programs that it does not have.
    pub new_programs: Vec<String>,
    /// How each target compares as a whole.
    pub means: Vec<Mean>,
    /// That it is unreadable, has a program that no target has, or was recorded.
    pub verdicts: Vec<Verdict>,
}

impl BaselineReport {
    pub(crate) fn new(name: &str, path: Utf8PathBuf) -> Self {
        Self { name: name.to_owned(), path, ..Self::default() }
    }
}

/// The geometric mean of old ÷ new for one metric, over one target's programs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Mean {
    /// The target's name.
    pub target: String,
    /// What was measured.
    pub metric: Metric,
    /// To two decimals. Above 1 is a gain: 2.0 is half the cost.
    pub ratio: f64,
    /// How many programs the mean covers.
    pub programs: usize,
    /// Programs that do no work, and so have no meaningful ratio.
    pub left_out: Vec<String>,
}
