//! What a search did. What it found wrong is among the verdicts.

use camino::Utf8PathBuf;

use super::Share;

/// One search of one program.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exploration {
    /// The frames that it played, without those that shrinking took.
    pub frames: u64,
    /// The same seed and effort give the same result.
    pub seed: u64,
    /// How many states it set out from: power-on, and the ends of runs.
    pub starts: usize,
    /// The buttons and keys that were seen to do something, or else all that the program reads.
    pub buttons: Vec<String>,
    /// What the written runs reach.
    pub by_runs: Reach,
    /// What they and the search reach together.
    pub with_search: Reach,
    /// How the instructions and branch directions that the search had reached grew.
    pub growth: Vec<Milestone>,
    /// The runs that show each failure.
    pub found: Option<SavedRuns>,
    /// For each of those runs, the frames that the search had played when it met the failure.
    pub found_after: Vec<u64>,
    /// The run with the slowest frame, which the program's profile is of.
    pub slowest: Option<SavedRuns>,
    /// The runs that reach what the written ones miss, if they were asked for.
    pub covering: Option<SavedRuns>,
}

/// How much of a program some plays have seen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reach {
    /// Source lines; none at all if the build does not tell them.
    pub lines: Share,
    /// Directions of the branches on those lines.
    pub branches: Share,
    /// Instructions, or lines of BASIC.
    pub places: usize,
    /// The cycles or T-states of the slowest frame.
    pub slowest_frame: Option<u64>,
}

/// A point in a search.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Milestone {
    /// The frames played so far.
    pub frames: u64,
    /// The instructions and branch directions reached so far.
    pub reached: usize,
}

/// A file of `[[program.run]]` entries, ready to paste.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SavedRuns {
    /// Relative to the project.
    pub path: Utf8PathBuf,
    /// Their names.
    pub runs: Vec<String>,
}
