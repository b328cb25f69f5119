//! `cargo speed [GROUP…]`: times the real binary beside its peers, and prints a Markdown table.
//! docs/speed.md has the method. Each group of rows is a module.

mod building;
mod frames;
mod generate;
mod pascal;
mod peers;
mod proofs;
mod row;
mod scratch;
mod suite;
mod tapes;
mod timing;

use std::{env, process::ExitCode, thread};

use crate::{row::Row, scratch::Scratch};

type Group = fn(&Scratch) -> anyhow::Result<Vec<Row>>;

const GROUPS: [(&str, Group); 7] = [
    ("tapes", tapes::rows),
    ("frames", frames::rows),
    ("pasmo", building::against_pasmo),
    ("ca65", building::against_ca65),
    ("pascal", pascal::rows),
    ("suite", suite::rows),
    ("proofs", proofs::rows),
];

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let chosen: Vec<_> = env::args().skip(1).filter(|word| word != "--bench").collect();
    let names = GROUPS.map(|(name, _)| name);
    if let Some(unknown) = chosen.iter().find(|word| !names.contains(&word.as_str())) {
        eprintln!("error: no group `{unknown}`; there are {}", names.join(", "));
        return ExitCode::from(2);
    }

    println!("{}", row::HEADER);
    let mut status = ExitCode::SUCCESS;
    for (name, rows) in GROUPS {
        if !chosen.is_empty() && !chosen.iter().any(|word| word == name) {
            continue;
        }
        match Scratch::new(name).and_then(|scratch| rows(&scratch)) {
            Ok(rows) => rows.iter().for_each(|row| println!("{row}")),
            Err(error) => {
                eprintln!("error: no rows for `{name}`: {error:#}");
                status = ExitCode::FAILURE;
            }
        }
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    println!("\nOn {cores} cores, {} {}.", env::consts::ARCH, env::consts::OS);
    status
}
