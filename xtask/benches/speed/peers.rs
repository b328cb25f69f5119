//! Finding the peers. The scripts that drive them are in `peers/`.

use std::process::Command;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;

use crate::{scratch::repository, timing};

/// What a command prints, or an error that says how to install what it needs.
pub fn probe(program: &str, arguments: &[&str], install: &str) -> Result<String> {
    let printed = timing::run(Command::new(program).args(arguments));
    let (_, printed) = printed.with_context(|| format!("a peer is missing; run `{install}`"))?;
    Ok(printed.trim().to_owned())
}

/// The path of a program from a Debian package. Games are not on every `PATH`.
pub fn program(name: &str, package: &str) -> Result<Utf8PathBuf> {
    let path = which::which(name).or_else(|_| which::which(format!("/usr/games/{name}")));
    let path = path.with_context(|| format!("no {name}; run `apt install {package}`"))?;
    Ok(path.try_into()?)
}

pub fn script(name: &str) -> Utf8PathBuf {
    repository("xtask/benches/speed/peers").join(name)
}
