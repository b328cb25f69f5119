//! Building many programs, against a script that starts the real assembler once for each.

use std::process::Command;

use anyhow::{Result, ensure};
use retro_machines::spectrum::Tape;

use crate::{
    generate, peers,
    row::Row,
    scratch::{NES, SPECTRUM, Scratch},
    timing::{self, medians},
};

const PROGRAMS: u64 = 100;
/// The examples are about as long as the first.
const LINES: [usize; 2] = [150, 2000];

pub fn against_pasmo(scratch: &Scratch) -> Result<Vec<Row>> {
    let pasmo = peers::program("pasmo", "pasmo")?;
    let commands =
        |name: &str| {
            vec![scratch.command(
                &pasmo,
                &format!("--tapbas src/{name}.asm peer/{name}.tap peer/{name}.sym"),
            )]
        };
    // The BASIC loaders differ, so only the code is compared.
    let code = |file: Vec<u8>| {
        let tape = Tape::parse(&file)?;
        Ok(tape.loads().last().map(|load| load.bytes.to_vec()).unwrap_or_default())
    };
    let contest = Contest {
        peer: "pasmo",
        machine: SPECTRUM,
        extension: "tap",
        source: generate::z80,
        commands: &commands,
        payload: code,
    };
    LINES.into_iter().map(|lines| contest.row(scratch, lines)).collect()
}

pub fn against_ca65(scratch: &Scratch) -> Result<Vec<Row>> {
    let (ca65, ld65) = (peers::program("ca65", "cc65")?, peers::program("ld65", "cc65")?);
    scratch.copy("framework/nes/nrom.cfg")?;
    let commands = |name: &str| {
        let out = format!("peer/{name}");
        vec![
            scratch.command(&ca65, &format!("-g src/{name}.asm -o {out}.o -l {out}.lst")),
            scratch.command(
                &ld65,
                &format!("-C framework/nes/nrom.cfg {out}.o -o {out}.nes -Ln {out}.lbl"),
            ),
        ]
    };
    let contest = Contest {
        peer: "ca65 and ld65",
        machine: NES,
        extension: "nes",
        source: generate::m6502,
        commands: &commands,
        payload: Ok,
    };
    LINES.into_iter().map(|lines| contest.row(scratch, lines)).collect()
}

struct Contest<'a> {
    peer: &'a str,
    machine: &'a str,
    extension: &'a str,
    source: fn(u64, usize) -> String,
    /// How the peer builds the program of this name into `peer/`.
    commands: &'a dyn Fn(&str) -> Vec<Command>,
    /// The part of an image that both sides must agree on.
    payload: fn(Vec<u8>) -> Result<Vec<u8>>,
}

impl Contest<'_> {
    fn row(&self, scratch: &Scratch, lines: usize) -> Result<Row> {
        let names: Vec<_> = (0..PROGRAMS).map(|n| format!("p{lines}_{n}")).collect();
        let mut programs = String::new();
        for (name, seed) in names.iter().zip(0..) {
            scratch.write(&format!("src/{name}.asm"), (self.source)(seed, lines))?;
            programs += &format!("[[program]]\nname = '{name}'\nsource = 'src/{name}.asm'\n");
        }
        scratch.target(&format!("lines{lines}"), self.machine, &programs)?;

        let peer = || {
            scratch.empty("peer")?;
            timing::run_all(names.iter().flat_map(|name| (self.commands)(name)))
        };
        let [ours, theirs] =
            medians([&|| scratch.cold(&format!("build --target lines{lines}")), &peer])?;
        for name in names {
            let payload = |folder: &str| {
                (self.payload)(scratch.read(&format!("{folder}/{name}.{}", self.extension))?)
            };
            let same = payload(&format!("build/lines{lines}"))? == payload("peer")?;
            ensure!(same, "{} made other bytes of {name}", self.peer);
        }
        let job = format!("Build {PROGRAMS} programs of {lines} lines");
        Ok(Row::faster(&job, ours.wall, self.peer, theirs.wall, 2.0).with_cpu(ours))
    }
}
