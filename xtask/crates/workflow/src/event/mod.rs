//! The one stream of events that every command sends and every reporter reads.
//!
//! A command sends [`Event::Started`], one [`Event::Program`] for each selected program in the
//! order of the manifests, an [`Event::Baseline`] for each baseline that it compared or recorded,
//! and [`Event::Finished`].

mod comparison;
mod costs;
mod coverage;
mod exploration;
mod profile;
mod verdict;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

pub use self::comparison::{BaselineReport, Change, Comparison, Gate, Growth, Mean};
pub use self::costs::{Costs, Metrics, RoutineCosts, RunCosts};
pub use self::coverage::{FileCoverage, LineCoverage, Share};
pub use self::exploration::{Exploration, Milestone, Reach, SavedRuns};
pub use self::profile::{Entry, ProfileReport, SourceLine, WorstFrame};
pub(crate) use self::verdict::Finding;
pub use self::verdict::{Check, Status, Verdict};
use crate::Program;
pub use crate::metric::{Amount, Metric};

/// Something that a command has to tell.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// Work begins on this many programs.
    Started {
        /// The command that runs.
        command: Command,
        /// How many [`Event::Program`]s will follow.
        programs: usize,
    },
    /// A long proof has come further. These come as they happen, in no stable order.
    Proving(ProofProgress),
    /// How far `explore` has got with the next program.
    Searching {
        /// Of its effort.
        percent: u8,
        /// The frames played so far.
        frames: u64,
        /// The failures met so far.
        failures: usize,
    },
    /// Everything about one program.
    Program(Box<ProgramReport>),
    /// What concerns a baseline as a whole.
    Baseline(BaselineReport),
    /// The last event.
    Finished(Summary),
}

/// How far one pass over a routine's inputs has come.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ProofProgress {
    /// The program's name in the manifest.
    pub program: String,
    /// The contract's name.
    pub routine: String,
    /// What the pass is for, in words that come before the routine's name: `proving`.
    pub purpose: &'static str,
    /// Up to 100, when the pass ends.
    pub percent: u8,
    /// Once, before a long count of the failing inputs: what the routine did wrong, and for which input.
    pub failure: Option<String>,
}

/// The commands that send events.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Command {
    /// `build`
    Build,
    /// `verify`
    Verify,
    /// `bench`
    Bench,
    /// `bench-diff`
    BenchDiff,
    /// `release-check`
    ReleaseCheck,
    /// `run`
    Run,
    /// `profile`
    Profile,
    /// `check`
    Check,
    /// `coverage`
    Coverage,
    /// `explore`
    Explore,
}

impl Command {
    /// As it is typed.
    pub fn name(self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Verify => "verify",
            Self::Bench => "bench",
            Self::BenchDiff => "bench-diff",
            Self::ReleaseCheck => "release-check",
            Self::Run => "run",
            Self::Profile => "profile",
            Self::Check => "check",
            Self::Coverage => "coverage",
            Self::Explore => "explore",
        }
    }
}

/// What a command found out about one program. Parts that it did not look at are empty.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ProgramReport {
    /// The name of its target.
    pub target: String,
    /// Its name in the manifest.
    pub name: String,
    /// Whether no verdict failed. Every reason to fail, a cost gate included, is a verdict.
    pub passed: bool,
    /// Whether nothing had to be built or run, because no input had changed.
    pub cached: bool,
    /// The packaged program, unless the build failed.
    pub output: Option<Output>,
    /// The result of each check, in the order made.
    pub verdicts: Vec<Verdict>,
    /// The runs that were played.
    pub runs: Vec<RunReport>,
    /// What it costs, if it was measured.
    pub costs: Option<Costs>,
    /// The costs beside each baseline that applies.
    pub comparisons: Vec<Comparison>,
    /// How the program stands to its recorded evidence, if that was looked at.
    pub evidence: Option<EvidenceState>,
    /// Where its cycles and bytes go, if `profile` asked.
    pub profile: Option<ProfileReport>,
    /// The manifest that `check` tried, unless the image could not be read.
    pub manifest: Option<Proposal>,
    /// What its runs reach of each source file, if `coverage` asked.
    pub coverage: Option<Vec<FileCoverage>>,
    /// What `explore` did.
    pub exploration: Option<Exploration>,
}

impl ProgramReport {
    pub(crate) fn new(program: &Program) -> Self {
        Self { target: program.target.clone(), name: program.name.to_string(), ..Self::default() }
    }

    /// The verdicts that fail the program.
    pub fn failures(&self) -> impl Iterator<Item = &Verdict> {
        self.verdicts.iter().filter(|verdict| verdict.status == Status::Failed)
    }
}

/// A manifest for the user to save.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Proposal {
    /// Where it belongs, relative to the project.
    pub path: Utf8PathBuf,
    /// All of it.
    pub text: String,
    /// The machine that it names.
    pub machine: String,
    /// The symbol files that it names.
    pub symbols: Vec<Utf8PathBuf>,
}

/// A built program.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Output {
    /// The `.tap` or `.nes` file, relative to the project.
    pub path: Utf8PathBuf,
    /// The size of the program without its packaging.
    pub payload_bytes: usize,
    /// The sources, includes and assets that it was built from, for whoever watches them.
    pub inputs: Vec<Utf8PathBuf>,
}

/// One run of a program.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunReport {
    /// Its name in the manifest, or `run-1` and so on.
    pub name: String,
    /// The frame at which the run ended.
    pub frames: u32,
    /// The cost of each frame from frame 2 on. Work that outlasts a frame is at its first, in full.
    /// The lag frames after that are 0, as are frames of start-up.
    pub frame_cycles: Vec<u64>,
    /// The cycles or T-states that there are in a frame.
    pub whole_frame: u64,
    /// The pictures that it kept.
    pub captures: Vec<Image>,
}

/// A PNG or GIF file that the command left under `build/`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Image {
    /// What it shows.
    pub name: String,
    /// Relative to the project.
    pub path: Utf8PathBuf,
}

/// How a program stands to the record under `verification/`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EvidenceState {
    /// There is no record, so the program stands on its expectations alone.
    Absent,
    /// The record is of these sources, with these results.
    Agrees,
    /// The results and pictures are as recorded, but the sources or the code are not.
    Outdated,
    /// A failed verdict says how.
    Differs,
    /// `--record` wrote it.
    Recorded,
    /// `--record` left it alone, because the program failed.
    NotRecorded,
}

impl EvidenceState {
    /// A few words for a report.
    pub fn description(self) -> &'static str {
        match self {
            Self::Absent => "no record",
            Self::Agrees => "agrees with its record",
            Self::Outdated => "behaves as recorded",
            Self::Differs => "differs from its record",
            Self::Recorded => "recorded",
            Self::NotRecorded => "not recorded",
        }
    }
}

/// The outcome of a whole command.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The command that ran.
    pub command: Command,
    /// Programs that passed.
    pub passed: usize,
    /// Programs that failed.
    pub failed: usize,
    /// How many of those are only records, whose program is in no manifest.
    pub stray_records: usize,
    /// Programs that were answered from the cache.
    pub cached: usize,
    /// Programs that were verified and have no recorded evidence.
    pub without_evidence: usize,
    /// Programs whose costs were to be compared, and whose target names no baseline.
    pub without_baseline: usize,
    /// Failed verdicts about baselines as a whole.
    pub baseline_failures: usize,
    /// 0 if all passed, 1 if a build, check or cost gate failed, 2 if a manifest or baseline is bad.
    pub exit_status: u8,
}
