//! One line of the table.

use std::fmt;

use crate::timing::Usage;

pub const HEADER: &str =
    "| Job | Ours | Beside | Result | Target | Met |\n|---|---|---|---|---|---|";

const MAX_MEGABYTES: f64 = 500.0;
/// How far the time for each unit of input may rise, and still count as linear.
const LINEAR: f64 = 1.25;

pub struct Row {
    job: String,
    ours: String,
    beside: String,
    result: String,
    target: String,
    met: bool,
}

impl Row {
    /// `ours` and `theirs` are seconds for the same job.
    pub fn faster(job: &str, ours: f64, peer: &str, theirs: f64, target: f64) -> Self {
        Self {
            job: job.into(),
            ours: time(ours),
            beside: format!("{peer}: {}", time(theirs)),
            result: format!("{:.2}× the speed", theirs / ours),
            target: format!("{target}×"),
            met: theirs / ours >= target,
        }
    }

    pub fn within(job: &str, ours: f64, limit: f64) -> Self {
        Self {
            job: job.into(),
            ours: time(ours),
            beside: String::new(),
            result: format!("{:.0}% of the limit", 100.0 * ours / limit),
            target: format!("{limit} s"),
            met: ours <= limit,
        }
    }

    /// The job on `growth` times the input of the one that took `small` seconds.
    pub fn linear(job: &str, ours: f64, smaller_job: &str, small: f64, growth: f64) -> Self {
        Self {
            job: job.into(),
            ours: time(ours),
            beside: format!("{smaller_job}: {}", time(small)),
            result: format!("{:.1}× the time for {growth:.1}× the input", ours / small),
            target: "linear".into(),
            met: ours / small <= growth * LINEAR,
        }
    }

    /// Shows the CPU time too, for a job that we spread over the cores.
    pub fn with_cpu(self, usage: Usage) -> Self {
        Self { ours: format!("{} ({} of CPU)", self.ours, time(usage.cpu)), ..self }
    }

    /// Holds the job to the limit on memory too.
    pub fn with_memory(self, Usage { megabytes, .. }: Usage) -> Self {
        Self {
            ours: format!("{}, {megabytes:.0} MB", self.ours),
            target: format!("{}, {MAX_MEGABYTES} MB", self.target),
            met: self.met && megabytes <= MAX_MEGABYTES,
            ..self
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { job, ours, beside, result, target, met } = self;
        let met = if *met { "yes" } else { "**no**" };
        write!(f, "| {job} | {ours} | {beside} | {result} | {target} | {met} |")
    }
}

pub fn time(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        _ => format!("{seconds:.2} s"),
    }
}
