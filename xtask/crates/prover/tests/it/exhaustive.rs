//! Routines that get their verdict from trying every input, and what is kept of such proofs.

use std::collections::HashMap;
use std::sync::Mutex;

use retro_prover::Cpu::{Mos6502, Z80};
use retro_prover::{Host, Limits, Pass, Verdict, prove_with};

use crate::contracts::{LIMITS, check_within};
use crate::support::{MULTIPLY_16, Program};

/// The solvers can settle only what is trivial.
pub const BY_SWEEP: Limits = Limits {
    diagram_nodes: 0,
    propagations: 100_000,
    sweeps: 10_000_000_000,
    samples: 0,
    ..LIMITS
};
/// No circuit is long enough.
pub const BY_RUNNING: Limits = Limits { steps: 1, call_steps: 1_000_000, ..BY_SWEEP };

const OPERANDS: &str = "in m = bc; in n = de; requires m < 4096 && n < 1024";

#[test]
fn a_multiply_from_the_top_is_swept() {
    let product = format!("{OPERANDS}; out de:hl = m * n");
    let unset = MULTIPLY_16.replace("ld hl,0 / ", "");
    check_within(
        BY_SWEEP,
        Z80,
        &[
            (MULTIPLY_16, &product, "proved for 4194304 .. mean Some("),
            (
                MULTIPLY_16,
                &format!("{product} + (m * n == 4093 * 1021)"),
                "failed on 1: .. m = 4093, n = 1021",
            ),
            (MULTIPLY_16, &format!("{product} + (m * n == 1021 * 1019 * 3)"), "failed on 2: "),
            (&unset, &product, "failed on 4194304"),
        ],
    );
}

/// If its two ways round were not kept on one lap, the count in Y would be unknown where they meet.
#[test]
fn a_loop_with_two_jumps_back_has_a_small_circuit() {
    let multiply = "lda #0 / ldy #8 / lsr v / bcc shift / more: clc / adc w / shift: ror a / ror v
        dey / bcs more / bne shift / rts";
    check_within(
        Limits { steps: 250, gates: 4000, sweeps: 0, ..LIMITS },
        Mos6502,
        &[(multiply, "in m = v; in n = w; out a:v = m * n", "proved for 65536")],
    );
}

#[test]
fn the_mean_is_over_every_allowed_input_and_all_undeclared_state() {
    let count_down = "again: dex / bne again / rts";
    for limits in [LIMITS, BY_SWEEP, BY_RUNNING] {
        check_within(
            limits,
            Mos6502,
            &[
                // Five cycles a turn, and five more.
                (count_down, "in n = x; out x = 0", "10 to 1285 .. mean Some(647.5)"),
                (count_down, "in n = x; requires n == 1 || n == 4; out x = 0", "mean Some(17.5)"),
                (
                    "bcc out / nop / nop / out: rts",
                    "in n = a; keep a",
                    "9 to 12 .. mean Some(10.5)",
                ),
            ],
        );
    }
}

#[test]
fn few_allowed_inputs_of_many_bits_are_listed() {
    let digits =
        "in m = bc; in n = de; in k = ix; requires m % 1001 == 7 && n % 999 == 5 && k == m";
    check_within(
        BY_SWEEP,
        Z80,
        &[
            (MULTIPLY_16, &format!("{digits}; out de:hl = k * n"), "proved for 4356"),
            (MULTIPLY_16, &format!("{digits}; out de:hl = k * n + (m == 60067)"), "failed on 66"),
        ],
    );
}

