//! Random oracles and routines, against trying every input.

use fastrand::Rng;
use retro_prover::Cpu::{Mos6502, Z80};
use retro_prover::expr::{Expr, Path};
use retro_prover::{ContractError, Limits, Verdict, prove, sample};

use crate::exhaustive::{BY_RUNNING, BY_SWEEP};
use crate::support::Program;

/// `RETRO_PROVER_SEEDS=5000` runs many more.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("RETRO_PROVER_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

pub fn expression(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return rng
            .choice(["m", "n", "m", "n", "(m - 9)", "-n", "0", "1", "4", "7", "-3", "300"])
            .unwrap()
            .to_owned();
    }
    let [a, b, c] = [depth - 1, rng.u32(..depth), 0].map(|depth| expression(rng, depth));
    let operators = [
        "+", "-", "*", "/", "%", "&", "|", "^", ">>", "<", "<=", ">", ">=", "==", "!=", "&&", "||",
    ];
    match rng.u8(..24) {
        0 => format!("min({a}, {b})"),
        1 => format!("max({a}, {b})"),
        2 => format!("abs({a})"),
        3 => format!("(!{a})"),
        4 => format!("({a} as {})", rng.choice(["u8", "i8", "u64", "i16"]).unwrap()),
        5 => format!("if {a} {{ {b} }} else {{ {c} }}"),
        6 => format!("({a} << {c} % 80)"),
        _ => format!("({a} {} {b})", rng.choice(operators).unwrap()),
    }
}

/// The number of inputs that satisfy `requires` comes from its gates, so it tests them.
#[test]
fn an_oracles_gates_agree_with_evaluating_it() {
    let program = Program::new(Z80, "ret");
    let image = program.image();
    for seed in seeds(300) {
        let mut rng = Rng::with_seed(seed);
        let test = rng.choice(["% 3 == 1", "> 5", "< 0", "& 2 == 0"]).unwrap();
        let text = format!("m < 16 && n < 16 && ({}) {test}", expression(&mut rng, 3));
        let expr = Expr::parse(&text).unwrap();
        let holds = |both: u8| {
            expr.holds(&mut |path: Path| {
                Ok(if path.name == "m" { both / 16 } else { both % 16 }.into())
            })
        };
        let expected: Result<usize, _> = (0..=255).map(|both| holds(both).map(usize::from)).sum();
        let contract = program
            .contract(&image, "start", &format!("in m = b; in n = c; requires {text}"))
            .unwrap();
        match (prove(&contract, Limits::default()), expected) {
            (Err(ContractError::Unsatisfiable), Ok(0))
            | (Err(ContractError::Undefined { .. }), Err(_)) => {}
            (Ok(outcome), Ok(count)) => assert_eq!(outcome.inputs, Some(count.into()), "{text}"),
            (actual, expected) => panic!("{text}: {actual:?}, expected {expected:?}"),
        }
    }
}

pub const Z80_STEPS: &[&str] = &[
    "add a,c",
    "sbc a,e",
    "xor c",
    "rra",
    "rl c",
    "daa",
    "cp 99",
    "ld e,a",
    "inc c",
    "neg",
    "and e",
    "bit 2,c",
    "ccf",
    "ld (cell),a",
    "ld hl,cell / add a,(hl)",
    "push af / pop de / ld e,d",
    "call helper",
    "call pe,helper",
    "ret z",
    "jr c,NEXT",
    "jr nz,NEXT",
    "jp m,NEXT",
    "dec b / jr z,DONE / jp po,BACK",
];
const MOS6502_STEPS: &[&str] = &[
    "adc v",
    "sbc v+1",
    "eor #77",
    "ror a",
    "asl v",
    "cmp v",
    "tax",
    "sta v+1",
    "inc v",
    "bit v",
    "lda table,x",
    "ora table,x",
    "php / jsr helper / plp",
    "pha / and #1 / tax / pla / sta v,x",
    "bcc NEXT",
    "bvs NEXT",
    "bmi NEXT",
    "beq DONE",
    "dey / beq DONE / bcs BACK",
];

