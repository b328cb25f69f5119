//! `pascal`: the NES Pascal compiler alone, with the original compiler's flags.

use camino::Utf8PathBuf;

use crate::{error::Outcome, report::Format};

#[derive(clap::Args)]
pub struct Args {
    source: Utf8PathBuf,
    #[arg(short, long)]
    output: Utf8PathBuf,
}

pub fn run(_: Args, _: Format) -> Outcome {
    todo!()
}