#[test]
fn an_input_that_follows_from_the_others_is_not_tried() {
    let product = "in m = bc; in n = de; in p = ix:iy; requires m < 600 && n < 300";
    let chain = "in m = bc; in n = de; in p = ix; in q = iy; requires m < 9 && n < 7";
    for limits in [BY_SWEEP, BY_RUNNING] {
        let right = |clauses: &str| format!("{product} && {clauses}; out de:hl = p");
        check_within(
            limits,
            Z80,
            &[
                (MULTIPLY_16, &right("p == m * n"), "proved for 180000"),
                (MULTIPLY_16, &right("m * n == p && p % 1000 == 1"), "proved for 77"),
                (MULTIPLY_16, &right("p == m * n + (m == 77)"), "failed on 300: .. m = 77"),
                // Only the values that fit are inputs.
                (MULTIPLY_16, &right("p == m * n - 179100"), "failed on 1: .. n = 299, p = 1"),
                (MULTIPLY_16, &right("m < 60 && (p == m * n || p == 0)"), "failed on 17641"),
                (
                    MULTIPLY_16,
                    &format!("{chain} && q == p + 1 && p == m * n; out hl = q - 1"),
                    "for 63",
                ),
                (
                    MULTIPLY_16,
                    &format!("{chain} && p == q && q == p && p < 1000; out hl = m * n"),
                    "for 63000",
                ),
            ],
        );
    }
}

#[test]
fn inputs_that_arithmetic_ties_together_are_listed_by_halving() {
    let divide = "ld a,b / ld hl,0 / ld b,16 / again: sll c / rla / adc hl,hl / sbc hl,de
        jr nc,fits / add hl,de / dec c / fits: djnz again / ld b,a / ret";
    let (names, out) = ("in m = bc; in n = de; in q = ix; in r = iy", "out bc = q; out hl = r");
    let by_sum = format!("{names}; requires m == q * n + r && r < n && m < 500 && n < 3000; {out}");
    let by_bounds = "in m = bc; in n = de; in q = ix;
        requires q * n <= m && m < (q + 1) * n && m < 500 && n < 3000; out bc = q";
    for limits in [BY_SWEEP, BY_RUNNING] {
        check_within(
            limits,
            Z80,
            &[
                (divide, &by_sum, "proved for 1499500"),
                (divide, by_bounds, "proved for 1499500"),
                (divide, &format!("{by_bounds} + (m == 499 && q == 1)"), "failed on 250: "),
            ],
        );
    }
}

#[test]
fn inputs_that_return_to_nowhere_are_counted() {
    let next = "in n = a; out a = (n + 1) % 256";
    check_within(
        LIMITS,
        Z80,
        &[
            ("push bc / cp 7 / ret c / pop bc / inc a / ret", next, "failed on 7: Unbalanced"),
            (
                "cp 7 / jr nc,fine / pop bc / fine: inc a / ret nz / dec a / ret",
                next,
                "failed on 8: ",
            ),
            // Nothing is known of what the others do.
            ("cp 7 / ret c / in a,(254) / ret", next, "failed on at least 7: "),
            ("cp 7 / ret c / jp (hl)", next, "failed on at least 7: "),
        ],
    );
    let keep = "in n = a; keep a";
    check_within(
        LIMITS,
        Mos6502,
        &[("pha / cmp #7 / bcc out / pla / out: rts", keep, "failed on 7: ")],
    );
}

#[test]
fn undeclared_bytes_may_decide_a_long_path() {
    let wait = "again: dec bc / ld e,a / ld a,b / and 7 / or c / ld a,e / jr nz,again";
    let keep = "in n = a; requires n < 3; keep a";
    check_within(
        BY_RUNNING,
        Z80,
        &[
            // 41 T-states a turn, and 5 more, for 1 to 2,048 turns.
            (&format!("{wait} / ret"), keep, "proved for 3: .. 46 to 83973 .. mean Some(42009.5)"),
            (
                &format!("ld d,c / {wait} / add a,d / cp 1 / ld a,e / ret nz / and 1 / ret"),
                keep,
                "failed on 1: .. n = 2 with [\"c = 255\"]",
            ),
        ],
    );
    // A circuit for all that IX goes through would be past the limit on gates.
    let busy = "again: add ix,de / dec bc / ld a,b / or c / jr nz,again / ret";
    let limits = Limits { gates: 200_000, ..BY_RUNNING };
    check_within(
        limits,
        Z80,
        &[(busy, "in n = bc; requires n == 9000; out bc = 0", "proved for 1")],
    );
}

