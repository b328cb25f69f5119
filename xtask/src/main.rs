//! The command line. This file parses and dispatches; each subcommand is a module in `commands`.

mod checkout;
mod commands;
mod error;
mod invocation;
mod output;
mod report;
mod session;
mod supervisor;
mod watch;

use std::{env, process::ExitCode};

use camino::Utf8PathBuf;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{
    commands::{
        bench, bench_diff, build, check, completions, coverage, explore, init, pascal, profile,
        release_check, run, schema, verify,
    },
    error::{Error, Outcome},
    report::Format,
};

/// Build, verify and cost-gate ZX Spectrum and NES programs from the manifests in targets/.
#[derive(Parser)]
#[command(name = "cargo-retro", version, propagate_version = true, after_help = EXIT_STATUSES)]
struct Cli {
    /// Work as if started in this folder
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 100)]
    directory: Option<Utf8PathBuf>,
    /// What to print on standard output
    #[arg(long, value_enum, default_value_t, global = true, display_order = 100)]
    format: Format,
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUSES: &str = "Exit status: 0 passed; 1 a build, check or cost gate failed; \
                             2 bad usage, a bad manifest, or nothing selected.";

#[derive(Subcommand)]
enum Command {
    /// Play any image for some seconds, with no project, and report its faults and costs
    Check(check::Args),
    /// Assemble or compile, then package into build/TARGET/
    Build(build::Args),
    /// Build, run, check every expectation and contract, and compare with the recorded evidence
    Verify(verify::Args),
    /// Print the cost tables, or record them as a baseline
    Bench(bench::Args),
    /// Compare costs with a baseline, and fail where they grew
    BenchDiff(bench_diff::Args),
    /// Build, verify and bench-diff with nothing cached, and one summary
    ReleaseCheck(release_check::Args),
    /// Compile one NES Pascal program, with no project
    Pascal(Box<pascal::Args>),
    /// Run a program and save a screenshot, an animated GIF or its sound
    Run(run::Args),
    /// Show where a program's cycles and bytes go, and what made its worst frame slow
    Profile(profile::Args),
    /// Show the source lines and branch directions that the runs reach
    Coverage(coverage::Args),
    /// Play a program in search of faults, broken `always` expressions, hangs and slow frames
    Explore(explore::Args),
    /// Start a project that already builds and verifies
    Init(init::Args),
    /// Print a shell's completion script for cargo-retro
    Completions(completions::Args),
    /// Print the JSON Schema of the manifests
    Schema,
}

fn main() -> ExitCode {
    if supervisor::is_worker() {
        return supervisor::serve();
    }
    // Only the environment can stop the decision-diagram library from reserving 1 GiB of stack for
    // a thread that stays idle, which fails under `ulimit -v`.
    #[expect(unsafe_code)]
    // SAFETY: no other thread has started, so none can be reading the environment.
    unsafe {
        std::env::set_var("OXIDD_STACK_SIZE", "2097152");
    }
    let command = Cli::command().bin_name(invocation::typed_name());
    let mut matches = command.get_matches_from(invocation::arguments());
    let cli = Cli::from_arg_matches_mut(&mut matches).unwrap_or_else(|error| error.exit());
    let format = cli.format;
    let outcome = supervisor::supervise(|| dispatch(cli));
    ExitCode::from(outcome.unwrap_or_else(|error| report::refusal(error, format)))
}

fn dispatch(Cli { directory, format, command }: Cli) -> Outcome {
    if let Some(directory) = directory {
        env::set_current_dir(&directory).map_err(|error| Error::io("enter", directory, error))?;
    }
    match command {
        Command::Check(args) => check::run(args, format),
        Command::Build(args) => build::run(args, format),
        Command::Verify(args) => verify::run(args, format),
        Command::Bench(args) => bench::run(args, format),
        Command::BenchDiff(args) => bench_diff::run(args, format),
        Command::ReleaseCheck(args) => release_check::run(args, format),
        Command::Pascal(args) => pascal::run(*args, format),
        Command::Run(args) => run::run(args, format),
        Command::Profile(args) => profile::run(args, format),
        Command::Coverage(args) => coverage::run(args, format),
        Command::Explore(args) => explore::run(args, format),
        Command::Init(args) => init::run(args, format),
        Command::Completions(args) => completions::run(args, Cli::command()),
        Command::Schema => schema::run(),
    }
}
