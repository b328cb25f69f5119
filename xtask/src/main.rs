//! The command line. This file parses and dispatches; each subcommand is a module in `commands`.

mod invocation;

use camino::Utf8PathBuf;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

/// Build, verify and cost-gate ZX Spectrum and NES programs.
#[derive(Parser)]
#[command(name = "cargo-retro", version, propagate_version = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Verify(Selection),
    BenchDiff(Selection),
    ReleaseCheck(Selection),
    Pascal {
        source: Utf8PathBuf,
        #[arg(short, long)]
        output: Utf8PathBuf,
    },
    Completions {
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
struct Selection {
    names: Vec<String>,
}

fn main() {
    let matches =
        Cli::command().bin_name(invocation::typed_name()).get_matches_from(invocation::arguments());
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match cli.command {
        Command::Completions { shell } => clap_complete::generate(
            shell,
            &mut Cli::command(),
            "cargo-retro",
            &mut std::io::stdout(),
        ),
        _ => todo!(),
    }
}
