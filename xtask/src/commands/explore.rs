//! `explore`: plays each program in search of the input that breaks it.

use retro_workflow::driver::{self, ExploreOptions};

use crate::{error::Outcome, report::Format, session::Session};

#[derive(clap::Args)]
#[command(mut_arg("shard", |arg| arg.help("Only the Kth of N parts of each search")))]
pub struct Args {
    /// How many frames to play [default: about 30 seconds' worth on two cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000_000))]
    frames: Option<u64>,
    /// Another seed gives another search
    #[arg(long, value_name = "N", default_value_t)]
    seed: u64,
    /// Stop at the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Also save a few runs that reach what the written ones miss
    #[arg(long)]
    cover: bool,
    /// Press buttons at random and learn nothing, to compare with
    #[arg(long)]
    blind: bool,
    #[command(flatten)]
    session: Session,
}

pub fn run(args: Args, format: Format) -> Outcome {
    let Args { frames, seed, fail_fast, cover, blind, session } = args;
    let mut options = ExploreOptions::default();
    (options.frames, options.seed, options.fail_fast) = (frames, seed, fail_fast);
    (options.cover, options.blind) = (cover, blind);
    session.drive(format, |project, chosen, sink| driver::explore(project, chosen, &options, sink))
}