#[test]
fn long_paths_are_run_for_each_input() {
    let by_adding = "ld hl,0 / again: ld a,d / or e / ret z / add hl,bc / dec de / jr again";
    let small = "in m = bc; in n = de; requires m < 3 && n < 6000";
    let product = format!("{small}; out hl = m * n");
    check_within(
        Limits { call_steps: 100_000, ..LIMITS },
        Z80,
        &[
            // 42 T-states a turn, and 29 more.
            (by_adding, &product, "proved for 18000 .. 29 to 251987 .. mean Some(126008.0)"),
            (by_adding, &format!("{product} + (m * n == 11998)"), "failed on 1: .. n = 5999"),
            (&by_adding.replace("ld hl,0", "ld l,0"), &product, "failed on 18000 .. h = 1"),
            (
                &by_adding.replace("add hl,bc", "adc hl,bc"),
                &format!("{product}; keep ix"),
                "proved for 18000",
            ),
            (&by_adding.replace("dec de", "dec de / dec de"), small, "not proved: StepLimit"),
        ],
    );
}

#[test]
fn running_each_input_leaves_undeclared_state_unknown() {
    let add = "in m = a; in n = v; out a = (m + n) % 256";
    check_within(
        BY_RUNNING,
        Mos6502,
        &[
            ("clc / adc v / rts", add, "proved for 65536"),
            ("adc v / rts", add, "failed on 65536 .. carry = 1"),
            ("clc / adc v / ora w / rts", add, "failed on 65280"),
            ("clc / adc v / eor w / eor w / rts", add, "proved for 65536"),
            (
                "clc / adc v / ldx w / cpx #201 / bne out / and #254 / out: rts",
                add,
                "failed on 32768 .. = 201",
            ),
            (
                "nop / sta v,x / rts",
                "in i = x; requires i <= 4; scratch v[4]",
                "failed on 1: Wrote",
            ),
            ("pha / cmp #7 / beq out / pla / out: rts", "in n = a; keep a", "Unbalanced .. n = 7"),
            (
                "pha / tsx / inc $0101,x / pla / rts",
                "in n = a; out a = (n + 1) % 256",
                "proved .. stack 1",
            ),
            ("nop / lda $2002 / rts", "in n = a; keep x", "not proved: Io"),
        ],
    );
    check_within(
        BY_RUNNING,
        Z80,
        &[("ld a,0 / ld hl,start+1 / inc (hl) / ret", "out a = 0; scratch start+1", "failed")],
    );
}

#[test]
fn a_routine_is_compared_with_another() {
    let old = "old: ld (cell),a / add a,a / ld hl,cell / add a,(hl) / ret / cell: db 0";
    let other = "old: ld a,c / add a,c / add a,c / ld e,a / ret";
    let (triple, same) = ("ld b,a / add a,a / add a,b / ret", "in n = a; as old; same a = a");
    for limits in [LIMITS, BY_RUNNING] {
        check_within(
            limits,
            Z80,
            &[
                (&format!("{triple} / {old}"), same, "proved for 256: 4 bytes, stack 0, 22 to 22"),
                (
                    &format!("{triple} / {other}"),
                    "in n = a; as old; pass a = c; same a = e",
                    "proved",
                ),
                (&format!("{triple} / {other}"), same, "failed on 256"),
                (
                    &format!("ld b,a / add a,a / adc a,b / ret / {old}"),
                    same,
                    "failed on 128 .. actual: 129, expected: 128 .. n = 128",
                ),
                // Only the other routine may write where it likes.
                (&format!("ld (cell),a / {triple} / {old}"), same, "Wrote"),
                (&format!("{triple} / old: push bc / ret"), same, "not proved: Reference"),
                (&format!("{triple} / {old}"), "as old; same a = hl", "8 bits here, but 16"),
            ],
        );
    }
}

#[test]
fn a_counterexample_names_a_loop_count_that_was_never_set() {
    let multiply = "ld hl,0 / ld d,0 / again: add hl,hl / add a,a / jr nc,skip / add hl,de
        skip: djnz again / ret";
    let product = "in m = a; in n = e; requires m == 1 && n == 1; out hl = m * n";
    check_within(LIMITS, Z80, &[(multiply, product, "failed .. b = 0")]);
    let only_201 = "lda w / cmp #201 / beq out / ldx #0 / out: rts";
    check_within(
        LIMITS,
        Mos6502,
        &[(only_201, "in n = x; out x = n", "failed on 255 .. Memory(20) = 0")],
    );
}

