//! `completions`: a shell's completion script.

use clap_complete::Shell;

use crate::{
    error::{Outcome, PASSED},
    output,
};

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args, mut command: clap::Command) -> Outcome {
    // The generator panics if it cannot write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, env!("CARGO_BIN_NAME"), &mut script);
    // In bash it spells a hyphenated program's name in two ways, and so completes no option.
    let script = String::from_utf8_lossy(&script).replace("cargo__subcmd__retro", "cargo__retro");
    output::print(&script)?;
    Ok(PASSED)
}
