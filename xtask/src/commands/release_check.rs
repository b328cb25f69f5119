//! `release-check`: all three gates, with nothing cached.

use retro_workflow::driver;

use crate::{error::Outcome, report::Format, session::Session};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    session: Session,
}

pub fn run(args: Args, format: Format) -> Outcome {
    args.session.drive(format, driver::release_check)
}