/// With its source and its scratch memory. One that `is_careless` leaves its carry as it finds it.
fn routine(rng: &mut Rng, is_careless: bool) -> (Program, String, &'static str) {
    let (cpu, steps, start, end, scratch) = if rng.bool() {
        (
            Z80,
            Z80_STEPS,
            "ld b,4 / ld c,a / ld e,a / ld (cell),a / or a",
            "ret / helper: add a,e / ret c / cpl / ret / cell: db 0",
            "cell",
        )
    } else {
        let end =
            "rts / helper: lsr a / bcc out / inx / out: rts / table: .res 128, 7 / .res 128, 200";
        (Mos6502, MOS6502_STEPS, "ldy #4 / tax / sta v / sta v+1 / clc / clv", end, "v[2]")
    };
    let start =
        if is_careless { start.replace(" / or a", "").replace(" / clc", "") } else { start.into() };
    let source = format!("{start}\n{}", body(rng, steps));
    let program = Program::new(cpu, &format!("{source}s12: {end}"));
    (program, source, scratch)
}

/// Twelve steps, which end at the label `s12`.
pub fn body(rng: &mut Rng, steps: &[&str]) -> String {
    let mut source = String::new();
    for line in 0..12 {
        let step = rng.choice(steps).unwrap().replace("DONE", "s12");
        let step = step
            .replace("NEXT", &format!("s{}", rng.u32(line + 1..=12)))
            .replace("BACK", &format!("s{}", rng.u32(..=line)));
        source += &format!("s{line}: {step}\n");
    }
    source
}

/// One input byte decides everything, so samples meet every case, and the cycles must be the same.
#[test]
fn exact_cycles_and_failures_agree_with_trying_every_input() {
    for seed in seeds(120) {
        let mut rng = Rng::with_seed(seed);
        let (program, source, scratch) = routine(&mut rng, false);
        let image = program.image();
        let promise = if rng.bool() { "keep a" } else { "" };
        let contract = program
            .contract(&image, "start", &format!("in n = a; scratch {scratch}; {promise}"))
            .unwrap();
        let limits = Limits { samples: 12_000, ..Limits::default() };
        match (
            prove(&contract, Limits { samples: 0, ..limits }).unwrap().verdict,
            sample(&contract, limits).unwrap(),
        ) {
            (Verdict::Proved(proof), Ok(samples)) => {
                assert_eq!(
                    Some((proof.cycles.best, proof.cycles.worst)),
                    samples.cycles,
                    "{source}"
                );
            }
            (Verdict::Failed(_), Err(_)) => {}
            (proved, sampled) => panic!("{source}: {proved:?}, but samples gave {sampled:?}"),
        }
    }
}

/// The solvers, a sweep of the circuit, and running each input have little code in common.
#[test]
fn every_way_to_a_verdict_gives_the_same_figures() {
    let mut compared = 0;
    for seed in seeds(60) {
        let mut rng = Rng::with_seed(seed);
        let is_careless = rng.bool();
        let (program, source, scratch) = routine(&mut rng, is_careless);
        let (image, other) = (program.image(), if program.cpu == Z80 { "hl" } else { "w[2]" });
        let requires =
            rng.choice(["k < 200", "n % 3 != k % 5 && k < 900", "k == n * 200"]).unwrap();
        let promise = rng.choice(["", "keep a", "out carry = n > k % 256"]).unwrap();
        let clauses =
            format!("in n = a; in k = {other}; requires {requires}; scratch {scratch}; {promise}");
        let contract = program.contract(&image, "start", &clauses).unwrap();
        let by_solvers = Limits { sweeps: 0, ..Limits::default() };
        let [solved, swept, run] = [by_solvers, BY_SWEEP, BY_RUNNING].map(|limits| {
            let outcome = prove(&contract, Limits { samples: 0, ..limits }).unwrap();
            match outcome.verdict {
                Verdict::Proved(it) => Some(Ok((it.cycles, it.stack_bytes, outcome.inputs))),
                Verdict::Failed(failure) => failure.failing_inputs.exact().cloned().map(Err),
                Verdict::NotProved(..) => None,
            }
        });
        for other in [swept, run].into_iter().flatten() {
            assert_eq!(Some(other), solved, "{source}{clauses}");
            compared += 1;
        }
    }
    assert!(compared * 10 >= seeds(60).end * 2 * 9, "only {compared} could be compared");
}
