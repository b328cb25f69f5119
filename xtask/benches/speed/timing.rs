//! Timing whole processes, and taking medians.

use std::{
    io::{self, Read},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

const MIN_ROUNDS: usize = 3;
const MAX_ROUNDS: usize = 21;
/// No round beyond the least starts after this long.
const ENOUGH: Duration = Duration::from_secs(3);

/// What a process took, with the children that it waited for.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub wall: f64,
    pub cpu: f64,
    /// The peak of the largest process.
    pub megabytes: f64,
}

/// Runs a command that must succeed, and gives what it printed too.
pub fn run(command: &mut Command) -> Result<(Usage, String)> {
    let shown = format!("{command:?}");
    let (mut reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let started = Instant::now();
    let child = command.spawn().with_context(|| format!("cannot start {shown}"))?;
    // The pipe ends only when the command lets go of it.
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut printed = Vec::new();
    reader.read_to_end(&mut printed)?;
    let ended = child.wait4()?;
    let usage = Usage {
        wall: started.elapsed().as_secs_f64(),
        cpu: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        megabytes: ended.rusage.maxrss as f64 / 1e6,
    };
    let printed = String::from_utf8_lossy(&printed).into_owned();
    ensure!(ended.status.success(), "{shown} ended with {}:\n{printed}", ended.status);
    Ok((usage, printed))
}

/// Runs commands one after another, as a script would.
pub fn run_all(commands: impl IntoIterator<Item = Command>) -> Result<Usage> {
    commands.into_iter().try_fold(Usage::default(), |sum, mut command| {
        let (Usage { wall, cpu, megabytes }, _) = run(&mut command)?;
        let megabytes = sum.megabytes.max(megabytes);
        Ok(Usage { wall: sum.wall + wall, cpu: sum.cpu + cpu, megabytes })
    })
}

/// The median of each job. They take turns, so a change in the machine's load falls on all alike.
pub fn medians<const N: usize>(jobs: [&dyn Fn() -> Result<Usage>; N]) -> Result<[Usage; N]> {
    let mut samples = jobs.map(|_| Vec::new());
    let started = Instant::now();
    for _ in (0..MAX_ROUNDS).take_while(|&round| round < MIN_ROUNDS || started.elapsed() < ENOUGH) {
        for (job, samples) in jobs.iter().zip(&mut samples) {
            samples.push(job()?);
        }
    }
    Ok(samples.map(|samples| {
        let median = |part: fn(&Usage) -> f64| {
            let mut values: Vec<_> = samples.iter().map(part).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        Usage {
            wall: median(|usage| usage.wall),
            cpu: median(|usage| usage.cpu),
            megabytes: median(|usage| usage.megabytes),
        }
    }))
}
