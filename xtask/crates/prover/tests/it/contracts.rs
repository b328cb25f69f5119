//! Small routines, each with what must be said about it. Cycles are counted from the data sheets.

use retro_prover::Cpu::{self, Mos6502, Z80};
use retro_prover::{Count, Limits, Verdict, prove};

use crate::support::{BOXES_OVERLAP, MULTIPLY_16, Program, RECTS_OVERLAP};

/// Small enough that giving up is quick.
pub const LIMITS: Limits = Limits {
    steps: 20_000,
    call_steps: 20_000,
    sweeps: 100_000_000,
    gates: 400_000,
    evaluations: 50_000_000,
    diagram_nodes: 300_000,
    counting_nodes: 300_000,
    propagations: 2_000_000,
    simulations: 100_000,
    samples: 3200,
    sample_steps: 2_000_000,
};

fn summary(limits: Limits, program: &Program, entry: &str, clauses: &str) -> String {
    let image = program.image();
    let outcome =
        match program.contract(&image, entry, clauses).map(|contract| prove(&contract, limits)) {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(error)) => return format!("error: {error}"),
            Err(mistake) => return format!("mistake: {mistake}"),
        };
    let inputs = outcome.inputs.map_or("?".to_owned(), |inputs| inputs.to_string());
    match outcome.verdict {
        Verdict::Proved(proof) => format!(
            "proved for {inputs}: {} bytes, stack {}, {} to {} cycles, slowest {}; mean {:?}",
            outcome.code_bytes,
            proof.stack_bytes,
            proof.cycles.best,
            proof.cycles.worst,
            proof.worst_inputs,
            proof.cycles.mean
        ),
        Verdict::Failed(failure) => {
            let named = |(slot, value): &(_, u8)| {
                format!("{} = {value}", program.cpu.name(*slot).unwrap_or(format!("{slot:?}")))
            };
            let undeclared: Vec<_> = failure.undeclared.iter().map(named).collect();
            let count = match &failure.failing_inputs {
                Count::Exactly(count) => count.to_string(),
                Count::AtLeast(count) => format!("at least {count}"),
            };
            let breach =
                format!("{:?}", failure.breach).replace("Int(Small(", "").replace("))", "");
            format!(
                "failed on {count}: {breach} for {} with {undeclared:?}, data {:?}",
                failure.inputs, failure.changed_data
            )
        }
        Verdict::NotProved(obstacle, samples) => {
            format!("not proved: {obstacle:?}, {} passed", samples.passed)
        }
    }
}

/// Each case is a routine, its contract, and the pieces of its summary with ` .. ` between them.
#[track_caller]
fn check(cpu: Cpu, cases: &[(&str, &str, &str)]) {
    check_within(LIMITS, cpu, cases);
}

