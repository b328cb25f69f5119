//! `coverage`: shows the source lines and branch directions that the runs reach.

use camino::Utf8PathBuf;
use retro_workflow::driver;

use crate::{
    error::Outcome,
    report::{Format, ReportFile},
    session::Session,
};

#[derive(clap::Args)]
pub struct Args {
    /// Also write an LCOV file, for genhtml or an editor
    #[arg(long, value_name = "FILE")]
    lcov: Option<Utf8PathBuf>,
    #[command(flatten)]
    session: Session,
}

pub fn run(Args { lcov, mut session }: Args, format: Format) -> Outcome {
    session.add_reports(lcov.map(ReportFile::lcov));
    session.drive(format, driver::coverage)
}
