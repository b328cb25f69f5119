//! No single-byte change to a framework routine is proved if concrete calls show it to be wrong.

use rayon::prelude::*;
use retro_prover::Cpu::{Mos6502, Z80};
use retro_prover::{Limits, Obstacle, Verdict, prove, sample};

use crate::support::{BOXES_OVERLAP, Program, RECTS_OVERLAP};

/// With no samples of its own, the prover has to find each fault by reasoning.
const PROVING: Limits = Limits {
    steps: 300,
    call_steps: 300,
    sweeps: 0,
    gates: 30_000,
    evaluations: 4_000_000,
    diagram_nodes: 200_000,
    counting_nodes: 0,
    propagations: 2_000_000,
    simulations: 0,
    samples: 0,
    sample_steps: 0,
};
const SWEEPING: Limits = Limits { samples: 200_000, sample_steps: u64::MAX, ..PROVING };

/// Of the 255 changes to each byte, this many are drawn. `RETRO_PROVER_CHANGES=255` makes them all,
/// which takes minutes.
const USUAL_CHANGES: usize = 16;

#[test]
fn boxes_overlap() {
    mutate(
        &Program::framework(Z80, "", "spectrum/boxes_overlap.inc"),
        "boxes_overlap",
        BOXES_OVERLAP,
    );
}

#[test]
fn point_in_rect() {
    let contract = "in x = a; in y = y; in p = x; in r = v[4]; requires p == v; keep x; keep y; out carry =
        r[0] <= x && x < r[0] + r[2] && r[0] + r[2] <= 256 && r[1] <= y && y < r[1] + r[3] && r[1] + r[3] <= 256";
    mutate(
        &Program::framework(Mos6502, "", "nes/collision_rects.inc"),
        "collision_point_in_rect",
        contract,
    );
}

#[test]
fn rects_overlap() {
    mutate(
        &Program::framework(Mos6502, "", "nes/collision_rects.inc"),
        "collision_rects_overlap",
        RECTS_OVERLAP,
    );
}

#[test]
fn map_solid() {
    let mut rng = fastrand::Rng::with_seed(1);
    let map: String = (0..120).map(|_| format!(".byte {}\n", rng.u8(..))).collect();
    let program =
        Program::framework(Mos6502, &format!("collision_map:\n{map}"), "nes/collision_map.inc");
    let contract = "in x = a; in y = y; out carry = y < 240 && collision_map[y / 8 * 4 + x / 64] >> (7 - x / 8 % 8) & 1 == 1";
    mutate(&program, "collision_map_solid", contract);
}

/// Tries changes to each of the routine's bytes, and samples those that are proved.
fn mutate(program: &Program, entry: &str, clauses: &str) {
    let image = program.image();
    let original = prove(&program.contract(&image, entry, clauses).unwrap(), PROVING).unwrap();
    assert!(matches!(original.verdict, Verdict::Proved(_)), "{original:?}");
    let from_entry = program
        .instructions
        .iter()
        .filter(|address| i64::from(**address) >= program.symbols[entry]);
    let offsets =
        from_entry.take(original.code_bytes as usize).map(|address| usize::from(address - 0x8000));
    let each =
        std::env::var("RETRO_PROVER_CHANGES").map_or(USUAL_CHANGES, |it| it.parse().unwrap());
    let changes = offsets.flat_map(|offset| {
        let flips = fastrand::Rng::with_seed(offset as u64).choose_multiple(1..=255_u8, each);
        flips.into_iter().map(move |flip| (offset, flip))
    });
    let changes: Vec<_> = changes.collect();
    let verdicts = changes.par_iter().map(|&(offset, flip)| {
        let mut mutant = program.clone();
        mutant.bytes[offset] ^= flip;
        let image = mutant.image();
        let contract = mutant.contract(&image, entry, clauses).unwrap();
        let context = format!("byte {offset} as {:02X}", mutant.bytes[offset]);
        match prove(&contract, PROVING).unwrap().verdict {
            Verdict::Proved(proof) => {
                let samples = sample(&contract, SWEEPING).unwrap().expect(&context);
                let (best, worst) = samples.cycles.expect(&context);
                assert_eq!(samples.passed, samples.tried, "{context}");
                assert!(proof.cycles.best <= best && worst <= proof.cycles.worst, "{context}");
                [1, 0, 0, 0]
            }
            Verdict::Failed(_) => [0, 1, 0, 0],
            Verdict::NotProved(Obstacle::NotConfirmed, _) => [0, 0, 0, 1],
            Verdict::NotProved(..) => [0, 0, 1, 0],
        }
    });
    let [proved, failed, stuck, unconfirmed] =
        verdicts.reduce(|| [0; 4], |a, b| std::array::from_fn(|kind| a[kind] + b[kind]));
    println!("{entry}: {proved} proved, {failed} failed, {} not proved", stuck + unconfirmed);
    assert!(
        failed > changes.len() / 3 && unconfirmed <= changes.len() / 100,
        "{failed} failed, {unconfirmed} unconfirmed"
    );
}
