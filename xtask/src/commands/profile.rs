//! `profile`: plays one program and shows where its cycles and bytes go.

use retro_workflow::driver;

use super::run::Playback;
use crate::{error::Outcome, report::Format, session::Session};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    playback: Playback,
    #[command(flatten)]
    session: Session,
}

pub fn run(Args { playback, session }: Args, format: Format) -> Outcome {
    let options = playback.into_options();
    session.drive(format, |project, chosen, sink| driver::profile(project, chosen, &options, sink))
}
