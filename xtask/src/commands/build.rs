//! `build`: assembles or compiles each program, and packages it.

use retro_workflow::driver;

use crate::{error::Outcome, report::Format, session::Session};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    session: Session,
}

pub fn run(args: Args, format: Format) -> Outcome {
    args.session.drive(format, driver::build)
}