#[derive(Default)]
struct Listener(Mutex<Vec<(Pass, u8)>>);

impl Host for Listener {
    fn progress(&self, pass: Pass, percent: u8) {
        self.0.lock().unwrap().push((pass, percent));
    }
}

fn progress_of(program: &Program, clauses: &str, limits: Limits) -> Vec<(Pass, u8)> {
    let (image, listener) = (program.image(), Listener::default());
    let (contract, refuted) =
        (program.contract(&image, "start", clauses).unwrap(), Pass::CountingFailures);
    prove_with(&contract, limits, &listener, &|_| listener.progress(refuted, 0)).unwrap();
    listener.0.into_inner().unwrap()
}

#[test]
fn few_inputs_with_many_cases_of_undeclared_state_show_progress() {
    let wait = "ldx w / outer: ldy #40 / inner: dey / bne inner / dex / bne outer / rts";
    let clauses = "in n = a:y; requires n < 8192; keep a";
    let told = progress_of(&Program::new(Mos6502, wait), clauses, BY_RUNNING);
    assert!(told.len() > 10 && told.is_sorted_by(|a, b| a.1 < b.1), "{told:?}");
    assert_eq!(told.last(), Some(&(Pass::Proving, 100)));
}

#[test]
fn progress_says_when_a_routine_is_known_to_fail() {
    let wrong = Program::new(Z80, &MULTIPLY_16.replace("inc de", "dec de"));
    let product = "in m = bc; in n = de; requires n < 4096; out de:hl = m * n";
    let rarely_wrong = format!("{product} + (m * n == 65521 * 1021 || m * n == 65519 * 3067)");
    for (program, clauses) in [(wrong, product), (Program::new(Z80, MULTIPLY_16), &rarely_wrong)] {
        let told = progress_of(&program, clauses, Limits { propagations: 0, ..BY_SWEEP });
        assert!(told.contains(&(Pass::CountingFailures, 0)), "{told:?}");
        assert_eq!(told.last(), Some(&(Pass::CountingFailures, 100)));
    }
}

#[derive(Default)]
struct Shelf(Mutex<HashMap<Vec<u8>, Vec<u8>>>, Mutex<usize>);

impl Host for Shelf {
    fn recall(&self, question: &[u8]) -> Option<Vec<u8>> {
        self.0.lock().unwrap().get(question).cloned()
    }

    fn keep(&self, question: &[u8], answer: Vec<u8>) {
        self.0.lock().unwrap().insert(question.to_vec(), answer);
        *self.1.lock().unwrap() += 1;
    }
}

#[test]
fn a_long_proof_is_kept_until_its_own_bytes_or_contract_change() {
    let shelf = Shelf::default();
    // The verdict, and how many answers had to be worked out and kept.
    let prove = |source: &str, oracle: &str| {
        let program = Program::new(Z80, &format!("{source} / after: ret"));
        let image = program.image();
        let clauses = format!("in m = bc; in n = de; requires n < 1024; out de:hl = {oracle}");
        let contract = program.contract(&image, "entry", &clauses).unwrap();
        let verdict = prove_with(&contract, BY_SWEEP, &shelf, &|_| ()).unwrap().verdict;
        (verdict, std::mem::take(&mut *shelf.1.lock().unwrap()))
    };
    let routine = format!("nop / entry: {MULTIPLY_16}");
    let (proved, kept) = prove(&routine, "m * n");
    assert!(matches!(proved, Verdict::Proved(_)) && kept == 2, "{proved:?}, {kept}");
    assert_eq!(prove(&routine.replace("nop", "scf"), "m * n"), (proved.clone(), 0));
    // At another address it is a new proof, but the same sweep.
    assert_eq!(prove(&format!("nop / {routine}"), "m * n"), (proved, 1));
    assert!(matches!(prove(&routine.replace("inc de", "dec de"), "m * n").0, Verdict::Failed(_)));
    assert!(matches!(prove(&routine, "m * n | 1").0, Verdict::Failed(_)));
}