#[track_caller]
pub fn check_within(limits: Limits, cpu: Cpu, cases: &[(&str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|(source, clauses, expected)| {
        let actual = summary(limits, &Program::new(cpu, source), "start", clauses);
        let agrees = expected.split(" .. ").all(|piece| actual.contains(piece));
        (!agrees)
            .then(|| format!("{source}\n  {clauses}\n  gave     {actual}\n  expected {expected}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn undeclared_state_is_unknown() {
    let add = "in m = a; in n = v; out a = (m + n) % 256";
    check(
        Mos6502,
        &[
            ("clc / adc v / rts", add, "proved for 65536: 4 bytes, stack 0, 11 to 11"),
            (
                "adc v / rts",
                add,
                "failed on 65536 .. actual: 1, expected: 0 .. m = 0, n = 0 with [\"carry = 1\"]",
            ),
            (
                "sbc v / rts",
                "in m = a; in n = v; out a = (m - n) & 255",
                "failed .. [\"carry = 0\"]",
            ),
            ("clc / adc v / ora w / rts", add, "failed on 65280 .. Memory(20) = 1"),
            (
                "clc / adc v / rts",
                "in m = a; in n = v; out a = m + n",
                "failed on 32640 .. actual: 0, expected: 256",
            ),
            (
                "adc v / rts",
                "in m = a; in n = v; in k = carry; out carry:a = m + n + k",
                "proved for 131072",
            ),
            (
                "sbc v / rts",
                "in m = a; in n = v; in k = carry; out a = (m - n - !k) & 255",
                "proved",
            ),
            ("tsx / txa / rts", "out a = 0xEF", "failed"),
            ("inx / rts", "keep x", "NotPreserved { name: \"x\", before: 0, after: 1 }"),
            ("php / sec / plp / rts", "keep p", "proved .. stack 1"),
            // Crossing into the ROM's first page reads the unmapped page below it on the way.
            ("lda $7FFF,x / rts", "in i = x; requires i == 1; out a = 0", "failed on 1"),
            ("lda $0810 / rts", "in n = v; out a = n", "proved"),
        ],
    );
    check(
        Z80,
        &[
            ("exx / ld a,b / exx / ret", "out a = 0", "failed .. b' = 1"),
            ("exx / inc b / exx / ret", "keep bc; keep bc'", "NotPreserved { name: \"bc'\""),
            ("ld a,r / ret", "out a = 2", "failed"),
            (
                "ld a,r / ld b,a / ld a,r / sub b / and 127 / ret",
                "out a = 3",
                "not proved: NotConfirmed",
            ),
            ("ld a,(ix+0) / ret", "out a = 0", "failed"),
        ],
    );
}

#[test]
fn loaded_data_is_unknown_unless_it_is_constant() {
    let squares =
        "ld hl,table / ld d,0 / add hl,de / ld a,(hl) / ret / table: db 0,1,4,9,16 / after: db 0";
    check(
        Z80,
        &[
            (
                squares,
                "in n = e; requires n < 5; out a = n * n; const table",
                "proved for 5: 8 bytes, stack 0, 45 to 45",
            ),
            (squares, "in n = e; requires n < 5; out a = n * n", "failed on 5 .. data [(3277"),
            (
                squares,
                "in n = e; requires n < 5; out a = n + n",
                "failed .. n = 1 with [], data []",
            ),
            (
                squares,
                "in n = e; requires n < 6; out a = n * n; const table; const after",
                "failed on 1 .. n = 5",
            ),
            (
                squares,
                "in n = e; in t = table[5]; requires n < 5; out a = t[n]",
                "proved for 5497558138880",
            ),
            // What one call writes, the next finds.
            (
                "ld hl,n / ld a,(hl) / inc (hl) / ret / n: db 0",
                "out a = 0; const n; scratch n",
                "failed",
            ),
            ("ld a,0 / ld hl,start+1 / inc (hl) / ret", "out a = 0; scratch start+1", "failed"),
        ],
    );
}

#[test]
fn writes_and_the_stack_are_policed() {
    check(
        Mos6502,
        &[
            (
                "sta w / rts",
                "in n = a; out a = n",
                "failed on 256: Wrote { address: 20, at: 32768 }",
            ),
            ("sta w / rts", "in n = a; out a = n; scratch w", "proved"),
            ("lda v / sta v / rts", "in n = v; out a = n", "Wrote"),
            (
                "sta v,x / rts",
                "in i = x; requires i <= 4; scratch v[4]",
                "failed on 1: Wrote { address: 20 .. i = 4",
            ),
            ("sta $0100 / rts", "keep a", "Wrote { address: 256"),
            ("pha / rts", "keep a", "Unbalanced { surplus: 1"),
            ("pla / rts", "keep x", "Unbalanced { surplus: -1"),
            ("pha / cmp #7 / beq out / pla / out: rts", "in n = a; keep a", "Unbalanced .. n = 7"),
            (
                "pha / tsx / inc $0101,x / pla / rts",
                "in n = a; out a = (n + 1) % 256",
                "proved .. stack 1, 22 to 22",
            ),
            ("tsx / sta $0103,x / rts", "keep a", "Wrote"),
            ("tsx / cpx #$FD / rts", "out carry = 0", "failed"),
            ("tsx / lda $0105,x / cpx #$FB / rts", "out carry = 0", "proved"),
            ("tsx / inx / inx / inx / lda $0100,x / rts", "keep y", "proved"),
            (
                "sta $0100,x / rts",
                "in i = x; scratch $100[256]; keep a",
                "not proved: NoRoomForStack",
            ),
            ("sta $0100,x / rts", "in i = x; requires i < 160; scratch 0[2048]; keep a", "proved"),
            ("sta $01F0 / pha / pla / lda $01F0 / rts", "scratch $1F0; keep a", "proved"),
            ("tsx / pha / pha / txs / rts", "keep a", "proved .. stack 2"),
        ],
    );
    check(
        Z80,
        &[
            ("push bc / ret", "keep a", "Unbalanced { surplus: 2"),
            ("pop bc / ret", "keep a", "Unbalanced { surplus: -2"),
            ("pop hl / push hl / jp (hl)", "keep a", "Unbalanced { surplus: 2"),
            ("pop hl / jp (hl)", "keep a", "proved .. 14 to 14"),
            ("ld (hl),a / ret", "in p = hl; keep a", "Wrote"),
            ("ld (0),a / ret", "keep a", "Wrote { address: 0"),
            (
                "push bc / ld hl,0 / add hl,sp / ld a,(hl) / pop bc / ret",
                "in n = c; out a = n",
                "proved",
            ),
            (
                "ld (saved),sp / ld sp,buffer+2 / push hl / ld sp,(saved) / ret / saved: dw 0 / buffer: dw 0",
                "in n = hl; out buffer[2] = n; scratch saved[2]",
                "proved for 65536",
            ),
            (
                "or a / ret z / push af / dec a / call start / pop af / ret",
                "in n = a; requires n <= 3; keep a",
                "proved for 4 .. stack 12",
            ),
        ],
    );
}

#[test]
fn loops_calls_pointers_and_patches_are_followed() {
    check(
        Z80,
        &[
            (
                "xor a / again: add a,3 / djnz again / ret",
                "in n = b; out a = 3 * n % 256",
                "proved for 256 .. 29 to 5129 cycles, slowest n = 0",
            ),
            (
                "call twice / call twice / ret / twice: call once / once: inc a / ret",
                "in n = a; out a = (n + 4) % 256",
                "proved for 256: 12 bytes, stack 4, 134 to 134",
            ),
            (
                "ld (patch+1),a / ld a,b / patch: add a,0 / ret",
                "in m = a; in n = b; out a = (m + n) % 256; scratch patch[2]",
                "proved",
            ),
            (
                "ld (patch+1),a / ld a,b / patch: add a,0 / ret",
                "in m = a; in n = b; out a = (m + n) % 256",
                "Wrote",
            ),
            (
                "add a,a / add a,a / add a,a / or $C7 / ld (patch+1),a / xor a / patch: set 0,a / ret",
                "in n = a; requires n < 8; out a = 1 << n; scratch patch+1",
                "proved for 8",
            ),
            (
                "ld hl,from / ld de,to / ld b,0 / ldir / ret / from: ds 4 / to: ds 4",
                "in n = c; in s = from[4]; in t = to[4]; requires n >= 1 && n <= 4; out to+2 = if n > 2 { s[2] } else { t[2] }; scratch to[4]",
                "proved .. 53 to 116",
            ),
            (
                "ld a,(hl) / ret / buffer: ds 4",
                "in p = hl; in b = buffer[4]; requires p >= buffer && p < buffer + 4; out a = b[p - buffer]",
                "proved for 17179869184",
            ),
            (
                "and 1 / add a,a / ld (hop+1),a / hop: jr even / even: xor a / ret / ld a,9 / ret",
                "in n = a; out a = n % 2 * 9; scratch hop+1",
                "proved",
            ),
        ],
    );
    check(Mos6502, &[
        (
            "lda #<table / sta v / lda #>table / sta v+1 / lda (v),y / rts / .res 243 / table: .byte 5,6,7,8",
            "in i = y; requires i < 4; out a = 5 + i; scratch v[2]",
            "proved for 4: 11 bytes, stack 0, 21 to 22 cycles, slowest i = 2",
        ),
        ("jmp far / .res 249 / far: dex / nop / nop / bne far / rts", "in n = x; requires n == 2; out x = 0", "27 to 27"),
        (
            "lda high,x / pha / lda low,x / pha / rts / one: lda #1 / rts / two: lda #2 / nop / rts
             low: .byte <(one-1), <(two-1) / high: .byte >(one-1), >(two-1)",
            "in i = x; requires i < 2; out a = i + 1",
            "proved for 2: 16 bytes, stack 2, 28 to 30",
        ),
        // A path that no input takes has no cycles, though its bytes count.
        ("cmp #5 / bcc out / cmp #3 / bcs out / inx / inx / out: rts", "in n = a; keep x", "11 bytes, stack 0, 11 to 15"),
        ("lda #1 / bne out / out: lda #0 / beq done / other: nop / done: rts", "keep x", "9 bytes"),
    ]);
}

#[test]
fn what_cannot_be_followed_is_not_proved() {
    check(
        Z80,
        &[
            (
                "out (254),a / ret",
                "keep a",
                "not proved: Io { at: 32768, address: None }, 3200 passed",
            ),
            ("in a,(254) / ret", "out a = 0", "not proved: Io"),
            ("halt / ret", "keep a", "not proved: Halt .. 0 passed"),
            ("jp (hl)", "keep a", "not proved: UnknownJump"),
            ("nop / db $ED,0 / ret", "keep a", "not proved: UnknownOpcode"),
            ("jr start", "keep a", "not proved: StepLimit .. 0 passed"),
            ("cp 77 / jr z,start / ret", "in n = a; keep a", "not proved"),
            ("call start / ret", "keep a", "not proved: Stack"),
            (
                MULTIPLY_16,
                "in m = bc; in n = de; out de:hl = m * n",
                "not proved: TooHard, 3200 passed",
            ),
            (
                &MULTIPLY_16.replace("inc de", "inc e"),
                "in m = bc; in n = de; out de:hl = m * n",
                "failed",
            ),
            (
                "cp 77 / ret nz / out (254),a / ret",
                "in n = a; requires n != 77; keep a",
                "proved for 255",
            ),
        ],
    );
    check(
        Mos6502,
        &[
            (
                "lda $2002 / rts",
                "keep x",
                "not proved: Io { at: 32768, address: Some(8194) }, 3200 passed",
            ),
            ("sta $8000 / rts", "keep x", "not proved: Io"),
            ("jmp (v)", "keep x", "not proved: UnknownJump"),
            (".byte $02", "keep x", "not proved: UnknownOpcode"),
        ],
    );
}

#[test]
fn a_contract_without_meaning_is_an_error() {
    check(
        Z80,
        &[
            ("ret", "in n = a; requires n > 255", "error: no input satisfies"),
            (
                "ret",
                "in n = a; in m = b; out a = n / m * m + n % m",
                "error: division by zero for n = 0, m = 0",
            ),
            ("ret", "in n = a; requires 8 / n > 0", "error: division by zero for n = 0"),
            (
                "ret",
                "in n = a; in m = b; out a = if m == 0 { n } else { n / m * m + n % m }",
                "proved",
            ),
            ("ret", "in n = hl; in m = l", "mistake: the inputs `n` and `m` overlap"),
            ("ret", "in n = af; in k = carry", "overlap"),
            ("ret", "out a = b", "`b` is neither an input nor a symbol"),
            ("ret / t: db 1", "out a = t[0]", "`t[0]` is neither an input nor a constant"),
            ("ret", "in n = hl; out a = n[2]", "there is no `n[2]`"),
            ("ret", "scratch 0", "not in RAM"),
            ("ret", "scratch b", "not memory"),
            ("ret", "const $9000", "no constant"),
            ("ret", "in n = $FFFF[2]", "past the end"),
            ("ret / zero: db 0", "out zero = 1", "both a symbol and a register or flag"),
        ],
    );
}

#[test]
fn a_wide_division_is_proved_digit_by_digit() {
    let divide = "xor a / ld b,32 / again: add hl,hl / rl e / rl d / rla / jr c,fits / cp c
        jr c,skip / fits: sub c / inc l / skip: djnz again / ret";
    let program = Program::new(Z80, divide);
    let image = program.image();
    let limits = Limits { propagations: 30_000_000, ..LIMITS };
    let verdict = |remainder: &str| {
        let clauses = format!(
            "in n = de:hl; in m = c; requires m > 0; out de:hl = n / m; out a = {remainder}"
        );
        prove(&program.contract(&image, "start", &clauses).unwrap(), limits).unwrap().verdict
    };
    assert!(matches!(verdict("n % m"), Verdict::Proved(_)));
    assert!(matches!(verdict("n % m + (n / m == 9_876_543 && m == 201)"), Verdict::Failed(_)));
}

#[test]
fn the_framework_rectangles_are_proved() {
    let boxes = summary(
        LIMITS,
        &Program::framework(Z80, "", "spectrum/boxes_overlap.inc"),
        "boxes_overlap",
        BOXES_OVERLAP,
    );
    assert!(boxes.starts_with("proved for 18446744073709551616: "), "{boxes}");
    let rects = summary(
        LIMITS,
        &Program::framework(Mos6502, "", "nes/collision_rects.inc"),
        "collision_rects_overlap",
        RECTS_OVERLAP,
    );
    assert!(rects.starts_with("proved for 18446744073709551616: "), "{rects}");
}
