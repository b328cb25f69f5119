//! Times the prover: `cargo bench --profile dev -p retro-prover`.

#[path = "../tests/it/support.rs"]
mod support;

use std::time::Instant;

use retro_prover::{Cpu, Limits, Verdict, prove, sample};
use support::{BOXES_OVERLAP, MULTIPLY_16, Program, RECTS_OVERLAP};

const SAMPLES: u64 = 10_000_000;

fn main() {
    let boxes = Program::framework(Cpu::Z80, "", "spectrum/boxes_overlap.inc");
    let rects = Program::framework(Cpu::Mos6502, "", "nes/collision_rects.inc");
    time_proof("edge rectangles", &boxes, "boxes_overlap", BOXES_OVERLAP);
    time_proof("x/y/width/height rectangles", &rects, "collision_rects_overlap", RECTS_OVERLAP);
    let product = "in m = bc; in n = de; out de:hl = m * n";
    time_proof("16x16 multiply", &Program::new(Cpu::Z80, MULTIPLY_16), "start", product);

    let image = boxes.image();
    let contract = boxes.contract(&image, "boxes_overlap", BOXES_OVERLAP).unwrap();
    let limits = Limits { samples: SAMPLES, sample_steps: u64::MAX, ..Limits::default() };
    time_samples("sampling on the emulator", || sample(&contract, limits).unwrap().unwrap().passed);
    // With no budget for a proof, all that is left is sampling.
    let limits = Limits { diagram_nodes: 0, propagations: 0, samples: 0, ..Limits::default() };
    time_samples("sampling on the circuit", || match prove(&contract, limits).unwrap().verdict {
        Verdict::NotProved(_, samples) => samples.simulated,
        other => panic!("{other:?}"),
    });
}

fn time_samples(name: &str, sample: impl Fn() -> u64) {
    let (start, cores) = (Instant::now(), rayon::current_num_threads());
    let rate = sample() as f64 / start.elapsed().as_secs_f64() / cores as f64 / 1e6;
    println!("{name:28} {rate:7.1} million a second on each of {cores} cores");
}

fn time_proof(name: &str, program: &Program, entry: &str, clauses: &str) {
    let start = Instant::now();
    let image = program.image();
    let outcome = prove(&program.contract(&image, entry, clauses).unwrap(), Limits::default());
    let verdict = match outcome.unwrap().verdict {
        Verdict::Proved(_) => "proved",
        Verdict::Failed(_) => "failed",
        Verdict::NotProved(..) => "not proved",
    };
    println!("{name:28} {:7.3} s, {verdict}", start.elapsed().as_secs_f64());
}
