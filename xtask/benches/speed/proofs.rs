//! The prover. Proofs go through `verify`; sampling, which a proof makes needless, through the library.

use anyhow::{Context, Result, bail, ensure};
use cpu_time::ProcessTime;
use retro_prover::{ContractBuilder, Image, Limits, Symbols, Verdict, prove, sample};
use retro_workflow::Artifact;

use crate::{
    row::Row,
    scratch::{NES, SPECTRUM, Scratch},
    timing::medians,
};

const EDGES: &str = "max(a[0], b[0]) < min(a[2], b[2]) && max(a[1], b[1]) < min(a[3], b[3])";
const SIZES: &str = "\
    max(a[0], b[0]) < min(a[0] + a[2], b[0] + b[2]) && max(a[0] + a[2], b[0] + b[2]) <= 256 && \
    max(a[1], b[1]) < min(a[1] + a[3], b[1] + b[3]) && max(a[1] + a[3], b[1] + b[3]) <= 256";
const KEPT: [&str; 5] = ["c", "de", "hl", "ix", "iy"];
const SAMPLES: u64 = 10_000_000;

pub fn rows(scratch: &Scratch) -> Result<Vec<Row>> {
    scratch.write("z80.asm", include_str!("guests/z80.asm"))?;
    scratch.copy("examples/nes/collision")?;
    let verify = |name: &str, machine, source: &str, contract: &str, verdict: &str| {
        let program = format!("[[program]]\nname = '{name}'\nsource = '{source}'");
        scratch.target(name, machine, &format!("{program}\n[[program.routine]]\n{contract}"))?;
        let command = format!("verify {name} --verbose");
        let [usage] = medians([&|| scratch.cold(&command)])?;
        let (_, printed) = scratch.warm(&command)?;
        ensure!(printed.contains(verdict), "`{name}` was meant to be {verdict}:\n{printed}");
        Ok(usage)
    };

    let contract = format!(
        "entry = 'boxes_overlap'\ninputs = {{ a = 'rect_a[4]', b = 'rect_b[4]' }}\n\
         outputs.carry = '{EDGES}'\npreserves = {KEPT:?}"
    );
    let edges = verify("edges", SPECTRUM, "z80.asm", &contract, "proved for all")?;
    let contract = format!(
        "entry = 'collision_rects_overlap'\n\
         inputs = {{ first = 'x', second = 'y', a = 'hero[4]', b = 'crate[4]' }}\n\
         requires = 'first == hero && second == crate'\noutputs.carry = '{SIZES}'"
    );
    let sizes =
        verify("sizes", NES, "examples/nes/collision/queries.s", &contract, "proved for all")?;
    let contract = "entry = 'multiply16'\ninputs = { m = 'bc', n = 'de' }\n\
                    outputs = { 'de:hl' = 'm * n' }\naccept_sampling = true";
    let multiply = verify("multiply", SPECTRUM, "z80.asm", contract, "not proved")?;

    let mut rows = vec![
        Row::within("Prove `boxes_overlap`", edges.wall, 0.1),
        Row::within("Prove x/y/width/height rectangles", sizes.wall, 1.0),
        Row::within("Give up on a 16×16 multiply", multiply.wall, 10.0).with_memory(multiply),
    ];
    rows.extend(sampling(&scratch.build("edges")?)?);
    Ok(rows)
}

fn sampling(built: &Artifact) -> Result<[Row; 2]> {
    // The routine calls nothing in the ROM.
    let mut image = Image::spectrum(&[0; 0x4000]);
    built.memory.iter().for_each(|block| image.load_ram(block.address, &block.bytes));
    let code = built.instructions.iter().flatten();
    image.set_instructions(code.flat_map(|each| (each.address..).take(each.length.into())));
    let symbols: Symbols = built.symbols.iter().map(|(name, it)| (name.into(), it.value)).collect();
    let entry = built.address("boxes_overlap").context("no routine")?;
    let mut contract = ContractBuilder::new(&image, &symbols, entry);
    contract.input("a", "rect_a[4]")?;
    contract.input("b", "rect_b[4]")?;
    contract.output("carry", EDGES)?;
    KEPT.iter().try_for_each(|place| contract.preserve(place))?;
    let contract = contract.build();

    let row = |engine: &str, count: &dyn Fn() -> Result<u64>| -> Result<Row> {
        let started = ProcessTime::now();
        let millions = count()? as f64 / 1e6 / started.elapsed().as_secs_f64();
        Ok(Row::rate(&format!("Sample `boxes_overlap` on the {engine}, per core"), millions, 10.0))
    };
    let many = Limits { samples: SAMPLES, sample_steps: u64::MAX, ..Limits::default() };
    // With no budget for a proof, all that is left is sampling.
    let no_proof = Limits { diagram_nodes: 0, propagations: 0, samples: 0, ..Limits::default() };
    Ok([
        row("circuit", &|| match prove(&contract, no_proof)?.verdict {
            Verdict::NotProved(_, samples) => Ok(samples.simulated),
            other => bail!("nothing was sampled: {other:?}"),
        })?,
        row("emulator", &|| match sample(&contract, many)? {
            Ok(samples) => Ok(samples.passed),
            Err(failure) => bail!("a sample failed: {failure:?}"),
        })?,
    ])
}
